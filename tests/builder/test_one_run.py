"""What is solved, dualised and pickled is the problem that the builder returned when called."""

import cProfile
import pickle
import pstats

import cvxpy as cp
import numpy as np
import pytest
from notebook_builders import Notebook, dual, primal
from numpy.testing import assert_allclose

import svmforms as sf

X, Y = sf.datasets.overlapping(40, seed=1)
RADIAL = sf.kernels.rbf(1)
C = 1.0


@pytest.mark.parametrize("n", [150, 500])
def test_duals_that_are_built_in_a_loop_over_a_global_each_keep_their_own(n, monkeypatch):
    @sf.classifier
    def own(X, y, kernel):
        return dual(kernel.gram(X), y, C)

    data, forms = sf.datasets.overlapping(n), {}
    for cost in 0.01, 1, 10:
        monkeypatch.setitem(globals(), "C", cost)
        forms[cost] = own(*data, kernel=RADIAL)
    for cost, form in forms.items():
        assert form.solve().variables["alpha"].max() == pytest.approx(cost)


def test_a_dual_an_edit_and_a_pickle_keep_the_global_that_the_primal_read(monkeypatch):
    monkeypatch.setitem(globals(), "C", 0.01)
    form = sf.classifier(lambda X, y: primal(X, y, C, 0, None))(X, Y)
    monkeypatch.setitem(globals(), "C", 10)
    best, stored = sf.soft_margin(X, Y, C=0.01).solve().objective, pickle.loads(pickle.dumps(form))
    for each in form, form.dual(), stored, stored.dual(), form.subject_to(lambda v: [v.b <= 99]):
        assert each.solve().objective == pytest.approx(best, rel=1e-9)
    with pytest.raises(sf.InputError, match="reads a global that has changed"):
        form.dual(kernel=RADIAL)


def test_the_dual_has_the_weights_that_the_primal_drew():
    random = np.random.default_rng(0)
    form = sf.classifier(lambda X, y: primal(X, y, random.random(len(y)), 0, None))(X, Y)
    assert form.dual().solve().objective == pytest.approx(form.solve().objective, rel=1e-9)
    with pytest.raises(sf.InputError, match="draws random numbers"):
        form.dual(kernel=RADIAL)


@pytest.mark.parametrize("p", [1, 2])
def test_the_kernel_trick_keeps_a_cost_that_depends_on_the_number_of_features(p):
    form = sf.classifier(lambda X, y, C: primal(X, y, C / X.shape[1], 0, None))(X[:, :p], Y, C=3)
    best = sf.soft_margin(X[:, :p], Y, C=3 / p).solve().objective
    assert form.dual(kernel=sf.kernels.linear()).solve().objective == pytest.approx(best, rel=1e-9)


def test_building_and_solving_call_the_builder_once():
    notebook = Notebook(1)
    form = notebook.builder(notebook.X, notebook.y, C=1)
    form.solve().kkt(), form.dual().solve(), form.evaluate(form.solve()), form.problem
    assert len(notebook.records) == 1


def test_variables_take_the_names_that_the_builder_gave_them():
    @sf.classifier
    def own(X, y):
        w, b = cp.Variable(2), cp.Variable(name="bias")
        xi = [cp.Variable(nonneg=True) for _ in y]
        rows = [y[i] * (X[i] @ w + b) >= 1 - xi[i] for i in range(len(y))]
        return cp.Problem(cp.Minimize(cp.sum_squares(w) + sum(xi)), rows)

    form = own(X[::8], Y[::8])
    assert list(form.solve().variables) == ["w", *(f"xi[{i}]" for i in range(5)), "bias"]
    edited = form.subject_to(lambda v: [v.xi[2] == 3, v.w[0] == 0]).solve()
    assert (edited.variables["xi[2]"], edited.beta[0]) == pytest.approx((3, 0))


def agree_with_plain_cvxpy(seed):
    notebook = Notebook(seed)
    form = notebook.builder(notebook.X, notebook.y, C=0.4)
    best, f = notebook.by_plain_cvxpy(notebook.records[0])
    notebook.go_on()
    repr(form)  # Showing a problem runs its builder again, and must change nothing.
    others = [] if notebook.has_kernel else [form.dual()]
    for each in form, pickle.loads(pickle.dumps(form)), *others:
        fit = each.solve()
        assert fit.objective == pytest.approx(best, rel=1e-7)
        # Plain cvxpy may take another intercept, where many are optimal.
        apart = fit.decision_function(notebook.new) - f
        assert_allclose(apart, apart.mean(), atol=2e-4)
        assert abs(apart.mean()) <= 2e-4 + np.ptp(fit.beta0_interval)

    n, grid = len(notebook.y), [0.05, 0.2, 0.5, 1.0]
    everything = np.vstack([notebook.X, notebook.new]), np.r_[notebook.y, notebook.labels]
    notebook.records.clear()
    fold, found = (np.arange(n), np.arange(n, n + 40)), {"C": grid}
    table = sf.cross_validate(notebook.builder, *everything, found, folds=[fold]).table
    for value, accuracy in zip(grid, table["accuracy"], strict=True):
        # Any earlier run was the check that the builder uses its rows.
        *_, scored = (each for each in notebook.records if (len(each.y), each.C) == (n, value))
        margins = notebook.by_plain_cvxpy(scored)[1] * notebook.labels
        assert np.mean(margins > 0.02) <= accuracy + 1e-12
        assert np.mean(margins > -0.02) >= accuracy - 1e-12


@pytest.mark.parametrize("seed", [0, 1, 2, 6, 7, 13])
def test_a_notebooks_builder_agrees_with_plain_cvxpy_on_the_problem_as_first_built(seed):
    agree_with_plain_cvxpy(seed)


@pytest.mark.slow
@pytest.mark.parametrize("first", range(3, 63, 10))
def test_many_more_do_at_every_size(first):
    for seed in range(first, first + 10):
        agree_with_plain_cvxpy(seed)


def test_a_profiler_goes_on_running_while_the_names_are_read():
    @sf.classifier
    def plain(X, y):
        w = cp.Variable(1)
        return cp.Problem(cp.Minimize(cp.sum_squares(w)), [cp.multiply(y, X @ w) >= 1])

    with cProfile.Profile() as profile:
        fit = plain([-1, 1], [0, 1]).solve()
    assert list(fit.variables) == ["w"]
    assert "make_fit" in pstats.Stats(profile).get_stats_profile().func_profiles
