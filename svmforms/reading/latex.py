"""Write a cvxpy problem in LaTeX, in the notation of the blackboard.

Everything is read from the expressions themselves, so what is shown is what is solved.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import cvxpy as cp
import numpy as np
import scipy.sparse

from svmforms.reading.plaintext import GREEK

SUM, PRODUCT, POWER, ATOM = range(4)  # how tightly a piece binds
MOST_SHOWN = 8  # constraints, terms of a sum, or entries of a constant


class Piece(NamedTuple):
    """Some LaTeX, and how tightly it binds."""

    text: str
    binds: int = ATOM

    def at_least(self, binds: int) -> str:
        """Return the text, in parentheses if it binds less tightly than this."""
        return self.text if self.binds >= binds else f"({self.text})"


def problem_latex(problem: cp.Problem, known: Mapping[str, np.ndarray]) -> str:
    """Write a problem as an ``aligned`` block. `known` has X, y and any other named arrays."""
    writer = _Writer(known, problem)
    variables = sorted(problem.variables(), key=lambda v: {"beta0": 0, "beta": 1}.get(v.name(), 2))
    over = ", ".join(symbol(writer.name(variable)) for variable in variables[:MOST_SHOWN])
    sense = "max" if isinstance(problem.objective, cp.Maximize) else "min"
    rows = [rf"\{sense}_{{{over}}} \quad & {writer.write(problem.objective.expr).text}"]

    constraints = [*problem.constraints, *(c for variable in variables for c in variable.domain)]
    left_out = len(constraints) - 2 * MOST_SHOWN
    if left_out > 1:  # A loop over the rows. An edit comes last, and must still show.
        ends = constraints[:3], constraints[-MOST_SHOWN:]
        gap = rf"\text{{… and {len(constraints) - 3 - MOST_SHOWN} more …}}"
        lines = [*map(writer.constraint, ends[0]), gap, *map(writer.constraint, ends[1])]
    else:
        lines = [writer.constraint(constraint) for constraint in constraints]
    for position, line in enumerate(lines):
        rows.append((r"\text{subject to} \quad & " if position == 0 else "& ") + line)
    made = [symbol(name) for name in writer.known.keys() - known.keys()]
    if made:
        rows.append(r"\text{with data} \quad & " + ", ".join(sorted(made)[:MOST_SHOWN]))
    return aligned(" \\\\\n".join(rows))


def aligned(rows: str) -> str:
    """Wrap rows in an ``aligned`` block, unless they are an environment already."""
    rows = "\n".join(line.strip() for line in rows.strip().strip("$").strip().splitlines())
    return rows if rows.startswith(r"\begin") else f"\\begin{{aligned}}\n{rows}\n\\end{{aligned}}"


def symbol(name: str, index: str | None = None) -> str:
    r"""Write a name as mathematics: beta0 is ``\beta_{0}``."""
    stem, suffix = re.fullmatch(r"(.*?)(\d*|_star)", name, re.DOTALL).groups()  # type: ignore[union-attr]
    stem = "lambda" if stem == "lam" else stem
    if stem in GREEK:
        text = "\\" + stem
    elif re.fullmatch("[A-Za-z]", stem):
        text = stem
    else:
        text = rf"\mathrm{{{re.sub(r'[^A-Za-z0-9]+', '.', stem) or 'v'}}}"
    below = ",".join(part for part in (suffix if suffix.isdigit() else "", index) if part)
    return text + (f"_{{{below}}}" if below else "") + ("^*" if suffix == "_star" else "")


def number(value: float) -> Piece:
    """Write a number to six digits."""
    if value < 0:
        return Piece("-" + number(-value).text, SUM)
    if value == 0.5:
        return Piece(r"\tfrac{1}{2}", POWER)
    if np.isinf(value):
        return Piece(r"\infty")
    digits, _, exponent = f"{abs(value):.6g}".partition("e")
    return Piece(rf"{digits} \times 10^{{{int(exponent)}}}", PRODUCT) if exponent else Piece(digits)


class _Writer:
    """Writes an expression whole, or its entry at an index such as "i"."""

    def __init__(self, known: Mapping[str, np.ndarray], problem: cp.Problem) -> None:
        self.known = {name: _dense(array) for name, array in known.items()}
        self.X, self.y = known["X"], known["y"]
        self.ranges = {(self.X.shape[1],): ("j", "p"), (len(self.X),): ("i", "n")}
        self.unnamed = [v.id for v in problem.variables() if v.name() == f"var{v.id}"]

    def name(self, leaf: cp.Expression) -> str:
        """Return a variable's name. Those that have none are z1, z2 and so on."""
        return f"z{self.unnamed.index(leaf.id) + 1}" if leaf.id in self.unnamed else leaf.name()

    def constraint(self, constraint: cp.Constraint) -> str:
        kind = type(constraint).__name__
        index, last = self.ranges.get(constraint.shape, (None, None))
        if kind not in ("Equality", "Inequality"):
            return self._call(kind, constraint.args, None).text
        left, right = constraint.args
        relation = "=" if kind == "Equality" else r"\le"
        # cvxpy stores a >= b as b <= a. The side with more to it reads best on the left.
        if kind == "Inequality" and _weight(right) > _weight(left):
            left, right, relation = right, left, r"\ge"
        line = f"{self.write(left, index).text} {relation} {self.write(right, index).text}"
        return line + (rf", \quad {index} = 1, \dots, {last}" if index else "")

    def write(self, expr: cp.Expression, index: str | None = None) -> Piece:
        if expr.size == 1 and not (expr.ndim == 1 and index):
            index = None
        if isinstance(expr, cp.Variable) or (isinstance(expr, cp.Parameter) and expr.value is None):
            return Piece(symbol(self.name(expr), index), POWER if "_star" in expr.name() else ATOM)
        if not expr.variables() and expr.value is not None:
            return self._constant(expr.value, index)
        # cvxpy's class names vary by version: huber or HuberAtom, power or PowerApprox.
        kind = type(expr).__name__.removesuffix("Approx").removesuffix("Atom")
        piece = self._entrywise(kind, expr, index)
        if piece is not None:
            return piece
        whole = self._whole(kind, expr) or self._call(kind, expr.args, None, expr.get_data())
        return whole if index is None or expr.size == 1 else Piece(f"({whole.text})_{{{index}}}")

    def _entrywise(self, kind: str, expr: Any, index: str | None) -> Piece | None:
        """Write the operations through which an index passes."""

        def part(position: int = 0) -> Piece:
            return self.write(expr.args[position], index)

        match kind:
            case "Promote" | "broadcast_to" | "psd_wrap" | "nonneg_wrap":
                return part()
            case "AddExpression":
                shown = range(min(len(expr.args), MOST_SHOWN))
                text = " + ".join(part(k).text for k in shown).replace("+ -", "- ")
                return Piece(text + (r" + \dots" if len(expr.args) > len(shown) else ""), SUM)
            case "NegExpression":
                return Piece("-" + part().at_least(PRODUCT), SUM)
            case "multiply":
                first, second = (0, 1) if expr.args[1].variables() else (1, 0)
                both_vary = index is None and not any(map(_is_one_number, expr.args))
                return _product(part(first), part(second), r" \circ " if both_vary else None)
            case "DivExpression" if not expr.args[1].variables():
                return _product(Piece(rf"\tfrac{{1}}{{{part(1).text}}}", POWER), part())
            case "maximum" if len(expr.args) == 2 and part(1).text == "0":
                return Piece(f"[{part().text}]_+", POWER)
            case "abs":
                return Piece(f"|{part().text}|")
            case "Power" | "power":
                exponent = expr.p.value if hasattr(expr.p, "value") else expr.p
                return Piece(f"{part().at_least(ATOM)}^{{{float(exponent):g}}}", POWER)
            case "logistic":
                return Piece(rf"\log(1 + \exp({part().text}))", POWER)
            case "exp" | "log" | "maximum" | "minimum" | "huber" | "Huber":
                return self._call(kind.removesuffix("imum"), expr.args, index, expr.get_data())
            case "MulExpression" if index and expr.args[0].ndim == 2 and expr.args[1].ndim == 1:
                row = self._row(expr.args[0], index)
                return row and _inner(row, self.write(expr.args[1]))
        return None

    def _whole(self, kind: str, expr: Any) -> Piece | None:
        """Write the operations that take in a whole vector."""
        if getattr(expr, "axis", None) is not None and expr.args[0].ndim > 1:
            return None
        first = self.write(expr.args[0]) if kind != "Sum" else Piece("")
        match kind:
            case "Sum" if expr.args[0].shape in self.ranges:
                index, last = self.ranges[expr.args[0].shape]
                term = self.write(expr.args[0], index).at_least(PRODUCT)
                return Piece(rf"\sum_{{{index}=1}}^{{{last}}} {term}", PRODUCT)
            case "Pnorm" | "norm1" | "norm_inf":
                p = {"norm1": "1", "norm_inf": r"\infty"}.get(kind) or f"{float(expr.p):g}"
                return Piece(rf"\|{first.text}\|" + ("" if p == "2" else f"_{{{p}}}"))
            case "quad_over_lin":
                square, below = rf"\|{first.text}\|^2", self.write(expr.args[1]).text
                return Piece(square if below == "1" else rf"\frac{{{square}}}{{{below}}}", POWER)
            case "QuadForm":
                return _product(_inner(first, self.write(expr.args[1])), first)
            case "MulExpression":
                second = self.write(expr.args[1])
                return _inner(first, second) if expr.args[0].ndim == 1 else _product(first, second)
            case "transpose":
                return Piece(rf"{first.at_least(ATOM)}^\top", POWER)
            case "index" | "special_index" if expr.args[0].ndim == 1:
                # The blackboard counts from 1, which leaves β₀ to the intercept.
                places = np.ravel(np.arange(1, expr.args[0].size + 1)[expr.key])
                if len(places) == 1:
                    return self.write(expr.args[0], str(places[0]))
                return Piece(f"{{{first.at_least(ATOM)}}}_{{{_some(places)}}}")
            case "index" | "special_index":
                return Piece(rf"{first.at_least(ATOM)}[{_escape(str(expr).rpartition('[')[2])}")
        return None

    def _call(self, name: str, args: list[Any], index: str | None, data: Any = None) -> Piece:
        parts = [self.write(arg, index).text for arg in args]
        for extra in data or []:
            extra = getattr(extra, "value", extra)
            if np.ndim(extra) == 0 and np.issubdtype(np.asarray(extra).dtype, np.number):
                parts.append(number(float(extra)).text)
        return Piece(rf"\operatorname{{{_escape(name.lower())}}}({', '.join(parts)})")

    def _row(self, matrix: cp.Expression, index: str) -> Piece | None:
        """Write one row of a matrix, if it is X or the rows of X times their labels."""
        if matrix.variables() or matrix.shape != self.X.shape:
            return None
        value = _dense(matrix.value)
        if np.array_equal(value, self.X):
            return Piece(symbol("x", index))
        if np.array_equal(value, self.y[:, None] * self.X):
            return Piece(f"{symbol('y', index)} {symbol('x', index)}")
        return None

    def _constant(self, value: Any, index: str | None) -> Piece:
        value = _dense(value)
        if value.size == 1 or (value.ndim == 1 and index and np.ptp(value) == 0):
            return number(float(value.flat[0]))
        for name, array in self.known.items():
            forms = ("{}", array, ATOM), ("-{}", -array, SUM), (r"{}^\top", array.T, POWER)
            for text, candidate, binds in forms:
                if np.array_equal(value, candidate):
                    return Piece(text.format(symbol(name, index)), binds)
        if value.shape == self.X.shape[1:] and index is None and (value == self.X).all(1).any():
            return Piece(symbol("x", str(np.argmax((value == self.X).all(1)) + 1)))
        if value.ndim == 1 and np.ptp(value) == 0:
            return _product(number(value[0]), Piece(r"\mathbf{1}"))
        if value.ndim == 1 and len(value) <= MOST_SHOWN:
            entries = ", ".join(number(entry).text for entry in value)
            return Piece(f"({entries})" + (f"_{{{index}}}" if index else ""))
        name = f"{'c' if value.ndim == 1 else 'A'}{sum(k[-1].isdigit() for k in self.known) + 1}"
        self.known[name] = value
        return Piece(symbol(name, index))


def _product(left: Piece, right: Piece, between: str | None = None) -> Piece:
    if left.text.startswith("-") and not re.search(" [+-] ", left.text):
        unsigned = _product(Piece(left.text[1:], PRODUCT), right, between)
        return Piece("-" + unsigned.at_least(PRODUCT), SUM)
    if left.text == "1":
        return right
    second = right.at_least(PRODUCT)
    between = between or (r" \cdot " if re.match(r"\d|\\tfrac", second) else r"\, ")
    # A sum on the left would seem to run on over the right factor.
    first = f"({left.text})" if r"\sum" in left.text else left.at_least(PRODUCT)
    return Piece(first + between + second, SUM if "circ" in between else PRODUCT)


def _inner(left: Piece, right: Piece) -> Piece:
    return Piece(rf"{left.at_least(ATOM)}^\top {right.at_least(POWER)}", PRODUCT)


def _weight(expr: cp.Expression) -> tuple[bool, bool, int]:
    variables = expr.variables()
    has_beta = any(variable.name() == "beta" for variable in variables)
    return has_beta, bool(variables), sum(variable.size for variable in variables)


def _is_one_number(expr: cp.Expression) -> bool:
    return expr.size == 1 or type(expr).__name__ == "Promote"


def _dense(value: Any) -> np.ndarray:
    return np.asarray(value.toarray() if scipy.sparse.issparse(value) else value, dtype=float)


def _some(places: np.ndarray) -> str:
    shown = places if len(places) <= MOST_SHOWN else [*places[:3], r"\dots", places[-1]]
    return ", ".join(map(str, shown))


def _escape(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9:,\] ]", "-", text)
