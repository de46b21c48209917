"""The boundaries that kernels give."""

from __future__ import annotations

import warnings

import numpy as np
from matplotlib.figure import Figure

from svmforms import datasets, kernels, plot
from svmforms.errors import AccuracyWarning
from svmforms.formulations.svc_dual import svc_dual
from svmforms.gallery.slide import slide
from svmforms.inputs.arrays import Labels, Matrix


def three_kernels() -> Figure:
    """Linear, quadratic and radial boundaries.

    Each class is five clusters. The legend gives the error on 5,000 new points.
    """
    X, y = datasets.clusters()
    new, truth = datasets.clusters(5000, seed=1)
    tried = {
        "linear": kernels.linear(),
        "quadratic": kernels.polynomial(2),
        "radial": kernels.rbf(1),
    }
    fits = [svc_dual(X, y, C=1, kernel=kernel).solve() for kernel in tried.values()]
    errors = [np.mean(fit.predict(new) != truth) for fit in fits]
    labels = [f"{name}, {error:.0%} wrong" for name, error in zip(tried, errors, strict=True)]
    return slide(plot.overlay(*fits, labels=labels), "Three kernels, with C = 1")


def cubic_and_radial() -> Figure:
    """One class between two parts of the other.

    No line will do, but a cubic kernel and a radial kernel each find a boundary.
    """
    X, y = _sandwich()
    forms = [svc_dual(X, y, C=1, kernel=each) for each in (kernels.polynomial(3), kernels.rbf(0.5))]
    return plot.side_by_side(*forms, labels=["Polynomial, d = 3", "Radial, γ = 0.5"])


def polynomial_kernel() -> Figure:
    """The polynomial kernel.

    K(x, x′) = (γ⟨x, x′⟩ + 1)ᵈ. The boundary is a cubic curve, and f grows fast away from it.
    """
    form = svc_dual(*datasets.clusters(80), C=1, kernel=kernels.polynomial(3, gamma=2))
    return slide(plot.boundary(form), "A polynomial kernel, with d = 3, γ = 2 and C = 1")


def radial_kernel() -> Figure:
    """The radial kernel.

    K(x, x′) = exp(−γ‖x − x′‖²). As γ grows, each point reaches less far, until it is an island.
    """
    X, y = datasets.xor(40, noise=0.55)
    gammas = [0.1, 1, 10]
    forms = [svc_dual(X, y, C=10, kernel=kernels.rbf(gamma)) for gamma in gammas]
    return plot.side_by_side(*forms, labels=[f"γ = {gamma:g}, C = 10" for gamma in gammas])


def sigmoid_kernel() -> Figure:
    """The sigmoid kernel.

    K(x, x′) = tanh(γ⟨x, x′⟩ + r) has negative eigenvalues, so its dual is not convex. Removing
    them gives one classifier, and climbing to a stationary point gives another.
    """
    X, y = datasets.clusters(80)
    ways = {"clip": "Negative eigenvalues removed", "local": "The kernel as it is"}
    kernel = kernels.sigmoid(gamma=1)
    # The panel's own title says that a stationary point is not certified.
    with warnings.catch_warnings(action="ignore", category=AccuracyWarning):
        fits = [svc_dual(X, y, C=1, kernel=kernel, indefinite=way).solve() for way in ways]
    figure = plot.side_by_side(*fits, labels=list(ways.values()))
    figure.set_size_inches(12.8, 6.4)
    return figure


def _sandwich() -> tuple[Matrix, Labels]:
    """Return three clouds along a diagonal, of which the middle one is class −1."""
    place = np.repeat([-1, 0, 0, 1], 25)
    X = np.random.default_rng(0).normal(2.0 * place[:, None], 0.6, size=(len(place), 2))
    return X, np.where(place == 0, -1, 1)
