"""Call a builder's function again on other data and parameters, to see what depends on which."""

from __future__ import annotations

import copy
import dataclasses
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum
from functools import partial
from typing import Any, NamedTuple

import cvxpy as cp
import numpy as np
from scipy.spatial.distance import cdist

from svmforms.builder.run import Run
from svmforms.builder.source import origin_of
from svmforms.inputs.arrays import Matrix, Vector
from svmforms.inputs.parameters import is_number
from svmforms.inputs.targets import CLASSIFIER, kind_of
from svmforms.reading.notation import Build
from svmforms.reading.notation.symbols import letters_in

#: The sizes of three sets of made-up data. From one to the next, each size changes by another
#: ratio, so none can be taken for another.
CLASS_SIZES = ((11, 17), (19, 13), (14, 9))
FEATURE_COUNTS = (5, 7, 4)

#: A parameter is scaled by a factor between these. That keeps a fraction below 1, and mostly
#: keeps a builder on the same side of its branches.
NUDGE = (0.95, 0.995)


class Size(Enum):
    """What can be varied besides the parameters."""

    ROWS = "rows"
    FEATURES = "features"


#: What is to be varied: sizes, and parameters by name.
Freedom = tuple[Size | str, ...]


class StandInKernel:
    """A valid kernel that is quick on any rows. Every kernel is displayed as K."""

    def __call__(self, A: Matrix, B: Matrix) -> Matrix:
        """Return the kernel's matrix."""
        return 1 / (1 + cdist(A, B, "sqeuclidean") / A.shape[1])

    def gram(self, X: Matrix) -> Matrix:
        """Return the Gram matrix."""
        return self(X, X)


class Recipe(NamedTuple):
    """How the problem that is shown is made, on any data."""

    function: Callable[..., cp.Problem]  # the author's
    run: Callable[[Matrix, Vector, dict[str, Any]], Run]
    #: Takes that run's problem, X, y and the arguments to a dual, or to the steps that lead there.
    derive: Callable[[cp.Problem, Matrix, Vector, dict[str, Any]], cp.Problem] | None = None


@dataclass(frozen=True, eq=False)
class Call:
    """A builder, with all that it is given."""

    recipe: Recipe
    X: Matrix
    y: Vector
    classify: bool
    arguments: dict[str, Any]
    typed: frozenset[str]  # the names of the parameters that the user gave
    kernel: Callable[[Matrix, Matrix], Matrix] | None

    def build(self) -> Build:
        """Run the builder. It gets copies, in case it works in place."""
        arguments = {
            name: copy.copy(value) if isinstance(value, np.ndarray | list) else value
            for name, value in self.arguments.items()
        }
        return self.record(self.recipe.run(self.X.copy(), self.y.copy(), arguments))

    def record(self, run: Run) -> Build:
        """Put the problem that is shown of a run together with what it was made from."""
        problem, (function, _, derive) = run.problem, self.recipe
        if derive is not None:
            problem = derive(problem, self.X, self.y, self.arguments)
        letters, made_by = letters_in(run.problem), partial(origin_of, function)
        numbers = {letters.get(name, name): value for name, value in self._numbers().items()}
        arrays = {letters.get(name, name): value for name, value in self._arrays().items()}
        data = self.X, self.y, self.classify
        return Build(problem, *data, numbers, arrays, self.kernel, run.arrays, made_by)

    def freedom(self) -> Freedom:
        """Return all that could be varied."""
        finite = [name for name, value in self._numbers().items() if math.isfinite(value)]
        return (Size.ROWS, Size.FEATURES, *finite)

    def variations(self, freedom: Freedom) -> list[Build]:
        """Return three builds in which these things differ. The last two share their data."""
        random = np.random.default_rng(0)
        first, second = (self.on_other_data(freedom, turn) for turn in (0, 1))
        return [call.nudged(freedom, random).build() for call in (first, second, second)]

    def _numbers(self) -> dict[str, float]:
        """Return the numeric parameters, also those that were packed into a loss or a penalty."""
        numbers = {}
        for name, value in self.arguments.items():
            if is_number(value):
                numbers[name] = float(value)
            numbers |= {field: float(getattr(value, field)) for field in self._packed_in(value)}
        return numbers

    def _packed_in(self, value: Any) -> list[str]:
        fields = dataclasses.fields(value) if dataclasses.is_dataclass(value) else ()
        names = [field.name for field in fields if field.name in self.typed - self.arguments.keys()]
        return [name for name in names if is_number(getattr(value, name))]

    def _arrays(self) -> dict[str, np.ndarray]:
        arrays = {}
        for name, value in self.arguments.items():
            is_list = isinstance(value, list | tuple) and all(map(is_number, value))
            if is_list or hasattr(value, "__array__"):
                array = np.asarray(value)
                if array.ndim > 0 and array.size > 0 and array.dtype.kind in "biuf":
                    arrays[name] = array
        return arrays

    def on_other_data(self, freedom: Freedom, turn: int) -> Call:
        """Return the call on random numbers, in which nothing is equal by chance."""
        if Size.ROWS not in freedom:
            return self
        (n, p), random = self.X.shape, np.random.default_rng(1 + turn)
        positives, negatives = CLASS_SIZES[turn]
        rows = positives + negatives
        columns = FEATURE_COUNTS[turn] if Size.FEATURES in freedom else p
        kind = kind_of(self.y, self.classify)
        if kind == CLASSIFIER:
            y = random.permutation(np.repeat([1.0, -1.0], [positives, negatives]))
        elif self.classify:
            y = random.permutation(np.resize(np.unique(self.y), rows))
        else:
            y = random.normal(size=rows)

        arrays: dict[str, Any] = {}
        resized: dict[int, int] = {p: columns, n: rows}
        for name, array in self._arrays().items():
            shape = [resized.get(size, size) for size in map(int, array.shape)]
            if array.dtype == bool:
                arrays[name] = np.resize([True, False, True], shape)
            elif array.ndim == 1 and len(array) in (n, p):
                arrays[name] = random.uniform(0.5, 1.5, shape)
            elif len(array) == n:
                arrays[name] = np.resize(array, shape)
        X, kernel = random.normal(size=(rows, columns)), self.kernel and StandInKernel()
        arguments = self.arguments | arrays | ({"kernel": kernel} if kernel else {})
        return replace(self, X=X, y=y, arguments=arguments, kernel=kernel)

    def nudged(self, freedom: Freedom, random: np.random.Generator) -> Call:
        """Return the call with each of these parameters moved a little."""
        moved = {}
        for name, value in self._numbers().items():
            if name in freedom:
                factor = random.uniform(*NUDGE)
                moved[name] = value * factor if value else 1 - factor
        arguments = {}
        for name, argument in self.arguments.items():
            packed = {field: moved[field] for field in self._packed_in(argument) if field in moved}
            arguments[name] = replace(argument, **packed) if packed else moved.get(name, argument)
        return replace(self, arguments=arguments)
