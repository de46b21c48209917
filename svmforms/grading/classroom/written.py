"""Answers that a student leaves in a variable: numbers, a letter, or the parts of one by hand."""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import cvxpy as cp
import numpy as np

from svmforms.builder.formulation import Formulation
from svmforms.errors import InputError
from svmforms.grading.by_hand import marking, text
from svmforms.grading.by_hand.parts import HOW_TO_WRITE, read_part
from svmforms.grading.judging.verdict import judge_number
from svmforms.grading.report import ITEMS, Report
from svmforms.grading.submitted.answers import MOST_PIECES, Answer, safe_text
from svmforms.grading.submitted.calling import number_in
from svmforms.inputs.arrays import Vector

#: Lists within lists. The points of a support set, in a dict, need three.
DEEPEST = 5
#: The characters in one answer. This bounds the time that reading it can take.
LONGEST = 100_000
LETTER = re.compile(r"\s*\(?([A-Za-z])[.)]?\s*")


@dataclass(frozen=True, repr=False)
class WrittenReport(Report):
    """A report whose hint is its own, since the usual ones speak of a function."""

    advice: str = ""

    @property
    def hint(self) -> str:
        """Where to look."""
        return self.advice


def plain(value: Any) -> Any:
    """Return an answer as text, numbers, lists and dicts, which can leave the sandbox as JSON."""
    reduced = _plain(value, DEEPEST)
    return reduced if len(json.dumps(reduced)) <= LONGEST else "(an answer of many pages)"


def failed(name: str, answer: Answer) -> Report:
    """Return the report on a variable that never got a value."""
    if answer.status == "raised":
        advice = "Read the error. Does your code run from the top?"
        return WrittenReport(name, (), ["raised"], [answer.message], advice=advice)
    return Report(name, (), [answer.status], [answer.message])


def mark_numbers(name: str, value: Any, expected: Vector, tolerance: float) -> Report:
    """Mark a number or a list of them, each of which may be text such as "sqrt(2)/4"."""
    try:
        answer = number_in(numbers_in(plain(value), is_one=len(expected) == 1))
    except InputError as error:
        return _wrong(name, str(error), 'Write a number as 0.354 or "sqrt(2)/4".')
    return judge_number(name, answer, expected, tolerance)


def numbers_in(value: Any, is_one: bool = False) -> Any:
    """Replace each text by its numbers. Where one number is wanted, a comma is a decimal one."""
    if isinstance(value, str):
        return text.read_number(value) if is_one else text.read_numbers(value).values.tolist()
    return [numbers_in(each, is_one) for each in value] if isinstance(value, list) else value


def letter_in(value: object) -> str:
    """Return the capital that "b", "(b)" or "B." stands for, or nothing."""
    found = LETTER.fullmatch(value) if isinstance(value, str) else None
    return found[1].upper() if found else ""


def mark_letter(name: str, value: Any, expected: str) -> Report:
    """Mark a multiple choice."""
    if value is None or value is Ellipsis:
        return failed(name, number_in(None))
    if not (letter := letter_in(value)):
        return _wrong(name, "It is not one letter.", "Write the letter alone, in quotes.")
    if letter != expected:
        return _wrong(name, f"{letter} is not the right choice.", "Look for a reason against it.")
    return Report(name, ITEMS, [], [])


def mark_parts(name: str, value: Any, form: Formulation, parts: Sequence[str]) -> Report:
    """Mark an answer by hand, which is a dict with a key for each part."""
    value = plain(value)
    if value is None or value == dict.fromkeys(parts):
        return failed(name, number_in(None))
    if not isinstance(value, dict):
        return _not_a_dict(name, parts)
    return marking.mark(form, {part: value.get(part) for part in parts})


def own_parts(form: Formulation, parts: Sequence[str]) -> dict[str, Any]:
    """Return a right answer by hand."""
    fit = form.solve()
    made = {"line": lambda: [fit.beta0, *fit.beta], "support": lambda: fit.support + 1}
    return {part: made[part]() if part in made else getattr(fit, part) for part in parts}


# The checks in a handout see whether an answer can be read, and know nothing of the right one.


def has_numbers(name: str, value: object, count: int) -> Report:
    """Check that a variable has so many numbers."""
    given = np.zeros(count)
    with contextlib.suppress(InputError):  # The report says why.
        pieces = number_in(numbers_in(plain(value), is_one=count == 1)).pieces
        given = np.resize(pieces[0].values, count) if pieces else given
    return mark_numbers(f"The form of {name}", value, given, 0.0)


def has_letter(name: str, value: object) -> Report:
    """Check that a variable has a letter."""
    return mark_letter(f"The form of {name}", value, letter_in(value))


def has_parts(name: str, value: object, parts: Sequence[str], features: Sequence[str]) -> Report:
    """Check that each part of an answer by hand can be read."""
    name, answer, faults = f"The form of {name}", plain(value), []
    if not isinstance(answer, dict):
        return _not_a_dict(name, parts)
    advice = ""
    for part in parts:
        try:
            if answer.get(part) is None:
                raise InputError("It has no answer yet.")
            read_part(part, answer[part], features)
        except InputError as error:
            faults.append(f"{part}: {error}")
            advice = advice or HOW_TO_WRITE[part]
    return WrittenReport(name, () if faults else ITEMS, [], faults, advice=advice)


def _not_a_dict(name: str, parts: Sequence[str]) -> Report:
    advice = f"Keep the braces, and the names {', '.join(parts)}."
    return _wrong(name, "It is not a dict, with a key for each part.", advice)


def _wrong(name: str, fault: str, advice: str) -> Report:
    return WrittenReport(name, (), [], [fault], advice=advice)


def _plain(value: Any, depth: int) -> Any:
    value = value.value if isinstance(value, cp.Expression) else value
    if value is None or value is Ellipsis:
        return None
    if isinstance(value, str):
        return safe_text(value, LONGEST)
    if depth and isinstance(value, Mapping):
        return {safe_text(key): _plain(text.keyed(each), depth - 1) for key, each in value.items()}
    if (
        depth
        and isinstance(value, list | tuple | set | frozenset | np.ndarray)
        and np.iterable(value)
    ):
        return [_plain(each, depth - 1) for each in list(value)[:MOST_PIECES]]
    try:
        return np.asarray(value, float).tolist() if depth else "(lists in too many lists)"
    except Exception:  # An object may fail to become a number in any way.
        return safe_text(value)  # as sympy's x1 - x2 + 1/2 does
