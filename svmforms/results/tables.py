"""How a result with a table is shown, in a terminal and in Jupyter."""

from __future__ import annotations

import html
import re
import shutil
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from svmforms.results.pickles import public_names

if TYPE_CHECKING:
    import pandas as pd

#: In characters: a cell's output in a JupyterLab window of 1280 px with the file browser open,
#: and the space between two columns.
WIDTH, PADDING = 102, 2


class Tabulated:
    """Shows a `table`, with notes under it where they have room."""

    table: pd.DataFrame
    notes: tuple[str, ...]

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(public_names(state, "notes", "best_row"))

    def __repr__(self) -> str:
        width = shutil.get_terminal_size(fallback=(200, 24)).columns
        return "\n".join([self._as_text().to_string(line_width=width), "", *self.notes])

    def _repr_html_(self) -> str:
        # A table that is still too wide scrolls by itself, and the notes wrap to the window.
        tables = "".join(
            f'<div style="overflow-x: auto">{_as_html(part)}</div>' for part in self._parts()
        )
        notes = "<br>".join(html.escape(note) for note in self.notes)
        return _not_mathematics(f'{tables}<p style="overflow-wrap: anywhere">{notes}</p>')

    def _parts(self) -> list[pd.DataFrame]:
        """Return the tables that Jupyter shows, one under another."""
        return [self._as_text()]

    def _as_text(self) -> pd.DataFrame:
        import pandas as pd

        def cell(value: Any, column: str) -> str:
            if pd.isna(value) is True:
                return ""
            if isinstance(value, float):
                return f"{value:.0e}" if column == "gap" else f"{value:.5g}"
            return str(value)

        table = self.table.drop(columns="note").astype(object)
        cells = {name: [cell(value, name) for value in table[name]] for name in table}
        # Where a row has no numbers, say why: in place of its objective, or else of its score.
        column = "objective" if "objective" in cells else list(cells)[-2]
        cells[column] = [text or "no solution" for text in cells[column]]
        return pd.DataFrame(cells, index=table.index).rename_axis(None)


def _as_html(text: pd.DataFrame) -> str:
    """Keep each cell of one word whole, or a browser would break 5e-17 at its hyphen."""
    return re.sub(r"<td>(?=[^\s<]+</td>)", '<td style="white-space: nowrap">', text.to_html())


def narrow_parts(text: pd.DataFrame) -> list[pd.DataFrame]:
    """Deal the columns, in order, into tables that each fit a notebook on a small laptop."""
    room = WIDTH - _width(text.index)
    parts: list[list[str]] = []
    left = 0
    for name in text:
        width = _width([name, *text[name]])
        if width > left:
            parts.append([])
            left = room
        parts[-1].append(name)
        left -= width
    return [text[names] for names in parts]


def _width(cells: Iterable[object]) -> int:
    """Return the characters that a column needs. A browser wraps a cell at its spaces."""
    return PADDING + max((len(word) for cell in cells for word in str(cell).split()), default=0)


def shown_literally(table: pd.DataFrame) -> pd.DataFrame:
    """Have Jupyter show this table's text as it is. A label such as "$5-$9" is no formula."""

    def as_html() -> str | None:
        markup = type(table)._repr_html_(table)
        return markup and _not_mathematics(markup)

    # Set on this table alone: pandas' own option would change every table of the user's.
    object.__setattr__(table, "_repr_html_", as_html)
    return table


def _not_mathematics(markup: str) -> str:
    """Wrap HTML in the classes that each version of MathJax leaves alone."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{markup}</div>'
