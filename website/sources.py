"""Gather what Sphinx reads: the course and the manual as they are, and the generated pages."""

from __future__ import annotations

import posixpath
import re

from svmforms.cli.course import CREDITS, LINK, course_files, moved
from website import front, problems, reference
from website.copying import with_imports
from website.examples import EXAMPLES
from website.offers import with_offers

#: A web server shows index.html where a repository browser shows README.md.
NEW_PATHS = {
    "README.md": "index.md",
    "notebooks/README.md": "notebooks/index.md",
    "figures/README.md": "figures/index.md",
    CREDITS: "docs/credits.md",
}

#: The README's longest table is one entry in the menu, which unfolds.
TOOLKIT = "The toolkit"


def sources() -> dict[str, bytes]:
    """Return each file by its path."""
    files = moved(course_files(), NEW_PATHS) | problems.web_pages() | reference.web_pages()
    readme = files["index.md"].decode()
    files |= front.web_pages(readme)
    for path in files:
        if path.endswith(".md"):
            files[path] = with_imports(files[path].decode()).encode()
        files[path] = with_offers(path, files[path])
    for path, menu in menus(readme, sorted(files)).items():
        files[path] = files.get(path, b"") + menu.encode()
    return files


def menus(readme: str, paths: list[str]) -> dict[str, str]:
    """Return what to add to each page that has pages under it. The README's tables say which."""
    manual = readme.partition("\n## Manual\n")[2]
    tables = dict(re.findall(r"(?m)^### (.*)\n\n((?:\|.*\n)+)", manual))
    groups = {heading: _pages_in(table) for heading, table in tables.items()}
    toolkit = groups.pop(TOOLKIT)
    groups["For students"].append("toolkit.md")
    groups["For contributors"] += ["reference/index.md", NEW_PATHS[CREDITS]]
    return {
        "index.md": "".join(_menu(pages, heading) for heading, pages in groups.items()),
        "toolkit.md": f"# {TOOLKIT}\n\n{tables[TOOLKIT]}{_menu(toolkit)}",
        "notebooks/index.md": _menu([posixpath.basename(p) for p in paths if p.endswith(".ipynb")]),
        "docs/problems.md": _menu([f"problems/{name}" for name in EXAMPLES]),
    }


def _pages_in(table: str) -> list[str]:
    return [page for row in table.splitlines() for page in LINK.findall(row.split("|")[1])]


def _menu(pages: list[str], caption: str = "") -> str:
    options = [":hidden:", f":caption: {caption}"] if caption else [":hidden:"]
    return "\n".join(["", "```{toctree}", *options, "", *pages, "```", ""])
