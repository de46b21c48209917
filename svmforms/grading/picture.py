"""A student's answer beside the optimum."""

from __future__ import annotations

import base64
import io
from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from svmforms.grading.attempts import NEGLIGIBLE, Attempt
from svmforms.inputs.arrays import Matrix, Vector
from svmforms.plot import style
from svmforms.plot.levels import Curved, on_grid
from svmforms.plot.points import draw_classes
from svmforms.plot.style import Entries
from svmforms.plot.view import view_of


def draw(attempt: Attempt) -> Figure:
    """Draw two panels. The figure is not pyplot's, so grading opens no window."""
    fit = attempt.case.optimum
    level = getattr(fit, "level", 1.0)
    figure = Figure(figsize=(8.4, 4.4))
    figure.subplots_adjust(left=0.09, right=0.98, top=0.92, bottom=0.21, wspace=0.2)
    functions = {"Your answer": attempt.function(), "The optimum": lambda X: fit.f(X) / level}
    for ax, (title, f) in zip(figure.subplots(1, 2), functions.items(), strict=True):
        entries = (_classifier if attempt.assignment.classify else _regressor)(
            ax, attempt, f, title
        )
    style.add_legend(figure, entries, loc="lower center", ncols=4, frameon=False)
    return figure


def as_image(figure: Figure) -> str:
    """Return an HTML image that holds the figure."""
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=80)
    source = "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()
    return f'<img alt="Your answer beside the optimum" style="max-width: 100%" src="{source}">'


def _classifier(ax: Axes, attempt: Attempt, f: Callable[[Matrix], Vector], title: str) -> Entries:
    data = attempt.case.optimum.data
    if attempt.assignment.is_dual or attempt.best is None:
        view = view_of(data)
    else:  # With more than two features, this plane is at right angles to both hyperplanes.
        at_mean = attempt.optimum[0] + data.X.mean(axis=0) @ attempt.optimum[1:]
        view = view_of(data, np.array([attempt.optimum[1:], attempt.best[1:]]), at_mean)
    levels = Curved(*on_grid(f, view, steps=60))
    entries = draw_classes(ax, view.points, data)
    is_flat = np.ptp(levels.f) <= NEGLIGIBLE
    if not is_flat:
        levels.shade(ax, 1)
        entries["f = 0"] = levels.draw(ax, 0, **style.CENTRE_LINE)
        for edge in -1, 1:
            entries["f = ±1"] = levels.draw(ax, edge, **style.EDGE_LINE)
    if is_flat or not levels.in_sight:
        note = f"f is {levels.f.mean():z.2f} everywhere" if is_flat else "f = 0 is out of view"
        ax.text(0.5, 0.03, note, transform=ax.transAxes, ha="center", bbox={"facecolor": "white"})
    view.frame(ax, title)
    return entries


def _regressor(ax: Axes, attempt: Attempt, f: Callable[[Matrix], Vector], title: str) -> Entries:
    y, epsilon = attempt.case.y, attempt.case.arguments["epsilon"]
    ends = np.array([y.min(), y.max()])
    entries: Entries = {
        "points": ax.scatter(f(attempt.case.X), y, color=style.COLOURS[0], zorder=3)
    }
    (entries["y = f"],) = ax.plot(ends, ends, **style.CENTRE_LINE)
    for edge in -epsilon, epsilon:
        (entries["tube"],) = ax.plot(ends, ends + edge, **style.EDGE_LINE)
    style.label(ax, "f(x)", "y", title)
    return entries
