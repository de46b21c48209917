"""Decide which fits are the same classifier, or the same regression function."""

from __future__ import annotations

import numpy as np

from svmforms.inputs.arrays import Matrix, Vector
from svmforms.results.fit import ClassifierFit, Fit
from svmforms.studies.common_scale import orientation

#: Two functions are the same when they differ by this share of their spread over the data.
SAME = 1e-6


def group_alike(fits: dict[str, Fit]) -> list[list[str]]:
    """Sort the names into groups of fits that are the same."""
    groups: list[list[str]] = []
    for name, fit in fits.items():
        home = next((group for group in groups if _same(fits[group[0]], fit)), None)
        if home is None:
            groups.append([name])
        else:
            home.append(name)
    return groups


def _same(first: Fit, second: Fit) -> bool:
    """Compare two fits by their values, at the data and at points scattered among the data."""
    one, other = first.data.features, second.data.features
    by_name = one.named and other.named
    if len(one.names) != len(other.names) or (by_name and set(one.names) != set(other.names)):
        return False
    order = [one.names.index(name) for name in other.names] if by_name else slice(None)
    probes = _probes(one.values)
    if not (isinstance(first, ClassifierFit) and isinstance(second, ClassifierFit)):
        f, g = first.predict(probes), second.predict(probes[:, order])
        return bool(np.abs(f - g).max() <= SAME * (np.ptp(f) or np.abs(f).max()))
    if set(first.classes) != set(second.classes):
        return False
    f = first.decision_function(probes)
    g = second.decision_function(probes[:, order]) * orientation(second, first)
    return bool(np.abs(_unit(f) - _unit(g)).max() <= SAME)


def _probes(X: Matrix) -> Matrix:
    reach = np.where(np.ptp(X, axis=0) > 0, np.ptp(X, axis=0), 1.0)
    scattered = np.random.default_rng(0).uniform(size=(50, X.shape[1]))
    return np.vstack([X, X.min(axis=0) + scattered * reach])


def _unit(f: Vector) -> Vector:
    return f / (np.abs(f).max() or 1.0)
