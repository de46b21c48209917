"""Weights for the points."""

from __future__ import annotations

from typing import Any

import numpy as np

from svmforms.errors import InputError
from svmforms.inputs import Features, read_response
from svmforms.inputs.arrays import Indices, Vector
from svmforms.inputs.dataset import Dataset


def resolve(weights: Any, data: Dataset) -> Vector:
    """Return a checked weight for each row. "balanced" gives each class the same total."""
    if isinstance(weights, str) and weights == "balanced":
        counts = np.where(data.y > 0, np.sum(data.y > 0), np.sum(data.y < 0))
        return len(data.y) / (2 * counts)
    values = _read(weights, data.features)
    if values.min() < 0:
        raise InputError(
            f"weights has {values.min():g} at row {values.argmin()} (counting from 0). "
            "Use 0 or more."
        )
    if not (values[data.y > 0].any() and values[data.y < 0].any()):
        raise InputError("All the weights of one class are 0. Give some of its points a weight.")
    return values


def for_rows(parameters: dict[str, Any], features: Features, rows: Indices) -> dict[str, Any]:
    """Return the parameters for a fit on some of the rows, with only those rows' weights."""
    weights = parameters.get("weights", 1)
    if np.ndim(weights) == 0:
        return parameters
    return parameters | {"weights": _read(weights, features)[rows]}


def _read(weights: Any, features: Features) -> Vector:
    if np.ndim(weights) == 0:
        raise InputError(
            f'weights={weights!r} cannot be used. Pass a number for each row, or "balanced".'
        )
    return read_response(weights, features, "weights")
