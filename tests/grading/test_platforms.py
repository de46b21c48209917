"""The exports, under the real platforms' own tools."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import pytest
from course import (
    AVERAGED,
    HARD,
    HOMEWORK,
    IMPORTS,
    SECOND_ANSWERS,
    SOFT,
    THIRD,
    THIRD_ANSWERS,
    THIRD_SLIPS,
    filled_in,
    hand_in,
    set_the_second,
)

from svmforms.cli import main
from svmforms.grading.classroom.homework import read_homework

NOISY_HARD = HARD.replace(":\n", ":\n    import warnings; warnings.warn('noise')\n", 1)
AVERAGED_SOFT = AVERAGED.removeprefix(IMPORTS + HARD)
#: The two functions as each student writes them, and the marks that they earn.
STUDENTS = {
    "right": ([NOISY_HARD, SOFT], 14),
    "averaged": ([HARD, AVERAGED_SOFT], 8),
    "starred": (["from cvxpy import *\nfrom numpy import *\n" + HARD, SOFT], 14),
    "blank": ([], 0),
}


def export(folder, platform):
    hand_in(folder, {})
    assert main(["homework", "export", str(folder / "homework.toml"), "--to", platform]) == 0
    return folder / platform


def run(folder, *words, first=Path(sys.executable).parent):
    path = f"{first}{os.pathsep}{os.environ['PATH']}"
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
    stubs = [
        cell for cell in content["cells"] if "".join(cell["source"]).startswith(("def ", "width"))
    ]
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
    (wheel,) = handout.rglob("*.whl")
    assert not any("solution.py" in n and "grading" in n for n in zipfile.ZipFile(wheel).namelist())
    files = [path for path in handout.rglob("*") if path.is_file() and path != wheel]
    texts = [path.read_text(encoding="utf-8") for path in files]
    assert texts
    assert not any(secret in text for text in texts for secret in secrets)


@pytest.mark.slow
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
    public = next(test for test in tests if test["name"] == "Public Tests")
    assert (public["status"] == "passed") == (marks == 14)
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
    for student, verdict in ("blank", "VALIDATION FAILED"), ("starred", "passes all the tests"):
        place = folder / "submitted" / student / "homework"
        assert verdict in run(place, "nbgrader", "validate", "homework.ipynb")
    run(folder, "nbgrader", "autograde", "homework")
    run(folder, "nbgrader", "export")
    header, *rows = (line.split(",") for line in (folder / "grades.csv").read_text().splitlines())
    scores = {row[header.index("student_id")]: float(row[header.index("score")]) for row in rows}
    assert scores == {student: marks for student, (_, marks) in STUDENTS.items()}


@pytest.mark.platforms
def test_the_second_homework_goes_through_otter_and_nbgrader(tmp_path):
    set_the_second(tmp_path)
    for platform in "otter", "nbgrader":
        assert main(["homework", "export", str(tmp_path), "--to", platform]) == 0
    otter, course = tmp_path / "otter", tmp_path / "nbgrader"
    names = zipfile.ZipFile(otter / "autograder.zip").namelist()
    needed = "run_autograder", "setup.sh", "environment.yml", "run_otter.py", "otter_config.json"
    assert {*needed, "files/svmforms/__init__.py", "files/wine.csv"} <= set(names)
    complete(otter / "student" / "homework.ipynb", SECOND_ANSWERS, otter / "done.ipynb")
    run(otter, "otter", "run", "-a", "autograder.zip", "done.ipynb")
    tests = json.loads((otter / "results.json").read_bytes())["tests"]
    assert sum(test.get("score", 0) for test in tests) == pytest.approx(21)

    run(course, "nbgrader", "generate_assignment", "homework")
    released = course / "release" / "homework" / "homework.ipynb"
    assert "secret_check" not in released.read_text(encoding="utf-8")
    complete(released, SECOND_ANSWERS, course / "submitted" / "ann" / "homework" / "homework.ipynb")
    run(course, "nbgrader", "autograde", "homework")
    run(course, "nbgrader", "export")
    assert (course / "grades.csv").read_text().splitlines()[1].endswith(",21.0,26.0")


@pytest.mark.platforms
def test_nbgrader_waits_for_as_long_as_a_question_may_take(tmp_path):
    slow = HARD.replace(":\n", ":\n    __import__('time').sleep(4)\n", 1)  # 32 s in one cell
    folder = export(tmp_path, "nbgrader")
    run(folder, "nbgrader", "generate_assignment", "homework")
    handed_in = folder / "submitted" / "ann" / "homework" / "homework.ipynb"
    complete(folder / "release" / "homework" / "homework.ipynb", [slow, SOFT], handed_in)
    run(folder, "nbgrader", "autograde", "homework")
    run(folder, "nbgrader", "export")
    assert (folder / "grades.csv").read_text().splitlines()[1].endswith(",14.0,14.0")


@pytest.mark.platforms
def test_the_handout_installs_itself_under_colabs_versions(tmp_path):
    for_otter = export(tmp_path, "otter") / "student"
    assert main(["homework", "notebook", str(tmp_path)]) == 0
    colab = ["ipython==7.34.0", "ipywidgets==7.7.1", "cvxpy==1.6.7", "anywidget==0.9.21"]
    run(tmp_path, sys.executable, "-m", "venv", "env")
    run(tmp_path, "env/bin/pip", "install", "--quiet", *colab, "ipykernel", "nbclient")
    checked = "\ngrading.check(hard, sf.hard_margin).assert_passed()"
    explored = "\nsf.explore(*sf.datasets.separable())._repr_mimebundle_()"
    complete(tmp_path / "student.ipynb", [HARD + checked, SOFT + explored], tmp_path / "done.ipynb")
    programs = tmp_path / "env" / "bin"

    early = json.loads((tmp_path / "done.ipynb").read_bytes())
    early["cells"].insert(0, early["cells"][1] | {"source": "import cvxpy", "id": "early"})
    (tmp_path / "early.ipynb").write_text(json.dumps(early))
    with pytest.raises(AssertionError, match="Restart the kernel, since cvxpy has been upgraded"):
        run(tmp_path, "jupyter-execute", "early.ipynb", first=programs)
    run(tmp_path, "jupyter-execute", "early.ipynb", first=programs)
    run(tmp_path, programs / "pip", "uninstall", "--quiet", "--yes", "svmforms")
    run(tmp_path, programs / "pip", "install", "--quiet", *colab)
    run(tmp_path, "jupyter-execute", "done.ipynb", first=programs)
    (wheel,) = tmp_path.glob("*.whl")
    run(tmp_path, "env/bin/pip", "install", "--quiet", f"{wheel}[grading]")
    assert {*colab[:2], "svmforms"} <= {
        line.partition(" @")[0] for line in run(tmp_path, "env/bin/pip", "freeze").splitlines()
    }

    complete(for_otter / "homework.ipynb", [HARD + checked, SOFT], for_otter / "done.ipynb")
    run(for_otter, "jupyter-execute", "done.ipynb", first=programs)
    assert "otter-grader==" in run(tmp_path, "env/bin/pip", "freeze").replace("_", "-")


@pytest.fixture(scope="module")
def autograder():
    """A built Gradescope image's folder, where bubblewrap is blocked as it is in Docker."""
    if os.geteuid():
        pytest.skip("Gradescope's autograder runs as root")
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        root.chmod(0o755)
        hand_in(root, {}, HOMEWORK.replace("seed = 7", 'seed = 7\nvisibility = "after_due_date"'))
        assert main(["homework", "export", str(root), "--to", "gradescope"]) == 0
        zipfile.ZipFile(root / "gradescope" / "autograder.zip").extractall(root / "source")
        run(root, "bash", "source/setup.sh")
        shutil.copy(root / "source" / "run_autograder", root)
        (root / "submission_metadata.json").write_text('{"users": [{"email": "a@example.org"}]}')
        (root / "bwrap").write_text("#!/bin/sh\nexit 1\n")
        (root / "bwrap").chmod(0o755)
        yield root
        shutil.rmtree((root / "source" / "env").resolve())


def submit(root, content):
    shutil.rmtree(root / "submission", ignore_errors=True)
    (root / "submission").mkdir()
    (root / "submission" / "hw.py").write_text(content)
    run(root, "bash", "run_autograder", first=root)
    return json.loads((root / "results" / "results.json").read_bytes())


@pytest.mark.platforms
def test_gradescope(autograder):
    for functions, marks in STUDENTS.values():
        tests = submit(autograder, IMPORTS + "".join(functions))["tests"]
        assert [sum(test[key] for test in tests) for key in ("score", "max_score")] == [marks, 14]
        assert {test["visibility"] for test in tests} == {"after_due_date"}
    pins = (autograder / "source" / "requirements.txt").read_text().splitlines()
    assert all("==" in line for line in pins)
    assert any(line.startswith("clarabel==") for line in pins)


@pytest.mark.platforms
def test_on_gradescope_a_student_can_neither_read_the_seed_nor_write_the_results(autograder):
    tries = [
        f"open({str(autograder / 'source' / 'homework.toml')!r})",
        f"open({str(autograder / 'results' / 'results.json')!r}, 'w')",
        "open('scratch', 'w')",
    ]
    results = submit(autograder, "\n".join([*tries, IMPORTS + HARD + SOFT]))
    assert results["output"].count("PermissionError") == 2
    assert [test["score"] for test in results["tests"]] == [4, 10]


@pytest.mark.platforms
def test_on_gradescope_the_marks_so_far_survive_the_deadline(autograder):
    path = autograder / "source" / "homework.toml"
    text = path.read_text()
    path.write_text(text.replace("seed = 7", "seed = 7\nminutes = 0.4").replace("t = 3", "t = 300"))
    endless = SOFT.replace(":\n", ":\n    while True: pass\n", 1)
    first, second = submit(autograder, IMPORTS + HARD + endless)["tests"]
    path.write_text(text)
    assert (first["score"], second["score"]) == (4, 0)
    assert "time ran out" in second["output"]


#: The answers to the third homework, and the marks that they earn.
THIRD_CLASS = {"ann": (THIRD_ANSWERS, 30), "bo": (THIRD_SLIPS, 11.2), "cy": ([], 0)}


def export_the_third(folder, platform):
    assert main(["homework", "export", str(THIRD), "--to", platform, "--out", str(folder)]) == 0


@pytest.mark.platforms
def test_calls_and_answers_by_hand_go_through_otter(tmp_path):
    export_the_third(tmp_path, "otter")
    for answers, marks in THIRD_CLASS.values():
        done = filled_in(tmp_path / "student" / "homework.ipynb", answers)
        (tmp_path / "done.ipynb").write_text(done)
        run(tmp_path, "otter", "run", "-a", "autograder.zip", "done.ipynb")
        tests = json.loads((tmp_path / "results.json").read_bytes())["tests"]
        assert sum(test.get("score", 0) for test in tests) == pytest.approx(marks)
        public = next(test for test in tests if test["name"] == "Public Tests")
        assert (public["status"] == "passed") == (marks == 30)


@pytest.mark.platforms
def test_calls_and_answers_by_hand_go_through_nbgrader(tmp_path):
    export_the_third(tmp_path, "nbgrader")
    run(tmp_path, "nbgrader", "generate_assignment", "homework")
    released = tmp_path / "release" / "homework" / "homework.ipynb"
    text = released.read_text(encoding="utf-8")
    assert "secret_check" not in text
    assert "def train(self, X, y):" in text
    for student, (answers, _) in THIRD_CLASS.items():
        (tmp_path / "submitted" / student / "homework").mkdir(parents=True)
        handed_in = tmp_path / "submitted" / student / "homework" / "homework.ipynb"
        handed_in.write_text(filled_in(released, answers))
    run(tmp_path, "nbgrader", "autograde", "homework")
    run(tmp_path, "nbgrader", "export")
    rows = (tmp_path / "grades.csv").read_text().splitlines()[1:]
    scores = [float(row.split(",")[-2]) for row in rows]
    assert scores == pytest.approx([marks for _, marks in THIRD_CLASS.values()])


@pytest.mark.platforms
def test_calls_and_answers_by_hand_go_through_gradescope(tmp_path):
    export_the_third(tmp_path, "gradescope")
    zipfile.ZipFile(tmp_path / "autograder.zip").extractall(tmp_path / "source")
    (tmp_path / "submission").mkdir()
    for answers, marks in THIRD_CLASS.values():
        done = filled_in(tmp_path / "student" / "homework.ipynb", answers)
        (tmp_path / "submission" / "homework.ipynb").write_text(done)
        run(tmp_path, "bash", "source/run_autograder")
        tests = json.loads((tmp_path / "results" / "results.json").read_bytes())["tests"]
        assert sum(test["score"] for test in tests) == pytest.approx(marks)
