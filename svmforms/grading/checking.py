"""Check one function, in this process."""

from __future__ import annotations

import builtins
import contextlib
import io
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from unittest import mock

import numpy as np

from svmforms.builder.decorators import Builder
from svmforms.builder.definition import definition_of
from svmforms.errors import InputError
from svmforms.grading.answers import Answer
from svmforms.grading.assignment import DUALS, PRIMALS, Assignment
from svmforms.grading.battery import make_cases
from svmforms.grading.calling import TimeIsUp, answer_all, mode_of
from svmforms.grading.report import Report
from svmforms.grading.verdict import judge
from svmforms.inputs.parameters import POSITIVE, whole_number

#: Seconds. This is over 11 days, and a far longer time would overflow the system's timer.
LONGEST_ALARM = 1e6
#: Seconds until the alarm rings again, in case the student's function caught it.
RING_AGAIN = 0.5


def check(
    function: Callable[..., object],
    builder: Builder,
    seed: int = 0,
    *,
    conventions: Mapping[str, bool | str] | None = None,
    kernel: str | None = None,
    forbidden_imports: Sequence[str] = (),
    allow_builders: bool = False,
    timeout: float = 30,
) -> Report:
    """Run a student's function on several seeded problems, and judge what it returns.

    The function is called as ``function(X, y, *parameters)``, with a float matrix, labels of ±1
    and the builder's parameters in the builder's order. It may return a cvxpy problem, β and β₀
    in either order, a dict, α for a dual, or a fitted estimator. What it prints is discarded.

    Parameters
    ----------
    function : callable
        The student's.
    builder : callable
        The formulation asked for: one of the nine linear ones, `svc_dual` or `svr_dual`.
    seed : int
        The same seed gives the same problems.
    conventions : dict, optional
        Where the course differs: ``half=False`` for ‖β‖² with no ½; ``loss="mean"``;
        ``intercept="minus"``; ``scale="any"`` for a hard margin or a budget; and
        ``alpha="signed"`` or ``"unsigned"`` to accept only that one.
    kernel : {"function", "gamma", "linear"}, optional
        What a dual's function takes last: a kernel, the γ of a radial one, or nothing. By
        default its signature decides.
    forbidden_imports : sequence of str
        Modules that the function may not use.
    allow_builders : bool
        Whether it may call svmforms' own builders.
    timeout : float
        Seconds for all the calls together. It holds in the main thread, and not on Windows.

    Returns
    -------
    Report

    Examples
    --------
    >>> def mine(X, y, C):
    ...     w, b = cp.Variable(X.shape[1]), cp.Variable()
    ...     slack = cp.pos(1 - cp.multiply(y, X @ w + b))
    ...     return cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 + C * cp.mean(slack)))
    >>> report = grading.check(mine, sf.soft_margin)
    >>> report.passed, report.score, report.mistakes
    (False, 0.4, ['mean-slack'])
    >>> grading.check(mine, sf.soft_margin, conventions={"loss": "mean"}).passed
    True
    """
    definition = definition_of(builder)
    if definition.name not in PRIMALS + DUALS or not definition.is_built_in:
        raise InputError(
            f"{definition.name} cannot be graded. Choose from: {', '.join(PRIMALS + DUALS)}."
        )
    assignment = Assignment(definition.name, conventions or {}, kernel)
    seconds = POSITIVE.check("timeout", timeout)
    forbidden = (
        [forbidden_imports] if isinstance(forbidden_imports, str) else list(forbidden_imports)
    )
    mode = mode_of(function, {mode: assignment.parameters(mode) for mode in assignment.modes})
    cases = make_cases(assignment, mode, whole_number("seed", seed, 0))
    calls = [(case.X, case.y, case.arguments) for case in cases]
    try:
        with _hushed(), _time_limit(seconds):
            answers = answer_all(function, calls, assignment.is_dual, forbidden, not allow_builders)
    except TimeIsUp:
        answers = [Answer("timed-out", f"It was still running after {seconds:g} seconds.")]
    return judge(assignment, cases, answers)


@contextlib.contextmanager
def _hushed() -> Iterator[None]:
    """Discard all output, since nbgrader gives no marks to a cell that writes to stderr."""
    with contextlib.ExitStack() as stack:
        sink = stack.enter_context(open(os.devnull, "w", encoding="utf-8", errors="ignore"))
        for stream in sys.stdout, sys.stderr:
            stream.flush()
        for descriptor in 1, 2:  # Solvers write to these directly.
            saved = os.dup(descriptor)
            stack.callback(os.close, saved)
            stack.callback(os.dup2, saved, descriptor)
            os.dup2(sink.fileno(), descriptor)
        stack.enter_context(contextlib.redirect_stdout(sink))
        stack.enter_context(contextlib.redirect_stderr(sink))
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        stack.enter_context(np.errstate(all="ignore"))
        stack.enter_context(mock.patch.object(sys, "stdin", io.StringIO()))
        stack.enter_context(
            mock.patch.object(builtins, "input", side_effect=EOFError("no input while grading"))
        )
        yield


@contextlib.contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
        yield
        return

    def expire(*_: object) -> None:
        raise TimeIsUp

    handler = signal.signal(signal.SIGALRM, expire)
    timer = signal.setitimer(signal.ITIMER_REAL, min(seconds, LONGEST_ALARM), RING_AGAIN)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, handler)
