"""Notice a row that sums up the others, which would otherwise be fitted as a point."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

from svmforms.datasets.files.request import Request, quoted
from svmforms.inputs.wording import loosely

TOTAL = re.compile(
    r"((.* |sub)?totals?|total .*|sums?|"
    r"summe|gesamt\w*|totale|totaal|somme|suma|итого|合計|合计|总计)\s?:?",
    re.IGNORECASE,
)
AVERAGE = re.compile(
    r"(mean|average|avg|median|mittelwert|moyenne|promedio|平均)\s?:?", re.IGNORECASE
)
#: How many of the last rows may be summaries.
LAST = 8
#: Subtotals come at most once in this many rows. A commoner word is a label.
ROWS_PER_TOTAL = 50
#: A sum of six rows or more is usually over this many times the largest of them.
HUGE = 3
#: A value that is further than this from three decimal places was computed, and not typed.
UNROUND = 1e-9
#: How closely, relatively, a row must match. A sum may have been rounded for display. A mean
#: lies among the points, so only a match in nearly every digit rules out chance.
SAME_SUM, SAME_MEAN = 1e-4, 1e-7


def refuse_named_totals(table: pd.DataFrame, target: int, request: Request) -> None:
    """Refuse a row that calls itself a total or a mean, unless that is an ordinary label."""
    last = table.tail(LAST).to_numpy().T.tolist()
    suspects = [j for j, cells in enumerate(last) if any(map(_is_summary_word, cells))]
    found: dict[int, str] = {}
    for j in {0, target, *suspects}:
        cells = table.iloc[:, j]
        counts = cells.value_counts()
        for word in filter(_is_summary_word, counts.index.tolist()):
            is_total = TOTAL.fullmatch(word) and counts[word] <= max(
                1, len(cells) // ROWS_PER_TOTAL
            )
            is_last = counts[word] == 1 and word in last[j]
            if (is_total or is_last) and loosely(word) not in map(loosely, request.classes or ()):
                found |= dict.fromkeys(cells.index[cells == word], word)
    if found:
        raise request.error(
            f"{quoted(found[min(found)])} marks a summary of other rows. Leave it out with "
            f"{request.skipping(*found)}, or reword that cell if the row is a point.",
            min(found),
        )


def refuse_computed_totals(X: pd.DataFrame, request: Request) -> None:
    """Refuse a last row that is the sum or the mean of the rows above it, in every column."""
    values = X.to_numpy()
    for k in range(max(len(values) - LAST, 6), len(values)):
        row, above = values[k], values[:k]
        # A point can equal a sum or a mean by chance, but then it is neither huge nor unround.
        is_huge = np.any(np.abs(row) > HUGE * np.abs(above).max(axis=0))
        is_unround = np.any(np.abs(row - row.round(3)) > UNROUND) and np.any(above != row)
        is_sum = is_huge and np.allclose(row, above.sum(axis=0), rtol=SAME_SUM, atol=0)
        is_mean = is_unround and np.allclose(row, above.mean(axis=0), rtol=SAME_MEAN, atol=0)
        if is_sum or is_mean:
            raise request.error(
                f"this is the {'sum' if is_sum else 'mean'} of the rows above it, not a point. "
                f"Leave it out with {request.skipping(*X.index[k:])}.",
                X.index[k],
            )


def _is_summary_word(cell: object) -> bool:
    return isinstance(cell, str) and bool(TOTAL.fullmatch(cell) or AVERAGE.fullmatch(cell))
