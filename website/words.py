"""A Sphinx extension that gives words to pictures and formulas, for screen readers and search."""

from __future__ import annotations

import html
import re
from typing import Any

from docutils import nodes

from svmforms.reading.notation.plaintext import plain

NOTICE = "What to notice."
INLINE_FORMULA = re.compile(r'(<span class="math[^"]*")>(\\\((.*?)\\\))</span>', re.DOTALL)


def setup(app: Any) -> None:
    """Register the two rules with the Sphinx application."""
    app.connect("doctree-read", _caption_outputs)
    app.connect("html-page-context", _spell_formulas)


def _caption_outputs(app: Any, page: nodes.document) -> None:
    """Describe a notebook's picture by its section, and the first thing to notice in it."""
    for image in page.findall(nodes.image):
        if "alt" in image:
            continue
        section, remarks = image.parent, None
        while not isinstance(section, nodes.section):
            section = section.parent
        following = image.findall(nodes.paragraph, ascend=True)
        for paragraph in following:
            if paragraph.parent is section and paragraph.astext().startswith(NOTICE):
                remarks = _words(paragraph).removeprefix(NOTICE).strip() or _words(next(following))
                break
        sentence = re.split(r"(?<=[.?])\s", remarks or "A plot from the code above.")[0]
        image["alt"] = f"{_words(section.children[0])}: {sentence}"


def _words(node: nodes.Node) -> str:
    return "".join(
        plain(text.astext()) if isinstance(text.parent, nodes.math) else text.astext()
        for text in node.findall(nodes.Text)
    )


def _spell_formulas(app: Any, name: str, template: str, context: dict[str, Any], page: Any) -> None:
    """Keep each inline formula as plain text too, which static/search.js shows in a result."""

    def spelt(formula: re.Match[str]) -> str:
        text = html.escape(plain(html.unescape(formula[3])))
        return f'{formula[1]} data-text="{text}">{formula[2]}</span>'

    if "body" in context:
        context["body"] = INLINE_FORMULA.sub(spelt, context["body"])
