"""The standard form to which cvxpy reduces every convex problem."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import cvxpy as cp
import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import ArpackNoConvergence

from svmforms.errors import InputError, NotConvexError
from svmforms.inputs.arrays import Indices, Vector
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
        vouch_for_semidefinite_matrices(problem)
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
        # cvxpy replaces a variable that has attributes. The stand-in keeps its id or its name.
        ids = [variable.id for variable in self.problem.variables() if variable.name() == name]
        for variable in self._layout.variables:
            if variable.id in ids or variable.name() == name:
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


def nodes_of(problem: cp.Problem) -> Iterator[Any]:
    """Yield the objective, the constraints and every expression within them."""
    pending = [problem.objective, *problem.constraints]
    while pending:
        node = pending.pop()
        yield node
        pending += node.args


def vouch_for_semidefinite_matrices(problem: cp.Problem) -> None:
    """Mark each quadratic form that is convex but for rounding, which cvxpy's own test refuses."""
    for node in nodes_of(problem):
        if type(node).__name__ == "QuadForm" and isinstance(node.args[1], cp.Constant):
            values = np.linalg.eigvalsh(sp.csr_array(node.args[1].value).toarray())
            if values[0] >= -1e-10 * values[-1]:
                node.args[1] = cp.psd_wrap(node.args[1])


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
        if not _follows_the_rules(part):
            raise NotConvexError(
                f"{name} is not convex by cvxpy's rules. Minimise a convex function or maximise "
                "a concave one, subject to convex <= concave and affine == affine. For example, "
                "relax norm(beta) == 1 to <= 1, and give a product of variables a variable of "
                "its own."
            )


def _follows_the_rules(part: Any) -> bool:
    try:
        return part.is_dcp()
    except ArpackNoConvergence:  # on a matrix that is not positive semidefinite
        return False
