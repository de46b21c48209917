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

__all__ = [
    "boston",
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
