"""Pieces of LaTeX, and how they are joined with no more parentheses than they need."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from enum import IntEnum
from fractions import Fraction
from typing import NamedTuple

#: A list of more entries than this would not fit on a line, and loses its middle.
MOST_SHOWN = 8

#: Thirds and sevenths have no short decimal. A larger denominator is more likely chance.
LARGEST_DENOMINATOR = 16


class Binds(IntEnum):
    """How tightly a piece holds together."""

    SUM = 0  # a + b
    SIGNED = 1  # −ab
    OPEN = 2  # Σab, which would run on over a factor to its right
    PRODUCT = 3
    POWER = 4
    ATOM = 5


#: Beyond six digits, a number is written with an exponent, and not as a fraction.
SMALLEST_FRACTION = 1e-6


class Piece(NamedTuple):
    """Some LaTeX, and how tightly it binds."""

    text: str
    binds: Binds = Binds.ATOM

    def at_least(self, binds: Binds) -> str:
        """Return the text, in parentheses if it binds less tightly than this."""
        if self.binds >= binds:
            return self.text
        return rf"\left({self.text}\right)" if r"\sum" in self.text else f"({self.text})"


ONE = Piece("1")


def script(text: str) -> str:
    """Brace a subscript or a superscript, unless it is one character."""
    return text if len(text) == 1 else f"{{{text}}}"


def number(value: float, as_fraction: bool = False) -> Piece:
    """Write a number to six digits. With `as_fraction`, 0.25 is ¼."""
    if value < 0:
        return negative(number(-value, as_fraction))
    if not math.isfinite(value):
        return Piece(r"\infty" if value > 0 else r"\mathrm{NaN}")
    decimal = f"{abs(value):.6g}"
    ratio = small_fraction(1 / value) if as_fraction and SMALLEST_FRACTION < value < 1 else None
    if ratio is not None:
        return fraction(Piece(str(ratio.denominator)), Piece(str(ratio.numerator)))
    ratio = small_fraction(value)
    if ratio is not None and (ratio == Fraction(1, 2) or ratio != Fraction(decimal)):
        return fraction(Piece(str(ratio.numerator)), Piece(str(ratio.denominator)))
    digits, _, exponent = decimal.partition("e")
    if exponent:
        return Piece(rf"{digits} \times 10^{{{int(exponent)}}}", Binds.PRODUCT)
    return Piece(digits)


def small_fraction(value: float) -> Fraction | None:
    """Return a fraction with a small denominator that equals the value, if there is one."""
    if not abs(value) < 1 / SMALLEST_FRACTION:
        return None
    ratio = Fraction(value).limit_denominator(LARGEST_DENOMINATOR)
    return ratio if math.isclose(ratio, value, rel_tol=1e-12) else None


def fraction(above: Piece, below: Piece) -> Piece:
    """Write one piece over another."""
    if below == ONE:
        return above
    command = "tfrac" if (above.text + below.text).isdigit() else "frac"
    return Piece(rf"\{command}{{{above.text}}}{{{below.text}}}", Binds.POWER)


def negative(piece: Piece) -> Piece:
    """Write minus a piece."""
    return Piece("-" + piece.at_least(Binds.OPEN), Binds.SIGNED)


def total(terms: Sequence[Piece]) -> Piece:
    """Write a sum of terms."""
    terms = [term for term in terms if term.text not in ("0", "-0")] or [Piece("0")]
    if len(terms) == 1:
        return terms[0]
    text = terms[0].text
    for term in terms[1:]:
        text += f" - {term.text[1:]}" if term.text.startswith("-") else f" + {term.text}"
    return Piece(text, Binds.SUM)


def product(factors: Iterable[Piece], between: str = " ") -> Piece:
    """Write a product, with its sign in front and without factors of 1."""
    is_negative = False
    unsigned = []
    for factor in factors:
        if factor.binds == Binds.SIGNED:
            is_negative = not is_negative
            binds = Binds.OPEN if r"\sum" in factor.text else Binds.PRODUCT
            factor = Piece(factor.text[1:], binds)
        if factor.text != "1":
            unsigned.append(factor)
    result = unsigned[0] if unsigned else ONE
    for factor in unsigned[1:]:
        right = factor.at_least(Binds.OPEN)
        # Side by side, 2 and 3 would read as 23.
        joint = r" \cdot " if re.match(r"\d|\\tfrac", right) else between
        binds = Binds.OPEN if factor.binds == Binds.OPEN else Binds.PRODUCT
        result = Piece(result.at_least(Binds.PRODUCT) + joint + right, binds)
    return negative(result) if is_negative else result


def power(base: Piece, exponent: str) -> Piece:
    """Write a piece with a superscript."""
    return Piece(f"{base.at_least(Binds.ATOM)}^{script(exponent)}", Binds.POWER)


def transposed(piece: Piece) -> Piece:
    """Write the transpose of a piece."""
    return Piece(rf"{piece.at_least(Binds.ATOM)}^\top", Binds.POWER)


def inner(left: Piece, right: Piece) -> Piece:
    """Write the inner product of two vectors."""
    return Piece(f"{transposed(left).text} {right.at_least(Binds.POWER)}", Binds.PRODUCT)


def entry_of(piece: Piece, index: str) -> Piece:
    """Write one entry of a vector that has no notation for its entries."""
    enclosed = Piece(piece.text, Binds.SUM).at_least(Binds.ATOM)
    return Piece(f"{enclosed}_{script(index)}")


def between_bars(piece: Piece, bar: str) -> str:
    """Put a piece between the bars of a norm or of an absolute value."""
    if r"\sum" in piece.text:
        return rf"\left{bar}{piece.text}\right{bar}"
    return f"{bar}{piece.text}{bar}"


def listed(texts: Sequence[str]) -> str:
    """Write a list, with dots for the middle of a long one."""
    if len(texts) > MOST_SHOWN:
        texts = [*texts[:3], r"\dots", texts[-1]]
    return ", ".join(texts)
