"""The points on show. An edit makes new ones, so the old can be kept for undoing it."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from svmforms.inputs.arrays import Indices, Matrix, Vector


@dataclass(frozen=True, eq=False)
class Points:
    """Rows in the user's units, with their classes."""

    values: Matrix
    positive: NDArray[np.bool_]
    #: A key stays with its point when earlier rows are deleted. It starts as the row's position.
    keys: Indices

    def __len__(self) -> int:
        return len(self.keys)

    def row_of(self, key: int) -> int | None:
        """Return the position of the point with this key, or None if it has been deleted."""
        rows = np.flatnonzero(self.keys == key)
        return int(rows[0]) if len(rows) else None

    def moved(self, row: int, to: Vector) -> Points:
        """Put one point somewhere else."""
        values = self.values.copy()
        values[row] = to
        return replace(self, values=values)

    def relabelled(self, row: int) -> Points:
        """Give one point the other class."""
        return replace(self, positive=self.positive ^ (np.arange(len(self)) == row))

    def with_point(self, point: Vector, positive: bool, key: int) -> Points:
        """Add a last row."""
        values = np.vstack([self.values, point])
        return Points(values, np.append(self.positive, positive), np.append(self.keys, key))

    def without(self, row: int) -> Points:
        """Leave one row out."""
        kept = np.arange(len(self)) != row
        return Points(self.values[kept], self.positive[kept], self.keys[kept])
