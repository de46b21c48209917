"""A builder's function, and how a call to it becomes a task."""

from __future__ import annotations

import copy
import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import cvxpy as cp

from svmforms import kernels
from svmforms.builder.declarations import Declarations
from svmforms.builder.rebuilding import Recipe
from svmforms.builder.run import Run, Task, run
from svmforms.errors import InputError
from svmforms.inputs import Features, losses, weights
from svmforms.inputs.arrays import Vector
from svmforms.inputs.dataset import (
    Design,
    design,
    features_of,
    with_many_classes,
    with_one_class,
    with_target,
)
from svmforms.inputs.gram import TrainedKernel, fitted_to
from svmforms.inputs.parameters import OptionalWeights, Range, Weights, is_number
from svmforms.inputs.targets import DETECTOR, MULTICLASSIFIER, REGRESSOR
from svmforms.reading.form import Reading
from svmforms.results.solution import Solution

#: The kind of `penalized`, which is a classifier or a regressor according to its loss.
BY_LOSS = "by loss"

#: For the keywords that users of scikit-learn reach for.
MISPLACED = {
    "kernel": "For a kernel, use svc_dual or another dual, such as form.dual(kernel=...).",
    "gamma": "gamma belongs to a kernel, as in kernel=sf.kernels.rbf(gamma=1).",
    "degree": "degree belongs to a kernel, as in kernel=sf.kernels.polynomial(degree=2).",
}


@dataclass(frozen=True)
class Definition:
    """A builder's function, with what its decorator was told."""

    function: Callable[..., cp.Problem]
    kind: str  # the name of its decorator, or BY_LOSS
    statement: str | None
    why: str | None
    declared: Declarations = field(default_factory=Declarations)

    def __reduce__(self) -> tuple[Any, ...]:
        # The function's own name has passed to its builder, so pickle cannot find it by that.
        if self._builder is not None and self.function.__module__ != "__main__":
            return definition_of, (self._builder,)
        import cloudpickle  # which stores the code itself, so that another process can load it

        parts = self.function, self.kind, self.statement, self.why, self.declared
        return _restored, (cloudpickle.dumps(parts),)

    @property
    def name(self) -> str:
        """The function's name."""
        return getattr(self.function, "__name__", self.kind)

    @property
    def is_built_in(self) -> bool:
        """Whether it is one of svmforms' own. The grader and the estimators edit only those."""
        return self._builder is not None and self.function.__module__.startswith("svmforms.")

    @property
    def _builder(self) -> Any:
        """The builder, if it can be found in its module under the function's name."""
        module = sys.modules.get(getattr(self.function, "__module__", None) or "")
        builder = getattr(module, self.name, None)
        return builder if getattr(builder, "definition", None) is self else None

    @cached_property
    def on_data(self) -> Callable[..., cp.Problem]:
        """The function, as one of X and y, whether or not it takes a y."""
        return partial(_without_y, self.function) if self.kind == DETECTOR else self.function

    def for_task(self, task: Task) -> Definition:
        """Return the definition, with whatever only a call can settle."""
        return self

    def run(self, task: Task) -> Run:
        """Build the problem."""
        return task.run()

    def is_repeatable(self, task: Task) -> bool:
        """Say whether only svmforms' own code goes into the problem, so that every run is alike."""
        given = [each for name, each in task.parameters.items() if name not in ("kernel", "basis")]
        return self.is_built_in and not any(map(callable, given))

    def to_show(self, made: Run) -> tuple[Run, Recipe]:
        """Return the run that the display starts from, and how to make its like on any data."""
        return made, Recipe(self.function, partial(run, self.on_data))

    def solve(
        self, task: Task, run: Run, reading: Reading, solve: Callable[[], Solution], added: int
    ) -> Solution:
        """Run the solver, and add what the problem alone cannot say. `added` counts the edits."""
        return self.declared.applied(solve(), reading, task)

    @cached_property
    def signature(self) -> inspect.Signature:
        """The function's signature, with the keywords that the decorator adds."""
        own = dict(inspect.signature(self.function).parameters)
        added: dict[str, Any] = {"positive": None} if self.kind in ("classifier", BY_LOSS) else {}
        added |= {"standardize": False, "basis": None}
        if "kernel" in own:
            added["indefinite"] = "raise"
        if self.kind == BY_LOSS:
            added |= dict.fromkeys([*losses.SETTINGS, "task"])
            own["penalty"] = own["penalty"].replace(default="ridge")
        if len(own) < len(self.data_names) or own.keys() & added.keys():
            raise InputError(
                f"A builder takes {', '.join(self.data_names)} and then its own parameters. "
                "The decorator adds "
                f"{', '.join(added)}, so give yours other names."
            )
        keywords = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default)
            for name, default in added.items()
        ]
        return inspect.Signature(sorted([*own.values(), *keywords], key=lambda each: each.kind))

    @property
    def data_names(self) -> tuple[str, ...]:
        """What comes before the parameters in a call."""
        return ("X",) if self.kind == DETECTOR else ("X", "y")

    @property
    def parameter_names(self) -> list[str]:
        """What comes after the data in a call."""
        return list(self.signature.parameters)[len(self.data_names) :]

    def kind_for(self, y: Any, parameters: dict[str, Any]) -> str:
        """Check a call's parameters, and return the kind of problem that it poses."""
        _, _, given = self._bind((None, y)[: len(self.data_names)], parameters)
        return losses.resolve(given, y)[0] if self.kind == BY_LOSS else self.kind

    def task(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Task:
        """Check a call's data and parameters, and put them in the form that the function takes."""
        X, y, given = self._bind(args, kwargs)
        options = {name: given.pop(name) for name in ("standardize", "basis")}
        positive, indefinite = given.pop("positive", None), given.pop("indefinite", "raise")
        kind, arguments = (
            losses.resolve(given, y) if self.kind == BY_LOSS else (self.kind, dict(given))
        )
        X = X if isinstance(X, Design) else features_of(X)
        counts = self.row_weights(given.get("weights"), features_of(X), y, kind)
        if counts is not None:
            arguments["weights"] = counts
        rows = design(X, **options, weights=counts)
        if kind == DETECTOR:
            data = with_one_class(rows)
        elif kind == MULTICLASSIFIER:
            data = with_many_classes(rows, y)
        else:
            data = with_target(rows, y, classify=kind == "classifier", positive=positive)

        declared = self.signature.parameters
        if "kernel" in declared:
            default, kernel = declared["kernel"].default, arguments["kernel"]
            has_default = isinstance(default, kernels.BuiltIn)
            kernel = default if kernel is None and has_default else kernel
            # One's own builder may mean something else by the word, such as the text "rbf".
            if callable(kernel) or (kernel is not None and (has_default or self.kind == BY_LOSS)):
                kernel = fitted_to(kernel, data)
                given["kernel"] = given["kernel"] and kernel
                arguments["kernel"] = TrainedKernel(kernel, data.X, indefinite)

        shown = given | {
            "basis": data.basis,
            "indefinite": None if indefinite == "raise" else indefinite,
        }
        parameters = {name: value for name, value in shown.items() if value is not None}
        return Task(self.name, self.on_data, data, parameters, arguments)

    def row_weights(self, given: Any, features: Features, y: Any, kind: str) -> Vector | None:
        """Return a weight for each row, if that is what the argument ``weights`` holds."""
        declared = self.signature.parameters.get("weights")
        if declared is None or (given is None and declared.default is None):
            return None
        is_annotated = declared.annotation in (Weights, OptionalWeights)
        if not (is_annotated or weights.are_for_rows(given, features)):
            return None
        return weights.resolve(given, features, None if kind in (REGRESSOR, DETECTOR) else y)

    def _bind(
        self, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[Any, Any, dict[str, Any]]:
        """Return X, y and the other arguments, each checked against the range in its annotation."""
        declared = self.signature.parameters
        try:
            if not kwargs.keys() <= declared.keys():  # Report a misspelt name before a missing one.
                self.signature.bind_partial(*args, **kwargs)
            bound = self.signature.bind(*args, **kwargs)
        except TypeError as error:
            wanted = [
                f"{name}=..." for name, each in declared.items() if each.default is each.empty
            ]
            call = ", ".join([*self.data_names, *wanted[len(self.data_names) :]])
            optional = [name for name, each in declared.items() if each.default is not each.empty]
            hints = [hint for name, hint in MISPLACED.items() if name in kwargs.keys() - declared]
            if self.kind == DETECTOR and len(args) > 1 and not is_number(args[1]):
                hints.append("A detector learns from X alone, so leave y out.")
            usage = f"Call it as {self.name}({call}); it also takes {', '.join(optional)}."
            raise InputError(" ".join([f"{self.name}: {error}.", usage, *hints])) from None
        bound.apply_defaults()
        (_, X), *rest = bound.arguments.items()
        y = None if self.kind == DETECTOR else rest.pop(0)[1]
        given: dict[str, Any] = {}
        for name, value in rest:
            if declared[name].kind is inspect.Parameter.VAR_KEYWORD:
                given |= value
                continue
            for rule in getattr(declared[name].annotation, "__metadata__", ()):
                value = rule.check(name, value) if isinstance(rule, Range) else value
            given[name] = value if callable(value) else copy.copy(value)
        return X, y, given


def _without_y(
    function: Callable[..., cp.Problem], X: Any, _: Any, /, **arguments: Any
) -> cp.Problem:
    return function(X, **arguments)


def _restored(stored: bytes) -> Definition:
    import cloudpickle

    return Definition(*cloudpickle.loads(stored))


def definition_of(builder: Any) -> Definition:
    """Return what is behind a builder."""
    definition = getattr(builder, "definition", None)
    if not isinstance(definition, Definition):
        raise InputError(
            f"A {type(builder).__name__} is not a builder. Pass one such as sf.soft_margin, "
            "without calling it, or your own function under @sf.classifier or @sf.regressor."
        )
    return definition
