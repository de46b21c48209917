"""Curves against a parameter, and the losses themselves."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import cvxpy as cp
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullLocator, SymmetricalLogLocator

from svmforms.errors import InputError
from svmforms.inputs.arrays import Matrix, Vector
from svmforms.inputs.dataset import Dataset
from svmforms.inputs.losses import MARGIN_LOSSES, RESIDUAL_LOSSES, TASKS, Loss, require_name
from svmforms.inputs.parameters import NON_NEGATIVE, POSITIVE, describe, is_number, short
from svmforms.plot import heat, palette, style
from svmforms.plot.style import Entries, Look
from svmforms.studies.comparison import COUNTS
from svmforms.studies.paths import ParameterPath
from svmforms.studies.scoring import IN_WORDS
from svmforms.studies.tuning import CrossValidation
from svmforms.studies.whole_path import State, WholePath

#: A legend with more lines than this is taller than the figure.
LONGEST_LEGEND = 20
#: Values crowd at one end of a linear axis if the largest is this many times the smallest,
WIDE_RANGE = 20
#: and the longest step between them is this many times the shortest. They then get a log scale.
UNEVEN_STEPS = 8

#: The name of a loss, or a function of y and f that gives the loss of each point.
NamedOrOwnLoss = str | Callable[[Vector, cp.Expression], cp.Expression]

MEASURES = (
    "coefficients",
    "margin",
    "total slack",
    "support vectors",
    "training errors",
    "outliers",
    "objective",
)

#: A whole path's pieces are curves on a log scale, so it is also drawn at so many other values.
BETWEEN_CORNERS = 200


def path(
    result: ParameterPath | WholePath, *, show: str | None = None, ax: Axes | None = None
) -> Axes:
    """Draw the coefficients, or another measure, along a path.

    A whole path is drawn with its true corners and jumps, and with a tick at each breakpoint.

    Parameters
    ----------
    result : ParameterPath or WholePath
        From `svmforms.path` or `svmforms.whole_path`.
    show : str, optional
        "coefficients", "margin", "total slack" or "support vectors". For a grid also "training
        errors", "outliers" or "objective", and for a whole path "alpha", which has a line for each
        point. By default the coefficients, or with a kernel the support vectors.
    ax : Axes, optional
        Where to draw. By default a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> result = sf.path(sf.soft_margin, *sf.datasets.overlapping(), grid={"C": [0.01, 0.1, 1]})
    >>> sf.plot.path(result, show="margin").get_xscale()
    'log'
    """
    if not isinstance(result, ParameterPath | WholePath):
        raise InputError("This draws what sf.path or sf.whole_path returns. Call that first.")
    if isinstance(result, WholePath):
        return _whole_path(result, show, ax)
    table, parameter = result.table, result.table.columns[0]
    slopes = {name[5:-1]: name for name in table.columns[1:] if name.startswith("beta[")}
    available = tuple(
        name for name in MEASURES if name in table or (name == "coefficients" and slopes)
    )
    show = show or ("coefficients" if slopes else "support vectors")
    require_name("show", show, available)

    axes = style.new_axes(ax, (8.6, 5))
    columns = slopes if show == "coefficients" else {show: show}
    curves = {name: table[at].to_numpy(float, na_value=np.nan) for name, at in columns.items()}
    _draw(axes, _place(axes, table[parameter].tolist()), curves, show, ax is None, markersize=4)
    name = next((fit.name for fit in result.fits if fit is not None), "no solution")
    style.label(axes, parameter, show, name)
    return axes


def _whole_path(result: WholePath, show: str | None, ax: Axes | None) -> Axes:
    first, data, (low, high) = result.pieces[0].start, result.data, result.range
    has = {"coefficients": first.beta is not None, "alpha": True, "support vectors": True}
    has |= {"margin": data.classes is not None, "total slack": np.isfinite(first.L)}
    show = show or ("coefficients" if has["coefficients"] else "support vectors")
    require_name("show", show, tuple(name for name in has if has[name]))

    axes, is_wide = style.new_axes(ax, (8.6, 5)), low > 0 and high >= WIDE_RANGE * low
    axes.set_xscale("log" if is_wide else "linear")
    others = (np.geomspace if is_wide else np.linspace)(low, high, BETWEEN_CORNERS)
    states, counts = list[State](), list[int]()
    for start, end, _ in result.pieces:
        inner = others[(start.value < others) & (others < end.value)]
        states += [start, *map(result.state, inner.tolist()), end]
        count = int(np.count_nonzero(np.abs(start.alpha) + np.abs(end.alpha)))
        counts += [count] * (len(inner) + 2)
    x = np.array([state.value for state in states])

    if show == "alpha":
        _draw_multipliers(axes, x, np.array([state.alpha for state in states]), data, ax is None)
    elif show == "coefficients":
        slopes = np.array([state.beta for state in states]).T
        _draw(axes, x, dict(zip(data.names, slopes, strict=True)), show, ax is None, marker="")
    else:
        measured = [state.margin if show == "margin" else state.L for state in states]
        _draw(axes, x, {show: counts if show in COUNTS else measured}, show, False, marker="")
    axes.plot(
        result.breakpoints, np.full(len(result.breakpoints), 0.015), "|", color=style.GREY,
        markeredgewidth=0.6, label="_breakpoints", transform=axes.get_xaxis_transform(),
    )  # fmt: skip
    style.label(axes, result.parameter, "α" if show == "alpha" else show, result.name)
    return axes


def _draw(
    axes: Axes, x: Vector, curves: Mapping[str, Any], show: str, beside: bool, **look: Any
) -> None:
    entries: Entries = {}
    for k, (name, values) in enumerate(curves.items()):
        (entries[name],) = axes.plot(x, values, label=name, **style.series_look(k) | look)
    if show == "coefficients":
        axes.axhline(0, color=style.GREY, linewidth=0.8, zorder=0)
        if len(entries) <= LONGEST_LEGEND:
            style.panel_legend(axes, entries, beside)
    elif show in COUNTS:
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))


def _draw_multipliers(axes: Axes, x: Vector, alpha: Matrix, data: Dataset, beside: bool) -> None:
    """Draw a line for each point that is ever a support vector, in the look of its class."""
    entries: Entries = {}
    for i in np.flatnonzero(alpha.any(axis=0)):
        (line,) = axes.plot(x, alpha[:, i], label=f"row {i}", color=style.COLOURS[0], linewidth=0.9)
        if data.classes is not None:
            k = int(data.y[i] > 0)
            line.set(color=palette.class_looks(data.classes)[k][0], linestyle=style.DASHES[k])
            entries.setdefault(f"class {data.classes[k]}", line)
    if entries:
        style.panel_legend(axes, dict(sorted(entries.items())), beside)
    largest = np.abs(alpha).max(axis=1)
    if 0 < WIDE_RANGE * largest.min() <= largest.max():  # The bound on α grows with C.
        # This scale goes from linear to logarithmic smoothly, and so adds no corner of its own.
        first_tick = 10 ** np.floor(np.log10(largest.min()))
        axes.set_yscale("asinh", linear_width=first_tick / 2)
        axes.yaxis.set_major_locator(SymmetricalLogLocator(linthresh=first_tick, base=10))
        axes.yaxis.set_minor_locator(NullLocator())
        axes.autoscale_view()


def cross_validation(
    result: CrossValidation, *, lines: bool = False, ax: Axes | None = None
) -> Axes:
    """Draw the mean score against a parameter, with bars of one standard error.

    The horizontal axis is the first numeric parameter of the grid. Any others get a line each.
    A grid of one number and the γ of radial kernels is drawn as a heat map instead.

    Parameters
    ----------
    result : CrossValidation
        From `svmforms.cross_validate`.
    lines : bool
        Whether to draw lines even for such a grid.
    ax : Axes, optional
        Where to draw. By default a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> X, y = sf.datasets.overlapping()
    >>> result = sf.cross_validate(sf.soft_margin, X, y, grid={"C": [0.01, 1]})
    >>> sf.plot.cross_validation(result).get_ylabel()
    'cross-validated accuracy'
    """
    if not isinstance(result, CrossValidation):
        raise InputError("This draws what sf.cross_validate returns. Call that first.")
    if not result.best:
        raise InputError(
            "This cross-validation has no grid, so there is no curve to draw. Read its score, or "
            'give it a grid, as in grid={"C": [0.1, 1, 10]}.'
        )
    table, names = result.table, list(result.best)
    measure = table.columns[len(names)]
    words = f"cross-validated {IN_WORDS.get(measure, measure)}"
    if not lines and heat.is_of_cost_and_gamma(result):
        axes = style.new_axes(ax, (8.4, 5.4))
        heat.draw(result, axes, measure, words)
        return axes
    along = next((name for name in names if all(map(is_number, table[name]))), names[0])
    axes = style.new_axes(ax, (9.4, 5))
    x = _place(axes, table[along].tolist())
    mean, error = table[measure].to_numpy(), table["standard error"].to_numpy()

    others = [
        describe({name: row[name] for name in names if name != along})
        for _, row in table.iterrows()
    ]
    entries: Entries = {}
    for k, setting in enumerate(dict.fromkeys(others)):
        rows = [row for row in np.argsort(x, kind="stable") if others[row] == setting]
        entries[setting or "mean ± standard error"] = axes.errorbar(
            x[rows],
            mean[rows],
            error[rows],
            capsize=2,
            elinewidth=0.8,
            markersize=5,
            **style.series_look(k),
        )
    best = result.best_row
    bold_ring: Look = style.RING | {"linewidths": 1.8}
    entries["best"] = axes.scatter(x[best], mean[best], s=220, label="best", **bold_ring)
    failed = table["note"].str.startswith("No solution").to_numpy()
    if failed.any():
        (entries["no solution"],) = axes.plot(
            x[failed], np.full(failed.sum(), 0.03), "x", color=style.INK, label="no solution",
            transform=axes.get_xaxis_transform(),
        )  # fmt: skip
    style.label(axes, along, words, f"Best: {describe(result.best)}")
    style.panel_legend(axes, entries, beside=ax is None)
    return axes


def losses(
    *chosen: NamedOrOwnLoss,
    task: str | None = None,
    epsilon: float = 1.0,
    delta: float = 0.5,
    ax: Axes | None = None,
) -> Axes:
    """Draw losses against the margin yf, or against the residual y − f.

    Parameters
    ----------
    *chosen : str or callable
        Losses, as `svmforms.penalized` takes them. By default all that suit the task.
    task : {"classification", "regression"}, optional
        By default that of the named losses, or else classification.
    epsilon, delta : float
        The half-widths of the tube, and of the Huberised hinge's rounded corner.
    ax : Axes, optional
        Where to draw. By default a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> sf.plot.losses("epsilon_insensitive", "squared").get_xlabel()
    'residual, y − f(x)'
    """
    if len(chosen) == 1 and isinstance(chosen[0], list | tuple):
        chosen = tuple(chosen[0])
    named = [loss for loss in chosen if not callable(loss)]
    task = task or (
        "regression" if named and all(n in RESIDUAL_LOSSES for n in named) else "classification"
    )
    require_name("task", task, tuple(TASKS))
    classify = task == "classification"
    known = MARGIN_LOSSES + RESIDUAL_LOSSES if classify else RESIDUAL_LOSSES
    for name in named:
        require_name("loss", name, known)
    widths = {"epsilon_insensitive": {"epsilon": NON_NEGATIVE.check("epsilon", epsilon)}}
    widths["huberized_hinge"] = {"delta": POSITIVE.check("delta", delta)}

    axes = style.new_axes(ax, (8.6, 5))
    x = np.linspace(-3, 3, 601) * (1 if classify else max(epsilon, 1))
    y, f = (np.ones_like(x), x) if classify else (x, np.zeros_like(x))
    entries: Entries = {}
    for k, loss in enumerate(chosen or (MARGIN_LOSSES if classify else RESIDUAL_LOSSES)):
        width = {} if callable(loss) else widths.get(loss, {})
        function = loss if callable(loss) else Loss(loss, **width)
        name = short(loss) + (f" ({describe(width)})" if width else "")
        if name in entries:
            name += f" #{k + 1}"
        values = np.asarray(function(y, cp.Constant(f)).value)
        if values.shape != x.shape:
            raise InputError(f"{name} must return the loss of each point, not their sum.")
        look: Look = style.series_look(k) | {"marker": "", "linewidth": 2.2}
        (entries[name],) = axes.plot(x, values, label=name, **look)
    if classify:
        (entries["misclassification"],) = axes.plot(
            [-3, 0, 0, 3], [1, 1, 0, 0], color=style.GREY, linewidth=1, zorder=0
        )
    axes.set(xlim=(x[0], x[-1]), ylim=(-0.04 * x[-1], 1.35 * x[-1]))
    style.label(axes, "margin, y f(x)" if classify else "residual, y − f(x)", "loss")
    style.panel_legend(axes, entries, beside=ax is None)
    return axes


def _place(ax: Axes, values: Sequence[object]) -> np.ndarray:
    """Return where each value goes on the horizontal axis, and give that axis a fitting scale."""
    if all(is_number(value) and np.isfinite(value) for value in values):
        x = np.array(values, dtype=float)
        gaps = np.diff(np.unique(x))
        is_wide = x.min() > 0 and x.max() >= WIDE_RANGE * x.min()
        if is_wide and (len(gaps) < 2 or gaps.max() > UNEVEN_STEPS * gaps.min()):
            ax.set_xscale("log")
        return x
    names = list(dict.fromkeys(map(short, values)))
    ax.set_xticks(range(len(names)), names, rotation=20, ha="right", **style.LITERAL)
    return np.array([names.index(short(value)) for value in values], dtype=float)
