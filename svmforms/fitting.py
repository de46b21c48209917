"""Solve a problem by either route, and gather the result into a fit."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.reductions.solution import Solution
from scipy.spatial import KDTree

from svmforms.arrays import Matrix, Vector
from svmforms.certificate import TOLERANCE, Certificate
from svmforms.dataset import Dataset
from svmforms.errors import NotSeparableError
from svmforms.fit import ClassifierFit, Equivalents, Fit, Hyperplane, RegressorFit
from svmforms.reductions import Reduction
from svmforms.solving.backend import Backend
from svmforms.solving.general import GeneralSolution, solve_general
from svmforms.solving.hinge import solve_hinge


@dataclass(frozen=True)
class Task:
    """What a fit needs to know of its formulation."""

    name: str
    data: Dataset
    parameters: dict[str, Any]

    def fit(self, *, level: float, equivalents: Equivalents | None, **common: Any) -> Fit:
        """Make the right kind of fit."""
        common |= {"name": self.name, "_parameters": self.parameters, "_data": self.data}
        if self.data.classes is None:
            return RegressorFit(**common, method="cvxpy", epsilon=self.epsilon)
        length = float(np.linalg.norm(common["_f"].beta))
        margin = level / length if length else np.inf
        return ClassifierFit(
            **common, method="cvxpy", margin=margin, equivalents=equivalents, _level=level
        )

    @property
    def epsilon(self) -> float:
        """The half-width of a regressor's tube."""
        return float(self.parameters.get("epsilon", 0.0))


@dataclass(frozen=True)
class Literal:
    """An answer that is ready to go into the literal problem."""

    variables: dict[str, Any]
    multipliers: dict[str, Any]
    certified: bool

    def load_into(self, problem: cp.Problem) -> None:
        """Leave the problem as its own ``solve`` would."""
        primal = {v.id: np.array(self.variables[v.name()], float) for v in problem.variables()}
        dual = {c.id: np.array(self.multipliers[c.label], float)[()] for c in problem.constraints}
        status = cp.OPTIMAL if self.certified else cp.OPTIMAL_INACCURATE
        problem.unpack(Solution(status, None, primal, dual, {}))
        problem.solution.opt_val = problem.value


def fit_common_form(task: Task, reduction: Reduction, backend: Backend) -> tuple[Fit, Literal]:
    """Solve a built-in problem through the common form."""
    data = task.data
    solution = solve_hinge(reduction.program(data.X, data.y, **task.parameters), backend)
    answer = reduction.answer(solution, **task.parameters)
    level, alpha, overshoot = answer.level, solution.alpha, solution.residual
    if data.classes is None:  # Each point has a row for each edge of the tube.
        alpha, overshoot = np.subtract(*alpha.reshape(2, -1)), overshoot.reshape(2, -1).max(axis=0)

    equivalents = None
    if solution.cost_interval is not None:
        L, C = float(solution.slack.sum()), solution.cost
        equivalents = Equivalents(L, C, solution.cost_interval, 1 / C)
    low, high = solution.beta0_interval
    fit = task.fit(
        beta0=level * solution.beta0,
        beta0_interval=(level * low, level * high),
        objective=float(answer.objective),
        alpha=level * alpha,
        support=np.flatnonzero(alpha),
        certificate=solution.certificate,
        _f=Hyperplane(level * solution.beta, solution.centre, level * solution.f_at_centre),
        _overshoot=overshoot,
        level=level,
        equivalents=equivalents,
    )
    variables = {"beta0": fit.beta0, "beta": fit.beta, **answer.variables}
    return fit, Literal(variables, answer.multipliers, fit.certificate.ok)


def fit_as_it_stands(task: Task, problem: cp.Problem, backend: Backend) -> Fit:
    """Solve an edited or a student's problem, and read the fit from its variables."""
    X, y = task.data.X, task.data.y
    solution = solve_general(problem, backend)
    values = {variable.name(): np.ravel(variable.value) for variable in problem.variables()}
    beta0, beta = float(values["beta0"][0]), values["beta"] + 0.0
    f = Hyperplane(beta, np.zeros_like(beta), beta0)

    level, certificate = 1.0, solution.certificate
    if task.data.classes is None:
        overshoot, unit = np.abs(y - f(X)) - task.epsilon, float(np.ptp(y))
    else:
        level = _margin_level(problem, X)
        overshoot, unit = 1 - y * f(X) / level, 1.0
        certificate = _check_unit_norm(problem, beta, certificate)
    certificate = _check_resolution(X @ beta, beta0, certificate)
    overshoot[np.abs(overshoot) <= TOLERANCE * unit] = 0.0

    alpha = _row_multipliers(solution, X)
    if cp.norm1 not in problem.objective.atoms():
        alpha = _scaled_to_span(alpha, X, beta)
    return task.fit(
        beta0=beta0,
        beta0_interval=(beta0 + solution.beta0_room[0], beta0 + solution.beta0_room[1]),
        objective=float(problem.value),
        alpha=alpha if task.data.classes is None else alpha * y + 0.0,
        support=np.flatnonzero(overshoot >= 0 if np.isnan(alpha).any() else alpha),
        certificate=certificate,
        _f=f,
        _overshoot=overshoot,
        level=level,
        equivalents=None,
    )


def _margin_level(problem: cp.Problem, X: Matrix) -> float:
    """Return the value of f on the margin: M where the problem maximises an M, or else 1."""
    candidates = [v for v in problem.variables() if v.name() == "M" and v.size == 1]
    if isinstance(problem.objective, cp.Maximize):
        candidates.append(problem.objective.expr)
    M = next((v for v in candidates if isinstance(v, cp.Variable)), None)
    if M is None:
        return 1.0
    if M.value.item() <= TOLERANCE * np.ptp(X, axis=0).max():
        raise NotSeparableError(
            "The largest margin is M = 0: no hyperplane that meets these constraints separates "
            "the classes. Allow more slack, or loosen a constraint."
        )
    return float(M.value.item())


def _check_unit_norm(problem: cp.Problem, beta: Vector, certificate: Certificate) -> Certificate:
    """Withhold the certificate if an edit has made ‖β‖ ≤ 1 differ from the stated ‖β‖ = 1."""
    has_margin = any(variable.name() == "M" for variable in problem.variables())
    bound = next((c for c in problem.constraints if c.label == "norm"), None)
    if not (certificate.ok and has_margin) or bound is None or np.max(bound.expr.value) > -1e-7:
        return certificate
    reason = (
        f"beta has length {np.linalg.norm(beta):.6g}, so the answer solves the relaxed problem "
        "but not the one with norm(beta) = 1"
    )
    return Certificate(certificate.gap, certificate.residual, reason)


def _check_resolution(varying: Vector, beta0: float, certificate: Certificate) -> Certificate:
    """Withhold the certificate if xᵀβ is so small beside β₀ that the residual could hide it."""
    error = max(certificate.residual, np.finfo(float).eps) * abs(beta0)
    if not (certificate.ok and 0 < np.ptp(varying) < 1e6 * error):
        return certificate
    reason = "beta has too little effect, beside beta0, to be told from rounding"
    return Certificate(certificate.gap, certificate.residual, reason)


def _row_multipliers(solution: GeneralSolution, X: Matrix) -> Vector:
    """Return each point's pull on f, which is αᵢyᵢ; NaN where that cannot be told.

    However the problem is written, f(xᵢ) reaches the standard form in rows that are multiples
    of (1, xᵢ). The multipliers of those rows belong to point i.
    """
    n, unknown = len(X), np.full(len(X), np.nan)
    if solution.rows.shape[1] != X.shape[1] + 1:
        return unknown
    size = np.where(X.any(axis=0), np.abs(X).max(axis=0), 1)
    points = solution.rows[:, 1:] / solution.rows[:, :1] / size
    distance, owner = KDTree(X / size).query(points, p=np.inf)
    matched = distance <= 1e-14
    points, owner = points[matched], owner[matched]
    pull = (solution.pull * solution.rows[:, 0])[matched]

    in_order = np.arange(len(owner) // n * n) % n
    if len(in_order) and np.allclose(points[: len(in_order)], (X / size)[in_order], 0, 1e-14):
        # Order tells equal rows apart. What is left over is a constraint that was added.
        owner, pull = in_order, pull[: len(in_order)]
    elif len(np.unique(owner)) < n:
        return unknown
    alpha = np.bincount(owner, pull, minlength=n).astype(float)
    alpha[np.abs(alpha) <= 1e-11 * np.abs(pull).max()] = 0.0
    return alpha


def _scaled_to_span(pull: Vector, X: Matrix, beta: Vector) -> Vector:
    """Scale the pulls so that β = Σαᵢyᵢxᵢ. Under ‖β‖², however weighted, one factor does it."""
    used = beta != 0
    spanned = (pull @ X)[used]
    if not spanned @ beta[used] > 0:
        return pull
    scale = beta @ beta / (spanned @ beta[used])
    return scale * pull if np.allclose(scale * spanned, beta[used], rtol=1e-6, atol=0) else pull
