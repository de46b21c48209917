"""Read a primal's curved terms as a penalty on β."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from svmforms.inputs.arrays import Indices, Vector
from svmforms.inputs.gram import TrainedKernel
from svmforms.reading.gram_terms import gram_terms
from svmforms.reading.matching import common_value
from svmforms.reading.outline import Term
from svmforms.reading.primal import Primal
from svmforms.solving.reductions.reduction import NoStructure, require


@dataclass(frozen=True, eq=False)
class Penalty:
    """unit · (½ Σ qⱼβⱼ² + Σ wⱼ|βⱼ|). A ridge alone has q = 1, which makes β = Σαᵢyᵢxᵢ."""

    columns: Indices  # of the terms that it accounts for
    q: Vector | float = 1.0
    w: Vector | float = 0.0
    unit: float = 1.0
    on_length: float = 0.0  # the weight of ‖β‖, where that is the whole objective
    # With a kernel, x[gram_column] is gram_scale · ‖β‖².
    gram_column: int = -1
    gram_scale: float = 0.0
    # Where there is no penalty, but a ball ‖β‖ ≤ radius:
    radius: float = np.inf
    ball_row: int | None = None
    per_radius: float = 0.0  # the rate at which that row falls as ‖β‖ grows, times the radius

    @property
    def is_absent(self) -> bool:
        """Whether nothing holds β back."""
        return not (np.count_nonzero(self.q) or np.count_nonzero(self.w))

    @property
    def is_ridge(self) -> bool:
        """Whether it is made of squares alone."""
        return not (self.is_absent or np.count_nonzero(self.w))

    def put_for_the_ball(self, multipliers: Vector, objective: float) -> None:
        """Set the ball's multiplier. The objective grows in proportion to the radius."""
        multipliers[self.ball_row] = objective / self.per_radius


def penalty_of(
    form: Primal, kernel: TrainedKernel | None, terms: list[Term], is_alone: bool = False
) -> Penalty:
    """Return the penalty that these terms add up to. It may be alone in the objective."""
    costs = form.outline.costs
    columns = np.concatenate([np.zeros(0, np.intp), *(term.columns for term in terms)])
    require((costs[columns] >= 0).all())
    if kernel is not None:
        require(len(terms) == 1)
        scale = _multiple_of_the_kernels_norm(form, terms[0], kernel)
        unit = 2 * scale * costs[columns[0]]
        return Penalty(columns, unit=unit, gram_column=int(columns[0]), gram_scale=scale)
    if is_alone and len(terms) == 1 and _degree_in_the_length(terms[0]) == 1:
        return Penalty(columns, on_length=costs[columns[0]] * _multiple_of_beta(form, terms[0]))

    q, w = np.zeros((2, form.slopes.height))
    for term in terms:
        place, factor = _coefficients(form, term)
        weight = costs[term.columns]
        if term.kind == "quad_form":
            require(isinstance(term.matrix, np.ndarray))
            require(np.count_nonzero(term.matrix) == np.count_nonzero(term.matrix.diagonal()))
            weight = weight * term.matrix.diagonal()
        if term.kind == "abs":
            w += np.bincount(place, weight * np.abs(factor), len(w))
        else:
            require(term.kind in ("square", "sum_squares", "quad_form"))
            q += np.bincount(place, 2 * weight * factor**2, len(q))
    require((q > 0).all() or (not q.any() and (w.all() or not w.any())))
    unit = 1.0 if w.any() or not q.any() else float(q.max())
    return Penalty(columns, q / unit, w, unit)


def _coefficients(form: Primal, term: Term) -> tuple[Indices, Vector]:
    """Return j and a, if each row of the term's argument is a · βⱼ."""
    argument = term.arguments[0]
    require(argument.is_one_entry and not argument.constant.any())
    place = argument.columns[:, 0] - form.slopes.columns[0, 0]
    require(((place >= 0) & (place < form.slopes.height)).all())
    return place, argument.weights[:, 0]


def _degree_in_the_length(term: Term) -> int | None:
    """Return 1 for a length, and 2 for its square. With one feature, |β| is the length."""
    degrees = {"length": 1, "sum_squares": 2, "abs": 1, "square": 2}
    return degrees.get(term.kind) if len(term.columns) == 1 else None


def _multiple_of_beta(form: Primal, term: Term) -> float:
    place, factor = _coefficients(form, term)
    multiple = common_value(np.abs(factor))
    require(multiple and np.array_equal(np.sort(place), np.arange(form.slopes.height)))
    assert multiple is not None
    return multiple


def ball_of(form: Primal) -> Penalty:
    """Find the constraint ‖β‖ ≤ R, or ‖β‖² ≤ R²."""
    row, column, weight, limit, _ = form.outline.bounds
    for term in form.outline.curves:
        degree = _degree_in_the_length(term)
        bounds = np.flatnonzero((column == term.columns.max(initial=-1)) & (weight < 0))
        if degree and len(bounds) and limit[bounds[0]] > 0:
            k = bounds[0]
            return Penalty(
                np.zeros(0, np.intp),
                radius=float(limit[k]) ** (1 / degree) / _multiple_of_beta(form, term),
                ball_row=int(row[k]),
                per_radius=-weight[k] * degree * limit[k],
            )
    raise NoStructure


def _multiple_of_the_kernels_norm(form: Primal, term: Term, kernel: TrainedKernel) -> float:
    """Return c, if the term is c‖β‖² in the kernel's space."""
    assert form.signs is not None
    require(term.kind == "quad_form")
    for gram in gram_terms(term, kernel, form.y if form.classify else None):
        if np.array_equal(gram.column, form.slopes.columns[:, 0]) and not gram.has_diagonal:
            multiple = common_value(gram.weight * form.signs)
            if multiple:
                return gram.scale * multiple**2
    raise NoStructure
