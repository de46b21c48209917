"""The ``svmforms`` command."""

from __future__ import annotations

import argparse
import io
import sys
from collections.abc import Sequence

import svmforms as sf
from svmforms.cli import compare, figures, grade, homework

__all__ = ["main"]


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command line.

    Parameters
    ----------
    arguments : sequence of str, optional
        The words after ``svmforms``. By default those that the program was started with.

    Returns
    -------
    int
        The exit status.

    Examples
    --------
    >>> main([])
    usage: svmforms ...
    0
    """
    parser = argparse.ArgumentParser(prog="svmforms", description=sf.__doc__)
    parser.add_argument("--version", action="version", version=f"svmforms {sf.__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for command in compare, figures, homework, grade:
        command.add_to(commands)
    options = parser.parse_args(arguments)
    if "run" not in options:
        parser.print_help()
        return 0
    if isinstance(sys.stdout, io.TextIOWrapper):  # A user's names may not fit its encoding.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        options.run(options)
    except (sf.SVMFormsError, OSError) as error:
        print(f"svmforms: {error}", file=sys.stderr)
        return 1
    except ModuleNotFoundError as error:
        print(f'svmforms: {error}. In the clone, run: pip install ".[grading]"', file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
