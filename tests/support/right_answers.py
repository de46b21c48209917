"""Right answers, written in many ways. Each is filed under its formulation."""

from collections import namedtuple
from types import SimpleNamespace

import cvxpy as cp
import numpy as np
import pandas as pd
from scipy.optimize import linprog, minimize
from scipy.spatial.distance import cdist
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, SVR

RIGHT = []


def right(*formulations):
    def file(function):
        RIGHT.extend((name, function) for name in formulations)
        return function

    return file


def plane(X):
    return cp.Variable(X.shape[1]), cp.Variable()


def hinge(X, y, w, b):
    return cp.sum(cp.pos(1 - cp.multiply(y, X @ w + b)))


def soft(X, y, C):
    (w, b), e = plane(X), cp.Variable(len(y))
    constraints = [cp.multiply(y, X @ w + b) >= 1 - e, e >= 0]
    return cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 + C * cp.sum(e)), constraints), w, b, e


def dual(K, y, C):
    a = cp.Variable(len(y))
    objective = cp.sum(a) - cp.quad_form(a, cp.psd_wrap(np.outer(y, y) * K)) / 2
    return cp.Problem(cp.Maximize(objective), [a >= 0, a <= C, a @ y == 0]), a


def free_intercept(K, y, C, a):
    free = (a > 1e-3 * C) & (a < (1 - 1e-3) * C)
    return np.mean((y - K @ (a * y))[free])


@right("soft_margin")
def an_unsolved_problem(X, y, C):
    return soft(X, y, C)[0]


@right("soft_margin")
def w_then_b_by_cvxpys_default_solver(X, y, C):
    problem, w, b, _ = soft(X, y, C)
    problem.solve()
    return w.value, b.value


@right("soft_margin")
def b_then_w_by_scs(X, y, C):
    problem, w, b, _ = soft(X, y, C)
    problem.solve(solver="SCS")
    return float(b.value), w.value.tolist()


@right("soft_margin")
def a_dict_with_extras(X, y, cost):
    problem, w, b, e = soft(X, y, cost)
    return {
        "objective": problem.solve(),
        "xi": e.value,
        "bias": b.value,
        "weights": w.value,
        "status": problem.status,
    }


@right("soft_margin")
def a_problem_with_its_variables(X, y, C):
    return soft(X, y, C)


@right("soft_margin")
def solved_variables_and_chatter(X, y, *, C):
    from math import sqrt

    C = sqrt(C) ** 2
    problem, w, b, _ = soft(X, y, C)
    print("solving", np.float64(1) / 0)
    problem.solve(verbose=True)
    X[:] = 0
    return w, b


@right("soft_margin")
def columns_and_a_rescaled_objective(X, y, C):
    w, b, e = cp.Variable((X.shape[1], 1)), cp.Variable(1), cp.Variable((len(y), 1), nonneg=True)
    margin = cp.multiply(y[:, None], X @ w + b) + e >= 1
    return cp.Problem(cp.Minimize(cp.norm(w) ** 2 / C + 2 * cp.sum(e)), [margin])


@right("soft_margin")
def a_loop_of_scalars(X, y, C):
    w, b, e = [cp.Variable() for _ in X.T], cp.Variable(), [cp.Variable(nonneg=True) for _ in y]
    rows = [y[i] * (X[i] @ cp.hstack(w) + b) >= 1 - e[i] for i in range(len(y))]
    return cp.Problem(cp.Minimize(sum(v**2 for v in w) / 2 + C * sum(e)), rows)


@right("soft_margin")
def one_stacked_vector(X, y, C):
    theta = cp.Variable(X.shape[1] + 1)
    cp.Problem(
        cp.Minimize(cp.sum_squares(theta[:-1]) / 2 + C * hinge(X, y, theta[:-1], theta[-1]))
    ).solve()
    return theta.value


@right("soft_margin")
def libsvm_at_its_defaults(X, y, C):
    return SVC(kernel="linear", C=C).fit(X, y)


@right("soft_margin")
def libsvm_in_a_pipeline(X, y, C):
    return make_pipeline("passthrough", SVC(kernel="linear", C=C)).fit(X, y)


@right("soft_margin")
def through_the_dual_by_hand(X, y, C):
    problem, a = dual(X @ X.T, y, C)
    problem.solve()
    return namedtuple("Plane", "w b")((a.value * y) @ X, free_intercept(X @ X.T, y, C, a.value))


@right("soft_margin")
def the_dual_as_the_problem(X, y, C):
    return dual(X @ X.T, y, C)[0]


@right("soft_margin")
def an_object_from_slsqp(X, y, C):
    n, p = X.shape
    A = np.column_stack([y[:, None] * X, y, np.eye(n)])
    z = minimize(
        lambda z: z[:p] @ z[:p] / 2 + C * z[p + 1 :].sum(),
        np.r_[np.zeros(p + 1), np.ones(n)],
        jac=lambda z: np.r_[z[:p], 0, np.full(n, C)],
        bounds=[(None, None)] * (p + 1) + [(0, None)] * n,
        constraints={"type": "ineq", "fun": lambda z: A @ z - 1, "jac": lambda z: A},
        options={"ftol": 1e-9, "maxiter": 500},
    ).x
    return SimpleNamespace(w=z[:p], b=z[p])


@right("hard_margin", "max_margin")
def half_the_squared_norm(X, y):
    w, b = plane(X)
    cp.Problem(cp.Minimize(cp.sum_squares(w) / 2), [cp.multiply(y, X @ w + b) >= 1]).solve()
    return w.value, b.value


@right("hard_margin")
def no_hinge_loss_at_all(X, y):
    w, b = plane(X)
    return cp.Problem(cp.Minimize(cp.sum_squares(w)), [hinge(X, y, w, b) <= 0])


@right("hard_margin")
def the_plain_norm_class_by_class(X, y):
    w, b = plane(X)
    return cp.Problem(cp.Minimize(cp.norm(w)), [X[y > 0] @ w + b >= 1, X[y < 0] @ w + b <= -1])


@right("hard_margin", "max_margin")
def libsvm_with_a_huge_cost(X, y):
    model = SVC(kernel="linear", C=1e6).fit(X, y)
    return model.coef_, model.intercept_


@right("max_margin", "hard_margin")
def the_largest_m(X, y):
    M, (w, b) = cp.Variable(), plane(X)
    return cp.Problem(cp.Maximize(M), [cp.multiply(y, X @ w + b) >= M, cp.sum_squares(w) <= 1])


@right("slack_budget", "max_margin_budget")
def a_budget_on_the_hinge(X, y, L):
    w, b = plane(X)
    cp.Problem(cp.Minimize(cp.sum_squares(w)), [hinge(X, y, w, b) <= L]).solve()
    return w.value, b.value


@right("max_margin_budget", "slack_budget")
def the_largest_m_on_a_budget(X, y, L):
    (w, b), M, u = plane(X), cp.Variable(), cp.Variable(len(y), nonneg=True)
    cp.Problem(
        cp.Maximize(M), [cp.multiply(y, X @ w + b) >= M - u, cp.sum(u) <= L * M, cp.norm(w) <= 1]
    ).solve()
    return M.value, w.value, b.value


@right("hinge_ridge")
def hinge_plus_ridge(X, y, lam):
    w, b = plane(X)
    return cp.Problem(cp.Minimize(hinge(X, y, w, b) + lam / 2 * cp.quad_form(w, np.eye(w.size))))


@right("hinge_ridge")
def the_cost_form_with_one_over_lambda(X, y, lam):
    return libsvm_at_its_defaults(X, y, 1 / lam)


@right("hinge_lasso")
def hinge_plus_lasso(X, y, lam):
    w, b = plane(X)
    cp.Problem(cp.Minimize(hinge(X, y, w, b) + lam * cp.norm1(w))).solve()
    return [b.value, w.value]


@right("hinge_lasso")
def split_into_positive_and_negative(X, y, lam):
    u, v, b = (
        cp.Variable(X.shape[1], nonneg=True),
        cp.Variable(X.shape[1], nonneg=True),
        cp.Variable(),
    )
    return cp.Problem(cp.Minimize(hinge(X, y, u - v, b) + lam * cp.sum(u + v)))


@right("hinge_lasso")
def a_vertex_from_linprog(X, y, lam):
    n, p = X.shape
    A = y[:, None] * np.column_stack([X, -X, np.ones(n), -np.ones(n)])
    z = linprog(
        np.r_[np.full(2 * p, lam), 0, 0, np.ones(n)], -np.hstack([A, np.eye(n)]), -np.ones(n)
    ).x
    return z[:p] - z[p : 2 * p], z[2 * p] - z[2 * p + 1]


@right("hinge_elastic_net")
def hinge_plus_both(X, y, lam, r):
    w, b = plane(X)
    cp.Problem(
        cp.Minimize(
            hinge(X, y, w, b) + lam * r * cp.norm1(w) + lam * (1 - r) * cp.sum_squares(w) / 2
        )
    ).solve()
    return {"beta": w.value, "beta0": b.value}


@right("svr")
def two_slacks_for_the_tube(X, y, epsilon, lam):
    (w, b), up, down = plane(X), cp.Variable(len(y), nonneg=True), cp.Variable(len(y), nonneg=True)
    constraints = [y - X @ w - b <= epsilon + up, X @ w + b - y <= epsilon + down]
    return cp.Problem(cp.Minimize(cp.sum(up + down) + lam / 2 * cp.sum_squares(w)), constraints)


@right("svr")
def libsvms_regression(X, y, epsilon, lam):
    return SVR(kernel="linear", C=1 / lam, epsilon=epsilon).fit(X, y)


@right("svc_dual")
def the_dual_problem(X, y, C, kernel):
    return dual(kernel(X, X), y, C)[0]


@right("svc_dual")
def a_gram_matrix_pair_by_pair_with_no_psd_wrap(X, y, C, kernel):
    K, a = np.array([[kernel(u, v) for v in X] for u in X]), cp.Variable(len(y), nonneg=True)
    return cp.Problem(
        cp.Maximize(cp.sum(a) - cp.quad_form(cp.multiply(a, y), K) / 2), [a <= C, a @ y == 0]
    )


@right("soft_margin")
def a_table_of_coefficients(X, y, C):
    w, b = w_then_b_by_cvxpys_default_solver(X, y, C)
    return pd.DataFrame({"term": "x", "coefficient": [float(b), *w]})


@right("svc_dual")
def alpha_with_no_kernel(X, y, C):
    problem, a = dual(X @ X.T, y, C)
    problem.solve()
    return a.value, problem.value


@right("svc_dual")
def w_b_and_alpha(X, y, C):
    problem, a = dual(X @ X.T, y, C)
    problem.solve()
    return (a.value * y) @ X, free_intercept(X @ X.T, y, C, a.value), a.value


@right("svc_dual")
def signed_alpha_from_gamma(X, y, C, gamma):
    K = np.exp(-gamma * cdist(X, X, "sqeuclidean"))
    problem, a = dual(K, y, C)
    problem.solve()
    return {"alpha": a.value * y, "b": free_intercept(K, y, C, a.value)}


@right("svc_dual")
def libsvms_dual(X, y, C, kernel):
    return SVC(C=C, kernel=kernel).fit(X, y)


@right("svr_dual")
def both_alphas(X, y, C, epsilon, kernel):
    a, s = cp.Variable(len(y), nonneg=True), cp.Variable(len(y), nonneg=True)
    objective = (
        cp.quad_form(a - s, cp.psd_wrap(kernel(X, X))) / 2 + epsilon * cp.sum(a + s) - y @ (a - s)
    )
    cp.Problem(cp.Minimize(objective), [a <= C, s <= C, cp.sum(a - s) == 0]).solve()
    return a.value, s.value


@right("svr_dual")
def one_signed_alpha(X, y, C, epsilon):
    a = cp.Variable(len(y))
    objective = y @ a - epsilon * cp.norm1(a) - cp.sum_squares(X.T @ a) / 2
    return cp.Problem(cp.Maximize(objective), [cp.abs(a) <= C, cp.sum(a) == 0])


@right("svr_dual")
def libsvms_regression_dual(X, y, C, epsilon, gamma):
    return SVR(C=C, epsilon=epsilon, gamma=gamma).fit(X, y)
