"""The joint form: each of many classes has its own f, and the class whose f is largest wins.

A guess at where the coefficients are is tried on random values. It is right if the problem's rows
then hold every one of the numbers that those f would give: f of the own class less f of a rival.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import cvxpy as cp
import numpy as np

from svmforms.inputs.arrays import Indices, Matrix, Vector
from svmforms.reading.affine import NOT_GIVEN, TWO_CANDIDATES, Affine, Unreadable, stacked
from svmforms.reading.comparisons import Traced, common_value, offsets_of_classes
from svmforms.reading.form import (
    JOINT,
    Form,
    Optimum,
    Proposal,
    Reading,
    beside_larger_terms,
    scaled_to_span,
    stated_multipliers,
)
from svmforms.reading.outline import Outline
from svmforms.results.certificate import Certificate
from svmforms.results.functions import Hyperplanes
from svmforms.results.solution import Model

#: Two sums of random terms that agree this closely are the same sum.
SAME_SUM = 1e-11

#: Terms that rise with their argument, so that a rival's f in one is pushed down.
RISING = ("exp", "logistic", "log_sum_exp", "max")


@dataclass(frozen=True, eq=False)
class Joint(Form):
    """f of class k is offsets[k] + sign · x[intercepts[k]] + Σⱼ x[slopes[j, k]] · (feature j)."""

    slopes: Indices
    intercepts: Indices | None
    sign: float
    #: By how much the own class is asked to win, if that is one number for every point.
    level: float | None = None
    #: For each point and each rival, the outline's row that compares them, or −1.
    rows: Indices = field(default_factory=lambda: np.zeros(0, np.intp))
    scale: float = 1.0  # of the difference in that row
    offsets: Vector | float = 0.0

    def planes(self, x: Vector) -> tuple[Matrix, Vector]:
        """Return β, with a column for each class, and the intercepts."""
        beta = x[self.slopes]
        beta0 = 0 * beta[0] if self.intercepts is None else self.sign * x[self.intercepts]
        return beta, beta0 + self.offsets

    @property
    def name(self) -> str:
        """Which form this is."""
        return JOINT

    def model(self, reading: Reading, optimum: Optimum) -> tuple[Model, Certificate]:
        """Return each class's f, which the variables hold."""
        X, (beta, beta0), certificate = reading.X, self._centred(optimum.x), optimum.certificate
        # A row raises the own class's f at its point, and lowers the rival's by as much.
        multipliers = np.append(stated_multipliers(self.outline, optimum), np.nan)
        dual_coef: Any = -self.scale * multipliers[self.rows]
        own = np.arange(len(X)), self.y.astype(np.intp)
        dual_coef[own] = 0.0
        dual_coef[own] = -dual_coef.sum(axis=1)
        if not np.isnan(dual_coef).any():
            spanned = (X.T @ dual_coef).reshape(1, -1)
            dual_coef = dual_coef * scaled_to_span(np.ones(1), spanned, beta.ravel())
        beside = max(np.abs(beta0).max(), self.level or 0.0)
        doubt = beside_larger_terms(certificate, (X - X.mean(axis=0)) @ beta, beside)
        f, length = Hyperplanes(beta, beta0), float(np.linalg.norm(beta))
        return Model(f, np.nan, length, dual_coef, self.level), certificate.doubted(doubt)

    def coefficients(self, x: Vector) -> tuple[Vector, Vector | None]:
        """Return β, row by row, and the intercepts."""
        beta, beta0 = self.planes(x)
        return beta.ravel(), beta0

    def place(
        self, reading: Reading, proposal: Proposal, length: float
    ) -> tuple[Vector, list[cp.Constraint]]:
        """Put a candidate's β and its intercepts into x."""
        x, equations = super().place(reading, proposal, length)
        if self.intercepts is not None and proposal.beta0 is not None:
            x[self.intercepts] = self.sign * (proposal.beta0 - self.offsets)
        return x, equations

    def candidate(self, reading: Reading, proposal: Proposal, x: Vector, length: float) -> Model:
        """Return the f of each class, which the variables hold."""
        f = Hyperplanes(*(self._centred(x) if proposal.beta0 is None else self.planes(x)))
        unknown = np.full(self.rows.shape, np.nan)
        dual_coef = unknown if proposal.dual_coef is None else proposal.dual_coef
        return Model(f, np.nan, float(np.linalg.norm(f.beta)), dual_coef, self.level)

    @property
    def intercept_sign(self) -> int:
        """The sign of the intercepts in f."""
        return 0 if self.intercepts is None else int(self.sign)

    @property
    def slack_columns(self) -> Indices:
        """The entries of x that are 0 or more, and have a cost."""
        return np.flatnonzero((self.outline.box[0] == 0) & (self.outline.costs > 0))

    def _centred(self, x: Vector) -> tuple[Matrix, Vector]:
        """Return `planes`, with intercepts that add up to 0 if only their differences matter."""
        beta, beta0 = self.planes(x)
        is_free = self.intercepts is not None and _is_free_to_shift(self.outline, self.intercepts)
        return beta, beta0 - is_free * beta0.mean()

    @property
    def _margin_rows(self) -> Indices:
        return self.rows

    @property
    def _answer_columns(self) -> Indices:
        return self.slopes.ravel()


def _is_free_to_shift(outline: Outline, columns: Indices) -> bool:
    """Say whether adding one number to all these entries changes nothing in the problem."""
    shift = np.bincount(columns, minlength=outline.size).astype(float)
    arguments = [each for term in outline.curves for each in term.arguments]
    parts = [outline.objective, *(rows.affine for rows in outline.rows), *arguments]
    return not any(part.varying(shift).any() for part in parts)


def read_joint(outline: Outline, X: Matrix, y: Indices) -> Joint | None:
    """Return the reading, or None if no variables play the part of one f for each class."""
    joint = None
    for guess in _guesses(outline, X.shape[1], y) if _parts(outline) else ():
        if joint is None:
            joint = _tried(guess, outline, X, y)
        elif not np.isin(guess.slopes, joint.slopes).any() and _tried(guess, outline, X, y):
            raise Unreadable(TWO_CANDIDATES)
    return joint


def _parts(outline: Outline) -> list[Affine]:
    """List where a rival's f can be pushed down: against a row, or in a rising term."""
    rising = [term.arguments[0].times(-1.0) for term in outline.curves if term.kind in RISING]
    return [rows.affine for rows in outline.rows] + rising


def _tried(guess: Joint, outline: Outline, X: Matrix, y: Indices) -> Joint | None:
    """Return the whole reading, if this guess at the coefficients is right."""
    (n, p), classes, parts = X.shape, guess.slopes.shape[1], _parts(outline)
    i, k = np.nonzero(y[:, None] != np.arange(classes))
    x, random = np.zeros(outline.size), np.random.default_rng(0)
    unit = np.where(X.any(axis=0), np.abs(X).max(axis=0), 1.0)
    x[guess.slopes] = random.normal(size=(p, classes)) / unit[:, None]
    if guess.intercepts is not None:
        x[guess.intercepts] = random.normal(size=classes)
    beta, beta0 = guess.planes(x)
    f, values = X @ beta + beta0, np.concatenate([part.varying(x) for part in parts])
    leads, units = f[i, y[i]] - f[i, k], np.eye(classes)
    for wanted, signs in (leads, units[y[i]] - units[k]), (-f[i, k], -units[k]):
        for scale in 1.0, float(np.abs(values).max() / (np.abs(wanted).max() or 1.0)):
            found = _positions(scale * wanted, values) if scale else None
            if found is None:
                continue
            _require_no_other_points(parts, values, found, scale * np.append(leads, f))
            numbers = np.concatenate([part.constant for part in parts])[found] / scale
            offsets = np.zeros(classes)
            if common_value(numbers) is None:
                traced = Traced(outline, [each for each in outline.places if x[each].any()])
                compared = stacked(_parts(traced.outline)).take(found).times(1 / scale)
                offsets = offsets_of_classes(traced, compared, signs, classes * y[i] + k)
            rows = np.full((n, classes), -1)
            rows[i, k] = np.where((wanted is leads) & (found < outline.height), found, -1)
            # The level is the number that the differences are compared with.
            level = common_value(signs @ offsets - numbers, float(np.abs(offsets).max()))
            level = level if level is not None and level > 0 and (rows[i, k] >= 0).all() else None
            return replace(guess, level=level, rows=rows, scale=scale, offsets=offsets)
    return None


def _require_no_other_points(
    parts: list[Affine], values: Vector, found: Indices, known: Vector
) -> None:
    """Object if a row that is written as the points' are has none of their `known` values."""
    heights = [part.height for part in parts]
    shapes = [(part.height, part.columns.shape[1], len(part.blocks)) for part in parts]
    shape = np.repeat(np.unique(shapes, axis=0, return_inverse=True)[1].ravel(), heights)
    alike, sizes = np.abs(values[np.isin(shape, shape[found])]), np.sort(np.abs([0, *known]))
    nearest = sizes[np.searchsorted(sizes, alike - SAME_SUM * sizes[-1]).clip(max=len(sizes) - 1)]
    if (np.abs(nearest - alike) > SAME_SUM * sizes[-1]).any():
        raise Unreadable(NOT_GIVEN)


def _guesses(outline: Outline, p: int, y: Indices) -> Iterator[Joint]:
    """Yield each place where the coefficients could be, with each for the intercepts."""
    classes, guess = int(y.max()) + 1, partial(Joint, outline, y.astype(float), True)
    shaped = [
        np.array(place).reshape(variable.shape)
        for variable, place in sorted(
            zip(outline.variables, outline.places, strict=True), key=lambda pair: pair[0].id
        )
    ]
    tables = [each for each in shaped if each.ndim == 2]
    vectors = [each.ravel() for each in shaped if each.size == p]  # one for each class, in order
    numbers = [each.ravel() for each in shaped if each.size == 1]
    slopes = [each for table in tables for each in (table, table.T) if each.shape == (p, classes)]
    slopes += [np.column_stack(vectors[k : k + classes]) for k in range(len(vectors) - classes + 1)]
    intercepts = [each.ravel() for each in shaped if each.size == classes]
    intercepts += [np.concatenate(numbers[:classes])] if len(numbers) >= classes else []
    for table in slopes:
        for vector in intercepts:
            if not np.isin(vector, table).any():
                yield from (guess(table, vector, sign) for sign in (1.0, -1.0))
        yield guess(table, None, 1.0)


def _positions(wanted: Vector, values: Vector) -> Indices | None:
    """Find each wanted number among the values. Copies of a point take a row each."""
    order, noise = np.argsort(values, kind="stable"), SAME_SUM * np.abs(wanted).max()
    ranked = np.argsort(wanted, kind="stable")
    first = np.searchsorted(values[order], wanted[ranked] - noise)
    places = first + np.arange(len(first)) - np.searchsorted(first, first)
    found = np.empty(len(wanted), np.intp)
    found[ranked] = order[np.minimum(places, len(order) - 1)]
    return found if (np.abs(values[found] - wanted) <= noise).all() else None
