"""The perceptron's criterion: a separating hyperplane, with no thought for the margin."""

import cvxpy as cp

from svmforms.builder.decorators import classifier
from svmforms.inputs.arrays import Matrix, Vector


@classifier
def perceptron(X: Matrix, y: Vector) -> cp.Problem:
    """Minimise how far the misclassified points lie on the wrong side.

    β = 0 would make that 0, so f must rise by 1 from the mean of one class to that of the
    other. On separable data every separating hyperplane is optimal, and the fit is one of them.
    Its `margin` is the distance to the nearest point, and its `slack` is [−yf]₊.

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
    >>> X, y = sf.datasets.separable()
    >>> fit = sf.perceptron(X, y).solve()
    >>> fit.objective, bool((fit.predict(X) == y).all())
    (0.0, True)
    """
    beta0 = cp.Variable(name="beta0")
    beta = cp.Variable(X.shape[1], name="beta")
    near = X - X[0]  # The means are as far apart, and large features keep their digits.
    between_means = near[y > 0].mean(axis=0) - near[y < 0].mean(axis=0)
    return cp.Problem(
        cp.Minimize(cp.sum(cp.pos(-cp.multiply(y, beta0 + X @ beta)))),
        [(between_means @ beta == 1).set_label("scale")],
    )
