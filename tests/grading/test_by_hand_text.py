"""Numbers and lines are read as students type them, and never run."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import svmforms as sf
from svmforms.grading.by_hand.text import read_line, read_number, read_numbers

QUARTER_ROOT_2 = [
    "sqrt(2)/4", "√2/4", "√(2) / 4", "1/(2√2)", "1/(2 sqrt 2)", "Sqrt2/4", "2^-1.5", "8**(-1/2)",
    r"$\frac{\sqrt{2}}{4}$", r"\frac{1}{2\sqrt{2}}", "np.sqrt(2)/4", "M = 0.25*sqrt(2)", "¼√2",
    "1/√(2²+(−2)²)", "sqrt(1/8)", "√2 ÷ 4", "(1/4)·√2", ["√2/4"], "margin ≈ √2/4",
]  # fmt: skip


@pytest.mark.parametrize("text", QUARTER_ROOT_2, ids=repr)
def test_a_surd_is_read_however_it_is_typed(text):
    assert read_number(text) == pytest.approx(2**0.5 / 4, rel=1e-14)


def test_plain_numbers_follow_the_usual_rules():
    cases = {"-2^2": -4, "2^3^2": 512, "1-2-3": -4, "8/2/2": 2, "1½": 1.5, "-1½": -1.5, ".5": 0.5}
    cases |= {"1e-3": 0.001, "0,354": 0.354, "2,5": 2.5, "2(1+2)": 6, "+3.": 3, "2*-3": -6}
    cases |= {r"\frac12": 0.5, r"2\frac{1}{2}": 2.5, "≈0.7": 0.7, "1/4 = 0.25.": 0.25}
    cases |= {Fraction(1, 4): 0.25, Decimal("0.75"): 0.75, np.float32(1.5): 1.5, 1e-300: 1e-300}
    assert {text: read_number(text) for text in cases} == cases


@pytest.mark.parametrize(
    "text",
    [
        "9^9^9", "9**9**9**9", "1e999", "1/0", "0^-1", "sqrt(-1)", "(-8)^(1/3)", "nan", "inf", "",
        "(" * 500 + "1" + ")" * 500, "-" * 500 + "1", "9" * 500, " " * 9999,
        "1/2√2", "1 1/2", "1,000",
        "__import__('os').getcwd()", "2 +", "(2", "2)", "x1", "1.2.3", "5!", "1 = 2", None, True,
        [1, 2], 1j,
    ],
    ids=lambda text: repr(text)[:20],
)  # fmt: skip
def test_what_is_no_number_or_has_two_meanings_is_refused_briefly(text):
    with pytest.raises(sf.InputError, match="cannot be read") as refusal:
        read_number(text)
    assert len(str(refusal.value)) < 200


def test_a_list_may_be_text():
    for text in (
        "1/2, 3, -2",
        "[0.5,3,-2]",
        "α = (½; 3; −2)",
        "1/2 3 -2",
        "0,5; 3; -2",
        "½, 3 and -2",
    ):
        assert read_numbers(text).values.tolist() == [0.5, 3, -2]
    assert read_numbers(np.array([[0.5], [3]])).values.tolist() == [0.5, 3]
    assert read_numbers(np.array([[0.5, 3]])).values.tolist() == [0.5, 3]
    assert read_numbers("(1/2)(4)").values.tolist() == [2]
    assert read_numbers("3 - 2").values.tolist() == [1]
    with pytest.raises(sf.InputError, match="no meaning here"):
        read_numbers("second = 2, first = 1")


@pytest.mark.parametrize(
    "text",
    [
        "x2 = x1 - 1/2", "y = x - 0.5",
        "1 - 2x1 + 2x2 = 0", "f(x) = 1 - 2*X1 + 2*X2", "x₁ − x₂ = ½",
        "2(x_1 - x_{2}) == 1", "x2 - 3/2 = x1 - 2", "1/2x1 - 1/2 x2 = 1/4", "(1, -2, 2)", "1 -2 2",
        "x2/√2 = x1/√2 - √2/4",
        "weight = Height - 1/2", "f(x1, x2) = 1-2x1+2x2", "-2*x1 + 2*x2 + 1",
    ],
)  # fmt: skip
def test_a_line_is_read_from_any_equation(text):
    line = read_line(text, ["Height", "Weight"]).values
    assert line / line[0] == pytest.approx([1, -2, 2])


@pytest.mark.parametrize("given", [(1, [-2, 2]), (np.array([-2, 2]), 1), ["1", "(-2, 2)"]])
def test_a_line_may_be_its_slopes_and_its_intercept(given):
    assert read_line(given, ["x1", "x2"]).values.tolist() == [1, -2, 2]


@pytest.mark.parametrize("text", ["2*x[0] - x[1] = 1", "2x(1) - x(2) = 1", "x[2] - y - 1"])
def test_a_subscript_in_brackets_is_no_factor(text):
    with pytest.raises(sf.InputError, match="could be a subscript"):
        read_line(text, ["x1", "x2"])


@pytest.mark.parametrize(
    "text", ["y = x1 - 1", "x1*x2 = 1", "x3 = 1", "1/x1 = 2", "x1 = x2 = 1", "x1) = (x2", "x1 > 2"]
)
def test_what_is_no_line_is_refused(text):
    with pytest.raises(sf.InputError, match="cannot be read"):
        read_line(text, ["x1", "x2"])


PIECES = [*"0129.,;()+-*/^=√½ ", "x1", "x2", "y", "e", "e308", "sqrt", r"\frac"]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=9).map("".join), max_size=5))
def test_any_text_gives_finite_numbers_or_a_refusal(texts):
    for text in texts:
        try:
            numbers = read_line(text, ["x1", "x2"])
        except sf.InputError:
            continue
        assert np.isfinite(numbers).all()
