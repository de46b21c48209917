"""The KKT equations for one split of the rows into outside, on and inside the margin.

On one split the hinge losses are linear. The k rows on the margin are equations, which fix k
*basic* coordinates of θ in terms of the *other* ones, and a quadratic in those is left.
"""

from __future__ import annotations

import numpy as np
from scipy.linalg import lapack

from svmforms.inputs.arrays import ROUNDING, Indices, Matrix, Vector
from svmforms.solving.hinge.program import HingeProgram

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
        self.basic, self.other = _choose_basic(self.rows, program.q, side[m:].nonzero()[0])
        self.square = self.rows[:, self.basic]
        #: To stay on the face, θ[basic] moves by −coupling @ (the move of θ[other]).
        self._factors, self.inverse, self.coupling = _factor(self.square, self.rows[:, self.other])

        self.alpha = np.where(side[:m] > 0, program.c, 0.0)
        #: Minus the gradient of the linear terms.
        self.pull = self.alpha @ program.A + program.w * side[m:]
        self.pull_size = program.column_sizes(self.alpha) + program.w
        self.reduced_pull = self.pull[self.other] - self.pull[self.basic] @ self.coupling
        # Under a huge cost, the rounding left by pulls that cancel would outweigh the penalty.
        size = self.pull_size[self.other] + self.pull_size[self.basic] @ np.abs(self.coupling)
        self.reduced_pull[np.abs(self.reduced_pull) <= ROUNDING * size] = 0.0

    def point(self, other: Vector) -> Vector:
        """Return the θ on this face that has these other coordinates."""
        theta = np.zeros(len(self.pull))
        theta[self.other] = other
        for _ in range(2):  # The second pass removes the first one's rounding error.
            missing = self.program.h[self.on] - self.rows @ theta
            theta[self.basic] += self._solve(missing)
        return theta

    def direction(self, other: Vector) -> tuple[Vector, Vector]:
        """Return the move along the face with these other coordinates, and its terms' size."""
        move, size = np.zeros((2, len(self.pull)))
        move[self.other], size[self.other] = other, np.abs(other)
        move[self.basic] = -self.coupling @ other
        largest_term = (np.abs(self.rows) @ np.abs(move)).max(initial=0)
        size[self.basic] = np.abs(self.inverse).sum(axis=1) * largest_term
        return move, size

    def ray(self) -> Vector:
        """Return the other coordinates of a downhill move with no curvature; zeros if none."""
        return np.where(self.program.q[self.other] == 0, self.reduced_pull, 0.0)

    def minimiser(self, theta: Vector) -> Vector:
        """Return the lowest point of the face; where it is level, θ's coordinates are kept."""
        q = self.program.q
        base = self._solve(self.program.h[self.on])
        other = self._divide(self.reduced_pull + (q[self.basic] * base) @ self.coupling)
        return self.point(np.where(q[self.other] > 0, other, theta[self.other]))

    def slack_rate(self) -> float:
        """Return how fast the total slack changes on this face as the common cost rises."""
        pull = self.reduced_pull / self.program.c[0]
        return -float(pull @ self._divide(pull))

    def multipliers(self, theta: Vector) -> tuple[Vector, Vector]:
        """Return the multipliers of the rows on the margin and of the pinned coordinates.

        They solve qθ = pull + rowsᵀα. A bound on their rounding errors comes second.
        """
        needed = self.program.q * theta - self.pull
        alpha = np.zeros(len(self.on))
        for _ in range(2):
            alpha += self._solve(needed[self.basic] - alpha @ self.square, transposed=True)
        size = self.program.q * np.abs(theta) + self.pull_size + np.abs(alpha) @ np.abs(self.rows)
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


def _choose_basic(rows: Matrix, q: Vector, free: Indices) -> tuple[Indices, Indices]:
    """Split the free coordinates, so that the intercept and the least penalised are basic.

    A heavily penalised coordinate is tiny. As a basic one it would be a difference of large
    numbers, and lose its digits.
    """
    if len(rows) == 0:
        return free[:0], free
    first = int(np.abs(rows[:, 0]).argmax())
    has_intercept = rows[first, 0] != 0  # Only constraints on β alone lack it.
    slopes = free[1:]
    left = rows[:, slopes]
    if has_intercept:  # Eliminate it, and pivot on what is left.
        left = left - rows[:, :1] / rows[first, 0] * left[first]
        left = left[np.arange(len(rows)) != first]
    if left.size == 0:
        return free[:1], slopes
    if q.any():
        left = left * np.maximum(np.sqrt(q[slopes].min() / q[slopes]), FAINTEST_PIVOT)
    order = pivots(left)[0]
    parts = [free[:1], slopes[order]]
    ordered = np.concatenate(parts if has_intercept else parts[::-1])
    return ordered[: len(rows)], ordered[len(rows) :]
