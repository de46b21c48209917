"""Read each point's multiplier out of a problem, however it is written."""

from __future__ import annotations

import numpy as np
from scipy.spatial import KDTree

from svmforms.arrays import Matrix, Vector
from svmforms.solving.general import GeneralSolution


def pulls(solution: GeneralSolution, X: Matrix) -> Vector:
    """Return each point's pull on f, which is αᵢyᵢ; NaN where that cannot be told.

    f(xᵢ) reaches the standard form in rows that are multiples of (1, xᵢ). The multipliers of
    those rows belong to point i.
    """
    n, A = len(X), solution.program.A
    intercept = A[:, solution.columns("beta0")].toarray()
    involved = np.flatnonzero(intercept)
    size = np.where(X.any(axis=0), np.abs(X).max(axis=0), 1)
    points = A[involved][:, solution.columns("beta")].toarray() / intercept[involved] / size
    distance, owner = KDTree(X / size).query(points, p=np.inf, distance_upper_bound=1e-14)
    matched = np.isfinite(distance)
    points, owner = points[matched], owner[matched]
    pull = -(solution.z * intercept[:, 0])[involved[matched]]

    in_order = np.arange(len(owner) // n * n) % n
    if len(in_order) and np.allclose(points[: len(in_order)], (X / size)[in_order], 0, 1e-14):
        # Order tells equal rows apart. What is left over is a constraint that was added.
        owner, pull = in_order, pull[: len(in_order)]
    elif len(np.unique(owner)) < n:
        return np.full(n, np.nan)
    total = np.bincount(owner, pull, minlength=n)
    return np.where(np.abs(total) <= 1e-13 * np.abs(pull).max(), 0.0, total)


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
