"""How far a wrong answer has come: whether it is a method that stopped early, or only junk."""

from __future__ import annotations

import numpy as np

from svmforms.grading.judging.attempts import Attempt
from svmforms.grading.judging.faults import faults_of
from svmforms.grading.questions.cases import DUAL, VARIABLES, Point
from svmforms.grading.submitted.answers import INEXACT, ITERATES, SOLVED

#: A method that is on its way comes within the first of these gaps on some case, and within the
#: second on every case.
SMALL_GAP, WIDE_GAP = 0.05, 0.5
#: Where its β is this far off, relatively, the gap may be only half as wide.
ASTRAY = 0.75
#: Where β = 0 is not allowed, the way starts at an f that is this far off, beside its spread.
FAR = 0.5
#: The answer to a similar problem has at least this cosine with the right one.
ALIGNED = 0.7


def may_stop_early(attempts: list[Attempt]) -> bool:
    """Say whether the answers came from a descent, or from a solver that gave up."""
    clues = frozenset().union(*(each.answer.clues for each in attempts))
    return INEXACT in clues or (ITERATES in clues and SOLVED not in clues)


def is_on_its_way(attempts: list[Attempt], sign: int = 1) -> bool:
    """Say whether the answers, with the intercept times `sign`, are heading for the optimum.

    One step size seldom suits every case, so a sound method may come close on only one. But it is
    far off on none.
    """
    gaps = [_gap_left(each, sign) for each in attempts]
    widest = [
        WIDE_GAP / 2 if a.case.distance(a.point.slope, a.case.optimum.slope) > ASTRAY else WIDE_GAP
        for a in attempts
    ]
    return min(gaps) <= SMALL_GAP and bool(np.all(np.less_equal(gaps, widest)))


def falls_short(attempts: list[Attempt]) -> bool:
    """Say whether β is shorter than the optimum's on most cases, as after too few steps from 0."""
    lengths = [
        (a.case.length(a.point.slope), a.case.length(a.case.optimum.slope)) for a in attempts
    ]
    return sum(own < best for own, best in lengths) > len(attempts) / 2


def is_no_junk(attempts: list[Attempt]) -> bool:
    """Say whether the answers are those of some problem that is like the right one."""
    if min(map(_cosine, attempts)) < ALIGNED:
        return False
    if any(SOLVED in each.answer.clues for each in attempts):
        return True
    return sum(_way_come(each, 1) > 0 for each in attempts) > len(attempts) / 2


def _gap_left(attempt: Attempt, sign: int) -> float:
    """Return the gap as a share of the optimum, or of the whole way there if that is longer."""
    start = faults_of(Point(0 * attempt.point.slope), attempt.trial)
    is_short = not start.breach and 0 < start.excess < abs(attempt.case.objective)
    share = start.excess / abs(attempt.case.objective) if is_short else 1.0
    return share * (1 - _way_come(attempt, sign))


def _way_come(attempt: Attempt, sign: int) -> float:
    case, (slope, intercept) = attempt.case, attempt.point
    point = Point(slope)
    if intercept is not None and case.intercept_sign and case.shape != DUAL:
        if not np.isfinite(intercept).all():
            return 0.0
        point = Point(slope, sign * intercept)
    if (progress := _progress(point, attempt)) is not None:
        return progress
    # A method for a dual keeps to the constraints all along.
    is_astray = case.shape == DUAL and attempt.faults.breach and INEXACT not in attempt.answer.clues
    if is_astray or case.shape == VARIABLES:
        return 0.0
    f, best = case.f(point, case.X), case.f(case.optimum, case.X)
    return float(1 - np.linalg.norm(f - best) / np.linalg.norm(best - best.mean()) / FAR)


def _progress(point: Point, attempt: Attempt) -> float | None:
    """Return the share of the way from β = 0 to the optimum. None if either is not feasible."""
    start, now = (faults_of(each, attempt.trial) for each in (Point(0 * point.slope), point))
    if start.breach or now.breach or not 0 < start.excess < np.inf:
        return None
    return 1 - now.excess / start.excess


def _cosine(attempt: Attempt) -> float:
    u, v, length = attempt.point.slope, attempt.case.optimum.slope, attempt.case.length
    return (length(u + v) ** 2 - length(u - v) ** 2) / (4 * length(u) * length(v) or 1.0)
