"""``svmforms homework``: start a homework, or export it to another platform."""

from __future__ import annotations

import argparse
import secrets
from importlib import import_module
from importlib.resources import files
from pathlib import Path

from svmforms.cli.commands import Commands

PLATFORMS = {
    "otter": "Give students the folder student. Grade with: otter run -a autograder.zip NOTEBOOK",
    "nbgrader": (
        "In that folder, make the students' copy with: nbgrader generate_assignment homework"
    ),
    "gradescope": "Give students the folder student, and upload autograder.zip to Gradescope.",
}


def add_to(commands: Commands) -> None:
    """Register the command."""
    parser = commands.add_parser("homework", help="start a homework, or export one")
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    init = actions.add_parser("init", help="write a complete example homework")
    init.add_argument("folder", metavar="DIR", type=Path)
    init.set_defaults(run=_init)
    for name, summary, run in [
        ("notebook", "write the students' notebook for a homework file", _notebook),
        ("export", "write a homework for Otter, nbgrader or Gradescope", _export),
    ]:
        action = actions.add_parser(name, help=summary)
        action.add_argument(
            "homework",
            nargs="?",
            type=Path,
            default=Path("homework.toml"),
            help="the homework file (default: %(default)s)",
        )
        action.add_argument(
            "--out",
            type=Path,
            metavar="DIR",
            help="where to write (default: beside the homework file)",
        )
        action.set_defaults(run=run)
    action.add_argument("--to", required=True, choices=PLATFORMS)


def _init(options: argparse.Namespace) -> None:
    from svmforms.grading.classroom.homework import parse_homework
    from svmforms.grading.platforms.bundles import NAME, wheel, write_new
    from svmforms.grading.platforms.notebook import notebook

    example, folder = files("svmforms.grading.example"), options.folder
    text = (example / "homework.toml").read_text(encoding="utf-8")
    text = text.replace(
        "2718  ", str(100_000 + secrets.randbelow(900_000))
    )  # a seed that no student knows
    contents = {
        "homework.toml": text,
        "student.ipynb": notebook(parse_homework(text, folder / "homework.toml")),
        "solution.py": (example / "solution.py").read_text(encoding="utf-8"),
    }
    write_new(folder, {**contents, **wheel()})
    print(f"Wrote {', '.join(contents)} and {NAME} in {folder}.")
    print("Hand out only student.ipynb and the .whl file. Try it there with:")
    print("  svmforms grade homework.toml solution.py --out trial --no-sandbox")
    print("That code is your own. Leave --no-sandbox out when you grade students.")


def _notebook(options: argparse.Namespace) -> None:
    from svmforms.grading.classroom.homework import read_homework
    from svmforms.grading.platforms.bundles import NAME, wheel, write_new
    from svmforms.grading.platforms.notebook import notebook
    from svmforms.grading.platforms.rehearsal import rehearse

    homework = read_homework(options.homework)
    rehearse(homework)
    folder = options.out or homework.path.parent
    write_new(folder, {"student.ipynb": notebook(homework), **wheel()})
    print(f"Wrote {folder / 'student.ipynb'} and {NAME}. Hand out both.")


def _export(options: argparse.Namespace) -> None:
    from svmforms.grading.classroom.homework import read_homework
    from svmforms.grading.platforms.bundles import write_new
    from svmforms.grading.platforms.rehearsal import rehearse

    homework = read_homework(options.homework)
    rehearse(homework)
    folder = options.out or homework.path.parent / options.to
    write_new(folder, import_module(f"svmforms.grading.platforms.{options.to}").export(homework))
    print(f"Wrote {folder}. {PLATFORMS[options.to]}")
