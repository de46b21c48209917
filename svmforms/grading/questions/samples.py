"""Seeded data sets and parameter values, on which a mistake is likely to change the answer.

The classes are uneven and lie away from the origin, so that the intercept matters. No parameter
is near 1.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from svmforms import kernels
from svmforms.inputs.arrays import Matrix, Vector
from svmforms.inputs.targets import DETECTOR, MULTICLASSIFIER, REGRESSOR

#: For each parameter, the middle of its draws: in the first case, when changed, and in the last.
USUAL = {
    "C": (0.06, 0.35, 3.0),
    "lam": (7.0, 2.2, 0.15),
    "l1_ratio": (0.25, 0.75, 0.35),
    "epsilon": (0.7, 0.15, 0.35),
    "gamma": (0.3, 2.0, 0.15),
    "nu": (0.5, 0.64, 0.27),
    "L": (0.55, 0.66, 0.08),  # for each point
    "weights": (1.0, 1.0, 1.0),
}
RADIAL_COSTS = (0.4, 2.5, 4.0)
REGRESSION_PENALTIES = (18.0, 4.0, 0.4)

#: The larger class's share of the points.
MAJORITY_SHARE = 0.62


class Recipe(NamedTuple):
    """The kind of data to draw."""

    kind: str
    n: int
    p: int
    majority: int = 1  # the label of the larger class, or 0 for even classes
    unit: float = 1.0
    apart: bool = False  # whether the classes do not overlap, or the noise is small
    hard: bool = False  # whether the problem has no answer unless they are apart


def draw_data(recipe: Recipe, rng: np.random.Generator) -> tuple[Matrix, Vector]:
    """Return X and y."""
    kind, n, p = recipe.kind, recipe.n, recipe.p
    # Unequal entries, as along a diagonal the lasso and the ridge pull the same way.
    normal = rng.choice([-1, 1], p) * rng.permutation(np.linspace(0.25, 1, p))
    normal /= np.linalg.norm(normal)
    X = rng.normal(size=(n, p))
    if kind == REGRESSOR:
        noise = rng.exponential(size=n)  # Skewed, so that the width of the tube moves the fit.
        height = (recipe.majority or 1) * rng.uniform(7, 8)
        X, y = X + 1, X @ normal * (3 if recipe.apart else 1.5) + noise + height
    elif kind == DETECTOR:
        X, y = X * rng.uniform(0.5, 1.2, p) + rng.uniform(2.5, 3.5) * normal, np.ones(n)
    elif kind == MULTICLASSIFIER:
        y = rng.permutation(np.digitize(np.arange(n) / n, [0.45, 0.75]))
        angles = rng.uniform(0, 2 * np.pi) + 2 * np.pi * y / 3
        reach = 4.5 if recipe.apart or recipe.hard else 1.6
        X[:, :2] += reach * np.column_stack([np.cos(angles), np.sin(angles)])[:, :p]
        X += 2 * normal
    else:
        X, y = _two_classes(recipe, X, normal, rng)
    return recipe.unit * X, y


def _two_classes(
    recipe: Recipe, X: Matrix, normal: Vector, rng: np.random.Generator
) -> tuple[Matrix, Vector]:
    share, larger = (MAJORITY_SHARE, recipe.majority) if recipe.majority else (0.5, 1)
    y = rng.permutation(np.where(np.arange(recipe.n) < share * recipe.n, larger, -larger)) * 1.0
    across = rng.normal(1.0, 1.0, recipe.n)
    gap, shift = rng.uniform(0.5, 0.8), rng.choice([-1, 1]) * rng.uniform(1.8, 2.4)
    if recipe.apart or recipe.hard:
        across = gap + np.abs(across)
    if recipe.apart and recipe.hard:  # Some hyperplane through the origin will do.
        shift = 0.9 * gap * np.sign(shift)
    elif recipe.hard:  # Shift sideways too, or |β₀| would mimic ‖β‖₁.
        X = X + 2 * rng.normal(size=recipe.p)
    return X + np.outer(y * across + shift - X @ normal, normal), y


def draw_values(
    names: list[str], kind: str, n: int, which: int, rng: np.random.Generator
) -> dict[str, Any]:
    """Draw each of these parameters that has usual values. `which` is a place in `USUAL`."""

    def near(middle: float) -> float:
        return float(f"{middle * rng.uniform(0.85, 1.15):.3g}")

    middles = {name: usual[which] for name, usual in USUAL.items()}
    middles["L"] *= n
    if {"kernel", "gamma"} & set(names):
        middles["C"] = RADIAL_COSTS[which]
    if kind == REGRESSOR:
        middles["lam"] = REGRESSION_PENALTIES[which]
    values: dict[str, Any] = {name: near(middles[name]) for name in names if name in USUAL}
    if "weights" in names:
        values["weights"] = rng.uniform(0.3, 3, n).round(2)
    if "kernel" in names:
        values["kernel"] = kernels.linear() if which == 1 else kernels.rbf(near(middles["gamma"]))
    return values
