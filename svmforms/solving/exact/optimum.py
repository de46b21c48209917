"""Find the optimum of a program in fractions, and prove it by the KKT conditions.

A fit in floats only suggests which rows are tight. Given those, the conditions are linear, and are
solved exactly. A wrong suggestion leaves them with no solution, so it can never give a wrong
answer. Where there are many optima, the fit also says which of them to report.
"""

from __future__ import annotations

import contextlib
import itertools
import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from svmforms.inputs.targets import CLASSIFIER, DETECTOR
from svmforms.reading.affine import Unreadable, require
from svmforms.results.fit import Fit
from svmforms.solving.exact.numbers import simple_fraction
from svmforms.solving.exact.polyhedron import (
    ONE,
    Empty,
    End,
    Key,
    Linear,
    Polyhedron,
    combined,
    value_at,
)
from svmforms.solving.exact.problem import ALPHA, BETA0, MU, RHO, SIZE, SLACK, RationalProblem

#: A row is tried as tight if its room is this share of its terms, and then the next share.
TIGHT = (1e-15, 1e-14, 1e-12, 1e-10, 1e-8, 1e-6)

#: A float of the fit's stands for a fraction that is this close, beside the others of its kind.
SAME_CHOICE = 1e-12

UNPROVED = (
    "its floats are too coarse to show which points are on the margin. Try a milder cost, or data "
    "nearer to the origin"
)


@dataclass(frozen=True, eq=False)
class Optimum:
    """Unknowns and multipliers that meet the KKT conditions exactly."""

    values: Linear  # of both
    beta0_range: tuple[End, End]  # with this β
    is_rho_unique: bool  # with any β
    is_beta_unique: bool
    is_alpha_unique: bool


def optimum_of(problem: RationalProblem, fit: Fit) -> Optimum:
    """Return the optimum that a fit stands for. If none is found, `Unreadable` says so."""
    floats, room = _suggested(problem, fit)
    tried = []
    for share in TIGHT:
        tight = [key for key in problem.rows if room[key] <= share or key in problem.equations]
        if tight not in tried:
            tried.append(tight)
            with contextlib.suppress(Empty):
                return _with_ties_settled(problem, _solved(problem, tight, floats), floats)
    raise Unreadable(UNPROVED)


def meets_the_conditions(problem: RationalProblem, values: Linear) -> bool:
    """Check stationarity, both kinds of feasibility, and complementary slackness."""
    derivatives = problem.stationarity(list(problem.rows)).values()
    room = {key: value_at(row, values) for key, row in problem.rows.items()}
    return not any(value_at(each, values) for each in derivatives) and all(
        room[key] == 0 if key in problem.equations else min(room[key], values[key]) == 0
        for key in problem.rows
    )


def _solved(problem: RationalProblem, tight: list[Key], floats: dict[Key, float]) -> Linear:
    """Solve the KKT conditions, given that only these rows have a multiplier."""
    start = dict.fromkeys(problem.unknowns, Fraction(0)) | _multipliers(tight, floats)
    equations = [*problem.stationarity(tight).values(), *(problem.rows[key] for key in tight)]
    loose = [row for key, row in problem.rows.items() if key not in tight]
    both = Polyhedron(start, equations, [*_signs(problem, tight), *loose])
    return dict.fromkeys(problem.rows, Fraction(0)) | both.point(start)


def _with_ties_settled(problem: RationalProblem, one: Linear, floats: dict[Key, float]) -> Optimum:
    """From one solution, find them all, and choose as the fit has.

    The optima are the feasible points that have the same qβ, and leave no room in any row whose
    multiplier is above 0. Every optimum goes with every optimal set of multipliers.
    """
    held = {key for key in problem.rows if one[key] or key in problem.equations}
    curved = [key for key, q in zip(problem.slopes, problem.q, strict=True) if q]
    equations = [{key: Fraction(1), ONE: -one[key]} for key in curved]
    optima = Polyhedron(
        {key: one[key] for key in problem.unknowns},
        equations + [row for key, row in problem.rows.items() if key in held],
        [row for key, row in problem.rows.items() if key not in held],
    )
    least_rho, most_rho = optima.range_of({RHO: Fraction(1)} if RHO in one else {})
    ranges = [_settle(optima, {key: Fraction(1)}, floats) for key in problem.slopes]
    low, high = optima.range_of(problem.intercept)
    # With ρ, each side's edge can move by itself, and goes to the middle of its own range.
    sides = [{RHO: Fraction(-1)}, {RHO: Fraction(1)}] if RHO in one else [{}]
    moves = [_settle(optima, combined((1, problem.intercept), (1, s)), floats) for s in sides]
    values = optima.point(problem.unknowns)
    if problem.is_dual and RHO in one:  # A dual's ρ is no variable, so both edges move together.
        radius = min((most - least) / 2 for least, most in moves)
        low, high = values[BETA0] - radius, values[BETA0] + radius

    tight = [key for key, row in problem.rows.items() if value_at(row, values) == 0]
    at_the_optimum = [
        combined(*((c, {ONE: values[k]} if k in values else {k: 1}) for k, c in each.items()))
        for each in problem.stationarity(tight).values()
    ]
    duals = Polyhedron(_multipliers(tight, floats), at_the_optimum, _signs(problem, tight))
    values |= dict.fromkeys(problem.rows, Fraction(0)) | duals.point(tight)
    require(meets_the_conditions(problem, values), UNPROVED)

    def is_fixed(i: int) -> bool:
        least, most = duals.range_of({k: c for k, c in problem.dual_coef(i).items() if k in tight})
        return least == most

    is_beta_unique = all(least == most for least, most in ranges)
    is_alpha_unique = all(map(is_fixed, range(len(problem.y))))
    return Optimum(values, (low, high), least_rho == most_rho, is_beta_unique, is_alpha_unique)


def _signs(problem: RationalProblem, multipliers: list[Key]) -> list[Linear]:
    return [{key: Fraction(1)} for key in multipliers if key not in problem.equations]


def _multipliers(tight: list[Key], floats: dict[Key, float]) -> Linear:
    """Start each α at the fit's, where that is plainly a fraction. They come last, to keep it."""
    noise = SAME_CHOICE * max((abs(v) for key, v in floats.items() if key[0] == ALPHA), default=0)
    ordered = sorted(tight, key=lambda key: (key[0] == ALPHA, key[0] != MU))
    return {key: simple_fraction(floats.get(key, 0.0), noise) or Fraction(0) for key in ordered}


def _settle(optima: Polyhedron, function: Linear, floats: dict[Key, float]) -> tuple[End, End]:
    """Fix a function at the fit's value if that is a plain one, or else at its range's middle.

    For a coefficient, which no convention settles, a simple fraction stands in for the middle.
    """
    low, high = optima.range_of(function)
    if low < high:
        fitted = sum(float(c) * floats[key] for key, c in function.items())
        ends = [end for end in (low, high) if isinstance(end, Fraction)]
        middle = sum(ends, Fraction(0)) / max(len(ends), 1)
        noise = SAME_CHOICE * max(abs(fitted), *(abs(float(end)) for end in ends), 0.0)
        plain = [middle, *ends, simple_fraction(fitted, noise)]
        near = (v for v in plain if v is not None and abs(v - fitted) <= noise and low <= v <= high)
        tidy = (middle.limit_denominator(2**k) for k in itertools.count())
        simple = next(v for v in tidy if low <= v <= high)
        other = middle if function.keys() & {BETA0, RHO} else simple
        optima.fix(function, next(near, other))
    return low, high


def _suggested(problem: RationalProblem, fit: Fit) -> tuple[dict[Key, float], dict[Key, float]]:
    """Put a fit on the program's scale. Return its values, and each row's relative room."""
    n, edge = len(problem.y), problem.edge or {}
    dual_coef = np.nan_to_num(fit.alpha) * (fit.data.y if problem.kind == CLASSIFIER else 1.0)
    level = getattr(fit, "level", getattr(fit, "epsilon", 0.0))
    scale = 1 / level if problem.squared_radius else 1.0
    if problem.is_dual and problem.kind == CLASSIFIER and RHO in edge:
        # The fit has its margins at ±1, where the program's are at ±ρ and its α have this total.
        scale = level = float(-problem.cost[RHO]) / np.abs(dual_coef).sum()
    shift = float(edge.get(ONE, 0)) if problem.kind == DETECTOR else 0.0
    f = scale * fit.f(np.asarray(fit.data.X)) + shift

    floats = {ONE: 1.0, RHO: level, BETA0: scale * fit.beta0 + shift}
    beta = scale * fit.beta if problem.kernel is None else np.zeros(len(problem.q))
    for key, value in zip(problem.slopes, beta, strict=True):
        floats[key], floats[SIZE, key[1]] = value, abs(value)
    room, size = {}, float(np.abs(f).max()) + abs(level) or 1.0
    for k, sign in enumerate(problem.sign):
        target = sum(float(c) * floats[key] for key, c in problem.target(k).items())
        residual = target - sign * f[k % n]
        floats[ALPHA, k] = scale * max(sign * dual_coef[k % n], 0.0)
        floats[SLACK, k] = max(residual, 0.0)
        room[ALPHA, k], room[MU, k] = -residual / size, residual / size
    for key in problem.rows.keys() - room.keys():
        row = problem.rows[key]
        reach = max(size, float(np.abs(beta).max()))
        terms = sum(abs(float(c)) * (1.0 if k == ONE else reach) for k, c in row.items())
        room[key] = math.fsum(float(c) * floats[k] for k, c in row.items()) / terms
    return floats, room
