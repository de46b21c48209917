"""Check X, for fitting and for predicting."""

from __future__ import annotations

import math
import re
import warnings
from collections import Counter
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from svmforms.errors import InputError
from svmforms.inputs.arrays import Indices, Matrix, read_only
from svmforms.inputs.conversion import as_array, as_numbers, as_sparse_rows, is_pandas
from svmforms.inputs.sizes import require_room, require_sparse_room
from svmforms.inputs.sparse import SparseRows, stays_sparse
from svmforms.inputs.wording import listing, row_name

if TYPE_CHECKING:
    import pandas as pd

#: What pandas and R's readr call a column that had no name in its file.
MADE_UP_NAME = re.compile(r"Unnamed: \d+(\.\d+)*|\.\.\.\d+")


@dataclass(frozen=True, eq=False)
class Features:
    """A private copy of X, with the names that came with it."""

    values: Matrix  # or, for a large sparse X, the `SparseRows` that act as one
    names: tuple[str, ...]
    named: bool  # whether the names are the user's own
    index: pd.Index | None = None  # the row labels of a DataFrame

    def take(self, rows: Indices) -> Features:
        """Keep some of the rows."""
        index = None if self.index is None else self.index[rows]
        return replace(self, values=read_only(self.values[rows]), index=index)


def read_features(X: Any) -> Features:
    """Check X. A flat sequence is one feature."""
    if isinstance(X, Features):
        return X
    if isinstance(X, SparseRows) or stays_sparse(X):
        return _sparse_features(X)
    if len(getattr(X, "shape", ())) in (1, 2) and not hasattr(X, "toarray"):
        require_room(X.shape[0], math.prod(X.shape[1:]))
    table = X if is_pandas(X) and X.ndim == 2 else as_array(X, "X")
    if table.ndim == 1:
        table = table[:, None]
    if table.ndim != 2 or table.size == 0:
        raise InputError(
            f"X has shape {table.shape}. Pass a table with a row for each point and a column "
            "for each feature."
        )
    require_room(*table.shape)
    own = column_names(X)
    if own:
        _check_names(own)
    index = row_index(X)

    def place(row: int, column: int) -> str:
        return f"{row_name(row, index)}, column {repr(own[column]) if own else column}"

    names = own or tuple(f"x{j + 1}" for j in range(table.shape[1]))
    return Features(read_only(as_numbers(table, "X", place)), names, own is not None, index)


def _sparse_features(X: Any) -> Features:
    if not isinstance(X, SparseRows):
        require_sparse_room(*X.shape)
        X = as_sparse_rows(X, lambda row, column: f"{row_name(row, None)}, column {column}")
    return Features(X, tuple(f"x{j + 1}" for j in range(X.shape[1])), named=False)


def read_new_features(X: Any, training: Features) -> Features:
    """Check points to predict, and put their columns in the order of the training data."""
    p = len(training.names)
    X = matching_columns(X, training)
    features = read_features(X)
    if features.values.shape == (p, 1) and p > 1 and np.ndim(X) == 1:
        # A flat sequence as long as a row is one point.
        return replace(training, values=features.values.T, index=None)
    if features.values.shape[1] != p:
        raise InputError(
            f"X has {features.values.shape[1]} column(s), but the fit was trained on {p}: "
            f"{listing(training.names)}. Pass a row of those for each point."
        )
    return features


def matching_columns(X: Any, training: Features) -> Any:
    """Pick the training columns out of X by name, if both have names."""
    names = training.names
    if training.named and is_pandas(X) and X.ndim == 1:
        # A Series is a row of a DataFrame, with the names in its index, or else a column.
        is_row = len(names) > 1 or names[0] in map(str, X.index)
        X = X.to_frame().T if is_row else X.to_frame(names[0] if X.name is None else X.name)
    own = column_names(X)
    if not training.named or own is None or own == names:
        return X
    counts = Counter(own)
    for name in names:
        if counts[name] != 1:
            raise InputError(
                f"X has {'more than one' if counts[name] else 'no'} column named {name!r}. "
                f"Pass the columns that the fit was trained on: {listing(names)}."
            )
    position = {name: j for j, name in enumerate(own)}
    return X.iloc[:, [position[name] for name in names]] if is_pandas(X) else X[list(names)]


def column_names(data: Any) -> tuple[str, ...] | None:
    """Return the names of a Series, or of a DataFrame from pandas or polars."""
    if is_pandas(data) and data.ndim == 1:
        return None if data.name is None else (str(data.name),)
    columns = getattr(data, "columns", None)
    is_text = isinstance(columns, list) and all(isinstance(name, str) for name in columns)
    return tuple(map(str, data.columns)) if is_pandas(data) or is_text else None


def row_index(data: Any) -> pd.Index | None:
    """Return a copy of the row labels that come with pandas' data, or else None."""
    return data.index.copy(deep=True) if is_pandas(data) else None


def _check_names(names: tuple[str, ...]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"X has more than one column named {name!r}. Rename or drop one.")
        if MADE_UP_NAME.fullmatch(name):
            warnings.warn(
                f"X's column {name!r} is being used as a feature, but looks like row numbers "
                "that were saved with a file. Drop it, or rename it if it is a measurement.",
                stacklevel=3,
            )
