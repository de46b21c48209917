"""Get one submission's answers, and judge them out here."""

from __future__ import annotations

import contextlib
import errno
import json
import os
import queue
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from svmforms.errors import SVMFormsError
from svmforms.grading.choosing import make_cases
from svmforms.grading.classroom import written
from svmforms.grading.classroom.homework import (
    Automatic,
    FunctionQuestion,
    Homework,
    WrittenQuestion,
)
from svmforms.grading.classroom.sandbox import BUBBLEWRAP, STARTUP_SECONDS, Sandbox
from svmforms.grading.downloads.senders import CANVAS, before_canvas_renamed
from svmforms.grading.downloads.statements import Statement, Unreadable, statements_of
from svmforms.grading.downloads.submissions import Submission
from svmforms.grading.judging.verdict import judge
from svmforms.grading.questions.battery import Trial
from svmforms.grading.report import Report
from svmforms.grading.submitted.answers import FAILURES, FROM_THE_MACHINE, Answer, safe_text
from svmforms.grading.submitted.confinement import PATIENCE

IMPORT_SECONDS = 60
#: After this many statements have had to be stopped, only definitions and imports are run.
MOST_STOPS = 3
MOST_NOTES = 10
DEFINITION = re.compile(r"(def|class|import|from)\s|@")
MAIN = re.compile(r"\Aif __name__ *== *.__main__.")
UNDEFINED = re.compile(r"NameError: name '(\w+)' is not defined")
#: The errors that come from a file's name. Any other error in writing it comes from the machine.
BAD_NAME = (
    errno.ENAMETOOLONG, errno.EINVAL, errno.EILSEQ, errno.ENOENT, errno.EEXIST, errno.ENOTDIR,
    errno.EISDIR,
)  # fmt: skip
#: Bytes. On a disk with fewer free, a student's code may have failed to write without a word.
LEAST_FREE = 100_000


class Failure(NamedTuple):
    """Why a top-level statement did not run to its end."""

    status: str
    message: str


def grade_submission(
    homework: Homework, submission: Submission, sandbox: Sandbox
) -> tuple[list[Report], list[str]]:
    """Return a report for each automatic question, and notes on the statements that failed."""
    session = Session(homework, submission, sandbox)
    reports = dict(session.reports())
    return [reports[k] for k in range(len(homework.automatic))], session.notes()


@dataclass
class Session:
    """One submission's statements and then the questions, in as many processes as it takes."""

    homework: Homework
    submission: Submission
    sandbox: Sandbox
    failures: dict[Statement, Failure] = field(default_factory=dict)
    _stopped: list[Statement] = field(default_factory=list)
    _trials: dict[int, dict[str, list[Trial]]] = field(default_factory=dict)  # by question and mode

    def reports(self) -> Iterator[tuple[int, Report]]:
        """Yield each report as it comes, with its question's place among the automatic ones."""
        waiting = dict(enumerate(self.homework.automatic))
        mains, files = self.submission.mains, self.submission.files
        try:
            statements = [s for name in mains for s in statements_of(name, files[name])]
        except Unreadable as error:
            unread = [Answer("raised", str(error))]
            yield from ((k, _report(question, [], unread)) for k, question in waiting.items())
            return
        # A script's main block is skipped, unless an answer is worked out in it.
        statements = [
            replace(s, code=MAIN.sub("if True", s.code))
            if s.binds & set(self.homework.wanted)
            else s
            for s in statements
        ]
        # A step that hangs or crashes ends its process. The next one runs all but that step.
        while waiting:
            stops = len(self._stopped)
            kept = [
                each
                for each in statements
                if each not in self._stopped and (stops < MOST_STOPS or DEFINITION.match(each.code))
            ]
            try:
                for k, report in self._run(kept if stops < 2 * MOST_STOPS else [], dict(waiting)):
                    del waiting[k]
                    yield k, report
            except OSError as error:
                fault = f"It could not be run in {tempfile.gettempdir()} ({error.strerror})."
                yield from ((k, _blank(question, fault)) for k, question in waiting.items())
                return

    def notes(self) -> list[str]:
        """Say which statements failed. A check of an unfinished answer is none of the student's."""
        return [
            f"{each.place.capitalize()}, line {each.line}: {failure.message}"
            for each, failure in self.failures.items()
            if not re.search(r"\bcheck\w*\(|\botter\b", each.code)
        ][:MOST_NOTES]

    def _run(
        self, statements: list[Statement], questions: dict[int, Automatic]
    ) -> Iterator[tuple[int, Report]]:
        """Run the steps in one process, until one of them ends it."""
        limits = [self._seconds_for(step) for step in (*statements, *questions.values())]
        steps = [{"place": s.place, "line": s.line, "code": s.code} for s in statements]
        steps += [self._step_for(k, question) for k, question in questions.items()]
        memory, seconds = self.homework.memory, STARTUP_SECONDS + sum(limits)
        job = {"steps": steps, "memory": memory, "seconds": seconds}
        folder = tempfile.TemporaryDirectory(prefix="svmforms-", ignore_cleanup_errors=True)
        with folder as scratch, Child(self.sandbox, self._stocked(Path(scratch)), job) as child:
            try:
                child.reply(STARTUP_SECONDS)
            except Stopped as error:  # No student's code has run yet, so no student is to blame.
                raise SVMFormsError(
                    f"A submission's process could not start. {error} Raise memory in the "
                    "homework file, or check the installation."
                ) from None
            for statement in statements:
                try:
                    self._record(statement, child.reply(self._seconds_for(statement)))
                except Stopped as error:
                    self.failures[statement] = Failure(error.mistake, str(error))
                    self._stopped.append(statement)
                    return
            for k, question in questions.items():
                try:
                    reply = child.reply(self._seconds_for(question))
                    trials, answers = self._read(k, reply)
                except Stopped as error:
                    yield k, self._verdict(question, [], [Answer(error.mistake, str(error))])
                    return
                yield k, self._verdict(question, trials, answers, reply.get("value"))

    def _verdict(
        self, question: Automatic, trials: list[Trial], answers: list[Answer], value: object = None
    ) -> Report:
        """Judge the answers. After a fault of the machine, only a pass can be believed."""
        faults = [each.message for each in self.failures.values() if each.status == "machine-fault"]
        if shutil.disk_usage(tempfile.gettempdir()).free < LEAST_FREE:
            faults.append(f"The disk that holds {tempfile.gettempdir()} is full.")
        report = _report(question, trials, answers, value)
        return _blank(question, faults[-1]) if faults and not report.passed else report

    def _stocked(self, scratch: Path) -> Path:
        """Put the student's other files and the instructor's where the submission runs."""
        supplied = {name: self.homework.files[name] for name in self.homework.supplied}
        files = self.submission.files
        if self.submission.sender.platform == CANVAS:
            files = before_canvas_renamed(files) | files
        for name, content in (files | supplied).items():
            path = (scratch / name).resolve()
            path = path if path.is_relative_to(scratch.resolve()) else scratch / path.name
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
            except OSError as error:
                if error.errno not in BAD_NAME:  # Of a bad name, the code that needs it will tell.
                    raise
        self.sandbox.hand_over(scratch)
        return scratch

    def _seconds_for(self, step: Statement | Automatic) -> float:
        """Return a step's limit. A statement gets as long as any question, and an import more."""
        if isinstance(step, FunctionQuestion):
            return step.timeout
        is_import = isinstance(step, Statement) and step.code.startswith(("import ", "from "))
        return max(self.homework.timeout, IMPORT_SECONDS if is_import else 0)

    def _step_for(self, k: int, question: Automatic) -> dict[str, Any]:
        if isinstance(question, WrittenQuestion):
            return {"name": question.variable}
        assignment, seed = (
            question.assignment,
            self.homework.seed_for(question, self.submission.student),
        )
        if k not in self._trials:
            self._trials[k] = {
                mode: make_cases(assignment, mode, seed) for mode in assignment.modes
            }
        calls = {
            mode: [each.case.call.to_json() for each in trials]
            for mode, trials in self._trials[k].items()
        }
        settings = {"signatures": assignment.signatures, "rules": question.rules}
        interface = question.interface and asdict(question.interface)
        return {"name": question.function, "calls": calls, "interface": interface} | settings

    def _record(self, statement: Statement, reply: Any) -> None:
        """Take in the reply to a statement, trusting nothing about it."""
        if not isinstance(reply, dict) or "error" not in reply:
            raise Stopped("raised", "It wrote to the grader's own channel.")
        message, status = safe_text(reply["error"]), reply.get("status")
        if reply.get("is_fatal"):
            raise Stopped("raised", message)
        self.failures.pop(statement, None)
        message = message.removesuffix(f" ({statement.place}, line {statement.line})")
        if message:
            status = str(status) if status in FROM_THE_MACHINE else "raised"
            self.failures[statement] = Failure(status, message)

    def _read(self, k: int, reply: Any) -> tuple[list[Trial], list[Answer]]:
        """Take in the reply to a question, trusting nothing about it."""
        try:
            trials = self._trials[k][reply["mode"]] if k in self._trials else []
            answers = [Answer.from_json(each) for each in reply["answers"]]
            if len(answers) != max(len(trials), 1) and answers[0].status not in FAILURES:
                raise ValueError("not an answer for each case")
            is_defined = reply["is_defined"]
        except (KeyError, IndexError, TypeError, ValueError, OverflowError):
            raise Stopped("raised", "It wrote to the grader's own channel.") from None
        name, first = self.homework.wanted[k], answers[0]
        if first.status == "missing-function":
            first = replace(first, message=f"There is no function named {name}.")
        is_stub = first.status == "not-attempted"
        undefined = UNDEFINED.search(first.message) if first.status == "raised" else None
        if cause := self._cause(
            undefined[1] if undefined else name if is_stub or not is_defined else ""
        ):
            first = Answer(
                cause.status, f"{first.message if undefined else ''} {cause.message}".strip()
            )
        return trials, [first, *answers[1:]]

    def _cause(self, name: str, depth: int = 0) -> Failure | None:
        """Say why a name was never defined, back to the first line that failed."""
        failed = [each for each in self.failures if name in each.binds]
        failed = failed or [each for each in self.failures if name and "*" in each.binds]
        if not failed or depth > MOST_NOTES:
            return None
        statement, failure = failed[-1], self.failures[failed[-1]]
        undefined = UNDEFINED.search(failure.message)
        if undefined and (earlier := self._cause(undefined[1], depth + 1)):
            return earlier
        status = failure.status if failure.status in FROM_THE_MACHINE else "raised"
        place = f"{statement.place}, line {statement.line}"
        return Failure(status, f"Defining {name} failed, in {place}: {failure.message}")


def _blank(question: Automatic, fault: str) -> Report:
    return _report(question, [], [Answer("machine-fault", fault)])


def _report(
    question: Automatic, trials: list[Trial], answers: list[Answer], value: object = None
) -> Report:
    if isinstance(question, WrittenQuestion):
        has_failed = answers[0].status in FAILURES
        return written.failed(question.variable, answers[0]) if has_failed else question.mark(value)
    assignment = question.assignment
    report = judge(assignment.formulation, trials, answers, assignment.tolerance)
    return replace(report, rubric=question.rubric)


# Watch one submission's process, and leave nothing of it behind.

LONGEST_REPLY = 20_000_000
MOST_PROCESSES = 32
MOST_SCRATCH = 200_000_000
#: The exit statuses after SIGKILL and SIGTERM, as Python and as bubblewrap report them.
KILLED = (-9, -15, 128 + 9, 128 + 15)


class Stopped(Exception):
    """The process went over a limit, or died."""

    def __init__(self, mistake: str, message: str) -> None:
        super().__init__(message)
        self.mistake = mistake


class Child:
    """A running submission. Use it in a ``with`` block."""

    def __init__(self, sandbox: Sandbox, scratch: Path, job: dict[str, Any]) -> None:
        self._sandbox, self._scratch, self._megabytes = sandbox, scratch, job["memory"]
        self._process = subprocess.Popen(
            sandbox.command(scratch), env=sandbox.environment(scratch), cwd=scratch,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
            start_new_session=True, **sandbox.identity,
        )  # fmt: skip
        self._root = psutil.Process(self._process.pid)
        self._lines: queue.Queue[bytes] = queue.Queue()
        threading.Thread(target=self._converse, args=(job,), daemon=True).start()

    def __enter__(self) -> Child:
        return self

    def __exit__(self, *_: object) -> None:
        for _round in range(20):  # A process may fork while its kin are being killed.
            family = self._family()
            if self._sandbox.kind != BUBBLEWRAP:  # which takes all its processes with it
                family += self._orphans()
            for process in family:
                with contextlib.suppress(psutil.Error):
                    process.kill()
            self._process.wait()
            if not family:
                break
            time.sleep(0.005)
        if sys.platform != "win32":  # This reaches those whose environment could not be read.
            with contextlib.suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)

    def reply(self, seconds: float) -> Any:
        """Wait for the next line of JSON, for so many seconds of processor time."""
        deadline, allowance = time.monotonic() + PATIENCE * seconds, self._seconds_used() + seconds
        while True:
            with contextlib.suppress(queue.Empty):
                line = self._lines.get(timeout=0.1)
                break
            self._check_limits()
            if self._seconds_used() > allowance:
                raise Stopped("timed-out", f"It was still running after {seconds:g} seconds.")
            if time.monotonic() > deadline:
                raise Stopped(
                    "stalled",
                    f"It had not finished after {PATIENCE * seconds:g} seconds on the clock, "
                    "though it had processor time left.",
                )
        try:
            return json.loads(line)
        except (ValueError, RecursionError):
            with contextlib.suppress(subprocess.TimeoutExpired):
                if self._process.wait(1) in KILLED:
                    message = "The system ended its process, as it does when memory runs short."
                    raise Stopped("machine-fault", message) from None
            raise Stopped("raised", "It crashed, or ended Python.") from None

    def _converse(self, job: dict[str, Any]) -> None:
        writer, reader = self._process.stdin, self._process.stdout
        assert writer is not None
        assert reader is not None
        with contextlib.suppress(OSError), writer:
            writer.write(json.dumps(job).encode())
        with reader:
            for _ in range(len(job["steps"]) + 1):
                self._lines.put(line := reader.readline(LONGEST_REPLY))
                if not line.endswith(b"\n"):
                    break
        self._lines.put(b"")

    def _seconds_used(self) -> float:
        seconds = 0.0
        for process in self._family():
            with contextlib.suppress(psutil.Error):
                seconds += sum(process.cpu_times()[:4])  # its own, and its finished children's
        return seconds

    def _check_limits(self) -> None:
        family, used = self._family(), 0
        for process in family:
            with contextlib.suppress(psutil.Error):
                used += process.memory_info().rss
        if used > self._megabytes * 2**20 or len(family) > MOST_PROCESSES:
            raise Stopped(
                "raised", f"It used more than {self._megabytes} MB, or too many processes."
            )
        with contextlib.suppress(OSError):
            if sum(path.lstat().st_size for path in self._scratch.rglob("*")) > MOST_SCRATCH:
                raise Stopped("raised", f"It wrote more than {MOST_SCRATCH // 10**6} MB of files.")

    def _family(self) -> list[psutil.Process]:
        try:
            return [*self._root.children(recursive=True), self._root]
        except psutil.Error:
            return []

    def _orphans(self) -> list[psutil.Process]:
        """Find descendants whose parent has gone, by the scratch folder in their environment."""
        found = []
        for process in psutil.process_iter():
            # On macOS, psutil may raise SystemError for a process that is not ours.
            with contextlib.suppress(psutil.Error, OSError, SystemError):
                if process.environ().get("TMPDIR") == str(self._scratch):
                    found.append(process)
        return found
