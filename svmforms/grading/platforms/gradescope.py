"""A homework for Gradescope: the autograder's zip, and what runs inside it."""

from __future__ import annotations

import json
import re
import sys
from importlib.metadata import requires
from pathlib import Path
from typing import Any

from svmforms.errors import InputError
from svmforms.grading.classroom.homework import Homework, read_homework
from svmforms.grading.classroom.results import Mark, write_whole
from svmforms.grading.classroom.running import grade_submission
from svmforms.grading.classroom.sandbox import PACKAGE, Sandbox
from svmforms.grading.classroom.submissions import Submission, find_submissions
from svmforms.grading.platforms.bundles import Files, zipped
from svmforms.grading.platforms.notebook import notebook

SETUP = """#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")"
if python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' && python3 -m venv env; then
  env/bin/pip install --quiet -r requirements.txt
else
  # Gradescope's Ubuntu 22.04 has Python 3.10, and cvxpy needs 3.11.
  apt-get update
  DEBIAN_FRONTEND=noninteractive apt-get install -y python3.11 python3.11-venv
  python3.11 -m venv --clear env
  env/bin/pip install --quiet -r requirements.txt
fi
"""
RUN = """#!/usr/bin/env bash
set -euo pipefail
# Gradescope copies this file to /autograder, and unpacks the zip in /autograder/source.
root=$(cd "$(dirname "$0")" && pwd)
[ -d "$root/source" ] || root=$(dirname "$root")
cd "$root/source"
python=env/bin/python
[ -x "$python" ] || python=python3
OPENBLAS_NUM_THREADS=1 "$python" -m svmforms.grading.platforms.gradescope "$root"
"""


def export(homework: Homework) -> Files:
    """Return the files, by their paths. The zip carries svmforms itself."""
    wanted = [
        line
        for line in requires("svmforms") or []
        if re.search(r"^[^;]*$|extra == .(grading|sklearn).", line)
    ]
    package = {
        f"svmforms/{path.relative_to(PACKAGE).as_posix()}": path.read_bytes()
        for path in sorted(PACKAGE.rglob("*"))
        if path.suffix in (".py", ".csv", ".md") and path.parent.name != "example"
    }
    bundle = {
        "setup.sh": SETUP,
        "run_autograder": RUN,
        "requirements.txt": "".join(f"{line.partition(';')[0]}\n" for line in wanted),
        "homework.toml": homework.text,
    }
    return {
        "student/homework.ipynb": notebook(homework),
        "autograder.zip": zipped({**bundle, **package}),
    }


def run(root: Path) -> None:
    """Grade the one submission under Gradescope's folders, and write results.json."""
    homework = read_homework(root / "source")
    try:
        submission = _submission(root)
    except InputError as error:
        results: dict[str, Any] = {"score": 0, "output": str(error)}
    else:
        sandbox = Sandbox.best(homework.path, root / "submission", root / "results")
        reports, notes = grade_submission(homework, submission, sandbox)
        tests = [
            {
                "name": question.name,
                "score": Mark.of(question, report).points,
                "max_score": question.points,
                "status": "passed" if report.passed else "failed",
                "output": report.html(),
                "output_format": "html",
                "visibility": "visible",
            }
            for question, report in zip(homework.questions, reports, strict=True)
        ]
        results = {"tests": tests, "output": "\n".join(notes)}
    write_whole(root / "results" / "results.json", json.dumps(results | {"output_format": "text"}))


def _submission(root: Path) -> Submission:
    found, _ = find_submissions(root / "submission")
    if len(found) > 1:
        raise InputError(f"Submit one .py or .ipynb file, not {len(found)}.")
    if found[0].trouble:
        raise InputError(found[0].trouble)
    metadata = root / "submission_metadata.json"
    users = json.loads(metadata.read_bytes()).get("users", []) if metadata.exists() else []
    student = " ".join(sorted(str(user.get("email")) for user in users)) or found[0].student
    return Submission(student, found[0].file, found[0].content)


if __name__ == "__main__":
    run(Path(sys.argv[1]))
