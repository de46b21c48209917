"""The standard form to which cvxpy reduces every convex problem."""

from __future__ import annotations

from dataclasses import dataclass, replace
from types import SimpleNamespace

import cvxpy as cp
import numpy as np
import scipy.sparse as sp

from svmforms.arrays import Indices, Vector
from svmforms.errors import InputError, NotConvexError
from svmforms.solving.general.cones import Cones


@dataclass(frozen=True)
class ConicProgram:
    """Minimise ½xᵀPx + qᵀx, where s = b − Ax lies in the cones. The multiplier of s is z."""

    P: sp.csr_array
    q: Vector
    A: sp.csr_array
    b: Vector
    cones: Cones


class Translation:
    """A cvxpy problem in the standard form, and the way back to its own variables."""

    def __init__(self, problem: cp.Problem) -> None:
        _require_convex(problem)
        self.problem = problem
        try:
            data, self._chain, self._inverse = problem.get_problem_data(
                cp.CLARABEL, ignore_dpp=True, solver_opts={}
            )
        except (ValueError, cp.error.ParameterError) as error:
            raise InputError(f"cvxpy cannot read this problem: {error}") from error
        dims, size = data["dims"], len(data["c"])
        cones = Cones.laid_out(dims.zero, dims.nonneg, dims.soc, dims.exp)
        if len(cones.owner) != len(data["b"]):
            raise InputError(
                "This problem has a semidefinite or power cone, which svmforms cannot certify. "
                "Solve it with cvxpy alone: form.problem.solve()."
            )
        P = sp.csr_array(data.get("P", sp.csr_array((size, size))))
        A = sp.csr_array(data["A"])
        A.eliminate_zeros()
        if not np.isfinite(data["b"]).all():
            raise InputError("This problem has an infinite bound. Leave that constraint out.")
        self.program = ConicProgram(P, data["c"], A, data["b"], cones)
        self._layout = data["param_prob"]

    def columns(self, name: str) -> Indices:
        """Return where the variable of this name sits in x."""
        for variable in self._layout.variables:
            if variable.name() == name:
                return self._layout.var_id_to_col[variable.id] + np.arange(variable.size)
        return np.arange(0)

    def load(self, x: Vector, z: Vector, certified: bool) -> None:
        """Put an answer into the problem's variables and multipliers."""
        value = x @ self.program.P @ x / 2 + self.program.q @ x
        result = SimpleNamespace(
            x=x, z=z, obj_val=value, solve_time=0.0, iterations=0,
            status="Solved" if certified else "AlmostSolved",
        )  # fmt: skip
        self.problem.unpack(self._chain.invert(result, self._inverse))


def _require_convex(problem: cp.Problem) -> None:
    if problem.is_mixed_integer():
        raise NotConvexError(
            "Integer and boolean variables make a problem non-convex, so no multipliers can "
            "certify it. Relax them, or solve it with cvxpy alone: form.problem.solve()."
        )
    parts = {"The objective": problem.objective}
    for position, constraint in enumerate(problem.constraints):
        label = f" ({constraint.label!r})" if constraint.label else ""
        parts[f"The constraint problem.constraints[{position}]{label}"] = constraint
    for name, part in parts.items():
        if not part.is_dcp():
            raise NotConvexError(
                f"{name} is not convex by cvxpy's rules. Minimise a convex function or maximise "
                "a concave one, subject to convex <= concave and affine == affine. For example, "
                "relax norm(beta) == 1 to <= 1, and give a product of variables a variable of "
                "its own."
            )


def equilibrate(program: ConicProgram) -> tuple[ConicProgram, Vector, Vector]:
    """Rescale rows, columns and objective. Return the program and the units of x and of z.

    The entries of each row and column of [A b] get a geometric mean near 1, which undoes any
    change of units. A cone's rows share one factor, so that it stays the same cone.
    """
    entries = sp.hstack([program.A, sp.csr_array(program.b[:, None])]).tocoo()
    owner = program.cones.owner
    cone, column, size = owner[entries.row], entries.col, np.log2(np.abs(entries.data))
    row_shift, column_shift = np.zeros(len(owner)), np.zeros(entries.shape[1])
    for _ in range(30):
        column_shift = -_group_mean(size + row_shift[cone], column, len(column_shift))
        row_shift = -_group_mean(size + column_shift[column], cone, len(row_shift))
    rows = np.exp2(np.round(row_shift[owner] + column_shift[-1]))
    columns = np.exp2(np.round(column_shift[:-1] - column_shift[-1]))

    R, D = sp.diags_array(rows), sp.diags_array(columns)
    P, q = sp.csr_array(D @ program.P @ D), program.q * columns
    sizes = np.concatenate([P.diagonal(), np.abs(q)])
    sizes = np.log2(sizes[sizes > 0])
    unit = np.exp2(np.round((sizes.min() + sizes.max()) / 2)) if len(sizes) else 1.0
    A = sp.csr_array(R @ program.A @ D)
    return replace(program, P=P / unit, q=q / unit, A=A, b=program.b * rows), columns, rows * unit


def _group_mean(values: Vector, group: Indices, count: int) -> Vector:
    members = np.maximum(np.bincount(group, minlength=count), 1)
    return np.bincount(group, values, minlength=count) / members
