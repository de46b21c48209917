"""One step of some working: sentences, formulas and tables, short enough for a page."""

from __future__ import annotations

import itertools
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from svmforms.reading.notation.display import code_span
from svmforms.reading.notation.plaintext import encodable, plain
from svmforms.results.typesetting import (
    NEW_ROW,
    WIDTH,
    fitted,
    paragraph,
    rows_of,
    spaced,
    width,
)

#: The most lines in a step, and the points between two columns of a table.
MOST_LINES, GUTTER = 26, 10.0


@dataclass(frozen=True)
class Words:
    """Our own sentences, with any mathematics between dollar signs."""

    words: str

    def latex(self) -> str:
        """Return lines that fit the page."""
        lines = [""]
        for word in re.findall(r"(?:\$[^$]*\$|[^\s$])+", self.words):
            longer = f"{lines[-1]} {word}".lstrip()
            lines[-1:] = [longer] if width(_inline(longer)) <= WIDTH else [lines[-1], word]
        return NEW_ROW.join(map(_inline, filter(None, lines)))

    def markdown(self) -> str:
        """Return Markdown."""
        return self.words

    def text(self) -> str:
        """Return plain text."""
        return re.sub(r"\$([^$]*)\$", lambda found: _plain(found[1]).strip(), self.words)


class Note(Words):
    """Our own sentences, with any mathematics in Unicode."""

    def latex(self) -> str:
        """Return lines that fit the page."""
        return NEW_ROW.join(paragraph(self.words))


class Verbatim(Note):
    """The user's words, which stay words."""

    def markdown(self) -> str:
        """Return Markdown."""
        return code_span(self.words)

    def text(self) -> str:
        """Return plain text."""
        return self.words


@dataclass(frozen=True)
class Block:
    """An ``aligned`` block, as a formulation is shown."""

    block: str

    def latex(self) -> str:
        """Return it with its long rows broken."""
        return fitted(self.block)

    def markdown(self) -> str:
        """Return Markdown."""
        return f"$$\n{self.latex()}\n$$"

    def text(self) -> str:
        """Return plain text."""
        return _indented(plain(self.block))


@dataclass(frozen=True)
class Formulas:
    """Rows of LaTeX, each with a caption that may be empty."""

    rows: Sequence[tuple[str, str]]

    def latex(self) -> str:
        """Return them with the long ones broken."""
        return rows_of((caption and rf"{caption} \quad", rest) for caption, rest in self.rows)

    def markdown(self) -> str:
        """Return Markdown."""
        return f"$$\n{self.latex()}\n$$"

    def text(self) -> str:
        """Return plain text."""
        return _in_columns(self.rows, str.ljust)


@dataclass(frozen=True)
class Table(Formulas):
    """Cells of LaTeX. The first row and the first column say what the others are."""

    rows: Sequence[Sequence[str]]  # type: ignore[assignment]

    def latex(self) -> str:
        """Return an array."""
        head, *body = (" & ".join(row) for row in self.rows)
        columns = "l|" + "r" * (len(self.rows[0]) - 1)
        lines = f"{head}{NEW_ROW}\\hline\n" + " \\\\[2pt]\n".join(body)
        return f"\\begin{{array}}{{{columns}}}\n{lines}\n\\end{{array}}"

    def text(self) -> str:
        """Return plain text."""
        return _in_columns(self.rows, str.rjust)

    def narrowed(self) -> Iterator[Table]:
        """Deal the columns into tables that fit the page, each with the first column."""
        first, *others = zip(*self.rows, strict=True)
        groups = [[first]]
        for column in others:
            wider = sum(GUTTER + max(map(width, each)) for each in (*groups[-1], column))
            if wider > WIDTH and len(groups[-1]) > 1:
                groups.append([first])
            groups[-1].append(column)
        return (Table(list(zip(*group, strict=True))) for group in groups)


Part = Words | Block | Formulas


@dataclass(frozen=True, repr=False)
class Step:
    """One step of a derivation or of a worked solution, which can be shown by itself.

    Attributes
    ----------
    title : str
        What the step does.
    """

    title: str
    _parts: tuple[Part, ...]

    def latex(self) -> str:
        r"""Return the LaTeX of the step, with no dollar signs.

        Examples
        --------
        >>> print(sf.hard_margin([0, 2], [-1, 1]).lagrangian().steps[1].latex())
        \begin{array}{l}
        \textbf{The Lagrangian} \\
        ...
        """
        title = NEW_ROW.join(paragraph(self.title, 0.85 * WIDTH))
        bold = title.replace(r"\text{", r"\textbf{")
        return spaced([bold, *(part.latex() for part in self._parts)])

    def __repr__(self) -> str:
        text = "\n\n".join([self.title, *(part.text() for part in self._parts)])
        return encodable(text, getattr(sys.stdout, "encoding", None) or "utf-8")

    def _repr_latex_(self) -> str:
        return f"$$\n{self.latex()}\n$$"

    def _repr_markdown_(self) -> str:
        return "\n\n".join([f"**{self.title}**", *(part.markdown() for part in self._parts)])


def paged(title: str, parts: Sequence[Part | str]) -> list[Step]:
    """Make a step of these parts, or several if they would overrun a page. Text is `Words`."""
    pages: list[list[Part]] = [[]]
    heights: dict[int, int] = {}
    for part in parts:
        for piece in _pieces(Words(part) if isinstance(part, str) else part):
            page, heights[id(piece)] = pages[-1], _height(piece)
            if page and sum(heights[id(each)] for each in (*page, piece)) > MOST_LINES:
                is_lead_in = len(page) > 1 and page[-1].text().endswith(":")
                pages.append([page.pop()] if is_lead_in else [])
            pages[-1].append(piece)
    titles = itertools.chain([title], itertools.repeat(f"{title}, continued"))
    return [Step(each, tuple(page)) for each, page in zip(titles, pages, strict=False)]


def _pieces(part: Part) -> Iterator[Part]:
    """Cut a part into some that each fit a page."""
    if not isinstance(part, Formulas):
        yield part
        return
    for whole in part.narrowed() if isinstance(part, Table) else [part]:
        head, rows = (
            (whole.rows[:1], whole.rows[1:]) if isinstance(part, Table) else ([], whole.rows)
        )
        count = min(-(-_height(whole) // (MOST_LINES - 6)), len(rows))
        for k in range(count):
            some = rows[k * len(rows) // count : (k + 1) * len(rows) // count]
            yield replace(whole, rows=[*head, *some])


def _height(part: Part) -> int:
    """Count the lines. One with a sum in it is about twice as high."""
    return sum(1 + (r"\sum" in line) for line in part.latex().split("\\\\"))


def _inline(words: str) -> str:
    pieces = enumerate(words.split("$"))
    return "".join(piece if k % 2 else rf"\text{{{piece}}}" for k, piece in pieces if piece)


def _plain(latex: str) -> str:
    """Write a formula as text. A fraction needs its brackets only before a factor."""
    return re.sub(r"\(([√\d]+/\d+)\)(?! ?[\w(\[‖|])", r"\1", plain(latex))


def _in_columns(rows: Sequence[Sequence[str]], justify: Callable[[str, int], str]) -> str:
    cells = [[_plain(cell).strip() for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ("  ".join(justify(*p) for p in zip(row, widths, strict=True) if p[1]) for row in cells)
    return _indented("\n".join(lines))


def _indented(text: str) -> str:
    return "\n".join(f"    {line}".rstrip() for line in text.splitlines())
