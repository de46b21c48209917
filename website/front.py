"""The front page: what svmforms can do, shown by running it, and then the rest of the README."""

from __future__ import annotations

from pathlib import Path
from string import Template
from typing import Any

TEMPLATE = Path(__file__).with_name("front.md")

DUAL = """\
import svmforms as sf

X, y = sf.datasets.overlapping()
form = sf.soft_margin(X, y, C=1)
form.lagrangian()"""


def page(readme: str) -> str:
    """Return the page. Its first part stands in for the README's, which is about a clone."""
    opening = Template(TEMPLATE.read_text(encoding="utf-8"))
    return opening.substitute(dual=_shown(DUAL)) + readme[readme.index("\n## ") :]


def _shown(code: str) -> str:
    """Return the code, and under it what Jupyter would show for its last line."""
    *setting_up, last = code.splitlines()
    names: dict[str, Any] = {}
    exec("\n".join(setting_up), names)
    result = eval(last, names)._repr_markdown_()
    return f'```python\n{code}\n```\n\n<div class="result">\n\n{result}\n\n</div>'
