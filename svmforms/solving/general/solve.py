"""The steps from any cvxpy problem to its certified answer."""

from __future__ import annotations

from dataclasses import dataclass, replace

import cvxpy as cp
import numpy as np

from svmforms.arrays import Matrix, Vector
from svmforms.certificate import Certificate
from svmforms.errors import SVMFormsError
from svmforms.solving.backend import Backend
from svmforms.solving.general.conic import ConicProgram, Translation, equilibrate
from svmforms.solving.general.kkt import certify
from svmforms.solving.general.polish import Point, polish
from svmforms.solving.general.ties import free_moves

TIGHT = {"tol_gap_abs": 1e-12, "tol_gap_rel": 1e-12, "tol_feas": 1e-12, "accept_unknown": True}


class NoSolution(SVMFormsError):
    """The solver found the problem infeasible or unbounded, or failed."""

    infeasible = False


@dataclass(frozen=True)
class GeneralSolution:
    """What the problem's own variables and multipliers do not hold.

    `rows` are the coefficients of (β₀, β) in the constraints of the standard form that involve
    β₀, and `pull` are their multipliers, signed so that the penalty's gradient is pull @ rows.
    """

    certificate: Certificate
    beta0_room: tuple[float, float]  # how far β₀ can move down and up, and stay optimal
    rows: Matrix
    pull: Vector


def solve_general(problem: cp.Problem, backend: Backend) -> GeneralSolution:
    """Rescale, run the solver, polish and certify. The answer is left in `problem`."""
    translation = Translation(problem)
    program, x_unit, z_unit = equilibrate(translation.program)
    point = polish(program, *_run(program, backend))
    if not point.certificate.ok:
        point = min(point, _second_try(program, point, backend), key=lambda each: each.error)

    beta0, beta = translation.columns("beta0"), translation.columns("beta")
    reach = 0.0
    if point.certificate.ok and len(beta0):
        moves = free_moves(program, point.x, point.z, int(beta0[0]), beta)
        if moves is not None:
            middle = point.x + (moves[0] + moves[1]) / 2
            centred = Point(middle, point.z, certify(program, middle, point.z))
            if centred.certificate.ok:
                point, reach = centred, float(((moves[1] - moves[0]) * x_unit)[beta0[0]] / 2)

    z = point.z * z_unit
    translation.load(point.x * x_unit, z, point.certificate.ok)
    A = translation.program.A
    involved = np.flatnonzero(abs(A[:, beta0]).sum(axis=1))
    rows = A[involved][:, np.concatenate([beta0, beta])].toarray()
    return GeneralSolution(point.certificate, (-reach, reach), rows, -z[involved])


def _second_try(program: ConicProgram, first: Point, backend: Backend) -> Point:
    """Solve again with the objective scaled to about 1, where a solver's tolerances bite."""
    size = abs(first.x @ program.P @ first.x) / 2 + abs(program.q @ first.x)
    if not 1e-30 < size < 1e30:
        return first
    scaled = replace(program, P=program.P / size, q=program.q / size)
    try:
        point = polish(scaled, *_run(scaled, backend))
    except NoSolution:
        return first
    return replace(point, z=point.z * size)


def _run(program: ConicProgram, backend: Backend) -> tuple[Vector, Vector]:
    """Hand the standard form to any solver through cvxpy, and return x and z."""
    cones = program.cones
    x = cp.Variable(len(program.q))

    def s(rows: np.ndarray) -> cp.Expression:
        flat = program.b[rows.ravel()] - program.A[rows.ravel()] @ x
        return cp.reshape(flat, rows.shape, order="C")

    zero, nonneg = np.flatnonzero(cones.is_zero), np.flatnonzero(cones.is_linear & ~cones.is_zero)
    constraints = []
    if len(zero):
        constraints.append((zero, -s(zero) == 0))
    if len(nonneg):
        constraints.append((nonneg, s(nonneg) >= 0))
    for table in cones.second_order:
        constraints.append((table, cp.SOC(s(table[:, 0]), s(table[:, 1:]), axis=1)))
    if len(cones.exponential):
        constraints.append((cones.exponential, cp.ExpCone(*map(s, cones.exponential.T))))
    objective = program.q @ x
    if program.P.nnz:
        objective += cp.quad_form(x, program.P / 2, assume_PSD=True)

    if backend.name == "CLARABEL":
        backend = replace(backend, options={**TIGHT, **backend.options})
    status = backend.run(cp.Problem(cp.Minimize(objective), [each for _, each in constraints]))
    values = [x.value, *(each.dual_variables[0].value for _, each in constraints)]
    if not all(value is not None and np.all(np.abs(value) < 1e100) for value in values):
        error = NoSolution(_explain(status, backend.name))
        error.infeasible = status.startswith("infeasible")
        raise error
    z = np.zeros(len(program.b))
    for rows, constraint in constraints:
        parts = [np.reshape(part.value, (len(rows), -1)) for part in constraint.dual_variables]
        z[rows] = np.hstack(parts).reshape(rows.shape)
    return x.value, z


def _explain(status: str, solver: str) -> str:
    if status.startswith("infeasible"):
        return f"{solver} finds no point that meets all the constraints. Loosen or remove one."
    if status.startswith("unbounded"):
        return (
            f"{solver} finds that the objective improves without limit. Check its sign, and "
            "look for a missing constraint, such as e >= 0."
        )
    return f"{solver} failed on this problem. Try standardize=True, or name another solver."
