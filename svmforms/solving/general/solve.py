"""The steps from any cvxpy problem to its certified answer."""

from __future__ import annotations

from dataclasses import replace

import cvxpy as cp
import numpy as np

from svmforms.errors import SVMFormsError
from svmforms.inputs.arrays import Vector
from svmforms.results.certificate import Certificate, relative
from svmforms.solving.backend import Backend
from svmforms.solving.general.conditioning import equilibrate
from svmforms.solving.general.conic import ConicProgram, Translation
from svmforms.solving.general.kkt import certify, drift
from svmforms.solving.general.polish import Point, polish
from svmforms.solving.general.ties import free_moves, free_multiplier_moves

TIGHT = {"tol_gap_abs": 1e-12, "tol_gap_rel": 1e-12, "tol_feas": 1e-12, "accept_unknown": True}
#: The second is for a singular Gram matrix among the constraints, on which the first breaks down.
CLARABEL_SETTINGS = [TIGHT, TIGHT | {"static_regularization_constant": 1e-6}]


class NoSolution(SVMFormsError):
    """The solver found the problem infeasible or unbounded, or failed."""

    infeasible = False


class GeneralSolution:
    """Rescale a problem, run the solver, polish and certify. The answer is left in the problem."""

    def __init__(self, problem: cp.Problem, backend: Backend) -> None:
        self.problem = problem
        self._translation = Translation(problem)
        self.program = self._translation.program
        self.columns = self._translation.columns
        self._scaled, self._x_unit, self._z_unit = equilibrate(self.program)
        point = polish(self._scaled, *_run(self._scaled, backend))
        if not point.certificate.ok:
            point = min(
                point, _second_try(self._scaled, point, backend), key=lambda each: each.error
            )
        self._adopt(point)

    @property
    def certificate(self) -> Certificate:
        """The evidence for the answer."""
        return self._point.certificate

    @property
    def z(self) -> Vector:
        """The multipliers of the standard form."""
        return self._point.z * self._z_unit

    def value(self, name: str) -> Vector:
        """Return the value of the variable of this name."""
        return (self._point.x * self._x_unit)[self.columns(name)] + 0.0

    def relative_drift(self, name: str) -> float:
        """Return how loosely the penalty holds this variable, if nothing else has curvature."""
        x, program, own = self._point.x, self._scaled, self.columns(name)
        if np.delete(program.P.diagonal(), own).any() or len(program.cones.exponential):
            return 0.0
        return relative(drift(program, x, self._point.z), np.abs(x).max())

    def centre_variable(self, name: str, fixed: str) -> float:
        """Move a scalar to the middle of its optimal values. Return its room either way."""
        x, z, column = self._point.x, self._point.z, int(self.columns(name)[0])
        moves = self.certificate.ok and free_moves(self._scaled, x, z, column, self.columns(fixed))
        if not (moves and self._adopt_if_certified(x + (moves[0] + moves[1]) / 2, z)):
            return 0.0
        return float(((moves[1] - moves[0]) * self._x_unit)[column] / 2)

    def centre_multiplier(self, row: int) -> float:
        """Move a multiplier to the middle of its optimal values. Return its room either way."""
        x, z = self._point.x, self._point.z
        moves = self.certificate.ok and free_multiplier_moves(self._scaled, x, z, row)
        if not (moves and self._adopt_if_certified(x, z + (moves[0] + moves[1]) / 2)):
            return 0.0
        return float(((moves[1] - moves[0]) * self._z_unit)[row] / 2)

    def _adopt_if_certified(self, x: Vector, z: Vector) -> bool:
        point = Point(x, z, certify(self._scaled, x, z))
        if point.certificate.ok:
            self._adopt(point)
        return point.certificate.ok

    def _adopt(self, point: Point) -> None:
        self._point = point
        self._translation.load(point.x * self._x_unit, self.z, point.certificate.ok)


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

    problem = cp.Problem(cp.Minimize(objective), [each for _, each in constraints])
    for settings in CLARABEL_SETTINGS if backend.name == "CLARABEL" else [{}]:
        status = replace(backend, options={**settings, **backend.options}).run(problem)
        if status != cp.SOLVER_ERROR:
            break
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
    units = " Extreme units can mislead it too, which standardize=True cures."
    if status.startswith("infeasible"):
        return (
            f"{solver} finds no point that meets all the constraints. Loosen or remove one." + units
        )
    if status.startswith("unbounded"):
        return (
            f"{solver} finds that the objective improves without limit. Check its sign, and "
            "look for a missing constraint, such as e >= 0." + units
        )
    return f"{solver} failed on this problem. Try standardize=True, or name another solver."
