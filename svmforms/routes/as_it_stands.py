"""The route of an edited or a student's problem: solve it, and read f from its variables."""

from __future__ import annotations

from dataclasses import replace

import cvxpy as cp
import numpy as np

from svmforms.arrays import Matrix, Vector
from svmforms.certificate import TOLERANCE, Certificate
from svmforms.errors import InputError, NotSeparableError
from svmforms.functions import Hyperplane
from svmforms.routes.multipliers import pulls, scaled_to_span
from svmforms.routes.task import Outcome, Task
from svmforms.solving.backend import Backend
from svmforms.solving.general import GeneralSolution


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
        "dual": {"alpha": n} | ({} if task.classify else {"alpha_star": n}),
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
    return shape


def solve(task: Task, problem: cp.Problem, backend: Backend) -> tuple[Task, Outcome]:
    """Solve the problem. The task that comes back has the features that the outcome is in."""
    shape = shape_of(task, problem)
    if shape in ("primal", "hulls"):  # Any kernel was the problem's own business.
        task = replace(task, arguments=task.arguments | {"kernel": None})
    X = task.X  # This refuses an indefinite kernel, before a solver is misled by it.
    solution = GeneralSolution(problem, backend)
    if shape == "primal":
        return task, read_primal(solution, X, task.classify)
    if shape == "hulls":
        return task, _read_hulls(solution, task)

    if shape == "representer":
        room = solution.centre_variable("beta0", fixed="alpha")
        beta0, pull = float(solution.value("beta0")[0]), solution.value("alpha")
    else:
        pull, beta0, room = _read_dual(solution, task)
    plane = Hyperplane(pull @ X, np.zeros(X.shape[1]), beta0)
    return task, Outcome(plane, pull, problem.value, solution.certificate, room)


def read_primal(solution: GeneralSolution, X: Matrix, classify: bool) -> Outcome:
    """Read a problem that has the variables beta0 and beta."""
    problem = solution.problem
    room = solution.centre_variable("beta0", fixed="beta")
    beta0, beta = float(solution.value("beta0")[0]), solution.value("beta")
    level = _margin_level(problem, X) if classify else 1.0
    pull = pulls(solution, X)
    if cp.norm1 not in problem.objective.atoms():
        pull = scaled_to_span(pull, X, beta)

    certificate = solution.certificate
    doubt = _short_of_unit_norm(problem, beta) or _lost_in_rounding(X @ beta, beta0, certificate)
    certificate = replace(certificate, reason=certificate.reason or doubt)
    plane = Hyperplane(beta, np.zeros_like(beta), beta0)
    return Outcome(plane, pull, problem.value, certificate, room, level)


def _read_dual(solution: GeneralSolution, task: Task) -> tuple[Vector, float, float]:
    """Return the pulls, β₀ and its room. β₀ is the multiplier of "the pulls sum to 0"."""
    y, q, A = task.y, solution.program.q, solution.program.A
    alpha, balance = solution.columns("alpha"), np.zeros(len(q))
    # The linear term shows by what factor the objective differs from the textbook's.
    if task.classify:
        pull, balance[alpha], factor = y * solution.value("alpha"), y, -q[alpha].mean()
    else:
        star = solution.columns("alpha_star")
        pull = solution.value("alpha_star") - solution.value("alpha")
        balance[star], balance[alpha] = 1, -1
        factor = (q[alpha] - q[star]) @ y / (2 * y @ y or 1.0)
    multiple = A @ balance / (balance @ balance)
    is_balance = np.isclose(A.multiply(A).sum(axis=1), multiple**2 * (balance @ balance), 1e-12, 0)
    rows = np.flatnonzero(is_balance & solution.program.cones.is_zero & (multiple != 0))
    if len(rows) == 0:  # That is the dual of a problem with no intercept.
        return pull, 0.0, 0.0
    unit = multiple / (factor if factor > 0 else 1.0)
    room = solution.centre_multiplier(int(rows[0])) * abs(unit[rows[0]])
    return pull, float(solution.z[rows] @ unit[rows]), float(room)


def _read_hulls(solution: GeneralSolution, task: Task) -> Outcome:
    """Bisect the nearest points u and v, and put the margins through them."""
    u, v = solution.value("u"), solution.value("v")
    squared = (u - v) @ (u - v)
    if squared <= (TOLERANCE * np.ptp(task.X, axis=0).max()) ** 2:
        raise NotSeparableError("These hulls overlap. Shrink them, as with v.a <= 0.1.")
    plane = Hyperplane(2 * (u - v) / squared, (u + v) / 2, 0.0)
    pull = 2 * task.y * solution.value("a") / squared
    return Outcome(plane, pull, solution.problem.value, solution.certificate)


def _margin_level(problem: cp.Problem, X: Matrix) -> float:
    """Return the value of f on the margin: M where the problem maximises an M, or else 1."""
    candidates = [v for v in problem.variables() if v.name() == "M" and v.size == 1]
    if isinstance(problem.objective, cp.Maximize):
        candidates.append(problem.objective.expr)
    M = next((v for v in candidates if isinstance(v, cp.Variable)), None)
    if M is None:
        # The perceptron fixes the scale of f with a constraint, and has no margins.
        return (
            0.0 if any(constraint.label == "scale" for constraint in problem.constraints) else 1.0
        )
    if M.value.item() <= TOLERANCE * np.ptp(X, axis=0).max():
        raise NotSeparableError(
            "The largest margin is M = 0: no hyperplane that meets these constraints separates "
            "the classes. Allow more slack, or loosen a constraint."
        )
    return float(M.value.item())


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


def _lost_in_rounding(varying: Vector, beta0: float, certificate: Certificate) -> str:
    """Object if xᵀβ is so small beside β₀ that the residual could hide it."""
    error = max(certificate.residual, np.finfo(float).eps) * abs(beta0)
    if 0 < np.ptp(varying) < 1e6 * error:
        return "beta has too little effect, beside beta0, to be told from rounding"
    return ""
