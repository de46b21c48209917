"""Read each point's multiplier out of a problem, however it is written."""

from __future__ import annotations

import numpy as np
from scipy.spatial import KDTree

from svmforms.inputs.arrays import Matrix, Vector
from svmforms.solving.general import GeneralSolution


def pulls(solution: GeneralSolution, X: Matrix, slopes: str = "beta") -> Vector | None:
    """Return each point's pull on f, which is αᵢyᵢ.

    f(xᵢ) reaches the standard form in rows that are multiples of (1, xᵢ). The multipliers of
    those rows belong to point i. The pulls are NaN if there are no such rows, and the result is
    None if the rows are those of some other f.
    """
    n, A = len(X), solution.program.A
    intercept = A[:, solution.columns("beta0")].toarray()
    involved = np.flatnonzero(intercept)
    size = np.where(X.any(axis=0), np.abs(X).max(axis=0), 1)
    points = A[involved][:, solution.columns(slopes)].toarray() / intercept[involved] / size
    distance, owner = KDTree(X / size).query(points, p=np.inf, distance_upper_bound=1e-14)
    matched = np.isfinite(distance)
    strangers = np.sum(~matched & points.any(axis=1))
    if matched.sum() < n and strangers >= min(n, max(matched.sum(), 3)):
        return None
    points, owner = points[matched], owner[matched]
    pull = -(solution.z * intercept[:, 0])[involved[matched]]

    in_order = np.arange(len(owner) // n * n) % n
    if len(in_order) and np.allclose(points[: len(in_order)], (X / size)[in_order], 0, 1e-14):
        # Order tells equal rows apart. What is left over is a constraint that was added.
        owner, pull = in_order, pull[: len(in_order)]
    elif len(owner) == 0 or (len(np.unique(owner)) < len(owner) and len(np.unique(X, axis=0)) < n):
        return np.full(n, np.nan)
    return without_noise(np.bincount(owner, pull, minlength=n).astype(float), np.abs(pull).max())


def without_noise(pull: Vector, largest: float) -> Vector:
    """Put an exact zero where a pull is zero but for rounding."""
    return np.where(np.abs(pull) <= 1e-12 * largest, 0.0, pull)


def scaled_to_span(pull: Vector, X: Matrix, beta: Vector) -> Vector:
    """Scale the pulls so that β = Σαᵢyᵢxᵢ. Under ‖β‖², however weighted, one factor does it."""
    spanned = np.where(beta != 0, pull @ X, 0.0)  # A pinned coefficient has a multiplier too.
    if not spanned @ beta > 0:
        return pull
    scale = beta @ beta / (spanned @ beta)
    return (
        scale * pull
        if np.linalg.norm(scale * spanned - beta) <= 1e-6 * np.linalg.norm(beta)
        else pull
    )
