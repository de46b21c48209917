"""Call a student's function on the cases, and survive whatever it does."""

from __future__ import annotations

import inspect
import traceback
from collections.abc import Callable, Sequence
from typing import Any

import cvxpy as cp
from scipy.sparse.linalg import ArpackNoConvergence

from svmforms.errors import NotConvexError
from svmforms.grading.answers import FAILURES, MOST_CHARACTERS, Answer, read_answer
from svmforms.grading.forbidden import watching
from svmforms.inputs.arrays import Matrix, Vector

Call = tuple[Matrix, Vector, dict[str, Any]]


class TimeIsUp(BaseException):
    """The function's time ran out. A student's ``except Exception`` does not catch it."""


def mode_of(function: object, names: dict[str, list[str]]) -> str:
    """Choose, among the permitted ways to call a dual, the one that suits its signature."""
    if len(names) == 1:
        return next(iter(names))
    if not callable(function):
        return "function"
    try:
        declared = inspect.signature(inspect.unwrap(function)).parameters
    except (TypeError, ValueError):
        return "function"
    place = 2 + len(names["linear"])
    last = list(declared.values())[place : place + 1]
    if any(each.kind is each.VAR_POSITIONAL for each in declared.values()) or "kernel" in declared:
        return "function"
    if not last or last[0].name in ("tol", "eps", "solver", "verbose", "threshold"):
        return "linear"
    return "gamma" if last[0].name == "gamma" else "function"


def answer_all(
    function: object,
    calls: Sequence[Call],
    dual: bool,
    forbidden: Sequence[str],
    builders: bool = True,
) -> list[Answer]:
    """Return an answer for each call, or just the first failure."""
    if not callable(function):
        return [Answer("missing-function", "There is no function of that name.")]
    answers = []
    for X, y, arguments in calls:
        with watching(forbidden, builders) as used:
            result, failure = _call(function, X.copy(), y.copy(), arguments)
        if used:
            return [Answer("forbidden-import", f"It uses {used[0]}, which this question forbids.")]
        if failure is None:
            result, failure = _guarded(read_answer, result, X, dual)
        answers.append(failure or result)
        if answers[-1].status in FAILURES:
            return answers[-1:]
    return answers


def explain(error: BaseException) -> str:
    """Return an error's type and message, with the student's own line that led to it."""
    frames = [
        each
        for each in traceback.extract_tb(error.__traceback__)
        if each.filename.startswith("<submission")
    ]
    place = f" ({frames[-1].filename[12:-1]}, line {frames[-1].lineno})" if frames else ""
    return f"{traceback.format_exception_only(error)[-1].strip()[: MOST_CHARACTERS // 2]}{place}"


def _call(
    function: Callable[..., Any], X: Matrix, y: Vector, arguments: dict[str, Any]
) -> tuple[Any, Answer | None]:
    try:
        declared = inspect.signature(function).parameters
    except (TypeError, ValueError):
        return _guarded(function, X, y, *arguments.values())
    # Arguments go by position, unless the function has them all by name.
    by_name = all(
        name in declared and declared[name].kind != inspect.Parameter.POSITIONAL_ONLY
        for name in arguments
    )
    return (
        _guarded(function, X, y, **arguments)
        if by_name
        else _guarded(function, X, y, *arguments.values())
    )


def _guarded(
    function: Callable[..., Any], /, *args: object, **kwargs: object
) -> tuple[Any, Answer | None]:
    try:
        return function(*args, **kwargs), None
    except (cp.DCPError, NotConvexError, ArpackNoConvergence):
        return None, Answer(
            "not-convex", "The problem does not follow cvxpy's rules for convexity."
        )
    except (KeyboardInterrupt, TimeIsUp):
        raise
    except BaseException as error:  # exit() too
        return None, Answer("raised", f"It raised {explain(error)}")
