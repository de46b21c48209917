"""Deal the rows into folds for cross-validation."""

from __future__ import annotations

from typing import Any

import numpy as np

from svmforms.errors import InputError
from svmforms.inputs import Features, read_labels
from svmforms.inputs.arrays import Indices, Labels, Mask
from svmforms.inputs.parameters import whole_number


def held_out_rows(
    folds: Any, repeats: Any, seed: Any, features: Features, target: Labels, classify: bool
) -> list[Mask]:
    """Return, for each fold of each repeat, which rows are held out."""
    repeats = whole_number("repeats", repeats, 1)
    if np.ndim(folds) == 0:
        k = whole_number("folds", folds, 2)
        if k > len(target):
            raise InputError(f"folds = {k}, but there are only {len(target)} rows. Choose fewer.")
        rng = np.random.default_rng(whole_number("seed", seed, 0))
        deal = _deal_by_class if classify else _deal_by_rank
        columns = [deal(target, k, rng) for _ in range(repeats)]
    else:
        columns = _own_folds(folds, repeats, features)
    held_out = [column == fold for column in columns for fold in np.unique(column)]
    if classify and any(len(np.unique(target[~rows])) < 2 for rows in held_out):
        raise InputError(
            "Holding out one of the folds leaves a single class to train on. "
            "Give each class rows in at least two folds."
        )
    return held_out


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
