"""Support vector regression."""

from __future__ import annotations

from matplotlib.figure import Figure

from svmforms import datasets, kernels, plot
from svmforms.formulations.svr_dual import svr_dual
from svmforms.gallery.slide import slide


def insensitive_loss() -> Figure:
    """The ε-insensitive loss.

    A residual within ε costs nothing. Beyond it the cost grows along a line, not a parabola.
    """
    ax = plot.losses("epsilon_insensitive", "squared", epsilon=1)
    legend = ax.get_legend()
    assert legend is not None
    for text, words in zip(legend.get_texts(), ["ε-insensitive, ε = 1", "squared"], strict=True):
        text.set_text(words)
    return slide(ax, "What a point costs, by its residual")


def boston_regression() -> Figure:
    """Boston home values.

    A radial kernel with γ = 1, C = 1 and ε = 0.1, on standardised data. The thin lines are the
    tube.
    """
    X, y = datasets.boston(["lstat"])
    fit = svr_dual(X, y, C=1, epsilon=0.1, kernel=kernels.rbf(1), standardize=True).solve()
    ax = plot.overlay(fit, margins=True, labels=["fit and tube"])
    ax.set(xlabel="lstat (percent)", ylabel="medv (thousands of dollars)")
    return slide(ax, f"Support vector regression: {len(fit.support)} support vectors")


def regression_tube() -> Figure:
    """The tube.

    Points inside it have α = 0. Those on or outside it are the support vectors.
    """
    form = svr_dual(
        *datasets.noisy_curve(60, noise=0.35), C=10, epsilon=0.4, kernel=kernels.rbf(0.3)
    )
    return slide(plot.tube(form), "A radial kernel, with ε = 0.4")
