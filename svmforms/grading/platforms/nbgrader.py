"""A homework for nbgrader: the source notebook of a course folder."""

from __future__ import annotations

from functools import partial
from typing import Any

from svmforms.grading.classroom.homework import Homework, Question
from svmforms.grading.platforms.bundles import Files
from svmforms.grading.platforms.notebook import Cell, cell, check_call, notebook, stub

# nbgrader reads the cell's last value as its marks, and gives full marks for anything that is
# not a plain number. The imports are repeated, as a student may have changed the first cell.
TEST = """import svmforms as sf
from svmforms import grading

print({public})
### BEGIN HIDDEN TESTS
report = {secret}
print("On the grading data:", report)
float(min(round({points!r} * report.score, 6), {points!r}))
### END HIDDEN TESTS"""


def export(homework: Homework) -> Files:
    """Return the files, by their paths."""
    return {"source/homework/homework.ipynb": notebook(homework, partial(_cells, homework))}


def _cells(homework: Homework, number: int, question: Question) -> list[Cell]:
    body = "### BEGIN SOLUTION\n    raise NotImplementedError\n    ### END SOLUTION"
    secret = check_call(question, homework.seed_for(question))
    test = TEST.format(public=check_call(question, 0), secret=secret, points=question.points)
    return [
        cell("code", stub(question, body), nbgrader=_metadata(f"q{number}", solution=True)),
        cell(
            "code",
            test,
            nbgrader=_metadata(f"q{number}-test", grade=True, locked=True, points=question.points),
        ),
    ]


def _metadata(name: str, **given: Any) -> dict[str, Any]:
    flags = dict.fromkeys(("grade", "solution", "locked", "task"), False)
    return {"schema_version": 3, "grade_id": name, **flags, **given}
