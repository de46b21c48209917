"""Real and simulated data, and the user's own. Each function returns ``X, y``."""

from svmforms.datasets.own import read_table
from svmforms.datasets.real import boston, wine
from svmforms.datasets.simulated import (
    clusters,
    noisy_curve,
    one_outlier,
    overlapping,
    rings,
    separable,
    shell,
    xor,
)
from svmforms.datasets.tidy import by_hand

__all__ = [
    "boston",
    "by_hand",
    "clusters",
    "noisy_curve",
    "one_outlier",
    "overlapping",
    "read_table",
    "rings",
    "separable",
    "shell",
    "wine",
    "xor",
]
