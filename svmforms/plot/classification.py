"""One classifier: its hyperplane, margins, support vectors and slack."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from svmforms.builder.formulation import Formulation
from svmforms.plot import style
from svmforms.plot.levels import Straight, view_and_levels
from svmforms.plot.novelty import draw_region
from svmforms.plot.palette import class_tints
from svmforms.plot.paper import draw_beta, draw_paper
from svmforms.plot.points import draw_classes, draw_support, heading, margin_in_words
from svmforms.plot.regions import draw_regions
from svmforms.plot.style import Entries
from svmforms.plot.view import view_of
from svmforms.results.candidate import Candidate
from svmforms.results.detector import DetectorFit
from svmforms.results.fit import ClassifierFit, Fit, RegressorFit
from svmforms.results.joint import JointFit
from svmforms.studies.multiclass import MulticlassFit, MulticlassFormulation


def boundary(
    fit: Fit | Formulation | MulticlassFit | MulticlassFormulation,
    *,
    ax: Axes | None = None,
    legend: bool = True,
    annotate: bool = False,
) -> Axes:
    """Draw a classifier's hyperplane, margins, support vectors and slack.

    Each side is tinted with the colour of the class that is predicted there.

    The axes are in the user's units, with the aspect of the space in which the margin is
    measured, so that right angles look right. More than two features are projected onto β and
    one direction across it, which keeps every distance from the hyperplane true.

    A kernel or a basis gives curves; with more than two features the points are then drawn
    against f. Many classes give a region for each, and a detector its region and its outliers.

    Parameters
    ----------
    fit : ClassifierFit, DetectorFit, JointFit, MulticlassFit or a formulation of one
    ax : Axes, optional
        Where to draw. By default a new figure.
    legend : bool
        Whether to add the legend.
    annotate : bool
        Whether to draw on squared paper, with each point's number from 1, and with the arrow β if
        the boundary is straight.

    Returns
    -------
    Axes

    Examples
    --------
    >>> ax = sf.plot.boundary(sf.soft_margin(*sf.datasets.overlapping(), C=1).solve())
    >>> ax.get_xlabel()
    'x1'
    """
    solved = fit.solve() if isinstance(fit, MulticlassFormulation) else fit
    if not isinstance(solved, MulticlassFit):
        solved = style.solved(solved, Fit)
    if isinstance(solved, RegressorFit):
        raise style.wrong_kind(solved)
    axes = style.new_axes(ax)
    entries = draw_sides(axes, solved)
    if annotate and isinstance(solved, ClassifierFit | DetectorFit):
        view, levels = view_and_levels(solved)
        draw_paper(axes, view)
        if isinstance(levels, Straight) and solved.is_straight and levels.slope.any():
            draw_beta(axes, levels)
    elif annotate:
        draw_paper(axes, view_of(solved.data))
    if legend:
        style.panel_legend(axes, entries, beside=ax is None)
    return axes


def draw_sides(ax: Axes, fit: Fit | MulticlassFit) -> Entries:
    """Draw the panel of any fit that predicts a class."""
    if isinstance(fit, MulticlassFit | JointFit):
        return draw_regions(ax, fit)
    if isinstance(fit, DetectorFit):
        return draw_region(ax, fit)
    assert isinstance(fit, ClassifierFit)
    return draw_boundary(ax, fit)


def draw_boundary(ax: Axes, fit: ClassifierFit) -> Entries:
    """Draw one panel, and return the entries of its legend."""
    view, levels = view_and_levels(fit)
    assert fit.data.classes is not None
    negative, positive = class_tints(fit.data.classes)
    levels.fill(ax, -np.inf, 0, negative, "negative side")
    levels.fill(ax, 0, np.inf, positive, "positive side")
    lines: Entries = {}
    if fit.margin != np.inf:
        name = "hyperplane" if fit.is_straight else "boundary"
        handle = levels.draw(ax, 0, label=name, **style.CENTRE_LINE)
        lines[name if levels.in_sight else f"{name} (out of view)"] = handle
        if fit.level:
            for level in (-fit.level, fit.level):
                lines["margins"] = levels.draw(ax, level, label="margin", **style.EDGE_LINE)
            # A candidate's band ends at its nearest point, if its problem allows no slack.
            reach = fit.margin * fit.length if isinstance(fit, Candidate) else np.nan
            lines["margin band"] = levels.shade(ax, reach if reach >= 0 else fit.level)
        if isinstance(levels, Straight) and fit.slack.any():
            lines["slack"] = _draw_slack(ax, fit, levels)

    entries = draw_classes(ax, view.points, fit.data, fit.roles)
    entries |= draw_support(ax, view.points, fit.support)
    view.frame(ax, heading(fit, margin_in_words(fit)))
    return entries | lines


def _draw_slack(ax: Axes, fit: ClassifierFit, levels: Straight) -> LineCollection:
    """Join each point that has slack to its own margin, by the shortest way."""
    chosen, unit = fit.slack > 0, levels.view.unit
    per_unit_of_f = levels.slope * unit**2 / np.sum((levels.slope * unit) ** 2)
    start = levels.view.points[chosen]
    end = start + np.outer((fit.slack * fit.data.y * (fit.level or 1))[chosen], per_unit_of_f)
    segments = LineCollection(
        list(np.stack([start, end], axis=1)), label="slack", **style.SLACK_LINE
    )
    ax.add_collection(segments, autolim=False)
    return segments
