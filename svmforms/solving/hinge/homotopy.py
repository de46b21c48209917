"""Follow the common form's optimum while some of its weights are multiplied by a rising t.

With the split into outside, on and inside the margin fixed, the KKT equations are linear, and only
their right side has t. So θ and α are straight lines in t, until a row reaches the margin or a
multiplier reaches a bound (Hastie, Rosset, Tibshirani and Zhu, "The entire regularization path for
the support vector machine", 2004). As in the polish, a lasso term is one more kink.

The equations are those of a *basis*: kinks on the margin that are independent, and that fix every
coordinate with no curvature. It changes by one kink at a time, as in the simplex method.

- A row that depends on the basis keeps its residual, so it never asks to join.
- Where several kinks ask at once, one changes and the rest are asked again. If that goes on for
  long, the first always goes first, which is Bland's rule against cycling.
- If a kink's leaving frees a direction with no curvature, θ jumps along it to the next kink. Every
  change of a lasso's β is such a jump.

Each basis is solved from the data, so errors do not add up. A *line* here is an array of two
rows, a and b, that stands for a + tb.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import scipy.linalg
from numpy.linalg import LinAlgError
from scipy.linalg import lapack

from svmforms.inputs.arrays import ROUNDING, Indices, Mask, Matrix, Vector
from svmforms.results.certificate import TINY
from svmforms.solving.hinge.polish import polish
from svmforms.solving.hinge.program import HingeProgram, Units, condition
from svmforms.solving.hinge.solver import (
    Start,
    free_directions,
    intercept_range,
    share_multipliers,
)

#: Two values of t that differ by this share are one breakpoint.
SAME_BREAKPOINT = 1e-9

#: A residual or a multiplier that is this small beside its terms is 0.
ZERO = 1e-11

#: A KKT condition that fails by this share of its terms shows that the path has been lost.
LOST = 1e-8

#: A line is very steep if it would change by this many times its size while t doubled.
STEEP = 1e4

#: A QR factorisation of so few rows is as quickly done afresh as updated.
FEW_ROWS = 8

#: The most changes of basis at one breakpoint, for each kink.
MOST_CHANGES = 50


class LostPath(ArithmeticError):
    """Rounding has made the next piece uncertain. The argument is the last t that was reached."""


class Segment(NamedTuple):
    """A piece of the path. Each array but `split` has a row for each of its two ends."""

    t: Vector
    theta: Matrix
    alpha: Matrix  # of the rows on the margin
    slack: Vector  # in total
    split: Indices  # the sign of each kink's residual, between the ends

    def joined(self, later: Segment) -> Segment:
        """Return the chord to a later end. The optima of one split are a convex set."""
        pairs = zip(self[:-1], later[:-1], strict=True)
        t, theta, alpha, slack = (np.array([own[0], other[1]]) for own, other in pairs)
        return Segment(t, theta, alpha, slack, self.split)

    def reversed(self) -> Segment:
        """Return the segment with its ends exchanged."""
        return Segment(
            self.t[::-1], self.theta[::-1], self.alpha[::-1], self.slack[::-1], self.split
        )


@dataclass(frozen=True, eq=False)
class Homotopy:
    """A conditioned program at t = 1, and which of its weights are in proportion to t."""

    program: HingeProgram
    units: Units
    rising: Mask  # for each row's c, and then each coordinate's w. The term g goes with c.

    @classmethod
    def of(cls, program: HingeProgram, rising: Mask) -> Homotopy:
        """Condition a program that has finite costs and no budget."""
        return cls(*condition(program), rising)

    def at(self, t: float) -> HingeProgram:
        """Return the program at t."""
        program, factor = self.program, np.where(self.rising, t, 1.0)
        c, w = np.split(factor * np.append(program.c, program.w), [len(program.c)])
        return replace(program, c=c, w=w, g=factor[0] * program.g)

    def multipliers(self, segment: Segment, share: float) -> tuple[float, Vector]:
        """Return the first row's cost and α, in the original units, part way along a segment."""
        program = self.at(float(between(segment.t, share)))
        split = segment.split[: len(program.c)]
        alpha = np.where(split > 0, program.c, 0.0)
        alpha[split == 0] = between(segment.alpha, share)
        return float(program.c[0] * self.units.cost), alpha * self.units.cost / self.units.row

    def answer(self, segment: Segment, share: float) -> Start:
        """Return the optimum at this share of the way along a segment, in the original units."""
        (cost, alpha), units = self.multipliers(segment, share), self.units
        program, theta = self.at(float(between(segment.t, share))), between(segment.theta, share)
        scaled = alpha * units.row / units.cost
        scaled = np.where(scaled >= program.c * (1 - ROUNDING), program.c, scaled)
        for direction in free_directions(program):  # β₀ goes to the middle of its interval.
            ends = intercept_range(program, theta, scaled, program.A @ direction)
            theta = theta + np.mean(ends) * direction
        whole = theta * units.theta + 0.0
        beta0 = float(units.level + whole[0] - units.centre @ whole[1:])
        beta, rho = whole[1 : len(whole) - program.has_rho], whole[-1] * program.has_rho
        return Start(beta0, beta, cost, rho, alpha)

    def follow(self, first: Start, last: float, report: Callable[[float], None]) -> list[Segment]:
        """Return the pieces from t = 1 to the last t. Each has another split than the one before.

        Parameters
        ----------
        first : Start
            The optimum at t = 1, in the original units.
        last : float
            Where to stop.
        report : callable
            Is told, after each step, what share of the way has been gone on a log scale.
        """
        theta = self.units.of(
            first.beta0, np.append(first.beta, [first.rho] * self.program.has_rho)
        )
        tracer, segments, has_ties = Tracer(self), list[Segment](), list[bool]()
        try:
            for new, is_tied in tracer.segments(theta, last):
                if segments and np.array_equal(new.split, segments[-1].split):
                    segments[-1] = segments[-1].joined(new)
                    has_ties[-1] |= is_tied
                else:
                    segments.append(new)
                    has_ties.append(is_tied)
                report(math.log(new.t[1], last) if last > 1 else 1.0)
        except LinAlgError as error:
            raise LostPath(tracer.reached) from error
        pieces = zip(segments, has_ties, strict=True)
        return [self._shared(each) if is_tied else each for each, is_tied in pieces]

    def _shared(self, segment: Segment) -> Segment:
        """Treat equal rows alike at both ends, as a single fit does."""
        rows, coordinates = np.split(segment.split, [len(self.program.c)])
        (on,), ends = np.nonzero(rows == 0), []
        for t, theta, own in zip(segment.t, segment.theta, segment.alpha, strict=True):
            program = self.at(t)
            alpha = np.where(rows > 0, program.c, 0.0)
            alpha[on] = own
            # A coefficient that is 0 only at this end keeps the sign that it has on the way.
            signed = np.where(program.w > 0, -coordinates * np.abs(theta).clip(TINY), theta)
            ends.append(share_multipliers(program, signed, alpha, on)[on])
        return segment._replace(alpha=np.array(ends))


def between(ends: np.ndarray, share: float) -> np.ndarray:
    """Return what lies this share of the way from the first end to the second."""
    return ends[1] if share == 1 else ends[0] + share * (ends[1] - ends[0])


class Basis:
    """The equations qθ = descent + Mᵀα and Mθ = target, for the rows M that are on the margin.

    Some *pivot* rows fix the *flat* coordinates, which have no curvature. With those eliminated,
    √q θ is a projection onto the other rows' equations, which a QR factorisation gives.
    """

    def __init__(self, program: HingeProgram, side: Indices) -> None:
        m, q = len(program.h), program.q
        self.A, self.q, (on,) = program.A, q, np.nonzero(side[:m] == 0)
        self.flat = np.flatnonzero((side[m:] != 0) & (q == 0))
        curved = np.flatnonzero((side[m:] != 0) & (q > 0))
        self.curved = curved[q[curved].argsort()]  # QR keeps most digits with the largest first.
        self.root, flat = np.sqrt(q[self.curved]), self.A[on][:, self.flat]
        order = scipy.linalg.lu(flat, p_indices=True, check_finite=False)[0].argsort()
        #: The rows of M, with the pivots first.
        self.on, pivots = on[order], on[order[: len(self.flat)]]
        self.inverse = np.linalg.inv(self.A[pivots][:, self.flat])
        self.scaled_pivots = self.A[pivots][:, self.curved] / self.root
        left = self._eliminated(self.on[len(pivots) :])
        if len(left) > len(curved):
            raise LinAlgError("The rows on the margin are not independent.")
        self.Q, self.R = np.linalg.qr(left.T)

    def update(self, kink: int) -> bool:
        """Add or drop a row, unless that takes a new basis. Say whether it was done."""
        place = np.flatnonzero(self.on == kink) - len(self.flat)
        if kink >= len(self.A) or (place < 0).any() or not FEW_ROWS < len(self.R) < len(self.Q):
            return False
        if len(place):
            self.Q, self.R = scipy.linalg.qr_delete(self.Q, self.R, place[0], 1, "col", True, False)
            self.on = self.on[self.on != kink]
        else:
            (row,), last = self._eliminated(np.array([kink])), len(self.R)
            self.Q, self.R = scipy.linalg.qr_insert(
                self.Q, self.R, row, last, "col", None, True, False
            )
            self.on = np.append(self.on, kink)
        return True

    def solve(self, descent: Matrix, target: Matrix) -> tuple[Matrix, Matrix]:
        """Return θ and α, for each row of the right sides."""
        M, k = self.A[self.on], len(self.flat)
        multiples = M[k:, self.flat] @ self.inverse
        R_inverse = lapack.dtrtri(self.R)[0] if self.R.size else self.R
        theta, alpha, force, missing = (
            np.zeros_like(descent),
            np.zeros_like(target),
            descent,
            target,
        )
        for is_second in False, True:  # The second pass removes the first one's rounding error.
            if is_second:
                force, missing = descent + alpha @ M - self.q * theta, target - theta @ M.T
            of_pivots = -force[:, self.flat] @ self.inverse
            z = force.take(self.curved, axis=1) / self.root + of_pivots @ self.scaled_pivots
            correction = (missing[:, k:] - missing[:, :k] @ multiples.T) @ R_inverse - z @ self.Q
            z += correction @ self.Q.T
            of_the_rest = correction @ R_inverse.T
            theta[:, self.curved] += z / self.root
            theta[:, self.flat] += (missing[:, :k] - z @ self.scaled_pivots.T) @ self.inverse.T
            alpha[:, k:] += of_the_rest
            alpha[:, :k] += of_pivots - of_the_rest @ multiples
        return theta, alpha

    def _eliminated(self, rows: Indices) -> Matrix:
        """Return these rows in terms of √q θ, less the pivots that cancel their flat part."""
        M = self.A[rows]
        return M[:, self.curved] / self.root - M[:, self.flat] @ self.inverse @ self.scaled_pivots


class Lines(NamedTuple):
    """The solution on one basis."""

    theta: Matrix
    multiplier: Matrix  # of each kink
    to_bounds: Matrix  # two lines: how far it is above its least value, and below its greatest
    residual: Matrix  # of each kink


class Tracer:
    """Goes from one basis to the next. `side` is 0 for a kink in the basis, and otherwise ±1."""

    def __init__(self, homotopy: Homotopy) -> None:
        self.homotopy, self.program = homotopy, homotopy.program
        program, rising = homotopy.program, np.array([~homotopy.rising, homotopy.rising])
        self.m, d = program.A.shape
        #: The lines of the bounds on each kink's multiplier, of its target, and of g.
        self.high = rising * np.append(program.c, program.w)
        self.low = -self.high * (np.arange(self.m + d) >= self.m)
        self.target = np.outer([1, 0], np.append(program.h, np.zeros(d)))
        self.g = rising[:, :1] * program.g
        self.is_kink = self.high.any(axis=0)
        self.length = np.append(np.linalg.norm(program.A, axis=1), np.ones(d))
        self.length[self.length == 0] = 1.0
        self.largest = np.abs(program.A).max(axis=1)
        self.rates = free_directions(program) @ program.A.T
        self.side = np.ones(self.m + d, np.intp)
        #: The latest t, the kinks known to be on the margin there, and the changes made there.
        self.reached, self.is_tight, self.changes = 1.0, np.zeros(self.m + d, bool), 0

    def segments(self, theta: Vector, last: float) -> Iterator[tuple[Segment, bool]]:
        """Yield the segment of each basis that lasts, and whether more rows are on its margin."""
        self._set_out(theta)
        t = start = 1.0
        basis, alpha = Basis(self.program, self.side), None
        while self.changes < MOST_CHANGES * len(self.side):
            lines = self._solve(basis, t, alpha)
            # Each kink has two gaps that must stay at least 0. Off the margin, they are the same.
            is_on = self.side == 0
            gaps = np.where(is_on, lines.to_bounds, self.side * self.is_kink * lines.residual)
            times = np.full(gaps[:, 0].shape, np.inf)
            np.divide(gaps[:, 0], -gaps[:, 1], out=times, where=gaps[:, 1] < 0)
            self.is_tight &= times.min() <= t
            t = self.reached = max(t, times.min())
            if t >= last * (1 - SAME_BREAKPOINT):
                yield self._segment(lines, start, last)
                return
            if t > start * (1 + SAME_BREAKPOINT):
                yield self._segment(lines, start, t)
                start, self.changes = t, 0

            is_due = times.min(axis=0) <= t * (1 + ROUNDING)
            self.is_tight |= is_due | ~lines.residual.any(axis=0)
            kink = self._choice(is_due, np.where(is_on, np.inf, -gaps[0, 1]))
            alpha, self.changes = [1, t] @ lines.multiplier[:, : self.m], self.changes + 1
            self.side[kink] = 2 * times[:, kink].argmin() - 1 if is_on[kink] else 0
            if not basis.update(kink):
                if is_on[kink]:
                    self._jump(basis, kink, [1, t] @ lines.residual)
                basis = Basis(self.program, self.side)
        raise LinAlgError("The basis goes round in circles.")

    def _set_out(self, theta: Vector) -> None:
        """Take the polish's basis, and add kinks until it fixes every flat coordinate."""
        program, m = self.program, self.m
        polished = polish(program, theta)
        face, theta = polished.face, polished.theta
        lasso = face.descent - face.alpha @ program.A + program.g  # w times the side
        self.side[:] = np.where(np.append(face.alpha, lasso) > 0, 1, -1)
        self.side[face.on] = self.side[m + face.pinned] = 0
        while True:
            flat = np.flatnonzero((self.side[m:] != 0) & (program.q == 0))
            fixing = program.A[self.side[:m] == 0][:, flat]
            level = scipy.linalg.null_space(np.vstack([fixing, np.zeros(len(flat))]), ZERO)
            if level.size == 0:
                return
            ray = np.zeros(len(theta))
            ray[flat] = level[:, 0]
            ray *= 1 if self._approach(ray).max() > 0 else -1
            theta = theta + self._slide(program.kink_residuals(theta), ray) * ray

    def _solve(self, basis: Basis, t: float, before: Vector | None) -> Lines:
        """Return a basis's lines, which must meet the KKT conditions at t.

        `before` has the α that the last basis gave at t. A very steep line is drawn through those,
        since its own equations are too nearly singular to say where it is.
        """
        m, side, A, q = self.m, self.side, self.program.A, self.program.q
        multiplier = self.high * (side > 0) + self.low * (side < 0)
        (inside,) = np.nonzero(side[:m] > 0)
        descent = multiplier[:, inside] @ A[inside] + multiplier[:, m:] - self.g
        theta, alpha = basis.solve(descent, self.target[:, basis.on])
        if before is not None and t * np.abs(alpha[1]).max() > STEEP * np.abs(before).max():
            alpha[0] = before[basis.on] - t * alpha[1]
        multiplier[:, basis.on] = alpha
        size = np.abs(multiplier[:, :m]) @ self.largest + np.abs(self.g).max(axis=1)
        # Where all the terms cancel, what is left of θ is their rounding, which t would magnify.
        is_rounding = np.abs(q * theta) <= ROUNDING * (size[:, None] + self.high[:, m:])
        theta[is_rounding.all(axis=1) & ~self.target[:, basis.on].any(axis=1)] = 0.0
        (pinned,) = np.nonzero(side[m:] == 0)
        multiplier[:, m + pinned] = -descent[:, pinned] - alpha @ A[np.ix_(basis.on, pinned)]

        # A steep line is a difference of huge numbers, of which only the last digits are noise.
        now, is_on = np.array([1, t]), side == 0
        actual = np.abs(now @ multiplier[:, :m]) @ self.largest + now @ np.abs(self.g).max(axis=1)
        size = np.minimum(size, actual / now + size * ROUNDING / ZERO)[:, None] - self.low
        to_bounds = _cleaned(np.array([multiplier - self.low, self.high - multiplier]), size)
        residual, residual_size = self._residual(theta, self.target)
        is_within = np.all(now @ to_bounds >= -LOST * now @ size)
        is_on_its_side = side * self.is_kink * (now @ residual) >= -LOST * now @ residual_size
        if not (is_within and is_on_its_side.all()) or residual[:, is_on].any():
            raise LinAlgError("The basis does not meet the KKT conditions.")
        # A nearly singular basis would seem to move a row that has had no time to move.
        residual[0, self.is_tight] = -t * residual[1, self.is_tight]
        return Lines(theta, multiplier, to_bounds, residual)

    def _residual(self, theta: Matrix, target: Matrix | float) -> tuple[Matrix, Matrix]:
        """Return each kink's residual, which is 0 if it is only rounding, and its terms' size."""
        size = np.abs(target) + np.outer(np.linalg.norm(theta, axis=1), self.length)
        values = np.array([np.append(self.program.A @ each, each) for each in theta])
        return _cleaned(target - values, size), size

    def _jump(self, basis: Basis, kink: int, residual: Vector) -> None:
        """Slide along the ray that a kink has freed by leaving, if that has no curvature."""
        side, ray = self.side[kink], np.zeros((1, len(basis.q)))
        if kink >= self.m:
            ray[0, kink - self.m] = -side
        target = -side * (basis.on == kink) - ray @ basis.A[basis.on].T
        ray += basis.solve(0 * ray, target)[0]
        if np.abs(ray[0, basis.q > 0]).max(initial=0) <= ZERO * np.abs(ray).max():
            self._slide(residual * ~self.is_tight, ray[0])

    def _approach(self, ray: Vector) -> Vector:
        """Return how fast θ nears each kink along a ray."""
        return -self.side * self.is_kink * self._residual(ray[None], 0.0)[0][0]

    def _slide(self, residual: Vector, ray: Vector) -> float:
        """Put the first kink along a ray into the basis, and return how far it is."""
        approach, steps = self._approach(ray), np.full(len(residual), np.inf)
        np.divide(np.maximum(self.side * residual, 0), approach, out=steps, where=approach > 0)
        step = float(steps.min())
        if step == np.inf:
            raise LinAlgError("No kink ends the ray.")
        is_first = steps <= step * (1 + ZERO)
        self.is_tight = is_first | self.is_tight & ((step == 0) | (approach == 0))
        self.side[self._choice(is_first, approach)] = 0
        return step

    def _choice(self, is_tied: Mask, approach: Vector) -> int:
        """Break a tie. The kink that is met most squarely keeps the basis far from singular."""
        is_stuck = self.changes > len(self.side)
        return int(np.where(is_tied, 1 if is_stuck else approach / self.length, 0).argmax())

    def _segment(self, lines: Lines, start: float, end: float) -> tuple[Segment, bool]:
        """Return a basis's segment, whose split does not depend on how its ties were broken."""
        theta, multiplier, to_bounds, residual = lines
        m, ends = self.m, np.array([[1, start], [1, end]])
        split = np.where(self.is_kink, self.side * residual.any(axis=0), -1)
        is_loaded, is_spare = (line[:, :m].any(axis=0) for line in to_bounds)
        for rate in self.rates:
            # With no free support vector β₀ has an interval, and no row is on the margin inside it.
            stops = (split[:m] == 0) & (rate != 0)
            rises, falls = stops & (rate > 0), stops & (rate < 0)
            is_held_below = (rises & is_spare | falls & is_loaded).any()
            is_held_above = (rises & is_loaded | falls & is_spare).any()
            if not (is_held_below and is_held_above):
                split[:m][stops] = np.where(is_loaded[stops], 1, -1)
        (on,) = np.nonzero(split[:m] == 0)
        alpha, cost = ends @ multiplier[:, on], ends @ self.high[:, on]
        noise = ZERO * np.abs(ends @ multiplier[:, :m]).max(axis=1, keepdims=True)
        alpha = np.where(alpha <= noise, 0.0, np.where(alpha >= cost - noise, cost, alpha))
        # Whatever is 0 at a breakpoint is a difference there, of which rounding leaves a trace.
        short, at_ends = (_cleaned(ends @ line, ends @ abs(line)) for line in (residual, theta))
        slack = short[:, :m].clip(0) @ (split[:m] > 0) * self.homotopy.units.residual
        at_ends *= split[m:] != 0
        segment = Segment(ends[:, 1], at_ends, alpha, slack, split.astype(np.int8))
        return segment, bool(self.side[on].any())


def _cleaned(values: Matrix, size: Matrix) -> Matrix:
    return np.where(np.abs(values) <= ZERO * size, 0.0, values)
