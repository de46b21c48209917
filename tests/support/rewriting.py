"""Each built-in problem, written again in any of the ways that a student might choose."""

from dataclasses import dataclass

import cvxpy as cp
import numpy as np
from hypothesis import strategies as st

import svmforms as sf

NAMES = [("beta0", "beta", "e"), ("b", "w", "ξ"), ("beta", "beta0", "M"), (None, None, None)]


@dataclass(frozen=True)
class Style:
    names: tuple  # of the intercept, the slopes, and the slack or α
    sides: str  # of an inequality: "as typed", "swapped" or "one side"
    scale: float  # of the objective; a negative one turns min into max
    slack: str  # "variable", "nonneg" or "pos"
    rows: str  # "vector", "loop", "shuffled" or "by class"
    y_in_X: bool
    minus: bool  # aᵀx − b
    level: float  # by which f, and so the margin, is stretched

    def at_least(self, a, b):
        return {"as typed": a >= b, "swapped": b <= a, "one side": 3 * (b - a) <= 0}[self.sides]

    def minimise(self, cost, constraints=()):
        sense = cp.Minimize if self.scale > 0 else cp.Maximize
        return cp.Problem(sense(self.scale * cost), list(constraints))

    def groups(self, y):
        everything = np.arange(len(y))
        return {
            "vector": [slice(None)],
            "loop": list(everything),
            "shuffled": list(np.random.default_rng(0).permutation(everything)),
            "by class": [everything[y > np.min(y)], everything[y == np.min(y)]],
        }[self.rows]

    def plane(self, X):
        b, w = cp.Variable(name=self.names[0]), cp.Variable(X.shape[1], name=self.names[1])
        return -b if self.minus else b, w

    def margins(self, X, y, beta0, beta, rows):
        if self.y_in_X:
            return (y[:, None] * X)[rows] @ beta + y[rows] * beta0
        return cp.multiply(y[rows], X[rows] @ beta + beta0)

    def non_negative(self, n, suffix=""):
        name = self.names[2] and self.names[2] + suffix
        each = cp.Variable(n, name=name, nonneg=self.slack == "nonneg")
        return each, [] if self.slack == "nonneg" else [self.at_least(each, 0)]

    def hinges(self, shortfalls, y, weights=None):
        """Return the total of [shortfall]₊ and its constraints. A row may have two shortfalls."""
        weights = np.ones(len(y)) if weights is None else weights
        if self.slack == "pos":
            parts = [
                cp.sum(cp.multiply(weights[rows], cp.pos(short)))
                for rows in self.groups(y)
                for short in shortfalls(rows)
            ]
            return sum(parts), []
        e, constraints = self.non_negative(len(y))
        for rows in self.groups(y):
            constraints += [self.at_least(e[rows], short) for short in shortfalls(rows)]
        return weights @ e, constraints

    def loss(self, X, y, level, weights=None):
        beta0, beta = self.plane(X)
        total, constraints = self.hinges(
            lambda rows: [level - self.margins(X, y, beta0, beta, rows)], y, weights
        )
        return beta, total, constraints

    def hard(self, X, y, level):
        beta0, beta = self.plane(X)
        margins = (self.margins(X, y, beta0, beta, rows) for rows in self.groups(y))
        return beta, [self.at_least(each, level) for each in margins]

    def squared(self, z):
        if self.sides == "as typed":
            return cp.sum_squares(z)
        return cp.norm(z) ** 2 if self.sides == "swapped" else cp.sum(cp.square(z))

    def between(self, alpha, top, y):
        return [self.at_least(top, alpha[rows]) for rows in self.groups(y)]

    def quadratic(self, X, signs, alpha, kernel):
        if isinstance(kernel.function, sf.kernels.Linear) and self.minus:
            rows = (signs[:, None] * X).T @ alpha if self.y_in_X else cp.multiply(signs, alpha) @ X
            return cp.sum_squares(rows)
        if self.y_in_X:
            return cp.quad_form(alpha, np.outer(signs, signs) * kernel.gram(X))
        return cp.quad_form(cp.multiply(signs, alpha), kernel(X, X))


styles = st.builds(
    Style,
    st.sampled_from(NAMES),
    st.sampled_from(["as typed", "swapped", "one side"]),
    st.sampled_from([1.0, 7.0, -1.0, -0.01]),
    st.sampled_from(["variable", "nonneg", "pos"]),
    st.sampled_from(["vector", "loop", "shuffled", "by class"]),
    st.booleans(),
    st.booleans(),
    st.sampled_from([1.0, 2.0, 0.3]),
)


def max_margin(s, X, y):
    M = cp.Variable(name=s.names[2])
    beta, constraints = s.hard(X, y, M)
    ball = cp.norm(beta) <= s.level if s.minus else cp.sum_squares(beta) <= s.level**2
    return s.minimise(-M, [ball, *constraints])


def hard_margin(s, X, y):
    beta, constraints = s.hard(X, y, s.level)
    return s.minimise(cp.norm(beta) if s.slack == "pos" else s.squared(beta), constraints)


def max_margin_budget(s, X, y, L):
    M = cp.Variable(name="rho")
    beta, total, constraints = s.loss(X, y, M)
    return s.minimise(-M, [*constraints, s.at_least(L * M, total), cp.norm(beta) <= s.level])


def slack_budget(s, X, y, L):
    beta, total, constraints = s.loss(X, y, s.level)
    return s.minimise(s.squared(beta), [s.at_least(L * s.level, total), *constraints])


def weighted_soft_margin(s, X, y, C, weights):
    beta, total, constraints = s.loss(X, y, s.level, np.asarray(weights, float))
    return s.minimise(s.squared(beta) / 2 + C * s.level * total, constraints)


def soft_margin(s, X, y, C):
    return weighted_soft_margin(s, X, y, C, np.ones(len(y)))


def hinge_elastic_net(s, X, y, lam, l1_ratio):
    beta, total, constraints = s.loss(X, y, s.level)
    lasso = cp.norm1(beta) if s.minus else cp.sum(cp.abs(beta))
    penalty = l1_ratio * lasso + (1 - l1_ratio) / (2 * s.level) * s.squared(beta)
    return s.minimise(total + lam * penalty, constraints)


def hinge_ridge(s, X, y, lam):
    return hinge_elastic_net(s, X, y, lam, 0)


def hinge_lasso(s, X, y, lam):
    return hinge_elastic_net(s, X, y, lam, 1)


def perceptron(s, X, y):
    beta, total, constraints = s.loss(X, y, 0)
    between = X[y > 0].mean(axis=0) - X[y < 0].mean(axis=0)
    return s.minimise(total, [*constraints, 2 == 2 * between @ beta])


def svr(s, X, y, epsilon, lam):
    beta0, beta = s.plane(X)

    def shortfalls(rows):
        r = y[rows] - (X[rows] @ beta + beta0)
        return [cp.abs(r) - epsilon] if s.y_in_X else [r - epsilon, -r - epsilon]

    total, constraints = s.hinges(shortfalls, y)
    return s.minimise(total + lam / 2 * s.squared(beta), constraints)


def penalized(s, X, y, lam, kernel):
    beta0, alpha = s.plane(np.eye(len(y)))
    K = kernel(X, X)
    total, constraints = s.hinges(lambda rows: [1 - s.margins(K, y, beta0, alpha, rows)], y)
    return s.minimise(total + lam / 2 * cp.quad_form(alpha, K), constraints)


def svc_dual(s, X, y, C, kernel):
    alpha, constraints = s.non_negative(len(y))
    constraints += [*s.between(alpha, C * s.level, y), 0 == -2 * y @ alpha]
    cost = s.quadratic(X, y, alpha, kernel) / (2 * s.level) - cp.sum(alpha)
    return s.minimise(cost, constraints)


def svr_dual(s, X, y, C, epsilon, kernel):
    if s.slack == "pos":
        net = cp.Variable(len(y), name=s.names[2])
        size = cp.abs(net)
        constraints = s.between(size, C * s.level, y) if s.rows == "vector" else []
        constraints = constraints or [net <= C * s.level, net >= -C * s.level]
    else:
        (up, floor), (down, other) = s.non_negative(len(y)), s.non_negative(len(y), "*")
        net, size = up - down, up + down
        constraints = [*floor, *other, *s.between(up, C * s.level, y), down <= C * s.level]
    cost = s.quadratic(X, np.ones(len(y)), net, kernel) / (2 * s.level)
    return s.minimise(cost - y @ net + epsilon * cp.sum(size), [*constraints, cp.sum(net) == 0])


def closest_hulls(s, X, y):
    if s.rows == "by class":
        (a, floor), (b, other) = s.non_negative(np.sum(y > 0)), s.non_negative(np.sum(y < 0), "2")
        between, constraints = a @ X[y > 0] - b @ X[y < 0], floor + other
    else:
        both, constraints = s.non_negative(len(y))
        between, a, b = X.T @ cp.multiply(y, both), both[y > 0], both[y < 0]
    constraints += [cp.sum(a) == s.level, cp.sum(b) == s.level]
    return s.minimise(cp.norm(between) if s.minus else cp.sum_squares(between), constraints)


def rewritten(form, style):
    """Return a built-in formulation as a student's own, in this style."""
    given = {name: value for name, value in form.parameters.items() if name != "loss"}
    given.pop("penalty", None)
    write = globals()[form.name]
    if "kernel" in given:

        def own(X, y, kernel):
            return write(style, X, y, **given | {"kernel": kernel})
    else:

        def own(X, y):
            return write(style, X, y, **given)

    decorate = sf.regressor if form.name.startswith("svr") else sf.classifier
    return decorate(own)(form.X, form.y, **{k: v for k, v in given.items() if k == "kernel"})
