"""Reduce whatever a student's function returns to plain arrays and text."""

from __future__ import annotations

import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import cvxpy as cp
import numpy as np
import scipy.sparse

from svmforms.builder.formulation import Formulation
from svmforms.inputs.arrays import Matrix, Vector
from svmforms.reading.atoms import nodes_of
from svmforms.results.fit import Fit
from svmforms.solving.backend import Backend
from svmforms.solving.handover import vouch_for_semidefinite_matrices

MOST_ARRAYS, MOST_ENTRIES, MOST_CHARACTERS = 300, 500, 1000

#: The statuses that end a question at once. Each is also the name of a mistake.
FAILURES = ("forbidden-import", "missing-function", "timed-out", "not-convex", "raised")
NO_SOLUTION = ("infeasible", "unbounded", "empty", "nothing")


@dataclass(frozen=True)
class Answer:
    """What one call gave. It is safe to send between processes as JSON."""

    status: str = "ok"  # or one of FAILURES or NO_SOLUTION
    message: str = ""
    arrays: list[tuple[str, Vector]] = field(default_factory=list)  # with any names they had
    from_problem: bool = False
    has_square: bool = False  # whether the problem has an n × n expression

    def to_json(self) -> dict[str, Any]:
        """Return plain lists and text."""
        return vars(self) | {"arrays": [[name, values.tolist()] for name, values in self.arrays]}

    @classmethod
    def from_json(cls, sent: Any) -> Answer:
        """Read what an untrusted process sent. Anything malformed raises an error."""
        arrays = [
            (str(name), np.array(values, dtype=float).ravel()) for name, values in sent["arrays"]
        ]
        if sent["status"] not in ("ok", *FAILURES, *NO_SOLUTION) or len(arrays) > MOST_ARRAYS:
            raise ValueError("not an answer")
        message = str(sent["message"])[:MOST_CHARACTERS].encode(errors="replace").decode()
        return cls(
            sent["status"], message, arrays, bool(sent["from_problem"]), bool(sent["has_square"])
        )


def read_answer(result: object, X: Matrix, dual: bool) -> Answer:
    """Solve any problem in the result, and collect the numbers."""
    if isinstance(result, Mapping):
        parts = [(str(name), part) for name, part in result.items()]
    elif isinstance(result, tuple | list) and not _is_flat(result, X):
        names = getattr(result, "_fields", [""] * len(result))
        parts = list(zip(names, result, strict=True))
    else:
        parts = [("", result)]
    parts = [
        (name, part.problem if isinstance(part, Formulation) else part) for name, part in parts
    ]

    problem = next((part for _, part in parts if isinstance(part, cp.Problem)), None)
    has_square = problem is not None and _has_square(problem, len(X))
    # Beside a problem, numbers are the student's own result, and it is those that count.
    own = [
        array
        for name, part in parts
        if not _is_symbolic(part)
        for array in _arrays(name, part, X, dual)
    ]
    if problem is not None and not any(len(values) > 1 for _, values in own):
        vouch_for_semidefinite_matrices(problem)
        if not problem.is_dcp():
            return Answer("not-convex", "The problem does not follow cvxpy's rules for convexity.")
        if Backend().run(problem) == cp.SOLVER_ERROR:  # as on a right problem with no interior
            problem.solve(solver=cp.SCS, eps=1e-8)
        if problem.status not in cp.settings.SOLUTION_PRESENT:
            status = "unbounded" if problem.status.startswith("unbounded") else "infeasible"
            return Answer(status, f"The problem is {status}.", [], True, has_square)
        variables = sorted(problem.variables(), key=lambda variable: variable.id)
        parts = [*parts, *((variable.name(), variable) for variable in variables)]

    arrays = [array for name, part in parts for array in _arrays(name, part, X, dual)]
    if not arrays and any(part is None or _is_symbolic(part) for _, part in parts):
        message = "It returned None, as cvxpy does for a problem with no solution."
        return Answer("nothing" if result is None else "empty", message)
    kept = [(name, values) for name, values in arrays if len(values) <= MOST_ENTRIES]
    return Answer("ok", "", kept[:MOST_ARRAYS], problem is not None, has_square)


def _arrays(
    name: str, part: Any, X: Matrix, dual: bool, depth: int = 0
) -> list[tuple[str, Vector]]:
    if isinstance(part, cp.Expression):
        part = part.value
    if part is None or isinstance(part, str | bytes | bool | cp.Problem):
        return []
    if isinstance(part, Fit):
        return [
            ("beta0", np.array([part.beta0])),
            ("alpha", part.alpha) if dual else ("beta", part.beta),
        ]
    if hasattr(part, "fit") or hasattr(part, "decision_function") or hasattr(part, "predict"):
        fitted = _from_estimator(part, X, dual)
        if fitted:
            return fitted
    if hasattr(part, "select_dtypes"):  # a DataFrame, perhaps with a column of names
        return [
            (str(key), np.array(column, float))
            for key, column in part.select_dtypes("number").items()
        ]
    try:
        values = part.toarray() if scipy.sparse.issparse(part) else np.asarray(part)
        if values.dtype.kind in "iuf":
            return [(name, values.astype(float).ravel())]
    except ValueError:
        pass  # a ragged list, whose members are looked at below
    if isinstance(part, tuple | list):
        members = [(name, member) for member in part]
    else:
        members = list(
            (part if isinstance(part, Mapping) else getattr(part, "__dict__", {})).items()
        )
    if depth >= 2:
        return []
    return [
        each for key, member in members for each in _arrays(str(key), member, X, dual, depth + 1)
    ]


def _from_estimator(model: Any, X: Matrix, dual: bool) -> list[tuple[str, Vector]]:
    if dual:
        if hasattr(model, "steps"):  # a pipeline
            _name, model = model.steps[-1]
        elif hasattr(model, "best_estimator_"):  # a grid search
            model = model.best_estimator_
        if not hasattr(model, "dual_coef_"):
            return []
        signed = np.zeros(len(X))
        signed[model.support_] = np.ravel(model.dual_coef_)
        return [("dual_coef_", signed), ("intercept_", np.ravel(model.intercept_))]
    is_classifier = hasattr(model, "decision_function")
    if not (is_classifier or hasattr(model, "coef_")) and not hasattr(model, "steps"):
        return []  # Its predict may give only signs, so its attributes are read instead.
    # A linear f is known from its values at the origin and one step along each axis.
    probes = np.vstack([np.zeros(X.shape[1]), np.eye(X.shape[1])])
    f = np.ravel((model.decision_function if is_classifier else model.predict)(probes)).astype(
        float
    )
    return [("intercept_", f[:1]), ("coef_", f[1:] - f[0])]


def _is_symbolic(part: object) -> bool:
    return isinstance(part, cp.Problem | cp.Expression)


def _is_flat(result: Sequence[object], X: Matrix) -> bool:
    return len(result) >= X.shape[1] and all(isinstance(entry, numbers.Real) for entry in result)


def _has_square(problem: cp.Problem, n: int) -> bool:
    return any(
        getattr(node, "shape", None) == (n, n) and node.variables() for node in nodes_of(problem)
    )
