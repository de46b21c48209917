"""Try a homework before it is handed out: each question's own optimum must get full marks."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from svmforms.errors import InputError
from svmforms.grading.checking import check_assignment, check_public, own_function
from svmforms.grading.choosing import make_cases
from svmforms.grading.classroom.homework import ByHandQuestion, FunctionQuestion, Homework
from svmforms.grading.classroom.written import own_parts
from svmforms.grading.platforms.checks import public_of
from svmforms.grading.report import Report

#: For the question's own function. The question's limit is for a student's, which may be faster.
SECONDS = 600


def rehearse(homework: Homework) -> None:
    """Raise unless a right answer gets full marks, in the grading and in the handout's check."""
    for number, question in enumerate(homework.questions, start=1):
        reports: Iterator[Report] = iter(())
        if isinstance(question, FunctionQuestion):
            reports = _on_its_own_function(question, homework.seed_for(question))
        elif isinstance(question, ByHandQuestion):
            reports = iter([question.mark(own_parts(question.form, question.parts))])
        try:
            report = next((each for each in reports if not each.passed), None)
        except InputError as error:
            raise InputError(f"{homework.path}, question {number}: {error}") from None
        if report is not None:
            raise InputError(
                f"{homework.path}, question {number}: its own optimum gets only "
                f"{question.points * report.score:g} of {question.points:g} points, so a right "
                f"answer would lose marks. {' '.join(report.evidence)} Nothing was written. Change "
                "the question's parameters or its builder, or set manual = true."
            )


def _on_its_own_function(question: FunctionQuestion, seed: int) -> Iterator[Report]:
    # The builder is what a student may not call, and it may use what they may not import.
    assignment, rules = question.assignment, question.rules
    rules = rules._replace(forbidden=(), allow_builders=True)
    if question.interface is not None:
        call = make_cases(assignment, assignment.modes[0], seed)[0].case.call
        at = dict(zip(assignment.variables, map(np.array, call.at), strict=True))
        question.interface.rehearse({"X": call.X, "y": call.y, **call.arguments, **at})
    for mode in assignment.modes:
        function = own_function(assignment, mode)
        yield check_assignment(function, assignment, seed, rules, SECONDS)
        if public := public_of(question):
            yield check_public(function, replace(public, rules=rules, timeout=SECONDS).pack())
