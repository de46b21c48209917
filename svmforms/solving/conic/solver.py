"""Make a solver's answer to the standard form exact, by Newton's method.

Guess which constraints are active. Their KKT conditions are then equations,

    Px + q + Aᵀz = 0,    c(b − Ax) = 0,

which Newton's method solves to the last digits. A constraint whose multiplier comes out below 0
leaves the guess, and one that is broken joins it. OSQP calls this polishing (Stellato and others,
2020).
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import cvxpy as cp
import numpy as np
import scipy.sparse as sp
from scipy.optimize import linprog
from scipy.sparse.linalg import splu

from svmforms.errors import SVMFormsError
from svmforms.inputs.arrays import ROUNDING, Indices, Mask, Vector
from svmforms.results.certificate import TOLERANCE, Certificate
from svmforms.solving.backend import Backend
from svmforms.solving.conic.program import ConicProgram, certify, drift, equilibrate

# Sharpen a solver's answer by Newton's method on the KKT equations of its active constraints.

#: An answer with no greater error has all the digits that it can have.
EXACT = 1e-13

#: Beside its multipliers, a solver leaves an x this small only where it should be 0.
NEARLY_NOTHING = 1e-4

#: In units where the data are near 1, Newton's method has run away once it reaches this.
DIVERGED = 1e30


@dataclass(frozen=True)
class Iterate:
    """An answer to the standard form, with its certificate."""

    x: Vector
    z: Vector
    certificate: Certificate

    @property
    def error(self) -> float:
        """The worse of the gap and the residual."""
        return float(
            np.nan_to_num(np.max([self.certificate.gap, self.certificate.residual]), nan=np.inf)
        )


def polish(program: ConicProgram, x: Vector, z: Vector) -> Iterate:
    """Return the best answer found, which is the solver's own if nothing improves on it.

    Parameters
    ----------
    program : ConicProgram
        An equilibrated program.
    x, z : ndarray
        The solver's variables, and its multipliers.
    """
    with np.errstate(all="ignore"):  # A wrong guess may diverge. Its certificate rejects it.
        best = Iterate(x, z, certify(program, x, z))
        for damping, start in itertools.product((1e-9, 1e-13), _starts(program, x, z)):
            for point in _candidates(program, start, z, damping):
                if point.error < EXACT:
                    return point
                best = min(best, point, key=lambda each: each.error)
    return best


def _starts(program: ConicProgram, x: Vector, z: Vector) -> list[Vector]:
    """With no number in any constraint, the answer may be x = 0, where all of them are active."""
    is_tiny = np.abs(x).max() < NEARLY_NOTHING * np.abs(z).max(initial=0)
    return [x, np.zeros(len(x))] if is_tiny and not program.b.any() else [x]


def _candidates(program: ConicProgram, x: Vector, z: Vector, damping: float) -> Iterator[Iterate]:
    """Guess which constraints are active, in two ways if they differ, and follow each guess."""
    cones = program.cones
    s = program.b - program.A @ x
    apex = cones.at_apex(s, z)
    equation = cones.is_zero | apex
    inequality = (cones.owner == np.arange(len(s))) & ~equation
    # Each multiplier is weighed against the others on its variables, and its slack against x.
    beside = abs(program.A).sign().multiply(np.abs(z) @ abs(program.A)).tocsr()
    weight = np.maximum(beside.sum(axis=1) / np.maximum(np.diff(beside.indptr), 1), 1e-300)
    room = cones.condition(s) / (np.abs(x).max() or 1.0)
    active = equation | (inequality & ((z / weight > room) | (not x.any())))
    yield from _from_guess(program, x, z, active, apex, damping)

    # A loose constraint on a variable that cvxpy has added has nothing but rounding beside it.
    idle = active & inequality & (z <= room * np.abs(z).max(initial=0))
    if idle.any():
        yield from _from_guess(program, x, z, active & ~idle, apex, damping)


def _from_guess(
    program: ConicProgram, x: Vector, z: Vector, active: Mask, apex: Mask, damping: float
) -> Iterator[Iterate]:
    """Solve with these constraints active, and move those that break the guess."""
    cones = program.cones
    inequality = (cones.owner == np.arange(len(z))) & ~cones.is_zero & ~apex
    for _ in range(8):
        try:
            new_x, mu = _newton(program, x, np.where(active, z, 0.0), active, apex, damping)
        except RuntimeError:  # The equations of this guess are singular.
            return
        scale = max(np.abs(new_x).max(), np.abs(program.b).max(initial=0))
        scale = scale if x.any() else max(scale, np.abs(mu).max(initial=0))
        if not max(scale, np.abs(mu).max(initial=0)) < DIVERGED:
            return
        new_x[np.abs(new_x) <= ROUNDING * scale] = 0.0
        # Where a multiplier should be 0, the damped steps leave this much of it.
        mu[np.abs(mu) <= damping * ROUNDING * np.abs(mu).max(initial=0)] = 0.0
        s = program.b - program.A @ new_x
        negative = inequality & (mu < 0)
        new_z = np.where(negative, 0.0, mu) @ cones.derivatives(s, mu, apex)[0]
        yield Iterate(new_x, new_z, certify(program, new_x, new_z))

        broken = inequality & ~active & (cones.condition(s) < -ROUNDING * scale)
        if not (negative | broken).any():
            return
        active = (active & ~negative) | broken


def _newton(
    program: ConicProgram, x: Vector, mu: Vector, active: Mask, apex: Mask, damping: float
) -> tuple[Vector, Vector]:
    """Solve Px + q + Aᵀz = 0 and c(s) = 0 on the active constraints, where z = μᵀ∇c.

    Damping each step, not the equations, leaves the answer exact. Where many answers exist, it
    finds one near the start.
    """
    P, A, cones = program.P, program.A, program.cones
    rows = np.flatnonzero(active)
    shift = sp.diags_array(np.repeat([damping, -damping], [len(x), len(rows)]))
    factors, last = None, np.inf
    for _ in range(20):
        s = program.b - A @ x
        if factors is None or not cones.is_linear.all():
            jacobian, hessian = cones.derivatives(s, mu, apex)
            G = jacobian[rows] @ A
            system = sp.block_array([[P + A.T @ hessian @ A, G.T], [G, None]]) + shift
            factors = splu(sp.csc_matrix(system))
        wanted = np.concatenate(
            [-(P @ x + program.q + mu[rows] @ G), np.where(apex, s, cones.condition(s))[rows]]
        )
        step = factors.solve(wanted)
        x, mu = x + step[: len(x)], mu.copy()
        mu[rows] += step[len(x) :]
        length = np.abs(step).max()
        if not length < 0.9 * last:
            break
        last = length
    return x, mu


# The steps from the standard form to its certified answer.

TIGHT = {"tol_gap_abs": 1e-12, "tol_gap_rel": 1e-12, "tol_feas": 1e-12, "accept_unknown": True}
#: The second is for a singular Gram matrix among the constraints, on which the first breaks down.
CLARABEL_SETTINGS = [TIGHT, TIGHT | {"static_regularization_constant": 1e-6}]

#: A value this large is no answer, but a solver's way of giving up.
ABSURD = 1e100


#: How far rounding may let the penalised variables move, relatively.
MOST_DRIFT = 1e-6

FAINT_PENALTY = "the penalty is too faint, beside the loss, to be told from rounding"


class NoSolution(SVMFormsError):
    """The solver found the problem infeasible or unbounded, or failed."""

    infeasible = False


class ConicSolution:
    """A certified answer to a standard form, in units where its numbers are near 1.

    The polish starts from the solver's answer to the problem as it was shown. If that leads to no
    exact answer, the solver gets the rescaled problem.
    """

    def __init__(
        self, program: ConicProgram, start: tuple[Vector, Vector] | None, backend: Backend
    ) -> None:
        self._scaled, self._x_unit, self._z_unit = equilibrate(program)
        first = None
        if start is not None and all(np.all(np.abs(each) < ABSURD) for each in start):
            first = polish(self._scaled, start[0] / self._x_unit, start[1] / self._z_unit)
        if first is not None and first.error < EXACT:
            self._point = first
        else:
            self._point = self._best_of_more_runs(first, backend)
        #: Whether the answer is the start, polished.
        self.used_start = self._point is first

    @property
    def certificate(self) -> Certificate:
        """The evidence for the answer."""
        return self._point.certificate

    @property
    def x(self) -> Vector:
        """The variables of the standard form."""
        return self._point.x * self._x_unit + 0.0

    @property
    def z(self) -> Vector:
        """The multipliers of the standard form."""
        return self._point.z * self._z_unit

    def doubt_about_the_penalty(self, columns: Indices | slice, is_straight: bool = False) -> str:
        """Object if rounding could hide the penalty on these variables, the only curved term.

        A loss that `is_straight` in places, as Huber's is, does not count as curved.
        """
        x, program = self._point.x, self._scaled
        has_more = np.delete(program.P.diagonal(), columns).any() or len(program.cones.exponential)
        if (
            x.any()
            and (is_straight or not has_more)
            and drift(program, x, self._point.z).max() > MOST_DRIFT * abs(x).max()
        ):
            return FAINT_PENALTY
        return ""

    def centre(self, column: int, fixed: Indices) -> float:
        """Move a variable to the middle of its optimal values. Return how far it could go."""
        x, z = self._point.x, self._point.z
        moves = free_moves(self._scaled, x, z, column, fixed) if self.certificate.ok else None
        if moves is None:
            return 0.0
        middle = x + (moves[0] + moves[1]) / 2
        point = Iterate(middle, z, certify(self._scaled, middle, z))
        if not point.certificate.ok:
            return 0.0
        self._point = point
        return float(((moves[1] - moves[0]) * self._x_unit)[column] / 2)

    def _best_of_more_runs(self, first: Iterate | None, backend: Backend) -> Iterate:
        try:
            point = polish(self._scaled, *_run(self._scaled, backend))
        except NoSolution:
            if first is None or not first.certificate.ok:
                raise
            return first
        if not point.certificate.ok:
            point = min(point, _second_try(self._scaled, point, backend), key=lambda p: p.error)
        return point if first is None or point.error < first.error / 10 else first


def _second_try(program: ConicProgram, first: Iterate, backend: Backend) -> Iterate:
    """Solve again with the objective scaled to about 1, where a solver's tolerances bite."""
    size = abs(first.x @ program.P @ first.x) / 2 + abs(program.q @ first.x)
    if not 1 / DIVERGED < size < DIVERGED:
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
    if status == cp.SOLVER_ERROR or not all(
        value is not None and np.all(np.abs(value) < ABSURD) for value in values
    ):
        error = NoSolution(_explain(status, backend.name))
        error.infeasible = status.startswith("infeasible")
        raise error
    z = np.zeros(len(program.b))
    for rows, constraint in constraints:
        parts = [np.reshape(part.value, (len(rows), -1)) for part in constraint.dual_variables]
        z[rows] = np.hstack(parts).reshape(rows.shape)
    return np.asarray(x.value, dtype=float), z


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


# The range of one variable over all the optimal answers.

#: Beside the largest multiplier, one this small is what rounding leaves of 0.
NO_MULTIPLIER = 1e-13


def free_moves(
    program: ConicProgram, x: Vector, z: Vector, column: int, fixed: Indices
) -> list[Vector] | None:
    """Return the moves of x that take one coordinate to its least and its greatest optimum.

    x stays optimal while Px is unchanged, every constraint holds, and those with a multiplier
    stay tight. That is a linear program. None means that the coordinate has no bounded room.
    """
    cones = program.cones
    tight = cones.is_zero | ~cones.is_linear | (z > NO_MULTIPLIER * np.abs(z).max(initial=0))
    unchanged = sp.vstack([program.A[tight], program.P[program.P.diagonal() > 0]])
    room = np.maximum(program.b - program.A @ x, 0)[~tight]
    bounds = np.tile([-np.inf, np.inf], (len(x), 1))
    bounds[fixed] = 0.0
    limits = {"A_ub": program.A[~tight], "b_ub": room, "bounds": bounds}
    return _extremes(column, unchanged, limits, np.abs(x).max())


def _extremes(
    place: int, unchanged: sp.sparray, limits: dict[str, Any], size: float
) -> list[Vector] | None:
    rows, count = unchanged.shape
    aim = (np.arange(count) == place).astype(float)
    moves = []
    for sense in (1, -1):
        result = linprog(sense * aim, A_eq=unchanged, b_eq=np.zeros(rows), **limits)
        if not result.success:
            return None
        moves.append(result.x)
    return moves if moves[1][place] - moves[0][place] > TOLERANCE * size else None
