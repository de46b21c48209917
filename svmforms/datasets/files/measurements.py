"""Turn columns of cells into numbers, or name the first cell that is not one."""

from __future__ import annotations

import numpy as np
import pandas as pd

from svmforms.datasets.files import numerals
from svmforms.datasets.files.header import name_key
from svmforms.datasets.files.layout import refuse_notes
from svmforms.datasets.files.request import Request, quoted
from svmforms.errors import InputError

MARKS = {".": "point", ",": "comma"}
#: A misread mark makes a value 1,000 times too large. Real values seldom stand out by 50 times.
FAR_LARGER = 50


def find_decimal(table: pd.DataFrame, used: list[int], request: Request) -> str | None:
    """Return the file's decimal mark: as given, or as the columns in use show, or the others."""
    cells = table.to_numpy()
    unused = sorted(set(range(cells.shape[1])) - set(used))
    return (
        request.decimal
        or numerals.decimal_mark(cells[:, used].flat)
        or numerals.decimal_mark(cells[:, unused].flat)
    )


def read_numbers(
    cells: pd.Series, decimal: str | None, table: pd.DataFrame, request: Request
) -> pd.Series:
    """Read one column of the table. A missing value becomes NaN."""
    codes, distinct = pd.factorize(cells.to_numpy())
    values = numerals.to_numbers(distinct, decimal or ".")
    faulty = [
        k for k in np.flatnonzero(~np.isfinite(values)) if not numerals.is_missing(distinct[k])
    ]
    if faulty:
        rows = cells.index[np.isin(codes, faulty)]
        some_are = bool(np.isfinite(values).any())
        if some_are:
            refuse_notes(table.loc[rows], request)
        raise _not_a_number(cells, rows, decimal, request, some_are=some_are)
    if request.decimal is None:
        doubtful = _doubtful(distinct, values, decimal)
        if doubtful is not None:
            row = cells.index[np.argmax(codes == doubtful)]
            raise _two_ways(distinct[doubtful], row, cells.name, request)
    return pd.Series(values[codes], cells.index, name=cells.name)


def _doubtful(cells: np.ndarray, values: np.ndarray, decimal: str | None) -> int | None:
    """Find a cell such as 1,234 whose reading the rest of the file does not bear out."""
    marks = ".," if decimal is None else numerals.OTHER_MARK[decimal]
    marked = [k for k, cell in enumerate(cells) if any(mark in str(cell) for mark in marks)]
    found = [k for k in marked if numerals.reads_two_ways(cells[k])]
    if not found or decimal is None:
        return found[0] if found else None
    # Thousands among values that are all far smaller are more likely a slip of the finger.
    rest = np.abs(np.delete(values, found))
    rest = rest[~np.isnan(rest)]
    return found[0] if len(rest) and np.abs(values[found]).min() > FAR_LARGER * rest.max() else None


def _two_ways(cell: str, row: int, column: str, request: Request) -> InputError:
    point, comma = (
        f"{numerals.to_numbers([cell], mark)[0]:g} with {request.option('decimal', mark)}"
        for mark in MARKS
    )
    return request.error(f"{quoted(cell)} is {point}, and {comma}. Say which.", row, column)


def _not_a_number(
    cells: pd.Series, rows: pd.Index, decimal: str | None, request: Request, *, some_are: bool
) -> InputError:
    cell, mark = str(cells[rows[0]]), decimal or "."
    other = numerals.OTHER_MARK[mark]
    skip = request.or_skip(rows)
    if numerals.NUMERAL[other].fullmatch(cell) and not numerals.NUMERAL[mark].fullmatch(cell):
        advice = (
            f"has a decimal {MARKS[other]}, but the file is read with a decimal {MARKS[mark]}. Use "
            f"one mark throughout; {request.option('decimal', other)} chooses the {MARKS[other]}"
        )
    elif name_key(cells.name) == name_key(request.target):
        advice = f"is not a number. Correct it{skip}"
        if not request.numeric_target:
            advice += f". If it is a class, name it in {request.option('classes')}"
    elif some_are:
        advice = f"is not a plain, finite number. Correct it{skip}"
    else:
        advice = f"is not a number, nor is the rest of its column. {request.excluding(cells.name)}"
    return request.error(f"{quoted(cell)} {advice}.", rows[0], cells.name)
