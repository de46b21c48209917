"""SMO and the active set, held to the KKT conditions, to libsvm and to the literal problems."""

import tracemalloc
import warnings
from unittest import mock

import cvxpy as cp
import numpy as np
import pytest
from bank import clouds, random_classes
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_breast_cancer, load_digits, load_iris
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.preprocessing import scale
from sklearn.svm import SVC, SVR, NuSVC, NuSVR, OneClassSVM

import svmforms as sf
from svmforms.estimators import SVMClassifier
from svmforms.inputs import blocks
from svmforms.kernels import linear, polynomial, rbf
from svmforms.solving.kernel import solver as kernel_solve
from svmforms.studies import trials

CANCER = scale(load_breast_cancer().data), load_breast_cancer().target


@pytest.fixture
def no_decomposition(monkeypatch):
    """Fail if anything but SMO and the active set is needed."""
    monkeypatch.setattr(np.linalg, "eigh", mock.Mock(side_effect=AssertionError))
    monkeypatch.setattr(kernel_solve, "by_working_sets", mock.Mock(side_effect=AssertionError))


@pytest.mark.parametrize(
    ("p", "kernel", "C", "on_a_grid"),
    [
        (2, rbf(0.5), 1, False),
        (2, rbf(0.5), 1, True),
        (2, rbf(0.5), 1e-6, False),
        (10, rbf(0.1), 10, False),
        (10, rbf(0.1), np.inf, False),
        (10, polynomial(4, 0.1), 1, False),
    ],
)
def test_a_kernel_in_blocks_meets_the_kkt_conditions_and_libsvm(p, kernel, C, on_a_grid):
    X, y = clouds(900, p)
    X = np.round(X) if on_a_grid else X
    fit = sf.svc_dual(X, y, C=C, kernel=kernel).solve()
    K, alpha = kernel(X, X), fit.alpha
    f = fit.beta0 + K @ (alpha * y)
    assert fit.method == "structured"
    assert abs(alpha @ y) <= 1e-12 * alpha.sum()
    assert np.all((y * f)[alpha < C] >= 1 - 1e-9)
    assert np.all((y * f)[alpha > 0] <= 1 + 1e-9)
    assert_allclose(fit.decision_function(X), f, atol=1e-11)
    assert fit.objective == pytest.approx(alpha.sum() - (alpha * y) @ K @ (alpha * y) / 2)
    assert fit.margin == pytest.approx(((alpha * y) @ K @ (alpha * y)) ** -0.5)
    peer = SVC(kernel="precomputed", C=min(C, 1e8), tol=1e-8).fit(K, y)
    assert_allclose(f, peer.decision_function(K), atol=1e-4)


@pytest.mark.parametrize("epsilon", [0, 0.2])
def test_kernel_regression_in_blocks_agrees_with_libsvm(epsilon):
    X, y = sf.datasets.noisy_curve(900)
    y = y + 100
    dual = sf.svr_dual(X, y, C=2, epsilon=epsilon, kernel=rbf(1)).solve()
    primal = sf.penalized(X, y, loss="epsilon_insensitive", epsilon=epsilon, lam=0.5, kernel=rbf(1))
    peer = SVR(C=2, epsilon=epsilon, gamma=1, tol=1e-6).fit(X, y)
    assert_allclose(dual.predict(X), peer.predict(X), atol=1e-3)
    assert primal.solve().objective == pytest.approx(dual.objective / 2, rel=1e-10)


@pytest.mark.parametrize(
    ("builder", "peer", "parameters"),
    [
        (sf.svc_dual, SVC, {"C": 1}),
        (sf.nu_svc_dual, NuSVC, {"nu": 0.2}),
        (sf.one_class_dual, OneClassSVM, {"nu": 0.2}),
        (sf.svr_dual, SVR, {"C": 1, "epsilon": 0.1}),
        (sf.nu_svr_dual, NuSVR, {"C": 1, "nu": 0.3}),
    ],
)
@pytest.mark.usefixtures("no_decomposition")
def test_libsvms_five_machines_agree_on_real_data(builder, peer, parameters):
    X, y = (CANCER[0][:, 1:], CANCER[0][:, 0]) if peer in (SVR, NuSVR) else CANCER
    data = (X,) if peer is OneClassSVM else (X, y)
    fit = builder(*data, kernel=rbf(1 / 30), **parameters).solve()
    model = peer(gamma=1 / 30, tol=1e-9, **parameters).fit(*data)
    theirs = getattr(model, "decision_function", model.predict)(X)
    theirs /= 0.2 * len(X) if peer is OneClassSVM else 1
    assert (fit.method, fit.certificate.ok) == ("structured", True)
    assert_allclose(getattr(fit, "decision_function", fit.predict)(X), theirs, atol=2e-5)
    assert_array_equal(fit.support, np.sort(model.support_))
    assert fit.kkt()["holds"].all()


@pytest.mark.parametrize("name", ["svc_dual", "nu_svc_dual", "nu_svr_dual", "one_class_dual"])
@settings(max_examples=25)
@given(
    seed=st.integers(0, 10**6),
    kind=st.sampled_from(["plain", "grid", "duplicates", "wide"]),
    kernel=st.sampled_from([rbf(0.5), linear(), polynomial(2)]),
    level=st.sampled_from([0.3, 0.5, 0.62]),
)
def test_both_methods_report_the_same_fit(name, seed, kind, kernel, level):
    X, y = random_classes(seed, kind)
    data = {"one_class_dual": (X + 2,), "nu_svr_dual": (X, y + X[:, 0] / 3)}.get(name, (X, y))
    parameters = {"svc_dual": {"C": 9 * level}, "nu_svr_dual": {"nu": level, "C": 1}}
    form = getattr(sf, name)(*data, kernel=kernel, **parameters.get(name, {"nu": level}))
    try:
        with warnings.catch_warnings(action="ignore", category=sf.AccuracyWarning):
            literal = form.solve("cvxpy")
    except sf.BudgetError:
        with pytest.raises(sf.BudgetError):
            form.solve("structured")
        return
    if not literal.certificate.ok:  # Just above its least ν, the objective is lost in rounding.
        assert abs(literal.objective) < 1e-7
        return
    fit = form.solve("structured")
    assert fit.objective == pytest.approx(literal.objective, rel=1e-9, abs=1e-13)
    assert_allclose(fit.points["f"], literal.points["f"], rtol=1e-7, atol=1e-7)
    assert_allclose(fit.slack, literal.slack, rtol=1e-7, atol=1e-7)
    assert_allclose(fit.beta0_interval, literal.beta0_interval, rtol=1e-7, atol=1e-7)
    assert hasattr(fit, "beta") == hasattr(literal, "beta")
    if name.endswith("svc_dual"):
        assert_allclose(fit.equivalents.C_interval, literal.equivalents.C_interval, rtol=1e-6)
    assert fit.kkt()["holds"].all()


@pytest.mark.usefixtures("no_decomposition")
def test_copies_of_a_point_get_one_alpha():
    X, y = clouds(40, 5)
    once = sf.svc_dual(X, y, C=6, kernel=rbf(0.3)).solve("structured")
    thrice = sf.svc_dual(np.tile(X, (3, 1)), np.tile(y, 3), C=2, kernel=rbf(0.3))
    assert_allclose(thrice.solve("structured").alpha, np.tile(once.alpha / 3, 3), atol=1e-11)


def test_a_pair_of_opposite_twins_leaves_the_cost_open():
    form = sf.svc_dual([0, 0, 5, 9], [1, -1, 1, -1], C=7, kernel=rbf(1))
    low, high = form.solve("structured").equivalents.C_interval
    assert (low, high) == (pytest.approx(1, abs=1e-6), np.inf)


def test_a_limit_on_the_total_that_is_not_reached_is_noticed():
    X, y = sf.datasets.noisy_curve(30)
    form = sf.svr_dual(X, y, C=1, epsilon=0.3, kernel=rbf(1))
    loose = form.subject_to(lambda v: [cp.sum(v.alpha + v.alpha_star) <= 29])
    assert_allclose(loose.solve("structured").predict(X), form.solve().predict(X), atol=1e-9)


def test_rows_that_do_not_fit_are_worked_out_again(monkeypatch):
    form = sf.svc_dual(*clouds(2000, 6), C=1, kernel=rbf(0.2))
    right = form.solve()
    monkeypatch.setattr(blocks, "MOST_ENTRIES", 100 * 2000)
    tracemalloc.start()
    fit = form.solve()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 2000**2 / 2
    assert_allclose(fit.alpha, right.alpha, atol=1e-9)


def test_very_many_rows_start_from_a_sketch_of_the_kernel():
    X, y = clouds(6000, 2, apart=5)
    fit = sf.svc_dual(X, y, C=1, kernel=rbf(0.2)).solve()
    assert_allclose(
        fit.decision_function(X), SVC(gamma=0.2, tol=1e-7).fit(X, y).decision_function(X), atol=1e-4
    )


def test_working_sets_finish_what_the_active_set_cannot(monkeypatch):
    form = sf.svc_dual(*clouds(700, 10), C=1, kernel=rbf(0.1))
    right = form.solve()
    monkeypatch.setattr(kernel_solve, "active_set", lambda *_: False)
    assert_allclose(form.solve().alpha, right.alpha, atol=1e-9)
    monkeypatch.setattr(kernel_solve, "MOST_ROUNDS", 0)
    with pytest.warns(sf.AccuracyWarning, match="margin condition"):
        form.solve()


@pytest.mark.usefixtures("no_decomposition")
def test_a_grid_of_costs_and_widths_has_scikit_learns_scores(monkeypatch):
    monkeypatch.setattr(trials.Trial, "scored", mock.Mock(side_effect=AssertionError))
    costs, gammas, folds = [10, 0.1, 1000], [1e-3, 0.1], StratifiedKFold(3)
    grid = {"C": costs, "kernel": [rbf(gamma) for gamma in gammas]}
    ours = sf.cross_validate(sf.svc_dual, *CANCER, grid, folds).table["accuracy"]
    theirs = GridSearchCV(SVC(tol=1e-7), {"C": costs, "gamma": gammas}, cv=folds).fit(*CANCER)
    assert_allclose(ours, theirs.cv_results_["mean_test_score"])


@pytest.mark.usefixtures("no_decomposition")
def test_many_classes_take_the_structured_method_and_agree_with_libsvm():
    X, y = load_digits(n_class=4, return_X_y=True)
    fit = sf.one_vs_one(sf.svc_dual, X, y, C=10, kernel=rbf(0.001)).solve()
    peer = SVC(C=10, gamma=0.001, tol=1e-8, decision_function_shape="ovo").fit(X, y)
    assert {each.method for each in fit.fits} == {"structured"}
    assert_allclose(fit.decision_function(X), peer.decision_function(X), atol=1e-5)


def test_only_a_single_lecture_sized_fit_goes_to_cvxpy():
    X, y = load_iris(return_X_y=True)
    many = sf.one_vs_one(sf.soft_margin, X, y, C=1)
    assert many.solve().fits[0].method == "structured"
    assert many.solve("cvxpy").fits[0].method == "cvxpy"
    assert SVMClassifier(sf.soft_margin).fit(X, y == 2).fit_.method == "structured"
    assert sf.svc_dual(X, y == 2, C=1, kernel=rbf(1)).solve().raw.solver == "CLARABEL"
    assert sf.svc_dual(*clouds(401, 2), C=1, kernel=rbf(1)).solve().raw is None
