"""Time the structured method against its peers, and measure memory and the objective's gap.

Run it with ``make bench``, or pass parts of the names of some rows. Each side runs in a fresh
process, one after the other, and starts from the same arrays. Our time includes the checks on
the input, the polish and the certificate. Memory is the rise in the process's peak, so it leaves
out the data. Our gap is the certificate's. A peer's is its objective's excess over ours.
Where the two sides share no objective, the last columns give a figure that they should agree on.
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
import scipy.sparse
from rehline import plqERM_Ridge
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, LeaveOneOut, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import SVC, SVR, LinearSVC, NuSVC, OneClassSVM

import svmforms as sf

COSTS, PENALTIES = np.geomspace(0.01, 10, 30), np.geomspace(0.1, 100, 10)
GRID = {"C": np.geomspace(0.1, 1000, 5), "gamma": np.geomspace(1e-4, 1, 5)}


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


def breast_cancer():
    X, y = load_breast_cancer(return_X_y=True)
    return scale(X), 2.0 * y - 1


def standardised_wine():
    X, y = sf.datasets.wine(classes=[1, 2])
    return scale(X), np.asarray(y)


def small_digits():
    X, y = load_digits(return_X_y=True)
    return X / 16, y


def shifted_clouds():
    X, y = clouds(20_000, 20)
    return X + 2, y


def rare_class():
    X, y = np.random.default_rng(0).standard_normal((4000, 10)), np.full(4000, -1.0)
    y[::200] = 1
    X[::200] += 2 / np.sqrt(10)
    return X, y


def word_counts(n=2000, p=20_000, length=150):
    """Texts whose words follow Zipf's law, at rates that differ a little between two topics."""
    rng = np.random.default_rng(0)
    rates = np.exp(0.3 * rng.standard_normal((2, p))) / np.arange(10, p + 10)
    words = [rng.choice(p, (n // 2, length), p=topic / topic.sum()) for topic in rates]
    where = np.repeat(np.arange(n), length), np.concatenate(words).ravel()
    X = scipy.sparse.csr_matrix((np.ones(n * length), where), shape=(n, p))
    return X, np.repeat([-1.0, 1.0], n // 2)


def wine_with_folds(classes, features):
    X, y = map(np.asarray, sf.datasets.wine(classes=classes, features=features))
    rng = np.random.default_rng(0)
    orders = [np.lexsort((rng.random(len(y)), y)) for _ in range(10)]
    return X, y, np.column_stack([np.argsort(order) % 5 for order in orders])


@sf.classifier
def with_signs(X, y):
    """A soft margin in other notation. The data want the last five weights to be positive too."""
    w, b, xi = cp.Variable(X.shape[1]), cp.Variable(), cp.Variable(len(y))
    margins = [cp.multiply(y, X @ w - b) >= 1 - xi, xi >= 0]
    signs = [w[:-5] >= 0, w[-5:] <= 0]
    return cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 + cp.sum(xi)), margins + signs)


# Each side does its work, and returns a function that reports on it once the clock has stopped.


def ours(X, y, *, builder, **parameters):
    fit = builder(X, y, **parameters).solve()
    assert (fit.method, fit.certificate.ok) == ("structured", True)
    return lambda: (fit.objective, fit.certificate.gap)


def clarabel(X, y, *, builder, **parameters):
    problem = builder.__wrapped__(X, y, **parameters)
    problem.solve(solver=cp.CLARABEL)
    return lambda: problem.value


def scikit_learn(X, y, *, model):
    model.fit(X, y)

    def objective():
        if isinstance(model, SVR):
            loss = np.maximum(np.abs(y - model.predict(X)) - model.epsilon, 0)
            return loss.sum() + np.sum(model.coef_**2) / 2
        f = model.decision_function(X)
        if isinstance(getattr(model, "coef_", None), np.ndarray):
            return np.maximum(1 - y * f, 0).sum() + np.sum(model.coef_**2) / 2
        (squared_length,) = model.dual_coef_ @ (f[model.support_] - model.intercept_)
        return np.maximum(1 - y * f, 0).sum() + squared_length / 2

    return objective


def rehline(X, y):
    """It has no intercept, so it gets a column of ones, whose weight is penalised."""
    model = plqERM_Ridge(loss={"name": "svm"}, C=1, max_iter=10**6)
    model.fit(np.column_stack([X, np.ones(len(X))]), y)
    beta, beta0 = model.coef_[:-1], model.coef_[-1]
    return lambda: np.maximum(1 - y * (X @ beta + beta0), 0).sum() + beta @ beta / 2


def our_support(X, y, *, pose):
    fit = pose(X, y).solve()
    fits = getattr(fit, "fits", [fit])
    assert all(each.certificate.ok for each in fits)
    return lambda: len(fit.support)


def peers_support(X, y, *, model):
    model.fit(X, y)
    return lambda: len(model.support_)


def our_accuracy(X, y, *, pose):
    fit = pose(X, y).solve()
    assert (fit.method, fit.certificate.ok) == ("structured", True)
    return lambda: np.mean(fit.predict(X) == y)


def peers_accuracy(X, y, *, model):
    model.fit(X, y)
    return lambda: model.score(X, y)


def our_smooth_search(X, y):
    grid, settings = {"lam": PENALTIES}, {"loss": "squared_hinge"}
    result = sf.cross_validate(sf.penalized, X, y, grid, StratifiedKFold(5), **settings)
    return lambda: result.table["accuracy"].mean()


def smooth_grid_search(X, y):
    grid = {"C": 1 / PENALTIES}
    search = GridSearchCV(LinearSVC(), grid, cv=StratifiedKFold(5), refit=False).fit(X, y)
    return lambda: search.cv_results_["mean_test_score"].mean()


def our_leave_one_out(X, y):
    kernel = sf.kernels.rbf(1 / 30)
    result = sf.cross_validate(
        sf.svc_dual, X, y, folds="leave-one-out", C=1, kernel=kernel, progress=False
    )
    return lambda: result.table["accuracy"].mean()


def leave_one_out(X, y):
    scores = cross_val_score(SVC(gamma=1 / 30), X, y, cv=LeaveOneOut())
    return scores.mean


def our_whole_path(X, y):
    kernel = sf.kernels.rbf(1 / 30)
    path = sf.whole_path(sf.svc_dual, X, y, {"C": (0.1, 100)}, kernel=kernel, progress=False)
    assert len(path.table) == 458
    return lambda: len(path.at(100).support)


def many_costs(X, y):
    models = [SVC(C=C, gamma=1 / 30).fit(X, y) for C in np.geomspace(0.1, 100, 200)]
    return lambda: len(models[-1].support_)


def our_radial_search(X, y):
    grid = {"C": GRID["C"], "kernel": [sf.kernels.rbf(gamma) for gamma in GRID["gamma"]]}
    result = sf.cross_validate(sf.svc_dual, X, y, grid, StratifiedKFold(5))
    return lambda: result.table["accuracy"].mean()


def radial_grid_search(X, y):
    search = GridSearchCV(SVC(), GRID, cv=StratifiedKFold(5), refit=False).fit(X, y)
    return lambda: search.cv_results_["mean_test_score"].mean()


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


def against_clarabel(builder, target=15, **parameters):
    sides = (partial(side, builder=builder, **parameters) for side in (ours, clarabel))
    return Row(partial(clouds, 20_000, 20), *sides, target)


def against(model, data, target, builder=sf.soft_margin, **parameters):
    return Row(
        data,
        partial(ours, builder=builder, **(parameters or {"C": 1})),
        partial(scikit_learn, model=model),
        target,
    )


def radial(data, gamma, target):
    return against(SVC(gamma=gamma), data, target, sf.svc_dual, C=1, kernel=sf.kernels.rbf(gamma))


def by_support(data, pose, model, target=0.5):
    return Row(data, partial(our_support, pose=pose), partial(peers_support, model=model), target)


def by_accuracy(data, pose, model, target):
    return Row(data, partial(our_accuracy, pose=pose), partial(peers_accuracy, model=model), target)


def one_class(X, y):
    return sf.one_class_dual(X, nu=0.2, kernel=sf.kernels.rbf(1 / 30))


def linear_one_class(X, y):
    return sf.one_class(X, nu=0.2)


def tuning(classes, features):
    return Row(partial(wine_with_folds, classes, features), our_search, grid_search, 10)


LINEAR, SOFT = SVC(kernel="linear"), partial(ours, builder=sf.soft_margin, C=1)
MANY = partial(clouds, 20_000, 20)
ROWS = {
    "breast cancer, radial, SVC": radial(breast_cancer, 1 / 30, 0.5),
    "breast cancer, ν, NuSVC": by_support(
        breast_cancer,
        partial(sf.nu_svc_dual, nu=0.2, kernel=sf.kernels.rbf(1 / 30)),
        NuSVC(nu=0.2, gamma=1 / 30),
    ),
    "breast cancer, OneClassSVM": by_support(
        breast_cancer, one_class, OneClassSVM(nu=0.2, gamma=1 / 30)
    ),
    "breast cancer, GridSearchCV": Row(breast_cancer, our_radial_search, radial_grid_search, 2),
    "breast cancer, whole path, 200 SVC": Row(breast_cancer, our_whole_path, many_costs, 1),
    "digits, SVC": by_support(
        partial(load_digits, return_X_y=True),
        partial(sf.one_vs_one, sf.svc_dual, C=10, kernel=sf.kernels.rbf(0.001)),
        SVC(C=10, gamma=0.001),
        0.3,
    ),
    "rare class, radial, SVC": radial(rare_class, 0.1, 0.5),
    "sparse word counts, SVC": against(LINEAR, word_counts, 1),
    "20,000 × 20 overlapping, SVC": against(LINEAR, partial(clouds, 20_000, 20), 50),
    "20,000 × 20 nearly separable, SVC": against(LINEAR, partial(clouds, 20_000, 20, 5.5), 3),
    "200,000 × 20, LinearSVC": against(
        LinearSVC(loss="hinge", max_iter=10**7, random_state=0), partial(clouds, 200_000, 20), 3
    ),
    "nearly separable, ReHLine": Row(partial(clouds, 20_000, 20, 5.5), SOFT, rehline, 1),
    "200,000 × 20, ReHLine": Row(partial(clouds, 200_000, 20), SOFT, rehline, 1),
    "regression 20,000 × 20, SVR": against(
        SVR(kernel="linear"), partial(noisy_plane, 20_000, 20), 50, sf.svr, epsilon=0.1, lam=1
    ),
    "lasso, Clarabel": against_clarabel(sf.hinge_lasso, lam=1),
    "elastic net, Clarabel": against_clarabel(sf.hinge_elastic_net, lam=1, l1_ratio=0.5),
    "budget, Clarabel": against_clarabel(sf.slack_budget, L=7641.554),  # as C = 1 spends
    "own, with signs, Clarabel": against_clarabel(with_signs, 5),
    "squared hinge, LinearSVC": by_accuracy(
        MANY, partial(sf.penalized, loss="squared_hinge", lam=1), LinearSVC(), 0.3
    ),
    "logistic, LogisticRegression": by_accuracy(
        MANY, partial(sf.penalized, loss="logistic", lam=1), LogisticRegression(), 0.2
    ),
    "ν = 0.5, NuSVC": by_support(MANY, partial(sf.nu_svc, nu=0.5), NuSVC(kernel="linear"), 30),
    "one class, OneClassSVM": by_support(
        shifted_clouds, linear_one_class, OneClassSVM(nu=0.2, kernel="linear"), 20
    ),
    "ν regression, our svr": Row(
        partial(noisy_plane, 5_000, 20),
        partial(our_support, pose=partial(sf.nu_svr, nu=0.5, C=1)),
        partial(our_support, pose=partial(sf.svr, epsilon=0.34, lam=1)),
        0.3,
    ),
    "digits, joint, LinearSVC": by_accuracy(
        small_digits,
        partial(sf.crammer_singer, C=1),
        LinearSVC(multi_class="crammer_singer", max_iter=10**6, random_state=0),
        0.1,
    ),
    "wine, squared hinge, GridSearchCV": Row(
        standardised_wine, our_smooth_search, smooth_grid_search, 1
    ),
    "breast cancer, leave one out": Row(breast_cancer, our_leave_one_out, leave_one_out, 1.5),
    "wine, 2 features, GridSearchCV": tuning([1, 2], ["Proline", "Alcohol"]),
    "wine, 13 features, GridSearchCV": tuning([1, 2], None),
    "wine, 3 classes, GridSearchCV": tuning(None, ["Proline", "Alcohol"]),
    "radial 20,000 × 2, SVC": radial(partial(clouds, 20_000, 2), 0.5, 1.5),
    "radial 5,000 × 20, SVC": radial(partial(clouds, 5_000, 20), 0.05, 1),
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
    print(f"{'':<35}{'seconds':^16}{'speed-up':^16}{'peak MB':^12}{'gap, or a figure':^22}")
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
            quality = f"{result:10.6g}{peer:10.6g}"
        ratio = peer_seconds / seconds
        print(
            f"{name:<35}{seconds:7.4f}{peer_seconds:8.4f}{ratio:8.3g}{row.target:8.3g}"
            f"{memory:6.0f}{peer_memory:6.0f}{quality}{'  MISSED' * (ratio < row.target)}",
            flush=True,
        )
