"""The answer to each case, in its best reading."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from svmforms.grading.judging.behaviour import Behaviour
from svmforms.grading.judging.faults import Faults, broken_constraint, faults_of
from svmforms.grading.judging.readings import (
    ABSENT,
    Reading,
    is_intercept,
    is_scikit_learns,
    is_slope,
    on_the_scale_of,
    readings_of,
)
from svmforms.grading.questions import cases as shapes
from svmforms.grading.questions.battery import Trial
from svmforms.grading.questions.cases import Case, Point, is_finite
from svmforms.grading.submitted.answers import BROKEN_MODEL, Answer, Piece
from svmforms.inputs.arrays import Vector

#: Only the readings that lie nearest to the optimum are put into the problem.
MOST_MEASURED = 3

WANTED = {
    shapes.PLANE: "β and β₀",
    shapes.PLANES: "β, with a column for each class, and β₀",
    shapes.EXPANSION: "α, with an entry for each point, and β₀",
    shapes.DUAL: "α, with an entry for each point",
    shapes.VARIABLES: "the values of the problem's variables",
}


class SideFault(NamedTuple):
    """What is wrong beside the problem's own variables, such as a dual's intercept."""

    sentence: str = ""
    is_in_the_intercept: bool = False


class Attempt:
    """An answer with its case, its possible readings, and the best of them."""

    def __init__(self, trial: Trial, answer: Answer, tolerance: float | None = None) -> None:
        self.trial, self.case, self.answer, self.tolerance = trial, trial.case, answer, tolerance
        found = readings_of(answer, self.case) + _as_the_variables(answer, trial)
        self.readings = [each for each in found if is_finite(each.point.slope)]
        self.not_finite = bool(found) and not self.readings
        self.side_fault = SideFault()
        self.best: Reading | None = None
        self.faults = Faults()
        for reading in self.nearest_to(self.case.optimum)[:MOST_MEASURED]:
            faults, side_fault = self._judged(reading.point)
            if self.best is None or faults.size < self.faults.size:
                self.best, self.faults, self.side_fault = reading, faults, side_fault
            if self.faults.size <= 1:
                break
        if self.best is not None and self.best.is_contradicted:
            self.side_fault = SideFault(
                "Its model's predictions do not follow from its own numbers."
            )
        if BROKEN_MODEL in answer.clues:
            self.side_fault = SideFault(answer.message)

    @cached_property
    def model(self) -> Behaviour | None:
        """What its model does, if it has one."""
        return None if self.case.shape == shapes.VARIABLES else Behaviour.of(self.answer, self.case)

    @property
    def passed(self) -> bool:
        """Whether the answer is feasible and optimal, with all that came beside it."""
        return self.faults.size <= 1 and not self.side_fault.sentence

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
        elif self.best is None and self.model is not None:
            fault = self.model.fault()
        elif self.best is None:
            sizes = ", ".join(str(len(each.values)) for each in self.answer.pieces[:8]) or "none"
            fault = self.answer.message or (
                f"Expected {WANTED[self.case.shape]}, but the sizes of the arrays returned are: "
                f"{sizes}."
            )
        elif self.faults.breach is not None:
            fault = broken_constraint(self.faults.breach, self.trial)
        else:
            fault = self.faults.suboptimal or self.side_fault.sentence
        if self.best is not None and self.best.intercept_from == ABSENT:
            fault += " It gives no intercept." if self.case.intercept_sign else ""
        return f"{self.case.setting}: {fault}"

    def _judged(self, point: Point) -> tuple[Faults, SideFault]:
        sentence, intercept = "", point.intercept
        if intercept is not None and not is_finite(intercept):
            sentence, intercept = "Its intercept is NaN or infinity.", None
        elif intercept is not None and not self.case.intercept_sign:
            if np.abs(intercept).max() > INTERCEPT * self.case.level:
                sentence = f"It has an intercept of {intercept[0]:.4g}, but the problem has none."
            intercept = None
        faults = faults_of(Point(point.slope, intercept), self.trial, self.tolerance)
        return faults, SideFault(sentence, is_in_the_intercept=bool(sentence))


def attempts_at(
    trials: list[Trial], answers: list[Answer], tolerance: float | None = None
) -> list[Attempt]:
    """Read and judge the answer to each case. A model that acts as the optimum does is right."""
    attempts = _attempts(trials, answers, tolerance)
    if not all(each.passed for each in attempts) and any(map(_has_a_telling_model, attempts)):
        # With no tolerance, since its numbers may show that it is another problem's optimum.
        bare = _attempts(trials, [replace(each, pieces=[]) for each in answers], None)
        return bare if all(each.passed for each in bare) else attempts
    return attempts


def _as_the_variables(answer: Answer, trial: Trial) -> list[Reading]:
    """Read a problem's variables as the builder's own, in which f may be any affine function."""
    posed, pieces = trial.posed, answer.pieces
    if (
        posed is None
        or not answer.from_problem
        or trial.case.shape in (shapes.DUAL, shapes.VARIABLES)
    ):
        return []
    variables = posed.outline.variables
    if [len(each.values) for each in pieces] != [variables[k].size for k in posed.order]:
        return []
    values = dict(zip(posed.order, pieces, strict=True))
    point = posed.point_of([values[k].values.reshape(v.shape) for k, v in enumerate(variables)])
    return [Reading(point, "its variables", "its variables")]


def _has_a_telling_model(attempt: Attempt) -> bool:
    return attempt.model is not None and attempt.model.is_telling


def _attempts(trials: list[Trial], answers: list[Answer], tolerance: float | None) -> list[Attempt]:
    attempts = [Attempt(*pair, tolerance) for pair in zip(trials, answers, strict=True)]
    if trials[0].case.shape == shapes.DUAL:
        _judge_the_extras([each for each in attempts if each.best])
    return attempts


def _judge_the_extras(attempts: list[Attempt]) -> None:
    """Give each reading of a dual its intercept, and note what is wrong beside α."""
    given = [Given(each.case, each.answer, each.best) for each in attempts if each.best]
    is_bare = bool(given) and not any(map(_has_a_telling_model, attempts))
    intercept = intercept_beside(given) if is_bare else None
    betas = beta_beside(given) if is_bare else None
    for k, (attempt, each) in enumerate(zip(attempts, given, strict=True)):
        if intercept is not None:
            point = Point(each.alpha.point.slope, np.array([intercept.values[k]]))
            attempt.best = each.alpha._replace(point=point, intercept_from=intercept.name)
        if attempt.point.intercept is not None and each.error(beta0 := attempt.beta0[0]) > 1:
            attempt.side_fault = SideFault(
                f"Its intercept is {beta0:.4g}, and the optimal one is {each.case.intercept:.4g}.",
                is_in_the_intercept=True,
            )
        elif betas and betas[k] and not any(is_its_beta(values, each) for values in betas[k]):
            attempt.side_fault = SideFault("The β that it returns is not the one that its α gives.")


# Find the intercept and the β that came with a dual's α, as they must be right too.
#
# One case cannot tell a wrong intercept from an objective, a count or a time, but all the cases
# together can. In one of them y is turned round, so that no true intercept is always positive.

#: How far a dual's intercept may be from optimal, where the margin is 1.
INTERCEPT = 0.01
#: A number that never exceeds this is a tolerance or a residual.
SMALL = 1e-3
SYMBOL = re.compile(r"_?(\w\d?|rho|const\w*|thresh\w*)_?")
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
    # A symbol such as c or rho leaves it open. A word such as accuracy does not.
    if piece.is_whole or (piece.is_named and not SYMBOL.fullmatch(piece.name.lower())):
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
