"""The cases of one question, checked to expose even the mistakes that change an answer least."""

from __future__ import annotations

import numpy as np

from svmforms.grading.assignment import Assignment
from svmforms.grading.cases import Case, draw_cases
from svmforms.grading.variants import right_problem, wrong_problems

#: On unlucky data these give nearly the right answer. The other mistakes never come close.
SUBTLE = ("unsquared-norm", "wrong-penalty", "penalized-intercept")
#: A fault of this many tolerances still fails when a student's solver is off by one of them.
CLEARLY = 3


def make_cases(assignment: Assignment, mode: str, seed: int) -> list[Case]:
    """Return the cases for this seed."""
    rng = np.random.default_rng(seed)
    while True:
        cases = draw_cases(assignment, mode, rng)
        if _exposes_the_subtle(assignment, cases):
            return cases


def _exposes_the_subtle(assignment: Assignment, cases: list[Case]) -> bool:
    def fails_clearly(case: Case, answer: np.ndarray | str) -> bool:
        if isinstance(answer, str):
            return True
        return right_problem(assignment, case).faults(answer, case.plane, case.plane).size > CLEARLY

    for variants in zip(*(wrong_problems(assignment, case) for case in cases), strict=True):
        answers = (problem.solve() for _, problem in variants)
        if variants[0][0][0] in SUBTLE and not any(map(fails_clearly, cases, answers)):
            return False
    return True
