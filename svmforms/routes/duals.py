"""The built-in duals. The common form's multipliers are their variables, and the reverse."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from svmforms.errors import NotSeparableError
from svmforms.routes.common_form import Answer, Reduction
from svmforms.routes.local import stationary_point
from svmforms.routes.reductions import hard
from svmforms.routes.task import Literal, Outcome, Task
from svmforms.solving.backend import Backend
from svmforms.solving.hinge import HingeSolution, margin_program, tube_program


@dataclass(frozen=True)
class _Dual(Reduction):
    def __call__(self, task: Task, backend: Backend) -> tuple[Outcome, Literal]:
        if task.kernel is not None and task.kernel.local:
            return self.read(task, stationary_point(self.program(task), task.kernel, backend))
        return super().__call__(task, backend)


def _svc_dual(t: Task, s: HingeSolution) -> Answer:
    multipliers = {"lower": s.slack - s.residual, "upper": s.slack, "balance": s.beta0}
    return Answer(s.dual_objective, {"alpha": s.alpha}, multipliers)


def _svr_dual(t: Task, s: HingeSolution) -> Answer:
    (alpha_star, alpha), (lower_star, lower), (upper_star, upper) = (
        values.reshape(2, -1) for values in (s.alpha, s.slack - s.residual, s.slack)
    )
    bounds = {"lower": lower, "upper": upper, "lower_star": lower_star, "upper_star": upper_star}
    variables = {"alpha": alpha, "alpha_star": alpha_star}
    return Answer(s.dual_objective, variables, bounds | {"balance": s.beta0})


def _closest_hulls(t: Task, s: HingeSolution) -> Answer:
    # Each class holds half of Σα, and the hulls are two margins apart.
    a, M = 2 * s.alpha / s.alpha.sum(), float(1 / np.linalg.norm(s.beta))
    u, v = (a[side] @ t.X[side] for side in (t.y > 0, t.y < 0))
    multipliers = {"u": -M * s.beta, "v": M * s.beta, "weights": -M * s.residual}
    multipliers |= {
        "positive": np.array(M * (s.beta0 - 1)),
        "negative": np.array(-M * (s.beta0 + 1)),
    }
    return Answer(2 * M, {"a": a, "u": u, "v": v}, multipliers)


def closest_hulls(task: Task, backend: Backend) -> tuple[Outcome, Literal]:
    """Solve the hard margin, whose dual this is."""
    try:
        return Reduction(hard, _closest_hulls)(task, backend)
    except NotSeparableError as error:
        raise NotSeparableError(f"The hulls overlap, as sf.plot.hulls shows. {error}") from None


svc_dual = _Dual(lambda t: margin_program(t.X, t.y, cost=t["C"]), _svc_dual)
svr_dual = _Dual(lambda t: tube_program(t.X, t.y, epsilon=t.epsilon, cost=t["C"]), _svr_dual)
