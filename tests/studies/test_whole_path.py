"""The whole path has every change of the solution, and no others."""

import pickle
from functools import partial

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_iris
from sklearn.preprocessing import scale
from sklearn.svm import SVC
from whole_paths import PROBLEMS, SHAPES, check, seeded, two_penalties

import svmforms as sf
from svmforms.solving.hinge import homotopy
from svmforms.studies import whole_path as module

X, y = sf.datasets.wine(classes=[1, 2], features=["Proline", "Alcohol"])
SMALL = [[0, 0], [1, 2], [2, 0.5], [3, 3], [1.5, 1], [4, 1]], [-1, -1, 1, 1, 1, 1]
COSTS = {"C": (0.1, 100)}


@pytest.fixture(scope="module")
def wine():
    return sf.whole_path(sf.soft_margin, X, y, COSTS, standardize=True)


def with_the_cost(cost, margin=lambda k: 1):
    @sf.classifier
    def own(X, y, k):
        w, b, xi = cp.Variable(X.shape[1]), cp.Variable(), cp.Variable(len(y), nonneg=True)
        objective = cp.Minimize(cp.sum_squares(w) / 2 + cost(k) * cp.sum(xi))
        return cp.Problem(objective, [cp.multiply(y, X @ w + b) >= margin(k) - xi])

    return own


def test_the_wine_has_41_breakpoints(wine):
    assert len(wine.breakpoints) == 41
    known = [0.103229, 0.105506, 0.831635, 1.051256, 6.387497, 6.652517]
    np.testing.assert_allclose(wine.breakpoints[[0, 1, 28, 29, -2, -1]], known, atol=6e-7)


def test_the_table_gives_the_other_forms_at_each_breakpoint(wine):
    assert list(wine.table) == ["C", "L", "lam", "nu", "event"]
    row = wine.table.iloc[32]
    assert row["event"] == "row 40 reaches the margin from inside"
    before, after = (wine.at(row["C"] * k).roles[40] for k in (0.999, 1.001))
    assert (before, after) == ("inside margin", "on margin")
    others = (sf.slack_budget, "L"), (sf.hinge_ridge, "lam"), (sf.nu_svc, "nu")
    for builder, name in others:
        fit = builder(X, y, standardize=True, **{name: row[name]}).solve()
        np.testing.assert_allclose(fit.beta / fit.level, wine.at(row["C"]).beta, 1e-8)


def test_libsvm_agrees_between_breakpoints(wine):
    fit = wine.at(0.7)
    peer = SVC(kernel="linear", C=0.7, tol=1e-10).fit(fit.data.X, fit.data.y)
    np.testing.assert_allclose(wine.state(0.7).beta, peer.coef_[0], 1e-5)
    assert fit.support.tolist() == sorted(peer.support_)
    assert fit.kkt()["holds"].all()


def test_a_stretch_of_costs_is_one_breakpoint_of_the_budget():
    path = sf.whole_path(sf.slack_budget, X, y, {"L": (11.05, 12)}, standardize=True)
    np.testing.assert_allclose(path.breakpoints, [11.091279], atol=1e-6)
    assert "every C from 0.831635 to 1.05126" in path.table["event"][0]
    assert path.at(path.breakpoints[0]).certificate.ok


def test_a_budget_may_start_at_0_and_must_be_in_its_range():
    path = sf.whole_path(sf.slack_budget, [0, 2, 3], [-1, 1, 1], {"L": (0, 1.5)})
    assert (len(path.breakpoints), path.at(0).beta[0], path.at(1).beta[0]) == (0, 1, 0.5)
    assert "0 breakpoints" in repr(path)
    with pytest.raises(sf.BudgetError, match=r"at least 10\.3518"):
        sf.whole_path(sf.slack_budget, X, y, {"L": (5, 20)}, standardize=True)


def test_a_lasso_names_the_features_that_leave():
    # β = 1 costs λ, and β = 0 costs a slack of 2.
    path = sf.whole_path(sf.hinge_lasso, pd.DataFrame({"Ash": [0, 2]}), [0, 1], {"lam": (1, 9)})
    assert path.breakpoints.tolist() == [2]
    assert path.table["event"][0].startswith("Ash leaves")
    assert (path.at(1.99).beta[0], path.at(2.01).beta[0]) == (1, 0)


def test_a_tube_that_closes_moves_no_row_across_it():
    path = sf.whole_path(sf.nu_svr, [3, 3, 1], [1, 1, 4], {"C": (0.01, 100)}, nu=0.5)
    assert path.table["event"].tolist() == ["the tube's width falls to 0"]
    assert path.at(0.99).epsilon > path.at(1.01).epsilon == 0


def test_what_is_0_at_a_breakpoint_is_exactly_0():
    four = [[0, 0], [2, 2], [2, 0], [3, 0]], [-1, -1, 1, 1]
    assert sf.whole_path(sf.hinge_ridge, *four, {"lam": (0.1, 100)}).table["L"][0] == 0


def test_with_no_free_support_vector_the_intercept_is_the_midpoint():
    path = sf.whole_path(sf.soft_margin, [0, 1, 3], [-1, -1, 1], {"C": (0.01, 10)})
    assert path.breakpoints.tolist() == pytest.approx([0.5])
    assert path.state(0.1).beta0 == pytest.approx(-1.1)
    assert path.at(0.1).beta0_interval == pytest.approx((-1.2, -1.0))


def test_copies_of_a_row_share_their_alpha():
    path = sf.whole_path(sf.soft_margin, [0, 2, 2], [-1, 1, 1], {"C": (0.1, 10)})
    np.testing.assert_allclose(path.at(0.2).alpha, [0.2, 0.1, 0.1])


@pytest.mark.parametrize(
    ("cost", "ends", "inverse"),
    [
        (lambda k: k / 6, (0.6, 600), lambda C: 6 * C),
        (lambda k: 1 / k, (0.01, 10), lambda C: 1 / C),
        pytest.param(lambda k: 10**k, (-1, 2), np.log10, marks=pytest.mark.slow),
        pytest.param(
            lambda k: k / (1 - k),
            (1 / 11, 100 / 101),
            lambda C: C / (1 + C),
            marks=pytest.mark.slow,
        ),
    ],
)
def test_the_cost_may_be_any_function_of_the_parameter(cost, ends, inverse):
    costs = sf.whole_path(sf.soft_margin, *SMALL, COSTS).breakpoints
    path = sf.whole_path(with_the_cost(cost), *SMALL, {"k": ends})
    assert len(costs) > 2
    np.testing.assert_allclose(path.breakpoints, np.sort(inverse(costs)), 1e-9)
    np.testing.assert_allclose(np.sort(path.table["C"]), costs, 1e-9)
    assert path.at(np.mean(ends)).certificate.ok


def test_a_builder_may_set_a_shared_parameter():
    shared = cp.Parameter(nonneg=True)

    def cost(k):
        shared.value = k
        return shared

    path = sf.whole_path(with_the_cost(cost), *SMALL, {"k": (0.1, 100)})
    costs = sf.whole_path(sf.soft_margin, *SMALL, COSTS).breakpoints
    np.testing.assert_allclose(path.breakpoints, costs)


def test_an_authors_c_is_not_taken_for_the_usual_one():
    builder, *_ = PROBLEMS["no intercept"]
    table = sf.whole_path(builder, *SMALL, COSTS).table
    assert len(table)
    np.testing.assert_allclose(table["equivalent C"], table["C"] / 6)


@pytest.mark.parametrize(
    ("builder", "span", "params", "reason"),
    [
        (sf.svr, {"epsilon": (0.1, 1)}, {"lam": 1}, "does more than weight one term"),
        (sf.hinge_elastic_net, {"l1_ratio": (0.1, 0.9)}, {"lam": 1}, "does more than"),
        (sf.nu_svc, {"nu": (0.3, 0.5)}, {}, "ν sets its margin"),
        (sf.nu_svr, {"nu": (0.3, 0.5)}, {"C": 1}, "acts as ν does"),
        (sf.penalized, {"lam": (1, 2)}, {"loss": "logistic"}, "logistic"),
        (sf.penalized, {"lam": (1, 2)}, {"loss": "squared_hinge"}, "cannot be followed"),
        (sf.crammer_singer, COSTS, {}, "an f for each class"),
        (two_penalties, {"l1": (0, 1)}, {}, "vanishes"),
        (with_the_cost(lambda k: k, lambda k: k), {"k": (1, 2)}, {}, "does more than"),
        (with_the_cost(lambda k: k, lambda k: 1 + (2 < k < 4)), {"k": (1, 9)}, {}, "does more"),
        (with_the_cost(lambda k: 1), {"k": (1, 9)}, {}, "does not change"),
        (with_the_cost(lambda k: min(k, 5)), {"k": (1, 9)}, {}, "keep rising"),
        pytest.param(
            with_the_cost(lambda k: k * 100 ** (k > 0.2)),
            {"k": (0.1, 9)},
            {},
            "jumps at k = 0.2",
            marks=pytest.mark.slow,
        ),
    ],
)
def test_any_other_problem_is_sent_to_the_grid(builder, span, params, reason):
    with pytest.raises(sf.InputError, match=rf"{reason}.*sf\.path"):
        sf.whole_path(builder, *SMALL, span, **params)


def test_a_detector_is_sent_to_the_grid():
    with pytest.raises(sf.InputError, match=r"sf\.path"):
        sf.whole_path(sf.one_class, SMALL[0], {"nu": (0.2, 0.5)})


def test_a_problem_that_has_left_the_path_is_refused():
    factor = [1]
    path = sf.whole_path(with_the_cost(lambda k: factor[0] * k), *SMALL, {"k": (0.1, 1)})
    factor[0] = 100
    with pytest.raises(sf.InputError, match="off the path"):
        path.at(0.2)


@pytest.mark.parametrize(
    "span", [None, {}, {"C": 1}, {"C": (2, 1)}, {"C": (1, np.inf)}, {"C": [1, 2, 3]}, {"C": "12"}]
)
def test_the_range_is_two_numbers(span):
    with pytest.raises(sf.InputError, match=r'\{"C": \(0.1, 100\)\}'):
        sf.whole_path(sf.soft_margin, *SMALL, span)


@pytest.mark.parametrize("value", [0.09, 101, np.nan, "1", None])
def test_a_value_off_the_path_is_refused(wine, value):
    with pytest.raises(sf.InputError, match=r"runs from 0\.1 to 100"):
        wine.at(value)


def test_a_large_problem_is_refused():
    rows = np.arange(2001.0)
    with pytest.raises(sf.TooLargeError, match=r"2,000 points with a kernel.*sf\.path"):
        sf.whole_path(sf.svc_dual, rows, rows % 2, COSTS, kernel=sf.kernels.rbf(1))


def test_a_path_that_breaks_the_kkt_conditions_is_not_returned(monkeypatch):
    monkeypatch.setattr(homotopy.Basis, "update", lambda self, kink: True)
    with pytest.raises(sf.SVMFormsError, match=r"cannot be followed past.*sf\.path"):
        sf.whole_path(sf.soft_margin, *SMALL, COSTS)


@pytest.mark.parametrize("progress", [True, False])
def test_a_long_path_shows_its_progress(monkeypatch, capsys, progress):
    bar = module.tqdm
    monkeypatch.setattr(module, "tqdm", lambda **k: bar(**k | {"delay": 0, "mininterval": 0}))
    sf.whole_path(sf.soft_margin, *SMALL, COSTS, progress=progress)
    assert ("100%" in capsys.readouterr().err) == progress


def test_a_path_survives_pickling(wine):
    copy = pickle.loads(pickle.dumps(wine))
    assert copy.table.equals(wine.table)
    assert copy.at(2).objective == wine.at(2).objective


def test_the_plot_has_the_true_corners(wine):
    x, slope = sf.plot.path(wine).lines[0].get_data()
    assert set(wine.breakpoints) <= set(x)
    k = list(x).index(wine.breakpoints[28])
    assert slope[k] == pytest.approx(wine.at(x[k]).beta[0])
    lines = {line.get_label(): line for line in sf.plot.path(wine, show="alpha").lines}
    assert lines["row 23"].get_ydata()[k] == pytest.approx(wine.at(x[k]).alpha[23])
    with pytest.raises(sf.InputError, match="alpha"):
        sf.plot.path(wine, show="objective")


def test_the_axis_of_alpha_adds_no_corner(wine):
    axes = sf.plot.path(wine, show="alpha")
    alpha = np.geomspace(1e-7, axes.get_ylim()[1], 5000)
    slope = np.diff(axes.yaxis.get_transform().transform(alpha)) / np.diff(alpha)
    assert np.abs(np.diff(np.log(slope))).max() < 0.02


@pytest.mark.parametrize("problem", ["soft margin", "lasso", "radial regression"])
def test_a_few_pieces_with_ties_agree_with_fresh_fits(problem):
    arguments, params = seeded(problem, "grid", 1)
    path = sf.whole_path(*arguments, **params)
    check(path, *arguments[:3], params, PROBLEMS[problem][3], most=3)


@pytest.mark.slow
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("problem", PROBLEMS)
def test_every_piece_agrees_with_fresh_fits(problem, shape):
    cases = map(partial(seeded, problem, shape, most=8), range(SHAPES.index(shape), 99))
    arguments, params = next(filter(None, cases))
    check(sf.whole_path(*arguments, **params), *arguments[:3], params, PROBLEMS[problem][3])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("columns", "params", "most"),
    [([0, 1], {}, None), ([2, 3], {}, 20), ([0, 1], {"kernel": sf.kernels.rbf(1)}, 10)],
)
def test_the_iris_ties_are_ordinary(columns, params, most):
    flowers, species = (each[50:] for each in load_iris(return_X_y=True))
    arguments = sf.svc_dual, flowers[:, columns], species
    path = sf.whole_path(*arguments, {"C": (1e-3, 1e4)}, **params)
    check(path, *arguments, params, most=most)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_rows_that_are_all_but_tied_make_up_no_breakpoint(seed):
    rng = np.random.default_rng(seed)
    labels = rng.choice([-1, 1], 200)
    thirds = (rng.integers(0, 4, (200, 6)) / 3 + 0.3 * rng.random((200, 1)).round()).round(6)
    rows = np.column_stack([thirds, labels * rng.choice([-1, 1], 200, p=[0.25, 0.75])])
    path = sf.whole_path(sf.hinge_lasso, rows, labels, {"lam": (0.01, 300)})
    jumps = np.diff([piece.start.beta for piece in path.pieces], axis=0)
    assert np.abs(jumps).max(axis=1).min() > 1e-8


@pytest.mark.slow
def test_the_radial_path_of_the_breast_cancer_data_has_458_breakpoints():
    cells, diagnosis = load_breast_cancer(return_X_y=True)
    arguments, params = (sf.svc_dual, scale(cells), diagnosis), {"kernel": sf.kernels.rbf(1 / 30)}
    path = sf.whole_path(*arguments, COSTS, progress=False, **params)
    assert len(path.breakpoints) == 458
    check(path, *arguments, params, most=5)


def test_a_cross_validation_with_no_grid_has_no_curve():
    with pytest.raises(sf.InputError, match="no grid"):
        sf.plot.cross_validation(sf.cross_validate(sf.soft_margin, *SMALL, folds=2, C=1))
