"""Hold an answer to the KKT conditions of the problem as it is shown.

This knows nothing of how the answer was found. It works from the problem's outline alone, so a
reduction that solved some other problem fails here.
"""

from __future__ import annotations

import numpy as np

from svmforms.inputs.arrays import ROUNDING, Mask, Vector
from svmforms.reading.affine import Affine
from svmforms.reading.outline import Outline, Term
from svmforms.results.certificate import TOLERANCE, relative


class Conditions:
    """The KKT conditions at x, given the multipliers of the rows that are no mere bounds.

    Stationarity settles the other multipliers. A row that is not tight gets none, so a breach of
    complementary slackness shows as one of stationarity. Each breach is relative to the size of
    the terms in its condition.
    """

    def __init__(self, outline: Outline, x: Vector, multipliers: Vector) -> None:
        self._outline, self._x, self._sizes = outline, x, np.abs(x)
        self._magnitudes = [rows.affine.magnitudes() for rows in outline.rows]
        #: The Lagrangian's gradient so far, the size of its terms, and the room that kinks leave.
        self._gradient, self._scale = outline.costs.copy(), np.abs(outline.costs)
        self._play = np.zeros(outline.size)

        violation, is_tight, is_equality = self._feasibility()
        allowed = np.where(is_equality, multipliers, np.maximum(multipliers, 0))
        self.multipliers = np.where(is_tight, allowed, 0.0)
        for rows, magnitudes in zip(outline.rows, self._magnitudes, strict=True):
            own = self.multipliers[rows.numbers]
            sizes = np.abs(own)
            if total := sizes.sum():
                # Every row carries a typical one's share of the rounding.
                self._add(rows.affine, -own, magnitudes, sizes + total / len(own))
        misvalued = [self._add_term(term) for term in reversed(outline.curves)]
        self._add_definitions()
        self._add_bounds(is_tight)
        self.breaches = {
            "a constraint of the shown problem": max([violation, *misvalued]),
            "stationarity in the shown problem": relative(self._gradient, self._scale),
        }

    def _feasibility(self) -> tuple[float, Mask, Mask]:
        """Return the worst violation, which rows are tight, and which are equations."""
        rows = self._outline.rows
        if not rows:
            return 0.0, np.zeros(0, bool), np.zeros(0, bool)
        value = np.concatenate([each.affine.at(self._x) for each in rows])
        number = np.concatenate([each.constant for each in self._magnitudes])
        size = np.concatenate([each.varying(self._sizes) for each in self._magnitudes])
        heights = [each.affine.height for each in rows]
        is_equality = np.array([each.is_equality for each in rows]).repeat(heights)
        is_mixed = np.array([not each.is_bound for each in rows]).repeat(heights)
        # A row near the origin still inherits the error in x, which a typical row shows.
        size += number + is_mixed * (size @ is_mixed / max(is_mixed.sum(), 1))
        violation = relative(np.where(is_equality, value, np.minimum(value, 0)), size)
        return violation, np.isfinite(value) & (np.abs(value) <= TOLERANCE * size), is_equality

    def _add(self, rows: Affine, weights: Vector, magnitudes: Affine, sizes: Vector) -> None:
        self._gradient += rows.gradient(weights, self._outline.size)
        self._scale += magnitudes.gradient(sizes, self._outline.size)

    def _add_term(self, term: Term) -> float:
        """Pass a term's weight on to its argument. Return how far x is from the term's value."""
        weight = np.maximum(self._gradient[term.columns], 0)
        self._gradient[term.columns] -= weight
        if not weight.any():
            return 0.0  # Its value was worked out from x, and it has no say in the gradient.
        argument, magnitudes = term.arguments[0], term.arguments[0].magnitudes()
        value, size, claimed = (
            argument.at(self._x),
            magnitudes.at(self._sizes),
            self._x[term.columns],
        )
        if term.kind == "abs":
            self._play += magnitudes.gradient(weight * (value == 0), self._outline.size)
            slope, slope_size, degree = np.sign(value), np.ones(len(value)), 1
        elif term.kind == "length":
            slope, slope_size, degree = value / claimed, size / claimed, 1
        elif term.kind == "quad_form":
            slope, slope_size, degree = 2 * (term.matrix @ value), 2 * _bound(term, size), 2
        else:
            slope, slope_size, degree = 2 * value, 2 * size, 2
        self._add(argument, weight * slope, magnitudes, weight * slope_size)

        # Each of these terms is homogeneous, so its slope gives its value too.
        parts, part_sizes = value * slope / degree, (np.abs(value) + ROUNDING * size) * slope_size
        if len(claimed) == 1:
            parts, part_sizes = parts.sum(), part_sizes.sum()
        return relative(parts - claimed, part_sizes)

    def _add_definitions(self) -> None:
        """Give ``v == ...`` the multiplier that makes v stationary."""
        for rows, magnitudes in zip(self._outline.rows, self._magnitudes, strict=True):
            if rows.defines and not self.multipliers[rows.numbers].any():
                place = slice(rows.defines.start, rows.defines.stop)
                own = self._gradient[place] / rows.coefficient_of_the_defined
                self.multipliers[rows.numbers] = own
                self._add(rows.affine, -own, magnitudes, self._scale[place].copy())

    def _add_bounds(self, is_tight: Mask) -> None:
        """Let each kink, and then one tight bound on each entry, take up what is left."""
        gradient = self._gradient
        if self._play.any():
            gradient -= gradient.clip(-self._play, self._play)
        row, column, weight, _, is_equality = self._outline.bounds
        can = (is_tight[row] & (is_equality | (gradient[column] * weight > 0))).nonzero()[0]
        chosen = np.full(len(gradient), -1)
        chosen[column[can[::-1]]] = can[::-1]  # The last to be written, and so the first, stays.
        chosen = chosen[chosen >= 0]
        self.multipliers[row[chosen]] += gradient[column[chosen]] / weight[chosen]
        gradient[column[chosen]] = 0.0


def _bound(term: Term, sizes: Vector) -> Vector:
    """Bound the terms of matrix @ vector. No entry exceeds the root of its two diagonal ones."""
    if not isinstance(term.matrix, np.ndarray):
        return abs(term.matrix) @ sizes
    lengths = np.sqrt(np.abs(term.matrix.diagonal()))
    return lengths * (lengths @ sizes)
