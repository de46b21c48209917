"""Which method finds the answer: cvxpy, or the structured solver."""

from __future__ import annotations

from dataclasses import replace

from svmforms.errors import InputError, TooLargeError
from svmforms.inputs.blocks import BlockKernel
from svmforms.inputs.losses import Loss
from svmforms.routes.task import Task
from svmforms.solving.backend import CVXPY, STRUCTURED, Backend

#: Up to these sizes a fit is lecture-sized, and cvxpy takes well under a second.
LECTURE_ROWS, LECTURE_ENTRIES, LECTURE_KERNEL_ROWS = 1_000, 50_000, 600

#: cvxpy needs about 250 bytes for each entry of X.
MOST_ENTRIES_IN_CVXPY = 10_000_000

#: A kernel with more features than this is quicker as a kernel.
FEW_FEATURES = 300


def choose(task: Task, backend: Backend, built_in: bool) -> tuple[Task, Backend]:
    """Return the task as the chosen method wants it, and a backend that names that method."""
    (n, p), kernel = task.data.X.shape, task.kernel
    is_linear = kernel is None or kernel.is_linear
    if not has_structure(task, built_in):
        if backend.method == STRUCTURED:
            raise InputError(
                f"method='structured' is for the built-in problems whose loss is made of hinges, "
                f"and {task.name} is not one of them as it stands. Leave method= out."
            )
        method = CVXPY
    elif backend.method == "auto":
        is_small = n <= (LECTURE_ROWS if is_linear else LECTURE_KERNEL_ROWS)
        method = CVXPY if is_small and n * p <= LECTURE_ENTRIES else STRUCTURED
    else:
        method = CVXPY if backend.method == CVXPY else STRUCTURED

    if method == CVXPY:
        require_room_in_cvxpy(task)
        if kernel and kernel.feature_map:  # Its features, not X, are what cvxpy would get.
            _require_at_most(n * int(kernel.feature_count))
    elif (
        n > LECTURE_KERNEL_ROWS
        and kernel
        and kernel.is_valid
        and kernel.feature_count > FEW_FEATURES
    ):
        task = replace(task, arguments=task.arguments | {"kernel": BlockKernel(kernel)})
    return task, replace(backend, method=method)


def has_structure(task: Task, built_in: bool) -> bool:
    """Say whether the task is a case of the common form."""
    loss = task.arguments.get("loss", Loss("hinge"))
    return built_in and isinstance(loss, Loss) and loss.piecewise_linear


def require_room_in_cvxpy(task: Task) -> None:
    """Refuse data that would take cvxpy gigabytes."""
    _require_at_most(task.data.X.size)


def _require_at_most(entries: int) -> None:
    if entries > MOST_ENTRIES_IN_CVXPY:
        raise TooLargeError(
            f"The features have {entries:,} entries, and the limit for a problem in cvxpy is "
            f"{MOST_ENTRIES_IN_CVXPY:,}. Use a sample of the rows, or a built-in hinge problem "
            "with method='structured'."
        )
