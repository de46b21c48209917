"""Check (θ, α) against the KKT conditions, from the data alone.

A leading axis on θ, α and the costs holds many answers, and each is measured on its own.
"""

from __future__ import annotations

import numpy as np

from svmforms.inputs.arrays import ROUNDING, Vector
from svmforms.results.certificate import TINY, TOLERANCE, Certificate, judge
from svmforms.solving.hinge.program import HingeProgram

#: The most that is ever put down to rounding in a residual, where the margin is about 1.
FORGIVABLE, FORGIVABLE_IN_A_KERNEL = 1e-5, 1e-7


def certify(program: HingeProgram, theta: Vector, alpha: Vector, price: float = 1.0) -> Certificate:
    """Certify one answer. Under a budget, `price` is the budget's multiplier."""
    gap, breaches = measure(program, theta, alpha, price)
    return judge(float(gap), {condition: float(breach) for condition, breach in breaches.items()})


def imbalance(program: HingeProgram, theta: Vector, alpha: Vector) -> tuple[Vector, Vector]:
    """Return how far each coordinate is from stationary, and the size of the terms in that."""
    pull = alpha @ program.A - program.q * theta
    at_zero = np.maximum(np.abs(pull) - program.w, 0)
    error = np.where(theta == 0, at_zero, np.abs(pull - program.w * np.sign(theta)))
    size = program.column_sizes(np.abs(alpha)) + np.abs(alpha).max(axis=-1, keepdims=True)
    return error, size + program.q * np.abs(theta) + program.w


@np.errstate(over="ignore", invalid="ignore")
def measure(
    program: HingeProgram, theta: Vector, alpha: Vector, price: float = 1.0
) -> tuple[Vector, dict[str, Vector]]:
    """Return the relative duality gap, and the relative breach of each condition."""
    cost = program.c * price
    raw, clean, size = program.residuals(theta)
    residual = np.where(np.abs(raw) <= FORGIVABLE, clean, raw)
    error, error_size = imbalance(program, theta, alpha)

    # A row off the margin needs its α at a bound. The breach is the smaller of the two misses.
    largest = np.maximum(np.abs(alpha).max(axis=-1, keepdims=True), TINY)
    share = np.divide(alpha, cost, out=np.ones_like(alpha), where=cost > 0)
    from_bound = np.where(residual > 0, 1 - share, alpha / largest)
    from_margin = np.abs(residual) / np.minimum(np.maximum(size, TINY), 1)
    breaches = {
        "stationarity": (error / np.maximum(error_size, TINY)).max(axis=-1),
        "dual feasibility": (np.maximum(np.maximum(-alpha, alpha - cost), 0) / largest).max(
            axis=-1
        ),
        "a margin condition": np.minimum(from_bound, from_margin).max(axis=-1),
    }
    objective = theta**2 @ program.q / 2 + np.abs(theta) @ program.w
    unspent = 0.0
    if program.budget is not None:
        excess = program.overspend(theta, program.budget)
        breaches["the budget"] = np.abs(excess) / max(program.budget, 1.0)
        unspent = price * max(-excess, 0)
    elif not program.hard:
        objective += np.vecdot(
            cost[..., program.losses], np.maximum(residual[..., program.losses], 0)
        )
    if program.constraints:
        breaches["a constraint"] = (np.maximum(residual, 0) / size.clip(TINY))[
            program.losses.stop :
        ].max()

    def gap(residual: Vector, error: Vector) -> Vector:
        """Sum primal minus dual from its non-negative parts, so that nothing cancels."""
        unpaid = alpha if program.hard else cost - alpha
        rows = np.vecdot(np.abs(np.where(residual > 0, unpaid, alpha)), np.abs(residual))
        # A coordinate's part is error² / 2q, or error · |θ| if it has no curvature.
        per_error = np.divide(error, 2 * program.q, out=np.abs(theta), where=program.q > 0)
        return (rows + np.vecdot(error, per_error) + unspent) / np.maximum(objective, TINY)

    # A huge cost or a tiny margin magnifies rounding itself past the tolerance. Only then are
    # errors within their own rounding counted as zero.
    plain = gap(raw, error)
    if (plain <= TOLERANCE).all():
        return plain, breaches
    forgiven = gap(residual, np.where(error <= 8 * ROUNDING * error_size, 0.0, error))
    return np.where(plain <= TOLERANCE, plain, forgiven), breaches
