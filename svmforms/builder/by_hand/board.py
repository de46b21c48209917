"""What each step of a worked solution writes with: the program, its optimum and its letters."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from svmforms.builder.by_hand.letters import Letters
from svmforms.inputs.targets import DETECTOR
from svmforms.inputs.wording import and_joined
from svmforms.reading.notation.symbols import symbol
from svmforms.solving.exact.polyhedron import ONE, End, Key, Linear, combined, value_at
from svmforms.solving.exact.problem import (
    ALPHA,
    BETA,
    BETA0,
    GAMMA,
    RHO,
    SIZE,
    SLACK,
    RationalProblem,
)

#: The slope of |βⱼ|, which is its sign, or anything from −1 to 1 where βⱼ = 0.
SLOPE = "s"

#: The order of the terms in a formula. The constant is first or last.
ORDER = [BETA0[0], BETA, RHO[0], SLACK, SLOPE, ALPHA, GAMMA]


def written(value: End | int) -> str:
    """Write a number."""
    if isinstance(value, float):
        return r"\infty" if value > 0 else r"-\infty"
    size = rf"\tfrac{{{abs(value.numerator)}}}{{{value.denominator}}}"
    return str(value) if value.denominator == 1 else "-" * (value < 0) + size


def total(terms: Iterable[tuple[Fraction | int, str]]) -> str:
    """Write the sum of these multiples. A term with no letters is a number."""
    signed = []
    for c, term in terms:
        size = "" if abs(c) == 1 and term else written(Fraction(c if c > 0 else -c)) + " "
        signed += [("- " if c < 0 else "+ ") + size + term] if c else []
    text = " ".join(each.rstrip() for each in signed) or "+ 0"
    return text[0].strip("+") + text[2:]


def joined(words: list[str]) -> str:
    """Write one or more words as a list."""
    return and_joined(words) if len(words) > 1 else words[0]


def substituted(function: Linear, known: Mapping[Key, Linear]) -> Linear:
    """Put these functions in the place of some unknowns."""
    return combined(*((c, known.get(key, {key: 1})) for key, c in function.items()))


def sides_of(function: Linear) -> tuple[Linear, Linear]:
    """Take a function's constant to the right of an equation. The left is not all minus signs."""
    left = {key: c for key, c in function.items() if key != ONE}
    sign = -1 if all(c < 0 for c in left.values()) else 1
    return combined((sign, left)), combined((sign, left), (-sign, function))


@dataclass(frozen=True, eq=False)
class Board:
    """A program with its optimum, and the way to write them."""

    problem: RationalProblem
    values: Linear
    letters: Letters

    @property
    def n(self) -> int:
        """The number of points."""
        return len(self.problem.y)

    @property
    def is_tube(self) -> bool:
        """Whether each point has two rows, which hold f from below and from above."""
        return len(self.problem.sign) > self.n

    @property
    def runs(self) -> list[range]:
        """The points' rows: in one run, or in one for each edge of a tube."""
        return [range(k, k + self.n) for k in range(0, len(self.problem.sign), self.n)]

    @property
    def constraints(self) -> list[Key]:
        """The rows that are no point's own."""
        return [key for key in self.problem.rows if key[0] == GAMMA]

    def letter(self, role: str, index: object = "") -> str:
        """Write one of the usual letters, or what stands in its place."""
        return symbol(self.letters.distinct[role], str(index)).text

    def of_row(self, role: str, k: int, index: object = None) -> str:
        """Write a point's α, μ or slack, by default with that point's number."""
        star = "_star" if self.is_tube and k < self.n else ""
        return self.letter(role + star, k % self.n + 1 if index is None else index)

    def name(self, key: Key) -> str:
        """Write an unknown or a multiplier."""
        if key in (ONE, BETA0, RHO):
            return key[0] and self.letter("epsilon" if key == RHO and self.is_tube else key[0])
        role, k = key
        if role == GAMMA and len(self.constraints) == 1:
            return self.letter(role)
        return self.of_row(role, k) if role in (ALPHA, SLACK) else self.letter(role, k + 1)

    def terms(self, function: Linear) -> list[tuple[Fraction, str]]:
        """List the terms of an affine function, with its constant first."""
        keys = sorted(function, key=lambda key: ([ONE[0], *ORDER].index(key[0]), key[1]))
        return [(function[key], self.name(key)) for key in keys]

    def linear(self, function: Linear) -> str:
        """Write an affine function."""
        return total(self.terms(function))

    def relation(self, function: Linear, sign: str = "=") -> str:
        """Write that a function is 0, or is at least 0."""
        left, right = sides_of(function)
        sign = sign if left.items() <= function.items() else sign.replace(r"\ge", r"\le")
        return f"{self.linear(left)} {sign} {self.linear(right)}"

    def constraint(self, key: Key) -> str:
        """Write a row that is no point's own."""
        return self.relation(
            self.problem.rows[key], "=" if key in self.problem.equations else r"\ge"
        )

    def shortfall(self, k: int) -> Linear:
        """Return how far a point's row falls short of that."""
        f = self.problem.f(k % self.n)
        return combined((1, self.problem.target(k)), (-self.problem.sign[k], f))

    def side(self, k: int) -> int:
        """Return 1 if a row falls short at the optimum, 0 if it is just met, and otherwise −1."""
        short = value_at(self.shortfall(k), self.values)
        return (short > 0) - (short < 0)

    def pull(self, key: Key) -> Linear:
        """Return Σ multiplier · coefficient of an unknown, over the points and the constraints."""
        rows = self.problem.rows
        return {m: rows[m][key] for m in rows if m[0] in (ALPHA, GAMMA) and key in rows[m]}

    def balance(self, key: Key) -> Linear:
        """Return what is 0 where the Lagrangian is stationary in β₀ or in ρ."""
        return combined((1, self.pull(key)), (-1, {ONE: self.problem.cost.get(key, Fraction(0))}))

    def bound(self, k: int) -> Linear | None:
        """Return the most that a row's α can be: the cost of its slack, with any price on that."""
        if (SLACK, k) not in self.problem.rows[ALPHA, k]:
            return None
        return combined((-1, self.balance((SLACK, k))), (1, {(ALPHA, k): 1}))

    def lasso(self, j: int) -> Fraction:
        """Return the weight of |βⱼ|."""
        return self.problem.cost.get((SIZE, j), Fraction(0))

    @property
    def has_lasso(self) -> bool:
        """Whether any |βⱼ| has a weight."""
        return any(role == SIZE for role, _ in self.problem.cost)

    @property
    def levels(self) -> list[Key]:
        """Those of β₀ and ρ that are unknowns."""
        return [key for key in (BETA0, RHO) if key in self.values]

    @cached_property
    def gram(self) -> list[list[Fraction]]:
        """The polynomial kernel's matrix."""
        assert self.problem.kernel is not None
        (degree, gamma, r), X = self.problem.kernel, self.problem.X
        products = [[sum(map(math.prod, zip(a, b, strict=True))) for b in X] for a in X]
        return [[(gamma * each + r) ** degree for each in row] for row in products]

    def dual_coef(self, index: str) -> str:
        """Write a point's weight in f."""
        alpha = self.letter("alpha", index)
        if self.is_tube:
            return f"({self.letter('alpha_star', index)} - {alpha})"
        return alpha if self.problem.kind == DETECTOR else f"{alpha} y_{index}"
