"""A homework with a course's own interface, a gradient, a dual to derive and answers by hand."""

import json
import re
import shutil
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from course import (
    THIRD,
    THIRD_ANSWERS,
    THIRD_SLIPS,
    filled_in,
    grade,
    grades,
    hand_in,
    record,
)

import svmforms as sf
from svmforms.cli import main
from svmforms.grading.classroom.calls import Interface
from svmforms.grading.classroom.homework import parse_homework
from svmforms.grading.classroom.written import has_letter, has_numbers, has_parts, own_parts
from svmforms.grading.downloads.statements import Statement
from svmforms.grading.platforms import rehearsal
from svmforms.grading.platforms.notebook import instructions_for, notebook
from svmforms.grading.platforms.stubs import source_of

SOFT = 'formulation = "soft_margin"\nfunction = "SVM"\n'
HAND = 'formulation = "hard_margin"\nby_hand = ["line", "support", "margin"]\n'


def text_of(*questions, seed=1):
    blocks = (
        f'[[question]]\nname = "Q {k}"\npoints = 6\n{each}\n' for k, each in enumerate(questions, 1)
    )
    return f'title = "T"\nseed = {seed}\n' + "".join(blocks)


def homework_of(*questions, seed=1):
    return parse_homework(text_of(*questions, seed=seed), Path("homework.toml"))


def question(text, seed=1):
    return homework_of(text, seed=seed).questions[0]


def test_the_manual_shows_this_homework():
    manual = (Path(__file__).parents[2] / "docs" / "homework.md").read_text(encoding="utf-8")
    for block in (THIRD / "homework.toml").read_text(encoding="utf-8").split("\n\n")[1:]:
        assert block in manual


@pytest.mark.parametrize(
    ("answer", "given", "is_right"),
    [
        ("1.41421", "sqrt(2)", True),
        ('"sqrt(2)/4"', 0.35355, True),
        ('"sqrt(2)/4"', "√2/2", False),
        ("0.25", "0,25", True),
        ("0.25", Fraction(1, 4), True),
        ("0.25", np.array([[0.25]]), True),
        ('[0.5, "1/3"]', "1/2, 1/3", True),
        ('[0.5, "1/3"]', ("1/2", 1 / 3), True),
        ('[0.5, "1/3"]', ["1/3", "1/2"], False),
        ("[[1, 2], [3, 4]]", np.array([[1, 2], [3, 4]]), True),
        ("2", "__import__('math').sqrt(4)", False),
        ("2", "9^9^9^9", False),
        ("2", {"a": 2}, False),
        ("2", object(), False),
        ('"B"', "b", True),
        ('"b"', " (B) ", True),
        ('"B"', "A", False),
        ('"B"', "A or B", False),
        ('"B"', ["B", "A"], False),
        ('"B"', 2, False),
    ],
)
def test_a_number_may_be_text_and_a_choice_is_a_letter(answer, given, is_right):
    report = question(f'variable = "a"\nanswer = {answer}').mark(given)
    assert report.score == is_right
    assert "objective" not in report.hint


def test_the_checks_in_a_handout_pass_any_answer_that_can_be_read():
    parts, names = ["line", "support", "alpha"], ["x1", "x2"]
    answer = {"line": "x2 = 7", "support": [(9, 9)], "alpha": {1: "1/3"}}
    assert has_parts("a", answer, parts, names).passed
    report = has_parts("a", answer | {"line": "x2 = x1^2", "alpha": ...}, parts, names)
    assert [each.partition(":")[0] for each in report.evidence] == ["line", "alpha"]
    assert not has_parts("a", [1, 2], parts, names).passed
    assert [has_letter("a", each).passed for each in ("q", "qq", ...)] == [True, False, False]
    assert [has_numbers("a", each, 1).passed for each in ("1/7", "x", "1, 2")] == [1, 0, 0]


def test_a_handout_by_hand_is_the_same_whatever_the_answer():
    X = "X = [[0, 0], [2, 0], [0, 2], [9, 9]]\n"
    handouts, supports = [], []
    for y in "[1, 1, 1, -1]", "[1, -1, 1, -1]":
        homework = homework_of(f"{HAND}{X}y = {y}")
        supports.append(len(homework.questions[0].form.solve().support))
        handouts.append(re.sub(r"(\\u2212)?1 \|(\\n)", r"\2", notebook(homework)))
    assert supports[0] != supports[1]
    assert handouts[0] == handouts[1]


@pytest.mark.parametrize(
    "builder",
    [
        '"hard_margin"',
        '"soft_margin"\nparameters = { C = 1 }',
        '"svc_dual"\nparameters = { C = inf }',
    ],
)
def test_points_that_are_made_up_follow_the_seed_and_are_in_the_handout(builder):
    text = f'by_hand = ["beta", "beta0", "alpha", "slack"]\nformulation = {builder}'
    first, again, other = question(text), question(text), question(text, seed=2)
    assert first.form.X.tolist() == again.form.X.tolist() != other.form.X.tolist()
    rows = re.findall(r"\| \d+ \| (\d+) \| (\d+) \| (.?1) \|", "\n".join(instructions_for(first)))
    table = np.array([[float(each.replace("−", "-")) for each in row] for row in rows])
    assert table.tolist() == np.c_[first.form.X, first.form.y].tolist()
    assert first.form.solve().slack.any() == ("soft" in builder)
    assert first.mark(own_parts(first.form, first.parts)).passed
    assert not first.mark(own_parts(other.form, other.parts)).passed


class Model:
    def __init__(self, reg=0):
        self.reg = reg

    def train(self, X):
        self.X = X

    def losses(self, X):
        return [3, 2]


def test_a_call_that_fits_a_model_gives_the_model_whatever_its_method_returns():
    def result(call, fits=True):
        names = {"Model": Model, "np": "overwritten", "max": None}
        return Interface(call, "Model", ["X", "C"], fits).among(names)([1], 4)

    assert vars(result("Model(1 / C).train(X)")) == {"reg": 0.25, "X": [1]}
    assert result("Model(C).losses(X)")[0].reg == 4
    assert result("Model(C).losses(X)", fits=False) == [3, 2]
    assert result("np.array(Model(C).losses(X)).sum()") == 5
    assert result("max(Model(C).losses(X)),\n  C  # a pair") == (3, 4)
    assert Interface("Model(C).train(X)", "Model", ["X", "C"]).among({}) is None


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        (SOFT, ["class SVM", "__init__(self, C)", "fit(self, X, y)"]),
        (
            SOFT + 'call = "SVM(1 / C, kernel=dot).train(X.T, y, steps=9)"',
            ["class SVM", "__init__(self, argument1, kernel)", "train(self, X, y, steps)", "dot("],
        ),
        (SOFT.replace("SVM", "run") + 'call = "run(C, y, X)"', ["run(C, y, X)"]),
        (HAND, ["answer_q_1 = {", '"support": ...']),
    ],
)
def test_a_stub_takes_what_the_call_gives_and_never_replaces_an_answer(text, lines):
    source = source_of(question(text))
    assert all(line in source for line in lines)
    assert all(Statement("", 1, each).is_stub for each in source.split("\n\n\n"))
    assert not any(Statement("", 1, each).is_stub for each in THIRD_ANSWERS + THIRD_SLIPS)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SOFT + 'call = "m = SVM(C); m.fit(X, y)"', "call is not one Python expression"),
        (SOFT + 'call = "SVM(c).fit(X, y)"', "call does not use 'C'"),
        (SOFT + 'call = "Svm(C).fit(X, y)"', "call does not use 'SVM'"),
        (SOFT + 'call = "SVM(C / n).fit(X, y)"', "call uses 'n', which has no value"),
        (SOFT + "features = 0", "features = 0 cannot be used"),
        (SOFT + 'returns = "gradient"', "needs a problem with no constraints"),
        (SOFT.replace("soft_margin", "svc_dual") + "dual = true", "is a dual already"),
        (HAND.replace('"line"', '"width"'), "by_hand = .* some of 'line'"),
        (HAND.replace('"line"', '"margin"'), "once each"),
        (HAND + "X = [[0, 0], [1, 1]]", "X and y go together"),
        (HAND + "X = [[0, 0], [1, 1]]\ny = [0, 1]", "a list of -1 and 1"),
        (HAND + "X = [[0, 0], [1]]\ny = [-1, 1]", "X"),
        (HAND + "X = [[0], [1], [2]]\ny = [1, -1, 1]", "separa"),
        (HAND.replace("hard", "soft"), "C"),
        (HAND.replace("hard_margin", "one_class"), "two classes"),
        (HAND + 'function = "f"', "the key 'function' is unknown"),
    ],
)
def test_a_bad_question_names_its_cause(text, message):
    with pytest.raises(sf.InputError, match=f"question 1: .*{message}"):
        homework_of(text)


def test_two_answers_by_hand_cannot_share_a_variable():
    with pytest.raises(sf.InputError, match="two answers would be in answer_q_1"):
        homework_of(HAND, HAND + 'variable = "answer_q_1"')


@pytest.mark.parametrize("action", [["notebook"], ["export", "--to", "gradescope"]])
def test_a_call_that_cannot_run_stops_the_handout(tmp_path, capsys, action):
    hand_in(tmp_path, {}, text_of(SOFT + 'call = "SVM(C).fit(X.values, y)"'))
    assert main(["homework", *action, str(tmp_path)]) != 0
    assert "question 1: in call, X.values raised AttributeError" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["homework.toml"]


@pytest.mark.slow
@pytest.mark.parametrize("text", [SOFT, HAND])
def test_an_optimum_that_loses_marks_stops_the_handout(tmp_path, capsys, monkeypatch, text):
    monkeypatch.setattr(rehearsal, "own_function", lambda *_: lambda X, y, C: (X[0], 1.0))
    monkeypatch.setattr(rehearsal, "own_parts", lambda *each: own_parts(*each) | {"margin": 99})
    hand_in(tmp_path, {}, text_of(text))
    assert main(["homework", "notebook", str(tmp_path)]) != 0
    assert re.search(r"question 1: its own optimum gets only \S+ of 6", capsys.readouterr().err)
    assert not (tmp_path / "student.ipynb").exists()


@pytest.mark.slow
def test_a_dual_is_derived_from_the_primal_as_the_course_states_it():
    asked = question(SOFT + "dual = true\nconventions = { half = false }")
    X, y = sf.datasets.overlapping()
    primal = 2 * sf.soft_margin(X, y, C=0.5).solve().objective  # ‖β‖² + Σe
    assert asked.assignment.formulate(X, y, {"C": 1}).solve().objective == pytest.approx(primal)
    statement, task = instructions_for(asked)
    assert r"\min" in statement
    assert not re.search(r"alpha|frac\{1\}\{2\}", statement)
    assert task.startswith("Derive the dual")


@pytest.fixture(scope="module")
def handout(tmp_path_factory):
    folder = shutil.copytree(THIRD, tmp_path_factory.mktemp("third"), dirs_exist_ok=True)
    assert main(["homework", "notebook", str(folder)]) == 0
    return folder / "student.ipynb"


@pytest.mark.slow
def test_the_handout_shows_the_call_and_a_student_can_check_each_answer(handout):
    assert '```python\\n",\n    "SVM(reg=1 / C).train(X, y[:, None])' in handout.read_text("utf-8")
    for answers, verdicts in (THIRD_ANSWERS, [True] * 5), ([], [False] * 5):
        cells, names, reports = json.loads(filled_in(handout, answers))["cells"], {}, []
        for source in (
            "".join(each["source"]) for each in cells[2:] if each["cell_type"] == "code"
        ):
            if source.startswith(("grading.", "checks.")):
                reports.append(eval(source, names))
            else:
                exec(source, names)
        assert [report.passed for report in reports] == verdicts


@pytest.mark.slow
def test_it_is_graded_and_each_page_has_points_and_sentences_that_fit(handout):
    folder = handout.parent
    (folder / "in").mkdir()
    for student, answers in {"ann": THIRD_ANSWERS, "bo": THIRD_SLIPS, "cy": []}.items():
        (folder / "in" / f"{student}.ipynb").write_text(filled_in(handout, answers))
    assert grade(folder) == 0
    assert grades(folder) == {
        "ann": ["8", "1", "10", "5", "6", "30"],
        "bo": ["4", "0", "4", "2", "1.2", "11.2"],
        "cy": ["0"] * 6,
    }
    assert record(folder, "ann")["notes"] == []
    firsts = [mark["mistakes"][:1] for mark in record(folder, "bo")["marks"][:4]]
    assert firsts == [["width-for-margin"], [], ["mean-slack"], ["wrong-gradient"]]

    pages = {path.stem: path.read_text("utf-8") for path in (folder / "out").rglob("*.html")}
    pages = {name: re.sub("<[^>]*>|&nbsp;", " ", page) for name, page in pages.items()}
    assert not any(re.search(r"\bscore\b|\byet\b|\bstub\b", page) for page in pages.values())
    assert pages["cy"].count("No answer was found") == 5
    assert re.search(r"depend on the data\. +2 of 2 .* They are optimal\. +0 of 3", pages["bo"])
    assert "objective" not in pages["summary"].split("in choice")[1].split("\n")[0][:80]
    assert not re.search(r"0\.35|√2", pages["bo"].split("choice: ")[0])
