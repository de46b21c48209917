"""Scores, ROC curves, probabilities and kernels that need the data, against scikit-learn."""

import pickle

import numpy as np
import pytest
from sklearn import metrics
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import GridSearchCV, ShuffleSplit, StratifiedKFold, TimeSeriesSplit
from sklearn.svm import SVC, SVR

import svmforms as sf

SCALE, GRAM = sf.kernels.rbf("scale"), sf.kernels.precomputed()
FOLDS = StratifiedKFold(3, shuffle=True, random_state=0)


def data(classes=2, n=60):
    rng = np.random.default_rng(3)
    X = rng.normal(size=(n, 3)) * 2
    signal = X[:, 0] + X[:, 1] ** 2 / 4 + rng.normal(size=n)
    labels = np.array(["a", "b", "c"])[np.digitize(signal, [2, 0][: classes - 1][::-1])]
    return X, labels if classes else signal


def test_a_fit_scores_as_scikit_learn_does():
    (X, y), (_, three), (_, numbers) = data(), data(3), data(0)
    for form, target in [
        (sf.soft_margin(X[:40], y[:40], C=1), y),
        (sf.one_vs_one(sf.soft_margin, X[:40], three[:40], C=1), three),
        (sf.crammer_singer(X[:40], three[:40], C=1), three),
    ]:
        fit = form.solve()
        assert fit.score(X, target) == metrics.accuracy_score(target, fit.predict(X)) < 1
    fit = sf.svr(X[:40], numbers[:40], epsilon=0.1, lam=1, standardize=True).solve()
    assert fit.score(X, numbers) == pytest.approx(metrics.r2_score(numbers, fit.predict(X)))


@pytest.mark.parametrize(
    ("scoring", "theirs", "folds", "classes"),
    [
        (None, "accuracy", ShuffleSplit(3, train_size=0.5, test_size=0.2, random_state=0), 3),
        ("balanced_accuracy", "balanced_accuracy", FOLDS, 2),
        ("roc_auc", "roc_auc", FOLDS, 2),
        (metrics.matthews_corrcoef, "matthews_corrcoef", FOLDS, 2),
        (lambda fit, X, y: fit.score(X, y), "accuracy", FOLDS, 2),
        ("mae", "neg_mean_absolute_error", TimeSeriesSplit(3), 0),
        (metrics.max_error, "neg_max_error", TimeSeriesSplit(3), 0),
    ],
)
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_cross_validation_agrees_with_a_grid_search(scoring, theirs, folds, classes, kernel):
    (X, y), grid = data(classes), {"C": [0.03, 3]}
    model = (SVC if classes else SVR)(kernel=kernel, tol=1e-9)
    search = GridSearchCV(model, grid, scoring=theirs, cv=folds).fit(X, y)
    builder, options = (sf.svc_dual, {}) if classes else (sf.svr_dual, {"epsilon": 0.1})
    options["kernel"] = SCALE if kernel == "rbf" else None
    result = sf.cross_validate(builder, X, y, grid, folds, scoring=scoring, **options)
    name = getattr(scoring, "__name__", scoring or "accuracy").replace("<lambda>", "score")
    means = np.abs(search.cv_results_["mean_test_score"])
    assert result.table[name].abs().tolist() == pytest.approx(means, abs=1e-4)
    assert result.best == search.best_params_


def test_a_fit_and_a_winner_that_predict_one_class_say_so():
    X, y = np.random.default_rng(0).normal(size=(100, 2)), np.arange(100) < 5
    result = sf.cross_validate(sf.svc_dual, X, y, {"C": [0.1, 1]}, kernel=SCALE)
    assert "predicts False for every training row" in repr(result.fit)
    assert 'scoring="balanced_accuracy"' in repr(result)
    usual = sf.cross_validate(sf.soft_margin, *data(), {"C": [1]})
    assert "one class" not in repr(usual)
    assert "predicts" not in repr(usual.fit)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scoring": "mse"}, "Choose from 'accuracy'"),
        ({"scoring": "roc_auc", "folds": 50}, "needs rows of each class"),
        ({"scoring": lambda y: 1}, "must take"),
        ({"folds": [([0, 1, 2, 3], [3, 4])]}, "other rows to score"),
        ({"folds": [([0, 1], [99])]}, "cannot split these rows"),
        ({"kernel": GRAM}, "it is 60 by 3"),
    ],
)
def test_what_cannot_be_scored_is_explained(options, message):
    with pytest.raises(sf.InputError, match=message):
        sf.cross_validate(sf.svc_dual, *data(), {"C": [1]}, **options)


@pytest.mark.parametrize("classes", [2, 3])
def test_a_gram_matrix_stands_for_its_kernel(classes):
    (X, y), kernel = data(classes), sf.kernels.rbf(0.2)
    K, new = kernel(X, X), X[:9] + 0.5
    ours = sf.cross_validate(sf.svc_dual, K, y, {"C": [0.3, 5]}, 3, scoring="roc_auc", kernel=GRAM)
    plain = sf.cross_validate(
        sf.svc_dual, X, y, {"C": [0.3, 5]}, 3, scoring="roc_auc", kernel=kernel
    )
    assert ours.table["roc_auc"].tolist() == pytest.approx(plain.table["roc_auc"].tolist())
    stored = pickle.loads(pickle.dumps(ours.fit))
    assert np.allclose(stored.decision_function(kernel(new, X)), plain.fit.decision_function(new))
    with pytest.raises(sf.InputError, match="has no features"):
        sf.one_vs_one(sf.svc_dual, K, y, C=1, kernel=GRAM, standardize=True)


def test_the_scale_of_many_classes_is_that_of_all_the_rows():
    X, y = data(3)
    theirs = SVC(tol=1e-9, decision_function_shape="ovo").fit(X, y)
    ours = sf.one_vs_one(sf.svc_dual, X, y, C=1, kernel=SCALE).solve()
    assert np.allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-5)


@pytest.mark.parametrize("positive", ["a", "b"])
def test_probabilities_are_scikit_learns(positive):
    X, y = data()
    theirs = CalibratedClassifierCV(SVC(tol=1e-9), cv=FOLDS, ensemble=False).fit(X, y)
    fit = sf.calibrate(sf.svc_dual, X, y, FOLDS, C=1, kernel=SCALE, positive=positive)
    probabilities = pickle.loads(pickle.dumps(fit)).predict_proba(X)
    assert np.allclose(
        probabilities[:, np.argsort(fit.classes)], theirs.predict_proba(X), atol=1e-4
    )
    assert fit.calibration.problem.is_dcp()
    assert "log" in repr(fit.calibration)


def test_the_roc_curve_and_its_area_are_scikit_learns():
    X, y = data()
    X = X.round()  # so that some rows tie
    fit = sf.soft_margin(X[:30, :1], y[:30], C=1).solve()
    ax = sf.plot.roc(fit, X=X[30:, :1], y=y[30:])
    f = fit.decision_function(X[30:, :1])
    false, true, _ = metrics.roc_curve(y[30:], f, pos_label="b", drop_intermediate=False)
    assert np.allclose(ax.lines[0].get_xydata(), np.column_stack([false, true]))
    assert f"{metrics.roc_auc_score(y[30:], f):.3f}" in ax.get_legend().get_texts()[0].get_text()
    assert len(sf.plot.roc(sf.one_vs_one(sf.soft_margin, *data(3), C=1)).lines) == 4


def test_a_grid_of_cost_and_gamma_is_a_heat_map():
    grid = {"kernel": [sf.kernels.rbf(g) for g in (1, 0.1)], "C": [0.1, 1, 10]}
    result = sf.cross_validate(sf.svc_dual, *data(), grid, 2)
    ax = sf.plot.cross_validation(result)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("C", "gamma")
    assert np.array_equal(ax.images[0].get_array()[::-1].ravel(), result.table["accuracy"])
    assert not sf.plot.cross_validation(result, lines=True).images


def error_rate(fit, X, y):
    return np.mean(fit.predict(X) != y)


@pytest.mark.parametrize(
    ("scoring", "named", "classes"),
    [
        (error_rate, "accuracy", 2),
        (error_rate, "accuracy", 3),
        (lambda fit, X, y: -error_rate(fit, X, y), "accuracy", 3),
        (lambda fit, X, y: 1 - metrics.roc_auc_score(y, fit.decision_function(X)), "roc_auc", 2),
        (lambda fit, X, y: np.mean((fit.predict(X) - y) ** 2), "mse", 0),
        (lambda fit, X, y: -np.mean(np.abs(fit.predict(X) - y)), "mae", 0),
    ],
)
def test_a_function_of_the_fit_may_be_a_score_or_a_loss(scoring, named, classes):
    builder, options = (sf.hinge_lasso, {}) if classes else (sf.svr, {"epsilon": 0.1})
    arguments = builder, *data(classes), {"lam": [1e4, 0.1]}, 3
    ours = sf.cross_validate(*arguments, scoring=scoring, **options)
    assert ours.best == {"lam": 0.1} == sf.cross_validate(*arguments, scoring=named, **options).best


def test_a_function_that_takes_no_notice_of_y_is_a_score():
    result = sf.cross_validate(
        sf.soft_margin, *data(), {"C": [10, 0.1]}, 2, scoring=lambda fit, X, y: fit.margin
    )
    assert result.best == {"C": 0.1}
    assert "The highest has won" in repr(result)
