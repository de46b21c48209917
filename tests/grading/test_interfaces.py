"""Answers in the forms that courses ask for: a class, a fixed number of features, a gradient."""

from functools import partial

import cvxpy as cp
import numpy as np
import pytest
import right_answers as right

import svmforms as sf
from svmforms import grading
from svmforms.grading.checking import own_function
from svmforms.grading.choosing import make_cases
from svmforms.grading.public import Public
from svmforms.grading.questions.assignment import Assignment
from svmforms.grading.report import Rubric
from svmforms.grading.submitted.answers import Rules

slow = pytest.mark.slow


class CostFirst:
    def __init__(self, steps=10, C=1.0):
        self.C = C

    def fit(self, X, y):
        self.w, self.b = right.w_then_b_by_cvxpys_default_solver(X, y, self.C)


class CostInFit:
    def fit(self, X, y, C=1.0):
        return right.w_then_b_by_cvxpys_default_solver(X, y, C)


class MadeFromTheData(CostFirst):
    def __init__(self, X, y, C):
        self.C = C
        self.fit(X, y)


class WithAKernel:
    def __init__(self, kernel=None, C=1.0):
        self.kernel, self.C = kernel, C

    def fit(self, X, y):
        return right.the_dual_problem(X, y, self.C, self.kernel)


class WithGamma:
    def __init__(self, C, kernel="rbf", gamma=1.0):
        self.C, self.gamma = C, gamma

    def fit(self, X, y):
        vars(self).update(right.signed_alpha_from_gamma(X, y, self.C, self.gamma))
        return self


@pytest.mark.parametrize(
    ("kind", "builder"),
    [
        (CostFirst, sf.soft_margin),
        pytest.param(CostInFit, sf.soft_margin, marks=slow),
        pytest.param(MadeFromTheData, sf.soft_margin, marks=slow),
        pytest.param(WithAKernel, sf.svc_dual, marks=slow),
        pytest.param(WithGamma, sf.svc_dual, marks=slow),
    ],
)
def test_a_class_is_made_with_the_parameters_it_names_and_then_fitted(kind, builder):
    grading.check(kind, builder).assert_passed()


@slow
def test_a_class_that_is_a_stub_or_names_no_cost_is_told_so():
    class Stub:
        def fit(self, X, y):
            pass

    class Costless(CostFirst):
        def __init__(self):
            self.C = 1.0

    assert grading.check(Stub, sf.soft_margin).mistakes == ["not-attempted"]
    assert grading.check(Costless, sf.soft_margin).mistakes == ["parameter-ignored"]


@slow
@pytest.mark.parametrize("features", [1, 2, 12])
def test_every_case_has_the_number_of_features_that_is_asked_for(features):
    def answer(X, y, C):
        assert X.shape[1] == features
        return right.w_then_b_by_cvxpys_default_solver(X, y, C)

    check = partial(grading.check, builder=sf.soft_margin, features=features)
    check(answer).assert_passed()
    assert check(lambda X, y, C: answer(X, y, 3 * C)).mistakes == ["wrong-weight"]


def lasso_dual(X, y, lam, cap=1):
    a = cp.Variable(len(y), nonneg=True)
    limits = [*[a <= 1][:cap], a @ y == 0, cp.norm_inf(X.T @ cp.multiply(a, y)) <= lam]
    return cp.Problem(cp.Maximize(cp.sum(a)), limits)


def elastic_net_dual(X, y, lam, r, cap=1):
    a = cp.Variable(len(y), nonneg=True)
    beyond = cp.pos(cp.abs(X.T @ cp.multiply(a, y)) - lam * r)
    gain = cp.sum(a) - cp.sum_squares(beyond) / (2 * lam * (1 - r))
    return cp.Problem(cp.Maximize(gain), [*[a <= 1][:cap], a @ y == 0])


def soft_dual(X, y, C, cap=1):
    a = cp.Variable(len(y), nonneg=True)
    gain = cp.sum(a) - cp.sum_squares(X.T @ cp.multiply(a, y)) / 2
    return cp.Problem(cp.Maximize(gain), [*[a <= C][:cap], a @ y == 0])


@slow
@pytest.mark.parametrize(
    ("primal", "dual"),
    [
        (sf.soft_margin, soft_dual),
        (sf.hinge_lasso, lasso_dual),
        (sf.hinge_elastic_net, elastic_net_dual),
    ],
)
def test_a_dual_derived_by_hand_is_right_and_one_with_no_cap_is_named(primal, dual):
    check = partial(grading.check, builder=sf.dual_of(primal), returns="problem")
    check(dual).assert_passed()
    report = check(partial(dual, cap=0))
    assert report.mistakes[0] in ("missing-upper-bound", "missing-constraint"), report
    assert "without the constraint α" in report.evidence[1]


def hinge(beta0, beta, X, y, lam, corner=0.0, half=0.5, ridge=1.0, slip=""):
    short = 1 - y * (X @ beta + beta0)
    active = np.where(np.abs(short) < 1e-9, corner, short > 0)
    active = np.ones(len(y)) if slip == "all points" else active
    loss, dual_coef = short.clip(0).sum(), active * y
    if slip == "squared":
        loss, dual_coef = (short.clip(0) ** 2).sum(), 2 * short.clip(0) * y
    dual_coef = dual_coef / len(y) if slip == "mean" else dual_coef
    penalty = lam * ridge * (np.sign(beta) if slip == "signs" else beta)
    return loss + half * lam * beta @ beta, -dual_coef.sum(), penalty - dual_coef @ X


def gradient_check(function, builder=sf.hinge_ridge, seed=0):
    return grading.check(function, builder, seed, returns="gradient")


@pytest.mark.parametrize("corner", [0.0, *(pytest.param(k, marks=slow) for k in (0.3, 1.0))])
def test_any_subgradient_is_right_at_a_corner(corner):
    gradient_check(partial(hinge, corner=corner)).assert_passed()


@slow
@pytest.mark.parametrize(
    ("slips", "mistakes", "evidence"),
    [
        ({"ridge": 2}, ["wrong-gradient"], "‖β‖² is multiplied by 2."),
        ({"ridge": 0}, ["wrong-gradient"], "‖β‖² is left out."),
        ({"slip": "signs"}, ["wrong-gradient"], "‖β‖² is wrong."),
        ({"slip": "mean"}, ["wrong-gradient"], "₊ is multiplied by 1/n."),
        ({"slip": "all points"}, ["wrong-gradient"], "₊ is wrong."),
        ({"corner": 3}, ["wrong-gradient"], "only where the objective has a corner"),
        ({"half": 1, "ridge": 2}, ["missing-half"], "‖β‖² is multiplied by 2."),
        ({"half": 1}, ["missing-half"], "Its gradient is right."),
        ({"half": 1, "ridge": 3}, ["missing-half", "wrong-gradient"], "should be"),
        ({"slip": "squared"}, ["squared-hinge"], "₊ is wrong."),
    ],
)
def test_the_term_that_is_wrong_is_named(slips, mistakes, evidence):
    report = gradient_check(partial(hinge, **slips))
    assert (report.score, report.mistakes) == (0.4, mistakes), report
    assert evidence in " ".join(report.evidence), report


@slow
def test_a_factor_on_the_whole_objective_is_named():
    report = gradient_check(lambda *given: [each / len(given[3]) for each in hinge(*given)])
    assert (report.score, report.mistakes) == (0.4, ["wrong-weight"])
    assert "multiplied by 1/n" in report.evidence[1]


@sf.multiclassifier
def each_rival(X, y, *, lam):
    W = cp.Variable((X.shape[1], y.max() + 1))
    scores, is_rival = X @ W, 1.0 * (y[:, None] != np.arange(y.max() + 1))
    own = cp.sum(cp.multiply(1 - is_rival, scores), axis=1, keepdims=True)
    loss = cp.sum(cp.multiply(is_rival, cp.pos(1 + scores - own))) / len(y)
    return cp.Problem(cp.Minimize(loss + lam * cp.sum_squares(W)))


def rivals(W, X, y, lam, own_class=True):
    rows = np.arange(len(y))
    short = (1 + X @ W - (X @ W)[rows, y, None]).clip(0)
    short[rows, y] = 0
    counts = 1.0 * (short > 0)
    counts[rows, y] = -counts.sum(axis=1) * own_class
    return short.sum() / len(y) + lam * np.sum(W**2), X.T @ counts / len(y) + 2 * lam * W


@slow
def test_a_gradient_for_many_classes():
    gradient_check(rivals, each_rival).assert_passed()
    report = gradient_check(partial(rivals, own_class=False), each_rival)
    assert report.mistakes == ["wrong-gradient"]
    assert "(1/n)" in report.evidence[2], report


@slow
def test_a_penalty_too_small_to_check_is_refused():
    with pytest.raises(sf.InputError, match="so small that a mistake in it would pass"):
        grading.check(rivals, each_rival, returns="gradient", parameters={"lam": [5e-6]})


def test_the_complement_of_a_mask_is_shown_as_that():
    form = each_rival(*sf.datasets.wine(features=["Proline", "Alcohol"]), lam=1)
    assert "(1 - is_rival)" in repr(form)


@slow
@pytest.mark.parametrize(
    "function",
    [
        lambda b, w, *_: (0.0, 0.0, 0 * w),
        lambda b, w, *_: (np.nan, b, w),
        lambda b, w, *_: w,
        lambda *_: None,
    ],
)
def test_junk_is_no_gradient(function):
    assert gradient_check(function).score == 0


@slow
def test_public_cases_carry_a_gradient_question():
    assignment = Assignment(sf.hinge_ridge.definition, returns="gradient")
    assert assignment.signatures == {"linear": ["beta0", "beta", "X", "y", "lam"]}
    cases = {"linear": [each.case for each in make_cases(assignment, "linear", 0)]}
    rules = Rules(allow_builders=True)
    text = Public("loss", assignment.signatures, cases, rules, 30, None, Rubric()).pack()
    grading.check_public(hinge, text).assert_passed()
    grading.check_public(own_function(assignment, "linear"), text).assert_passed()
    assert grading.check_public(partial(hinge, ridge=2), text).mistakes == ["wrong-gradient"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"returns": "gradient"}, "needs a problem with no constraints"),
        ({"features": 0}, "features"),
        ({"features": 1000}, "too many"),
        ({"features": 3, "data": sf.datasets.overlapping()}, "the question's data have 2"),
    ],
)
def test_a_question_that_cannot_be_set_is_explained(options, message):
    with pytest.raises(sf.InputError, match=message):
        grading.check(print, sf.soft_margin, **options)
