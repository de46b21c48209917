"""The steps from a program in the common form to its certified answer."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from svmforms.inputs.arrays import Vector
from svmforms.results.certificate import Certificate
from svmforms.solving.backend import Backend
from svmforms.solving.hinge.conditioning import condition
from svmforms.solving.hinge.estimate import estimate
from svmforms.solving.hinge.kkt import certify
from svmforms.solving.hinge.limits import meet_budget, meet_hard_margin
from svmforms.solving.hinge.polish import polish
from svmforms.solving.hinge.program import HingeProgram
from svmforms.solving.hinge.ties import cost_range, intercept_range, share_multipliers


@dataclass(frozen=True)
class HingeSolution:
    """The answer to a `HingeProgram`, in its own units. Vectors have an entry for each row."""

    beta: Vector
    centre: Vector  # a point among the data
    f_at_centre: float  # which keeps its digits when the data lie far from the origin
    beta0_room: float  # how far the intercept can move either way, and stay optimal
    sign: Vector  # of each row: the first column of A
    alpha: Vector
    residual: Vector
    cost: float  # of slack: as given, or as a budget or a hard margin implies
    cost_interval: tuple[float, float] | None  # None with a lasso term or unequal costs
    dual_objective: float
    certificate: Certificate

    @property
    def beta0(self) -> float:
        """The intercept."""
        return float(self.f_at_centre - self.centre @ self.beta)

    @property
    def slack(self) -> Vector:
        """The hinge loss of each row."""
        return np.maximum(self.residual, 0)


def solve_hinge(program: HingeProgram, backend: Backend) -> HingeSolution:
    """Condition, run the solver, polish, settle ties and certify."""
    program, units = condition(program)
    theta, cost = estimate(program, backend)

    if program.hard:
        priced, polished = meet_hard_margin(program, theta, units.residual)
    elif program.budget is not None:
        priced, polished = meet_budget(program, theta, cost, units.residual)
    else:
        priced, polished = program, polish(program, theta)

    has_one_cost = not program.w.any() and np.all(priced.c == priced.c[0])
    costs = cost_range(priced, polished.theta) if has_one_cost else None
    if program.budget is not None and costs is not None and costs[0] < costs[1]:
        # Any of these costs will do. One at an end would drop a support vector or bind one.
        low, high = costs
        priced = program.at_cost((low + high) / 2 if high < np.inf else 2 * low or 1.0)
        polished = polish(priced, polished.theta)
    cost = costs[0] if program.hard and costs is not None else float(priced.c[0])

    alpha = share_multipliers(priced, polished)
    down, up = map(float, intercept_range(priced, polished.theta, alpha))
    theta = polished.theta.copy()
    theta[0] += (down + up) / 2

    beta = (theta * units.theta)[1:] + 0.0  # Adding 0.0 turns −0.0 into 0.0.
    return HingeSolution(
        beta=beta,
        centre=units.centre,
        f_at_centre=float(units.level + units.residual * theta[0]),
        beta0_room=units.residual * (up - down) / 2,
        sign=program.A[:, 0],
        alpha=alpha * units.cost,
        residual=program.residual(theta) * units.residual,
        cost=cost * units.cost,
        cost_interval=costs and (float(costs[0] * units.cost), float(costs[1] * units.cost)),
        dual_objective=units.cost
        * units.residual
        * float(alpha @ program.h - program.q @ theta**2 / 2),
        certificate=certify(program, theta, alpha, 1.0 if program.budget is None else cost),
    )
