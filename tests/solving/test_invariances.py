"""What must not change an answer, and what must change it in a known way."""

import numpy as np
import pytest
from bank import random_classes
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import ortho_group

import svmforms as sf

#: For each builder, its parameters for features that have been multiplied by s.
RIDGE = {
    sf.max_margin: lambda s: {},
    sf.hard_margin: lambda s: {},
    sf.closest_hulls: lambda s: {},
    sf.max_margin_budget: lambda s: {"L": 1.3},
    sf.slack_budget: lambda s: {"L": 1.3},
    sf.soft_margin: lambda s: {"C": 0.7 / s**2},
    sf.weighted_soft_margin: lambda s: {"C": 0.7 / s**2, "weights": "balanced"},
    sf.hinge_ridge: lambda s: {"lam": 3 * s**2},
    sf.svr: lambda s: {"lam": 3 * s**2, "epsilon": 0.2},
    sf.svc_dual: lambda s: {"C": 2, "kernel": sf.kernels.rbf(0.5 / s**2)},
    sf.svr_dual: lambda s: {"C": 2, "epsilon": 0.2, "kernel": sf.kernels.rbf(0.5 / s**2)},
}
SPARSE = {
    sf.hinge_elastic_net: lambda s: {"lam": s + s**2, "l1_ratio": 1 / (1 + s)},
    sf.hinge_lasso: lambda s: {"lam": 1.37 * s},
}
SEPARATING = list(RIDGE)[:5]
METHODS = st.sampled_from(["cvxpy", "structured"])
KINDS = st.sampled_from(["plain", "grid", "duplicates", "collinear", "wide"])
SEEDS = st.integers(0, 10**6)


class Problem:
    def __init__(self, builder, seed, kind, method):
        self.builder, self.method, self.rng = builder, method, np.random.default_rng(seed)
        self.X, self.y = random_classes(seed, kind)
        if builder in SEPARATING:
            self.X[:, 0] += self.y * (np.abs(self.X[:, 0]).max() + 1)
        self.X = np.round(self.X * 1024) / 1024  # so that a shift rounds nothing
        self.first = self.solve(self.X, self.y)

    def solve(self, X, y, s=1.0):
        return self.builder(X, y, **(RIDGE | SPARSE)[self.builder](s)).solve(self.method)

    def assert_same(self, fit, X, sign=1):
        """X holds the first fit's rows, as the second sees them. A lasso's β is not unique."""
        if self.builder is sf.hinge_lasso:
            assert fit.objective == pytest.approx(self.first.objective, rel=1e-9)
        else:
            assert_allclose(sign * f_of(fit, X), f_of(self.first, self.X), atol=1e-8)


def f_of(fit, X):
    if isinstance(fit, sf.RegressorFit):
        return fit.predict(X)
    return fit.decision_function(X) / (fit.margin if fit.name.startswith("max_margin") else 1)


def problems(builders):
    return st.builds(Problem, st.sampled_from(list(builders)), SEEDS, KINDS, METHODS)


every_problem = problems(RIDGE | SPARSE)


@given(every_problem)
def test_the_order_of_the_rows_does_not_matter(p):
    order = p.rng.permutation(len(p.y))
    p.assert_same(p.solve(p.X[order], p.y[order]), p.X)


@given(every_problem)
def test_swapping_the_labels_negates_f(p):
    p.assert_same(p.solve(p.X, -p.y), p.X, sign=-1)


@given(every_problem, st.sampled_from([1, -1e3, 1e8]))
def test_a_shift_moves_the_boundary_with_it(p, shift):
    p.assert_same(p.solve(p.X + shift, p.y), p.X + shift)


@given(problems(RIDGE))
def test_a_rotation_turns_a_ridge_forms_boundary_with_it(p):
    assume(p.X.shape[1] > 1)
    turned = p.X @ ortho_group.rvs(p.X.shape[1], random_state=p.rng)
    p.assert_same(p.solve(turned, p.y), turned)


@given(every_problem, st.sampled_from([1e-4, 0.3, 1e8]))
def test_a_change_of_units_is_undone_by_the_matching_parameter(p, s):
    p.assert_same(p.solve(s * p.X, p.y, s), s * p.X)


@settings(max_examples=60)
@given(problems([each for each in RIDGE | SPARSE if each is not sf.weighted_soft_margin]))
def test_a_point_that_is_no_support_vector_can_go(p):
    idle = np.setdiff1d(np.arange(len(p.y)), p.first.support)
    assume(len(idle) > 0)
    kept = np.delete(np.arange(len(p.y)), p.rng.choice(idle))
    fit = p.solve(p.X[kept], p.y[kept])
    assert fit.objective == pytest.approx(p.first.objective, rel=1e-9)
    if p.builder is not sf.hinge_lasso:  # The point may have bounded a free intercept.
        assert np.ptp(f_of(fit, p.X) - f_of(p.first, p.X)) < 1e-8


@given(SEEDS, KINDS, METHODS, st.sampled_from([1e-8, 0.1, 1e3]))
def test_each_primal_equals_its_dual(seed, kind, method, C):
    X, y = random_classes(seed, kind)
    pairs = [
        (sf.soft_margin(X, y, C=C), sf.svc_dual(X, y, C=C), 1),
        (sf.svr(X, y, lam=1 / C, epsilon=0.1), sf.svr_dual(X, y, C=C, epsilon=0.1), C),
    ]
    for primal, dual, factor in pairs:
        one, other = primal.solve(method), dual.solve(method)
        # Each value is cvxpy's own reading of the literal objective at the answer.
        assert dual.problem.value == pytest.approx(factor * primal.problem.value, rel=1e-9)
        assert_allclose(one.beta, other.beta, atol=1e-12 * C)


@given(SEEDS, KINDS, METHODS, st.floats(0, 0.999))
def test_a_budgets_cost_spends_that_budget(seed, kind, method, share):
    X, y = random_classes(seed, kind)
    with pytest.raises(sf.BudgetError) as error:
        sf.slack_budget(X, y, L=2 * len(y)).solve(method)
    lowest, highest = error.value.lowest, error.value.highest
    assume(lowest < highest - 1e-6)
    L = lowest + share * (highest - lowest)
    C = sf.slack_budget(X, y, L=L).solve(method).equivalents.C
    assert sf.soft_margin(X, y, C=C).solve(method).equivalents.L == pytest.approx(L, 1e-9, 1e-9)
