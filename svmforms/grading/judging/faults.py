"""How an answer falls short of the optimum, and whether that is more than a solver's error."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from svmforms.errors import SVMFormsError
from svmforms.grading.questions import wording
from svmforms.grading.questions.battery import Trial
from svmforms.grading.questions.cases import DUAL, Point
from svmforms.grading.questions.posed import TINY, Breach
from svmforms.inputs.targets import CLASSIFIER
from svmforms.reading.form import Role

# libsvm stops when its KKT conditions hold to 1e-3, and these leave room for that.
VIOLATION = 3e-3  # of a constraint
GAP = 1e-3  # in the objective, relatively
GEOMETRIC_GAP = 5e-3  # under a hard margin or a budget, where a slight violation pays well
DISTANCE = 1e-2  # of a unique β, relatively
LIBSVM_ERROR = 5e-4  # of slack, at each point that should be on the margin
#: An answer that breaks each constraint by all that is allowed may beat the optimum by this.
TOO_GOOD = 1e-2


class Faults(NamedTuple):
    """How an answer falls short."""

    size: float = np.inf  # the worst fault, as a multiple of its tolerance
    breach: Breach | None = None  # if a constraint is broken
    suboptimal: str = ""  # a sentence, if there is anything to say
    excess: float = np.inf  # over the optimum, in the objective


def faults_of(point: Point, trial: Trial, tolerance: float | None = None) -> Faults:
    """Judge an answer. With a tolerance, that gap is allowed, and β may be anywhere within it."""
    case, posed = trial
    distance = case.distance(point.slope, case.optimum.slope)
    differs = f"Its β differs from the one optimal β by {distance:.1%}."
    if posed is None:
        return _by_distance(point, trial, tolerance, differs)
    try:
        objective, excess, breach = posed.measure(point)
    except SVMFormsError:  # The answer leaves the other variables too little room for a solver.
        return _by_distance(point, trial, tolerance, differs)
    size = max(abs(case.objective), TINY)
    # libsvm leaves up to p + 1 points just inside the margin, which a high cost magnifies.
    leeway = 0.0 if tolerance else posed.price * (case.X.shape[1] + 1) * LIBSVM_ERROR
    allowed = tolerance or (GEOMETRIC_GAP if posed.form.is_geometric else GAP)
    leeway += LIBSVM_ERROR * posed.price if size == TINY else 0.0
    gap = max((excess - leeway) / allowed, (-excess - leeway) / max(allowed, TOO_GOOD)) / size
    far = distance / DISTANCE if posed.is_unique and not tolerance else 0.0
    broken = breach.share / max(VIOLATION, tolerance or 0)

    suboptimal = differs if far > 1 else ""
    if gap > 1:
        share = f": a gap of {abs(excess) / size:.2%}" if size > TINY else ""
        suboptimal = f"Its objective is {objective:.5g} and the optimum is {case.objective:.5g}"
        suboptimal += f"{share}."
    return Faults(max(broken, gap, far), breach if broken > 1 else None, suboptimal, excess)


def broken_constraint(breach: Breach, trial: Trial) -> str:
    """Say which constraint is broken, and by how much."""
    case, posed = trial.case, trial.problem
    role, amount, limit = posed.form.roles[breach.position], breach.amount, breach.constant
    if role == Role.MARGIN and case.kind == CLASSIFIER and Role.BUDGET not in posed.form.roles:
        if not posed.form.has_free_level:
            reach = case.level - amount
            return f"One point has y f(x) = {reach:.4g}, but each needs at least {case.level:g}."
    elif role == Role.UPPER:
        return f"One α has size {limit + amount:.4g}, above its bound {limit:.4g}."
    elif role == Role.LOWER:
        return f"One α is {-amount:.4g}, below 0."
    elif role == Role.BALANCE:
        return f"The signed α do not sum to 0: they miss it by {amount:.4g}."
    elif role == Role.BUDGET and limit:
        return (
            f"The points need a total slack of {limit + amount:.5g}, but the budget is {limit:.5g}."
        )
    elif role in (Role.MARGIN, Role.SLACK, Role.BUDGET) and Role.BUDGET in posed.form.roles:
        return "With this f, the points need more slack than the budget allows."
    return f"It breaks {wording.of_constraint(posed, breach.position)} by {amount:.4g}."


def _by_distance(point: Point, trial: Trial, tolerance: float | None, differs: str) -> Faults:
    """Judge it on a public case, which has the optimum but not the problem."""
    case = trial.case
    # Near the optimum, the gap grows as the square of the distance.
    allowed = max(DISTANCE, np.sqrt(2 * (tolerance or 0)))
    far = case.distance(point.slope, case.optimum.slope) / allowed
    if far > 1 or point.intercept is None or case.optimum.intercept is None:
        if case.shape == DUAL and far <= 1:  # A linear kernel hides most of α from β.
            total = np.abs(point.slope).sum() / np.abs(case.optimum.slope).sum()
            far, differs = abs(total - 1) / allowed, "Its α do not add up to the optimal total."
        return Faults(far, None, differs if far > 1 else "")
    f, best = case.f(point, case.X), case.f(case.optimum, case.X)
    shift = f - best
    if shift.ndim == 2:  # The same number may be added to the f of every class.
        shift = shift - shift.mean(axis=1, keepdims=True)
    off = np.abs(shift.mean(axis=0)).max() / (case.room + allowed * max(case.level, best.std()))
    return Faults(max(far, off), None, "Its β₀ is not optimal." if off > 1 else "")
