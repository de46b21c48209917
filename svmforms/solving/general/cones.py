"""The cones of the standard form, each seen as one smooth condition c(s) ≥ 0.

================  ======================
zero              s = 0
non-negative      s ≥ 0
second-order      s₀ − ‖s₁…‖ ≥ 0
exponential       s₂ − s₁exp(s₀/s₁) ≥ 0
================  ======================
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from svmforms.inputs.arrays import Indices, Mask, Matrix, Vector

#: The least length that is divided by. Its square is still a number.
TINY = 1e-150

#: A solver leaves s this small, beside the room that z has in its cone, only at the apex.
AT_APEX = 1e-3


@dataclass(frozen=True)
class Cones:
    """Which rows belong to which cone. A cone goes by the number of one row, its *owner*.

    The owner is the row in which c is linear, so its z is the multiplier of the condition.
    """

    owner: Indices
    is_zero: Mask
    is_linear: Mask
    second_order: list[Indices]  # a table of row numbers for each size of cone
    exponential: Indices

    @classmethod
    def laid_out(cls, zero: int, nonneg: int, second_order: list[int], exponential: int) -> Cones:
        """Read cvxpy's layout, which has the cones in this order."""
        sizes = np.array(second_order, dtype=int)
        starts = zero + nonneg + np.cumsum(sizes) - sizes
        tables = [starts[sizes == size, None] + np.arange(size) for size in np.unique(sizes)]
        end = zero + nonneg + int(sizes.sum())
        triples = end + np.arange(3 * exponential).reshape(-1, 3)
        rows = np.arange(end + 3 * exponential)
        owner = rows.copy()
        for table in tables:
            owner[table] = table[:, :1]
        owner[triples] = triples[:, 2:]
        return cls(owner, rows < zero, rows < zero + nonneg, tables, triples)

    def total(self, values: Vector) -> Vector:
        """Sum over each cone, into the owner's row."""
        return np.bincount(self.owner, values, minlength=len(values)).astype(float)

    def condition(self, s: Vector) -> Vector:
        """Return c(s) in each owner's row, and s itself in the others."""
        c = s.copy()
        for table in self.second_order:
            c[table[:, 0]] -= np.linalg.norm(s[table[:, 1:]], axis=1)
        _, y, growth = _exponential_parts(s[self.exponential])
        c[self.exponential[:, 2]] -= y * growth
        return c

    def distance(self, s: Vector, *, dual: bool = False) -> Vector:
        """Return how far s is from each cone, or from its dual cone, in the owner's row."""
        s = s.copy()
        if dual:
            s[self.is_zero] = 0.0
            # (u, v, w) is in the dual cone when (u − v, −u, w) is in the exponential one.
            u, v, w = s[self.exponential].T
            s[self.exponential] = np.column_stack([u - v, -u, w])
        distance = np.where(self.owner == np.arange(len(s)), np.maximum(-self.condition(s), 0), 0)
        distance[self.is_zero] = np.abs(s[self.is_zero])
        x, y, z = s[self.exponential].T
        to_flat_face = np.maximum(x, 0) + np.abs(y) + np.maximum(-z, 0)
        owners = self.exponential[:, 2]
        distance[owners] = np.minimum(distance[owners] + np.maximum(-y, 0), to_flat_face)
        return distance

    def at_apex(self, s: Vector, z: Vector) -> Mask:
        """Mark the rows of second-order cones where s = 0, at which c has no gradient."""
        apex = np.zeros(len(s), dtype=bool)
        room = self.condition(z)
        for table in self.second_order:
            apex[table] = (np.linalg.norm(s[table], axis=1) < AT_APEX * room[table[:, 0]])[:, None]
        return apex

    def derivatives(self, s: Vector, mu: Vector, apex: Mask) -> tuple[sp.csr_array, sp.csr_array]:
        """Return the Jacobian of c, and the Hessian of −μᵀc."""
        m = len(s)
        slope, owner = np.ones(m), np.where(apex, np.arange(m), self.owner)
        hessian = sp.csr_array((m, m))
        for rows, gradient, curvature in self._curved(s, apex):
            slope[rows] = gradient
            values = mu[self.owner[rows[:, 0]], None, None] * curvature
            i, j = np.broadcast_arrays(rows[:, :, None], rows[:, None, :])
            hessian += sp.csr_array((values.ravel(), (i.ravel(), j.ravel())), shape=(m, m))
        return sp.csr_array((slope, (owner, np.arange(m))), shape=(m, m)), hessian

    def _curved(self, s: Vector, apex: Mask) -> Iterator[tuple[Indices, Matrix, Matrix]]:
        """Yield the rows in which c is not linear, c's gradient there, and minus its Hessian."""
        for table in self.second_order:
            rows = table[~apex[table[:, 0]], 1:]
            length = np.maximum(np.linalg.norm(s[rows], axis=1), TINY)[:, None]
            unit = s[rows] / length
            across = np.eye(rows.shape[1]) - unit[:, :, None] * unit[:, None, :]
            yield rows, -unit, across / length[:, None]
        ratio, y, growth = _exponential_parts(s[self.exponential])
        along = np.column_stack([np.ones_like(ratio), -ratio])
        yield (
            self.exponential[:, :2],
            -growth[:, None] * np.column_stack([np.ones_like(ratio), 1 - ratio]),
            (growth / y)[:, None, None] * along[:, :, None] * along[:, None, :],
        )


def _exponential_parts(triples: Matrix) -> tuple[Vector, Vector, Vector]:
    y = np.maximum(triples[:, 1], TINY)
    ratio = np.clip(triples[:, 0] / y, -700, 300)
    return ratio, y, np.exp(ratio)
