"""The values that `path` follows when it is given none."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.optimize import linprog

from svmforms.builder.decorators import Builder
from svmforms.builder.definition import definition_of
from svmforms.builder.formulation import Formulation
from svmforms.errors import BudgetError, InputError
from svmforms.formulations.slack_budget import slack_budget
from svmforms.inputs.arrays import Vector
from svmforms.inputs.losses import Loss

STEPS = 40


def default_grid(builder: Builder, X: Any, y: Any, params: dict[str, Any]) -> dict[str, Vector]:
    """Return a grid for the first of C, λ and L that the builder has and the user left free."""
    definition = definition_of(builder)
    free = [
        name
        for name in ("C", "lam", "L")
        if name in definition.signature.parameters.keys() - params
    ]
    if not free:
        raise InputError(
            f'Say which parameter of {definition.name} to follow, as in grid={{"C": [0.1, 1]}}.'
        )
    name, span = free[0], np.geomspace(1e-3, 1e3, STEPS)
    form = builder(X, y, **params, **{name: 1.0})
    if name == "C":
        return {name: span}
    if name == "L":
        return {name: np.linspace(*_budget_range(form), STEPS, endpoint=False)}
    largest = _vanishing_point(form, lambda lam: builder(X, y, **params, lam=lam))
    return {name: largest * np.geomspace(1, 1e-3, STEPS) if largest else span[::-1]}


def _budget_range(form: Formulation) -> tuple[float, float]:
    try:
        slack_budget(form.X, form.y, L=2 * len(form.y)).solve()
    except BudgetError as error:
        return error.lowest, error.highest
    raise AssertionError("A budget of 2n always pays for a constant.")


def _vanishing_point(form: Formulation, at: Any) -> float:
    """Return the least λ at which a lasso term makes β = 0, or 0 if there is no such term.

    β = 0 is optimal when λr ≥ ‖Xᵀg‖∞ for some subgradient g of the loss there.
    """
    task, X = form.task, form.X - form.X.mean(axis=0)
    ratio = getattr(task.arguments.get("penalty"), "l1_ratio", task.arguments.get("l1_ratio", 0))
    ratio = 1 if form.name == "hinge_lasso" else ratio
    if not ratio or not X.any():
        return 0.0
    lam = np.abs(X).sum(axis=0).max() / ratio
    for _ in range(20):
        flat = at(lam).solve()
        if not flat.beta.any():
            break
        lam *= 10
    pull = flat.alpha * form.y if task.classify else flat.alpha
    loss = task.arguments.get("loss", Loss("hinge"))
    if isinstance(loss, Loss) and loss.piecewise_linear:
        # A hair above it, since at the point itself β = 0 only ties with others.
        return _least_pull(X, pull, form.y - flat.beta0, loss) / ratio * (1 + 1e-9)
    return float(np.abs(pull @ X).max() / ratio * (1 + 1e-7)) if np.isfinite(pull).all() else 0.0


def _least_pull(X: np.ndarray, pull: Vector, residual: Vector, loss: Loss) -> float:
    """Minimise ‖Xᵀg‖∞ over the subgradients g, which are free at the points on a kink."""
    slack = 1e-12 * np.abs(residual).max()
    if loss.name == "hinge":  # Only a class whose label equals β₀ is on its kink.
        on_kink, side = np.abs(residual) <= slack, np.sign(pull[np.abs(residual) <= slack].sum())
        low, high = min(side, 0), max(side, 0)
        bounds = np.where(on_kink[:, None], [low, high], pull[:, None])
    else:
        above, below = (np.abs(residual - edge) <= slack for edge in (loss.epsilon, -loss.epsilon))
        bounds = np.where(
            (above | below)[:, None], np.column_stack([-1.0 * below, above]), pull[:, None]
        )
    size = np.abs(X).max()
    t = -np.ones((X.shape[1], 1))
    result = linprog(
        c=np.r_[np.zeros(len(X)), 1],
        A_ub=np.block([[X.T / size, t], [-X.T / size, t]]),
        b_ub=np.zeros(2 * len(t)),
        A_eq=[np.r_[np.ones(len(X)), 0]],
        b_eq=[0],
        bounds=[*bounds, (0, None)],
    )
    return float(result.fun * size)
