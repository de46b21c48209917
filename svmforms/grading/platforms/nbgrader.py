"""A homework for nbgrader: the source notebook of a course folder, and its time limit."""

from __future__ import annotations

import math
import os
import re
from functools import partial
from typing import Any

from svmforms.grading.classroom.homework import Automatic, Homework, Question
from svmforms.grading.platforms import checks
from svmforms.grading.platforms.bundles import Files, wheel
from svmforms.grading.platforms.notebook import Cell, cell, notebook, stub, supplied
from svmforms.grading.platforms.stubs import UNWRITTEN, source_of
from svmforms.grading.report import Report
from svmforms.grading.submitted.confinement import PATIENCE

# It runs among the student's names, where a star import may have replaced min, float or round. The
# imports are repeated, as a student may have changed the first cell.
TEST = """import builtins as _builtins

import svmforms as sf
from svmforms import grading
from svmforms.grading.platforms import checks, nbgrader as _nbgrader

_names = _builtins.globals()
_nbgrader.show({public})
### BEGIN HIDDEN TESTS
_nbgrader.marks(checks.secret_check("{homework}", {number}, _names), {points!r})
### END HIDDEN TESTS"""
CONFIG = """c = get_config()
# Seconds for a cell. The checks keep each question's own limit, in processor time.
c.ExecutePreprocessor.timeout = {seconds}
"""
#: Seconds for the checker's own work in a cell.
SPARE_SECONDS = 120


def export(homework: Homework) -> Files:
    """Return the files, by their paths."""
    folder = "source/homework/"
    seconds = math.ceil(2 * PATIENCE * homework.timeout + SPARE_SECONDS)  # for both checks
    return {
        f"{folder}homework.ipynb": notebook(homework, partial(_cells, homework)),
        **{folder + name: content for name, content in supplied(homework).items()},
        **wheel(folder),
        "nbgrader_config.py": CONFIG.format(seconds=seconds),
    }


def show(report: Report) -> None:
    """Print a public check. A failure raises, so that `validate` sees it, but not in grading."""
    if os.environ.get("NBGRADER_EXECUTION") != "autograde":
        report.assert_passed()
    print(report)


def marks(report: Report, points: float) -> float:
    """Print a secret check, and return its marks. nbgrader takes nothing but a plain float."""
    print("On the grading data:", report)
    return float(min(round(points * report.score, 6), points))


def _cells(homework: Homework, number: int, question: Question) -> list[Cell]:
    name, points = f"q{number}", question.points
    if not isinstance(question, Automatic):
        return [stub(question, nbgrader=_metadata(name, solution=True, grade=True, points=points))]
    public = checks.public_check(question, names="_names")
    test = TEST.format(
        public=public, homework=checks.sealed(homework), number=number, points=points
    )
    # Students keep all but the solutions, each of which nbgrader replaces by a stub of its own.
    solution = r"\1### BEGIN SOLUTION\n\g<0>\n\1### END SOLUTION"
    source, count = re.subn(f"(?m)^( *){UNWRITTEN}$", solution, source_of(question))
    source += "" if count else "\n### BEGIN SOLUTION\n### END SOLUTION"
    answer = cell("code", source, nbgrader=_metadata(name, solution=True))
    graded = _metadata(f"{name}-test", grade=True, locked=True, points=points)
    return [answer, cell("code", test, nbgrader=graded)]


def _metadata(name: str, **given: Any) -> dict[str, Any]:
    flags = dict.fromkeys(("grade", "solution", "locked", "task"), False)
    return {"schema_version": 3, "grade_id": name, **flags, **given}
