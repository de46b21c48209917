"""One step of the polish: how far to go along a direction."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from svmforms.inputs.arrays import ROUNDING, Indices, Vector
from svmforms.solving.hinge.face import Face
from svmforms.solving.hinge.program import HingeProgram


class LineSearch:
    """The exact minimum along a line, where the slope jumps up at each kink.

    Kinks at the very point of departure would let the method go round in circles. So each has
    an imaginary distance, as if the data had been moved by a hair, and those order them.
    """

    def __init__(self, program: HingeProgram, jump: Vector) -> None:
        self.program = program
        self.jump = jump
        self._hair: Vector | None = None  # Most polishes meet no kink, and never need it.

    @cached_property
    def _spread(self) -> Vector:
        # Multiples of the golden ratio are spread like random numbers, and never tie.
        return 1 + np.modf(np.arange(len(self.jump)) ** 2 * 0.6180339887498949)[0]

    @property
    def hair(self) -> Vector:
        """The imaginary distance of each kink."""
        if self._hair is None:
            self._hair = self._spread.copy()
        return self._hair

    def release(self, kink: int) -> None:
        """Note that a kink has just left the margin, and so has no distance at all."""
        self.hair[kink] = 0.0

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

        order = np.lexsort((self.hair[ahead] / rate[ahead], steps))
        ahead, steps = ahead[order], steps[order]
        jumps = np.concatenate([[0.0], np.cumsum(self.jump[ahead] * rate[ahead])])
        slope = curvature * steps - descent
        uphill = slope + jumps[1:] >= -ROUNDING * (descent + face.pull_size @ size)
        uphill[-1] |= curvature == 0  # The objective has a floor, so a ray cannot go on.
        first = int(np.argmax(uphill)) if uphill.any() else len(ahead)

        side[ahead[:first]] *= -1
        if first == len(ahead) or (curvature > 0 and slope[first] + jumps[first] > 0):
            step = (descent - jumps[first]) / curvature  # between two kinks
        else:
            step = steps[first]
            side[ahead[first]] = 0
        if step > 0:
            self._hair = None
        else:
            self._hair = np.abs(self.hair - self.hair[ahead[first]] / rate[ahead[first]] * rate)
        return move, float(step)
