"""The one place where a numerical solver is called."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import cvxpy as cp

from svmforms.errors import InputError


@dataclass(frozen=True)
class Backend:
    """A solver that cvxpy can call, and its options."""

    # Left to itself, cvxpy gives a quadratic program to OSQP, which is far less accurate.
    name: str = "CLARABEL"
    options: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def named(cls, solver: str | None, options: Mapping[str, Any]) -> Backend:
        """Check the user's choice of solver."""
        if solver is None:
            return cls(options=options)
        if str(solver).upper() not in cp.installed_solvers():
            raise InputError(
                f"The solver {solver!r} is not installed. "
                f"Choose one of {', '.join(cp.installed_solvers())}."
            )
        return cls(str(solver).upper(), options)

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
