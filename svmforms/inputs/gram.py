"""A kernel on the training rows: its Gram matrix, and the features that it stands for."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cvxpy as cp
import numpy as np

from svmforms import kernels
from svmforms.errors import InputError, NotConvexError, TooLargeError
from svmforms.inputs.arrays import Matrix, Vector

MOST_ROWS = 5_000
INDEFINITE = ("raise", "clip", "local")

#: In a builder's signature: a kernel as the user passes it, a `TrainedKernel` as the body gets it.
Kernel = Any


def evaluate(kernel: Any, A: Matrix, B: Matrix) -> np.ndarray:
    """Call a kernel, and check what it returns."""
    wanted = "It must take two matrices and return a number for each pair of rows, as A @ B.T does."
    try:
        with np.errstate(over="ignore"):
            is_ours = isinstance(kernel, kernels.BuiltIn) and A.shape[1:] == B.shape[1:] != ()
            # A user's function gets copies, in case it works in place.
            K = np.asarray(kernel._values(A, B) if is_ours else kernel(A.copy(), B.copy()))
    except (ValueError, TypeError) as error:
        raise InputError(f"The kernel failed: {error}. {wanted}") from error
    if K.shape != (len(A), len(B)) or K.dtype.kind not in "biuf":
        raise InputError(
            f"For {len(A)} and {len(B)} points the kernel returned {K.dtype} of shape {K.shape}. "
            + wanted
        )
    if not -1e150 < float(K.min()) <= float(K.max()) < 1e150:
        raise InputError(
            "The kernel returned NaN or overflowed. Try standardize=True, or smaller parameters."
        )
    return K


def weighted_sum(
    kernel: kernels.KernelFunction, X: Matrix, points: Matrix, weights: Vector
) -> Vector:
    """Return Σⱼ wⱼK(x, pointⱼ) at each row of X, in blocks that fit the processor's cache."""
    total = np.zeros(len(X))
    for start in range(0, len(points), 1024):
        part = slice(start, start + 1024)
        height = 2**18 // len(points[part])
        for top in range(0, len(X), height):
            rows = slice(top, top + height)
            total[rows] += evaluate(kernel, X[rows], points[part]) @ weights[part]
    return total


@dataclass(frozen=True, eq=False)
class Spectrum:
    """A Gram matrix K = V diag(values) Vᵀ, with the values rising."""

    K: Matrix
    values: Vector
    vectors: Matrix
    #: A matrix H for which HHᵀ is the nearest positive semidefinite matrix to K.
    features: Matrix
    #: Whether an eigenvalue is more negative than rounding can explain.
    indefinite: bool

    @classmethod
    def of(cls, kernel: kernels.KernelFunction, X: Matrix) -> Spectrum:
        """Decompose the Gram matrix of these rows."""
        if len(X) > MOST_ROWS:
            raise TooLargeError(
                f"A Gram matrix of {len(X):,} points is too large; the limit is {MOST_ROWS:,}. "
                "Use a sample of the rows, or a built-in problem with a linear, polynomial or "
                "radial kernel, which method='structured' solves without the whole matrix."
            )
        # Work on the distinct rows, so that rounding never tells equal ones apart.
        distinct, copies = np.unique(X, axis=0, return_inverse=True)
        copies = copies.ravel()
        raw = evaluate(kernel, distinct, distinct)
        rounding = 1e-5 if raw.dtype == np.float32 else 1e-10
        K = raw.astype(float)
        if np.abs(K - K.T).max() > rounding * np.abs(K).max():
            raise InputError("The kernel is not symmetric. Make k(a, b) equal to k(b, a).")
        K = (K + K.T) / 2
        # Weighted by their counts, the distinct rows have the eigenvalues of all the rows.
        weight = np.sqrt(np.bincount(copies))
        values, vectors, features = _decompose(K, weight)
        indefinite = bool(values[0] < -rounding * np.abs(values).max())
        length = np.sqrt(np.abs(K.diagonal()))
        if not indefinite and 0 < 10 * length.min() < length.max():
            features = _decompose(K, 1 / length)[2]  # or the long rows drown the short ones
        whole = K[np.ix_(copies, copies)]
        return cls(whole, values, (vectors / weight[:, None])[copies], features[copies], indefinite)

    def without_negative_part(self, weights: Vector) -> Vector:
        """Project away the directions in which K is negative."""
        negative = self.vectors[:, self.values < 0]
        return weights - negative @ (weights @ negative)


def _decompose(K: Matrix, weight: Vector) -> tuple[Vector, Matrix, Matrix]:
    """Return the eigenvalues and eigenvectors of K with weighted rows, and features for K."""
    values, vectors = np.linalg.eigh(weight[:, None] * K * weight)
    kept = values > np.finfo(float).eps * np.abs(values).max()
    clean = np.where(np.abs(vectors) > np.finfo(float).eps, vectors, 0.0)
    features = clean[:, kept] * np.sqrt(values[kept]) / weight[:, None]
    return values, vectors, features if kept.any() else np.zeros((len(K), 1))


class TrainedKernel:
    """What a builder gets as its ``kernel``: the user's, and a checked Gram matrix."""

    def __init__(self, function: Any, X: Matrix, indefinite: Any) -> None:
        if not callable(function) or any(function is getattr(kernels, k) for k in kernels.__all__):
            raise InputError(
                f"kernel={getattr(function, '__name__', function)!r} cannot be used. Pass one "
                "such as sf.kernels.rbf(gamma=1), or a function of two matrices."
            )
        if indefinite not in INDEFINITE:
            raise InputError(f"indefinite={indefinite!r} is unknown. Choose from {INDEFINITE}.")
        self.function, self.X, self.indefinite = function, X, indefinite

    def __call__(self, A: Matrix, B: Matrix) -> Matrix:
        """Return the kernel's matrix; for the training rows, the one that is solved with."""
        if np.array_equal(A, self.X) and np.array_equal(B, self.X):
            spectrum = self.spectrum
            return spectrum.features @ spectrum.features.T if self.clipped else spectrum.K.copy()
        return evaluate(self.function, np.asarray(A, float), np.asarray(B, float)).astype(float)

    def gram(self, X: Matrix) -> cp.Expression:
        """Return the Gram matrix, marked as positive semidefinite if it has been found so.

        cvxpy's own test would refuse a valid one whose zero eigenvalues round to −1e-16.
        """
        if not np.array_equal(X, self.X):
            return TrainedKernel(self.function, X, self.indefinite).gram(X)
        K = cp.Constant(self(X, X))
        return K if self.local else cp.psd_wrap(K)

    @cached_property
    def spectrum(self) -> Spectrum:
        """The Gram matrix of the training rows. An indefinite one is refused by default."""
        spectrum = Spectrum.of(self.function, self.X)
        if spectrum.indefinite and self.indefinite == "raise":
            raise NotConvexError(
                f"The kernel's matrix is not positive semidefinite: its least eigenvalue is "
                f'{spectrum.values[0]:.5g}, so the problem is not convex. Pass indefinite="clip" '
                'to solve with the nearest positive semidefinite matrix, or indefinite="local" to '
                "find a stationary point of the dual as it is."
            )
        return spectrum

    @property
    def clipped(self) -> bool:
        """Whether the problem is solved with another matrix than the kernel's own."""
        return self.indefinite == "clip" and self.spectrum.indefinite

    @property
    def local(self) -> bool:
        """Whether the problem is left non-convex."""
        return self.indefinite == "local" and self.spectrum.indefinite

    @property
    def is_linear(self) -> bool:
        """Whether the features are X itself."""
        return isinstance(self.function, kernels.Linear)

    @property
    def is_valid(self) -> bool:
        """Whether it is known to be positive semidefinite on any rows."""
        return isinstance(self.function, kernels.Rbf) or self.feature_count < math.inf

    @property
    def feature_count(self) -> float:
        """The length of a polynomial kernel's feature map. Any other's counts as endless."""
        kernel, p = self.function, self.X.shape[1]
        is_product = isinstance(kernel, kernels.Polynomial) and kernel.coef0 >= 0
        return math.comb(p + kernel.degree, p) if is_product else math.inf

    @property
    def feature_map(self) -> Any:
        """The function h with K = ⟨h, h⟩, if there is a short one. It keeps more digits than K."""
        is_short = self.feature_count <= min(max(len(self.X), 100), MOST_ROWS)
        return self.function.feature_map if is_short else None

    @cached_property
    def features(self) -> Matrix:
        """Features of the training rows whose inner products are the Gram matrix."""
        if self.is_linear:
            return self.X
        return self.feature_map(self.X) if self.feature_map else self.spectrum.features
