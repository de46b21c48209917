"""Real and simulated data. Each function returns ``X, y``."""

from svmforms.datasets.real import boston, wine
from svmforms.datasets.simulated import noisy_curve, one_outlier, overlapping, rings, separable, xor

__all__ = [
    "boston",
    "noisy_curve",
    "one_outlier",
    "overlapping",
    "rings",
    "separable",
    "wine",
    "xor",
]
