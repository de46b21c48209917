"""Call a student's function on the cases, and survive whatever it does."""

from __future__ import annotations

import builtins
import contextlib
import dis
import errno
import functools
import inspect
import re
import sys
import time
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from types import CodeType, FrameType, ModuleType
from typing import Any
from unittest import mock

import cvxpy as cp
import numpy as np
from scipy.sparse.linalg import ArpackNoConvergence

from svmforms.errors import NotConvexError
from svmforms.grading.submitted import answers
from svmforms.grading.submitted.answers import (
    FAILURES,
    ITERATES,
    SOLVED,
    Answer,
    Call,
    Piece,
    Rules,
)
from svmforms.grading.submitted.confinement import TimeIsUp
from svmforms.grading.submitted.own_code import explain, is_students
from svmforms.grading.submitted.unpacking import NOT_CONVEX, clues_in, read_answer

#: The steps of a function whose body is only ``pass``, ``...`` or a docstring.
IDLE_STEPS = {"RESUME", "NOP", "LOAD_CONST", "RETURN_VALUE", "RETURN_CONST"}
UNTOUCHED = Answer("not-attempted", "It has not been written yet.")


def mode_of(function: Any, names: dict[str, list[str]]) -> str:
    """Choose, among the permitted ways to call a dual, the one that suits its signature."""
    if len(names) == 1:
        return next(iter(names))
    if not callable(function):
        return "function"
    try:
        declared = inspect.signature(inspect.unwrap(function)).parameters
    except (TypeError, ValueError):
        return "function"
    if _is_a_model(function):
        named = {**declared, **_declared(function.fit)}
        default = named["kernel"].default if "kernel" in named else "rbf"
        if not isinstance(default, str):
            return "function"
        return "gamma" if "gamma" in named and default != "linear" else "linear"
    place = len(names["linear"])
    last = list(declared.values())[place : place + 1]
    if any(each.kind is each.VAR_POSITIONAL for each in declared.values()) or "kernel" in declared:
        return "function"
    if not last or last[0].name in ("tol", "eps", "solver", "verbose", "threshold"):
        return "linear"
    if last[0].name == "gamma":
        return "gamma"
    # A number by default is a setting such as max_iter=100, and no kernel.
    return "linear" if isinstance(last[0].default, int | float) else "function"


def answer_all(function: object, calls: Sequence[Call], rules: Rules) -> list[Answer]:
    """Return an answer for each call, or just the first failure."""
    if not callable(function):
        return [Answer("missing-function", "There is no function of that name.")]
    if _is_empty(vars(function).get("fit") if _is_a_model(function) else function):
        return [UNTOUCHED]
    given = []
    for call in calls:
        given.append(_answer(function, call, rules))
        if given[-1].status in FAILURES:
            return given[-1:]
    return given


def outcome(model: object, returned: object) -> object:
    """Return the answer of a model whose method has been called: the model, with any result."""
    if returned is None or returned is model:
        return model
    return (model, *returned) if type(returned) is tuple else (model, returned)


def number_in(value: Any) -> Answer:
    """Read the answer to a question that asks for a number, or a list of them."""
    if value is None or value is Ellipsis:
        return Answer("not-attempted", "It has no value yet.")
    try:
        entries = value if isinstance(value, list | tuple) else [value]
        plain = [each.value if isinstance(each, cp.Expression) else each for each in entries]
        values = np.concatenate([np.asarray(each, float).ravel() for each in plain])
    except Exception:  # An object may fail to become a number in any way.
        return Answer("ok", f"It is a {type(value).__name__}, and no number or list of numbers.")
    return Answer("ok", "", [Piece("", values[: answers.MOST_PIECES])])


def fault_of_the_machine(error: BaseException) -> Answer | None:
    """Say so, if this error comes from a full disk, or from a missing package or solver."""
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EIO):
        return Answer("machine-fault", f"The disk failed it ({error.strerror}).")
    solver = re.match(r"The solver (\w+) is not installed", str(error))
    if isinstance(error, ModuleNotFoundError) and error.name and "." not in error.name:
        missing = f"the package {error.name}"
    elif isinstance(error, cp.SolverError) and solver and solver[1] in cp.settings.SOLVERS:
        missing = f"the solver {solver[1]}"
    else:
        return None
    return Answer("not-installed", f"It needs {missing}, which is not installed.")


def _answer(function: Callable[..., Any], call: Call, rules: Rules) -> Answer:
    start = time.perf_counter()
    with watching(rules) as watch:
        result, failure = _call(function, call)
    seconds = time.perf_counter() - start
    if watch.used:
        return Answer("forbidden-import", f"It uses {watch.used[0]}, which this question forbids.")
    if failure is None:
        result, failure = _guarded(read_answer, result, call, rules)
    answer: Answer = failure or result
    clues, problem = watch.clues | answer.clues, watch.problem
    if problem is not None:
        clues |= clues_in(problem, call)
        status = str(problem.status).partition("_")[0]
        is_unsolved = problem.status in cp.settings.INF_OR_UNB
        if is_unsolved and answer.status == "raised":  # The error only follows from that.
            answer = Answer(status, f"Its problem is {status}. {answer.message}")
            clues.add(answers.THEN_RAISED)
        elif is_unsolved and answer.status in ("nothing", "empty"):
            answer = Answer("empty", f"It returned None, since its problem is {status}.")
    return replace(answer, clues=frozenset(clues), seconds=seconds)


def _call(function: Callable[..., Any], call: Call) -> tuple[Any, Answer | None]:
    data = [np.array(each)[()] for each in (*call.at, call.X, call.y) if each is not None]
    arguments = {
        name: value.copy() if isinstance(value, np.ndarray) else value
        for name, value in call.arguments.items()
    }
    if _is_a_model(function):
        return _guarded(_fitted, function, data, arguments)
    # Arguments go by position, unless the function has them all by name.
    if _named_by(function, arguments).keys() == arguments.keys():
        return _guarded(function, *data, **arguments)
    return _guarded(function, *data, *arguments.values())


def _is_a_model(function: object) -> bool:
    """Say whether it is a class to be made and then fitted. One that is made from X is not."""
    if not (isinstance(function, type) and hasattr(function, "fit")):
        return False
    wants_data = len(_declared(function.fit)) > 1
    return wants_data and next(iter(_declared(function)), "").lower() != "x"


def _fitted(kind: Any, data: list[Any], arguments: dict[str, Any]) -> object:
    """Make the class with the parameters that it names, and give `fit` those that it names."""
    for_fit, own = _named_by(kind.fit, arguments), _named_by(kind, arguments)
    if any(each.kind is each.VAR_KEYWORD for each in _declared(kind).values()):
        own |= {name: value for name, value in arguments.items() if name not in for_fit}
    model = kind(**own)
    return outcome(model, model.fit(*data, **for_fit))


def _named_by(function: Callable[..., Any], arguments: dict[str, Any]) -> dict[str, Any]:
    declared = _declared(function)
    return {
        name: value
        for name, value in arguments.items()
        if name in declared and declared[name].kind != inspect.Parameter.POSITIONAL_ONLY
    }


def _declared(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    try:
        return inspect.signature(function).parameters
    except (TypeError, ValueError):
        return {}


def _guarded(
    function: Callable[..., Any], /, *args: object, **kwargs: object
) -> tuple[Any, Answer | None]:
    try:
        return function(*args, **kwargs), None
    except (cp.DCPError, NotConvexError, ArpackNoConvergence):
        return None, NOT_CONVEX
    except (KeyboardInterrupt, TimeIsUp):
        raise
    except BaseException as error:  # exit() too
        frames = traceback.extract_tb(error.__traceback__)
        if isinstance(error, NotImplementedError) and is_students(frames[-1].filename):
            return None, UNTOUCHED
        return None, fault_of_the_machine(error) or Answer("raised", f"It raised {explain(error)}")


def _is_empty(function: Any) -> bool:
    if not inspect.isfunction(function) or function.__name__ == "<lambda>":
        return False
    steps = list(dis.get_instructions(function))
    return all(step.opname in IDLE_STEPS and not step.argval for step in steps)


# Notice what a student's function uses: a forbidden module, a built-in builder, or a solver.
#
# Use is what counts, so a scratch cell that imports scikit-learn costs nothing. What a permitted
# library does inside is its own affair: cvxpy may call scipy even where the student may not.

OUR_SOLVERS = [
    f"svmforms.{name}"
    for name in (
        "solving",
        "estimators",
        "grading.example",
        "grading.questions",
        "grading.mistakes",
    )
]
EXACT_SOLVERS = (
    "cvxopt.coneprog.", "quadprog.", "qpsolvers.", "osqp.", "gurobipy.", "mosek.",
    "scipy.optimize._linprog.", "sklearn.svm.",
)  # fmt: skip
MINIMIZE = "scipy.optimize._minimize"
DESCENTS = (f"{MINIMIZE}.", "sklearn.linear_model._stochastic_gradient.")

#: Watching slows a loop severalfold, so it ends after this many calls and returns.
MOST_EVENTS = 400_000


@dataclass
class Watch:
    """What has been noticed so far."""

    rules: Rules
    used: list[str] = field(default_factory=list)  # the forbidden things
    clues: set[str] = field(default_factory=set)
    problem: cp.Problem | None = None  # the last that it solved
    events: int = 0

    @functools.cached_property
    def _roots(self) -> tuple[str, ...]:
        ours = [] if self.rules.allow_builders else OUR_SOLVERS
        return tuple(f"{name}." for name in (*self.rules.forbidden, *ours))

    def on_use(self, module: object, caller: FrameType | None) -> None:
        """Take note that this code uses this module."""
        if caller is not None and is_students(caller.f_code.co_filename):
            self.used += [root[:-1] for root in self._roots if f"{module}.".startswith(root)]

    def on_event(self, frame: FrameType, event: str, argument: Any) -> None:
        """Take note of a call or a return. Python calls this."""
        self.events += 1
        if self.events > MOST_EVENTS:
            sys.setprofile(None)
        elif event == "c_call":
            if is_students(frame.f_code.co_filename):
                self._on_call(getattr(argument, "__module__", None), frame)
        elif event == "call":
            module = frame.f_globals.get("__name__")
            if module == "svmforms.builder.decorators" and frame.f_code.co_name == "build":
                module = frame.f_locals["definition"].function.__module__
            if not self.rules.allow_builders and str(module).startswith("svmforms.formulations."):
                self.used.append(f"svmforms' own {str(module).rpartition('.')[2]}")
            if _has_a_students_loop(frame.f_code):
                self.clues.add(ITERATES)
            self._on_call(module, frame.f_back)
        elif event == "return" and frame.f_code.co_name == "minimize":
            # With constraints for the hinges, the problem is smooth, and success can be believed.
            is_smooth = frame.f_globals["__name__"] == MINIMIZE and frame.f_locals["constraints"]
            if is_smooth and argument is not None:
                self.clues.add(SOLVED if argument.success else answers.GAVE_UP)

    def _on_call(self, module: object, caller: FrameType | None) -> None:
        self.on_use(module, caller)
        if f"{module}.".startswith(EXACT_SOLVERS):
            self.clues.add(SOLVED)
        elif f"{module}.".startswith(DESCENTS):
            self.clues.add(ITERATES)


@contextlib.contextmanager
def watching(rules: Rules) -> Iterator[Watch]:
    """Yield a watch, which fills as the block runs."""
    watch, previous = Watch(rules), sys.getprofile()
    real_import, real_solve = builtins.__import__, cp.Problem.solve

    def on_import(
        name: str,
        globals: Mapping[str, object] | None = None,
        locals: Mapping[str, object] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        for module in (name, *(f"{name}.{member}" for member in fromlist or ())):
            watch.on_use(module, sys._getframe(1))
        return real_import(name, globals, locals, fromlist, level)

    def on_solve(problem: cp.Problem, *args: Any, **kwargs: Any) -> Any:
        watch.problem = problem
        return real_solve(problem, *args, **kwargs)

    with (
        mock.patch.object(builtins, "__import__", on_import),
        mock.patch.object(cp.Problem, "solve", on_solve),
    ):
        sys.setprofile(watch.on_event)
        try:
            yield watch
        finally:
            sys.setprofile(previous)


def _has_a_students_loop(code: CodeType) -> bool:
    is_comprehension = code.co_name.startswith("<")
    return is_students(code.co_filename) and not is_comprehension and _has_a_loop(code)


@functools.lru_cache(maxsize=256)
def _has_a_loop(code: CodeType) -> bool:
    return any("JUMP_BACKWARD" in step.opname for step in dis.get_instructions(code))
