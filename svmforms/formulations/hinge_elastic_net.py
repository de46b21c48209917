"""A support vector classifier between the ridge and the lasso."""

import cvxpy as cp

from svmforms.builder.decorators import classifier
from svmforms.inputs.arrays import Matrix, Vector
from svmforms.inputs.parameters import Fraction, Positive


@classifier
def hinge_elastic_net(X: Matrix, y: Vector, *, lam: Positive, l1_ratio: Fraction) -> cp.Problem:
    """Minimise the hinge loss plus a mixture of the lasso and ridge penalties.

    Parameters
    ----------
    X : array-like or DataFrame
        The features, with a row for each point.
    y : array-like
        Any two labels.
    lam : float
        The weight λ of the penalty, above 0.
    l1_ratio : float
        The lasso's share r, from 0 (`hinge_ridge`) to 1 (`hinge_lasso`).
    positive, standardize, basis : optional
        See `classifier`.

    Returns
    -------
    Formulation

    Examples
    --------
    >>> X, y = [[-2, 0.3], [-1, -0.2], [1, 0.1], [2, -0.4]], [-1, -1, 1, 1]
    >>> sf.hinge_elastic_net(X, y, lam=1, l1_ratio=0.5).solve().beta
    array([1., 0.])
    """
    beta0 = cp.Variable(name="beta0")
    beta = cp.Variable(X.shape[1], name="beta")
    loss = cp.sum(cp.pos(1 - cp.multiply(y, beta0 + X @ beta)))
    penalty = l1_ratio * cp.norm1(beta) + (1 - l1_ratio) / 2 * cp.sum_squares(beta)
    return cp.Problem(cp.Minimize(loss + lam * penalty))
