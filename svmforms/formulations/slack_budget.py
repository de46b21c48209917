"""The support vector classifier, with a budget for slack."""

import cvxpy as cp

from svmforms.builder.decorators import classifier
from svmforms.inputs.arrays import Matrix, Vector
from svmforms.inputs.parameters import NonNegative


@classifier
def slack_budget(X: Matrix, y: Vector, *, L: NonNegative) -> cp.Problem:
    """Find the shortest β whose total slack is at most L.

    Parameters
    ----------
    X : array-like or DataFrame
        The features, with a row for each point.
    y : array-like
        Any two labels.
    L : float
        The budget: from the least total slack of any hyperplane up to, but without, twice the size
        of the smaller class.
    positive, standardize, basis : optional
        See `classifier`.

    Returns
    -------
    Formulation

    Examples
    --------
    >>> sf.slack_budget([0, 2], [-1, 1], L=1).solve().beta
    array([0.5])
    """
    n, p = X.shape
    beta0 = cp.Variable(name="beta0")
    beta = cp.Variable(p, name="beta")
    e = cp.Variable(n, name="e")
    return cp.Problem(
        cp.Minimize(cp.sum_squares(beta)),
        [
            (cp.multiply(y, beta0 + X @ beta) >= 1 - e).set_label("margin"),
            (e >= 0).set_label("slack"),
            (cp.sum(e) <= L).set_label("budget"),
        ],
    )
