"""How a formulation is shown: as LaTeX, as Markdown for Jupyter, and as text."""

from __future__ import annotations

from dataclasses import dataclass

from svmforms.reading.notation.plaintext import encodable, plain

#: Each character that LaTeX, Markdown or HTML would act on has a wide twin that they ignore.
WIDE_TWINS = {ord(character): ord(character) + 0xFEE0 for character in "\\{}$%#&_^~<[]*`"}


@dataclass(frozen=True)
class Display:
    """A heading, the problem in one or two versions, and why they agree."""

    heading: str
    versions: dict[str, str]  # LaTeX, by its caption
    why: str | None

    def latex(self) -> str:
        """Return the mathematics and its captions, with no dollar signs."""
        if len(self.versions) == 1:
            return next(iter(self.versions.values()))
        rows = self._parts(list(self.versions.values()), self._inert_why(), r"\text{{{}}}")
        return "\\begin{array}{l}\n" + " \\\\[1ex]\n".join(rows) + "\n\\end{array}"

    def markdown(self) -> str:
        """Return Markdown. In a code span, the user's names and values stay text."""
        heading = f"`{' '.join(self.heading.replace('`', ' ').split())}`"
        blocks = [f"$$\n{block}\n$$" for block in self.versions.values()]
        return "\n\n".join([heading, *self._parts(blocks, self._inert_why())])

    def text(self, encoding: str | None = None) -> str:
        """Return plain text. If the encoding lacks its symbols, they are spelt out."""
        blocks = [
            "\n".join(f"    {line}".rstrip() for line in plain(block).splitlines())
            for block in self.versions.values()
        ]
        text = "\n\n".join([self.heading, *self._parts(blocks, self.why)])
        return encodable(text.replace(":\n\n", ":\n"), encoding or "utf-8")

    def _inert_why(self) -> str | None:
        return self.why and " ".join(self.why.translate(WIDE_TWINS).split())

    def _parts(self, blocks: list[str], why: str | None, words: str = "{}") -> list[str]:
        if len(blocks) == 1:
            return blocks
        captions = [words.format(f"{caption}:") for caption in self.versions]
        parts = [part for pair in zip(captions, blocks, strict=True) for part in pair]
        return parts + ([words.format(why)] if why else [])
