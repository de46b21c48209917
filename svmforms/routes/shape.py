"""Check that a problem's variables define an f, and say in which way."""

from __future__ import annotations

import cvxpy as cp
import numpy as np

from svmforms.errors import InputError
from svmforms.routes.task import Task
from svmforms.solving.general.conic import nodes_of


def shape_of(task: Task, problem: cp.Problem) -> str:
    """Say how the problem's variables define f, or raise an error if they do not."""
    (n, p), names = task.data.X.shape, [variable.name() for variable in problem.variables()]
    if "beta" not in names and "alpha" in names and task.kernel is not None:
        shape = "representer" if "beta0" in names else "dual"
    else:
        shape = "hulls" if "beta" not in names and {"a", "u", "v"} <= set(names) else "primal"
    sizes = {
        "primal": {"beta0": 1, "beta": p},
        "representer": {"beta0": 1, "alpha": n},
        "dual": {"alpha": n} | ({"alpha_star": n} if "alpha_star" in names else {}),
        "hulls": {"a": n, "u": p, "v": p},
    }
    for name, size in sizes[shape].items():
        found = [variable for variable in problem.variables() if variable.name() == name]
        if len(found) != 1 or found[0].size != size:
            declaration = f'cp.Variable({f"{size}, " * (name != "beta0")}name="{name}")'
            hint = " A dual needs a parameter named kernel." * (
                "alpha" in names and shape == "primal"
            )
            raise InputError(
                f"The problem of {task.name} must use exactly one variable named {name!r}, of "
                f"size {size}. Declare it as {declaration}; in subject_to, take it from v.{hint}"
            )
    _refuse_broadcasting(task, problem)
    return shape


def _refuse_broadcasting(task: Task, problem: cp.Problem) -> None:
    """Refuse a problem in which every y meets every point."""
    n = len(task.y)
    for node in nodes_of(problem):
        if n == 1 or getattr(node, "shape", None) != (n, n) or not node.variables():
            continue
        for value in (np.asarray(arg.value) for arg in node.args if not arg.variables()):
            if value.dtype == float and value.size in (n, n * n):
                spread = np.broadcast_to(value, (n, n))
                if any(np.all(spread == k * y) for k in (1, -1) for y in (task.y, task.y[:, None])):
                    raise InputError(
                        f"In {task.name}, y and f broadcast to an n by n table, so every y meets "
                        "every point. Keep both flat: declare beta as cp.Variable(p), not (p, 1)."
                    )
