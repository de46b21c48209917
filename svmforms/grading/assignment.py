"""What a student is asked for: a formulation, under a course's conventions."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import import_module

from svmforms.builder.decorators import Builder
from svmforms.errors import InputError
from svmforms.inputs import listing
from svmforms.inputs.losses import require_name

HARD = ("max_margin", "hard_margin")
BUDGET = ("max_margin_budget", "slack_budget")
WITH_HALF = ("soft_margin", "hinge_ridge", "hinge_elastic_net", "svr")
DUALS = ("svc_dual", "svr_dual")
PRIMALS = (*HARD, *BUDGET, *WITH_HALF, "hinge_lasso")

#: Each convention's values, with the default first, and the formulations that it applies to.
CONVENTIONS: dict[str, tuple[tuple[bool | str, ...], tuple[str, ...]]] = {
    "half": ((True, False), WITH_HALF),
    "loss": (("sum", "mean"), (*BUDGET, *WITH_HALF, "hinge_lasso", *DUALS)),
    "intercept": (("plus", "minus"), PRIMALS + DUALS),
    "scale": (("margin", "any"), HARD + BUDGET),
    "alpha": (("either", "signed", "unsigned"), ("svc_dual",)),
}

#: What a dual's function takes last: a kernel, the γ of a radial one, or nothing.
KERNEL_MODES = ("function", "gamma", "linear")


@dataclass(frozen=True)
class Assignment:
    """A formulation to implement. ``assignment["half"]`` is one of its conventions."""

    formulation: str
    conventions: Mapping[str, bool | str] = field(default_factory=dict)
    kernel: str | None = None  # one of KERNEL_MODES; by default the function's signature says

    def __post_init__(self) -> None:
        require_name("formulation", self.formulation, PRIMALS + DUALS)
        if not isinstance(self.conventions, Mapping):
            raise InputError('conventions must be a table, such as {"half": False}.')
        for name, value in self.conventions.items():
            require_name("conventions", name, tuple(CONVENTIONS))
            values, formulations = CONVENTIONS[name]
            if not any(type(value) is type(each) and value == each for each in values):
                raise InputError(
                    f"conventions: {name} = {value!r} is unknown. Choose from {listing(values)}."
                )
            if value != values[0] and self.formulation not in formulations:
                raise InputError(
                    f"conventions: {name} does not apply to {self.formulation}. Leave it out."
                )
        if self.kernel is not None:
            require_name("kernel", self.kernel, KERNEL_MODES)
            if not self.is_dual:
                raise InputError(f"kernel does not apply to {self.formulation}. Leave it out.")

    def __getitem__(self, name: str) -> bool | str:
        return self.conventions.get(name, CONVENTIONS[name][0][0])

    @property
    def builder(self) -> Builder:
        """The formulation's builder."""
        return getattr(import_module(f"svmforms.formulations.{self.formulation}"), self.formulation)

    @property
    def is_dual(self) -> bool:
        """Whether the answer is α."""
        return self.formulation in DUALS

    @property
    def classify(self) -> bool:
        """Whether y is a label."""
        return not self.formulation.startswith("svr")

    @property
    def modes(self) -> tuple[str, ...]:
        """The ways in which the function may be called."""
        return ((self.kernel,) if self.kernel else KERNEL_MODES) if self.is_dual else ("linear",)

    def parameters(self, mode: str) -> list[str]:
        """Return the names of the function's arguments after X and y."""
        names = list(inspect.signature(inspect.unwrap(self.builder)).parameters)[2:]
        last = {"function": ["kernel"], "gamma": ["gamma"], "linear": []}[mode]
        return [name for name in names if name != "kernel"] + last
