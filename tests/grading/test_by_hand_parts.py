"""A name in an answer by hand is honoured or refused, and any optimum's numbers are right."""

import functools

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest

import svmforms as sf
from svmforms.builder.optima import optima_of
from svmforms.grading import check_answer
from svmforms.grading.by_hand import marking
from svmforms.grading.classroom import written

X, y = [[0, 0], [2, 2], [2, 0], [3, 0]], [-1, -1, 1, 1]  # β₀ = −1, β = (1, −1), α = (½, ½, 1, 0)
RIGHT = None  # A wrong answer has its slips in its place, or "" if they have no name.


@sf.classifier
def minus_b(X, y):
    w, b = cp.Variable(X.shape[1]), cp.Variable()
    return cp.Problem(cp.Minimize(cp.sum_squares(w) / 2), [cp.multiply(y, X @ w - b) >= 1])


def with_columns(*names):
    return sf.hard_margin(pd.DataFrame(X, columns=names), y)


FORMS = {
    "four": lambda: sf.hard_margin(X, y),
    "e f": lambda: with_columns("e", "f"),
    "A a": lambda: with_columns("A", "a"),
    "w b": lambda: with_columns("w", "b"),
    "petals": lambda: with_columns("petal length (cm)", "petal width (cm)"),
    "row": lambda: sf.hard_margin([0, 1, 2, 3], y),
    "at 3/2": lambda: sf.hard_margin([1, 2], [1, -1]),
    "at -2": lambda: sf.hard_margin([-3, -1], [1, -1]),
    "years": lambda: sf.hard_margin([2000, 2001, 2003, 2004], y),
    "cube": lambda: sf.hard_margin([[0, 0, 0], [1, 1, 1]], [-1, 1]),
    "copies": lambda: sf.hard_margin([[0, 0], [0, 0], [2, 0], [3, 0]], y),
    "clash": lambda: sf.soft_margin([0, 1, 1, 2], y, C=1),
    "lasso": lambda: sf.hinge_lasso([[0, 0], [1, 1], [2, 2]], [-1, -1, 1], lam=0.5),
    "max": lambda: sf.max_margin(X, y),
    "nu": lambda: sf.nu_svc(X, y, nu=0.75),
    "nu dual": lambda: sf.nu_svc_dual(X, y, nu=0.75),
    "free rho": lambda: sf.nu_svc([-3, -1, 1, 3], y, nu=0.5),  # β = ½, and ρ is from ½ to 3/2.
    "minus b": lambda: minus_b(X, y),
}

CASES = {
    ("four", "line", RIGHT): [
        "w1=1, w2=-1, b=-1", "w=(1,-1), b=-1", "b = -2, w = 2, -2", {"b": -1, "x2": -1, "x1": 1},
        r"\beta_2=-1; \beta_0=-1; \beta_1=1", "β = (-1, 1, -1)", "g(x) = x1-x2-1", "y = x1-x2-1",
        "sign(x1-x2-1)", "f(x) = sgn(x1-x2-1)", "f(x) = x1-x2-1 = 0", "x2 = x1 - 1.", "y = x-1.",
        r"\frac12 x_2 = \frac12 x_1 - \frac12", ["w1=1", "w2=-1", "b=-1"],
    ],
    ("four", "line", "does-not-separate"): ["w1=-1, w2=1, b=-1"],
    ("four", "line", "unreadable"): ["a=-1, b=1, c=-1", "w1=1, w1=-1, b=-1", "-1, w2=1, w1=-1"],
    ("four", "beta", RIGHT): [
        "w2=-1, w1=1", pd.Series({"x2": -1, "x1": 1}), pd.Series([1, -1]), "(1,-1)^T", "-(-1,1)",
        "1/2(2,-2)", "w* = (2, -2)ᵀ/2", r"\begin{pmatrix} 1 \\ -1 \end{pmatrix}", "y=-1, x=1",
    ],
    ("four", "beta", "flipped-sign"): ["w2=1, w1=-1", pd.Series({"x2": 1, "x1": -1})],
    ("four", "beta", "unreadable"): [
        "w0=1, w1=-1", "α = (1, -1)", "(0,-2) + 1", pd.Series([1, -1], index=[1, 0]), "w1 = (1,-1)",
    ],
    ("four", "beta0", RIGHT): ["b = -1", "w_0 = -2/2 = -1"],
    ("four", "beta0", "unreadable"): ["w2 = -1"],
    ("four", "margin", RIGHT): ["1/√2 = 0.707", "M = 1/‖w‖ = √2/2 ≈ 0.707", "≈0.707"],
    ("four", "margin", "unreadable"): ["1/√2 = 0.5", "1/2 = 0.707", "width = 0.707"],
    ("four", "support", RIGHT): [
        "x1,x2,x3", "points 1, 2, 3", "SV = {x_3, x_1, x_2}", "x1=(0,0), x2=(2,2), x3=(2,0)",
        "points: 1, 2 and 3.", r"\{1, 2, 3\}",
    ],
    ("four", "support", "unreadable"): ["x4=(0,0), x2=(2,2), x3=(2,0)", "x=1, x=2, x=3"],
    ("four", "alpha", RIGHT): [
        "a3=1, a1=1/2, a2=1/2, a4=0", "α1=1/2, α2=1/2, α3=1", "α₁ = α₂ = ½, α₃ = 1", "½ ½ 1 0",
        pd.Series({3: 1, 1: 0.5, 2: 0.5}), "{3: 1, 1: 1/2, (2, 2): 1/2}", "α = ½(1, 1, 2, 0)",
    ],
    ("four", "alpha", "missing-equality extra-support-vector"): ["a4=1/2, a3=1/2, a2=1/2, a1=0"],
    ("four", "alpha", "extra-support-vector"): ["a4=1/2, a3=1/2, a2=1, a1=0"],
    ("four", "alpha", "unreadable"): ["a1=9, a1=1/2, a2=1/2, a3=1", "w1=1/2, w2=1/2, w3=1"],
    ("e f", "line", RIGHT): ["f=e-1", "2e-2f=2", "f(x) = e-f-1", "F = E - 1", "-1e0, 1, -1"],
    ("A a", "line", RIGHT): ["A-a=1"],
    ("A a", "line", "does-not-separate"): ["a-A=1"],
    ("A a", "beta", RIGHT): ["a=-1, A=1"],
    ("w b", "line", RIGHT): ["w = b + 1", "w=(1,-1), b=-1", "b=-1, w=1, intercept=-1"],
    ("petals", "line", RIGHT): ["petal length (cm) - petal width (cm) = 1"],
    ("petals", "beta", RIGHT): ["petal width (cm) = -1, petal length (cm) = 1"],
    ("row", "support", RIGHT): ["x=1, x=2", "x = 1 and 2", "2, 3", "x2, x3", [(1,), (2,)]],
    ("row", "support", "missing-support-vector extra-support-vector"): ["x=2, x=3"],
    ("row", "alpha", RIGHT): [{(1,): 2, (2,): 2}],
    ("at 3/2", "line", RIGHT): ["x = 1½", r"x = 1\frac12", "y = 3 - 2x", "w = -2, b = 3"],
    ("at -2", "line", "unreadable"): ["x = 1 1/2", "1 1/2"],
    ("years", "line", RIGHT): ["x=2002", "x=2002.01", "x/3=667.3", "0.4995x=1000"],
    ("years", "line", "not-the-widest"): ["x=2001.2", "x=2002.5", [-4003, 2]],
    ("years", "line", "does-not-separate"): ["x=2010"],
    ("cube", "alpha", RIGHT): [
        "αi = 2/3", "αᵢ = 2/3 for all i", r"\alpha_{i} = 4/3, \forall i", "all a_i = 2/3",
        {"all": "2/3"},
    ],
    ("cube", "alpha", "wrong-scale"): ["αi = 1/3"],
    ("cube", "alpha", "unreadable"): [
        "αi = 2/3, α2 = 0", "αi = 2/3 for i = 1", "wi = 2/3", "αn = 2/3",
    ],
    ("cube", "slack", RIGHT): ["ξi = 0 for every i"],
    ("cube", "support", RIGHT): ["all", "All the points", "SV = all"],
    ("four", "support", "extra-support-vector"): ["all"],
    ("cube", "line", RIGHT): ["x+y+z=1.5"],
    ("cube", "beta", "too-few-figures"): [[0.67] * 3, [0.66] * 3],
    ("cube", "beta", "wrong-scale"): [[0.68] * 3],
    ("copies", "alpha", RIGHT): [{(0, 0): 0.5, (2, 0): 0.5}],
    ("clash", "alpha", "unreadable"): [{(1,): 1}],
    ("lasso", "margin", RIGHT): ["1/2", 0.6, "√2/2"],
    ("lasso", "margin", ""): [0.495, 0.712, 0, -0.6],
    ("lasso", "margin", "width-for-margin"): [1.2],
    ("max", "alpha", RIGHT): [[0.5, 0.5, 1, 0], "(1, 1, 2, 0)/√8"],
    ("max", "beta", "wrong-scale"): [[1, -1]],
    ("nu", "slack", RIGHT): [[0, 0, "7/16", 0], "e3 = 2/3"],
    ("nu", "slack", ""): ["e3 = 1/2"],
    ("nu dual", "slack", RIGHT): ["e3 = 7/16", "e3 = 2/3"],
    ("nu dual", "beta", RIGHT): ["7/16, -7/16", "2/3, -2/3"],
    ("free rho", "margin", RIGHT): [1, 2, 3],
    ("free rho", "margin", ""): [0.99, 6.1],
    ("free rho", "slack", RIGHT): [{}, "e2 = e3 = 2/3", "e2 = e3 = 1"],
    ("free rho", "slack", ""): ["e2 = e3 = 1.1"],
    ("minus b", "beta0", RIGHT): [-1, "b = 1"],
    ("minus b", "beta0", "flipped-intercept"): [1, "b = -1"],
    ("minus b", "line", RIGHT): ["w=(1,-1), b=1", "w=(1,-1), β0=-1"],
}  # fmt: skip


@functools.cache
def solved(name):
    form = FORMS[name]()
    return form, optima_of(form)


@pytest.mark.parametrize(("name", "part", "slips"), CASES)
def test_an_answer_is_taken_as_it_is_meant(name, part, slips, monkeypatch):
    form, optima = solved(name)
    monkeypatch.setattr(marking, "optima_of", lambda form: optima)
    for given in CASES[name, part, slips]:
        report = check_answer(form, **{part: given})
        assert (RIGHT if report.passed else " ".join(report.mistakes)) == slips, (given, report)


def test_an_unreadable_part_is_quoted_as_typed_and_has_its_own_hint():
    form = sf.hard_margin(X, y)
    report = check_answer(form, alpha="1, 2 √, 0, 0")
    assert "'2 √' cannot be read" in report.evidence[0]
    assert "α for each point" in report.hint
    report = check_answer(form, line=r"X_2 = {Q_1", support="some")
    assert "(" not in report.evidence[0]
    assert "Write the line" in report.hint
    assert "coordinates" in report.hint


def test_a_problem_s_own_letters_are_no_parts():
    with pytest.raises(sf.InputError, match=r"w: there is no such part.*as beta"):
        check_answer(sf.hard_margin(X, y).rename(beta="w"), w=[1, -1])


@pytest.mark.slow
def test_the_least_margin_of_a_lasso_is_found_at_a_corner():
    # Every β ≥ 0 that sums to 1 is optimal, so the margin runs from 1 to √5.
    form = sf.hinge_lasso(np.outer([0, 2], np.ones(5)), [-1, 1], lam=0.1)
    passes = [check_answer(form, margin=each).passed for each in (0.995, 1, 1.5, "√5", 2.25)]
    assert passes == [False, True, True, True, False]


def test_a_homework_honours_the_same_names():
    answer = {
        "line": "w=(1,-1), b=-1",
        "beta": pd.Series({"x2": -1, "x1": 1}),
        "support": "points 1, 2, 3",
        "alpha": {(2, 0): 1, "α1": 0.5, 2: "1/2"},
    }
    parts = list(answer)
    assert written.has_parts("a", answer, parts, ["x1", "x2"]).passed
    assert written.mark_parts("a", answer, sf.hard_margin(X, y), parts).passed
    assert "α" in written.has_parts("a", {"alpha": "w1 = 1"}, ["alpha"], ["x1", "x2"]).hint


CORNERS = [[1, 1], [1, -1], [-1, 1], [-1, -1]], [-1, 1, 1, -1]


@pytest.mark.parametrize("kernel", [sf.kernels.rbf(1), lambda A, B: (1 + A @ B.T) ** 2])
def test_an_intercept_of_0_is_right_under_any_kernel(kernel):
    form = sf.svc_dual(*CORNERS, C=10, kernel=kernel)
    assert [check_answer(form, beta0=each).passed for each in (0, 0.001)] == [True, False]


@pytest.mark.parametrize("alpha", [0.12, 0.13])
def test_an_eighth_to_two_figures_has_too_few(alpha):
    form = sf.svc_dual(*CORNERS, C=10, kernel=sf.kernels.polynomial(2))
    assert check_answer(form, alpha=[alpha] * 4).mistakes == ["too-few-figures"]


@pytest.mark.parametrize("rest", [", others 0", " and all the others are zero.", "; rest = 0"])
def test_an_answer_may_say_that_the_others_are_0(rest):
    form = sf.soft_margin([-2, -1, 1, 2], [-1, -1, 1, 1], C=0.25)
    assert check_answer(form, alpha="a2 = a3 = 1/4" + rest).passed
