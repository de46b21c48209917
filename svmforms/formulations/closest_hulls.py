"""The hard margin seen from its dual: the nearest points of two convex hulls."""

import cvxpy as cp

from svmforms.builder.decorators import classifier
from svmforms.inputs.arrays import Matrix, Vector


@classifier
def closest_hulls(X: Matrix, y: Vector) -> cp.Problem:
    """Find the nearest points u and v of the two classes' convex hulls.

    The hyperplane that bisects them is the one of `hard_margin`, and their distance, which is
    the objective, is 2M. The hulls must not overlap.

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
    >>> form = sf.closest_hulls([[0, -1], [0, 1], [3, 0]], [-1, -1, 1])
    >>> round(form.solve().objective, 9), form.problem.var_dict["a"].value
    (3.0, array([0.5, 0.5, 1. ]))
    """
    n, p = X.shape
    positive, negative = 1.0 * (y > 0), 1.0 * (y < 0)
    a = cp.Variable(n, name="a")
    u = cp.Variable(p, name="u")
    v = cp.Variable(p, name="v")
    return cp.Problem(
        cp.Minimize(cp.norm(u - v)),
        [
            (u == X.T @ cp.multiply(positive, a)).set_label("u"),
            (v == X.T @ cp.multiply(negative, a)).set_label("v"),
            (positive @ a == 1).set_label("positive"),
            (negative @ a == 1).set_label("negative"),
            (a >= 0).set_label("weights"),
        ],
    )
