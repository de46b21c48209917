"""What a formulation shows: its heading, and its problem in the author's own notation.

The problem that is shown is the one that was built. Runs on made-up data only propose names for its
numbers, such as C/n, and a name is used only if it is true of that problem too.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeVar

import cvxpy as cp
import numpy as np

from svmforms.builder.definition import Definition
from svmforms.builder.rebuilding import Call, Freedom, Recipe, Size
from svmforms.builder.run import Run, Task
from svmforms.inputs.parameters import title
from svmforms.reading import atoms
from svmforms.reading.atoms import has_stand_in
from svmforms.reading.notation import Build, Display, Edit, Sheet, aligned, problem_latex
from svmforms.reading.notation.symbols import letters_in

Text = TypeVar("Text")


def display_of(definition: Definition, task: Task, run: Run, added: int = 0) -> Display:
    """Return the display of a builder's problem.

    Parameters
    ----------
    definition, task
        The builder, and its data and parameters.
    run : Run
        The problem as it was built. It is only read.
    added : int
        How many of its last constraints came from `subject_to`.
    """
    versions = {}
    if definition.statement:
        caption = "As stated, before the edit" if added else "As stated"
        versions[caption] = aligned(definition.statement)
    versions["As solved"] = with_its_edit(definition, task, run, added, problem_latex)
    return Display(heading(task, run), versions, definition.why)


def heading(task: Task, run: Run) -> str:
    """Name the builder, its parameters and the size of its data."""
    n, p = task.data.X.shape
    scale = "standardised " if task.data.standardized else ""
    features = "feature" if p == 1 else "features"
    letters = letters_in((run.primal or run).problem)
    parameters = {letters.get(name, name): value for name, value in task.parameters.items()}
    return f"{title(task.name, parameters)} on {n} points, {p} {scale}{features}"


def with_its_edit(
    definition: Definition, task: Task, run: Run, added: int, write: Callable[..., Text]
) -> Text:
    """Write a problem whose last few constraints are no part of what its builder makes."""
    whole = run.problem
    unedited = cp.Problem(whole.objective, whole.constraints[:-added]) if added else whole
    start, recipe = definition.to_show(replace(run, problem=unedited))
    call = _call_of(recipe._replace(derive=None), task, run)
    edit = Edit(call.record(run), added) if added else None
    return as_typed(recipe, task, start, partial(write, edit=edit))


def as_typed(recipe: Recipe, task: Task, run: Run, write: Callable[[list[Build]], Text]) -> Text:
    """Write what a recipe makes of a run, and name all that can vary without changing its form."""
    call = _call_of(recipe, task, run)
    with np.errstate(all="ignore"):  # A formula that is tried may divide by a parameter of 0.
        build = call.record(run)
        return (
            _attempt(call, build, write, call.freedom())
            or (recipe.derive and _in_general(call, run, build, write))
            or _with_most_freedom(call, build, write, call.freedom())[1]
            or write([build])
        )


def _call_of(recipe: Recipe, task: Task, run: Run) -> Call:
    data, typed = task.data, frozenset(task.parameters)
    X = data.X if has_stand_in(run.problem) else np.asarray(data.X)
    arguments = task.lazy_arguments if recipe.derive else task.arguments
    return Call(recipe, X, data.y, task.classify, arguments, typed, task.kernel)


def _attempt(
    call: Call, build: Build, write: Callable[[list[Build]], Text], freedom: Freedom
) -> Text | None:
    try:
        return write([build, *call.variations(freedom)])
    except Exception:  # The builder refused these values, or made another problem of them.
        return None


def _with_most_freedom(
    call: Call, build: Build, write: Callable[[list[Build]], Text], wanted: Freedom
) -> tuple[Freedom, Text | None]:
    """Vary one more thing at a time, and keep those that leave the problem's form alone."""
    allowed: Freedom = ()
    text = None
    for one_more in wanted:
        if better := _attempt(call, build, write, (*allowed, one_more)):
            allowed, text = (*allowed, one_more), better
    return allowed, text


def _in_general(
    call: Call, run: Run, derived: Build, write: Callable[[list[Build]], Text]
) -> Text | None:
    """Write a dual as it is derived on data with no coincidence, such as n = p or X = y.

    That is the real problem's dual only if a formula gives every number of the real primal.
    """
    primal = replace(call, recipe=call.recipe._replace(derive=None))
    real = replace(primal.record(run), by_value=False)
    freedom = call.freedom()
    if not _attempt(primal, real, problem_latex, freedom):
        freedom, _ = _with_most_freedom(primal, real, problem_latex, freedom)
    # Made-up weights are positive, and a derivation may rest on that.
    if Size.ROWS not in freedom or any((array < 0).any() for array in real.arrays.values()):
        return None
    try:
        general = replace(call.on_other_data(freedom, turn=2).build(), by_value=False)
    except Exception:  # The builder may refuse these rows, in any way.
        return None
    if _unknowns(general.problem) != _unknowns(derived.problem):
        return None
    text = _attempt(call, general, write, freedom)
    return text or _with_most_freedom(call, general, write, freedom)[1]


def _unknowns(derived: cp.Problem) -> tuple[set[str], int]:
    """Return the names of a dual's variables, and its number of equations."""
    dual = derived.end if isinstance(derived, Sheet) else derived
    equations = sum(atoms.kind(each) == "equal" for each in dual.constraints)
    return {variable.name() for variable in dual.variables()}, equations
