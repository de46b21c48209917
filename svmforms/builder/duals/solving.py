"""Solve a derived dual, recover f from its answer, and hold both to the primal.

Solving the primal as well checks strong duality. It also settles any tie between equally good
answers in the way that the primal settles it.
"""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import cvxpy as cp
import numpy as np
from scipy.special import expit

from svmforms.builder.duals.origin import Origin, Posed
from svmforms.builder.run import Task
from svmforms.errors import InputError, SVMFormsError
from svmforms.inputs.arrays import Matrix, Vector
from svmforms.reading.affine import Unreadable
from svmforms.reading.dual import Dual
from svmforms.reading.duality.lagrangian import (
    DualProblem,
    dual_coef_of,
    simplest_dual,
    tilt,
    weight_of,
)
from svmforms.reading.duality.statement import statement_of
from svmforms.reading.duality.writing import DualWriter, Expressions, variables_for
from svmforms.reading.form import Optimum, Reading, model_of, scaled_to_span, without_noise
from svmforms.reading.outline import Outline
from svmforms.reading.primal import Primal
from svmforms.results.certificate import Certificate, judge, relative
from svmforms.results.functions import Hyperplane
from svmforms.results.solution import Model, Solution
from svmforms.solving.backend import Backend, load, names_of, value_of
from svmforms.solving.candidates import violation
from svmforms.solving.conic.program import Translation
from svmforms.solving.conic.solver import ConicSolution
from svmforms.solving.kkt import Conditions
from svmforms.solving.reduction import reduce
from svmforms.solving.routes import solve

#: Objectives this small are both 0, but for rounding.
NOTHING = 1e-14

TIED = "the dual's multipliers do not pin f down, so it is the primal's own choice"
BY_THE_PRIMAL = "the polish fell short on the dual, so its answer was finished with the primal's"


def solve_and_recover(
    origin: Origin,
    posed: Posed,
    task: Task,
    reading: Reading,
    run: Callable[[], Solution],
    added: int,
) -> Solution:
    """Solve a dual, of whose constraints the last few were `added`, and give it the primal's f."""
    try:
        solution = run()
    except SVMFormsError as error:
        if not (added or isinstance(error, InputError)):
            _own_answer(origin, task, _own_reading(posed, task))  # It says why, if it can.
        raise
    if _was_read_exactly(origin, posed.reading, reading, solution):
        return solution

    primal = None if added else _own_reading(posed, task)  # An edited dual has another primal.
    own = _own_answer(origin, task, primal)
    if primal is not None and own is not None and not solution.certificate.ok:
        solution = _finished(solution, reading, own, primal, task)
    try:
        recovered = recover(origin, task, posed, reading.problem, solution, added)
    except SVMFormsError:
        if own is None:
            raise
        return _checked(replace(solution, detour=TIED), own, own)
    if own is None:
        return _checked(solution, recovered, None)
    model, is_tied = _with_ties_settled(recovered.model, own.model, task.data.X)
    solution = replace(solution, detour=TIED) if is_tied else solution
    return _checked(solution, replace(own, model=model), own)


def _was_read_exactly(origin: Origin, primal: Reading, dual: Reading, solution: Solution) -> bool:
    """Say whether it is a box dual, whose f was read with the margins where the primal has them."""
    form, declared = primal.form, origin.definition.declared
    if not (isinstance(form, Primal) and isinstance(dual.form, Dual) and form.compared.is_numbers):
        return False
    if form.intercept.constant.any() or form.slopes.constant.any():
        return False
    if declared.f is not None or declared.edge is not None or solution.model is None:
        return False
    reduction, edge = reduce(dual), form.edge(np.zeros(form.outline.size))
    is_same = edge is not None and np.isclose(edge, solution.model.edge or 0, rtol=1e-12, atol=0)
    return bool(is_same) and reduction is not None and not reduction.is_relaxation


def _own_reading(posed: Posed, task: Task) -> Reading | None:
    """Return the primal. With the kernel trick, that is the primal on the kernel's features."""
    if posed.on_features is None or task.kernel is None:
        return posed.reading
    with contextlib.suppress(SVMFormsError):  # The kernel may be indefinite, or on too many rows.
        return None if task.kernel.local else posed.on_features(task.kernel.features)
    return None


def _own_answer(origin: Origin, task: Task, primal: Reading | None) -> Solution | None:
    """Solve the primal. Return None if there is none, or its answer is not certified."""
    if primal is None:
        return None
    try:
        solution = solve(primal, Backend(method="auto"), lambda: primal)
    except SVMFormsError as error:
        error.args = (f"The primal of {task.name} has no solution. {error}",)
        raise
    solution = origin.definition.declared.applied(solution, primal, task)
    model, kernel = solution.model, task.kernel
    if origin.with_the_trick and model is not None and kernel is not None:
        assert isinstance(model.f, Hyperplane)
        dual_coef = spanning(model.dual_coef, model.f.beta, kernel.features)
        on_the_rows = replace(primal, X=task.data.X, kernel=kernel)
        f = model_of(on_the_rows, model.f, dual_coef, None, solution.certificate)[0].f
        solution = replace(solution, model=replace(model, dual_coef=dual_coef, f=f))
    return solution if solution.certificate.ok else None


def _finished(
    solution: Solution, dual: Reading, own: Solution, primal: Reading, task: Task
) -> Solution:
    """Certify a dual's answer by weak duality: it is feasible, and has the primal's objective.

    The α of a logistic loss can be as small as 1e-50, which no solver finds. The primal's f gives
    each one exactly.
    """
    statement, outline = statement_of(primal, task.arguments), dual.outline
    if outline is None:
        return solution
    x = statement.outline.point(own.values)
    known = {name: x[columns] for name, columns in statement.columns.items()}
    values = dict(zip(names_of(dual.problem), solution.values, strict=True))
    for group in statement.groups:
        if group.kind == "logistic" and group.multiplier in values:
            slopes = weight_of(statement, group).at(values) * expit(group.rows.at(known))
            values[group.multiplier] = slopes.reshape(values[group.multiplier].shape)
    answer = list(values.values())
    load(dual.problem, answer, solution.duals, certified=False)
    objective, point = value_of(dual.problem), outline.completed(outline.point(answer))
    gap = relative(objective - own.objective, abs(own.objective) or 1.0)
    certificate = judge(gap, {"a constraint": violation(outline, point)})
    if not certificate.ok:
        return solution
    # The solver's multipliers were those of its own answer.
    choices = [_with_the_primals_variables(outline, answer, known, sign) for sign in (1.0, -1.0)]
    multipliers = min(choices, key=lambda each: max(each.worst().values())).multipliers
    solution = replace(solution, duals=outline.duals(multipliers), multipliers=multipliers)
    return replace(
        solution, values=answer, objective=objective, certificate=certificate, detour=BY_THE_PRIMAL
    )


def _with_the_primals_variables(
    outline: Outline, answer: list[Vector], known: dict[str, Vector], sign: float
) -> Conditions:
    """Return a dual's conditions. A constraint's multiplier is the variable that it is named for.

    In an equation, its `sign` depends on which way round that is written. Of the two sides of a
    lasso's |Σαᵢyᵢxᵢ| ≤ λ, the tight one has |β|.
    """
    multipliers, x = np.full(outline.height, np.nan), outline.at(answer)
    for rows in outline.rows:
        value = known.get(getattr(rows.constraint, "label", ""))
        if value is not None and value.size == rows.affine.height:
            is_tight = rows.affine.at(x) <= AGREE * np.abs(rows.affine.constant)
            multipliers[rows.numbers] = sign * value if rows.is_equality else is_tight * abs(value)
    return Conditions(outline, answer, multipliers)


def _with_ties_settled(
    model: Model | None, own: Model | None, X: Matrix
) -> tuple[Model | None, bool]:
    """Return the recovered model, or the primal's own if they differ; and whether β differed."""
    if model is None or own is None:
        return own, own is not None
    if own.length == 0:  # Then the recovered β is only rounding, which must not pass for a margin.
        return own, False
    fitted = own.f(X)
    moved = model.f(X) - fitted
    if moved.ndim > 1:  # Among many classes, only the differences matter.
        moved -= moved.mean(axis=1, keepdims=True)
    apart = np.ptp(moved) if own.beta0_radius else np.abs(moved).max()
    if not apart <= AGREE * (np.ptp(fitted) or np.abs(fitted).max()):
        return own, True
    # Under a lasso or a constraint, β is not Σαᵢyᵢxᵢ, and so cannot give α its scale.
    wanted, found = (np.abs(each.dual_coef).sum() for each in (own, model))
    if np.isfinite(wanted) and found > 0 and not math.isclose(wanted, found, rel_tol=AGREE):
        model = replace(model, dual_coef=model.dual_coef * wanted / found)
    if own.beta0_radius:  # The intercept is the middle of its range.
        return replace(own, dual_coef=model.dual_coef), False
    return replace(model, equivalents=own.equivalents), False


def _checked(dual: Solution, primal: Solution, own: Solution | None) -> Solution:
    """Give the dual's solution this primal answer's f, and object to any duality gap."""
    certificate = dual.certificate.doubted(primal.certificate.reason)
    if own is not None and not math.isclose(
        own.objective, dual.objective, rel_tol=AGREE, abs_tol=NOTHING
    ):
        reason = f"its optimum is not the primal's, which is {own.objective:.9g}"
        certificate = certificate.doubted(reason, is_numerical=False)
    return replace(dual, model=primal.model, obstacle=primal.obstacle, certificate=certificate)


# Recover the primal's f from the answer to its derived dual.
#
# The primal's variables are the dual's multipliers. But simplifying has used up some of the
# constraints that they belong to, and cvxpy gives only one number for a bound on a norm. So the
# dual is written again with a *tilt* on the cost of each variable, held at 0 by a constraint of its
# own. The multiplier of that constraint is the variable.

#: Two answers, each certified to 1e-9, agree if they differ by no more than this share.
AGREE = 1e-7


def recover(
    origin: Origin, task: Task, posed: Posed, shown: cp.Problem, solution: Solution, added: int
) -> Solution:
    """Return the primal's answer, as the dual's gives it."""
    reading, statement = posed.reading, posed.statement
    dual, outline = simplest_dual(statement), statement.outline
    values, certificate = _primal_values(task, posed, dual, shown, added)
    given = dict(zip(names_of(shown), solution.values, strict=True))
    given |= {name: form.at(given) for name, form in dual.solved.items()}
    dual_coef = dual_coef_of(statement).at(given)
    dual_coef = without_noise(dual_coef, np.abs(dual_coef).max())

    form, beta = reading.form, None
    if posed.kernel is not None:
        assert isinstance(form, Primal)
        assert statement.slopes is not None
        kernel = task.kernel or reading.kernel
        assert kernel is not None
        fitted = form.slopes.weights[0, 0] * values.pop(statement.slopes)
        dual_coef = spanning(dual_coef * form.slopes.weights[0, 0], fitted, kernel.matrix)
        beta = dual_coef @ kernel.features
        if posed.on_features is not None:
            # The primal sees only xᵀβ and ‖β‖. One feature along β gives it both.
            along = fitted / (np.linalg.norm(beta) or 1.0)
            reading = posed.on_features(np.column_stack([along, reading.X[:, 1:]]))
        form, reading = reading.form, replace(reading, X=task.data.X, kernel=kernel)

    x = np.full(outline.size, np.nan)
    for name, value in values.items():
        x[statement.columns[name]] = value
    if beta is not None and isinstance(form, Primal):
        stand_in = np.eye(1, form.slopes.height)[0] * np.linalg.norm(beta)
        slopes = stand_in if form.signs is None else form.signs * dual_coef
        x[form.slopes.columns[:, 0]] = slopes / form.slopes.weights[:, 0]
    multipliers = np.zeros(outline.height)
    for group in statement.groups:
        if group.numbers is not None and group.multiplier in given:
            multipliers[group.numbers] = group.turn * given[group.multiplier]
    literal, duals = reading.outline, outline.duals(multipliers)
    assert literal is not None
    variables = literal.values(literal.with_definitions(literal.point(outline.values(x))))
    load(reading.problem, variables, duals, certificate.ok, solution.objective)

    model, obstacle = None, reading.obstacle
    if form is not None:
        optimum = Optimum(form.outline.at(variables), form.outline.multipliers(), certificate)
        if isinstance(form, Primal):
            optimum = _with_its_plane(reading, form, optimum, beta, dual_coef)
        try:
            model, certificate = form.model(reading, optimum)
        except Unreadable as error:
            obstacle = str(error)
    answer = Solution(variables, duals, solution.objective, certificate, "", model, obstacle)
    return origin.definition.declared.applied(answer, reading, task)


def _primal_values(
    task: Task, posed: Posed, dual: DualProblem, shown: cp.Problem, added: int
) -> tuple[dict[str, Vector], Certificate]:
    """Solve the dual with its tilts. With a kernel, the value of β is xᵢᵀβ at each point."""
    statement = posed.statement
    used = {name for form in dual.forms() for name in form.parts}
    sizes = {name: len(own) for name, own in statement.columns.items() if tilt(name) in used}
    if posed.kernel is not None and statement.slopes is not None:
        sizes[statement.slopes] = len(statement.y)
    tilts = variables_for({tilt(name): size for name, size in sizes.items()})
    symbols: dict[str, Any] = {variable.name(): variable for variable in shown.variables()}
    symbols = variables_for(dual.sizes) | symbols | tilts
    tilted = DualWriter(dual, Expressions(statement, symbols), posed.kernel, task.data.X).problem()

    held = {name: tilts[tilt(name)] == 0 for name in sizes}
    edits = shown.constraints[-added:] if added else []
    translation = Translation(
        cp.Problem(tilted.objective, [*tilted.constraints, *edits, *held.values()])
    )
    answer = ConicSolution(translation.program, None, Backend())
    translation.load(answer.x, answer.z, answer.certificate.ok)
    return {name: np.ravel(each.dual_value) for name, each in held.items()}, answer.certificate


def _with_its_plane(
    reading: Reading, form: Primal, optimum: Optimum, beta: Vector | None, dual_coef: Vector
) -> Optimum:
    """Add β, with exact zeros, and the dual coefficients that give it."""
    if beta is None and form.signs is not None:
        return optimum
    if beta is None:
        beta = form.slopes.at(optimum.x)
        sizes = np.abs(beta) * np.abs(reading.X).max(axis=0)
        beta = np.where(without_noise(sizes, sizes.max()) == 0, 0.0, beta)
        dual_coef = dual_coef * np.sign(form.slopes.weights[0, 0])
        dual_coef = scaled_to_span(dual_coef, reading.X, beta - form.slopes.constant)
    plane = Hyperplane(beta, np.zeros(len(beta)), float(form.intercept.at(optimum.x)[0]))
    return optimum._replace(dual_coef=dual_coef, plane=plane)


def spanning(dual_coef: Vector, wanted: Vector, rows: Any) -> Vector:
    """Return weights w with w @ rows = wanted: a multiple of `dual_coef`, if one will do."""
    dual_coef = np.nan_to_num(dual_coef)
    spanned = dual_coef @ rows
    multiple = float(spanned @ wanted / (spanned @ spanned or 1.0))
    if np.linalg.norm(multiple * spanned - wanted) <= AGREE * np.linalg.norm(wanted):
        return multiple * dual_coef
    return np.linalg.lstsq(rows.T, wanted)[0]
