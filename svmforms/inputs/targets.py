"""Check y, and anything else that has a value for each row of X."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any

import numpy as np

from svmforms.errors import InputError, TooLargeError
from svmforms.inputs.arrays import Labels, Vector, read_only
from svmforms.inputs.features import (
    Features,
    as_array,
    as_numbers,
    column_names,
    is_missing,
    is_pandas,
    is_real,
)
from svmforms.inputs.wording import listing, look_alikes, row_name

if TYPE_CHECKING:
    import pandas as pd

#: More distinct labels than this are refused as classes, so their spelling is not looked at.
MOST_SPELLINGS = 1000


MOST_CLASSES = 100

#: The kinds of problem, by the names of their decorators.
CLASSIFIER, REGRESSOR, DETECTOR, MULTICLASSIFIER = (
    "classifier",
    "regressor",
    "detector",
    "multiclassifier",
)
IN_WORDS = {
    CLASSIFIER: "a classifier",
    REGRESSOR: "a regressor",
    DETECTOR: "a detector of outliers",
    MULTICLASSIFIER: "a joint classifier of many classes",
}


def kind_of(y: np.ndarray, classify: bool) -> str:
    """Tell the kind of a problem by how its y is coded.

    Two classes are ±1, and many are the whole numbers from 0. A detector has one class, of 1.
    """
    if not classify:
        return REGRESSOR
    if y.dtype.kind == "i":
        return MULTICLASSIFIER
    return DETECTOR if y.min() > 0 else CLASSIFIER


def read_labels(y: object, features: Features, what: str = "y") -> tuple[Labels, Labels]:
    """Check class labels. Return them, and the distinct ones in sort order."""
    labels = one_per_row(y, features, what).copy()
    try:
        row = _first_unlabelled(labels)
        if row is None:
            labels, distinct = _with_distinct(labels)
    except TypeError as error:
        kinds = sorted({type(label).__name__ for label in labels})
        fault = "mixes labels of different kinds" if len(kinds) > 1 else "has unusable labels"
        raise InputError(
            f"{what} {fault} ({', '.join(kinds)}). Make them all text or all numbers."
        ) from error
    if row is not None:
        raise InputError(
            f"{what} has {str(labels[row]).strip() or 'a blank'} in place of a label at "
            f"{row_name(row, features.index)}. Give that row its label, or drop it."
        )
    _warn_of_look_alikes(distinct, what)
    return read_only(labels), distinct


def two_classes(distinct: Labels, positive: Any) -> Labels:
    """Return the labels coded −1 and +1."""
    found = distinct[:7].tolist()
    if len(found) == 1:
        raise InputError(
            f"y has only one class, {found[0]!r}. Include rows of a second class to separate "
            "it from."
        )
    if len(found) > 2:
        raise InputError(
            f"y has {len(distinct)} classes ({listing(found)}), but this formulation separates "
            "two. Keep the rows of two, use sf.one_vs_one or sf.crammer_singer for all, or use svr "
            "if y is a measurement."
        )
    if positive is None:
        return read_only(distinct)
    if np.ndim(positive) != 0 or is_missing(positive) or positive not in found:
        raise InputError(
            f"positive={positive!r} is not a label in y. Choose {found[0]!r} or {found[1]!r}."
        )
    return read_only(distinct[::-1] if positive == found[0] else distinct)


def require_classes(distinct: Labels) -> None:
    """Refuse a y that has one class, or so many that it must be a measurement."""
    if len(distinct) == 1:
        two_classes(distinct, None)
    if len(distinct) > 2 and distinct.dtype.kind == "f" and np.any(distinct % 1):
        raise InputError(
            f"y has {len(distinct)} distinct values ({listing(distinct.tolist())}), and looks "
            "like a measurement. Use a regressor such as svr, or pass the labels as text."
        )
    if len(distinct) > MOST_CLASSES:
        raise TooLargeError(
            f"y has {len(distinct):,} classes, and the limit is {MOST_CLASSES}. "
            "If it is a measurement, use a regressor such as svr."
        )


def read_response(y: object, features: Features, what: str = "y") -> Vector:
    """Check a number for each row, such as a regressor's y."""
    column = one_per_row(y, features, what)[:, None]
    return read_only(as_numbers(column, what, lambda row, _: row_name(row, features.index))[:, 0])


def response_name(y: object) -> str:
    """Return the name that y came with, or "y"."""
    return (column_names(y) or ("y",))[0]


def one_per_row(y: object, features: Features, what: str = "y") -> Labels:
    """Check that there is one value for each row of X, and that they belong together."""
    values = as_array(y, what)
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
    require_same_index(features.index, y, what)
    return values


def require_same_index(index: pd.Index | None, y: Any, what: str = "y") -> None:
    """Refuse a Series whose index is not that of X."""
    if index is None or not is_pandas(y) or y.index.equals(index):
        return
    if y.index.tolist() != index.tolist():  # Equal labels can be stored as different types.
        raise InputError(
            f"X and {what} have different indexes, so their rows may not belong together. Use "
            f"{what}.loc[X.index] to pair them by label, or {what}.to_numpy() to pair them "
            "by position."
        )


def _first_unlabelled(labels: Labels) -> int | None:
    if labels.dtype.kind in "biufcmM":
        rows = np.flatnonzero(~np.isfinite(labels))
        return int(rows[0]) if len(rows) else None
    cells = labels.tolist()
    if not any(map(_is_no_label, set(cells))):
        return None
    return next(row for row, label in enumerate(cells) if _is_no_label(label))


def _is_no_label(label: object) -> bool:
    if isinstance(label, str):
        return not label.strip()
    return is_missing(label) or label in (np.inf, -np.inf)


def _with_distinct(labels: Labels) -> tuple[Labels, Labels]:
    if labels.dtype.kind != "O":
        return labels, np.unique(labels)
    # numpy would sort every row, comparing Python objects one pair at a time.
    distinct = sorted(set(labels.tolist()))
    if all(map(is_real, distinct)):
        labels = np.array(labels.tolist())
    return labels, np.fromiter(distinct, dtype=labels.dtype, count=len(distinct))


def _warn_of_look_alikes(distinct: Labels, what: str) -> None:
    texts = [label for label in distinct[:MOST_SPELLINGS].tolist() if isinstance(label, str)]
    if texts and (pair := look_alikes(texts)):
        warnings.warn(
            f"{what} has the labels {pair[0]!r} and {pair[1]!r}, which count as separate classes. "
            "If they are one class, spell them alike.",
            stacklevel=3,
        )
