"""The derived dual has the primal's optimum, the textbook's form, and the primal's f."""

import pickle
from unittest import mock

import cvxpy as cp
import numpy as np
import pytest
from bank import BUILDERS, OTHER_MACHINES, example, on_wine
from hypothesis import given, settings
from hypothesis import strategies as st
from mixtures import CLASSIFYING, CONSTRAINTS, PENALTIES, REGRESSING, ROUND, mixture
from numpy.testing import assert_allclose
from rewriting import rewritten, styles
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC, NuSVC

import svmforms as sf
from svmforms.builder.duals import solving
from svmforms.reading.duality import lagrangian

MIXED = sf.datasets.overlapping(30, distance=3, seed=4)
RADIAL = sf.kernels.rbf(0.7)
PRIMALS = [name for name in BUILDERS if not name.endswith("_dual")]
LOSSES = ["squared_hinge", "huberized_hinge", "logistic", "absolute", "squared"]


def plain(form):
    return form.problem.solve(solver=cp.CLARABEL)


def with_a_loss(loss, **more):
    return sf.penalized(*MIXED, loss=loss, lam=0.5, **more)


def recovered(dual):
    """Solve a dual with no primal to fall back on, so that its f is truly its own."""
    with mock.patch.object(solving, "_own_reading", return_value=None):
        return dual.solve()


def assert_same_f(fit, expected):
    assert_allclose(fit.f(fit.data.X), expected.f(expected.data.X), atol=1e-7)


@pytest.mark.parametrize("name", [*BUILDERS, *OTHER_MACHINES, *LOSSES])
def test_a_built_in_and_its_dual_have_no_gap_and_the_same_f(name):
    form = with_a_loss(name) if name in LOSSES else example(name)
    dual, expected = form.dual(), form.solve()
    assert plain(dual) == pytest.approx(plain(form), rel=1e-6)
    fit = recovered(dual)
    assert fit.objective == pytest.approx(expected.objective, rel=1e-9)
    assert_same_f(fit, expected)
    assert_allclose(fit.alpha, expected.alpha, atol=1e-7)
    assert np.array_equal(fit.roles, expected.roles)


#: Between them, these have every loss, penalty and constraint.
SEEDS = [
    0,
    2,
    4,
    5,
    8,
    9,
    11,
    12,
    13,
    14,
    15,
    18,
    19,
    21,
    29,
    31,
    34,
    36,
    38,
    54,
    62,
    69,
    84,
    141,
    156,
]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_mixture_and_its_dual_have_no_gap(seed):
    form, _ = mixture(seed)
    assert plain(form.dual()) == pytest.approx(plain(form), rel=1e-6, abs=1e-6)


def test_the_seeds_reach_every_part():
    reached = {name for seed in SEEDS for name in mixture(seed)[1]}
    assert reached == {*CLASSIFYING, *REGRESSING, *PENALTIES, *CONSTRAINTS}


@pytest.mark.parametrize("seed", range(6))
def test_a_mixtures_dual_gives_its_f_and_no_feasible_point_beats_it(seed):
    form, _ = mixture(seed)
    dual, expected = form.dual(), form.solve()
    fit = dual.solve()
    assert_same_f(fit, expected)
    assert fit.detour != solving.TIED

    # The nearest feasible point to a random one is a feasible point like any other.
    problem, rng = dual.problem, np.random.default_rng(seed)
    distance = sum(cp.sum_squares(v - rng.uniform(0.1, 0.5, v.shape)) for v in problem.variables())
    cp.Problem(cp.Minimize(distance), problem.constraints).solve(solver=cp.CLARABEL)
    sense = 1 if isinstance(problem.objective, cp.Maximize) else -1
    assert sense * problem.objective.value < sense * expected.objective


@pytest.mark.parametrize("seed", [4, 6, 20, 26, 43, 50])
def test_the_kernel_trick_is_the_primal_on_the_kernels_features(seed):
    kernel = sf.kernels.polynomial(2)
    dual = mixture(seed, ROUND)[0].dual(kernel=kernel)
    expected = mixture(seed, ROUND, kernel.feature_map)[0].solve()
    assert plain(dual) == pytest.approx(expected.objective, rel=1e-6)
    fit = dual.solve()
    assert_same_f(fit, expected)
    assert np.array_equal(fit.roles, expected.roles)


@pytest.mark.parametrize("kernel", [None, RADIAL])
def test_the_derived_duals_match_the_typed_ones(kernel):
    typed = {"kernel": kernel} if kernel else {}
    ours, theirs = sf.soft_margin(*MIXED, C=2).dual(kernel), sf.svc_dual(*MIXED, C=2, **typed)
    assert_allclose(ours.solve().variables["alpha"], theirs.solve().variables["alpha"], atol=1e-9)
    assert plain(ours) == pytest.approx(plain(theirs), rel=1e-7)
    assert sf.compare(ours, theirs).same_classifier

    curve = sf.datasets.noisy_curve(25)
    ours = sf.svr(*curve, epsilon=0.2, lam=4).dual(kernel).solve()
    theirs = sf.svr_dual(*curve, epsilon=0.2, C=0.25, **typed).solve()
    for name in "alpha", "alpha_star":  # The one problem is λ times the other.
        assert_allclose(ours.variables[name], 4 * theirs.variables[name], atol=1e-9)
    assert ours.objective == pytest.approx(4 * theirs.objective)
    assert_same_f(ours, theirs)


@sf.classifier
def own_nu_svm(X, y, nu):
    b, w, rho, xi = cp.Variable(), cp.Variable(2), cp.Variable(), cp.Variable(len(y), nonneg=True)
    cost = cp.sum_squares(w) / 2 - nu * rho + cp.mean(xi)
    return cp.Problem(cp.Minimize(cost), [cp.multiply(y, X @ w - b) >= rho - xi, rho >= 0])


def test_an_own_primal_takes_a_kernel_as_libsvm_does():
    fit, new = own_nu_svm(*MIXED, nu=0.45).dual(RADIAL).solve(), MIXED[0] + 0.1
    peer = NuSVC(nu=0.45, gamma=0.7, tol=1e-10).fit(*MIXED)
    assert_allclose(fit.decision_function(new) / fit.level, peer.decision_function(new), atol=1e-5)


def test_a_large_dual_gets_the_structured_method():
    X, y = sf.datasets.overlapping(700)
    fit = sf.hinge_ridge(X, y, lam=2).dual(RADIAL).solve()
    assert fit.method == "structured"
    peer = SVC(C=0.5, gamma=0.7, tol=1e-9).fit(X, y)
    assert_allclose(fit.decision_function(X), peer.decision_function(X), atol=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("penalty", ["ridge", "lasso"])
def test_a_dual_that_needed_its_primal_has_multipliers_that_meet_its_conditions(penalty):
    form = sf.penalized(
        *sf.datasets.separable(), loss="logistic", penalty=penalty, lam=1e-4, standardize=True
    )
    fit = form.dual().solve()
    assert fit.kkt()["holds"].all()
    assert abs(fit.multipliers["beta0"]) == pytest.approx(abs(form.solve().beta0))


def test_a_dual_has_the_primals_alpha_where_a_constraint_holds_beta():
    form = sf.soft_margin([0, 1, 3], [-1, 1, 1], C=10).subject_to(lambda v: [v.beta <= 0.3])
    assert_allclose(form.dual().solve().alpha, [10, 10, 0], atol=1e-9)


def test_the_logistic_dual_is_certified_though_some_alpha_are_tiny():
    form = on_wine(sf.penalized, features=None, loss="logistic", lam=0.01)
    fit = form.dual().solve()
    peer = LogisticRegression(C=100, tol=1e-12, solver="newton-cg").fit(form.X, form.y)
    assert fit.certificate.ok
    assert 0 < fit.variables["alpha"].min() < 1e-12
    assert_allclose(fit.beta, peer.coef_[0], atol=1e-5)


@settings(max_examples=25)
@given(name=st.sampled_from(PRIMALS), style=styles)
@pytest.mark.slow
def test_the_dual_has_the_same_variables_however_the_primal_is_typed(name, style):
    form = example(name)
    own = rewritten(form, style)
    ours, theirs = (sorted(v.size for v in f.dual().problem.variables()) for f in (own, form))
    assert ours == theirs
    assert plain(own.dual()) == pytest.approx(own.solve().objective, rel=1e-5)


def test_a_margin_with_a_norm_in_every_row_is_read_and_dualised():
    @sf.classifier
    def robust(X, y):
        b, w, e = cp.Variable(), cp.Variable(2), cp.Variable(len(y), nonneg=True)
        rows = [y[i] * (X[i] @ w + b) >= 1 + 0.4 * cp.norm(w) - e[i] for i in range(len(y))]
        return cp.Problem(cp.Minimize(cp.sum(e) + cp.sum_squares(w) / 2), rows)

    form = robust(*sf.datasets.overlapping(60, distance=3, seed=4))
    assert [v.name() for v in form.dual().problem.variables()] == ["alpha"]
    assert form.solve().margin == pytest.approx(1.169424, abs=1e-6)
    assert recovered(form.dual()).margin == pytest.approx(1.169424, abs=1e-6)


def test_an_edit_to_either_side_reaches_the_f():
    pinned = on_wine(sf.soft_margin, C=1).subject_to(lambda v: [v.beta[0] == 0])
    assert_allclose(recovered(pinned.dual()).beta, [0, 2.308], atol=1e-3)

    # A cap of ½ on α halves the loss, which is the same as doubling λ.
    capped = sf.hinge_lasso(*MIXED, lam=1).dual().subject_to(lambda v: [v.alpha <= 0.5])
    assert_same_f(capped.solve(), sf.hinge_lasso(*MIXED, lam=2).solve())


def test_the_lassos_zeros_are_exact():
    form = on_wine(sf.hinge_lasso, features=None, lam=10)
    zeros = form.solve().beta == 0
    assert zeros.any()
    assert np.array_equal(recovered(form.dual()).beta == 0, zeros)


def test_ties_are_settled_as_the_primal_settles_them():
    # Only the first two points pull, with β = 2/λ, and β₀ can go from 0.4 to 0.8.
    level = sf.hinge_elastic_net([-1, 1, 3], [-1, 1, 1], lam=10, l1_ratio=0.0)
    assert level.dual().solve().beta0_interval == pytest.approx((0.4, 0.8))
    flat = sf.hinge_lasso([0, 1], [-1, 1], lam=5)  # β = 0, so every β₀ from −1 to 1 does as well.
    assert flat.dual().solve().beta0_interval == pytest.approx((-1, 1))
    separable = sf.perceptron(*sf.datasets.separable())
    assert separable.dual().solve().detour == solving.TIED
    assert sf.compare(separable, separable.dual()).same_classifier


def test_a_spoiled_derivation_is_caught():
    with (
        mock.patch.dict(lagrangian.DUAL_NORMS, norm1=1.0),
        pytest.warns(sf.AccuracyWarning, match="its optimum is not the primal's"),
    ):
        sf.hinge_lasso(*MIXED, lam=3).dual().solve()


def test_the_dual_of_a_primal_with_no_solution_says_why():
    with pytest.raises(sf.NotSeparableError, match=r"primal of hard_margin \(dual\) has no"):
        sf.hard_margin(*sf.datasets.overlapping(60)).dual().solve()


def test_a_dual_is_pickled_and_drawn():
    dual = sf.soft_margin(*MIXED, C=1).subject_to(lambda v: [v.beta >= 1.5]).dual()
    fit = pickle.loads(pickle.dumps(dual)).solve()
    assert fit.beta.min() == pytest.approx(1.5)
    assert "dual" in sf.plot.boundary(fit).get_title()


def with_a_penalty(penalty):
    def own(X, y):
        b, w = cp.Variable(name="b"), cp.Variable(X.shape[1], name="w")
        return cp.Problem(
            cp.Minimize(cp.sum(cp.pos(1 - cp.multiply(y, X @ w + b))) + penalty(w, X))
        )

    return sf.classifier(own)(*MIXED)


@pytest.mark.parametrize(
    ("penalty", "name"),
    [
        (lambda w, X: cp.sum(cp.exp(w)), "exp"),
        (lambda w, X: cp.norm(w, 3), "norm with p = 3"),
        (lambda w, X: -cp.sum(cp.sqrt(w)), "sqrt"),
        (lambda w, X: cp.log_sum_exp(w), "log_sum_exp"),
    ],
)
def test_an_atom_that_is_not_covered_is_named(penalty, name):
    form = with_a_penalty(penalty)
    for derive in form.dual, form.lagrangian:
        with pytest.raises(sf.InputError, match=name):
            derive()


@pytest.mark.parametrize(
    ("form", "reason"),
    [
        (sf.hinge_lasso(*MIXED, lam=1), "1-norm of beta"),
        (sf.hinge_lasso(MIXED[0][:, 0], MIXED[1], lam=1), "1-norm of beta"),
        (sf.soft_margin(*MIXED, C=1).subject_to(lambda v: [v.beta >= 0]), "constraint on beta"),
        (with_a_penalty(lambda w, X: cp.quad_form(w, np.diag([1, 2]))), "entries of w differently"),
        (with_a_penalty(lambda w, X: X.var() * cp.sum_squares(w)), "worked out from X"),
        (with_a_penalty(lambda w, X: 0), "no ‖w‖"),
    ],
)
def test_the_kernel_trick_is_refused_where_the_data_are_not_in_inner_products(form, reason):
    with pytest.raises(sf.InputError, match=f"other than through inner products.*{reason}"):
        form.dual(kernel=RADIAL)
