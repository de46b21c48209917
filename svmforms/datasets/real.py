"""The two data sets of the lectures."""

from __future__ import annotations

from collections.abc import Sequence
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import numpy as np

from svmforms.errors import InputError
from svmforms.inputs import listing

if TYPE_CHECKING:
    import pandas as pd


def wine(
    classes: Sequence[int] | None = None, features: Sequence[str] | None = None
) -> tuple[pd.DataFrame, pd.Series]:
    """Load 13 chemical measurements of 178 Italian wines, from three cultivars.

    The data are by Forina et al. (PARVUS), from the UCI Machine Learning Repository.

    Parameters
    ----------
    classes : sequence of int, optional
        The cultivars to keep, among 1, 2 and 3. By default all.
    features : sequence of str, optional
        The columns to keep, in this order. By default all: Alcohol, Malic, Ash, Alcal, Mg,
        Phenol, Flav, Nonf, Proan, Color, Hue, Abs and Proline.

    Returns
    -------
    X : DataFrame
    y : Series
        The cultivar.

    Examples
    --------
    >>> X, y = sf.datasets.wine(classes=[1, 2], features=["Proline", "Alcohol"])
    >>> X.shape
    (130, 2)
    """
    X, y = _load("wine", "Class", features)
    keep = y.isin(_choose("classes", classes, y.unique().tolist()))
    return X[keep].reset_index(drop=True), y[keep].reset_index(drop=True)


def boston(features: Sequence[str] | None = None) -> tuple[pd.DataFrame, pd.Series]:
    """Load the median home value of 506 Boston census tracts, with 12 predictors.

    The data are by Harrison and Rubinfeld (1978), as the R package ISLR2 has them.

    Parameters
    ----------
    features : sequence of str, optional
        The columns to keep, in this order. By default all: crim, zn, indus, chas, nox, rm, age,
        dis, rad, tax, ptratio and lstat.

    Returns
    -------
    X : DataFrame
    y : Series
        ``medv``, in thousands of dollars.

    Examples
    --------
    >>> X, y = sf.datasets.boston(features=["lstat"])
    >>> X.shape, y.name
    ((506, 1), 'medv')
    """
    return _load("boston", "medv", features)


def _load(name: str, target: str, features: Sequence[str] | None) -> tuple[pd.DataFrame, pd.Series]:
    import pandas as pd

    with (files("svmforms.datasets") / f"{name}.csv").open("rb") as file:
        table = pd.read_csv(file)
    y = table.pop(target)
    return table[_choose("features", features, table.columns.tolist())], y


def _choose(what: str, chosen: Any, available: list[Any]) -> list[Any]:
    if chosen is None:
        return available
    chosen = [chosen] if np.isscalar(chosen) else list(chosen)
    unknown = [each for each in chosen if each not in available]
    if unknown or not chosen:
        fault = f"has {unknown[0]!r}, which is not in the data" if unknown else "is empty"
        raise InputError(f"{what} {fault}. Choose from {listing(available, most=20)}.")
    return chosen
