"""The one place where a numerical solver is called."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import cvxpy as cp
from threadpoolctl import ThreadpoolController

from svmforms.errors import InputError

CVXPY, STRUCTURED = "cvxpy", "structured"

#: For work over many fits: the structured method wherever the problem allows it.
FASTEST = "fastest"

_pools = cache(ThreadpoolController)


@dataclass(frozen=True)
class Backend:
    """A method; and for cvxpy's, a solver that it can call and its options."""

    # Left to itself, cvxpy gives a quadratic program to OSQP, which is far less accurate.
    name: str = "CLARABEL"
    options: Mapping[str, Any] = field(default_factory=dict)
    method: str = CVXPY

    @classmethod
    def named(cls, method: str, solver: str | None, options: Mapping[str, Any]) -> Backend:
        """Check the user's choice of method and solver. A solver or an option implies cvxpy."""
        if method not in ("auto", CVXPY, STRUCTURED):
            raise InputError(
                f"method={method!r} is unknown. Choose 'auto', 'cvxpy' or 'structured'."
            )
        if solver is None and not options:
            return cls(method=method)
        if method == STRUCTURED:
            raise InputError(
                "method='structured' takes no solver and no options. "
                "Leave them out, or choose method='cvxpy'."
            )
        if solver is None:
            return cls(options=options)
        if str(solver).upper() not in cp.installed_solvers():
            raise InputError(
                f"The solver {solver!r} is not installed. "
                f"Choose one of {', '.join(cp.installed_solvers())}."
            )
        return cls(str(solver).upper(), options)

    def threads(self) -> AbstractContextManager[Any]:
        """Hold BLAS to one thread for the structured method.

        Its matrices are small, and numpy's and scipy's two pools of threads fight over the cores.
        """
        return _pools().limit(limits=1, user_api="blas") if self.method != CVXPY else nullcontext()

    def run(self, problem: cp.Problem) -> str:
        """Solve the problem and return its status, which is a hint and proves nothing."""
        try:
            with warnings.catch_warnings():
                # The certificate judges accuracy, after the polish.
                warnings.simplefilter("ignore")
                problem.solve(solver=self.name, **self.options)
        except cp.SolverError as error:
            if "failed" not in str(error):  # It never started.
                raise InputError(
                    f"The solver {self.name} cannot solve this kind of problem. "
                    "Leave out solver= to use Clarabel."
                ) from error
            return cp.SOLVER_ERROR
        except (TypeError, ValueError) as error:
            if self.options:
                raise InputError(
                    f"The solver {self.name} refused the options {dict(self.options)}: {error} "
                    "Correct them or leave them out."
                ) from error
            return cp.SOLVER_ERROR
        return problem.status
