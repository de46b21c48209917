"""Each fold, pair of classes and value has the problem that the builder returns for it."""

import itertools
import pickle
from unittest import mock

import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import cross_val_score

import svmforms as sf
from svmforms.estimators import SVMClassifier
from svmforms.studies import cost_grid

RNG = np.random.default_rng(0)
Y = np.repeat([0, 1, 2], [20, 20, 7])
X = RNG.normal(size=(47, 2)) + np.array([[0, 0], [1.5, 0], [0.7, 1]])[Y]
FOLDS = np.arange(47) % 2


def soft(X, y, costs, penalty=cp.sum_squares):
    w, b = cp.Variable(X.shape[1], name="w"), cp.Variable(name="b")
    slack = cp.pos(1 - cp.multiply(y, X @ w + b))
    return cp.Problem(cp.Minimize(penalty(w) / 2 + cp.sum(cp.multiply(costs, slack))))


def by_cvxpy(function, X, y, rows, **parameters):
    """Return f on the rows. Where many intercepts are optimal, it has the middle one."""
    problem = function(X, y, **parameters)
    problem.solve(solver=cp.CLARABEL, tol_gap_abs=1e-12, tol_gap_rel=1e-12)
    w, b = problem.var_dict["w"], problem.var_dict["b"]
    kinks, objectives = y - X @ w.value, []
    for b.value in kinks:
        objectives.append(problem.objective.value)
    best = kinks[np.isclose(objectives, min(objectives), rtol=1e-11, atol=0)]
    return rows @ w.value + (best.min() + best.max()) / 2


def accuracy_by_cvxpy(function, **parameters):
    scores = []
    for test in FOLDS == 0, FOLDS == 1:
        votes = np.zeros((test.sum(), 3))
        for a, b in itertools.combinations(range(3), 2):
            rows = ~test & np.isin(Y, [a, b])
            f = by_cvxpy(function, X[rows], np.where(Y[rows] == a, 1, -1), X[test], **parameters)
            votes[np.arange(len(f)), np.where(f > 0, a, b)] += 1
        scores.append(np.mean(votes.argmax(axis=1) == Y[test]))
    return np.mean(scores)


@pytest.mark.parametrize(
    ("costs", "values"),
    [
        (lambda y, t: np.where(y > 0, (np.sum(y < 0) / np.sum(y > 0)) ** t, 1), [0, 0.5, 1]),
        (lambda y, t: 1 / len(y) ** t, [1.5, 0, 0.7]),
        (lambda y, t: max(t, 3 / len(y)), [0.001, 0.01, 0.1, 1]),
        (lambda y, t: t if len(y) > 15 else 1 / t, [0.01, 1, 30]),
    ],
)
def test_a_grid_has_the_scores_of_plain_cvxpy(costs, values):
    def function(X, y, *, t):
        return soft(X, y, costs(y, t))

    table = sf.cross_validate(sf.classifier(function), X, Y, {"t": values}, FOLDS).table
    assert_allclose(table["accuracy"], [accuracy_by_cvxpy(function, t=t) for t in values])


def test_each_power_of_a_class_weight_is_scored_as_it_is_alone():
    rng, y = np.random.default_rng(1), np.repeat([0, 1, 2], [100, 100, 15])
    X = rng.normal(size=(215, 2)) + np.array([[0, 0], [2, 0], [1, 1.5]])[y]

    @sf.classifier
    def weighted(X, y, *, power):
        return soft(X, y, np.where(y > 0, (np.sum(y < 0) / np.sum(y > 0)) ** power, 1))

    def scores(*powers):
        tuned = sf.cross_validate(weighted, X, y, {"power": powers}, 2, scoring="balanced_accuracy")
        return tuned.table["balanced_accuracy"].tolist()

    together = scores(0, 0.5, 1)
    assert together == [scores(power)[0] for power in (0, 0.5, 1)]
    assert len(set(together)) == 3


SHARED = cp.Parameter(nonneg=True)


def with_a_shared_parameter(t):
    SHARED.value = t
    return SHARED


def absolute(X, y, cost=1.0, penalty=cp.sum_squares):
    w, b = cp.Variable(X.shape[1]), cp.Variable()
    return cp.Problem(cp.Minimize(penalty(w) + cost * cp.sum(cp.pos(cp.abs(y - X @ w - b) - 0.1))))


@pytest.mark.parametrize(
    "function",
    [
        lambda X, y, t: absolute(X, y, t),
        lambda X, y, t: absolute(X, y, 5 if t == 0.5 else t),
        lambda X, y, t: absolute(X, y, 500 if t == 0.5 else t),
        lambda X, y, t: absolute(X, y, with_a_shared_parameter(t)),
        # At the grid's two ends, 1 + t² is in proportion to t.
        lambda X, y, t: absolute(X, y, 1, lambda w: cp.sum_squares(t * w) + cp.sum_squares(w)),
        lambda X, y, t: absolute(X, y, 1, lambda w: t * cp.norm1(w) + cp.sum_squares(w)),
        lambda X, y, t: absolute(X, y, t, cp.norm1 if t == 0.5 else cp.sum_squares),
    ],
)
def test_a_grid_has_the_score_that_each_value_has_alone(function):
    def scores(*values):
        builder, y = sf.regressor(function), X[:, 0] - X[:, 1] ** 2
        return sf.cross_validate(builder, X, y, {"t": values}, FOLDS).table["mse"].tolist()

    values = 0.1, 0.5, 10
    assert_allclose(scores(*values), [scores(t)[0] for t in values], rtol=1e-7)


def test_each_problem_of_a_grid_is_built_once_and_only_the_ends_are_read():
    calls = []

    @sf.classifier
    def watched(X, y, *, C):
        calls.append(C)
        return soft(X, y, C / len(y))

    with mock.patch.object(cost_grid, "reduce", wraps=cost_grid.reduce) as reduce:
        sf.cross_validate(watched, X, Y, {"C": [13, 11, 17, 29, 23]}, FOLDS)
    assert [calls.count(C) for C in (11, 17, 29, 23)] == [3 * 2] * 4  # 13 is also the best
    assert reduce.call_count == 3 * 2 * 2


@pytest.mark.parametrize(
    ("builder", "name", "others"),
    [
        (sf.soft_margin, "C", {}),
        (sf.hinge_elastic_net, "lam", {"l1_ratio": 0.5}),
        (sf.hinge_elastic_net, "l1_ratio", {"lam": 5}),
    ],
)
def test_a_built_in_is_tuned_as_a_copy_that_is_built_for_every_value(builder, name, others):
    copy, grid = sf.classifier(builder.__wrapped__), {name: [0.03, 0.9, 0.2, 0.06]}
    built_in, own = (
        sf.cross_validate(each, X, Y, grid, FOLDS, scoring="roc_auc", **others).table["roc_auc"]
        for each in (builder, copy)
    )
    assert_allclose(built_in, own)
    assert own.nunique() > 1


def test_a_path_solves_each_problem_at_its_own_value():
    builder = sf.classifier(lambda X, y, t: soft(X, y, with_a_shared_parameter(t)))
    for t, fit in zip((0.1, 9), sf.path(builder, X, Y == 0, {"t": [0.1, 9]}).fits, strict=True):
        assert_allclose(fit.beta, sf.soft_margin(X, Y == 0, C=t).solve().beta)


@pytest.mark.parametrize("scheme", [sf.one_vs_one, sf.one_vs_all])
def test_many_classes_keep_the_problems_that_were_built(scheme):
    C = 0.05
    form = scheme(sf.classifier(lambda X, y: soft(X, y, C)), X, Y)
    right = scheme(sf.soft_margin, X, Y, C=C).solve().decision_function(X)
    C = 10
    for each in pickle.loads(pickle.dumps(form)), form:
        assert_allclose(each.solve().decision_function(X), right, atol=1e-9)


def test_an_explorer_keeps_the_problem_that_it_opened_with():
    C, builder = 0.05, sf.classifier(lambda X, y: soft(X, y, C))
    explorer, form = sf.explore(X, Y == 0, builder), builder(X, Y == 0)
    forms = form, form.subject_to(lambda v: [v.b == 0]), form.dual()
    assert len(sf.explore(X, Y == 0, *forms).fits) == 3
    C = 10
    assert_allclose(explorer.fits[0].beta, form.solve().beta)
    for each in forms:
        with pytest.raises(sf.InputError, match="a variable that has changed"):
            sf.explore(X, Y == 0, each)


SIGNS = np.where(Y == 0, 1.0, -1.0)
STUDIES = [
    lambda builder: sf.cross_validate(builder, X, SIGNS, {"C": [1, 2]}),
    lambda builder: sf.calibrate(builder, X, SIGNS, C=1),
    lambda builder: sf.one_vs_one(builder, X, Y, C=1).solve().predict(X),
    lambda builder: cross_val_score(SVMClassifier(builder), X, SIGNS, error_score="raise"),
    lambda builder: sf.cross_validate(builder, X, Y, {"C": [1, 2]}),
    lambda builder: sf.one_vs_all(builder, X, Y, C=1),
    lambda builder: sf.path(builder, X, SIGNS, {"C": [1, 2]}),
    lambda builder: sf.explore(X, SIGNS, builder),
]


def by_the_means(Xtrain, ytrain, *, C):
    beta0, beta = cp.Variable(), cp.Variable(2)
    sides = [sign * (beta0 + X[sign == SIGNS].mean(axis=0) @ beta) >= C for sign in (-1, 1)]
    return cp.Problem(cp.Minimize(cp.sum_squares(beta)), sides)


CARELESS = [
    sf.classifier(lambda Xtrain, ytrain, C: soft(X, SIGNS, C)),
    sf.classifier(f=lambda v, X: v.b + X**2 @ v.w)(lambda _, y, C: soft(X**2, SIGNS, C / len(y))),
    sf.classifier(by_the_means),
]


@pytest.mark.parametrize("study", STUDIES)
@pytest.mark.parametrize("careless", CARELESS)
def test_a_builder_that_uses_the_notebooks_data_is_refused(study, careless):
    with pytest.raises(sf.InputError, match="ignores the X that it is given"):
        study(careless)


def test_one_against_all_refuses_a_builder_that_uses_the_notebooks_y():
    builder = sf.classifier(f=lambda v, X: v.b + X @ v.w)(lambda X, _: soft(X, SIGNS, 1))
    with pytest.raises(sf.InputError, match="ignores the y that it is given"):
        sf.one_vs_all(builder, X, Y)


def test_a_detector_may_ignore_the_order_of_its_rows():
    @sf.detector
    def nearest_the_mean(X, *, t):
        centre = cp.Variable(2)
        return cp.Problem(cp.Minimize(cp.sum_squares(centre)), [centre >= t * X.mean(axis=0)])

    (fit,) = sf.path(nearest_the_mean, X, grid={"t": [1]}).fits
    assert_allclose(fit.variables["centre"], X.mean(axis=0))


@pytest.mark.parametrize("study", STUDIES[:3])
def test_a_builder_that_mixes_the_notebooks_x_with_its_own_y_is_refused(study):
    with pytest.raises(sf.InputError, match="notebook's own variables"):
        study(sf.classifier(lambda Xtrain, y, C: soft(X, y, C)))


def test_a_builder_that_declares_f_and_uses_its_arguments_is_scored():
    builder = sf.classifier(f=lambda v, X: v.b + X**2 @ v.w)(lambda X, y, C: soft(X**2, y, C))
    ours = sf.cross_validate(builder, X, SIGNS, {"C": [1]}, FOLDS)
    plain = sf.cross_validate(sf.soft_margin, X**2, SIGNS, {"C": [1]}, FOLDS)
    assert ours.table.equals(plain.table)


@pytest.mark.parametrize(
    "written",
    [
        lambda X, w, b, t: X @ w + b + 0.5,
        lambda X, w, b, t: X @ (w + np.array([0.3, -0.2])) + b,
        lambda X, w, b, t: X @ w + t / 9,
    ],
)
def test_each_study_has_the_f_that_is_written(written):
    @sf.classifier
    def builder(X, y, *, t):
        w, b = cp.Variable(2), cp.Variable()
        loss = cp.sum(cp.pos(1 - cp.multiply(y, written(X, w, b, t))))
        return cp.Problem(cp.Minimize(cp.sum_squares(w) + t * loss))

    def f(rows, y, t):
        problem = builder.__wrapped__(rows, y, t=t)
        problem.solve(solver=cp.CLARABEL, tol_gap_abs=1e-11, tol_gap_rel=1e-11)
        w, b, *_ = [each.value for each in problem.variables()] + [None]
        return written(X, w, b, t)

    grid, folds = {"t": [2.0, 3.0, 7.0]}, (FOLDS == 0, FOLDS == 1)
    right = [
        np.mean([np.mean((f(X[~k], SIGNS[~k], t) * SIGNS > 0)[k]) for k in folds])
        for t in grid["t"]
    ]
    assert_allclose(sf.cross_validate(builder, X, SIGNS, grid, FOLDS).table["accuracy"], right)

    explorer = sf.explore(X, SIGNS, builder, t=2.0)
    assert_allclose(explorer.fits[0].decision_function(X), f(X, SIGNS, 2), atol=1e-6)
    explorer.update(t=7.0)  # This one starts from the last.
    for fit in explorer.fits[0], sf.path(builder, X, SIGNS, grid).fits[2]:
        assert_allclose(fit.decision_function(X), f(X, SIGNS, 7), atol=1e-6)

    pair = sf.one_vs_one(builder, X, Y, t=7).solve().decision_function(X)[:, 0]
    assert_allclose(pair, f(X[Y < 2], SIGNS[Y < 2], 7), atol=1e-6)
