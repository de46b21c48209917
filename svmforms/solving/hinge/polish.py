"""Turn a rough θ into the exact one, by an active-set method.

Split the rows into outside, on and inside the margin, and head for the best point of that
split. If a row stops the way, it joins the margin. If a row on the margin has a multiplier out
of bounds, it leaves. Every step is downhill, so a poor start costs only time (Nocedal
and Wright, *Numerical Optimization*, 2006, section 16.5).

A lasso term wⱼ|θⱼ| is one more kink, with residual −θⱼ and a multiplier in [−wⱼ, wⱼ].
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from svmforms.inputs.arrays import ROUNDING, Indices, Matrix, Vector
from svmforms.results.certificate import TINY
from svmforms.solving.hinge.program import HingeProgram

#: A solver's answer is on a kink when it is this close to it, relatively.
NEAR = 1e-6

#: And this close, it is as exactly on it as rounding allows.
ON_IT = 1e-13

#: A penalty this small beside the cost is near to vanishing in the multipliers' rounding.
FAINT = 1e-8


@dataclass(frozen=True)
class Polished:
    """Where the polish ended."""

    theta: Vector
    alpha: Vector
    face: Face
    converged: bool


def polish(program: HingeProgram, theta: Vector) -> Polished:
    """Minimise a program that has finite costs and no budget, starting from θ."""
    strength = max(program.q.max(), program.w.max()) / program.c[program.losses].max()
    if 0 < strength < FAINT and (program.residual(theta) > NEAR).any():
        # Among the hyperplanes of least slack, let a penalty that can still be felt choose.
        c = program.c.copy()
        c[program.losses] *= strength / FAINT
        theta = _descend(replace(program, c=c, g=program.g * strength / FAINT), theta).theta
    return _descend(program, theta)


def _descend(program: HingeProgram, theta: Vector) -> Polished:
    m, d = program.A.shape
    jump = np.concatenate([program.c, 2 * program.w])  # in the slope, at each kink
    side = _kinks_near(program, theta)
    face = Face(program, side)
    theta = face.point(theta[face.other])
    guess, side = side, np.abs(side) * _sides(program.kink_residuals(theta))
    if jump[side != guess].any():
        face = Face(program, side)
    search = LineSearch(program, jump)

    for _ in range(500 + 50 * min(m, d)):
        ray = face.ray()
        is_ray = bool(ray.any())
        target = theta if is_ray else face.minimiser(theta)
        other = ray if is_ray else (target - theta)[face.other]
        move, step = search.advance(face, theta, side, other, is_ray)
        if step is not None:
            face = Face(program, side)
            theta = face.point((theta + step * move)[face.other])
            continue

        theta, multipliers = target, face.multipliers(target)
        worst = _worst_breach(face, *multipliers)
        if worst is None:
            return _finish(face, theta, multipliers, converged=True)
        kink, wanted = worst
        side[kink] = wanted
        search.release(kink)
        face = Face(program, side)
    return _finish(face, theta, face.multipliers(theta), converged=False)


def _worst_breach(face: Face, value: Vector, error: Vector) -> tuple[int, int] | None:
    """Return the kink whose multiplier is farthest out of bounds, and the side that it asks for."""
    program = face.program
    lasso = program.w[face.pinned]
    low = np.concatenate([np.zeros(len(face.on)), -lasso])
    high = np.concatenate([program.c[face.on], lasso])
    breach = np.maximum(value - high, low - value)
    if not (breach > error).any():
        return None
    worst = np.argmax(np.where(breach > error, breach, 0))
    kinks = np.concatenate([face.on, len(program.h) + face.pinned])
    return kinks[worst], 1 if value[worst] > high[worst] else -1


def _sides(residual: Vector) -> Indices:
    """Return 1 where a residual is above 0, and otherwise −1."""
    return np.where(residual > 0, np.int8(1), np.int8(-1))


def _kinks_near(program: HingeProgram, theta: Vector) -> Indices:
    """Guess the split, putting on the margin only rows that are clearly independent."""
    m = len(program.h)
    residual = program.kink_residuals(theta)
    side = _sides(residual)
    size = program.residuals(theta).size
    pinned = (program.w > 0) & (np.abs(theta) <= NEAR * min(size.max(), 1))
    side[m:][pinned] = 0
    distance = np.abs(residual[:m]) / np.minimum(np.maximum(size, TINY), 1)
    near = ((distance <= NEAR) & (program.c > 0)).nonzero()[0]
    if len(near):
        # Among many rows some come near by chance. A wide gap parts them from those truly on it.
        ladder = np.array([*sorted(np.maximum(distance[near], ON_IT).tolist()), 10 * NEAR])
        near = near[distance[near] <= ladder[(ladder[1:] / ladder[:-1]).argmax()]]
        columns = program.A[near][:, ~pinned].T
        order, heights = pivots(columns)
        rank = np.count_nonzero(heights > NEAR * heights[0])
        side[near[order[:rank]]] = 0
    return side


def _finish(
    face: Face, theta: Vector, multipliers: tuple[Vector, Vector], converged: bool
) -> Polished:
    """Put multipliers that are at a bound exactly there, and lasso zeros exactly at zero."""
    program = face.program
    value, error = (part[: len(face.on)] for part in multipliers)
    cost = program.c[face.on]
    alpha = face.alpha.copy()
    alpha[face.on] = np.where(value <= error, 0.0, np.where(value >= cost - error, cost, value))
    negligible = np.abs(theta) <= ROUNDING * np.abs(theta).max()
    theta = np.where((program.w > 0) & negligible, 0.0, theta)
    return Polished(theta, alpha, face, converged)


# The KKT equations for one split of the rows into outside, on and inside the margin.
#
# On one split the hinge losses are linear. The k rows on the margin are equations, which fix k
# *basic* coordinates of θ in terms of the *other* ones, and a quadratic in those is left.

#: A penalised column is scaled down by no more than this, or rounding would choose the pivots.
FAINTEST_PIVOT = 1e-8


class Face:
    """The part of the objective's graph on which no row, and no lasso term, changes side.

    `side` has an entry for each row and then one for each coordinate: the sign of its residual,
    which for a coordinate is −θⱼ. The rows with side 0 must be linearly independent.
    """

    def __init__(self, program: HingeProgram, side: Indices) -> None:
        m = len(program.h)
        self.program = program
        self.on = (side[:m] == 0).nonzero()[0]
        self.pinned = (side[m:] == 0).nonzero()[0]
        self.rows = program.A[self.on]
        self.basic, self.other = _choose_basic(self.rows, program, side[m:].nonzero()[0])
        self.square = self.rows[:, self.basic]
        #: To stay on the face, θ[basic] moves by −coupling @ (the move of θ[other]).
        self._factors, self.inverse, self.coupling = _factor(self.square, self.rows[:, self.other])

        self.alpha = np.where(side[:m] > 0, program.c, 0.0)
        #: Minus the gradient of the linear terms.
        self.descent = self.alpha @ program.A + program.w * side[m:] - program.g
        self.descent_size = program.column_sizes(self.alpha) + program.w + np.abs(program.g)
        self.reduced_descent = self.descent[self.other] - self.descent[self.basic] @ self.coupling
        # Under a huge cost, the rounding left by terms that cancel would outweigh the penalty.
        size = self.descent_size[self.other] + self.descent_size[self.basic] @ np.abs(self.coupling)
        self.reduced_descent[np.abs(self.reduced_descent) <= ROUNDING * size] = 0.0

    def point(self, other: Vector) -> Vector:
        """Return the θ on this face that has these other coordinates."""
        theta = np.zeros(len(self.descent))
        theta[self.other] = other
        for _ in range(2):  # The second pass removes the first one's rounding error.
            missing = self.program.h[self.on] - self.rows @ theta
            theta[self.basic] += self._solve(missing)
        return theta

    def direction(self, other: Vector) -> tuple[Vector, Vector]:
        """Return the move along the face with these other coordinates, and its terms' size."""
        move, size = np.zeros((2, len(self.descent)))
        move[self.other], size[self.other] = other, np.abs(other)
        move[self.basic] = -self.coupling @ other
        largest_term = (np.abs(self.rows) @ np.abs(move)).max(initial=0)
        size[self.basic] = np.abs(self.inverse).sum(axis=1) * largest_term
        return move, size

    def ray(self) -> Vector:
        """Return the other coordinates of a downhill move with no curvature; zeros if none."""
        return np.where(self.program.q[self.other] == 0, self.reduced_descent, 0.0)

    def minimiser(self, theta: Vector) -> Vector:
        """Return the lowest point of the face; where it is level, θ's coordinates are kept."""
        q = self.program.q
        base = self._solve(self.program.h[self.on])
        other = self._divide(self.reduced_descent + (q[self.basic] * base) @ self.coupling)
        return self.point(np.where(q[self.other] > 0, other, theta[self.other]))

    def slack_rate(self) -> float:
        """Return how fast the total slack changes on this face as the common cost rises."""
        descent = self.reduced_descent / self.program.c[0]
        return -float(descent @ self._divide(descent))

    def multipliers(self, theta: Vector) -> tuple[Vector, Vector]:
        """Return the multipliers of the rows on the margin and of the pinned coordinates.

        They solve qθ = descent + rowsᵀα. A bound on their rounding errors comes second.
        """
        needed = self.program.q * theta - self.descent
        alpha = np.zeros(len(self.on))
        for _ in range(2):
            alpha += self._solve(needed[self.basic] - alpha @ self.square, transposed=True)
        size = (
            self.program.q * np.abs(theta) + self.descent_size + np.abs(alpha) @ np.abs(self.rows)
        )
        alpha_size = size[self.basic] @ np.abs(self.inverse)
        if len(self.pinned) == 0:
            return alpha, ROUNDING * alpha_size
        pinned = (needed - alpha @ self.rows)[self.pinned]
        pinned_size = (size + alpha_size @ np.abs(self.rows))[self.pinned]
        return np.concatenate([alpha, pinned]), ROUNDING * np.concatenate([alpha_size, pinned_size])

    def _solve(self, right: Vector, transposed: bool = False) -> Vector:
        """Divide by the square part of the rows on the margin, which has been factored once."""
        if not self._factors:
            return right
        return lapack.dgetrs(*self._factors, right, trans=int(transposed))[0]

    def _divide(self, vector: Vector) -> Vector:
        """Divide by the Hessian on the face, diag(q) + couplingᵀ diag(q) coupling.

        Woodbury's identity needs a system only as large as the number of rows on the margin.
        A coordinate with no curvature gets 0.
        """
        root = np.sqrt(self.program.q)
        other_root = np.where(root[self.other] > 0, root[self.other], np.inf)
        N = root[self.basic, None] * self.coupling / other_root
        scaled = vector / other_root
        if len(self.other) <= len(self.basic):
            solved = _over_one_plus(N.T @ N, scaled)
        else:
            solved = scaled - _over_one_plus(N @ N.T, N @ scaled) @ N
        return solved / other_root


def _factor(square: Matrix, right: Matrix) -> tuple[list[np.ndarray], Matrix, Matrix]:
    """Return a matrix's LU factors, its inverse, and `right` divided by it."""
    k = len(square)
    if k == 0:
        return [], square, right
    # dgetrs would wake all of OpenBLAS's threads for a matrix, however small. dgesv does not.
    *factors, solved, is_singular = lapack.dgesv(square, np.concatenate([np.eye(k), right], axis=1))
    if is_singular:
        raise np.linalg.LinAlgError("The rows on the margin are not independent.")
    return factors, solved[:, :k], solved[:, k:]


def _over_one_plus(matrix: Matrix, vector: Vector) -> Vector:
    """Divide a vector by I + matrix."""
    if len(vector) == 0:
        return vector
    *_, solved, is_singular = lapack.dgesv(np.eye(len(vector)) + matrix, vector)
    if is_singular:
        raise np.linalg.LinAlgError("The Hessian on the face is singular.")
    return solved


def pivots(matrix: Matrix) -> tuple[Indices, Vector]:
    """Order the columns so that each adds the most to those before. Return how much, too."""
    factors, order, *_ = lapack.dgeqp3(matrix, lwork=64 * (matrix.shape[1] + 1))
    return order - 1, np.abs(factors.diagonal())


def _choose_basic(rows: Matrix, program: HingeProgram, free: Indices) -> tuple[Indices, Indices]:
    """Split the free coordinates, so that β₀, ρ and the least penalised are basic.

    A heavily penalised coordinate is tiny. As a basic one it would be a difference of large
    numbers, and lose its digits.
    """
    left, first, last = rows[:, free], [], []
    for k in [0, len(free) - 1][: 1 + program.has_rho]:
        if left[:, k].any():  # Eliminate it, and pivot on what is left.
            row = np.abs(left[:, k]).argmax()
            left = np.delete(left - left[:, [k]] / left[row, k] * left[row], row, axis=0)
            first.append(free[k])
        else:  # No row on the margin has it, as a constraint on β alone does not.
            last.append(free[k])
    places = slice(1, len(free) - program.has_rho)
    slopes, left, q = free[places], left[:, places], program.q[free[places]]
    if q.any():
        left = left * np.maximum(np.sqrt(q.min() / q), FAINTEST_PIVOT)
    ordered = np.array([*first, *slopes[pivots(left)[0] if left.size else ...], *last], np.intp)
    return ordered[: len(rows)], ordered[len(rows) :]


# One step of the polish: how far to go along a direction.


class LineSearch:
    """The exact minimum along a line, where the slope jumps up at each kink.

    Kinks at the very point of departure would let the method go round in circles. So each has
    an infinitesimal distance, as in the perturbation method for degeneracy, and those order them.
    """

    def __init__(self, program: HingeProgram, jump: Vector) -> None:
        self.program = program
        self.jump = jump
        self._perturbation: Vector | None = None  # Most polishes meet no kink, and never need it.

    @cached_property
    def _spread(self) -> Vector:
        # Multiples of the golden ratio are spread like random numbers, and never tie.
        return 1 + np.modf(np.arange(len(self.jump)) ** 2 * 0.6180339887498949)[0]

    @property
    def perturbation(self) -> Vector:
        """The infinitesimal distance of each kink."""
        if self._perturbation is None:
            self._perturbation = self._spread.copy()
        return self._perturbation

    def release(self, kink: int) -> None:
        """Note that a kink has just left the margin, and so has no distance at all."""
        self.perturbation[kink] = 0.0

    def advance(
        self, face: Face, theta: Vector, side: Indices, other: Vector, is_ray: bool
    ) -> tuple[Vector, float | None]:
        """Return the move and the best step along it, and update `side`.

        Unless it is a ray, the move ends at the face's lowest point. The step is None when no
        kink is in the way.
        """
        program = self.program
        move, size = face.direction(other)
        curvature = 0.0 if is_ray else program.q @ move**2
        descent = other @ other if is_ray else curvature
        rate = side * np.concatenate([program.A @ move, move])  # of the approach to each kink
        rate[np.abs(rate) <= 8 * ROUNDING * np.concatenate([program.row_sizes(size), size])] = 0.0
        ahead = np.flatnonzero((rate > 0) & (self.jump > 0))
        steps = np.maximum((side * program.kink_residuals(theta))[ahead], 0) / rate[ahead]
        if curvature > 0:
            ahead, steps = ahead[steps < 1], steps[steps < 1]
        if len(ahead) == 0 or descent == 0:
            return move, None

        order = np.lexsort((self.perturbation[ahead] / rate[ahead], steps))
        ahead, steps = ahead[order], steps[order]
        jumps = np.concatenate([[0.0], np.cumsum(self.jump[ahead] * rate[ahead])])
        slope = curvature * steps - descent
        uphill = slope + jumps[1:] >= -ROUNDING * (descent + face.descent_size @ size)
        uphill[-1] |= curvature == 0  # The objective has a floor, so a ray cannot go on.
        first = int(np.argmax(uphill)) if uphill.any() else len(ahead)

        side[ahead[:first]] *= -1
        if first == len(ahead) or (curvature > 0 and slope[first] + jumps[first] > 0):
            step = (descent - jumps[first]) / curvature  # between two kinks
        else:
            step = steps[first]
            side[ahead[first]] = 0
        if step > 0:
            self._perturbation = None
        else:
            self._perturbation = np.abs(
                self.perturbation - self.perturbation[ahead[first]] / rate[ahead[first]] * rate
            )
        return move, float(step)
