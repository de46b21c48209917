"""Folds of one row, against scikit-learn's and against a fit for each row."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.svm import SVC

import svmforms as sf

X, Y = sf.datasets.overlapping(30, distance=2.5, seed=2)
X, Y = np.asarray(X)[6:], np.asarray(Y)[6:]
SMALL = [-1.0, 1, 3, -2.5, 0.5], [-1, 1, 1, -1, -1]


def leave_one_out(builder, X=X, y=Y, **options):
    return sf.cross_validate(builder, X, y, folds="leave-one-out", **options)


def by_a_fit_for_each_row(builder, X, y, **parameters):
    X, y = np.asarray(X), np.asarray(y)
    fits = [builder(np.delete(X, i, 0), np.delete(y, i), **parameters) for i in range(len(y))]
    return np.array([each.solve("structured").predict(X[[i]])[0] for i, each in enumerate(fits)])


@pytest.mark.parametrize(
    ("builder", "data", "parameters"),
    [
        (sf.svc_dual, (X, Y), {"C": 3, "kernel": sf.kernels.rbf(0.5)}),
        (sf.soft_margin, (X * [1, 50], Y), {"C": 1, "standardize": True}),
        (sf.soft_margin, SMALL, {"C": 0.1}),  # The intercept is an interval.
        (sf.svc_dual, (X, Y), {"C": 9, "kernel": sf.kernels.sigmoid(1, 0), "indefinite": "clip"}),
        (sf.svr, (X[:, 0], X[:, 1] + Y), {"epsilon": 1, "lam": 1}),
    ],
)
def test_the_score_is_that_of_a_fit_for_each_row(builder, data, parameters):
    predicted = by_a_fit_for_each_row(builder, *data, **parameters)
    values = (predicted - data[1]) ** 2 if builder is sf.svr else predicted == data[1]
    result = leave_one_out(builder, *data, **parameters)
    assert result.score == pytest.approx(values.mean())
    assert (result.best, len(result.table)) == ({}, 1)
    assert "standard error" in repr(result)


def test_the_error_is_at_most_the_share_of_support_vectors():
    result = leave_one_out(sf.soft_margin, grid={"C": [0.1, 1, 10]})
    for C, accuracy in zip(result.table["C"], result.table["accuracy"], strict=True):
        peer = cross_val_predict(SVC(kernel="linear", C=C, tol=1e-8), X, Y, cv=LeaveOneOut())
        assert accuracy == pytest.approx(np.mean(peer == Y))
        assert 1 - accuracy <= len(sf.soft_margin(X, Y, C=C).solve().support) / len(Y)


@pytest.mark.parametrize(
    ("scoring", "metric", "method"),
    [
        ("balanced_accuracy", metrics.balanced_accuracy_score, "predict"),
        ("roc_auc", metrics.roc_auc_score, "decision_function"),
        (metrics.f1_score, metrics.f1_score, "predict"),
    ],
)
def test_a_score_that_needs_both_classes_is_taken_on_all_the_predictions(scoring, metric, method):
    peer = cross_val_predict(SVC(kernel="linear", tol=1e-8), X, Y, cv=LeaveOneOut(), method=method)
    assert leave_one_out(sf.soft_margin, C=1, scoring=scoring).score == pytest.approx(
        metric(Y, peer)
    )


def test_a_row_counts_as_often_as_its_weight_says():
    weights = 1.0 + np.arange(len(Y)) % 3
    peer = cross_val_predict(
        SVC(kernel="linear", tol=1e-8), X, Y, cv=LeaveOneOut(), params={"sample_weight": weights}
    )
    result = leave_one_out(sf.weighted_soft_margin, C=1, weights=weights)
    assert "no solution" not in repr(result)
    assert_allclose(result.score, np.average(peer == Y, weights=weights))


def test_a_builder_with_no_parameters_needs_no_grid():
    assert leave_one_out(sf.hard_margin, [0, 1, 5, 6], [0, 0, 1, 1]).score == 1
    with pytest.raises(sf.SVMFormsError, match="No solution in"):
        leave_one_out(sf.hard_margin, [0, 5, 1, 6, 2, 7], [0, 0, 0, 1, 1, 1])


@pytest.mark.parametrize("options", [{"folds": "loo"}, {"folds": "leave-one-out", "repeats": 2}])
def test_other_words_and_repeats_are_refused(options):
    with pytest.raises(sf.InputError, match="folds='leave-one-out' with no repeats"):
        sf.cross_validate(sf.soft_margin, X, Y, C=1, **options)
