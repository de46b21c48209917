"""A solution to the example homework. Keep it from the students."""

from collections.abc import Callable

import cvxpy as cp
import numpy as np


def fit_hard_margin(X: np.ndarray, y: np.ndarray) -> cp.Problem:
    """Return the problem itself, for the grader to solve."""
    w, b = cp.Variable(X.shape[1]), cp.Variable()
    return cp.Problem(cp.Minimize(cp.sum_squares(w)), [cp.multiply(y, X @ w + b) >= 1])


def fit_slack_budget(X: np.ndarray, y: np.ndarray, L: float) -> cp.Problem:
    """Bound the total of the least slacks."""
    w, b = cp.Variable(X.shape[1]), cp.Variable()
    slack = cp.pos(1 - cp.multiply(y, X @ w + b))
    return cp.Problem(cp.Minimize(cp.sum_squares(w)), [cp.sum(slack) <= L])


def fit_soft_margin(X: np.ndarray, y: np.ndarray, C: float) -> tuple[np.ndarray, float]:
    """Solve it here, and return the coefficients."""
    w, b, slack = cp.Variable(X.shape[1]), cp.Variable(), cp.Variable(len(y), nonneg=True)
    objective = cp.Minimize(cp.sum_squares(w) / 2 + C * cp.sum(slack))
    cp.Problem(objective, [cp.multiply(y, X @ w + b) >= 1 - slack]).solve(solver=cp.CLARABEL)
    return np.asarray(w.value), np.asarray(b.value).item()


def fit_lasso(X: np.ndarray, y: np.ndarray, lam: float) -> cp.Problem:
    """Add the penalty to the hinge loss."""
    w, b = cp.Variable(X.shape[1]), cp.Variable()
    hinge = cp.pos(1 - cp.multiply(y, X @ w + b))
    return cp.Problem(cp.Minimize(cp.sum(hinge) + lam * cp.norm1(w)))


def fit_dual(X: np.ndarray, y: np.ndarray, C: float, kernel: Callable) -> np.ndarray:
    """Return alpha."""
    alpha = cp.Variable(len(y), nonneg=True)
    Q = cp.psd_wrap(np.outer(y, y) * kernel(X, X))
    objective = cp.Maximize(cp.sum(alpha) - cp.quad_form(alpha, Q) / 2)
    cp.Problem(objective, [alpha <= C, y @ alpha == 0]).solve(solver=cp.CLARABEL)
    return np.asarray(alpha.value)


def fit_svr(X: np.ndarray, y: np.ndarray, epsilon: float, lam: float) -> cp.Problem:
    """Charge for what lies outside the tube."""
    w, b = cp.Variable(X.shape[1]), cp.Variable()
    outside = cp.pos(cp.abs(y - X @ w - b) - epsilon)
    return cp.Problem(cp.Minimize(cp.sum(outside) + lam / 2 * cp.sum_squares(w)))
