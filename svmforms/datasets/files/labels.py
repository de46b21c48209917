"""Read the target column as class labels, or as numbers where it holds numbers."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

from svmforms.datasets.files.numerals import LARGEST_WHOLE, TRUTH, is_missing, is_number, to_number
from svmforms.datasets.files.request import Request, quoted
from svmforms.inputs.wording import listing, look_alikes, loosely, tidy

#: A code such as 01 would lose its zero as a number.
CODE = re.compile(r"0\d+")
#: Where this share of the labels are numbers, the rest are slips and not the names of classes.
NUMERIC_SHARE = 0.9
#: More classes than this make too long an option to quote in a message.
MOST_LISTED = 12


def label_key(label: str | float) -> str | float:
    """Return what is the same for all the ways of writing one label."""
    value = to_number(label, ".") if is_number(label) else np.nan
    return loosely(str(label)) if np.isnan(value) else value


def tidy_labels(cells: pd.Series, request: Request) -> pd.Series:
    """Remove stray spaces, and put None where a label is missing."""
    labels = {cell: tidy(cell) if isinstance(cell, str) else cell for cell in cells.unique()}
    # These mean no value in a column of measurements, but can well be the names of classes.
    meant = {"None", "none", "NONE", "Na", "Nan", *(request.classes or ())}
    meant |= {"-"} if "+" in labels else set()
    labels |= {
        cell: None for cell, label in labels.items() if is_missing(label) and label not in meant
    }
    return pd.Series([labels[cell] for cell in cells], cells.index, object, cells.name)


def keep_classes(labels: pd.Series, request: Request) -> pd.Series:
    """Keep the rows of the classes asked for, each spelt as it was asked for."""
    assert request.classes is not None
    asked = [tidy(name) for name in request.classes]
    spelling = {}
    for label in labels.unique():
        alike = [name for name in asked if label_key(name) == label_key(label)]
        if len(alike) > 1 and str(label) not in alike:
            raise request.error(
                f"{quoted(label)} could be any of the classes {listing(alike)}. Correct it.",
                (labels == label).idxmax(),
                labels.name,
            )
        if alike:
            spelling[label] = str(label) if len(alike) > 1 else alike[0]
    absent = [name for name in asked if name not in spelling.values()]
    if absent:
        raise request.error(
            f"no row has the class {absent[0]!r}. Choose {listing(labels.unique(), 20)}.",
            column=labels.name,
        )
    return labels[labels.isin(list(spelling))].map(spelling).astype(object)


def are_numbers(labels: pd.Series, request: Request) -> bool:
    """Say whether the target is numeric. One slip among many numbers does not make it text."""
    counts = labels.value_counts()
    if any(CODE.fullmatch(str(label)) for label in counts.index):
        return False
    numeric = sum(count for label, count in counts.items() if is_number(label))
    return numeric >= (1 if request.classes else NUMERIC_SHARE) * len(labels)


def whole_if_possible(values: pd.Series) -> pd.Series:
    """Make 1.0 the label 1, so that it does not matter which way a program saved it."""
    whole = ((values % 1 == 0) & (values.abs() < LARGEST_WHOLE)).all()
    return values.astype("int64") if whole else values


def text_labels(labels: pd.Series, request: Request) -> pd.Series:
    """Return the labels as text, or as booleans, if no two of them are easily mistaken."""
    labels = labels.map(str)
    distinct = labels.unique().tolist()
    if all(label.lower() in TRUTH for label in distinct):
        return labels.str.lower() == "true"
    if request.classes is None:
        _refuse_doubtful(labels, distinct, request)
    return labels


def _refuse_doubtful(labels: pd.Series, distinct: list[str], request: Request) -> None:
    def first_row(label: str) -> int:
        return int((labels == label).idxmax())

    for label in distinct:
        if re.search(r"[\x00-\x1f\x7f]", label):
            fault = f"{quoted(label)} has a control character in it. Type that label again."
            raise request.error(fault, first_row(label), labels.name)
    if pair := look_alikes(distinct, label_key):
        usual, rare = sorted(pair, key=lambda label: -(labels == label).sum())
        merged = [
            label for label in distinct if label == usual or label_key(label) != label_key(usual)
        ]
        example = request.option("classes", merged if len(merged) <= MOST_LISTED else None)
        raise request.error(
            f"{quoted(rare)} is nearly {quoted(usual)} of row {first_row(usual)}. To make them one "
            f"class, name it once in {example}. To keep them apart, name both.",
            first_row(rare),
            labels.name,
        )
