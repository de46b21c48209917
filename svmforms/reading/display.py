"""How a formulation is shown: as LaTeX, as Markdown for Jupyter, and as text."""

from __future__ import annotations

from dataclasses import dataclass

from svmforms.reading.plaintext import plain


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
        rows = self._parts(list(self.versions.values()), r"\text{{{}}}")
        return "\\begin{array}{l}\n" + " \\\\[1ex]\n".join(rows) + "\n\\end{array}"

    def markdown(self) -> str:
        """Return Markdown. In a code span, the user's names and values stay text."""
        heading = f"`{' '.join(self.heading.replace('`', ' ').split())}`"
        blocks = [f"$$\n{block}\n$$" for block in self.versions.values()]
        return "\n\n".join([heading, *self._parts(blocks)])

    def text(self) -> str:
        """Return plain text."""
        blocks = [
            "\n".join(f"    {line}".rstrip() for line in plain(block).splitlines())
            for block in self.versions.values()
        ]
        return "\n\n".join([self.heading, *self._parts(blocks)]).replace(":\n\n", ":\n")

    def _parts(self, blocks: list[str], words: str = "{}") -> list[str]:
        if len(blocks) == 1:
            return blocks
        captions = [words.format(f"{caption}:") for caption in self.versions]
        parts = [part for pair in zip(captions, blocks, strict=True) for part in pair]
        return parts + ([words.format(self.why)] if self.why else [])
