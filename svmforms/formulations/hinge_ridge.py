"""The support vector classifier, as a loss plus a penalty."""

import cvxpy as cp

from svmforms.builder.decorators import classifier
from svmforms.inputs.arrays import Matrix, Vector
from svmforms.inputs.parameters import Positive


@classifier
def hinge_ridge(X: Matrix, y: Vector, *, lam: Positive) -> cp.Problem:
    """Minimise the hinge loss plus a ridge penalty.

    The least slack of a point is its hinge loss, so this is `soft_margin` with C = 1/λ.

    Parameters
    ----------
    X : array-like or DataFrame
        The features, with a row for each point.
    y : array-like
        Any two labels.
    lam : float
        The weight λ of the penalty, above 0.
    positive, standardize, basis : optional
        See `classifier`.

    Returns
    -------
    Formulation

    Examples
    --------
    >>> sf.hinge_ridge([0, 2], [-1, 1], lam=4).solve().beta
    array([0.5])
    """
    beta0 = cp.Variable(name="beta0")
    beta = cp.Variable(X.shape[1], name="beta")
    loss = cp.sum(cp.pos(1 - cp.multiply(y, beta0 + X @ beta)))
    penalty = 0.5 * cp.sum_squares(beta)
    return cp.Problem(cp.Minimize(loss + lam * penalty))
