"""One student's stored result."""

from __future__ import annotations

import hashlib
import json
import os
import re
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

from svmforms.errors import InputError
from svmforms.grading.classroom.homework import Question
from svmforms.grading.downloads.senders import CANVAS, sender_at
from svmforms.grading.report import Report
from svmforms.grading.submitted.answers import FROM_THE_MACHINE

#: Bytes. File systems allow 255, and a suffix is still to be added.
LONGEST_NAME = 200
#: No file on Windows can have one of these names, whatever its suffix.
RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\..*)?", re.IGNORECASE)

FORMAT = 1


@dataclass(frozen=True)
class Mark:
    """The result of one question."""

    question: str
    points: float
    out_of: float
    passed: bool
    mistakes: list[str]
    evidence: list[str]
    hint: str
    fingerprint: str = ""  # of the question and the submission that gave it
    html: str = ""  # the report, with its picture
    earned: list[str] | None = None  # the lines of the rubric, if they were recorded

    @classmethod
    def of(cls, question: Question, report: Report, fingerprint: str = "") -> Mark:
        """Turn a report into marks."""
        points = round(question.points * report.score, 6)
        evidence = report.evidence or [report.read] * bool(report.read)
        verdict = report.passed, report.mistakes, evidence, report.hint
        earned = [*report.earned, *["near"] * (report.is_near or report.passed)]
        html = report.html()
        return cls(question.name, points, question.points, *verdict, fingerprint, html, earned)

    @property
    def is_from_the_machine(self) -> bool:
        """Whether it says nothing of the answer, and so is to be graded again."""
        return any(name in FROM_THE_MACHINE for name in self.mistakes)


@dataclass(frozen=True)
class Result:
    """The marks of one student, and what they were given for."""

    student: str
    file: str
    fingerprint: str  # of the submission
    sandboxed: bool
    marks: list[Mark]
    notes: list[str]
    mains: list[str] = field(default_factory=list)  # the stored files that are run
    stamp: str = ""  # when they were last changed
    #: The fingerprint and the stamp of each submission that this one has replaced.
    replaced: list[list[str]] = field(default_factory=list)
    trouble: str = ""  # why the latest files could not be graded
    late: bool = False
    dropped: bool = False
    platform: str = ""
    id: str = ""  # on that platform
    address: str = ""  # the name by which that platform takes feedback
    attempt: str = ""  # its time, where that platform gives it
    others: list[str] = field(default_factory=list)  # the stored files that are not run
    warnings: list[str] = field(default_factory=list)  # on files that may hold an unread answer
    refused: list[str] = field(default_factory=list)  # the fingerprints of those that had trouble
    withheld: bool = False  # whether the trouble leaves it in doubt that these marks count
    sent_as: str = ""  # the name that the files came under, if no platform named them

    @property
    def total(self) -> float:
        """The sum of the marks, before any override."""
        return round(sum(mark.points for mark in self.marks), 6)

    def mark_for(self, question: Question) -> Mark | None:
        """Return the mark of a question, if it has one."""
        return next((mark for mark in self.marks if mark.question == question.name), None)

    def fingerprint_for(self, question: Question) -> str:
        """Return a checksum of all that a question's mark depends on."""
        parts = [self.student, self.fingerprint, question.fingerprint]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()

    def save(self, path: Path) -> None:
        """Write it as JSON."""
        write_whole(path, json.dumps({"format": FORMAT} | asdict(self), indent=1))

    @classmethod
    def load(cls, path: Path) -> Result | None:
        """Read a stored result. None if there is none, or it is damaged."""
        try:
            stored = json.loads(path.read_bytes())
            if stored.pop("format") <= FORMAT:
                marks = [Mark(**mark) for mark in stored["marks"]]
                return _with_its_sender(cls(**stored | {"marks": marks}))
        except (FileNotFoundError, ValueError, KeyError, TypeError, AttributeError):
            return None
        raise InputError(
            f"{path} was written by a later svmforms. Upgrade, or choose another --out."
        )


def _with_its_sender(result: Result) -> Result:
    """Read the address again. Release 0.1 cut Blackboard's usernames, and left Canvas undated."""
    if (sender := sender_at(result.address)) is None or sender.platform != result.platform:
        return result
    is_undated = sender.platform == CANVAS and not (result.attempt or result.trouble)
    return replace(result, id=sender.id, attempt=sender.when if is_undated else result.attempt)


def remember(out: Path, name: str, content: dict[str, Any]) -> None:
    """Keep something in a results folder for the next run."""
    write_whole(out / ".last-run" / f"{name}.json", json.dumps(content))


def recall(out: Path, name: str) -> dict[str, Any]:
    """Return what `remember` kept, if anything."""
    path = out / ".last-run" / f"{name}.json"
    try:
        return json.loads(path.read_bytes())
    except FileNotFoundError:
        return {}
    except ValueError:
        raise InputError(f"{path} is damaged. It holds no marks, so delete it.") from None


def file_name(student: str) -> str:
    """Return a name for the student's files that any system accepts."""
    name = "".join(c if c.isalnum() or c in " -_.@+" else quote(c, safe="") for c in student)
    digest = hashlib.sha256(student.encode()).hexdigest()[:8]
    if RESERVED.fullmatch(name) or name.startswith("."):
        name = f"%{ord(name[0]):02X}{name[1:]}"
    return name if len(name.encode()) <= LONGEST_NAME else f"{name[:40]}-{digest}"


def write_whole(path: Path, content: str | bytes) -> None:
    """Write a file so that an interruption leaves the old one or the new one, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.getpid()}.part")
    try:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        try:
            draft.replace(path)
        except PermissionError:
            remedy = "If it is open in Excel, close it."
            raise InputError(f"{path} cannot be replaced. {remedy}") from None
    finally:
        draft.unlink(missing_ok=True)
