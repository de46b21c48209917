"""What a visitor can take away: the wheel, each notebook, the figures, and all of them in a zip."""

from __future__ import annotations

import json
import posixpath
import re
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

from svmforms.cli.course import HOME, LINK, course_files
from svmforms.cli.notebooks import handout
from svmforms.gallery.catalogue import ENTRIES
from svmforms.gallery.files import drawn, file_of
from svmforms.grading.platforms.bundles import NAME as WHEEL
from svmforms.grading.platforms.bundles import write_new, zipped
from svmforms.grading.platforms.notebook import cell

COURSE = "svmforms-course"

#: Only a browser knows the site's address. static/downloads.js puts it in place of the "./".
FIRST_CELL = f'''\
# This cell only checks that svmforms is installed.
import importlib.util

if importlib.util.find_spec("svmforms") is None:
    raise ImportError("""This notebook needs svmforms. To get it, run this in a new cell:

    %pip install anywidget "./{WHEEL}"

Then restart the kernel (in Colab: Runtime, then Restart session), and run the notebook again.

If pip cannot get that file, download it from the Installing page of the course's website.
Put it beside this notebook (in Colab: upload it to the Files pane), and run:

    %pip install anywidget {WHEEL}

svmforms is not on PyPI, so do not give pip its name alone.""")'''


def downloads(pages: Mapping[str, bytes]) -> dict[str, bytes]:
    """Return each download by its path in the site. `pages` are the site's sources."""
    shared = {WHEEL: wheel()} | figures()
    course = shared | {
        path: with_first_cell(content) if path.endswith(".ipynb") else content
        for path, content in handout().items()
    }
    files = shared | {f"{COURSE}.zip": zipped({f"{COURSE}/{at}": course[at] for at in course})}
    for path, content in pages.items():
        if path.endswith(".ipynb"):
            files[posixpath.basename(path)] = with_first_cell(_linked_to(pages, content))
    return {f"downloads/{path}": content for path, content in files.items()}


def wheel() -> bytes:
    """Build the wheel from a copy of the course alone, since a clone may hold private files."""
    package = [path for path in (HOME / "svmforms").rglob("*") if path.is_file()]
    files = course_files() | {
        path.relative_to(HOME).as_posix(): path.read_bytes()
        for path in [HOME / "pyproject.toml", *package]
        if path.suffix != ".pyc"
    }
    with tempfile.TemporaryDirectory() as scratch:
        write_new(Path(scratch), files)
        hatchling = [sys.executable, "-m", "hatchling", "build", "--target", "wheel"]
        built = subprocess.run(hatchling, cwd=scratch, capture_output=True, text=True)
        if built.returncode:
            raise SystemExit(f"The site was not built, since its wheel was not:\n{built.stderr}")
        return Path(scratch, "dist", WHEEL).read_bytes()


def figures() -> dict[str, bytes]:
    """Return each figure as the PNG that the site shows, and drawn afresh as SVG and PDF."""
    stored, files = course_files(), {}
    for entry in ENTRIES:
        stem = f"figures/{entry.stem}"
        files[f"{stem}.png"] = stored[f"{stem}.png"]
        with drawn(entry) as figure:
            files |= {f"{stem}.{ending}": file_of(figure, ending) for ending in ("svg", "pdf")}
    return files


def with_first_cell(notebook: bytes) -> bytes:
    """Put the check for svmforms before a notebook's own code."""
    whole = json.loads(notebook)
    check = cell("code", FIRST_CELL) | {"id": "needs-svmforms"}
    kinds = [each["cell_type"] for each in whole["cells"]]
    whole["cells"].insert(kinds.index("code"), check)
    return json.dumps(whole, indent=1, ensure_ascii=False).encode()


def _linked_to(pages: Mapping[str, bytes], notebook: bytes) -> bytes:
    """Point a notebook's links at the site's pages, since it will have no neighbours."""

    def page(link: re.Match[str]) -> str:
        target = posixpath.normpath(f"notebooks/{link[0]}")
        if target not in pages:
            return link[0]
        if target.endswith((".md", ".ipynb")):
            return f"../{posixpath.splitext(target)[0]}.html"
        return f"../downloads/{target}"

    return LINK.sub(page, notebook.decode()).encode()
