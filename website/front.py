"""The front page: what svmforms can do, shown by running it, and then the rest of the README."""

from __future__ import annotations

import io
from collections.abc import Sequence
from pathlib import Path
from string import Template
from typing import Any

import matplotlib.pyplot as plt

import svmforms as sf
from svmforms.explore.moving import in_a_notebook

TEMPLATE = Path(__file__).with_name("front.md")

#: The page shows these lines, and what they make.
DUAL = """\
import svmforms as sf

X, y = sf.datasets.overlapping()
derivation = sf.soft_margin(X, y, C=1).lagrangian()"""
EXAM = """\
import svmforms as sf

X, y = sf.datasets.by_hand(5, seed=1)
form = sf.hard_margin(X, y)
ax = sf.plot.boundary(form, annotate=True)
solution = form.worked()"""


def web_pages(readme: str) -> dict[str, bytes]:
    """Return the page and its figures. Its opening replaces the README's, which is for a clone."""
    dual, exam, picture = _run(DUAL), _run(EXAM), io.BytesIO()
    exam["ax"].figure.savefig(picture, format="png", dpi=90, bbox_inches="tight")
    plt.close(exam["ax"].figure)
    opening = Template(TEMPLATE.read_text(encoding="utf-8")).substitute(
        dual_code=DUAL,
        dual=_folded(dual["derivation"].steps),
        exam_code=EXAM,
        exam=_folded(exam["solution"].steps),
    )
    return {
        "index.md": (opening + readme[readme.index("\n## ") :]).encode(),
        "moving.html": in_a_notebook(path()).encode(),
        "exam.png": picture.getvalue(),
    }


def path() -> sf.WholePath:
    """Return the path that the moving figure shows."""
    X, y = sf.datasets.overlapping(40, distance=3, seed=4)
    return sf.whole_path(sf.soft_margin, X, y, {"C": (0.01, 20)}, progress=False)


def _run(code: str) -> dict[str, Any]:
    names: dict[str, Any] = {}
    exec(code, names)
    return names


def _folded(steps: Sequence[sf.Step]) -> str:
    """Put each step under its title. The problem starts open, and so does the second half."""
    parts = []
    for position, step in enumerate(steps):
        body = step._repr_markdown_().partition("\n\n")[2]  # less its title
        state = "" if 0 < position < len(steps) // 2 else " open"
        parts.append(f"<details{state}><summary>{step.title}</summary>\n\n{body}\n\n</details>")
    return '<div class="steps">\n' + "\n".join(parts) + "\n</div>"
