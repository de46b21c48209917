"""Every right answer by hand passes, no wrong one does, and a slip gets its true name."""

import functools
import itertools

import numpy as np
import pandas as pd
import pytest

import svmforms as sf
from svmforms.builder.optima import optima_of
from svmforms.grading import check_answer
from svmforms.grading.by_hand import marking
from svmforms.grading.by_hand.marking import mark

# Exercise 9.3 of An Introduction to Statistical Learning. Its optimal α are
# (0, t, 4 − t, 0, t − 1, 5 − t, 0), for t from 1 to 4.
X = np.array([[3, 4], [2, 2], [4, 4], [1, 4], [2, 1], [4, 3], [4, 1]])
y = np.array([1, 1, 1, 1, -1, -1, -1])


def alpha_at(t):
    return np.array([0, t, 4 - t, 0, t - 1, 5 - t, 0])


def mistakes(form, **part):
    """Return the slips in a wrong answer, or None for a right one."""
    report = check_answer(form, **part)
    return None if report.passed else report.mistakes


@pytest.fixture
def solved_once(monkeypatch):
    """Spare the time of solving the seven points again for each answer."""
    monkeypatch.setattr(marking, "optima_of", lambda form: seven_points())


@functools.cache
def seven_points():
    return optima_of(sf.hard_margin(X, y))


def test_the_textbook_answer_gets_full_marks():
    report = check_answer(
        sf.hard_margin(X, y),
        line=[0.5, -1, 1],
        beta0=1,
        beta="(-2, 2)",
        margin="sqrt(2)/4",
        support=[5, 6, 2, 3],
        alpha=[0, 3, 1, 0, 2, 2, 0],
        slack={},
    )
    assert (report.passed, report.score, report.mistakes, report.hint) == (True, 1, [], "")
    assert isinstance(report, sf.grading.Report)
    report.assert_passed()


@pytest.mark.parametrize(
    ("part", "given", "slips"),
    [
        ("line", "x1 - x2 = 1/2", None),
        ("line", [0.354, -0.707, 0.707], None),
        ("line", [1e-9, -2e-9, 2e-9], None),
        ("line", "x2 = x1 - 0.2", ["not-the-widest"]),
        ("line", "x2 = 1.1x1 - 0.8", ["not-the-widest"]),
        ("line", "x2 = x1", ["does-not-separate"]),
        ("line", [0, 0, 0], []),
        ("line", [-2, 2], ["unreadable"]),
        ("margin", 0.354, None),
        ("margin", "1/2.83", None),
        ("margin", 0.35, ["too-few-figures"]),
        ("margin", 0.36, []),
        ("margin", 0.355, []),
        ("margin", "1000.3 - 1000.0", []),
        ("margin", "1/√2", ["width-for-margin"]),
        ("margin", "√8", ["norm-for-margin"]),
        ("margin", ..., ["not-attempted"]),
        ("beta", [-1, 1], ["wrong-scale"]),
        ("beta", [2, -2], ["flipped-sign"]),
        ("beta0", -1, ["flipped-intercept"]),
        ("support", "(4, 3), (2,2), (2, 1) and (4, 4)", None),
        ("support", X[[1, 2, 4, 5]], None),
        ("support", {2, 3, 6}, None),
        ("support", [], ["missing-support-vector"]),
        ("support", [1, 2, 3, 5, 6], ["extra-support-vector"]),
        ("support", [0, 1], ["unreadable"]),
        ("support", [(9, 9)], ["unreadable"]),
        ("alpha", alpha_at(1), None),
        ("alpha", "0, 1.33, 2.67, 0, 0.333, 3.67, 0", None),
        ("alpha", {2: 4, 5: 3, (4, 3): 1}, None),
        ("alpha", y * alpha_at(2), None),
        ("alpha", alpha_at(2) + 3e-9, None),
        ("alpha", [1e308] * 7, ["unreadable"]),
        ("slack", [1e99] * 7, []),
        ("alpha", 2 * alpha_at(2), None),  # the multipliers under ‖β‖², with no half
        ("alpha", alpha_at(2) / 8, ["wrong-scale"]),
        ("alpha", alpha_at(4.5), ["negative-alpha"]),
        ("alpha", [0, 3, 1, 0, 2, 1, 0], ["missing-equality"]),
        ("alpha", [0, 2, 2, 0, 2, 2, 0], []),
        ("alpha", [1, 2, 1, 0, 2, 2, 0], ["extra-support-vector"]),
    ],
    ids=lambda each: str(each)[:24],
)
def test_each_part_is_judged_and_its_slip_named(part, given, slips, solved_once):
    assert mistakes(sf.hard_margin(X, y), **{part: given}) == slips


def test_each_part_counts_the_same_and_the_report_gives_nothing_away():
    answers = {"line": "x2 = x1 - 1/2", "margin": 3, "support": "2, 3", "alpha": None}
    report = mark(sf.hard_margin(X, y), answers)
    assert report.parts == {"line": True, "margin": False, "support": False, "alpha": False}
    assert report.score == 0.25
    assert not any(map(str.isdigit, " ".join(report.evidence)))
    assert "line: right" in repr(report)
    assert "<b>x" not in check_answer(sf.hard_margin(X, y), line="<b>x").html()
    with pytest.raises(AssertionError, match="missing-support-vector"):
        report.assert_passed()


def test_beta0_and_beta_together_are_judged_as_a_line(solved_once):
    assert mistakes(sf.hard_margin(X, y), beta0=0.4, beta=[-2, 2]) == ["not-the-widest"]
    assert mistakes(sf.hard_margin(X, y), beta0=0.5, beta=[-1, 1]) == ["wrong-scale"]


def test_any_optimal_intercept_is_right():
    form = sf.soft_margin([-1, 1], [-1, 1], C=0.1)  # β = 0.2, and |β₀| ≤ 0.8
    assert mistakes(form, beta0=0.8, beta=0.2, line="x = 3", slack=[1.6, 0]) is None
    assert mistakes(form, beta0=0.81) == []
    assert mistakes(form, line="x = 4.1") == ["wrong-intercept"]
    assert mistakes(form, slack=[0.8, 0.7]) == []


def test_a_point_on_the_margin_with_no_alpha_may_be_named_but_replaces_none():
    form = sf.hard_margin([[0, 0], [2, 2], [2, 0], [3, 0]], [-1, -1, 1, 1])
    assert mistakes(form, alpha="1/2, 1/2, 1, 0", support=[1, 2, 3]) is None
    form = sf.hard_margin([[0, 0], [2, 0], [2, 1]], [-1, 1, 1])
    assert mistakes(form, support=[1, 2]) is mistakes(form, support=[1, 2, 3]) is None
    assert mistakes(form, support=[1, 3]) == ["missing-support-vector"]


def test_the_cost_limits_which_alpha_are_optimal():
    form = sf.soft_margin(X, y, C=3)  # t now runs from 2 to 3.
    assert mistakes(form, alpha=alpha_at(3)) is None
    assert mistakes(form, alpha=alpha_at(3.5)) == ["missing-upper-bound"]
    assert mistakes(form, alpha=2 * alpha_at(3)) == ["wrong-scale"]
    assert mistakes(form, support=[2, 3, 6]) == ["missing-support-vector"]


def test_the_widest_line_is_not_called_narrow_where_slack_is_cheaper():
    assert mistakes(sf.soft_margin(X, y, C=1), line=[1, -2, 2]) == []


def test_three_figures_do_not_excuse_a_line_that_misses_the_band():
    form = sf.hard_margin([2001, 2003], [-1, 1])
    assert mistakes(form, line="x = 2002") is None
    assert mistakes(form, line="x = 2004") == ["does-not-separate"]


def test_xor_is_marked_under_its_kernel():
    form = sf.svc_dual(*sf.datasets.xor(4, noise=0), C=np.inf, kernel=sf.kernels.polynomial(2))
    assert mistakes(form, alpha=["1/8"] * 4, beta0=0, margin="√2", support="1 2 3 4") is None
    assert mistakes(form, alpha=["1/4"] * 4) == ["wrong-scale"]
    with pytest.raises(sf.InputError, match="no line"):
        check_answer(form, line="x1 = 0")


def test_a_question_that_cannot_be_marked_is_refused():
    with pytest.raises(sf.InputError, match="nothing to mark"):
        check_answer(sf.hard_margin(X, y))
    with pytest.raises(sf.InputError, match="needs a formulation"):
        check_answer(sf.hard_margin, margin=1)
    with pytest.raises(sf.InputError, match="no classifier"):
        check_answer(sf.svr([0, 1], [0, 1], epsilon=0, lam=1), beta=1)


@pytest.mark.slow
def test_a_set_of_points_is_right_just_if_it_carries_an_optimal_alpha():
    form = sf.hard_margin(X, y)
    sets = [each for size in range(5) for each in itertools.combinations([2, 3, 5, 6], size)]
    right = [each for each in sets if check_answer(form, support=each).passed]
    assert right == [(2, 3, 6), (2, 5, 6), (2, 3, 5, 6)]


@pytest.mark.slow
def test_other_optima_are_right_under_a_lasso_a_budget_and_a_constraint():
    lasso = sf.hinge_lasso([[0, 0], [2, 2]], [-1, 1], lam=0.1)  # Any β ≥ 0 that sums to 1 will do.
    assert mistakes(lasso, beta=[0.25, 0.75], beta0=-1, line="x1 = 1") is None
    assert mistakes(lasso, beta=[-0.25, 1.25]) == []
    budget = sf.slack_budget(X, y, L=0)
    assert mistakes(budget, alpha=alpha_at(4)) is None
    origin = sf.hard_margin([[1, 1], [-3, -3]], [1, -1]).subject_to(lambda v: [v.beta0 == 0])
    assert mistakes(origin, alpha=[0.5, 0], support=[1], line="y = -x") is None
    assert mistakes(origin, line="x + y = -2") == ["wrong-intercept"]


FORMS = {
    "hard": lambda X, y: sf.hard_margin(X, y),
    "hard dual": lambda X, y: sf.hard_margin(X, y).dual(),
    "max": lambda X, y: sf.max_margin(X, y),
    "hulls": lambda X, y: sf.closest_hulls(X, y),
    "soft": lambda X, y: sf.soft_margin(X, y, C=1),
    "ridge": lambda X, y: sf.hinge_ridge(X, y, lam=2),
    "lasso": lambda X, y: sf.hinge_lasso(X, y, lam=0.5),
    "budget": lambda X, y: sf.slack_budget(X, y, L=1),
    "max budget": lambda X, y: sf.max_margin_budget(X, y, L=1),
    "nu": lambda X, y: sf.nu_svc(X, y, nu=0.5),
    "nu dual": lambda X, y: sf.nu_svc_dual(X, y, nu=0.5),
    "dual": lambda X, y: sf.svc_dual(X, y, C=1),
    "radial": lambda X, y: sf.svc_dual(X, y, C=1, kernel=sf.kernels.rbf(gamma=0.5)),
    "weighted": lambda X, y: sf.weighted_soft_margin(X, y, C=1, weights="balanced"),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", FORMS)
@pytest.mark.parametrize("data", ["seven", "wine"])
def test_every_form_takes_its_own_fit_to_three_figures_and_not_one_that_is_off(name, data):
    wine = sf.datasets.wine(classes=[1, 3], features=["Flav", "Proline"])
    form = FORMS[name](*((X, y) if data == "seven" else wine))
    fit = form.solve()
    parts = {part: getattr(fit, part) for part in ("beta0", "margin", "alpha", "slack")}
    if hasattr(fit, "beta"):
        parts |= {"beta": fit.beta, "line": np.append(fit.beta0, fit.beta)}
    rounded = {part: [f"{x:.3g}" for x in np.ravel(each).round(12)] for part, each in parts.items()}
    rounded = {part: list(map(float, each)) for part, each in rounded.items()}
    report = check_answer(form, **rounded, support=fit.support + 1)
    assert report.passed, report
    off = check_answer(form, margin=1.02 * fit.margin, alpha=1.03 * fit.alpha, support=[])
    assert off.score == 0, off


def test_a_line_may_use_the_features_own_names():
    form = sf.hard_margin(pd.DataFrame(X, columns=["dose", "age"]), np.where(y > 0, "a", "b"))
    assert mistakes(form, line="age = dose - 1/2") is None
