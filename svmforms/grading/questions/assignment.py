"""What a student is asked for: a builder's problem, under a course's conventions."""

from __future__ import annotations

import functools
import inspect
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import cvxpy as cp
import numpy as np

from svmforms import kernels
from svmforms.builder.definition import BY_LOSS, Definition
from svmforms.builder.formulation import Formulation
from svmforms.errors import InputError
from svmforms.grading.questions.samples import USUAL, Recipe, draw_data, draw_values
from svmforms.grading.submitted.unpacking import in_order
from svmforms.inputs import listing
from svmforms.inputs.losses import SETTINGS, require_name
from svmforms.inputs.parameters import PROPER_SHARE, is_number, whole_number
from svmforms.inputs.targets import DETECTOR
from svmforms.reading import atoms
from svmforms.reading.rewriting import rewritten_problem

#: What a function with a kernel takes last: that kernel, the γ of a radial one, or nothing.
KERNEL_MODES = ("function", "gamma", "linear")

#: With more features than this, the cases would take a class too long to answer.
MOST_FEATURES = 100

#: What `penalized` is, until a question says otherwise.
PENALIZED = {"loss": "hinge", "penalty": "ridge"}


@dataclass(frozen=True, eq=False)
class Assignment:
    """A problem to implement. ``assignment["half"]`` is one of its conventions."""

    original: Definition
    conventions: Conventions = field(default_factory=dict)
    kernel: str | None = None  # one of KERNEL_MODES; by default the function's signature says
    values: Mapping[str, Any] = field(default_factory=dict)  # of the parameters, for the cases
    tolerance: float | None = None
    returns: str | None = None
    data: tuple[Any, Any] | None = None  # the instructor's X and y, for one more case
    features: int | None = None  # in every case; by default their number varies

    def __post_init__(self) -> None:
        departures(self.conventions)
        if self.kernel is not None:
            require_name("kernel", self.kernel, KERNEL_MODES)
            if self.kernel != "linear" and "kernel" not in self._declared:
                raise InputError(f"kernel does not apply to {self.formulation}. Leave it out.")
        if self.tolerance is not None:
            PROPER_SHARE.check("tolerance", self.tolerance)
        if self.returns is not None:
            require_name("returns", self.returns, ("problem", "gradient"))
        if self.data is not None and not (isinstance(self.data, tuple) and len(self.data) == 2):
            raise InputError("data must be a pair, as in data=(X, y). For a detector, y is None.")
        if self.features is not None:
            self._check_the_features()
        self._check_the_values()
        if self.returns == "gradient":
            self._check_that_it_has_a_gradient()

    def __getitem__(self, name: str) -> bool | str:
        return self.conventions.get(name, VALUES[name][0])

    @property
    def formulation(self) -> str:
        """The builder's name."""
        return self.original.name

    @cached_property
    def departures(self) -> dict[str, bool | str]:
        """The conventions that are not the default."""
        return departures(self.conventions)

    @cached_property
    def definition(self) -> Definition:
        """The builder, as the course states it."""
        return in_the_course(self.original, self.departures)

    @cached_property
    def kind(self) -> str:
        """Whether it is a classifier, a regressor, a detector or a multiclassifier."""
        if self.original.kind != BY_LOSS:
            return self.original.kind
        return self.original.kind_for(np.array([-1, 1]), self.fixed | {"lam": 1.0})

    @cached_property
    def fixed(self) -> dict[str, Any]:
        """The settings that are part of the statement, such as a loss's name, or C = ∞."""
        usual = PENALIZED if self.original.kind == BY_LOSS else {}
        alone = {
            name: value[0] if _is_a_list(value) and len(value) == 1 else value
            for name, value in self.values.items()
        }
        return usual | {
            name: value
            for name, value in alone.items()
            if not _is_a_list(value) and not (is_number(value) and math.isfinite(value))
            if not (callable(value) and _is_a_list(self.values[name]))  # A listed kernel is passed.
        }

    @cached_property
    def choices(self) -> dict[str, list[Any]]:
        """The instructor's values for each parameter that the student's function gets."""
        return {
            name: [value] if is_number(value) else list(value)
            for name, value in self.values.items()
            if name not in self.fixed
        }

    @property
    def modes(self) -> tuple[str, ...]:
        """The ways in which the function may be called."""
        if self.kernel:
            return (self.kernel,)
        if "gamma" in self.choices and "gamma" not in self._declared:
            return ("gamma",)
        if "kernel" in self.values:
            return ("function",)
        has_kernel = "kernel" in self._declared and self._declared["kernel"].default is not None
        return KERNEL_MODES if has_kernel else ("linear",)

    @property
    def signatures(self) -> dict[str, list[str]]:
        """The names of all the function's arguments, for each way in which it may be called."""
        data = ["X"] if self.kind == DETECTOR else ["X", "y"]
        return {mode: [*self.variables, *data, *self.parameters(mode)] for mode in self.modes}

    @cached_property
    def variables(self) -> list[str]:
        """The names of the variables whose gradient is asked for, in the order they were made."""
        if self.returns != "gradient":
            return []
        taken = {"X", "y", "kernel", "gamma", *self._declared}
        names = [each.name() for each in in_order(self._example)]
        are_usable = all(name.isidentifier() and name not in taken for name in names)
        is_clear = are_usable and len(set(names)) == len(names)
        return names if is_clear else [f"variable{k + 1}" for k in range(len(names))]

    def parameters(self, mode: str) -> list[str]:
        """Return the names of the function's arguments after the data."""
        names = [
            name
            for name, each in self._declared.items()
            if name not in (*self.fixed, "kernel")
            and (name in self.choices or each.default is each.empty)
        ]
        return names + {"function": ["kernel"], "gamma": ["gamma"], "linear": []}[mode]

    def for_the_builder(self, mode: str, values: dict[str, Any]) -> dict[str, Any]:
        """Turn the function's arguments into the builder's, which takes a whole kernel."""
        values = dict(values)
        if mode == "gamma":
            values["kernel"] = kernels.rbf(values.pop("gamma"))
        elif mode == "linear" and "kernel" in self._declared:
            values |= (
                {} if self._declared["kernel"].default is None else {"kernel": kernels.linear()}
            )
        return values

    def formulate(self, X: Any, y: Any, parameters: dict[str, Any]) -> Formulation:
        """Call the course's builder."""
        data = (X,) if self.kind == DETECTOR else (X, y)
        return Formulation(self.definition, self.definition.task(data, self.fixed | parameters))

    @cached_property
    def _declared(self) -> dict[str, inspect.Parameter]:
        """The builder's own parameters."""
        own = inspect.signature(self.original.function).parameters
        whole = self.original.signature.parameters
        return {
            name: whole[name]
            for name in self.original.parameter_names
            if (name in own and own[name].kind is not inspect.Parameter.VAR_KEYWORD)
            or (self.original.kind == BY_LOSS and name in (*SETTINGS, "task"))
        }

    @cached_property
    def _example(self) -> cp.Problem:
        """The problem on any data."""
        rng = np.random.default_rng(0)
        X, y = self.data or draw_data(Recipe(self.kind, 20, self.features or 2), rng)
        names = self.parameters(self.modes[0])
        values = draw_values(names, self.kind, len(X), 0, rng)
        values |= {name: each[0] for name, each in self.choices.items() if name in names}
        return self.formulate(X, y, self.for_the_builder(self.modes[0], values)).problem

    def _check_that_it_has_a_gradient(self) -> None:
        if self._example.constraints or any(each.domain for each in self._example.variables()):
            raise InputError(
                f'returns = "gradient" needs a problem with no constraints, and {self.formulation} '
                "has some. Write its loss into the objective, as hinge_ridge does."
            )
        if self.tolerance is not None:
            raise InputError('tolerance does not apply to returns = "gradient". Leave it out.')

    def _check_the_features(self) -> None:
        if whole_number("features", self.features, 1) > MOST_FEATURES:
            raise InputError(
                f"features = {self.features} is too many. Choose up to {MOST_FEATURES}."
            )
        if self.data and (count := (*np.shape(self.data[0]), 1)[1]) != self.features:
            raise InputError(
                f"features = {self.features}, but the question's data have {count}. Leave it out."
            )

    def _check_the_values(self) -> None:
        example = "as in parameters = { nu = [0.5, 0.7] }"
        if not isinstance(self.values, Mapping):
            raise InputError(f"parameters must be a table, {example}.")
        known = [*self._declared, *(["gamma"] if "kernel" in self._declared else [])]
        for name in self.values:
            if name not in known:
                advice = f"Choose from {listing(known)}." if known else "Leave parameters out."
                raise InputError(f"parameters: {self.formulation} has no {name!r}. {advice}")
        for name, values in self.choices.items():
            if not values:
                raise InputError(f"parameters: {name} has no value. List some, {example}.")
        for name in self.parameters("linear"):
            if name not in self.choices and name not in USUAL:
                raise InputError(
                    f"{self.formulation} needs values of {name} for the cases. Give two, {example}."
                )


def _is_a_list(value: Any) -> bool:
    return isinstance(value, list | tuple | np.ndarray)


# Where a course differs from a built-in problem. Each convention edits the builder itself.

Conventions = Mapping[str, bool | str]

#: Each convention's values, with the default first.
VALUES: dict[str, tuple[bool | str, ...]] = {
    "half": (True, False),
    "loss": ("sum", "mean"),
    "intercept": ("plus", "minus"),
    "scale": ("margin", "any"),
    "alpha": ("either", "signed", "unsigned"),
    "labels": ("plus-minus", "zero-one"),
}

#: The built-in problems that weigh ½‖β‖² against a total loss, and those with only the total.
WITH_HALF = (
    "soft_margin", "weighted_soft_margin", "hinge_ridge", "hinge_elastic_net", "svr", "penalized",
    "crammer_singer",
)  # fmt: skip
WITH_TOTAL = (*WITH_HALF, "hinge_lasso", "slack_budget", "max_margin_budget")
#: In these duals, a mean loss makes the bound on α into C/n, and ‖β‖² with no ½ halves αᵀQα.
WITH_BOUND = ("svc_dual", "svr_dual")


def departures(conventions: Any) -> dict[str, bool | str]:
    """Check the conventions, and return those that are not the default."""
    if not isinstance(conventions, Mapping):
        raise InputError('conventions must be a table, such as {"half": False}.')
    for name, value in conventions.items():
        require_name("conventions", name, tuple(VALUES))
        if not any(type(value) is type(each) and value == each for each in VALUES[name]):
            raise InputError(
                f"conventions: {name} = {value!r} is unknown. Choose from {listing(VALUES[name])}."
            )
    return {name: value for name, value in conventions.items() if value != VALUES[name][0]}


def in_the_course(definition: Definition, changed: Conventions) -> Definition:
    """Return the builder as the course states it. One's own states its conventions itself."""
    if not definition.is_built_in or not changed.keys() & {"half", "loss", "intercept"}:
        return definition

    @functools.wraps(definition.function)
    def function(X: Any, *target: Any, **parameters: Any) -> cp.Problem:
        is_bound = definition.name in WITH_BOUND
        if "loss" in changed and is_bound:
            parameters["C"] = parameters["C"] / len(X)
        problem = definition.function(X, *target, **parameters)
        if "half" in changed:
            factor = 0.5 if is_bound else 2
            problem = rewritten_problem(problem, lambda node: _scaled_square(node, factor))
        if "loss" in changed and not is_bound:
            problem = rewritten_problem(problem, lambda node: _averaged(node, len(X)))
        if "intercept" in changed:
            problem = rewritten_problem(problem, _subtracted_intercept)
        return problem

    return replace(definition, function=function, statement=None, why=None)


def equivalent_values(values: dict[str, Any], changed: Conventions, n: int, r: float) -> Any:
    """Return the parameters at which the course's problem has the built-in one's answer.

    `r` is the lasso's share of the penalty.
    """
    values, loss, ridge = dict(values), n if "loss" in changed else 1, 2 if "half" in changed else 1
    if "C" in values:
        values["C"] *= loss * ridge
    if "L" in values:
        values["L"] /= loss
    total = r + (1 - r) / ridge
    if "lam" in values:
        values["lam"] *= total / loss
    if "l1_ratio" in values:
        values["l1_ratio"] = r / total
    return values


def _scaled_square(node: Any, factor: float) -> cp.Expression | None:
    return factor * node if atoms.kind(node) in ("sum_squares", "quad_form") else None


def _averaged(node: Any, n: int) -> cp.Expression | None:
    is_total = atoms.kind(node) in ("sum", "matmul") and node.size == 1
    return node / n if is_total else None


def _subtracted_intercept(node: Any) -> cp.Expression | None:
    return -node if atoms.kind(node) == "variable" and node.name() == "beta0" else None
