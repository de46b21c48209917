"""The multipliers of a kernel problem, and how far they are from its KKT conditions."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from svmforms.inputs.arrays import ROUNDING, Indices, Mask, Vector
from svmforms.inputs.blocks import BlockKernel
from svmforms.solving.hinge.program import HingeProgram


class Multipliers:
    """α, the intercept, and g = Σ αⱼ signⱼ K(x, xⱼ) at every row, from the true kernel.

    The pulls signᵢαᵢ add up to 0. In a ν-SVM the α of each sign have a fixed `total` too. Its
    multiplier is a `lift` in what every row asks of f: the margin ρ, or the narrowing of a tube.
    """

    def __init__(self, program: HingeProgram, kernel: BlockKernel, total: float = 0.0) -> None:
        self.program, self.kernel, self.total = program, kernel, total
        self.sign = program.sign
        self.point = np.arange(len(self.sign)) % len(kernel.X)  # In regression each has two rows.
        self.alpha, self.g = np.zeros((2, len(self.sign)))
        self.intercept = self.lift = 0.0
        self.lengths = kernel.lengths[self.point]
        self._summed = 0.0  # the size of all the terms that have gone into g
        #: For each row, the group of rows whose pulls have a fixed sum.
        self.group = (self.sign < 0) * (1 if total else 0)
        self.groups = [self.group == k for k in range(self.group.max() + 1)]

    @property
    def residual(self) -> Vector:
        """How far each row is inside the margin."""
        return self.program.h + self.lift - self.sign * (self.intercept + self.g)

    @property
    def rounding(self) -> Vector:
        """The error that rounding can leave in each residual."""
        # The terms of g have both signs, so their errors mostly cancel.
        size = self._summed / 8 * self.lengths + (abs(self.intercept) + abs(self.lift))
        return ROUNDING * (size + np.abs(self.program.h))

    @property
    def violation(self) -> Vector:
        """The size of each residual: positive where α should move, and negative elsewhere."""
        residual = self.residual
        rise = np.where(self.alpha < self.program.c, residual, -np.inf)
        return np.maximum(rise, np.where(self.alpha > 0, -residual, -np.inf))

    @property
    def free(self) -> Mask:
        """Whether each α lies between its bounds."""
        return (self.alpha > 0) & (self.alpha < self.program.c)

    @property
    def pulls(self) -> Vector:
        """Each point's pull on f."""
        return (self.sign * self.alpha).reshape(-1, len(self.kernel.X)).sum(axis=0)

    def row(self, k: int, promise: Vector) -> Vector:
        """Return K between row k and every row. `promise` says which are likely to follow."""
        return self.kernel.rows.row(self.point[k], promise)[self.point]

    def raise_costs(self, c: Vector) -> None:
        """Raise all the bounds by one factor. If most α are at theirs, the α rise with them."""
        before, self.program = self.program.c, replace(self.program, c=c)
        is_full = self.alpha == before
        if c.max() > before.max() and 2 * np.sum(is_full & (c > 0)) > np.count_nonzero(self.alpha):
            self.move(slice(None), np.where(is_full, c, self.alpha * (c.max() / before.max())))

    def move(self, rows: Indices | slice, alpha: Vector, intercept: float | None = None) -> None:
        """Give these rows new multipliers. By default f is then set where it suits them best."""
        change = np.zeros(len(self.alpha))
        change[rows] = alpha - self.alpha[rows]
        self.alpha[rows] = alpha
        if self._summed > 4 * self.alpha @ self.lengths:  # Old terms would leave their rounding.
            change, self.g, self._summed = self.alpha, 0 * self.g, 0.0
        pulls = np.reshape(self.sign * change, (-1, len(self.kernel.X))).sum(axis=0)
        self.g += self.kernel.times(pulls)[self.point]
        self._summed += float(np.abs(change) @ self.lengths)
        if intercept is not None:
            self.intercept = intercept
            return
        up, *others = ((low + high) / 2 for low, high in self.levels())
        down = others[0] if others else up if not self.total else -up
        self.intercept, self.lift = (up + down) / 2, (down - up) / 2

    def levels(self) -> list[tuple[float, float]]:
        """Return, for each group, the range of the constant that its rows want added to g."""
        wanted, free = self.sign * self.program.h - self.g, self.free
        ranges = []
        for members in self.groups:
            on_margin = wanted[members & free]
            if len(on_margin):
                ranges.append((float(on_margin.sum()) / len(on_margin),) * 2)
                continue
            counts, can_rise = members & (self.program.c > 0), (self.alpha > 0) != (self.sign > 0)
            above, below = wanted[counts & can_rise], wanted[counts & ~can_rise]
            low = above.max() if len(above) else below.min()
            ranges.append((float(low), float(below.min() if len(below) else low)))
        return ranges
