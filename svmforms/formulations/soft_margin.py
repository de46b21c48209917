"""The support vector classifier, with a cost for slack."""

import cvxpy as cp

from svmforms.builder.decorators import classifier
from svmforms.inputs.arrays import Matrix, Vector
from svmforms.inputs.parameters import Positive


@classifier
def soft_margin(X: Matrix, y: Vector, *, C: Positive) -> cp.Problem:
    """Trade a wide margin against slack, which costs C a unit.

    Parameters
    ----------
    X : array-like or DataFrame
        The features, with a row for each point.
    y : array-like
        Any two labels.
    C : float
        The cost, above 0. It is scikit-learn's ``C`` and e1071's ``cost``.
    positive, standardize, basis : optional
        See `classifier`.

    Returns
    -------
    Formulation

    Examples
    --------
    >>> X, y = sf.datasets.wine(classes=[1, 2], features=["Proline", "Alcohol"])
    >>> fit = sf.soft_margin(X, y, C=1, standardize=True, positive=1).solve()
    >>> fit.beta.round(4), len(fit.support)
    (array([1.8765, 1.2802]), 18)
    """
    n, p = X.shape
    beta0 = cp.Variable(name="beta0")
    beta = cp.Variable(p, name="beta")
    e = cp.Variable(n, name="e")
    return cp.Problem(
        cp.Minimize(0.5 * cp.sum_squares(beta) + C * cp.sum(e)),
        [
            (cp.multiply(y, beta0 + X @ beta) >= 1 - e).set_label("margin"),
            (e >= 0).set_label("slack"),
        ],
    )
