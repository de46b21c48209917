"""Turn the user's X and y into float arrays, or say what is wrong with them."""

from __future__ import annotations

import numbers
import sys
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy.sparse

from svmforms.arrays import Indices, Labels, Matrix, Vector, read_only
from svmforms.errors import InputError


@dataclass(frozen=True, eq=False)
class Features:
    """A private copy of X, with the names that came with it."""

    values: Matrix
    names: tuple[str, ...]
    named: bool  # whether the names are the user's own
    index: Any = None  # the row labels of a DataFrame

    def take(self, rows: Indices) -> Features:
        """Keep some of the rows."""
        index = None if self.index is None else self.index[rows]
        return replace(self, values=read_only(self.values[rows]), index=index)


def read_features(X: Any) -> Features:
    """Check X. A flat sequence is one feature."""
    if isinstance(X, Features):
        return X
    if scipy.sparse.issparse(X):
        raise InputError("X is a sparse matrix. Pass X.toarray() instead.")
    cells = _as_array(X, "X")
    if cells.ndim == 1:
        cells = cells[:, None]
    if cells.ndim != 2 or cells.size == 0:
        raise InputError(
            f"X has shape {cells.shape}. Pass a table with a row for each point and a column "
            "for each feature."
        )
    own = _column_names(X)
    names = own or tuple(f"x{j + 1}" for j in range(cells.shape[1]))
    repeated = [name for name, count in Counter(names).items() if count > 1]
    if repeated:
        raise InputError(f"X has more than one column named {repeated[0]!r}. Rename or drop one.")
    index = X.index if _is_pandas(X) else None
    values = _as_numbers(cells, "X", own, index)
    return Features(read_only(values), names, own is not None, index)


def read_new_features(X: Any, training: Features) -> Features:
    """Check points to predict, and put their columns in the order of the training data."""
    p = len(training.names)
    if training.named and _is_pandas(X):
        X = _matching_columns(X, training.names)
    features = read_features(X)
    values = features.values
    if np.ndim(X) == 1 and len(values) == p:
        values = values.T  # A flat sequence as long as a row is one point.
    if values.shape[1] != p:
        raise InputError(
            f"X has {values.shape[1]} column(s), but the fit was trained on {p}: "
            f"{listing(training.names)}. Pass a row of those for each point."
        )
    return replace(features, values=values)


def read_labels(y: Any, features: Features, what: str = "y") -> tuple[Labels, Labels]:
    """Check class labels. Return them, and the distinct ones in sort order."""
    labels = one_per_row(y, features, what)
    if labels.dtype.kind in "fO":
        for row, label in enumerate(labels.tolist()):
            if _is_missing(label) or label in (np.inf, -np.inf):
                raise InputError(
                    f"{what} has {label} in place of a label at "
                    f"{_row(row, features.index)}. Give that row its label, or drop it."
                )
    try:
        return read_only(labels), np.unique(labels)
    except TypeError as error:
        kinds = sorted({type(label).__name__ for label in labels})
        raise InputError(
            f"{what} mixes labels of different kinds ({', '.join(kinds)}). "
            "Make them all text or all numbers."
        ) from error


def two_classes(distinct: Labels, positive: Any) -> Labels:
    """Return the labels coded −1 and +1."""
    found = distinct.tolist()
    if len(found) == 1:
        raise InputError(
            f"y has only one class, {found[0]!r}. Include rows of a second class to separate "
            "it from."
        )
    if len(found) > 2:
        raise InputError(
            f"y has {len(found)} classes ({listing(found)}), but this formulation separates two. "
            "Keep the rows of two, use sf.one_vs_one for all, or use svr if y is a measurement."
        )
    if positive is None:
        return read_only(distinct)
    if np.ndim(positive) != 0 or positive not in found:
        raise InputError(
            f"positive={positive!r} is not a label in y. Choose {found[0]!r} or {found[1]!r}."
        )
    return read_only(distinct[::-1] if positive == found[0] else distinct)


def read_response(y: Any, features: Features, what: str = "y") -> Vector:
    """Check a number for each row, such as a regressor's y."""
    column = one_per_row(y, features, what)[:, None]
    return read_only(_as_numbers(column, what, None, features.index)[:, 0])


def response_name(y: Any) -> str:
    """Return the name that y came with, or "y"."""
    return (_column_names(y) or ("y",))[0]


def listing(items: Any, most: int = 6) -> str:
    """Quote the first few items for a message."""
    shown = ", ".join(repr(item) for item in list(items)[:most])
    return shown + (", …" if len(items) > most else "")


def _matching_columns(table: Any, names: tuple[str, ...]) -> Any:
    if table.ndim == 1:
        # A Series is a row of a DataFrame, with the names in its index, or else a column.
        is_row = len(names) > 1 or names[0] in table.index
        table = table.to_frame().T if is_row else table.to_frame(table.name or names[0])
    table = table.rename(columns=str)
    missing = [name for name in names if name not in table.columns]
    if missing:
        raise InputError(
            f"X has no column named {missing[0]!r}. "
            f"Pass the columns that the fit was trained on: {listing(names)}."
        )
    return table[list(names)]


def one_per_row(y: Any, features: Features, what: str = "y") -> Labels:
    """Check that there is one value for each row of X, and that they belong together."""
    values = _as_array(y, what)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1:
        raise InputError(
            f"{what} has shape {values.shape}. Pass one column, with a value for each row."
        )
    if len(values) != len(features.values):
        raise InputError(
            f"X has {len(features.values)} rows but {what} has {len(values)} values. "
            f"Pass one value of {what} for each row of X."
        )
    if features.index is not None and _is_pandas(y) and not y.index.equals(features.index):
        raise InputError(
            f"X and {what} have different indexes, so their rows may not belong together. Use "
            f"{what}.loc[X.index] to pair them by label, or {what}.to_numpy() to pair them "
            "by position."
        )
    return values


def _as_array(data: Any, what: str) -> np.ndarray:
    """Copy into an array, without letting numpy turn numbers into text or drop a mask."""
    if np.ma.is_masked(data):
        raise InputError(f"{what} has masked values. Fill them in, or drop those rows.")
    try:
        array = np.array(data)
    except ValueError as error:
        raise InputError(
            f"The rows of {what} differ in length. Give every row the same number of values."
        ) from error
    if array.dtype.kind in "US" and not isinstance(data, np.ndarray):
        cells = np.array(data, dtype=object)
        if not all(isinstance(cell, str | bytes) for cell in cells.flat):
            return cells
    return array


def _as_numbers(cells: np.ndarray, what: str, names: tuple[str, ...] | None, index: Any) -> Matrix:
    def place(row: int, column: int) -> str:
        if what != "X":
            return _row(row, index)
        return f"{_row(row, index)}, column {repr(names[column]) if names else column}"

    if cells.dtype.kind not in "biuf":
        for (row, column), cell in np.ndenumerate(cells):
            if _is_missing(cell):
                cells[row, column] = np.nan
            elif not _is_number(cell):
                remedy = (
                    "Drop that column, or code it as numbers (pandas.get_dummies does so)."
                    if what == "X"
                    else "Pass numbers; for class labels in y, use a classifier."
                )
                shown = f"the text {str(cell)!r}" if isinstance(cell, str) else f"{cell}"
                raise InputError(
                    f"{what} has {shown} at {place(row, column)}, where a real number is needed. "
                    + remedy
                )
    values = cells.astype(float, order="C")
    unusable = ~(np.abs(values) < 1e100)
    if unusable.any():
        row, column = np.argwhere(unusable)[0]
        value = values[row, column]
        fault = (
            "a missing value (NaN)"
            if np.isnan(value)
            else f"an infinite value ({value})"
            if np.isinf(value)
            else f"a value too large to square ({value:g})"
        )
        raise InputError(
            f"{what} has {fault} at {place(row, column)}. "
            "Correct it, or drop that row from X and y."
        )
    return values


def _row(position: int, index: Any) -> str:
    if index is None or index[position] == position:
        return f"row {position} (counting from 0)"
    return f"row {position} (counting from 0; its index is {index.tolist()[position]!r})"


def _is_number(cell: Any) -> bool:
    is_complex = isinstance(cell, numbers.Complex) and not isinstance(cell, numbers.Real)
    return isinstance(cell, numbers.Number | np.bool_) and not is_complex


def _is_missing(cell: Any) -> bool:
    pandas = sys.modules.get("pandas")
    if pandas is not None and (cell is pandas.NA or cell is pandas.NaT):
        return True
    return cell is None or (isinstance(cell, float | np.floating) and bool(np.isnan(cell)))


def _is_pandas(data: Any) -> bool:
    # Nothing can be a DataFrame unless pandas is already loaded.
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(data, pandas.DataFrame | pandas.Series)


def _column_names(data: Any) -> tuple[str, ...] | None:
    if not _is_pandas(data):
        return None
    if data.ndim == 1:
        return None if data.name is None else (str(data.name),)
    return tuple(map(str, data.columns))
