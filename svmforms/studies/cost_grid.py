"""A small linear problem along a whole grid of one parameter, which only sets the cost of slack."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import cvxpy as cp
import numpy as np

from svmforms.builder.formulation import Formulation
from svmforms.inputs.arrays import Mask, Matrix, Vector
from svmforms.reading.matching import are_close, common_value
from svmforms.solving.hinge import HingeProgram
from svmforms.solving.hinge.sweep import sweep
from svmforms.solving.reductions import reduce
from svmforms.solving.threads import one_thread

#: Beyond these, a fit's time is in its arithmetic, and taking many at once saves nothing.
MOST_ROWS, MOST_FEATURES = 2_000, 50


def program_of(form: Formulation) -> HingeProgram | None:
    """Return the problem in the common form, if it is one that `along_costs` can take."""
    n, p = form.X.shape
    if n > MOST_ROWS or p > MOST_FEATURES or form.definition.declared.f is not None:
        return None
    reading = form.reading()
    reduction = reduce(reading)
    if (
        reduction is None
        or reduction.is_relaxation
        or (reading.kernel and not reading.kernel.is_linear)
    ):
        return None
    program = reduction.program(reading.features)
    is_priced = program.budget is None and np.all((program.c > 0) & (program.c < np.inf))
    return program if is_priced and (program.q.any() or program.w.any()) else None


def multiples_of_the_cost(
    pose: Callable[[int], Formulation], name: str, values: Vector
) -> Vector | None:
    """Return the cost of slack at each value over the first's, if nothing else changes with it.

    `pose(k)` is the problem at the kth value of the parameter of this name.
    """
    form = pose(0)
    first = program_of(form)
    if first is None:
        return None
    if values.min() > 0 and _takes_a_symbol(form, name):
        # The cost is then one formula, and mostly a power. The ends and the middle show which.
        some = np.argsort(values)[[0, len(values) // 2, -1]]
        found = [_multiple(program_of(pose(k)), first) for k in some]
        for power in 1, -1:
            multiples = (values / values[0]) ** power
            if None not in found and are_close(np.array(found), multiples[some]):
                return multiples
    found = [_multiple(program_of(pose(k)), first) for k in range(len(values))]
    return None if None in found else np.array(found)


def _takes_a_symbol(form: Formulation, name: str) -> bool:
    """Say whether the builder only puts this parameter into cvxpy's expressions."""
    task = replace(form.task, arguments=form.task.arguments | {name: cp.Parameter(pos=True)})
    try:
        task.build()
    except Exception:  # It looks at the number, as min(C, 1) does, and may fail in any way.
        return False
    return True


def _multiple(program: HingeProgram | None, first: HingeProgram) -> float | None:
    if program is None or not np.array_equal(program.A, first.A):
        return None
    penalty, before = np.append(program.q, program.w), np.append(first.q, first.w)
    dearer, heavier = common_value(program.c / first.c), penalty.max() / before.max()
    if dearer and are_close(penalty, heavier * before) and are_close(program.h, first.h):
        return dearer / heavier
    return None


def along_costs(form: Formulation, multiples: Vector, X: Matrix) -> tuple[Matrix, Mask]:
    """Return f on new rows for each multiple of the cost, and which of them are certified."""
    program = program_of(form)
    if program is None:
        return np.zeros((len(multiples), len(X))), np.zeros(len(multiples), dtype=bool)
    with one_thread():
        return sweep(program, multiples, form.task.data.transform(X))
