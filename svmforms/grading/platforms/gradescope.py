"""A homework for Gradescope: the autograder's zip, and what runs inside it."""

from __future__ import annotations

import contextlib
import json
import os
import signal
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import psutil

from svmforms.errors import SVMFormsError
from svmforms.grading.classroom.homework import Homework, read_homework
from svmforms.grading.classroom.running import Session
from svmforms.grading.classroom.sandbox import Sandbox
from svmforms.grading.downloads.submissions import Submission, one_submission
from svmforms.grading.platforms import checks
from svmforms.grading.platforms.bundles import (
    Files,
    package_files,
    pinned,
    requirements,
    wheel,
    write_new,
    zipped,
)
from svmforms.grading.platforms.notebook import notebook
from svmforms.grading.records.publishing import explanation
from svmforms.grading.records.results import Mark, write_whole
from svmforms.grading.report import Report

SETUP = """#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")"
umask 022
# Students' code runs as the user nobody, who must be able to run Python but not read this folder.
env=$PWD/env
as_student=()
if [ "$(id -u)" = 0 ]; then
  env=$(mktemp -d /opt/svmforms.XXXXXX)
  chmod 755 "$env"
  ln -sfn "$env" env
  as_student=(runuser -u nobody --)
fi
make_env() {
  "$1" -c 'import sys; sys.exit(sys.version_info < (3, 11))' && "$1" -m venv --clear "$env" &&
    "${as_student[@]}" "$env/bin/python" -c 'import json'
}
if ! make_env python3 && ! make_env /usr/bin/python3; then
  # Gradescope's Ubuntu 22.04 has Python 3.10, and cvxpy needs 3.11.
  apt-get update
  DEBIAN_FRONTEND=noninteractive apt-get install -y python3.11 python3.11-venv
  make_env /usr/bin/python3.11
fi
if ! "$env/bin/pip" install --quiet -r requirements.txt; then
  echo "The pinned versions do not suit this image's Python. Installing the nearest that do."
  "$env/bin/pip" install --quiet -r requirements.in
fi
"""
RUN = """#!/usr/bin/env bash
set -euo pipefail
# Gradescope copies this file to /autograder, and unpacks the zip in /autograder/source.
root=$(cd "$(dirname "$0")" && pwd)
[ -d "$root/source" ] || root=$(dirname "$root")
cd "$root/source"
python=python3
[ -x env/bin/python ] && python=$(cd env && pwd -P)/bin/python
OPENBLAS_NUM_THREADS=1 "$python" -m svmforms.grading.platforms.gradescope "$root"
"""
NOBODY = 65534
#: Of Gradescope's time limit, this share is used. The rest is for starting and stopping.
SHARE_OF_THE_LIMIT = 0.9
OUT_OF_TIME = "The autograder's time ran out before this question. Make your code faster."


class Deadline(BaseException):
    """Gradescope is about to stop the autograder."""


def export(homework: Homework) -> Files:
    """Return the files, by their paths. The zip carries svmforms itself."""
    bundle = {
        "setup.sh": SETUP,
        "run_autograder": RUN,
        "requirements.txt": "".join(f"{line}\n" for line in pinned()),
        "requirements.in": "".join(f"{line}\n" for line in requirements()),
    }
    return {
        "student/homework.ipynb": notebook(homework),
        **wheel("student/"),
        "autograder.zip": zipped({**checks.sources_of(homework), **bundle, **package_files()}),
    }


def run(root: Path) -> None:
    """Grade the one submission under Gradescope's folders, and write each result as it comes."""
    homework = read_homework(root / "source")
    submission = one_submission(root / "submission", _student(root), homework.wanted)
    _write(root, homework, {}, submission.trouble)
    if submission.trouble:
        return
    try:
        _grade(root, homework, submission)
    except Exception:  # With no results, Gradescope reports a failure instead of a mark of 0.
        (root / "results" / "results.json").unlink()
        raise


def _grade(root: Path, homework: Homework, submission: Submission) -> None:
    reports: dict[int, Report] = {}
    with tempfile.TemporaryDirectory() as copy:
        session = Session(homework, submission, _walls(root, homework, Path(copy)))
        with contextlib.suppress(Deadline), _deadline(60 * homework.minutes * SHARE_OF_THE_LIMIT):
            for k, report in session.reports():
                if {"machine-fault", "stalled"} & set(report.mistakes):
                    raise SVMFormsError(f"{report.evidence[0]} Run the autograder again.")
                reports[k] = report
                _write(root, homework, reports, "\n".join(session.notes()))


def _write(root: Path, homework: Homework, reports: dict[int, Report], output: str) -> None:
    tests: list[dict[str, Any]] = []
    for k, question in enumerate(homework.automatic):
        test = {
            "name": question.name,
            "max_score": question.points,
            "visibility": homework.visibility,
        }
        test |= {
            "score": 0,
            "status": "failed",
            "output": OUT_OF_TIME if not output or reports else output,
        }
        if k in reports:
            mark = Mark.of(question, reports[k])
            test |= {"score": mark.points, "status": "passed" if mark.passed else "failed"}
            test |= {"output": explanation(question, mark), "output_format": "html"}
        tests.append(test)
    results = {"tests": tests, "output": output, "output_format": "text"}
    results |= {"visibility": homework.visibility, "stdout_visibility": "hidden"}
    write_whole(root / "results" / "results.json", json.dumps(results))


def _walls(root: Path, homework: Homework, copy: Path) -> Sandbox:
    """Use bubblewrap, which Docker usually blocks, or else a user who can reach nothing here."""
    private = [root / name for name in ("submission", "results", "submission_metadata.json")]
    sandbox = Sandbox.best(*homework.secrets, *private)
    if sandbox.enabled:
        return sandbox
    if os.geteuid() != 0:
        raise SVMFormsError(
            "Students' code could read the secret seed. Run the autograder as root."
        )
    for path in filter(Path.exists, [root / "source", *private]):
        path.chmod(0o700)
    write_new(copy, package_files())
    for path in copy, *copy.rglob("*"):
        path.chmod(0o755)
    return Sandbox(user=NOBODY, package=copy / "svmforms")


@contextlib.contextmanager
def _deadline(seconds: float) -> Iterator[None]:
    def expire(*_: object) -> None:
        raise Deadline

    spent = time.time() - psutil.Process().create_time()
    signal.signal(signal.SIGALRM, expire)
    signal.setitimer(signal.ITIMER_REAL, max(seconds - spent, 1))
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def _student(root: Path) -> str:
    metadata = root / "submission_metadata.json"
    users = json.loads(metadata.read_bytes()).get("users", []) if metadata.exists() else []
    return " ".join(sorted(str(user.get("email")) for user in users))


if __name__ == "__main__":
    run(Path(sys.argv[1]))
