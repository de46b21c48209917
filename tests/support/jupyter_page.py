"""A notebook with an explorer, open in real JupyterLab in headless Chromium."""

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
        u, v = self.python(f"explorer.frame.places({list(map(float, point))}).tolist()")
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
