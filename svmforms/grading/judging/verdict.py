"""Judge the answers to one question."""

from __future__ import annotations

import numpy as np

from svmforms.grading.judging import merit
from svmforms.grading.judging.attempts import Attempt, attempts_at
from svmforms.grading.judging.gradients import judge_gradients
from svmforms.grading.judging.readings import on_the_scale_of, readings_of
from svmforms.grading.mistakes import diagnosis
from svmforms.grading.mistakes.matching import LEEWAY
from svmforms.grading.questions.battery import Trial
from svmforms.grading.questions.cases import VARIABLES
from svmforms.grading.report import ITEMS, Report
from svmforms.grading.submitted.answers import FAILURES, Answer
from svmforms.inputs.arrays import Vector
from svmforms.inputs.targets import CLASSIFIER

#: A boundary with a smaller share of the points on one side shows little.
FEW_POINTS = 0.15

ANOTHER_PROBLEM = (
    "Its answer is right, but it is another problem: with one more constraint added to both, its "
    "answer is no longer that of the problem that was asked for."
)


def judge(
    name: str, trials: list[Trial], answers: list[Answer], tolerance: float | None = None
) -> Report:
    """Return the report on a function that gave these answers."""
    for answer in answers:
        if answer.status in FAILURES:
            return Report(name, (), [answer.status], [answer.message])

    if trials[0].case.at:
        return judge_gradients(name, trials, answers)

    attempts = attempts_at(trials, answers, tolerance)
    found = None
    if tolerance and all(each.passed for each in attempts):
        # The tolerance is for a method that stops early, and not for another problem's optimum.
        strict = attempts_at(trials, answers)
        if (found := diagnosis.exact_mistake(strict)) is not None:
            attempts = strict
    failed = [attempt for attempt in attempts if not attempt.passed]
    if not failed:
        read = _what_was_read(attempts[0])
        if _is_another_problem(attempts):
            return Report(name, ("answers",), [], [ANOTHER_PROBLEM], read=read)
        return Report(name, ITEMS, [], [], read=read)

    found = found or diagnosis.diagnose(attempts)
    earned = []
    if all(each.best for each in attempts) and "data-ignored" not in found.names:
        earned.append("answers")
        is_feasible = not any(each.faults.breach for each in attempts)
        is_flat = all(each.is_flat for each in attempts)
        if is_feasible and not is_flat and (found.has_merit or merit.is_no_junk(attempts)):
            earned.append("feasible")
    shown = min(failed, key=_how_hard_to_learn_from)
    unread = [each for each in failed if each.best is None]
    if len(unread) > len(attempts) / 2:  # What could be read on the others may be chance.
        shown = unread[0]
    count = f"It is right on {len(attempts) - len(failed)} of {len(attempts)} cases."
    evidence = [count, *found.sentences, shown.evidence()]
    if shown.best is None:
        return Report(name, tuple(earned), found.names, evidence)
    evidence += [each.evidence() for each in unread[:1]]
    read = _what_was_read(shown)
    return Report(name, tuple(earned), found.names, [*evidence, read], shown, found.is_near, read)


def judge_number(name: str, answer: Answer, expected: Vector, tolerance: float) -> Report:
    """Return the report on a number, or a list of numbers. It does not give the right ones away."""
    if answer.status in FAILURES:
        return Report(name, (), [answer.status], [answer.message])
    if not answer.pieces:
        return Report(name, (), [], [answer.message], is_number=True)
    given = answer.pieces[0].values
    # Nothing is near 0 relatively, so a 0 is judged beside the largest of the numbers.
    sizes = np.where(expected == 0, np.abs(expected).max() or 1.0, np.abs(expected))
    if len(given) != len(expected):
        fault = f"It has {len(given)} number(s), and the answer has {len(expected)}."
    elif np.all(np.abs(given - expected) <= tolerance * sizes):
        return Report(name, ITEMS, [], [], is_number=True)
    else:
        shown = ", ".join(f"{each:.6g}" for each in given[:10])
        fault = f"It is {shown}, which is not within {100 * tolerance:g}% of the answer."
    return Report(name, (), [], [fault], is_number=True)


def _how_hard_to_learn_from(attempt: Attempt) -> tuple[bool, bool, bool, int]:
    """Prefer a case that can be drawn, with its boundary among the points, on two features."""
    case, is_one_sided = attempt.case, False
    if case.kind == CLASSIFIER and case.shape != VARIABLES:
        positive = np.mean(case.f(case.optimum, case.X) > 0)
        is_one_sided = not FEW_POINTS <= positive <= 1 - FEW_POINTS
    return attempt.best is None, is_one_sided, not attempt.faults.breach, case.X.shape[1]


def _what_was_read(attempt: Attempt) -> str:
    assert attempt.best is not None
    return attempt.best.sentence(attempt.case)


def _is_another_problem(attempts: list[Attempt]) -> bool:
    """Say whether the answer's problem and ours part ways, once some of the answer is held at 0."""
    agreements = []
    for attempt in attempts:
        if (target := attempt.case.restricted) is None:
            continue
        case = attempt.case
        others = (Answer(pieces=each, from_problem=True) for each in attempt.answer.restricted)
        readings = [reading for other in others for reading in readings_of(other, case)]
        scaled = on_the_scale_of(target, readings, case)
        agreements.append(any(case.distance(each.point.slope, target) < LEEWAY for each in scaled))
    return sum(agreements) < len(agreements) / 2
