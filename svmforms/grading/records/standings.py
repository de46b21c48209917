"""Each student's marks as they stand: the grader's, under the instructor's overrides."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from svmforms.datasets.files.numerals import to_number
from svmforms.errors import InputError
from svmforms.grading.classroom.homework import Automatic, Homework, Question
from svmforms.grading.downloads.senders import key
from svmforms.grading.records import sheets
from svmforms.grading.records.identity import choices
from svmforms.grading.records.register import Register
from svmforms.grading.records.results import Mark, Result

#: What to do about each fault of the machine.
REMEDIES = {
    "not-installed": "If that is one you allow, install it",
    "stalled": "Let the machine rest",
    "machine-fault": "Free some disk space or memory",
}


class Notice(NamedTuple):
    """Something that needs the instructor's attention, and the students whom it concerns."""

    text: str
    students: tuple[str, ...] = ()


class Line(NamedTuple):
    """One question of one student."""

    question: Question
    mark: Mark | None
    override: Override | None

    @property
    def is_automatic(self) -> bool:
        """Whether the grader marks it."""
        return isinstance(self.question, Automatic)

    @property
    def graded(self) -> float | None:
        """The grader's mark, if it has reached one."""
        mark = self.mark
        if mark is None or mark.is_from_the_machine:
            return None
        # A mark that cannot be graded again keeps its share of the question's points.
        return round(mark.points * self.question.points / (mark.out_of or 1), 6)

    @property
    def points(self) -> float | None:
        """The mark that counts. None is a blank, which is not a 0."""
        is_set = self.override is not None and self.override.points is not None
        return self.override.points if self.override and is_set else self.graded


@dataclass(frozen=True)
class Standing:
    """One student's row."""

    result: Result
    lines: list[Line]
    override: Override | None  # of the total

    @property
    def student(self) -> str:
        """The student's name."""
        return self.result.student

    @property
    def total(self) -> float | None:
        """The sum of the marks so far, if there are any."""
        if self.override is not None and self.override.points is not None:
            return self.override.points
        marks = [line.points for line in self.lines if line.points is not None]
        return round(sum(marks), 6) if marks else None

    @property
    def awaits_the_grader(self) -> bool:
        """Whether the total lacks a mark that the grader, and not the instructor, is to give."""
        if self.override is not None and self.override.points is not None:
            return False
        return any(line.points is None and line.is_automatic for line in self.lines)


def standings_of(
    homework: Homework, register: Register, overrides: list[Override]
) -> tuple[list[Standing], list[Notice]]:
    """Return a row for each student, and what the instructor should know about the rows."""
    notices = [
        Notice(f"{path} is damaged. Grade that student's file again.")
        for path in register.damaged
        if Result.load(path) is None
    ]
    most = {key(each.name): each.points for each in homework.questions} | {TOTAL: homework.points}
    rows: dict[tuple[str, str], Override] = {}
    for each in overrides:
        place, question = f"overrides.csv, row {each.row}", key(each.question.removeprefix("'"))
        found = register.called(each.student) or register.called(each.student.removeprefix("'"))
        result = next(iter(found), None)
        if len(found) > 1:
            cause = f"several students are called {each.student!r}, so it was not used"
            notices.append(Notice(f"{place}: {cause}. Write the number: {choices(found)}."))
        elif result is None or result.dropped or question not in most:
            what = (
                f"question {each.question!r}"
                if result and not result.dropped
                else f"student {each.student!r}"
            )
            notices.append(Notice(f"{place}: there is no {what}, so it was not used."))
        elif (first := rows.setdefault((result.student, question), each))[3:] != each[3:]:
            raise InputError(f"{place} and row {first.row} are for the same mark. Keep one.")
        elif (each.points or 0) > most[question]:
            notices.append(Notice(f"{place} gives {each.points:g} out of {most[question]:g}."))

    standings = []
    for result in (_without_doubtful_marks(each, register) for each in register.present):
        marks = {each.name: result.mark_for(each) for each in homework.automatic}
        lines = [
            Line(each, marks.get(each.name), rows.get((result.student, key(each.name))))
            for each in homework.questions
        ]
        standings.append(Standing(result, lines, rows.get((result.student, TOTAL))))
    return standings, [*_about_the_students(standings), *notices]


def _without_doubtful_marks(result: Result, register: Register) -> Result:
    """Blank the marks if it is in doubt whose the files are, or whether they are the last."""
    namesakes = register.called(result.sent_as or ("" if result.id else result.student))
    if len(namesakes) > 1:
        numbers = choices([each for each in namesakes if each.id] or namesakes)
        remedy = (
            f'If it is not theirs, pass the download too, with --regrade "{result.id}".'
            if result.id
            else f'Then add --drop "{result.file}".'
        )
        doubt = f"Several students have the name on {result.file}. Name it after the student's"
        return replace(result, marks=[], trouble=f"{doubt} number: {numbers}. {remedy}")
    return replace(result, marks=[]) if result.withheld else result


def _about_the_students(standings: list[Standing]) -> Iterator[Notice]:
    groups: dict[str, list[str]] = {}
    for standing in standings:
        for text in dict.fromkeys(_about(standing)):
            groups.setdefault(text, []).append(standing.student)
    yield from (Notice(text, tuple(students)) for text, students in groups.items())


def _about(standing: Standing) -> Iterator[str]:
    result = standing.result
    if result.trouble and result.marks:
        yield f"The earlier marks stand. {result.trouble}"
    elif result.trouble:
        if standing.awaits_the_grader:
            yield f"Not graded. {result.trouble}"
    elif any(_is_out_of_date(line, result) for line in standing.lines):
        yield "The submission is not stored, so its marks may be out of date. Grade it again."
    yield from result.warnings
    if result.marks and not result.sandboxed:
        yield "Ran without a sandbox."
    if result.replaced and standing.override is not None:
        yield "Has resubmitted. Check that the override of the total still holds."
    for line in standing.lines:
        question, mark, override = line
        if override is not None and override.points is not None:
            if result.replaced:
                yield f"Has resubmitted. Check that the override of {question.name} still holds."
        elif mark is not None and mark.is_from_the_machine:
            cause = mark.evidence[0].rpartition(": ")[2]
            remedy = REMEDIES[mark.mistakes[0]]
            otherwise = "If the fault is the student's, override the mark"
            advice = f"{remedy} and run this again. {otherwise}."
            yield f"{question.name} is blank for now. {cause} {advice}"
        elif not line.is_automatic:
            yield f"{question.name} is blank until overrides.csv has its mark."
    marks = [line.mark for line in standing.lines if line.mark and line.graded is not None]
    if marks and standing.total == 0 and not any(mark.passed for mark in marks):
        is_blank = marks[0].mistakes == ["not-attempted"]
        cause = f"{marks[0].question} has no answer." if is_blank else marks[0].evidence[-1]
        yield f"No marks at all. {cause}"


def _is_out_of_date(line: Line, result: Result) -> bool:
    if not line.is_automatic:
        return False
    return line.mark is None or line.mark.fingerprint != result.fingerprint_for(line.question)


# overrides.csv: the instructor's corrections and manual marks. It is only ever read.

COLUMNS = ("student", "question", "points", "comment")
#: In place of a question, this sets the student's total.
TOTAL = "total"


class Override(NamedTuple):
    """One row. With no points, it only adds its comment."""

    row: int
    student: str
    question: str
    points: float | None
    comment: str


def read_overrides(path: Path) -> list[Override]:
    """Return the rows of the file, if there is one."""
    if not path.exists():
        return []
    text = sheets.read_text(path, "utf-8", "Save it as CSV UTF-8.")
    if not text.strip(f"{sheets.BYTE_ORDER_MARK} \r\n"):
        return []
    sheet = sheets.sheet_of(path, text, lambda names: set(COLUMNS[:3]) <= names)
    if sheet is None or any(sheet.names.count(name) > 1 for name in COLUMNS):
        raise InputError(f"{path} must start with the line {','.join(COLUMNS)}. Correct it.")
    found = []
    for number, row in enumerate(sheet.rows[sheet.header + 1 :], start=sheet.header + 2):
        cells = dict(zip(sheet.names, map(str.strip, row), strict=False))
        student, question, points, comment = (cells.get(name, "") for name in COLUMNS)
        if (student or question or points) and (key(student), key(question)) != COLUMNS[:2]:
            value = _number(points, f"{path}, row {number}") if points else None
            found.append(Override(number, student, question, value, comment))
    return found


def _number(cell: str, place: str) -> float:
    value = to_number(cell, "," if "," in cell else ".")
    if not 0 <= value < math.inf or cell.startswith("+"):  # That would mean "one more".
        raise InputError(
            f"{place}: points = {cell!r} cannot be used. Write the new mark, as a number from 0 up."
        )
    return value
