"""The size and the type of a figure that is to be projected."""

from __future__ import annotations

from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

#: Sixteen by nine, in inches. A small page at a high resolution makes every mark large.
SIZE = (9.6, 5.4)
PIXELS_ACROSS = 1920
SETTINGS: dict[str, Any] = {
    "font.size": 12,
    "axes.formatter.useoffset": False,
    "pdf.fonttype": 42,  # so that the text can be searched and edited
    "svg.hashsalt": "svmforms",  # so that the same figure gives the same file
}


def slide(ax: Axes, title: str | None = None, *, facts: bool = True) -> Figure:
    """Make a slide of one panel. The title replaces the builder's name, above any facts."""
    if title is not None:
        kept = ax.get_title().split("\n")[1:][-1:] if facts else []
        ax.set_title("\n".join([title, *kept]))
    figure = ax.figure
    assert isinstance(figure, Figure)  # and not a part of one
    figure.set_size_inches(SIZE)
    return figure


def blank(width: float = SIZE[0], height: float = SIZE[1]) -> Figure:
    """Start a slide whose panels are drawn one by one."""
    layout = ConstrainedLayoutEngine(h_pad=0.1, w_pad=0.1)
    return plt.figure(figsize=(width, height), layout=layout)
