"""The linear algebra of an interior-point step.

With K for the kinks' rows, it solves

    diag(q) dθ − Kᵀ dα = imbalance
    K dθ + diag(give) dα = misfit

by eliminating whichever of dα and dθ is the longer. One Cholesky factor is left.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from svmforms.inputs.arrays import Matrix, Vector
from svmforms.solving.hinge.program import HingeProgram

Solve = Callable[[Vector, Vector], tuple[Vector, Vector]]


class Kinks:
    """The program's rows, and after them a row of the identity for each lasso term."""

    def __init__(self, program: HingeProgram) -> None:
        self.program, self.A = program, np.asfortranarray(program.A)  # quicker, column by column
        self.lasso = np.flatnonzero(program.w)
        self.m, self.d = program.A.shape
        penalised = program.q.any() or program.w.any()
        self.is_wide = 2 * self.d > self.m > 0 and self.d > 30 and penalised and program.c.ndim == 1

    def slopes(self) -> tuple[Vector, Vector]:
        """Return each kink's two slopes, between which its multiplier lies."""
        c = self.program.c
        w = np.zeros((*c.shape[:-1], 1)) + self.program.w[self.lasso]
        return np.concatenate([0 * c, -w], axis=-1), np.concatenate([c, w], axis=-1)

    def residual(self, theta: Vector) -> Vector:
        """Return each kink's residual."""
        rows = self.program.h - theta @ self.A.T
        return np.concatenate([rows, -theta[..., self.lasso]], axis=-1) if len(self.lasso) else rows

    def pull(self, alpha: Vector) -> Vector:
        """Return Kᵀα."""
        pull = alpha[..., : self.m] @ self.A
        if len(self.lasso):
            pull[..., self.lasso] += alpha[..., self.m :]
        return pull

    def factor(self, give: Vector) -> Solve:
        """Return a function from the imbalance and the misfit to dθ and dα."""
        m, lasso = self.m, self.lasso
        stiffness = 1 / give
        curvature = np.zeros((*give.shape[:-1], self.d)) + self.program.q
        if len(lasso):
            curvature[..., lasso] += stiffness[..., m:]
        by_rows = (
            self._wide(give[:m], curvature)
            if self.is_wide
            else self._tall(stiffness[..., :m], curvature)
        )
        if len(lasso) == 0:
            return by_rows

        def solve(imbalance: Vector, misfit: Vector) -> tuple[Vector, Vector]:
            imbalance = imbalance.copy()
            imbalance[..., lasso] += (stiffness * misfit)[..., m:]
            d_theta, d_alpha = by_rows(imbalance, misfit[..., :m])
            rest = stiffness[..., m:] * (misfit[..., m:] - d_theta[..., lasso])
            return d_theta, np.concatenate([d_alpha, rest], axis=-1)

        return solve

    def _tall(self, stiffness: Vector, curvature: Vector) -> Solve:
        """Eliminate dα, which leaves a (p + 1)-square system."""
        A = self.A
        if stiffness.ndim == 1:
            weighted = A * np.sqrt(stiffness)[:, None]
            hessian = weighted.T @ weighted
        else:
            hessian = (stiffness @ self._outer_products).reshape(-1, self.d, self.d)
        divide = _divider(hessian, curvature)

        def solve(imbalance: Vector, misfit: Vector) -> tuple[Vector, Vector]:
            d_theta = divide(imbalance + (stiffness * misfit) @ A)
            return d_theta, stiffness * (misfit - d_theta @ A.T)

        return solve

    def _wide(self, give: Vector, curvature: Vector) -> Solve:
        """Eliminate dβ, which leaves an n-square system with the intercept on its border."""
        sign, X, slopes = self.A[:, 0], self.A[:, 1:], curvature[1:]
        divide = _divider(self._gram(slopes) if len(self.lasso) else self._ridge_gram.copy(), give)
        per_intercept = divide(sign)

        def solve(imbalance: Vector, misfit: Vector) -> tuple[Vector, Vector]:
            d_alpha = divide(misfit - X @ (imbalance[1:] / slopes))
            d_intercept = (imbalance[0] + sign @ d_alpha) / (sign @ per_intercept)
            d_alpha -= d_intercept * per_intercept
            return np.append(d_intercept, (imbalance[1:] + d_alpha @ X) / slopes), d_alpha

        return solve

    def _gram(self, curvature: Vector) -> Matrix:
        scaled = self.A[:, 1:] / np.sqrt(curvature)
        return scaled @ scaled.T

    @cached_property
    def _ridge_gram(self) -> Matrix:
        return self._gram(self.program.q[1:])

    @cached_property
    def _outer_products(self) -> Matrix:
        return (self.A[:, :, None] * self.A[:, None, :]).reshape(self.m, -1)


def _divider(matrix: Matrix, added: Vector) -> Callable[[Vector], np.ndarray]:
    """Return division by matrix + diag(added), or by each of a stack. The matrix is used up."""
    diagonal = np.einsum("...ii->...i", matrix)
    # The hair keeps collinear columns, and rounding, from making it singular.
    diagonal += added + 1e-14 * diagonal + np.finfo(float).tiny
    if matrix.ndim > 2:
        return lambda vector: np.linalg.solve(matrix, vector[..., None]).squeeze(-1)
    factor, failed = lapack.dpotrf(matrix.T, lower=True, clean=False, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("The Newton system is singular.")
    return lambda vector: lapack.dpotrs(factor, vector, lower=True)[0]
