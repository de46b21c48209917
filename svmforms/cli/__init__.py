"""The ``svmforms`` command."""

from __future__ import annotations

import argparse
import errno
import functools
import io
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

import svmforms as sf
from svmforms.cli import compare, exam, figures, grade, homework, notebooks
from svmforms.inputs.wording import printable

__all__ = ["main"]

FULL_DISK = "The disk is full. Free some space and run this again: what was saved before is kept."


class _Parser(argparse.ArgumentParser):
    """Reports a mistake in one line, without the usage above it."""

    def error(self, message: str) -> NoReturn:
        self.exit(2, printable(f"{self.prog}: {message}. See {self.prog} --help.") + "\n")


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
    parser = _Parser(prog="svmforms", description=sf.__doc__)
    parser.add_argument("--version", action="version", version=f"svmforms {sf.__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for command in compare, notebooks, figures, homework, grade, exam:
        command.add_to(commands)
    words = list(sys.argv[1:] if arguments is None else arguments)
    if words[:1] == ["grade"]:  # Otherwise an option between its two paths hides the second.
        options = commands.choices["grade"].parse_intermixed_args(words[1:])
    else:
        options = parser.parse_args(words)
    if "run" not in options:
        parser.print_help()
        return 0
    if isinstance(sys.stdout, io.TextIOWrapper):  # A user's names may not fit its encoding.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            once = functools.cache(_report)  # Every formulation may give the same warning.
            warnings.showwarning = lambda message, *_, **__: once(f"warning: {message}")
            options.run(options)
    except (sf.SVMFormsError, OSError) as error:
        is_full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
        _report(f"{error}. {FULL_DISK}" if is_full else str(error))
        return 1
    except MemoryError:
        _report("There is not enough memory for this. Use fewer rows or columns.")
        return 1
    except ModuleNotFoundError as error:
        _report(f"{error}. Install svmforms again, with [grading] in the line that you used.")
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _report(message: str) -> None:
    print(printable(f"svmforms: {message}"), file=sys.stderr)
