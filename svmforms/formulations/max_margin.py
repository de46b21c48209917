"""The maximal margin classifier, stated as geometry."""

import cvxpy as cp

from svmforms.builder.decorators import classifier
from svmforms.inputs.arrays import Matrix, Vector

STATEMENT = r"""
    \max_{\beta_0, \beta, M} \quad & M \\
    \text{subject to} \quad & y_i (\beta_0 + x_i^\top \beta) \ge M, \quad i = 1, \dots, n \\
    & \|\beta\| = 1
"""
WHY = (
    "They agree whenever M > 0, because a β shorter than 1 could be stretched, with β₀, "
    "to give a larger M."
)


@classifier(statement=STATEMENT, why=WHY, relaxes=["norm"])
def max_margin(X: Matrix, y: Vector) -> cp.Problem:
    """Find the hyperplane that is farthest from the nearest point.

    With ‖β‖ = 1, yᵢf(xᵢ) is the distance of point i from the hyperplane. The classes must be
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
    >>> fit = sf.max_margin(X, y).solve()
    >>> fit.beta.round(4), round(fit.margin, 4)
    (array([0.7071, 0.7071]), 1.4142)
    """
    beta0 = cp.Variable(name="beta0")
    beta = cp.Variable(X.shape[1], name="beta")
    M = cp.Variable(name="M")
    return cp.Problem(
        cp.Maximize(M),
        [
            (cp.multiply(y, beta0 + X @ beta) >= M).set_label("margin"),
            (cp.norm(beta) <= 1).set_label("norm"),  # A sphere is not convex, but its ball is.
        ],
    )
