"""The structured method gives the answers of cvxpy, of libsvm and of the literal problems."""

from unittest import mock

import cvxpy as cp
import numpy as np
import pytest
from bank import BUILDERS, clouds, example, random_classes, random_problem
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import svmforms as sf
from svmforms.kernels import rbf
from svmforms.solving.hinge.interior import aggregate
from svmforms.solving.hinge.polish import polish
from svmforms.solving.reduction import reduce
from svmforms.studies import cost_grid, trials

seeds = st.integers(0, 10**6)
kinds = st.sampled_from(["plain", "grid", "duplicates", "collinear", "wide"])


@pytest.mark.parametrize("name", BUILDERS)
@settings(max_examples=12)
@given(seed=seeds, kind=kinds)
def test_both_methods_give_one_answer(name, seed, kind):
    form = random_problem(name, seed, kind)
    try:
        literal = form.solve("cvxpy")
    except sf.SVMFormsError as error:
        with pytest.raises(type(error)):
            form.solve("structured")
        return
    fit = form.solve("structured")
    assert (literal.method, fit.method) == ("cvxpy", "structured")
    assert fit.objective == pytest.approx(literal.objective, rel=1e-10, abs=1e-12)
    # The two share their polish, so Clarabel on the literal problem is the outside witness.
    assert form.problem.solve(solver=cp.CLARABEL) == pytest.approx(fit.objective, 1e-5, 1e-6)
    if name not in ("hinge_lasso", "perceptron"):
        assert_allclose(fit.points["f"], literal.points["f"], atol=1e-8)
        assert_allclose(getattr(fit, "beta", 0), getattr(literal, "beta", 0), atol=1e-9)


@pytest.mark.parametrize(
    "pose",
    [
        lambda X, y: sf.soft_margin(X, y, C=1),
        lambda X, y: sf.hinge_lasso(X, y, lam=3),
        lambda X, y: sf.hinge_elastic_net(X, y, lam=5, l1_ratio=0.6),
        lambda X, y: sf.weighted_soft_margin(X, y, C=1, weights=np.arange(len(y)) % 3),
        lambda X, y: sf.slack_budget(X, y, L=0.5 * len(y)),
        lambda X, y: sf.hard_margin(X + 2 * y[:, None], y),
        lambda X, y: sf.svr(X, X[:, 0] + y, epsilon=0.1, lam=1),
    ],
)
@pytest.mark.parametrize("shape", [(60, 3), (20, 50), (9000, 5)])
def test_the_interior_point_leaves_the_polish_little_to_do(pose, shape):
    reading = pose(*clouds(*shape)).reading()
    program = reduce(reading).program(reading.features)
    rough = aggregate(program, 1e-13)
    priced = program.at_cost(1e9 if program.hard else rough.price)
    exact = polish(priced if program.hard or program.budget else program, rough.theta)
    assert_allclose(rough.theta[1:], exact.theta[1:], atol=1e-6)
    if program.budget:
        slack = np.maximum(program.residual(exact.theta), 0).sum()
        assert slack == pytest.approx(program.budget, rel=1e-6)


@pytest.mark.parametrize("on_a_grid", [False, True])
@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("soft_margin", {"C": 1}),
        ("soft_margin", {"C": 1e-8}),
        ("slack_budget", {"L": 2500}),
        ("hinge_lasso", {"lam": 100}),
        ("svr", {"epsilon": 0, "lam": 1}),
    ],
)
def test_aggregated_rows_give_cvxpys_answer(name, parameters, on_a_grid):
    X, y = clouds(4000, 3)
    form = getattr(sf, name)(np.round(X) if on_a_grid else X, y, **parameters)
    fit, literal = form.solve(), form.solve("cvxpy")
    assert fit.method == "structured"
    assert fit.objective == pytest.approx(literal.objective, rel=1e-12)
    assert_allclose(fit.beta, literal.beta, rtol=1e-8, atol=1e-15)


def test_many_rows_are_refused_for_the_same_reasons():
    X, y = clouds(6000, 3)
    least = sf.soft_margin(X, y, C=1e6).solve().slack.sum()
    with pytest.raises(sf.NotSeparableError):
        sf.hard_margin(X, y).solve()
    with pytest.raises(sf.BudgetError) as error:
        sf.slack_budget(X, y, L=0.9 * least).solve()
    assert error.value.lowest == pytest.approx(least, rel=1e-9)


def test_a_matrix_too_large_to_copy_gets_the_same_answer():
    X, y = clouds(500, 20)
    few, many = (
        sf.soft_margin(np.tile(X, (k, 1)), np.tile(y, k), C=1 / k).solve() for k in (1, 100)
    )
    assert_allclose(many.beta, few.beta, rtol=1e-10)


@pytest.mark.parametrize("kind", ["plain", "grid", "duplicates", "collinear"])
@pytest.mark.parametrize(
    ("builder", "name", "fixed"),
    [
        (sf.soft_margin, "C", {"standardize": True, "positive": -1}),
        (sf.weighted_soft_margin, "C", {"weights": "balanced"}),
        (sf.svc_dual, "C", {"basis": sf.bases.polynomial(2)}),
        (sf.svc_dual, "C", {"kernel": rbf(0.3), "standardize": True}),
        (sf.svr_dual, "C", {"kernel": rbf(0.3), "epsilon": 0.1}),
        (sf.hinge_elastic_net, "lam", {"l1_ratio": 0.5}),
        (sf.svr, "lam", {"epsilon": 0.1, "standardize": True}),
        (sf.penalized, "lam", {"loss": "hinge"}),
    ],
)
@pytest.mark.slow
def test_a_grid_solved_at_once_scores_as_single_fits_do(builder, name, fixed, kind, monkeypatch):
    X, y = random_classes(4, kind)

    def table():
        grid = {name: [1e-3, 0.1, 1, 50]}
        return sf.cross_validate(builder, X, y, grid, folds=3, **fixed).table.iloc[:, :3]

    at_once = table()
    monkeypatch.setattr(trials, "_grids", lambda form: [])
    assert_allclose(at_once, table(), rtol=1e-8)


@pytest.mark.parametrize(
    ("cost", "level", "at_once"),
    [
        (lambda t, n: t**2 / n, lambda t: 1, True),
        (lambda t, n: min(t, 0.5), lambda t: 1, True),
        (lambda t, n: t, lambda t: 1 + t, False),
    ],
)
def test_an_own_grid_goes_at_once_if_only_its_cost_changes(cost, level, at_once, monkeypatch):
    @sf.classifier
    def own(X, y, t):
        b, w = cp.Variable(), cp.Variable(X.shape[1])
        loss = cp.sum(cp.pos(level(t) - cp.multiply(y, X @ w - b)))
        return cp.Problem(cp.Minimize(cp.sum_squares(w) + cost(t, len(y)) * loss))

    def table():
        return sf.cross_validate(own, *clouds(60, 3, 1), {"t": [0.01, 0.1, 1, 9]}, folds=3).table

    with mock.patch.object(cost_grid, "sweep", wraps=cost_grid.sweep) as sweep:
        together = table()
    assert {len(call.args[1]) for call in sweep.call_args_list} == {4 if at_once else 1}
    monkeypatch.setattr(trials, "_grids", lambda form: [])
    assert_array_equal(together["accuracy"], table()["accuracy"])


def test_nearly_all_of_a_grid_is_certified_at_once(monkeypatch):
    singles = []
    score_one = trials.Trial.scored
    monkeypatch.setattr(trials.Trial, "scored", lambda *a: singles.append(a) or score_one(*a))
    X, y = sf.datasets.wine(features=["Proline", "Alcohol"])
    sf.cross_validate(sf.soft_margin, X, y, {"C": np.geomspace(0.01, 10, 20)}, standardize=True)
    assert len(singles) <= 2


def test_auto_keeps_cvxpy_for_a_lecture_a_curved_edit_or_a_named_solver():
    form = sf.soft_margin(*clouds(1001, 2), C=1)
    assert (form.solve().method, form.solve().raw) == ("structured", None)
    assert form.solve(solver="clarabel").method == "cvxpy"
    assert form.subject_to(lambda v: [v.beta[0] == 0]).solve().method == "structured"
    assert form.subject_to(lambda v: [cp.norm(v.beta) <= 1]).solve().method == "cvxpy"
    assert sf.soft_margin(*clouds(1000, 2), C=1).solve().method == "cvxpy"


LINEAR_EDITS = [
    lambda v: [v.beta[0] == 0],
    lambda v: [v.beta <= 0.2, v.beta[-1] >= 0],
    lambda v: [v.beta0 == 0.3],
    lambda v: [cp.sum(v.beta) + 2 * v.beta0 == 1, v.beta[0] <= np.inf],
    lambda v: [cp.abs(v.beta[0] - 2) <= 0.5],
]


@pytest.mark.parametrize("edit", LINEAR_EDITS)
@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("soft_margin", {"C": 1}),
        ("hinge_lasso", {"lam": 5}),
        ("svr", {"epsilon": 0.1, "lam": 1}),
    ],
)
@pytest.mark.parametrize("shape", [(40, 3), (12, 40), (2500, 2)])
def test_linear_constraints_are_part_of_the_structure(edit, name, parameters, shape):
    form = getattr(sf, name)(*clouds(*shape), **parameters).subject_to(edit)
    fit = form.solve("structured")
    assert fit.method == "structured"
    assert max(np.max(each.violation()) for each in form.problem.constraints) < 1e-12
    assert form.problem.objective.value == pytest.approx(fit.objective, rel=1e-12)
    assert form.problem.solve(solver=cp.CLARABEL) == pytest.approx(fit.objective, rel=1e-6)


def test_an_own_dual_on_many_rows_needs_no_gram_matrix():
    @sf.classifier
    def own(X, y, kernel):
        weight = cp.Variable(len(y), bounds=[0, 1 / len(y)])
        cost = cp.quad_form(cp.multiply(y, weight), kernel.gram(X)) * len(y) - 2 * cp.sum(weight)
        return cp.Problem(cp.Minimize(cost), [y @ weight == 0])

    data = clouds(5200, 2, apart=5)  # more rows than a Gram matrix may have
    fit, built_in = own(*data, rbf(0.2)).solve(), sf.svc_dual(*data, C=1, kernel=rbf(0.2)).solve()
    assert_allclose(fit.points["f"], built_in.points["f"], atol=1e-9)


def test_the_literal_problem_holds_a_structured_answer():
    form = sf.svc_dual(*clouds(650, 2), C=1, kernel=rbf(1))
    fit = form.solve()
    assert_array_equal(form.problem.var_dict["alpha"].value, fit.alpha)
    assert form.problem.value == pytest.approx(fit.objective, rel=1e-12)


@pytest.mark.parametrize(
    ("solve", "message"),
    [
        (
            lambda f: f.subject_to(lambda v: [cp.norm(v.beta) <= 1]).solve("structured"),
            "Leave method= out",
        ),
        (lambda f: f.solve("structured", solver="OSQP"), "takes no solver"),
        (
            lambda f: sf.penalized(f.X, f.y, loss=lambda y, f: (y - f) ** 4, lam=1).solve(
                "structured"
            ),
            "it has a power term",
        ),
    ],
)
def test_the_structured_method_says_what_it_cannot_do(solve, message):
    with pytest.raises(sf.InputError, match=message):
        solve(example("soft_margin"))


@pytest.mark.parametrize("gamma", [1e-5, 1e-3])
def test_a_wide_kernel_on_classes_that_it_cannot_tell_apart_is_certified(gamma):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(800, 4)), rng.random(800) < 0.2
    fit = sf.svc_dual(X, y, C=1, kernel=rbf(gamma)).solve()
    assert fit.objective == pytest.approx(2 * y.sum(), rel=1e-6)  # the slack of a constant
