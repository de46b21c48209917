"""Real and simulated data. Each function returns ``X, y``."""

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
    "rings",
    "separable",
    "shell",
    "wine",
    "xor",
]
