"""``svmforms exam``: different papers for pencil and paper, and their worked solutions."""

from __future__ import annotations

import argparse
import secrets
from pathlib import Path

from svmforms.cli.commands import Commands
from svmforms.errors import InputError
from svmforms.grading.by_hand.questions import KINDS
from svmforms.grading.by_hand.sheets import exam_files


def add_to(commands: Commands) -> None:
    """Register the command."""
    summary = "write different exam papers in LaTeX, with their worked solutions apart"
    parser = commands.add_parser("exam", help=summary, description=f"W{summary[1:]}.")
    parser.add_argument("folder", metavar="DIR", type=Path, help="it is made if need be")
    parser.add_argument(
        "--variants", metavar="N", type=int, default=1, help="how many papers (default: 1)"
    )
    parser.add_argument(
        "--seed", metavar="S", type=int, help="the same seed gives the same papers (default: new)"
    )
    parser.add_argument(
        "--questions",
        metavar="KIND",
        nargs="+",
        choices=KINDS,
        default=KINDS,
        help=f"any of {', '.join(KINDS)} (default: all)",
    )
    parser.add_argument("--title", default="Support vector machines", help="heads each paper")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    """Write the files, unless that would replace one that differs."""
    folder: Path = options.folder
    # Anyone who knows the seed can write out the solutions, so there is no usual one.
    seed = secrets.randbelow(10**9) if options.seed is None else options.seed
    files = {}
    for name, text in exam_files(options.variants, seed, options.questions, options.title):
        path = folder / name
        files[path] = text.encode("utf-8")
        if path.exists() and path.read_bytes() != files[path]:
            raise InputError(
                f"{path} exists already, and differs from the new one. Nothing was written. "
                "Move it, or choose another folder."
            )
    for path, content in files.items():
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    print(f"Wrote {options.variants} paper(s) in {folder / 'papers'}. Compile each with pdflatex.")
    print(f"Keep {folder / 'solutions'} to yourself, and the seed too, which is {seed}.")
