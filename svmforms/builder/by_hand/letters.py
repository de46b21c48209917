"""The letter for each part of the common form: the author's own, wherever the problem has one."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import numpy as np

from svmforms.inputs.arrays import Indices, Vector
from svmforms.reading.notation.symbols import CUSTOMARY, symbol
from svmforms.solving.reduction import DualReduction, PrimalReduction, Reduction

#: In regression the starred letters are those of the rows that push f up, as in `svr_dual`.
USUAL = (
    "beta", "beta0", "e", "e_star", "alpha", "alpha_star", "mu", "mu_star", "gamma", "rho",
    "epsilon",
)  # fmt: skip


def letters_of(
    reduction: Reduction, renamed: Mapping[str, str], parameters: Iterable[str]
) -> dict[str, str]:
    """Return a name for each of the `USUAL` ones. No other thing in the problem has that name."""
    outline, own = reduction.form.outline, {}
    for role, (columns, factor) in _columns(reduction).items():
        for variable, place in zip(outline.variables, outline.places, strict=True):
            if np.array_equal(columns, place) and np.allclose(factor, 1):
                own[role] = variable.name()
    # These are the letters' usual meanings too, though on another scale or as a hidden part.
    shared = {renamed.get(name, name) for name in ("epsilon", "alpha")}
    others = {*parameters, *(variable.name() for variable in outline.variables)} - shared
    taken = {symbol(CUSTOMARY.get(name, name)).text for name in others}
    letters = {}
    for role in USUAL:
        name = own.get(role) or renamed.get(role, role)
        while role not in own and symbol(name).text in taken:
            name += "'"
        letters[role] = CUSTOMARY.get(name, name)
        taken.add(symbol(name).text)
    return letters


def _columns(reduction: Reduction) -> dict[str, tuple[Indices, Vector]]:
    """Return where each part is in the outline's x, and what multiple it is of what is there."""
    n = len(reduction.form.y)
    runs = {"": slice(n)} if len(reduction.sign) == n else {"_star": slice(n), "": slice(n, None)}
    if isinstance(reduction, DualReduction):
        sides, order = reduction.form.sides, np.argsort(reduction.rows)
        factor = sides.weight[order] / (reduction.per_alpha or np.nan)
        return {f"alpha{s}": (sides.column[order][run], factor[run]) for s, run in runs.items()}
    assert isinstance(reduction, PrimalReduction)
    form, order = reduction.form, reduction.order
    found = {"beta0": (form.intercept.columns.ravel(), form.intercept.weights)}
    if form.signs is None:
        found["beta"] = form.slopes.columns.ravel(), form.slopes.weights
    if reduction.level:
        role = "rho" if len(runs) == 1 else "epsilon"
        found[role] = np.array(reduction.level[:1]), np.abs(reduction.level[1:])
    slack, factor = form.slack[order], (form.slack_weight / abs(form.comparisons.scale))[order]
    if not reduction.margin and len(set(slack)) == len(slack):
        found |= {f"e{star}": (slack[run], factor[run]) for star, run in runs.items()}
    return found
