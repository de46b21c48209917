"""A small homework, and ways to hand in answers to it."""

import csv
import functools
import json
import re
import shutil
from importlib.resources import files
from pathlib import Path

from svmforms.cli import main
from svmforms.grading.classroom.sandbox import Sandbox
from svmforms.grading.judging.verdict import judge_number
from svmforms.grading.submitted.calling import number_in

HOMEWORK = """title = "Homework 3"
seed = 7

[[question]]
name = "hard"
function = "hard"
formulation = "hard_margin"
points = 4
timeout = 3

[[question]]
name = "soft"
function = "soft"
formulation = "soft_margin"
points = 10
timeout = 3
forbidden_imports = ["json"]
"""
IMPORTS = "import cvxpy as cp\n"
HARD = """def hard(X, y):
    w, b = cp.Variable(X.shape[1]), cp.Variable()
    return cp.Problem(cp.Minimize(cp.norm(w)), [cp.multiply(y, X @ w + b) >= 1])
"""
SOFT = """def soft(X, y, C):
    w, b = cp.Variable(X.shape[1]), cp.Variable()
    e = cp.pos(1 - cp.multiply(y, X @ w + b))
    return cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 + C * cp.sum(e)))
"""
RIGHT = IMPORTS + HARD + SOFT
AVERAGED = RIGHT.replace("cp.sum(e)", "cp.mean(e)")


def hard_that(does):
    """Return a right file whose first function does this before anything else."""
    return RIGHT.replace("def hard(X, y):\n", f"def hard(X, y):\n    {does}\n")


def notebook(*cells, counts=None):
    code = [
        {
            "cell_type": "code",
            "metadata": {},
            "outputs": [],
            "execution_count": count,
            "source": each,
        }
        for each, count in zip(cells, counts or [None] * len(cells), strict=True)
    ]
    return json.dumps({"cells": code, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})


def hand_in(folder, files, homework=HOMEWORK):
    (folder / "homework.toml").write_text(homework, encoding="utf-8")
    for name, content in files.items():
        path = folder / "in" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)


@functools.cache
def has_a_sandbox():
    return Sandbox.best().enabled


def grade(folder, *options, place="in"):
    """Run the command. On a machine with no sandbox, the tests' own code is trusted."""
    places = [folder / place] if place else []
    options += () if "--no-sandbox" in options or has_a_sandbox() else ("--no-sandbox",)
    words = ["grade", folder / "homework.toml", *places, "--out", folder / "out", *options]
    return main([str(word) for word in words])


def grades(folder):
    with (folder / "out" / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row.pop("student"): list(row.values()) for row in csv.DictReader(file)}


def record(folder, student):
    return json.loads((folder / "out" / "records" / f"{student}.json").read_bytes())


#: The manual's second homework, and a right answer to each of its automatic questions.
SECOND = Path(__file__).parents[1] / "data" / "second_homework"
SECOND_ANSWERS = [
    """def fit_nu(X, y, nu):
    n, w, b, rho = len(y), cp.Variable(X.shape[1]), cp.Variable(), cp.Variable(nonneg=True)
    e = cp.Variable(n, nonneg=True)
    objective = cp.sum_squares(w) / 2 - nu * rho + cp.sum(e) / n
    cp.Problem(cp.Minimize(objective), [cp.multiply(y, X @ w + b) >= rho - e]).solve("CLARABEL")
    return w.value, b.value, rho.value
""",
    """def make_dual(X, y, C):
    a = cp.Variable(len(y), nonneg=True)
    gain = cp.sum(a) - cp.sum_squares(X.T @ cp.multiply(a, y)) / 2
    return cp.Problem(cp.Maximize(gain), [a <= C, a @ y == 0])
""",
    "width = 2 * np.sqrt(2)",
]


def set_the_second(folder):
    shutil.copytree(SECOND, folder, dirs_exist_ok=True)
    shutil.copy(files("svmforms.datasets") / "wine.csv", folder)
    return folder


#: A homework of two numbers, for tests of what becomes of marks.
NUMBERS = """title = "Homework 3"
seed = 7

[[question]]
name = "a"
variable = "a"
answer = 1
points = 4

[[question]]
name = "b"
variable = "b"
answer = 2
points = 10
"""
#: Answers to it, by the total that they earn.
WORTH = {14: "a, b = 1, 2\n", 10: "a, b = 0, 2\n", 4: "a, b = 1, 0\n", 0: "a, b = 0, 0\n"}


def graded_here(homework, submission, sandbox):
    """Stand in for a submission's own process, which takes a second to start."""
    names = {}
    for name in submission.mains:
        exec(submission.files[name], names)
    reports = [
        judge_number(q.variable, number_in(names.get(q.variable)), q.answer, q.tolerance)
        for q in homework.automatic
    ]
    return reports, []


def contents_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def uploaded(folder, column):
    with (folder / "out" / "gradebook.csv").open(encoding="utf-8-sig") as file:
        return [row[column] for row in csv.DictReader(file)]


#: The manual's third homework, which keeps a course's own interface, and two students' answers.
THIRD = SECOND.with_name("third_homework")
THIRD_ANSWERS = [
    """answer_seven_points = {
    "line": [0.5, -1, 1],
    "support": [5, 6, 2, 3],
    "margin": "sqrt(2)/4",
    "alpha": np.array([0, 3, 1, 0, 2, 2, 0]),
}""",
    'choice = "(b)"',
    """class SVM:
    def __init__(self, reg):
        self.reg = reg

    def train(self, X, y):
        w, b = cp.Variable((2, 1)), cp.Variable()
        hinge = cp.sum(cp.pos(1 - cp.multiply(y, X @ w + b)))
        cp.Problem(cp.Minimize(self.reg * cp.sum_squares(w) / 2 + hinge)).solve("CLARABEL")
        self.w, self.b = w.value, b.value
""",
    """def loss(beta0, beta, X, y, lam):
    short = 1 - y * (beta0 + X @ beta)
    pull = y * (short > 0)
    return short[short > 0].sum() + lam * beta @ beta / 2, -pull.sum(), lam * beta - X.T @ pull
""",
    SECOND_ANSWERS[1],
]
#: These are worth 4, 0, 4, 2 and 1.2.
THIRD_SLIPS = [
    THIRD_ANSWERS[0].replace("/4", "/2").replace("np.array([0, 3, 1, 0, 2, 2, 0])", "..."),
    'choice = "A"',
    THIRD_ANSWERS[2].replace("cp.sum(", "cp.mean("),
    THIRD_ANSWERS[3].replace("lam * beta - ", "2 * lam * beta - "),
    THIRD_ANSWERS[4].replace("a <= C", "a <= 2 * C"),
]


def filled_in(handout, answers):
    """Return a handout's notebook, with these answers in place of its stubs."""
    content, waiting = json.loads(handout.read_bytes()), list(answers)
    for cell in content["cells"]:
        source = "".join(cell["source"])
        if (
            waiting
            and cell["cell_type"] == "code"
            and re.search(r"Implemented|[=:] \.\.\.", source)
        ):
            cell["source"] = waiting.pop(0)
    return json.dumps(content)
