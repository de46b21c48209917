"""Split a text file or a workbook into cells, without yet deciding what any of them means."""

from __future__ import annotations

import csv
import io
import statistics
import warnings
import zipfile
from collections.abc import Sequence
from typing import Any

import pandas as pd

from svmforms.datasets.files.header import TOP, Row, filled, find_header
from svmforms.datasets.files.numerals import is_number
from svmforms.datasets.files.request import Request
from svmforms.errors import SVMFormsError, TooLargeError
from svmforms.inputs.wording import listing, loosely

MOST_BYTES = 100_000_000
MOST_CELLS = 25_000_000
#: In the order in which a tie is settled: commas and spaces also occur inside cells.
SEPARATORS = ("\t", ";", ",", "|", " ")
UNREADABLE = (".xls", ".xlsb", ".ods", ".numbers", ".zip", ".gz", ".parquet", ".rds", ".rdata")


def read_cells(request: Request) -> pd.DataFrame:
    """Return the cells, indexed by row number as a spreadsheet would show it.

    An empty cell is "". Beyond the end of a short row, cells are None.
    """
    try:
        with request.path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise request.error(f"{error.strerror}. Check the path.") from None
    _require_at_most(len(content), MOST_BYTES, "bytes", request)
    if request.path.suffix.lower() in UNREADABLE:
        raise request.error("this kind of file cannot be read. Save the table as CSV or .xlsx.")
    is_workbook = content.startswith(b"PK\x03\x04") or request.path.suffix.lower() == ".xlsx"
    cells = _workbook_cells(content, request) if is_workbook else _text_cells(content, request)
    cells.index += 1
    absent = [row for row in request.skip_rows if row not in cells.index]
    if absent:
        raise request.error(f"there is no row {absent[0]} to skip. Choose from 1 to {len(cells)}.")
    return cells.drop(index=list(request.skip_rows))


def _require_at_most(size: int, most: int, unit: str, request: Request) -> None:
    if size > most:
        raise TooLargeError(
            f"{request.path} has more than {most:,} {unit}, which is the limit. Save fewer rows "
            "or columns, or load it with pandas and pass the DataFrame to a builder."
        )


def _text_cells(content: bytes, request: Request) -> pd.DataFrame:
    if request.sheet is not None:
        option = request.option("sheet", request.sheet)
        raise request.error(f"this is text, and has no sheets. Leave out {option}.")
    lines = _decoded(content, request).rstrip("\n").split("\n")
    top = [line for line in lines[:TOP] if line.strip()]
    if not top:
        raise request.error("the file is empty. Save the table again.")
    separator = max(SEPARATORS, key=lambda each: _promise(top, each, request))
    lines = _prepared(lines, separator)
    width = 1 + max(line.count(separator) for line in lines)
    _require_at_most(len(lines) * width, MOST_CELLS, "cells", request)
    # pandas takes the number of columns from the first line, which may be a short title.
    widest = separator.join("x" * width)
    try:
        # Only this engine tells a short row from a row that ends in empty cells.
        cells = pd.read_csv(
            io.BytesIO("\n".join([widest, *lines, ""]).encode()),
            sep=separator,
            engine="python",
            header=None,
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except (pd.errors.ParserError, csv.Error):
        cells = None
    if cells is None or len(cells) <= len(lines):
        _check_quotes(lines, separator, request, failed=cells is None)
    return cells.iloc[1:].reset_index(drop=True)


def _decoded(content: bytes, request: Request) -> str:
    try:
        text = io.TextIOWrapper(io.BytesIO(content), request.encoding).read()
    except LookupError:
        fault = f"{request.encoding!r} is not the name of an encoding"
    except UnicodeError:
        fault = f"this is not text in {request.encoding}"
    else:
        if "\0" not in text:
            return text.removeprefix("\ufeff")
        fault = f"read as {request.encoding}, it has NUL characters, which text does not"
    raise request.error(
        f"{fault}. Name its encoding: Excel on Windows often saves CSV as "
        f"{request.option('encoding', 'cp1252')}, and Unicode Text as "
        f"{request.option('encoding', 'utf-16')}."
    )


def _prepared(lines: list[str], separator: str) -> list[str]:
    """Reduce the gaps of an aligned table to single spaces, less the # of numpy's header."""
    if separator != " ":
        return lines
    return [" ".join(line.removeprefix("# ").split()) for line in lines]


def _promise(lines: list[str], separator: str, request: Request) -> tuple[bool, ...]:
    """Score a separator by how much the first lines then look like the table asked for."""
    try:
        split = csv.reader(_prepared(lines, separator), delimiter=separator, skipinitialspace=True)
        rows = list(split)
    except csv.Error:
        return (False,)
    header = find_header(rows, request.target) if request.header else None
    width = statistics.median_low(map(len, rows[(header or 0) + 1 :] or rows))
    fits = header is not None and width > 1 and abs(width - len(rows[header])) <= 1
    return fits, width > 1 and _has_numbers(rows), header is not None, width > 1


def _check_quotes(lines: list[str], separator: str, request: Request, *, failed: bool) -> None:
    """Refuse a quotation mark that breaks its row, or that swallows the rows after it."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    row = 0
    try:
        for cells in reader:
            spanned = any(cell.count(separator) >= max(len(cells) - 1, 2) for cell in cells)
            if reader.line_num > row + 1 and spanned:
                break
            row = reader.line_num
        else:
            if not failed:
                return
    except csv.Error:
        pass
    raise request.error(
        f'a quotation mark (") near line {row + 1} does not enclose one cell. Remove it, or save '
        "the file again from a spreadsheet."
    )


def _workbook_cells(content: bytes, request: Request) -> pd.DataFrame:
    try:
        unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist())
        _require_at_most(unpacked, MOST_BYTES, "bytes when unpacked", request)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # on styles that it cannot keep
            with pd.ExcelFile(io.BytesIO(content), engine="openpyxl") as book:
                for sheet in book.book.worksheets:
                    area = (sheet.max_row or 0) * (sheet.max_column or 0)
                    unit = f"cells in the used range of sheet {sheet.title!r}"
                    _require_at_most(area, MOST_CELLS, unit, request)
                return _sheet_cells(book, _choose_sheet(book, request))
    except (SVMFormsError, MemoryError):
        raise
    except Exception as error:  # openpyxl meets damage with almost any kind of exception.
        raise request.error(
            f"this cannot be opened as a workbook ({error}). Save it again as .xlsx or CSV, with "
            "no password."
        ) from error


def _sheet_cells(book: pd.ExcelFile, name: str, rows: int | None = None) -> pd.DataFrame:
    cells = pd.read_excel(book, name, header=None, dtype=object, na_filter=False, nrows=rows)
    return cells.map(_text_or_number).astype(object)


def _text_or_number(cell: Any) -> str | float:
    if cell != cell:
        return "#N/A"  # pandas gives NaN for any of Excel's errors.
    return cell if type(cell) in (int, float) else str(cell)


def _choose_sheet(book: pd.ExcelFile, request: Request) -> str:
    names = book.sheet_names
    if request.sheet is not None:
        found = [name for name in names if loosely(name) == loosely(request.sheet)]
        if not found:
            raise request.error(f"no sheet is named {request.sheet!r}. Choose {listing(names)}.")
        return request.sheet if request.sheet in found else found[0]
    tops = {name: _sheet_cells(book, name, TOP).to_numpy().tolist() for name in names}
    tables = [name for name in names if _has_numbers(tops[name])]
    found = [name for name in tables if find_header(tops[name], request.target) is not None]
    found = (found if request.header else tables) or tables or names[:1]
    if len(found) > 1:
        raise request.error(
            f"the table could be on any of the sheets {listing(found)}. Choose one, as in "
            f"{request.option('sheet', found[0])}."
        )
    return found[0]


def _has_numbers(rows: Sequence[Row]) -> bool:
    return any(is_number(cell) for row in rows for cell in filled(row))
