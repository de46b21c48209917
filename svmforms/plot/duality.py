"""The KKT conditions, point by point."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes

from svmforms.builder.formulation import Formulation
from svmforms.errors import InputError
from svmforms.inputs.parameters import title
from svmforms.plot import style
from svmforms.plot.points import draw_classes, support_count
from svmforms.results.fit import ClassifierFit, Fit

#: Multipliers this close, relatively, share one bound. A label's four digits cannot part them.
SAME_BOUND = 1e-6


def multipliers(fit: Fit | Formulation, *, ax: Axes | None = None, legend: bool = True) -> Axes:
    """Draw each point's multiplier α against yf, on the scale where the margin is at yf = 1.

    Under the hinge loss the KKT conditions make a step: α is at its bound inside the margin,
    0 outside it, and between the two only on it.

    Parameters
    ----------
    fit : ClassifierFit or Formulation
    ax : Axes, optional
        Where to draw. By default a new figure.
    legend : bool
        Whether to add the legend.

    Returns
    -------
    Axes

    Examples
    --------
    >>> ax = sf.plot.multipliers(sf.svc_dual(*sf.datasets.overlapping(), C=0.5))
    >>> [line.get_label() for line in ax.lines]
    ['margin', 'bound, α = 0.5']
    """
    solved = style.solved(fit, ClassifierFit)
    if np.isnan(solved.alpha).any():
        raise InputError(
            f"The multipliers of {solved.name} cannot be told apart by point. "
            "Draw it with sf.plot.boundary."
        )
    data, axes = solved.data, style.new_axes(ax, (8.6, 5))
    margins = data.y * solved.f(data.X) / (solved.level or 1)
    entries = draw_classes(axes, np.column_stack([margins, solved.alpha]), data, solved.roles)
    if solved.level:
        entries["margin"] = axes.axvline(1, label="margin", **style.EDGE_LINE)

    # Weights, or a smooth loss, give the points with slack no common bound.
    pressed = solved.alpha[solved.slack > 0]
    if len(pressed) and np.allclose(pressed, solved.alpha.max(), rtol=SAME_BOUND, atol=0):
        name = f"bound, α = {pressed[0]:.4g}"
        entries[name] = axes.axhline(pressed[0], label=name, **style.SLACK_LINE)

    count = support_count(solved.support, solved.certificate.ok)
    style.label(axes, "y f(x)", "α", f"{title(solved.name, solved.parameters)}\n{count}")
    if legend:
        style.panel_legend(axes, entries, beside=ax is None)
    return axes
