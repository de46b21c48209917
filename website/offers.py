"""What the website adds to the course's own pages: the links and lines that hand it out."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Iterator
from typing import Any

from website.downloads import COURSE, WHEEL

#: A page of the manual marks the place with a comment, which no other viewer shows.
MARKER = re.compile(r"<!-- The website puts its line for \[([\w,]+)\] here\. -->")
WHOLE_COURSE = {f"{COURSE}.zip": "The whole course (zip)"}
FIGURES = '<a href="../figures/index.html">Figures for slides</a>'
FIGURE = re.compile(r"^!\[.*\]\((.*)\.png\)$", re.MULTILINE)


def install_line(extras: str, page: str) -> str:
    """Return the line that installs the site's wheel. static/downloads.js adds the address."""
    return f"""\
<div class="install" data-extras="{extras}">

```text
python -m pip install "{WHEEL}[{extras}]"
```

<noscript><p>First download the wheel, and run that line in its folder.</p></noscript>
{_buttons(page, {WHEEL: "The wheel"} | WHOLE_COURSE)}
</div>
"""


def with_offers(path: str, content: bytes) -> bytes:
    """Return a source of the site with the downloads that belong on it."""
    if path.endswith(".ipynb"):
        return _lecture(path, json.loads(content))
    if not path.endswith(".md"):
        return content
    page = MARKER.sub(lambda marker: install_line(marker[1], path), content.decode())
    if path == "figures/index.md":
        page = FIGURE.sub(lambda figure: f"{figure[0]}\n\n{_formats(path, figure[1])}", page)
    if path in ("figures/index.md", "notebooks/index.md"):
        page = _under_title(page, _buttons(path, WHOLE_COURSE))
    return page.encode()


def search_names(names: list[str]) -> str:
    """Return a directive that puts its page first in a search for any of these names."""
    spellings = [each for name in names for each in (name, name.replace("-", " "))]
    return "```{index} " + ", ".join(f"!{name}" for name in dict.fromkeys(spellings)) + "\n```"


def _lecture(path: str, notebook: dict[str, Any]) -> bytes:
    name = posixpath.basename(path)
    names = [f"{word} {int(name[:2])}" for word in ("lecture", "notebook")]
    offer = _buttons(path, {name: "This notebook"} | WHOLE_COURSE, FIGURES)
    title = notebook["cells"][0]
    title["source"] = f"{search_names(names)}\n\n{_under_title(''.join(title['source']), offer)}"
    notebook["cells"] = list(_with_notes(path, notebook["cells"]))
    return json.dumps(notebook).encode()


def _with_notes(path: str, cells: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """Say above each explorer that here it is only a picture."""
    for cell in cells:
        if cell["cell_type"] == "code" and "sf.explore(" in "".join(cell["source"]):
            link = _link(path, posixpath.basename(path), "download this notebook")
            note = (
                "```{admonition} This needs Jupyter\n"
                f"Here the explorer is a still picture. To drag the points, {link},"
                " [install svmforms](../docs/install.md) and run it.\n```"
            )
            yield {"cell_type": "markdown", "id": f"{cell['id']}-", "metadata": {}, "source": note}
        yield cell


def _formats(page: str, stem: str) -> str:
    endings = "png", "svg", "pdf"
    return _buttons(page, {f"figures/{stem}.{ending}": ending.upper() for ending in endings})


def _under_title(page: str, addition: str) -> str:
    return re.sub(r"(?m)^# .*$", lambda title: f"{title[0]}\n\n{addition}\n", page, count=1)


def _buttons(page: str, labels: dict[str, str], *more: str) -> str:
    links = [_link(page, file, label) for file, label in labels.items()]
    return f'<p class="downloads">Download: {" ".join([*links, *more])}</p>'


def _link(page: str, file: str, label: str) -> str:
    return f'<a href="{"../" * page.count("/")}downloads/{file}" download>{label}</a>'
