"""Check (θ, α) against the KKT conditions, from the data alone."""

from __future__ import annotations

import numpy as np

from svmforms.arrays import Vector
from svmforms.certificate import ROUNDING, TOLERANCE, Certificate, judge, relative
from svmforms.solving.hinge.program import HingeProgram

#: The most that is ever put down to rounding in a residual, where the margin is about 1.
FORGIVABLE = 1e-5


def imbalance(program: HingeProgram, theta: Vector, alpha: Vector) -> tuple[Vector, Vector]:
    """Return how far each coordinate is from stationary, and the size of the terms in that."""
    pull = alpha @ program.A - program.q * theta
    at_zero = np.maximum(np.abs(pull) - program.w, 0)
    error = np.where(theta == 0, at_zero, np.abs(pull - program.w * np.sign(theta)))
    size = np.abs(alpha) @ program.abs_A + np.abs(alpha).max()
    return error, size + program.q * np.abs(theta) + program.w


def certify(program: HingeProgram, theta: Vector, alpha: Vector, price: float = 1.0) -> Certificate:
    """Certify an answer. Under a budget, `price` is the budget's multiplier."""
    cost = program.c * price
    size = program.residual_size(theta)
    raw = program.h - program.A @ theta
    residual = np.where(np.abs(raw) <= np.minimum(program.rounding(theta), FORGIVABLE), 0, raw)
    error, error_size = imbalance(program, theta, alpha)

    # A row off the margin needs its α at a bound. The breach is the smaller of the two misses.
    largest = max(np.abs(alpha).max(), np.finfo(float).tiny)
    share = np.divide(alpha, cost, out=np.ones_like(alpha), where=cost > 0)
    from_bound = np.where(residual > 0, 1 - share, alpha / largest)
    from_margin = np.abs(residual) / np.clip(size, np.finfo(float).tiny, 1)
    breaches = {
        "stationarity": relative(error, error_size),
        "dual feasibility": relative(alpha - np.clip(alpha, 0, cost), largest),
        "a margin condition": float(np.minimum(from_bound, from_margin).max()),
    }
    objective = program.q @ theta**2 / 2 + program.w @ np.abs(theta)
    unspent = 0.0
    if program.budget is not None:
        excess = program.overspend(theta, program.budget)
        breaches["the budget"] = relative(excess, max(program.budget, 1.0))
        unspent = price * max(-excess, 0)
    elif not program.hard:
        objective += cost @ np.maximum(residual, 0)

    def gap(residual: Vector, error: Vector) -> float:
        """Sum primal minus dual from its non-negative parts, so that nothing cancels."""
        unpaid = alpha if program.hard else cost - alpha
        rows = np.abs(np.where(residual > 0, unpaid, alpha)) @ np.abs(residual)
        curved = program.q > 0
        coordinates = error[curved] ** 2 @ (0.5 / program.q[curved])
        return relative(
            rows + coordinates + error[~curved] @ np.abs(theta[~curved]) + unspent, objective
        )

    # A huge cost or a tiny margin magnifies rounding itself past the tolerance. Only then are
    # errors within their own rounding counted as zero.
    plain = gap(raw, error)
    if plain <= TOLERANCE:
        return judge(plain, breaches)
    return judge(gap(residual, np.where(error <= 8 * ROUNDING * error_size, 0.0, error)), breaches)
