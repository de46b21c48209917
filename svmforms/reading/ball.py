"""The ball form: a detector that keeps the points within some distance of a centre."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import cvxpy as cp
import numpy as np

from svmforms.errors import WithheldError
from svmforms.inputs.arrays import Indices, Matrix, Vector
from svmforms.reading.affine import NOT_GIVEN, TWO_CANDIDATES, Unreadable, require
from svmforms.reading.form import Form, Optimum, Proposal, Reading, stated_multipliers
from svmforms.reading.outline import Outline, Rows
from svmforms.results.certificate import Certificate
from svmforms.results.functions import Distance
from svmforms.results.solution import Model

#: The rows are the ball's if they differ from it by no more than this share of their terms.
SAME_DISTANCE = 1e-9


class _Found(NamedTuple):
    """The row of point i is weight · (reach − ‖xᵢ − centre‖ ** power), but for its slack."""

    centre: Vector
    reach: float
    power: int
    weight: float
    rows: Indices


@dataclass(frozen=True, eq=False)
class Ball(Form):
    """A detector with no linear f. Only its answer shows whether its rows describe a ball."""

    def model(self, reading: Reading, optimum: Optimum) -> tuple[Model, Certificate]:
        """Return the ball that gives every point's row its value."""
        balls = list(_balls(self.outline, reading.X, optimum.x))
        require(balls, reading.obstacle)
        centre, reach, power, weight, rows = balls[0]
        require(all(np.array_equal(each.rows, rows) for each in balls), TWO_CANDIDATES)
        dual_coef = weight * stated_multipliers(self.outline, optimum)[rows]
        f = Distance(centre, reach, power)
        return Model(f, np.nan, np.nan, dual_coef, 0.0), optimum.certificate

    def place(
        self, reading: Reading, proposal: Proposal, length: float
    ) -> tuple[Vector, list[cp.Constraint]]:
        """Put a candidate's centre into x."""
        if proposal.centre is None:
            return super().place(reading, proposal, length)
        arguments = [each for term in self.outline.curves for each in term.arguments]
        places = [place for place in self.outline.places if len(place) == len(proposal.centre)]
        centres = [place for place in places if any(each.mentions(place) for each in arguments)]
        if len(centres) != 1:
            raise WithheldError("No one variable is known to be the centre. Write ‖x − centre‖.")
        x = np.full(self.outline.size, np.nan)
        x[centres[0]] = proposal.centre
        return x, []

    def candidate(self, reading: Reading, proposal: Proposal, x: Vector, length: float) -> Model:
        """Return the ball round the candidate's centre."""
        unknown = np.full(self.outline.height, np.nan)
        model, _ = self.model(reading, Optimum(x, unknown, Certificate(np.nan, np.nan, "")))
        return model if proposal.dual_coef is None else replace(model, dual_coef=proposal.dual_coef)


def _balls(outline: Outline, X: Matrix, x: Vector) -> Iterator[_Found]:
    n, p = X.shape
    is_curved = np.zeros(outline.size, bool)
    for term in outline.curves:
        is_curved[term.columns] = True
    centres = [x[place] for place in outline.places if len(place) == p]
    for group in _one_row_for_each_point(outline, n):
        # A slack is in a single row, and is no curved term's value.
        columns = np.concatenate([rows.affine.entries()[1] for rows in group])
        is_slack = (np.bincount(columns, minlength=outline.size) == 1) & ~is_curved
        tight = np.where(is_slack, 0.0, x)
        values = np.concatenate([rows.affine.at(tight) for rows in group])
        size = max(rows.affine.magnitudes().at(np.abs(tight)).max() for rows in group)
        numbers = np.concatenate([np.arange(rows.first, rows.numbers.stop) for rows in group])
        for centre in centres:
            for power in 2, 1:
                distance = np.linalg.norm(X - centre, axis=1) ** power
                # A line goes through any two distances, so with no third only the usual will do.
                has_three = len(np.unique(np.round(distance / (distance.max() or 1.0), 6))) > 2
                weight = float(np.ptp(values) / np.ptp(distance)) if has_three else 1.0
                reach = values + weight * distance
                is_usual = has_three or power == _power_in(outline)
                if weight > 0 and is_usual and np.ptp(reach) <= SAME_DISTANCE * size:
                    yield _Found(centre, float(reach.mean()) / weight, power, weight, numbers)


def _one_row_for_each_point(outline: Outline, n: int) -> Iterator[list[Rows]]:
    """Yield each constraint of n rows, and then all those of one row, if there are n of them."""
    limits = [rows for rows in outline.rows if not (rows.is_equality or rows.is_bound)]
    limits = [rows for rows in limits if rows.affine.written_out().weights.shape[1] > 1]
    yield from ([rows] for rows in limits if rows.affine.height == n)
    single = [rows for rows in limits if rows.affine.height == 1]
    if len(single) > n and single[n].affine.columns.shape == single[0].affine.columns.shape:
        raise Unreadable(NOT_GIVEN)
    if len(single) >= n:
        yield single[:n]


def _power_in(outline: Outline) -> int:
    kinds = {term.kind for term in outline.curves}
    return 1 if kinds & {"length", "norm", "abs"} else 2
