"""Deal the rows into folds for cross-validation."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from svmforms.errors import InputError
from svmforms.inputs import Features, read_labels
from svmforms.inputs.arrays import Indices, Labels, Vector
from svmforms.inputs.parameters import whole_number

LEAVE_ONE_OUT = "leave-one-out"


class Split(NamedTuple):
    """The rows to train on, and those to score."""

    train: Indices
    test: Indices


def splits_of(
    folds: Any,
    repeats: Any,
    seed: Any,
    features: Features,
    target: Labels,
    classify: bool,
    weights: Vector,
) -> list[Split]:
    """Return each fold of each repeat. A row of weight 0 is in none, and does not move the rest."""
    repeats, rows = whole_number("repeats", repeats, 1), np.flatnonzero(weights)
    folds = list(folds) if isinstance(folds, Iterator) else folds
    if isinstance(folds, str):
        if folds != LEAVE_ONE_OUT or repeats != 1:
            raise InputError(
                f"folds={folds!r} with repeats={repeats} cannot be used. Pass a number of folds, "
                f"or folds={LEAVE_ONE_OUT!r} with no repeats."
            )
        folds = np.arange(len(target))
    if hasattr(folds, "get_n_splits") or _are_splits(folds):
        if repeats != 1:
            raise InputError("folds gives every split already. Leave repeats out.")
        splits = _given(folds, features, target, rows)
    else:
        if np.ndim(folds) == 0:
            k = whole_number("folds", folds, 2)
            if k > len(rows):
                raise InputError(f"folds = {k}, but there are only {len(rows)} rows. Choose fewer.")
            rng = np.random.default_rng(whole_number("seed", seed, 0))
            deal = _deal_by_class if classify else _deal_by_rank
            columns = [deal(target[rows], k, rng) for _ in range(repeats)]
        else:
            columns = [column[rows] for column in _own_folds(folds, repeats, features)]
        splits = [Split(rows[c != fold], rows[c == fold]) for c in columns for fold in np.unique(c)]
    if classify and any(len(np.unique(target[each.train])) < 2 for each in splits):
        raise InputError(
            "Holding out one of the folds leaves a single class to train on. "
            "Give each class rows in at least two folds."
        )
    return splits


def folds_in_a_repeat(splits: list[Split]) -> float:
    """Count the folds that hold out each row once. A repeat brings no new rows."""
    held_out = np.concatenate([split.test for split in splits])
    return len(splits) * len(np.unique(held_out)) / len(held_out)


def _are_splits(folds: Any) -> bool:
    first = folds[0] if isinstance(folds, list | tuple) and folds else None
    return isinstance(first, list | tuple) and len(first) == 2 and np.ndim(first[0]) == 1


def _given(folds: Any, features: Features, target: Labels, rows: Indices) -> list[Split]:
    """Take the splits of a scikit-learn splitter, or of a list."""
    everything = np.arange(len(target))
    try:
        if hasattr(folds, "get_n_splits"):
            # PredefinedSplit has an entry for each row, and ignores what it is given.
            dealt = everything if hasattr(folds, "test_fold") else rows
            pairs = [
                (dealt[a], dealt[b]) for a, b in folds.split(features.values[dealt], target[dealt])
            ]
        else:
            pairs = [(everything[np.asarray(a)], everything[np.asarray(b)]) for a, b in folds]
    except (ValueError, IndexError, TypeError) as error:
        raise InputError(
            f"folds cannot split these rows: {str(error).rstrip('.')}. Pass pairs of positions "
            "from 0, as in folds=list(splitter.split(X, y, groups))."
        ) from None
    splits = [Split(*(part[np.isin(part, rows)] for part in pair)) for pair in pairs]
    for train, test in splits:
        if not (len(train) and len(test)) or np.isin(test, train).any():
            raise InputError("Each split needs rows to train on, and other rows to score. Mend it.")
    return splits


def _deal_by_class(target: Labels, k: int, rng: np.random.Generator) -> Indices:
    """Deal like cards, one class after another, so that each fold gets its share of each."""
    shuffled = rng.permutation(len(target))
    order = shuffled[np.argsort(target[shuffled], kind="stable")]
    return np.argsort(order) % k


def _deal_by_rank(target: Labels, k: int, rng: np.random.Generator) -> Indices:
    """Share each run of k similar responses among the k folds."""
    runs = rng.permuted(np.tile(np.arange(k), (len(target) // k + 1, 1)), axis=1)
    return runs.ravel()[np.argsort(np.argsort(target, kind="stable"))]


def _own_folds(folds: Any, repeats: int, features: Features) -> list[Any]:
    if np.ndim(folds) == 1:
        given = [folds]
    elif hasattr(folds, "items"):  # a DataFrame, whose index must agree with X's
        given = [column for _, column in folds.items()]
    else:
        given = list(np.asarray(folds).T)
    if repeats not in (1, len(given)):
        raise InputError(
            f"repeats = {repeats}, but folds has {len(given)} column(s), one for each repeat. "
            "Leave repeats out."
        )
    columns = [read_labels(column, features, "folds") for column in given]
    counts = {len(distinct) for _, distinct in columns}
    if min(counts, default=0) < 2:
        raise InputError(
            "A column of folds has only one fold. Give each row the fold that holds it out."
        )
    if len(features.values) in counts and len(counts) > 1:
        raise InputError(
            "One column of folds differs on every row, like a row number. Drop that column."
        )
    return [labels for labels, _ in columns]
