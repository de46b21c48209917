"""The front page: what svmforms can do, shown by running it, and then the rest of the README."""

from __future__ import annotations

from pathlib import Path
from string import Template
from typing import Any

import svmforms as sf
from svmforms.explore.moving import in_a_notebook

TEMPLATE = Path(__file__).with_name("front.md")

DUAL = """\
import svmforms as sf

X, y = sf.datasets.overlapping()
form = sf.soft_margin(X, y, C=1)
form.lagrangian()"""


def web_pages(readme: str) -> dict[str, bytes]:
    """Return the page and its figure. Its opening stands in for the README's, about a clone."""
    opening = Template(TEMPLATE.read_text(encoding="utf-8")).substitute(dual=_shown(DUAL))
    page = opening + readme[readme.index("\n## ") :]
    return {"index.md": page.encode(), "figure.html": in_a_notebook(path()).encode()}


def path() -> sf.WholePath:
    """Return the path that the moving figure shows."""
    X, y = sf.datasets.overlapping(40, distance=3, seed=4)
    return sf.whole_path(sf.soft_margin, X, y, {"C": (0.005, 20)}, progress=False)


def _shown(code: str) -> str:
    """Return the code, and under it what Jupyter would show for its last line."""
    *setting_up, last = code.splitlines()
    names: dict[str, Any] = {}
    exec("\n".join(setting_up), names)
    result = eval(last, names)._repr_markdown_()
    return f'```python\n{code}\n```\n\n<div class="result">\n\n{result}\n\n</div>'
