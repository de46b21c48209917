"""Where the optimum is not unique: a fair α, the range of the intercept, the range of the cost."""

from __future__ import annotations

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import linprog

from svmforms.inputs.arrays import ROUNDING, Matrix, Vector
from svmforms.solving.hinge.kkt import imbalance
from svmforms.solving.hinge.polish import Polished
from svmforms.solving.hinge.program import HingeProgram

#: Rows are dependent, but for rounding, when a singular value is this small beside the largest.
DEPENDENT = 1e-13

#: Among numbers near 1, one this small is what rounding leaves of 0.
NOTHING = 1e-12


def share_multipliers(program: HingeProgram, polished: Polished) -> Vector:
    """Spread α evenly over the rows on the margin, so that equal rows are treated alike.

    With more such rows than equations, the polish has favoured a few of them. Take the shortest
    α instead, holding at its bound any that breaks one. If that fails, the polish's α stands.
    """
    theta, alpha = polished.theta, polished.alpha
    (free,) = (program.residual(theta) == 0).nonzero()
    if len(free) <= len(polished.face.on):
        return alpha
    columns = np.flatnonzero((program.w == 0) | (theta != 0))
    needed = alpha[free] @ program.A[free][:, columns]
    shared = alpha.copy()
    while len(free):
        rows, cost = program.A[free][:, columns], program.c[free]
        value = np.linalg.lstsq(rows.T, needed, rcond=DEPENDENT)[0]
        noise = 8 * ROUNDING * np.abs(value).max()
        shared[free] = np.where(value <= noise, 0, np.where(value >= cost - noise, cost, value))
        held = value > cost + noise
        if not held.any():
            held = value < -noise
        if not held.any():
            break
        needed = needed - shared[free[held]] @ rows[held]
        free = free[~held]
    error, size = imbalance(program, theta, shared)
    return shared if np.all(error <= 8 * ROUNDING * size) else alpha


def intercept_range(program: HingeProgram, theta: Vector, alpha: Vector) -> tuple[Vector, Vector]:
    """Return how far the intercept can move down and up, and stay optimal.

    A row with α > 0 may not go outside the margin, and a row with α < c may not go inside.
    """
    sign = program.sign
    loaded, spare = alpha > 0, alpha < program.c
    if alpha.ndim == 1 and sign[loaded & spare].any():  # A row with both holds it still.
        return np.zeros(()), np.zeros(())
    rises, falls = sign > 0, sign < 0
    to_margin = program.residual(theta) / (sign + (sign == 0))
    down = np.where((rises & spare) | (falls & loaded), to_margin, -np.inf).max(axis=-1)
    up = np.where((rises & loaded) | (falls & spare), to_margin, np.inf).min(axis=-1)
    has_room = (-np.inf < down) & (down < up) & (up < np.inf)
    return np.where(has_room, down, 0.0), np.where(has_room, up, 0.0)


def cost_range(program: HingeProgram, theta: Vector) -> tuple[float, float]:
    """Return the least and the greatest common cost C at which θ is optimal.

    That needs u = α/C in [0, 1] on the margin, with Σ_on uᵢaᵢ + Σ_inside aᵢ = qθ/C. Unless the
    rows on the margin can balance qθ by themselves, this fixes C. Otherwise it is a linear
    program in u and 1/C.
    """
    cost = float(program.c[0])
    penalty = program.q * theta
    if not penalty.any():
        return 0.0, np.inf
    residual = program.residual(theta)
    rows = program.A[residual == 0]
    if len(rows) == 0:
        return cost, cost
    U, singular, Vt, failed = lapack.dgesdd(rows, full_matrices=False)
    if failed:
        return cost, cost
    keep = singular > DEPENDENT * singular[0]
    U, singular, Vt = U[:, keep], singular[keep], Vt[keep]
    is_inside = (residual > 0).astype(float)
    inside = is_inside @ program.A
    leftover = inside - Vt.T @ (Vt @ inside)
    if np.abs(leftover).max() > 8 * ROUNDING * program.column_sizes(is_inside).max():
        return cost, cost

    per_unit, fixed = (U @ (Vt @ part / singular) for part in (penalty, inside))
    unit = np.abs(per_unit).max()
    least, most = _multiples_in_box(U, per_unit / unit, fixed)
    if not most > 0:
        return cost, cost
    return min(unit / most, cost), (max(unit / least, cost) if least > NOTHING else np.inf)


def _multiples_in_box(U: Matrix, slope: Vector, fixed: Vector) -> tuple[float, float]:
    """Return the range of t for which some u in [0, 1] has Uᵀu = Uᵀ(t·slope − fixed)."""
    if U.shape[0] == U.shape[1]:  # Then u is t·slope − fixed itself.
        moving = np.abs(slope) > NOTHING
        ends = (fixed[moving] + np.array([[0.0], [1.0]])) / slope[moving]
        return float(ends.min(axis=0).max()), float(ends.max(axis=0).min())
    t = np.r_[np.zeros(len(U)), 1.0]
    equations = {"A_eq": np.column_stack([U.T, -slope @ U]), "b_eq": -fixed @ U}
    bounds = [(0.0, 1.0)] * len(U) + [(0.0, np.inf)]
    options = {"presolve": False}  # With thousands of rows on the margin it takes seconds.
    results = [linprog(sense * t, **equations, bounds=bounds, options=options) for sense in (1, -1)]
    least, most = (float(result.x[-1]) if result.success else np.nan for result in results)
    return (least, most) if least <= most else (np.nan, np.nan)
