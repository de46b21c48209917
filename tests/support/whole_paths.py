"""Seeded problems for `whole_path`, and a check of a path against fresh solves."""

import cvxpy as cp
import numpy as np

import svmforms as sf


@sf.classifier
def dearer_positives(X, y, cost):
    w, b = cp.Variable(X.shape[1]), cp.Variable()
    hinge = cp.pos(1 - cp.multiply(y, X @ w + b))
    return cp.Problem(cp.Minimize(cp.sum_squares(w) + np.where(y > 0, cost, 0.5) @ hinge))


@sf.classifier
def two_penalties(X, y, l1=1.0, l2=1.0):
    w, b = cp.Variable(X.shape[1]), cp.Variable()
    loss = cp.sum(cp.pos(1 - cp.multiply(y, X @ w + b)))
    return cp.Problem(cp.Minimize(loss + l1 * cp.norm1(w) + l2 * cp.sum_squares(w)))


@sf.classifier
def through_the_origin(X, y, C):
    w = cp.Variable(X.shape[1])
    loss = cp.sum(cp.pos(1 - cp.multiply(y, X @ w)))
    return cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 + C / len(y) * loss))


@sf.classifier
def no_negative_slope(X, y, C):
    w, b = cp.Variable(X.shape[1]), cp.Variable()
    loss = cp.sum(cp.pos(2 - cp.multiply(y, X @ w + b)))
    return cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 + C * loss), [w >= 0])


RADIAL, SQUARE = sf.kernels.rbf(gamma=0.5), sf.kernels.polynomial(degree=2)
COSTS, PENALTIES = {"C": (0.003, 300)}, {"lam": (0.01, 100)}

#: The builder, its range, its other parameters, and whether its β is unique.
PROBLEMS = {
    "soft margin": (sf.soft_margin, COSTS, {}, True),
    "ridge": (sf.hinge_ridge, PENALTIES, {}, True),
    "budget": (sf.slack_budget, "L", {}, True),
    "widest margin": (sf.max_margin_budget, "L", {}, True),
    "weights": (sf.weighted_soft_margin, COSTS, {"weights": None}, True),
    "linear dual": (sf.svc_dual, COSTS, {}, True),
    "radial": (sf.svc_dual, COSTS, {"kernel": RADIAL}, True),
    "polynomial": (sf.svc_dual, {"C": (0.003, 10)}, {"kernel": SQUARE}, True),
    "kernel primal": (sf.penalized, PENALTIES, {"loss": "hinge", "kernel": RADIAL}, True),
    "lasso": (sf.hinge_lasso, PENALTIES, {}, False),
    "elastic net": (sf.hinge_elastic_net, PENALTIES, {"l1_ratio": 0.5}, True),
    "regression": (sf.svr, PENALTIES, {"epsilon": 0.5}, True),
    "regression with no tube": (sf.svr, PENALTIES, {"epsilon": 0}, True),
    "radial regression": (sf.svr_dual, COSTS, {"epsilon": 0.5, "kernel": RADIAL}, True),
    "lasso regression": (sf.penalized, PENALTIES, {"loss": "absolute", "penalty": "lasso"}, False),
    "nu regression": (sf.nu_svr, COSTS, {"nu": 0.5}, True),
    "one class's cost": (dearer_positives, {"cost": (0.01, 100)}, {}, True),
    "lasso beside a ridge": (two_penalties, {"l1": (0.01, 100)}, {}, True),
    "ridge beside a lasso": (two_penalties, {"l2": (0.01, 100)}, {}, True),
    "no intercept": (through_the_origin, COSTS, {}, True),
    "constraints": (no_negative_slope, COSTS, {}, True),
}
SHAPES = "smooth", "grid", "copies"


def seeded(problem, shape, seed, most=30):
    """Return the arguments of `whole_path`, or None if the data leave a budget no range."""
    builder, span, params, _ = PROBLEMS[problem]
    rng = np.random.default_rng(seed)
    n, p = 2 * rng.integers(3, most // 2 + 1), rng.integers(1, 5)
    y = np.where(np.arange(n) < (n // 2 if seed % 2 else n // 3), 1.0, -1.0)
    X = rng.normal(size=(n, p)) + rng.uniform(0.2, 1) * y[:, None]
    if shape == "grid":
        X = X.round()
    if "regression" in problem:
        y = X.sum(axis=1) + rng.normal(size=n).round(0 if shape == "grid" else 9)
    if shape == "copies":
        rows = np.r_[:n, rng.integers(n, size=n // 2)]
        X, y = X[rows].round(1), y[rows]
    if "weights" in params:
        params = {"weights": np.r_[1, rng.integers(0, 4, len(y) - 2), 1]}
    if span == "L":
        least = sf.soft_margin(X, y, C=1e6).solve().slack.sum()
        top = 2 * min((y > 0).sum(), (y < 0).sum())
        if least > top - 0.01:
            return None
        span = {"L": (least, top - 0.001)}
    return (builder, X, y, span), params


def f_of(fit):
    return fit.f(fit.data.X) / getattr(fit, "level", 1.0)


def check(path, builder, X, y, params, is_unique=True, most=None):
    """Hold each piece, near both its ends, to fits that know nothing of the path."""
    assert np.all(np.diff([path.range[0], *path.breakpoints, path.range[1]]) > 0)
    assert path.table["event"].str.len().gt(0).all()
    before = None
    for piece in path.pieces[:: 1 + len(path.pieces) // most if most else 1]:
        low, high = piece.start.value, piece.end.value
        roles = []
        for share in 0.02, 0.98:
            value = low + share * (high - low)
            fresh = builder(X, y, **params, **{path.parameter: value}).solve(method="structured")
            fit, state, counted = path.at(value), path.state(value), fresh.data.counted
            assert fit.certificate.ok
            assert "whole path" in fit.route
            assert np.isclose(fit.objective, fresh.objective, rtol=1e-8, atol=1e-12)
            level = getattr(fit, "level", 1.0)
            # The path's own numbers, before any polish.
            np.testing.assert_allclose(
                state.alpha, fit.alpha / level, 0, 1e-7 * abs(state.alpha).max()
            )
            if state.beta is not None:
                np.testing.assert_allclose(
                    state.beta0 + fit.data.X @ state.beta, f_of(fit), 1e-7, 1e-7
                )
            if is_unique:
                np.testing.assert_allclose(f_of(fit), f_of(fresh), 1e-7, 1e-7)
            judge = fresh if is_unique else fit
            np.testing.assert_array_equal(np.sign(judge.overshoot)[counted], piece.split[counted])
            roles.append(fit.support.tolist())
        assert roles[0] == roles[1]
        if before is not None and not is_unique and not most:
            # A lasso's breakpoint is real only if the β before it is now worse.
            stale = builder(X, y, **params, **{path.parameter: value})
            assert stale.evaluate(beta0=before.beta0, beta=before.beta).gap > 1e-13
        before = state
