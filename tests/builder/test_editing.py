"""Added constraints, and students' own builders."""

import importlib.util
import inspect
import pickle

import cvxpy as cp
import numpy as np
import pytest
from bank import BUILDERS, CROSSED, B, coefficients, example, on_wine, random_classes
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression, Ridge

import svmforms as sf
from svmforms.inputs.losses import Loss, Penalty


def variables(X, **attributes):
    return cp.Variable(name="beta0"), cp.Variable(X.shape[1], name="beta", **attributes)


def load(path, code):
    path.write_text(code, encoding="utf-8")
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@sf.classifier
def looped(X, y, C):
    beta0, beta = variables(X)
    e = cp.Variable(len(y), nonneg=True)
    rows = [y[i] * (X[i] @ beta + beta0) >= 1 - e[i] for i in np.argsort(y)]
    return cp.Problem(cp.Minimize(cp.sum_squares(beta) + 2 * C * cp.sum(e)), rows)


@sf.classifier
def logistic(X, y, *, C):
    beta0, beta = variables(X)
    loss = cp.sum(cp.logistic(-cp.multiply(y, beta0 + X @ beta)))
    return cp.Problem(cp.Minimize(C * loss + cp.sum_squares(beta) / 2))


@sf.regressor
def ridge(X, y, *, lam):
    beta0, beta = variables(X)
    return cp.Problem(
        cp.Minimize(cp.sum_squares(y - beta0 - X @ beta) + lam * cp.sum_squares(beta))
    )


def test_pinning_a_coefficient_is_dropping_its_feature():
    form = on_wine(sf.soft_margin, C=1)
    pinned = form.subject_to(lambda v: [v.beta[0] == 0]).solve()
    dropped = on_wine(sf.soft_margin, ["Alcohol"], C=1).solve()
    assert pinned.beta[0] == 0
    assert_allclose(coefficients(pinned)[[0, 2]], coefficients(dropped), atol=1e-11)
    assert pinned.equivalents is None


def test_an_edit_leaves_the_original_alone():
    form = sf.soft_margin(*B, C=1)
    form.solve()
    edited = form.subject_to(lambda v: v.beta[0] == 0)
    assert edited.problem.var_dict["beta"].value is None
    edited.solve()
    assert len(form.problem.constraints) == 2
    assert_allclose(form.problem.var_dict["beta"].value, [0.5, 0.5])
    assert_allclose(edited.problem.var_dict["beta"].value, [0, 1])
    assert edited.problem.constraints[-1].dual_value is not None


@pytest.mark.parametrize("name", BUILDERS)
def test_a_problem_that_cvxpy_has_solved_can_be_edited(name):
    form = example(name)
    value = form.problem.solve(solver=cp.CLARABEL)
    assert form.subject_to(lambda v: []).solve().objective == pytest.approx(value, rel=1e-6)


def test_an_edited_problem_whose_optimum_is_zero_is_certified():
    form = sf.perceptron(*sf.datasets.separable())
    fit = form.subject_to(lambda v: [v.beta[0] == 0.1 * v.beta[1]]).solve()
    assert fit.certificate.ok
    assert fit.objective == pytest.approx(0, abs=1e-14)


@pytest.mark.parametrize("name", BUILDERS)
def test_a_formulation_can_be_pickled(name):
    form = example(name)
    objective = form.solve().objective
    assert form.problem.value == pytest.approx(objective)
    for each in form, form.subject_to(lambda v: []):
        assert pickle.loads(pickle.dumps(each)).solve().objective == pytest.approx(objective)


def test_edits_made_in_a_loop_all_hold():
    form = on_wine(sf.soft_margin, None, C=1)
    for j in range(3):
        form = form.subject_to(lambda v: [v.beta[j] == 0])  # noqa: B023
    assert np.flatnonzero(form.solve().beta == 0).tolist() == [0, 1, 2]


def test_an_edited_problem_reports_a_free_intercept():
    form = sf.soft_margin([0, 1, 3], [-1, -1, 1], C=0.1).subject_to(lambda v: [v.beta0 >= -1.15])
    fit = form.solve()
    assert_allclose([*fit.beta0_interval, fit.beta0], [-1.15, -1, -1.075])


def test_a_students_loop_is_the_soft_margin():
    own, built_in = on_wine(looped, C=0.3).solve(), on_wine(sf.soft_margin, C=0.3).solve()
    assert_allclose(coefficients(own), coefficients(built_in), atol=1e-11)
    assert_allclose(own.alpha, built_in.alpha, atol=1e-10)
    assert sf.compare(own, built_in).same_classifier


@pytest.mark.parametrize("attributes", [{"nonpos": True}, {"bounds": [-0.5, 0]}])
def test_beta_may_carry_its_constraints_as_attributes(attributes):
    @sf.classifier
    def own(X, y):
        beta0, beta = variables(X, **attributes)
        loss = cp.sum(cp.pos(1 - cp.multiply(y, beta0 + X @ beta)))
        return cp.Problem(cp.Minimize(loss + cp.sum_squares(beta) / 2))

    least = attributes.get("bounds", [-99])[0]
    X, y = sf.datasets.overlapping(30)
    edited = sf.soft_margin(-X, y, C=1).subject_to(lambda v: [v.beta <= 0, v.beta >= least])
    assert_allclose(coefficients(own(-X, y).solve()), coefficients(edited.solve()), atol=1e-10)


def test_a_students_logistic_regression_matches_scikit_learn():
    form = on_wine(logistic, C=2)
    peer = LogisticRegression(C=2, tol=1e-12, solver="newton-cholesky").fit(form.X, form.y)
    assert_allclose(coefficients(form.solve()), np.r_[peer.intercept_, peer.coef_[0]], atol=1e-9)


def test_a_students_ridge_regression_matches_scikit_learn_in_raw_units():
    X, y = sf.datasets.boston()
    assert_allclose(ridge(X, y, lam=3).solve().predict(X), Ridge(3).fit(X, y).predict(X), atol=1e-8)


@pytest.mark.parametrize("name", BUILDERS)
def test_the_source_can_be_pasted_and_run(name, tmp_path):
    form = example(name)
    module = load(
        tmp_path / "pasted.py", "import cvxpy as cp\nimport svmforms as sf\n" + form.source()
    )
    functions = {"loss": Loss("hinge"), "penalty": Penalty(0)} if name == "penalized" else {}
    pasted = getattr(module, name)(form.X, form.y, **form.parameters | functions)
    assert sf.compare(form, pasted).same_classifier


def test_an_edit_to_a_builders_own_file_is_solved_and_shown(tmp_path):
    code = inspect.getsource(inspect.getmodule(sf.soft_margin)).replace("0.5 * cp", "3 * cp")
    form = on_wine(load(tmp_path / "changed.py", code).soft_margin, C=1)
    assert_allclose(form.solve().beta, on_wine(sf.soft_margin, C=1 / 6).solve().beta, atol=1e-11)
    assert "3 ‖β‖²" in repr(form)


@pytest.mark.parametrize("builder", [sf.hard_margin, sf.max_margin])
def test_an_edited_hard_margin_still_says_that_the_classes_overlap(builder):
    with pytest.raises(sf.NotSeparableError, match="No hyperplane separates"):
        builder(*CROSSED).subject_to(lambda v: [v.beta >= 0]).solve()


@pytest.mark.parametrize("builder", [sf.slack_budget, sf.max_margin_budget])
@pytest.mark.parametrize("L", [5, 200])
def test_an_edited_budget_still_gives_its_range(builder, L):
    with pytest.raises(sf.BudgetError):
        on_wine(builder, L=L).subject_to(lambda v: [v.beta >= 0]).solve()


def test_an_edit_that_shortens_a_unit_beta_is_not_certified():
    with pytest.warns(sf.AccuracyWarning, match="relaxed problem"):
        sf.max_margin(*B).subject_to(lambda v: [v.beta <= 0.1]).solve()


@pytest.mark.parametrize(
    ("edit", "error", "message"),
    [
        (lambda v: [v.beta[0] >= 1, v.beta[0] <= 0], sf.SVMFormsError, "no point that meets"),
        (lambda v: [cp.norm(v.beta) == 1], sf.NotConvexError, r"constraints\[2\] is not convex"),
        (lambda v: [v.beta == cp.Variable(2, integer=True)], sf.NotConvexError, "Integer"),
        (lambda v: [v.w >= 0], sf.InputError, "no variable named 'w'"),
        (lambda v: [True], sf.InputError, "must return cvxpy constraints"),
        (lambda v: None, sf.InputError, "must return cvxpy constraints"),
        (lambda v: [cp.Variable(2, name="beta") >= 0], sf.InputError, "take it from v"),
        ([], sf.InputError, "needs a function"),
    ],
)
def test_a_bad_edit_is_explained(edit, error, message):
    with pytest.raises(error, match=message):
        sf.soft_margin(*B, C=1).subject_to(edit).solve()


@pytest.mark.parametrize("scale", [1e-7, 1e-6, 1e-3, 1e3, 1e6])
@pytest.mark.parametrize("seed", range(4))
def test_in_extreme_units_a_pinned_coefficient_is_still_a_dropped_feature(scale, seed):
    X, y = random_classes(seed)
    form = sf.soft_margin(np.c_[y, X] * scale, y, C=0.1).subject_to(lambda v: [v.beta[0] == 0])
    exact = np.r_[0, sf.soft_margin(X * scale, y, C=0.1).solve().beta]
    assert_allclose(form.solve().beta, exact, atol=1e-9 * np.abs(exact).max())


def test_a_builder_must_return_a_problem():
    with pytest.raises(sf.InputError, match="returned NoneType"):
        sf.classifier(lambda X, y: None)(*B)


def test_an_edit_that_clips_the_intercepts_range_through_the_slack_is_heeded():
    form = sf.soft_margin([0, 1, 3], [-1, -1, 1], C=0.1).subject_to(lambda v: [v.e[2] <= 1.55])
    assert_allclose(form.solve().beta0_interval, [-1.15, -1])


def test_forgetting_that_slack_is_non_negative_is_unbounded():
    @sf.classifier
    def careless(X, y):
        (beta0, beta), e = variables(X), cp.Variable(len(y))
        margin = cp.multiply(y, beta0 + X @ beta) >= 1 - e
        return cp.Problem(cp.Minimize(cp.sum_squares(beta) + cp.sum(e)), [margin])

    with pytest.raises(sf.SVMFormsError, match="without limit"):
        careless([0, 1, 3], [0, 0, 1]).solve()


def test_an_added_cone_is_never_passed_over():
    form = sf.soft_margin(*sf.datasets.overlapping(40), C=1)
    fit = form.subject_to(lambda v: [cp.SOC(cp.Constant(0.1), v.beta)]).solve()
    assert np.linalg.norm(fit.beta) == pytest.approx(0.1)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("L", [30, 39])
def test_a_budget_that_a_constraint_leaves_unspent_has_no_support_vector(seed, L):
    form = sf.slack_budget(*sf.datasets.overlapping(40, seed=seed), L=L)
    fit = form.subject_to(lambda v: [v.beta[0] + v.beta[1] == 2]).solve()
    assert_allclose(fit.beta, [1, 1])  # the shortest β with that sum
    assert fit.certificate.ok
    assert fit.slack.sum() < L
    assert not fit.alpha.any()
