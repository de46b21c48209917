"""The common form in fractions, as a quadratic program with a slack for each hinge.

    minimise ½ Σ qⱼβⱼ² + a linear cost, subject to rows that are 0 or more, or exactly 0.

Under a polynomial kernel, K(x, x′) = Σ vⱼ mⱼ(x) mⱼ(x′) for monomials mⱼ and rational weights vⱼ.
So f = β₀ + Σ βⱼmⱼ(x) has ‖f‖² = Σ βⱼ²/vⱼ, and no entry of a rounded Gram matrix is ever used.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from svmforms import kernels
from svmforms.bases import exponents
from svmforms.inputs.arrays import ROUNDING, Matrix, Vector
from svmforms.reading.affine import require
from svmforms.reading.form import Reading
from svmforms.solving.exact.numbers import LAST_DIGITS, meant, simple_fraction
from svmforms.solving.exact.polyhedron import ONE, Key, Linear, combined
from svmforms.solving.reduction import DualReduction, PrimalReduction, Reduction, leaves_out

#: The unknowns. A lasso's |βⱼ| is a SIZE that is at least βⱼ and −βⱼ. RHO is the margin's level
#: or the tube's half-width, where that is a variable.
BETA, SLACK, SIZE, BETA0, RHO = "beta", "e", "size", ("beta0", 0), ("rho", 0)

#: The multipliers: of a point, of its slack's floor, of a size's two rows, and of any other row.
ALPHA, MU, ABOVE, BELOW, GAMMA = "alpha", "mu", "above", "below", "gamma"

CONSTRAINED_DUAL = (
    "it constrains α in a way that no hinge does. Put the constraint on the primal instead"
)


class Objective(NamedTuple):
    """The stated problem's optimum is constant + factor · √root · ‖β‖^power.

    With a power of 0, the common form's optimum takes the place of ‖β‖^power.
    """

    constant: Fraction
    factor: Fraction
    power: int = 0
    root: Fraction = Fraction(1)


@dataclass(frozen=True, eq=False)
class RationalProblem:
    """The program, and what turns its answer into the stated problem's."""

    kind: str
    X: list[list[Fraction]]
    y: list[Fraction]
    powers: list[list[int]]  # of the columns of X, in each feature
    weights: list[Fraction]  # of each feature in the kernel
    kernel: tuple[int, Fraction, Fraction] | None  # the degree, γ and r of a polynomial one
    sign: list[int]  # of f in each point's row. In regression there are two runs of them.
    intercept: Linear
    q: list[Fraction]
    cost: Linear
    rows: dict[Key, Linear]  # by their multipliers
    equations: frozenset[Key]  # the rows that are exactly 0
    edge: Linear | None  # the value of yf on the margin, or the tube's half-width
    objective: Objective
    is_dual: bool
    #: If the stated problem seeks the widest margin, the square of the length that it gives β.
    squared_radius: Fraction | None = None

    @property
    def slopes(self) -> list[Key]:
        """The unknowns in β."""
        return [(BETA, j) for j in range(len(self.q))]

    @property
    def unknowns(self) -> list[Key]:
        """Every unknown, with those first that the others determine most simply."""
        found = {key for row in self.rows.values() for key in row} | {*self.slopes}
        order = [SLACK, SIZE, BETA, RHO[0], BETA0[0]]
        return sorted(found - {ONE}, key=lambda key: (order.index(key[0]), key[1]))

    def f(self, i: int) -> Linear:
        """Return f at a point."""
        return _f(self.X[i], self.powers, self.intercept)

    def target(self, k: int) -> Linear:
        """Return what a point's row asks of sign · f."""
        row = combined((self.sign[k], self.intercept), (-1, self.rows[ALPHA, k]))
        return {key: c for key, c in row.items() if key in (ONE, RHO)}

    def stationarity(self, multipliers: list[Key]) -> dict[Key, Linear]:
        """Return the Lagrangian's derivative in each unknown, where only these rows count."""
        found = {key: {ONE: self.cost.get(key, Fraction(0))} for key in self.unknowns}
        for key, q in zip(self.slopes, self.q, strict=True):
            found[key][key] = q
        for multiplier in multipliers:
            for key in self.rows[multiplier].keys() - {ONE}:
                found[key][multiplier] = -self.rows[multiplier][key]
        return {key: combined((1, derivative)) for key, derivative in found.items()}

    def dual_coef(self, i: int) -> Linear:
        """Return αᵢyᵢ, or in regression the difference of a point's two α."""
        runs = range(i, len(self.sign), len(self.y))
        return {(ALPHA, k): Fraction(self.sign[k]) for k in runs}


def _f(x: list[Fraction], powers: list[list[int]], intercept: Linear) -> Linear:
    terms = {(BETA, j): math.prod(map(pow, x, each)) for j, each in enumerate(powers)}
    return combined((1, intercept), (1, terms))


def with_its_bounds(reduction: Reduction) -> Reduction:
    """Put back any upper bounds on α that a hard margin's dual has been relaxed of."""
    if not (isinstance(reduction, DualReduction) and reduction.is_relaxation):
        return reduction
    if leaves_out(reduction.form, reduction.totals, is_hard=False):
        return reduction
    most = np.zeros(len(reduction.sign))
    most[reduction.rows] = reduction.form.sides.most
    bounded = replace(reduction, c=most / (reduction.per_alpha or 1.0), is_relaxation=False)
    if reduction.per_alpha is None:  # Hulls whose weights have a cap are the ν-SVM's dual.
        return replace(bounded, h=np.zeros(len(most)), edge=0.0, total=reduction.mass / 2)
    return bounded


def rational_problem(reading: Reading, reduction: Reduction, kernel: Any) -> RationalProblem:
    """Restate a problem whose f has this kernel, or None. If it cannot, `Unreadable` says why."""
    data = np.asarray(reading.X)
    X = _columns(data, "an entry of X")
    y = [row[0] for row in _columns(reading.y[:, None], "an entry of y")]
    polynomial, powers, weights = _features(kernel, data.shape[1])
    sign, n = [int(each) for each in reduction.sign], len(y)

    intercept, radius = {BETA0: Fraction(1)}, None
    if isinstance(reduction, PrimalReduction):
        unit, objective = _of_a_primal(reduction)
        if reduction.form.intercept.is_numbers:
            intercept = {ONE: meant(reduction.form.intercept.constant[0], "the intercept")}
        radius = objective.root if reduction.margin else None
    else:
        assert isinstance(reduction, DualReduction)
        require(not reduction.is_relaxation, CONSTRAINED_DUAL)
        unit, objective = _of_a_dual(reduction)

    def cost_of(value: float) -> Fraction:
        # The problem's own coefficient, such as C/n, is a simpler number than the common form's.
        return _number(value * float(unit)) / unit

    edge, rho = None, {}  # By `rho`, a variable margin or tube raises each row's target.
    if reduction.edge is not None:
        edge = {ONE: _gap(reduction.edge, reading.y) if len(sign) > n else _number(reduction.edge)}
        if reduction.has_rho:
            side = 1 if len(sign) == n else -1
            edge, rho = {RHO: Fraction(1)}, combined((side, {RHO: 1}), (-side, edge))
    total = cost_of(reduction.total)
    cost = combined((-2 * total, rho)) if rho else {BETA0: total}
    rows: dict[Key, Linear] = {}
    for k, target in enumerate(_targets(reduction, y)):
        slack = {(SLACK, k): Fraction(1)} if np.isfinite(reduction.c[k]) else {}
        f = _f(X[k % n], powers, intercept)
        rows[ALPHA, k] = combined((sign[k], f), (1, slack), (-1, rho), (-1, {ONE: target}))
        if slack:
            rows[MU, k] = slack
            cost[SLACK, k] = cost_of(reduction.c[k] if reduction.budget is None else 0.0)
    for j in np.flatnonzero(np.broadcast_to(reduction.w, data.shape[1])).tolist():
        cost[SIZE, j] = cost_of(np.broadcast_to(reduction.w, data.shape[1])[j])
        for name, side in (ABOVE, -1), (BELOW, 1):
            rows[name, j] = {(SIZE, j): Fraction(1), (BETA, j): Fraction(side)}

    if isinstance(reduction, PrimalReduction):
        others = _constraints(reduction, data, _in_the_unknowns(reduction, rho, not polynomial))
    else:  # The limit on the total of α is an inequality, since no tube has a width below 0.
        others = [(edge, False)] if edge and rho and len(sign) > n else []
    rows |= {(GAMMA, r): row for r, (row, _) in enumerate(others)}
    ridge = np.broadcast_to(1.0 if polynomial else reduction.q, len(weights))
    return RationalProblem(
        kind=reading.kind,
        X=X,
        y=y,
        powers=powers,
        weights=weights,
        kernel=polynomial,
        sign=sign,
        intercept=combined((1, intercept)),
        q=[(1 if q == 1 else cost_of(q)) / v for q, v in zip(ridge, weights, strict=True)],
        cost=combined((1, cost)),
        rows=rows,
        equations=frozenset((GAMMA, r) for r, (_, is_equal) in enumerate(others) if is_equal),
        edge=edge,
        objective=objective,
        is_dual=isinstance(reduction, DualReduction),
        squared_radius=radius,
    )


def _number(value: float, beside: float = 0.0) -> Fraction:
    """Read a coefficient, which may be a difference of numbers `beside` it."""
    return meant(value, "a number in the problem", 4 * ROUNDING * max(abs(value), beside))


def _columns(values: Matrix, what: str) -> list[list[Fraction]]:
    sizes = 2 * LAST_DIGITS * np.abs(values).max(axis=0)
    return [[meant(v, what, size) for v, size in zip(row, sizes, strict=True)] for row in values]


def _gap(value: float, y: Vector) -> Fraction:
    """Read a distance from y. It is a difference, so it has the rounding of y and not its own."""
    found = simple_fraction(value, 16 * float(np.spacing(max(np.abs(y).max(), abs(value)))))
    return _number(value, np.abs(y).max()) if found is None else found


def _targets(reduction: Reduction, y: list[Fraction]) -> list[Fraction]:
    """Return what each row asks of sign · f."""
    floats, sign = reduction.form.y, reduction.sign
    targets = reduction.h + sign * reduction.origin
    if reduction.form.classify:
        return [_number(each, 1.0) for each in targets]
    gaps = sign * np.resize(floats, len(sign)) - targets
    gaps = gaps if reduction.edge is None else np.full(len(sign), reduction.edge)
    return [int(sign[k]) * y[k % len(y)] - _gap(gap, floats) for k, gap in enumerate(gaps)]


def _features(kernel: Any, p: int) -> tuple[Any, list[list[int]], list[Fraction]]:
    """Return a polynomial kernel's numbers, its monomials and their weights."""
    is_linear = kernel is None or isinstance(kernel, kernels.Linear)
    degree, r = (1, 0) if is_linear else (kernel.degree, kernel.coef0)
    powers = exponents(p, degree, lowest=0 if r else degree).tolist()
    if is_linear:
        return None, powers, [Fraction(1)] * p
    gamma, r = meant(kernel.gamma, "the kernel's gamma"), meant(r, "the kernel's coef0")
    weights = [  # The multinomial theorem, with r as one more term of the sum.
        math.factorial(degree)
        // math.prod(map(math.factorial, [*row, degree - sum(row)]))
        * gamma ** sum(row)
        * r ** (degree - sum(row))
        for row in powers
    ]
    return (degree, gamma, r), powers, weights


def _of_a_primal(reduction: PrimalReduction) -> tuple[Fraction, Objective]:
    """Return how many times the common form's costs the problem's are, and its optimum."""
    outline, penalty = reduction.form.outline, reduction.penalty
    sense, unit = int(outline.sense), _number(penalty.unit)
    constant = sense * _number(outline.objective.constant[0])
    if reduction.margin:  # β is stretched to the ball's radius, and the margin's level with it.
        column, multiple = reduction.margin
        gain = _number(outline.costs[column]) / _number(multiple)
        return unit, Objective(constant, sense * gain, -1, _number(penalty.radius**2))
    if penalty.on_length:
        return unit, Objective(constant, Fraction(sense), 1, _number(penalty.on_length**2))
    return unit, Objective(constant, sense * unit)


def _of_a_dual(reduction: DualReduction) -> tuple[Fraction, Objective]:
    """Do the same for a dual, whose optimum is its primal's, but for a factor."""
    form = reduction.form
    sense, cost, scale = int(form.outline.sense), _number(form.cost), _number(form.gram.scale)
    constant = sense * _number(form.outline.objective.constant[0])
    if reduction.per_alpha is None:  # The hulls are mass / ‖β‖ apart, or under a cap ‖β‖.
        power, root = (1, scale) if reduction.total else (-1, scale * _number(reduction.mass) ** 2)
        if form.gram.term.kind == "length":
            return Fraction(1), Objective(constant, sense * cost, power, root)
        return Fraction(1), Objective(constant, sense * cost * root, 2 * power)
    gain = _number(form.gain or 1.0)
    per_alpha = gain / (2 * cost * scale)
    return per_alpha, Objective(constant, -sense * gain * per_alpha)


def _constraints(
    reduction: PrimalReduction, X: Matrix, meaning: dict[int, Linear]
) -> list[tuple[Linear, bool]]:
    """Return each row that is no point's and no slack's floor, and whether it is an equation."""
    form, outline = reduction.form, reduction.form.outline
    settled = {*form.comparisons.number.tolist(), reduction.penalty.ball_row}
    found = []
    for rows in outline.rows:
        for k, constant in enumerate(rows.affine.constant):
            if rows.first + k in settled or constant == np.inf:
                continue
            weights = rows.affine.take(np.array([k])).gradient(1.0, outline.size)
            used = np.flatnonzero(weights).tolist()
            is_floor = len(used) == 1 and used[0] in form.slack and weights[used[0]] > 0 <= constant
            if not used or (is_floor and not rows.is_equality):
                continue
            require(
                set(used) <= meaning.keys(),
                "it has a constraint that is not linear in β, β₀ and the slack",
            )
            require(
                not (reduction.margin and constant),
                "it has a constraint that does not scale with β, as its margin does",
            )
            size = np.abs(X).max()  # A coefficient may be a difference of the data's means.
            terms = [(_number(weights[column], size), meaning[column]) for column in used]
            row = combined(*terms, (1, {ONE: _number(constant)}))
            row = combined((-1, row)) if rows.is_equality else row  # cvxpy keeps a == b as b − a.
            found += [(row, rows.is_equality)] if row.keys() - {ONE} else []
    return found


def _in_the_unknowns(
    reduction: PrimalReduction, rho: Linear, has_slopes: bool
) -> dict[int, Linear]:
    """Write entries of the outline's x in the unknowns of the program."""
    form, found = reduction.form, {}
    slopes, intercept = form.slopes, form.intercept
    for j in range(slopes.height if has_slopes and form.signs is None else 0):
        found[slopes.columns[j, 0]] = {(BETA, j): 1 / _number(slopes.weights[j, 0])}
    if intercept.is_one_entry:
        variable = {BETA0: Fraction(1), ONE: -_number(intercept.constant[0])}
        found[intercept.columns[0, 0]] = combined((1 / _number(intercept.weights[0, 0]), variable))
    for value, level in ({ONE: Fraction(1)}, reduction.margin), (rho, reduction.level):
        if level:
            found[level[0]] = combined((1 / _number(level[1]), value))
    for k, row in enumerate(reduction.order):
        if form.slack[row] >= 0 and np.count_nonzero(form.slack == form.slack[row]) == 1:
            size = _number(abs(form.comparisons.scale[row])) / _number(form.slack_weight[row])
            found[form.slack[row]] = {(SLACK, k): size}
    return found
