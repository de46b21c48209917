"""What a formulation shows: its heading, and its problem in the author's own notation."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING

import cvxpy as cp

from svmforms.builder.rebuilding import Call, Freedom
from svmforms.inputs.parameters import title
from svmforms.reading import atoms
from svmforms.reading.notation import Build, Display, Edit, aligned, problem_latex

if TYPE_CHECKING:
    from svmforms.builder.definition import Definition
    from svmforms.builder.task import Task

#: Up to this many rows, even a kernel's matrix or a loop over the rows is quick to build.
FEW_ROWS = 600

#: A problem in vectors is quick on any number of rows, until a copy of X takes over 16 MB.
MOST_ENTRIES = 2_000_000


def display_of(
    definition: Definition, task: Task, problem: cp.Problem | None = None, added: int = 0
) -> Display:
    """Return the display of a builder's problem on a task.

    Parameters
    ----------
    definition, task
        The builder, and its data and parameters.
    problem : cvxpy.Problem, optional
        The problem, if it has been built already. It is only read.
    added : int
        How many of its last constraints came from `subject_to`.
    """
    n, p = task.data.X.shape
    scale = "standardised " if task.data.standardized else ""
    features = "feature" if p == 1 else "features"
    heading = f"{title(task.name, task.parameters)} on {n} points, {p} {scale}{features}"

    call = Call(
        definition.function,
        task.data.X,
        task.data.y,
        classify=task.data.classes is not None,
        arguments=task.arguments,
        typed=frozenset(task.parameters),
        kernel=task.kernel,
    )
    edit = None
    if problem is not None and added:
        edit = Edit(call.with_a_usable_kernel().record(problem), added)
        problem = cp.Problem(problem.objective, problem.constraints[:-added])

    versions = {}
    if definition.statement:
        caption = "As stated, before the edit" if edit else "As stated"
        versions[caption] = aligned(definition.statement)
    call, build = _to_be_read(call, problem)
    versions["As solved"] = _as_typed(call, build, edit)
    if len(build.y) < n:
        heading += f" (shown as built on {len(build.y)} of the points)"
    return Display(heading, versions, definition.why)


def _to_be_read(call: Call, problem: cp.Problem | None) -> tuple[Call, Build]:
    """Return the problem itself or, where that would be slow or large, one on a sample."""
    if len(call.y) > FEW_ROWS:
        # A builder may insist on its own rows, by any exception.
        with contextlib.suppress(Exception):
            sample = call.on_a_sample()
            build = sample.build()
            if call.kernel is not None or call.X.size > MOST_ENTRIES or _grows_quickly(build):
                return sample, build
    call = call.with_a_usable_kernel()
    return call, call.build() if problem is None else call.record(problem)


def _grows_quickly(build: Build) -> bool:
    """Say whether a problem has an expression for each row, or a number for each pair of rows."""
    n, nodes = len(build.y), list(atoms.nodes_of(build.problem))
    shapes = [getattr(node, "shape", ()) for node in nodes]
    counts = {n, len(build.rows(1)), len(build.rows(-1))}
    return len(nodes) > n or any(len(shape) == 2 and set(shape) <= counts for shape in shapes)


def _as_typed(call: Call, build: Build, edit: Edit | None) -> str:
    """Write a problem, and name all that can be varied without changing its form."""

    def attempt(freedom: Freedom) -> str | None:
        try:
            return problem_latex([build, *call.variations(freedom)], edit)
        except Exception:  # The builder refused these values, or made another problem of them.
            return None

    everything = call.freedom()
    latex = attempt(everything)
    if latex is None:
        allowed: Freedom = ()
        for one_more in everything:
            if (better := attempt((*allowed, one_more))) is not None:
                allowed, latex = (*allowed, one_more), better
    return latex or problem_latex([build], edit)
