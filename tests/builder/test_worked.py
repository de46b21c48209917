"""`form.worked()`, the steps of a derivation, and other courses' letters."""

import pickle
import re

import cvxpy as cp
import numpy as np
import pytest
import sympy
from small_problems import FIVE, FOUR, SEVEN, XOR, mean_loss, solved
from sympy.parsing.sympy_parser import (
    implicit_multiplication,
    parse_expr,
    standard_transformations,
)

import svmforms as sf
from svmforms.reading.notation.steps import Formulas, Table


def as_sympy(latex, n):
    """Read a formula of the solution, as a student would."""
    latex = re.sub(r"\\tfrac\{(\d+)\}\{(\d+)\}", r"(\1/\2)", latex).replace("{-}", "-")
    latex = re.sub(r"\|([^|]+)\|", r"Abs(\1)", latex).replace(r"\max", "Max")
    latex = re.sub(
        r"\\sum_i (\S+)",
        lambda m: f"({' + '.join(m[1].replace('_i', f'_{i + 1}') for i in range(n))})",
        latex,
    )
    latex = re.sub(r"\\?\b(?!Abs|Max)([a-z]+)(?:_\{?(\d+)\}?)?(\^\*)?", name_of, latex)
    rules = (*standard_transformations, implicit_multiplication)
    return parse_expr(latex.replace("^", "**"), transformations=rules)


def name_of(found):
    return f"v_{found[1]}{found[2] or ''}{'star' * bool(found[3])}"


def rows_in(worked, number, kind=Formulas):
    steps = [step for step in worked.steps if step.title.startswith(f"{number}.")]
    return [part.rows for step in steps for part in step._parts if type(part) is kind]


def hold_to_its_own_words(form):
    """Put the numbers that a solution arrives at into each formula that it shows."""
    worked, n = form.worked(), len(form.y)
    values = {}
    for rows in rows_in(worked, 7):
        for statement in (each for _, row in rows for each in row.split(r", \quad ")):
            if re.fullmatch(r"[^ -]+ = -?[\d\\tfrac{}]+", statement):
                name, value = (as_sympy(side, n) for side in statement.split(" = "))
                assert values.setdefault(name, value) == value
    for head, *rows in rows_in(worked, 8, Table):
        for name, *cells in (row for row in rows if "f(" not in row[0]):
            for i, cell in zip(head[1:], cells, strict=True):
                value = as_sympy(cell, n)
                assert values.setdefault(as_sympy(name.replace("_i", f"_{i}"), n), value) == value

    def value_of(latex):  # The solution says that whatever it gives no value is 0.
        expression = as_sympy(latex, n)
        return expression.xreplace(
            {s: values.get(s, sympy.S.Zero) for s in expression.free_symbols}
        )

    objectives = []
    for caption, row in (row for k in (2, 3, 6, 7) for rows in rows_in(worked, k) for row in rows):
        if re.search(r"f\(|\\\||K_", row):  # A kernel's primal is not written out.
            continue
        if "imize" in caption:
            objectives.append(value_of(row))
            continue
        for statement in re.sub(r"^\(\S+\) \\quad ", "", row).split(r", \quad "):
            for i in range(n if "_i" in statement else 1):
                parts = re.split(r" (=|\\le|\\ge) ", statement.replace("_i", f"_{i + 1}"))
                sides = list(map(value_of, parts[::2]))
                for a, sign, b in zip(sides, parts[1::2], sides[1:], strict=False):
                    assert {"=": a == b, r"\le": a <= b, r"\ge": a >= b}[sign], (form.name, row)
    said = re.search(r"objective is (\S+), and the dual's is (\S+)\.", repr(worked)).groups()
    assert len({*objectives, *(sympy.S(each.replace("½", "1/2")) for each in said)}) == 1
    assert len(objectives) == 2 or "polynomial" in repr(form.parameters)


def test_a_solution_is_true_to_its_own_numbers():
    form = sf.soft_margin(*FIVE, C=0.5)
    hold_to_its_own_words(form)


@pytest.mark.slow
def test_so_is_that_of_every_form():
    for form, _ in solved(4):
        hold_to_its_own_words(form)


def test_the_seven_points_have_a_line_of_optimal_alpha():
    form = sf.hard_margin(*SEVEN)
    text = repr(form.worked())
    for words in "On the margin: points 2, 3, 5 and 6", "1 ≤ α₆ ≤ 4", "α is not unique", "√2/4":
        assert words in text
    assert "β₀ is not unique" not in text
    assert form.problem.value is None


def test_an_intercept_that_is_not_unique_is_said_to_be_so():
    text = repr(sf.soft_margin([-1, 1, 3], [-1, 1, 1], C=0.1).worked())
    assert "β₀ is not unique: any value from 2/5 to 4/5" in text
    assert "α is not unique" not in text


def test_an_authors_problem_is_worked_in_its_own_letters_and_on_its_own_scale():
    text = repr(mean_loss(*FIVE, C=7).worked())
    for words in (
        "f(x) = -b + xᵀw",
        "2 times the one below",
        "(7/10) Σᵢ ξᵢ",
        "w = (7/10, 0)",
        "511/100",
    ):
        assert words in text


def hard_margin_of(f):
    @sf.classifier
    def own(X, y):
        w, b = cp.Variable(2, name="w"), cp.Variable(name="b")
        return cp.Problem(cp.Minimize(cp.sum_squares(w)), [cp.multiply(y, f(X, w, b)) >= 1])

    return own


def test_the_answer_has_the_authors_own_variables_and_no_others():
    form = hard_margin_of(lambda X, w, b: -X @ w - b)(*FOUR)
    text = repr(form.worked())
    assert "-b = -1, so b = 1" in text
    assert "w = (-1, 1)" in text
    assert "β₀" not in text
    form = hard_margin_of(lambda X, w, b: X @ w)([[1, 2], [2, 1]], [-1, 1])
    assert not re.search("intercept|β₀|beta0", f"{form.worked()} {form.solve().exact()}")


def test_an_equation_keeps_its_sides_from_step_to_step():
    steps = sf.hard_margin([[3, 3], [4, 3], [1, 1]], [1, 1, -1]).worked().steps
    assert "point 1  β₀ + 3 β₁ + 3 β₂ = 1" in repr(steps[5])
    assert "point 1  β₀ + 18 α₁ - 6 α₃ = 1" in repr(steps[6])


def test_a_surd_has_only_the_brackets_that_it_needs():
    text = repr(sf.soft_margin(*FOUR, C=0.5).worked().steps[-1])
    assert "‖β‖ = 2√2/3\n" in text
    assert "so that is 3√2/2 wide" in text
    assert re.search("margin +√2/2\n", repr(sf.max_margin(*FOUR).worked().steps[-1]))


def test_a_problem_that_nobody_would_work_by_hand_is_refused():
    with pytest.raises(sf.TooLargeError, match="30 points"):
        sf.hard_margin(np.arange(31), np.arange(31) > 9).worked()
    with pytest.raises(sf.InputError, match="rbf"):
        sf.svc_dual(*XOR, C=1, kernel=sf.kernels.rbf(1)).worked()


def test_each_step_shows_by_itself_and_the_users_words_stay_words():
    form = sf.hard_margin(FOUR[0], ["$a$", "$a$", "<b>`", "<b>`"])
    first = form.worked().steps[0]
    assert "`y is -1 for the class '$a$', and 1 for the class '<b> '.`" in first._repr_markdown_()
    assert r"\$\text{a}\$" in first.latex()
    steps = form.lagrangian().steps
    assert [step.title for step in steps[1::3]] == ["The Lagrangian", "The dual problem"]
    assert all(step._repr_markdown_().count("$$") == 2 for step in steps)


@pytest.mark.slow
def test_new_letters_reach_every_view():
    form = sf.soft_margin(*FIVE, C=1).rename(beta="w", beta0="b", e="xi", alpha="a")
    form = pickle.loads(pickle.dumps(form.rename(C="gamma")))
    fit = form.subject_to(lambda v: v.w[1] == 0).solve()
    assert set(fit.variables) == {"w", "b", "xi"} <= set(fit.kkt()["constraint"])
    assert "0 ≤ aᵢ ≤ γ" in repr(form.dual(kernel=sf.kernels.polynomial(2)))
    for view in form, form.lagrangian(), form.worked(), fit.exact():
        assert not re.search(r"\\beta|\\alpha|\be_", view.latex())
    assert fit.exact().f == sf.soft_margin(*FIVE, C=1).solve().exact().f


def test_new_letters_reach_a_statement_a_declaration_and_a_derived_dual():
    text = repr(sf.max_margin_budget(*FIVE, L=3.5).rename(beta="w", beta0="b", M="m", e="xi"))
    assert "yᵢ (b + xᵢᵀw) ≥ m (1 - ξᵢ)" in text
    assert "u = mξ" in text

    @sf.classifier(f=lambda v, X: v.b + X**2 @ v.w, margin=1)
    def squares(X, y):
        w, b = cp.Variable(2), cp.Variable()
        return cp.Problem(cp.Minimize(cp.sum_squares(w)), [cp.multiply(y, b + X**2 @ w) >= 1])

    swapped = squares(*FOUR).rename(w="b", b="w").solve()
    assert swapped.predict(FOUR[0]).tolist() == FOUR[1]
    dual = sf.slack_budget(*FIVE, L=3.5).dual().rename(alpha="lam")
    assert "lam" in dual.solve().variables


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ({"theta": "w"}, "nothing named 'theta'"),
        ({"beta": "e"}, "taken by e"),
        ({"beta": "w", "alpha": "w"}, "taken by beta"),
        ({"beta": "x"}, "taken by a point"),
        ({"beta": "w", "beta0": "w_1"}, "an entry of w"),
        ({"C": "beta2"}, "an entry of beta"),
        ({"beta0": "alpha_i"}, "an entry of alpha"),
        ({"beta0": "x1"}, "an entry of x"),
        ({"beta": r"\input"}, "no name"),
    ],
)
def test_a_name_that_cannot_be_used_is_refused(names, cause):
    with pytest.raises(sf.InputError, match=cause):
        sf.soft_margin(*FIVE, C=1).rename(**names)
