"""A homework for Otter: public tests for the students, and an autograder with secret seeds."""

from __future__ import annotations

import importlib.util
import json
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

from svmforms.errors import SVMFormsError
from svmforms.grading.classroom.homework import (
    Automatic,
    ByHandQuestion,
    FunctionQuestion,
    Homework,
    Question,
)
from svmforms.grading.platforms import checks
from svmforms.grading.platforms.bundles import (
    Files,
    package_files,
    pinned,
    wheel,
    write_new,
    zipped,
)
from svmforms.grading.platforms.notebook import IMPORTS, Cell, cell, notebook, stub, supplied

HEADER = """from otter.test_files import test_case

import svmforms as sf
from svmforms import grading
from svmforms.grading.platforms import checks

OK_FORMAT = False
name = "q{number}"


@test_case(name="public", points={points!r}, hidden=False)
def test_public(env):
    {check}
"""
SECRET = """

HOMEWORK = "{homework}"
reports = []


def report(env):
    if not reports:
        reports.append(checks.secret_check(HOMEWORK, {number}, env))
    return reports[0]
"""
# An Otter case passes or fails whole, so each item of the rubric, or part by hand, is a case.
CASE = """

@test_case(name="{item}", points={points!r}, hidden=True)
def test_{item}(env):
    {assertion}(report(env), "{item}")
"""
INSTALL = """if importlib.util.find_spec("otter") is None:
    %pip install --quiet "otter-grader>=6"
"""
WITHOUT_OTTER = (
    "Otter is not installed, so autograder.zip will do for `otter run` alone. For `otter grade`, "
    "install otter-grader and export again."
)


def export(homework: Homework) -> Files:
    """Return the files, by their paths."""
    numbered = [
        (k, q) for k, q in enumerate(homework.questions, start=1) if q in homework.automatic
    ]
    public = {f"student/tests/q{k}.py": _public(k, question, 1) for k, question in numbered}
    secret = {f"tests/q{k}.py": _public(k, q, 0) + _secret(homework, k, q) for k, q in numbered}
    setup = f"import otter\n{IMPORTS}\n\ngrader = otter.Notebook()"
    return {
        "student/homework.ipynb": notebook(homework, _cells, setup, INSTALL),
        **public,
        **wheel("student/"),
        "autograder.zip": _autograder(secret, {**supplied(homework), **package_files()}),
    }


def _cells(number: int, question: Question) -> list[Cell]:
    is_automatic = isinstance(question, Automatic)
    return [stub(question), *([cell("code", f'grader.check("q{number}")')] if is_automatic else [])]


def _public(number: int, question: Question, points: float) -> str:
    call = checks.public_check(question, names="env")
    return HEADER.format(number=number, points=points, check=f"{call}.assert_passed()")


def _secret(homework: Homework, number: int, question: Question) -> str:
    text = SECRET.format(homework=checks.sealed(homework), number=number)
    assertion, shares = "grading.Report.assert_passed", {"optimal": 1.0}
    if isinstance(question, FunctionQuestion):
        shares = question.rubric.shares()
    elif isinstance(question, ByHandQuestion):
        assertion = "checks.assert_part"
        shares = dict.fromkeys(question.parts, 1 / len(question.parts))
    for item, share in shares.items():
        points = round(share * question.points, 6)
        text += CASE.format(assertion=assertion, item=item, points=points)
    return text


def _autograder(tests: Files, beside: Files) -> bytes:
    """Let Otter make the zip, as it knows what its Docker image is built from."""
    config = {"otter_config.json": json.dumps({"lang": "python"})}
    if importlib.util.find_spec("otter") is None:
        warnings.warn(WITHOUT_OTTER, stacklevel=1)
        return zipped({**tests, **config, **{f"files/{name}": beside[name] for name in beside}})
    with tempfile.TemporaryDirectory() as folder:
        needs = {"requirements.txt": "\n".join(pinned())}
        write_new(Path(folder), {**beside, **tests, **config, **needs})
        version = f"{sys.version_info.major}.{sys.version_info.minor}"
        tops = sorted({Path(name).parts[0] for name in beside})
        # With -P, Otter's own process does not import the copy of svmforms that lies there.
        words = [
            sys.executable,
            "-P",
            "-m",
            "otter",
            "generate",
            "--python-version",
            version,
            *tops,
        ]
        done = subprocess.run(words, cwd=folder, capture_output=True, text=True, check=False)
        if done.returncode:
            raise SVMFormsError(f"`otter generate` failed: {done.stderr.strip()[-500:]}")
        return (Path(folder) / "autograder.zip").read_bytes()
