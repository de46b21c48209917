"""One classifier, stated in several ways."""

from __future__ import annotations

import numpy as np
from matplotlib.figure import Figure

from svmforms import datasets, plot
from svmforms.formulations.closest_hulls import closest_hulls
from svmforms.formulations.hinge_ridge import hinge_ridge
from svmforms.formulations.max_margin_budget import max_margin_budget
from svmforms.formulations.soft_margin import soft_margin
from svmforms.formulations.svc_dual import svc_dual
from svmforms.gallery.examples import AS_IN_R, two_wines
from svmforms.gallery.slide import slide
from svmforms.plot import style
from svmforms.results.fit import ClassifierFit
from svmforms.studies.paths import path

PROBLEMS = [
    r"$\max\ M$  with  $\Sigma e_i \leq L$",
    r"$\min\ \frac{1}{2}\|\beta\|^2 + C\,\Sigma e_i$",
    r"$\min\ \Sigma[1 - y_i f(x_i)]_+ + \frac{\lambda}{2}\|\beta\|^2$",
]


def three_forms() -> Figure:
    """One classifier, three problems.

    A budget, a cost and a penalty, each solved by itself on the wine data. At matching L, C and
    λ they give the same hyperplane.
    """
    X, y = two_wines()
    cost = soft_margin(X, y, C=0.25, **AS_IN_R)
    L, C = float(cost.solve().slack.sum()), cost.parameters["C"]
    forms = max_margin_budget(X, y, L=L, **AS_IN_R), cost, hinge_ridge(X, y, lam=1 / C, **AS_IN_R)
    settings = [f"A budget, L = {L:.2f}", f"A cost, C = {C:g}", f"A penalty, λ = {1 / C:g}"]
    figure = plot.side_by_side(*forms, labels=settings)
    for ax, problem in zip(figure.axes, PROBLEMS, strict=True):
        ax.annotate(
            problem, (0.5, 1), (0, 10), xycoords=ax.title, textcoords="offset points",
            ha="center", va="bottom", fontsize="x-large",
        )  # fmt: skip
    figure.set_size_inches(13.8, 6.4)
    return figure


def budget_against_cost() -> Figure:
    """The budget that matches each cost.

    L falls as C rises, but not as 1/C. On a flat stretch, many costs give one classifier.
    """
    grid = {"C": np.geomspace(0.1, 20, 120)}
    ax = plot.path(
        path(soft_margin, *two_wines(), grid, progress=False, **AS_IN_R), show="total slack"
    )
    ax.lines[0].set(marker="", linewidth=2.5)
    for C, words in (1, "one classifier"), (20, "the least slack"):
        fit = style.solved(soft_margin(*two_wines(), C=C, **AS_IN_R), ClassifierFit)
        same = fit.equivalents
        assert same is not None
        low, high = np.minimum(same.C_interval, grid["C"][-1])
        ax.plot(
            [low, high], [same.L] * 2, color=style.COLOURS[4], linewidth=6, solid_capstyle="butt"
        )
        ax.annotate(
            f"{words}, L = {same.L:.2f}", (np.sqrt(low * high), same.L), (0, 22 if C > 1 else 60),
            textcoords="offset points", ha="right" if C > 1 else "left",
            arrowprops={"arrowstyle": "-", "shrinkB": 5},
        )  # fmt: skip
    ax.set(xlabel="cost, C", ylabel="total slack, L")
    return slide(ax, "From a cost to a budget, on the wine data")


def nearest_hulls() -> Figure:
    """The dual of the hard margin.

    The maximal margin hyperplane bisects the shortest segment between the classes' convex hulls.
    """
    return slide(plot.hulls(closest_hulls(*datasets.separable())))


def kkt_conditions() -> Figure:
    """The KKT conditions, point by point.

    α = C inside the margin and α = 0 outside it. Only a point on the margin lies between.
    """
    form = svc_dual(*two_wines(), C=0.5, **AS_IN_R)
    return slide(plot.multipliers(form), "The wines' multipliers, with C = 0.5")
