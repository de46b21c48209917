"""The explorer in real JupyterLab, in headless Chromium, under a real mouse."""

import numpy as np
import pytest
from jupyter_page import open_notebook

import svmforms as sf

pytestmark = pytest.mark.browser

CELL = """
import time
from pathlib import Path

import pandas as pd
import svmforms as sf

X = pd.DataFrame([[0, 0], [0, 4], [4, 2], [6, 5], [-2, 2]], columns=["<b>wide</b>", "$x$"])
y = ["<i>no</i>", "<i>no</i>", "yes", "yes", "<i>no</i>"]
explorer = sf.explore(X, y, sf.hard_margin, sf.slack_budget, sf.soft_margin, L=0.5)
gestures = []

def listen(widget, request, buffers):
    gestures.extend(gesture["kind"] for gesture in request["gestures"])
    while Path("stall").exists():
        time.sleep(0.01)

explorer.on_msg(listen)
explorer
"""
MARGINS = "[fit and fit.margin for fit in explorer.fits]"


@pytest.fixture(scope="module")
def session():
    with open_notebook(CELL) as notebook:
        errors = []
        notebook.page.on("pageerror", errors.append)
        yield notebook, errors


@pytest.fixture
def notebook(session):
    notebook, errors = session
    notebook.press("Reset")
    notebook.press("Move")
    errors.clear()
    yield notebook
    assert not [error.stack for error in errors if "blob:" in error.stack]  # from the widget


def test_a_drag_moves_the_point_and_redraws_every_fit(notebook):
    before = notebook.outlines(".boundary")
    notebook.drag([4, 2], [2, 3], panel=2)

    X, y = np.array(notebook.python("explorer.X.values.tolist()")), [0, 0, 1, 1, 0]
    assert X == pytest.approx(np.array([[0, 0], [0, 4], [2, 3], [6, 5], [-2, 2]]), abs=0.05)
    forms = sf.hard_margin(X, y), sf.slack_budget(X, y, L=0.5), sf.soft_margin(X, y, C=1)
    margins = [form.solve().margin for form in forms]
    assert notebook.python(MARGINS) == pytest.approx(margins)
    assert [text.split(",")[0] for text in notebook.texts(".summary")] == [
        f"M = {margin:.4g}" for margin in margins
    ]
    assert not set(before) & set(notebook.outlines(".boundary"))
    # The hard margin's hyperplane is upright, halfway between the classes.
    line = notebook.explorer.locator(".plot .boundary").first.bounding_box()
    assert line["x"] + line["width"] / 2 == pytest.approx(notebook.pixel([1, 0])[0], abs=2)

    rings = "".join(notebook.outlines(".rings")).count("M")
    assert rings == sum(len(form.solve().support) for form in forms)

    notebook.press("Undo")
    assert notebook.outlines(".boundary") == before


def test_the_panels_say_when_separation_and_the_budget_fail(notebook):
    top = notebook.pixel([0, 0])
    notebook.drag([4, 2], [-0.7, 2])
    assert notebook.texts(".headline") == ["Not separable", "The budget has run out", ""]
    assert "No line separates" in notebook.texts(".status")[0]
    assert notebook.pixel([0, 0]) == top  # The words did not push the plots about.


def test_a_slow_kernel_gets_only_the_latest_position(notebook):
    start, end = notebook.pixel([4, 2]), notebook.pixel([3, 0])
    notebook.python("[gestures.clear(), Path('stall').touch()]")
    notebook.page.mouse.move(*start)
    notebook.page.mouse.down()
    notebook.page.mouse.move(*end, steps=20)
    notebook.page.mouse.up()
    (notebook.folder / "stall").unlink()
    notebook.settle()
    # Of the 20 moves, two at most can be under way when the kernel stalls, and one can wait.
    assert notebook.python("gestures") in [["grab"] + ["move"] * count for count in (1, 2, 3)]
    assert notebook.python("explorer.X.values[2].tolist()") == pytest.approx([3, 0], abs=0.05)


def test_the_tools_and_the_keys_add_relabel_and_delete(notebook):
    notebook.press("Add y = yes")
    notebook.click([3, 5])
    notebook.press("Relabel")
    notebook.click([0, 4])
    notebook.press("Delete")
    notebook.click([0, 0])
    assert notebook.python("explorer.y.tolist()") == ["yes", "yes", "yes", "<i>no</i>", "yes"]
    assert notebook.python("explorer.X.values[-1].tolist()") == pytest.approx([3, 5], abs=0.05)

    for key in ("d", "d", "p", "Shift+ArrowUp", "p", "r"):  # To Jupyter, "d d" deletes the cell.
        notebook.page.keyboard.press(key)
    notebook.settle()
    assert notebook.python("explorer.X.values[-1, 1]") > 5.3
    assert notebook.texts(".headline") == ["Only one class is left"] * 3


def test_a_slider_moves_by_the_mouse_by_its_box_and_from_python(notebook):
    track, box = notebook.explorer.locator("[data-name=C] input").all()
    track.click(position={"x": 20, "y": 10})
    notebook.settle()
    assert notebook.python("explorer.parameters['C']") == float(box.input_value()) < 0.1

    for typed, said in [("0.123", "A line separates"), ("-1", "C = -1 is out of range")]:
        box.fill(typed)
        box.press("Enter")
        notebook.settle()
        assert said in notebook.texts(".status")[0]
        assert notebook.texts(".title")[2] == "soft_margin with C=0.123"

    notebook.python("explorer.update(L=50)")
    notebook.explorer.get_by_text("The budget is too large").wait_for()


def test_names_and_labels_stay_text(notebook):
    assert notebook.texts("text.name")[:2] == ["<b>wide</b>", "$x$"]
    assert notebook.texts(".legend > span")[0] == "y = <i>no</i>"
    assert notebook.explorer.locator("b, i, mjx-container").count() == 0


def test_the_still_picture_shows_only_once_the_kernel_has_gone(notebook):
    still = notebook.page.locator(".jp-OutputArea img")
    assert still.count() == 1
    assert not still.is_visible()
    notebook.page.evaluate(
        f"""async () => {{
            await jupyterapp.shell.currentWidget.context.save();
            await {notebook.SESSION}.shutdown();
            jupyterapp.shell.currentWidget.dispose();
        }}"""
    )
    notebook.command("docmanager:open", path="explorer.ipynb")
    still.wait_for(state="visible")
    assert still.evaluate("image => image.decode().then(() => image.naturalWidth)") > 500
    notebook.run()  # which brings the explorer back
    assert not still.is_visible()
