"""The course's notebooks, figures and manual, laid out afresh with their links intact."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Mapping
from pathlib import Path

from svmforms.errors import SVMFormsError

#: The folder that holds the package: a clone, or the place where pip put it.
HOME = Path(__file__).resolve().parents[2]

#: Where a wheel has the course. It is outside the package, which autograders are sent whole.
INSTALLED = "svmforms_course"

#: Only the numbered notebooks are the course's. Any other in a clone is somebody's own work.
NOTEBOOKS = "notebooks/[0-9][0-9]-*.ipynb"
PATTERNS = (NOTEBOOKS, "README.md", "notebooks/README.md", "docs/*.*", "figures/*.*")
CREDITS = "svmforms/datasets/CREDITS.md"

#: The file that a Markdown link or picture names, without its #anchor.
LINK = re.compile(r"(?<=\]\()[^()\s#]+")


def course_files() -> dict[str, bytes]:
    """Return each file by its path in a clone. The exercises' solutions are not among them."""
    root = HOME if (HOME / "pyproject.toml").exists() else HOME / INSTALLED
    if not any(root.glob(NOTEBOOKS)):
        raise SVMFormsError(
            "This copy of svmforms has no notebooks. The .whl file of a homework leaves them out. "
            "Install svmforms again with pip's --force-reinstall: from the course's website, or "
            "from a clone or its git URL."
        )
    paths = sorted(path for pattern in PATTERNS for path in root.glob(pattern))
    files = {
        path.relative_to(root).as_posix(): path.read_bytes()
        for path in paths
        if path.suffix in (".md", ".ipynb", ".png", ".svg")
    }
    return files | {CREDITS: (HOME / CREDITS).read_bytes()}


def moved(files: Mapping[str, bytes], new_paths: Mapping[str, str]) -> dict[str, bytes]:
    """Move some of the files, and make every link among them follow.

    >>> moved({"a/x.md": b"[y](../y.md#top)", "y.md": b""}, {"a/x.md": "x.md"})
    {'x.md': b'[y](y.md#top)', 'y.md': b''}
    """
    places = {path: new_paths.get(path, path) for path in files}

    def with_new_links(path: str) -> bytes:
        def new_link(link: re.Match[str]) -> str:
            target = posixpath.normpath(posixpath.join(posixpath.dirname(path), link[0]))
            if target not in places:  # It is a web address, or code such as f[0](x).
                return link[0]
            return posixpath.relpath(f"/{places[target]}", posixpath.dirname(f"/{places[path]}"))

        return LINK.sub(new_link, files[path].decode()).encode()

    return {
        place: with_new_links(path) if path.endswith((".md", ".ipynb")) else files[path]
        for path, place in places.items()
    }
