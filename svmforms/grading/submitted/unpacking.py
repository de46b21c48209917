"""Reduce whatever a student's function returns to plain arrays."""

from __future__ import annotations

import contextlib
import inspect
import itertools
import numbers
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import cvxpy as cp
import numpy as np
import scipy.sparse

from svmforms.builder.formulation import Formulation
from svmforms.builder.run import broadcasts
from svmforms.grading.submitted import answers
from svmforms.grading.submitted.answers import MOST_PIECES, Answer, Call, Piece, Rules, probes
from svmforms.grading.submitted.own_code import explain, is_students
from svmforms.inputs.arrays import Indices, Matrix, Vector
from svmforms.reading import atoms
from svmforms.results.fit import Fit
from svmforms.solving.backend import Backend, vouch_for_semidefinite_matrices

#: What a model does is what these methods give, or what it gives if it is a function itself.
METHODS = ("decision_function", "predict")
#: A model's boundary is found on this many more segments than it has features, by halving each.
SEGMENTS, HALVINGS = 8, 16
#: If it gives all the points one class, it is tried this many times further from their mean.
FURTHER_OUT = 6
#: How far to look inside containers and objects.
DEEPEST = 2
#: An array may have this many entries beside the few for each point that an answer needs.
SPARE_ENTRIES = 500

NOT_A_PROBLEM = "This question asks for the cvxpy problem itself. End with return cp.Problem(...)."


class Part(NamedTuple):
    """Something that was returned, or that is inside it."""

    name: str
    content: Any
    is_named: bool = True


def read_answer(result: object, call: Call, rules: Rules) -> Answer:
    """Solve any problem in the result, try any model in it, and collect the numbers."""
    X = call.X
    parts = _parts(result, X)
    problem = next((p.content for p in parts if isinstance(p.content, cp.Problem)), None)
    if rules.wants_problem:
        if problem is None:
            return Answer("ok", NOT_A_PROBLEM)
        answer = solved(problem, call)
        held = restricted(problem, call, rules.is_dual) if answer.pieces else []
        return replace(answer, restricted=held)

    # A model may work out its intercept only when it is first used.
    tried, faults = list[Piece](), list[str]()
    for part in parts:
        found = list(_behaviour(part.content, X))
        failed = [name for name in METHODS if all(each.name != name for each in found)]
        tried += found
        faults += _faults_of_methods(part.content, failed, X)
    behaviour, labelled = ([each for each in tried if each.is_whole == k] for k in (False, True))
    # Beside a problem, numbers are the student's own result, and it is those that count.
    own = _pieces([part for part in parts if not _is_symbolic(part.content)], X)
    if problem is not None and not tried and all(len(each.values) == 1 for each in own):
        answer = solved(problem, call)
        return answer if answer.status != "ok" else replace(answer, pieces=own + answer.pieces)

    pieces = _pieces(parts, X)
    has_none = any(part.content is None or _is_symbolic(part.content) for part in parts)
    if has_none and not tried and not pieces:
        if result is None:
            return Answer("nothing", "It returned None. Does it end with return?")
        return Answer("empty", "It returned None, which is a variable's value until it is solved.")
    answer = Answer("ok", "", pieces, problem is not None, behaviour, labelled=labelled)
    if faults:
        return replace(answer, message=faults[0], clues=frozenset([answers.BROKEN_MODEL]))
    return answer


def _parts(result: Any, X: Matrix) -> list[Part]:
    is_flat = isinstance(result, tuple | list) and len(result) >= X.shape[1]
    is_flat = is_flat and all(isinstance(entry, numbers.Real) for entry in result)
    if isinstance(result, Mapping) and not _is_by_row(result):
        parts = [Part(str(name), content) for name, content in result.items()]
    elif isinstance(result, tuple) and hasattr(result, "_fields") and not is_flat:
        parts = [Part(*pair) for pair in zip(result._fields, result, strict=True)]
    elif isinstance(result, tuple | list) and not is_flat:
        parts = [Part(f"value {k}", each, False) for k, each in enumerate(result, start=1)]
    else:
        parts = [Part("the result", result, False)]
    return [
        part._replace(content=part.content.problem)
        if isinstance(part.content, Formulation)
        else part
        for part in parts
    ]


def _pieces(parts: list[Part], X: Matrix) -> list[Piece]:
    """Return the arrays. One that has only the support vectors comes again, with all the rows."""
    n, p = X.shape
    arrays = [each for part in parts for each in _arrays(part, 0)]
    subsets = [rows for each in arrays if (rows := _subset(each.content, X)) is not None]
    pieces = []
    for name, values, is_named in arrays:
        if values.dtype == bool or not 0 < values.size <= 3 * n + 10 * p + SPARE_ENTRIES:
            continue
        if values.dtype.kind == "f" and (
            np.array_equal(values, X) or _subset(values, X) is not None
        ):
            continue  # The points themselves are no answer.
        piece = Piece(name, values.astype(float).ravel(), is_named, values.dtype.kind != "f")
        pieces.append(piece)
        for rows in subsets:
            if 1 < len(rows) == values.size < n and not piece.is_whole:
                whole = np.bincount(rows, piece.values, n).astype(float)
                pieces.append(piece._replace(values=whole))
    return pieces[:MOST_PIECES]


def _arrays(part: Part, depth: int) -> Iterator[Part]:
    content: Any = part.content.value if isinstance(part.content, cp.Expression) else part.content
    if content is None or isinstance(content, str | bytes | bool | type | cp.Problem):
        return
    if not hasattr(content, "select_dtypes"):
        with contextlib.suppress(ValueError, TypeError, RuntimeError):  # as from a ragged list
            values = content.toarray() if scipy.sparse.issparse(content) else np.asarray(content)
            if values.dtype.kind in "biuf":
                yield part._replace(content=values)
                return
    if depth < DEEPEST:
        for member in _members(part._replace(content=content)):
            yield from _arrays(member, depth + 1)


def _members(part: Part) -> list[Part]:
    content = part.content
    if hasattr(content, "steps") and hasattr(content, "named_steps"):  # a pipeline
        content = content.steps[-1][1]
    content = getattr(content, "best_estimator_", content)  # a grid search
    if isinstance(content, Mapping) and _is_by_row(content):
        content = [np.array(list(content)), np.array(list(content.values()))]
    if isinstance(content, tuple | list):
        return [part._replace(content=each) for each in content]
    if hasattr(content, "select_dtypes"):  # a DataFrame, perhaps with a column of names
        members = dict(content.select_dtypes("number").items())
    elif isinstance(content, Fit):
        members = {name: getattr(content, name, None) for name in ("alpha", "beta", "beta0")}
        members = members if members["beta0"] is not None else dict(content.variables)
    elif hasattr(content, "get_params"):  # An estimator's private intercept has the other sign.
        members = {name: value for name, value in _attributes(content).items() if name[0] != "_"}
    else:
        members = dict(content) if isinstance(content, Mapping) else _attributes(content)
    return [Part(str(name), value) for name, value in members.items()]


def _attributes(model: object) -> dict[str, Any]:
    """Return what an object keeps, and the properties that the student wrote. SVC's β is one."""
    found = dict(getattr(model, "__dict__", {}))
    for name, member in inspect.getmembers_static(type(model)):
        code = getattr(member.fget, "__code__", None) if isinstance(member, property) else None
        is_a_slot = name in getattr(model, "__slots__", ())
        if is_a_slot or name == "coef_" or (code and is_students(code.co_filename)):
            with contextlib.suppress(Exception):  # It may have no value in this model.
                found[name] = getattr(model, name)
    return found


def _subset(values: np.ndarray, X: Matrix) -> Indices | None:
    """Return the rows that this array picks out: as a mask, by their numbers, or as copies."""
    n, p = X.shape
    if values.dtype == bool:
        return np.flatnonzero(values) if values.size == n else None
    if values.dtype.kind != "f":
        rows = values.ravel()
        are_rows = 0 < len(set(rows)) == len(rows) and rows.min() >= 0 and rows.max() < n
        return rows.astype(np.intp) if are_rows else None
    if values.ndim != 2 or values.shape[1] != p or not 0 < len(values) < n:
        return None
    found: list[int] = []
    for row in values:  # Of two equal rows, the second copy stands for the second.
        found += [int(k) for k in np.flatnonzero((row == X).all(axis=1)) if k not in found][:1]
    return np.array(found) if len(found) == len(values) else None


def _behaviour(model: Any, X: Matrix) -> Iterator[Piece]:
    """Try a model's methods. Classes come as a whole piece, in which each follows its row."""
    if isinstance(model, type) or _is_symbolic(model):
        return
    methods = {name: getattr(model, name, None) for name in METHODS} | {"function": model}
    rows = probes(X)
    for name, method in methods.items():
        with contextlib.suppress(Exception):  # It may want other arguments, or a Gram matrix.
            values = _tried(method, rows)
            if len(values) == len(rows) and _is_whole(values):
                table = np.column_stack([rows, values]), *_at_the_boundary(method, X)
                yield Piece(name, np.vstack(table).ravel(), is_whole=True)
            else:
                yield Piece(name, values)


def _faults_of_methods(model: Any, names: list[str], X: Matrix) -> Iterator[str]:
    """Yield the faults in these methods that no other kind of argument would cure."""
    if isinstance(model, type):
        return
    for name in names:
        if not inspect.ismethod(method := getattr(model, name, None)):
            continue
        try:
            if all(len(method(rows.copy())) == len(X) for rows in (probes(X), X[1:])):
                yield f"Its model's {name} gives {len(X)} values, however many rows it gets."
        except Exception as error:
            is_its_own = isinstance(error, AttributeError) and error.obj is model
            if is_its_own or isinstance(error, NameError):
                yield f"Its model's {name} raised {explain(error)}"


def _tried(method: Any, rows: Matrix) -> Vector:
    result = method(rows.copy())
    result = list(result.values()) if isinstance(result, Mapping) else result
    values = np.asarray(result[0] if isinstance(result, tuple) else result, float)
    if sorted(values.shape) == [2, len(rows)]:  # The classes may have scores beside them.
        classes = [each for each in (values if len(values) == 2 else values.T) if _is_whole(each)]
        values = classes[0] if len(classes) == 1 else values
    values = values.ravel()
    if not values.size or values.size % len(rows) or not np.isfinite(values).all():
        raise ValueError("not a number for each row")
    return values


def _at_the_boundary(predict: Any, X: Matrix) -> list[Matrix]:
    """Return rows that lie just either side of a model's boundary, each followed by its class."""
    for rows in X, X + FURTHER_OUT * (X - X.mean(axis=0)):
        if np.ptp(labels := _tried(predict, rows)):
            break
    else:
        return []
    chosen = np.arange(SEGMENTS + X.shape[1]) % len(X)
    rivals = [np.flatnonzero(labels != labels[k]) for k in chosen]
    inside = np.column_stack([rows, labels])[chosen]
    outside = np.column_stack([rows, labels])[
        [each[k % len(each)] for k, each in enumerate(rivals)]
    ]
    for _ in range(HALVINGS):
        middle = (inside + outside) / 2
        middle[:, -1] = _tried(predict, middle[:, :-1])
        is_inside = middle[:, -1:] == inside[:, -1:]
        inside, outside = np.where(is_inside, middle, inside), np.where(is_inside, outside, middle)
    return [inside, outside]


def _is_whole(values: Vector) -> bool:
    return bool(np.all(values % 1 == 0))


def _is_by_row(content: Mapping[Any, Any]) -> bool:
    """Say whether it has a number for some rows, as {3: 0.5, 8: 0.2} does."""
    are_rows = all(isinstance(key, numbers.Integral) for key in content)
    return are_rows and all(isinstance(value, numbers.Real) for value in content.values())


def _is_symbolic(content: object) -> bool:
    return isinstance(content, cp.Problem | cp.Expression)


# Solve a student's cvxpy problem, and notice what it is made of.

NOT_CONVEX = Answer("not-convex", "The problem does not follow cvxpy's rules for convexity.")

#: To tell a problem from another with the same answer, it is solved again with these entries
#: held at 0: of α, and of β.
HELD_POINTS, HELD_FEATURES = slice(None, None, 5), slice(0, 1)
MOST_WAYS = 8


def solved(problem: cp.Problem, call: Call) -> Answer:
    """Solve the problem, and return its variables in the order in which they were made."""
    vouch_for_semidefinite_matrices(problem)
    if not problem.is_dcp():
        return NOT_CONVEX
    if Backend().run(problem) == cp.SOLVER_ERROR:  # as on a right problem with no interior
        problem.solve(solver=cp.SCS, eps=1e-8)
    clues = clues_in(problem, call)
    if problem.status not in cp.settings.SOLUTION_PRESENT:
        status = "unbounded" if problem.status.startswith("unbounded") else "infeasible"
        return Answer(status, f"The problem is {status}.", from_problem=True, clues=clues)
    pieces = [
        Piece(
            each.name() if is_named else f"variable {k}",
            np.array(each.value, float).ravel(),
            is_named,
        )
        for k, each in enumerate(in_order(problem), start=1)
        for is_named in [atoms.has_name(each)]
    ]
    return Answer("ok", "", pieces, from_problem=True, clues=clues)


def restricted(problem: cp.Problem, call: Call, is_dual: bool) -> list[list[Piece]]:
    """Solve it again with part of the answer held at 0, for each guess at where the answer is."""
    found = []
    for held in itertools.islice(_ways_to_hold(problem, call.X, is_dual), MOST_WAYS):
        constraints = [*problem.constraints, *(each == 0 for each in held)]
        found.append(solved(cp.Problem(problem.objective, constraints), call).pieces)
    return found


def clues_in(problem: cp.Problem, call: Call) -> frozenset[str]:
    """Return the signs of those mistakes that leave no answer to go by."""
    return frozenset(_clues(problem, call.X, call.y))


def _clues(problem: cp.Problem, X: Matrix, y: Vector | None) -> Iterator[str]:
    if problem.status in cp.settings.INACCURATE:
        yield answers.INEXACT
    elif problem.status is not None:
        yield answers.SOLVED
    if y is None:
        return
    if broadcasts(problem, y):
        yield answers.BROADCAST
    constants = [np.ravel(each.value) for each in problem.constants() if each.size == len(y)]
    if any(np.array_equal(each, y > 0) for each in constants):
        yield answers.ZERO_ONE
    bounds: Counter[int] = Counter()
    for constraint in (each for each in problem.constraints if len(each.variables()) == 1):
        bounds[constraint.variables()[0].id] += constraint.size
    slacks = [each for each in problem.variables() if each.size == len(y)]
    if any(not each.domain and bounds[each.id] < len(y) for each in slacks):
        yield answers.FREE_SLACK
    if any(bounds[each.id] / len(y) + len(each.domain) >= 2 for each in slacks):
        yield answers.CAPPED_SLACK
    if all(each.size in X.shape for each in problem.variables()):
        yield answers.NO_SCALAR
    totals = (each for each in problem.constraints if each.size == 1)
    if not any(node.size >= len(y) for node in atoms.nodes_within(*totals)):
        yield answers.NO_TOTAL
    zeros = {id(each): cp.Constant(np.zeros(each.shape)) for each in problem.variables()}
    at_zero = [each.tree_copy(zeros) for each in (problem.objective.args[0], *problem.constraints)]
    if at_zero[0].value == 0 and all(each.value() for each in at_zero[1:]):
        yield answers.ZERO_WILL_DO


def in_order(problem: cp.Problem) -> list[cp.Variable]:
    """Return a problem's variables in the order in which they were made."""
    return sorted(problem.variables(), key=lambda variable: variable.id)


def _ways_to_hold(problem: cp.Problem, X: Matrix, is_dual: bool) -> Iterator[list[cp.Expression]]:
    (n, p), variables = X.shape, in_order(problem)
    flat = [cp.vec(each, order="C") for each in variables if each.size > 1]
    scalars = [cp.vec(each, order="C") for each in variables if each.size == 1]
    if is_dual:
        flat += [cp.hstack(scalars)] if len(scalars) >= n else []
        halves = [
            each[k : k + n] for each in flat if each.size % n == 0 for k in range(0, each.size, n)
        ]
        held = [each[HELD_POINTS] for each in halves]
    else:  # β may be stacked under β₀, or be a scalar for each feature.
        stacked = [each[1:] for each in flat if each.size in (p + 1, p + 1 + n)]
        held = [each[HELD_FEATURES] for each in (*flat, *stacked) if each.size != n] or scalars[:3]
    yield from ([each] for each in held)
    yield from map(list, itertools.combinations(held, 2))  # as with α and α*, or β⁺ and β⁻
