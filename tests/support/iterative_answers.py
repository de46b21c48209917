"""Methods for the soft margin that iterate: sound ones that stop early, and ones with a slip."""

from functools import partial

import numpy as np
from scipy.optimize import minimize


def batch(X, y, C, steps=300, rate=0.1, decay=0.5, ridge=1.0, margin=1.0, loss=1.0, bias=1.0):
    w, b = np.zeros(X.shape[1]), 0.0
    for step in range(steps):
        dual_coef, size = loss * C * y * (y * (X @ w + b) <= margin), rate / (1 + step) ** decay
        w, b = w + size * (dual_coef @ X - ridge * w), b + bias * size * dual_coef.sum()
    return w, b


def one_at_a_time(X, y, C, steps=3000, rate=0.1, decay=0.5, times_n=True):
    w, b, cost = np.zeros(X.shape[1]), 0.0, C * len(y) if times_n else C
    for step, i in enumerate(np.random.default_rng(1).integers(len(y), size=steps)):
        size, dual_coef = rate / (1 + step) ** decay, cost * y[i] * (y[i] * (X[i] @ w + b) < 1)
        w, b = (1 - size) * w + size * dual_coef * X[i], b + size * dual_coef
    return w, b


def in_pairs(X, y, C, steps=150, by_label=False):
    """SMO on random pairs. Its slip is to take each error from the predicted label."""
    rng, a, w = np.random.default_rng(1), np.zeros(len(y)), np.zeros(X.shape[1])

    def intercept():
        free = (a > 1e-9) & (a < C - 1e-9)
        return np.mean((y - X @ w)[free if free.any() and not by_label else slice(None)])

    for i, j in rng.integers(len(y), size=(steps, 2)):
        f = X[[i, j]] @ w + intercept()
        error = (np.sign(f) if by_label else f) - y[[i, j]]
        move = (error[1] - error[0]) / (np.sum((X[i] - X[j]) ** 2) or np.inf)
        for k, sign in (i, y[i]), (j, -y[j]):
            low, high = sorted([-sign * a[k], sign * (C - a[k])])
            move = min(max(move, low), high)
        a[i], a[j], w = a[i] + y[i] * move, a[j] - y[j] * move, w + move * (X[i] - X[j])
    return w, intercept()


def by_scipy(X, y, C, **options):
    def objective(z):
        return z[:-1] @ z[:-1] / 2 + C * np.maximum(1 - y * (X @ z[:-1] + z[-1]), 0).sum()

    return minimize(objective, np.zeros(X.shape[1] + 1), **options).x


def folded(X, y, C, steps=3000):
    """It adds a column of ones, so that the intercept is penalised with the rest."""
    rows, w = np.column_stack([X, np.ones(len(y))]), np.zeros(X.shape[1] + 1)
    for step, i in enumerate(np.random.default_rng(1).integers(len(y), size=steps), start=1):
        w += (C * len(y) * y[i] * (y[i] * (rows[i] @ w) < 1) * rows[i] - w) / step
    return w


SOUND = {
    "100 steps": partial(batch, steps=100),
    "a fixed step": partial(batch, steps=500, rate=0.01, decay=0),
    "a small fixed step": partial(batch, steps=1000, rate=0.001, decay=0),
    "one at a time": one_at_a_time,
    "one at a time, with a fixed step": partial(one_at_a_time, rate=0.001, decay=0),
    "SMO": partial(in_pairs, steps=600),
    "BFGS": by_scipy,
}
#: Each with the names that are true of it.
SLIPPED = {
    "errors from the labels": (partial(in_pairs, steps=2000, by_label=True), ()),
    "no n": (partial(one_at_a_time, rate=0.5, times_n=False), ("mean-slack",)),
    "twice the ridge": (partial(batch, steps=1500, ridge=2), ("missing-half", "wrong-weight")),
    "a column of ones": (folded, ("penalized-intercept",)),
    "no ridge": (partial(batch, ridge=0), ("wrong-weight",)),
    "no margin": (partial(batch, margin=0), ("zero-margin",)),
    "every point pulls": (partial(batch, margin=np.inf), ()),
    "no step in b": (partial(batch, bias=0), ("no-intercept",)),
    "b goes uphill": (partial(batch, bias=-1), ("flipped-intercept",)),
    "ten times the loss": (partial(batch, loss=10, rate=0.03), ("wrong-weight",)),
    "a fifth of the loss": (partial(batch, loss=0.2, rate=0.5), ("wrong-weight",)),
}
