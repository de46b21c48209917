"""How a formulation is shown: as LaTeX, as Markdown for Jupyter, and as text."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from svmforms.reading.notation.plaintext import encodable, plain
from svmforms.results.typesetting import NEW_ROW, fitted, for_pdflatex, paragraph

#: Each character that Markdown, MathJax or HTML would act on has a wide twin that they ignore.
WIDE_TWINS = {ord(character): ord(character) + 0xFEE0 for character in "\\{}$%#&_^~<[]*`"}


@dataclass(frozen=True)
class Display:
    """A heading, the problem in one or two versions, and why they agree."""

    heading: str
    versions: dict[str, str]  # LaTeX, by its caption
    why: str | None

    def latex(self) -> str:
        """Return the mathematics and its captions, with no dollar signs, to fit a printed page."""
        is_long = len(self.versions) > 2  # A formula cannot run on to a second page.
        blocks = [fitted(block, small_sums=is_long) for block in self.versions.values()]
        if len(blocks) == 1:
            return for_pdflatex(blocks[0])
        parts = self._parts(blocks, self.why, lambda words: NEW_ROW.join(paragraph(words)))
        return for_pdflatex("\\begin{array}{l}\n" + " \\\\[1ex]\n".join(parts) + "\n\\end{array}")

    def markdown(self) -> str:
        """Return Markdown. In a code span, the user's names and values stay text."""
        blocks = [f"$$\n{fitted(block)}\n$$" for block in self.versions.values()]
        why = self.why and " ".join(self.why.translate(WIDE_TWINS).split())
        return "\n\n".join([code_span(self.heading), *self._parts(blocks, why)])

    def text(self, encoding: str | None = None) -> str:
        """Return plain text. If the encoding lacks its symbols, they are spelt out."""
        blocks = [
            "\n".join(f"    {line}".rstrip() for line in plain(block).splitlines())
            for block in self.versions.values()
        ]
        text = "\n\n".join([self.heading, *self._parts(blocks, self.why)])
        return encodable(text.replace(":\n\n", ":\n"), encoding or "utf-8")

    def _parts(
        self, blocks: list[str], why: str | None, words: Callable[[str], str] = str
    ) -> list[str]:
        if len(blocks) == 1:
            return blocks
        captions = [words(f"{caption}:") for caption in self.versions]
        parts = [part for pair in zip(captions, blocks, strict=True) for part in pair]
        return parts + ([words(why)] if why else [])


def code_span(words: str) -> str:
    """Put the user's words into Markdown, where they stay words."""
    return f"`{' '.join(words.replace('`', ' ').split())}`"
