"""Classes that overlap, or nearly do."""

from __future__ import annotations

import numpy as np
from matplotlib.figure import Figure

from svmforms import datasets, plot
from svmforms.formulations.hard_margin import hard_margin
from svmforms.formulations.max_margin_budget import max_margin_budget
from svmforms.formulations.slack_budget import slack_budget
from svmforms.formulations.soft_margin import soft_margin
from svmforms.gallery.examples import AS_IN_R, two_wines
from svmforms.gallery.slide import slide
from svmforms.plot import style

#: Two classes, with their points placed far enough apart for each to carry a label.
BELOW = [
    (0, 0.6),
    (1, -0.4),
    (2.2, 0.4),
    (3.2, -0.5),
    (4.6, 0.5),
    (6, 0),
    (7.4, 0.9),
    (1.2, 1.6),
    (6.2, 3.1),
]
ABOVE = [
    (0.2, 3.4),
    (1.4, 4.1),
    (3, 3.6),
    (4.2, 4.5),
    (5.4, 4.2),
    (6.8, 4.7),
    (7.8, 4),
    (3.6, 1.5),
    (4.8, 2.9),
]


def overlapping_classes() -> Figure:
    """Classes that no hyperplane separates.

    The soft margin lets some points cross. Those on or beyond their margin are its support
    vectors.
    """
    form = soft_margin(*datasets.overlapping(60, distance=2.5), C=1)
    return slide(plot.boundary(form), "A soft margin, with C = 1")


def one_outlier() -> Figure:
    """One point swings the hard margin.

    The middle panel has one more point than the left. With a budget for slack, the hyperplane
    stays close to where it was.
    """
    X, y = datasets.one_outlier()
    forms = hard_margin(X[:-1], y[:-1]), hard_margin(X, y), slack_budget(X, y, L=2.5)
    labels = ["Hard margin", "The same, with one more point", "A budget of L = 2.5"]
    figure = plot.side_by_side(*forms, labels=labels)
    arrow = {"arrowstyle": "->", "shrinkB": 9, "linewidth": 1.5}
    figure.axes[1].annotate("new point", X[-1], (-3.1, 2.2), arrowprops=arrow, fontsize="large")
    return figure


def slack_variables() -> Figure:
    """The slack of each point.

    A grey line runs from a point back to its own margin, and eᵢ is its length in units of M.
    Above 1, the point is misclassified.
    """
    X, y = np.array(BELOW + ABOVE), np.repeat([-1, 1], [len(BELOW), len(ABOVE)])
    fit = max_margin_budget(X, y, L=4.5).solve()
    ax = plot.boundary(fit)
    box = {"boxstyle": "round,pad=0.15", "facecolor": "white", "edgecolor": style.GREY}
    for row in np.flatnonzero(fit.slack):
        # The slack runs toward the point's own class, which leaves the far side free.
        away = -y[row] * 22 * fit.beta
        ax.annotate(
            f"{fit.slack[row]:.2f}", X[row], away, textcoords="offset points",
            ha="center", va="center", bbox=box, zorder=6,
        )  # fmt: skip
    return slide(ax, f"The slacks add up to the budget, L = {fit.slack.sum():.4g}")


def wine_soft_margin() -> Figure:
    """Two wine cultivars.

    The support vector classifier at C = 1, on standardised Proline and Alcohol.
    """
    form = soft_margin(*two_wines(), C=1, **AS_IN_R)
    return slide(plot.boundary(form), "Two wine cultivars, with C = 1")


def shrinking_budget() -> Figure:
    """A smaller budget narrows the margin.

    From left to right there is less slack to spend, and fewer points hold the hyperplane.
    """
    X, y = datasets.overlapping(40, distance=3, seed=4)
    budgets = [12, 7, 5.2]
    forms = [max_margin_budget(X, y, L=L) for L in budgets]
    return plot.side_by_side(*forms, labels=[f"L = {L}" for L in budgets])
