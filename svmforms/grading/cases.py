"""Seeded data sets and parameter values, on which each listed mistake changes the answer.

The classes are uneven and lie away from the origin, so that the intercept matters. No parameter
is near 1. The first case is repeated with each parameter changed, and then with other data, to
show what an answer ignores. The rest have more features, and in the last no classes overlap.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from svmforms import kernels
from svmforms.errors import SVMFormsError
from svmforms.grading.assignment import BUDGET, HARD, Assignment
from svmforms.inputs.arrays import Matrix, Vector
from svmforms.results.fit import Fit

#: For each parameter, the middle of its draws: in the first case, when changed, and in the last.
VALUES = {
    "C": (0.06, 0.35, 3.0),
    "lam": (7.0, 2.2, 0.15),
    "l1_ratio": (0.25, 0.75, 0.35),
    "epsilon": (0.7, 0.15, 0.35),
    "gamma": (0.3, 2.0, 0.15),
}
RADIAL_COSTS = (0.4, 2.5, 4.0)
REGRESSION_PENALTIES = (18.0, 4.0, 0.4)

#: The larger class's share of the points. Uneven classes make the intercept matter.
MAJORITY_SHARE = 0.62
#: Under a budget, an f that varies by fewer margins than this is lost in a solver's tolerance.
LEAST_SPREAD = 0.15
#: Between these shares of the largest α, any usual threshold finds an α to be off its bounds.
CLEAR_OF_ZERO, CLEAR_OF_BOUND = 0.02, 0.9
#: With ‖β‖ or |β₀| below these, on a margin of 1, a mistake in it would hardly move f.
LEAST_SLOPE, LEAST_INTERCEPT = 0.2, 0.5
#: A changed parameter must move f by this share of its spread: four times what the grader allows.
LEAST_CHANGE = 0.04

#: A case before it is solved: X and y, the parameters, and what differs from the first case.
Plan = tuple[tuple[Matrix, Vector], dict[str, Any], str | None]


@dataclass(frozen=True)
class Case:
    """One call of the student's function, with its exact answer."""

    X: Matrix
    y: Vector
    arguments: dict[str, Any]  # as the student's function gets them
    changed: str | None  # from the first case: a parameter, "data", or None
    optimum: Fit

    @property
    def plane(self) -> Vector:
        """The optimal (β₀, β), with a classifier's margins at ±1."""
        fit = self.optimum
        return np.r_[fit.beta0, fit.beta] / getattr(fit, "level", 1.0)

    @property
    def kernel(self) -> Callable[[Matrix, Matrix], Matrix]:
        """The kernel of a dual."""
        if "gamma" in self.arguments:
            return kernels.rbf(self.arguments["gamma"])
        return self.arguments.get("kernel", kernels.linear())


def draw_cases(assignment: Assignment, mode: str, rng: np.random.Generator) -> list[Case]:
    """Draw until every case is a telling one."""
    names = assignment.parameters(mode)
    n = 30 if assignment.is_dual else 50
    while True:
        data = _data(assignment, rng, n, 2, majority=-1)
        values = _values(assignment, names, rng, data, 0)
        others = _values(assignment, names, rng, data, 1)
        plans: list[Plan] = [
            (data, values, None),
            *((data, values | {k: others[k]}, k) for k in names),
        ]
        cases = _solve_all(assignment, plans)
        if cases and all(_differ(cases[0], case) for case in cases[1:]):
            break

    # Some mistakes part ways only with more features, or in other units. For a hard margin
    # those are tiny, which a soft margin with an ordinary C gives up on.
    shapes = [(n, 2, 1.0, False), (n - 7, 4, 1.0, True)]
    if not assignment.is_dual:
        shapes.insert(1, (n, 5, 0.1 if assignment.formulation in HARD else 2.0, False))
    for rows, p, unit, apart in shapes:
        more: list[Case] = []
        while not more:
            X, y = _data(assignment, rng, rows, p, majority=1, apart=apart)
            values = _values(assignment, names, rng, (X, y), 2) if apart else values
            more = _solve_all(assignment, [((unit * X, y), values, "data" if p == 2 else None)])
        cases += more
    return cases


def _data(
    assignment: Assignment,
    rng: np.random.Generator,
    n: int,
    p: int,
    majority: int,
    apart: bool = False,
) -> tuple[Matrix, Vector]:
    # Unequal entries, as along a diagonal the lasso and the ridge pull the same way.
    normal = rng.choice([-1, 1], p) * rng.permutation(np.linspace(0.25, 1, p))
    normal /= np.linalg.norm(normal)
    X = rng.normal(size=(n, p))
    if not assignment.classify:
        noise = rng.exponential(size=n)  # Skewed, so that the width of the tube moves the fit.
        return X + 1, X @ normal * (3 if apart else 1.5) + noise + majority * rng.uniform(7, 8)
    y = rng.permutation(np.where(np.arange(n) < MAJORITY_SHARE * n, majority, -majority)).astype(
        float
    )
    across = rng.normal(1.0, 1.0, n)
    gap, shift = rng.uniform(0.5, 0.8), rng.choice([-1, 1]) * rng.uniform(1.8, 2.4)
    if apart or assignment.formulation in HARD:
        across = gap + np.abs(across)
    if apart and assignment.formulation in HARD:  # Some hyperplane through the origin will do.
        shift = 0.9 * gap * np.sign(shift)
    elif assignment.formulation in HARD:  # Shift sideways too, or |β₀| would mimic ‖β‖₁.
        X += 2 * rng.normal(size=p)
    return X + np.outer(y * across + shift - X @ normal, normal), y


def _values(
    assignment: Assignment,
    names: list[str],
    rng: np.random.Generator,
    data: tuple[Matrix, Vector],
    which: int,
) -> dict[str, Any]:
    """Draw the parameters in svmforms' own conventions."""

    def draw(middle: float) -> float:
        return float(f"{middle * rng.uniform(0.85, 1.15):.3g}")

    values: dict[str, Any] = {name: draw(VALUES[name][which]) for name in names if name in VALUES}
    if "kernel" in names:
        values["kernel"] = (
            kernels.linear() if which == 1 else kernels.rbf(draw(VALUES["gamma"][which]))
        )
    if {"kernel", "gamma"} & set(names):
        values["C"] = draw(RADIAL_COSTS[which])
    if assignment.formulation == "svr":
        values["lam"] = draw(REGRESSION_PENALTIES[which])
    if assignment.formulation in BUDGET:
        values["L"] = draw(len(data[1]) * (0.55, 0.66, 0.08)[which])
    return values


def _solve_all(assignment: Assignment, plans: list[Plan]) -> list[Case]:
    """Return the cases, or none if one of them would hide a mistake or trip a right answer."""
    cases = []
    for (X, y), values, changed in plans:
        ours = dict(values)
        if "gamma" in ours:
            ours["kernel"] = kernels.rbf(ours.pop("gamma"))
        # Whole labels, so that a picture's legend says y = -1 and not y = -1.0.
        target = y.astype(int) if assignment.classify else y
        try:
            fit = assignment.builder(X, target, **ours).solve()
        except SVMFormsError:
            return []
        if not _is_fair(assignment, fit) or (changed is None and not _is_telling(assignment, fit)):
            return []
        cases.append(Case(X, y, _in_conventions(assignment, values, len(y)), changed, fit))
    return cases


def _is_fair(assignment: Assignment, fit: Fit) -> bool:
    """Say whether a right answer can be expected to find this optimum.

    Many find β₀ from an α that lies clearly between its bounds. A budget near the top of its
    range leaves a β so small that a solver's default tolerance swallows it.
    """
    if assignment.formulation in ("hinge_lasso", "hinge_elastic_net", *HARD):
        return True
    spread = np.std(fit.f(fit.data.X)) / getattr(fit, "level", 1.0)
    if assignment.formulation in BUDGET and spread < LEAST_SPREAD:
        return False
    share = np.abs(fit.alpha[fit.overshoot == 0]) / np.abs(fit.alpha).max()
    return len(share) > 0 and bool(CLEAR_OF_ZERO < share.min() < CLEAR_OF_BOUND)


def _is_telling(assignment: Assignment, fit: Fit) -> bool:
    """Say whether a mistake in the slope, the intercept or the objective would show."""
    if not hasattr(fit, "beta"):
        return True
    level = getattr(fit, "level", 1.0)
    if np.linalg.norm(fit.beta) < LEAST_SLOPE * level or abs(fit.beta0) < LEAST_INTERCEPT * level:
        return False
    # With p + 1 points on the margin they alone fix the hyperplane, whatever the objective is.
    is_vertex = np.sum(fit.overshoot == 0) > np.count_nonzero(fit.beta)
    return not is_vertex or assignment.formulation == "hinge_lasso"


def _differ(first: Case, other: Case) -> bool:
    f, g = (c.optimum.f(c.X) / getattr(c.optimum, "level", 1) for c in (first, other))
    return bool(np.sqrt(np.mean((f - g) ** 2)) > LEAST_CHANGE * np.std(f))


def _in_conventions(assignment: Assignment, values: dict[str, Any], n: int) -> dict[str, Any]:
    """Return the values at which the course's form of the problem has the same answer."""
    values = dict(values)
    loss, ridge = (n if assignment["loss"] == "mean" else 1), (1 if assignment["half"] else 2)
    if "C" in values:
        values["C"] *= loss * ridge
    if "L" in values:
        values["L"] /= loss
    if "lam" in values:
        r = values.get("l1_ratio", float(assignment.formulation == "hinge_lasso"))
        total = r + (1 - r) / ridge
        values["lam"] *= total / loss
        if "l1_ratio" in values:
            values["l1_ratio"] = r / total
    return values
