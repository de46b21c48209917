"""The code that checks a question: in public for a student, and in secret for a platform."""

from __future__ import annotations

import base64
import functools
import re
import tempfile
from dataclasses import replace
from pathlib import Path

from svmforms.errors import InputError
from svmforms.grading.checking import check_assignment
from svmforms.grading.choosing import make_cases
from svmforms.grading.classroom.calls import Interface
from svmforms.grading.classroom.homework import (
    ByHandQuestion,
    FunctionQuestion,
    Homework,
    NumberQuestion,
    Question,
    WrittenQuestion,
    read_homework,
)
from svmforms.grading.classroom.written import has_letter, has_numbers, has_parts
from svmforms.grading.platforms.bundles import write_new
from svmforms.grading.public import Public, packed, unpacked
from svmforms.grading.questions.battery import NoCase
from svmforms.grading.report import NotPassed, Report

#: What the code in a handout or a platform's test may use.
__all__ = ["Interface", "assert_part", "has_letter", "has_numbers", "has_parts", "secret_check"]


def is_open(question: FunctionQuestion) -> bool:
    """Say whether a student may be told which builder it is."""
    return question.assignment.original.is_built_in and question.shows_statement


@functools.lru_cache(maxsize=64)
def public_of(question: FunctionQuestion) -> Public | None:
    """Return the cases of a question whose builder is withheld.

    The instructor's data are left out, since the optimum on them is graded.
    """
    if is_open(question):
        return None
    assignment = replace(question.assignment, data=None)
    try:
        cases = {m: [each.case for each in make_cases(assignment, m, 0)] for m in assignment.modes}
    except NoCase:  # The builder is for the instructor's columns alone, so some rows must do.
        X, y = question.assignment.data or ((), ())
        half = replace(assignment, data=(X[::2], y[::2]))
        cases = {m: [each.case for each in make_cases(half, m, 0)] for m in assignment.modes}
    settings = question.rules, question.timeout, assignment.tolerance, question.rubric
    return Public(question.function, assignment.signatures, cases, *settings)


def public_check(question: Question, names: str | None = None, cases: str | None = None) -> str:
    """Return the call that a student runs.

    `names` is the code that gives the student's names, as a dict, unless they are simply in scope.
    `cases` is the name of the public cases.
    """

    def value_of(name: str) -> str:
        return name if names is None else f"{names}.get({name!r})"

    if isinstance(question, WrittenQuestion):
        given = f"{question.variable!r}, {value_of(question.variable)}"
        if isinstance(question, ByHandQuestion):
            features = question.form.task.data.names
            return f"checks.has_parts({given}, {question.parts!r}, {features!r})"
        if isinstance(question, NumberQuestion):
            return f"checks.has_numbers({given}, {len(question.answer)})"
        return f"checks.has_letter({given})"
    assert isinstance(question, FunctionQuestion)
    assignment, function = question.assignment, value_of(question.function)
    if question.interface is not None:
        function = f"checks.{question.interface!r}.among({names or 'globals()'})"
    if public := public_of(question):
        return f"grading.check_public({function}, {cases or repr(public.pack())})"
    options = {
        "conventions": dict(assignment.conventions),
        "kernel": assignment.kernel,
        "forbidden_imports": list(question.forbidden_imports),
        "timeout": question.timeout,
        "parameters": dict(assignment.values),
        "tolerance": assignment.tolerance,
        "returns": assignment.returns,
        "features": assignment.features,
        "rubric": question.rubric.departures(),
    }
    keywords = "".join(f", {name}={value!r}" for name, value in options.items() if value)
    keywords = re.sub(r"(?<=[ \[])inf\b", 'float("inf")', keywords)
    return f"grading.check({function}, sf.{assignment.formulation}{keywords})"


def assert_part(report: Report, part: str) -> None:
    """Raise an AssertionError that holds the report, unless this part by hand is right."""
    if not getattr(report, "parts", {}).get(part):
        raise NotPassed(repr(report))


def sources_of(homework: Homework) -> dict[str, bytes]:
    """Return the homework file and all that it names, to be carried to another machine."""
    for name in homework.files:
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise InputError(
                f"{name} lies outside the homework's folder. Move it in, to export it."
            )
    return {**homework.files, "homework.toml": homework.text.encode()}


def sealed(homework: Homework) -> str:
    """Return the whole homework as text, for a hidden test."""
    files = sources_of(homework).items()
    return packed({name: base64.b64encode(content).decode() for name, content in files})


def secret_check(homework: str, number: int, namespace: dict[str, object]) -> Report:
    """Check one question of a `sealed` homework, on the answer in a notebook's namespace."""
    opened = _opened(homework)
    question = opened.questions[number - 1]
    if isinstance(question, WrittenQuestion):
        return question.mark(namespace.get(question.variable))
    assert isinstance(question, FunctionQuestion)
    interface, seed = question.interface, opened.seed_for(question)
    function = interface.among(namespace) if interface else namespace.get(question.function)
    report = check_assignment(function, question.assignment, seed, question.rules, question.timeout)
    return replace(report, rubric=question.rubric)


@functools.cache
def _opened(homework: str) -> Homework:
    with tempfile.TemporaryDirectory() as folder:
        files = {name: base64.b64decode(text) for name, text in unpacked(homework).items()}
        write_new(Path(folder), files)
        return read_homework(Path(folder))
