"""Support vector regression."""

import cvxpy as cp

from svmforms.builder.decorators import regressor
from svmforms.inputs.arrays import Matrix, Vector
from svmforms.inputs.parameters import NonNegative, Positive


@regressor
def svr(X: Matrix, y: Vector, *, epsilon: NonNegative, lam: Positive) -> cp.Problem:
    """Fit a line, charging only for the part of each error that exceeds ε.

    Parameters
    ----------
    X : array-like or DataFrame
        The features, with a row for each point.
    y : array-like
        The numeric response.
    epsilon : float
        The half-width ε of the tube, 0 or more. With ``standardize`` it is in standard deviations
        of y.
    lam : float
        The weight λ of the penalty, above 0. scikit-learn's ``C`` is 1/λ.
    standardize, basis : optional
        See `regressor`.

    Returns
    -------
    Formulation

    Examples
    --------
    >>> sf.svr([0, 1, 2], [0, 2, 4], epsilon=1, lam=0.1).solve().beta
    array([1.])
    """
    beta0 = cp.Variable(name="beta0")
    beta = cp.Variable(X.shape[1], name="beta")
    loss = cp.sum(cp.pos(cp.abs(y - beta0 - X @ beta) - epsilon))
    penalty = lam / 2 * cp.sum_squares(beta)
    return cp.Problem(cp.Minimize(loss + penalty))
