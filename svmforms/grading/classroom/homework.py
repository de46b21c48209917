"""The homework file: its keys, its kinds of question, and how it is read."""

from __future__ import annotations

import hashlib
import json
import keyword
import math
import re
import runpy
import tomllib
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

import svmforms as sf
from svmforms.builder.definition import BY_LOSS, Definition, definition_of
from svmforms.builder.duals.definition import DualDefinition
from svmforms.builder.duals.origin import Origin
from svmforms.builder.formulation import Formulation
from svmforms.errors import InputError, SVMFormsError
from svmforms.grading.by_hand import marking
from svmforms.grading.classroom import written
from svmforms.grading.classroom.calls import Interface, names_in, parsed
from svmforms.grading.questions.assignment import Assignment, in_the_course
from svmforms.grading.questions.battery import Drawer, example_of
from svmforms.grading.questions.cases import DUAL
from svmforms.grading.report import Report, Rubric
from svmforms.grading.submitted.answers import Rules
from svmforms.inputs.arrays import Vector
from svmforms.inputs.losses import require_name
from svmforms.inputs.parameters import is_number
from svmforms.inputs.targets import CLASSIFIER
from svmforms.inputs.wording import listing, tidy

# The keys of a homework file, and what each must hold.

FORMAT = 1
REQUIRED = object()

#: Says whether a key may have this value.
Test = Callable[[object], bool]
#: For each key: its default, its test, and what it must be.
Keys = dict[str, tuple[object, Test, str]]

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


def _is_a(kind: type) -> Test:
    return lambda value: isinstance(value, kind)


def _list_of(test: Test) -> Test:
    return lambda value: isinstance(value, list) and bool(value) and all(map(test, value))


def _is_finite(value: object) -> bool:
    return is_number(value) and math.isfinite(value)


def _are_numbers(value: object) -> bool:
    try:
        value = written.numbers_in(value)
    except InputError:
        return False
    return _is_finite(value) or _list_of(_are_numbers)(value)


def _are_parts(value: Any) -> bool:
    return _list_of(lambda part: part in marking.PARTS)(value) and len(set(value)) == len(value)


def _is_a_share(value: object) -> bool:
    return is_number(value) and 0 <= value < 1


#: When Gradescope shows a student the results.
VISIBILITIES = ("visible", "after_due_date", "after_published", "hidden")
TRUE_OR_FALSE = _is_a(bool), "true or false"
NAMES = _list_of(lambda name: isinstance(name, str | int | float)), "a list of names"
RUBRIC: tuple[object, Test, str] = {}, _is_a(dict), "a table, such as { feasible = 0.4 }"

HOMEWORK: Keys = {
    "format": (
        FORMAT,
        _between(1, FORMAT, whole=True),
        f"{FORMAT}; a later format needs a later svmforms",
    ),
    "title": (REQUIRED, _is_text, "text in quotes"),
    "seed": (0, _between(0, math.inf, whole=True), "a whole number from 0 up"),
    "memory": (700, _between(400, 1e6, whole=True), "a whole number of megabytes, 400 or more"),
    "files": ([], lambda v: v == [] or _list_of(_is_text)(v), 'a list such as ["train.csv"]'),
    "rubric": RUBRIC,
    "visibility": ("visible", lambda v: v in VISIBILITIES, f"one of {listing(VISIBILITIES)}"),
    "minutes": (10, _between(0.1, 1e4), "the autograder's time limit on Gradescope"),
    "question": (REQUIRED, _list_of(_is_a(dict)), "one or more [[question]] tables"),
}
ANY_QUESTION: Keys = {
    "name": (REQUIRED, _is_text, "text in quotes"),
    "points": (REQUIRED, _between(0, 1e6), "a number from 0 up"),
    "prompt": ("", _is_a(str), "text in quotes"),
    "manual": (False, *TRUE_OR_FALSE),
}
FUNCTION_QUESTION: Keys = ANY_QUESTION | {
    "function": (REQUIRED, _is_name, "the name of a Python function"),
    "formulation": (REQUIRED, _is_text, 'a builder, such as "soft_margin" or "course.py:mine"'),
    "timeout": (20, _between(0.1, 3600), "a number of seconds, from 0.1 to 3600"),
    "forbidden_imports": ([], _are_modules, 'a list of modules, such as ["sklearn"]'),
    "conventions": ({}, _is_a(dict), "a table, such as { half = false }"),
    "kernel": (None, _is_text, '"function", "gamma" or "linear"'),
    "parameters": ({}, _is_a(dict), "a table, such as { nu = [0.5, 0.7] }"),
    "data": (None, _is_a(dict), 'a table, such as { file = "heart.csv", target = "AHD" }'),
    "tolerance": (None, _is_a_share, "a share below 1, such as 0.02"),
    "statement": (True, *TRUE_OR_FALSE),
    "returns": (None, _is_text, '"problem" or "gradient"'),
    "call": (None, _is_text, 'an expression, such as "SVM(reg=1 / C).fit(X, y)"'),
    "features": (None, _between(1, math.inf, whole=True), "a whole number from 1 up"),
    "dual": (False, *TRUE_OR_FALSE),
    "rubric": RUBRIC,
}
NUMBER_QUESTION: Keys = ANY_QUESTION | {
    "variable": (REQUIRED, _is_name, "the name of a Python variable"),
    "answer": (
        REQUIRED,
        lambda value: bool(written.letter_in(value)) or _are_numbers(value),
        'a number, text such as "sqrt(2)/4", a list of those, or a letter',
    ),
    "tolerance": (0.001, _is_a_share, "a share below 1, such as 0.001"),
}
BY_HAND_QUESTION: Keys = ANY_QUESTION | {
    "by_hand": (
        REQUIRED,
        _are_parts,
        f"a list with some of {listing(marking.PARTS, 20)}, once each",
    ),
    "formulation": FUNCTION_QUESTION["formulation"],
    "X": (None, _list_of(_list_of(_is_finite)), "a list of points, such as [[0, 0], [3, 2]]"),
    "y": (None, _list_of(lambda y: is_number(y) and abs(y) == 1), "a list of -1 and 1"),
    "parameters": ({}, _is_a(dict), "a table, such as { C = 1 }"),
    "variable": (None, _is_name, "the name of a Python variable"),
    "statement": (True, *TRUE_OR_FALSE),
}
#: All but the first and the last go to `read_table`.
DATA: Keys = {
    "file": (REQUIRED, _is_text, "the name of a file beside the homework file"),
    "target": (None, _is_text, "the name of a column"),
    "features": (None, *NAMES),
    "exclude": ([], *NAMES),
    "classes": (None, *NAMES),
    "drop_missing": (False, *TRUE_OR_FALSE),
    "skip_rows": ([], _list_of(_between(1, math.inf, whole=True)), "a list of row numbers"),
    "header": (True, *TRUE_OR_FALSE),
    "decimal": (None, _is_text, '"." or ","'),
    "sheet": (None, _is_text, "the name of a sheet"),
    "encoding": ("utf-8", _is_text, 'an encoding, such as "cp1252"'),
    "dummies": (False, *TRUE_OR_FALSE),
    "format": (None, _is_text, '"libsvm", "arff" or "mat"'),
    "standardize": (False, *TRUE_OR_FALSE),
}


def advice(text: str, error: tomllib.TOMLDecodeError) -> str:
    """Say what is probably wrong with the line that TOML refused."""
    number = re.search(r"at line (\d+)", str(error))
    line = text.split("\n")[int(number[1]) - 1] if number else ""
    causes = (advice for slip, advice in SLIPS.items() if re.search(slip, line))
    return next(causes, "Correct that line.")


def checked(table: dict[str, Any], keys: Keys, place: str) -> dict[str, Any]:
    """Return a table's values, with the defaults of those that it leaves out."""
    for key, value in table.items():
        if key not in keys:
            raise InputError(
                f"{place}: the key {key!r} is unknown. Choose from {listing(keys, most=30)}."
            )
        _, is_allowed, wanted = keys[key]
        if is_allowed(value):
            continue
        if isinstance(value, str) and value.isdecimal() and is_allowed(int(value)):
            raise InputError(f"{place}: {key} = {value!r} is text. Remove the quotes.")
        raise InputError(f"{place}: {key} = {value!r} cannot be used. It must be {wanted}.")
    for key, (default, _, wanted) in keys.items():
        if default is REQUIRED and key not in table:
            raise InputError(f"{place}: the key {key!r} is missing. Add it, as {wanted}.")
    return {key: table.get(key, default) for key, (default, _, _) in keys.items()}


# The kinds of question: code to write, an answer to write down, and one that the instructor marks.

#: Every stored mark has a fingerprint made with these two, and is graded again if that changes.
#: So they stay as they are, and any later key counts only where a homework sets it.
SALT = "0.1.0"
ALWAYS_HASHED = (
    "manual", "timeout", "forbidden_imports", "conventions", "kernel", "parameters", "data",
    "tolerance", "returns", "rubric",
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class Question:
    """What every question has. One that is no more than this is the instructor's to mark."""

    name: str
    points: float
    prompt: str
    fingerprint: str  # of all in the homework that its mark depends on


@dataclass(frozen=True, eq=False)
class FunctionQuestion(Question):
    """A function or a class that students write."""

    function: str
    assignment: Assignment
    timeout: float
    forbidden_imports: tuple[str, ...]
    shows_statement: bool
    rubric: Rubric
    has_alpha: bool  # whether its answer has an α for each point
    interface: Interface | None  # if the question has a call
    stated: Assignment  # the problem that a handout shows, which is the primal of a dual to derive

    @property
    def rules(self) -> Rules:
        """How the function is treated."""
        wants_problem = self.assignment.returns == "problem"
        return Rules(self.forbidden_imports, False, self.has_alpha, wants_problem)


@dataclass(frozen=True, eq=False)
class WrittenQuestion(Question):
    """An answer that students leave in a variable."""

    variable: str

    def mark(self, value: object) -> Report:
        """Return the report on that variable's value."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class NumberQuestion(WrittenQuestion):
    """A number, or a list of numbers."""

    answer: Vector
    tolerance: float

    def mark(self, value: object) -> Report:
        """Give all the marks or none."""
        return written.mark_numbers(self.variable, value, self.answer, self.tolerance)


@dataclass(frozen=True, eq=False)
class ChoiceQuestion(WrittenQuestion):
    """A multiple choice."""

    letter: str

    def mark(self, value: object) -> Report:
        """Give all the marks or none."""
        return written.mark_letter(self.variable, value, self.letter)


@dataclass(frozen=True, eq=False)
class ByHandQuestion(WrittenQuestion):
    """A problem on a few points, to be solved with pencil and paper."""

    form: Formulation
    parts: tuple[str, ...]
    shows_statement: bool

    def mark(self, value: object) -> Report:
        """Give each part an equal share."""
        return written.mark_parts(self.variable, value, self.form, self.parts)


#: The questions that the grader marks.
Automatic = FunctionQuestion | WrittenQuestion


@dataclass
class Folder:
    """The homework's folder, and the files in it that have been used."""

    path: Path
    used: dict[str, bytes] = field(default_factory=dict)

    def read(self, name: str) -> bytes:
        """Return a file's content."""
        try:
            return self.used.setdefault(name, (self.path / name).read_bytes())
        except OSError:
            raise InputError(
                f"there is no file {self.path / name}. Put it beside the homework file."
            ) from None


def question_of(entry: dict[str, Any], top: dict[str, Any], folder: Folder, place: str) -> Question:
    """Check one [[question]] table. `top` is the rest of the homework file."""
    is_number = "variable" in entry or "answer" in entry
    known = NUMBER_QUESTION if is_number else FUNCTION_QUESTION
    known = BY_HAND_QUESTION if "by_hand" in entry else known
    given = checked(entry, ANY_QUESTION if entry.get("manual") else known, place)
    if SWALLOWED.search(given["prompt"]):
        raise InputError(
            f"{place}: in double quotes, a backslash in the prompt's LaTeX is read as a "
            "control code. Put the prompt in 'single quotes'."
        )
    common = tidy(given["name"]), given["points"], given["prompt"]
    if given["manual"]:
        return Question(*common, "")
    try:
        about = *common, _fingerprint(entry, given, top, folder)
        if "by_hand" in given:
            return _by_hand_question(about, given, top["seed"], folder)
        if not is_number:
            return _function_question(about, given, top["rubric"], folder)
        variable = _as_python_reads(given["variable"])
        if letter := written.letter_in(given["answer"]):
            return ChoiceQuestion(*about, variable, letter)
        return NumberQuestion(*about, variable, _answer(given["answer"]), given["tolerance"])
    except SVMFormsError as error:
        raise InputError(f"{place}: {error}") from None


#: A question's name, points, prompt and fingerprint.
About = tuple[str, float, str, str]


def _function_question(
    about: About, given: dict[str, Any], rubric: dict[str, float], folder: Folder
) -> FunctionQuestion:
    function, interface = _as_python_reads(given["function"]), None
    stated = assignment = _assignment(given, folder)
    if given["dual"]:
        stated, assignment = _primal_and_dual(assignment)
    if given["call"] is not None:
        assignment = _as_it_is_called(assignment, given["call"])
        (arguments,) = assignment.signatures.values()
        interface = Interface(given["call"], function, arguments, fits=not assignment.returns)
        interface.check()
    if assignment.data is not None:  # So that any fault in them shows before the grading.
        Drawer(assignment, assignment.modes[0], np.random.default_rng(0)).on_the_instructors_data()
    return FunctionQuestion(
        *about,
        function,
        assignment,
        given["timeout"],
        tuple(given["forbidden_imports"]),
        given["statement"],
        Rubric.of(rubric | given["rubric"]),
        example_of(assignment).case.has_alpha,  # This finds out if it can be graded at all.
        interface,
        stated if given["dual"] else assignment,
    )


def _primal_and_dual(asked: Assignment) -> tuple[Assignment, Assignment]:
    """Share out the conventions. Some change the primal, and the rest say how α is returned."""
    edits = {name: each for name, each in asked.departures.items() if name in ("half", "loss")}
    rest = {name: each for name, each in asked.departures.items() if name not in edits}
    shown = {name: each for name, each in rest.items() if name == "intercept"}
    shown = edits | (shown if asked.original.is_built_in else {})
    primal = replace(asked, conventions=shown, returns=None)
    if example_of(primal).case.shape == DUAL:
        raise InputError(f"{asked.formulation} is a dual already. Name its primal, or drop dual.")
    dual = DualDefinition.of(Origin(in_the_course(asked.original, edits)))
    return primal, replace(asked, original=dual, conventions=rest)


def _as_it_is_called(assignment: Assignment, call: str) -> Assignment:
    """Let the call say whether the student's code gets a kernel, a γ or neither."""
    if len(assignment.modes) == 1:
        return assignment
    used = names_in(parsed(call))
    mode = "function" if "kernel" in used else "gamma" if "gamma" in used else "linear"
    return replace(assignment, kernel=mode)


def _by_hand_question(
    about: About, given: dict[str, Any], seed: int, folder: Folder
) -> ByHandQuestion:
    words = re.findall(r"[^\W_]+", _as_python_reads(about[0]).lower())
    usual = "".join(c for c in "_".join(["answer", *words]) if f"a{c}".isidentifier())
    variable = _as_python_reads(given["variable"] or usual)
    definition, X, y = _definition(given["formulation"], folder), given["X"], given["y"]
    if definition.kind not in (CLASSIFIER, BY_LOSS):
        raise InputError(
            f"by_hand is for two classes, and {definition.name} is a {definition.kind}."
        )
    if (X is None) != (y is None):
        raise InputError("X and y go together. Give both, or neither to have them made up.")
    if X is None:
        has_slack = any(map(_is_finite, given["parameters"].values()))  # as with C = 1
        X, y = sf.datasets.by_hand(seed=_seed(seed, variable), separable=not has_slack)
    form = Formulation(definition, definition.task((X, y), given["parameters"]))
    marking.mark(form, dict.fromkeys(given["by_hand"]))  # This finds out if they can be asked for.
    return ByHandQuestion(*about, variable, form, tuple(given["by_hand"]), given["statement"])


def _assignment(given: dict[str, Any], folder: Folder) -> Assignment:
    data = None
    if given["data"] is not None:
        options = checked(given["data"], DATA, "data")
        is_standardized = options.pop("standardize")
        X, y = sf.datasets.read_table(folder.path / options.pop("file"), **options)
        data = ((X - X.mean()) / X.std().replace(0, 1) if is_standardized else X), y
    return Assignment(
        _definition(given["formulation"], folder),
        given["conventions"],
        given["kernel"],
        given["parameters"],
        given["tolerance"] or None,
        given["returns"],
        data,
        given["features"],
    )


def _definition(formulation: str, folder: Folder) -> Definition:
    file, _, name = (part.strip() for part in formulation.rpartition(":"))
    if not file:
        if name.endswith(".py"):
            raise InputError(f'name the builder too, as in formulation = "{name}:my_builder".')
        require_name("formulation", name, tuple(_builders(vars(sf))))
        return definition_of(getattr(sf, name))
    try:
        builders = _builders(runpy.run_path(str(folder.path / file), run_name="__course__"))
    except Exception as error:  # The instructor's code may fail in any way.
        raise InputError(f"{file} raised {type(error).__name__}: {error}. Correct it.") from error
    if name not in builders:
        others = f", or choose from {listing(builders)}" if builders else ""
        raise InputError(f"{file} has no builder {name!r}. Put @sf.classifier above it{others}.")
    return definition_of(builders[name])


def _builders(names: dict[str, Any]) -> dict[str, Any]:
    found = names.items()
    return {n: each for n, each in found if isinstance(getattr(each, "definition", 0), Definition)}


def _fingerprint(
    entry: dict[str, Any], given: dict[str, Any], top: dict[str, Any], folder: Folder
) -> str:
    builder = given.get("formulation", "").rpartition(":")[0].strip()
    names = [*top["files"], builder, str((given.get("data") or {}).get("file", ""))]
    settings = {
        key: value
        for key, value in given.items()
        if key in ALWAYS_HASHED or (key in entry and key not in ("prompt", "statement"))
    }
    context = [SALT, settings, top["seed"], top["memory"], top["rubric"]]
    digest = hashlib.sha256(json.dumps(context, sort_keys=True, default=str).encode())
    for name in filter(None, names):
        digest.update(folder.read(name))
    return digest.hexdigest()


def _answer(answer: Any) -> Vector:
    if isinstance(answer, list):
        return np.hstack([_answer(each) for each in answer])
    return np.ravel(written.numbers_in(answer)) * 1.0


def _seed(*sources: object) -> int:
    return int.from_bytes(hashlib.sha256(json.dumps(sources).encode()).digest()[:6])


def _as_python_reads(name: str) -> str:
    return unicodedata.normalize("NFKC", name)


# The homework file.

#: Seconds for a top-level statement, where no question has a limit of its own.
USUAL_TIMEOUT = 20


@dataclass(frozen=True)
class Homework:
    """A checked homework file."""

    title: str
    seed: int
    memory: int
    questions: tuple[Question, ...]
    path: Path
    text: str
    files: dict[str, bytes]  # all that it names, by their paths from its folder
    supplied: tuple[str, ...]  # those that a submission finds beside it
    timeout: float  # for each top-level statement of a submission
    visibility: str  # on Gradescope
    minutes: float  # that Gradescope allows

    @property
    def wanted(self) -> list[str]:
        """The names that a submission defines."""
        return [
            q.function if isinstance(q, FunctionQuestion) else q.variable for q in self.automatic
        ]

    @property
    def points(self) -> float:
        """The marks on offer."""
        return sum(question.points for question in self.questions)

    @property
    def automatic(self) -> list[Automatic]:
        """The questions that the grader marks."""
        return [each for each in self.questions if isinstance(each, Automatic)]

    @property
    def secrets(self) -> list[Path]:
        """The files that a submission must not read where they lie."""
        return [self.path, *(self.path.parent / name for name in self.files)]

    def seed_for(self, question: Question, student: str = "") -> int:
        """Return the seed of one student's data for one question, alike on every machine."""
        return _seed(self.seed, student, question.name)


def read_homework(path: Path) -> Homework:
    """Read and check a homework file, or the homework.toml in a folder."""
    path = path / "homework.toml" if path.is_dir() else path
    try:
        text = path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        raise InputError(
            f"There is no {path}. `svmforms homework init DIR` writes an example."
        ) from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not in UTF-8. Save it again with that encoding.") from None
    return parse_homework(text, path)


def parse_homework(text: str, path: Path) -> Homework:
    """Check the text of a homework file."""
    try:
        table = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}. {advice(text, error)}") from None

    top, folder = checked(table, HOMEWORK, str(path)), Folder(path.parent)
    questions: list[Question] = []
    taken = {"student", "total"}
    for number, entry in enumerate(top["question"], start=1):
        place = f"{path}, question {number}"
        questions.append(question_of(entry, top, folder, place))
        name = questions[-1].name
        if name.casefold() in taken:
            raise InputError(f"{place}: name = {name!r} is taken by another column. Change it.")
        taken.add(name.casefold())
    variables = [each.variable for each in questions if isinstance(each, WrittenQuestion)]
    for each in questions:
        if isinstance(each, ByHandQuestion) and variables.count(each.variable) > 1:
            raise InputError(
                f"{path}: two answers would be in {each.variable}. Give {each.name!r} a variable "
                "of its own."
            )
    data = [entry["data"]["file"] for entry in top["question"] if "data" in entry]
    limits = [each.timeout for each in questions if isinstance(each, FunctionQuestion)]
    return Homework(
        tidy(top["title"]),
        top["seed"],
        top["memory"],
        tuple(questions),
        path,
        text,
        folder.used,
        tuple(name for name in dict.fromkeys(top["files"] + data) if name in folder.used),
        max(limits, default=USUAL_TIMEOUT),
        top["visibility"],
        top["minutes"],
    )
