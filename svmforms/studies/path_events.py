"""Say in words how one piece of a whole path differs from the one before."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from svmforms.inputs.arrays import Indices
from svmforms.inputs.dataset import Dataset
from svmforms.inputs.wording import and_joined

#: An event names no more rows than this.
MOST_NAMED = 8

# A kink's side before and after, with the verb for one subject and for many, and the rest.
AT_THE_MARGIN = {
    (-1, 0): ("reaches", "reach", " the margin from outside"),
    (1, 0): ("reaches", "reach", " the margin from inside"),
    (0, -1): ("leaves", "leave", " the margin for the outside"),
    (0, 1): ("leaves", "leave", " the margin for the inside"),
    (1, -1): ("crosses", "cross", " the margin to the outside"),
    (-1, 1): ("crosses", "cross", " the margin to the inside"),
}
AT_THE_TUBE = {
    (-1, 0): ("reaches", "reach", " the tube's edge from inside"),
    (1, 0): ("reaches", "reach", " the tube's edge from outside"),
    (0, -1): ("leaves", "leave", " the tube's edge for the inside"),
    (0, 1): ("leaves", "leave", " the tube's edge for the outside"),
    (1, -1): ("enters", "enter", " the tube"),
    (-1, 1): ("leaves", "leave", " the tube"),
}
ACROSS = "crosses", "cross", " to the other side of the tube"
ENTERS, LEAVES = ("enters", "enter", ""), ("leaves", "leave", "")
CHANGES_SIGN = "changes", "change", " sign"


def in_words(before: Indices, after: Indices, data: Dataset, runs: int, rows: int) -> str:
    """Describe a change of split.

    Parameters
    ----------
    before, after : ndarray
        The side of each row of the common form, and then of each coordinate of θ.
    data : Dataset
        Which has the names.
    runs, rows : int
        How many rows each point has, and how many there are with the constraints.
    """
    n, events = len(data.y), list[str]()
    old, new = (split[rows + 1 :] for split in (before, after))
    features = defaultdict(list)
    for j in np.flatnonzero(old != new):
        features[CHANGES_SIGN if old[j] and new[j] else ENTERS if new[j] else LEAVES].append(j)
    for (one, many, rest), changed in features.items():
        names = _listed([str(data.names[j]) for j in changed])
        events.append(f"{names} {many if len(changed) > 1 else one}{rest}")

    old, new = (split[: runs * n].reshape(runs, n) for split in (before, after))
    words, points = AT_THE_TUBE if data.classes is None else AT_THE_MARGIN, defaultdict(list)
    # A point that stays on an edge is on the other one too, while the tube has no width.
    stays = (old.max(axis=0) == 0) & (new.max(axis=0) == 0)
    was_on_both, is_on_both = (stays & ~split.any(axis=0) for split in (old, new))
    events += ["the tube's width falls to 0"] * bool((is_on_both > was_on_both).any())
    events += ["the tube's width rises from 0"] * bool((is_on_both < was_on_both).any())
    for i in np.flatnonzero((old != new).any(axis=0) & ~was_on_both & ~is_on_both):
        points[words.get((old[:, i].max(), new[:, i].max()), ACROSS)].append(str(i))
    for (one, many, rest), moved in points.items():
        subject = f"rows {_listed(moved)} {many}" if len(moved) > 1 else f"row {moved[0]} {one}"
        events.append(subject + rest)

    old, new = (split[runs * n : rows] for split in (before, after))
    events += ["a constraint starts to bind"] * bool((new > old).any())
    events += ["a constraint stops binding"] * bool((new < old).any())
    return "; ".join(events)


def _listed(names: list[str]) -> str:
    if len(names) > MOST_NAMED:
        names = [*names[: MOST_NAMED - 1], f"{len(names) - MOST_NAMED + 1} more"]
    return and_joined(names) if len(names) > 1 else names[0]
