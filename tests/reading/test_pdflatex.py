"""What `latex()` returns can be pasted into lecture notes."""

import contextlib
import re
import subprocess

import numpy as np
import pytest
from bank import BUILDERS, OTHER_MACHINES, example
from small_problems import FIVE, solved

import svmforms as sf

pytestmark = pytest.mark.latex


def overflows(formulas, folder):
    """Compile each formula on a page of its own, and return what TeX says does not fit."""
    pages = "\n\\clearpage\n".join(f"\\noindent\\[{formula}\\]" for formula in formulas)
    preamble = r"\documentclass{article}\usepackage{amsmath}\begin{document}"
    (folder / "notes.tex").write_text(f"{preamble}\n{pages}\n\\end{{document}}", encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "notes.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1500:]
    return re.findall(r"Overfull \\[hv]box .*", done.stdout)


@pytest.mark.parametrize("name", BUILDERS + OTHER_MACHINES)
def test_a_built_in_its_derivation_and_its_dual_fit_the_page(name, tmp_path):
    form = example(name)
    formulas = [form.latex()]
    if not name.endswith("_dual"):
        with contextlib.suppress(sf.InputError if name == "crammer_singer" else ()):
            formulas += [form.lagrangian().latex(), form.dual().latex()]
    assert overflows(formulas, tmp_path) == []


def test_the_authors_words_stay_words(tmp_path):
    why = r"100% sure: \input{x} & $a_b^c$ #1 {~} <ξ> ≤ ½, naïve 中文. " * 3
    decorate = sf.classifier(statement=r"\min \|\beta\|", why=why)
    form = decorate(lambda X, y: sf.hard_margin.__wrapped__(X, y))(*sf.datasets.separable())
    assert overflows([form.latex()], tmp_path) == []


def test_a_line_that_is_too_wide_is_noticed(tmp_path):
    assert overflows([r"\begin{aligned}" + "a + " * 60 + r"a\end{aligned}"], tmp_path)


def test_every_kind_of_solution_and_answer_fits_the_page(tmp_path):
    formulas = []
    for form, fit in solved(5):
        formulas += [form.worked().latex(), fit.exact().latex(), fit.latex()]
    assert overflows(formulas, tmp_path) == []


def test_so_do_the_longest_solutions(tmp_path):
    random = np.random.default_rng(0)
    X, y = random.integers(-9, 9, (30, 2)), random.choice([-1, 1], 30)
    forms = [
        sf.svc_dual(X, y, C=1, kernel=sf.kernels.polynomial(2)),
        sf.nu_svr(X / 10, X[:, 0] + y / 10, C=1, nu=0.5),
        sf.svr(random.integers(-1, 2, (30, 10)), y, epsilon=0.5, lam=1),
        sf.soft_margin(X % 2, random.choice([-1, 1, 1, 1], 30), C=1),
    ]
    assert overflows([form.worked().latex() for form in forms], tmp_path) == []


def test_steps_fits_and_comparisons_fit_the_page(tmp_path):
    X, y = sf.datasets.wine(classes=[1, 2])
    X = X.iloc[:, :6].rename(columns={"Ash": r"100% \ash_{中} & co"})
    kernel = sf.kernels.polynomial(2)
    forms = sf.soft_margin(X, y, C=1), sf.svc_dual(X, y, C=1, kernel=kernel, standardize=True)
    both = sf.compare(*forms, sf.slack_budget(X, y, L=1000))
    with_notes = sf.penalized(*FIVE, loss="hinge", lam=1, kernel=kernel).lagrangian()
    formulas = [each.latex() for each in (both, *both.fits[:2], *with_notes.steps)]
    assert "U+03" not in "".join(formulas)
    assert overflows(formulas, tmp_path) == []
