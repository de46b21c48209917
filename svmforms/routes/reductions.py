"""How each built-in primal problem is a case of the common form, and how to read it back."""

from __future__ import annotations

from typing import Any

import numpy as np
import scipy.linalg

from svmforms.errors import NotSeparableError, TooLargeError
from svmforms.inputs.sizes import MOST_OF_BOTH
from svmforms.results.certificate import ROUNDING
from svmforms.results.functions import Hyperplane
from svmforms.routes.common_form import Answer, Reduction, literal_of
from svmforms.routes.task import Literal, Outcome, Task
from svmforms.solving.backend import Backend
from svmforms.solving.hinge import (
    HingeProgram,
    HingeSolution,
    margin_program,
    solve_hinge,
    tube_program,
)


def hard(t: Task) -> HingeProgram:
    """Allow no slack."""
    return margin_program(t.X, t.y, cost=np.inf)


def _hard_margin(t: Task, s: HingeSolution) -> Answer:
    # The objective is twice the common form's, and so are the multipliers.
    return Answer(np.sum(s.beta**2), multipliers={"margin": 2 * s.alpha})


def _max_margin(t: Task, s: HingeSolution) -> Answer:
    # Σα = ‖β‖² = 1/M², and stationarity in M needs multipliers that sum to 1.
    M = float(1 / np.linalg.norm(s.beta))
    return Answer(M, {"M": M}, {"margin": M**2 * s.alpha, "norm": M}, level=M)


def _budget(t: Task) -> HingeProgram:
    return margin_program(t.X, t.y, budget=t["L"])


def _budget_multipliers(s: HingeSolution, scale: float) -> dict[str, Any]:
    alpha, C = scale * s.alpha, scale * s.cost
    return {"margin": alpha, "slack": C - alpha, "budget": C}


def _slack_budget(t: Task, s: HingeSolution) -> Answer:
    return Answer(np.sum(s.beta**2), {"e": s.slack}, _budget_multipliers(s, 2))


def _max_margin_budget(t: Task, s: HingeSolution) -> Answer:
    M = float(1 / np.linalg.norm(s.beta))
    return Answer(M, {"M": M, "u": M * s.slack}, _budget_multipliers(s, M**2) | {"norm": M}, M)


def _costs(t: Task) -> Any:
    return t["C"] * t.arguments.get("weights", 1.0)


def _soft_margin(t: Task, s: HingeSolution) -> Answer:
    objective = s.beta @ s.beta / 2 + np.sum(_costs(t) * s.slack)
    return Answer(objective, {"e": s.slack}, {"margin": s.alpha, "slack": _costs(t) - s.alpha})


def loss_plus_penalty(l1_ratio: float | None = None, *, tube: bool = False) -> Reduction:
    """Reduce a hinge or a tube, plus λ times a penalty. By default the task has the l1_ratio."""

    def ratio(t: Task) -> float:
        return t["l1_ratio"] if l1_ratio is None else l1_ratio

    def program(t: Task) -> HingeProgram:
        r, lam = ratio(t), t["lam"]
        # With no lasso term, dividing through by λ makes β = Σαyx, as in the cost form.
        weights = {"ridge": lam * (1 - r), "lasso": lam * r} if r else {"cost": 1 / lam}
        if tube:
            return tube_program(t.X, t.y, epsilon=t.epsilon, **weights)
        return margin_program(t.X, t.y, **weights)

    def answer(t: Task, s: HingeSolution) -> Answer:
        penalty = ratio(t) * np.abs(s.beta).sum() + (1 - ratio(t)) / 2 * s.beta @ s.beta
        return Answer(s.slack.sum() + t["lam"] * penalty)

    return Reduction(program, answer)


def perceptron(t: Task, backend: Backend) -> tuple[Outcome, Literal]:
    """Write β = d/‖d‖² + Nu, where N spans what is across d. Then u is free and unpenalised."""
    if t.X.shape[1] > MOST_OF_BOTH:
        raise TooLargeError(
            f"The perceptron takes at most {MOST_OF_BOTH:,} features. Use fewer, or hard_margin."
        )
    centre = t.X.mean(axis=0)
    X = t.X - centre
    d = X[t.y > 0].mean(axis=0) - X[t.y < 0].mean(axis=0)
    size = np.where(X.any(axis=0), np.abs(X).mean(axis=0), 1.0)
    X, d = X / size, d / size  # With no penalty, each column may have its own unit.
    if np.abs(d).max() <= ROUNDING * len(X):
        raise NotSeparableError(
            "The two classes have the same mean, so no hyperplane does better than another by "
            "the perceptron's criterion. Add features that tell them apart, with basis=."
        )
    base, N = d / (d @ d), scipy.linalg.null_space(d[None])
    across = X @ N
    across[np.abs(across) <= ROUNDING * np.abs(X).sum(axis=1, keepdims=True)] = 0.0
    program = margin_program(across, t.y, ridge=0.0).with_targets(-t.y * (X @ base))
    s = solve_hinge(program, backend)
    plane = Hyperplane((base + N @ s.beta) / size, centre, s.beta0)
    loss = float(s.slack.sum())
    outcome = Outcome(plane, s.alpha * t.y, loss, s.certificate, s.beta0_room, 0.0, s.residual)
    # The loss is homogeneous, so it is its own rate of change with the constraint's right side.
    return outcome, literal_of(outcome, {}, {"scale": -loss})


hard_margin = Reduction(hard, _hard_margin)
max_margin = Reduction(hard, _max_margin)
slack_budget = Reduction(_budget, _slack_budget)
max_margin_budget = Reduction(_budget, _max_margin_budget)
soft_margin = Reduction(lambda t: margin_program(t.X, t.y, cost=_costs(t)), _soft_margin)
