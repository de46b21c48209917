"""Find each point's multiplier in the standard form, where cvxpy may have hidden it in a loss."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from svmforms.inputs.arrays import Indices, Matrix, Vector
from svmforms.reading.matching import FEWEST
from svmforms.solving.general.conic import ConicProgram

#: Two rows are one point if they differ by no more than this share of each column's size.
SAME_POINT = 1e-14

#: Beside the largest pull, one this small is what rounding leaves of 0.
NO_PULL = 1e-12

#: Two values of β agree if they differ by this share, which a solver's own accuracy allows.
SAME_BETA = 1e-6


class Layout(NamedTuple):
    """Where f is in the standard form: Σ slope_weightsⱼ x[slopesⱼ] Xⱼ + weight · x[intercept]."""

    slopes: Indices
    slope_weights: Vector
    intercept: int | None
    weight: float


class PointRows(NamedTuple):
    """Each of these rows of b − Ax has scale · f(x) in it, at the point of this number."""

    row: Indices
    point: Indices
    scale: Vector

    def pulls(self, z: Vector, n: int) -> Vector:
        """Return each point's pull on f, which is αᵢyᵢ."""
        each = z[self.row] * self.scale
        return without_noise(np.bincount(self.point, each, n).astype(float), np.abs(each).max())


def point_rows(
    program: ConicProgram, layout: Layout, X: Matrix, order: Indices, scale: float
) -> PointRows | None:
    """Return the rows that are about the points, or None if they cannot be told apart.

    `order` is that of the points in the problem. With no intercept to show each row's scale,
    it must be ±`scale`.
    """
    on_slopes = -program.A[:, layout.slopes]
    unit = np.where(X.any(axis=0), np.abs(X).max(axis=0), 1.0)
    if layout.intercept is None:
        row = np.flatnonzero(np.diff(on_slopes.indptr))
        scales = [np.full(len(row), sign * scale) for sign in (1, -1)]
    else:
        on_intercept = -program.A[:, [layout.intercept]].toarray()[:, 0] / layout.weight
        row = np.flatnonzero(on_intercept)
        scales = [on_intercept[row]]
    rows = on_slopes[row].toarray() / layout.slope_weights / unit
    keys, X = [rows / each[:, None] for each in scales], X / unit

    # Order tells equal points apart, so look for whole runs of them first.
    point, sign = np.full(len(row), -1), np.zeros(len(row), np.intp)
    for run, errors in _runs(keys, X[order]) if len(set(order)) == len(order) else ():
        point[run], sign[run] = order, errors.argmin(axis=0)
    left, tree = np.flatnonzero(point < 0), KDTree(X)
    found = [tree.query(key[left], p=np.inf, distance_upper_bound=SAME_POINT)[1] for key in keys]
    # Beside a run, one or two more are constraints that happen to be at a point.
    if len(left) == len(row) or np.count_nonzero(np.min(found, axis=0) < len(X)) >= FEWEST:
        candidates = X if len(keys) == 1 else np.vstack([X, -X])
        if len(np.unique(candidates + 0.0, axis=0)) < len(candidates):
            return None
        point[left], sign[left] = np.min(found, axis=0), np.argmin(found, axis=0)
    kept = (point >= 0) & (point < len(X))
    if not np.isin(order, point[kept]).all():
        return None
    return PointRows(row[kept], point[kept], np.choose(sign, scales)[kept])


def _runs(keys: list[Matrix], X: Matrix) -> Iterator[tuple[slice, Matrix]]:
    """Yield each stretch of rows that is X, and how far each row is from it under each sign."""
    top, last = 0, len(keys[0]) - len(X)
    distance = np.min([np.abs(key - X[0]).max(axis=1) for key in keys], axis=0)
    for start in np.flatnonzero(distance <= SAME_POINT).tolist():
        if top <= start <= last:
            run = slice(start, start + len(X))
            errors = np.array([np.abs(key[run] - X).max(axis=1) for key in keys])
            if errors.min(axis=0).max() <= SAME_POINT:
                top = run.stop
                yield run, errors


def without_noise(pull: Vector, largest: float) -> Vector:
    """Put an exact zero where a pull is zero but for rounding."""
    return np.where(np.abs(pull) <= NO_PULL * largest, 0.0, pull)


def scaled_to_span(pull: Vector, X: Matrix, beta: Vector) -> Vector:
    """Scale the pulls so that β = Σαᵢyᵢxᵢ. Under ‖β‖², however weighted, one factor does it."""
    spanned = np.where(beta != 0, pull @ X, 0.0)  # A pinned coefficient has a multiplier too.
    if not spanned @ beta > 0:
        return pull
    scale = beta @ beta / (spanned @ beta)
    is_spanned = np.linalg.norm(scale * spanned - beta) <= SAME_BETA * np.linalg.norm(beta)
    return scale * pull if is_spanned else pull
