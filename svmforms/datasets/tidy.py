"""Small problems with tidy answers, for pencil and paper.

A problem is built round its answer. The support vectors are drawn first, and kept if their KKT
equations have a tidy solution. The other points then go outside the margin. Every decision is
made in whole numbers, so a seed gives the same points on every computer.
"""

from __future__ import annotations

import itertools
import math
import random
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from svmforms.errors import InputError
from svmforms.inputs.arrays import Indices, Matrix
from svmforms.inputs.parameters import whole_number

LARGEST_DENOMINATOR = 25
MOST_POINTS = 40

Item = TypeVar("Item")


def by_hand(n: int = 6, seed: int = 0, separable: bool = True) -> tuple[Matrix, Indices]:
    """Draw points in the plane with small whole coordinates, whose SVM can be found by hand.

    β₀, β and α are unique, and are fractions with denominators up to 25. Two or three points lie
    on the margin, and each of them has α > 0.

    Parameters
    ----------
    n : int
        The number of points, up to 40. Classes that overlap need at least 4.
    seed : int
        The same seed gives the same data, on any computer.
    separable : bool
        If true, the tidy problem is the hard margin. If false, no line separates the classes, and
        it is the soft margin at C = 1.

    Returns
    -------
    X, y : ndarray

    Examples
    --------
    >>> X, y = sf.datasets.by_hand(4, seed=1)
    >>> X.tolist(), y.tolist()
    ([[0.0, 0.0], [3.0, 1.0], [6.0, 3.0], [4.0, 3.0]], [1, 1, -1, -1])
    >>> sf.hard_margin(X, y).solve().alpha
    array([0. , 0.4, 0. , 0.4])
    """
    n = whole_number("n", n, 2 if separable else 4)
    if n > MOST_POINTS:
        raise InputError(f"n = {n} is too many to work by hand. Choose at most {MOST_POINTS}.")
    rng = random.Random(whole_number("seed", seed, 0))
    side = max(7, math.isqrt(4 * n))
    grid = np.array(list(itertools.product(range(side), repeat=2)))
    on_margin = min(n, pick(rng, (2, 3, 3))) if separable or n > 4 else 2
    while True:
        inside = 0 if separable else min(n - on_margin, pick(rng, (1, 2)))
        core = [pick(rng, range(len(grid))) for _ in range(on_margin + inside)]
        labels = [pick(rng, (-1, 1)) for _ in core]
        plane = _tidy_plane(grid[core], np.array(labels), on_margin, separable)
        if plane is None or len(set(core)) < len(core):
            continue
        denominator, beta0, *beta = plane
        f = beta0 + grid @ beta
        for _ in range(n - len(core)):
            label = -1 if sum(labels) > 0 else 1
            free = [int(k) for k in np.flatnonzero(label * f > denominator) if k not in core]
            if free:
                core.append(pick(rng, free))
                labels.append(label)
        if len(core) == n and (separable or not _is_separable(grid[core], np.array(labels))):
            order = shuffled(rng, range(n))  # A point's number must not tell its part.
            return grid[core][order].astype(float), np.array(labels)[order]


def tidy_support(X: Indices, y: Indices) -> tuple[int, ...] | None:
    """Return the support vectors of a hard margin, if it is as tidy as `by_hand` makes them."""
    for size in 2, 3:
        for rows in map(list, itertools.combinations(range(len(y)), size)):
            if plane := _tidy_plane(X[rows], y[rows], size, is_hard=True):
                one, beta0, *beta = plane
                if np.sum(y * (beta0 + X @ beta) > one) == len(y) - size:
                    return tuple(rows)
    return None


def pick(rng: random.Random, items: Sequence[Item]) -> Item:
    """Choose an item. Of all its methods, Python promises the same stream only from ``random``."""
    return items[int(rng.random() * len(items))]


def shuffled(rng: random.Random, items: Sequence[Item]) -> list[Item]:
    """Return the items in a random order, likewise."""
    return sorted(items, key=lambda _: rng.random())


def _tidy_plane(X: Indices, y: Indices, on_margin: int, is_hard: bool) -> list[int] | None:
    """Return a denominator, and β₀ and β times that, if these can be the support vectors.

    The first few points are on the margin. The rest are inside it, with α = C = 1.
    """
    signed, m = y[:, None] * X, on_margin
    products = signed @ signed.T
    # The unknowns are the free α and β₀. The equations are yf = 1 for each, and Σαy = 0.
    system = np.block([[products[:m, :m], y[:m, None]], [y[:m], 0]])
    wanted = np.append(1 - products[:m, m:].sum(axis=1), -y[m:].sum())
    # By Cramer's rule the solution times the determinant is whole, so rounding makes it exact.
    one = abs(round(np.linalg.det(system)))
    if not one:
        return None
    *free, beta0 = np.rint(one * np.linalg.solve(system, wanted)).astype(np.int64).tolist()
    alpha = np.array(free + [one] * (len(y) - m), dtype=np.int64)
    beta = alpha @ signed
    is_free = min(free) > 0 and (is_hard or max(free) < one)
    yf = y[m:] * (beta0 + X[m:] @ beta)
    is_inside = (yf < one).all() and yf.all()  # A point on the line itself would have no class.
    denominator = one // math.gcd(one, beta0, *free)
    is_tidy = denominator <= LARGEST_DENOMINATOR
    return [one, beta0, *beta] if is_free and is_inside and is_tidy and beta.any() else None


def _is_separable(X: Indices, y: Indices) -> bool:
    """Try each direction that the widest band can have: along two points, or across them."""
    along = (X[:, None] - X).reshape(-1, 2)
    heights = X @ np.vstack([along, along[:, ::-1] * [1, -1]]).T
    return bool((heights[y > 0].min(axis=0) > heights[y < 0].max(axis=0)).any())
