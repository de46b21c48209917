"""The right problem for a case, and the problem that each listed mistake would solve."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from svmforms import kernels
from svmforms.grading.assignment import BUDGET, HARD, Assignment
from svmforms.grading.cases import Case
from svmforms.grading.problems import Dual, Primal, Problem

#: The names of the mistakes made, and the problem that results.
Variant = tuple[tuple[str, ...], Problem]


def right_problem(assignment: Assignment, case: Case, **changed: float) -> Problem:
    """Return the problem as the course states it, with any arguments changed."""
    X, y, name, given = case.X, case.y, assignment.formulation, case.arguments | changed
    each = 1 / len(y) if assignment["loss"] == "mean" else 1.0
    half = 0.5 if assignment["half"] else 1.0
    if assignment.is_dual:
        return Dual(case.kernel(X, X), y, given["C"] * each, given.get("epsilon"))
    if name in HARD:
        return Primal(X, y, ridge=1, limit=0, slack="shared")
    if name in BUDGET:
        return Primal(X, y, ridge=1, limit=given["L"] / each)
    if name == "soft_margin":
        return Primal(X, y, ridge=half, cost=given["C"] * each)
    lam, r = given["lam"], given.get("l1_ratio", float(name == "hinge_lasso"))
    return Primal(X, y, lam * (1 - r) * half, lam * r, cost=each, epsilon=given.get("epsilon"))


def wrong_problems(assignment: Assignment, case: Case) -> list[Variant]:
    """Return the near misses, in the same order for every case, with the commoner ones first."""
    right = right_problem(assignment, case)
    if isinstance(right, Dual):
        found = _of_a_dual(assignment, case, right)
    else:
        found = _of_a_primal(assignment, case, right)
    for name in {"C", "lam"} & case.arguments.keys():
        inverted = right_problem(assignment, case, **{name: 1 / case.arguments[name]})
        found.append((("parameter-inverted",), inverted))
    if right.epsilon is not None:
        found += [(("tube-width",), replace(right, epsilon=k * right.epsilon)) for k in (0.5, 2)]
    else:
        found.append((("zero-one-labels",), replace(right, y=(case.y + 1) / 2)))
    return found


def _averaging(assignment: Assignment, case: Case) -> tuple[str, float]:
    """Return the mistake about the loss's sum, and the factor that it puts on the loss."""
    if assignment["loss"] == "mean":
        return "summed-slack", len(case.y)
    return "mean-slack", 1 / len(case.y)


def _of_a_primal(assignment: Assignment, case: Case, right: Primal) -> list[Variant]:
    found: list[Variant] = []

    def add(*names: str, **fields: Any) -> None:
        found.append((names, replace(right, **fields)))

    averaging, factor = _averaging(assignment, case)
    halving, ridge = (
        ("missing-half", 2 * right.ridge) if assignment["half"] else ("extra-half", right.ridge / 2)
    )
    if right.limit is None:
        add(averaging, cost=right.cost * factor)
        if right.ridge:
            add(halving, ridge=ridge)
            add(halving, averaging, ridge=ridge, cost=right.cost * factor)
            for k in 1, 2:
                add("unsquared-norm", ridge=0, length=k * right.ridge)
        for share in 1, 0.5:
            add("squared-hinge", slack="squared", cost=share * right.cost)
        for k in 1, len(case.y):
            add("shared-slack", slack="shared", cost=k * right.cost)
        total = right.lasso + 2 * right.ridge
        others: list[tuple[float, float, float]] = (
            [(0, total, 0), (0, total / 2, 0)] if right.ridge else [(0, 0, total)]
        )
        others += [(total / 2, 0, 0), (total, 0, 0)] if right.lasso else []
        others += [(right.lasso / 2, 2 * right.ridge, 0)] if right.lasso and right.ridge else []
        for weights in others:
            add("wrong-penalty", **dict(zip(("ridge", "lasso", "length"), weights, strict=True)))
    else:
        add("wrong-penalty", ridge=0, lasso=1)
    add("penalized-intercept", intercept="penalized")
    add("no-intercept", intercept="absent")
    if assignment.classify:
        add("zero-margin", margin=0)
        add("broadcast-labels", broadcast=True)
    if right.limit != 0:
        add("negative-slack", slack="negative")
    if right.limit:
        add("squared-hinge", slack="squared")
        add(averaging, limit=right.limit / factor)
        add("shared-slack", slack="shared")
    return found


def _of_a_dual(assignment: Assignment, case: Case, right: Dual) -> list[Variant]:
    averaging, factor = _averaging(assignment, case)
    changes: list[tuple[str, dict[str, Any]]] = [
        ("missing-upper-bound", {"C": np.inf}),
        ("missing-equality", {"balanced": False}),
        ("missing-half", {"half": 1.0}),
        (averaging, {"C": right.C * factor}),
    ]
    if assignment.classify:
        changes.append(("missing-label-product", {"label_product": False}))
    if {"kernel", "gamma"} & case.arguments.keys():
        gamma = getattr(case.kernel, "gamma", None)
        for factor, power in (0.5, 2), (1, 2), (0.5, 1), (1, 1):
            K = right.K if gamma is None else kernels.rbf(factor / gamma**power)(case.X, case.X)
            changes.append(("gamma-as-sigma", {"K": K}))
    return [((name,), replace(right, **fields)) for name, fields in changes]
