"""Separable classes."""

from __future__ import annotations

from matplotlib.figure import Figure

from svmforms import datasets, plot
from svmforms.formulations.hard_margin import hard_margin
from svmforms.formulations.max_margin import max_margin
from svmforms.formulations.perceptron import perceptron
from svmforms.gallery.slide import slide
from svmforms.plot import style
from svmforms.results.fit import ClassifierFit


def separating_hyperplane() -> Figure:
    """A separating hyperplane.

    The perceptron criterion is 0 for this line: f is positive on one class and negative on the
    other.
    """
    ax = plot.overlay(perceptron(*datasets.separable()), labels=["f(x) = 0"])
    for x, y, words in (0.97, 0.95, "f(x) > 0"), (0.68, 0.05, "f(x) < 0"):
        ax.text(x, y, words, transform=ax.transAxes, ha="right", va="center", fontsize="large")
    return slide(ax, "A separating hyperplane")


def many_hyperplanes() -> Figure:
    """Many hyperplanes separate the same points.

    Each line is the best at its own slope. M is its distance from the nearest point.
    """
    form = hard_margin(*datasets.separable())

    def at_slope(ratio: float) -> ClassifierFit:
        tilted = form.subject_to(lambda v: [v.beta[0] == ratio * v.beta[1]])
        return style.solved(tilted, ClassifierFit)

    fits = [at_slope(ratio) for ratio in (0.1, 0.5, 2, 5)]
    ax = plot.overlay(*fits, labels=[f"M = {fit.margin:.2f}" for fit in fits])
    return slide(ax, "None of these makes an error")


def maximal_margin() -> Figure:
    """The maximal margin classifier.

    The widest empty band between the classes. It rests on the circled support vectors alone.
    """
    return slide(plot.boundary(max_margin(*datasets.separable())), "The maximal margin")
