"""The look that all the pictures share."""

from __future__ import annotations

import textwrap
from typing import Any, TypeVar

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from svmforms.comparison import gather
from svmforms.errors import InputError
from svmforms.fit import ClassifierFit, Fit

# Okabe and Ito's colours, which colour-blind readers can tell apart. Shape, fill or dashes
# always repeat what colour says, for grey print.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#000000", "#999999")
MARKERS = ("o", "^", "s", "D", "v", "P", "<", "p")
DASHES = ("-", (0, (5, 2)), (0, (1, 1.5)), (0, (6, 2, 1, 2)), (0, (3, 4)), (0, (8, 2, 1, 2, 1, 2)))
HATCHES = ("", "///", "...", "xxx", "\\\\\\", "---", "ooo", "+++")
INK, GREY, BAND = "#111111", "#555555", "#EDEDED"

CENTRE_LINE: dict[str, Any] = {"color": INK, "linewidth": 2.0, "zorder": 2}
EDGE_LINE: dict[str, Any] = {"color": INK, "linewidth": 1.1, "linestyle": (0, (5, 3)), "zorder": 2}
SLACK_LINE: dict[str, Any] = {"color": GREY, "linewidth": 0.9, "zorder": 1.5}
RING: dict[str, Any] = {"facecolors": "none", "edgecolors": INK, "linewidths": 0.9, "zorder": 4}

AnyFit = TypeVar("AnyFit", bound=Fit)


def solved(item: Any, kind: type[AnyFit]) -> AnyFit:
    """Return the fit of one formulation or fit, which must be of this kind."""
    first, *others = gather((item,))
    if others:
        raise InputError("This draws one fit. For several, use sf.plot.side_by_side or overlay.")
    fit = first if isinstance(first, Fit) else first.solve()
    if not isinstance(fit, kind):
        what, use = (
            ("a classifier", "boundary")
            if isinstance(fit, ClassifierFit)
            else ("a regressor", "tube")
        )
        raise InputError(f"{fit.name} is {what}. Draw it with sf.plot.{use}.")
    return fit


def new_axes(ax: Axes | None, size: tuple[float, float] = (8.4, 5.8)) -> Axes:
    """Return the user's axes, or those of a new figure with room for a legend beside them."""
    if ax is not None:
        return ax
    layout = ConstrainedLayoutEngine(compress=True, h_pad=0.12, w_pad=0.12)
    return plt.subplots(figsize=size, layout=layout)[1]


def point_size(n: int) -> float:
    """Return a marker area that lets n points stay apart."""
    return float(min(44, max(8, 480 / n**0.5)))


def class_look(position: int) -> tuple[str, str]:
    """Return the colour and the marker of a class."""
    return COLOURS[position % len(COLOURS)], MARKERS[
        (position + position // len(COLOURS)) % len(MARKERS)
    ]


def series_look(position: int) -> dict[str, Any]:
    """Return the look of one among several curves."""
    colour, marker = class_look(position)
    return {"color": colour, "marker": marker, "linestyle": DASHES[position % len(DASHES)]}


def label(ax: Axes, x: str, y: str, title: str | None = None) -> None:
    """Name the axes. The user's names stay text, whatever dollar signs they hold."""
    ax.set_xlabel(x, parse_math=False, fontsize="large")
    ax.set_ylabel(y, parse_math=False, fontsize="large")
    if title is not None:
        lines = [
            textwrap.fill(line, 54, break_long_words=False) if "=" in line else line
            for line in title.splitlines()
        ]
        ax.set_title("\n".join(lines), parse_math=False)


def add_legend(owner: Axes | Figure, entries: dict[str, Any], **place: Any) -> None:
    """Add a legend of these labels and handles."""
    labels = [textwrap.fill(text, 38, break_long_words=False) for text in entries]
    legend = owner.legend(list(entries.values()), labels, **place)
    for text in legend.get_texts():
        text.set_parse_math(False)


def panel_legend(ax: Axes, entries: dict[str, Any], beside: bool) -> None:
    """Put the legend beside a figure of ours, or inside the user's axes."""
    if beside:
        add_legend(
            ax, entries, loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False, labelspacing=0.8
        )
    else:
        add_legend(ax, entries, loc="best", fontsize="small")
