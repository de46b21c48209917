"""What every route starts from, and what it must end with."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.reductions.solution import Solution

from svmforms.inputs.arrays import Matrix, Vector
from svmforms.inputs.blocks import BlockKernel
from svmforms.inputs.dataset import Dataset
from svmforms.inputs.gram import TrainedKernel, evaluate
from svmforms.inputs.parameters import is_number
from svmforms.results.certificate import ROUNDING, Certificate, judge, relative
from svmforms.results.fit import ClassifierFit, Equivalents, Fit, RegressorFit
from svmforms.results.functions import Function, Hyperplane, KernelSum, MappedHyperplane
from svmforms.solving.hinge.kkt import FORGIVABLE_IN_A_KERNEL


@dataclass(frozen=True)
class Task:
    """A builder's function with its data. ``task["C"]`` is one of its arguments."""

    name: str
    function: Callable[..., cp.Problem]
    data: Dataset
    parameters: dict[str, Any]  # as the user gave them
    arguments: dict[str, Any]  # as the function gets them

    def __getitem__(self, name: str) -> Any:
        return self.arguments[name]

    @property
    def classify(self) -> bool:
        """Whether y is a class."""
        return self.data.classes is not None

    @property
    def kernel(self) -> TrainedKernel | None:
        """The kernel, if there is one."""
        kernel = self.arguments.get("kernel")
        return kernel if isinstance(kernel, TrainedKernel) else None

    @property
    def X(self) -> Matrix:
        """The features in which f is linear: a kernel's, if there is one."""
        return self.data.X if self.kernel is None else self.kernel.features

    @property
    def y(self) -> Vector:
        """The target, as the builder sees it."""
        return self.data.y

    @property
    def epsilon(self) -> float:
        """The half-width of a regressor's tube."""
        width = getattr(self.arguments.get("loss"), "epsilon", self.arguments.get("epsilon"))
        return float(width) if is_number(width) else 0.0


@dataclass(frozen=True)
class Outcome:
    """An answer, as a hyperplane in the task's features."""

    plane: Hyperplane
    pull: Vector  # of each point on f: αᵢyᵢ for a classifier, αᵢ for a regressor
    objective: float
    certificate: Certificate
    beta0_room: float = 0.0  # how far β₀ can move either way, and stay optimal
    level: float = 1.0  # The margins lie at f = ±level. At 0 there are none.
    overshoot: Vector | None = None  # past the margin or the tube; by default read from f
    equivalents: Equivalents | None = None


@dataclass(frozen=True)
class Literal:
    """An answer that is ready to go into the literal problem."""

    variables: dict[str, Any]  # by name
    multipliers: dict[str, Any]  # by the constraint's label

    def load_into(self, problem: cp.Problem, certified: bool) -> None:
        """Leave the problem as its own ``solve`` would."""
        primal = {v.id: np.array(self.variables[v.name()], float) for v in problem.variables()}
        dual = {c.id: np.array(self.multipliers[c.label], float)[()] for c in problem.constraints}
        status = cp.OPTIMAL if certified else cp.OPTIMAL_INACCURATE
        problem.unpack(Solution(status, None, primal, dual, {}))
        problem.solution.opt_val = problem.value


def make_fit(task: Task, outcome: Outcome, method: str) -> Fit:
    """Gather an outcome into the right kind of fit."""
    plane, pull, level = outcome.plane, outcome.pull, outcome.level
    f = _function(task.kernel, plane, pull)
    has_stand_ins = not isinstance(task.kernel, BlockKernel)
    if isinstance(f, KernelSum) and has_stand_ins and outcome.certificate.ok:
        certificate = _against_the_kernel(task, outcome, f)
        if not certificate.ok:
            f = _merged(task, outcome, f)
            certificate = _against_the_kernel(task, outcome, f)
        outcome = replace(outcome, certificate=certificate)
    overshoot = _overshoot(task, f, level) if outcome.overshoot is None else outcome.overshoot
    common: dict[str, Any] = {
        "name": task.name,
        "beta0": plane.beta0,
        "beta0_interval": (plane.beta0 - outcome.beta0_room, plane.beta0 + outcome.beta0_room),
        "objective": float(outcome.objective),
        "alpha": (pull * task.y if task.classify else pull) + 0.0,  # Adding 0.0 clears a −0.0.
        "support": np.flatnonzero(overshoot >= 0 if np.isnan(pull).any() else pull),
        "certificate": outcome.certificate,
        "method": method,
        "_parameters": task.parameters,
        "data": task.data,
        "f": f,
        "overshoot": overshoot,
    }
    if not task.classify:
        return RegressorFit(**common, epsilon=task.epsilon)
    length = float(np.linalg.norm(plane.beta))
    if task.kernel is not None and task.kernel.local:
        length = np.nan  # An indefinite kernel measures no distances.
    # With no margins of its own, a hyperplane still has a distance from the nearest point.
    reach = level or max(0.0, float(-overshoot.max()))
    margin = reach / length if length else np.inf
    return ClassifierFit(**common, margin=margin, equivalents=outcome.equivalents, level=level)


def _function(kernel: TrainedKernel | None, plane: Hyperplane, pull: Vector) -> Function:
    if kernel is None or kernel.is_linear:
        return plane
    if kernel.feature_map:
        return MappedHyperplane(kernel.feature_map, plane)
    # New points get the projection that clipping gave the training rows.
    weights = kernel.spectrum.without_negative_part(pull) if kernel.clipped else pull
    return KernelSum(kernel.function, kernel.X[weights != 0], weights[weights != 0], plane.beta0)


def _merged(task: Task, outcome: Outcome, f: KernelSum) -> KernelSum:
    """Return f with one weight for each distinct point.

    Under a huge cost, copies of a point with opposite labels have huge α that nearly cancel.
    Their sum has lost its last digits, which the values of f give back.
    """
    points, copies = np.unique(f.points, axis=0, return_inverse=True)
    if len(points) == len(f.points):
        return f
    f = replace(f, points=points, weights=np.bincount(copies.ravel(), f.weights).astype(float))
    missing = outcome.plane(task.X) - f(task.data.X)
    change = np.linalg.lstsq(evaluate(f.kernel, task.data.X, points), missing, rcond=1e-9)[0]
    is_rounding = np.abs(change).max() <= ROUNDING * np.abs(outcome.pull).sum()
    return replace(f, weights=f.weights + change) if is_rounding else f


def _against_the_kernel(task: Task, outcome: Outcome, f: Function) -> Certificate:
    """Carry a certificate for features that stand in for the kernel over to the kernel itself."""
    assert task.kernel is not None
    unit = 1.0 if task.classify else np.ptp(task.y) or 1.0
    error = np.abs(f(task.data.X) - outcome.plane(task.X))
    # Each entry of K carries an error in proportion to the lengths of its two points.
    length = np.linalg.norm(task.X, axis=1)
    rounding = ROUNDING * np.linalg.norm(length * outcome.pull) * length * len(length)
    error[error <= np.minimum(rounding, FORGIVABLE_IN_A_KERNEL * unit)] = 0.0
    breaches = {"a KKT condition": outcome.certificate.residual}
    return judge(outcome.certificate.gap, breaches | {"the kernel's own f": relative(error, unit)})


def _overshoot(task: Task, f: Function, level: float) -> Vector:
    fitted = f(task.data.X)
    if task.classify:
        overshoot, unit = (level - task.y * fitted) / (level or 1.0), 1.0
    else:
        overshoot, unit = np.abs(task.y - fitted) - task.epsilon, float(np.ptp(task.y))
    return np.where(np.abs(overshoot) <= 1e-9 * unit, 0.0, overshoot)
