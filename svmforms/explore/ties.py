"""Choose among the optima of a ν-SVM, so that it matches the panel whose ν it has.

When νn is an even whole number, β is unique but many ρ and β₀ are equally good, and `solve`
returns the middle of them. The soft margin with that ν is one of them, though seldom the middle.

At either end of its range, ν singles out no classifier at all, and `solve` refuses it. Yet every
soft margin with a small enough C has the highest ν, and is one of the optima there.
"""

from __future__ import annotations

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from svmforms.errors import SVMFormsError
from svmforms.explore.equivalence import ROUNDING, setting_in
from svmforms.explore.panels import Result, restricted, solve
from svmforms.reading.primal import Primal
from svmforms.results.fit import ClassifierFit


def matched(result: Result, nu: float, others: dict[int, Result]) -> Result:
    """Return a ν-SVM's result, at the optimum that another panel shows if any does.

    Parameters
    ----------
    result, nu
        What the ν-SVM gave by itself, and its slider's value.
    others : dict
        The results of the panels with the same kernel and basis, by position.
    """
    own = result.equivalents
    for position, other in others.items():
        same = other.equivalents
        if not (same and other.fit) or other.headline:
            continue
        its_nu = setting_in(same, "nu")
        if own and _agree(setting_in(own, "nu"), its_nu) and not _agree(own.L, same.L):
            return replace(result, fit=_pinned(result, other.fit))
        if _agree(nu, its_nu) and any(_agree(nu, end) for end in result.ends):
            return Result(result.formulation, other.fit, lender=position)
    return result


def _agree(one: float, other: float) -> bool:
    return math.isclose(one, other, rel_tol=ROUNDING)


@lru_cache(maxsize=6)  # Each picture asks several times, of up to six panels.
def _pinned(result: Result, model: ClassifierFit) -> ClassifierFit:
    """Solve with ρ and β₀ held at the model's, and keep the answer only if it is as good."""
    fit, formulation = result.fit, result.formulation
    assert fit is not None
    assert formulation is not None
    form = formulation.reading().form
    if not isinstance(form, Primal):
        return fit
    rho = form.outline.expression(form.compared.take(np.array([0])))
    beta0 = form.outline.expression(form.intercept)
    scale = fit.length / model.length
    pins = [rho == scale * model.level, beta0 == scale * model.beta0]
    try:
        pinned = solve(restricted(formulation, pins))
    except SVMFormsError:
        return fit
    if not (pinned.certificate.ok and _agree(pinned.objective, fit.objective)):
        return fit
    return replace(pinned, name=fit.name, equivalents=model.equivalents)
