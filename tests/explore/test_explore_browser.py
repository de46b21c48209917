"""The explorer in real Jupyter, in each front end, under a real mouse and real keys."""

import itertools
import re
import time

import numpy as np
import pytest
from jupyter_page import FRONT_ENDS, ROOMY, open_notebook
from matplotlib.colors import to_rgb
from PIL import Image

import svmforms as sf

pytestmark = pytest.mark.browser

FIVE = [[0, 0], [0, 4], [4, 2], [6, 5], [-2, 2]]
SET_UP = f"""
import pandas as pd
X = pd.DataFrame({FIVE}, columns=["<b>wide</b>", "$x$"])
y = ["<i>no</i>", "<i>no</i>", "yes", "yes", "<i>no</i>"]"""
STALLING = """
import pathlib, time
gestures = []

def listen(widget, request, buffers):
    gestures.extend(gesture["kind"] for gesture in request["gestures"])
    while pathlib.Path("stall").exists():
        time.sleep(0.01)
"""
WINE = "*sf.datasets.wine([1, 2], ['Proline', 'Alcohol'])"
POINTS = "explorer.X.values.tolist()"
MARGINS = "[fit and fit.margin for fit in explorer.fits]"
SAME = """[
    sf.compare(explorer.fits[:{0}]).same_classifier,
    len({{tuple(fit.support) for fit in explorer.fits[:{0}]}}) == 1,
]"""


@pytest.fixture(scope="module", params=FRONT_ENDS)
def session(request):
    with open_notebook(request.param) as notebook:
        yield notebook


@pytest.fixture
def notebook(session):
    yield session
    assert not session.failures()


@pytest.fixture
def five(notebook):
    notebook.explore("X, y, sf.hard_margin, sf.slack_budget, sf.soft_margin, L=0.5", SET_UP)
    return notebook


def cell_of(notebook):
    """Return the cell's code, and the count that shows whether it has been run again."""
    return notebook.script(f"[{notebook.CELL}.sharedModel.source, {notebook.CELL}.executionCount]")


def has_focus(notebook):
    return notebook.read("", "each.contains(document.activeElement)")[0]


def test_a_drag_moves_the_point_and_redraws_every_fit(five):
    before = five.outlines(".boundary")
    five.drag([4, 2], [2, 3], panel=2)

    X, y = np.array(five.python(POINTS)), [0, 0, 1, 1, 0]
    assert X == pytest.approx(np.array([[0, 0], [0, 4], [2, 3], [6, 5], [-2, 2]]), abs=0.05)
    forms = sf.hard_margin(X, y), sf.slack_budget(X, y, L=0.5), sf.soft_margin(X, y, C=1)
    margins = [form.solve().margin for form in forms]
    assert five.python(MARGINS) == pytest.approx(margins)
    assert [text.split(",")[0] for text in five.texts(".summary")] == [
        f"M = {margin:.4g}" for margin in margins
    ]
    assert not set(before) & set(five.outlines(".boundary"))
    # The hard margin's hyperplane is upright, halfway between the classes.
    line = five.boxes(".plot .boundary")[0]
    assert line["x"] + line["width"] / 2 == pytest.approx(five.pixel([1, 0])[0], abs=2)

    rings = "".join(five.outlines(".rings")).count("M")
    assert rings == sum(len(form.solve().support) for form in forms)

    five.press("Undo")
    assert five.outlines(".boundary") == before


def test_the_panels_say_when_separation_and_the_budget_fail_and_names_stay_text(five):
    top = five.pixel([0, 0])
    five.drag([4, 2], [-0.7, 2])
    assert five.texts(".headline") == ["Not separable", "The budget has run out", ""]
    assert "No line separates" in five.texts(".status")[0]
    assert five.pixel([0, 0]) == top  # The words did not push the plots about.

    assert five.texts("text.name")[:2] == ["<b>wide</b>", "$x$"]
    assert five.texts(".legend > span")[0] == "y = <i>no</i>"
    assert not five.texts(":is(b, i, mjx-container)")


def test_a_slow_kernel_dims_the_fits_and_gets_only_the_latest_position(five):
    five.python(f"[exec({STALLING!r}, globals()), explorer.on_msg(listen)]")
    (five.folder / "stall").touch()
    pointer = five.pixel([3, 0])
    five.hold([4, 2], [3, 0], steps=20)
    time.sleep(0.5)  # This is before the fits dim, and no fit has come to be drawn with the point.
    halo = five.boxes(".halo")[0]
    centre = halo["x"] + halo["width"] / 2, halo["y"] + halo["height"] / 2
    assert centre == pytest.approx(pointer, abs=2)
    five.browser.up()
    five.wait_for(".stale")
    (five.folder / "stall").unlink()
    five.settle()
    assert five.read(".plot", "getComputedStyle(each).opacity") == ["1"] * 3
    # Of the 20 moves, two at most can be under way when the kernel stalls, and one can wait.
    assert five.python("gestures") in [["grab"] + ["move"] * count for count in (1, 2, 3)]
    assert five.python(POINTS)[2] == pytest.approx([3, 0], abs=0.05)


def test_the_tools_and_the_keys_add_relabel_and_delete(five):
    five.press("Add y = yes")
    five.click([3, 5])
    five.press("Relabel")
    five.click([0, 4])
    five.press("Delete")
    five.click([0, 0])
    assert five.python("explorer.y.tolist()") == ["yes", "yes", "yes", "<i>no</i>", "yes"]
    assert five.python(POINTS)[-1] == pytest.approx([3, 5], abs=0.05)

    five.keys("d", "d", "p", "Shift+ArrowUp", "p", "r")  # To Jupyter, "d d" deletes the cell.
    assert five.python(POINTS)[-1][1] > 5.3
    assert five.texts(".headline") == ["Only one class is left"] * 3


def test_each_click_adds_a_point_in_a_crowd_and_a_drag_adds_none(notebook):
    notebook.explore("*sf.datasets.overlapping(), sf.soft_margin")
    notebook.press("Add y = 1")
    clicks = list(itertools.product([-0.45, -0.15, 0.15, 0.45], repeat=2))
    for point in clicks:
        notebook.click(point)
    X = np.array(notebook.python("explorer.X.tolist()"))
    assert X[:-16] == pytest.approx(sf.datasets.overlapping()[0])
    assert X[-16:] == pytest.approx(np.array(clicks), abs=0.03)

    notebook.drag(X[-1], [2, -2])
    moved = np.vstack([X[:-1], [2, -2]])
    assert np.array(notebook.python("explorer.X.tolist()")) == pytest.approx(moved, abs=0.03)


def test_keys_alone_add_points_and_escape_leads_out(five):
    five.read("", "each.focus()")
    five.keys("Tab", "Tab", "Tab", "Enter")  # the second class's Add
    assert five.outlines(".cursor")[0]
    five.keys("Shift+ArrowRight", "Shift+ArrowRight", "Enter", "a", "Shift+ArrowDown", "Space")
    wanted = five.python("explorer.frame.values([[0.6, 0.5], [0.6, 0.45]]).tolist()")
    assert np.array(five.python(POINTS)[5:]) == pytest.approx(np.array(wanted))
    assert five.python("explorer.y.tolist()")[5:] == ["yes", "<i>no</i>"]

    five.keys("Escape")
    assert five.texts("[aria-pressed=true]") == ["Move"]
    assert has_focus(five)
    five.keys("Escape")
    assert not has_focus(five)
    five.browser.key("Shift+Enter")  # Jupyter has the keys again.
    five.wait(f"{five.PANEL}.content.widgets.length > 1")


def test_undo_by_keys_takes_back_the_edit_and_never_the_code(five):
    cell = cell_of(five)
    five.drag([4, 2], [2, 3])
    dragged = five.python(POINTS)
    five.keys("Control+z")
    assert five.python(POINTS) == FIVE != dragged
    five.keys("Control+z", "Control+Shift+z")
    assert five.python(POINTS) == dragged
    five.press("Undo")  # which leaves nothing more to undo
    five.keys("Control+z", "Control+y")
    five.click_on(".status")
    five.keys("d", "d", "x", "Control+z")
    assert five.python(POINTS) == FIVE

    five.hold([4, 2], [2, 3])
    five.keys("Escape")
    five.browser.up()
    assert five.python(POINTS) == FIVE
    assert cell_of(five) == cell


def test_no_enter_runs_the_cell_again(five):
    cell = cell_of(five)
    five.press("Delete")
    five.click([0, 0])
    five.keys("Shift+Enter")
    assert "press Escape first" in five.texts(".status")[0]
    for C, chord in enumerate(["Shift+Enter", "Control+Enter", "Alt+Enter"], start=2):
        five.enter("C", str(C), then=chord)
        assert five.python("[len(explorer.X), explorer.parameters['C']]") == [4, C]
    five.enter("C", "99", then="Escape")
    assert five.read("[data-name=C] [type=text]", "each.value") == ["4"]
    assert cell_of(five) == cell


def test_a_slider_moves_by_the_mouse_by_its_box_and_from_python(five):
    five.click_on("[data-name=C] [type=range]", across=0.1)
    (shown,) = five.read("[data-name=C] [type=text]", "each.value")
    assert five.python("explorer.parameters['C']") == float(shown) < 0.1

    for typed, said in [("0.123", "A line separates"), ("-1", "C = -1 is out of range")]:
        five.enter("C", typed)
        assert said in five.texts(".status")[0]
        assert five.texts(".title")[2] == "soft_margin with C=0.123"

    five.python("explorer.update(L=50)")
    five.wait_for(".troubled")
    assert five.texts(".headline")[1] == "The budget is too large"


def test_undo_brings_the_axes_back(five):
    ticks = five.texts(".axes text")
    five.python("explorer.move(0, [100, 100])")
    five.wait("[...document.querySelectorAll('.axes text')].some((t) => t.textContent === '100')")
    five.press("Undo")
    assert five.texts(".axes text") == ticks


def test_the_printed_budget_gives_the_same_classifier(notebook):
    notebook.explore(f"{WINE}, C=10")
    printed = re.search(r"L = ([\d.]+)", notebook.texts(".notes")[1])[1]
    assert printed == "10.35"
    notebook.enter("L", printed)
    assert notebook.texts(".headline") == [""] * 3
    assert notebook.python(SAME.format(2)) == [True, True]


def test_linked_sliders_keep_one_classifier_through_a_slide_and_a_drag(notebook):
    notebook.explore(f"{WINE}, sf.slack_budget, sf.soft_margin, sf.hinge_ridge, sf.nu_svc")
    assert notebook.texts("label") == ["Keep L, C, λ and ν equivalent"]
    assert notebook.python(SAME.format(4)) == [False, False]
    notebook.click_on("label")
    summaries = set()
    for name in ("L", "lam", "nu", "C"):
        notebook.click_on(f"[data-name={name}] [type=range]", across=0.42)
        assert notebook.python(SAME.format(4))[0]
        summaries |= {notebook.texts(".summary")[0]}
    notebook.drag([1680, 14.2], [600, 12.4])
    assert notebook.python(SAME.format(4)) == [True, True]
    assert len(summaries | set(notebook.texts(".summary"))) == 5
    assert "C leads: panels 1, 2, 3 and 4 are the same" in notebook.texts(".status")[0]
    shown = list(map(float, notebook.read("[type=text]", "each.value")))
    assert shown == pytest.approx(list(notebook.python("explorer.parameters").values()), rel=1e-5)


def test_a_multiplier_rises_from_0_to_C_as_its_point_crosses_the_margin(five):
    five.click_on(".alpha", 2)
    seen = []
    for start, end in itertools.pairwise([[6, 5], [6, 3], [3, 2], [-1, 2]]):
        five.drag(start, end, panel=2)
        labels = dict(five.read(".multipliers text", "[each.dataset.row, each.textContent]"))
        alpha = five.python("explorer.fits[2].alpha.tolist()")
        wanted = {str(row): value for row, value in enumerate(alpha) if value or row == 3}
        assert {row: float(text) for row, text in labels.items()} == pytest.approx(wanted, rel=5e-3)
        seen.append(float(labels["3"]))
    assert 0 == seen[0] < seen[1] < seen[2] == 1
    label, (x, y) = five.boxes("[data-row='3']")[0], five.pixel([-1, 2], panel=2)
    assert np.hypot(label["x"] - x, label["y"] - y) < 50
    five.click_on(".alpha", 2)
    assert not five.texts(".multipliers text")


def test_each_side_of_a_curve_has_the_tint_of_its_class(notebook, tmp_path):
    notebook.explore("*sf.datasets.rings(), sf.svc_dual, kernel=sf.kernels.rbf(20)")
    X, y = sf.datasets.rings()
    fit = sf.svc_dual(X, y, C=1, kernel=sf.kernels.rbf(20)).solve()
    places = np.array([[0, 0], [2.3, 2.3], [0.85, -0.2], [-0.4, 0.75]])
    assert fit.predict(places).tolist() == [1, 1, -1, -1]  # The empty centre is the outer class.
    notebook.read(".plot > g", "each.remove()")  # the points, which would hide the tint
    notebook.browser.screenshot(str(tmp_path / "page.png"))
    with Image.open(tmp_path / "page.png") as page:
        seen = [page.getpixel(tuple(map(round, notebook.pixel(place))))[:3] for place in places]
    wanted = [to_rgb(sf.plot.style.COLOURS[int(side > 0)]) for side in fit.predict(places)]
    assert np.argsort(seen).tolist() == np.argsort(wanted).tolist()
    assert np.ptp(seen, axis=1).min() > 15


def test_the_default_budget_goes_on_when_a_point_crosses_the_other_class(notebook):
    notebook.explore("*sf.datasets.separable()")
    X, y = sf.datasets.separable()
    notebook.drag(X[y > 0][0], X[y < 0].min(axis=0))
    assert notebook.texts(".headline") == ["Not separable", "", ""]
    assert "L has moved" in notebook.texts(".notes")[1]


@pytest.mark.parametrize("panels", ["", "[sf.slack_budget, sf.soft_margin, sf.nu_svc] * 2"])
def test_a_small_window_shows_each_slider_with_its_panel(notebook, panels):
    notebook.browser.resize(1024, 768)
    notebook.explore(f"{WINE}, {panels}")
    in_sight = """{
        each.scrollIntoView();
        return [...each.querySelectorAll(".area, input")].every((part) => {
            const { left, right, top, bottom } = part.getBoundingClientRect();
            const corners = [[left + 3, top + 3], [right - 3, bottom - 3]];
            return corners.every((corner) => each.contains(document.elementFromPoint(...corner)));
        }) && each.querySelectorAll("input").length > 0;
    }"""
    seen, plots = notebook.read(".panel", in_sight), notebook.boxes(".area")
    notebook.browser.resize(*ROOMY)
    assert all(seen)
    assert np.ptp([plot["top"] for plot in plots[:3]]) < 1


@pytest.fixture
def window(notebook):
    has_files = not notebook.script("jupyterapp.shell.leftCollapsed")
    yield notebook.browser.resize
    notebook.browser.resize(*ROOMY)
    if has_files:
        notebook.script("jupyterapp.shell.expandLeft()")


def test_the_nu_panel_follows_to_both_ends_of_each_linked_slider(notebook):
    notebook.explore(f"{WINE}, sf.slack_budget, sf.soft_margin, sf.hinge_ridge, sf.nu_svc")
    notebook.click_on("label")
    notebook.click_on("[data-name=L] [type=range]", across=0.71)
    assert 60 < notebook.python("explorer.parameters['L']") < 75
    assert notebook.texts(".headline") == [""] * 4
    assert len(set(notebook.outlines(".boundary"))) == 1
    assert "many other classifiers share this ν" in notebook.texts(".notes")[3]
    for leader, name in enumerate(["L", "C", "lam", "nu"]):
        notebook.click_on(f"[data-name={name}] [type=range]")
        for key in "Home", "End":
            notebook.keys(key)
            headlines = notebook.texts(".headline")
            # The tracks of L and ν run on past the values that have a solution.
            assert bool(headlines.pop(leader)) == (name in ("L", "nu"))
            assert headlines == [""] * 3


def test_a_typed_budget_whose_nu_is_1_keeps_the_nu_panel(notebook):
    notebook.explore("*sf.datasets.overlapping(), sf.slack_budget, sf.nu_svc")
    notebook.click_on("label")
    notebook.enter("L", "69.5")
    assert notebook.read("[type=text]", "each.value") == ["69.5", "1"]
    assert notebook.texts(".headline") == ["", ""]
    assert notebook.python(SAME.format(2)) == [True, True]
    assert "many other classifiers share this ν" in notebook.texts(".notes")[1]


def test_the_hint_says_to_click_until_the_keys_are_the_explorers(five):
    assert "click a plot first" in five.texts(".readout")[0]
    five.browser.move(*five.pixel([4, 2]))
    five.settle()
    assert re.match(r"Row 2: .* click a plot first", five.texts(".readout")[0])
    five.click([4, 2])
    assert "click" not in five.texts(".readout")[0]
    five.keys("r")
    assert five.python("explorer.y[2]") == "<i>no</i>"
    assert five.script(f"{five.CELL}.type") == "code"


def test_on_a_narrow_screen_the_reason_for_a_refusal_is_beside_the_box(notebook, window):
    notebook.script("jupyterapp.shell.collapseLeft()")
    window(400, 700)
    notebook.explore(f"{WINE}, sf.slack_budget, sf.hinge_ridge, sf.soft_margin")
    notebook.read("[data-name=C]", "each.scrollIntoView({ block: 'end' })")
    notebook.enter("C", "abc")
    assert "abc" in notebook.texts("[data-name=C] .reason")[0]
    box, reason = notebook.boxes("[data-name=C] :is([type=text], .reason)")
    page = notebook.script(
        "document.querySelector('.jp-WindowedPanel-outer').getBoundingClientRect().toJSON()"
    )
    assert 0 <= round(reason["top"] - box["bottom"]) < 10  # Firefox has parts of a pixel.
    assert page["top"] < box["top"] < reason["bottom"] <= page["bottom"] + 1
    notebook.enter("C", "2")
    assert notebook.texts(".reason") == [""] * 3


@pytest.mark.parametrize(
    "panels", ["", "sf.slack_budget, sf.soft_margin, sf.nu_svc, sf.hard_margin, sf.hinge_ridge"]
)
def test_on_a_projector_nothing_moves_or_is_cut_off(notebook, window, panels):
    window(1024, 768)
    notebook.explore(f"*sf.datasets.separable(), {panels}")
    X, y = sf.datasets.separable()
    cut = "each.scrollWidth > each.clientWidth + 1 || each.scrollHeight > each.clientHeight + 1"

    def layout():
        notebook.settle()
        parts = ":is(.status, .title, .verdict, .footer, .readout, [type=text])"
        assert not any(notebook.read(parts, cut))
        top = notebook.boxes("")[0]["top"]
        return [round(box["bottom"] - top) for box in notebook.boxes(":is(.area, .readout)")]

    start = layout()
    notebook.click_on("label")
    assert layout() == start
    notebook.hold(X[y > 0][0], X[y < 0].mean(axis=0))
    assert layout() == start
    assert "Not separable" in notebook.texts(".headline")
    notebook.browser.up()
    for change in "C=0.000123456", "C=1.23456e-7", "L=0.0123456", "L=1234.56":
        notebook.python(f"explorer.update({change})")
        notebook.wait(f"document.body.innerText.includes({change[:7]!r})")
        assert layout() == start, change


def test_undo_in_a_box_leaves_the_points_and_a_reset_of_nothing_is_no_edit(five):
    five.press("Reset")
    assert five.texts("[aria-disabled=true]") == ["Undo", "Redo"]
    five.drag([4, 2], [2, 3])
    dragged = five.python(POINTS)
    for ending in "Control+z", "Enter":
        five.enter("C", "5", then=ending)
        five.keys("Control+z", "Control+z")
        assert five.python(POINTS) == dragged != FIVE
        assert five.read("[data-name=C] [type=text]", "each.value") == [
            "5" if ending == "Enter" else "1"
        ]


@pytest.mark.parametrize("features", ["['Proline', 'Alcohol']", "None"])
def test_a_comparison_fits_a_laptop_with_its_verdict(notebook, features):
    notebook.browser.resize(1280, 800)
    notebook.run(
        f"""import svmforms as sf
X, y = sf.datasets.wine([1, 2], {features})
same = dict(X=X, y=y, standardize=True)
sf.compare(
    sf.max_margin_budget(L=12, **same),
    sf.slack_budget(L=12, **same),
    sf.hard_margin(**same),
    sf.hinge_elastic_net(lam=0.123456, l1_ratio=0.5, **same),
    sf.svc_dual(C=0.001, kernel=sf.kernels.polynomial(3), **same),
)"""
    )
    notebook.wait_for(".jp-OutputArea table")
    overflows = notebook.script(
        """[...document.querySelectorAll(".jp-OutputArea-output, .jp-OutputArea-output div")]
            .map((each) => each.scrollWidth - each.clientWidth)"""
    )
    shown = notebook.script("document.querySelector('.jp-OutputArea').textContent")
    notebook.browser.resize(*ROOMY)
    assert max(overflows) == 0
    assert shown.split()[1] == "group"
    assert "beta[Proline]" in shown
    assert "max_margin_budget and slack_budget are the same classifier" in shown


def test_without_its_kernel_it_dims_and_then_reopens_as_the_still_picture(five):
    still = "document.querySelector('.jp-OutputArea img')"
    assert not five.script(f"{still}.checkVisibility()")
    start, end = five.pixel([4, 2]), five.pixel([2, 3])
    five.click_on(".status")
    five.keys("Control+s")  # the one thing that Jupyter should still hear
    five.wait(f"!{five.PANEL}.model.dirty")
    five.restart()
    five.browser.move(*start)
    five.browser.down()
    five.browser.move(*end)
    five.browser.up()
    five.wait_for(".status.warning")
    assert "run this cell" in five.texts(".status")[0]
    assert max(five.read(".plot", "Number(getComputedStyle(each).opacity)")) < 0.5

    five.script(f"void await {five.PANEL}.context.save()")
    five.load()
    five.wait("document.querySelector('.jp-OutputArea')?.textContent.includes('model not found')")
    five.wait(f"{still}?.checkVisibility() && {still}.naturalWidth > 500")
    shown = five.script("document.querySelector('.jp-OutputArea').innerText")
    assert shown.strip() == "A still picture. Run this cell in Jupyter to move the points."
    five.explore("*sf.datasets.separable()")  # which brings the explorer back
    assert not five.script(f"{still}.checkVisibility()")


def test_a_paths_figure_moves_in_a_saved_notebook_and_is_still_in_an_untrusted_one(notebook):
    figure = "document.querySelector('.svmforms-path')"
    track = f"{figure}?.shadowRoot?.querySelector('[type=range]')"
    notebook.run(
        f"import svmforms as sf\nsf.whole_path(sf.soft_margin, {WINE}, dict(C=(0.1, 100)), "
        "standardize=True)"
    )

    def move_it():
        notebook.wait(f"{track}?.checkVisibility()")
        cell, cells = cell_of(notebook), f"{notebook.PANEL}.content.widgets.length"
        count = notebook.script(cells)
        notebook.script(f"{figure}.scrollIntoView()")
        notebook.frame()
        box = notebook.script(f"{track}.getBoundingClientRect().toJSON()")
        notebook.browser.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        notebook.browser.down()
        notebook.browser.up()
        assert notebook.script(f"{figure}.value") == pytest.approx(10**0.5, rel=0.05)
        for key in "d", "d", "a", "Home", "ArrowUp", "ArrowRight":
            notebook.browser.key(key)
        assert notebook.script(f"{figure}.value") == pytest.approx(0.1 * 1000**0.01, rel=0.01)
        assert (cell_of(notebook), notebook.script(cells)) == (cell, count)

    move_it()
    notebook.script(f"void await {notebook.PANEL}.context.save()")
    notebook.restart()
    notebook.load()
    move_it()

    # A notebook that has changed since it was saved here is no longer trusted.
    file = notebook.folder / "explorer.ipynb"
    file.write_bytes(file.read_bytes().replace(b"as sf", b"as  sf"))
    notebook.load()
    still = "document.querySelector('.jp-OutputArea img')"
    notebook.wait(f"{still}?.checkVisibility() && {still}.naturalWidth > 300")
    shown = notebook.script("document.querySelector('.jp-OutputArea').innerText")
    assert "trust the notebook" in shown
    assert "function" not in shown
