"""Complete somebody's own answer: the variables that it leaves open, and its multipliers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import cvxpy as cp
import numpy as np

from svmforms.inputs.arrays import Vector
from svmforms.reading.outline import Outline
from svmforms.results.certificate import relative
from svmforms.solving.backend import Backend
from svmforms.solving.conic.program import Translation
from svmforms.solving.conic.solver import ConicSolution, NoSolution
from svmforms.solving.kkt import Conditions

#: A constraint's size is at most this many times its value or its constant, whatever its terms.
MOST_CANCELLED = 1e3


def minimize_over_free_variables(
    outline: Outline, x: Vector, given: Sequence[cp.Constraint] = ()
) -> Vector:
    """Fill in the entries of x that are NaN, and leave the values in the problem's variables.

    If no values meet the constraints, take those that break them least. What is `given`,
    such as the value of β⁺ − β⁻, holds even then.
    """
    defined = {rows.defines for rows in outline.rows}
    pairs = list(zip(outline.variables, outline.places, strict=True))
    if any(np.isnan(x[place]).any() for _, place in pairs if place not in defined):
        least = None if given else _with_the_least_slack(outline, x)
        x = _solved(outline, x, given) if least is None else least
    for variable, value in zip(
        outline.variables, outline.values(outline.with_definitions(x)), strict=True
    ):
        variable.save_value(value)
    return outline.completed(x)


def violation(outline: Outline, x: Vector) -> float:
    """Return the worst breach of a constraint, relative to that constraint's size."""
    return max((relative(*each) for each in breaches(outline, x)), default=0.0)


def breaches(outline: Outline, x: Vector) -> Iterator[tuple[float, float]]:
    """Yield the worst breach of each constraint, and its size: that of its largest terms."""
    for rows in outline.rows:
        value, terms = rows.affine.at(x), rows.affine.magnitudes().at(np.abs(x))
        error = value if rows.is_equality else np.minimum(value, 0)
        size = _largest(terms)
        if rows.affine.constant.any():  # Far from the origin, β₀ and xᵀβ are huge, and cancel.
            size = min(size, MOST_CANCELLED * max(_largest(value), _largest(rows.affine.constant)))
        yield float(np.abs(error).max(initial=0)), size
    for term in outline.curves:
        if isinstance(term.node, cp.Constraint):  # a cone
            size = max(np.abs(argument.at(x)).max() for argument in term.arguments)
            yield float(np.max(term.node.violation())), size


def _largest(values: Vector) -> float:
    return float(np.abs(values[np.isfinite(values)]).max(initial=0))


def _with_the_least_slack(outline: Outline, x: Vector) -> Vector | None:
    """Return x with its slacks at their least, or None if anything else is open.

    A slack has a cost, and otherwise only helps rows in which it is the one open entry.
    """
    is_open = np.isnan(x)
    is_open[outline.places[-1].stop :] = False
    if not (outline.costs[is_open] > 0).all():
        return None
    arguments = [each for term in outline.terms for each in term.arguments]
    if any(each.magnitudes().varying(1.0 * is_open).any() for each in arguments):
        return None
    without, least = outline.completed(np.where(is_open, 0.0, x)), np.full(len(x), -np.inf)
    for rows in outline.rows:
        row, place = np.nonzero(is_open[rows.affine.columns] & (rows.affine.weights != 0))
        weight = rows.affine.weights[row, place]
        if any(is_open[block.columns].any() for block in rows.affine.blocks):
            return None
        if len(row) and (rows.is_equality or (weight < 0).any() or (np.diff(row) == 0).any()):
            return None
        needed = -rows.affine.at(without)[row] / weight
        np.maximum.at(least, rows.affine.columns[row, place], needed)
    return np.where(is_open, least, x) if np.isfinite(least[is_open]).all() else None


def _solved(outline: Outline, x: Vector, given: Sequence[cp.Constraint]) -> Vector:
    """Put numbers in place of the given entries, and solve for the others."""
    stand_ins, free, unknowns = {}, [], []
    for variable, place in zip(outline.variables, outline.places, strict=True):
        is_free = np.isnan(x[place])
        stand_in: cp.Expression = cp.Constant(np.nan_to_num(x[place]).reshape(variable.shape))
        if is_free.any():
            free.append(cp.Variable(int(is_free.sum())))
            unknowns.append(np.array(place)[is_free])
            # The first entry of this is 0, which every given place takes.
            padded = cp.hstack([np.zeros(1), free[-1]])[np.cumsum(is_free) * is_free]
            stand_in = stand_in + cp.reshape(padded, variable.shape, order="C")
        stand_ins[id(variable)] = stand_in

    problem = outline.problem
    stated = [*problem.constraints, *(c for variable in outline.variables for c in variable.domain)]
    constraints = [c for c in (each.tree_copy(stand_ins) for each in stated) if c.variables()]
    objective = _worked_out(problem.objective.args[0].tree_copy(stand_ins)) * outline.sense
    held = [each.tree_copy(stand_ins) for each in given]
    try:
        _solve(cp.Problem(cp.Minimize(objective), constraints + held))
    except NoSolution as error:
        if not error.infeasible:
            raise
        _solve(cp.Problem(_least_breach(constraints), held))
    x = x.copy()
    for variable, columns in zip(free, unknowns, strict=True):
        x[columns] = 0.0 if variable.value is None else variable.value
    return x


def _worked_out(expression: cp.Expression) -> cp.Expression:
    """Put its value in place of each known term: cvxpy 1.8 fails on a constant quadratic form."""
    if not isinstance(expression, cp.atoms.atom.Atom):
        return expression
    if expression.is_scalar() and not expression.variables():
        return cp.Constant(np.asarray(expression.value))
    copy: cp.Expression = expression.copy([_worked_out(part) for part in expression.args])
    return copy


def _least_breach(constraints: list[cp.Constraint]) -> cp.Minimize:
    """Return the aim of breaking the constraints as little as can be."""
    totals = [
        cp.sum(cp.abs(c.expr) if isinstance(c, cp.constraints.Equality) else cp.pos(c.expr))
        for c in constraints
        if isinstance(c, cp.constraints.Equality | cp.constraints.Inequality)
    ]
    return cp.Minimize(cp.sum(totals))


def _solve(problem: cp.Problem) -> None:
    translation = Translation(problem)
    answer = ConicSolution(translation.program, None, Backend())
    translation.load(answer.x, answer.z, answer.certificate.ok)


def with_the_bounds(outline: Outline, x: Vector, multipliers: Vector) -> Vector:
    """Add the multipliers that stationarity gives the bounds, as it gives C − α to e ≥ 0.

    Parameters
    ----------
    outline, x
        The problem, and the candidate.
    multipliers : ndarray
        Those of the rows that the candidate settles. The rest are NaN, and stay so unless they
        follow.
    """
    bounds = outline.bounds
    is_open = np.isnan(multipliers[bounds.row]) & (bounds.column < outline.places[-1].stop)
    open_bounds: list[Any] = [each[is_open] for each in bounds]
    row, column, weight, limit, is_equality = open_bounds
    multipliers = multipliers.copy()
    multipliers[row] = 0.0
    conditions = Conditions(outline, outline.values(x), multipliers, outline.duals(multipliers))
    needed = conditions.gradient[column] / weight
    # The nearest bound that can take the gradient does. If none can, one has the wrong sign.
    order = np.lexsort((np.abs(x[column] - limit), (needed < 0) & ~is_equality, column))
    chosen = order[np.unique(column[order], return_index=True)[1]]
    multipliers[row] = 0 * needed
    multipliers[row[chosen]] = needed[chosen]
    return multipliers
