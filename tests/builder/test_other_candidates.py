"""Somebody's own answer to a joint problem or a detector, and the builder of a derived dual."""

import pickle

import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import SGDOneClassSVM
from sklearn.svm import SVC, LinearSVC, OneClassSVM

import svmforms as sf

X, Y = sf.datasets.wine(features=["Proline", "Alcohol"])
X, Y = np.array((X - X.mean()) / X.std())[::4], np.array(Y)[::4]
OWN = Y[:, None] == np.unique(Y)
AWAY = X + 4
RADIAL = sf.kernels.rbf(0.5)


def crammer_singer_objective(beta0, beta):
    f = beta0 + X @ beta
    return np.sum(beta**2) / 2 + np.max(~OWN + f - f[OWN][:, None], axis=1).sum()


@sf.multiclassifier
def through_the_origin(X, y):
    own, W = np.eye(3)[y], cp.Variable((3, X.shape[1]))
    f = X @ W.T
    lead = cp.sum(cp.multiply(own, f), axis=1, keepdims=True) - f
    loss = cp.max(1 - own - lead, axis=1)
    return cp.Problem(cp.Minimize(cp.sum_squares(W) / 2 + cp.sum(loss)))


def test_a_joint_candidate_has_the_objective_that_numpy_gives():
    form, random = sf.crammer_singer(X, Y, C=1), np.random.default_rng(0)
    beta0, beta = random.normal(size=3), random.normal(size=(2, 3))
    for table in beta, beta.T:
        candidate = form.evaluate(beta0=beta0, beta=table)
        assert candidate.objective == pytest.approx(crammer_singer_objective(beta0, beta))
        assert np.array_equal(candidate.predict(X), 1 + (beta0 + X @ beta).argmax(axis=1))
    assert form.evaluate(beta=beta).objective < candidate.objective
    assert form.evaluate(beta=beta).beta0.sum() == pytest.approx(0)
    assert "gap" in repr(candidate)


def test_a_joint_optimum_has_no_gap_however_it_is_passed():
    form = sf.crammer_singer(X, Y, C=1)
    fit = form.solve()
    for candidate in (
        form.evaluate(fit),
        form.evaluate(alpha=fit.alpha),
        form.evaluate(beta=fit.beta),
    ):
        assert abs(candidate.gap) < 1e-9
        assert candidate.kkt()["holds"].all()


def test_liblinears_joint_answer_is_near_the_optimum_of_the_problem_with_no_intercept():
    model = LinearSVC(multi_class="crammer_singer", fit_intercept=False, tol=1e-8, max_iter=10**6)
    candidate = through_the_origin(X, Y).evaluate(model.fit(X, Y))
    assert candidate.objective == pytest.approx(crammer_singer_objective(0, model.coef_.T))
    assert 0 <= candidate.gap + 1e-12 < 1e-6


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"beta0": [0, 1, 0], "beta": np.ones((2, 3))}, "no intercept"),
        ({"beta": np.ones(6)}, "a table of 2 by 3"),
        ({"beta0": 0.0, "beta": np.ones((2, 3))}, "one for each class"),
    ],
)
def test_a_joint_answer_of_another_shape_is_refused(given, cause):
    with pytest.raises(sf.InputError, match=cause):
        through_the_origin(X, Y).evaluate(**given)


def test_votes_are_no_answer_to_a_joint_problem():
    with pytest.raises(sf.InputError, match="votes, or has no linear f"):
        sf.crammer_singer(X, Y, C=1).evaluate(SVC(kernel="linear").fit(X, Y))


def test_a_many_class_descent_is_drawn_at_its_own_gaps():
    form, beta, iterates = sf.crammer_singer(X, Y, C=1), np.zeros((2, 3)), []
    for step in range(1, 30):
        f = X @ beta
        rival = np.eye(3)[np.argmax(~OWN + f, axis=1)]
        beta = beta - (beta + X.T @ (rival - OWN)) / (step + 20)
        iterates.append((np.zeros(3), beta))
    (line,) = sf.plot.convergence(form, iterates).lines
    gaps = [crammer_singer_objective(*each) / form.solve().objective - 1 for each in iterates[::7]]
    assert_allclose(line.get_ydata()[::7], gaps)


@sf.detector
def level_of_one(X, *, nu):
    w, b = cp.Variable(X.shape[1]), cp.Variable()
    loss = cp.sum(cp.pos(1 - X @ w - b)) / len(X)
    return cp.Problem(cp.Minimize(nu * cp.sum_squares(w) / 2 + nu * b + loss))


@pytest.mark.parametrize("builder", [sf.one_class, level_of_one])
def test_a_detectors_candidate_has_the_f_that_was_given(builder):
    form = builder(AWAY, nu=0.3)
    fit, guess = form.solve(), form.evaluate(beta0=-6.5, beta=[1, 1])
    assert_allclose(guess.decision_function(AWAY), AWAY.sum(axis=1) - 6.5)
    assert np.array_equal(guess.outliers, np.flatnonzero(AWAY.sum(axis=1) < 6.5))
    assert guess.gap > 0.1
    assert abs(form.evaluate(beta0=fit.beta0, beta=fit.beta).gap) < 1e-9
    assert abs(form.evaluate(sf.one_class_dual(AWAY, nu=0.3).solve()).gap) < 1e-9


@pytest.mark.parametrize(
    ("form", "model"),
    [
        (sf.one_class(AWAY, nu=0.3), OneClassSVM(kernel="linear", nu=0.3, tol=1e-9)),
        (sf.one_class_dual(AWAY, nu=0.3, kernel=RADIAL), OneClassSVM(gamma=0.5, nu=0.3, tol=1e-9)),
    ],
)
def test_libsvms_one_class_answer_is_put_on_the_problems_scale(form, model):
    candidate = form.evaluate(model.fit(AWAY))
    assert candidate.feasible
    assert abs(candidate.gap) < 1e-5
    assert_allclose(candidate.decision_function(X), form.solve().decision_function(X), atol=1e-3)


def test_a_detector_with_no_alpha_gets_the_optimums_length():
    form, model = sf.one_class(AWAY, nu=0.3), SGDOneClassSVM(nu=0.3, random_state=0).fit(AWAY)
    candidate = form.evaluate(model)
    assert np.linalg.norm(candidate.beta) == pytest.approx(np.linalg.norm(form.solve().beta))
    assert np.array_equal(candidate.predict(AWAY), model.predict(AWAY))


@sf.detector
def ball(X, C):
    c, squared, e = cp.Variable(2), cp.Variable(), cp.Variable(len(X))
    distances = (X**2).sum(axis=1) - 2 * X @ c + cp.sum_squares(c)
    return cp.Problem(cp.Minimize(squared + C * cp.sum(e)), [distances <= squared + e, e >= 0])


@sf.detector
def dual_of_the_ball(X, C):
    a = cp.Variable(len(X))
    gain = (X**2).sum(axis=1) @ a - cp.sum_squares(X.T @ a)
    return cp.Problem(cp.Maximize(gain), [a >= 0, a <= C, cp.sum(a) == 1])


@pytest.mark.parametrize(
    "form",
    [sf.one_class_dual(AWAY, nu=0.3, kernel=RADIAL), ball(X, 0.22), dual_of_the_ball(X, 0.22)],
)
def test_a_detectors_own_alpha_gives_its_f(form):
    fit = form.solve()
    for candidate in form.evaluate(alpha=fit.alpha), form.evaluate(fit):
        assert abs(candidate.gap) < 1e-9
        assert_allclose(candidate.decision_function(AWAY), fit.decision_function(AWAY), atol=1e-7)
    even = np.full(len(X), 1 / len(X))
    (line, *_) = sf.plot.convergence(form, [even, fit.alpha]).lines
    assert line.get_ydata()[0] == pytest.approx(form.evaluate(alpha=even).gap)


def test_a_ball_takes_a_centre_and_finds_the_best_radius():
    candidate, squares = ball(X, 2).evaluate(beta=[1, 0]), ((X - [1, 0]) ** 2).sum(axis=1)
    assert candidate.objective == pytest.approx(squares.max())
    assert_allclose(candidate.decision_function(X), squares.max() - squares, atol=1e-7)
    with pytest.raises(sf.InputError, match="A ball has no β₀"):
        ball(X, 2).evaluate(beta0=1, beta=[1, 0])


def test_a_detector_that_cannot_be_read_takes_no_candidate():
    @sf.detector
    def ellipse(X):
        w = cp.Variable(2)
        return cp.Problem(cp.Maximize(cp.sum(cp.log(w))), [X**2 @ w <= 1])

    with pytest.raises(sf.WithheldError, match="cannot be read"):
        ellipse(X).evaluate(beta=[0.1, 0.1])


@pytest.mark.parametrize(
    ("builder", "data", "parameters"),
    [
        (sf.soft_margin, (X, Y == 1), {"C": 2}),
        (sf.penalized, (X, X[:, 0] ** 2), {"loss": "absolute", "lam": 1}),
        (sf.one_class, (AWAY,), {"nu": 0.3}),
        (sf.crammer_singer, (X, Y), {"C": 1}),
    ],
)
def test_the_builder_of_a_dual_has_the_primals_optimum(builder, data, parameters):
    dual, primal = sf.dual_of(builder), builder(*data, **parameters).solve()
    by_its_definition = sf.Formulation(dual.definition, dual.definition.task(data, parameters))
    for form in dual(*data, **parameters), pickle.loads(pickle.dumps(by_its_definition)):
        assert isinstance(form.problem.objective, cp.Maximize)
        assert form.solve().objective == pytest.approx(primal.objective, rel=1e-9)
        assert_allclose(form.solve().f(form.X), primal.f(form.X), atol=1e-7)


def test_the_builder_of_a_dual_is_tuned_as_the_primal_is():
    primal, dual = (
        sf.cross_validate(builder, X, Y, {"C": [0.01, 1]}, folds=2).table["accuracy"]
        for builder in (sf.soft_margin, sf.dual_of(sf.soft_margin))
    )
    assert_allclose(dual, primal)
