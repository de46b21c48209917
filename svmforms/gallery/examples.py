"""The data and the settings that several figures share."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from svmforms import datasets
from svmforms.formulations.soft_margin import soft_margin
from svmforms.studies.tuning import CrossValidation, cross_validate

if TYPE_CHECKING:
    import pandas as pd

PAIR = ("Proline", "Alcohol")
#: With cultivar 1 positive, the signs are those that R prints.
AS_IN_R: dict[str, Any] = {"standardize": True, "positive": 1}


def two_wines() -> tuple[pd.DataFrame, pd.Series]:
    """Return cultivars 1 and 2, by two features."""
    return datasets.wine([1, 2], PAIR)


def three_wines() -> tuple[pd.DataFrame, pd.Series]:
    """Return all three cultivars, by two features."""
    return datasets.wine(features=PAIR)


@cache
def tuned_cost(classes: tuple[int, ...]) -> CrossValidation:
    """Choose C for these cultivars, by five-fold cross-validation repeated ten times."""
    X, y = datasets.wine(classes, PAIR)
    grid = {"C": np.exp(np.linspace(-5, 3, 30))}
    return cross_validate(soft_margin, X, y, grid, repeats=10, standardize=True, progress=False)
