"""Time the structured method against its peers, and measure memory and the objective's gap.

Run it with ``make bench``, or pass parts of the names of some rows. Each side runs in a fresh
process, one after the other, and starts from the same arrays. Our time includes the checks on
the input, the polish and the certificate. Memory is the rise in the process's peak, so it leaves
out the data. Our gap is the certificate's. A peer's is its objective's excess over ours.
"""

import multiprocessing
import resource
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial

import cvxpy as cp
import numpy as np
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR, LinearSVC

import svmforms as sf

COSTS = np.geomspace(0.01, 10, 30)


def clouds(n, p, apart=2.0):
    """Two Gaussian clouds, made in place so that nothing raises the peak before the work does."""
    rng = np.random.default_rng(0)
    y, X = rng.choice([-1.0, 1.0], n), rng.standard_normal((n, p))
    for column in X.T:
        column += y * apart / 2 / np.sqrt(p)
    return X, y


def noisy_plane(n, p):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n, p))
    return X, X.sum(axis=1) / np.sqrt(p) + 0.5 * rng.standard_normal(n)


def wine_with_folds(classes, features):
    X, y = map(np.asarray, sf.datasets.wine(classes=classes, features=features))
    rng = np.random.default_rng(0)
    orders = [np.lexsort((rng.random(len(y)), y)) for _ in range(10)]
    return X, y, np.column_stack([np.argsort(order) % 5 for order in orders])


# Each side does its work, and returns a function that reports on it once the clock has stopped.


def ours(X, y, *, builder, **parameters):
    fit = getattr(sf, builder)(X, y, **parameters).solve()
    assert (fit.method, fit.certificate.ok) == ("structured", True)
    return lambda: (fit.objective, fit.certificate.gap)


def clarabel(X, y, *, builder, **parameters):
    problem = getattr(sf, builder).__wrapped__(X, y, **parameters)
    problem.solve(solver=cp.CLARABEL)
    return lambda: problem.value


def scikit_learn(X, y, *, model):
    model.fit(X, y)

    def objective():
        if isinstance(model, SVR):
            loss = np.maximum(np.abs(y - model.predict(X)) - model.epsilon, 0)
            return loss.sum() + np.sum(model.coef_**2) / 2
        f = model.decision_function(X)
        if hasattr(model, "coef_"):
            return np.maximum(1 - y * f, 0).sum() + np.sum(model.coef_**2) / 2
        squared_length = model.dual_coef_[0] @ (f[model.support_] - model.intercept_)
        return np.maximum(1 - y * f, 0).sum() + squared_length / 2

    return objective


def our_search(X, y, folds):
    result = sf.cross_validate(sf.soft_margin, X, y, {"C": COSTS}, folds, standardize=True)
    return lambda: result.best["C"]


def grid_search(X, y, folds):
    splits = [
        (np.flatnonzero(column != k), np.flatnonzero(column == k))
        for column in folds.T
        for k in range(5)
    ]
    pipeline = make_pipeline(StandardScaler(), SVC(kernel="linear"))
    search = GridSearchCV(pipeline, {"svc__C": COSTS}, cv=splits).fit(X, y)
    return lambda: search.best_params_["svc__C"]


@dataclass
class Row:
    data: object
    ours: object
    peer: object
    target: float  # the least speed-up
    peer_data: object = field(default=None)


def against_clarabel(builder, **parameters):
    sides = (partial(side, builder=builder, **parameters) for side in (ours, clarabel))
    return Row(partial(clouds, 20_000, 20), *sides, 15)


def against(model, data, target, builder="soft_margin", **parameters):
    return Row(
        data,
        partial(ours, builder=builder, **(parameters or {"C": 1})),
        partial(scikit_learn, model=model),
        target,
    )


def radial(n, p, gamma, target):
    kernel = sf.kernels.rbf(gamma)
    return against(SVC(gamma=gamma), partial(clouds, n, p), target, "svc_dual", C=1, kernel=kernel)


def tuning(classes, features):
    return Row(partial(wine_with_folds, classes, features), our_search, grid_search, 10)


LINEAR, SOFT = SVC(kernel="linear"), partial(ours, builder="soft_margin", C=1)
ROWS = {
    "20,000 × 20 overlapping, SVC": against(LINEAR, partial(clouds, 20_000, 20), 50),
    "20,000 × 20 nearly separable, SVC": against(LINEAR, partial(clouds, 20_000, 20, 5.5), 3),
    "200,000 × 20, LinearSVC": against(
        LinearSVC(loss="hinge", max_iter=10**7, random_state=0), partial(clouds, 200_000, 20), 3
    ),
    "regression 20,000 × 20, SVR": against(
        SVR(kernel="linear"), partial(noisy_plane, 20_000, 20), 50, "svr", epsilon=0.1, lam=1
    ),
    "lasso, Clarabel": against_clarabel("hinge_lasso", lam=1),
    "elastic net, Clarabel": against_clarabel("hinge_elastic_net", lam=1, l1_ratio=0.5),
    "budget, Clarabel": against_clarabel("slack_budget", L=7641.554),  # as C = 1 spends
    "wine, 2 features, GridSearchCV": tuning([1, 2], ["Proline", "Alcohol"]),
    "wine, 13 features, GridSearchCV": tuning([1, 2], None),
    "wine, 3 classes, GridSearchCV": tuning(None, ["Proline", "Alcohol"]),
    "radial 20,000 × 2, SVC": radial(20_000, 2, 0.5, 1.5),
    "radial 5,000 × 20, SVC": radial(5_000, 20, 0.05, 1 / 3),
    "1,000,000 × 20, our 100,000 × 20": Row(
        partial(clouds, 1_000_000, 20), SOFT, SOFT, 1 / 15, partial(clouds, 100_000, 20)
    ),
}


def peak_megabytes():
    kibibytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return kibibytes * (1 if sys.platform == "darwin" else 1024) / 1e6


def measure(data, side):
    """Return the median time of up to 40 runs in 5 s, the first run's memory, and the report."""
    arrays, before, times = data(), peak_megabytes(), []
    while len(times) < 40 and sum(times) < 5:
        start = time.perf_counter()
        report = side(*arrays)
        times.append(time.perf_counter() - start)
        if len(times) == 1:
            memory, result = peak_megabytes() - before, report()
        del report
    return statistics.median(times), memory, result


def in_a_fresh_process(*arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure, *arguments).result()


if __name__ == "__main__":
    print(f"{'':<35}{'seconds':^16}{'speed-up':^16}{'peak MB':^12}{'gap, or chosen C':^22}")
    print(f"{'':<35}{'ours':>7}{'peer':>8}{'got':>8}{'target':>8}{'ours':>6}{'peer':>6}", end="")
    print(f"{'ours':>10}{'peer':>10}")
    for name, row in ROWS.items():
        if sys.argv[1:] and not any(part in name for part in sys.argv[1:]):
            continue
        seconds, memory, result = in_a_fresh_process(row.data, row.ours)
        peer_seconds, peer_memory, peer = in_a_fresh_process(row.peer_data or row.data, row.peer)
        if isinstance(result, tuple):
            objective, gap = result
            peer_gap = peer[1] if isinstance(peer, tuple) else peer / objective - 1
            quality = f"{gap:10.0e}{peer_gap:10.0e}"
        else:
            quality = f"{result:10.4g}{peer:10.4g}"
        ratio = peer_seconds / seconds
        print(
            f"{name:<35}{seconds:7.3f}{peer_seconds:8.3f}{ratio:8.3g}{row.target:8.3g}"
            f"{memory:6.0f}{peer_memory:6.0f}{quality}{'  MISSED' * (ratio < row.target)}",
            flush=True,
        )
