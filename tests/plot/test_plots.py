"""What is drawn is where the mathematics says."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from bank import CROSSED, SQUARE, B, on_wine
from numpy.testing import assert_allclose

import svmforms as sf


def lines(ax, label):
    return [line.get_xydata() for line in ax.lines if line.get_label() == label]


def marks(ax, label):
    return np.vstack([each.get_offsets() for each in ax.collections if each.get_label() == label])


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


@pytest.mark.parametrize(
    ("builder", "parameters"), [(sf.soft_margin, {"C": 1}), (sf.max_margin_budget, {"L": 12})]
)
def test_lines_are_level_sets_and_slack_meets_them_at_right_angles_on_screen(builder, parameters):
    X, _ = sf.datasets.wine([1, 2], ["Proline", "Alcohol"])
    fit = on_wine(builder, **parameters).solve()
    ax = sf.plot.boundary(fit)
    level = fit.margin * np.linalg.norm(fit.beta)
    (middle,), (low, high) = lines(ax, "hyperplane"), lines(ax, "margin")
    f = [fit.decision_function(line) / level for line in (low, middle, high)]
    assert_allclose(f, [[-1, -1], [0, 0], [1, 1]], atol=1e-12)
    assert_allclose(marks(ax, "support vector"), X.iloc[fit.support])
    for role, count in fit.points["role"].value_counts().items():
        assert len(marks(ax, role)) == count

    ax.figure.canvas.draw()
    (along,) = np.diff(ax.transData.transform(middle), axis=0)
    segments = next(each for each in ax.collections if each.get_label() == "slack").get_segments()
    assert len(segments) == np.count_nonzero(fit.slack)
    for segment in segments:
        (across,) = np.diff(ax.transData.transform(segment), axis=0)
        assert abs(along @ across) <= 1e-6 * np.linalg.norm(along) * np.linalg.norm(across)
        assert abs(fit.decision_function(segment)[1]) == pytest.approx(level)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("Proline", "Alcohol")
    assert {"Class = 1", "on margin", "inside margin", "misclassified", "slack"} <= set(legend(ax))


@pytest.mark.parametrize("builder", [sf.hard_margin, sf.max_margin])
@pytest.mark.parametrize("X", [SQUARE[0], SQUARE[0][:, 0]])
def test_a_vertical_boundary_and_a_single_feature_are_drawn(builder, X):
    ax = sf.plot.boundary(builder(X, SQUARE[1]))
    drawn = [line[:, 0] for line in lines(ax, "hyperplane") + lines(ax, "margin")]
    assert_allclose(drawn, [[1, 1], [0, 0], [2, 2]], atol=1e-12)


def test_projected_points_keep_their_distance_from_the_hyperplane():
    fit = on_wine(sf.soft_margin, None, C=0.1).solve()
    ax = sf.plot.boundary(fit)
    distances = fit.points["f"].iloc[fit.support] * fit.margin
    assert_allclose(marks(ax, "support vector")[:, 0], distances, atol=1e-12)
    assert_allclose(
        [line[:, 0] for line in lines(ax, "margin")], fit.margin * np.array([[-1, -1], [1, 1]])
    )
    assert ax.get_aspect() == 1


def test_a_fit_with_no_hyperplane_says_so():
    ax = sf.plot.boundary(sf.soft_margin(*CROSSED, C=1))
    assert "no hyperplane" in ax.get_title()
    assert not ax.lines


@pytest.mark.parametrize("features", [["lstat"], ["lstat", "rm"]])
def test_the_tube_is_in_the_users_units(features):
    X, y = sf.datasets.boston(features)
    ax = sf.plot.tube(sf.svr(X, y, epsilon=0.5, lam=1, standardize=True))
    (middle,), (low, high) = lines(ax, "fit"), lines(ax, "tube")
    assert_allclose([high[:, 1] - middle[:, 1], middle[:, 1] - low[:, 1]], 0.5 * y.std())
    x, height = marks(ax, "on tube").T
    assert_allclose(abs(height - np.interp(x, *middle.T)), 0.5 * y.std())


def test_side_by_side_gives_a_failure_its_own_panel():
    figure = sf.plot.side_by_side(on_wine(sf.hard_margin), on_wine(sf.soft_margin, C=1))
    assert ["no solution" in ax.get_title() for ax in figure.axes] == [True, False]


def test_overlay_draws_each_boundary_in_the_users_units():
    X, y = sf.datasets.one_outlier()
    fits = [
        sf.hard_margin(X, y).solve(),
        sf.soft_margin(X[:-1], y[:-1], C=1, standardize=True).solve(),
    ]
    for fit, line in zip(fits, sf.plot.overlay(*fits).lines, strict=True):
        assert_allclose(fit.decision_function(line.get_xydata()), 0, atol=1e-10)


def test_an_overlay_in_many_dimensions_admits_what_it_cannot_show():
    forms = [on_wine(sf.hinge_lasso, None, lam=lam) for lam in (1, 10, 30)]
    assert not any("cuts" in entry for entry in legend(sf.plot.overlay(*forms[:2])))
    assert sum("cuts" in entry for entry in legend(sf.plot.overlay(*forms))) == 2


def test_bars_are_the_coefficients():
    fit = on_wine(sf.hinge_lasso, None, lam=10).solve()
    ax = sf.plot.coefficients(fit)
    assert_allclose([bar.get_width() for bar in ax.patches], fit.beta)
    assert "exactly 0" in legend(ax)


def test_plots_keep_names_as_text_use_the_given_axes_and_change_no_setting():
    before = dict(plt.rcParams)
    X, y = pd.DataFrame(B[0], columns=[r"$\no$", "$_$"]), ["$^$", "$^$", "_b", "_b"]
    form, single = sf.hard_margin(X, y), sf.hard_margin(X.iloc[:, 0], y)
    regressor = sf.svr(X.iloc[:, 0], X.iloc[:, 1], epsilon=0.1, lam=1)
    figure, axes = plt.subplots(2, 3)
    jobs = [
        ("boundary", form),
        ("boundary", single),
        ("overlay", form),
        ("coefficients", form),
        ("tube", regressor),
        ("overlay", regressor),
    ]
    for ax, (name, item) in zip(axes.flat, jobs, strict=True):
        assert getattr(sf.plot, name)(item, ax=ax) is ax
    assert plt.get_fignums() == [figure.number]
    figure.canvas.draw()  # fails if a name is read as mathematics
    sf.plot.side_by_side(form, single).canvas.draw()
    assert dict(plt.rcParams) == before


def test_the_wrong_kind_of_plot_names_the_right_one():
    with pytest.raises(sf.InputError, match=r"sf\.plot\.boundary"):
        sf.plot.tube(sf.hard_margin(*B))
