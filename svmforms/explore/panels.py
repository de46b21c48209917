"""One formulation, rebuilt and solved on whatever points there are now."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import cvxpy as cp
import numpy as np

from svmforms.builder.definition import Definition
from svmforms.builder.formulation import Formulation
from svmforms.errors import BudgetError, InputError, NotSeparableError, SVMFormsError
from svmforms.explore.points import Points
from svmforms.inputs.arrays import read_only
from svmforms.inputs.dataset import Design
from svmforms.kernels import Linear
from svmforms.results.certificate import TOLERANCE
from svmforms.results.fit import ClassifierFit
from svmforms.results.solution import Equivalents
from svmforms.solving.backend import FASTEST, Backend
from svmforms.solving.hinge.solver import Start


@dataclass(frozen=True, eq=False)
class Result:
    """What a panel has to show: a fit, or something to say, or both."""

    formulation: Formulation | None = None
    fit: ClassifierFit | None = None
    headline: str = ""
    detail: str = ""
    ends: tuple[float, ...] = ()  # of the range of L or ν, if the value was refused for it
    lender: int | None = None  # the panel whose fit this is, if it is not its own

    @property
    def message(self) -> str:
        """All that there is to say."""
        return f"{self.headline}. {self.detail}" if self.headline else ""

    @property
    def equivalents(self) -> Equivalents | None:
        """The L, C, λ and ν that give the same classifier, if there are any."""
        return getattr(self.fit, "equivalents", None)

    @property
    def start(self) -> Start | None:
        """The line, as a start for the next solve. Only a unique β is the same from any start."""
        fit, same = self.fit, self.equivalents
        if fit is None or same is None or not fit.level or "kernel" in fit.parameters:
            return None
        return Start(fit.beta0 / fit.level, fit.beta / fit.level, same.C)

    @cached_property
    def separates(self) -> bool:
        """Whether the fit is a line with every point strictly on its own side."""
        fit = self.fit
        return bool(fit and fit.is_straight and np.all(fit.data.y * fit.f(fit.data.X) > TOLERANCE))


@dataclass(frozen=True, eq=False)
class Panel:
    """What stays the same in a panel while points and sliders move."""

    definition: Definition
    parameters: dict[str, Any]  # at the start
    design: Design  # of the starting points, whose scaling and knots are kept
    constraints: tuple[cp.Constraint, ...] = ()  # that subject_to added
    #: "L" or "nu", if it is a line's budget for which the user gave no value.
    left_to_us: frozenset[str] = frozenset()

    @property
    def name(self) -> str:
        """The formulation's name."""
        return f"{self.definition.name} (edited)" if self.constraints else self.definition.name

    def parameters_at(self, settings: dict[str, float]) -> dict[str, Any]:
        """Return the builder's parameters with the sliders' values in them."""
        own: dict[str, Any] = {
            name: settings.get(name, value) for name, value in self.parameters.items()
        }
        in_kernel = {name: value for name, value in settings.items() if name not in own}
        return own | ({"kernel": replace(own["kernel"], **in_kernel)} if in_kernel else {})

    def space(self, settings: dict[str, float]) -> tuple[object, object]:
        """Return the kernel and the basis, which together say where the margin is measured."""
        return self.parameters_at(settings).get("kernel") or Linear(), self.design.basis

    def formulate(
        self, points: Points, y: Any, positive: Any, settings: dict[str, float]
    ) -> Formulation:
        """Call the builder on these points."""
        parameters = self.parameters_at(settings) | {"positive": positive}
        if np.shape(parameters.get("weights", 1)) == (len(self.design.X),):
            # A weight stays with its point, and a new point weighs 1.
            weights = np.append(parameters["weights"], 1.0)
            parameters["weights"] = weights[np.minimum(points.keys, len(weights) - 1)]
        task = self.definition.task((self._design_of(points), y), parameters)
        formulation = Formulation(self.definition, task)
        n, p = self.design.X.shape
        if n != p and not np.array_equal(points.keys, np.arange(n)):
            for variable in (each for edit in self.constraints for each in edit.variables()):
                if variable.size == n:
                    raise _for_other_points(variable)
        return restricted(formulation, self.constraints) if self.constraints else formulation

    def _design_of(self, points: Points) -> Design:
        features = replace(self.design.features, values=read_only(points.values.copy()), index=None)
        X = read_only(self.design.transform(features.values))
        return replace(self.design, features=features, X=X)


def result_of(
    pose: Callable[[], Formulation], settings: dict[str, float], near: Start | None
) -> Result:
    """Pose a panel's problem and solve it, and turn any failure into words."""
    formulation = None
    try:
        formulation = pose()
        fit = solve(formulation, near)
    except Exception as error:  # A student's builder may raise anything, in mid-drag.
        ends = (error.lowest, error.highest) if isinstance(error, BudgetError) else ()
        return Result(formulation, None, *explain(error, settings), ends=ends)
    if not fit.certificate.ok:
        reason = fit.certificate.reason
        return Result(formulation, fit, "Not certified", f"This may not be optimal: {reason}.")
    return Result(formulation, fit)


def restricted(formulation: Formulation, constraints: Sequence[cp.Constraint]) -> Formulation:
    """Add constraints, restated on this formulation's variables of the same names."""

    def restated(variables: Any) -> list[cp.Constraint]:
        swaps = {}
        for old in (each for constraint in constraints for each in constraint.variables()):
            swaps[id(old)] = vars(variables).get(old.name(), old)
            if swaps[id(old)].shape != old.shape:
                raise _for_other_points(old)
        return [constraint.tree_copy(swaps) for constraint in constraints]

    return formulation.subject_to(restated)


def _for_other_points(variable: cp.Variable) -> InputError:
    return InputError(
        f"The added constraints were written for the {variable.size} entries of {variable.name()}, "
        f"one for each point. Go back to those {variable.size} points."
    )


def solve(formulation: Formulation, near: Start | None = None) -> ClassifierFit:
    """Solve with no warning, since the panel itself says when a fit is not certified."""
    return cast(ClassifierFit, formulation.solve_quietly(Backend(method=FASTEST, near=near)))


def explain(error: Exception, settings: dict[str, float]) -> tuple[str, str]:
    """Return a headline for a failure, and the details."""
    if isinstance(error, NotSeparableError):
        return "Not separable", str(error)
    if isinstance(error, BudgetError) and "nu" in settings:
        too_large = settings["nu"] > (error.lowest + error.highest) / 2
        return "ν is too large" if too_large else "ν is too small", str(error)
    if isinstance(error, BudgetError):
        too_large = settings.get("L", 0) >= error.highest
        return "The budget is too large" if too_large else "The budget has run out", str(error)
    if isinstance(error, SVMFormsError):
        return "No solution", str(error)
    return "The builder failed", f"{type(error).__name__}: {error}"
