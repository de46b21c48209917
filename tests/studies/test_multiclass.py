"""More than two classes."""

import pickle

import numpy as np
import pytest
from bank import KNOWN
from numpy.testing import assert_allclose
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

import svmforms as sf

X, y = sf.datasets.wine(features=["Proline", "Alcohol"])
Z = (X - X.mean()) / X.std()


@pytest.mark.parametrize(
    ("case", "builder", "options", "count"),
    [
        ("wine3_linear", sf.soft_margin, {}, 90),
        ("wine3_linear", sf.svc_dual, {}, 90),
        ("wine3_radial", sf.svc_dual, {"kernel": sf.kernels.rbf(1)}, 114),
        ("wine3_spline", sf.soft_margin, {"basis": sf.bases.natural_spline(4)}, 85),
    ],
)
def test_three_class_wine(case, builder, options, count):
    known = KNOWN[case]
    fit = sf.one_vs_one(builder, X, y, C=known["cost"], standardize=True, **options).solve()
    assert len(fit.support) == count
    assert fit.support.tolist() == known["support"]
    assert fit.confusion().to_numpy().tolist() == known["confusion"]
    assert np.sum(np.ptp(fit.scores(X), axis=1) == 0) == known["vote_ties"]
    for pair, expected in zip(fit.fits, known["pairs"], strict=True):
        assert pair.classes == (expected["negative"], expected["positive"])
        assert pair.objective == pytest.approx(expected["objective"], rel=1e-10)
        assert_allclose(pair.beta0_interval, expected["intercept_interval"], atol=1e-9)


def test_votes_and_their_ties_are_libsvms():
    fit = sf.one_vs_one(sf.soft_margin, Z, y, C=0.25).solve()
    peer = SVC(kernel="linear", C=0.25, tol=1e-9, decision_function_shape="ovo").fit(Z, y)
    assert_allclose(fit.decision_function(Z), peer.decision_function(Z), atol=1e-5)
    assert np.array_equal(fit.predict(Z), peer.predict(Z))


def test_one_against_all_is_scikit_learns():
    labels = y.map({1: "Barolo", 2: "Grignolino", 3: "Barbera"})
    fit = pickle.loads(pickle.dumps(sf.one_vs_all(sf.soft_margin, Z, labels, C=1).solve()))
    peer = OneVsRestClassifier(SVC(kernel="linear", tol=1e-6)).fit(Z, labels)
    assert fit.classes == tuple(peer.classes_)
    assert_allclose(fit.decision_function(Z), peer.decision_function(Z), atol=1e-4)
    assert np.array_equal(fit.predict(Z), peer.predict(Z))


def test_each_pair_gets_its_own_rows_weights():
    weights = 1 + np.arange(178) % 3
    fit = sf.one_vs_one(sf.weighted_soft_margin, Z, y, C=1, weights=weights).solve()
    alone = sf.weighted_soft_margin(Z[y > 1], y[y > 1], C=1, weights=weights[y > 1], positive=2)
    assert_allclose(fit.fits[2].beta, alone.solve().beta)


def test_rates_divide_by_the_size_of_the_true_class():
    fit = sf.one_vs_one(sf.hinge_lasso, Z, y, lam=1).solve()
    assert_allclose(fit.confusion(rates=True), fit.confusion().to_numpy() / [[59], [71], [48]])
    assert fit.confusion(Z[y == 3], y[y == 3]).sum(axis=1).tolist() == [0, 0, 48]
    with pytest.raises(sf.InputError, match="label 4"):
        fit.confusion(Z, y + 1)


def test_a_pair_with_no_solution_is_named():
    with pytest.raises(sf.BudgetError, match="Class 1 against 3: L = 12 is too small"):
        sf.one_vs_one(sf.slack_budget, Z, y, L=12).solve()


@pytest.mark.parametrize(
    ("builder", "labels", "options", "message"),
    [
        (sf.svr, y, {"lam": 1, "epsilon": 0}, "classification builder"),
        (sf.soft_margin, X["Alcohol"], {"C": 1}, "measurement"),
        (sf.soft_margin, np.arange(178), {"C": 1}, "limit is 100"),
        (sf.soft_margin, 0 * y, {"C": 1}, "only one class"),
        (sf.soft_margin, y, {"C": 1, "positive": 1}, "Leave positive= out"),
        ("soft_margin", y, {"C": 1}, "not a builder"),
    ],
)
def test_what_cannot_be_paired_is_refused(builder, labels, options, message):
    with pytest.raises(sf.SVMFormsError, match=message):
        sf.one_vs_one(builder, X, labels, **options)
