"""Judge the answers to all the cases of one question."""

from __future__ import annotations

import numpy as np

from svmforms.grading.answers import FAILURES, Answer
from svmforms.grading.assignment import Assignment
from svmforms.grading.attempts import Attempt
from svmforms.grading.cases import Case
from svmforms.grading.diagnosis import diagnose, ignores
from svmforms.grading.report import Report


def judge(assignment: Assignment, cases: list[Case], answers: list[Answer]) -> Report:
    """Return the report on a function that gave these answers."""
    name = assignment.formulation
    for failure in FAILURES:
        for answer in answers:
            if answer.status == failure:
                return Report(name, (), [failure], [answer.message])

    attempts = [
        Attempt(assignment, case, answer) for case, answer in zip(cases, answers, strict=True)
    ]
    failed = [attempt for attempt in attempts if not attempt.passed]
    if not failed:
        return Report(name, ("answers", "feasible", "optimal"), [], [])

    mistakes = diagnose(attempts)
    earned = []
    if all(attempt.best is not None for attempt in attempts) and not ignores(attempts, "data"):
        earned.append("answers")
        if not any(attempt.faults.infeasible for attempt in attempts) and not all(
            map(_is_flat, attempts)
        ):
            earned.append("feasible")
    # A broken constraint is the plainest evidence, and two features make the plainest picture.
    failed.sort(
        key=lambda attempt: (
            attempt.best is not None and not attempt.faults.infeasible,
            attempt.case.X.shape[1],
        )
    )
    evidence = [
        f"It is right on {len(attempts) - len(failed)} of {len(attempts)} cases.",
        failed[0].evidence(),
    ]
    drawable = [attempt for attempt in failed if attempt.best is not None]
    return Report(name, tuple(earned), mistakes, evidence, drawable[0] if drawable else None)


def _is_flat(attempt: Attempt) -> bool:
    """Say whether the answer's f is a constant, which is feasible for no effort."""
    return bool(np.ptp(attempt.function()(attempt.case.X)) < 1e-3)
