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
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from svmforms.errors import InputError
from svmforms.inputs.arrays import Vector

#: No number or equation by hand is longer, and this bounds how deep its brackets go.
MOST_TOKENS = 120
MOST_LETTERS = 5000  # in a whole list
LARGEST = 1e100

#: Three figures are never further off than this share.
THREE_FIGURES = 0.005

EQUALS = r"==?|≈|\\approx"

#: What only lays an answer out: matrices, spaces, transposes, a full stop, "others 0", "for all i".
LAYOUT = [
    (r"\\begin\{[pb]?matrix\}", "("),
    (r"\\end\{[pb]?matrix\}", ")"),
    (r"\\\\|&|,? and ", ","),
    (r"\\left|\\right|\\[,;! ]|\$|\\(?=[{}])|\.\s*$", ""),
    (r"[,;]\s*(?:all |the )*(?:others|rest)\s*(?:are|is|=|:)?\s*(?:0|zero)\s*$", ""),
    (r",?\s*(?:for (?:all|each|every)|∀|\\forall)\s*[ij]\s*$", ""),
    (r"(?<=[)\]])(?:\^\{?(?:T|\\top)\}?|[ᵀ'′]|\.T)", ""),
]
SPELLINGS = [
    (r"\b(?:np|numpy|math|sympy)\.", ""),
    (r"(\\[dt]?frac)\s*(\d)", r"\1{\2}"),  # LaTeX takes one digit, as in \frac12.
    (r"(\\[dt]?frac\{[^{}]*\})\s*(\d)", r"\1{\2}"),
    (r"(?<![\w.^/])(\d+) ?\\[dt]?frac\{(\d+)\}\{(\d+)\}", r"(\1+\2/\3)"),
    (r"\\?sqrt|√", " sqrt "),
    (r"\\[dt]?frac", " frac "),
    (r"\*\*", "^"),
    (r"[×·⋅∗]|\\cdot|\\times", "*"),
    (r"[−–—]", "-"),
    (r"[÷⁄]", "/"),
    (EQUALS, "="),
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
TOKEN = rf"{NUMERAL}|[^\W\d]\w*|\S"
BRACKETED_LIST = r"\((?:[^(),;]|\([^(),;]*\))*[,;](?:[^()]|\([^()]*\))*\)"
#: The kth unknown is replaced by the character k after this one, which is on no keyboard.
UNKNOWN = 0xF0000


class Numbers(NamedTuple):
    """Numbers that may have been rounded or cut to three figures, and so be off by `leeway`."""

    values: Vector
    leeway: Vector

    def box(self, factor: float | Vector = 1.0) -> tuple[Vector, Vector]:
        """Return the least and the greatest that these numbers, times a factor, may stand for."""
        middle, reach = factor * self.values, np.abs(factor) * self.leeway
        return middle - reach, middle + reach

    def to_two_figures(self) -> Numbers:
        """Widen each decimal that has only two figures to all that it could be short for."""
        is_short = (self.leeway > 0) & (self.values == [float(f"{x:.2g}") for x in self.values])
        unit = is_short * 10 ** (np.floor(np.log10(np.where(is_short, abs(self.values), 1))) - 1)
        # It may have been rounded up by half a unit, or cut by nearly a whole one.
        middle = self.values + np.sign(self.values) * 0.24 * unit
        return Numbers(middle, np.maximum(self.leeway, 0.745 * unit))

    def to_all_figures(self) -> Numbers:
        """Narrow each number that has more than three figures to what its last one allows."""
        last = [Decimal(f"{x:.6g}").normalize().as_tuple().exponent for x in self.values]
        return Numbers(self.values, np.minimum(self.leeway, 0.99 * 10.0 ** np.array(last)))


def read_number(given: object) -> float:
    """Return the value of a number, or of text such as "sqrt(2)/4".

    Examples
    --------
    >>> read_number("M = 1/(2√4)"), read_number("0,25"), read_number("2^-2")
    (0.25, 0.25, 0.25)
    """
    return float(read_one(given).values[0])


def read_one(given: object, letters: str = ".*") -> Numbers:
    """Read one number, whose name must match `letters`. In "1/3 = 0.333" every side counts."""
    given = keyed(given)
    if isinstance(given, list | tuple | np.ndarray) and len(items := items_of(given)) == 1:
        given = items[0]
    names, value = _names_and_value(given)
    for name in names:
        require_letters(name, letters)
    sides = []
    for side in _plain(_tidy(value)).lower().lstrip(" =").split("="):
        # A comma is a decimal one, unless it could be a thousands' one.
        is_decimal = re.fullmatch(r"\s*-?(0,\d+|\d+,(\d{1,2}|\d{4,}))\s*", side)
        sides.append(_Parser(side.replace(",", ".") if is_decimal else side, given).whole())
    if len(sides) == 1:
        return sides[0]
    lows, highs = zip(*(side.box() for side in sides), strict=True)
    low, high = np.max(lows, axis=0), np.min(highs, axis=0)
    if low > high + 1e-9 * abs(high):
        raise unreadable(given, "its sides are not equal, to three figures")
    return Numbers((low + high) / 2, abs(high - low) / 2)


def read_numbers(given: object, letters: str = ".*") -> Numbers:
    """Read a list of numbers, or text that has commas, semicolons or spaces between them.

    The whole list may have a name that matches `letters`. Its items may have none.

    Examples
    --------
    >>> read_numbers("(1/2, 3, sqrt(4))").values, read_numbers("w = 2(1, 1/4)^T").values
    (array([0.5, 3. , 2. ]), array([2. , 0.5]))
    """
    if len(named := named_in(given)) == 1:
        require_letters(named[0][0], letters)
        given = named[0][1]
    items = items_of(given)
    if len(items) == 1 and isinstance(items[0], list):  # It is a matrix of one row.
        items = items[0]
    if len(items) == 1 and (found := re.search(BRACKETED_LIST, text := _plain(items[0]).lower())):
        # It is a multiple of a list, such as 2(1, -1). Read it as 2v.
        multiple = text.replace(found[0], chr(UNKNOWN), 1)
        factor = _Parser(multiple, given, ["its list"]).whole()
        if factor.values[0]:
            raise unreadable(given, "it adds a number to a list")
        each = [_Parser(str(item), given).whole() for item in items_of(found[0])]
        values, leeway = np.hstack(each)
        leeway = abs(factor.values[1]) * leeway + factor.leeway[1] * abs(values)
        return Numbers(factor.values[1] * values, leeway)
    return joined([read_one(item, letters="") for item in items])


def joined(each: Sequence[Numbers]) -> Numbers:
    """Put lists of numbers end to end."""
    return Numbers(*np.hstack([np.zeros((2, 0)), *each]))


def items_of(given: object) -> list[object]:
    """Split a list, or text that stands for one, at its top level.

    Examples
    --------
    >>> items_of("{(1, 2), (3, 4)}"), items_of("2, 3 and 5"), items_of("2 3 5")
    (['(1, 2)', '(3, 4)'], ['2', '3', '5'], ['2', '3', '5'])
    """
    if not isinstance(given, str):
        given = keyed(given)
        if isinstance(given, Mapping) or hasattr(given, "columns"):
            raise InputError("This answer cannot be read: it should be a list, and is a table.")
        given = given.tolist() if hasattr(given, "tolist") else given
        return list(given) if isinstance(given, Collection) else [given]
    text = _tidy(given)
    depths = np.cumsum([(letter in "([{") - (letter in ")]}") for letter in text], dtype=int)
    if len(text) > 1 and depths[:-1].min() > 0 and depths[-1] == 0:  # One bracket holds it all.
        text, depths = text[1:-1], depths[1:-1] - 1
    # Between semicolons a comma is a decimal one.
    top = "".join(each if depth == 0 else "#" for each, depth in zip(text, depths, strict=True))
    is_spaced = all(re.fullmatch(r"[-−]?([\d./]*\d\.?|[½¼¾⅓⅔])|#+[)\]]", w) for w in top.split())
    is_spaced &= not re.fullmatch(r"[-−]?[1-9]\d*\s+(\d+/\d+|[½¼¾⅓⅔])", top)  # 1 1/2 may be 3/2.
    between = ";" if ";" in top else "," if "," in top else r"\s+" if is_spaced else "$^"
    cuts = [0, *(end for found in re.finditer(between, top) for end in found.span()), len(text)]
    items = [text[start:stop].strip() for start, stop in zip(cuts[::2], cuts[1::2], strict=True)]
    return [item for item in items if item]


def keyed(given: Any) -> Any:
    """Return a pandas Series as a dict, or as a list if it has the default index. Leave others."""
    if not hasattr(given, "to_dict") or getattr(given, "ndim", 0) != 1:
        return given
    if list(given.index) == list(range(len(given))):
        return given.tolist()
    return given.to_dict() if given.index.is_unique else [f"{k}: {v}" for k, v in given.items()]


def named_in(given: object) -> list[tuple[object, object]]:
    """Return each name in a dict or a list, with its value. There are none if the first has none.

    Examples
    --------
    >>> named_in("w = 1, 2, b = c = 3")
    [('w', '1; 2'), ('b', '3'), ('c', '3')]
    """
    if isinstance(given := keyed(given), Mapping):
        return list(given.items())
    named: list[tuple[object, object]] = []
    for item in items_of(given):
        names, value = _names_and_value(item)
        if names:
            named += [(name, value) for name in names]
        elif named:
            named[-1] = named[-1][0], f"{named[-1][1]}; {_typed(item)}"
        else:
            break
    return named


def spelled(name: object) -> str:
    r"""Return a name in one spelling, so that \beta_{1}^* is beta1."""
    return re.sub(r"\\hat|\\|\^?\*$", "", _plain(name).strip()).strip()


def require_letters(name: object, letters: str) -> None:
    """Refuse a name that does not match this pattern, since to drop it could change the answer."""
    if not re.fullmatch(letters, spelled(name).lower()):
        raise unreadable(name, "that name has no meaning here")


def letters_for(features: Sequence[str]) -> list[list[str]]:
    """Return each set of names that the coordinates may go by, with the features' own first."""
    p = len(features)
    return [list(features), [f"x{k}" for k in range(1, p + 1)], *[list("xyz"[:p])] * (p <= 3)]


def read_line(given: object, names: Sequence[str]) -> Numbers:
    """Return (β₀, β₁, …) from those numbers, or from an equation in x1, x2, … or in these names.

    With up to three features, x, y and z will do too. Text with no "=" is taken to equal 0.

    Examples
    --------
    >>> read_line("x₂ = x₁ − ½", ["x1", "x2"]).values
    array([ 0.5, -1. ,  1. ])
    """
    if not isinstance(given, str) and len(items := items_of(given)) == 1:
        given = items[0]
    elif not isinstance(given, str) and len(items) == 2:  # It may be (β, β₀), or (β₀, β).
        intercept, slopes = sorted(map(items_of, items), key=len)
        given = intercept + slopes if len(intercept) == 1 < len(slopes) == len(names) else given
    text = _plain(_tidy(given))
    if not _words(text) or (not isinstance(given, str) and len(items_of(given)) != 1):
        return read_numbers(given, letters="")
    function = re.sub(r"(?i)^[fghy]\s*(\([^()]*\))?\s*=\s*", "", text)
    function = re.sub(r"(?i)^\\?si?gn\s*\((.*)\)$", r"\1", function)
    # One set of letters must do for it all. In "y = x1 - x2", y is therefore no coordinate.
    readings = [
        (_with_unknowns(each, letters), letters, each == text)
        for each in (text, function)
        for letters in letters_for(names)
    ]
    equation, letters, is_whole = min(readings, key=lambda reading: len(_words(reading[0])))
    if not is_whole and text[0] in "yY" and len(names) > 1 and chr(UNKNOWN + 1) not in equation:
        raise unreadable(given, f"y could be f, or {letters[1]}")
    if re.search(rf"[{chr(UNKNOWN)}-{chr(UNKNOWN + len(letters))}]\s*\(\s*\d+\s*\)", equation):
        raise unreadable(given, "a number in brackets could be a subscript. Write x1, x2 and so on")
    if equation.count("=") == 1:
        equation = "({}) - ({})".format(*equation.split("="))
    return _Parser(equation, given, letters).whole()


def unreadable(given: object, reason: str) -> InputError:
    """Return the error for an answer, or a piece of one, quoted as it was typed."""
    shown = text if len(text := _typed(given)) <= 60 else text[:57] + "..."
    return InputError(f"'{shown}' cannot be read: {reason}.")


def _typed(given: object) -> str:
    try:
        text = str(given)
    except (ValueError, RecursionError):  # thousands of digits, or of lists within lists
        raise InputError("This answer cannot be read: it is too large.") from None
    if len(text) > MOST_LETTERS:
        raise InputError("This answer cannot be read: it is too long.")
    return text


def _tidy(given: object) -> str:
    text = _typed(given)
    for pattern, plain in LAYOUT:
        text = re.sub(pattern, plain, text)
    return text.strip()


def _plain(given: object) -> str:
    """Write anything as text in the grammar's own symbols."""
    text = _typed(given)
    for pattern, plain in SPELLINGS:
        text = re.sub(pattern, plain, text, flags=re.IGNORECASE)
    return text.translate(SYMBOLS)


def _words(plain: str) -> list[str]:
    tokens = re.findall(TOKEN, plain.lower())
    return [each for each in tokens if each[0].isalpha() and each not in ("sqrt", "frac")]


def _names_and_value(item: object) -> tuple[list[str], object]:
    """Split "a1 = a2 = 1/2", or "3: 1/2", where the names end."""
    names = []
    while isinstance(item, str) and (found := re.search(rf"{EQUALS}|:", item)):
        name = item[: found.start()].strip()
        if found[0] != ":" and not _words(_plain(_tidy(name))):
            break
        names.append(name.strip("'\""))
        item = item[found.end() :].strip()
    return names, item


def _with_unknowns(plain: str, letters: Sequence[str]) -> str:
    """Replace each of these names by its unknown. Capitals matter only if they tell two apart."""
    names = [_plain(name).strip() for name in letters]
    flags = re.IGNORECASE if len({name.lower() for name in names}) == len(names) else re.NOFLAG
    for k, name in sorted(enumerate(names), key=lambda each: -len(each[1])):
        if _words(name):
            plain = re.sub(
                rf"(?<![^\W\d]){re.escape(name)}(?!\w)", chr(UNKNOWN + k), plain, flags=flags
            )
    return plain.lower()


class _Parser:
    """Each value is a constant and a coefficient for each unknown, with their leeway."""

    def __init__(self, text: str, given: object, letters: Sequence[str] = ()) -> None:
        self.tokens, self.given, self.letters = re.findall(TOKEN, text)[::-1], given, letters
        self.unknowns = {chr(UNKNOWN + k): k + 1 for k in range(len(letters))}
        self.unit = np.eye(len(letters) + 1)

    def whole(self) -> Numbers:
        if len(self.tokens) > MOST_TOKENS:
            raise self.unreadable("it is too long")
        try:
            with np.errstate(all="raise", under="ignore"):
                values, leeway = self.sum()
        except ArithmeticError:
            raise self.unreadable("it has no value that is real and finite") from None
        if self.tokens:
            raise self.unreadable(f"{self.quoted(self.next)} is out of place")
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
            if not self.tokens:
                raise self.unreadable("a bracket is not closed")
            if self.next != ")":
                raise self.unreadable(f"{self.quoted(self.next)} is out of place")
            self.tokens.pop()
            return inside
        if token == "sqrt":
            return self.power(self.atom(), 0.5)
        if token == "frac":
            return self.times(self.atom(), self.power(self.atom(), -1))
        if token in self.unknowns:
            return Numbers(self.unit[self.unknowns[token]], 0 * self.unit[0])
        if not re.fullmatch(NUMERAL, token):
            if not token[0].isalpha():
                raise self.unreadable("a number is missing, or a symbol is out of place")
            letters = f", nor one of {', '.join(self.letters)}" if self.letters else ""
            raise self.unreadable(f"{self.quoted(token)} is not a number{letters}")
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

    def quoted(self, token: str) -> str:
        found = re.search(re.escape(token[:20]), str(self.given), re.IGNORECASE)
        return f"'{found[0]}'" if found else "a part of it"

    def unreadable(self, reason: str) -> InputError:
        return unreadable(self.given, reason)
