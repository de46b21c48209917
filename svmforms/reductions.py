"""How each built-in problem is a case of the common form, and how to read its answer back.

A reduction is filed under the fingerprint of the code that it was derived from. Once a builder
is edited, in a copy or in this package, nothing here matches it and it is solved as it stands.
So an edit can never be answered with the solution to the unedited problem.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from svmforms.arrays import Matrix, Vector
from svmforms.solving.hinge import HingeProgram, HingeSolution, margin_program, tube_program


@dataclass(frozen=True)
class Answer:
    """A solution of the common form, in the terms of the literal problem."""

    objective: float
    variables: dict[str, Any] = field(default_factory=dict)  # besides beta0 and beta
    multipliers: dict[str, Any] = field(default_factory=dict)  # by the constraint's label
    level: float = 1.0  # The literal f is this multiple of the common form's.


@dataclass(frozen=True)
class Reduction:
    """A transform and its inverse. Both also take the builder's parameters, by name."""

    program: Callable[..., HingeProgram]  # of X and y
    answer: Callable[..., Answer]  # of a HingeSolution


def _hard(X: Matrix, y: Vector) -> HingeProgram:
    return margin_program(X, y, cost=np.inf)


def _hard_margin(s: HingeSolution) -> Answer:
    # The objective is twice the common form's, and so are the multipliers.
    return Answer(np.sum(s.beta**2), multipliers={"margin": 2 * s.alpha})


def _max_margin(s: HingeSolution) -> Answer:
    # Σα = ‖β‖² = 1/M², and stationarity in M needs multipliers that sum to 1.
    M = float(1 / np.linalg.norm(s.beta))
    return Answer(M, {"M": M}, {"margin": M**2 * s.alpha, "norm": M}, level=M)


def _budget(X: Matrix, y: Vector, L: float) -> HingeProgram:
    return margin_program(X, y, budget=L)


def _budget_multipliers(s: HingeSolution, scale: float) -> dict[str, Any]:
    alpha, C = scale * s.alpha, scale * s.cost
    return {"margin": alpha, "slack": C - alpha, "budget": C}


def _slack_budget(s: HingeSolution, L: float) -> Answer:
    return Answer(np.sum(s.beta**2), {"e": s.slack}, _budget_multipliers(s, 2))


def _max_margin_budget(s: HingeSolution, L: float) -> Answer:
    M = float(1 / np.linalg.norm(s.beta))
    return Answer(M, {"M": M, "u": M * s.slack}, _budget_multipliers(s, M**2) | {"norm": M}, M)


def _cost(X: Matrix, y: Vector, C: float) -> HingeProgram:
    return margin_program(X, y, cost=C)


def _soft_margin(s: HingeSolution, C: float) -> Answer:
    objective = s.beta @ s.beta / 2 + C * s.slack.sum()
    return Answer(objective, {"e": s.slack}, {"margin": s.alpha, "slack": C - s.alpha})


def _weights(lam: float, l1_ratio: float) -> dict[str, Any]:
    if l1_ratio == 0:  # Dividing through by λ makes β = Σαyx, as in the cost form.
        return {"cost": 1 / lam}
    return {"ridge": lam * (1 - l1_ratio), "lasso": lam * l1_ratio}


def _loss_plus_penalty(s: HingeSolution, lam: float, l1_ratio: float) -> Answer:
    penalty = l1_ratio * np.abs(s.beta).sum() + (1 - l1_ratio) / 2 * s.beta @ s.beta
    return Answer(s.slack.sum() + lam * penalty)


def _hinge(**fixed: float) -> Reduction:
    return Reduction(
        lambda X, y, **given: margin_program(X, y, **_weights(**fixed, **given)),
        lambda s, **given: _loss_plus_penalty(s, **fixed, **given),
    )


_SVR = Reduction(
    lambda X, y, epsilon, lam: tube_program(X, y, epsilon=epsilon, cost=1 / lam),
    lambda s, epsilon, lam: _loss_plus_penalty(s, lam, l1_ratio=0),
)

REDUCTIONS: dict[str | None, Reduction] = {
    "f4bb3fb9": Reduction(_hard, _max_margin),  # max_margin
    "411303d1": Reduction(_hard, _hard_margin),  # hard_margin
    "dd1c118e": Reduction(_budget, _max_margin_budget),  # max_margin_budget
    "24ad3981": Reduction(_budget, _slack_budget),  # slack_budget
    "6f140b22": Reduction(_cost, _soft_margin),  # soft_margin
    "f4e364d3": _hinge(l1_ratio=0),  # hinge_ridge
    "aa3b6846": _hinge(l1_ratio=1),  # hinge_lasso
    "6cc2e9b6": _hinge(),  # hinge_elastic_net
    "ddc5e27d": _SVR,  # svr
}
