"""A sparse support vector classifier."""

import cvxpy as cp

from svmforms.builder.decorators import classifier
from svmforms.inputs.arrays import Matrix, Vector
from svmforms.inputs.parameters import Positive


@classifier
def hinge_lasso(X: Matrix, y: Vector, *, lam: Positive) -> cp.Problem:
    """Minimise the hinge loss plus a lasso penalty, which sets some coefficients to zero.

    The loss is summed. Software that averages it, such as sparseSVM, has a λ that is n times
    smaller.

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
    >>> X, y = [[-2, 0.3], [-1, -0.2], [1, 0.1], [2, -0.4]], [-1, -1, 1, 1]
    >>> sf.hinge_lasso(X, y, lam=1).solve().beta
    array([1., 0.])
    """
    beta0 = cp.Variable(name="beta0")
    beta = cp.Variable(X.shape[1], name="beta")
    loss = cp.sum(cp.pos(1 - cp.multiply(y, beta0 + X @ beta)))
    penalty = cp.norm1(beta)
    return cp.Problem(cp.Minimize(loss + lam * penalty))
