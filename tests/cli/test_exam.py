"""Exam papers differ, give nothing away, agree with their solutions, and compile."""

import re
import subprocess
from fractions import Fraction

import numpy as np
import pytest
from sklearn.svm import SVC

from svmforms.cli import main

ROW = r"^\d & \$\((-?\d), (-?\d)\)\$ & \$([-+]1)\$"


def exam(folder, *words):
    """Run the command, and return the text of each file by its name."""
    assert main(["exam", str(folder), *map(str, words)]) == 0
    return {path.stem: path.read_text(encoding="utf-8") for path in sorted(folder.glob("*/*.tex"))}


def parts_of(text):
    return text.split(r"\section*")[1:]


def table_of(part):
    return np.array(re.findall(ROW, part, re.MULTILINE), dtype=int)


def stated(name, text):
    """Return each number or vector that a solution's answers give for this letter."""
    plain = re.sub(r"\\frac\{(\d+)\}\{(\d+)\}", r"\1/\2", text.partition("Working for")[0])
    found = re.findall(rf"\${re.escape(name)} = (?:\\left\()?([-\d/, ]+)", plain)
    return [[float(Fraction(x.replace(" ", ""))) for x in each.split(",")] for each in found]


def libsvm(table, C=1e4):
    model = SVC(kernel="linear", C=C, tol=1e-9).fit(table[:, :2], table[:, 2])
    return pytest.approx(np.append(model.intercept_, model.coef_), abs=1e-4)


def planes_in(part):
    return [b + w for b, w in zip(stated(r"\beta_0", part), stated(r"\beta", part), strict=True)]


def assert_libsvm_agrees(paper, solution):
    """Read the points from the paper, as a student would, and the answers from the solution."""
    (hard, soft, xor), (first, second, third) = parts_of(paper), parts_of(solution)
    table, (plane, after) = table_of(hard), planes_in(first)
    assert plane == libsvm(table)
    spare = [i + 1 for i in range(6) if plane == libsvm(np.delete(table, i, axis=0))]
    assert "Points {}, {} and {}. Each has".format(*spare) in first
    moves = re.findall(r"Point (\d) moves to \$\\left\((\d), (\d)", hard)
    verdicts = re.findall(r"\\item (Yes|No)\.", first)
    assert sorted(verdicts) == ["No", "Yes"]
    assert after != libsvm(table)
    for (point, *place), verdict in zip(moves, verdicts, strict=True):
        moved = table.copy()
        moved[int(point) - 1, :2] = list(map(int, place))
        assert (after if verdict == "Yes" else plane) == libsvm(moved)

    table, (plane,) = table_of(soft), planes_in(second)
    assert plane == libsvm(table, C=1)
    slack = np.maximum(1 - table[:, 2] * (plane[0] + table[:, :2] @ plane[1:]), 0)
    assert stated("e", second) == [pytest.approx(slack)]
    assert "{} and {} have slack".format(*np.flatnonzero(slack > 1e-9) + 1) in soft

    table, constant = table_of(xor), int(re.search(r"\((\d) \+ x", xor)[1])
    model = SVC(kernel="poly", degree=2, gamma=1, coef0=constant, C=1e4, tol=1e-9)
    model.fit(table[:, :2], table[:, 2])
    assert stated(r"\alpha", third) == [pytest.approx(np.abs(model.dual_coef_[0]), rel=1e-4)]
    new = [int(x) for x in re.search(r"left\((-?\d), (-?\d)", xor).groups()]
    assert f"class\n${model.predict([new])[0]:+d}$" in third


def compiled(path):
    """Return what TeX says does not fit, and the number of pages."""
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", path.name]
    done = subprocess.run(
        command, cwd=path.parent, capture_output=True, text=True, errors="replace"
    )
    assert done.returncode == 0, done.stdout[-1500:]
    pages = int(re.search(r"\((\d+)pages?,", "".join(done.stdout.split()))[1])
    return re.findall(r"Overfull \\[hv]box .*", done.stdout), pages


@pytest.fixture(scope="module")
def two(tmp_path_factory):
    return exam(tmp_path_factory.mktemp("exam"), "--variants", 2, "--seed", 918273)


@pytest.mark.slow
def test_libsvm_agrees_with_each_answer(two):
    assert list(two) == ["paper-01", "paper-02", "solution-01", "solution-02"]
    for number in "01", "02":
        assert_libsvm_agrees(two[f"paper-{number}"], two[f"solution-{number}"])


@pytest.mark.slow
def test_a_paper_has_no_answer_no_line_and_no_seed(two):
    for secret in "918273", "Answer", r"\qbezier", r"\circle{0.55}", r"\beta_0 =", "% ":
        assert secret in two["solution-01"]
        assert secret not in two["paper-01"]


@pytest.mark.slow
def test_the_working_runs_from_the_conditions_to_the_check(two):
    steps = re.findall(r"\\textbf\{([A-Z][^.]*?)\}", parts_of(two["solution-01"])[1])
    assert (steps[0], steps[-1]) == ("The KKT conditions", "The check")


@pytest.mark.slow
def test_a_seed_gives_the_same_points_whatever_else_is_asked(two, tmp_path):
    (part,) = parts_of(exam(tmp_path, "--seed", 918273, "--questions", "remove")["paper-01"])
    assert table_of(part).tolist() == table_of(parts_of(two["paper-01"])[0]).tolist()
    assert "removed" in part
    assert "moves" not in part
    # A paper that has been sat must come out the same from every later release.
    assert [table_of(each)[0].tolist() for each in parts_of(two["paper-02"])] == [
        [4, 4, -1],
        [0, 1, 1],
        [-2, 2, -1],
    ]


def test_more_papers_can_be_added_and_an_edited_one_is_never_replaced(tmp_path, capsys):
    first = exam(tmp_path, "--questions", "xor")
    seed = re.search(r"which is (\d+)", capsys.readouterr().out)[1]
    words = ["--questions", "xor", "--seed", seed, "--variants"]
    assert first.items() < exam(tmp_path, *words, 2).items()
    (tmp_path / "papers/paper-01.tex").write_text("mine", encoding="utf-8")
    assert main(["exam", str(tmp_path), *words, "3"]) == 1
    assert "Nothing was written" in capsys.readouterr().err
    assert (tmp_path / "papers/paper-01.tex").read_text(encoding="utf-8") == "mine"
    assert len(list(tmp_path.glob("*/*"))) == 4


@pytest.mark.parametrize("words", [["--variants", "0"], ["--variants", "501"], ["--seed", "-1"]])
def test_a_bad_number_is_refused_and_nothing_is_written(words, tmp_path, capsys):
    assert main(["exam", str(tmp_path), *words]) == 1
    assert "Choose" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.latex
def test_thirty_papers_differ_are_right_and_compile_with_their_solutions(tmp_path):
    files = exam(tmp_path, "--variants", 30, "--seed", 1)
    papers = [files[f"paper-{number:02d}"] for number in range(1, 31)]
    assert len({part for paper in papers for part in parts_of(paper)}) == 90
    for number, paper in enumerate(papers, 1):
        assert_libsvm_agrees(paper, files[f"solution-{number:02d}"])
        assert compiled(tmp_path / f"papers/paper-{number:02d}.tex") == ([], 3)
        assert compiled(tmp_path / f"solutions/solution-{number:02d}.tex")[0] == []


@pytest.mark.latex
@pytest.mark.parametrize("title", [r"100% of ST_563 & \input{x} #1: naïve 中文 " * 3, ""])
def test_a_title_stays_words(title, tmp_path):
    files = exam(tmp_path, "--seed", 1, "--questions", "xor", "--title", title)
    assert r"\input" not in files["paper-01"]
    assert compiled(tmp_path / "papers/paper-01.tex") == ([], 1)
