"""The maximal margin classifier, stated as a quadratic program."""

import cvxpy as cp

from svmforms.builder.decorators import classifier
from svmforms.inputs.arrays import Matrix, Vector


@classifier
def hard_margin(X: Matrix, y: Vector) -> cp.Problem:
    """Find the shortest β that keeps every point outside the margin.

    The margins lie at f = ±1, at the distance M = 1/‖β‖ from the hyperplane. The classes must be
    separable.

    Parameters
    ----------
    X : array-like or DataFrame
        The features, with a row for each point.
    y : array-like
        Any two labels.
    positive, standardize, basis : optional
        See `classifier`.

    Returns
    -------
    Formulation

    Examples
    --------
    >>> X, y = [[0, 0], [-1, 0], [2, 2], [3, 2]], [-1, -1, 1, 1]
    >>> sf.hard_margin(X, y).solve().beta
    array([0.5, 0.5])
    """
    beta0 = cp.Variable(name="beta0")
    beta = cp.Variable(X.shape[1], name="beta")
    return cp.Problem(
        cp.Minimize(cp.sum_squares(beta)),
        [(cp.multiply(y, beta0 + X @ beta) >= 1).set_label("margin")],
    )
