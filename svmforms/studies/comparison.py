"""Several formulations in one table."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from svmforms.builder.formulation import Formulation
from svmforms.errors import InputError, SVMFormsError
from svmforms.inputs.dataset import Dataset
from svmforms.inputs.parameters import describe
from svmforms.inputs.targets import CLASSIFIER, DETECTOR, IN_WORDS, MULTICLASSIFIER, REGRESSOR
from svmforms.inputs.wording import and_joined
from svmforms.reading.notation.steps import Table, Verbatim
from svmforms.results.detector import DetectorFit
from svmforms.results.fit import ClassifierFit, Fit
from svmforms.results.joint import JointFit
from svmforms.results.tables import Tabulated, narrow_parts, shown_literally
from svmforms.results.typesetting import as_text, decimal, spaced
from svmforms.solving.backend import Backend
from svmforms.studies.common_scale import common_scale
from svmforms.studies.sameness import group_alike

if TYPE_CHECKING:
    import pandas as pd

#: The columns that follow the coefficients, and the word for a row, in each kind of problem.
COLUMNS = {
    CLASSIFIER: ("margin", "total slack", "support vectors", "training errors"),
    REGRESSOR: ("total slack", "support vectors"),
    DETECTOR: ("total slack", "support vectors", "outliers"),
    MULTICLASSIFIER: ("total slack", "support vectors", "training errors"),
}
COUNTS = ("support vectors", "training errors", "outliers")
NOUNS = {REGRESSOR: "function", DETECTOR: "detector"}


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Tabulated):
    """Formulations side by side. `compare` makes one.

    Attributes
    ----------
    table : DataFrame
        A row for each formulation. Rows that share a letter under ``group`` are the same
        classifier, regression function or detector.
    fits : tuple
        The fit of each row, or None where there is no solution.
    same_classifier : bool
        Whether every row has a solution, and all are the same.
    """

    table: pd.DataFrame
    fits: tuple[Fit | None, ...]
    same_classifier: bool
    notes: tuple[str, ...]

    def latex(self) -> str:
        r"""Return the LaTeX of the table and its notes, for lecture notes, with no dollar signs.

        Columns that do not fit the page go into further tables, one under another.

        Examples
        --------
        >>> X, y = [0, 4], [-1, 1]
        >>> print(sf.compare(sf.max_margin(X, y), sf.hard_margin(X, y)).latex())
        \begin{array}{l}
        \begin{array}{l|r...}
        ...
        """

        def cell(text: str) -> str:
            is_number = re.fullmatch(r"-?(inf|[\d.]+(e[-+]\d+)?)", text)
            return decimal(float(text)) if is_number else as_text(text)

        text = self._as_text().drop(columns=["parameter", "gap"])
        text.insert(0, "group", text.pop("group"))
        rows = [["", *map(as_text, text.columns)]]
        rows += [[as_text(name), *map(cell, row)] for name, *row in text.itertuples()]
        given = [f"{name} has {each}." for name, each in self.table["parameter"].items() if each]
        notes = [Verbatim(note).latex() for note in (*given, *self.notes)]
        return spaced([*(table.latex() for table in Table(rows).narrowed()), *notes])

    def _parts(self) -> list[pd.DataFrame]:
        """Put the verdict beside the name, and the coefficients below if they do not fit."""
        text = self._as_text()
        text.insert(0, "group", text.pop("group"))
        if len(narrow_parts(text)) == 1:
            return [text]
        coefficients = text.filter(regex="^beta")
        return narrow_parts(text.drop(columns=coefficients.columns)) + narrow_parts(coefficients)


def compare(*formulations_or_fits: Formulation | Fit) -> Comparison:
    """Solve several formulations and put them side by side.

    Coefficients are put on one scale: the margins lie at f = ±1, and the positive class is that
    of the first row. If the rows were standardised differently, all are given in the user's
    units. Two rows are the same classifier when they have the same boundary, whatever their
    margins.

    Parameters
    ----------
    *formulations_or_fits : Formulation or Fit
        All of one kind, such as classifiers. One with no solution gets a row that says why.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> X, y = sf.datasets.separable()
    >>> both = sf.compare(sf.max_margin(X, y), sf.hard_margin(X, y))
    >>> both.same_classifier
    True
    >>> both.table["group"].tolist()
    ['A', 'A']
    """
    items = gather(formulations_or_fits)
    names = row_names(items)
    fits, notes = zip(*map(attempt, items), strict=True)
    solved = {name: fit for name, fit in zip(names, fits, strict=True) if fit and hasattr(fit, "f")}
    groups = group_alike(solved)
    letters = {name: _letter(k) for k, group in enumerate(groups) for name in group}

    kind = data_of(items[0]).kind
    table, scale = tabulate(fits, kind)
    table.insert(0, "parameter", [describe(item.parameters) for item in items])
    table = table.assign(group=[letters.get(name) for name in names], note=notes)
    table = table.set_axis(names).rename_axis("formulation")

    lines = _verdicts(groups, NOUNS.get(kind, "classifier"))
    lines += [f"{name}: {note}" for name, note in zip(names, notes, strict=True) if note]
    same = len(groups) == 1 and len(solved) == len(items)
    return Comparison(shown_literally(table), fits, same, (*lines, *([scale] if solved else [])))


def tabulate(fits: tuple[Fit | None, ...], kind: str) -> tuple[pd.DataFrame, str]:
    """Return a row of numbers for each fit, and a sentence on the scale of the coefficients."""
    import pandas as pd

    with_f = [fit for fit in fits if fit is not None and hasattr(fit, "f")]
    coefficients, scale = common_scale(with_f)
    by_fit = dict(zip(with_f, coefficients, strict=True))
    rows = [{} if fit is None else by_fit.get(fit, {}) | _measures(fit) for fit in fits]
    columns = list(dict.fromkeys(key for each in coefficients for key in each))
    table = pd.DataFrame(rows, columns=[*columns, *COLUMNS[kind], "objective", "gap"], dtype=float)
    # A column at a time: astype on the whole table would split it into a piece for each feature.
    return table.assign(
        **{name: table[name].astype("Int64") for name in COUNTS if name in table}
    ), scale


def gather(items: tuple[Any, ...]) -> list[Any]:
    """Check the things to compare. A list, or a comparison, stands for its members."""
    flat: list[Any] = []
    for item in items:
        members = item.fits if isinstance(item, Comparison) else item
        is_many = isinstance(members, list | tuple)
        flat += [each for each in members if each is not None] if is_many else [item]
    strangers = [type(item).__name__ for item in flat if not isinstance(item, Formulation | Fit)]
    if strangers or not flat:
        raise InputError(
            f"Got {'a ' + strangers[0] if strangers else 'nothing'} where a formulation or a fit "
            "is needed. Pass, for example, sf.soft_margin(X, y, C=1)."
        )
    kinds = {data_of(item).kind: item.name for item in flat}
    if len(kinds) > 1:
        both = " and ".join(f"{name} is {IN_WORDS[kind]}" for kind, name in kinds.items())
        raise InputError(f"These share no scale, since {both}. Take each kind by itself.")
    return flat


def row_names(items: list[Any]) -> list[str]:
    """Name each item after its builder, numbering those that share one."""
    names = [item.name for item in items]
    return [
        f"{name} #{names[: k + 1].count(name)}" if names.count(name) > 1 else name
        for k, name in enumerate(names)
    ]


def data_of(item: Formulation | Fit) -> Dataset:
    """Return the data behind a formulation or a fit."""
    return item.data if isinstance(item, Fit) else item.task.data


def attempt(item: Formulation | Fit, method: str = "auto") -> tuple[Fit | None, str]:
    """Return the item's fit, or None, and anything that a reader should know about it."""
    try:
        fit = item if isinstance(item, Fit) else item.solve_with(Backend(method=method))
    except InputError:
        raise
    except SVMFormsError as error:
        return None, str(error)
    if not fit.certificate.ok:
        return fit, f"Not certified: {fit.certificate.reason}."
    if fit.withheld:
        return fit, fit.withheld
    low, high = fit.beta0_interval
    notes = [f"Here {fit.FLAT}."] if fit.is_flat else []
    if np.any(low < high):
        notes.append("The intercept is not unique; this is the middle of its range.")
    return fit, " ".join(notes)


def _measures(fit: Fit) -> dict[str, Any]:
    """Return the numbers of a fit's row, less any that it withholds."""
    row: dict[str, Any] = {"objective": fit.objective, "gap": fit.certificate.gap}
    if hasattr(fit, "slack"):
        row["total slack"] = fit.slack.sum()
    if hasattr(fit, "support"):
        row["support vectors"] = len(fit.support)
    if isinstance(fit, ClassifierFit | JointFit) and hasattr(fit, "f"):
        row |= {"margin": getattr(fit, "margin", np.nan), "training errors": fit.training_errors}
    if isinstance(fit, DetectorFit) and hasattr(fit, "overshoot"):
        row["outliers"] = len(fit.outliers)
    return row


def _letter(position: int) -> str:
    return chr(ord("A") + position % 26) + str(position // 26 or "")


def _verdicts(groups: list[list[str]], noun: str) -> list[str]:
    lines = [
        f"{_letter(k)}: {and_joined(group)} are the same {noun}."
        for k, group in enumerate(groups)
        if len(group) > 1
    ]
    if not lines and len(groups) > 1:
        return [f"Each row is a different {noun}."]
    return lines
