"""The built site/, served under a sub-path, and a Chromium that shows its scrollbars."""

import functools
import http.server
import re
import shutil
import threading
from pathlib import Path

import pytest
from browsers import PATIENCE, chromium


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="session")
def site():
    folder = Path(__file__).parents[2] / "site"
    assert folder.is_dir(), "Run: make site"
    return folder


@pytest.fixture(scope="module")
def address(site, tmp_path_factory):
    root = tmp_path_factory.mktemp("host")
    shutil.copytree(site, root / "~prof/ST 563")
    handler = functools.partial(QuietHandler, directory=root)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/~prof/ST%20563/"
        server.shutdown()


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, address):
    """A laptop's tab, which fails its test if it asks for anything but the site's own files."""
    page = browser.new_page(
        viewport={"width": 1366, "height": 800},
        has_touch=True,
        permissions=["clipboard-read", "clipboard-write"],
    )
    page.set_default_timeout(1000 * PATIENCE)
    faults = []

    def refuse(route):
        faults.append(route.request.url)
        route.abort()

    page.route(re.compile(f"^(?!{re.escape(address)})"), refuse)
    page.on("response", lambda reply: reply.status >= 400 and faults.append(reply.url))
    page.on("pageerror", lambda error: faults.append(f"{page.url}: {error}"))
    yield page
    page.close()
    assert not faults
