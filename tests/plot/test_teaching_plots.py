"""The plain scatter, the multipliers, the plane in space, and names of the user's choosing."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from bank import CROSSED, B, on_wine
from numpy.testing import assert_allclose

import svmforms as sf
from svmforms.plot import space


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_scatter_draws_each_class_and_solves_nothing():
    X, y = CROSSED
    ax = sf.plot.scatter(sf.hard_margin(X, y, positive=-1))  # It has no solution.
    assert legend(ax) == ["y = 1", "y = -1"]
    assert_allclose([each.get_offsets() for each in ax.collections], [X[y > 0], X[y < 0]])
    assert not ax.lines


@pytest.mark.parametrize("item", [B[0], sf.svr(*B, epsilon=0, lam=1)])
def test_scatter_needs_classes(item):
    with pytest.raises(sf.InputError, match="needs classes"):
        sf.plot.scatter(item)


@pytest.mark.parametrize(
    ("builder", "parameters"), [(sf.svc_dual, {"C": 0.5}), (sf.max_margin_budget, {"L": 12})]
)
def test_the_multipliers_make_a_step_at_the_margin(builder, parameters):
    fit = on_wine(builder, **parameters).solve()
    ax = sf.plot.multipliers(fit)
    margin, alpha = np.vstack([each.get_offsets() for each in ax.collections]).T
    bound = ax.lines[1].get_ydata()[0]
    assert bound == pytest.approx(fit.alpha.max())
    assert_allclose(alpha[margin < 1 - 1e-9], bound)
    assert not alpha[margin > 1 + 1e-9].any()
    between = (alpha > 0) & (alpha < 0.999 * bound)
    assert between.any()
    assert_allclose(margin[between], 1)


def test_no_bound_is_drawn_where_there_is_none():
    for form in sf.hard_margin(*B), on_wine(sf.penalized, loss="squared_hinge", lam=1):
        assert [line.get_label() for line in sf.plot.multipliers(form).lines] == ["margin"]


def test_the_plane_in_space_is_where_f_is_zero(monkeypatch):
    drawn, sheet = [], space.Poly3DCollection
    monkeypatch.setattr(
        space, "Poly3DCollection", lambda shapes, **look: drawn.extend(shapes) or sheet(shapes)
    )
    fit = on_wine(sf.soft_margin, ["Proline", "Alcohol", "Ash"], C=1).solve()
    ax = sf.plot.boundary_3d(fit)
    (corners,) = drawn
    assert_allclose(fit.decision_function(corners), 0, atol=1e-12)
    # Each corner is on an edge of the frame, and shares a face with the next.
    limits = np.array([ax.get_xlim(), ax.get_ylim(), ax.get_zlim()]).T
    faces = np.isclose(corners[:, None], limits).reshape(len(corners), 6)
    assert (faces.sum(axis=1) == 2).all()
    assert (faces & np.roll(faces, 1, axis=0)).any(axis=1).all()


def test_a_fit_with_no_plane_is_still_drawn_in_space():
    X = np.column_stack([CROSSED[0], np.ones(4)])
    assert "hyperplane" not in legend(sf.plot.boundary_3d(sf.soft_margin(X, CROSSED[1], C=1)))


def test_space_needs_three_coefficients_and_three_axes():
    with pytest.raises(sf.InputError, match="three features"):
        sf.plot.boundary_3d(sf.hard_margin(*B))
    form = sf.hard_margin(*B, basis=lambda X: np.column_stack([X, X[:, 0] ** 2]))
    with pytest.raises(sf.InputError, match="projection"):
        sf.plot.boundary_3d(form, ax=plt.subplots()[1])


def test_labels_replace_the_names_and_keep_the_facts():
    forms = sf.hard_margin(*B), sf.hard_margin(*CROSSED)
    figure = sf.plot.side_by_side(*forms, labels=["apart", "crossed"])
    titles = [ax.get_title() for ax in figure.axes]
    assert titles == ["apart\nM = 1.414, 2 support vectors", "crossed\nno solution"]
    assert legend(sf.plot.overlay(forms[0], labels=["widest"]))[-1] == "widest"


@pytest.mark.parametrize("labels", [["one"], ["same", "same"], "ab"])
def test_each_fit_needs_a_label_of_its_own(labels):
    with pytest.raises(sf.InputError, match="a list of 2"):
        sf.plot.overlay(sf.hard_margin(*B), sf.max_margin(*B), labels=labels)
