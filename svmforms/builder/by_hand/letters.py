"""The letter for each part of the common form: the author's own, wherever the problem has one."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from svmforms.inputs.arrays import Indices, Vector
from svmforms.reading.comparisons import common_value
from svmforms.reading.notation.symbols import CUSTOMARY, customary, symbol
from svmforms.solving.exact.numbers import meant
from svmforms.solving.reduction import DualReduction, PrimalReduction, Reduction

#: The usual letters, each with a second choice. In regression, the starred ones push f up, as in
#: `svr_dual`. The last four are a lasso's slope, a cost, a target and a kernel's features.
USUAL = {
    "beta": "w", "beta0": "b", "e": "xi", "e_star": "xi_star", "alpha": "a", "alpha_star": "a_star",
    "mu": "eta", "mu_star": "eta_star", "gamma": "kappa", "rho": "r", "epsilon": "delta",
    "s": "sigma", "c": "u", "h": "m", "phi": "psi",
}  # fmt: skip


class Letters(NamedTuple):
    """Names, by the `USUAL` ones."""

    wanted: dict[str, str]  # the author's, or else the usual one
    distinct: dict[str, str]  # the same, unless the problem has another use for that name
    multiples: dict[str, tuple[Fraction, str]]  # where it is a multiple of the author's variable
    intercept_factor: Fraction  # −1 if f is w·x − b. Then "beta0" is named b, and is no multiple.


def letters_of(
    reduction: Reduction, renamed: Mapping[str, str], parameters: Iterable[str]
) -> Letters:
    """Name each part of the common form."""
    outline, own, multiples = reduction.form.outline, {}, {}
    for role, (columns, factors) in _columns(reduction).items():
        for variable, place in zip(outline.variables, outline.places, strict=True):
            if np.array_equal(columns, place) and (factor := common_value(factors)):
                if factor == 1:
                    own[role] = variable.name()
                else:
                    multiples[role] = meant(factor, "a factor", 1e-13 * factor), variable.name()
    intercept_factor = Fraction(1)
    if "beta0" in multiples:
        intercept_factor, own["beta0"] = multiples.pop("beta0")
    others = {*parameters, *(variable.name() for variable in outline.variables)}
    taken = {customary(name) for name in others}
    wanted = {role: own.get(role) or renamed.get(role, role) for role in USUAL}
    distinct = {}
    for role, second in USUAL.items():
        name = wanted[role]
        if role not in own:
            choices = name, second, *(name + "'" * k for k in range(1, len(taken) + 2))
            name = next(each for each in choices if symbol(each).text not in taken)
        distinct[role] = CUSTOMARY.get(name, name)
        taken.add(symbol(name).text)
    return Letters(wanted, distinct, multiples, intercept_factor)


def _columns(reduction: Reduction) -> dict[str, tuple[Indices, Vector]]:
    """Return where each part is in the outline's x, and what multiple it is of what is there."""
    n = len(reduction.form.y)
    runs = {"": slice(n)} if len(reduction.sign) == n else {"_star": slice(n), "": slice(n, None)}
    if isinstance(reduction, DualReduction):
        sides, order = reduction.form.sides, np.argsort(reduction.rows)
        if reduction.per_alpha is None or len(set(sides.column)) < len(sides.column):
            return {}
        factor = sides.weight[order] / reduction.per_alpha
        return {f"alpha{s}": (sides.column[order][run], factor[run]) for s, run in runs.items()}
    assert isinstance(reduction, PrimalReduction)
    form, order, found = reduction.form, reduction.order, {}
    if not form.intercept.constant.any():
        found["beta0"] = form.intercept.columns.ravel(), form.intercept.weights.ravel()
    if form.signs is None:
        found["beta"] = form.slopes.columns.ravel(), form.slopes.weights.ravel()
    if reduction.level and not reduction.edge:
        role, sign = ("rho", 1) if len(runs) == 1 else ("epsilon", -1)
        found[role] = np.array(reduction.level[:1]), sign * np.array(reduction.level[1:])
    slack, factor = form.slack[order], (form.slack_weight / abs(form.comparisons.scale))[order]
    if not reduction.margin and len(set(slack)) == len(slack):
        found |= {f"e{star}": (slack[run], factor[run]) for star, run in runs.items()}
    return found
