"""The answer to each case, in its best reading."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from svmforms.grading.judging.faults import Faults, broken_constraint, faults_of
from svmforms.grading.judging.readings import (
    ABSENT,
    Reading,
    is_intercept,
    is_scikit_learns,
    is_slope,
    may_be_intercept,
    on_the_scale_of,
    predicts,
    readings_of,
    values_of,
)
from svmforms.grading.questions import cases as shapes
from svmforms.grading.questions.battery import Trial
from svmforms.grading.questions.cases import Case, Point
from svmforms.grading.submitted.answers import Answer, Piece, probes
from svmforms.inputs.arrays import Vector

#: An entry beyond this counts as infinite, since the objective's products could overflow.
HUGE = 1e50
#: Only the readings that lie nearest to the optimum are put into the problem.
MOST_MEASURED = 3

WANTED = {
    shapes.PLANE: "β and β₀",
    shapes.PLANES: "β, with a column for each class, and β₀",
    shapes.EXPANSION: "α, with an entry for each point, and β₀",
    shapes.DUAL: "α, with an entry for each point",
    shapes.VARIABLES: "the values of the problem's variables",
}


class Attempt:
    """An answer with its case, its possible readings, and the best of them."""

    def __init__(self, trial: Trial, answer: Answer, tolerance: float | None = None) -> None:
        self.trial, self.case, self.answer, self.tolerance = trial, trial.case, answer, tolerance
        found = readings_of(answer, self.case)
        self.readings = [each for each in found if _is_finite(each.point.slope)]
        self.not_finite = bool(found) and not self.readings
        #: What is wrong beside the problem's own variables, such as a dual's intercept.
        self.side_fault = ""
        self.best: Reading | None = None
        self.faults = Faults()
        for reading in self.nearest_to(self.case.optimum)[:MOST_MEASURED]:
            faults, side_fault = self._judged(reading.point)
            if self.best is None or faults.size < self.faults.size:
                self.best, self.faults, self.side_fault = reading, faults, side_fault
            if self.faults.size <= 1:
                break

    @property
    def passed(self) -> bool:
        """Whether the answer is feasible and optimal, with all that came beside it."""
        return self.faults.size <= 1 and not self.side_fault

    @property
    def point(self) -> Point:
        """The best reading's numbers."""
        assert self.best is not None
        return self.best.point

    @property
    def beta0(self) -> Vector:
        """The best reading's intercept, where it has one."""
        assert self.point.intercept is not None
        return self.point.intercept

    @property
    def is_flat(self) -> bool:
        """Whether the answer's f is a constant, which is feasible for no effort."""
        return self.best is not None and self.case.is_flat(self.point.slope / self.best.factor)

    @cached_property
    def has_right_slope(self) -> bool:
        """Whether it would pass with the best intercept."""
        if self.best is None or self.faults.size <= 1:
            return self.best is not None
        return faults_of(Point(self.point.slope), self.trial, self.tolerance).size <= 1

    def nearest_to(self, target: Point, sign: int = 1) -> list[Reading]:
        """Return the readings, times a sign and on the target's scale, with the nearest first."""

        def distance(reading: Reading) -> tuple[float, float]:
            slope, intercept = reading.point
            apart = 0.0
            if intercept is not None and target.intercept is not None:
                apart = np.abs(intercept - target.intercept).max()
            return self.case.distance(slope, target.slope), np.nan_to_num(apart, nan=np.inf)

        signed = [each._replace(point=each.point.times(sign)) for each in self.readings]
        return sorted(on_the_scale_of(target.slope, signed, self.case), key=distance)

    def evidence(self) -> str:
        """Say what is wrong, in the terms of the problem."""
        if self.not_finite:
            fault = "It returned NaN or infinity."
        elif (
            self.best is None
            and not self.case.has_alpha
            and (f := values_of(self.answer, self.case))
        ):
            fault = f"Its model's {f.name} is not linear in x. Which kernel does it use?"
        elif self.best is None:
            sizes = ", ".join(str(len(each.values)) for each in self.answer.pieces[:8]) or "none"
            fault = self.answer.message or (
                f"Expected {WANTED[self.case.shape]}, but the sizes of the arrays returned are: "
                f"{sizes}."
            )
        elif self.faults.breach is not None:
            fault = broken_constraint(self.faults.breach, self.trial)
        else:
            fault = self.faults.suboptimal or self.side_fault
        if self.best is not None and self.best.intercept_from == ABSENT:
            fault += " It gives no intercept." if self.case.intercept_sign else ""
        return f"{self.case.setting}: {fault}"

    def _judged(self, point: Point) -> tuple[Faults, str]:
        side_fault, intercept = "", point.intercept
        if intercept is not None and not _is_finite(intercept):
            side_fault, intercept = "Its intercept is NaN or infinity.", None
        elif intercept is not None and not self.case.intercept_sign:
            if np.abs(intercept).max() > INTERCEPT * self.case.level:
                side_fault = f"It has an intercept of {intercept[0]:.4g}, but the problem has none."
            intercept = None
        return faults_of(Point(point.slope, intercept), self.trial, self.tolerance), side_fault


def attempts_at(
    trials: list[Trial], answers: list[Answer], tolerance: float | None = None
) -> list[Attempt]:
    """Read and judge the answer to each case."""
    attempts = [Attempt(*pair, tolerance) for pair in zip(trials, answers, strict=True)]
    if trials[0].case.shape == shapes.DUAL and all(each.best for each in attempts):
        _judge_the_extras(attempts)
    return attempts


def _judge_the_extras(attempts: list[Attempt]) -> None:
    """Give each reading of a dual its intercept, and note what is wrong beside α."""
    given = [Given(each.case, each.answer, each.best) for each in attempts if each.best]
    intercept, betas = intercept_beside(given), beta_beside(given)
    for k, (attempt, each) in enumerate(zip(attempts, given, strict=True)):
        case, answer, alpha = each
        if intercept is not None:
            beta0 = intercept.values[k]
            point = Point(alpha.point.slope, np.array([beta0]))
            attempt.best = alpha._replace(point=point, intercept_from=intercept.name)
            if each.error(beta0) > 1:
                attempt.side_fault = (
                    f"Its intercept is {beta0:.4g}, and the optimal one is {case.intercept:.4g}."
                )
        if attempt.side_fault:
            continue
        if betas[k] and not any(is_its_beta(values, each) for values in betas[k]):
            attempt.side_fault = "The β that it returns is not the one that its α gives."
        elif not predicts(answer, case, attempt.point):
            attempt.side_fault = "Its model predicts other classes than its α should give."


def _is_finite(values: Vector) -> bool:
    return bool(np.all(np.abs(values) < HUGE))  # Written as "below", so that NaN is left out.


# Find the intercept and the β that came with a dual's α, as they must be right too.
#
# One case cannot tell a wrong intercept from an objective, a count or a time, but all the cases
# together can. In one of them y is turned round, so that no true intercept is always positive.

#: How far a dual's intercept may be from optimal, where the margin is 1.
INTERCEPT = 0.01
#: A number that never exceeds this is a tolerance or a residual.
SMALL = 1e-3
#: Two numbers this close, relatively, are the same one from a loose solver.
SAME_NUMBER = 0.01


class Given(NamedTuple):
    """A dual's case and answer, with the reading of its α."""

    case: Case
    answer: Answer
    alpha: Reading

    def error(self, beta0: float) -> float:
        """Return how far an intercept is from optimal, as a multiple of what is allowed."""
        case = self.case
        # An error in α passes to the intercept, and is counted once.
        inherited = case.without_intercept(self.alpha.point.slope - case.optimum.slope, case.X)
        allowed = INTERCEPT + case.room + np.abs(inherited).max()
        return float(np.nan_to_num(abs(beta0 - case.intercept) / allowed, nan=np.inf))

    def meant_by(self, number: float, signs: Sequence[int]) -> float:
        """Return the best β₀ that a number may stand for, on α's scale or the margin's."""
        factors = (self.alpha.factor * self.case.stretch, 1.0)
        return min((sign * k * number for sign in signs for k in factors), key=self.error)


class Extra(NamedTuple):
    """An intercept on each case, and where it was found."""

    name: str
    values: list[float]


def intercept_beside(given: list[Given]) -> Extra | None:
    """Return the intercept that came with α, if any did."""
    if any(each.answer.from_problem for each in given):
        return None
    if (extra := _from_the_model(given)) is not None:
        return extra
    named, others, suspects = _stacked_under_beta(given), [], []
    for pieces in _throughout(given, [1] * len(given)):
        first, numbers = pieces[0], np.array([each.values[0] for each in pieces])
        signs = (1,) if is_scikit_learns(first) else given[0].case.signs
        if first.is_named and not is_intercept(first):
            signs = (1, -1)  # libsvm's rho is −β₀, and a solver's multiplier may be too.
        meant = [each.meant_by(v, signs) for each, v in zip(given, numbers, strict=True)]
        extra = Extra(first.name, meant)
        if is_intercept(first):
            named.append(extra)
        else:
            others.append(extra)
            suspects += [extra] if _acts_as_an_intercept(first, numbers, given) else []

    def error(extra: Extra) -> float:
        return max(each.error(v) for each, v in zip(given, extra.values, strict=True))

    right = [each for each in others if error(each) <= 1]
    return min(named or right or suspects, key=error, default=None)


def beta_beside(given: list[Given]) -> list[list[Vector]]:
    """Return, for each case, the arrays that are meant as β = Σαyx."""
    found: list[list[Vector]] = [[] for _ in given]
    if any(each.answer.from_problem for each in given):
        return found
    for pieces in _throughout(given, [each.case.X.shape[1] for each in given]):
        X, first = given[0].case.X, pieces[0]
        of_the_data = X.mean(axis=0), X.std(axis=0), X.std(axis=0, ddof=1)
        is_other = first.is_whole or any(np.allclose(first.values, each) for each in of_the_data)
        if is_slope(first) or not (first.is_named or is_other):
            for arrays, piece in zip(found, pieces, strict=True):
                arrays.append(piece.values)
    return found


def _throughout(given: list[Given], sizes: list[int]) -> list[list[Piece]]:
    """Return each value that has one name and the right size on every case."""
    by_name = defaultdict(list)
    for each, size in zip(given, sizes, strict=True):
        fitting = {piece.name: piece for piece in each.answer.pieces if len(piece.values) == size}
        for name, piece in fitting.items():
            by_name[name].append(piece)
    return [pieces for pieces in by_name.values() if len(pieces) == len(given)]


def _from_the_model(given: list[Given]) -> Extra | None:
    """Return f − Kα, if a model has a method that gives an f of that form."""
    values, name = [], ""
    for case, answer, alpha in given:
        method, rows = values_of(answer, case), probes(case.X)
        if method is None or len(method.values) != len(rows):
            return None
        g, name = case.without_intercept(alpha.point.slope, rows), method.name
        # The method may give f on another scale.
        (scale, shift), *_ = np.linalg.lstsq(np.column_stack([g, np.ones(len(g))]), method.values)
        if not scale > 0 or np.ptp(method.values - scale * g) > SAME_NUMBER * np.ptp(method.values):
            return None
        values.append(shift / scale)
    return Extra(name, values)


def _stacked_under_beta(given: list[Given]) -> list[Extra]:
    found = []
    for pieces in _throughout(given, [each.case.X.shape[1] + 1 for each in given]):
        for end in 0, -1:
            pairs = list(zip(given, (piece.values for piece in pieces), strict=True))
            if all(is_its_beta(np.delete(v, end), each) for each, v in pairs):
                values = [each.meant_by(v[end], each.case.signs) for each, v in pairs]
                found.append(Extra(f"one end of {pieces[0].name}", values))
    return found


def is_its_beta(values: Vector, given: Given) -> bool:
    """Say whether this is the Σαyx of the answer's own α. A kernel's f has no β to get wrong."""
    case, _, alpha = given
    if not case.is_linear:
        return True
    beta = alpha.point.slope @ case.X
    scales = (1.0, case.stretch, 1 / alpha.factor)
    return any(
        np.linalg.norm(values - k * beta) <= SAME_NUMBER * k * np.linalg.norm(beta) for k in scales
    )


def _acts_as_an_intercept(piece: Piece, numbers: Vector, given: list[Given]) -> bool:
    """Say whether a number that is not called the intercept can be nothing else."""
    if piece.is_whole or (piece.is_named and not may_be_intercept(piece)):
        return False
    if np.all(numbers == numbers[0]):  # A named constant is a setting, and a 1 is an accuracy.
        is_setting = piece.is_named or 0 < abs(numbers[0]) <= SMALL or numbers[0] in (1, 100)
        return not (is_setting or any(numbers[0] in _settings(each.case) for each in given))
    seconds = np.array([each.answer.seconds for each in given])
    is_time_or_residual = np.all(np.abs(numbers) <= np.maximum(SMALL, seconds))
    usual = np.abs([_usual_companions(each) for each in given])
    is_usual = np.isclose(np.abs(numbers)[:, None], usual, SAME_NUMBER, 0).all(axis=0).any()
    sizes = np.array([len(each.case.y) for each in given])
    counts = (numbers, numbers * sizes, numbers * sizes / 100)  # or shares of the points
    is_counted = numbers.min() >= 0 and any(np.allclose(each, each.round()) for each in counts)
    return not (is_time_or_residual or is_usual or is_counted)


def _usual_companions(given: Given) -> list[float]:
    """Return the numbers that an answer often has beside α: its objective, its margin and so on."""
    case, slope = given.case, given.alpha.point.slope
    length, total = case.length(slope) or 1.0, np.abs(slope).sum()
    of_the_margin = [length, length**2, length**2 / 2, 1 / length, 2 / length]
    objectives = [case.objective, total - length**2 / 2, total]
    return [*objectives, *of_the_margin, case.y.mean(), *_settings(case)]


def _settings(case: Case) -> list[float]:
    return [value for value in case.arguments.values() if isinstance(value, int | float)]
