"""Follow the common form's optimum while some of its weights are multiplied by a rising t.

With the split into outside, on and inside the margin fixed, the KKT equations are linear, and only
their right side has t. So θ and α are straight lines in t, until a row reaches the margin or a
multiplier reaches a bound (Hastie, Rosset, Tibshirani and Zhu, "The entire regularization path for
the support vector machine", 2004). As in the polish, a lasso term is one more kink.

The equations are those of a *basis*: kinks on the margin that are independent, and that fix every
coordinate with no curvature. It changes by one kink at a time, as in the simplex method.

- A row that depends on the basis keeps its residual, so it never asks to join.
- Where several kinks ask at once, the first goes first. That is Bland's rule against cycling.
- If a kink's leaving frees a direction with no curvature, θ jumps along it to the next kink. Every
  change of a lasso's β is such a jump.

Each basis is solved afresh, so errors do not add up. A *line* here is an array of two rows, a and
b, that stands for a + tb.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import scipy.linalg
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

#: The most changes of basis at one breakpoint, for each kink.
MOST_PIVOTS = 50


class LostPath(ArithmeticError):
    """Rounding has made the next piece uncertain. The argument is the last t that was reached."""


class Segment(NamedTuple):
    """A piece of the path. Each array but `split` has a row for each of its two ends."""

    t: Vector
    theta: Matrix
    alpha: Matrix  # of the rows on the margin
    slack: Vector  # in total
    split: Indices  # the sign of each kink's residual, between the ends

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
            Is told each t that has been reached.
        """
        theta = self.units.of(
            first.beta0, np.append(first.beta, [first.rho] * self.program.has_rho)
        )
        segments: list[Segment] = []
        has_ties: list[bool] = []
        for new, is_tied in Tracer(self).segments(theta, last):
            if segments and np.array_equal(new.split, segments[-1].split):
                # The optima of one split are a convex set, so the chord is optimal too.
                pairs = zip(segments.pop()[:-1], new[:-1], strict=True)
                t, ends, alpha, slack = (np.array([old[0], now[1]]) for old, now in pairs)
                new, is_tied = Segment(t, ends, alpha, slack, new.split), has_ties.pop() or is_tied
            segments.append(new)
            has_ties.append(is_tied)
            report(new.t[1])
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
        self.q, (self.on,) = q, np.nonzero(side[:m] == 0)
        self.M = program.A[self.on]
        self.flat = np.flatnonzero((side[m:] != 0) & (q == 0))
        curved = np.flatnonzero((side[m:] != 0) & (q > 0))
        self.curved = curved[q[curved].argsort()]  # QR keeps most digits with the largest first.
        self.root = np.sqrt(q[self.curved])
        flat, scaled = self.M[:, self.flat], self.M[:, self.curved] / self.root
        order = scipy.linalg.lu(flat, p_indices=True, check_finite=False)[0].argsort()
        self.pivots, self.rest = np.split(order, [len(self.flat)])
        self.inverse, self.scaled_pivots = np.linalg.inv(flat[self.pivots]), scaled[self.pivots]
        self.multiples = flat[self.rest] @ self.inverse
        left = scaled[self.rest] - self.multiples @ self.scaled_pivots
        if len(left) > len(curved):
            raise np.linalg.LinAlgError("The rows on the margin are not independent.")
        self.Q, R = scipy.linalg.qr(left.T, overwrite_a=True, mode="economic", check_finite=False)
        self.R_inverse = lapack.dtrtri(R)[0] if R.size else R

    def solve(self, descent: Matrix, target: Matrix) -> tuple[Matrix, Matrix]:
        """Return θ and α, for each row of the right sides."""
        theta, alpha = np.zeros_like(descent), np.zeros_like(target)
        for _ in range(3):  # The later passes remove the first one's rounding error.
            force = descent + alpha @ self.M - self.q * theta
            missing = target - theta @ self.M.T
            of_pivots = -force[:, self.flat] @ self.inverse
            z = force[:, self.curved] / self.root + of_pivots @ self.scaled_pivots
            left = missing[:, self.rest] - missing[:, self.pivots] @ self.multiples.T
            correction = left @ self.R_inverse - z @ self.Q
            z += correction @ self.Q.T
            of_the_rest = correction @ self.R_inverse.T
            theta[:, self.curved] += z / self.root
            theta[:, self.flat] += (
                missing[:, self.pivots] - z @ self.scaled_pivots.T
            ) @ self.inverse.T
            alpha[:, self.rest] += of_the_rest
            alpha[:, self.pivots] += of_pivots - of_the_rest @ self.multiples
        return theta, alpha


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
        self.largest = np.abs(program.A).max(axis=1)
        self.rates = free_directions(program) @ program.A.T
        self.side = np.ones(self.m + d, np.intp)

    def segments(self, theta: Vector, last: float) -> Iterator[tuple[Segment, bool]]:
        """Yield the segment of each basis that lasts, and whether more rows are on its margin."""
        self._set_out(theta)
        t = start = 1.0
        pivots = 0
        while pivots < MOST_PIVOTS * len(self.side):
            try:
                basis = Basis(self.program, self.side)
            except np.linalg.LinAlgError:
                break
            line, multiplier, size = self._solve(basis)
            residual, residual_size = self._residual(line, self.target)
            # Each kink has two gaps that must stay at least 0. Off the margin, they are the same.
            is_on = self.side == 0
            to_bounds = _cleaned(np.array([multiplier - self.low, self.high - multiplier]), size)
            gaps = np.where(is_on, to_bounds, self.side * self.is_kink * residual)
            allowed = LOST * ([1, t] @ np.where(is_on, size, residual_size))
            if not np.all([1, t] @ gaps >= -allowed) or residual[:, is_on].any():
                break
            times = np.full(gaps[:, 0].shape, np.inf)
            np.divide(gaps[:, 0], -gaps[:, 1], out=times, where=gaps[:, 1] < 0)
            t, pivots = max(t, times.min()), pivots + 1
            is_last = t >= last * (1 - SAME_BREAKPOINT)
            if is_last or t > start * (1 + SAME_BREAKPOINT):
                ends = np.array([[1, start], [1, last if is_last else t]])
                yield self._segment(ends, line, multiplier, residual, to_bounds)
                start, pivots = t, 0
            if is_last:
                return
            kink = int((times.min(axis=0) <= t * (1 + ROUNDING * 100)).argmax())
            if not is_on[kink]:
                self.side[kink] = 0
            elif not self._release(basis, kink, 2 * times[:, kink].argmin() - 1, [1, t] @ residual):
                break
        raise LostPath(t)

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
            level = scipy.linalg.null_space(program.A[self.side[:m] == 0][:, flat], ZERO)
            if level.size == 0:
                return
            ray, residual = np.zeros(len(theta)), program.kink_residuals(theta)
            ray[flat] = level[:, 0]
            for direction in ray, -ray:
                if (step := self._slide(residual, direction)) is not None:
                    theta = theta + step * direction
                    break
            else:
                raise LostPath(1.0)

    def _solve(self, basis: Basis) -> tuple[Matrix, Matrix, Matrix]:
        """Return the lines of θ, of each kink's multiplier, and of the size of its terms."""
        m, side, q = self.m, self.side, self.program.q
        multiplier = self.high * (side > 0) + self.low * (side < 0)
        descent = multiplier[:, :m] @ self.program.A + multiplier[:, m:] - self.g
        theta, alpha = basis.solve(descent, self.target[:, basis.on])
        multiplier[:, basis.on] = alpha
        size = np.abs(multiplier[:, :m]) @ self.largest + np.abs(self.g).max(axis=1)
        # Where the terms in t cancel, θ stands still. A large t would magnify their rounding.
        if np.all(np.abs(q * theta[1]) <= ROUNDING * (size[1] + self.high[1, m:])):
            theta[1] = 0.0
        (pinned,) = np.nonzero(side[m:] == 0)
        multiplier[:, m + pinned] = -descent[:, pinned] - alpha @ basis.M[:, pinned]
        return theta, multiplier, size[:, None] + np.abs(multiplier)

    def _residual(self, theta: Matrix, target: Matrix | float) -> tuple[Matrix, Matrix]:
        """Return each kink's residual, which is 0 if it is only rounding, and its terms' size."""
        size = np.abs(target) + np.outer(np.linalg.norm(theta, axis=1), self.length)
        return _cleaned(target - np.hstack([theta @ self.program.A.T, theta]), size), size

    def _release(self, basis: Basis, kink: int, side: int, residual: Vector) -> bool:
        """Let a kink leave to this side, and θ jump if it then can. Say whether that went well."""
        self.side[kink], ray = side, np.zeros((1, len(basis.q)))
        if kink >= self.m:
            ray[0, kink - self.m] = -side
        target = -side * (basis.on == kink) - ray @ basis.M.T
        ray += basis.solve(0 * ray, target)[0]
        is_curved = np.abs(ray[0, basis.q > 0]).max(initial=0) > ZERO * np.abs(ray).max()
        return is_curved or self._slide(residual, ray[0]) is not None

    def _slide(self, residual: Vector, ray: Vector) -> float | None:
        """Put the first kink along a ray into the basis. Return how far it is, if there is one."""
        approach = -self.side * self.is_kink * self._residual(ray[None], 0.0)[0][0]
        (ahead,) = np.nonzero(approach > 0)
        if len(ahead) == 0:
            return None
        steps = np.maximum(self.side * residual, 0)[ahead] / approach[ahead]
        self.side[ahead[steps.argmin()]] = 0
        return float(steps.min())

    def _segment(
        self,
        ends: Matrix,
        theta: Matrix,
        multiplier: Matrix,
        residual: Matrix,
        to_bounds: Matrix,
    ) -> tuple[Segment, bool]:
        """Return a basis's segment, whose split does not depend on how its ties were broken."""
        m = self.m
        split = np.where(self.is_kink, self.side * residual.any(axis=0), -1)
        is_loaded, is_spare = to_bounds[:, :, :m].any(axis=1)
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
        slack = ends @ residual[:, :m] @ (split[:m] > 0) * self.homotopy.units.residual
        at_ends = ends @ theta * (split[m:] != 0)
        segment = Segment(ends[:, 1], at_ends, alpha, slack, split.astype(np.int8))
        return segment, bool(self.side[on].any())


def _cleaned(values: Matrix, size: Matrix) -> Matrix:
    return np.where(np.abs(values) <= ZERO * size, 0.0, values)
