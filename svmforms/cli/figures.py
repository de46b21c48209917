"""``svmforms figures``: the pictures for the lectures."""

from __future__ import annotations

import argparse
from pathlib import Path

import svmforms as sf
from svmforms.cli.commands import Commands


def add_to(commands: Commands) -> None:
    """Register the command."""
    summary = "draw the figures for the lectures, with a page that shows them"
    parser = commands.add_parser("figures", help=summary, description=summary.capitalize() + ".")
    parser.add_argument(
        "numbers",
        metavar="NUMBER",
        type=int,
        nargs="*",
        help="draw only these figures, and no page (default: all)",
    )
    parser.add_argument(
        "--out",
        metavar="DIR",
        type=Path,
        default=Path("figures"),
        help="the folder to save them in (default: %(default)s)",
    )
    parser.add_argument(
        "--format",
        choices=("png", "svg", "pdf"),
        type=str.lower,
        default="png",
        help="the kind of file (default: %(default)s)",
    )
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    """Save each figure, and name it as it is done."""
    from svmforms.gallery import catalogue, files  # These load matplotlib, which is slow.

    entries = {entry.number: entry for entry in catalogue.ENTRIES}
    for number in options.numbers:
        if number not in entries:
            raise sf.InputError(f"There is no figure {number}. Choose from 1 to {len(entries)}.")
    folder: Path = options.out
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for number in dict.fromkeys(options.numbers or entries):
            print(files.save(entries[number], folder, options.format), flush=True)
        if not options.numbers:
            page = files.save_index(folder, options.format)
            print(page or f"No index page was written, as {folder} has a README.md of its own.")
    except BrokenPipeError:  # The fault is not the folder's.
        raise
    except OSError as error:
        raise sf.InputError(
            f"Cannot save in {folder}: {error.strerror}. Choose another folder with --out."
        ) from error
