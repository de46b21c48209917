"""A primal in a few named vectors, with a name for each multiplier."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import cvxpy as cp
import numpy as np
import scipy.sparse as sp

from svmforms.errors import InputError
from svmforms.inputs.arrays import ROUNDING, Indices, Matrix, Vector
from svmforms.reading.affine import Unreadable
from svmforms.reading.comparisons import Comparisons, Points, guesses
from svmforms.reading.duality.linear import Linear
from svmforms.reading.duality.table import (
    AT_LEAST,
    ENTRYWISE,
    EQUAL,
    Table,
    column_groups,
    outline_for_the_dual,
    row_groups,
    stem_of,
    table_of,
)
from svmforms.reading.form import Reading
from svmforms.reading.notation.symbols import letters_in, symbol
from svmforms.reading.outline import Outline, Rows
from svmforms.reading.primal import Primal

#: Where only the sum of its values matters, an entrywise term is one of these.
TOTALS = {"square": "sum_squares", "abs": "norm1"}


@dataclass(frozen=True, eq=False)
class Group:
    """Rows that share a vector of multipliers: a constraint, or the argument of a curved term."""

    multiplier: str
    kind: str  # AT_LEAST or EQUAL to 0, or the kind of term
    rows: Linear
    threshold: float = 0.0  # of a Huber function
    #: In rows about the points, entry (i, k) is the coefficient of f(xᵢ) in row k.
    on_f: sp.csr_array | None = None
    #: For a constraint, which of the outline's rows these are, and −1 if they were turned round.
    numbers: Indices | None = None
    turn: float = 1.0

    @property
    def is_constraint(self) -> bool:
        """Whether it is no curved term."""
        return self.kind in (AT_LEAST, EQUAL)

    @property
    def sign(self) -> float:
        """The Lagrangian has sign · multiplier @ rows."""
        return -1.0 if self.is_constraint else 1.0

    @property
    def value(self) -> str:
        """The name under which a curved term's value appears in the other rows."""
        return f"value of {self.multiplier}"

    def term_of(self, argument: cp.Expression) -> cp.Expression:
        """Apply a curved term to an argument."""
        match self.kind:
            case "sum_squares":
                return cp.sum_squares(argument) if argument.ndim else cp.square(argument)
            case "length":
                return cp.norm(argument)
            case "huber":
                return cp.huber(argument, self.threshold)
        return getattr(cp, self.kind)(argument)


@dataclass(frozen=True, eq=False)
class Statement:
    """Minimise `objective`, subject to the constraints among `groups`."""

    outline: Outline
    X: Matrix
    y: Vector
    classify: bool
    columns: dict[str, Indices]  # where each variable is in the outline's x
    objective: Linear
    groups: list[Group]
    slopes: str | None  # the variable that multiplies the rows of X
    intercept: str | None

    def constraints_in(self, group: Group) -> list[cp.Constraint]:
        """Return the author's constraints that have rows in a group."""
        numbers = set() if group.numbers is None else set(group.numbers.tolist())
        found = [rows.constraint for rows in self.outline.rows if rows.first in numbers]
        return list({each.id: each for each in found if each is not None}.values())


class Names:
    """Hands out names, no two of which look alike when they are typeset."""

    def __init__(self, taken: Iterable[str], letters: Mapping[str, str]) -> None:
        self._taken, self._letters = {symbol(name).text for name in taken}, letters

    def first_free(self, *wanted: str) -> str:
        """Return one of these names, or else the first with a number."""
        numbered = (f"{wanted[0]}{count}" for count in itertools.count(2))
        every = (self._letters.get(each, each) for each in itertools.chain(wanted, numbered))
        name = next(each for each in every if symbol(each).text not in self._taken)
        self._taken.add(symbol(name).text)
        return name


def statement_of(
    reading: Reading, parameters: Iterable[str] = (), keep_the_kernel: bool = False
) -> Statement:
    """Restate a problem. With `keep_the_kernel`, αᵀKα stays whole as a term of its own kind."""
    gram = reading.kernel.matrix if keep_the_kernel and reading.kernel else None
    try:
        outline = outline_for_the_dual(reading.problem, gram)
        if not (outline.rows or outline.curves):
            raise Unreadable("it has no constraint and no curved term to give a multiplier to")
        slopes, found = _comparisons(outline, reading)
        table = table_of(outline, found, reading.y if reading.classify else None)
    except Unreadable as error:
        raise InputError(f"The dual of this problem cannot be derived, as {error}.") from None

    vectors = column_groups(outline, table, slopes)
    typed = _typed_names(outline, vectors, slopes if keep_the_kernel else range(0))
    kept = [
        v for v, place in zip(outline.variables, outline.places, strict=True) if place != slopes
    ]
    letters = letters_in(reading.problem)
    given = [letters.get(name, name) for name in parameters]
    names = Names([*given, *filter(None, typed), *(each.name() for each in kept)], letters)
    columns = {
        name or _new_name(names, reading, table, vector, slopes): vector
        for name, vector in zip(typed, vectors, strict=True)
    }
    # β comes first and then β₀, as on the blackboard.
    ranks = {k: (v[0] not in slopes, not _is_intercept(reading, v)) for k, v in columns.items()}
    columns = {name: columns[name] for name in sorted(ranks, key=ranks.__getitem__)}
    members = row_groups(outline, table, vectors)
    authors = {name: vector for name, vector in zip(typed, vectors, strict=True) if name}
    multipliers = _multiplier_names(names, table, members, reading.classify, authors)
    heads = [_group(table, rows, name) for rows, name in zip(members, multipliers, strict=True)]
    everything = columns | {
        head.value: _values(table, rows)
        for head, rows in zip(heads, members, strict=True)
        if not head.is_constraint
    }

    def form(constant: Vector, matrix: sp.csr_array) -> Linear:
        by_column = matrix.tocsc()
        return Linear.of(constant, {name: by_column[:, own] for name, own in everything.items()})

    groups = [
        _about_the_points(
            replace(head, rows=form(table.constant[rows], table.matrix[rows])), table, rows, reading
        )
        for head, rows in zip(heads, members, strict=True)
    ]
    objective = form(outline.objective.constant, sp.csr_array(outline.costs[None]))
    slopes_name = next((name for name, own in columns.items() if own[0] in slopes), None)
    intercept = next((name for name, own in columns.items() if _is_intercept(reading, own)), None)
    data = reading.X, reading.y, reading.classify
    return _with_totals(
        Statement(outline, *data, columns, objective, groups, slopes_name, intercept)
    )


def _comparisons(outline: Outline, reading: Reading) -> tuple[range, Comparisons | None]:
    """Find, in this outline, the rows in which the reading found f."""
    form, kernel = reading.form, reading.kernel
    if isinstance(form, Primal):
        points = Points(reading.X, reading.y, reading.classify)
        if kernel is not None and form.signs is not None:
            noise = ROUNDING * float(kernel.lengths.max()) ** 2
            points = replace(points, X=kernel.matrix * form.signs, noise=noise)
        for place, found in guesses(outline, points):
            if form.slopes.columns[0, 0] in place:
                return place, found
    return range(0), None


def parts_of(outline: Outline, vector: Indices) -> list[tuple[cp.Variable, Indices]]:
    """Return the author's variables that a vector is made of, with the entries of each."""
    starts = [place.start for place in outline.places]
    if not starts or vector.max() >= outline.places[-1].stop:
        return []  # It stands for a hinge or a maximum.
    owners = np.searchsorted(starts, vector, side="right") - 1
    runs = np.split(np.arange(len(vector)), np.flatnonzero(np.diff(owners)) + 1)
    return [(outline.variables[owners[r[0]]], vector[r] - starts[owners[r[0]]]) for r in runs]


def _typed_names(outline: Outline, vectors: list[Indices], renamed: range) -> list[str]:
    """Return the author's name for each vector that has one: w, theta[1:3], or xi for a list."""

    def name_of(vector: Indices) -> str:
        parts = parts_of(outline, vector)
        if not parts or vector[0] in renamed:
            return ""
        variable, entries = parts[0]
        if len({each.id for each, _ in parts}) > 1:
            stems = {stem_of(each.name()) for each, _ in parts}
            return stems.pop() if len(stems) == 1 else ""
        if len(vector) == variable.size:
            return variable.name()
        if variable.ndim > 1 or np.any(np.diff(entries) != 1):
            return ""
        end = f":{entries[-1] + 1}" if len(entries) > 1 else ""
        return f"{variable.name()}[{entries[0]}{end}]"

    names = list(map(name_of, vectors))
    return [name if names.count(name) == 1 else "" for name in names]


def _is_intercept(reading: Reading, vector: Indices) -> bool:
    form = reading.form
    return isinstance(form, Primal) and len(vector) == 1 and vector[0] in form.intercept.columns


def _new_name(names: Names, reading: Reading, table: Table, vector: Indices, slopes: range) -> str:
    if vector[0] in slopes:
        return names.first_free("beta", "w")
    if _is_intercept(reading, vector):
        return names.first_free("beta0", "b")
    if len(vector) > 1 and table.matrix[table.point >= 0][:, vector].nnz:
        return names.first_free("e", "e_star", "xi")
    return names.first_free("t", "s", "q")


def _multiplier_names(
    names: Names, table: Table, members: list[Indices], classify: bool, authors: dict[str, Indices]
) -> list[str]:
    """Give α to the points, μ to bounds, γ to other inequalities, ν to equations, z to terms."""

    def wanted(rows: Indices) -> tuple[str, ...]:
        kind = table.sources[table.source[rows[0]]].kind
        if (table.point[rows] >= 0).all():
            return "alpha", "alpha_star", "a"
        if kind == AT_LEAST:
            is_bound = table.matrix[rows].nnz == len(rows) > 1
            return ("mu", "mu_star", "eta") if is_bound else ("gamma", "eta", "kappa")
        return ("nu", "tau", "omega") if kind == EQUAL else ("z", "u", "v")

    def rank(k: int) -> tuple[bool, int, bool]:
        """Put α with ξ, and α* with ξ*. Failing that, α* pushes f up, as in svr_dual."""
        used = table.matrix[members[k]].indices
        slacks = [
            (bool(re.search(r"star|\*|hat|prime|'", name)), int(vector[0]))
            for name, vector in authors.items()
            if len(vector) == len(members[k]) > 1
            and np.array_equal(np.sort(used[np.isin(used, vector)]), np.sort(vector))
        ]
        is_upper = bool(table.scale[members[k][0]] > 0)
        return (False, 0, False) if classify else (*max(slacks, default=(False, 0)), is_upper)

    order = sorted(range(len(members)), key=rank)
    given = {k: names.first_free(*wanted(members[k])) for k in order}
    return [given[k] for k in range(len(members))]


def _group(table: Table, rows: Indices, multiplier: str) -> Group:
    """Return a group that has no rows yet. The table starts with the outline's rows, in order."""
    source = table.sources[table.source[rows[0]]]
    numbers = rows if isinstance(source.origin, Rows) else None
    return Group(multiplier, source.kind, Linear(np.zeros(0)), source.threshold, numbers=numbers)


def _values(table: Table, rows: Indices) -> Indices:
    """Return where the values of these rows' terms are in x."""
    terms = [each.origin for each in table.sources]
    starts = np.array([0 if isinstance(term, Rows) else term.columns[0] for term in terms])
    if table.sources[table.source[rows[0]]].kind in ENTRYWISE:
        return starts[table.source[rows]] + table.place(rows)
    return starts[table.source[rows[:1]]]


def _about_the_points(group: Group, table: Table, rows: Indices, reading: Reading) -> Group:
    """Record f's coefficients. Where the sign is free, choose the one that gives β = Σαyx."""
    point, scale = table.point[rows], table.scale[rows]
    if (point < 0).any():
        return group
    toward = scale @ reading.y[point] if reading.classify else 0.0
    is_even = group.kind not in (AT_LEAST, "logistic")
    is_flat = (scale == scale[0]).all()
    turn = -1.0 if is_even and group.sign * (scale[0] if is_flat else toward) > 0 else 1.0
    entries = turn * scale, (point, np.arange(len(rows)))
    on_f = sp.csr_array(entries, shape=(len(reading.y), len(rows)))
    return replace(group, rows=group.rows.times(turn), on_f=on_f, turn=turn)


def _with_totals(statement: Statement) -> Statement:
    """Write Σβⱼ² as ‖β‖², and Σ|βⱼ| as ‖β‖₁."""
    groups, forms = list(statement.groups), [statement.objective]
    forms += [group.rows for group in groups]
    for k, group in enumerate(groups):
        blocks = {j: f.parts[group.value] for j, f in enumerate(forms) if group.value in f.parts}
        if group.kind in TOTALS and all(map(_has_equal_columns, blocks.values())):
            groups[k] = replace(group, kind=TOTALS[group.kind])
            for j, block in blocks.items():
                forms[j] = replace(forms[j], parts=forms[j].parts | {group.value: block[:, :1]})
    pairs = zip(groups, forms[1:], strict=True)
    # A term with a weight of 0, as the lasso's in an elastic net with r = 0, is no term.
    used = {name for form in forms for name in form.parts}
    kept = [replace(g, rows=rows) for g, rows in pairs if g.is_constraint or g.value in used]
    return replace(statement, objective=forms[0], groups=kept)


def _has_equal_columns(block: sp.csr_array) -> bool:
    return bool((block.max(axis=1) != block.min(axis=1)).sum() == 0)
