"""Any convex loss, weights and the perceptron."""

import cvxpy as cp
import numpy as np
import pytest
from bank import CROSSED, KNOWN, B, coefficients, on_wine, random_classes
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import linprog
from sklearn.linear_model import ElasticNet, LogisticRegression
from sklearn.svm import SVC

import svmforms as sf
from svmforms.inputs.losses import MARGIN_LOSSES, PENALTIES, RESIDUAL_LOSSES


def data_for(loss):
    return sf.datasets.overlapping(40) if loss in MARGIN_LOSSES else sf.datasets.noisy_curve(40)


def test_the_huberised_lasso_on_wine():
    known = KNOWN["wine2_sparse"]
    # sparseSVM averages the loss, and weighs each coefficient by its column's population sd.
    lam = 130 * known["lam"] * np.sqrt(129 / 130)
    fit = on_wine(sf.penalized, None, loss="huberized_hinge", penalty="lasso", lam=lam).solve()
    assert_allclose(coefficients(fit), known["huberized"]["coef"], atol=1e-8)
    assert np.array(known["features"])[fit.beta != 0].tolist() == known["huberized"]["nonzero"]
    assert fit.objective / 130 == pytest.approx(known["huberized"]["objective"], rel=1e-10)


@pytest.mark.parametrize("loss", MARGIN_LOSSES + RESIDUAL_LOSSES)
@pytest.mark.parametrize(
    "options", [*({"penalty": name} for name in PENALTIES), {"kernel": sf.kernels.rbf(2)}]
)
@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")  # plain cvxpy, on a singular K
def test_every_loss_and_penalty_reaches_its_literal_optimum(loss, options):
    form = sf.penalized(*data_for(loss), loss=loss, lam=0.7, **options)
    fit = form.solve()
    assert isinstance(fit, sf.ClassifierFit) == (loss in MARGIN_LOSSES)
    assert form.problem.value == pytest.approx(fit.objective, rel=1e-9)
    assert form.problem.solve(solver=cp.CLARABEL) == pytest.approx(fit.objective, rel=1e-6)
    assert "\\" not in repr(form)


def test_the_logistic_loss_is_scikit_learns():
    form = on_wine(sf.penalized, None, loss="logistic", lam=0.5)
    peer = LogisticRegression(C=2, tol=1e-12, solver="newton-cholesky").fit(form.X, form.y)
    fit = form.solve()
    assert_allclose(coefficients(fit), np.r_[peer.intercept_, peer.coef_[0]], atol=1e-9)
    assert_allclose(fit.alpha * form.y @ form.X, fit.beta, atol=1e-10)


def test_the_squared_loss_with_an_elastic_net_is_scikit_learns():
    form = sf.penalized(
        *sf.datasets.boston(),
        loss="squared",
        penalty="elastic_net",
        l1_ratio=0.8,
        lam=60,
        standardize=True,
    )
    peer = ElasticNet(alpha=60 / (2 * 506), l1_ratio=0.8, tol=1e-14, max_iter=10**5).fit(
        form.X, form.y
    )
    beta = form.solve().beta
    assert_allclose(beta, peer.coef_, atol=1e-10)
    assert np.array_equal(beta == 0, peer.coef_ == 0)


def test_kernel_ridge_regression_solves_its_linear_system():
    (X, y), kernel = sf.datasets.noisy_curve(), sf.kernels.rbf(1)
    ones = np.ones((len(y), 1))
    system = np.block([[kernel(X, X) + 0.05 * np.eye(len(y)), ones], [ones.T, 0]])
    *alpha, beta0 = np.linalg.solve(system, np.append(y, 0))
    fit = sf.penalized(X, y, loss="squared", lam=0.1, kernel=kernel).solve()
    assert_allclose([*fit.alpha, fit.beta0], [*alpha, beta0], atol=1e-9)


@pytest.mark.parametrize("kernel", [None, sf.kernels.rbf(1)])
def test_ones_own_loss_is_treated_like_a_named_one(kernel):
    own = {
        "hinge": lambda y, f: cp.maximum(1 - cp.multiply(y, f), 0),
        "absolute": lambda y, f: cp.norm1(y - f),
    }
    for name, function in own.items():
        forms = [
            sf.penalized(*data_for(name), loss=loss, lam=1, kernel=kernel)
            for loss in (name, function)
        ]
        assert sf.compare(*forms).same_classifier


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"loss": "Hinge"}, sf.InputError, "Choose from 'hinge'"),
        ({"loss": "hinge", "penalty": "l2"}, sf.InputError, "Choose from 'ridge'"),
        ({"loss": "hinge", "epsilon": 1}, sf.InputError, "epsilon has no effect"),
        ({"loss": "hinge", "task": "regression"}, sf.InputError, "needs classes"),
        (
            {"loss": "hinge", "penalty": "lasso", "kernel": sf.kernels.rbf(1)},
            sf.InputError,
            "ridge",
        ),
        ({"loss": "squared", "positive": 1}, sf.InputError, "no positive class"),
        ({"loss": lambda y, f: -cp.square(f)}, sf.NotConvexError, "not convex"),
        ({"loss": lambda y, f: 3.0}, sf.InputError, "loss must return a cvxpy expression"),
        (
            {"loss": "hinge", "kernel": sf.kernels.sigmoid(1), "indefinite": "local"},
            sf.NotConvexError,
            "clip",
        ),
    ],
)
def test_a_bad_choice_is_explained(options, error, message):
    with pytest.raises(error, match=message):
        sf.penalized(*B, lam=1, **options).solve()


def test_whole_numbers_under_ones_own_loss_are_not_guessed_at():
    with pytest.raises(sf.InputError, match="task="):
        sf.penalized(B[0], [1, 2, 3, 3], loss=lambda y, f: cp.abs(y - f), lam=1)


@given(st.integers(0, 10**6))
def test_a_whole_weight_is_that_many_copies_of_the_point(seed):
    X, y = random_classes(seed)
    weights = np.r_[1, 2, np.random.default_rng(seed).integers(0, 4, len(y) - 2)]
    weighted = sf.weighted_soft_margin(X, y, C=0.3, weights=weights).solve()
    copied = sf.soft_margin(X.repeat(weights, axis=0), y.repeat(weights), C=0.3).solve()
    assert_allclose(
        [*weighted.beta, *weighted.beta0_interval],
        [*copied.beta, *copied.beta0_interval],
        atol=1e-10,
    )
    assert weighted.objective == pytest.approx(copied.objective, rel=1e-12)


def test_balanced_weights_are_scikit_learns():
    form = on_wine(sf.weighted_soft_margin, C=1, weights="balanced")
    peer = SVC(kernel="linear", class_weight="balanced", tol=1e-9).fit(form.X, form.y)
    assert_allclose(coefficients(form.solve()), np.r_[peer.intercept_, peer.coef_[0]], atol=1e-5)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, 1, 1], "weights has 3 values"),
        ([1, -1, 1, 1], "-1 at row 1"),
        ([0, 0, 1, 1], "one class"),
        ([1, np.nan, 1, 1], "missing"),
        ("even", "balanced"),
    ],
)
def test_bad_weights_are_explained(weights, message):
    with pytest.raises(sf.InputError, match=message):
        sf.weighted_soft_margin(*B, C=1, weights=weights)


@given(st.integers(0, 10**6), st.sampled_from(["plain", "duplicates", "collinear", "wide"]))
def test_the_perceptron_is_the_optimum_of_its_linear_program(seed, kind):
    X, y = random_classes(seed, kind)
    (n, p), between = X.shape, X[y > 0].mean(axis=0) - X[y < 0].mean(axis=0)
    rows = -np.column_stack([y, y[:, None] * X, np.eye(n)])
    bounds = [(None, None)] * (p + 1) + [(0, None)] * n
    peer = linprog(
        np.r_[np.zeros(p + 1), np.ones(n)],
        rows,
        np.zeros(n),
        [np.r_[0, between, np.zeros(n)]],
        [1],
        bounds,
    )
    fit = sf.perceptron(X, y).solve()
    assert between @ fit.beta == pytest.approx(1)
    assert_allclose(
        [np.maximum(-y * fit.decision_function(X), 0).sum(), fit.objective], peer.fun, atol=1e-9
    )


@pytest.mark.parametrize("seed", range(10))
def test_the_perceptron_separates_strictly_but_by_less_than_the_hard_margin(seed):
    X, y = sf.datasets.one_outlier(seed=seed)
    assert 0 < sf.perceptron(X, y).solve().margin <= sf.hard_margin(X, y).solve().margin


def test_the_perceptron_needs_the_means_to_differ():
    with pytest.raises(sf.NotSeparableError, match="same mean"):
        sf.perceptron(*CROSSED).solve()
