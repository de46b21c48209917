"""The homework file."""

from __future__ import annotations

import hashlib
import json
import keyword
import math
import re
import tomllib
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from svmforms.errors import InputError
from svmforms.grading.assignment import Assignment
from svmforms.inputs.parameters import is_number
from svmforms.inputs.wording import listing, tidy

FORMAT = 1
REQUIRED = object()

#: Says whether a key may have this value.
Test = Callable[[object], bool]

#: What a word processor, a web page or habit puts into a line that TOML then refuses.
SLIPS = {
    "[\u00a0\u2009\u202f\u3000\u200b]": "It has a no-break or invisible space: type it again.",
    "[“”„‘’]": "It has curly quotes: use straight ones.",
    r"^\s*```": "It is a code fence: delete it, here and at the end.",
    r"=\s*\d+,\d": "It has a decimal comma: use a point.",
    r"=\s*(True|False|TRUE|FALSE)": "Write true and false in lower case.",
    r"\\": "Put text with a backslash in 'single quotes'.",
}
#: What TOML makes of LaTeX in double quotes: \beta starts with a backspace, and \top with a tab.
SWALLOWED = re.compile(r"[\b\f\r]|\t(au|ext|frac|heta|ilde|imes|op)|\$[^$\s]*\n(u|e|eq|abla)\b")


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _is_name(value: object) -> bool:
    return isinstance(value, str) and value.isidentifier() and not keyword.iskeyword(value)


def _are_modules(value: object) -> bool:
    return isinstance(value, list) and all(
        _is_text(m) and all(map(_is_name, m.split("."))) for m in value
    )


def _between(low: float, high: float, whole: bool = False) -> Test:
    return lambda value: (
        is_number(value) and low <= value <= high and not (whole and isinstance(value, float))
    )


#: For each key: its default, its test, and what it must be.
HOMEWORK_KEYS: dict[str, tuple[object, Test, str]] = {
    "format": (
        FORMAT,
        _between(1, FORMAT, whole=True),
        f"{FORMAT}; a later format needs a later svmforms",
    ),
    "title": (REQUIRED, _is_text, "text in quotes"),
    "seed": (0, _between(0, math.inf, whole=True), "a whole number from 0 up"),
    "memory": (700, _between(400, 1e6, whole=True), "a whole number of megabytes, 400 or more"),
    "question": (
        REQUIRED,
        lambda v: isinstance(v, list) and bool(v) and all(isinstance(q, dict) for q in v),
        "one or more [[question]] tables",
    ),
}
QUESTION_KEYS: dict[str, tuple[object, Test, str]] = {
    "name": (REQUIRED, _is_text, "text in quotes"),
    "function": (REQUIRED, _is_name, "the name of a Python function"),
    "formulation": (REQUIRED, _is_text, 'a builder\'s name, such as "soft_margin"'),
    "points": (REQUIRED, _between(0, 1e6), "a number from 0 up"),
    "timeout": (20, _between(0.1, 3600), "a number of seconds, from 0.1 to 3600"),
    "forbidden_imports": ([], _are_modules, 'a list of modules, such as ["sklearn"]'),
    "conventions": ({}, lambda v: isinstance(v, dict), "a table, such as { half = false }"),
    "kernel": (None, _is_text, '"function", "gamma" or "linear"'),
    "prompt": ("", lambda v: isinstance(v, str), "text in quotes"),
}


@dataclass(frozen=True)
class Question:
    """One function that students write."""

    name: str
    function: str
    assignment: Assignment
    points: float
    timeout: float
    forbidden_imports: tuple[str, ...]
    prompt: str


@dataclass(frozen=True)
class Homework:
    """A checked homework file."""

    title: str
    seed: int
    memory: int
    questions: tuple[Question, ...]
    path: Path
    text: str

    @property
    def points(self) -> float:
        """The marks on offer."""
        return sum(question.points for question in self.questions)

    def seed_for(self, question: Question, student: str = "") -> int:
        """Return the seed of one student's data for one question, alike on every machine."""
        digest = hashlib.sha256(json.dumps([self.seed, student, question.name]).encode()).digest()
        return int.from_bytes(digest[:6])


def read_homework(path: Path) -> Homework:
    """Read and check a homework file, or the homework.toml in a folder."""
    path = path / "homework.toml" if path.is_dir() else path
    try:
        return parse_homework(path.read_text(encoding="utf-8-sig"), path)
    except FileNotFoundError:
        raise InputError(
            f"There is no {path}. `svmforms homework init DIR` writes an example."
        ) from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not in UTF-8. Save it again with that encoding.") from None


def parse_homework(text: str, path: Path) -> Homework:
    """Check the text of a homework file."""
    try:
        table = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}. {_advice(text, error)}") from None

    top = _checked(table, HOMEWORK_KEYS, str(path))
    questions = []
    taken = {"student", "total"}
    for number, entry in enumerate(top["question"], start=1):
        place = f"{path}, question {number}"
        keys = _checked(entry, QUESTION_KEYS, place)
        if SWALLOWED.search(keys["prompt"]):
            raise InputError(
                f"{place}: in double quotes, a backslash in the prompt's LaTeX is read as a "
                "control code. Put the prompt in 'single quotes'."
            )
        keys["name"] = tidy(keys["name"])
        # Python does the same to the name in a student's code.
        keys["function"] = unicodedata.normalize("NFKC", keys["function"])
        if keys["name"].casefold() in taken:
            raise InputError(
                f"{place}: name = {keys['name']!r} is taken by another column. Change it."
            )
        taken.add(keys["name"].casefold())
        try:
            assignment = Assignment(
                keys.pop("formulation"), keys.pop("conventions"), keys.pop("kernel")
            )
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
        keys["forbidden_imports"] = tuple(keys["forbidden_imports"])
        questions.append(Question(assignment=assignment, **keys))
    return Homework(tidy(top["title"]), top["seed"], top["memory"], tuple(questions), path, text)


def _advice(text: str, error: tomllib.TOMLDecodeError) -> str:
    number = re.search(r"at line (\d+)", str(error))
    line = text.split("\n")[int(number[1]) - 1] if number else ""
    causes = (advice for slip, advice in SLIPS.items() if re.search(slip, line))
    return next(causes, "Correct that line.")


def _checked(
    table: dict[str, Any], keys: dict[str, tuple[object, Test, str]], place: str
) -> dict[str, Any]:
    for key, value in table.items():
        if key not in keys:
            raise InputError(
                f"{place}: the key {key!r} is unknown. Choose from {listing(keys, most=12)}."
            )
        _, is_allowed, wanted = keys[key]
        if isinstance(value, str) and value.isdecimal() and is_allowed(int(value)):
            raise InputError(f"{place}: {key} = {value!r} is text. Remove the quotes.")
        if not is_allowed(value):
            raise InputError(f"{place}: {key} = {value!r} cannot be used. It must be {wanted}.")
    for key, (default, _, wanted) in keys.items():
        if default is REQUIRED and key not in table:
            raise InputError(f"{place}: the key {key!r} is missing. Add it, as {wanted}.")
    return {key: table.get(key, default) for key, (default, _, _) in keys.items()}
