"""Any builder can be set as a question."""

from functools import partial

import cvxpy as cp
import numpy as np
import pytest
import right_answers as right
from sklearn.svm import SVC, LinearSVC, NuSVC, NuSVR, OneClassSVM

import svmforms as sf
from svmforms import grading
from svmforms.grading.questions.assignment import Assignment

BUILT_IN = [
    name for name, each in vars(sf).items() if callable(each) and hasattr(each, "definition")
]


@sf.classifier
def through_the_origin(X, y, *, C):
    w = cp.Variable(X.shape[1])
    return cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 + C * right.hinge(X, y, w, 0)))


@sf.classifier
def all_penalised(X, y, *, C):
    t = cp.Variable(X.shape[1] + 1)
    return cp.Problem(cp.Minimize(cp.sum_squares(t) / 2 + C * right.hinge(X, y, t[1:], t[0])))


@sf.classifier
def hard_dual(X, y):
    a = cp.Variable(len(y), nonneg=True)
    gain = cp.sum(a) - cp.sum_squares(X.T @ cp.multiply(a, y)) / 2
    return cp.Problem(cp.Maximize(gain), [y @ a == 0])


@sf.classifier
def rising(X, y, *, price, limit=None):
    beta, beta0 = cp.Variable(X.shape[1], name="beta"), cp.Variable(name="beta0")
    objective = cp.sum_squares(beta) + 2 * cp.norm1(beta) + price * right.hinge(X, y, beta, beta0)
    return cp.Problem(cp.Minimize(objective), [beta >= 0])


@sf.classifier
def split_lasso(X, y, *, lam):
    return right.split_into_positive_and_negative(X, y, lam)


def liblinear(X, y, C, **options):
    return LinearSVC(C=C, loss="hinge", max_iter=10**6, **options).fit(X, y)


@pytest.mark.slow
@pytest.mark.parametrize("name", BUILT_IN)
def test_each_built_in_problem_passes_as_itself_and_junk_does_not(name):
    builder = getattr(sf, name)
    assignment = Assignment(builder.definition)
    names = assignment.signatures[assignment.modes[0]]

    def itself(*values):
        given = dict(zip(names, values, strict=True))
        return builder(**given, **assignment.fixed)

    assert grading.check(itself, builder, allow_builders=True, returns="problem").passed
    junk = grading.check(lambda X, *_: (X[0], X[:, 0], X[:3], 1.0), builder)
    assert junk.score <= 0.2
    assert junk.figure() is None or len(junk.figure().axes) == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("builder", "answer"),
    [
        (through_the_origin, partial(liblinear, fit_intercept=False)),
        (all_penalised, liblinear),
        (hard_dual, lambda X, y: SVC(C=1e8, kernel="linear").fit(X, y)),
        (split_lasso, right.hinge_plus_lasso),
        (sf.nu_svc, lambda X, y, nu: NuSVC(nu=nu, kernel="linear", tol=1e-5).fit(X, y)),
        (sf.nu_svc_dual, lambda X, y, nu, gamma: NuSVC(nu=nu, gamma=gamma).fit(X, y)),
        (sf.nu_svr, lambda X, y, nu, C: NuSVR(nu=nu, C=C, kernel="linear").fit(X, y)),
        (sf.one_class_dual, lambda X, nu, gamma: OneClassSVM(nu=nu, gamma=gamma).fit(X)),
    ],
)
def test_another_librarys_answer_is_right(builder, answer):
    report = grading.check(answer, builder)
    assert report.passed, report


@pytest.mark.parametrize(
    ("builder", "mistake", "evidence"),
    [
        (through_the_origin, "wrong-intercept", "the problem has none"),
        (all_penalised, "wrong-penalty", "intercept is not penalised"),
    ],
)
def test_the_textbooks_answer_is_wrong_in_another_course(builder, mistake, evidence):
    report = grading.check(right.an_unsolved_problem, builder)
    assert (report.mistakes, report.score) == ([mistake], 0.4)
    assert evidence in repr(report)


@pytest.mark.parametrize(
    ("lasso", "is_bounded", "mistakes", "evidence"),
    [
        (2, False, ["missing-constraint"], "without the constraint βⱼ ≥ 0"),
        pytest.param(1, True, ["wrong-weight"], "2 ‖β‖₁ counts for half", marks=pytest.mark.slow),
        pytest.param(
            0, False, ["missing-constraint", "wrong-weight"], "left out", marks=pytest.mark.slow
        ),
    ],
)
def test_the_evidence_names_the_term_or_the_constraint(lasso, is_bounded, mistakes, evidence):
    def answer(X, y, price):
        w, b = right.plane(X)
        objective = cp.sum_squares(w) + lasso * cp.norm1(w) + price * right.hinge(X, y, w, b)
        return cp.Problem(cp.Minimize(objective), [w >= 0] if is_bounded else [])

    report = grading.check(answer, rising, parameters={"price": [0.4, 2]})
    assert sorted(report.mistakes) == mistakes
    assert evidence in repr(report)


def test_labels_can_be_0_and_1():
    check = partial(grading.check, builder=sf.soft_margin, conventions={"labels": "zero-one"})
    assert check(lambda X, y, C: right.an_unsolved_problem(X, 2 * y - 1, C)).passed
    assert check(right.an_unsolved_problem).mistakes == ["zero-one-labels"]


def test_the_instructors_data_make_one_more_case():
    X, y = sf.datasets.overlapping()

    def only_on_few_rows(rows, labels, C):
        return right.an_unsolved_problem(rows, labels, C if len(rows) != len(X) else 50 * C)

    assert grading.check(right.an_unsolved_problem, sf.soft_margin, data=(X, y)).passed
    assert grading.check(only_on_few_rows, sf.soft_margin).passed
    report = grading.check(only_on_few_rows, sf.soft_margin, data=(X, y))
    assert report.evidence[0] == "It is right on 5 of 6 cases."


@pytest.mark.slow
def test_only_the_dual_itself_will_do_where_the_problem_is_asked_for():
    def multipliers(X, y, C):
        problem = right.an_unsolved_problem(X, y, C)
        problem.solve(solver="CLARABEL")
        return problem.constraints[0].dual_value

    def in_disguise(X, y, C):
        return cp.Problem(cp.Minimize(cp.sum_squares(cp.Variable(len(y)) - multipliers(X, y, C))))

    check = partial(grading.check, builder=sf.svc_dual, returns="problem")
    assert grading.check(multipliers, sf.svc_dual).passed
    assert check(multipliers).score == 0
    assert check(right.an_unsolved_problem).score <= 0.2
    assert (check(in_disguise).score, "another problem" in repr(check(in_disguise))) == (0.2, True)
    assert check(right.the_dual_problem).passed


def test_a_candidate_can_be_put_into_a_problem_whose_beta_is_split():
    X, y = sf.datasets.overlapping()
    fit = sf.hinge_lasso(X, y, lam=2).solve()
    evaluation = split_lasso(X, y, lam=2).evaluate(beta0=fit.beta0, beta=fit.beta)
    assert evaluation.objective == pytest.approx(fit.objective, rel=1e-6)


def test_two_points_give_the_kernels_own_value():
    X = np.random.default_rng(0).normal(size=(4, 3))
    for kernel in sf.kernels.rbf(0.3), sf.kernels.linear(), sf.kernels.polynomial(3):
        assert np.allclose([[kernel(u, v) for v in X] for u in X], kernel(X, X), 1e-12, 0)


@pytest.mark.slow
@pytest.mark.parametrize("seed", [8, 11])
def test_a_high_cost_does_not_hide_a_missing_half(seed):
    def doubled(X, y, C):
        return right.an_unsolved_problem(X, y, C / 2)

    assert not grading.check(doubled, sf.soft_margin, seed, parameters={"C": [10, 100]}).passed


def test_the_instructor_is_warned_of_data_that_are_not_scaled():
    X, y = sf.datasets.overlapping()
    with pytest.warns(UserWarning, match="Standardise them"):
        grading.check(print, sf.soft_margin, data=(X * [1, 300], y))
