"""A derived dual as a builder of its own, which takes the primal's data and parameters."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import cvxpy as cp
import numpy as np

from svmforms.builder.definition import Definition
from svmforms.builder.duals.origin import Origin, Posed
from svmforms.builder.duals.solving import solve_and_recover
from svmforms.builder.rebuilding import Recipe
from svmforms.builder.run import Run, Task
from svmforms.errors import InputError
from svmforms.inputs.arrays import Matrix, Vector
from svmforms.inputs.gram import TrainedKernel
from svmforms.reading.duality.lagrangian import simplest_dual
from svmforms.reading.duality.writing import DualWriter, Expressions, variables_for
from svmforms.reading.form import Reading
from svmforms.results.solution import Solution


@dataclass(frozen=True, eq=False)
class DualFunction:
    """Derives a primal's dual."""

    origin: Origin
    spelt_out: bool = False

    def __call__(self, X: Matrix, y: Vector, **arguments: Any) -> cp.Problem:
        """Build a primal on these rows, and return its dual."""
        return self.dual_of(self.origin.run(X, y, arguments).problem, X, y, arguments)

    def dual_of(
        self, primal: cp.Problem, X: Matrix, y: Vector, arguments: dict[str, Any]
    ) -> cp.Problem:
        """Return the dual of a primal that was built on these rows."""
        return self.written(self.origin.posed(primal, X, y, arguments), X)

    def written(self, posed: Posed, X: Matrix) -> cp.Problem:
        """Return the dual of a primal that has been read."""
        statement, kernel = posed.statement, posed.kernel
        dual = simplest_dual(statement)
        expressions = Expressions(statement, variables_for(dual.sizes), self.spelt_out)
        return DualWriter(dual, expressions, kernel, X).problem()

    @property
    def __signature__(self) -> inspect.Signature:
        own = dict(inspect.signature(self.origin.definition.function).parameters)
        if self.origin.with_the_trick:
            own["kernel"] = inspect.Parameter("kernel", inspect.Parameter.KEYWORD_ONLY)
        return inspect.Signature(sorted(own.values(), key=lambda each: each.kind))


@dataclass(frozen=True)
class DualDefinition(Definition):
    """The definition of a derived dual. Its f is the primal's."""

    function: DualFunction

    @classmethod
    def of(cls, origin: Origin) -> DualDefinition:
        """Return the definition of this primal's dual."""
        return cls(DualFunction(origin), origin.definition.kind, None, None)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).of, (self.function.origin,)

    @property
    def name(self) -> str:
        """The primal's name, and that this is its dual."""
        origin = self.function.origin
        return f"{origin.definition.name}{' (edited)' if origin.edit else ''} (dual)"

    @cached_property
    def on_data(self) -> Callable[..., cp.Problem]:
        """The function, which always takes a y."""
        return self.function

    def for_task(self, task: Task) -> DualDefinition:
        """Say whether the primal classifies, which for `penalized` depends on the loss."""
        origin = self.function.origin
        is_known = origin.classify == task.classify
        return self if is_known else self.of(replace(origin, classify=task.classify))

    def task(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Task:
        """Check a call as the primal's builder does. A dual is derived from every entry of X."""
        return _with_any_zeros(super().task(args, kwargs))

    def run(self, task: Task) -> Run:
        """Build a primal, and derive its dual."""
        return self.derived(
            self.function.origin.run(task.data.X, task.data.y, task.arguments), task
        )

    def derived(self, primal: Run, task: Task) -> Run:
        """Derive the dual of this primal."""
        origin, X, y = self.function.origin, task.data.X, task.data.y
        if origin.with_the_trick:
            origin.require_a_kernel_form(primal.problem, X, y, task.arguments)
        problem = self.function.dual_of(primal.problem, X, y, task.lazy_arguments)
        return Run(problem, primal.arrays, primal)

    def is_repeatable(self, task: Task) -> bool:
        """Say whether the primal is, and has no edit."""
        origin = self.function.origin
        return origin.edit is None and origin.definition.is_repeatable(task)

    def to_show(self, made: Run) -> tuple[Run, Recipe]:
        """Return the primal, and how to derive its dual with every factor of 1 written in."""
        assert made.primal is not None
        origin, function = self.function.origin, replace(self.function, spelt_out=True)
        return made.primal, Recipe(origin.definition.function, origin.run, function.dual_of)

    def solve(
        self, task: Task, run: Run, reading: Reading, solve: Callable[[], Solution], added: int
    ) -> Solution:
        """Run the solver on the dual, and recover the primal's f from its answer."""
        assert run.primal is not None
        origin, data = self.function.origin, task.data
        posed = origin.posed(run.primal.problem, data.X, data.y, task.arguments)
        return solve_and_recover(origin, posed, task, reading, solve, added)


def derive(
    origin: Origin, primal: Run, task: Task, kernel: Any, indefinite: str
) -> tuple[Definition, Task, Run]:
    """Return the definition, the task and the problem of a primal's dual."""
    task = _with_any_zeros(task)
    if kernel is not None:
        if task.arguments.get("kernel") is not None:
            raise InputError(
                f"{task.name} has a kernel already. Give it the one that you want, and call "
                "dual() with none."
            )
        shown = {"kernel": kernel} | ({} if indefinite == "raise" else {"indefinite": indefinite})
        trained = TrainedKernel(kernel, task.data.X, indefinite)
        arguments = task.arguments | {"kernel": trained}
        task = replace(task, parameters=task.parameters | shown, arguments=arguments)
    elif indefinite != "raise":
        raise InputError("indefinite= has no effect without kernel=. Pass one, or leave it out.")
    definition = DualDefinition.of(replace(origin, with_the_trick=kernel is not None))
    task = replace(task, name=definition.name, function=definition.function)
    return definition, task, definition.derived(primal, task)


def _with_any_zeros(task: Task) -> Task:
    return replace(task, data=replace(task.data, X=np.asarray(task.data.X)))
