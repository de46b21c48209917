"""The multipliers of a kernel problem, improved a working set at a time.

With the other α held still, the rows of the working set pose a small problem in the common form.
Its features are a Cholesky factor of their own block of the Gram matrix.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from svmforms.errors import TooLargeError
from svmforms.inputs.arrays import ROUNDING, Indices, Mask, Vector
from svmforms.inputs.blocks import BlockKernel
from svmforms.inputs.gram import MOST_ROWS
from svmforms.solving.hinge.program import HingeProgram


class Multipliers:
    """α, the intercept, and g = Σ αⱼ signⱼ K(x, xⱼ) at every row, from the true kernel."""

    def __init__(self, program: HingeProgram, kernel: BlockKernel) -> None:
        self.program, self.kernel = program, kernel
        self.sign = program.A[:, 0]
        self.point = np.arange(len(self.sign)) % len(kernel.X)  # In regression each has two rows.
        self.alpha, self.g = np.zeros((2, len(self.sign)))
        self.intercept = 0.0
        self._summed = 0.0  # the size of all the terms that have gone into g

    @property
    def residual(self) -> Vector:
        """How far each row is inside the margin."""
        return self.program.h - self.sign * (self.intercept + self.g)

    @property
    def rounding(self) -> Vector:
        """The error that rounding can leave in each residual."""
        # The terms of g have both signs, so their errors mostly cancel.
        size = self._summed * self.kernel.lengths[self.point] / 8 + abs(self.intercept)
        return ROUNDING * (size + np.abs(self.program.h))

    @property
    def violation(self) -> Vector:
        """The size of each residual: positive where α should move, and negative elsewhere."""
        rise = np.where(self.alpha < self.program.c, self.residual, -np.inf)
        return np.maximum(rise, np.where(self.alpha > 0, -self.residual, -np.inf))

    @property
    def free(self) -> Mask:
        """Whether each α lies between its bounds."""
        return (self.alpha > 0) & (self.alpha < self.program.c)

    def working_set(self, newcomers: int) -> Indices:
        """Return the rows with a free α, and more: violators, and then the nearest misses."""
        free = np.count_nonzero(self.free)
        if free > MOST_ROWS:
            raise TooLargeError(
                f"More than {MOST_ROWS:,} points lie on the margin, which is the limit for a "
                "kernel. Use a smoother kernel, a smaller C, or a sample of the rows."
            )
        # The very worst lie together, and mend one another. So draw them, favouring the worst.
        violation, luck = self.violation, np.random.default_rng(free).exponential(size=len(self.g))
        violation = np.where(violation > 0, violation / luck, violation)
        order = np.argsort(np.where(self.free, -np.inf, -violation), kind="stable")
        return np.sort(order[: free + min(newcomers, MOST_ROWS // 2)])

    def move(self, rows: Indices, alpha: Vector, intercept: float) -> None:
        """Give these rows new multipliers."""
        change = np.zeros(len(self.alpha))
        change[rows] = alpha - self.alpha[rows]
        self.alpha[rows], self.intercept = alpha, intercept
        lengths = self.kernel.lengths[self.point]
        if self._summed > 4 * self.alpha @ lengths:  # Old terms would leave their rounding behind.
            change, self.g, self._summed = self.alpha, 0 * self.g, 0.0
        pulls = np.reshape(self.sign * change, (-1, len(self.kernel.X))).sum(axis=0)
        self.g += self.kernel.times(pulls)[self.point]
        self._summed += float(np.abs(change) @ lengths)

    def subproblem(self, rows: Indices) -> HingeProgram:
        """Return the program for these rows' α. Any row after them stands for all the rest."""
        points, copies = np.unique(self.point[rows], return_inverse=True)
        H, sign = self.kernel.factor(points)[copies], self.sign[rows]
        from_the_rest = self.g[rows] - H @ (sign * self.alpha[rows] @ H)
        from_the_rest *= np.delete(self.alpha, rows).any()  # With no rest, it is only rounding.
        A = sign[:, None] * np.column_stack([np.ones(len(rows)), H])
        h, c = self.program.h[rows] - sign * from_the_rest, self.program.c[rows]

        rest = np.delete(self.sign * self.alpha, rows)
        if abs(rest.sum()) > ROUNDING * np.abs(rest).max(initial=0) * np.sqrt(len(rest)):
            # The rest pull on the intercept with a fixed force, as a row far inside would.
            A = np.vstack([A, np.sign(rest.sum()) * np.eye(1, A.shape[1])])
            far = 4 * (np.abs(h).max() + abs(self.intercept))
            h, c = np.append(h, far), np.append(c, abs(rest.sum()))
        q = np.append(0.0, np.ones(H.shape[1]))
        return replace(self.program, A=A, h=h, c=c, q=q, w=0 * q, origin=0.0)
