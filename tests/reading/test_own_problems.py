"""A problem of one's own is read for what it says, whatever its names."""

import functools
import pickle
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import cvxpy as cp
import numpy as np
import pytest
from bank import BUILDERS, coefficients, example, on_wine
from numpy.testing import assert_allclose
from sklearn.datasets import load_iris
from sklearn.svm import LinearSVC, NuSVC, NuSVR
from threadpoolctl import threadpool_info

import svmforms as sf

OVERLAP = sf.datasets.overlapping(60, distance=3, seed=4)
RAW_WINE = sf.datasets.wine(classes=[1, 2])


def errors(fit, X, y):
    return int(np.sum(fit.predict(X) != y))


def dual(gain, constraints):
    """Make a builder of max gain(α, Q), with no kernel parameter."""

    @sf.classifier
    def own(X, y):
        a = cp.Variable(len(y), name="a")
        Q = cp.quad_form(cp.multiply(y, a), X @ X.T)
        return cp.Problem(cp.Maximize(gain(a, Q)), [a >= 0, *constraints(a, y)])

    return own


def primal(loss, penalty=lambda w: cp.sum_squares(w) / 2, kind=sf.classifier):
    """Make a builder from loss(X, y, b, w), which returns its cost and its constraints."""

    @kind
    def own(X, y):
        b, w = cp.Variable(name="b"), cp.Variable(X.shape[1], name="w")
        cost, constraints = loss(X, y, b, w)
        return cp.Problem(cp.Minimize(penalty(w) + cost), constraints)

    return own


def hinge(f, y):
    return cp.sum(cp.pos(1 - cp.multiply(y, f))), []


@pytest.mark.parametrize(
    ("factor", "top", "built_in", "mistakes"),
    [
        (20, 1, functools.partial(sf.hinge_ridge, lam=10), 2),
        (4, 2, functools.partial(sf.soft_margin, C=1), 0),
    ],
)
def test_a_dual_may_have_any_scaling(factor, top, built_in, mistakes):
    own = dual(lambda a, Q: cp.sum(a) - Q / factor, lambda a, y: [a <= top, y @ a == 0])
    fit = own(*RAW_WINE).solve()
    assert_allclose(coefficients(fit), coefficients(built_in(*RAW_WINE).solve()), atol=1e-9)
    assert errors(fit, *RAW_WINE) == mistakes


def reduced_hulls(cap):
    return dual(
        lambda a, Q: -Q, lambda a, y: [a <= cap, cp.sum(a[y > 0]) == 1, cp.sum(a[y < 0]) == 1]
    )


def test_reduced_hulls_are_libsvms_nu_classifier():
    X, y = (each[50:] for each in load_iris(return_X_y=True))
    assert errors(reduced_hulls(1 / 15)(X, y).solve(), X, y) == 2
    # With this cap each class has a free support vector, so that the intercept is unique.
    fit, peer = reduced_hulls(1 / 14.5)(X, y).solve(), NuSVC(nu=0.29, kernel="linear", tol=1e-10)
    assert_allclose(fit.decision_function(X), peer.fit(X, y).decision_function(X), atol=1e-4)


def test_the_nu_dual_has_the_margin_of_its_primal():
    def nu_loss(X, y, b, w):
        rho, e = cp.Variable(name="rho", nonneg=True), cp.Variable(len(y), nonneg=True)
        return cp.sum(e) / len(y) - 0.45 * rho, [cp.multiply(y, X @ w + b) >= rho - e]

    own = dual(lambda a, Q: -Q / 2, lambda a, y: [a <= 1 / 60, y @ a == 0, cp.sum(a) >= 0.45])
    fits = own(*OVERLAP).solve(), primal(nu_loss)(*OVERLAP).solve()
    assert_allclose([fit.margin for fit in fits], 1.543385, atol=1e-6)
    assert_allclose(fits[0].slack, fits[1].slack, atol=1e-9)
    assert sf.compare(*fits).same_classifier


def test_a_margin_that_grows_with_beta_is_read():
    def robust(X, y, b, w):
        xi = cp.Variable(len(y), name="ξ", nonneg=True)
        return cp.sum(xi), [cp.multiply(y, X @ w + b) >= 1 + 0.4 * cp.norm(w) - xi]

    fit = primal(robust)(*OVERLAP).solve()
    xi = fit.variables["ξ"]
    assert_allclose(
        [fit.margin, xi.sum(), fit.slack.sum()], [1.169424, 16.183192, 10.647751], atol=1e-6
    )
    assert np.count_nonzero(xi > 1e-9) == np.count_nonzero(fit.slack) == 16
    assert "outside margin" not in set(fit.points["role"].iloc[fit.support])


def test_a_wrapped_built_in_is_solved_with_its_edit():
    @sf.classifier
    @functools.wraps(sf.soft_margin.__wrapped__)
    def pinned(X, y, *, C):
        problem = sf.soft_margin.__wrapped__(X, y, C=C)
        return cp.Problem(
            problem.objective, [*problem.constraints, problem.var_dict["beta"][0] == 0]
        )

    form = on_wine(pinned, C=1)
    assert_allclose(form.solve().beta, [0, 2.308], atol=5e-4)
    assert pickle.loads(pickle.dumps(form)).solve().beta[0] == 0
    assert pickle.loads(pickle.dumps(on_wine(sf.soft_margin, C=1))).solve().beta[0] > 1


def test_a_tube_whose_width_is_a_variable_is_libsvms():
    X, y = sf.datasets.noisy_curve(40)

    def nu_loss(X, y, b, w):
        width = cp.Variable(name="t", nonneg=True)
        return 40 * 0.33 * width + cp.sum(cp.pos(cp.abs(y - X @ w - b) - width)), []

    fit = primal(nu_loss, kind=sf.regressor)(X, y).solve()
    peer = NuSVR(nu=0.33, kernel="linear", tol=1e-10).fit(X, y)
    assert fit.epsilon == pytest.approx(fit.variables["t"], rel=1e-13)
    assert_allclose(fit.predict(X), peer.predict(X), atol=1e-5)
    assert np.array_equal(np.flatnonzero(fit.points["role"] != "inside tube"), peer.support_)


def test_the_dual_of_such_a_tube_has_its_width():
    @sf.regressor
    def own(X, y, kernel):
        a = cp.Variable(len(y))
        gain = y @ a - cp.quad_form(a, kernel.gram(X)) / 2
        return cp.Problem(
            cp.Maximize(gain), [cp.norm_inf(a) <= 1, cp.sum(a) == 0, cp.norm1(a) <= 13.2]
        )

    X, y = sf.datasets.noisy_curve(40)
    fit, peer = own(X, y, sf.kernels.rbf(1)).solve(), NuSVR(nu=0.33, gamma=1, tol=1e-10).fit(X, y)
    assert_allclose(fit.predict(X), peer.predict(X), atol=1e-5)
    assert fit.epsilon == pytest.approx(np.abs(y - peer.predict(X))[peer.support_].min(), abs=1e-5)


def test_a_tube_is_read_whatever_its_parameter_is_called():
    @sf.regressor
    def own(X, y, eps, epsilon):
        b, w = cp.Variable(), cp.Variable(X.shape[1])
        loss = cp.sum(cp.pos(cp.abs(y - X @ w - b) - eps))
        return cp.Problem(cp.Minimize(loss + epsilon * cp.sum_squares(w)))

    data = sf.datasets.boston(["lstat"])
    fit = own(*data, eps=2.1, epsilon=0.5).solve()
    assert fit.epsilon == 2.1
    assert fit.points["role"].equals(sf.svr(*data, epsilon=2.1, lam=1).solve().points["role"])


@pytest.mark.parametrize("method", ["cvxpy", "structured"])
def test_a_problem_with_no_intercept_is_liblinears(method):
    fit = primal(lambda X, y, b, w: hinge(X @ w, y))(*OVERLAP).solve(method)
    peer = LinearSVC(loss="hinge", fit_intercept=False, tol=1e-12, max_iter=10**6).fit(*OVERLAP)
    assert (fit.beta0, fit.beta0_interval, fit.equivalents) == (0, (0, 0), None)
    assert_allclose(fit.beta, peer.coef_[0], atol=1e-6)
    assert_allclose(fit.alpha * OVERLAP[1] @ OVERLAP[0], fit.beta, atol=1e-12)
    assert sf.compare(
        fit, dual(lambda a, Q: cp.sum(a) - Q / 2, lambda a, y: [a <= 1])(*OVERLAP)
    ).same_classifier


def test_an_intercept_stacked_on_the_slopes_and_penalised_is_liblinears():
    @sf.classifier
    def own(X, y):
        theta = cp.Variable(X.shape[1] + 1)
        loss = cp.sum_squares(cp.pos(1 - cp.multiply(y, np.c_[X, np.ones(len(y))] @ theta)))
        return cp.Problem(cp.Minimize(cp.sum_squares(theta) / 2 + loss))

    fit, peer = own(*OVERLAP).solve(), LinearSVC(tol=1e-14).fit(*OVERLAP)
    assert_allclose(coefficients(fit), np.r_[peer.intercept_, peer.coef_[0]], atol=1e-6)


def test_the_squared_hinges_dual_has_its_primals_margin():
    own = dual(lambda a, Q: cp.sum(a) - Q / 2 - cp.sum_squares(a) / 4, lambda a, y: [y @ a == 0])
    fit, peer = own(*OVERLAP).solve(), sf.penalized(*OVERLAP, loss="squared_hinge", lam=1).solve()
    assert_allclose(
        fit.points[["f", "slack", "alpha"]], peer.points[["f", "slack", "alpha"]], atol=1e-9
    )


@sf.classifier
def split_lasso(X, y):
    b, plus, minus = cp.Variable(), *(cp.Variable(X.shape[1], nonneg=True) for _ in "+-")
    return cp.Problem(cp.Minimize(hinge(X @ plus - X @ minus + b, y)[0] + cp.sum(plus + minus)))


@sf.classifier
def named_f(X, y):
    b, w, f = cp.Variable(), cp.Variable(X.shape[1]), cp.Variable(len(y))
    return cp.Problem(cp.Minimize(hinge(f, y)[0] + cp.norm1(w)), [f == X @ w + b])


@sf.classifier
def in_columns(X, y):
    b, w, labels = cp.Variable(), cp.Variable((X.shape[1], 1)), y[:, None]
    return cp.Problem(cp.Minimize(hinge(X @ w + b, labels)[0] + cp.norm1(w)))


@pytest.mark.parametrize(
    "own",
    [
        split_lasso,
        named_f,
        primal(
            lambda X, y, b, w: (
                (y > 0) @ cp.pos(1 - X @ w - b) + (y < 0) @ cp.pos(1 + X @ w + b),
                [],
            ),
            cp.norm1,
        ),
        in_columns,
        primal(lambda X, y, b, w: hinge(b - X @ w, y), cp.norm1),
        primal(lambda X, y, b, w: (cp.sum(cp.neg(np.diag(y) @ (X @ w + b) - 1)), []), cp.norm1),
        primal(
            lambda X, y, b, w: (cp.sum(cp.maximum(-cp.multiply(y, w @ X.T + 2 * b), -1)), []),
            cp.norm1,
        ),
        primal(lambda X, y, b, w: hinge(X[:, 0] * w[0] + X[:, 1] * w[1] + b, y), cp.norm1),
    ],
)
def test_other_ways_to_write_f_give_the_same_fit(own):
    fit, built_in = own(*OVERLAP).solve(), sf.hinge_lasso(*OVERLAP, lam=1).solve()
    assert_allclose(coefficients(fit), coefficients(built_in), atol=1e-9)
    assert_allclose(fit.slack, built_in.slack, atol=1e-9)


def test_weights_inside_a_squared_loss_are_least_squares_with_weights():
    (X, y), weights = sf.datasets.noisy_curve(30), np.linspace(0.3, 7, 30)
    own = primal(
        lambda X, y, b, w: (cp.sum_squares(cp.multiply(weights, y - X @ w - b)), []),
        lambda w: 0,
        sf.regressor,
    )
    assert_allclose(coefficients(own(X, y).solve())[::-1], np.polyfit(X[:, 0], y, 1, w=weights))


def test_a_constant_feature_is_no_way_round_a_retyped_perceptrons_constraint():
    def criterion(X, y, b, w):
        between = X[y > 0].mean(axis=0) - X[y < 0].mean(axis=0)
        assert 0 < abs(between[-1]) < 1e-15
        return cp.sum(cp.pos(-cp.multiply(y, X @ w + b))), [between @ w == 1]

    X, y = (each[:47] for each in OVERLAP)
    fit = primal(criterion, lambda w: 0)(np.c_[X, np.full(47, 0.1)], y).solve()
    assert fit.objective == pytest.approx(sf.perceptron(X, y).solve().objective)
    assert fit.objective > 0


def test_a_problem_may_leave_points_out():
    own = primal(lambda X, y, b, w: hinge(X[5:] @ w + b, y[5:]))
    fit, fewer = own(*OVERLAP).solve(), sf.soft_margin(*(each[5:] for each in OVERLAP), C=1).solve()
    assert_allclose(
        [*coefficients(fit), *fit.alpha],
        [*coefficients(fewer), *np.zeros(5), *fewer.alpha],
        atol=1e-9,
    )


@pytest.mark.parametrize("name", BUILDERS)
def test_the_source_runs_under_exec_and_has_all_that_the_built_in_has(name):
    form, space = example(name), {"sf": sf, "cp": cp}
    exec(form.source(), space)
    given = {key: form.task.arguments[key] for key in ("loss", "penalty") if name == "penalized"}
    pasted = space[name](form.X, form.y, **form.parameters | given)
    fit, built_in = pasted.solve("structured"), form.solve("structured")
    assert np.array_equal(fit.alpha, built_in.alpha)
    assert getattr(fit, "equivalents", None) == getattr(built_in, "equivalents", None)
    assert pickle.loads(pickle.dumps(pasted)).solve().objective == pytest.approx(fit.objective)


def test_a_formulation_from_a_script_opens_in_another_process(tmp_path):
    script = f"""
import pickle, sys, cvxpy as cp, svmforms as sf
{example("hard_margin").source()}
sys.stdout.buffer.write(pickle.dumps(hard_margin([0, 4], [0, 1])))
"""
    stored = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    assert pickle.loads(stored).solve().margin == 2


@pytest.mark.parametrize("n", [60, 700])
def test_labels_times_the_gram_matrix_is_the_dual_that_was_meant(n):
    @sf.classifier
    def own(X, y, kernel):
        a = cp.Variable(len(y))
        gain = cp.sum(a) - cp.quad_form(a, np.outer(y, y) * kernel.gram(X)) / 2
        return cp.Problem(cp.Maximize(gain), [a >= 0, a <= 1, y @ a == 0])

    data, kernel = sf.datasets.overlapping(n), sf.kernels.rbf(1)
    form = own(*data, kernel=kernel)
    assert form.problem.is_dcp()
    assert_allclose(
        form.solve().alpha, sf.svc_dual(*data, C=1, kernel=kernel).solve().alpha, atol=1e-6
    )


def test_a_parameter_is_read_at_its_value_of_the_moment():
    cost = cp.Parameter(name="cost", nonneg=True)
    form = primal(lambda X, y, b, w: (cost * hinge(X @ w + b, y)[0], []))(*OVERLAP)
    with pytest.raises(sf.InputError, match="'cost' has no value"):
        form.solve()
    for cost.value in 0.1, 3:
        assert form.solve().equivalents.C == pytest.approx(cost.value)


def test_solves_in_threads_leave_the_process_as_it_was():
    def work(k):
        form = sf.soft_margin(*OVERLAP, C=1 + k)
        return form.solve(solver="SCS", max_iters=3).beta - form.solve("structured").beta

    work(0)
    sf.soft_margin(*OVERLAP, C=1).solve()  # Each solver may load a BLAS of its own.
    before = list(warnings.filters), threadpool_info()
    with ThreadPoolExecutor(8) as pool:
        assert_allclose(list(pool.map(work, range(16))), 0, atol=1e-12)
    assert (list(warnings.filters), threadpool_info()) == before


@pytest.mark.parametrize("as_extremes", [False, True])
def test_f_is_zero_halfway_between_a_threshold_for_each_class(as_extremes):
    def thresholds(X, y, top, w):
        if as_extremes:
            return cp.max(X[y < 0] @ w) - cp.min(X[y > 0] @ w), []
        bottom = cp.Variable()
        return bottom - top, [X[y > 0] @ w >= top, X[y < 0] @ w <= bottom]

    data = sf.datasets.separable()
    fit, built_in = (
        primal(thresholds)(data[0] + 5, data[1]).solve(),
        sf.hard_margin(data[0] + 5, data[1]).solve(),
    )
    assert_allclose(coefficients(fit) / fit.level, coefficients(built_in), atol=1e-9)
    assert fit.points["role"].equals(built_in.points["role"])


def test_the_spread_of_the_residuals_is_a_tube_round_its_middle():
    def spread(X, y, b, w):
        return cp.max(y - X @ w) - cp.min(y - X @ w), []

    fit = primal(spread, lambda w: 0, sf.regressor)([0, 1, 2], [10, 12, 12]).solve()
    assert_allclose([fit.beta0, *fit.beta, fit.epsilon], [10.5, 1, 0.5])


def stacked_bounds(X, y):
    n, a = len(y), cp.Variable(len(y))
    G, h = np.vstack([-np.eye(n), np.eye(n)]), np.r_[np.zeros(n), np.ones(n)]
    cost = cp.quad_form(a, np.outer(y, y) * (X @ X.T)) / 2 - np.ones(n) @ a
    return cp.Problem(cp.Minimize(cost), [G @ a <= h, y.reshape(1, -1) @ a == 0])


def stacked_variables(X, y):
    (n, p), z = X.shape, cp.Variable(sum(X.shape) + 1)
    G = np.block([[y[:, None] * X, y[:, None], np.eye(n)], [np.zeros((n, p + 1)), np.eye(n)]])
    cost = cp.sum_squares(z[:p]) / 2 + cp.sum(z[p + 1 :])
    return cp.Problem(cp.Minimize(cost), [G @ z >= np.r_[np.ones(n), np.zeros(n)]])


def scalars(X, y):
    w1, w2, b = cp.Variable(), cp.Variable(), cp.Variable()
    return cp.Problem(
        cp.Minimize((w1**2 + w2**2) / 2 + hinge(w1 * X[:, 0] + w2 * X[:, 1] + b, y)[0])
    )


def looped_dual(X, y):
    a = cp.Variable(len(y), bounds=[0, 1])
    beta = sum(a[i] * y[i] * X[i] for i in range(len(y)))
    return cp.Problem(cp.Maximize(cp.sum(a) - cp.sum_squares(beta) / 2), [y @ a == 0])


@pytest.mark.parametrize("own", [stacked_bounds, stacked_variables, scalars, looped_dual])
def test_the_soft_margin_as_other_tools_want_it_is_read(own):
    fit, built_in = sf.classifier(own)(*OVERLAP).solve(), sf.soft_margin(*OVERLAP, C=1).solve()
    columns = ["f", "slack", "alpha"]
    assert_allclose(fit.points[columns], built_in.points[columns], atol=1e-9)


def test_a_regression_dual_may_stack_its_two_multipliers():
    @sf.regressor
    def own(X, y, kernel):
        K, a = kernel(X, X), cp.Variable(2 * len(y), bounds=[0, 1])
        cost = cp.quad_form(a, np.block([[K, -K], [-K, K]])) / 2 + np.r_[0.2 - y, 0.2 + y] @ a
        return cp.Problem(cp.Minimize(cost), [cp.sum(a[: len(y)]) == cp.sum(a[len(y) :])])

    data, kernel = sf.datasets.noisy_curve(30), sf.kernels.rbf(1)
    fit, built_in = own(*data, kernel).solve(), sf.svr_dual(*data, C=1, epsilon=0.2, kernel=kernel)
    assert fit.epsilon == 0.2
    assert sf.compare(fit, built_in).same_classifier


@pytest.mark.parametrize("penalty", [cp.norm1, cp.sum_squares])
def test_a_penalty_on_no_coefficient_adds_nothing(penalty):
    @sf.classifier
    def beyond_the_second(X, y):
        w, b = cp.Variable(X.shape[1]), cp.Variable()
        loss = cp.sum(cp.pos(1 - cp.multiply(y, X @ w + b)))
        return cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 + penalty(w[2:]) + loss))

    data = sf.datasets.overlapping(20)
    assert_allclose(beyond_the_second(*data).solve().beta, sf.soft_margin(*data, C=1).solve().beta)
