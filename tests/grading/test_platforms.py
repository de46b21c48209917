"""The exports, under the real platforms' own tools."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from course import AVERAGED, HARD, IMPORTS, SOFT, hand_in

from svmforms.cli import main
from svmforms.grading.classroom.homework import read_homework

NOISY_HARD = HARD.replace(":\n", ":\n    import warnings; warnings.warn('noise')\n", 1)
AVERAGED_SOFT = AVERAGED.removeprefix(IMPORTS + HARD)
#: The two functions as each student writes them, and the marks that they earn.
STUDENTS = {
    "right": ([NOISY_HARD, SOFT], 14),
    "averaged": ([HARD, AVERAGED_SOFT], 8),
    "blank": ([], 0),
}


def export(folder, platform):
    hand_in(folder, {})
    assert main(["homework", "export", str(folder / "homework.toml"), "--to", platform]) == 0
    return folder / platform


def run(folder, *words):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        words,
        cwd=folder,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def complete(blank, functions, path):
    content = json.loads(blank.read_bytes())
    stubs = [cell for cell in content["cells"] if "".join(cell["source"]).startswith("def ")]
    for cell, function in zip(stubs, functions, strict=False):
        cell["source"] = function
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content))


def assert_no_secret(folder, handout):
    homework = read_homework(folder)
    secrets = [
        "cp.Variable",
        *(str(homework.seed_for(question)) for question in homework.questions),
    ]
    texts = [path.read_text(encoding="utf-8") for path in handout.rglob("*") if path.is_file()]
    assert texts
    assert not any(secret in text for text in texts for secret in secrets)


@pytest.mark.parametrize("platform", ["otter", "gradescope"])
def test_the_students_copy_holds_no_answer_and_no_seed(tmp_path, platform):
    assert_no_secret(tmp_path, export(tmp_path, platform) / "student")


@pytest.mark.platforms
@pytest.mark.parametrize("student", STUDENTS)
def test_otter(tmp_path, student):
    folder, (functions, marks) = export(tmp_path, "otter"), STUDENTS[student]
    complete(folder / "student" / "homework.ipynb", functions, folder / "student" / "done.ipynb")
    run(folder, "otter", "run", "-a", "autograder.zip", "student/done.ipynb")
    tests = json.loads((folder / "results.json").read_bytes())["tests"]
    assert sum(test.get("score", 0) for test in tests) == pytest.approx(marks)
    if student == "averaged":
        assert "mean-slack" in run(folder / "student", "otter", "check", "done.ipynb", "-q", "q2")


@pytest.mark.platforms
def test_nbgrader(tmp_path):
    folder = export(tmp_path, "nbgrader")
    run(folder, "nbgrader", "generate_assignment", "homework")
    assert_no_secret(tmp_path, folder / "release")
    for student, (functions, _) in STUDENTS.items():
        handed_in = folder / "submitted" / student / "homework" / "homework.ipynb"
        complete(folder / "release" / "homework" / "homework.ipynb", functions, handed_in)
    run(folder, "nbgrader", "autograde", "homework")
    run(folder, "nbgrader", "export")
    header, *rows = (line.split(",") for line in (folder / "grades.csv").read_text().splitlines())
    scores = {row[header.index("student_id")]: float(row[header.index("score")]) for row in rows}
    assert scores == {student: marks for student, (_, marks) in STUDENTS.items()}


@pytest.mark.platforms
def test_gradescope(tmp_path):
    folder, root = export(tmp_path, "gradescope"), tmp_path / "autograder"
    zipfile.ZipFile(folder / "autograder.zip").extractall(root / "source")
    run(root, "bash", "source/setup.sh")
    (root / "run_autograder").write_bytes((root / "source" / "run_autograder").read_bytes())
    (root / "submission_metadata.json").write_text('{"users": [{"email": "a@example.org"}]}')
    for functions, marks in STUDENTS.values():
        complete(folder / "student" / "homework.ipynb", functions, root / "submission" / "hw.ipynb")
        run(root, "bash", "run_autograder")
        tests = json.loads((root / "results" / "results.json").read_bytes())["tests"]
        assert [sum(test[key] for test in tests) for key in ("score", "max_score")] == [marks, 14]
