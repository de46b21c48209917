"""Solve a program in the common form: condition it, polish a rough answer, settle ties and certify.

A hard margin and a budget are each met by the cost of slack that matches them. That cost is the
constraint's Lagrange multiplier, and a large enough cost is an exact penalty (Nocedal and Wright,
*Numerical Optimization*, 2006, section 17.2).
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, Context
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import linprog

from svmforms.errors import BudgetError, NotSeparableError, SVMFormsError
from svmforms.inputs.arrays import ROUNDING, Indices, Matrix, Vector
from svmforms.results.certificate import Certificate
from svmforms.solving.hinge.interior import TIGHT, TIGHTEST, aggregate
from svmforms.solving.hinge.polish import Polished, polish
from svmforms.solving.hinge.program import (
    EXACT_PENALTY,
    HingeProgram,
    certify,
    condition,
    imbalance,
)

# The steps from a program in the common form to its certified answer.

#: In conditioned units, a θ this large is no answer, but a solver's way of giving up.
ABSURD = 1e12

#: A start was of no use if the polish had to move it by this share of the answer's size.
FAR_START = 0.1

#: With more columns than this each step of the polish is dear, so it is left less to do.
MANY_COLUMNS = 30


class Start(NamedTuple):
    """A rough answer from some other solver, in the program's own units."""

    beta0: float
    beta: Vector
    price: float = 1.0  # of slack, under a budget
    rho: float = 0.0  # in a ν-SVM
    alpha: Vector | None = None  # from a whole path: the one to keep, if many α are optimal


@dataclass(frozen=True)
class HingeSolution:
    """The answer to a `HingeProgram`, in its own units. Vectors have an entry for each row."""

    beta: Vector
    centre: Vector  # a point among the data
    f_at_centre: float  # which keeps its digits when the data lie far from the origin
    beta0_radius: float  # how far the intercept can move either way, and stay optimal
    sign: Vector  # of each row: the first column of A
    alpha: Vector
    residual: Vector
    cost: float  # of slack: as given, or as a budget or a hard margin implies
    cost_interval: tuple[float, float] | None  # None if not asked for, or there is no one cost
    certificate: Certificate
    used_start: bool = False  # whether the answer is the start, polished
    rho: float = 0.0  # by which a fixed total of α raises what every row asks of f
    radius_with_rho: float = 0.0  # how far the intercept can move if ρ moves too

    def over(self, unit: float) -> HingeSolution:
        """Return the answer to the program whose targets and costs are divided by this."""
        sizes = ("beta", "f_at_centre", "beta0_radius", "alpha", "residual", "cost", "rho")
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

    Parameters
    ----------
    program : HingeProgram
        In the data's own units.
    start : Start, optional
        Another solver's rough answer. Without a usable one, the interior-point method finds it.
    with_costs : bool
        Whether to find the range of costs that give this answer. A limit on slack needs it anyway.
    """
    program, units = condition(program)
    slopes = slice(1, len(program.q) - program.has_rho)
    given = None
    if start is not None:
        given = units.of(start.beta0, np.append(start.beta, [start.rho] * program.has_rho))
    if start is not None and given is not None and np.abs(given).max() < ABSURD:
        theta, cost = given, start.price / units.cost if 0 < start.price < np.inf else 1.0
    else:
        given, (theta, cost) = None, _approximately(program)

    if program.hard:
        priced, polished = meet_hard_margin(program, theta, units.residual)
    elif program.budget is not None:
        priced, polished = meet_budget(program, theta, cost, units.residual)
    else:
        priced, polished = program, polish(program, theta)
    if polished.converged:
        require_constraints_met(program, polished.theta)

    with_costs |= program.hard or program.budget is not None
    is_plain = not (program.w.any() or program.constraints or np.any(program.g))
    has_one_cost = is_plain and (priced.c == priced.c[0]).all()
    costs = cost_range(priced, polished.theta) if with_costs and has_one_cost else None
    if program.budget is not None and costs is not None and costs[0] < costs[1]:
        # Any of these costs will do. One at an end would drop a support vector or bind one.
        low, high = costs
        priced = program.at_cost((low + high) / 2 if high < np.inf else 2 * low or 1.0)
        polished = polish(priced, polished.theta)
    cost = costs[0] if program.hard and costs is not None else float(priced.c[0])

    alpha, theta, radii = polished.alpha, polished.theta, []
    (on,) = (priced.residual(theta) == 0).nonzero()
    if len(on) > len(polished.face.on):
        wanted = None if start is None or start.alpha is None else start.alpha * units.row
        alpha = share_multipliers(priced, theta, alpha, on)
        if wanted is not None:
            alpha = _preferred(priced, theta, alpha, on, wanted / units.cost)
    for direction in free_directions(program):
        rate = program.A @ direction if program.has_rho else None
        down, up = map(float, intercept_range(priced, theta, alpha, rate))
        theta = theta + (down + up) / 2 * direction
        radii.append(units.residual * (up - down) / 2)

    certificate = certify(program, theta, alpha, 1.0 if program.budget is None else cost)
    whole = theta * units.theta + 0.0  # Adding 0.0 turns −0.0 into 0.0.
    rho = float(whole[-1]) if program.has_rho else 0.0
    return HingeSolution(
        beta=whole[slopes],
        centre=units.centre[: slopes.stop - 1],
        f_at_centre=float(units.level + whole[0] - units.centre[-1] * rho),
        beta0_radius=min(radii),
        rho=rho,
        radius_with_rho=float(np.mean(radii)),
        sign=program.sign,
        alpha=alpha * units.cost / units.row,
        residual=program.residual(theta) * units.residual * units.row,
        cost=cost * units.cost,
        cost_interval=costs and (float(costs[0] * units.cost), float(costs[1] * units.cost)),
        certificate=certificate,
        used_start=given is not None
        and np.abs(given - polished.theta).max() <= FAR_START * max(np.abs(theta).max(), FAR_START),
    )


def free_directions(program: HingeProgram) -> Matrix:
    """Return the moves of θ that raise f by 1: at every point or, with ρ, on each side in turn."""
    if not program.has_rho:
        return np.eye(1, len(program.q))
    sign, directions = program.sign[program.losses], np.zeros((2, len(program.q)))
    sides = program.A[[sign.argmax(), sign.argmin()]]
    directions[:, [0, -1]] = np.linalg.solve(sides[:, [0, -1]], np.diag([1.0, -1.0])).T
    return directions


def _approximately(program: HingeProgram) -> tuple[Vector, float]:
    """Return θ roughly, and the cost of slack that a budget implies. Failing that, return 0."""
    columns = program.A.shape[1]
    rough = aggregate(program, TIGHTEST if columns > MANY_COLUMNS else TIGHT)
    is_usable = np.all(np.abs(rough.theta) < ABSURD) and 0 < rough.price < np.inf
    return (rough.theta, rough.price) if is_usable else (np.zeros(columns), 1.0)


# Limits on slack, none at all or a budget, met by finding the cost that matches them.

#: A budget this close to the least slack, relatively, is the least slack.
SAME_BUDGET = 1e-11

#: A solver leaves no row this far inside a hard margin, unless it has failed.
CLEARLY_INSIDE = 1e-3

#: In one step the cost changes by at most this factor, or by `TRUSTED` on Newton's word alone.
LONGEST, TRUSTED = 1e10, 1e8

#: Two costs this close differ only in their last digit.
LAST_DIGIT = 1e-15


def meet_hard_margin(
    program: HingeProgram, theta: Vector, unit: float
) -> tuple[HingeProgram, Polished]:
    """Return a program whose cost allows no slack, and its answer.

    Parameters
    ----------
    program, theta
        The conditioned program, and a rough θ.
    unit : float
        What turns its slack into the user's units, for a message.
    """
    if (program.residual(theta) > CLEARLY_INSIDE).any():
        # A solver calls a thin margin infeasible. The least total slack settles the matter.
        theta = _least_slack(program, theta)
        if (program.residual(theta) > 0).any():
            also = " and meets the other constraints" if program.constraints else ""
            raise NotSeparableError(
                f"No hyperplane separates the two classes{also}, so there is no hard margin. "
                "Allow slack: charge a cost C for it, or set a budget L. "
                + _usable(program, *budget_range(program, unit, theta))
            )
    priced = program.at_cost(_exact_penalty(program))
    return priced, polish(priced, theta)


def meet_budget(
    program: HingeProgram, theta: Vector, cost: float, unit: float
) -> tuple[HingeProgram, Polished]:
    """Return the program whose cost spends exactly the budget, and its answer.

    The total slack is piecewise linear in the cost and never rises, so Newton's method is exact
    once it is on the right piece. Bisection keeps it from straying.

    Parameters
    ----------
    program, theta, cost
        The conditioned program, a rough θ, and a first guess at the cost.
    unit : float
        What turns its slack into the user's units, for a message.
    """
    assert program.budget is not None
    budget = program.budget
    allows_a_constant = np.all(program.h[program.losses.stop :] <= 0)
    if budget >= _highest_budget(program) and allows_a_constant:
        raise _budget_error(program, budget * unit, *budget_range(program, unit))

    # The first cost is seldom far off, so the strides away from it start short.
    too_cheap, too_dear, stride = 0.0, np.inf, 1.003
    lowest: float | None = None
    for _ in range(200):
        priced = program.at_cost(cost)
        polished = polish(priced, theta)
        theta = polished.theta
        excess = priced.overspend(theta, budget)
        if excess == 0 or not polished.converged:
            break
        too_cheap, too_dear = (cost, too_dear) if excess > 0 else (too_cheap, cost)
        rate = polished.face.slack_rate()
        newton = cost - excess / rate if rate < 0 else np.nan
        if too_cheap < newton < min(too_dear, TRUSTED * cost, _exact_penalty(program)):
            cost = newton
        elif too_dear <= too_cheap * (1 + LAST_DIGIT) or newton == cost:
            break
        elif too_cheap > 0 and too_dear < np.inf:
            cost = np.sqrt(too_cheap * too_dear)
        elif excess < 0 and program.constraints and cost * EXACT_PENALTY < program.q.max():
            break  # Other constraints leave the budget unspent, even when slack costs nothing.
        elif excess < 0:
            cost, stride = cost / stride, min(stride**4, LONGEST)
        else:
            if lowest is None and (stride == LONGEST or cost_range(priced, theta)[1] == np.inf):
                lowest, highest = budget_range(program, unit)
                if budget * unit < lowest * (1 - SAME_BUDGET):
                    raise _budget_error(program, budget * unit, lowest, highest)
            if (lowest is not None and excess <= SAME_BUDGET * budget) or cost > _exact_penalty(
                program
            ):
                break
            cost, stride = cost * stride, min(stride**4, LONGEST)
    return priced, polished


def require_constraints_met(program: HingeProgram, theta: Vector) -> None:
    """Object if a polished θ breaks a constraint, which at their cost means that every θ does."""
    if program.constraints and (program.residual(theta)[program.losses.stop :] > 0).any():
        raise SVMFormsError(
            "There is no point that meets all the constraints. Loosen or remove one."
        )


def budget_range(
    program: HingeProgram, unit: float, best: Vector | None = None
) -> tuple[float, float]:
    """Return the least total slack of any hyperplane, `best`, and that of the best constant."""
    slack = np.maximum(program.residual(_least_slack(program) if best is None else best), 0)
    return float(slack.sum() * unit), _highest_budget(program) * unit


def _exact_penalty(program: HingeProgram) -> float:
    """Return a cost beyond any multiplier that data in double precision can need."""
    return EXACT_PENALTY * float(program.q.max())


def _least_slack(program: HingeProgram, near: Vector | None = None) -> Vector:
    zeros = np.zeros_like(program.q)
    unpenalised = replace(program.at_cost(1.0), q=zeros)
    is_long = program.A.size > 10_000 and len(program.h) > len(zeros)
    start = aggregate(unpenalised, TIGHT).theta if is_long else near
    theta = polish(unpenalised, zeros if start is None else start).theta
    require_constraints_met(program, theta)
    return theta


def _highest_budget(program: HingeProgram) -> float:
    # Conditioning has put the best constant at θ = 0.
    return float(np.maximum(program.h[program.losses], 0).sum())


def _budget_error(
    program: HingeProgram, budget: float, lowest: float, highest: float
) -> BudgetError:
    if budget >= highest:
        cause = (
            f"too large: from L = {highest:g} on, the budget pays for giving every point the "
            "same class, so beta = 0 and the margin has no limit"
        )
    else:
        cause = (
            "too small: these classes overlap, and need a total slack of at least "
            f"{rounded_up(lowest)}"
        )
    message = f"L = {budget:.12g} is {cause}. {_usable(program, lowest, highest)}"
    return BudgetError(message, lowest, highest)


def _usable(program: HingeProgram, lowest: float, highest: float) -> str:
    is_hopeless = lowest >= highest * (1 - SAME_BUDGET / 10)
    if is_hopeless and program.constraints:
        return f"Under the other constraints, choose L >= {rounded_up(lowest)}. Or loosen them."
    if is_hopeless:
        return (
            f"No budget works here: no hyperplane has less slack than a constant ({highest:g}). "
            "Add features that tell the classes apart."
        )
    return f"Choose {rounded_up(lowest)} <= L < {highest:g}."


def rounded_up(lowest: float) -> str:
    """Round up, so that the number in a message is itself a usable budget."""
    rounded = Context(prec=6, rounding=ROUND_CEILING).create_decimal(f"{lowest:.13g}")
    return f"{float(rounded):g}"


# Where the optimum is not unique: a fair α, the range of the intercept, the range of the cost.

#: Rows are dependent, but for rounding, when a singular value is this small beside the largest.
DEPENDENT = 1e-13

#: Among numbers near 1, one this small is what rounding leaves of 0.
NOTHING = 1e-12


def share_multipliers(program: HingeProgram, theta: Vector, alpha: Vector, free: Indices) -> Vector:
    """Spread α evenly over these rows on the margin, so that equal rows are treated alike.

    With more such rows than equations, the polish has favoured a few of them. Take the shortest
    α instead, holding at its bound any that breaks one. If that fails, the polish's α stands.
    """
    columns = np.flatnonzero((program.w == 0) | (theta != 0))
    needed = alpha[free] @ program.A[free][:, columns]
    shared = alpha.copy()
    while len(free):
        rows, cost = program.A[free][:, columns], program.c[free]
        value = np.linalg.lstsq(rows.T, needed, rcond=DEPENDENT)[0]
        noise = 8 * ROUNDING * np.abs(value).max()
        shared[free] = np.where(value <= noise, 0, np.where(value >= cost - noise, cost, value))
        held = value > cost + noise
        if not held.any():
            held = value < -noise
        if not held.any():
            break
        needed = needed - shared[free[held]] @ rows[held]
        free = free[~held]
    error, size = imbalance(program, theta, shared)
    return shared if np.all(error <= 8 * ROUNDING * size) else alpha


def _preferred(
    program: HingeProgram, theta: Vector, alpha: Vector, on: Indices, wanted: Vector
) -> Vector:
    """Give the rows on the margin the α that is wanted, if that is optimal too."""
    other, cost = alpha.copy(), program.c[on]
    other[on] = np.where(wanted[on] >= cost * (1 - ROUNDING), cost, wanted[on].clip(0))
    error, size = imbalance(program, theta, other)
    return other if np.all(error <= NOTHING * size) else alpha


def intercept_range(
    program: HingeProgram, theta: Vector, alpha: Vector, rate: Vector | None = None
) -> tuple[Vector, Vector]:
    """Return how far the intercept can move down and up, and stay optimal.

    A row with α > 0 may not go outside the margin, and a row with α < c may not go inside.

    Parameters
    ----------
    program, theta, alpha
        The program and its optimum.
    rate : ndarray, optional
        How fast each row's residual falls as the intercept rises. By default it is the row's sign.
    """
    sign = program.sign if rate is None else rate
    loaded, spare = alpha > 0, alpha < program.c
    if alpha.ndim == 1 and sign[loaded & spare].any():  # A free support vector fixes it.
        return np.zeros(()), np.zeros(())
    rises, falls = sign > 0, sign < 0
    to_margin = program.residual(theta) / (sign + (sign == 0))
    down = np.where((rises & spare) | (falls & loaded), to_margin, -np.inf).max(axis=-1)
    up = np.where((rises & loaded) | (falls & spare), to_margin, np.inf).min(axis=-1)
    is_a_range = (-np.inf < down) & (down < up) & (up < np.inf)
    return np.where(is_a_range, down, 0.0), np.where(is_a_range, up, 0.0)


def cost_range(program: HingeProgram, theta: Vector) -> tuple[float, float]:
    """Return the least and the greatest common cost C at which θ is optimal.

    That needs u = α/C in [0, 1] on the margin, with Σ_on uᵢaᵢ + Σ_inside aᵢ = qθ/C. Unless the
    rows on the margin can balance qθ by themselves, this fixes C. Otherwise it is a linear
    program in u and 1/C.
    """
    cost = float(program.c[0])
    penalty = program.q * theta
    if not penalty.any():
        return 0.0, np.inf
    residual = program.residual(theta)
    rows = program.A[residual == 0]
    if len(rows) == 0:
        return cost, cost
    U, singular, Vt, failed = lapack.dgesdd(rows, full_matrices=False)
    if failed:
        return cost, cost
    keep = singular > DEPENDENT * singular[0]
    U, singular, Vt = U[:, keep], singular[keep], Vt[keep]
    is_inside = (residual > 0).astype(float)
    inside = is_inside @ program.A
    leftover = inside - Vt.T @ (Vt @ inside)
    if np.abs(leftover).max() > 8 * ROUNDING * program.column_sizes(is_inside).max():
        return cost, cost

    per_unit, fixed = (U @ (Vt @ part / singular) for part in (penalty, inside))
    unit = np.abs(per_unit).max()
    least, most = _multiples_in_box(U, per_unit / unit, fixed)
    if not most > 0:
        return cost, cost
    return min(unit / most, cost), (max(unit / least, cost) if least > NOTHING else np.inf)


def _multiples_in_box(U: Matrix, slope: Vector, fixed: Vector) -> tuple[float, float]:
    """Return the range of t for which some u in [0, 1] has Uᵀu = Uᵀ(t·slope − fixed)."""
    if U.shape[0] == U.shape[1]:  # Then u is t·slope − fixed itself.
        moving = np.abs(slope) > NOTHING
        ends = (fixed[moving] + np.array([[0.0], [1.0]])) / slope[moving]
        return float(ends.min(axis=0).max()), float(ends.max(axis=0).min())
    t = np.r_[np.zeros(len(U)), 1.0]
    equations = {"A_eq": np.column_stack([U.T, -slope @ U]), "b_eq": -fixed @ U}
    bounds = [(0.0, 1.0)] * len(U) + [(0.0, np.inf)]
    options = {"presolve": False}  # With thousands of rows on the margin it takes seconds.
    results = [linprog(sense * t, **equations, bounds=bounds, options=options) for sense in (1, -1)]
    least, most = (float(result.x[-1]) if result.success else np.nan for result in results)
    return (least, most) if least <= most else (np.nan, np.nan)
