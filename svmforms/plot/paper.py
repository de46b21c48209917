"""What a picture needs for work by hand: squared paper, the points' numbers, and the arrow β."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator, MultipleLocator
from numpy.typing import ArrayLike

from svmforms.plot import style
from svmforms.plot.levels import Straight
from svmforms.plot.view import View

#: The squares have a side of 1, unless that would put more than this many across.
MOST_SQUARES = 20

#: β is drawn at its true length if that is between these shares of the frame.
SHORTEST, LONGEST = 0.05, 0.75


def draw_paper(ax: Axes, view: View) -> None:
    """Rule the panel, and write each point's number from 1 beside it."""
    spans = np.ptp(view.limits, axis=0)
    is_even = view.rows is None and view.unit[0] == view.unit[1]
    for k, axis in enumerate([ax.xaxis, ax.yaxis][: 2 if view.rows is None else 1]):
        span = spans.max() if is_even else spans[k]
        ticks = MaxNLocator(MOST_SQUARES, steps=[1, 2, 5, 10]).tick_values(0, span)
        step = ticks[1] - ticks[0]
        axis.set_major_locator(MultipleLocator(max(step, 1) if span > 1 else step))
        axis.grid(True, color="#C8C8C8", linewidth=0.6)
    ax.set_axisbelow(True)
    numbers: dict[tuple[float, float], list[str]] = {}
    for number, (u, v) in enumerate(view.points, 1):
        numbers.setdefault((u, v), []).append(str(number))
    for place, together in numbers.items():
        _write(ax, ", ".join(together), place, (6, 5))


def draw_beta(ax: Axes, levels: Straight) -> None:
    """Draw β from the hyperplane, as near the middle of the frame as it will fit."""
    view, unit = levels.view, levels.view.unit
    beta = levels.slope * unit**2
    share = np.abs(beta / np.ptp(view.limits, axis=0)).max()
    start = view.limits.mean(axis=0) - levels.height * beta / (levels.slope @ beta)
    along = np.array([-beta[1] / unit[1], beta[0] / unit[0]]) * unit / share
    starts = start + np.outer(sorted(np.linspace(-0.5, 0.5, 21), key=abs), along)
    choices = [(beta, "β")] * bool(SHORTEST <= share <= LONGEST)
    for arrow, name in [*choices, (0.15 * beta / share, "β (not to scale)")]:
        for tail in starts:
            ends = (np.array([tail, tail + arrow]) - view.limits[0]) / np.ptp(view.limits, axis=0)
            if ((ends > 0.05) & (ends < 0.95)).all():
                look = {"arrowstyle": "-|>", "color": style.INK, "shrinkA": 0, "shrinkB": 0}
                ax.annotate("", tail + arrow, tail, arrowprops=look | {"linewidth": 1.6}, zorder=5)
                _write(ax, name, tail + arrow, np.where(arrow < 0, -1, 1) * 3)
                return


def _write(ax: Axes, words: str, place: ArrayLike, offset: ArrayLike) -> None:
    """Write words away from a place, with a white edge that keeps them clear of any line."""
    (u, v), (right, up) = np.asarray(place), np.asarray(offset)
    sides: style.Look = {
        "ha": "left" if right > 0 else "right",
        "va": "bottom" if up > 0 else "top",
    }
    look: style.Look = sides | {"path_effects": [withStroke(linewidth=3, foreground="white")]}
    ax.annotate(words, (u, v), (right, up), textcoords="offset points", zorder=6, **look)
