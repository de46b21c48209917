"""What opening a pickle of release 0.1 needs."""

from __future__ import annotations

from typing import Any


def public_names(state: dict[str, Any], *names: str) -> dict[str, Any]:
    """Rename these members, which that release kept under a leading underscore."""
    renamed = {f"_{name}": name for name in names}
    return {renamed.get(name, name): value for name, value in state.items()}
