"""The route through the common form."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from svmforms.inputs.blocks import BlockKernel
from svmforms.results.fit import Equivalents
from svmforms.results.functions import Hyperplane
from svmforms.routes.task import Literal, Outcome, Task
from svmforms.solving.backend import Backend
from svmforms.solving.hinge import HingeProgram, HingeSolution, solve_hinge
from svmforms.solving.kernel import solve_in_blocks

Route = Callable[[Task, Backend], tuple[Outcome, Literal]]


@dataclass(frozen=True)
class Answer:
    """A solution of the common form, in the terms of the literal problem."""

    objective: float
    variables: dict[str, Any] = field(default_factory=dict)  # besides beta0 and beta
    multipliers: dict[str, Any] = field(default_factory=dict)  # by the constraint's label
    level: float = 1.0  # The literal f is this multiple of the common form's.


@dataclass(frozen=True)
class Reduction:
    """A transform to the common form, and its inverse."""

    program: Callable[[Task], HingeProgram]
    answer: Callable[[Task, HingeSolution], Answer]

    def __call__(self, task: Task, backend: Backend) -> tuple[Outcome, Literal]:
        """Solve the task."""
        if isinstance(task.kernel, BlockKernel):
            return self.read(task, solve_in_blocks(self.program(task), task.kernel, backend))
        return self.read(task, solve_hinge(self.program(task), backend))

    def read(self, task: Task, solution: HingeSolution) -> tuple[Outcome, Literal]:
        """Translate a solution back."""
        answer = self.answer(task, solution)
        level = answer.level
        equivalents = None
        if solution.cost_interval is not None:
            L, C = float(solution.slack.sum()), solution.cost
            equivalents = Equivalents(L, C, solution.cost_interval, 1 / C)
        # In regression each point has a row for each edge of the tube.
        by_point = (-1, len(task.y))
        outcome = Outcome(
            Hyperplane(level * solution.beta, solution.centre, level * solution.f_at_centre),
            pull=level * np.reshape(solution.alpha * solution.sign, by_point).sum(axis=0),
            objective=answer.objective,
            certificate=solution.certificate,
            beta0_room=level * solution.beta0_room,
            level=level,
            overshoot=solution.residual.reshape(by_point).max(axis=0),
            equivalents=equivalents,
        )
        return outcome, literal_of(outcome, answer.variables, answer.multipliers)


def literal_of(outcome: Outcome, variables: dict[str, Any], multipliers: dict[str, Any]) -> Literal:
    """Add the variables that define f, whichever of them the literal problem has."""
    usual = {"beta0": outcome.plane.beta0, "beta": outcome.plane.beta, "alpha": outcome.pull}
    return Literal(usual | variables, multipliers)
