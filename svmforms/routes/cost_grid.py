"""The route of a small linear problem along a whole grid of C or λ."""

from __future__ import annotations

import numpy as np

from svmforms.inputs.arrays import Mask, Matrix, Vector
from svmforms.routes import any_loss
from svmforms.routes.common_form import Reduction, Route
from svmforms.routes.method import has_structure
from svmforms.routes.task import Task
from svmforms.solving.backend import STRUCTURED, Backend
from svmforms.solving.hinge.sweep import sweep

#: Beyond these, a fit's time is in its arithmetic, and taking many at once saves nothing.
MOST_ROWS, MOST_FEATURES = 2_000, 50


def suits(task: Task, route: Route | None) -> bool:
    """Say whether `along_costs` can take this task."""
    n, p = task.data.X.shape
    return (
        has_structure(task, built_in=route is not None)
        and (task.kernel is None or task.kernel.is_linear)
        and n <= MOST_ROWS
        and p <= MOST_FEATURES
        and bool(np.all(task.arguments.get("weights", 1)))
    )


def along_costs(
    task: Task, route: Route | None, name: str, values: Vector, X: Matrix
) -> tuple[Matrix, Mask]:
    """Return f on new rows for each finite value of C or λ, and which of them are certified."""
    reduction = route if isinstance(route, Reduction) else any_loss.reduction(task)
    multiples = values / task[name] if name == "C" else task[name] / values
    with Backend(method=STRUCTURED).threads():
        return sweep(reduction.program(task), multiples, task.data.transform(X))
