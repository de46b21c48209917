"""The support vector classifier, stated as geometry."""

import cvxpy as cp

from svmforms.builder.decorators import classifier
from svmforms.inputs.arrays import Matrix, Vector
from svmforms.inputs.parameters import NonNegative

STATEMENT = r"""
    \max_{\beta_0, \beta, M, e} \quad & M \\
    \text{subject to} \quad & y_i (\beta_0 + x_i^\top \beta) \ge M (1 - e_i),
        \quad i = 1, \dots, n \\
    & e_i \ge 0, \quad i = 1, \dots, n \\
    & \sum_{i=1}^n e_i \le L \\
    & \|\beta\| = 1
"""
WHY = (
    "They agree whenever M > 0, because u = Me only renames the slack, and a β shorter than 1 "
    "could be stretched to give a larger M."
)


@classifier(statement=STATEMENT, why=WHY, relaxes=["norm"])
def max_margin_budget(X: Matrix, y: Vector, *, L: NonNegative) -> cp.Problem:
    """Find the widest margin when the points may cross it by L margins in all.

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
    >>> sf.max_margin_budget([0, 2], [-1, 1], L=1).solve().margin
    2.0
    """
    n, p = X.shape
    beta0 = cp.Variable(name="beta0")
    beta = cp.Variable(p, name="beta")
    M = cp.Variable(name="M")
    u = cp.Variable(n, name="u")  # u = M e, as a product of variables is not convex
    return cp.Problem(
        cp.Maximize(M),
        [
            (cp.multiply(y, beta0 + X @ beta) >= M - u).set_label("margin"),
            (u >= 0).set_label("slack"),
            (cp.sum(u) <= L * M).set_label("budget"),
            (cp.norm(beta) <= 1).set_label("norm"),
        ],
    )
