"""Check one function, in this process."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from svmforms.builder.decorators import Builder
from svmforms.builder.definition import definition_of
from svmforms.grading.choosing import make_cases
from svmforms.grading.judging.gradients import own_gradient
from svmforms.grading.judging.verdict import judge
from svmforms.grading.public import Public
from svmforms.grading.questions.assignment import Assignment
from svmforms.grading.questions.battery import Trial
from svmforms.grading.report import Report, Rubric
from svmforms.grading.submitted.answers import Answer, Rules
from svmforms.grading.submitted.calling import answer_all, mode_of
from svmforms.grading.submitted.confinement import TimeIsUp, hushed, time_limit
from svmforms.inputs.parameters import POSITIVE, whole_number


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
    parameters: Mapping[str, Any] | None = None,
    tolerance: float | None = None,
    returns: str | None = None,
    data: tuple[Any, Any] | None = None,
    features: int | None = None,
    rubric: Mapping[str, float] | None = None,
) -> Report:
    """Run a student's function on several seeded problems, and judge what it returns.

    The function is called as ``function(X, y, *parameters)``, with a float matrix, labels of ±1
    and the builder's parameters in the builder's order. It may return a cvxpy problem, β and β₀
    in either order, a dict, α for a dual, or a fitted estimator. What it prints is discarded.

    Parameters
    ----------
    function : callable
        The student's. A class is made with the parameters that it names, and then fitted.
    builder : callable
        The formulation asked for: any built-in builder, one's own, or ``sf.dual_of`` either.
    seed : int
        The same seed gives the same problems.
    conventions : dict, optional
        Where the course differs: ``half=False`` for ‖β‖² with no ½; ``loss="mean"``;
        ``intercept="minus"``; ``scale="any"`` for a hard margin or a budget;
        ``labels="zero-one"``; and
        ``alpha="signed"`` or ``"unsigned"`` to accept only that one.
    kernel : {"function", "gamma", "linear"}, optional
        What a dual's function takes last: a kernel, the γ of a radial one, or nothing. By
        default its signature decides.
    forbidden_imports : sequence of str
        Modules that the function may not use.
    allow_builders : bool
        Whether it may call svmforms' own builders.
    timeout : float
        Seconds of processor time for all the calls together. It holds only in the main thread.
    parameters : dict, optional
        The values to try, as in ``{"nu": [0.5, 0.7]}``. The usual parameters have their own.
    tolerance : float, optional
        The relative gap that counts as optimal, for methods that stop early.
    returns : {"problem", "gradient"}, optional
        With "problem", accept only a cvxpy problem, which must be the builder's. With "gradient",
        the function first gets a value for each variable of a builder with no constraints. It
        returns the objective there, and a gradient for each.
    data : (X, y), optional
        One more case, on these data.
    features : int, optional
        The number of features in every case. By default it varies from 2 to 5.
    rubric : dict, optional
        Other weights for "answers", "feasible" and "optimal", and for "near".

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
    assignment = Assignment(
        definition_of(builder),
        conventions or {},
        kernel,
        parameters or {},
        tolerance,
        returns,
        data,
        features,
    )
    weights, seconds = Rubric.of(rubric), POSITIVE.check("timeout", timeout)
    forbidden = [forbidden_imports] if isinstance(forbidden_imports, str) else forbidden_imports
    rules = Rules(tuple(forbidden), allow_builders, wants_problem=returns == "problem")
    report = check_assignment(function, assignment, whole_number("seed", seed, 0), rules, seconds)
    return replace(report, rubric=weights)


def check_assignment(
    function: object, assignment: Assignment, seed: int, rules: Rules, seconds: float
) -> Report:
    """Do the work of `check`, whose arguments have been checked."""
    trials = make_cases(assignment, mode_of(function, assignment.signatures), seed)
    answers = _answers(function, trials, rules._replace(is_dual=trials[0].case.has_alpha), seconds)
    return judge(assignment.formulation, trials, answers, assignment.tolerance)


def own_function(assignment: Assignment, mode: str) -> Callable[..., object]:
    """Return the question's own answer, as a student's function. It needs `allow_builders`."""
    names = assignment.signatures[mode]

    def function(*values: Any) -> object:
        given = dict(zip(names, values, strict=True))
        at = [given.pop(name) for name in assignment.variables]
        X, y = given.pop("X"), given.pop("y", None)
        y = 2 * y - 1 if assignment["labels"] == "zero-one" else y
        problem = assignment.formulate(X, y, assignment.for_the_builder(mode, given)).problem
        return own_gradient(problem, at) if at else problem

    # Its signature says how it is to be called, as a student's does.
    declared = [inspect.Parameter(name, inspect.Parameter.POSITIONAL_ONLY) for name in names]
    vars(function)["__signature__"] = inspect.Signature(declared)
    return function


def check_public(function: Callable[..., object], cases: str) -> Report:
    """Run a student's function on the public cases that came with a handout.

    They hold the optimum of each case, and not the problem. So the report says how far the answer
    is from the optimum, and names few mistakes.

    Parameters
    ----------
    function : callable
        The student's.
    cases : str
        The text that ``svmforms homework notebook`` put into the handout.

    Returns
    -------
    Report

    Examples
    --------
    >>> grading.check_public(print, "spoilt")
    Traceback (most recent call last):
    ...
    svmforms.errors.InputError: These public cases are damaged...
    """
    public = Public.unpack(cases)
    trials = [Trial(case, None) for case in public.cases[mode_of(function, public.signatures)]]
    answers = _answers(function, trials, public.rules, public.timeout)
    return replace(judge(public.name, trials, answers, public.tolerance), rubric=public.rubric)


def _answers(function: object, trials: list[Trial], rules: Rules, seconds: float) -> list[Answer]:
    try:
        with hushed(), time_limit(seconds):
            return answer_all(function, [each.case.call for each in trials], rules)
    except TimeIsUp:
        return [Answer("timed-out", f"It was still running after {seconds:g} seconds.")]
