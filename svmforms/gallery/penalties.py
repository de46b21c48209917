"""A classifier as a loss plus a penalty."""

from __future__ import annotations

import numpy as np
from matplotlib.figure import Figure

from svmforms import datasets, plot
from svmforms.formulations.hinge_lasso import hinge_lasso
from svmforms.formulations.hinge_ridge import hinge_ridge
from svmforms.gallery.examples import AS_IN_R
from svmforms.gallery.slide import slide
from svmforms.studies.paths import path
from svmforms.studies.tuning import cross_validate

LAMBDAS = {"lam": np.geomspace(100, 0.5, 30)}


def lasso_tuning() -> Figure:
    """Choosing λ for the lasso.

    Ten-fold cross-validation on two cultivars and all 13 features. At the right, β = 0.
    """
    X, y = datasets.wine([1, 2])
    tuned = cross_validate(hinge_lasso, X, y, LAMBDAS, folds=10, progress=False, **AS_IN_R)
    ax = plot.cross_validation(tuned)
    ax.set_xlabel("penalty, λ")
    kept = np.count_nonzero(hinge_lasso(X, y, **tuned.best, **AS_IN_R).solve().beta)
    return slide(ax, f"The best λ is {tuned.best['lam']:.3g}, and keeps {kept} of 13 features")


def ridge_and_lasso() -> Figure:
    """Ridge and lasso coefficients.

    The ridge keeps every feature. The lasso sets some coefficients to exactly 0.
    """
    X, y = datasets.wine([1, 2])
    forms = [builder(X, y, lam=10, **AS_IN_R) for builder in (hinge_ridge, hinge_lasso)]
    ax = plot.coefficients(*forms, labels=["ridge", "lasso"])
    return slide(ax, "Two cultivars and 13 standardised features, with λ = 10", facts=False)


def lasso_path() -> Figure:
    """The lasso path.

    As λ falls from right to left, features enter. Proline and Alcohol lead.
    """
    ax = plot.path(path(hinge_lasso, *datasets.wine([1, 2]), LAMBDAS, progress=False, **AS_IN_R))
    ax.set(xlabel="penalty, λ", ylabel="coefficient")
    return slide(ax, "The hinge loss with a lasso penalty")


def margin_losses() -> Figure:
    """Losses for classification.

    Each is a convex stand-in for the count of errors. The hinges are exactly 0 past the margin.
    """
    ax = plot.losses("hinge", "squared_hinge", "logistic")
    return slide(ax, "What a point costs, by its margin")
