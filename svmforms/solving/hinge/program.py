"""The common form of every linear hinge or ε-insensitive problem."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from svmforms.arrays import Matrix, Vector
from svmforms.certificate import ROUNDING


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
        return bool(np.isinf(self.c[0]))

    @cached_property
    def abs_A(self) -> Matrix:
        """The sizes of A's entries, which bound rounding errors."""
        return np.abs(self.A)

    def at_cost(self, cost: float) -> HingeProgram:
        """Return the program that charges this cost for slack, and has no other limit on it."""
        return replace(self, c=np.full(len(self.h), cost), budget=None)

    def with_targets(self, h: Vector) -> HingeProgram:
        """Return the program whose rows ask for these values."""
        return replace(self, h=h)

    def residual_size(self, theta: Vector) -> Vector:
        """Return the size of the terms whose difference is each row's residual."""
        terms = self.abs_A @ np.abs(theta)
        # A row near the origin still inherits the error in θ, which a typical row shows.
        median = np.partition(terms, len(terms) // 2)[len(terms) // 2]
        return np.abs(self.h) + terms + max(median, min(terms.mean(), 1))

    def rounding(self, theta: Vector) -> Vector:
        """Return the error that rounding can leave in each row's residual."""
        size = self.residual_size(theta)
        # The second term covers rows that are on the margin only because other rows are.
        return ROUNDING * (size + 100 * np.minimum(size, 1))

    def residual(self, theta: Vector) -> Vector:
        """Return h − Aθ, with an exact zero where it is zero but for rounding."""
        residual = self.h - self.A @ theta
        residual[np.abs(residual) <= self.rounding(theta)] = 0.0
        return residual

    def kink_residuals(self, theta: Vector) -> Vector:
        """Return the residual of each row, then of each coordinate's lasso term."""
        return np.concatenate([self.residual(theta), -theta])

    def overspend(self, theta: Vector, budget: float) -> float:
        """Return the total slack less the budget, or 0 where they differ by rounding alone."""
        inside = self.residual(theta) > 0
        # Whole numbers cancel first, which keeps a tiny θ from drowning in them.
        excess = (inside @ self.h - budget) - inside @ self.A @ theta
        rounding = ROUNDING * (inside @ self.abs_A @ np.abs(theta)) + 2 * np.spacing(budget)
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
    slopes = np.r_[0.0, np.ones(p)]
    A = y[:, None] * np.column_stack([np.ones(n), X])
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
