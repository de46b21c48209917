"""What a model does outranks its attributes, and a mistake is named only if that is true."""

import cvxpy as cp
import iterative_answers as iterative
import numpy as np
import pytest
import right_answers as right
from real_answers import Model, solved
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from sklearn.svm import SVC, SVR, OneClassSVM

import svmforms as sf
from svmforms import grading
from svmforms.grading.questions.battery import Drawer

SEEDS = [pytest.param(seed, marks=pytest.mark.fairness) for seed in range(4)]
VERDICTS = []


def verdict(builder, score, *mistakes, **options):
    def file(function):
        VERDICTS.append(
            pytest.param(function, builder, score, list(mistakes), options, id=function.__name__)
        )
        return function

    return file


def radial(gamma, metric="sqeuclidean"):
    return lambda A, B: np.exp(-gamma * cdist(A, B, metric))


def machine(X, y, C, kernel, shift=0.0, **numbers):
    a, b = solved(kernel(X, X), y, C)
    predict = lambda rows: np.sign(kernel(rows, X) @ (a * y) + b + shift)  # noqa: E731
    return Model(a=a, z=b, predict=predict, **numbers)


plane = right.w_then_b_by_cvxpys_default_solver


@verdict(sf.svc_dual, 1)
def another_b_beside_the_intercept(X, y, C, gamma):
    return machine(X, y, C, radial(gamma), b=0.0, w=X[0])


@verdict(sf.svc_dual, 0.7, "wrong-intercept")
def the_right_b_which_predict_does_not_use(X, y, C, gamma):
    model = machine(X, y, C, radial(gamma), shift=0.05)
    return Model(alpha=model.a, b=model.z, predict=model.predict)


@verdict(sf.svc_dual, 0.4)
def a_predict_that_forgets_the_labels(X, y, C, gamma):
    a, b = solved(radial(gamma)(X, X), y, C)
    return Model(a=a, b=b, predict=lambda rows: np.sign(radial(gamma)(rows, X) @ a + b))


@verdict(sf.svc_dual, 1)
def classes_alone(X, y, C, gamma):
    return Model(predict=SVC(C=C, gamma=gamma).fit(X, y).predict)


@verdict(sf.svc_dual, 0)
def classes_alone_at_another_cost(X, y, C, gamma):
    return classes_alone(X, y, 1.3 * C, gamma)


@verdict(sf.svr_dual, 1)
def values_alone(X, y, C, epsilon, gamma):
    return SVR(C=C, epsilon=epsilon, gamma=gamma).fit(X, y).predict


@verdict(sf.svr_dual, 0)
def values_alone_with_another_tube(X, y, C, epsilon, gamma):
    return values_alone(X, y, C, 0.8 * epsilon, gamma)


@verdict(sf.one_class_dual, 1)
def a_detectors_classes_alone(X, nu, gamma):
    return Model(predict=OneClassSVM(nu=nu, gamma=gamma, tol=1e-6).fit(X).predict)


@verdict(sf.soft_margin, 1)
def stale_numbers_beside_the_right_classes(X, y, C):
    w, b = plane(X, y, C)
    return Model(w=0 * w, b=0.0, predict=lambda rows: (rows @ w + b > 0).astype(int))


@verdict(sf.soft_margin, 0.7, "flipped-intercept")
def right_numbers_that_predict_subtracts(X, y, C):
    w, b = plane(X, y, C)
    return Model(w=w, b=b, predict=lambda rows: np.sign(rows @ w - b))


@verdict(sf.soft_margin, 0.4)
def right_numbers_and_one_class_for_all(X, y, C):
    w, b = plane(X, y, C)
    return Model(w=w, b=b, predict=lambda rows: np.ones(len(rows)))


@verdict(sf.soft_margin, 0.7, "wrong-intercept")
def an_intercept_that_gives_one_class_for_all(X, y, C):
    w, b = plane(X, y, C)
    return Model(w=w, b=b + 250, C=C, predict=lambda rows: np.sign(rows @ w + b + 250))


@verdict(sf.soft_margin, 0.4, "missing-half")
def a_model_whose_numbers_explain_its_classes(X, y, C):
    w, b = plane(X, y, C / 2)
    return Model(u=w, predict=lambda rows: np.sign(rows @ w + b))


@verdict(sf.crammer_singer, 1, allow_builders=True)
def many_classes_alone(X, y, C):
    fit = sf.crammer_singer(X, y, C=C).solve()
    return Model(predict=lambda rows: np.argmax(rows @ fit.beta + fit.beta0, axis=1))


class Numbers:
    """A class with the right numbers, which each of the next few keeps or uses in its own way."""

    def __init__(self, C):
        self.C = C

    def fit(self, X, y):
        self.rows, (self.w, self.b) = X, plane(X, y, self.C)


@verdict(sf.soft_margin, 0.4)
class PredictsWithAMisspeltName(Numbers):
    def predict(self, X):
        return np.sign(X @ self.weights + self.b)


@verdict(sf.soft_margin, 0.4)
class PredictsItsTrainingRows(Numbers):
    def predict(self, X):
        return np.sign(self.rows @ self.w + self.b)


@verdict(sf.soft_margin, 0.7, "flipped-intercept")
class PredictsADictWithTheWrongSign(Numbers):
    def predict(self, X):
        return {"score": X @ self.w - self.b, "class": np.sign(X @ self.w - self.b)}


@verdict(sf.soft_margin, 1)
class PredictsPairs(Numbers):
    def predict(self, X):
        return [(np.sign(f), f) for f in X @ self.w + self.b]


@verdict(sf.one_class_dual, 1)
def marks_the_outliers_with_1(X, nu, gamma):
    model = OneClassSVM(nu=nu, gamma=gamma, tol=1e-8).fit(X)
    return Model(predict=lambda rows: 1 * (model.predict(rows) < 0))


@verdict(sf.soft_margin, 1)
class PredictsOnePoint(Numbers):
    def predict(self, x):
        return 1 if np.dot(self.w, x) + self.b > 0 else -1


@verdict(sf.soft_margin, 1)
class HasSlots:
    __slots__ = ("C", "b", "rows", "w")
    __init__, fit = Numbers.__init__, Numbers.fit


@verdict(sf.soft_margin, 1)
class HasProperties:
    def __init__(self, C):
        self.C = C

    def fit(self, X, y):
        found = plane(X, y, self.C)
        self.look_up = found.__getitem__

    w, b = property(lambda self: self.look_up(0)), property(lambda self: self.look_up(1))


@verdict(sf.soft_margin, 1, features=2)
def the_support_vectors_alone(X, y, C):
    a, b = solved(X @ X.T, y, C)
    kept = a > 1e-5
    return a[kept], X[kept], y[kept], b


@verdict(sf.soft_margin, 0.4, "extra-constraint")
def a_cap_on_each_slack(X, y, C):
    w, b, e = cp.Variable(X.shape[1]), cp.Variable(), cp.Variable(len(y))
    limits = [cp.multiply(y, X @ w + b) >= 1 - e, e >= 0, e <= 1]
    return cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 + C * cp.sum(e)), limits)


def by_pairs(K, y, C):
    """Run SMO to the end. The grader sees only that it iterates."""
    u, low, high = np.zeros(len(y)), np.minimum(C * y, 0), np.maximum(C * y, 0)
    while True:
        wanted = y - K @ u
        i = np.where(u < high - 1e-12, wanted, -np.inf).argmax()
        j = np.where(u > low + 1e-12, wanted, np.inf).argmin()
        if wanted[i] - wanted[j] < 1e-4:
            return u * y, wanted[i]
        best = (wanted[i] - wanted[j]) / (K[i, i] + K[j, j] - 2 * K[i, j])
        u[[i, j]] += min(best, high[i] - u[i], u[j] - low[j]) * np.array([1, -1])


@verdict(sf.svc_dual, 0.4, "unsquared-distance")
def smo_with_a_sum_of_absolute_differences(X, y, C, gamma):
    return by_pairs(radial(gamma, "cityblock")(X, X), y, C)


@verdict(sf.svc_dual, 0.4)
def smo_on_standardised_features(X, y, C, gamma):
    Z = X / X.std(axis=0)
    return by_pairs(radial(gamma)(Z, Z), y, C)


@verdict(sf.soft_margin, 0.4)
def a_plane_from_standardised_features(X, y, C):
    Z = X / X.std(axis=0)
    a, b = by_pairs(Z @ Z.T, y, C)
    return (a * y) @ Z / X.std(axis=0), b


@verdict(sf.svc_dual, 0.4, "kernel-width")
def a_half_in_the_exponent(X, y, C, gamma):
    return machine(X, y, C, radial(gamma / 2))


@verdict(sf.svc_dual, 0.4, "kernel-width")
def a_third_in_the_exponent(X, y, C, gamma):
    return solved(radial(gamma / 3)(X, X), y, C)


@verdict(sf.svc_dual, 0.4, "unsquared-distance")
def a_plain_distance_in_the_exponent(X, y, C, gamma):
    return solved(radial(gamma, "euclidean")(X, X), y, C)


@verdict(sf.svc_dual, 1, kernel="linear", parameters={"C": [np.inf]})
def no_cost_where_the_only_one_listed_is_infinite(X, y):
    return SVC(C=1e8, kernel="linear", tol=1e-6).fit(X, y)


@verdict(sf.svc_dual, 1, kernel="linear", conventions={"half": False})
def a_quarter_in_the_dual_of_a_primal_with_no_half(X, y, C):
    a, b = solved(X @ X.T / 2, y, C)
    return a, (a * y) @ X / 2, b


@verdict(sf.svc_dual, 0, "missing-upper-bound", kernel="linear")
def a_linear_dual_with_no_cap(X, y, C):
    problem, _ = right.dual(X @ X.T, y, C)
    return cp.Problem(problem.objective, problem.constraints[::2])


@verdict(sf.svc_dual, 0.2, "missing-upper-bound")
def support_vectors_with_their_labels(X, y, C, gamma):
    problem, a = right.dual(radial(gamma)(X, X), y, C)
    cp.Problem(problem.objective, problem.constraints[::2]).solve(solver="CLARABEL")
    kept = a.value > 1e-5
    return Model(signs=y[kept], rows=X[kept], a=a.value[kept])


@verdict(sf.soft_margin, 0, "extra-constraint")
def a_hard_margin_beside_the_slack(X, y, C):
    problem, w, b, _ = right.soft(X, y, C)
    return cp.Problem(problem.objective, [*problem.constraints, cp.multiply(y, X @ w + b) >= 1])


@verdict(sf.soft_margin, 0.4, "extra-constraint")
def an_intercept_that_may_not_be_negative(X, y, C):
    problem, _, b, _ = right.soft(X, y, C)
    return cp.Problem(problem.objective, [*problem.constraints, b >= 0])


@verdict(sf.slack_budget, 0.2, "missing-constraint")
def a_budget_for_each_point(X, y, L):
    (w, b), e = right.plane(X), cp.Variable(len(y), nonneg=True)
    return cp.Problem(cp.Minimize(cp.sum_squares(w)), [cp.multiply(y, X @ w + b) >= 1 - e, e <= L])


@sf.classifier
def least_squares(X, y, *, C):
    w, b, e = cp.Variable(X.shape[1]), cp.Variable(), cp.Variable(len(y))
    objective = cp.sum_squares(w) / 2 + C * cp.sum_squares(e) / 2
    return cp.Problem(cp.Minimize(objective), [cp.multiply(y, X @ w + b) == 1 - e])


@verdict(least_squares, 1)
def the_linear_system_of_a_least_squares_machine(X, y, C):
    Q = np.outer(y, y) * (X @ X.T) + np.eye(len(y)) / C
    z = np.linalg.solve(np.block([[0, y], [y[:, None], Q]]), np.r_[0, np.ones(len(y))])
    return z[1:], z[0]


@verdict(least_squares, 0.4, "parameter-inverted")
def the_same_with_its_cost_upside_down(X, y, C):
    return the_linear_system_of_a_least_squares_machine(X, y, 1 / C)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("function", "builder", "score", "mistakes", "options"), VERDICTS)
def test_each_gets_its_verdict(function, builder, score, mistakes, options, seed):
    report = grading.check(function, builder, seed, **options)
    assert (report.score, report.mistakes) == (score, mistakes), report


@pytest.mark.slow
@pytest.mark.parametrize(
    ("function", "builder", "score", "mistakes", "options"),
    [each for each in VERDICTS if each.values[2] in (0.7, 1)],
)
def test_the_quick_ones_on_one_more_seed(function, builder, score, mistakes, options):
    test_each_gets_its_verdict(function, builder, score, mistakes, options, seed=100)


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 6])  # With 6, the support vectors have n entries in all.
def test_neither_the_support_vectors_nor_their_labels_are_read_as_alpha(seed):
    report = grading.check(support_vectors_with_their_labels, sf.svc_dual, seed)
    assert report.read == "The grader read a as α."
    assert "above its bound" in repr(report)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_solver_that_gives_up_has_not_ignored_the_data(seed):
    def answer(X, y, C):
        def beyond(z):
            return y * (X @ z[1:] + z[0]) - 1

        def objective(z):
            return z[1:] @ z[1:] / 2 - C * beyond(z).clip(max=0).sum()

        limit = {"type": "ineq", "fun": beyond}
        return minimize(objective, np.ones(X.shape[1] + 1), constraints=limit).x

    report = grading.check(answer, sf.soft_margin, seed)
    assert report.mistakes in ([], ["extra-constraint"])
    assert report.score <= 0.4


@pytest.mark.fairness
@pytest.mark.parametrize("seed", [3, 6])
def test_a_descent_that_shrinks_only_on_violations_has_not_lost_its_square(seed):
    def answer(X, y, lam):
        rows = np.random.default_rng(1).integers(len(y), size=600 * len(y))
        z, total, shrink = *np.zeros((2, X.shape[1] + 1)), np.r_[0, [lam / len(y)] * X.shape[1]]
        for t, i in enumerate(rows):
            if y[i] * (z[0] + X[i] @ z[1:]) < 1:
                z = z + (y[i] * np.r_[1, X[i]] - shrink * z) / (shrink[1] * t + 5)
            total += z * (2 * t >= len(rows))
        return total * 2 / len(rows)

    assert "unsquared-norm" not in grading.check(answer, sf.hinge_ridge, seed).mistakes


@pytest.mark.slow
def test_a_solver_that_gives_up_on_every_case_shows_no_mistake():
    def answer(X, y, C):
        start, never = np.arange(X.shape[1] + 1.0), {"type": "ineq", "fun": lambda z: -1 - z @ z}
        return minimize(lambda z: z @ z, start, constraints=never).x + C * X[0, 0]

    assert grading.check(answer, sf.soft_margin).mistakes == []


@pytest.mark.fairness
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", iterative.SOUND)
def test_a_sound_method_that_stops_early_is_told_so(name, seed):
    report = grading.check(iterative.SOUND[name], sf.soft_margin, seed)
    assert (report.score, report.mistakes) == (0.7, ["not-converged"]), report


@pytest.mark.fairness
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", iterative.SLIPPED)
def test_a_method_with_a_slip_gets_a_true_name_or_none(name, seed):
    function, true = iterative.SLIPPED[name]
    report = grading.check(function, sf.soft_margin, seed)
    assert report.score <= 0.4
    assert set(report.mistakes) <= set(true), report


@pytest.mark.slow
@pytest.mark.parametrize("name", ["no n", "a column of ones"])
def test_a_noisy_descent_is_matched_with_the_problem_that_it_solves(name):
    function, true = iterative.SLIPPED[name]
    report = grading.check(function, sf.soft_margin, tolerance=0.02)
    assert (report.score, report.mistakes) == (0.4, list(true))


@pytest.mark.fairness
def test_a_method_that_is_far_off_is_not_said_to_have_stopped_early():
    function, _ = iterative.SLIPPED["errors from the labels"]
    report = grading.check(function, sf.soft_margin, tolerance=0.02)
    assert (report.score, report.mistakes) == (0.4, [])


@pytest.mark.fairness
def test_a_question_that_few_data_suit_takes_few_solves(monkeypatch):
    @sf.classifier
    def averaged(X, y, *, C):
        t = cp.Variable(X.shape[1] + 1)
        loss = right.hinge(X, y, t[1:], t[0]) / len(y)
        return cp.Problem(cp.Minimize(cp.sum_squares(t) / 2 + C * loss))

    solves, honest = [], Drawer.solved
    monkeypatch.setattr(Drawer, "solved", lambda *given: solves.append(1) or honest(*given))
    assert grading.check(lambda X, y, C: averaged(X, y, C=C), averaged).passed
    assert len(solves) < 250
