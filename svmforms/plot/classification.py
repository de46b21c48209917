"""One classifier: its hyperplane, margins, support vectors and slack."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D

from svmforms.arrays import Labels, Matrix, Vector
from svmforms.dataset import Dataset
from svmforms.fit import INSIDE, MISCLASSIFIED, ON, OUTSIDE, ClassifierFit, Fit
from svmforms.formulation import Formulation
from svmforms.parameters import title
from svmforms.plot import style
from svmforms.plot.view import View, view_of


def boundary(fit: Fit | Formulation, *, ax: Axes | None = None, legend: bool = True) -> Axes:
    """Draw a classifier's hyperplane, margins, support vectors and slack.

    The axes are in the user's units, with the aspect of the space in which the margin is
    measured, so that right angles look right. More than two features are projected onto β and
    one direction across it, which keeps every distance from the hyperplane true.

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
    >>> ax = sf.plot.boundary(sf.soft_margin(*sf.datasets.overlapping(), C=1).solve())
    >>> ax.get_xlabel()
    'x1'
    """
    classifier = style.solved(fit, ClassifierFit)
    axes = style.new_axes(ax)
    entries = draw_boundary(axes, classifier)
    if legend:
        style.panel_legend(axes, entries, beside=ax is None)
    return axes


def draw_boundary(ax: Axes, fit: ClassifierFit) -> dict[str, Any]:
    """Draw one panel, and return the entries of its legend."""
    data = fit._data
    f = fit._f(data.X)
    view = view_of(data, fit.beta[None], f.mean())
    slope = (fit.beta / data.x_scaling.sd) @ view.axes.T
    limits = view.limits()
    lines: dict[str, Any] = {}
    if fit.beta.any():
        height = fit.decision_function(view.features(limits.mean(axis=0)[None]))[0]
        low, middle, high = (
            view.level_line(height - k * fit._level, slope, limits) for k in (-1, 0, 1)
        )
        ax.fill(*np.vstack([low, high[::-1]]).T, color=style.BAND, linewidth=0, zorder=0)
        (lines["hyperplane"],) = ax.plot(*middle.T, label="hyperplane", **style.CENTRE_LINE)
        for edge in (low, high):
            (lines["margins"],) = ax.plot(*edge.T, label="margin", **style.EDGE_LINE)
        if abs(height) > np.abs(slope) @ np.ptp(limits, axis=0) / 2:
            lines["hyperplane (out of view)"] = lines.pop("hyperplane")
        lines |= _draw_slack(ax, view, fit, slope)

    entries = draw_classes(ax, view.points, data, fit._roles())
    size = style.point_size(len(f))
    rings = ax.scatter(
        *view.points[fit.support].T, s=4.2 * size, label="support vector", **style.RING
    )
    width = f"M = {fit.margin:.4g}" if fit.beta.any() else "β = 0: no hyperplane"
    view.frame(ax, limits, heading(fit, width))
    return entries | {"support vector": rings} | lines


def heading(fit: Fit, measure: str) -> str:
    """Return a panel's title."""
    count = f"{len(fit.support)} support vector{'s' * (len(fit.support) != 1)}"
    doubt = "" if fit.certificate.ok else ", NOT certified"
    return f"{title(fit.name, fit.parameters)}\n{measure}, {count}{doubt}"


def draw_classes(
    ax: Axes, points: Matrix, data: Dataset, roles: Labels | None = None
) -> dict[str, Any]:
    """Draw the points. Shape and colour give the class, and the fill gives the role."""
    assert data.classes is not None
    size = style.point_size(len(points))
    roles = np.full(len(points), OUTSIDE) if roles is None else roles
    entries: dict[str, Any] = {}
    for k, name in enumerate(data.classes.tolist()):
        colour, marker = style.COLOURS[k], style.MARKERS[k]
        for role, look in _looks(colour).items():
            chosen = points[(data.target == name) & (roles == role)]
            if len(chosen):
                ax.scatter(*chosen.T, s=size, marker=marker, zorder=3, label=role, **look)
        key = f"{data.target_name} = {name}"
        entries[key] = Line2D([], [], linestyle="", marker=marker, color=colour, markersize=7)

    for role in (ON, INSIDE):
        if role in roles:
            look = _looks(style.GREY)[role]
            entries[role] = Line2D(
                [], [], linestyle="", marker="o", markersize=7, markeredgewidth=1.4,
                markerfacecolor=look["facecolors"], markeredgecolor=look["edgecolors"],
            )  # fmt: skip
    if MISCLASSIFIED in roles:
        wrong = points[roles == MISCLASSIFIED]
        entries[MISCLASSIFIED] = ax.scatter(
            *wrong.T, s=1.9 * size, marker="x", color=style.INK, linewidths=1.4, zorder=3.5
        )
    return entries


def _looks(colour: str) -> dict[str, dict[str, Any]]:
    return {
        OUTSIDE: {"facecolors": to_rgba(colour, 0.7), "edgecolors": "none"},
        ON: {"facecolors": style.INK, "edgecolors": colour, "linewidths": 1.2},
        INSIDE: {"facecolors": "white", "edgecolors": colour, "linewidths": 1.5},
        MISCLASSIFIED: {"facecolors": colour, "edgecolors": colour, "linewidths": 1.5},
    }


def _draw_slack(ax: Axes, view: View, fit: ClassifierFit, slope: Vector) -> dict[str, Any]:
    """Join each point that has slack to its own margin, by the shortest way."""
    chosen = fit.slack > 0
    if not chosen.any():
        return {}
    per_unit_of_f = slope * view.unit**2 / np.sum((slope * view.unit) ** 2)
    start = view.points[chosen]
    end = start + np.outer((fit.slack * fit._data.y * fit._level)[chosen], per_unit_of_f)
    segments = LineCollection(
        list(np.stack([start, end], axis=1)), label="slack", **style.SLACK_LINE
    )
    return {"slack": ax.add_collection(segments, autolim=False)}
