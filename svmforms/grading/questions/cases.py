"""One call of a student's function, with its exact answer."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from svmforms import kernels
from svmforms.grading.submitted.answers import Call
from svmforms.inputs.arrays import Indices, Matrix, Vector
from svmforms.inputs.parameters import describe
from svmforms.inputs.targets import DETECTOR, MULTICLASSIFIER

#: What an answer consists of: β; a column of β for each class; the α of f = β₀ + Kα; the α of a
#: dual; or, where no f can be read, the problem's own variables.
PLANE, PLANES, EXPANSION, DUAL, VARIABLES = "plane", "planes", "expansion", "dual", "variables"

#: The lengths that β may have: only the optimum's; that or 1; that or the one that puts the
#: margins at ±1; or any.
OWN, OR_UNIT, OR_USUAL, ANY = "own", "or unit", "or usual", "any"

#: A β this much shorter than the optimum's is a solver's noise, and has no direction.
NEGLIGIBLE = 1e-3
#: An entry beyond this counts as infinite, since the objective's products could overflow.
HUGE = 1e50
#: Distances from a β that is nearly 0 are measured against this share of the right β.
LEAST_LENGTH = 0.05


class Point(NamedTuple):
    """An answer's f, in two parts that are judged apart."""

    slope: Vector  # flat; for a classifier's dual it is αy
    intercept: Vector | None = None  # None stands for whichever is best

    def times(self, factor: float) -> Point:
        """Stretch it."""
        return Point(
            factor * self.slope, None if self.intercept is None else factor * self.intercept
        )


def is_finite(values: Vector) -> bool:
    """Say whether these numbers can be worked with."""
    return bool(np.all(np.abs(values) < HUGE))  # Written as "below", so that NaN is left out.


@dataclass(frozen=True, eq=False)
class Case:
    """The data, the parameters and the optimum, as plain numbers."""

    X: Matrix
    y: Vector
    arguments: dict[str, Any]  # as the student's function gets them
    changed: str | None  # from the first case: a parameter, "data", "sign", or None
    kind: str
    shape: str
    optimum: Point
    objective: float = 0.0  # at the optimum
    room: float = 0.0  # how far the intercept may move, either way, and stay optimal
    level: float = 1.0  # the value of yf on the margin
    scale: str = OWN
    #: −1 where the statement subtracts its intercept, and 0 where it has none.
    intercept_sign: int = 1
    stretch: float = 1.0  # A dual's f is β₀ + stretch · K @ slope.
    sizes: tuple[int, ...] = ()  # of the variables, where the answer consists of them
    alpha: str = "either"  # the convention
    zero_one: bool = False  # whether the student gets labels of 0 and 1
    #: Where only the problem itself will do: its optimal slope with some entries held at 0.
    restricted: Vector | None = None
    #: The slope and the intercept that f has when every variable is 0, if it has any.
    constant: Sequence[Sequence[float]] = ()
    #: Where a gradient is asked for: each variable's value, as plain lists. `objective` is then the
    #: one there, and `gradient` is empty if that point may be a corner.
    at: Sequence[Any] = ()
    gradient: Sequence[float] = ()

    @property
    def call(self) -> Call:
        """The arguments of the student's function."""
        y = None if self.kind == DETECTOR else self.y
        y = (self.y + 1) / 2 if self.zero_one else y
        y = self.y.astype(int) if self.kind == MULTICLASSIFIER else y
        return Call(self.X, y, self.arguments, self.at)

    @property
    def setting(self) -> str:
        """The words that say which case this is."""
        parameters = f" with {describe(self.arguments)}" if self.arguments else ""
        return f"On {len(self.X)} points and {self.X.shape[1]} features{parameters}"

    @property
    def has_alpha(self) -> bool:
        """Whether the answer has an α for each point."""
        return self.shape in (DUAL, EXPANSION)

    @property
    def is_linear(self) -> bool:
        """Whether f has a β."""
        return isinstance(self.kernel, kernels.Linear)

    @property
    def kernel(self) -> Callable[[Matrix, Matrix], Matrix]:
        """The kernel, which is the linear one if the problem has none."""
        if "kernel" in self.arguments:
            return self.arguments["kernel"]
        is_radial = "gamma" in self.arguments and self.has_alpha
        return kernels.rbf(self.arguments["gamma"]) if is_radial else kernels.linear()

    @cached_property
    def gram(self) -> Matrix:
        """The kernel's matrix."""
        return self.kernel(self.X, self.X)

    @property
    def support(self) -> Indices:
        """The rows whose α is not 0 at a dual's optimum."""
        return np.flatnonzero(self.optimum.slope)

    @property
    def intercept(self) -> float:
        """The optimal β₀ of a problem with one f."""
        assert self.optimum.intercept is not None
        return float(self.optimum.intercept[0])

    @property
    def signs(self) -> tuple[int, ...]:
        """What may take a student's number to β₀. A detector's is as often ρ, which is −β₀."""
        return (-1, 1) if self.kind == DETECTOR else (self.intercept_sign or 1,)

    def length(self, slope: Vector) -> float:
        """Return ‖β‖. Where the answer is α, that is the part of it which is unique."""
        if self.has_alpha:
            return float(np.sqrt(abs(slope @ self.gram @ slope)))
        return float(np.linalg.norm(slope))

    def distance(self, slope: Vector, target: Vector) -> float:
        """Return how far one β is from another, relatively."""
        size = max(self.length(target), LEAST_LENGTH * self.length(self.optimum.slope))
        return self.length(slope - target) / (size or 1.0)

    def is_flat(self, slope: Vector) -> bool:
        """Say whether this is β = 0, or α = 0."""
        return bool(np.linalg.norm(slope) < NEGLIGIBLE * np.linalg.norm(self.optimum.slope))

    def without_intercept(self, slope: Vector, rows: Matrix) -> np.ndarray:
        """Return f − β₀ on these rows."""
        if self.has_alpha:
            return self.stretch * self.kernel(rows, self.X) @ slope
        return rows @ (slope.reshape(rows.shape[1], -1) if self.shape == PLANES else slope)

    def f(self, point: Point, rows: Matrix) -> np.ndarray:
        """Return f on these rows. An answer with no intercept of its own gets the optimum's."""
        intercept = self.optimum.intercept if point.intercept is None else point.intercept
        return self.without_intercept(point.slope, rows) + intercept
