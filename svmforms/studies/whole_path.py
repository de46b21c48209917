"""Every change of the solution along C, λ or L."""

from __future__ import annotations

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from tqdm import tqdm

from svmforms.builder.decorators import Builder
from svmforms.builder.definition import definition_of
from svmforms.builder.formulation import Formulation
from svmforms.errors import InputError, SVMFormsError, TooLargeError
from svmforms.inputs.arrays import Indices, Mask, Vector, read_only
from svmforms.inputs.dataset import Dataset
from svmforms.inputs.parameters import is_number
from svmforms.reading.form import Reading
from svmforms.results.fit import Fit
from svmforms.results.tables import Tabulated, shown_literally
from svmforms.solving.backend import FASTEST, Backend
from svmforms.solving.hinge.homotopy import LOST, Homotopy, LostPath, Segment, between
from svmforms.solving.hinge.solver import SAME_BUDGET, Start, solve_hinge
from svmforms.solving.reduction import Reduction
from svmforms.solving.threads import one_thread
from svmforms.studies.family import Family, Setting, common_form, refusal
from svmforms.studies.given_rows import require_the_given_rows
from svmforms.studies.path_events import in_words

if TYPE_CHECKING:
    import pandas as pd

#: The largest problem. With a kernel, each point counts as a feature too.
MOST_POINTS, MOST_ENTRIES = 5_000, 4_000_000

#: A longer table is shown with its middle left out.
MOST_SHOWN = 60

EQUIVALENTS = "L", "C", "lam", "nu"


class State(NamedTuple):
    """The solution at one value. A classifier is scaled to have its margins at f = ±1."""

    value: float  # of the parameter
    position: float  # the budget, or a multiple of the cost: a piece is a straight line in this
    beta0: float
    beta: Vector | None  # None with a kernel
    alpha: Vector
    L: float  # This and the next three are NaN where the problem has none.
    C: float
    lam: float
    nu: float
    unit: float  # the weight of a lasso problem's penalty. It is α / unit that is straight.
    margin: float


class Piece(NamedTuple):
    """The path between two breakpoints."""

    start: State
    end: State
    split: Indices  # for each point: 1 if it has slack, 0 on the margin, and −1 clear of it


class Scale(NamedTuple):
    """How to read an answer to the common form."""

    sign: Vector  # of each point's rows
    level: float  # of yf on the margin
    has_kernel: bool
    has: Mask  # which of L, C, λ and ν
    is_ridge: bool


@dataclass(frozen=True, eq=False, repr=False)
class WholePath(Tabulated):
    """The result of `whole_path`.

    Attributes
    ----------
    breakpoints : ndarray
        Every value inside the range at which a row or a coefficient changes its role, ascending.
    table : DataFrame
        A row for each breakpoint: its value, the ``event`` there as the value rises, and the ``L``,
        ``C``, ``lam`` and ``nu`` there, as far as the problem has them.
    name, parameter : str
        The names of the formulation and of the parameter.
    range : tuple of float
        The least and the greatest value.
    """

    family: Family
    homotopy: Homotopy
    segments: tuple[Segment, ...]  # as the value rises
    breakpoints: Vector
    scale: Scale

    @property
    def name(self) -> str:
        """The formulation's name."""
        return self.family.form.name

    @property
    def parameter(self) -> str:
        """The parameter's name."""
        return self.family.parameter

    @property
    def range(self) -> tuple[float, float]:
        """The least and the greatest value."""
        return self.family.low, self.family.high

    @property
    def data(self) -> Dataset:
        """The training data. This is for svmforms' own packages."""
        return self.family.form.task.data

    @property
    def power(self) -> float | None:
        """The power of the value that a `State`'s position is in proportion to, if there is one."""
        return None if self.family.powers is None else float(self.family.powers[0])

    def at(self, value: float) -> Fit:
        """Return the fit at any value in the range.

        The builder is run at that value, and the path's answer is polished and certified on the
        problem that it returns.

        Parameters
        ----------
        value : float
            Of the parameter.

        Returns
        -------
        ClassifierFit or RegressorFit

        Examples
        --------
        >>> path = sf.whole_path(sf.soft_margin, [0, 2], [-1, 1], {"C": (0.1, 10)})
        >>> path.at(0.25).beta, path.at(5).beta
        (array([0.5]), array([1.]))
        """
        segment = self.segments[self._piece_at(value)]
        form = self.family.posed(value)
        setting, ends = self.family.read(form), _positions(self.family, segment)
        if not _is_among(setting.position, ends):
            raise refusal(form, f"its problem at {self.parameter} = {value:.6g} is off the path")
        answer = self.homotopy.answer(segment, self._share(segment, setting))
        assert answer.alpha is not None
        alpha, n = answer.alpha * setting.unit, len(self.data.y)
        if len(self.scale.sign) == 2 * n and not self.homotopy.program.has_rho:
            # In a tube of no width a point is on both edges, and keeps only one of α and α*.
            alpha[: 2 * n] -= np.tile(np.minimum(alpha[:n], alpha[n : 2 * n]), 2)
        start = answer._replace(alpha=alpha)
        return form.solve_with(Backend(method=FASTEST, near=start))

    def save_html(self, file: str | os.PathLike[str]) -> None:
        """Save the path as a figure with a slider, in one page that needs no Python or network.

        It takes a classifier with two features and a linear f. Jupyter shows the same figure.

        Parameters
        ----------
        file : str or path
            A file of this name is replaced.

        Raises
        ------
        InputError
            For a path that has no such figure.

        Examples
        --------
        >>> import pathlib, tempfile
        >>> path = sf.whole_path(sf.soft_margin, [[0, 0], [2, 1]], [-1, 1], {"C": (0.1, 10)})
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path.save_html(pathlib.Path(folder, "path.html"))
        """
        from svmforms.explore.moving import save_html

        save_html(self, file)

    def _repr_html_(self) -> str:
        from svmforms.explore.moving import in_a_notebook

        figure, table = in_a_notebook(self), super()._repr_html_()
        if not figure:
            return table
        return f"{figure}<details><summary>The table of breakpoints</summary>{table}</details>"

    def state(self, value: float) -> State:
        """Read the solution off the path, with no solver. This is for svmforms' own packages."""
        segment, setting = self.segments[self._piece_at(value)], self.family.setting(value)
        return self._state(segment, self._share(segment, setting), value, setting)

    @cached_property
    def pieces(self) -> tuple[Piece, ...]:
        """The path from each breakpoint to the next. This is for svmforms' own packages."""
        values = [self.family.low, *self.breakpoints.tolist(), self.family.high]
        ends, n = [(value, self.family.setting(value)) for value in values], len(self.data.y)
        return tuple(
            Piece(
                self._state(segment, 0, *ends[k]),
                self._state(segment, 1, *ends[k + 1]),
                segment.split[: len(self.scale.sign)].reshape(-1, n).max(axis=0),
            )
            for k, segment in enumerate(self.segments)
        )

    @cached_property
    def table(self) -> pd.DataFrame:  # type: ignore[override]
        """A row for each breakpoint."""
        import pandas as pd

        runs, rows = len(self.scale.sign) // len(self.data.y), len(self.homotopy.program.h)
        events, numbers = [], []
        for before, after in zip(self.segments, self.segments[1:], strict=False):
            events.append(in_words(before.split, after.split, self.data, runs, rows))
            numbers.append(self._equivalents(after, 0))
            low, high = sorted([self._equivalents(before, 1)[1], numbers[-1][1]])
            if before.t[1] != after.t[0] and low < high:
                events[-1] += f" (every C from {low:.6g} to {high:.6g} gives this L)"
        table = pd.DataFrame({self.parameter: self.breakpoints})
        for k in np.flatnonzero(self.scale.has):
            name, column = EQUIVALENTS[k], np.array([each[k] for each in numbers])
            if name != self.parameter:
                table[name] = column
            elif not np.allclose(column, self.breakpoints, 1e-9, 0):  # The author's C may be C/n.
                table[f"equivalent {name}"] = column
        return shown_literally(table.assign(event=pd.Series(events, dtype="str")))

    @property
    def notes(self) -> tuple[str, ...]:  # type: ignore[override]
        """What is shown under the table."""
        count, (low, high), name = len(self.breakpoints), self.range, self.parameter
        return (
            f"{self.name} has {count} breakpoint{'s' * (count != 1)} from {name} = "
            f"{low:.6g} to {high:.6g}. Events are as {name} rises, and rows count from 0.",
        )

    def __repr__(self) -> str:
        text = self._as_text()
        events = ["event", *text.pop("event")]
        lines = map("  ".join, zip(text.to_string().splitlines(), events, strict=True))
        return "\n".join([*lines, "", *self.notes] if len(text) else self.notes)

    def _as_text(self) -> pd.DataFrame:
        text = self.table.map(lambda cell: cell if isinstance(cell, str) else f"{cell:.6g}")
        if len(text) > MOST_SHOWN:
            half = MOST_SHOWN // 2
            text = text.iloc[[*range(half + 1), *range(-half, 0)]].rename(index={half: "..."})
            text.iloc[half] = "..."
        return text

    def _piece_at(self, value: float) -> int:
        low, high = self.range
        if not (is_number(value) and low <= value <= high):
            raise InputError(
                f"{self.parameter} = {value!r} is not on this path, which runs from {low:.12g} to "
                f"{high:.12g}. Choose a number in that range, or follow a wider one."
            )
        return int(self.breakpoints.searchsorted(value, side="right"))

    def _share(self, segment: Segment, setting: Setting) -> float:
        start, end = _positions(self.family, segment)
        return float(np.clip((setting.position - start) / (end - start or 1.0), 0, 1))

    def _state(self, segment: Segment, share: float, value: float, setting: Setting) -> State:
        answer, (sign, level, has_kernel, *_) = self.homotopy.answer(segment, share), self.scale
        assert answer.alpha is not None
        coef = (sign * answer.alpha[: len(sign)]).reshape(-1, len(self.data.y)).sum(axis=0)
        alpha = coef * setting.unit / level * (1 if self.data.classes is None else self.data.y)
        L, C, lam, nu = self._equivalents(segment, share)
        beta0, beta = answer.beta0 / level, None if has_kernel else answer.beta / level
        length, position, unit = float(np.linalg.norm(answer.beta)), *setting
        margin = level / length if length else math.inf
        return State(value, position, beta0, beta, alpha + 0.0, L, C, lam, nu, unit, margin)

    def _equivalents(self, segment: Segment, share: float) -> list[float]:
        """Return L, C, λ and ν."""
        sign, level, _, has, is_ridge = self.scale
        cost, alpha = self.homotopy.multipliers(segment, share)
        L, C = between(segment.slack, share) / level, cost / level if is_ridge else cost
        nu = alpha[: len(sign)].sum() / (cost * len(self.data.y)) if cost else math.nan
        numbers: list[float] = np.where(has, [L, C, 1 / (C or math.nan), nu], math.nan).tolist()
        return numbers


def whole_path(
    builder: Builder,
    X: Any,
    y: Any = None,
    span: Mapping[str, tuple[float, float]] | None = None,
    *,
    progress: bool = True,
    **params: Any,
) -> WholePath:
    """Find every change of the solution as C, λ or L runs through a range.

    It takes up to 5,000 points and 4,000,000 entries of X, or 2,000 points with a kernel.

    Parameters
    ----------
    builder : callable
        A ridge or a lasso plus hinges, or its dual, such as `soft_margin`, `svc_dual`,
        `hinge_lasso` or `svr`. It may be your own.
    X, y : array-like
        The data.
    span : dict
        The parameter and its range, as in ``{"C": (0.1, 100)}``. The parameter must only weight a
        term or set the budget. Its name does not matter.
    progress : bool
        Whether a run of more than two seconds shows a progress bar.
    **params
        The builder's other parameters.

    Returns
    -------
    WholePath

    Raises
    ------
    InputError
        For any other problem or parameter. `path` takes those.

    Examples
    --------
    >>> sf.whole_path(sf.soft_margin, [0, 2, 3], [-1, 1, 1], {"C": (0.1, 10)})
         C  L  lam        nu  event
    0  0.5  0    2  0.666667  rows 0 and 1 reach the margin from inside
    <BLANKLINE>
    soft_margin has 1 breakpoint from C = 0.1 to 10. Events are as C rises, and rows count from 0.
    """
    if span is None and isinstance(y, Mapping):
        y, span = None, y
    name, low, high = _range_in(span, params)
    data, definition = (X,) if y is None else (X, y), definition_of(builder)
    form = require_the_given_rows(builder(*data, **params, **{name: low}))
    definition.task(data, params | {name: high})  # which holds it to the parameter's range
    _require_a_small_problem(form)
    family = Family.of(form, name, low, high)
    with one_thread():
        homotopy, segments, scale = _followed(family, progress)
    positions = np.array([_positions(family, each)[0] for each in segments[1:]])
    family, breakpoints = family.values_at(positions)
    return WholePath(family, homotopy, tuple(segments), read_only(breakpoints), scale)


def _range_in(span: Any, params: dict[str, Any]) -> tuple[str, float, float]:
    example = 'as in sf.whole_path(sf.soft_margin, X, y, {"C": (0.1, 100)})'
    if not isinstance(span, Mapping) or len(span) != 1:
        raise InputError(f"A whole path needs one parameter and its range, {example}.")
    ((name, ends),) = span.items()
    if name in params:
        raise InputError(f"{name} both has a range and is fixed. Give it in one place.")
    ends = list(ends) if np.iterable(ends) else []
    if not (
        len(ends) == 2 and all(map(is_number, ends)) and -math.inf < ends[0] < ends[1] < math.inf
    ):
        raise InputError(
            f"The range of {name} must be two finite numbers, the smaller first, {example}. "
            "For a list of values, use sf.path."
        )
    return str(name), float(ends[0]), float(ends[1])


def _require_a_small_problem(form: Formulation) -> None:
    (n, p), kernel = form.task.data.X.shape, form.task.kernel
    if kernel is not None and not kernel.is_linear:
        p = int(min(n, kernel.feature_count))
    if n > MOST_POINTS or n * p > MOST_ENTRIES:
        raise TooLargeError(
            f"A whole path takes up to {MOST_POINTS:,} points and {MOST_ENTRIES:,} entries of X, "
            f"or {math.isqrt(MOST_ENTRIES):,} points with a kernel. This has {n:,} points and "
            f"{n * p:,} entries. Use a sample of the rows, or sf.path on a grid of values."
        )


def _positions(family: Family, segment: Segment) -> Vector:
    """Return the budget, or else the multiple of the low end's weights, at a segment's ends."""
    if family.terms.budget is not None:
        return segment.slack
    return segment.t * min(1.0, family.at_high.position)


def _is_among(position: float, ends: Vector) -> bool:
    return bool(abs(position - np.clip(position, ends.min(), ends.max())) <= LOST * ends.max())


def _followed(family: Family, progress: bool) -> tuple[Homotopy, list[Segment], Scale]:
    """Follow the path in the order of rising cost, and return it in the order of rising value."""
    budget, position = family.terms.budget, family.at_high.position
    is_backwards = position < 1 if budget is None else position > budget
    # It is posed anew, since a later run of the builder may have set a shared cp.Parameter.
    first = family.posed(family.high if is_backwards else family.low)
    reading, found = common_form(first)
    unit, features = family.read(first).unit, reading.features
    found = replace(found, c=found.c / unit, q=found.q / unit, w=found.w / unit)
    program = found.program(features)
    points, rows = len(found.c), len(program.c)

    rising, start = np.zeros(sum(program.A.shape), bool), None
    if budget is None:
        rising[:points] = family.varies[:points]
        rising[rows + 1 : rows + 1 + features.shape[1]] = family.varies[points:-1]
        if reading.kernel is not None:  # The Gram matrix gives a start sooner than its features.
            fit = first.solve_quietly(Backend(method=FASTEST))
            start = Start(fit.beta0, fit.alpha * (reading.y if reading.classify else 1) @ features)
        solved, last = solve_hinge(program, start), max(position, 1 / position)
    else:  # A budget is met by a cost, so it has the path of that cost.
        rising[:points], solved = True, solve_hinge(program)
        if solved.slack[:points].sum() < max(budget, position) * (1 - LOST):
            raise refusal(first, "its other constraints leave some of the largest budget unspent")
        last = solve_hinge(replace(program, budget=min(budget, position))).cost / solved.cost
        program = program.at_cost(solved.cost)

    homotopy = Homotopy.of(program, rising)
    start = Start(solved.beta0, solved.beta, rho=solved.rho)
    shape = "{l_bar}{bar}| {elapsed}"
    with tqdm(total=1, bar_format=shape, delay=2, leave=False, disable=not progress) as bar:
        try:
            segments = homotopy.follow(start, last, lambda share: bar.update(share - bar.n))
        except LostPath as lost:
            raise SVMFormsError(
                f"The whole path of {first.name} cannot be followed past a cost of about "
                f"{lost.args[0] * program.c.max(where=program.c < np.inf, initial=0):.6g} for "
                "slack, as rounding hides which change comes next. Try standardize=True or a "
                "narrower range, or use sf.path."
            ) from None
    if budget is not None:  # Where many costs give one classifier, the budget stands still.
        moving = [each for each in segments if np.ptp(each.slack) > SAME_BUDGET * each.slack.max()]
        segments = moving or segments[:1]
    if is_backwards:
        segments = [each.reversed() for each in segments[::-1]]
    return homotopy, segments, _scale_of(reading, found, bool(rising[:points].all()))


def _scale_of(reading: Reading, found: Reduction, do_costs_rise: bool) -> Scale:
    is_ridge = bool(np.all(found.q == 1) and not np.any(found.w))
    is_lasso = bool(np.all(found.w == 1) and not np.any(found.q))
    has_L = do_costs_rise and np.ptp(found.c) == 0 and not found.total
    has_C = has_L and (is_ridge or is_lasso)
    has = np.array([has_L, has_C, has_C, has_C and is_ridge and not found.has_constraints])
    level = (found.edge if reading.classify else None) or 1.0
    has_kernel = reading.kernel is not None and not reading.kernel.is_linear
    return Scale(found.sign, level, has_kernel, has, is_ridge)
