"""The training data, both as the user gave them and as a builder sees them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from svmforms import inputs
from svmforms.arrays import Labels, Matrix, Vector, read_only
from svmforms.errors import InputError


@dataclass(frozen=True, eq=False)
class Scaling:
    """The map (value − mean) / sd, for each column."""

    mean: Any = 0.0
    sd: Any = 1.0

    @classmethod
    def of(cls, values: np.ndarray) -> Scaling:
        """Standardise as R does, with n − 1. A constant column becomes 0."""
        if len(values) < 2:
            return cls(values[0])
        constant = np.ptp(values, axis=0) == 0
        return cls(
            np.where(constant, values[0], values.mean(axis=0)),
            np.where(constant, 1.0, values.std(axis=0, ddof=1)),
        )

    def apply(self, values: Any) -> Any:
        """Go from the user's units to the builder's."""
        return (values - self.mean) / self.sd

    def undo(self, values: Any) -> Any:
        """Go from the builder's units to the user's."""
        return values * self.sd + self.mean


@dataclass(frozen=True, eq=False)
class Dataset:
    """Checked training data.

    Attributes
    ----------
    features, target : Features, ndarray
        X and y as the user gave them.
    X, y : ndarray
        X and y as the builder sees them.
    classes : ndarray or None
        The labels coded −1 and +1. None for regression.
    """

    features: inputs.Features
    target: Labels
    target_name: str
    X: Matrix
    y: Vector
    classes: Labels | None
    standardized: bool
    x_scaling: Scaling
    y_scaling: Scaling

    @property
    def names(self) -> tuple[str, ...]:
        """The names of the columns of `X`, and so of the coefficients."""
        return self.features.names

    def transform(self, values: Matrix) -> Matrix:
        """Do to new rows what was done to the training rows."""
        return self.x_scaling.apply(values)


def prepare(X: Any, y: Any, *, classify: bool, standardize: Any, positive: Any = None) -> Dataset:
    """Check the data, code the labels as ±1, and standardise on request."""
    if not isinstance(standardize, bool | np.bool_):
        raise InputError(f"standardize={standardize!r} cannot be used. Choose True or False.")
    features = inputs.read_features(X)
    x_scaling = Scaling.of(features.values) if standardize else Scaling()
    y_scaling = Scaling()
    if classify:
        target, distinct = inputs.read_labels(y, features)
        classes = inputs.two_classes(distinct, positive)
        coded = np.where(target == classes[1], 1.0, -1.0)
    else:
        target, classes = inputs.read_response(y, features), None
        y_scaling = Scaling.of(target) if standardize else y_scaling
        coded = y_scaling.apply(target)
    return Dataset(
        features=features,
        target=target,
        target_name=inputs.response_name(y),
        X=read_only(x_scaling.apply(features.values)),
        y=read_only(coded),
        classes=classes,
        standardized=bool(standardize),
        x_scaling=x_scaling,
        y_scaling=y_scaling,
    )
