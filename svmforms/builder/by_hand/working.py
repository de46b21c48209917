"""The second half of a worked solution: the support vectors, their equations, and the check.

Nothing here is copied from the optimum but where each point lies, and the choice among ties. The
equations that are shown are the ones that are solved.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from svmforms.builder.by_hand.board import SLOPE, Board, joined, sides_of, substituted, written
from svmforms.builder.by_hand.posing import (
    Parts,
    Rows,
    linear_part_of_the_dual,
    slope_of_the_penalty,
    upper_bound,
)
from svmforms.inputs.targets import CLASSIFIER, DETECTOR
from svmforms.reading.notation.steps import Formulas, Part, Table
from svmforms.solving.exact.polyhedron import ONE, Key, Linear, Polyhedron, combined, value_at
from svmforms.solving.exact.problem import ALPHA, SLACK

#: Where a point is if its row falls short, is just met, and is met with room to spare.
PLACES = {
    CLASSIFIER: ("inside the margin, or on the wrong side", "on the margin", "outside the margin"),
    DETECTOR: ("outside the region", "on the boundary", "inside the region"),
    "upper": ("above the tube", "on the tube's upper edge", "below its upper edge"),
    "lower": ("below the tube", "on the tube's lower edge", "above its lower edge"),
}


def points(positions: Iterable[int]) -> str:
    """Name some points by their numbers, which start at 1."""
    numbers = [str(i + 1) for i in positions]
    return f"point{'s' * (len(numbers) > 1)} {joined(numbers)}"


class Equation(NamedTuple):
    """An equation keeps its two sides from one step to the next."""

    source: str
    left: Linear
    right: Linear

    @property
    def row(self) -> Linear:
        """What is 0."""
        return combined((1, self.left), (-1, self.right))


@dataclass(frozen=True, eq=False)
class Working:
    """The KKT conditions, once it is known where each point lies."""

    board: Board

    @cached_property
    def known(self) -> dict[Key, Linear]:
        """What complementary slackness settles."""
        board, known = self.board, dict[Key, Linear]()
        for key in board.constraints:
            if value_at(board.problem.rows[key], board.values):
                known[key] = {}
        for k in range(len(board.problem.sign)):
            if board.side(k):
                known[ALPHA, k] = (
                    substituted(board.bound(k) or {}, known) if board.side(k) > 0 else {}
                )
        for key in board.problem.slopes:
            if board.lasso(key[1]) and board.values[key]:
                known[SLOPE, key[1]] = {ONE: Fraction(1 if board.values[key] > 0 else -1)}
            elif board.lasso(key[1]):
                known[key] = {}
        return known

    @cached_property
    def optimum(self) -> Linear:
        """The value of each unknown that is left."""
        board, problem = self.board, self.board.problem
        keys = [*([] if problem.kernel else problem.slopes), *board.levels[::-1]]
        found = {key: board.values[key] for key in keys}
        for j, key in enumerate([] if problem.kernel else problem.slopes):
            if w := board.lasso(j):
                found[SLOPE, j] = value_at(board.pull(key), board.values) / w
        for key in [*((ALPHA, k) for k in range(len(problem.sign))), *board.constraints]:
            found[key] = board.values[key]
        return {key: value for key, value in found.items() if key not in self.known}

    def f(self, i: int) -> Linear:
        """Return f at a point. Under a kernel, it is written in α."""
        board, problem = self.board, self.board.problem
        if not problem.kernel:
            return substituted(problem.f(i), self.known)
        terms = [(entry, problem.dual_coef(j)) for j, entry in enumerate(board.gram[i])]
        return substituted(combined((1, problem.intercept), *terms), self.known)

    def shortfall(self, k: int) -> Linear:
        """Return how far a point's row falls short."""
        sign = self.board.problem.sign[k]
        return combined((1, self.board.problem.target(k)), (-sign, self.f(k % self.board.n)))

    def constraint(self, key: Key) -> Linear:
        """Return another row, with each slack written out."""
        rows = range(len(self.board.problem.sign))
        slack = {(SLACK, k): self.shortfall(k) if self.board.side(k) > 0 else {} for k in rows}
        return substituted(self.board.problem.rows[key], self.known | slack)

    @cached_property
    def tight(self) -> list[Equation]:
        """The equation of each row that is just met."""
        board, found = self.board, []
        for k, sign in enumerate(board.problem.sign):
            if not board.side(k):
                i, target = k % board.n, combined((sign, board.problem.target(k)))
                found += [Equation(rf"\text{{{points([i])}}}", self.f(i), target)]
        for key in board.constraints:
            if key not in self.known and (row := self.constraint(key)):
                found += [Equation(rf"\text{{for }} {board.name(key)}", *sides_of(row))]
        return found

    @cached_property
    def stationary(self) -> list[Equation]:
        """The equations of stationarity."""
        board, sides = self.board, {}
        for key in [] if board.problem.kernel else board.problem.slopes:
            sides[key] = slope_of_the_penalty(board, key), board.pull(key)
        for key in board.levels:
            sides[key] = sides_of(substituted(board.balance(key), self.known))
        found = [Equation(rf"\text{{in }} {board.name(key)}", *sides[key]) for key in sides]
        return _with(self.known, found)

    @cached_property
    def inequalities(self) -> list[Linear]:
        """What must still be 0 or more."""
        board, found = self.board, []
        for k in range(len(board.problem.sign)):
            alpha, bound = {(ALPHA, k): Fraction(1)}, board.bound(k)
            found += [alpha, combined((board.side(k), self.shortfall(k)))]
            found += [] if bound is None else [combined((1, bound), (-1, alpha))]
        for key in board.constraints:
            found += [self.constraint(key)]
            found += [] if key in board.problem.equations else [{key: Fraction(1)}]
        for j, key in enumerate(board.problem.slopes):
            if (SLOPE, j) in self.known:
                found += [{key: self.known[SLOPE, j][ONE]}]
            elif board.lasso(j):
                found += [{ONE: Fraction(1), (SLOPE, j): Fraction(sign)} for sign in (1, -1)]
        return [substituted(each, self.known) for each in found]

    def the_support_vectors(self) -> Parts:
        """Say where each point lies, and what follows from that."""
        board, kind = self.board, self.board.problem.kind
        parts: Parts = [
            "Guess where each point lies, from a sketch or by trying a few cases. The check at the "
            "end proves the guess."
        ]
        for run in board.runs:
            places = PLACES[("lower" if run[0] else "upper") if board.is_tube else kind]
            alpha, mu, e = (board.of_row(role, run[0], "i") for role in ("alpha", "mu", "e"))
            follows = (
                f"There ${e} > 0$, so ${mu} = 0$ and ${alpha} = {upper_bound(board, run, [])}$.",
                f"There the constraint is an equation, and ${alpha}$ is to be found.",
                f"There the constraint has room to spare, so ${alpha} = 0$.",
            )
            for side, place, words in zip((1, 0, -1), places, follows, strict=True):
                if found := [k % board.n for k in run if board.side(k) == side]:
                    parts += [f"{place.capitalize()}: {points(found)}. {words}"]
        for key in board.constraints:
            state = (
                f"has room to spare, so ${board.name(key)} = 0$"
                if key in self.known
                else "is tight"
            )
            parts += [f"The constraint with the multiplier ${board.name(key)}$ {state}."]
        signs = [
            f"${board.name(key)} {'>' if value > 0 else '<' if value < 0 else '='} 0$"
            for key in board.problem.slopes
            for value in [board.values[key]]
            if board.lasso(key[1])
        ]
        parts += [f"Guess too that {joined(signs)}."] if signs else []
        return [*parts, support_vectors(board)]

    def the_equations(self) -> Parts:
        """List the equations."""
        board, parts = self.board, list[Part | str]()
        tight = [board.problem.rows[key] for key in board.constraints if key not in self.known]
        slacks = {
            (SLACK, k): self.shortfall(k)
            for k in range(len(board.problem.sign))
            if board.side(k) > 0 and any((SLACK, k) in row for row in tight)
        }
        if slacks:
            parts += ["A tight constraint has these slacks in it, and any others are 0:"]
            parts += [self._values(slacks)]
        parts += self._listed("The constraints that are just met give:", self.tight)
        words = "Stationarity gives, with the known multipliers put in:"
        parts += self._listed(words, self.stationary)
        return parts or ["No equation is left."]

    def the_solution(self) -> Parts:
        """Solve the equations in the order that is easiest by hand, and settle any ties."""
        board, problem, optimum = self.board, self.board.problem, self.optimum
        tight, stationary = ([each.row for each in some] for some in (self.tight, self.stationary))
        plane = [key for key in (*board.levels, *problem.slopes) if key in optimum]
        first, left, parts = Polyhedron(optimum, tight), list(optimum), list[Part | str]()
        is_plane_fixed = all(first.basic.get(key, {key: 1}).keys() <= {ONE} for key in plane)
        if tight and is_plane_fixed and not problem.kernel:
            given = {key: first.basic[key] for key in plane}
            parts += ["The constraints alone give:", self._values(given)]
            parts += self._put_in("Put those into stationarity:", self.stationary, given)
            left = [key for key in left if key not in given]
        elif all(problem.q) and not problem.kernel:
            solved = Polyhedron(optimum, stationary).basic
            given = {key: _for(key, self.stationary) for key in problem.slopes if key in solved}
            words = f"Put ${board.letter('beta')}$ from stationarity into the constraints:"
            parts += self._put_in(words, self.tight, given)

        both = Polyhedron(optimum, tight + stationary)
        general = {key: both.basic[key] for key in left if key in both.basic}
        parts += ["Solving the equations gives:", self._values(general)] if general else []
        if free := [key for key in optimum if key not in both.basic]:
            parts += self._the_choice(both, free, [k for k in general if general[k].keys() - {ONE}])
        return parts

    def _the_choice(self, both: Polyhedron, free: list[Key], dependent: list[Key]) -> Parts:
        """Say what the inequalities allow of the unknowns that the equations leave open."""
        board, optimum = self.board, self.optimum
        limits = [each for each in map(both.reduced, self.inequalities) if each.keys() - {ONE}]
        start = {key: optimum[key] for key in free}
        allowed = Polyhedron(start, [], limits)
        ranges = {key: allowed.range_of({key: Fraction(1)}) for key in free}
        rows: Rows = []
        for key, (low, high) in ranges.items():
            below = rf"{written(low)} \le " * isinstance(low, Fraction)
            above = rf" \le {written(high)}" * isinstance(high, Fraction)
            text = (
                f"{board.name(key)} = {written(low)}"
                if low == high
                else below + board.name(key) + above
            )
            rows += [("", text)] if below or above else []
        for limit in limits:  # Only those that the ranges do not imply.
            least = sum(c if key == ONE else c * ranges[key][c < 0] for key, c in limit.items())
            rows += [("", board.relation(limit, r"\ge"))] if least < 0 else []
        names = joined([f"${board.name(key)}$" for key in free])
        words = (
            f"The equations leave {names} open. Each multiplier must stay within its bounds, and "
            "each point where it was guessed to be. That allows:"
        )
        is_forced = all(low == high for low, high in ranges.values())
        parts: Parts = [words, Formulas(list(dict.fromkeys(rows))) if rows else "any value."]
        if is_forced:
            free = []
        take = "So:" if is_forced else "Any such choice is optimal. Take this one:"
        chosen = {key: {ONE: optimum[key]} for key in free + dependent}
        return [*parts, take, self._values(chosen)] if chosen else parts

    def _put_in(self, words: str, equations: list[Equation], given: dict[Key, Linear]) -> Parts:
        is_new = any(each.row.keys() & given.keys() for each in equations)
        return self._listed(words, _with(given, equations)) if is_new else []

    def _listed(self, words: str, equations: list[Equation]) -> Parts:
        write = self.board.linear
        rows = [(source, f"{write(left)} = {write(right)}") for source, left, right in equations]
        return [words, Formulas(rows)] if rows else []

    def _values(self, values: dict[Key, Linear]) -> Formulas:
        board = self.board
        each = [f"{board.name(key)} = {board.linear(value)}" for key, value in values.items()]
        if all(value.keys() <= {ONE} for value in values.values()):
            each = [r", \quad ".join(each)]
        return Formulas([("", line) for line in each])

    def the_check(self, least: Fraction) -> Parts:
        """Put the answer into every constraint, and into both objectives."""
        board, problem, values = self.board, self.board.problem, self.board.values
        f = [value_at(problem.f(i), values) for i in range(board.n)]
        columns = {"f(x_i)": f}
        if problem.kind == CLASSIFIER and not board.is_tube:
            columns["y_i f(x_i)"] = [y * each for y, each in zip(problem.y, f, strict=True)]
        elif board.is_tube:
            columns["y_i - f(x_i)"] = [y - each for y, each in zip(problem.y, f, strict=True)]
        for role in (SLACK, ALPHA) if board.bound(0) is not None else (ALPHA,):
            for run in board.runs:
                columns[board.of_row(role, run[0], "i")] = [values[role, k] for k in run]
        rows = [[name, *map(written, column)] for name, column in columns.items()]
        parts: Parts = ["Work out $f$ at every point:"]
        parts += [Table([["i", *(str(i + 1) for i in range(board.n))], *rows])]
        for key in board.constraints:
            room = value_at(problem.rows[key], values)
            state = f"with ${written(room)}$ to spare" if room else "exactly"
            parts += [f"The constraint with the multiplier ${board.name(key)}$ is met {state}."]

        greatest = value_at(linear_part_of_the_dual(board), values)
        for key, q in zip(problem.slopes, problem.q, strict=True):
            beyond = max(abs(value_at(board.pull(key), values)) - board.lasso(key[1]), Fraction(0))
            greatest -= beyond**2 / (2 * q) if q else 0
        return [
            *parts,
            "Each point lies where it was guessed to be, and each multiplier is within its bounds. "
            "So every KKT condition holds, and the answer is optimal. As a last check, the "
            f"primal's objective is ${written(least)}$, and the dual's is ${written(greatest)}$.",
        ]


def _with(known: dict[Key, Linear], equations: list[Equation]) -> list[Equation]:
    """Put what is known into some equations, and keep those that still say something."""
    found = (
        Equation(source, substituted(left, known), substituted(right, known))
        for source, left, right in equations
    )
    return [each for each in found if each.row]


def _for(key: Key, equations: list[Equation]) -> Linear:
    """Solve the one equation that has this unknown."""
    row = next(each.row for each in equations if key in each.row)
    return combined((-1 / row[key], row), (1, {key: 1}))


def support_vectors(board: Board) -> str:
    """Say which points have a weight in f."""
    found = [i for i in range(board.n) if value_at(board.problem.dual_coef(i), board.values)]
    weight = board.dual_coef("i").strip("()") if board.is_tube else board.letter("alpha", "i")
    return f"The support vectors are the points whose ${weight}$ is not 0. " + (
        f"That will turn out to be {points(found)}." if found else "There will be none."
    )
