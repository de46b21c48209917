"""A homework for Otter: public tests for the students, and an autograder with secret seeds."""

from __future__ import annotations

import json

from svmforms.grading.classroom.homework import Homework, Question
from svmforms.grading.platforms.bundles import Files, zipped
from svmforms.grading.platforms.notebook import IMPORTS, Cell, cell, check_call, notebook, stub
from svmforms.grading.report import RUBRIC

HEADER = """import functools

from otter.test_files import test_case

import svmforms as sf
from svmforms import grading

OK_FORMAT = False
name = "q{number}"


@functools.cache
def report(function):
    return {call}
"""
# An Otter case passes or fails whole, so each item of the rubric is a case.
CASE = """

@test_case(name="{item}", points={points!r}, hidden={hidden})
def test_{item}(env):
    report(env.get("{function}")).assert_passed("{item}")
"""


def export(homework: Homework) -> Files:
    """Return the files, by their paths."""
    numbered = list(enumerate(homework.questions, start=1))
    public = {f"student/tests/q{k}.py": _tests(k, question, None) for k, question in numbered}
    secret = {f"tests/q{k}.py": _tests(k, each, homework.seed_for(each)) for k, each in numbered}
    setup = f"import otter\n{IMPORTS}\n\ngrader = otter.Notebook()"
    return {
        "student/homework.ipynb": notebook(homework, _cells, setup),
        **public,
        "autograder.zip": zipped(secret | {"otter_config.json": json.dumps({"lang": "python"})}),
    }


def _cells(number: int, question: Question) -> list[Cell]:
    return [cell("code", stub(question)), cell("code", f'grader.check("q{number}")')]


def _tests(number: int, question: Question, seed: int | None) -> str:
    text = HEADER.format(number=number, call=check_call(question, seed or 0, "function"))
    for item, (share, _) in RUBRIC.items():
        points = round(share * question.points, 6)
        text += CASE.format(
            item=item, points=points, hidden=seed is not None, function=question.function
        )
    return text
