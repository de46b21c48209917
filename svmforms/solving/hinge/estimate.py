"""A first answer, from the structured method or from a numerical solver through cvxpy."""

from __future__ import annotations

import cvxpy as cp
import numpy as np
import scipy.sparse

from svmforms.inputs.arrays import Vector
from svmforms.solving.backend import STRUCTURED, Backend
from svmforms.solving.hinge.aggregation import aggregate
from svmforms.solving.hinge.program import HingeProgram


def estimate(program: HingeProgram, backend: Backend) -> tuple[Vector, float]:
    """Return θ roughly, and the cost of slack that a budget implies.

    Where the solver finds nothing, return θ = 0 and leave the verdict to the polish.
    """
    m, d = program.A.shape
    if backend.method == STRUCTURED:
        # With many columns each step of the polish is dear, so leave it less to do.
        rough = aggregate(program, 1e-19 if d > 30 else 1e-13)
        is_usable = np.all(np.abs(rough.theta) < 1e12) and 0 < rough.price < np.inf
        return (rough.theta, rough.price) if is_usable else (np.zeros(d), 1.0)
    if 2 * d > m > 50 and program.budget is None and program.q.any() and not program.w.any():
        return _through_the_dual(program, backend), 1.0
    # Solvers want a penalty that is neither far above 1 nor far below it.
    shrink = 1 / np.maximum(1, np.maximum(np.sqrt(program.q), program.w))
    q, w = program.q * shrink**2, program.w * shrink
    boost = 1 / max(q.max(), w.max(), 1e-3) if q.any() or w.any() else 1.0

    theta = cp.Variable(d)
    fitted = (program.A * shrink) @ theta
    terms = []
    if q.any():
        terms.append(cp.quad_form(theta, scipy.sparse.diags_array(boost * q / 2), assume_PSD=True))
    if w.any():
        terms.append((boost * w) @ cp.abs(theta))
    if program.hard:
        constraints = [fitted >= program.h]
    else:
        slack = cp.Variable(m)
        constraints = [fitted + slack >= program.h, slack >= 0]
        if program.budget is None:
            terms.append((boost * program.c) @ slack)
        else:
            constraints.append(cp.sum(slack) <= program.budget)
    backend.run(cp.Problem(cp.Minimize(sum(terms[1:], terms[0])), constraints))

    if theta.value is None or not np.all(np.abs(theta.value) < 1e12):
        return np.zeros(d), 1.0
    price = None if program.budget is None else constraints[-1].dual_value
    cost = float(price) / boost if price is not None and 0 < price < np.inf else 1.0
    return theta.value * shrink, cost


def _through_the_dual(program: HingeProgram, backend: Backend) -> Vector:
    """With about as many columns as rows, as a kernel has, the dual is the smaller problem."""
    root = np.sqrt(program.q[1:])
    G = program.A[:, 1:] / root
    alpha = cp.Variable(len(G))
    balance = program.A[:, 0] @ alpha == 0
    bounds = [alpha >= 0] if program.hard else [alpha >= 0, alpha <= program.c]
    objective = cp.quad_form(alpha, G @ G.T / 2, assume_PSD=True) - program.h @ alpha
    backend.run(cp.Problem(cp.Minimize(objective), [balance, *bounds]))
    if alpha.value is None or balance.dual_value is None:
        return np.zeros(len(program.q))
    theta = np.r_[balance.dual_value, alpha.value @ G / root]
    return theta if np.all(np.abs(theta) < 1e12) else np.zeros(len(program.q))
