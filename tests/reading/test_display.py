"""What a formulation shows."""

import pickle

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from bank import LINEAR, B, example

import svmforms as sf


@pytest.mark.parametrize("name", LINEAR)
def test_only_a_non_convex_statement_is_shown_twice(name):
    form = example(name)
    twice = name in ("max_margin", "max_margin_budget")
    for shown in repr(form), form.latex(), form._repr_markdown_(), form._repr_latex_():
        assert ("As solved" in shown) == ("They agree" in shown) == twice
    assert "\\" not in repr(form)
    assert form.latex().count("{") == form.latex().count("}")


def test_the_budget_form_shows_its_change_of_variable():
    stated, solved = repr(example("max_margin_budget")).split("As solved")
    assert "≥ M (1 - eᵢ)" in stated
    assert "‖β‖ = 1" in stated
    for line in "yᵢ (β₀ + xᵢᵀβ) ≥ M - uᵢ, i = 1, …, n", "Σᵢ uᵢ ≤ 2 M", "‖β‖ ≤ 1":
        assert line in solved


@pytest.mark.parametrize(
    ("edit", "text"),
    [
        (lambda v: v.beta[0] == 0, "β₁ = 0"),
        (lambda v: v.beta[-1] - 2 * v.beta0 >= -3, "β₂ - 2 β₀ ≥ -3"),
        (lambda v: v.beta >= 0, "βⱼ ≥ 0, j = 1, …, p"),
        (lambda v: -(v.beta0 - 1) <= 2, "-(β₀ - 1) ≤ 2"),
        (lambda v: v.beta0 - (v.beta[0] + v.beta[1]) <= 2, "β₀ - (β₁ + β₂) ≤ 2"),
        (lambda v: -2 * (v.beta0 + 1) <= 1e-9, "-2 (β₀ + 1) ≤ 1 × 10⁻⁹"),
        (lambda v: cp.norm(v.beta, "inf") <= 2, "‖β‖_(∞) ≤ 2"),
        (lambda v: cp.norm1(v.beta) / 4 <= 2, "(1/4) ‖β‖₁ ≤ 2"),
        (lambda v: cp.sum(cp.square(v.e + 1)) <= 9, "Σᵢ (eᵢ + 1)² ≤ 9"),
        (lambda v: cp.square(cp.sum(v.e)) <= 9, "(Σᵢ eᵢ)² ≤ 9"),
        (lambda v: np.array([1, 2]) @ v.beta <= 9, "(1, 2)ᵀβ ≤ 9"),
        (lambda v: v.e[1:] <= 1, "e₂,₃,₄ ≤ 1"),
        (lambda v: cp.max(v.e) <= 1, "max(e) ≤ 1"),
        (lambda v: cp.sum_largest(v.e, 2) <= 1, "sum-largest(e, 2) ≤ 1"),
        (lambda v: cp.huber(v.e, 2) <= 1, "huber(eᵢ, 2) ≤ 1"),
    ],
)
def test_an_edit_shows_as_it_was_written(edit, text):
    assert text in repr(sf.soft_margin(*B, C=1).subject_to(edit)).splitlines()[-1]


def test_a_students_problem_is_typeset_from_its_expressions():
    @sf.classifier
    def mine(X, y):
        beta0, beta = cp.Variable(name="beta0"), cp.Variable(2, name="beta")
        xi = cp.Variable(len(y), name="xi", nonneg=True)
        rows = [y[i] * (beta0 + X[i] @ beta) >= 1 - xi[i] for i in range(len(y))]
        return cp.Problem(cp.Minimize(cp.norm1(beta) + 7 * cp.sum_squares(xi)), rows)

    form = mine(*sf.datasets.separable())
    assert r"\|\beta\|_{1} + 7\, \|\xi\|^2" in form.latex()
    assert "-(β₀ + x₁ᵀβ) ≥ 1 - ξ₁" in repr(form)
    assert "ξᵢ ≥ 0" in repr(form)
    assert len(repr(form).splitlines()) < 20


def test_a_variables_name_cannot_break_out_of_the_mathematics():
    form = sf.soft_margin(*B, C=1).subject_to(lambda v: v.beta0 <= cp.Variable(name="$<b>}%"))
    assert not set("$<%") & set(form.latex())


def test_the_users_names_stay_text_in_every_display():
    table = pd.DataFrame(B[0], columns=["<b>cost</b>", "$x_1$"])
    form = sf.soft_margin(table, ["<$5", "<$5", "$5-$9", "$5-$9"], C=1)
    comparison, confusion = sf.compare(form), form.solve().confusion()
    assert "cost" not in form.latex() + form._repr_markdown_()
    for shown, text in [
        (comparison, "&lt;b&gt;cost&lt;/b&gt;"),
        (comparison, "class &#x27;&lt;$5&#x27; positive"),
        (comparison.table, "beta[$x_1$]"),
        (confusion, "&lt;$5"),
    ]:
        markup = shown._repr_html_()
        assert markup.startswith('<div class="tex2jax_ignore mathjax_ignore">')
        assert text in markup
    assert pickle.loads(pickle.dumps(confusion)).equals(confusion)
