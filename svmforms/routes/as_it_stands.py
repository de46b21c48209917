"""The route of an edited or a student's problem: solve it, and read f from its variables."""

from __future__ import annotations

from dataclasses import replace

import cvxpy as cp
import numpy as np

from svmforms.errors import InputError, NotSeparableError
from svmforms.inputs.arrays import Matrix, Vector
from svmforms.results.certificate import ROUNDING, TOLERANCE
from svmforms.results.functions import Hyperplane
from svmforms.routes.kernel_forms import read_dual, read_representer
from svmforms.routes.multipliers import pulls, scaled_to_span, without_noise
from svmforms.routes.shape import shape_of
from svmforms.routes.task import Outcome, Task
from svmforms.solving.backend import Backend
from svmforms.solving.general import GeneralSolution


def solve(task: Task, problem: cp.Problem, backend: Backend) -> tuple[Task, Outcome]:
    """Solve the problem. The task that comes back has the features that the outcome is in."""
    shape = shape_of(task, problem)
    if shape in ("primal", "hulls"):  # Any kernel was the problem's own business.
        task = replace(task, arguments=task.arguments | {"kernel": None})
    X = task.X  # This refuses an indefinite kernel, before a solver is misled by it.
    solution = GeneralSolution(problem, backend)
    if shape == "primal":
        return task, read_primal(solution, X, task.y if task.classify else None)
    if shape == "hulls":
        return task, _read_hulls(solution, task)

    pull, beta0, room = (read_representer if shape == "representer" else read_dual)(solution, task)
    plane = Hyperplane(pull @ X, np.zeros(X.shape[1]), beta0)
    doubt = solution.certificate.reason or _lost_in_the_sum(solution, task, pull, beta0)
    certificate = replace(solution.certificate, reason=doubt)
    return task, Outcome(plane, pull, problem.value, certificate, room)


def read_primal(
    solution: GeneralSolution, X: Matrix, labels: Vector | None, is_smooth: bool = False
) -> Outcome:
    """Read a problem that has the variables beta0 and beta. A regressor has no labels.

    A loss that is known to be smooth has no kink at which rounding could tip a multiplier.
    """
    problem = solution.problem
    room = solution.centre_variable("beta0", fixed="beta")
    beta0, beta = float(solution.value("beta0")[0]), solution.value("beta")
    pull = pulls(solution, X)
    if pull is None:
        raise InputError(
            "This problem's f is not beta0 + X @ beta on the X that was passed in, so its "
            "predictions would be wrong. Add beta0 with a plus, use no X from outside the "
            "function, and leave changes to X to standardize= and basis=."
        )
    level = 1.0 if labels is None else _margin_level(solution, X, labels * (beta0 + X @ beta), pull)
    if cp.norm1 not in problem.objective.atoms():
        pull = scaled_to_span(pull, X, beta)

    certificate = solution.certificate
    doubt = _short_of_unit_norm(problem, beta) or (
        "" if is_smooth else _lost_in_rounding(solution, X @ beta, beta0)
    )
    certificate = replace(certificate, reason=certificate.reason or doubt)
    plane = Hyperplane(beta, np.zeros_like(beta), beta0)
    return Outcome(plane, pull, problem.value, certificate, room, level)


def _read_hulls(solution: GeneralSolution, task: Task) -> Outcome:
    """Bisect the nearest points u and v, and put the margins through them."""
    u, v = solution.value("u"), solution.value("v")
    squared = (u - v) @ (u - v)
    if squared <= (TOLERANCE * np.ptp(task.X, axis=0).max()) ** 2:
        raise NotSeparableError("These hulls overlap. Shrink them, as with v.a <= 0.1.")
    plane = Hyperplane(2 * (u - v) / squared, (u + v) / 2, 0.0)
    pull = 2 * task.y * without_noise(solution.value("a"), 1.0) / squared
    return Outcome(plane, pull, solution.problem.value, solution.certificate)


def _margin_level(solution: GeneralSolution, X: Matrix, margins: Vector, pull: Vector) -> float:
    """Return the value of yf on the margin: 1, unless the problem leaves the scale of f free."""
    problem, program = solution.problem, solution.program
    with_f = abs(program.A[:, solution.columns("beta0")]).sum(axis=1) > 0
    with_f &= abs(program.A[:, solution.columns("beta")]).sum(axis=1) > 0
    named = [v for v in problem.variables() if v.name() == "M" and v.size == 1]
    # Where f is compared with a number, or goes into a logistic loss, that sets its scale.
    if np.count_nonzero(program.b[with_f]) > with_f.sum() / 2 or len(program.cones.exponential):
        return 1.0
    # Otherwise the outermost support vectors are on the margin. The perceptron's are at 0.
    level = named[0].value.item() if named else np.max(margins[pull != 0], initial=0)
    tiny = TOLERANCE * np.ptp(X, axis=0).max()
    if (named and level <= tiny) or np.abs(margins).max() <= min(tiny, TOLERANCE):
        raise NotSeparableError(
            "The largest margin is M = 0: no hyperplane that meets these constraints separates "
            "the classes. Allow more slack, or loosen a constraint."
        )
    return float(level) if level > TOLERANCE * np.abs(margins).max() else 0.0


def _short_of_unit_norm(problem: cp.Problem, beta: Vector) -> str:
    """Object if an edit has made ‖β‖ ≤ 1 differ from the stated ‖β‖ = 1."""
    has_margin = any(variable.name() == "M" for variable in problem.variables())
    bound = next((c for c in problem.constraints if c.label == "norm"), None)
    if not has_margin or bound is None or np.max(bound.expr.value) > -1e-7:
        return ""
    return (
        f"beta has length {np.linalg.norm(beta):.6g}, so the answer solves the relaxed problem "
        "but not the one with norm(beta) = 1"
    )


def _lost_in_rounding(solution: GeneralSolution, varying: Vector, beside: float) -> str:
    """Object if the residual could hide xᵀβ beside larger terms, or the penalty beside the loss."""
    if 0 < np.ptp(varying) < max(1e8 * solution.certificate.residual, 1e-7) * abs(beside):
        return "beta has too little effect, beside the other terms, to be told from rounding"
    if solution.relative_drift("beta") > 1e-6:
        return "the penalty is too faint, beside the loss, to be told from rounding"
    return ""


def _lost_in_the_sum(solution: GeneralSolution, task: Task, pull: Vector, beta0: float) -> str:
    """Object if f is a small difference of large terms. Where β = 0 it rightly is one."""
    X, unit = task.X, 1.0 if task.classify else float(np.ptp(task.y))
    beta, sizes = pull @ X, np.abs(pull) @ np.abs(X)
    terms = float(np.max(np.abs(X) @ sizes))
    if np.all(np.abs(beta) <= ROUNDING * sizes) and terms < 1e7 * unit:
        return ""
    return _lost_in_rounding(solution, X @ beta, max(terms / 100, abs(beta0), unit))
