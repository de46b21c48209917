"""`fit.exact()`, held to known answers and to the KKT conditions in Python's own fractions."""

import pickle
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import cvxpy as cp
import numpy as np
import pytest
import sympy
from small_problems import FIVE, FOUR, SEVEN, XOR, mean_loss, points, solved
from sympy import Rational as R
from sympy import sqrt

import svmforms as sf

x1, x2 = sympy.symbols("x1 x2")


def test_the_seven_points_have_the_books_line_and_many_alpha():
    fit = sf.hard_margin(*SEVEN).solve()
    exact = fit.exact()
    assert (exact.f, exact.margin, exact.objective) == (1 - 2 * x1 + 2 * x2, sqrt(2) / 4, 8)
    assert not exact.is_alpha_unique
    assert np.allclose(np.array(exact.alpha, float), fit.alpha)


def test_the_four_points_have_one_alpha_in_every_form():
    forms = sf.hard_margin(*FOUR), sf.svc_dual(*FOUR, C=np.inf), sf.closest_hulls(*FOUR)
    for form, objective in zip(forms, [2, 1, sqrt(2)], strict=True):
        exact = form.solve().exact()
        assert (exact.f, exact.alpha) == (-1 + x1 - x2, (R(1, 2), R(1, 2), 1, 0))
        assert (exact.objective, exact.support, exact.is_alpha_unique) == (
            objective,
            (0, 1, 2),
            True,
        )


def test_the_widest_margin_has_a_beta_of_length_one():
    exact = sf.max_margin(*SEVEN).solve().exact()
    assert (exact.beta, exact.objective) == ((-sqrt(2) / 2, sqrt(2) / 2), sqrt(2) / 4)


def test_xor_is_a_product_under_the_quadratic_kernel():
    exact = sf.hard_margin(*XOR).dual(kernel=sf.kernels.polynomial(2)).solve().exact()
    assert (exact.f, exact.alpha, exact.beta) == (-x1 * x2, (R(1, 8),) * 4, None)
    on_a_basis = sf.hard_margin(*XOR, basis=sf.bases.polynomial(2)).solve().exact()
    assert on_a_basis.f == -x1 * x2


def test_an_intercept_with_a_range_is_its_midpoint():
    exact = sf.soft_margin([-1, 1, 3], [-1, 1, 1], C=0.1).solve().exact()
    assert (exact.beta0, exact.beta0_interval) == (R(3, 5), (R(2, 5), R(4, 5)))
    assert "any from 2/5 to 4/5" in repr(exact)


def test_a_lasso_with_many_beta_has_many_margins():
    # Each β ≥ 0 with β₁ + β₂ = 2 is optimal, so the margin runs from 1/2 to √2/2.
    form = sf.hinge_lasso([[0, 0], [1, 1], [2, 2]], [-1, -1, 1], lam=0.5)
    assert not form.solve().exact().is_margin_unique
    assert "margin's width is not unique" in repr(form.worked())
    assert sf.hinge_lasso([0, 1, 2], [-1, -1, 1], lam=0.5).solve().exact().is_margin_unique


def test_a_hard_margins_dual_may_have_bounds():
    # Without (2, 0), the nearest points of the hulls are (3, 0) and (3/2, 3/2).
    exact = sf.svc_dual(*FOUR, C=np.inf, weights=[1, 1, 0, 1]).solve().exact()
    assert (exact.margin, exact.alpha) == (3 * sqrt(2) / 4, (R(1, 9), R(1, 3), 0, R(4, 9)))
    # The cap moves (2, 0) to (9/4, 0), which is that far from the line x₁ = x₂.
    exact = sf.closest_hulls(*FOUR).subject_to(lambda v: v.a <= 0.75).solve().exact()
    assert (exact.objective, exact.f) == (R(9, 4) / sqrt(2), -1 + 2 * x1 / 3 - 2 * x2 / 3)


def test_a_cost_that_the_builder_works_out_is_read_as_it_was_meant():
    exact = mean_loss(*SEVEN, C=1 / 3).solve().exact()
    assert max(exact.alpha) == R(1, 3) / 7 / 2


def test_a_point_just_off_the_margin_is_not_rounded_onto_it():
    X = [[0, 0], [2, 0], [1.999999999999, 1], [0, 1]]
    exact = sf.hard_margin(X, [-1, 1, 1, -1]).solve().exact()
    assert exact.margin == R("1.999999999999") / 2


@sf.classifier(margin=2)
def declared(X, y):
    return sf.soft_margin.__wrapped__(X, y, C=1)


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: sf.svc_dual(*FIVE, C=1, kernel=sf.kernels.rbf(1)), "rbf.*irrational"),
        (lambda: sf.soft_margin(*FIVE, C=1, standardize=True), "standardised"),
        (lambda: sf.penalized(*FIVE, loss="logistic", lam=1), "logistic"),
        (lambda: sf.soft_margin(*FIVE, C=2**0.5), "1.414.*simple fraction"),
        (lambda: sf.soft_margin(np.pi * np.array(FIVE[0]), FIVE[1], C=1), "an entry of X"),
        (lambda: sf.hard_margin(*FOUR).subject_to(lambda v: cp.norm(v.beta) <= 9), "not linear"),
        (lambda: sf.hard_margin(np.arange(201), np.arange(201) > 9), "200 points"),
        (lambda: declared(*FIVE), "declares"),
    ],
)
def test_a_problem_with_no_exact_answer_says_why(build, cause):
    fit = build().solve()
    for each in fit, pickle.loads(pickle.dumps(fit)):
        with pytest.raises(sf.SVMFormsError, match=cause):
            each.exact()


def test_a_pickled_fit_keeps_its_exact_answer_and_an_old_one_says_what_to_do():
    fit = mean_loss(*FIVE, C=7).solve()
    assert pickle.loads(pickle.dumps(fit)).exact() == fit.exact()
    stored = Path(__file__).parents[1] / "data" / "format1" / "fits.pickle"
    old = next(iter(pickle.loads(stored.read_bytes()).values()))["fit"]
    assert "Fit of" in old.latex()
    for each in old, sf.hard_margin(*FOUR).evaluate(beta=[1, -1]):
        with pytest.raises(sf.InputError, match=r"form\.solve"):
            each.exact()


def test_a_later_change_of_a_parameter_leaves_the_answer_alone():
    cost = cp.Parameter(nonneg=True, value=0.1)
    fit = sf.classifier(lambda X, y: sf.soft_margin.__wrapped__(X, y, C=cost))(*FIVE).solve()
    cost.value = 5
    assert max(fit.exact().alpha) == R(1, 10)


def fraction(number):
    assert number.is_Rational
    return Fraction(number.p, number.q)


def hold_to_the_conditions(seed):
    """Check one problem from its data alone."""
    X, y, response = points(seed)
    n, p, kind = *X.shape, seed % 5
    C = [Fraction(1, 10), Fraction(1), Fraction(1, 3), Fraction(10)][seed // 5 % 4]
    epsilon, K, floats = Fraction(seed % 3, 10), X @ X.T, X.astype(float)
    if kind == 0:
        form = sf.soft_margin(floats, y, C=float(C))
    elif kind == 1:
        form, C = mean_loss(floats, y, C=float(C)), C / n / 2
    elif kind == 2:
        kernel, K = sf.kernels.polynomial(2, gamma=1 / p), (K / p + 1) ** 2
        form = sf.svc_dual(floats, y, C=float(C), kernel=kernel)
    elif kind == 3:
        form = sf.svr(floats, response.astype(float), epsilon=float(epsilon), lam=float(1 / C))
    else:
        y = np.where(X[:, 0] > min(X[:, 0]), 1, -1)
        form, C = sf.hard_margin(floats, y), None
    exact = form.solve().exact()

    alpha, beta0 = np.array(list(map(fraction, exact.alpha))), fraction(exact.beta0)
    weights = alpha if kind == 3 else alpha * y.astype(object)
    f = beta0 + K @ weights
    symbols = sympy.symbols(f"x1:{p + 1}")
    assert [fraction(exact.f.subs(zip(symbols, x, strict=True))) for x in X] == list(f)
    assert sum(weights) == 0
    if kind == 3:
        assert all(a * r >= 0 for a, r in zip(alpha, response - f, strict=True))
        alpha, short = abs(alpha), abs(response - f) - epsilon
    else:
        short = 1 - y.astype(object) * f
    for a, gap, slack in zip(alpha, short, exact.slack, strict=True):
        assert 0 <= a <= (C or a)
        assert a == (C if gap > 0 else 0 if gap < 0 else a)
        assert fraction(slack) == max(gap, 0)
    if kind != 3 and (squared := weights @ K @ weights):
        assert fraction(exact.margin**2) == 1 / squared


@pytest.mark.parametrize("seeds", [range(10), pytest.param(range(10, 200), marks=pytest.mark.slow)])
def test_the_answer_meets_the_kkt_conditions_in_fractions(seeds):
    for seed in seeds:
        hold_to_the_conditions(seed)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_every_form_has_the_fits_own_conventions(seed):
    for form, fit in solved(seed):
        exact = fit.exact()
        names = ["objective"] + ["alpha"] * exact.is_alpha_unique
        names += ["beta0", "beta", "slack", "margin", "epsilon"] * exact.is_beta_unique
        for name in names:
            if (ours := getattr(exact, name)) is not None:
                assert np.allclose(np.array(ours, float), getattr(fit, name)), (form.name, name)


@pytest.mark.slow
def test_sympy_is_loaded_only_when_it_is_needed():
    code = "import svmforms as s, sys; s.hard_margin([0, 1], [0, 1]).solve().latex()"
    subprocess.run([sys.executable, "-c", f"{code}; assert 'sympy' not in sys.modules"], check=True)
