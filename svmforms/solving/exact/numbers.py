"""From a float to the fraction that was meant: 0.1 is 1/10, and 0.14285714285714285 is 1/7.

Every float is near some fraction, so nearness proves nothing. A fraction is taken only if those as
simple as it are far sparser than the float's rounding. Any other number is refused.
"""

from __future__ import annotations

import math
import re
from fractions import Fraction

from svmforms.reading.affine import Unreadable

#: A number with at most so many digits was typed. One with more has been worked out.
TYPED_DIGITS = 12

#: What a few operations on floats can lose, as a share of the numbers in them.
LAST_DIGITS = 2.0**-51

#: Fractions as simple as the one that is taken lie this many roundings apart. So about one
#: irrational number in 30,000 passes for a fraction.
SPARSE = 100_000


def simple_fraction(value: float, noise: float) -> Fraction | None:
    """Return the short decimal or the simple fraction that is within `noise`, if there is one."""
    exact, spacing = Fraction(value), SPARSE * noise
    if not spacing:
        return exact
    step = Fraction(10) ** math.ceil(math.log10(spacing))
    found = [round(exact / step) * step]
    if spacing <= 1:  # Fractions with denominators up to q are at least 1/q² apart.
        found.append(exact.limit_denominator(int(spacing**-0.5)))
    near = [each for each in found if abs(each - exact) <= noise]
    return min(near, key=lambda each: each.denominator, default=None)


def meant(value: float, what: str, noise: float = 0.0) -> Fraction:
    """Return the fraction that a float stands for. It may have more `noise` than its last digit."""
    value = float(value)
    if not math.isfinite(value):
        raise Unreadable(f"{what} is infinite")
    # 1.000000000001 is no rounding of 1. Someone has put a point just off the margin.
    digits = TYPED_DIGITS + 2 * bool(re.search("0{8}|9{8}", repr(value)))
    if float(f"{value:.{digits}g}") == value:
        return Fraction(repr(value))
    for allowed in LAST_DIGITS * abs(value), noise:
        if allowed and (found := simple_fraction(value, allowed)) is not None:
            return found
    raise Unreadable(
        f"{what} is {value!r}, which is neither a decimal of up to {TYPED_DIGITS} digits nor a "
        "simple fraction. Round it, as np.round(X, 2) rounds the data"
    )
