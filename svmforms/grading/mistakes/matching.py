"""Find the near miss, or the pair of them, whose optimum an answer is."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar

from svmforms.grading.judging.attempts import Attempt
from svmforms.grading.mistakes.drafts import Draft, Edit
from svmforms.grading.mistakes.edits import edits_of, numeric_parameters, scaled, with_argument
from svmforms.grading.questions.cases import ANY, DUAL, OWN, PLANE, Point
from svmforms.grading.questions.posed import TINY
from svmforms.grading.submitted.answers import GAVE_UP, NO_SOLUTION
from svmforms.inputs.targets import REGRESSOR

#: A solver at its defaults comes this near to β, relatively, if the problem is well-conditioned.
CLOSE = 0.002
#: A wrong problem often is not. Then β may be this far off, if the right one is so much further.
LEEWAY, FURTHER = 0.03, 15
#: Over all the cases, the near miss is this many times nearer to the answer than the right problem.
NEARER = 3
#: An answer that stopped early may be this far from the near miss, if it is that much nearer.
ROUGH_LEEWAY, MUCH_NEARER = 0.15, 6
#: A mistake that explains this many cases does not do so by chance, even if it misses one more.
ENOUGH_CASES = 3
#: The search for a factor on a parameter starts from the best of these.
FACTORS = (1e-3, 0.02, 0.1, 0.25, 1 / 3, 0.5, 0.75, 1, 4 / 3, 2, 3, 4, 10, 50, 1e3)
#: An answer that stopped early is tried against these factors alone.
ROUGH_FACTORS = (0.1, 0.25, 4, 10)
#: Where β = 0 costs this many times the optimum, the classes are apart and every descent crawls.
APART = 10


class Comparison(NamedTuple):
    """An answer beside a near miss's optimum, on one case."""

    distance: float  # between the two β
    is_telling: bool  # False where neither has an answer, or each is β = 0
    answer: Point | None = None
    optimum: Point | None = None
    is_unsolved: bool = False  # whether neither has a solution

    @property
    def is_the_same_constant(self) -> bool:
        """Whether both have β = 0, and the same β₀."""
        own, best = (point and point.intercept for point in (self.answer, self.optimum))
        is_flat = not self.is_telling and own is not None and best is not None
        return is_flat and bool(np.allclose(np.asarray(own), np.asarray(best), 0, LEEWAY))


@dataclass(frozen=True)
class Match:
    """Some edits, and how the answer times `sign` compares with their optimum on each case."""

    edits: tuple[Edit, ...]
    sign: int
    comparisons: list[Comparison]
    from_the_right: list[float]  # how far the answer is from the right optimum

    @property
    def fits(self) -> list[bool]:
        """Whether the answer is its optimum, on each case."""
        pairs = zip(self.comparisons, self.from_the_right, strict=True)
        return [own.distance <= max(CLOSE, min(LEEWAY, right / FURTHER)) for own, right in pairs]

    @property
    def misses(self) -> int:
        """On how many cases it does not fit."""
        return self.fits.count(False)

    @property
    def gain(self) -> float:
        """How many times nearer to the answer it is than the right problem."""
        pairs = zip(self.comparisons, self.from_the_right, strict=True)
        kept = [(own.distance, right) for own, right in pairs if own.distance <= ROUGH_LEEWAY]
        return sum(right for _, right in kept) / (sum(own for own, _ in kept) or TINY)

    @property
    def is_exact(self) -> bool:
        """Whether the answer is its optimum, as nearly as a solver finds one."""
        cases = zip(self.fits, self.comparisons, self.from_the_right, strict=True)
        telling = [right for fit, own, right in cases if fit and own.is_telling]
        explained = sum(right > NEARER * CLOSE for right in telling)
        # Many mistakes make f a constant, but not on the same cases, or not the same constant.
        is_alike = bool(telling) and any(each.is_the_same_constant for each in self.comparisons)
        is_close = all(each.distance <= CLOSE for each in self.comparisons)
        # Likewise many leave no solution, but few leave the same one on the other cases.
        is_alike |= bool(telling) and is_close and any(e.is_unsolved for e in self.comparisons)
        if len(telling) == 1 and not (is_close or is_alike):  # One rough fit could be chance.
            return False
        return (explained > 0 or is_alike) and self.misses <= (explained >= ENOUGH_CASES)

    @property
    def rank(self) -> tuple[int, ...]:
        """Lower for the better match. Those that differ only by a solver's error are equal."""
        distances = [each.distance for each in self.comparisons if each.distance <= ROUGH_LEEWAY]
        distance = round(float(np.mean(distances)) / CLOSE)
        # An answer of β = 0 is better explained by that optimum than by a problem that has none.
        lacking = sum(each.answer is not None and each.optimum is None for each in self.comparisons)
        return self.misses, len(self.edits), -self.sign, lacking, distance


class Matcher:
    """Solves near misses on the cases of some attempts, and stops at the second that misses."""

    def __init__(self, attempts: Sequence[Attempt]) -> None:
        self.attempts = attempts
        self.drafts = [Draft.of(each.trial.posed) for each in attempts if each.trial.posed]

    @cached_property
    def edits(self) -> list[Edit]:
        """The single near misses."""
        return edits_of(self.drafts[0])

    @cached_property
    def singles(self) -> list[Match]:
        """Those that come anywhere near, with the right problem turned round first."""
        return [match for edits in ((), *zip(self.edits)) for match in self.compared(edits)]

    def pairs(self) -> list[Match]:
        """Return the pairs of common near misses that fit."""
        common = [each for each in self.edits if each.part]
        pairs = [pair for pair in itertools.combinations(common, 2) if pair[0].part != pair[1].part]
        return [match for pair in pairs for match in self.compared(pair, LEEWAY) if match.is_exact]

    def scaled_parameter(self) -> tuple[str, float] | None:
        """Return a parameter, and the factor on it at which the answer is the optimum."""
        failed = [k for k, each in enumerate(self.attempts) if not each.passed]
        for name in numeric_parameters(self.drafts[0].posed, with_gamma=True):

            def edit(logarithm: float, name: str = name) -> Edit:
                factor = np.exp(logarithm)
                return Edit("", lambda draft: with_argument(draft, name, partial(scaled, factor)))

            def distance(logarithm: float) -> float:
                # On one case the answer may stay put over a range of factors, but seldom on all.
                optima = ((k, self._optimum([edit(logarithm)], k)) for k in failed)
                return sum(min(_compare(self.attempts[k], at, 1).distance, 9) for k, at in optima)

            grid = np.log(FACTORS)
            k = 1 + int(np.argmin([distance(each) for each in grid[1:-1]]))
            options = {"xatol": 5e-4, "maxiter": 30}
            best = minimize_scalar(distance, bounds=(grid[k - 1], grid[k + 1]), options=options)
            found = min(grid[k], best.x, key=distance)  # The search may stop in a lesser dip.
            for match in self.compared((edit(found),)):
                if match.sign > 0 and match.is_exact and not match.misses:
                    return name, float(np.exp(found))
        return None

    def by_gaps(self) -> list[tuple[float, Edit]]:
        """Return the near misses that the answer solves better, each with how many times better.

        A noisy descent may end far from the optimum of the problem that it solves, if the objective
        is flat there. Its gap in that problem is small all the same.
        """
        case = self.attempts[0].case
        if (case.shape, case.scale) != (PLANE, OWN) or any(a.faults.breach for a in self.attempts):
            return []
        points = {
            k: each.point
            for k, each in enumerate(self.attempts)
            if each.point.intercept is not None and np.isfinite(each.point.intercept).all()
            if self.drafts[k].gap_at(Point(0 * each.point.slope, 0 * each.beta0)) < APART
        }
        right = sum(self.drafts[k].gap_at(point) for k, point in points.items())
        edits = [each for each in self.edits if each.part] + [
            Edit("wrong-weight", partial(with_argument, name=name, change=partial(scaled, factor)))
            for name in numeric_parameters(self.drafts[0].posed)
            for factor in ROUGH_FACTORS
        ]
        found = []
        for edit in edits if len(points) >= ENOUGH_CASES else []:
            total = TINY
            for k, point in points.items():
                draft = self._edited([edit], k)
                total += draft.gap_at(point) if draft else np.inf
                if total > right / 2:
                    break
            else:
                found.append((right / total, edit))
        return sorted(found, key=lambda pair: -pair[0])

    def compared(self, edits: tuple[Edit, ...], reach: float = ROUGH_LEEWAY) -> Iterator[Match]:
        """Yield a match for each sign of the answer that is within reach on all cases but one."""
        case = self.attempts[0].case
        signs = [1] if case.shape == DUAL and case.kind != REGRESSOR else [1, -1]
        found: dict[int, list[Comparison]] = {sign: [] for sign in signs if edits or sign < 0}
        spare = 1 if len(edits) < 2 else 0
        for k, attempt in enumerate(self.attempts):
            if not found:
                return
            optimum = self._optimum(edits, k) if edits else attempt.case.optimum
            for sign, comparisons in list(found.items()):
                comparisons.append(_compare(attempt, optimum, sign))
                if sum(each.distance > reach for each in comparisons) > spare:
                    del found[sign]
        for sign, comparisons in found.items():
            right = [min(_compare(a, a.case.optimum, 1).distance, 1.0) for a in self.attempts]
            yield Match(edits, sign, comparisons, right)

    def _optimum(self, edits: Sequence[Edit], k: int) -> Point | None:
        draft = self._edited(edits, k)
        return draft.solve() if draft else None

    def _edited(self, edits: Sequence[Edit], k: int) -> Draft | None:
        draft: Draft | None = self.drafts[k]
        for edit in edits:
            draft = edit.of(draft)
        return draft


def _compare(attempt: Attempt, optimum: Point | None, sign: int) -> Comparison:
    case = attempt.case
    is_unsolved = attempt.answer.status in NO_SOLUTION[:3] or GAVE_UP in attempt.answer.clues
    if is_unsolved and optimum is None:
        return Comparison(0.0, False, is_unsolved=True)
    # Where any scale will do, a problem with no solution gives β = 0 in its other form.
    has_none = (
        attempt.best is None or attempt.is_flat,
        optimum is None or case.is_flat(optimum.slope),
    )
    if all(has_none):
        return Comparison(0.0, False, attempt.best and attempt.point, optimum)
    if optimum is None or attempt.best is None:
        return Comparison(np.inf, True)
    if case.scale == ANY:
        if any(has_none):
            return Comparison(np.inf, True)
        optimum = optimum.times(case.length(case.optimum.slope) / case.length(optimum.slope))
    nearest = attempt.point if has_none[1] else attempt.nearest_to(optimum, sign)[0].point
    return Comparison(case.distance(nearest.slope, optimum.slope), True, nearest, optimum)
