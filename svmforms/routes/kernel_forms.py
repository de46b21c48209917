"""Read f = β₀ + Σ pullᵢ K(x, xᵢ) from a problem in α, under any of the usual sign conventions.

Each reader returns the pulls, β₀, and how far β₀ can move either way and stay optimal.
"""

from __future__ import annotations

import numpy as np

from svmforms.errors import InputError
from svmforms.inputs.arrays import Vector
from svmforms.routes.multipliers import pulls, scaled_to_span, without_noise
from svmforms.routes.task import Task
from svmforms.solving.general import GeneralSolution


def read_representer(solution: GeneralSolution, task: Task) -> tuple[Vector, float, float]:
    """Read a primal whose variables are beta0 and alpha."""
    assert task.kernel is not None
    room = solution.centre_variable("beta0", fixed="alpha")
    K = task.kernel(task.data.X, task.data.X)
    for signs in (np.ones(len(K)), task.y)[: 1 + task.classify]:
        from_loss = pulls(solution, K * signs, "alpha")
        if from_loss is not None:
            break
    else:
        raise InputError(
            f"In {task.name}, f is not beta0 + K @ alpha with K = kernel.gram(X), so its "
            "predictions would be wrong. Write f in that way."
        )
    # Many α give one f. The loss's multipliers are the one that is 0 off the support vectors.
    pull = signs * solution.value("alpha")
    fitted = pull @ K
    sparse = scaled_to_span(from_loss, K, fitted)
    if np.linalg.norm(sparse @ K - fitted) <= 1e-9 * np.linalg.norm(fitted):
        pull = sparse
    return pull, float(solution.value("beta0")[0]), room


def read_dual(solution: GeneralSolution, task: Task) -> tuple[Vector, float, float]:
    """Read a dual. β₀ is the multiplier of the condition that the pulls sum to 0."""
    y, q, A = task.y, solution.program.q, solution.program.A
    # The objective's linear term is a multiple of Σ yᵢ pullᵢ. That shows the sign with which
    # each variable enters the pull, and the factor between this objective and the textbook's.
    alpha, star = solution.columns("alpha"), solution.columns("alpha_star")
    gain = (q[star] - q[alpha]) / 2 if len(star) else -q[alpha]
    if task.classify:
        signs, factor = np.where(gain < 0, -y, y), np.abs(gain).mean()
    else:
        slope = gain @ y / (y @ y or 1.0)
        signs, factor = np.full(len(y), 1.0 if slope > 0 else -1.0), abs(slope)
    balance = np.zeros(len(q))
    balance[alpha], balance[star] = signs, -signs[: len(star)]
    net = solution.value("alpha") - (solution.value("alpha_star") if len(star) else 0)
    pull = without_noise(signs * net, np.abs(net).max())

    multiple = A @ balance / (balance @ balance)
    is_balance = np.isclose(A.multiply(A).sum(axis=1), multiple**2 * (balance @ balance), 1e-12, 0)
    rows = np.flatnonzero(is_balance & solution.program.cones.is_zero & (multiple != 0))
    if len(rows) == 0:  # That is the dual of a problem with no intercept.
        return pull, 0.0, 0.0
    unit = multiple / (factor or 1.0)
    room = solution.centre_multiplier(int(rows[0])) * abs(unit[rows[0]])
    return pull, float(solution.z[rows] @ unit[rows]), float(room)
