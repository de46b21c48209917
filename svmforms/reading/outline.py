"""A problem in the few parts that the rest of the package reads.

Each curved or kinked expression gets a *hidden* variable that stands for its value. What is left
is a linear objective, affine rows that are 0 or more, and a list of the curved terms. The hidden
variable t of max(a, b) has the rows t ≥ a and t ≥ b, so ``cp.pos`` looks just like a slack.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import cvxpy as cp
import numpy as np
import scipy.sparse
import scipy.sparse as sp

from svmforms.errors import InputError
from svmforms.inputs.arrays import Indices, Mask, Vector
from svmforms.inputs.gram_matrix import GramProducts, Unbuilt
from svmforms.inputs.sparse import SparseRows
from svmforms.reading import atoms
from svmforms.reading.affine import Affine, Unreadable, added, require_room, stacked

#: The terms whose value and gradient are worked out here, with no help from cvxpy.
SQUARES = ("square", "sum_squares", "quad_form")
PLAIN_TERMS = ("abs", "length", *SQUARES)

#: An atom such as log has no gradient at the edge of its domain, so it is taken this far inside.
INSIDE = 1e-100


@dataclass(frozen=True, eq=False)
class Rows:
    """Affine rows that are 0 or more, or exactly 0. The Lagrangian has −multiplier · row."""

    affine: Affine
    first: int  # the number of its first row, among all the rows of the outline
    is_equality: bool
    constraint: cp.Constraint | None  # None for a hidden variable's rows, or for nonneg=True
    defines: range | None = None  # the variable v, where these rows say v == ...

    @property
    def numbers(self) -> slice:
        """Where these rows are among all the rows."""
        return slice(self.first, self.first + self.affine.height)

    @cached_property
    def is_bound(self) -> bool:
        """Whether each row bounds a single entry of x."""
        return self.affine.is_one_entry and bool(self.affine.weights.all())

    @property
    def bounds(self) -> Bounds:
        """What the rows ask of those entries, where `is_bound` holds."""
        affine, weight = self.affine, self.affine.weights[:, 0]
        numbers, limit = np.arange(self.first, self.numbers.stop), -affine.constant / weight + 0.0
        is_equality = np.full(affine.height, self.is_equality)
        return Bounds(numbers, affine.columns[:, 0], weight, limit, is_equality)

    @property
    def coefficient_of_the_defined(self) -> float:
        """The rows of ``a == b`` are b − a, so this is −1 or 1."""
        assert self.defines is not None
        return float(self.affine.weights[0] @ (self.affine.columns[0] == self.defines.start))


@dataclass(frozen=True, eq=False)
class Term:
    """A curved expression, whose value is x[columns]."""

    kind: str  # one of PLAIN_TERMS, "largest", or whatever `atoms.kind` calls it
    columns: Indices
    arguments: list[Affine]
    node: Any
    matrix: Any = None  # of a quadratic form
    first_row: int = 0  # of the rows t ≥ piece, if it is the largest of some pieces

    @property
    def rows(self) -> slice:
        """Where those rows are among all the rows."""
        return slice(self.first_row, self.first_row + sum(each.height for each in self.arguments))

    def value(self, x: Vector) -> Vector:
        """Evaluate it."""
        values = [argument.at(x) for argument in self.arguments]
        match self.kind:
            case "abs":
                return np.abs(values[0])
            case "square":
                return values[0] ** 2
            case "sum_squares":
                return np.array([values[0] @ values[0]])
            case "length":
                return np.array([np.linalg.norm(values[0])])
            case "quad_form":
                return np.array([values[0] @ (self.matrix @ values[0])])
            case "largest":
                return np.max(values, axis=0).reshape(len(self.columns), -1).max(axis=1)
        if len(self.columns) == 0:  # It is a cone.
            return np.zeros(0)
        pairs = zip(values, self.node.args, strict=True)
        return np.ravel(self.node.numeric([value.reshape(old.shape) for value, old in pairs]))

    def jacobian(self, x: Vector, sizes: Vector | None = None) -> sp.csr_array:
        """Return the gradient of each entry along the rows of the arguments. At a kink, any one.

        Given the `sizes` of a plain term's argument, return the size of that gradient's terms.
        """
        if self.kind not in PLAIN_TERMS:
            return atoms.jacobian(self.atom(x))
        value = self.arguments[0].at(x) if sizes is None else sizes
        match self.kind:
            case "abs":
                slopes = np.sign(value)
            case "length":
                slopes = value / (x[self.columns[0]] or 1.0)
            case "quad_form" if sizes is None:
                slopes = 2 * (self.matrix @ value)
            case "quad_form" if isinstance(self.matrix, np.ndarray):
                lengths = np.sqrt(np.abs(self.matrix.diagonal()))  # which bound each entry
                slopes = 2 * lengths * (lengths @ sizes)
            case "quad_form":
                slopes = 2 * (abs(self.matrix) @ sizes)
            case _:
                slopes = 2 * value
        starts = np.arange(0, len(value) + 1, len(value) // len(self.columns))
        return sp.csr_array((slopes, np.arange(len(value)), starts))

    def atom(self, x: Vector) -> Any:
        """Return a copy of a rare term's atom, on variables of its own that hold its arguments."""
        arguments: list[Any] = []
        for old, rows in zip(atoms.arguments_of(self.node), self.arguments, strict=True):
            value = rows.at(x).reshape(old.shape)
            arguments.append(cp.Constant(value) if rows.is_numbers else cp.Variable(old.shape))
            if not rows.is_numbers:
                arguments[-1].save_value(value)
        atom = self.node.copy(arguments)
        for k in atoms.kept_above_zero(atom):
            arguments[k].save_value(np.maximum(np.asarray(arguments[k].value), INSIDE))
        return atom


class Bounds(NamedTuple):
    """The rows that have one entry of x in them: weight · (x[column] − limit) ≥ 0, or = 0."""

    row: Indices
    column: Indices
    weight: Vector
    limit: Vector
    is_equality: Mask


@dataclass(eq=False)
class Outline:
    """Minimise `objective`, subject to `rows`, where each of `terms` defines a part of x."""

    problem: cp.Problem
    variables: list[cp.Variable] = field(default_factory=list)
    places: list[range] = field(default_factory=list)  # of each variable, in x
    size: int = 0  # of x
    objective: Affine = field(default_factory=lambda: Affine.of_numbers(0.0))
    rows: list[Rows] = field(default_factory=list)
    terms: list[Term] = field(default_factory=list)
    vectors: list[Vector] = field(default_factory=list)  # the constant ones, as they were passed
    is_substituted: bool = False  # whether defined variables have given way to their definitions

    @property
    def sense(self) -> float:
        """−1 if the problem maximises, and otherwise 1."""
        return -1.0 if isinstance(self.problem.objective, cp.Maximize) else 1.0

    @property
    def height(self) -> int:
        """The number of rows."""
        return self.rows[-1].numbers.stop if self.rows else 0

    @property
    def curves(self) -> list[Term]:
        """The terms that `rows` does not spell out."""
        return [term for term in self.terms if term.kind != "largest"]

    @cached_property
    def costs(self) -> Vector:
        """The objective's coefficient on each entry of x."""
        return self.objective.gradient(1.0, self.size)

    @property
    def bounds(self) -> Bounds:
        """Every row that bounds a single entry of x."""
        none = (np.zeros(0, np.intp),) * 2 + (np.zeros(0),) * 2 + (np.zeros(0, bool),)
        parts = [rows.bounds for rows in self.rows if rows.is_bound]
        return Bounds(*map(np.concatenate, zip(none, *parts, strict=True)))

    @cached_property
    def box(self) -> tuple[Vector, Vector]:
        """The least and the greatest value that the bounds allow each entry of x."""
        low, high = np.full(self.size, -np.inf), np.full(self.size, np.inf)
        for _, column, weight, limit, is_equality in (r.bounds for r in self.rows if r.is_bound):
            np.maximum.at(low, column, np.where((weight > 0) | is_equality, limit, -np.inf))
            np.minimum.at(high, column, np.where((weight < 0) | is_equality, limit, np.inf))
        return low, high

    def point(self, values: list[Any]) -> Vector:
        """Return the x at which the variables have these values, with its hidden part unknown."""
        x = np.full(self.size, np.nan)
        for place, value in zip(self.places, values, strict=True):
            x[place.start : place.stop] = np.ravel(value)
        return x

    def with_definitions(self, x: Vector) -> Vector:
        """Work out the defined variables that are NaN in x. Any other NaN becomes 0."""
        known = np.where(np.isnan(x), 0.0, x)
        for rows in self.rows:
            if rows.defines and np.isnan(x[rows.defines.start]):
                known[rows.defines] = -rows.affine.at(known) / rows.coefficient_of_the_defined
        return known

    def completed(self, x: Vector) -> Vector:
        """Work out the defined and the hidden variables that are NaN in x."""
        unknown, x = np.isnan(x), self.with_definitions(x)
        for term in self.terms:
            if unknown[term.columns].any():
                x[term.columns] = term.value(x)
        return x

    def with_hidden_part(self, entries: Vector) -> Vector:
        """Return the x that begins with these entries, with each atom just inside its domain."""
        x = np.pad(entries, (0, self.size - len(entries)))
        for term in self.terms:
            is_rare = term.kind not in (*PLAIN_TERMS, "largest") and len(term.columns)
            x[term.columns] = np.ravel(term.atom(x).value) if is_rare else term.value(x)
        return x

    def gradient_of_the_squares(self, x: Vector) -> Vector:
        """Return the gradient of the objective's squares."""
        gradient = np.zeros(self.size)
        for term in self.curves:
            if term.kind in SQUARES:
                along = self.costs[term.columns] @ term.jacobian(x)
                gradient += term.arguments[0].gradient(along, self.size)
        return gradient

    def at(self, values: list[Any]) -> Vector:
        """Return the whole x at which the variables have these values."""
        with np.errstate(invalid="ignore", divide="ignore"):  # A term z²/w may be 0/0.
            return self.completed(self.point(values))

    def values(self, x: Vector) -> list[Vector]:
        """Return the value of each variable, in its own shape."""
        return [
            x[place.start : place.stop].reshape(variable.shape) + 0.0
            for variable, place in zip(self.variables, self.places, strict=True)
        ]

    def expression(self, affine: Affine) -> cp.Expression:
        """Write rows that have no hidden entry of x in cvxpy, on the problem's own variables."""
        row, column, weight = affine.entries()
        matrix = np.zeros((affine.height, self.size))
        np.add.at(matrix, (row, column), weight)
        total: cp.Expression = cp.Constant(affine.constant)
        for variable, place in zip(self.variables, self.places, strict=True):
            if matrix[:, place].any():
                total = total + matrix[:, place] @ cp.vec(variable, order="C")
        return total

    def multipliers(self) -> Vector:
        """Return the multiplier that the problem holds for each row. A hidden row gets 0."""
        multipliers = np.zeros(self.height)
        for rows in self.rows:
            if rows.constraint is not None and rows.constraint.dual_value is not None:
                multipliers[rows.numbers] = np.ravel(rows.constraint.dual_value)
        return multipliers

    def duals(self, multipliers: Vector) -> list[Vector]:
        """Gather a multiplier for each row into one array for each constraint, as cvxpy has it."""
        totals = {each.id: np.zeros(each.shape) for each in self.problem.constraints}
        for rows in self.rows:
            if rows.constraint is not None:
                own = multipliers[rows.numbers].reshape(rows.constraint.size, -1).sum(axis=1)
                totals[rows.constraint.id] += own.reshape(rows.constraint.shape)
        return [totals[each.id] for each in self.problem.constraints]


# Walk a problem's expression tree once, and write down its outline.


def outline_of(problem: cp.Problem, substitute: bool = False) -> Outline:
    """Return a problem's outline.

    With `substitute`, a variable that is defined by ``v == A @ z`` gives way to its definition.
    The rows and the entries of x are numbered alike either way.
    """
    return Walk(problem, substitute).whole()


class Walk:
    """Turns each expression into numbers, if it has no variable, or else into affine rows."""

    def __init__(self, problem: cp.Problem, substitute: bool) -> None:
        self.outline = Outline(problem, problem.variables(), is_substituted=substitute)
        self.places: dict[int, range] = {}
        for variable in self.outline.variables:
            if variable.is_complex():
                raise Unreadable("it has a complex variable")
            start, self.outline.size = self.outline.size, self.outline.size + variable.size
            self.places[variable.id] = range(start, self.outline.size)
        self.outline.places = list(self.places.values())
        self.definitions = _definitions(problem)
        self.replaced = {v.id: value for v, value in self.definitions.values() if substitute}
        self.seen: dict[int, Any] = {}
        self.norms: dict[tuple[str, bytes], Affine] = {}

    def whole(self) -> Outline:
        """Walk the objective, the constraints and the variables' own bounds."""
        outline, problem = self.outline, self.outline.problem
        objective = self.affine(problem.objective.args[0])
        outline.objective = objective if outline.sense > 0 else objective.times(-1.0)
        for constraint in problem.constraints:
            self.constrain(constraint)
        for variable in outline.variables:
            self.bound(variable)
        return outline

    def constrain(self, constraint: cp.Constraint) -> None:
        """Write down a constraint's rows."""
        relation, arguments, shape = atoms.kind(constraint), constraint.args, constraint.shape
        if relation not in ("at_most", "equal"):
            self.term(relation, constraint, 0, [self.affine(each) for each in arguments])
            return
        left, right = arguments
        defined = self.definitions.get(constraint.id)
        if relation == "equal":
            greater, lesser = self.affine(right), [self.affine(left)]
        else:
            greater, lesser = self.sides(left, right)
        if constraint.size == 1:  # A bound on the largest entry is a bound on each.
            shape = (max(greater.height, lesser[0].height),)
        for piece in lesser:
            parts = (
                _spread(greater, right.shape, shape),
                _spread(piece, left.shape, shape).times(-1.0),
            )
            rows = added(parts).as_bounds()
            place = self.places[defined[0].id] if defined else None
            if defined and self.replaced:
                rows = Affine.of_numbers(np.zeros(rows.height))
            self.add_rows(rows, relation == "equal", constraint, place)

    def bound(self, variable: cp.Variable) -> None:
        """Write down what the variable's own attributes, such as nonneg=True, ask of it."""
        for constraint in variable.domain:
            first = len(self.outline.rows)
            self.constrain(constraint)
            self.outline.rows[first:] = [
                Rows(rows.affine, rows.first, rows.is_equality, None)
                for rows in self.outline.rows[first:]
            ]
        for attribute in atoms.other_attributes(variable):
            self.term(attribute, variable, 0, [self.affine(variable)])

    def affine(self, node: Any) -> Affine:
        """Return an expression's rows, even if they are only numbers."""
        value = self.read(node)
        return value if isinstance(value, Affine) else Affine.of_numbers(_dense(value))

    def addend(self, node: Any, whole: Any) -> Affine:
        """Return the rows of one term of a sum."""
        return self.affine(node)

    def read(self, node: Any) -> Any:
        """Return an expression's rows, or its numbers. Each expression is read once."""
        if id(node) not in self.seen:
            # Keeping the node keeps its id from passing to another.
            self.seen[id(node)] = node, self._read(node)
        return self.seen[id(node)][1]

    def pieces(self, node: Any) -> list[Affine]:
        """Return affine rows whose largest, entry by entry, is this expression."""
        kind, shape = atoms.kind(node), node.shape
        if not _is_kinked(node):
            return [self.affine(node)]
        if kind == "abs":
            inside = self.affine(node.args[0])
            return [inside, inside.times(-1.0)]
        if kind in ("maximum", "add"):
            parts = [[_spread(p, arg.shape, shape) for p in self.pieces(arg)] for arg in node.args]
            if kind == "maximum":
                return [piece for part in parts for piece in part]
            # One kinked part can take the others into each of its pieces. Any more cannot.
            kinked = max(parts, key=len)
            others = [self._largest(part, node.size) for part in parts if part is not kinked]
            return [added([piece, *others]) for piece in kinked]
        # An index, or a factor above 0, can go inside the max.
        position = [_is_kinked(each) for each in node.args].index(True)
        values = [None if k == position else self.read(arg) for k, arg in enumerate(node.args)]
        factors = [value for value in values if value is not None]
        is_divisor = kind == "divide" and position == 1
        if is_divisor or any(isinstance(f, Affine) or (_dense(f) <= 0).any() for f in factors):
            return [self.affine(node)]
        applied = [
            self._linear(kind, node, [piece if value is None else value for value in values])
            for piece in self.pieces(node.args[position])
        ]
        return [piece for piece in applied if piece is not None]

    def sides(self, left: Any, right: Any) -> tuple[Affine, list[Affine]]:
        """Return the greater side of an inequality, and each piece of the lesser.

        Between two numbers, a max on the left or a min on the right is taken apart into entries.
        """
        if left.size == right.size == 1:
            if atoms.kind(left) == "max":
                return self.affine(right), self.pieces(left.args[0])
            if atoms.kind(left) == "norm_inf":
                return self.affine(right), [self.affine(left.args[0]).times(k) for k in (1.0, -1.0)]
            if atoms.kind(right) == "min":
                return self.affine(right.args[0]), self.pieces(left)
        return self.affine(right), self.pieces(left)

    def _read(self, node: Any) -> Any:
        kind = atoms.kind(node)
        if node.size == 0:  # as w[2:] is on two features
            return np.zeros(node.shape)
        if kind == "variable":
            if node.id in self.replaced:
                return self.affine(self.replaced[node.id])
            place = self.places[node.id]
            return Affine.of_columns(np.arange(place.start, place.stop))
        if kind in ("constant", "parameter"):
            return self._leaf(node)
        if kind == "maximum" and atoms.has_variables(node):
            return self._largest(self.pieces(node), node.size)
        is_square = kind == "power" and atoms.exponent(node) == 2
        if is_square and _is_length(node.args[0]) and node.variables():
            return self.term("sum_squares", node, 1, [self.affine(node.args[0].args[0])])

        values = [self.read(each) for each in node.args]
        if kind == "broadcast" and not isinstance(values[0], Affine):
            return np.full(node.shape, _dense(values[0]), float)
        if not any(isinstance(value, Affine) for value in values):
            return values[0] if kind == "wrap" else node.numeric([_dense(v) for v in values])
        linear = self._linear(kind, node, values)
        return self.curved(kind, node) if linear is None else linear

    def _leaf(self, node: Any) -> Any:
        if isinstance(node, Unbuilt):
            return node.products
        value = node.value
        if value is None:
            raise InputError(atoms.lacks_a_value(node))
        if np.iscomplexobj(value):
            raise Unreadable("it has complex numbers")
        if node.ndim == 1:
            self.outline.vectors.append(value)
        return value

    def _linear(self, kind: str, node: Any, values: list[Any]) -> Affine | None:
        """Apply an operation that keeps rows affine. Return None for any other."""
        args, shape = node.args, node.shape
        varies = [isinstance(value, Affine) for value in values]
        if kind == "add":
            return added([_spread(self.addend(each, node), each.shape, shape) for each in args])
        if kind == "negate":
            return values[0].times(-1.0)
        if kind == "broadcast":
            return _spread(values[0], args[0].shape, shape)
        if kind in ("multiply", "divide") and not varies[1 if kind == "divide" else varies[0]]:
            k = varies.index(True)
            numbers = _dense(values[1 - k])
            if numbers.size > 1 and numbers.shape != shape:
                numbers = np.broadcast_to(numbers, shape)
            numbers = numbers.ravel()
            factor = numbers if kind == "multiply" else 1 / numbers
            return _spread(values[k], args[k].shape, shape).times(factor)
        if kind == "matmul" and not all(varies) and max(each.ndim for each in args) <= 2:
            return _product(values, args[0].shape, args[1].shape)
        if kind == "sum":
            return values[0].total() if node.size == 1 else _sum_along(values[0], node)
        if kind in atoms.REARRANGING:
            # The operation moves the rows' numbers just as it moves the rows.
            ends = np.cumsum([each.size for each in args])
            numbers = [
                np.arange(end - each.size, end).reshape(each.shape)
                for each, end in zip(args, ends, strict=True)
            ]
            order = np.ravel(node.numeric(numbers)).astype(np.intp)
            rows = stacked(
                [v if isinstance(v, Affine) else Affine.of_numbers(_dense(v)) for v in values]
            )
            return rows if np.array_equal(order, np.arange(rows.height)) else rows.take(order)
        return None

    def curved(self, kind: str, node: Any) -> Affine:
        """Give a kinked or curved expression its hidden variable."""
        first, is_whole = self.affine(node.args[0]), node.size == 1
        if _is_length(node) and not (kind == "norm1" and first.is_one_entry):
            return self.term("length", node, 1, [first])
        if kind == "abs" or (kind == "norm1" and is_whole):
            if first.is_one_entry and not first.constant.any():
                sizes = self.term("abs", node, first.height, [first])
            else:
                sizes = self._largest([first, first.times(-1.0)], first.height)
            return sizes if kind == "abs" else sizes.total()
        if kind == "minimum":
            pieces = [_spread(self.affine(a), a.shape, node.shape).times(-1.0) for a in node.args]
            return self._largest(pieces, node.size).times(-1.0)
        if kind in ("max", "min", "norm_inf") and is_whole:
            signs = {"max": [1.0], "min": [-1.0], "norm_inf": [1.0, -1.0]}[kind]
            return self._largest([first.times(sign) for sign in signs], 1).times(signs[0])
        if kind == "max" and node.args[0].ndim == 2 and node.axis in (0, 1):
            lines = np.arange(first.height).reshape(node.args[0].shape)
            return self._largest(list(map(first.take, lines.T if node.axis else lines)), node.size)
        if kind == "power" and atoms.exponent(node) == 2:
            return self.term("square", node, node.size, [first])
        if kind in ("sum_squares", "quad_form") and is_whole:
            second = self.read(node.args[1])
            if kind == "quad_form":
                return self.term(kind, node, 1, [first], _dense(second, or_unbuilt=True))
            if not isinstance(second, Affine):
                return self.term(kind, node, 1, [first]).times(1 / np.ravel(second))
        rare = f"other {kind}" if kind == "sum_squares" else kind
        return self.term(rare, node, node.size, [self.affine(each) for each in node.args])

    def _largest(self, pieces: list[Affine], size: int) -> Affine:
        """Return a hidden variable t of this size, with the rows t ≥ piece."""
        if len(pieces) == 1 and pieces[0].height == size:
            return pieces[0]
        hidden = self.term("largest", None, size, pieces)
        for piece in pieces:
            self.add_rows(added([_spread(hidden, (size,), (piece.height,)), piece.times(-1.0)]))
        return hidden

    def term(
        self, kind: str, node: Any, size: int, arguments: list[Affine], matrix: Any = None
    ) -> Affine:
        """Record a curved term, and return its hidden variable."""
        first = arguments[0]
        if kind not in ("length", "abs") or first.blocks:
            return self._new_term(kind, node, size, arguments, matrix)
        # A loop over the rows writes the ‖β‖ of 1 + r‖β‖ anew for each, yet it is one number.
        key = kind, first.constant.tobytes() + first.columns.tobytes() + first.weights.tobytes()
        if key not in self.norms:
            self.norms[key] = self._new_term(kind, node, size, arguments, matrix)
        return self.norms[key]

    def _new_term(
        self, kind: str, node: Any, size: int, arguments: list[Affine], matrix: Any
    ) -> Affine:
        columns = np.arange(self.outline.size, self.outline.size + size)
        self.outline.size += size
        self.outline.terms.append(Term(kind, columns, arguments, node, matrix, self.outline.height))
        return Affine.of_columns(columns)

    def add_rows(
        self,
        affine: Affine,
        is_equality: bool = False,
        constraint: cp.Constraint | None = None,
        defines: range | None = None,
    ) -> None:
        """Record rows that are 0 or more, or exactly 0."""
        rows = Rows(affine, self.outline.height, is_equality, constraint, defines)
        self.outline.rows.append(rows)


def _definitions(problem: cp.Problem) -> dict[int, tuple[cp.Variable, cp.Expression]]:
    """Find the constraints ``v == A @ z``, by their ids. No definition may lean on another."""
    found: dict[int, tuple[cp.Variable, cp.Expression]] = {}
    defined: set[int] = set()
    used: set[int] = set()
    for constraint in problem.constraints:
        if atoms.kind(constraint) != "equal":
            continue
        for variable, value in constraint.args, constraint.args[::-1]:
            if not isinstance(variable, cp.Variable) or variable.shape != value.shape:
                continue
            inside = {each.id for each in value.variables()}
            has_product = any(atoms.kind(each) == "matmul" for each in atoms.nodes_within(value))
            is_new = variable.id not in defined | used | inside and not inside & defined
            if inside and has_product and is_new and value.is_affine():
                found[constraint.id] = variable, value
                defined.add(variable.id)
                used |= inside
    return found


def _is_kinked(node: Any) -> bool:
    """Say whether an expression is |a| or max(a, b), but for sums, multiples and indices."""
    kind = atoms.kind(node)
    if kind in ("add", "multiply", "divide", "index"):
        return any(map(_is_kinked, node.args))
    return kind in ("abs", "maximum") and atoms.has_variables(node)


def _is_length(node: Any) -> bool:
    if atoms.kind(node) == "norm1":  # cvxpy's word for any norm of one number
        return node.args[0].size == 1
    return atoms.kind(node) == "norm" and node.size == 1 and atoms.exponent(node) == 2


def _spread(rows: Affine, shape: tuple[int, ...], wider: tuple[int, ...]) -> Affine:
    """Broadcast rows, as numpy would."""
    size = math.prod(wider)
    if rows.height == size:
        return rows
    require_room(size * (rows.columns.shape[1] + sum(len(b.columns) for b in rows.blocks)))
    if rows.height == 1 and not rows.blocks:
        columns, weights = rows.columns.repeat(size, axis=0), rows.weights.repeat(size, axis=0)
        return Affine(rows.constant.repeat(size), columns, weights)
    shape = () if rows.height == 1 else shape
    return rows.take(np.broadcast_to(np.arange(rows.height).reshape(shape), wider).ravel())


def _product(values: list[Any], left: tuple[int, ...], right: tuple[int, ...]) -> Affine:
    """Multiply two matrices or vectors, one of which is made of numbers."""
    inner = left[-1]
    if isinstance(values[1], Affine):
        matrix, rows = _dense(values[0], or_unbuilt=True), values[1]
        matrix = matrix[None] if len(left) == 1 else matrix
        lines = np.arange(rows.height).reshape(inner, -1).T
    else:
        matrix, rows = _dense(values[1], or_unbuilt=True), values[0]
        matrix = matrix[None] if len(right) == 1 else matrix.T
        lines = np.arange(rows.height).reshape(-1, inner)
    if len(lines) == 1:
        return rows.after(matrix)
    result = stacked([rows.take(line).after(matrix) for line in lines])
    by_line: Indices = np.arange(result.height).reshape(len(lines), -1)
    return result.take(by_line.T.ravel()) if isinstance(values[1], Affine) else result


def _sum_along(rows: Affine, node: Any) -> Affine:
    """Sum a table along some of its axes."""
    axes = np.atleast_1d(node.axis).tolist()
    numbers = np.arange(rows.height).reshape(node.args[0].shape)
    groups = np.moveaxis(numbers, axes, range(-len(axes), 0)).ravel()
    constant, columns, weights, _ = rows.written_out().take(groups)
    return Affine(
        constant.reshape(node.size, -1).sum(axis=1),
        columns.reshape(node.size, -1),
        weights.reshape(node.size, -1),
    )


def _dense(value: Any, or_unbuilt: bool = False) -> Any:
    if not isinstance(value, np.ndarray) and scipy.sparse.issparse(value):
        require_room(math.prod(value.shape))
        return value.toarray()
    if or_unbuilt and isinstance(value, SparseRows):
        return value
    if not isinstance(value, GramProducts):
        return np.asarray(value, dtype=float)
    if not or_unbuilt:
        raise Unreadable("it needs the entries of a Gram matrix that has not been built")
    return value
