"""A problem, with the data and the parameters that it was built from."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cvxpy as cp
import numpy as np

from svmforms.inputs.arrays import Matrix, Vector

#: Two numbers are the same if only a few roundings lie between them.
ROUNDING = 1e-11

#: The display needs a kernel's matrix only to recognise it, and will not spend over 8 MB on it.
MOST_GRAM_ROWS = 1_000


class Mismatch(Exception):
    """Some builds differ in more than their numbers, so they cannot be read side by side."""


@dataclass(frozen=True, eq=False)
class Build:
    """One call of a builder's function."""

    problem: cp.Problem
    X: Matrix
    y: Vector
    classify: bool
    numbers: Mapping[str, float]  # the parameters that are one number, by name
    arrays: Mapping[str, np.ndarray]  # and those that are several
    gram: Matrix | None = None
    exact: bool = False  # whether this is the very problem that is solved

    def rows(self, label: int) -> np.ndarray:
        """Return the positions of one class's rows. A regression has no classes."""
        return np.flatnonzero((self.y == label) & self.classify)


def rows_vary(builds: Sequence[Build]) -> bool:
    """Say whether the builds are on different rows, so that a match is no coincidence."""
    return len({len(build.y) for build in builds}) > 1
