"""Seeded toy data: two classes with labels of ±1, or a curve for regression."""

from __future__ import annotations

import numpy as np

from svmforms.inputs.arrays import Indices, Matrix, Vector
from svmforms.inputs.parameters import NON_NEGATIVE, POSITIVE, whole_number

#: The bounds of `shell`'s second class. Few points of a normal cloud lie so far out.
INNER_RADIUS, OUTER_RADIUS = 3, 4

#: Turns (across the boundary, along it) into (x1, x2), so that the boundary is a diagonal.
TILT = np.array([[1.0, 1.0], [-1.0, 1.0]]) / np.sqrt(2)

#: The centres of `clusters`: five for class −1, and five for class +1.
CENTRES = np.array(
    [
        [[-2.0, -0.6], [-0.7, -1.3], [0.0, 0.5], [0.8, -1.4], [2.2, -0.3]],
        [[-2.0, 1.1], [-1.0, 0.2], [-0.2, 1.9], [1.1, 0.1], [1.7, 1.3]],
    ]
)


def separable(n: int = 40, *, gap: float = 1.5, seed: int = 0) -> tuple[Matrix, Indices]:
    """Draw two clouds with an empty band between them.

    Parameters
    ----------
    n : int
        The number of points, split evenly between the classes.
    gap : float
        The width of the band. The hard margin M is at least half of it.
    seed : int
        The same seed gives the same data.

    Returns
    -------
    X, y : ndarray

    Examples
    --------
    >>> sf.hard_margin(*sf.datasets.separable(gap=2)).solve().margin >= 1
    True
    """
    rng, y = _start(n, seed)
    across = y * (POSITIVE.check("gap", gap) / 2 + rng.rayleigh(0.8, n))
    return np.column_stack([across, rng.normal(size=n)]) @ TILT, y


def overlapping(n: int = 100, *, distance: float = 2.0, seed: int = 0) -> tuple[Matrix, Indices]:
    """Draw two standard normal clouds.

    Parameters
    ----------
    n : int
        The number of points, split evenly between the classes.
    distance : float
        How far apart the means are.
    seed : int
        The same seed gives the same data.

    Returns
    -------
    X, y : ndarray

    Examples
    --------
    >>> sf.soft_margin(*sf.datasets.overlapping(), C=1).solve().equivalents.L > 0
    True
    """
    rng, y = _start(n, seed)
    means = np.outer(y * NON_NEGATIVE.check("distance", distance) / 2, TILT[0])
    return means + rng.normal(size=(n, 2)), y


def one_outlier(n: int = 40, *, seed: int = 0) -> tuple[Matrix, Indices]:
    """Draw separable clouds, and a last point that lies close to the wrong one.

    The classes stay separable, but only just. Leave out the last row to see the hard margin
    swing back.

    Parameters
    ----------
    n : int
        The number of points, with the outlier.
    seed : int
        The same seed gives the same data.

    Returns
    -------
    X, y : ndarray

    Examples
    --------
    >>> X, y = sf.datasets.one_outlier()
    >>> sf.hard_margin(X, y).solve().margin < sf.hard_margin(X[:-1], y[:-1]).solve().margin / 3
    True
    """
    X, y = separable(whole_number("n", n, 3) - 1, gap=2.0, seed=seed)
    across, along = (X[y < 0] @ TILT.T).T
    # Just short of the nearest negative point, and to one side of it.
    outlier = np.array([across.max() + 0.1, along[across.argmax()] + 0.5]) @ TILT
    return np.vstack([X, outlier]), np.append(y, 1)


def rings(n: int = 100, *, noise: float = 0.15, seed: int = 0) -> tuple[Matrix, Indices]:
    """Draw a ring of radius 1 (class −1) inside a ring of radius 2 (class +1).

    Parameters
    ----------
    n : int
        The number of points, split evenly between the classes.
    noise : float
        The standard deviation of the radius.
    seed : int
        The same seed gives the same data.

    Returns
    -------
    X, y : ndarray

    Examples
    --------
    >>> X, y = sf.datasets.rings()
    >>> sf.hard_margin(X**2, y).solve().certificate.ok
    True
    """
    rng, y = _start(n, seed)
    radius = rng.normal(np.where(y > 0, 2.0, 1.0), NON_NEGATIVE.check("noise", noise))
    angle = rng.uniform(0, 2 * np.pi, n)
    return radius[:, None] * np.column_stack([np.cos(angle), np.sin(angle)]), y


def xor(n: int = 100, *, noise: float = 0.3, seed: int = 0) -> tuple[Matrix, Indices]:
    """Draw clouds at the four corners (±1, ±1), labelled by the sign of x₁x₂ at the corner.

    Parameters
    ----------
    n : int
        The number of points, split evenly among the corners.
    noise : float
        The standard deviation of each cloud.
    seed : int
        The same seed gives the same data.

    Returns
    -------
    X, y : ndarray

    Examples
    --------
    >>> X, y = sf.datasets.xor(4, noise=0)
    >>> bool((X[:, 0] * X[:, 1] == y).all())
    True
    """
    rng, y = _start(n, seed)
    x1 = np.where(np.arange(n) % 2, 1.0, -1.0)
    return rng.normal(np.column_stack([x1, x1 * y]), NON_NEGATIVE.check("noise", noise)), y


def clusters(n: int = 200, *, noise: float = 0.45, seed: int = 0) -> tuple[Matrix, Indices]:
    """Draw each class from five overlapping clusters, so that the best boundary winds.

    The centres are the same for every seed, so another seed gives a test set.

    Parameters
    ----------
    n : int
        The number of points, split evenly between the classes.
    noise : float
        The standard deviation of each cluster.
    seed : int
        The same seed gives the same data.

    Returns
    -------
    X, y : ndarray

    Examples
    --------
    >>> X, y = sf.datasets.clusters(noise=0)
    >>> len(np.unique(X, axis=0))
    10
    """
    rng, y = _start(n, seed)
    centres = CENTRES[(y > 0).astype(int), rng.integers(CENTRES.shape[1], size=n)]
    return rng.normal(centres, NON_NEGATIVE.check("noise", noise)), y


def shell(n: int = 200, *, noise_features: int = 0, seed: int = 0) -> tuple[Matrix, Indices]:
    """Draw a cloud in four dimensions (class −1), and a shell round it (class +1).

    Both classes are four standard normals, but the shell keeps only the draws whose squared
    length is between 9 and 16. This is the "skin of the orange" of Hastie, Tibshirani and
    Friedman, *The Elements of Statistical Learning*, section 12.3.4.

    Parameters
    ----------
    n : int
        The number of points, split evenly between the classes.
    noise_features : int
        How many more standard normal columns to add. They say nothing about the class, and
        leave the first four as they were.
    seed : int
        The same seed gives the same data.

    Returns
    -------
    X, y : ndarray

    Examples
    --------
    >>> X, y = sf.datasets.shell(noise_features=6)
    >>> X.shape, bool((np.sum(X[y > 0, :4] ** 2, axis=1) >= 9).all())
    ((200, 10), True)
    """
    rng, y = _start(n, seed)
    extra = whole_number("noise_features", noise_features, 0)
    cloud, kept = rng.normal(size=(n // 2, 4)), np.zeros((0, 4))
    while len(cloud) + len(kept) < n:  # About one draw in 17 lands in the shell.
        draws = rng.normal(size=(10 * n, 4))
        squared_length = np.sum(draws**2, axis=1)
        in_shell = (squared_length >= INNER_RADIUS**2) & (squared_length <= OUTER_RADIUS**2)
        kept = np.vstack([kept, draws[in_shell]])
    return np.hstack([np.vstack([cloud, kept])[:n], rng.normal(size=(n, extra))]), y


def noisy_curve(n: int = 80, *, noise: float = 0.2, seed: int = 0) -> tuple[Matrix, Vector]:
    """Draw y = sin(x) + x/2 plus noise, for x between 0 and 2π.

    Parameters
    ----------
    n : int
        The number of points.
    noise : float
        The standard deviation of the noise.
    seed : int
        The same seed gives the same data.

    Returns
    -------
    X : ndarray
        One column.
    y : ndarray

    Examples
    --------
    >>> X, y = sf.datasets.noisy_curve(50)
    >>> X.shape, y.shape
    ((50, 1), (50,))
    """
    rng, _ = _start(n, seed)
    x = np.sort(rng.uniform(0, 2 * np.pi, n))
    return x[:, None], rng.normal(np.sin(x) + x / 2, NON_NEGATIVE.check("noise", noise))


def _start(n: int, seed: int) -> tuple[np.random.Generator, Indices]:
    """Return a random generator, and labels of which the first half are −1."""
    labels = np.where(np.arange(whole_number("n", n, 2)) < n // 2, -1, 1)
    return np.random.default_rng(whole_number("seed", seed, 0)), labels
