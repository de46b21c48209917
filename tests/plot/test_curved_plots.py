"""Curved boundaries, regions, hulls and curves."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from bank import CROSSED, B, on_wine
from numpy.testing import assert_allclose

import svmforms as sf


def labelled(artists, label):
    return [artist for artist in artists if artist.get_label() == label]


@pytest.mark.parametrize(
    "options", [{"kernel": sf.kernels.rbf(0.5)}, {"basis": sf.bases.natural_spline(3)}]
)
def test_curves_are_level_sets_in_the_original_features(options):
    fit = on_wine(sf.svc_dual, C=1, **options).solve()
    ax = sf.plot.boundary(fit)
    curves = labelled(ax.collections, "boundary") + labelled(ax.collections, "margin")
    for curve, level in zip(curves, (0, -1, 1), strict=True):
        assert_allclose(fit.decision_function(curve.get_paths()[0].vertices), level, atol=1e-3)
    assert ax.get_xlabel() == "Proline"


def test_a_kernel_on_many_features_is_drawn_against_f():
    fit = on_wine(sf.svc_dual, None, C=1, kernel=sf.kernels.rbf(0.1)).solve()
    ax = sf.plot.boundary(fit)
    (rings,) = labelled(ax.collections, "support vector")
    assert_allclose(rings.get_offsets()[:, 0], fit.points["f"].iloc[fit.support])
    assert_allclose([line.get_xdata() for line in labelled(ax.lines, "margin")], [[-1, -1], [1, 1]])


def test_a_basis_that_ends_at_the_data_can_be_drawn():
    X, y = sf.datasets.overlapping()
    X = X - X.min(axis=0) + 1e-3
    assert labelled(
        sf.plot.boundary(sf.soft_margin(X, y, C=1, basis=np.log)).collections, "boundary"
    )
    assert labelled(
        sf.plot.tube(sf.svr(X[:, 0], X[:, 1], epsilon=1, lam=1, basis=np.log)).lines, "fit"
    )


def test_the_kernel_tube_follows_the_fit():
    fit = sf.svr_dual(
        *sf.datasets.noisy_curve(), C=5, epsilon=0.3, kernel=sf.kernels.rbf(1)
    ).solve()
    for line, shift in zip(labelled(sf.plot.tube(fit).lines, "tube"), (-0.3, 0.3), strict=True):
        assert_allclose(line.get_ydata(), fit.predict(line.get_xdata()) + shift)


@pytest.mark.parametrize("features", [["Flav"], ["Proline", "Alcohol"], None])
def test_each_class_gets_a_region(features):
    fit = sf.one_vs_one(
        sf.soft_margin, *sf.datasets.wine(features=features), C=1, standardize=True
    ).solve()
    ax = sf.plot.boundary(fit)
    assert sum(getattr(each, "filled", False) for each in ax.collections) == 3
    assert len(labelled(ax.collections, "support vector")[0].get_offsets()) == len(fit.support)
    assert len(sf.plot.side_by_side(fit, on_wine(sf.soft_margin, C=1)).axes) == 2


def test_hulls_join_their_nearest_points():
    ax = sf.plot.hulls(sf.soft_margin([[0, -1], [0, 1], [-1, 0], [3, 0]], [0, 0, 0, 1], C=1e-3))
    assert_allclose(
        labelled(ax.lines, "nearest points")[0].get_xydata(), [[0, 0], [3, 0]], atol=1e-12
    )
    assert "0.9174 apart" in sf.plot.hulls(on_wine(sf.closest_hulls, None)).get_title()


@pytest.mark.parametrize("data", [CROSSED, sf.datasets.overlapping(), ([0, 2, 1, 3], B[1])])
def test_overlapping_hulls_are_drawn_all_the_same(data):
    ax = sf.plot.hulls(*data)
    assert len(labelled(ax.patches, "hull")) == 2
    assert labelled(ax.patches, "overlap")


def test_the_path_and_the_scores_are_drawn_from_their_tables():
    X, y = sf.datasets.overlapping(30)
    grid = {"C": [0.01, 0.1, 1]}
    followed = sf.path(sf.soft_margin, X, y, grid)
    (line,) = labelled(sf.plot.path(followed).lines, "x2")
    assert_allclose(line.get_xydata(), followed.table[["C", "beta[x2]"]])
    tuned = sf.cross_validate(
        sf.svc_dual, X, y, grid | {"kernel": [sf.kernels.linear(), sf.kernels.rbf(1)]}, 3
    )
    ax = plt.subplots()[1]
    assert sf.plot.cross_validation(tuned, ax=ax) is ax
    assert_allclose(
        [bars[0].get_ydata().astype(float) for bars in ax.containers],
        tuned.table["accuracy"].to_numpy().reshape(3, 2).T,
    )


def test_the_losses_are_their_formulas():
    ax = sf.plot.losses(delta=0.5)
    m = ax.lines[0].get_xdata()
    rounded = np.where(abs(1 - m) <= 0.5, (1.5 - m) ** 2 / 2, np.maximum(1 - m, 0))
    expected = [np.maximum(1 - m, 0), np.maximum(1 - m, 0) ** 2, rounded, np.log1p(np.exp(-m))]
    assert_allclose([line.get_ydata() for line in ax.lines[:4]], expected, atol=1e-14)
    ax = sf.plot.losses(task="regression", epsilon=1)
    r = ax.lines[0].get_xdata()
    assert_allclose(
        [line.get_ydata() for line in ax.lines], [np.maximum(abs(r) - 1, 0), abs(r), r**2]
    )
