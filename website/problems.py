"""What is written about each formulation, all of it read from the builders.

As a script, it writes docs/problems.md. The website has a page for each problem instead.
"""

from __future__ import annotations

import inspect
import io
from pathlib import Path

import matplotlib.pyplot as plt

import svmforms as sf
from svmforms.reading.notation import aligned
from website.examples import ALSO_CALLED, EXAMPLES, PRIMALS, SECTIONS, code_of, example
from website.offers import search_names

PAGE = Path(__file__).parents[1] / "docs" / "problems.md"
HOW_TO_RUN = """\
The code gets a float matrix X and, for two classes, labels y of ±1. It runs as it stands after
`import cvxpy as cp`, `import numpy as np` and `import svmforms as sf`."""

SAFE_IN_MARKDOWN = {
    r"\|": r"\Vert ",
    r"\{": r"\lbrace ",
    r"\}": r"\rbrace ",
    "*": r"\ast ",
    "]_": "] _ ",  # After a bracket, an underscore could open emphasis.
    "}_": "} _ ",
    r"\operatorname": r"\thinspace\mathrm",  # GitHub refuses that command.
}


def single_page() -> str:
    """Return docs/problems.md, which has every statement and its source."""
    contents, body = [], []
    for heading, names in SECTIONS.items():
        contents.append(f"- {heading}: " + ", ".join(f"[`{name}`](#{name})" for name in names))
        body.append(f"## {heading}")
        for name in names:
            body += [f"### `{name}`", _words(name), _statement(name), _source(name)]
    return _page(
        "<!-- `make problems` writes this page from the builders. -->",
        "# The problems",
        "Here is every formulation, with its mathematics and the code that builds it.\n"
        "[Formulations](formulations.md) tells how to solve and edit one.",
        HOW_TO_RUN,
        "\n".join(contents),
        *body,
    )


def web_pages() -> dict[str, bytes]:
    """Return a page and a picture for each problem, and an index in place of docs/problems.md."""
    files = {"docs/problems.md": _index().encode()}
    for name in EXAMPLES:
        files[f"docs/problems/{name}.md"] = _own_page(name).encode()
        files[f"docs/problems/{name}.png"] = _picture(name)
    return files


def _index() -> str:
    parts = [
        "# The problems",
        "Each has a page with its statement, its source, a picture and its derived dual.\n"
        "[Formulations](formulations.md) tells how to solve and edit one.",
    ]
    for heading, names in SECTIONS.items():
        parts.append(f"## {heading}")
        for name in names:
            parts += [
                f"### [`{name}`](problems/{name}.md)",
                f"[![A fit of {name}](problems/{name}.png)](problems/{name}.md)",
                _words(name).partition("\n\n")[0],
            ]
    return _page(*parts)


def _own_page(name: str) -> str:
    others = ALSO_CALLED.get(name, [])
    return _page(
        search_names([name.replace("_", " "), *others]),
        f"# `{name}`",
        _words(name),
        f"Other names: {', '.join(others)}." if others else "",
        "## Statement",
        _statement(name),
        "## Source",
        HOW_TO_RUN,
        _source(name),
        f"The reference has its parameters: {{py:func}}`svmforms.{name}`.",
        "## Picture",
        f"```python\nimport svmforms as sf\n\n{code_of(name)}\nsf.plot.{_plot_of(name)}(form)\n```",
        f"![A fit of {name}]({name}.png)",
        "## Derived dual",
        _dual(name),
    )


def _words(name: str) -> str:
    return (inspect.getdoc(getattr(sf, name)) or "").partition("\n\nParameters\n")[0]


def _statement(name: str) -> str:
    definition = getattr(sf, name).definition
    why = definition.why or ""
    if why.startswith("They agree"):
        why = f"That is not convex, so the code solves a relaxation. {why}"
    return f"{_mathematics(definition.statement or example(name).latex())}\n\n{why}".strip()


def _source(name: str) -> str:
    return f"```python\n{example(name).source()}```"


def _dual(name: str) -> str:
    if name in PRIMALS:
        primal = PRIMALS[name]
        derived = example(primal).dual(kernel=example(name).parameters["kernel"])
        return (
            f"This problem is a dual already. Its primal is [`{primal}`]({primal}.md#derived-dual),"
            " whose page has the steps. On that primal, `form.dual(kernel=…)` derives the problem"
            " below, with the primal's own parameters and scale.\n\n"
            + _mathematics(derived.latex())
        )
    steps = example(name).lagrangian()._repr_markdown_().partition("\n\n")[2]  # less its heading
    return (
        "svmforms [derives the dual](../duality.md) from the code above. For the example,"
        f" `form.lagrangian()` shows these steps, and `form.dual()` returns the last.\n\n{steps}"
    )


def _mathematics(latex: str) -> str:
    """Set a formula between dollar signs, which JupyterLab, GitHub and the website all typeset.

    GitHub reads it as Markdown first, so it must have no escape, emphasis or list in it.
    """
    formula = " ".join(aligned(latex).split())
    for ordinary, safe in SAFE_IN_MARKDOWN.items():
        formula = formula.replace(ordinary, safe)
    rows = (" ".join(row.split()) for row in formula.split(r"\\"))
    return "$$\n" + " \\cr\n".join(rows) + "\n$$"


def _plot_of(name: str) -> str:
    if name == "closest_hulls":
        return "hulls"
    return "tube" if "svr" in name else "boundary"


def _picture(name: str) -> bytes:
    figure, picture = getattr(sf.plot, _plot_of(name))(example(name)).figure, io.BytesIO()
    figure.savefig(picture, format="png", dpi=120, bbox_inches="tight")
    plt.close(figure)
    return picture.getvalue()


def _page(*parts: str) -> str:
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(single_page(), encoding="utf-8")
