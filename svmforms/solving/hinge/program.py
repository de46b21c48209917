"""The common form of every linear hinge or ε-insensitive problem."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from svmforms.inputs.arrays import Indices, Mask, Matrix, Vector
from svmforms.results.certificate import ROUNDING


@dataclass(frozen=True)
class HingeProgram:
    """Minimise ½ Σ qⱼθⱼ² + Σ wⱼ|θⱼ| + Σ cᵢ[hᵢ − aᵢᵀθ]₊ over θ = (β₀ − origin, β).

    The first column of A is ±1, and q₀ = w₀ = 0. The other qⱼ are all positive or all zero.
    There are two variants. With c = ∞ the rows are constraints: the hard margin. With a
    `budget`, c = 1 and the last sum leaves the objective and may be at most the budget.

    A row is *inside* the margin when its residual hᵢ − aᵢᵀθ is positive, and then αᵢ = cᵢ.
    It is *outside* when that is negative, and then αᵢ = 0. Otherwise it is *on* the margin.
    """

    A: Matrix
    h: Vector
    c: Vector
    q: Vector
    w: Vector
    budget: float | None = None
    origin: float = 0.0

    @property
    def hard(self) -> bool:
        """Whether the rows are constraints."""
        return bool(np.isinf(self.c.flat[0]))

    def row_sizes(self, sizes: Vector) -> Vector:
        """Return |A| times a vector. Such sums of sizes bound rounding errors."""
        return np.concatenate([sizes @ block.T for _, block in self._abs_blocks()], axis=-1)

    def column_sizes(self, sizes: Vector | Mask) -> Vector:
        """Return a vector times |A|."""
        return np.sum([sizes[..., rows] @ block for rows, block in self._abs_blocks()], axis=0)

    def _abs_blocks(self) -> Iterator[tuple[slice, Matrix]]:
        """Yield |A|: whole if it is small, and otherwise with no second copy of the data."""
        if self.A.size <= 1_000_000:
            yield slice(None), self._abs_A
            return
        height = 1 + 2**16 // self.A.shape[1]
        for top in range(0, len(self.A), height):
            yield slice(top, top + height), np.abs(self.A[top : top + height])

    @cached_property
    def _abs_A(self) -> Matrix:
        return np.abs(self.A)

    def at_cost(self, cost: float) -> HingeProgram:
        """Return the program that charges this cost for slack, and has no other limit on it."""
        return replace(self, c=np.full(len(self.h), cost), budget=None)

    def take(self, rows: Indices) -> HingeProgram:
        """Return the program that has only these rows."""
        return replace(self, A=self.A[rows], h=self.h[rows], c=self.c[rows])

    def with_targets(self, h: Vector) -> HingeProgram:
        """Return the program whose rows ask for these values."""
        return replace(self, h=h)

    def residual_size(self, theta: Vector) -> Vector:
        """Return the size of the terms whose difference is each row's residual."""
        terms = self.row_sizes(np.abs(theta))
        # A row near the origin still inherits the error in θ, which a typical row shows.
        some = np.sort(terms[..., :: 1 + len(self.h) // 2000])
        middle = some.shape[-1] // 2
        mean = some.sum(axis=-1, keepdims=True) / some.shape[-1]
        return np.abs(self.h) + terms + np.maximum(some[..., middle, None], np.minimum(mean, 1))

    @staticmethod
    def rounding(size: Vector) -> Vector:
        """Return the error that rounding can leave in residuals whose terms have this size."""
        # The second term covers rows that are on the margin only because other rows are.
        return ROUNDING * (size + 100 * np.minimum(size, 1))

    def residual(self, theta: Vector) -> Vector:
        """Return h − Aθ, with an exact zero where it is zero but for rounding."""
        residual = self.h - theta @ self.A.T
        residual[np.abs(residual) <= self.rounding(self.residual_size(theta))] = 0.0
        return residual

    def kink_residuals(self, theta: Vector) -> Vector:
        """Return the residual of each row, then of each coordinate's lasso term."""
        return np.concatenate([self.residual(theta), -theta])

    def overspend(self, theta: Vector, budget: float) -> float:
        """Return the total slack less the budget, or 0 where they differ by rounding alone."""
        inside = self.residual(theta) > 0
        # Whole numbers cancel first, which keeps a tiny θ from drowning in them.
        excess = (inside @ self.h - budget) - inside @ self.A @ theta
        rounding = ROUNDING * (self.column_sizes(inside) @ np.abs(theta)) + 2 * np.spacing(budget)
        return 0.0 if abs(excess) <= rounding else float(excess)


def margin_program(
    X: Matrix,
    y: Vector,
    *,
    cost: float | Vector = 1.0,
    ridge: float = 1.0,
    lasso: float = 0.0,
    budget: float | None = None,
) -> HingeProgram:
    """Write classification in the common form: row i asks for yᵢf(xᵢ) ≥ 1."""
    n, p = X.shape
    slopes = np.append(0.0, np.ones(p))
    A = np.empty((n, p + 1))
    A[:, 0] = y
    np.multiply(y[:, None], X, out=A[:, 1:])
    return HingeProgram(A, np.ones(n), cost * np.ones(n), ridge * slopes, lasso * slopes, budget)


def tube_program(
    X: Matrix,
    y: Vector,
    *,
    epsilon: float,
    cost: float = 1.0,
    ridge: float = 1.0,
    lasso: float = 0.0,
) -> HingeProgram:
    """Write regression in the common form: n rows ask for f ≥ y − ε, then n for f ≤ y + ε."""
    side = np.repeat([1.0, -1.0], len(y))
    origin = float(np.median(y))
    rows = margin_program(np.vstack([X, X]), side, cost=cost, ridge=ridge, lasso=lasso)
    return replace(rows, h=side * np.tile(y - origin, 2) - epsilon, origin=origin)
