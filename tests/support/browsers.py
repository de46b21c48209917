"""Headless Chromium and Firefox, behind the same few calls: a script, a real mouse, real keys."""

import contextlib
import os
import shutil
import socket
import tempfile
from pathlib import Path

import pytest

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


def program(*names):
    """Find a program on PATH. CI installs them all, so there a missing one is a failure."""
    found = next(filter(None, map(shutil.which, names)), None)
    if found is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"This needs {names[0]} on PATH.")
    return found


@contextlib.contextmanager
def chromium():
    """Start it with its scrollbars showing, as a user has them."""
    from playwright.sync_api import sync_playwright

    path = program("chromium", "chromium-browser")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=path, args=QUIET_CHROMIUM, ignore_default_args=["--hide-scrollbars"]
        )


class Chromium:
    """Driven by Playwright."""

    def __init__(self, page):
        self.page = page
        self.visit, self.type = page.goto, page.keyboard.type
        self.move, self.down, self.up = page.mouse.move, page.mouse.down, page.mouse.up
        self.evaluate, self.key = page.evaluate, page.keyboard.press

    @classmethod
    @contextlib.contextmanager
    def started(cls):
        with chromium() as browser:
            page = browser.new_page()
            page.set_default_timeout(1000 * PATIENCE)
            page.on("dialog", lambda dialog: dialog.accept())  # "Leave this page?"
            yield cls(page)

    def resize(self, width, height):
        self.page.set_viewport_size({"width": width, "height": height})

    def screenshot(self, path):
        self.page.screenshot(path=path)


class Firefox:
    """Driven by Mozilla's Marionette, since Playwright needs its own build of Firefox."""

    def __init__(self, driver):
        self.driver, self.visit = driver, driver.navigate

    @classmethod
    @contextlib.contextmanager
    def started(cls):
        from marionette_driver.marionette import Marionette

        with socket.create_server(("127.0.0.1", 0)) as spare:
            port = spare.getsockname()[1]
        path = program("firefox-esr", "firefox")
        # Marionette deletes any file that is named as its log, even os.devnull. A folder is safe.
        with tempfile.TemporaryDirectory() as logs:
            driver = Marionette(port=port, bin=path, headless=True, gecko_log=logs)
            try:
                driver.start_session()
                driver.timeout.script = PATIENCE
                yield cls(driver)
            finally:
                driver.cleanup()

    def evaluate(self, function, argument=None):
        script = f"return ({function})(arguments[0])"
        return self.driver.execute_script(script, [argument], sandbox=None)

    def move(self, x, y):
        self._mouse().pointer_move(round(x), round(y), duration=0).perform()

    def down(self):
        self._mouse().pointer_down().perform()

    def up(self):
        self._mouse().pointer_up().perform()

    def key(self, chord):
        """Press keys together. They are named as for Playwright, as in "Shift+ArrowUp"."""
        from marionette_driver.keys import Keys

        names = [name.replace("Arrow", "").replace("Enter", "Return") for name in chord.split("+")]
        keys = [name if len(name) == 1 else getattr(Keys, name.upper()) for name in names]
        keyboard = self._keyboard()
        for key in keys:
            keyboard.key_down(key)
        for key in reversed(keys):
            keyboard.key_up(key)
        keyboard.perform()

    def type(self, text):
        self._keyboard().send_keys(text).perform()

    def resize(self, width, height):
        frame = self.evaluate("() => [outerWidth - innerWidth, outerHeight - innerHeight]")
        self.driver.set_window_rect(width=width + frame[0], height=height + frame[1])

    def screenshot(self, path):
        Path(path).write_bytes(self.driver.screenshot(format="binary", full=False))

    def _mouse(self):
        return self.driver.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})

    def _keyboard(self):
        return self.driver.actions.sequence("key", "keyboard")
