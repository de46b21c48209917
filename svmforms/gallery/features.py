"""An enlarged feature space, drawn as it is."""

from __future__ import annotations

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from mpl_toolkits.mplot3d import Axes3D

from svmforms import datasets, plot
from svmforms.formulations.hard_margin import hard_margin
from svmforms.gallery.slide import blank
from svmforms.inputs.arrays import Labels, Matrix
from svmforms.plot import style
from svmforms.plot.classification import draw_boundary
from svmforms.plot.space import draw_in_space
from svmforms.results.fit import ClassifierFit

PLAIN, SQUARES, PRODUCT = ["x₁", "x₂"], ["x₁²", "x₂²"], ["x₁x₂"]


def enlarged_features() -> Figure:
    """New features make the classes separable.

    Squares are enough for two rings (a, b). Four corners (c) stay mixed among the squares (d),
    and part once the product is added (e).
    """
    figure = blank(13.2, 8.2)
    panels = figure.subplot_mosaic("ab.;cde", per_subplot_kw={"e": {"projection": "3d"}})
    rings, ring = _quadratic(*datasets.rings())
    corners, corner = _quadratic(*datasets.xor(noise=0.25))

    plot.scatter(rings[PLAIN], ring, ax=panels["a"], legend=False)
    entries = draw_boundary(panels["b"], _separate(rings[SQUARES], ring))
    plot.scatter(corners[PLAIN], corner, ax=panels["c"], legend=False)
    plot.scatter(corners[SQUARES], corner, ax=panels["d"], legend=False)
    space = panels["e"]
    assert isinstance(space, Axes3D)
    draw_in_space(space, _separate(corners[SQUARES + PRODUCT], corner))
    space.locator_params(integer=True)  # Halves would crowd so small a panel.

    titles = ["Two rings", "Squared: separable", "Four corners", "Squared: mixed", "With x₁x₂"]
    for letter, title in zip("abcde", titles, strict=True):
        panels[letter].set_title(f"({letter}) {title}", fontsize="x-large")
    layout = figure.get_layout_engine()
    assert isinstance(layout, ConstrainedLayoutEngine)
    layout.set(rect=(0, 0, 0.97, 1))  # The layout overlooks the z label.
    place = {"loc": "center", "bbox_to_anchor": (0.84, 0.76), "fontsize": "x-large"}
    style.add_legend(figure, entries, frameon=False, **place)
    return figure


def _separate(X: pd.DataFrame, y: Labels) -> ClassifierFit:
    return style.solved(hard_margin(X, y), ClassifierFit)


def _quadratic(X: Matrix, y: Labels) -> tuple[pd.DataFrame, Labels]:
    x1, x2 = X.T
    columns = [x1, x2, x1**2, x2**2, x1 * x2]
    return pd.DataFrame(dict(zip(PLAIN + SQUARES + PRODUCT, columns, strict=True))), y
