"""How a result with a table is shown, in a terminal and in Jupyter."""

from __future__ import annotations

import html
import shutil
from typing import TYPE_CHECKING, Any

from svmforms.results.pickles import public_names

if TYPE_CHECKING:
    import pandas as pd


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
        notes = "<br>".join(html.escape(note) for note in self.notes)
        return _not_mathematics(f"{self._as_text().to_html()}<p>{notes}</p>")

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
        # Where a row has no numbers, say why, in the last of the cells that it leaves empty.
        column = "objective" if "objective" in cells else list(cells)[-1]
        cells[column] = [text or "no solution" for text in cells[column]]
        return pd.DataFrame(cells, index=table.index).rename_axis(None)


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
