"""With annotate=True a picture can be read off by hand."""

import numpy as np
import pytest

import svmforms as sf

X, y = [[0, 0], [2, 2], [3, 5], [0, 0]], [-1, 1, 1, -1]


def words(ax):
    return {text.get_text(): text for text in ax.texts}


def test_the_points_are_numbered_from_1_on_unit_squares():
    ax = sf.plot.scatter(X, y, annotate=True)
    places = {name: text.xy for name, text in words(ax).items()}
    assert places == {"1, 4": (0, 0), "2": (2, 2), "3": (3, 5)}
    for axis in ax.xaxis, ax.yaxis:
        assert set(np.diff(axis.get_ticklocs())) == {1}
        assert axis.get_gridlines()[0].get_visible()


@pytest.mark.parametrize(("scale", "name"), [(1, "β"), (50, "β (not to scale)")])
def test_the_arrow_is_beta_and_starts_on_the_hyperplane(scale, name):
    fit = sf.hard_margin(scale * np.array(X), y).solve()
    drawn = words(sf.plot.boundary(fit, annotate=True))
    tail, tip = drawn[""].xyann, drawn[""].xy
    assert name in drawn
    assert fit.decision_function([tail]) == pytest.approx(0, abs=1e-12)
    ratio = np.subtract(tip, tail) / fit.beta
    assert ratio == pytest.approx([1, 1] if scale == 1 else [abs(ratio[0])] * 2)


@pytest.mark.slow
def test_a_fit_with_no_hyperplane_gets_numbers_and_no_arrow():
    corners = sf.datasets.xor(4, noise=0)
    for form in (
        sf.svc_dual(*corners, C=1, kernel=sf.kernels.polynomial(2)),
        sf.soft_margin(*corners, C=1),
        sf.one_vs_one(sf.hard_margin, corners[0], [0, 1, 2, 2]),
    ):
        assert set(words(sf.plot.boundary(form, annotate=True))) == set("1234")
