"""Read numbers, and the equations of lines, as students type them. Nothing is ever run.

The grammar is that of a calculator, and every value is a float, so no text can take long:

    sum     = product, { ("+" | "-"), product }
    product = signed, { ["*" | "/"], signed }
    signed  = { "+" | "-" }, atom, ["^", signed]
    atom    = number | unknown | "(", sum, ")" | "sqrt", atom | "frac", atom, atom
"""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from svmforms.errors import InputError
from svmforms.inputs.arrays import Vector

#: No number or equation by hand is longer, and this bounds how deep its brackets go.
MOST_TOKENS = 120
MOST_LETTERS = 5000  # in a whole list
LARGEST = 1e100

#: Three figures are never further off than this share.
THREE_FIGURES = 0.005

SPELLINGS = [
    (r"\\left|\\right|\\[,;! ]|\$|\b(?:np|numpy|math|sympy)\.", ""),
    (r"\\?sqrt|√", " sqrt "),
    (r"\\[dt]?frac", " frac "),
    (r"\*\*", "^"),
    (r"[×·⋅∗]|\\cdot|\\times", "*"),
    (r"[−–—]", "-"),
    (r"[÷⁄]", "/"),
    (r"==|≈|\\approx", "="),
    (r"_\{(\d+)\}|_(\d+)", r"\1\2"),
    (r"[\[{]", "("),
    (r"[\]}]", ")"),
    (r"(?<![\w.])(\d+) ?([½¼¾⅓⅔])", r"(\1+\2)"),
]
SYMBOLS = str.maketrans(
    dict(zip("₀₁₂₃₄₅₆₇₈₉", "0123456789", strict=True))
    | {"²": "^2", "³": "^3", "½": "(1/2)", "¼": "(1/4)", "¾": "(3/4)", "⅓": "(1/3)", "⅔": "(2/3)"}
)
NUMERAL = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?"
LABEL = r"^\s*\\?[^\W\d]\w*\s*="  # as in "M = 1/2"


class Numbers(NamedTuple):
    """Numbers that may have been rounded or cut to three figures, and so be off by `leeway`."""

    values: Vector
    leeway: Vector

    def box(self, factor: float | Vector = 1.0) -> tuple[Vector, Vector]:
        """Return the least and the greatest that these numbers, times a factor, may stand for."""
        middle, reach = factor * self.values, np.abs(factor) * self.leeway
        return middle - reach, middle + reach


def read_number(given: object) -> float:
    """Return the value of a number, or of text such as "sqrt(2)/4".

    Examples
    --------
    >>> read_number("M = 1/(2√4)"), read_number("0,25"), read_number("2^-2")
    (0.25, 0.25, 0.25)
    """
    return float(read_one(given).values[0])


def read_one(given: object) -> Numbers:
    """Read one number. It may have a decimal comma, unless that could be a thousands' one."""
    if isinstance(given, list | tuple | np.ndarray) and len(items := items_of(given)) == 1:
        given = items[0]
    text = re.sub(LABEL, "", _plain(given))
    if re.fullmatch(r"\s*-?(0,\d+|\d+,(\d{1,2}|\d{4,}))\s*", text):
        text = text.replace(",", ".")
    return _Parser(text, {}, 1, given).whole()


def read_numbers(given: object) -> Numbers:
    """Read a list of numbers, or text that has commas, semicolons or spaces between them.

    Examples
    --------
    >>> read_numbers("(1/2, 3, sqrt(4))").values, read_numbers([1, "1/4"]).values
    (array([0.5, 3. , 2. ]), array([1.  , 0.25]))
    """
    items = items_of(given)
    if len(items) == 1 and isinstance(items[0], list):  # It is a matrix of one row.
        items = items[0]
    each = [read_one(item) for item in items]
    return Numbers(np.array([n.values[0] for n in each]), np.array([n.leeway[0] for n in each]))


def items_of(given: object) -> list[object]:
    """Split a list, or text that stands for one, at its top level.

    Examples
    --------
    >>> items_of("{(1, 2), (3, 4)}"), items_of("2, 3 and 5"), items_of("2 3 5")
    (['(1, 2)', '(3, 4)'], ['2', '3', '5'], ['2', '3', '5'])
    """
    if not isinstance(given, str):
        if isinstance(given, Mapping):
            raise InputError("This answer cannot be read: it should be a list, and is a dict.")
        given = given.tolist() if hasattr(given, "tolist") else given
        return list(given) if isinstance(given, Collection) else [given]
    text = re.sub(r",? and ", ",", _plain(given)).strip()
    text = re.sub(LABEL, "", text).strip() if text.count("=") == 1 else text
    depths = np.cumsum([(letter == "(") - (letter == ")") for letter in text], dtype=int)
    if len(text) > 1 and depths[:-1].min() > 0 and depths[-1] == 0:  # One bracket holds it all.
        text, depths = text[1:-1], depths[1:-1] - 1
    # Between semicolons a comma is a decimal one.
    top = "".join(each if depth == 0 else "#" for each, depth in zip(text, depths, strict=True))
    is_spaced = all(re.fullmatch(r"-?[\d./]*\d\.?|#+\)", word) for word in top.split())
    between = ";" if ";" in top else "," if "," in top else r"\s+" if is_spaced else "$^"
    cuts = [0, *(end for found in re.finditer(between, top) for end in found.span()), len(text)]
    items = [text[start:stop].strip() for start, stop in zip(cuts[::2], cuts[1::2], strict=True)]
    return [item for item in items if item]


def read_line(given: object, names: Sequence[str]) -> Numbers:
    """Return (β₀, β₁, …) from those numbers, or from an equation in x1, x2, … or in these names.

    With two features, x and y will do too. Text with no "=" is taken to equal 0.

    Examples
    --------
    >>> read_line("x₂ = x₁ − ½", ["x1", "x2"]).values
    array([ 0.5, -1. ,  1. ])
    """
    if len(items := items_of(given)) != 1:
        return read_numbers(items)
    given = given if isinstance(given, str) else items[0]
    text = re.sub(r"^\s*f\s*(\([^()]*\))?\s*=", "", _plain(given))
    usual = [[f"x{k}" for k in range(1, len(names) + 1)], ["x", "y"][: len(names)]]
    # One set of letters must do for it all: in "y = x1 - x2", y is no coordinate.
    words = set(re.findall(r"[^\W\d]\w*", re.sub(rf"(?<![\w.]){NUMERAL}", " ", text)))
    choices = [[_plain(name) for name in names], *usual[: 1 + (len(names) <= 2)]]
    letters = next((each for each in choices if words <= {*each, "sqrt", "frac"}), usual[0])
    if text.count("=") == 1:
        text = "({}) - ({})".format(*text.split("="))
    unknowns = {name: k for k, name in enumerate(letters, 1)}
    return _Parser(text, unknowns, len(names) + 1, given).whole()


def _plain(given: object) -> str:
    """Write anything as text in the grammar's own symbols."""
    try:
        text = str(given).lower()
    except (ValueError, RecursionError):  # thousands of digits, or of lists within lists
        raise InputError("This answer cannot be read: it is too large.") from None
    if len(text) > MOST_LETTERS:
        raise InputError("This answer cannot be read: it is too long.")
    for pattern, plain in SPELLINGS:
        text = re.sub(pattern, plain, text)
    return text.translate(SYMBOLS)


class _Parser:
    """Each value is a constant and a coefficient for each unknown, with their leeway."""

    def __init__(self, text: str, unknowns: Mapping[str, int], size: int, given: object) -> None:
        self.tokens = re.findall(rf"{NUMERAL}|[^\W\d]\w*|\S", text)[::-1]
        self.unknowns, self.unit, self.given = unknowns, np.eye(size), str(given)

    def whole(self) -> Numbers:
        if len(self.tokens) > MOST_TOKENS:
            raise self.unreadable("it is too long")
        try:
            with np.errstate(all="raise", under="ignore"):
                values, leeway = self.sum()
        except ArithmeticError:
            raise self.unreadable("it has no value that is real and finite") from None
        if self.tokens:
            raise self.unreadable(f"{self.tokens[-1][:20]!r} is out of place")
        if np.abs(values).max() > LARGEST:
            raise self.unreadable("it is too large")
        return Numbers(values + 0.0, np.minimum(leeway, THREE_FIGURES * np.abs(values)))

    def sum(self) -> Numbers:
        total = self.product()
        while self.next in ("+", "-"):
            term = self.product()  # It takes the sign.
            total = Numbers(total.values + term.values, total.leeway + term.leeway)
        return total

    def product(self) -> Numbers:
        total, has_divided = self.signed(), False
        while self.next in ("*", "/", "(", "sqrt", "frac", *self.unknowns):
            sign = self.tokens.pop() if self.next in ("*", "/") else ""
            factor = self.signed()
            if has_divided and not sign and not factor.values[1:].any():
                raise self.unreadable("brackets must show what it divides by, as in 1/(2√2)")
            has_divided = sign == "/"
            total = self.times(total, self.power(factor, -1) if has_divided else factor)
        return total

    def signed(self) -> Numbers:
        if self.next in ("+", "-"):
            sign = -1 if self.tokens.pop() == "-" else 1
            values, leeway = self.signed()
            return Numbers(sign * values, leeway)
        base = self.atom()
        if self.next != "^":
            return base
        self.tokens.pop()
        return self.power(base, self.constant(self.signed()))

    def atom(self) -> Numbers:
        if not self.tokens:
            raise self.unreadable("it ends too soon")
        token = self.tokens.pop()
        if token == "(":
            inside = self.sum()
            if self.next != ")":
                raise self.unreadable(f"a ')' should come before {self.next[:20] or 'the end'}")
            self.tokens.pop()
            return inside
        if token == "sqrt":
            return self.power(self.atom(), 0.5)
        if token == "frac":
            return self.times(self.atom(), self.power(self.atom(), -1))
        if token in self.unknowns:
            return Numbers(self.unit[self.unknowns[token]], 0 * self.unit[0])
        if not re.fullmatch(NUMERAL, token):
            letters = f", nor one of {', '.join(self.unknowns)}" if self.unknowns else ""
            raise self.unreadable(f"{token[:20]!r} is not a number{letters}")
        value = float(token)
        is_exact = value == 0 or (token.isdigit() and value < 100)
        third_figure = 0 if is_exact else 10.0 ** (math.floor(math.log10(value)) - 2)
        return Numbers(value * self.unit[0], 0.99 * third_figure * self.unit[0])

    def times(self, left: Numbers, right: Numbers) -> Numbers:
        if left.values[1:].any():
            left, right = right, left
        factor = self.constant(left)
        leeway = abs(factor) * right.leeway + left.leeway[0] * np.abs(right.values)
        return Numbers(factor * right.values, leeway)

    def power(self, base: Numbers, exponent: float) -> Numbers:
        number = self.constant(base)
        value = number**exponent
        leeway = abs(exponent * value / number) * base.leeway[0] if number else 0.0
        return Numbers(value * self.unit[0], leeway * self.unit[0])

    def constant(self, number: Numbers) -> np.float64:
        if number.values[1:].any():
            raise self.unreadable("it is not the equation of a straight line")
        return number.values[0]

    @property
    def next(self) -> str:
        return self.tokens[-1] if self.tokens else ""

    def unreadable(self, reason: str) -> InputError:
        shown = self.given if len(self.given) <= 60 else self.given[:57] + "..."
        return InputError(f"{shown!r} cannot be read: {reason}.")
