"""The explorer without a browser: its fits, its picture, its words and its input checks."""

import base64
import io
import json
import re
import subprocess
import sys

import cvxpy as cp
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import svmforms as sf
from svmforms.explore import Explorer, panels, widget

FOUR = [[0, 0], [0, 4], [4, 2], [6, 5]], ["no", "no", "yes", "yes"]
MIXED = sf.datasets.overlapping(24)


def wine():
    return sf.datasets.wine(classes=[1, 2], features=["Proline", "Alcohol"])


def act(explorer, *gestures):
    """Do as the browser does, and return the one reply as the browser would read it."""
    replies = []
    explorer.send = replies.append
    data = {"method": "custom", "content": {"ticket": "t", "gestures": list(gestures)}}
    explorer.comm.handle_msg({"content": {"data": data}, "buffers": []})
    (reply,) = replies
    return json.loads(json.dumps(reply, allow_nan=False))


def lines_of(explorer, shape, panel=0):
    """Return the corners of each line of a shape, in the user's units."""
    picture = act(explorer)["picture"]
    low, size = (np.array([axis[part] for axis in picture["axes"]]) for part in ("low", "size"))
    return [
        low + size * np.array([corner.split(",") for corner in line.split()], float)
        for line in picture["panels"][panel]["shapes"][shape].split("M")[1:]
    ]


@pytest.mark.parametrize(
    ("data", "names"),
    [
        (sf.datasets.separable(), ["hard_margin", "slack_budget", "soft_margin"]),
        (MIXED, ["slack_budget", "soft_margin", "svc_dual"]),
        (sf.datasets.rings(40), ["soft_margin", "svc_dual"]),
    ],
)
def test_the_default_panels_all_have_a_solution(data, names):
    explorer = sf.explore(*data)
    assert isinstance(explorer, Explorer)
    assert [fit.name for fit in explorer.fits] == names
    assert not any(explorer.messages)


@pytest.mark.parametrize("scale", [1e-5, 1e6])
@pytest.mark.parametrize("builders", [(), (sf.hinge_ridge, sf.hinge_lasso)])
def test_the_default_parameters_give_the_same_classifiers_in_any_units(scale, builders):
    X, y = MIXED
    plain, scaled = sf.explore(X, y, *builders), sf.explore(X * scale, y, *builders)
    for one, other in zip(plain.fits, scaled.fits, strict=True):
        assert other.decision_function(X * scale) == pytest.approx(one.decision_function(X))


def test_uneven_features_are_standardised_unless_the_user_says_not():
    X, y = wine()
    explorer = sf.explore(X, y, sf.soft_margin, positive=1)
    assert explorer.fits[0].beta == pytest.approx([1.8765, 1.2802], abs=1e-4)
    assert "standardised" in act(explorer)["picture"]["status"]
    raw = sf.explore(X, y, sf.soft_margin, C=1, standardize=False)
    assert raw.fits[0].beta == pytest.approx(sf.soft_margin(X, y, C=1).solve().beta)


def test_moving_a_point_outside_the_margin_changes_nothing_even_when_standardised():
    X, y = wine()
    explorer = sf.explore(X, y, sf.soft_margin, standardize=True)
    before = explorer.fits[0].decision_function(X)
    explorer.move(X["Proline"].argmax(), [1200, 14.9])
    assert explorer.X["Proline"].max() < X["Proline"].max()
    assert explorer.fits[0].decision_function(X) == pytest.approx(before)


@pytest.mark.parametrize(
    "name",
    [
        "closest_hulls", "hard_margin", "hinge_elastic_net", "hinge_lasso", "hinge_ridge",
        "max_margin", "max_margin_budget", "penalized", "perceptron", "slack_budget",
        "soft_margin", "svc_dual", "weighted_soft_margin",
    ],
)  # fmt: skip
def test_every_classifier_hands_back_the_fit_of_the_edited_data(name):
    builder = getattr(sf, name)
    explorer = sf.explore(*FOUR, builder)
    explorer.move(2, [3, 1])
    explorer.add([5, 6], "no")
    explorer.relabel(4)
    explorer.delete(3)
    X, y = [[0, 0], [0, 4], [3, 1], [5, 6]], FOUR[1]
    assert (explorer.X.tolist(), explorer.y.tolist()) == (X, y)
    fit = explorer.fits[0]
    assert fit.objective == pytest.approx(builder(X, y, **fit.parameters).solve().objective)
    assert explorer.formulations[0].problem.value == pytest.approx(fit.objective)
    assert act(explorer)["picture"]["panels"][0]["shapes"]["boundary"]


def test_the_users_data_are_never_changed_and_come_back_with_their_names():
    X, y = wine()
    explorer = sf.explore(X, y, sf.soft_margin)
    explorer.move(0, [500, 12])
    explorer.relabel(1)
    explorer.add(X.iloc[5], 2)
    pd.testing.assert_frame_equal(X, wine()[0])
    pd.testing.assert_series_equal(y, wine()[1])
    assert (list(explorer.X), explorer.y.name) == (["Proline", "Alcohol"], y.name)
    assert explorer.X.iloc[-1].tolist() == X.iloc[5].tolist()

    array = np.array(FOUR[0], float)
    explorer = sf.explore(array, FOUR[1])
    explorer.X[0] = array[0] = 9
    assert explorer.X.tolist() == FOUR[0]


def test_a_keyword_reaches_every_builder_that_takes_it_and_gamma_slides():
    X, y = MIXED
    explorer = sf.explore(X, y, sf.soft_margin, sf.svc_dual, C=2, kernel=sf.kernels.rbf(1))
    explorer.update(C=5, gamma=3)
    assert explorer.parameters == {"C": 5, "gamma": 3}
    wanted = sf.soft_margin(X, y, C=5), sf.svc_dual(X, y, C=5, kernel=sf.kernels.rbf(3))
    for fit, form in zip(explorer.fits, wanted, strict=True):
        assert fit.objective == pytest.approx(form.solve().objective)


def test_formulations_bring_their_own_settings_and_get_sliders_of_their_own():
    X, y = MIXED
    shared = {"standardize": True, "positive": -1}
    forms = [
        sf.soft_margin(X, y, C=0.1, **shared),
        sf.soft_margin(X, y, C=10, basis=sf.bases.polynomial(2), **shared),
        sf.svc_dual(X, y, C=10, kernel=sf.kernels.polynomial(3), **shared),
    ]
    explorer = sf.explore(X, y, forms)
    assert explorer.parameters == {"C": 0.1, "C_2": 10, "gamma": 1, "degree": 3}
    for fit, form in zip(explorer.fits, forms, strict=True):
        assert fit.decision_function(X) == pytest.approx(form.solve().decision_function(X))
    explorer.update(C_2=7, degree=2)
    assert [fit.parameters["C"] for fit in explorer.fits] == [0.1, 7, 7]
    assert explorer.fits[2].parameters["kernel"].degree == 2


def test_an_edit_holds_as_the_points_change():
    def edited(X, y):
        return sf.soft_margin(X, y, C=1).subject_to(lambda v: [v.beta[0] == 2 * v.beta[1]])

    per_point = sf.soft_margin(*FOUR, C=1).subject_to(lambda v: [v.e <= np.ones(4)])
    explorer = sf.explore(*FOUR, edited(*FOUR), per_point)
    explorer.add([2, 0], "yes")
    assert explorer.fits[0].beta == pytest.approx(edited(explorer.X, explorer.y).solve().beta)
    assert "Go back to those 4 points" in explorer.messages[1]
    explorer.delete(0)  # There are four again, but each bound would fall on another point.
    assert explorer.fits[1] is None
    explorer.reset()
    assert explorer.fits[1].beta == pytest.approx(per_point.solve().beta)


def test_a_weight_stays_with_its_point():
    explorer = sf.explore(*FOUR, sf.weighted_soft_margin, weights=[2, 3, 4, 5])
    explorer.delete(0)
    explorer.add([1, 1], "no")
    assert explorer.fits[0].parameters["weights"].tolist() == [3, 4, 5, 1]


@sf.classifier
def fussy(X, y, *, weight=2.0, rows=4):
    if len(y) > rows:
        raise RuntimeError("too many rows")
    beta0, beta = cp.Variable(name="beta0"), cp.Variable(2, name="beta")
    loss = cp.sum(cp.pos(1 - cp.multiply(y, beta0 + X @ beta)))
    return cp.Problem(cp.Minimize(cp.sum_squares(beta) + weight * loss))


def test_a_students_builder_gets_sliders_and_fails_only_in_its_own_panel():
    explorer = sf.explore(*FOUR, fussy, sf.soft_margin)
    assert explorer.fits[0].beta == pytest.approx(explorer.fits[1].beta)
    explorer.add([1, 1], "no")
    assert explorer.messages == ("The builder failed. RuntimeError: too many rows", "")
    stops = {each["name"]: each["stops"] for each in act(explorer)["picture"]["sliders"]}
    assert (stops["rows"][:3], stops["weight"][0]) == ([1, 2, 3], 0.002)
    act(explorer, {"kind": "slide", "name": "rows", "value": 5})
    assert explorer.messages == ("", "")


def test_the_panels_say_when_separation_and_the_budget_fail():
    explorer = sf.explore(*FOUR, L=0.5)
    explorer.add([1, 2], "yes")
    explorer.add([2, 2], "no")
    picture = act(explorer)["picture"]
    headlines = [panel["headline"] for panel in picture["panels"]]
    assert headlines == ["Not separable", "The budget has run out", ""]
    assert [fit is None for fit in explorer.fits] == [True, True, False]
    lowest, highest = picture["sliders"][0]["usable"]
    assert f"the least total slack is {lowest:.4g}" in picture["status"]
    for L, headline in [(lowest * 0.999, "run out"), (lowest, ""), (highest, "too large")]:
        explorer.update(L=L)
        assert explorer.messages[1].split(".")[0].endswith(headline)
        assert (explorer.fits[1] is None) == bool(headline)


@pytest.mark.parametrize("scale", [1e-8, 1, 1e8])
def test_the_usable_part_of_the_budgets_track_is_the_solvers_own_range(scale):
    X, y = MIXED[0][3:] * scale + 100 * scale, MIXED[1][3:]
    with pytest.raises(sf.BudgetError) as refusal:
        sf.slack_budget(X, y, L=0).solve()
    usable = act(sf.explore(X, y, sf.slack_budget))["picture"]["sliders"][0]["usable"]
    assert usable == pytest.approx([refusal.value.lowest, refusal.value.highest], rel=1e-9)


def test_a_very_thin_margin_still_counts_as_separable():
    explorer = sf.explore([[0, 0], [2, 2], [1, 1 - 1e-10], [2, 0]], [0, 0, 1, 1], sf.hard_margin)
    assert "A line separates" in repr(explorer)


def test_the_explorer_outlives_one_class_and_no_points():
    explorer = sf.explore(*FOUR)
    act(explorer, {"kind": "relabel", "key": 0}, {"kind": "delete", "key": 1})
    assert explorer.messages[0].startswith("Only one class is left. Add a point with y = no")
    reply = act(explorer, *({"kind": "delete", "key": key} for key in range(4)))
    assert reply["picture"]["panels"][0]["headline"] == "No points are left"
    act(explorer, *({"kind": "add", "side": side, "place": [side, 0.5]} for side in (0, 1)))
    assert explorer.fits[0].predict([[0, 0], [6, 0]]).tolist() == ["no", "yes"]


def test_an_uncertified_fit_is_drawn_and_says_so_without_a_warning():
    explorer = sf.explore(*MIXED, sf.svc_dual, kernel=sf.kernels.sigmoid(1), indefinite="local")
    panel = act(explorer)["picture"]["panels"][0]
    assert panel["headline"] == "Not certified"
    assert panel["shapes"]["boundary"]
    assert "indefinite" in sf.explore(*MIXED, kernel=sf.kernels.sigmoid(1)).messages[2]


def test_a_gesture_finds_its_point_after_earlier_rows_have_gone():
    explorer = sf.explore(*FOUR, sf.soft_margin)
    place = act(explorer)["picture"]["places"][1]
    gone = {"kind": "move", "key": 0, "place": [0, 0]}
    act(explorer, {"kind": "delete", "key": 0}, {"kind": "move", "key": 2, "place": place}, gone)
    assert explorer.X == pytest.approx(np.array([[0, 4], [0, 4], [6, 5]]), abs=1e-3)


def test_undo_takes_back_a_whole_drag_and_a_reset():
    explorer = sf.explore(*FOUR, sf.soft_margin)
    moves = [{"kind": "move", "key": 2, "place": [u, 0.5]} for u in (0.6, 0.7)]
    act(explorer, {"kind": "grab", "key": 2}, *moves, {"kind": "slide", "name": "C", "value": 9})
    dragged = explorer.X.tolist()
    act(explorer, {"kind": "reset"})
    assert (explorer.X.tolist(), explorer.parameters) == (FOUR[0], {"C": 1})
    act(explorer, {"kind": "undo"})
    assert explorer.X.tolist() == dragged != FOUR[0]
    assert not act(explorer, {"kind": "undo"})["picture"]["canUndo"]
    assert explorer.X.tolist() == FOUR[0]


def test_a_batch_is_solved_once_and_only_where_it_matters(monkeypatch):
    explorer = sf.explore(*FOUR)
    act(explorer)
    solved, solve = [], panels.solve
    monkeypatch.setattr(panels, "solve", lambda form, near: solved.append(form.name) or solve(form))
    act(explorer, *({"kind": "slide", "name": "C", "value": C} for C in (2, 3, 4)))
    assert solved == ["soft_margin"]


def test_a_value_typed_out_of_range_is_refused_in_words():
    explorer = sf.explore(*FOUR, sf.soft_margin)
    assert "out of range" in act(explorer, {"kind": "slide", "name": "C", "value": 0})["refusal"]
    assert explorer.parameters == {"C": 1}


@pytest.mark.parametrize("builder", [sf.soft_margin, sf.max_margin_budget])
def test_the_lines_lie_where_f_says_and_slack_meets_its_margin_squarely(builder):
    X, y = wine()
    explorer = sf.explore(X, y, builder, standardize=True)
    fit = explorer.fits[0]

    def f(points):  # scaled so that the margins are at ±1
        return fit.decision_function(points) / (fit.margin * np.linalg.norm(fit.beta))

    assert f(lines_of(explorer, "boundary")[0]) == pytest.approx([0, 0], abs=2e-3)
    assert f(np.vstack(lines_of(explorer, "margins"))) == pytest.approx([-1, -1, 1, 1], abs=2e-3)
    slack = np.array(lines_of(explorer, "slack"))
    assert slack[:, 0] == pytest.approx(X.to_numpy()[fit.slack > 0], rel=1e-3)
    assert f(slack[:, 1]) == pytest.approx(np.where(y == 2, 1, -1)[fit.slack > 0], abs=2e-3)

    size = [axis["size"] for axis in act(explorer)["picture"]["axes"]]  # A panel is square.
    along = np.diff(lines_of(explorer, "boundary")[0], axis=0)[0] / size
    assert (slack[:, 1] - slack[:, 0]) / size @ along == pytest.approx(0, abs=5e-4)


def test_a_curved_band_is_the_ring_between_the_margins():
    explorer = sf.explore(*sf.datasets.rings(40), sf.hard_margin, basis=lambda X: X**2)
    f = explorer.fits[0].decision_function
    assert f(lines_of(explorer, "boundary")[0]) == pytest.approx(0, abs=0.01)
    levels = [np.unique(f(edge).round(1)).tolist() for edge in lines_of(explorer, "band")]
    assert sorted(levels) == [[-1], [1]]


def test_a_basis_need_not_be_defined_across_the_whole_frame():
    explorer = sf.explore(np.array(FOUR[0]) + 0.1, FOUR[1], sf.soft_margin, basis=np.log)
    assert lines_of(explorer, "boundary")[0].min() > 0
    with np.errstate(invalid="ignore"):
        explorer.move(0, [-1, -1])
        assert explorer.messages[0].startswith("No solution")


def test_the_frame_stays_put_until_a_point_leaves_it():
    explorer = sf.explore(*FOUR, sf.soft_margin)
    axes = act(explorer)["picture"]["axes"]
    assert act(explorer, {"kind": "move", "key": 3, "place": [1, 1]})["picture"]["axes"] == axes
    for axis in axes:
        for place, text in axis["ticks"]:
            assert float(text.replace("−", "-")) == pytest.approx(
                axis["low"] + place * axis["size"]
            )
    replies = []
    explorer.send = replies.append
    explorer.add([100, -50], "yes")
    assert np.abs(np.array(replies[0]["picture"]["places"]) - 0.5).max() < 0.5


def test_showing_it_gives_the_widget_and_a_small_still_picture(monkeypatch):
    outputs = []
    monkeypatch.setattr(widget, "display", lambda output, **_: outputs.append(output))
    X = pd.DataFrame(FOUR[0], columns=[r"$\oops$", "<b>"])
    explorer = sf.explore(X, ["$^$", "$^$", '"><i>', '"><i>'], sf.soft_margin, sf.slack_budget, L=9)
    explorer._ipython_display_()
    live, still = outputs
    assert live["application/vnd.jupyter.widget-view+json"]["model_id"] == explorer.model_id
    assert act(explorer)["still"] in still["text/html"]
    assert len(json.dumps(still)) < 60_000
    pixels = np.array(Image.open(io.BytesIO(base64.b64decode(still["image/png"]))).convert("RGB"))
    for half in np.array_split(pixels.astype(int), 2, axis=1):  # Each has orange points.
        assert (half[..., 0] - half[..., 2] > 120).any()
    assert not plt.get_fignums()
    # The bare picture has its caption in it, below the one that the HTML holds.
    in_html = Image.open(
        io.BytesIO(base64.b64decode(still["text/html"].split("base64,")[1].split('"')[0]))
    )
    assert pixels[in_html.height :].min() < 100


@pytest.mark.parametrize(
    ("arguments", "keywords", "words"),
    [
        (sf.datasets.wine(classes=[1, 2]), {}, "X has 13. Choose two, as in X[["),
        (([0, 1], [0, 1]), {}, "X has 1. Add a second column"),
        ((FOUR[0], [0, 1, 2, 2]), {}, "3 classes (0, 1, 2), but the explorer separates two"),
        ((FOUR[0], [1] * 4), {}, "only one class"),
        (([[0, np.nan], [1, 1]], [0, 1]), {}, "missing value"),
        (sf.datasets.overlapping(2001), {}, "Pass a sample"),
        ((sf.hard_margin(*FOUR), sf.max_margin(*FOUR)), {}, "The data come first"),
        ((*FOUR, sf.svr), {}, "svr is a regression"),
        ((*FOUR, sf.penalized), {"loss": "squared"}, "penalized is a regression"),
        ((*FOUR, "soft_margin"), {}, "A str cannot fill a panel"),
        ((*FOUR, [sf.soft_margin] * 7), {}, "at most 6"),
        ((*FOUR, sf.hard_margin(*FOUR)), {"standardize": True}, "the same standardize="),
        (FOUR, {"C": -1}, "C = -1 is out of range"),
        (FOUR, {"lam": 1}, "No builder here takes lam"),
        (FOUR, {"gamma": 1}, "kernel=sf.kernels.rbf(gamma=1)"),
        (FOUR, {"positive": "maybe"}, "not a label"),
        (FOUR, {"standardize": "yes"}, "True or False"),
    ],
)
def test_a_bad_call_names_its_cause_and_remedy(arguments, keywords, words):
    with pytest.raises(sf.InputError, match=re.escape(words)):
        sf.explore(*arguments, **keywords)


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda explorer: explorer.delete(4), "from 0 to 3"),
        (lambda explorer: explorer.relabel(1.5), "no row 1.5"),
        (lambda explorer: explorer.move(0, [1, np.inf]), "two finite numbers"),
        (lambda explorer: explorer.move(0, [[1, 2], [3, 4]]), "2 points"),
        (lambda explorer: explorer.add([1, 2], "maybe"), "Choose 'no' or 'yes'"),
        (lambda explorer: explorer.update(C=5, lam=1), "Choose from 'C'"),
        (lambda explorer: explorer.update(C="5"), "not a number"),
    ],
)
def test_a_bad_edit_is_refused_and_changes_nothing(edit, words):
    explorer = sf.explore(*FOUR, sf.soft_margin)
    with pytest.raises(sf.InputError, match=words):
        edit(explorer)
    assert (explorer.X.tolist(), explorer.parameters) == (FOUR[0], {"C": 1})


def test_without_anywidget_the_error_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "anywidget", None)
    with pytest.raises(ModuleNotFoundError, match="pip install anywidget"):
        sf.explore(*FOUR)


def test_the_name_is_a_function_that_costs_nothing_until_it_is_called():
    code = """
import sys, svmforms as sf
assert not {"anywidget", "matplotlib", "pandas", "sklearn"} & set(sys.modules)
import svmforms.explore.points
assert callable(sf.explore) and "explore" in sf.__all__
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_slider_of_nu_shows_its_range_and_the_panel_says_when_it_is_left():
    X, y = (each[20:] for each in sf.datasets.overlapping(60, distance=3, seed=4))
    explorer = sf.explore(X, y, sf.nu_svc, sf.nu_svc_dual)
    picture = act(explorer)["picture"]
    (slider,) = picture["sliders"]
    with pytest.raises(sf.BudgetError) as caught:
        sf.nu_svc(X, y, nu=1).solve()
    assert slider["usable"] == pytest.approx([caught.value.lowest, 0.5])
    assert (slider["label"], slider["stops"][-1]) == ("ν", 1)
    assert f"ν = {slider['value']:g}" in picture["panels"][0]["fit"]["notes"][1]
    assert sf.compare(*explorer.fits).same_classifier
    for nu, words in (0.01, "ν is too small"), (0.5, "ν is too large"):
        explorer.update(nu=nu)
        assert all(message.startswith(words) for message in explorer.messages)


@pytest.mark.parametrize("builder", [sf.one_class, sf.crammer_singer])
def test_a_problem_of_another_kind_is_sent_to_the_plots(builder):
    with pytest.raises(sf.InputError, match=r"sf\.plot\.boundary"):
        sf.explore(*MIXED, builder)


def test_the_axes_go_back_with_undo_and_once_the_far_point_has_gone():
    explorer = sf.explore(*FOUR, sf.soft_margin)
    axes = act(explorer)["picture"]["axes"]
    explorer.move(0, [100, 100])
    wide = act(explorer)["picture"]["axes"]
    assert act(explorer, {"kind": "undo"})["picture"]["axes"] == axes != wide
    assert act(explorer, {"kind": "redo"})["picture"]["axes"] == wide
    assert act(explorer, {"kind": "delete", "key": 0})["picture"]["axes"] == axes
    assert not act(explorer, {"kind": "undo"}, {"kind": "relabel", "key": 1})["picture"]["canRedo"]


def test_the_classes_look_as_they_do_in_the_plots():
    X, y = wine()
    legend = sf.plot.scatter(sf.soft_margin(X, y, C=1, positive=1)).get_legend()
    picture = act(sf.explore(X, y, sf.soft_margin, positive=1))["picture"]
    assert picture["colours"] == [handle.get_color() for handle in legend.legend_handles]
    assert [len(corners) for corners in picture["markers"]] == [4, 3]  # a square, a triangle
    with sf.plot.class_order(["maybe", "yes", "no"]):
        explorer = sf.explore(*FOUR, sf.soft_margin)
    assert act(explorer)["picture"]["colours"] == picture["colours"]


def test_python_shows_and_hides_the_multipliers():
    explorer = sf.explore(*FOUR, sf.hard_margin, sf.soft_margin)
    explorer.show_multipliers()
    reply = act(explorer, {"kind": "multipliers", "panel": 0, "on": False})
    assert [panel["showsMultipliers"] for panel in reply["picture"]["panels"]] == [False, True]
    explorer.show_multipliers(False)
    assert not any(panel["showsMultipliers"] for panel in act(explorer)["picture"]["panels"])
