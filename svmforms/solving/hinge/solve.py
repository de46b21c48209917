"""The steps from a program in the common form to its certified answer."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from svmforms.inputs.arrays import Vector
from svmforms.results.certificate import Certificate
from svmforms.solving.hinge.aggregation import aggregate
from svmforms.solving.hinge.conditioning import condition
from svmforms.solving.hinge.interior import TIGHT, TIGHTEST
from svmforms.solving.hinge.kkt import certify
from svmforms.solving.hinge.limits import meet_budget, meet_hard_margin, require_constraints_met
from svmforms.solving.hinge.polish import polish
from svmforms.solving.hinge.program import HingeProgram
from svmforms.solving.hinge.ties import cost_range, intercept_range, share_multipliers

#: In conditioned units, a θ this large is no answer, but a solver's way of giving up.
ABSURD = 1e12

#: A start was of no use if the polish had to move it by this share of the answer's size.
ASTRAY = 0.1

#: With more columns than this each step of the polish is dear, so it is left less to do.
MANY_COLUMNS = 30


class Start(NamedTuple):
    """A rough answer from some other solver, in the program's own units."""

    beta0: float
    beta: Vector
    price: float = 1.0  # of slack, under a budget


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
    cost_interval: tuple[float, float] | None  # None if not asked for, or there is no one cost
    certificate: Certificate
    used_start: bool = False  # whether the answer is the start, polished
    lift: float = 0.0  # by which a fixed total of α raises what every row asks of f

    def over(self, unit: float) -> HingeSolution:
        """Return the answer to the program whose targets and costs are divided by this."""
        sizes = ("beta", "f_at_centre", "beta0_room", "alpha", "residual", "cost", "lift")
        costs = self.cost_interval and (self.cost_interval[0] / unit, self.cost_interval[1] / unit)
        scaled = {name: getattr(self, name) / unit for name in sizes}
        return replace(self, cost_interval=costs, **scaled)

    @property
    def beta0(self) -> float:
        """The intercept."""
        return float(self.f_at_centre - self.centre @ self.beta)

    @property
    def slack(self) -> Vector:
        """The hinge loss of each row."""
        return np.maximum(self.residual, 0)


def solve_hinge(
    program: HingeProgram, start: Start | None = None, with_costs: bool = False
) -> HingeSolution:
    """Condition, polish a rough answer, settle ties and certify.

    Without a usable start, the rough answer comes from the interior-point method. `with_costs`
    asks for the range of costs that give this answer, which a limit on slack needs anyway.
    """
    program, units = condition(program)
    given = None if start is None else units.of(start.beta0, start.beta)
    if start is not None and given is not None and np.abs(given).max() < ABSURD:
        theta, cost = given, start.price / units.cost if 0 < start.price < np.inf else 1.0
    else:
        given, (theta, cost) = None, _roughly(program)

    if program.hard:
        priced, polished = meet_hard_margin(program, theta, units.residual)
    elif program.budget is not None:
        priced, polished = meet_budget(program, theta, cost, units.residual)
    else:
        priced, polished = program, polish(program, theta)
    if polished.converged:
        require_constraints_met(program, polished.theta)

    with_costs |= program.hard or program.budget is not None
    has_one_cost = not (program.w.any() or program.constraints) and (priced.c == priced.c[0]).all()
    costs = cost_range(priced, polished.theta) if with_costs and has_one_cost else None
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
        sign=program.sign,
        alpha=alpha * units.cost / units.row,
        residual=program.residual(theta) * units.residual * units.row,
        cost=cost * units.cost,
        cost_interval=costs and (float(costs[0] * units.cost), float(costs[1] * units.cost)),
        certificate=certify(program, theta, alpha, 1.0 if program.budget is None else cost),
        used_start=given is not None
        and np.abs(given - polished.theta).max() <= ASTRAY * max(np.abs(theta).max(), ASTRAY),
    )


def _roughly(program: HingeProgram) -> tuple[Vector, float]:
    """Return θ roughly, and the cost of slack that a budget implies. Failing that, return 0."""
    columns = program.A.shape[1]
    rough = aggregate(program, TIGHTEST if columns > MANY_COLUMNS else TIGHT)
    is_usable = np.all(np.abs(rough.theta) < ABSURD) and 0 < rough.price < np.inf
    return (rough.theta, rough.price) if is_usable else (np.zeros(columns), 1.0)
