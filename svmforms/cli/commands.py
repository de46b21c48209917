"""What each command's module needs of the main parser."""

from __future__ import annotations

import argparse
from typing import Any, Protocol


class Commands(Protocol):
    """What ``add_subparsers`` returns, for which argparse has no public name."""

    def add_parser(self, name: str, **settings: Any) -> argparse.ArgumentParser:
        """Add a command, and return the parser of its arguments."""
