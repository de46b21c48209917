"""Every figure, in order. A function's name is the file's, and its docstring is the caption."""

from __future__ import annotations

import inspect
import itertools
from collections.abc import Callable
from dataclasses import dataclass

from matplotlib.figure import Figure

from svmforms.gallery import (
    curved,
    features,
    forms,
    hyperplanes,
    penalties,
    regression,
    slack,
    wines,
)

SECTIONS: dict[str, list[Callable[[], Figure]]] = {
    "Beside the notes": [
        hyperplanes.separating_hyperplane,
        hyperplanes.many_hyperplanes,
        hyperplanes.maximal_margin,
        slack.overlapping_classes,
        slack.one_outlier,
        slack.slack_variables,
        slack.wine_soft_margin,
        wines.two_class_tuning,
        wines.three_class_tuning,
        wines.three_classes,
        wines.spline_basis,
        features.enlarged_features,
        curved.three_kernels,
        wines.wine_radial_kernel,
        curved.cubic_and_radial,
        penalties.lasso_tuning,
        regression.insensitive_loss,
        regression.boston_regression,
    ],
    "Beside the slides": [
        slack.shrinking_budget,
        curved.polynomial_kernel,
        curved.radial_kernel,
        curved.sigmoid_kernel,
    ],
    "Beyond both": [
        forms.three_forms,
        forms.budget_against_cost,
        forms.nearest_hulls,
        forms.kkt_conditions,
        penalties.margin_losses,
        penalties.ridge_and_lasso,
        penalties.lasso_path,
        regression.regression_tube,
    ],
}


@dataclass(frozen=True)
class Entry:
    """One figure, and the words about it."""

    number: int
    section: str
    draw: Callable[[], Figure]

    @property
    def stem(self) -> str:
        """The file's name, without its ending."""
        return f"{self.number:02}-{self.draw.__name__.replace('_', '-')}"

    @property
    def title(self) -> str:
        """The caption's first line."""
        return self._words[0].removesuffix(".")

    @property
    def caption(self) -> str:
        """The rest of the caption."""
        return self._words[2]

    @property
    def _words(self) -> tuple[str, str, str]:
        return (inspect.getdoc(self.draw) or self.stem).partition("\n\n")


_numbers = itertools.count(1)
ENTRIES = tuple(
    Entry(next(_numbers), section, draw)
    for section, members in SECTIONS.items()
    for draw in members
)
