"""``svmforms grade``: grade a class."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from svmforms.cli.commands import Commands
from svmforms.errors import InputError


def add_to(commands: Commands) -> None:
    """Register the command."""
    parser = commands.add_parser("grade", help="grade a folder or a zip of submissions")
    add = parser.add_argument
    add("homework", type=Path, help="the homework file")
    add("submissions", type=Path, help="a folder or zip of .py and .ipynb files, or one such file")
    add(
        "--out",
        type=Path,
        metavar="DIR",
        default=Path("results"),
        help="where to write (default: %(default)s)",
    )
    add(
        "--jobs",
        type=int,
        metavar="N",
        default=-1,
        help="how many to grade at once (default: one for each core)",
    )
    add(
        "--gradebook",
        type=Path,
        metavar="FILE",
        help="a CSV export from Canvas or Moodle, to fill a copy of",
    )
    add(
        "--id-column",
        metavar="NAME",
        help="its column that matches the file names (needed for Moodle)",
    )
    add(
        "--grade-column",
        metavar="NAME",
        help="its column to fill (default: the one with the homework's title)",
    )
    add("--encoding", default="utf-8", help="its encoding (default: %(default)s)")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    """Check every input, then grade, then write the tables."""
    from svmforms.grading.classroom import pages, sandbox
    from svmforms.grading.classroom.batch import grade_class
    from svmforms.grading.classroom.homework import read_homework
    from svmforms.grading.classroom.results import write_whole
    from svmforms.grading.classroom.submissions import find_submissions
    from svmforms.grading.platforms.gradebook import read_gradebook

    out: Path = options.out
    if options.jobs == 0:
        raise InputError("--jobs 0 cannot be used. Choose 1 or more.")
    homework = read_homework(options.homework)
    submissions, ignored = find_submissions(options.submissions)
    warnings = [
        f"{each.student} was not graded. {each.trouble}" for each in submissions if each.trouble
    ]
    warnings += [
        f"{name} is not a .py or .ipynb file, and was not graded."
        for name in ignored
        if out.resolve() not in (options.submissions / name).resolve().parents
    ]
    book = None
    if options.gradebook:
        if options.gradebook.resolve() in [
            (out / name).resolve() for name in ("gradebook.csv", "grades.csv")
        ]:
            raise InputError(
                f"{options.gradebook} would be overwritten. Move it, or choose another --out."
            )
        book = read_gradebook(
            options.gradebook, homework, options.id_column, options.grade_column, options.encoding
        )
        warnings += book.doubts(homework)

    out.mkdir(parents=True, exist_ok=True)
    walls = sandbox.Sandbox.best(
        homework.path, options.submissions, out, *filter(None, [options.gradebook])
    )
    print(
        "Each submission runs in a bubblewrap sandbox." if walls.enabled else sandbox.WITHOUT,
        flush=True,
    )
    results, kept = grade_class(homework, submissions, out, walls, options.jobs)

    warnings += [
        f"{each.student} has no marks at all. {each.marks[0].evidence[-1]}"
        for each in results
        if not any(mark.passed or mark.points for mark in each.marks)
    ]
    written = {"grades.csv": pages.grades_csv(homework, submissions, results)}
    if book is not None:
        written["gradebook.csv"], unmatched = book.filled(
            {each.student: each.total for each in results}
        )
        warnings += unmatched
    exposed = sum(not result.sandboxed for result in results)
    unsafe = [f"{exposed} submission(s) ran without a sandbox."] if exposed else []
    written["summary.html"] = pages.summary_page(homework, results, warnings + unsafe)
    for name, text in written.items():
        write_whole(out / name, text)

    mean = sum(result.total for result in results) / max(len(results), 1)
    print(
        f"Graded {len(results)} ({kept} unchanged since the last run). Mean: {mean:.4g} of "
        f"{homework.points:g}."
    )
    for (question, mistake), count in pages.commonest_mistakes(results)[:5]:
        print(_printable(f"  {count:>3}  {mistake}, in {question}"))
    print(f"Wrote {', '.join(written)} and feedback/ in {out}")
    for warning in warnings:
        print(_printable(warning), file=sys.stderr)


def _printable(text: str) -> str:
    """Keep a file's name from sending control codes to the terminal."""
    return "".join(character if character.isprintable() else "?" for character in text)
