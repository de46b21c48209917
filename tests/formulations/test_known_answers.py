"""Published results, and small cases worked by hand."""

import numpy as np
import pytest
from bank import CROSSED, KNOWN, SQUARE, WINE_BUDGET, B, coefficients, on_wine
from numpy.testing import assert_allclose

import svmforms as sf


@pytest.mark.parametrize(
    ("builder", "parameters"),
    [
        (sf.soft_margin, {"C": 1}),
        (sf.hinge_ridge, {"lam": 1}),
        (sf.slack_budget, {"L": WINE_BUDGET}),
        (sf.max_margin_budget, {"L": WINE_BUDGET}),
    ],
)
def test_budget_cost_and_penalty_give_the_same_hyperplane_on_wine(builder, parameters):
    fit = on_wine(builder, **parameters).solve()
    scale = fit.margin * np.linalg.norm(fit.beta)
    assert_allclose(coefficients(fit) / scale, KNOWN["wine2_cost1"]["coef"], atol=1e-12)
    assert len(fit.support) == 18
    assert_allclose(fit.equivalents.C_interval, (0.831635, 1.051256), atol=1e-6)


@pytest.mark.parametrize(
    ("case", "e1071_error"), [("wine2_cost1", 2e-4), ("wine2_tuned", None), ("wine2_all13", 1e-3)]
)
def test_soft_margin_matches_the_exact_wine_fits(case, e1071_error):
    known = KNOWN[case]
    fit = on_wine(sf.soft_margin, known["features"], C=known["cost"]).solve()
    assert_allclose(coefficients(fit), known["coef"], atol=1e-12)
    assert fit.support.tolist() == known["support"]
    assert fit.objective == pytest.approx(known["pairs"][0]["objective"], rel=1e-12)
    assert fit.slack.sum() == pytest.approx(known["pairs"][0]["slack_sum"], rel=1e-12)
    X, y = sf.datasets.wine([1, 2], known["features"])
    counts = [[np.sum((y == a) & (fit.predict(X) == b)) for b in (1, 2)] for a in (1, 2)]
    assert counts == known["confusion"]
    if e1071_error:
        assert_allclose(coefficients(fit), known["e1071_coef"], atol=e1071_error)


def test_lasso_on_wine_has_the_exact_coefficients_and_exact_zeros():
    known = KNOWN["wine2_sparse"]
    fit = on_wine(sf.hinge_lasso, known["features"], lam=130 * known["lam"]).solve()
    assert_allclose(coefficients(fit), known["hinge_lp"]["coef"], atol=1e-10)
    assert np.array(known["features"])[fit.beta != 0].tolist() == known["hinge_lp"]["nonzero"]
    assert fit.objective / 130 == pytest.approx(known["hinge_lp"]["objective"], rel=1e-10)


def test_the_full_width_with_thirteen_features_is_the_distance_between_the_hulls():
    assert 2 * on_wine(sf.hard_margin, None).solve().margin == pytest.approx(0.917439, abs=1e-6)


def test_a_cost_on_a_slope_of_the_path_maps_back_to_itself():
    L = on_wine(sf.soft_margin, C=0.1400834).solve().equivalents.L
    back = on_wine(sf.slack_budget, L=L).solve().equivalents
    assert pytest.approx(15.357796, abs=1e-5) == L
    assert_allclose([back.C, *back.C_interval, 1 / back.lam], 0.1400834, rtol=1e-10)


def test_every_large_cost_gives_the_least_slack():
    fit = on_wine(sf.soft_margin, C=1e10).solve()
    assert pytest.approx(10.351763, abs=1e-6) == fit.equivalents.L
    assert_allclose(fit.equivalents.C_interval, (6.6525, np.inf), atol=1e-4)
    assert_allclose(
        on_wine(sf.slack_budget, L=fit.equivalents.L).solve().beta, fit.beta, rtol=1e-10
    )


@pytest.mark.parametrize("builder", [sf.slack_budget, sf.max_margin_budget])
@pytest.mark.parametrize(
    ("L", "word"), [(0, "small"), (10.35, "small"), (118, "large"), (1e6, "large")]
)
def test_a_budget_out_of_range_gives_the_range(builder, L, word):
    with pytest.raises(sf.BudgetError, match=rf"too {word}.*Choose 10.3518 <= L < 118") as error:
        on_wine(builder, L=L).solve()
    assert_allclose([error.value.lowest, error.value.highest], [10.351763, 118], atol=1e-6)


@pytest.mark.parametrize("L", [10.3518, 118 - 1e-9])
def test_both_ends_of_the_stated_range_are_usable(L):
    assert on_wine(sf.slack_budget, L=L).solve().slack.sum() == pytest.approx(L, rel=1e-13)


@pytest.mark.parametrize("scale", [1e-8, 1e-6, 1, 1e4, 1e6, 1e8])
def test_the_hard_margin_scales_with_the_data(scale):
    fit = sf.hard_margin(B[0] * scale, B[1]).solve()
    assert_allclose([fit.beta0, *fit.beta * scale, fit.margin / scale], [-1, 0.5, 0.5, 2**0.5])


def test_max_margin_has_unit_length():
    fit = sf.max_margin(*B).solve()
    assert_allclose([*coefficients(fit), fit.objective], np.array([-2, 1, 1, 2]) / 2**0.5)


def test_a_budget_of_zero_is_the_hard_margin():
    fit = sf.slack_budget(*B, L=0).solve()
    assert_allclose(coefficients(fit), [-1, 0.5, 0.5])
    assert_allclose(fit.equivalents.C_interval, (0.25, np.inf))


@pytest.mark.parametrize("builder", [sf.max_margin, sf.hard_margin])
def test_crossed_classes_have_no_hard_margin(builder):
    with pytest.raises(sf.NotSeparableError, match=r"No hyperplane separates.*No budget works"):
        builder(*CROSSED).solve()


def test_a_margin_of_1e_minus_8_is_still_a_margin():
    X = [[-1e-8, 0], [-1e-8, 1], [-1, 0.3], [1e-8, 0.5], [1, 0.2]]
    assert sf.hard_margin(X, [0, 0, 0, 1, 1]).solve().margin == pytest.approx(1e-8, rel=1e-7)


def test_the_hinge_loss_is_summed():
    assert_allclose(sf.hinge_ridge([0, 2], [-1, 1], lam=4).solve().beta, [0.5])


def test_a_free_intercept_is_an_interval_and_its_midpoint():
    fit = sf.soft_margin([0, 1, 3], [-1, -1, 1], C=0.1).solve()
    assert_allclose([*fit.beta, *fit.beta0_interval, fit.beta0], [0.2, -1.2, -1.0, -1.1])
    assert "any value in [-1.2, -1]" in repr(fit)


@pytest.mark.parametrize("solver", [None, "HIGHS", "SCIPY", "OSQP", "SCS"])
def test_a_lasso_zero_is_exact_under_any_solver(solver):
    X = [[-2, 0.3], [-1, -0.2], [1, 0.1], [2, -0.4]]
    form = sf.hinge_lasso(X, B[1], lam=1)
    for fit in form.solve(solver=solver), form.subject_to(lambda v: []).solve(solver=solver):
        assert_allclose([fit.beta[0], fit.objective], [1, 1])
        assert repr(float(fit.beta[1])) == "0.0"


def test_points_that_are_alike_share_their_multiplier():
    assert_allclose(sf.hard_margin(*SQUARE).solve().alpha, 0.25)


def test_a_point_on_the_margin_need_not_be_a_support_vector():
    fit = sf.hard_margin([[0, 0], [0, 1], [2, 0]], [0, 0, 1]).solve()
    assert fit.support.tolist() == [0, 2]
    assert set(fit.points["role"]) == {"on margin"}


def test_a_tube_that_holds_every_point_leaves_the_intercept_free():
    fit = sf.svr([0, 1, 2], [1, 2, 1.5], epsilon=3, lam=1).solve()
    assert_allclose([*fit.beta, *fit.beta0_interval, fit.objective], [0, -1, 4, 0])
    assert len(fit.support) == 0


@pytest.mark.parametrize("C", [1e-8, 1e-20])
def test_a_tiny_cost_keeps_every_digit_of_beta(C):
    # The lone positive point and the nearest negative one both have α = C.
    assert_allclose(sf.soft_margin([0, 1, 3], [-1, -1, 1], C=C).solve().beta, [2 * C], rtol=1e-12)


def test_data_far_from_the_origin_lose_nothing():
    fit = sf.hard_margin(B[0] + 1e8, B[1]).solve()
    assert_allclose(fit.decision_function(B[0] + 1e8), [-1, -1.5, 1, 1.5], rtol=1e-14)


def test_wine_in_huge_units_is_the_same_problem():
    form = on_wine(sf.soft_margin, C=1)
    fit = sf.soft_margin(form.X * 1e6, form.y, C=1e-12).solve()
    assert_allclose(fit.beta * 1e6, KNOWN["wine2_cost1"]["coef"][1:], rtol=1e-12)
