"""Seeded problems of an exam's size, with ties and duplicates, in every common form."""

from fractions import Fraction

import cvxpy as cp
import numpy as np

import svmforms as sf

SEVEN = [[3, 4], [2, 2], [4, 4], [1, 4], [2, 1], [4, 3], [4, 1]], [1, 1, 1, 1, -1, -1, -1]
FOUR = [[0, 0], [2, 2], [2, 0], [3, 0]], [-1, -1, 1, 1]
FIVE = [[0, 0], [2, 2], [2, 0], [3, 0], [1, 2]], [-1, -1, 1, 1, 1]
XOR = [[1, 1], [-1, -1], [1, -1], [-1, 1]], [-1, -1, 1, 1]


@sf.classifier
def mean_loss(X, y, C):
    n, p = X.shape
    w, b, xi = cp.Variable(p), cp.Variable(), cp.Variable(n)
    return cp.Problem(
        cp.Minimize(cp.sum_squares(w) + C / n * cp.sum(xi)),
        [cp.multiply(y, X @ w - b) >= 1 - xi, xi >= 0],
    )


def points(seed):
    """Return X, labels and a response, all in fractions."""
    random = np.random.default_rng(seed)
    n, p = int(random.integers(4, 10)), int(random.choice([1, 2, 2, 2, 3]))
    whole = random.integers(-3, 5, (n, p))
    score = whole.sum(axis=1) + random.normal(size=n) * random.choice([0, 3])
    y = np.where(score > np.median(score), 1, -1)
    y[score.argmax()], y[score.argmin()] = 1, -1
    unit = Fraction(1, int(random.choice([1, 1, 1, 2, 3, 10])))
    response = random.integers(-5, 9, n).astype(object) * Fraction(1, int(random.choice([1, 10])))
    return whole.astype(object) * unit, y, response


def every_form(seed):
    """Yield a function that builds each kind of problem on one seed's points."""
    X, y, response = points(seed)
    X, t = X.astype(float), response.astype(float)
    C, L, nu, epsilon = [0.1, 1, 1 / 3, 10][seed % 4], 1 + seed % 3, 0.5, [0, 0.1, 1 / 3][seed % 3]
    kernel = sf.kernels.polynomial(2, gamma=1 / X.shape[1], coef0=seed % 2)

    def soft():
        return sf.soft_margin(X, y, C=C)

    yield soft
    yield lambda: sf.hard_margin(X, y)
    yield lambda: sf.max_margin(X, y)
    yield lambda: sf.max_margin_budget(X, y, L=L)
    yield lambda: sf.slack_budget(X, y, L=L)
    yield lambda: sf.closest_hulls(X, y)
    yield lambda: sf.weighted_soft_margin(X, y, C=C, weights="balanced")
    yield lambda: sf.hinge_ridge(X, y, lam=C)
    yield lambda: sf.hinge_lasso(X, y, lam=C)
    yield lambda: sf.hinge_elastic_net(X, y, lam=C, l1_ratio=0.3)
    yield lambda: sf.perceptron(X, y)
    yield lambda: sf.nu_svc(X, y, nu=nu)
    yield lambda: sf.nu_svr(X, t, nu=nu, C=C)
    yield lambda: sf.one_class(X + 4, nu=nu)
    yield lambda: sf.svr(X, t, epsilon=epsilon, lam=C)
    yield lambda: sf.penalized(X, y, loss="hinge", lam=C, kernel=kernel)
    yield lambda: mean_loss(X, y, C=C)
    yield lambda: soft().subject_to(lambda v: [v.beta[0] <= 0.3, v.beta0 >= -1 / 3])
    yield lambda: soft().subject_to(lambda v: [v.beta0 == 0])
    yield lambda: soft().subject_to(lambda v: [v.e[0] == 0])
    yield lambda: soft().dual(kernel=kernel)
    yield lambda: sf.slack_budget(X, y, L=L).dual()
    for each in sf.kernels.linear(), kernel:
        yield lambda k=each: sf.svc_dual(X, y, C=C, kernel=k)
        yield lambda k=each: sf.nu_svc_dual(X, y, nu=nu, kernel=k)
        yield lambda k=each: sf.svr_dual(X, t, C=C, epsilon=epsilon, kernel=k)
        yield lambda k=each: sf.nu_svr_dual(X, t, C=C, nu=nu, kernel=k)
        yield lambda k=each: sf.one_class_dual(X + 4, nu=nu, kernel=k)


def solved(seed):
    """Yield each of those that has a solution, with its fit."""
    for build in every_form(seed):
        try:
            form = build()
            fit = form.solve()
        except (sf.NotSeparableError, sf.BudgetError):
            continue
        yield form, fit
