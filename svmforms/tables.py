"""How a result with a table is shown, in a terminal and in Jupyter."""

from __future__ import annotations

import html
import shutil
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


class Tabulated:
    """Shows a `table`, with notes under it where they have room."""

    table: pd.DataFrame
    _notes: tuple[str, ...]

    def __repr__(self) -> str:
        width = shutil.get_terminal_size(fallback=(200, 24)).columns
        return "\n".join([self._as_text().to_string(line_width=width), "", *self._notes])

    def _repr_html_(self) -> str:
        notes = "<br>".join(html.escape(note) for note in self._notes)
        table = self._as_text().to_html()
        # These classes keep MathJax from reading a $ in the user's names as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{table}<p>{notes}</p></div>'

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
