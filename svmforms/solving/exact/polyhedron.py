"""Linear equations and inequalities in fractions, by elimination and the simplex method.

A polyhedron keeps one of its points. Its *basic* unknowns are written in terms of the others, and
each inequality has a slack that must stay at 0 or more. Bland's rule, to take the first of any
equal choices, keeps the method from cycling (Chvátal, *Linear Programming*, 1983, chapter 3).
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Mapping
from fractions import Fraction

#: An unknown, such as ("beta", 0).
Key = tuple[str, int]

#: An affine function: the coefficient of each unknown that is in it, and its constant at ONE.
Linear = dict[Key, Fraction]
ONE: Key = ("", 0)

#: One end of a range, which is a float only if it is infinite.
End = Fraction | float


class Empty(Exception):
    """No point meets all the conditions."""


def combined(*terms: tuple[Fraction | int, Mapping[Key, Fraction | int]]) -> Linear:
    """Return the sum of factor · function, over these pairs."""
    total: Linear = {}
    for factor, function in terms:
        for key, coefficient in function.items():
            total[key] = total.get(key, Fraction(0)) + factor * coefficient
    return {key: coefficient for key, coefficient in total.items() if coefficient}


def value_at(function: Linear, point: Mapping[Key, Fraction]) -> Fraction:
    """Evaluate an affine function."""
    return sum((c if key == ONE else c * point[key] for key, c in function.items()), Fraction(0))


class Polyhedron:
    """The points at which each of the `equations` is 0, and each of the `inequalities` is ≥ 0.

    `start` has every unknown. The equations are solved for the earliest ones, and the rest keep
    their values unless an inequality moves them.
    """

    def __init__(
        self, start: Linear, equations: Iterable[Linear], inequalities: Iterable[Linear] = ()
    ) -> None:
        self.basic: dict[Key, Linear] = {}
        self._others, self._slacks, self._count = dict(start), set[Key](), itertools.count()
        place = {key: k for k, key in enumerate(start)}
        for equation in sorted(equations, key=len):
            equation = self.reduced(equation)
            if unknowns := equation.keys() - {ONE}:
                self._solve_for(min(unknowns, key=place.__getitem__), equation)
            elif equation:
                raise Empty
        for inequality in inequalities:
            self.require(inequality)

    def reduced(self, function: Linear) -> Linear:
        """Write a function without the basic unknowns."""
        return combined(*((c, self.basic.get(key, {key: 1})) for key, c in function.items()))

    def value(self, function: Linear) -> Fraction:
        """Evaluate a function at the present point."""
        return value_at(self.reduced(function), self._others)

    def point(self, keys: Iterable[Key]) -> Linear:
        """Return these unknowns at the present point."""
        return {key: self.value({key: Fraction(1)}) for key in keys}

    def require(self, function: Linear) -> None:
        """Ask for function ≥ 0. If need be, move until it is 0."""
        if self.value(function) < 0:
            ceiling = self._slack(combined((-1, function)))
            if self.maximise(function) < 0:
                raise Empty
            self._slacks.remove(ceiling)
        self._slack(function)

    def fix(self, function: Linear, value: Fraction) -> None:
        """Ask for function = value."""
        for sign in 1, -1:
            self.require(combined((sign, function), (-sign, {ONE: value})))

    def range_of(self, function: Linear) -> tuple[End, End]:
        """Return a function's least and greatest values. The present point moves."""
        return -self.maximise(combined((-1, function))), self.maximise(function)

    def maximise(self, function: Linear) -> End:
        """Move to where a function is greatest, and return its value."""
        while True:
            gains = self.reduced(function)
            useful = [k for k, c in gains.items() if k != ONE and (c > 0 or k not in self._slacks)]
            if not useful:
                return value_at(gains, self._others)
            entering = min(useful, key=lambda key: (key in self._slacks, key))
            limits = [
                (value_at(row, self._others) / abs(row[entering]), key)
                for key, row in self.basic.items()
                if key in self._slacks and entering in row and row[entering] * gains[entering] < 0
            ]
            if not limits:
                return math.inf
            _, leaving = min(limits)
            self._others[leaving] = Fraction(0)
            self._solve_for(entering, self.basic.pop(leaving) | {leaving: Fraction(-1)})

    def _slack(self, function: Linear) -> Key:
        key = ("slack of an inequality", next(self._count))
        self.basic[key] = self.reduced(function)
        self._slacks.add(key)
        return key

    def _solve_for(self, key: Key, equation: Linear) -> None:
        solved = combined((-1 / equation[key], equation), (1, {key: 1}))
        for other, row in self.basic.items():
            if key in row:
                self.basic[other] = combined((row.pop(key), solved), (1, row))
        self.basic[key] = solved
