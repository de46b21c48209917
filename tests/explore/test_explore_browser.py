"""The explorer in real JupyterLab, in headless Chromium, under a real mouse.

`Notebook` also drives tests/benchmarks/explorer.py.
"""

import ast
import contextlib
import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pytest

import svmforms as sf

pytestmark = pytest.mark.browser

#: Seconds. Every wait ends as soon as it can, so this matters only on a very busy machine.
PATIENCE = 120

QUIET_CHROMIUM = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
LAB_CONFIG = {
    "ServerApp": {
        "ip": "127.0.0.1",
        "port": 0,
        "allow_root": True,
        "open_browser": False,
        "jpserver_extensions": {"jupyter_lsp": False, "nbgrader": False},
    },
    "LabApp": {
        "expose_app_in_browser": True,
        "extension_manager": "readonly",
        "news_url": None,
        "check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
    },
}
LAB_SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "notebook-extension/tracker": {"windowingMode": "none"},
}


def write_json(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content), encoding="utf-8")


@contextlib.contextmanager
def jupyter_lab(home):
    """Run JupyterLab on loopback, with nothing of the user's. Yield its address and token."""
    token = secrets.token_hex()
    write_json(home / "config/jupyter_server_config.json", LAB_CONFIG)
    for plugin, settings in LAB_SETTINGS.items():
        write_json(home / f"settings/@jupyterlab/{plugin}.jupyterlab-settings", settings)
    folders = {
        "JUPYTER_CONFIG_DIR": "config",
        "JUPYTER_DATA_DIR": "data",
        "JUPYTER_RUNTIME_DIR": "runtime",
        "JUPYTERLAB_SETTINGS_DIR": "settings",
        "JUPYTERLAB_WORKSPACES_DIR": "workspaces",
        "IPYTHONDIR": "ipython",
    }
    environment = os.environ | {name: str(home / folder) for name, folder in folders.items()}
    environment |= {"JUPYTER_TOKEN": token, "OPENBLAS_NUM_THREADS": "1"}
    with (home / "log").open("w") as log:
        command = [sys.executable, "-m", "jupyterlab"]
        server = subprocess.Popen(command, cwd=home, env=environment, stdout=log, stderr=log)
        try:
            yield address_of(server, home), token
        finally:
            server.terminate()
            try:
                server.wait(20)
            except subprocess.TimeoutExpired:
                server.kill()


def address_of(server, home):
    deadline = time.monotonic() + PATIENCE
    while server.poll() is None and time.monotonic() < deadline:
        for record in home.glob("runtime/jpserver-*.json"):
            with contextlib.suppress(json.JSONDecodeError):  # It is still being written.
                return json.loads(record.read_text())["url"]
        time.sleep(0.1)
    raise AssertionError(f"JupyterLab did not start:\n{(home / 'log').read_text()}")


@contextlib.contextmanager
def open_notebook(code):
    """Open a notebook of one cell, and run it."""
    from playwright.sync_api import sync_playwright

    chromium = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    assert chromium, "This needs chromium on PATH."
    cell = {"cell_type": "code", "id": "a", "source": code, "metadata": {}, "outputs": []}
    content = {
        "cells": [cell | {"execution_count": None}],
        "metadata": {"kernelspec": {"name": "python3", "display_name": "Python 3"}},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        write_json(Path(folder, "explorer.ipynb"), content)
        with jupyter_lab(Path(folder)) as (address, token), sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=chromium, args=QUIET_CHROMIUM)
            page = browser.new_page(viewport={"width": 1500, "height": 1300})
            page.set_default_timeout(1000 * PATIENCE)
            page.goto(f"{address}lab/tree/explorer.ipynb?token={token}")
            notebook = Notebook(page, Path(folder))
            notebook.run()
            yield notebook


class Notebook:
    """A page of JupyterLab with an explorer on it."""

    SESSION = "window.jupyterapp?.shell.currentWidget?.sessionContext"

    def __init__(self, page, folder):
        self.page, self.folder = page, folder
        self.explorer = page.locator(".svmforms-explorer")

    def command(self, name, **arguments):
        execute = "async ([name, given]) => void await jupyterapp.commands.execute(name, given)"
        self.page.evaluate(execute, [name, arguments])

    def run(self):
        self.page.wait_for_function(f"{self.SESSION}?.session?.kernel?.status === 'idle'")
        self.page.evaluate(
            f"async () => {{ await jupyterapp.restored; await {self.SESSION}.ready }}"
        )
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")
        self.command("notebook:run-all-cells")
        self.explorer.or_(self.page.locator("[data-mime-type$='stderr']")).first.wait_for()
        assert self.explorer.count(), self.page.locator(".jp-OutputArea").inner_text()
        self.settle()

    def settle(self):
        """Wait until the picture shows every gesture so far."""
        self.page.evaluate("() => new Promise((done) => requestAnimationFrame(() => done()))")
        self.page.locator(".svmforms-explorer[aria-busy=false]").wait_for()

    def python(self, expression):
        """Evaluate an expression in the notebook's kernel, and return its value through JSON."""
        ask = f"""async (value) => {{
            const request = {{code: "", silent: true, user_expressions: {{value}}}};
            const reply = await {self.SESSION}.session.kernel.requestExecute(request).done;
            return reply.content.user_expressions.value;
        }}"""
        reply = self.page.evaluate(ask, f"__import__('json').dumps({expression})")
        assert reply["status"] == "ok", reply
        return json.loads(ast.literal_eval(reply["data"]["text/plain"]))

    def pixel(self, point, panel=0):
        """Return where on the screen a point in the user's units is drawn."""
        u, v = self.python(f"explorer._scene.frame.places({list(map(float, point))}).tolist()")
        box = self.explorer.locator(".area").nth(panel).bounding_box()
        return box["x"] + u * box["width"], box["y"] + (1 - v) * box["height"]

    def drag(self, start, end, panel=0, steps=8):
        start, end = self.pixel(start, panel), self.pixel(end, panel)
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=steps)
        self.page.mouse.up()
        self.settle()

    def click(self, point):
        self.page.mouse.click(*self.pixel(point))
        self.settle()

    def press(self, caption):
        self.explorer.get_by_role("button", name=caption).click()
        self.settle()

    def texts(self, part):
        return self.explorer.locator(part).all_text_contents()

    def outlines(self, part):
        return [path.get_attribute("d") for path in self.explorer.locator(f".plot {part}").all()]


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
