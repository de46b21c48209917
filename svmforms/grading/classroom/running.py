"""Get one submission's answers, and judge them out here."""

from __future__ import annotations

import re
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

from svmforms.errors import SVMFormsError
from svmforms.grading.answers import FAILURES, MOST_CHARACTERS, Answer
from svmforms.grading.battery import make_cases
from svmforms.grading.cases import Case
from svmforms.grading.classroom.homework import Homework, Question
from svmforms.grading.classroom.process import Child, Stopped
from svmforms.grading.classroom.sandbox import Sandbox
from svmforms.grading.classroom.statements import Statement, Unreadable, statements_of
from svmforms.grading.classroom.submissions import Submission
from svmforms.grading.report import Report
from svmforms.grading.verdict import judge

STARTUP_SECONDS, IMPORT_SECONDS = 120, 60
#: After this many statements have had to be stopped, only definitions and imports are run.
MOST_STOPS = 3
DEFINITION = re.compile(r"(def|class|import|from)\s|@")

Cases = dict[str, list[Case]]  # by the way in which the function is called


def grade_submission(
    homework: Homework, submission: Submission, sandbox: Sandbox
) -> tuple[list[Report], list[str]]:
    """Return a report for each question, and notes on the statements that failed."""
    questions = homework.questions
    try:
        statements = statements_of(submission)
    except Unreadable as error:
        return [
            Report(each.assignment.formulation, (), ["raised"], [str(error)]) for each in questions
        ], []
    cases = []
    for question in questions:
        seed, assignment = homework.seed_for(question, submission.student), question.assignment
        cases.append({mode: make_cases(assignment, mode, seed) for mode in assignment.modes})

    errors: dict[Statement, str] = {}
    answers: dict[int, tuple[list[Case], list[Answer]]] = {}
    stopped: list[Statement] = []
    # A step that hangs or crashes ends its process. The next one runs all but that step.
    while len(answers) < len(questions):
        wary = len(stopped) >= MOST_STOPS
        steps: list[Statement | int] = [
            s for s in statements if s not in stopped and (not wary or DEFINITION.match(s.code))
        ]
        steps = steps if len(stopped) < 2 * MOST_STOPS else []
        steps += [k for k in range(len(questions)) if k not in answers]
        culprit = _run(homework, sandbox, steps, cases, errors, answers)
        stopped += [culprit] if isinstance(culprit, Statement) else []

    reports = []
    for k, question in enumerate(questions):
        used, given = answers[k]
        if given[0].status == "missing-function":
            given = [_why_missing(question, errors)]
        reports.append(judge(question.assignment, used, given))
    notes = [
        f"{each.place.capitalize()}, line {each.line}: {error}"
        for each, error in errors.items()
        if error and "check(" not in each.code
    ]
    return reports, notes[:10]


def _run(
    homework: Homework,
    sandbox: Sandbox,
    steps: list[Statement | int],
    cases: list[Cases],
    errors: dict[Statement, str],
    answers: dict[int, tuple[list[Case], list[Answer]]],
) -> Statement | int | None:
    """Run the steps in one process, recording what they give. Return the one that ended it."""
    questions = homework.questions
    limits = [_seconds_for(step, homework) for step in steps]
    sent = [
        asdict(s) if isinstance(s, Statement) else _question_step(questions[s], cases[s])
        for s in steps
    ]
    job = {"steps": sent, "memory": homework.memory, "seconds": STARTUP_SECONDS + sum(limits)}
    folder = tempfile.TemporaryDirectory(prefix="svmforms-", ignore_cleanup_errors=True)
    with folder as scratch, Child(sandbox, Path(scratch), job) as child:
        try:
            child.reply(STARTUP_SECONDS)
        except Stopped as error:  # No student's code has run yet, so no student is to blame.
            raise SVMFormsError(
                f"A submission's process could not start. {error} Raise memory in the "
                "homework file, or check the installation."
            ) from None
        for step, seconds in zip(steps, limits, strict=True):
            try:
                _record(step, child.reply(seconds), cases, errors, answers)
            except Stopped as error:
                if isinstance(step, Statement):
                    errors[step] = str(error)
                else:
                    answers[step] = [], [Answer(error.mistake, str(error))]
                return step
    return None


def _seconds_for(step: Statement | int, homework: Homework) -> float:
    """Return a step's time limit. A statement gets as long as any question, and an import more."""
    if isinstance(step, int):
        return homework.questions[step].timeout
    longest = max(question.timeout for question in homework.questions)
    is_import = step.code.startswith(("import ", "from "))
    return max(longest, IMPORT_SECONDS) if is_import else longest


def _record(
    step: Statement | int,
    reply: Any,
    cases: list[Cases],
    errors: dict[Statement, str],
    answers: dict[int, tuple[list[Case], list[Answer]]],
) -> None:
    """Take in a reply, trusting nothing about it."""
    try:
        if isinstance(step, Statement):
            errors[step] = str(reply["error"])[:MOST_CHARACTERS].encode(errors="replace").decode()
            return
        used, given = (
            cases[step][reply["mode"]],
            [Answer.from_json(each) for each in reply["answers"]],
        )
        if len(given) != len(used) and given[0].status not in FAILURES:
            raise ValueError("not an answer for each case")
        answers[step] = used, given
    except (KeyError, IndexError, TypeError, ValueError, OverflowError):
        raise Stopped("raised", "It wrote to the grader's own channel.") from None


def _question_step(question: Question, cases: Cases) -> dict[str, Any]:
    def plain(case: Case) -> tuple[list[list[float]], list[float], dict[str, Any]]:
        kernel = (
            {"kernel": getattr(case.kernel, "gamma", None)} if "kernel" in case.arguments else {}
        )
        return case.X.tolist(), case.y.tolist(), case.arguments | kernel

    return {
        "function": question.function,
        "dual": question.assignment.is_dual,
        "forbidden": question.forbidden_imports,
        "parameters": {mode: question.assignment.parameters(mode) for mode in cases},
        "calls": {mode: [plain(case) for case in each] for mode, each in cases.items()},
    }


def _why_missing(question: Question, errors: dict[Statement, str]) -> Answer:
    defines = re.compile(rf"\bdef\s+{question.function}\b")
    for statement, error in errors.items():
        if error and defines.search(statement.code):
            return Answer("raised", f"Defining it failed: {error}")
    return Answer("missing-function", f"There is no function named {question.function}.")
