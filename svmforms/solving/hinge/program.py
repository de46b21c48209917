"""The common form of every linear hinge or ε-insensitive problem."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from svmforms.inputs.arrays import ROUNDING, Indices, Mask, Matrix, Unsigned, Vector, read_only


class Residuals(NamedTuple):
    """How far each row is inside the margin."""

    raw: Vector
    clean: Vector  # with an exact zero where it is zero but for rounding
    size: Vector  # of the terms whose difference it is


@dataclass(frozen=True)
class HingeProgram:
    """Minimise ½ Σ qⱼθⱼ² + Σ wⱼ|θⱼ| + Σ cᵢ[hᵢ − aᵢᵀθ]₊ over θ = (β₀ − origin, β).

    The first column of A is ±1, and q₀ = w₀ = 0. The other qⱼ are all positive or all zero.
    There are two variants. With c = ∞ the rows are constraints: the hard margin. With a
    `budget`, c = 1 and the last sum leaves the objective and may be at most the budget.

    The last few rows may be any linear `constraints` aᵢᵀθ ≥ hᵢ. They have c = ∞ in every variant,
    which conditioning turns into a cost beyond any multiplier.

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
    constraints: int = 0
    is_disposable: bool = False  # Then it is solved once, and A need not be copied for that.

    @property
    def losses(self) -> slice:
        """The rows of the points, which are all but the constraints."""
        return slice(len(self.h) - self.constraints)

    @property
    def hard(self) -> bool:
        """Whether the rows are constraints."""
        return self.c.item(0) == np.inf

    @cached_property
    def sign(self) -> Vector:
        """The first column of A. It is a copy, which is quicker to read and keeps no A alive."""
        return self.A[:, 0].copy()

    def row_sizes(self, sizes: Vector) -> Vector:
        """Return |A| times a vector. Such sums of sizes bound rounding errors."""
        return (self._abs_A @ sizes.T).T

    def column_sizes(self, sizes: Vector | Mask) -> Vector:
        """Return a vector times |A|."""
        return sizes @ self._abs_A

    @cached_property
    def _latest(self) -> dict[bytes, Residuals]:
        return {}

    @cached_property
    def _abs_A(self) -> Unsigned:
        return Unsigned(self.A)

    def at_cost(self, cost: float) -> HingeProgram:
        """Return the program that charges this cost for slack, and has no other limit on it."""
        c = self.c.copy()
        c[self.losses] = cost
        priced = replace(self, c=c, budget=None)
        # What has been worked out from A and h holds at any cost.
        vars(priced).update(_latest=self._latest, _abs_A=self._abs_A, sign=self.sign)
        return priced

    def take(self, rows: Indices) -> HingeProgram:
        """Return the program that has only these rows, which must be in order."""
        kept = int(np.count_nonzero(rows >= self.losses.stop))
        A = self.A.take(rows, axis=0)
        return replace(self, A=A, h=self.h[rows], c=self.c[rows], constraints=kept)

    def with_constraints(self, A: Matrix, h: Vector) -> HingeProgram:
        """Return the program that also asks for Aθ ≥ h, where θ starts with β₀ itself."""
        if len(h) == 0:
            return self
        h, c = (
            np.append(self.h, h - self.origin * A[:, 0]),
            np.append(self.c, np.full(len(h), np.inf)),
        )
        return replace(self, A=np.vstack([self.A, A]), h=h, c=c, constraints=len(A))

    def with_targets(self, h: Vector) -> HingeProgram:
        """Return the program whose rows ask for these values."""
        return replace(self, h=h)

    def residuals(self, theta: Vector) -> Residuals:
        """Return h − Aθ, and how well it is known. Several steps in a row ask for the same θ."""
        key = theta.tobytes()
        if key not in self._latest:
            raw, size = self.h - theta @ self.A.T, self._residual_size(theta)
            # The second term covers rows that are on the margin only because other rows are.
            rounding = ROUNDING * (size + 100 * np.minimum(size, 1))
            clean = read_only(np.where(np.abs(raw) <= rounding, 0.0, raw))
            self._latest.clear()
            self._latest[key] = Residuals(raw, clean, size)
        return self._latest[key]

    def _residual_size(self, theta: Vector) -> Vector:
        terms = self.row_sizes(np.abs(theta))
        # A row near the origin still inherits the error in θ, which a typical row shows.
        some = terms[..., :: 1 + len(self.h) // 2000].copy()
        middle = some.shape[-1] // 2
        some.partition(middle)
        mean = some.sum(axis=-1, keepdims=True) / some.shape[-1]
        return np.abs(self.h) + terms + np.maximum(some[..., middle, None], np.minimum(mean, 1))

    def residual(self, theta: Vector) -> Vector:
        """Return h − Aθ, with an exact zero where it is zero but for rounding."""
        return self.residuals(theta).clean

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


def hard_margin_program(X: Matrix, y: Vector) -> HingeProgram:
    """Write the hard margin in the common form: row i asks for yᵢf(xᵢ) ≥ 1."""
    n, p = X.shape
    A = y[:, None] * np.column_stack([np.ones(n), X])
    return HingeProgram(
        A, np.ones(n), np.full(n, np.inf), np.append(0.0, np.ones(p)), np.zeros(p + 1)
    )
