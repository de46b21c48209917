"""Several formulations in one table."""

from __future__ import annotations

import html
import shutil
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from svmforms.arrays import Matrix, Vector
from svmforms.dataset import Dataset
from svmforms.errors import InputError, SVMFormsError
from svmforms.fit import MISCLASSIFIED, ClassifierFit, Fit
from svmforms.formulation import Formulation
from svmforms.parameters import describe

if TYPE_CHECKING:
    import pandas as pd

#: Two functions are the same when they differ by this share of their spread over the data.
SAME = 1e-6


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Formulations side by side. `compare` makes one.

    Attributes
    ----------
    table : DataFrame
        A row for each formulation. Rows that share a letter under ``group`` are the same
        classifier, or the same regression function.
    fits : tuple
        The fit of each row, or None where there is no solution.
    same_classifier : bool
        Whether every row has a solution, and all are the same.
    """

    table: pd.DataFrame
    fits: tuple[Fit | None, ...]
    same_classifier: bool
    _notes: tuple[str, ...]

    def __repr__(self) -> str:
        width = shutil.get_terminal_size(fallback=(200, 24)).columns
        return "\n".join([self._shown().to_string(line_width=width), "", *self._notes])

    def _repr_html_(self) -> str:
        notes = "<br>".join(html.escape(note) for note in self._notes)
        # These classes keep MathJax from reading a $ in the user's names as mathematics.
        table = self._shown().to_html()
        return f'<div class="tex2jax_ignore mathjax_ignore">{table}<p>{notes}</p></div>'

    def _shown(self) -> pd.DataFrame:
        """Return the table as text. Long notes go under it, not in it."""
        import pandas as pd

        def cell(value: Any, column: str) -> str:
            if pd.isna(value):
                return ""
            if isinstance(value, float):
                return f"{value:.0e}" if column == "gap" else f"{value:.5g}"
            return str(value)

        table = self.table.drop(columns="note").astype(object)
        cells = {name: [cell(value, name) for value in table[name]] for name in table}
        cells["gap"] = [gap or "no solution" for gap in cells["gap"]]
        return pd.DataFrame(cells, index=table.index).rename_axis(None)


def compare(*formulations_or_fits: Formulation | Fit) -> Comparison:
    """Solve several formulations and put them side by side.

    Coefficients are put on one scale: the margins lie at f = ±1, and the positive class is that
    of the first row. If the rows were standardised differently, all are given in the user's
    units. Two rows are the same classifier when they have the same boundary, whatever their
    margins.

    Parameters
    ----------
    *formulations_or_fits : Formulation or Fit
        All classifiers, or all regressors. One with no solution gets a row that says why.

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
    import pandas as pd

    items = gather(formulations_or_fits)
    names = row_names(items)
    fits, notes = zip(*map(attempt, items), strict=True)
    solved = {name: fit for name, fit in zip(names, fits, strict=True) if fit is not None}
    groups = _group(solved)
    coefficients, scale = common_scale(list(solved.values()))
    on_scale = dict(zip(solved, coefficients, strict=True))

    columns = list(dict.fromkeys(key for each in coefficients for key in each))
    columns += ["margin", "total slack", "support vectors", "training errors", "gap", "group"]
    rows = []
    for name, item, fit, note in zip(names, items, fits, notes, strict=True):
        row = {"parameter": describe(item.parameters), "note": note}
        if fit is not None:
            letter = next(_letter(k) for k, group in enumerate(groups) if name in group)
            row |= on_scale[name] | _measures(fit) | {"group": letter}
        rows.append(row)
    index = pd.Index(names, name="formulation")
    table = pd.DataFrame(rows, index=index, columns=["parameter", *columns, "note"])
    table = table.astype({"support vectors": "Int64", "training errors": "Int64"})
    classify = data_of(items[0]).classes is not None
    if not classify:
        table = table.drop(columns=["margin", "training errors"])

    lines = _verdicts(groups, "classifier" if classify else "function")
    lines += [f"{name}: {note}" for name, note in zip(names, notes, strict=True) if note]
    same = len(groups) == 1 and len(solved) == len(items)
    return Comparison(table, fits, same, (*lines, *([scale] if solved else [])))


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
    if len({data_of(item).classes is None for item in flat}) > 1:
        raise InputError("Classifiers and regressors share no scale. Take each kind by itself.")
    return flat


def row_names(items: list[Any]) -> list[str]:
    """Name each item after its builder, numbering those that share one."""
    names = [item.name for item in items]
    return [
        f"{name} #{names[: k + 1].count(name)}" if names.count(name) > 1 else name
        for k, name in enumerate(names)
    ]


def share_a_space(fits: list[Fit]) -> bool:
    """Say whether the fits measure each feature that they have in common alike."""
    seen: dict[str | None, tuple[float, float]] = {}
    for data in (fit._data for fit in fits):
        means, sds, _ = np.broadcast_arrays(data.x_scaling.mean, data.x_scaling.sd, data.X[0])
        names = [*data.names, None]
        scales = [*zip(means, sds, strict=True), (data.y_scaling.mean, data.y_scaling.sd)]
        for name, (mean, sd) in zip(names, scales, strict=True):
            first_mean, first_sd = seen.setdefault(name, (mean, sd))
            if abs(mean - first_mean) + abs(sd - first_sd) > 1e-12 * sd:
                return False
    return len({fit._data.standardized for fit in fits}) <= 1


def common_scale(fits: list[Fit]) -> tuple[list[dict[str, float]], str]:
    """Return each fit's β₀ and β on one scale, and a sentence that names the scale."""
    as_solved = share_a_space(fits)
    rows = []
    for fit in fits:
        beta0, beta, data = fit.beta0, fit.beta, fit._data
        if not as_solved:
            beta = beta / data.x_scaling.sd
            beta0 = data.y_scaling.undo(beta0 - np.sum(beta * data.x_scaling.mean))
            beta = beta * data.y_scaling.sd
        factor = _orientation(fit, fits[0]) / getattr(fit, "_level", 1.0)
        keys = ["beta0", *(f"beta[{name}]" for name in data.names)]
        rows.append(dict(zip(keys, factor * np.r_[beta0, beta] + 0.0, strict=True)))

    standardised = any(fit._data.standardized for fit in fits)
    sentence = "Coefficients are " + (
        "on the standardised scale" if standardised and as_solved else "in the data's own units"
    )
    if fits and isinstance(fits[0], ClassifierFit):
        sentence += f", with the margins at f = -1 and +1 and class {fits[0].classes[1]!r} positive"
    if standardised and not as_solved:
        sentence += "; margin and slack are each in the units that their row was solved in"
    return rows, sentence + "."


def data_of(item: Formulation | Fit) -> Dataset:
    """Return the data behind a formulation or a fit."""
    return item._data if isinstance(item, Fit) else item._task.data


def attempt(item: Formulation | Fit) -> tuple[Fit | None, str]:
    """Return the item's fit, or None, and anything that a reader should know about it."""
    try:
        fit = item if isinstance(item, Fit) else item.solve()
    except SVMFormsError as error:
        return None, str(error)
    low, high = fit.beta0_interval
    if not fit.certificate.ok:
        return fit, f"Not certified: {fit.certificate.reason}."
    return (
        fit,
        "The intercept is not unique; this is the middle of its range." if low < high else "",
    )


def _measures(fit: Fit) -> dict[str, Any]:
    row = {
        "total slack": fit.slack.sum(),
        "support vectors": len(fit.support),
        "gap": fit.certificate.gap,
    }
    if isinstance(fit, ClassifierFit):
        row |= {"margin": fit.margin, "training errors": np.sum(fit._roles() == MISCLASSIFIED)}
    return row


def _orientation(fit: Fit, first: Fit) -> float:
    """Return −1 for a classifier whose positive class is the other's negative one."""
    if isinstance(fit, ClassifierFit) and isinstance(first, ClassifierFit):
        return -1.0 if fit.classes == first.classes[::-1] else 1.0
    return 1.0


def _group(fits: dict[str, Fit]) -> list[list[str]]:
    groups: list[list[str]] = []
    for name, fit in fits.items():
        home = next((group for group in groups if _same(fits[group[0]], fit)), None)
        if home is None:
            groups.append([name])
        else:
            home.append(name)
    return groups


def _same(first: Fit, second: Fit) -> bool:
    """Compare two fits by their values, at the data and at points scattered among the data."""
    one, other = first._data.features, second._data.features
    by_name = one.named and other.named
    if len(one.names) != len(other.names) or (by_name and set(one.names) != set(other.names)):
        return False
    order = [one.names.index(name) for name in other.names] if by_name else slice(None)
    probes = _probes(one.values)
    if not (isinstance(first, ClassifierFit) and isinstance(second, ClassifierFit)):
        f, g = first.predict(probes), second.predict(probes[:, order])
        return bool(np.abs(f - g).max() <= SAME * (np.ptp(f) or np.abs(f).max()))
    if set(first.classes) != set(second.classes):
        return False
    f = first.decision_function(probes)
    g = second.decision_function(probes[:, order]) * _orientation(second, first)
    return bool(np.abs(_unit(f) - _unit(g)).max() <= SAME)


def _probes(X: Matrix) -> Matrix:
    reach = np.where(np.ptp(X, axis=0) > 0, np.ptp(X, axis=0), 1.0)
    scattered = np.random.default_rng(0).uniform(size=(50, X.shape[1]))
    return np.vstack([X, X.min(axis=0) + scattered * reach])


def _unit(f: Vector) -> Vector:
    return f / (np.abs(f).max() or 1.0)


def _letter(position: int) -> str:
    return chr(ord("A") + position % 26) + str(position // 26 or "")


def _verdicts(groups: list[list[str]], noun: str) -> list[str]:
    lines = [
        f"{_letter(k)}: {', '.join(group[:-1])} and {group[-1]} are the same {noun}."
        for k, group in enumerate(groups)
        if len(group) > 1
    ]
    return lines or [f"Each row is a different {noun}."] * (len(groups) > 1)
