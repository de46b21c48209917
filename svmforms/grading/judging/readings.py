"""The ways in which a bag of arrays could be meant as an answer.

Names and order vary from student to student, so sizes decide. Where they leave a choice, every
reading is tried and the best one counts. No reading can make a wrong hyperplane optimal.

Where the answer is a model, a reading must agree with what the model does, and names play no part.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from svmforms.grading.judging.behaviour import Behaviour
from svmforms.grading.questions import cases as shapes
from svmforms.grading.questions.cases import NEGLIGIBLE, Case, Point, is_finite
from svmforms.grading.submitted.answers import Answer, Piece
from svmforms.inputs.arrays import Vector
from svmforms.inputs.targets import CLASSIFIER, DETECTOR, REGRESSOR

MOST = 200
#: More scalars than this include a slack for each point, so β₀ is sought only near the two ends.
MOST_SCALARS = 8
#: So few scalars may be the two halves of a split β₀, and one other such as the margin.
MOST_TO_PAIR = 3
#: A β shorter than this is a solver's noise, and has no direction to rescale.
NO_LENGTH = 1e-9

#: Stands in for the intercept of an answer that has none.
ABSENT = "nothing"


class Reading(NamedTuple):
    """One meaning of an answer."""

    point: Point
    slope_from: str
    intercept_from: str = ""
    is_estimators: bool = False  # whether a library chose its scale
    factor: float = 1.0  # by which it has been stretched
    is_contradicted: bool = False  # by the model's own predictions, so that it can only explain

    @property
    def is_behaviour(self) -> bool:
        """Whether it comes from a model's method, and from none of its numbers."""
        return self.is_estimators and self.slope_from == self.intercept_from

    def sentence(self, case: Case) -> str:
        """Say which values were read as what."""
        slope = {shapes.DUAL: "α", shapes.EXPANSION: "α", shapes.VARIABLES: "the variables"}
        if self.is_behaviour:
            return f"The grader judged what its {self.slope_from} gives."
        parts = [f"{self.slope_from} as {slope.get(case.shape, 'β')}"]
        if self.intercept_from == self.slope_from:
            parts[0] += " and β₀"
        elif self.intercept_from not in ("", ABSENT):
            parts.append(f"{self.intercept_from} as β₀")
        return f"The grader read {', and '.join(parts)}."


def readings_of(answer: Answer, case: Case) -> list[Reading]:
    """Return all that the answer could mean."""
    if case.shape == shapes.VARIABLES:
        return list(itertools.islice(_variables(answer.pieces, case), MOST))
    if (model := Behaviour.of(answer, case)) is not None and model.is_telling:
        answer = replace(answer, pieces=[each._replace(is_named=False) for each in answer.pieces])
    if case.shape == shapes.DUAL:
        found = _multipliers(answer, case)
    elif case.shape == shapes.EXPANSION:
        alphas = [Piece(each.slope_from, each.point.slope) for each in _multipliers(answer, case)]
        found = _with_intercepts(alphas, answer, case)
    else:
        found = _planes(answer, case)
    readings = list(itertools.islice(found, MOST))
    if case.constant:  # The numbers may be the problem's variables, to which f adds a constant.
        slope, intercept = map(np.array, case.constant)
        readings += [
            each._replace(point=Point(each.point.slope + slope, each.point.intercept + intercept))
            for each in readings
            if each.point.intercept is not None
        ]
    return readings if model is None else _as_it_behaves(readings, model)


def on_the_scale_of(target: Vector, readings: list[Reading], case: Case) -> list[Reading]:
    """Stretch each reading to a target's scale, where its own scale is a free choice."""
    scaled = []
    for reading in readings:
        length, factors = case.length(reading.point.slope), [1.0]
        fitting = case.length(target) / length if length > NO_LENGTH else 1.0
        is_libsvms = case.scale == shapes.OR_USUAL or case.kind == DETECTOR
        if case.scale == shapes.ANY:
            factors = [1.0 if length < NEGLIGIBLE**2 else fitting]
        elif (is_libsvms and reading.is_estimators) or (
            case.scale == shapes.OR_UNIT and abs(length - 1) < NEGLIGIBLE
        ):  # ‖β‖ = 1 is the other form of the same problem, so it is always right.
            factors.append(fitting)
        elif case.scale == shapes.OR_USUAL:
            factors.append(case.level / case.stretch)
        scaled += [reading._replace(point=reading.point.times(k), factor=k) for k in factors]
    return scaled


def _planes(answer: Answer, case: Case) -> Iterator[Reading]:
    (n, p), pieces, size = case.X.shape, answer.pieces, len(case.optimum.slope)
    slopes = [each for each in pieces if len(each.values) == size]
    if case.shape == shapes.PLANES:  # It may have a row for each class.
        slopes += [each._replace(values=each.values.reshape(-1, p).T.ravel()) for each in slopes]
        yield from _with_intercepts(slopes, answer, case)
        return
    # Some students stack the variables in one vector, or make a scalar variable for each.
    sizes = (p + 1, p + 2, p + 1 + n, p + 2 + n, p + 1 + 2 * n)
    stacked = [each for each in pieces if len(each.values) in sizes]
    scalars = [each.values[0] for each in pieces if len(each.values) == 1]
    # What is kept for each support vector may have such a size by chance.
    has_beta = any(not _is_of_some_rows(each, pieces, n) for each in slopes + stacked)
    if not has_beta and len(scalars) >= p:
        ends = sorted({*range(3), *range(len(scalars) - p - 2, len(scalars))})
        runs = [scalars[k : k + p] for k in ends if 0 <= k <= len(scalars) - p]
        slopes += [Piece("the scalars", np.array(run), False) for run in runs]
    yield from _with_intercepts(_with_differences(slopes), answer, case)
    for (name, values, *_), sign in itertools.product(stacked, case.signs):
        yield Reading(Point(values[1 : p + 1], sign * values[:1]), name, name)
        yield Reading(Point(values[:p], sign * values[p : p + 1]), name, name)
    if not has_beta:  # It may come from the dual: β = Σαyx.
        duals = [
            Piece(f"Σαyx, with {each.slope_from} for α,", each.point.slope @ case.X, False)
            for each in _multipliers(answer, case)
        ]
        if answer.from_problem:  # There, β₀ is only a multiplier.
            yield from (Reading(Point(each.values), each.name) for each in duals)
        else:
            yield from _with_intercepts(duals, answer, case)


def _is_of_some_rows(piece: Piece, pieces: list[Piece], n: int) -> bool:
    """Say whether it has whole numbers, or comes again with a 0 for each of the other rows."""
    again = (each.values for each in pieces if each.name == piece.name and len(each.values) == n)
    return piece.is_whole or any(np.isin(piece.values, values).all() for values in again)


def _with_intercepts(slopes: list[Piece], answer: Answer, case: Case) -> Iterator[Reading]:
    assert case.optimum.intercept is not None
    size, p = len(case.optimum.intercept), case.X.shape[1]
    fitting = [each for each in answer.pieces if len(each.values) == size]
    named = [each for each in fitting if is_intercept(each)]
    few = fitting if len(fitting) <= MOST_SCALARS else fitting[: p + 2] + fitting[-p - 2 :]
    if answer.from_problem and len(few) <= MOST_TO_PAIR:
        few = _with_differences(few)
    intercepts = named or (few if case.intercept_sign else [])
    # The one scalar of a problem with no intercept may be its ρ, or its M where ‖β‖ = 1.
    lengths = (np.linalg.norm(each.values) for each in slopes if is_finite(each.values))
    is_unit = any(abs(length - 1) < NEGLIGIBLE for length in lengths)
    has_level = case.scale == shapes.OR_USUAL or (is_unit and case.scale != shapes.OWN)
    if not intercepts or (answer.from_problem and has_level and not named and len(fitting) == 1):
        intercepts = [*intercepts, Piece(ABSENT, np.zeros(size))]
    for slope, intercept in itertools.product(slopes, intercepts):
        is_theirs = is_scikit_learns(intercept)
        for sign in (1,) if is_theirs else case.signs:
            point = Point(slope.values, sign * intercept.values)
            yield Reading(point, slope.name, intercept.name, is_theirs)


def _as_it_behaves(found: list[Reading], model: Behaviour) -> list[Reading]:
    """Keep the readings that agree with a model, and give each the intercept that it acts on."""
    case, name = model.case, model.name
    found = [each for each in found if is_finite(each.point.slope)]
    if (case.shape, case.kind) == (shapes.DUAL, CLASSIFIER):  # With its labels, α has both signs.
        found = [
            e for e in found if e.point.slope.min() < -NEGLIGIBLE * e.point.slope.max()
        ] or found
    if not model.is_telling or (model.values is None and case.shape == shapes.PLANES):
        # Its classes do not fix the intercept, so its numbers stand or fall as they are.
        found = [each._replace(is_contradicted=not model.predicts(each.point)) for each in found]
        if not all(each.is_contradicted for each in found):
            return found
        agreeing, could_be_meant = [], True
    else:
        slopes = {each.point.slope.tobytes(): each for each in reversed(found)}.values()
        agreeing = [
            Reading(point, each.slope_from, f"the constant in its {name}", is_estimators=True)
            for each in slopes
            for sign in ((1,) if case.shape == shapes.DUAL else (1, -1))
            if (point := model.completed(sign * each.point.slope))
        ]
        could_be_meant = case.has_alpha  # A curved model's arrays are no β.
    if (plane := model.plane()) is not None:
        own = Reading(plane, name, name, True, is_contradicted=not model.predicts(plane))
        return [own, *agreeing]
    if agreeing:
        return agreeing
    if (point := model.without_numbers()) is not None:
        return [Reading(point, name, name, is_estimators=True)]
    return [each._replace(is_contradicted=True) for each in found if could_be_meant]


def _multipliers(answer: Answer, case: Case) -> Iterator[Reading]:
    found = _per_point(answer.pieces, case)
    if case.kind == REGRESSOR:
        found = _with_differences(found)
    for each in found:
        # A signed α has its label folded in. scikit-learn's always does.
        is_theirs = is_scikit_learns(each)
        convention = "signed" if is_theirs or case.kind != CLASSIFIER else case.alpha
        if answer.from_problem and case.kind == CLASSIFIER:  # A convention binds only numbers.
            convention = "either"
        signs = {"either": (case.y, 1), "unsigned": (case.y,), "signed": (1,)}[convention]
        for sign in signs:
            yield Reading(Point(each.values * sign), each.name, is_estimators=is_theirs)


def _per_point(pieces: list[Piece], case: Case) -> list[Piece]:
    """Return the arrays that could have an α for each point."""
    n, support = len(case.y), case.support
    found = [each for each in pieces if len(each.values) == n]
    for each in pieces:
        if len(each.values) == 2 * n:
            found += [each._replace(values=half) for half in np.split(each.values, 2)]
        elif len(support) <= len(each.values) < n and not each.is_whole:
            # It may have the support vectors alone, and some that rounding let in.
            sizes = np.abs(each.values)
            kept = each.values[sizes > NEGLIGIBLE * sizes.max()]
            if len(kept) == len(support) and case.shape == shapes.DUAL:
                found.append(each._replace(values=np.bincount(support, kept, n).astype(float)))
    scalars = [each.values[0] for each in pieces if len(each.values) == 1]
    if len(scalars) >= n:
        found.append(Piece("the scalars", np.array(scalars[:n]), False))
    # The labels, of all the points or of the support vectors, are no α.
    return [each for each in found if not _are_labels(each.values, case.y)] or found


def _are_labels(values: Vector, y: Vector) -> bool:
    return bool(values.any() and np.all((values == 0) | (values == y)))


def _variables(pieces: list[Piece], case: Case) -> Iterator[Reading]:
    choices = [[each for each in pieces if len(each.values) == size] for size in case.sizes]
    whole = [(each,) for each in pieces if len(each.values) == sum(case.sizes)]
    for chosen in itertools.chain(whole, itertools.product(*choices)):
        values = np.concatenate([each.values for each in chosen])
        yield Reading(Point(values), " and ".join(each.name for each in chosen))


def _with_differences(parts: list[Piece]) -> list[Piece]:
    """Add the differences, as a linear program splits a variable into two non-negative ones."""
    pairs = itertools.permutations(parts[:MOST_SCALARS], 2)
    return [*parts, *(Piece(f"{a.name} − {b.name}", a.values - b.values, False) for a, b in pairs)]


# Where there is no model to try, only its name can say that a number is meant as β₀, or as β.

INTERCEPT = re.compile(
    r"(^|_)(b|(b|w|beta|theta|β)_?[0₀]|bias|intercept|offset)(star|hat|opt)?(_|$)"
)
SLOPE = re.compile(r"(^|_)(w|beta|β|coefs?|coefficients|weights?|theta)(star|hat|opt)?(_|$)")


def is_intercept(piece: Piece) -> bool:
    """Say whether it is called an intercept."""
    return piece.is_named and bool(INTERCEPT.search(piece.name.lower().strip("*")))


def is_slope(piece: Piece) -> bool:
    """Say whether it is called β."""
    return piece.is_named and bool(SLOPE.search(piece.name.lower().strip("*")))


def is_scikit_learns(piece: Piece) -> bool:
    """Say whether it is an estimator's, which follows no course's conventions."""
    return piece.name in ("intercept_", "dual_coef_")
