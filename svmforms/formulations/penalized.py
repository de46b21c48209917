"""Any convex loss, plus a penalty."""

import cvxpy as cp

from svmforms.builder.decorators import by_loss
from svmforms.inputs.arrays import Matrix, Vector
from svmforms.inputs.gram import Kernel
from svmforms.inputs.losses import LossFunction, PenaltyFunction
from svmforms.inputs.parameters import Positive

STATEMENT = r"""
    \min_{f} \quad & \sum_{i=1}^n \operatorname{loss}(y_i, f(x_i))
        + \lambda \operatorname{penalty}(f)
"""
WHY = (
    "Here f is β₀ plus a weighted sum of the features or, with a kernel, of the functions K(·, xᵢ)."
)


@by_loss(statement=STATEMENT, why=WHY)
def penalized(
    X: Matrix,
    y: Vector,
    *,
    loss: LossFunction,
    penalty: PenaltyFunction,
    lam: Positive,
    kernel: Kernel | None = None,
) -> cp.Problem:
    """Minimise any convex loss plus a penalty.

    Parameters
    ----------
    X : array-like or DataFrame
        The features, with a row for each point.
    y : array-like
        Any two labels, or a numeric response.
    loss : str or callable
        For classes: "hinge", "squared_hinge", "huberized_hinge" or "logistic". For regression:
        "epsilon_insensitive", "absolute" or "squared". Or your own ``loss(y, f)``, which
        returns a cvxpy expression with the loss of each point.
    penalty : {"ridge", "lasso", "elastic_net"}, default "ridge"
        ½‖β‖², ‖β‖₁, or r‖β‖₁ + (1 − r)/2 ‖β‖².
    lam : float
        The weight λ of the penalty, above 0.
    kernel : callable, optional
        With one, f(x) = β₀ + Σαᵢ K(x, xᵢ), and the penalty is the ridge, ½αᵀKα.
    epsilon : float, default 0.1
        The half-width of the ε-insensitive tube.
    delta : float, default 0.1
        The Huberised hinge is quadratic where yf is within δ of 1.
    l1_ratio : float, default 0.5
        The elastic net's r.
    task : {"classification", "regression"}, optional
        Needed only where neither the loss nor y says which this is.
    indefinite : {"raise", "clip"}
        See `svc_dual`.
    positive, standardize, basis : optional
        See `classifier`.

    Returns
    -------
    Formulation

    Examples
    --------
    >>> sf.penalized([-1, 1], ["no", "yes"], loss="squared_hinge", lam=1).solve().beta
    array([0.8])
    >>> exponential = lambda y, f: cp.exp(-cp.multiply(y, f))
    >>> sf.penalized([-1, 1], ["no", "yes"], loss=exponential, lam=1).solve().beta.round(4)
    array([0.8526])
    """
    # Here loss and penalty are functions, as in svmforms/inputs/losses.py.
    n, p = X.shape
    beta0 = cp.Variable(name="beta0")
    if kernel is None:
        beta = cp.Variable(p, name="beta")
        f, size = beta0 + X @ beta, penalty(beta)
    else:
        K = kernel.gram(X)
        alpha = cp.Variable(n, name="alpha")
        f, size = beta0 + K @ alpha, 0.5 * cp.quad_form(alpha, K)
    return cp.Problem(cp.Minimize(cp.sum(loss(y, f)) + lam * size))
