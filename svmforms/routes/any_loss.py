"""The route of `penalized`: the common form for a loss of hinges, cvxpy for any other."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from svmforms.errors import NotConvexError
from svmforms.inputs.losses import Loss
from svmforms.routes.as_it_stands import read_primal
from svmforms.routes.common_form import Reduction, literal_of
from svmforms.routes.reductions import loss_plus_penalty
from svmforms.routes.task import Literal, Outcome, Task
from svmforms.solving.backend import Backend
from svmforms.solving.general import GeneralSolution


def penalized(task: Task, backend: Backend) -> tuple[Outcome, Literal]:
    """Solve on the kernel's features, where the penalty αᵀKα is ‖β‖²."""
    if task.kernel is not None and task.kernel.local:
        raise NotConvexError(
            "With an indefinite kernel the penalty has no floor, so there is no point to find. "
            'Pass indefinite="clip", or use svc_dual or svr_dual.'
        )
    loss, l1_ratio = task["loss"], task["penalty"].l1_ratio
    if isinstance(loss, Loss) and loss.piecewise_linear:
        outcome, literal = reduction(task)(task, backend)
        if loss.name != "hinge" and task.classify:  # The margins are not the edges of this tube.
            outcome = replace(outcome, overshoot=None, equivalents=None)
        return outcome, literal

    centre = task.X.mean(axis=0)  # β₀ is unpenalised, so centring leaves the same problem.
    X = np.where(np.ptp(task.X, axis=0) > 0, task.X - centre, 0.0)
    problem = task.function(X, task.y, **task.arguments | {"kernel": None})
    # It needs no labels, as the margins are at ±1.
    outcome = read_primal(GeneralSolution(problem, backend), X, None, isinstance(loss, Loss))
    if l1_ratio == 0 and not outcome.plane.beta.any():
        outcome = replace(outcome, pull=outcome.pull / task["lam"])  # No β showed the scale.
    outcome = replace(outcome, plane=replace(outcome.plane, centre=centre))
    return outcome, literal_of(outcome, {}, {})


def reduction(task: Task) -> Reduction:
    """Return the transform to the common form, for a loss of hinges."""
    return loss_plus_penalty(task["penalty"].l1_ratio, tube=task["loss"].name != "hinge")
