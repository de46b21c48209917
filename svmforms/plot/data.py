"""The classes by themselves, before anything is fitted."""

from __future__ import annotations

from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from svmforms.builder.formulation import Formulation
from svmforms.errors import InputError
from svmforms.formulations.hard_margin import hard_margin
from svmforms.inputs.arrays import TableLike
from svmforms.inputs.dataset import Dataset
from svmforms.plot import style
from svmforms.plot.paper import draw_paper
from svmforms.plot.points import draw_classes
from svmforms.plot.view import view_of
from svmforms.results.fit import Fit
from svmforms.studies.comparison import data_of
from svmforms.studies.multiclass import MulticlassFit, MulticlassFormulation, one_vs_all


def scatter(
    data: Formulation | Fit | MulticlassFormulation | MulticlassFit | TableLike,
    y: ArrayLike | None = None,
    *,
    ax: Axes | None = None,
    legend: bool = True,
    annotate: bool = False,
) -> Axes:
    """Draw the points of each class, and nothing else.

    More than two features are drawn on their first two principal components.

    Parameters
    ----------
    data : Formulation, fit or array-like
        Anything that holds classes, whose colours and standardising are then kept; or X, with
        `y`. Nothing is solved.
    y : array-like, optional
    ax : Axes, optional
        Where to draw. By default a new figure.
    legend : bool
        Whether to add the legend.
    annotate : bool
        Whether to draw on squared paper, with each point's number from 1.

    Returns
    -------
    Axes

    Examples
    --------
    >>> ax = sf.plot.scatter(*sf.datasets.wine(features=["Flav", "Color"]))
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['Class = 1', 'Class = 2', 'Class = 3']
    """
    # A formulation checks X and y, and is never solved here.
    dataset = _classes_of(data if y is None else one_vs_all(hard_margin, data, y))
    axes, view = style.new_axes(ax), view_of(dataset)
    entries = draw_classes(axes, view.points, dataset)
    view.frame(axes, None)
    if annotate:
        draw_paper(axes, view)
    if legend:
        style.panel_legend(axes, entries, beside=ax is None)
    return axes


def _classes_of(item: object) -> Dataset:
    if isinstance(item, MulticlassFit | MulticlassFormulation):
        return item.data
    if isinstance(item, Formulation | Fit) and data_of(item).classes is not None:
        return data_of(item)
    raise InputError("scatter needs classes. Pass X and y, or a classifier's formulation or fit.")
