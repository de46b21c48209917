"""The dual form: a problem whose variables give the dual coefficients u, such as uᵢ = αᵢyᵢ.

Nothing in such a problem is f. But g = Ku is f up to a scale and a shift, and the stationarity of
the free α says what they are. Each variable moves its point's uᵢ up, down or either way, and each
of those ways is a *side*. In regression, α and α* are the two sides of a point.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import cvxpy as cp
import numpy as np

from svmforms.errors import InputError, NotSeparableError
from svmforms.inputs.arrays import ROUNDING, Indices, Matrix, Vector
from svmforms.inputs.gram import TrainedKernel
from svmforms.inputs.targets import DETECTOR, kind_of
from svmforms.reading.affine import TWO_CANDIDATES, Affine, Unreadable
from svmforms.reading.comparisons import are_close, common_value
from svmforms.reading.form import (
    DUAL,
    FOR_A_BALL,
    NO_INTERCEPT,
    Form,
    Optimum,
    Proposal,
    Reading,
    Role,
    beside_larger_terms,
    best_intercept,
    candidate_function,
    kernel_sum,
    model_of,
    small_difference,
    weighted_quantile,
    without_noise,
)
from svmforms.reading.gram_terms import GramTerm, gram_terms
from svmforms.reading.outline import SQUARES, Outline, Rows
from svmforms.results.certificate import TOLERANCE, Certificate, relative
from svmforms.results.functions import Distance, Function, Hyperplane, KernelBall
from svmforms.results.solution import Model

NO_ONE_MARGIN = "its constraints put the free support vectors of a class on no one margin"


#: How far a support vector may be from the margin that its multipliers imply, where that is 1.
OFF_THE_MARGIN = 1e-7


class Sides(NamedTuple):
    """A side of size s ≥ 0 makes x[column] = s / weight, and adds sign · s to u[point]."""

    column: Indices
    size_column: Indices  # where |x[column]| is, or −1
    weight: Vector
    point: Indices
    sign: Vector
    least: Vector  # the smallest s that the bounds allow
    most: Vector  # and the largest

    def coefficients(self, row: Vector) -> Vector:
        """Return how much a unit of each side adds to row @ x."""
        row = np.append(row, 0.0)
        return row[self.column] / self.weight + row[self.size_column] / np.abs(self.weight)


class Total(NamedTuple):
    """A row that treats a class alike: constant + signed · Σ sign s + unsigned · Σ s."""

    number: int
    is_equality: bool
    constant: float
    signed: float
    unsigned: float

    @property
    def is_balance(self) -> bool:
        """Whether it says that Σαy = 0."""
        return self.is_equality and not (self.unsigned or self.constant)


class Implied(NamedTuple):
    """f = intercept + K @ dual_coef. The edge is the value of yf on the margin, or the tube's ε."""

    dual_coef: Vector
    intercept: float
    edge: float


@dataclass(frozen=True, eq=False)
class Dual(Form):
    """Minimise cost · (the Gram term) − gain · Σ yᵢuᵢ + charge · Σ s, subject to the totals."""

    gram: GramTerm
    sides: Sides
    gain: float
    charge: float
    totals: list[Total] = field(default_factory=list)
    foreign: list[int] = field(default_factory=list)  # rows that treat some points differently
    own_rows: list[Rows] = field(default_factory=list)  # about one point each, yet no mere bounds
    own_terms: tuple[str, ...] = ()  # the kinds of curved term that each point has to itself
    on_length: float = 0.0  # The dual of a ball also gains this much for each uᵢK(xᵢ, xᵢ).

    @property
    def name(self) -> str:
        """Which form this is."""
        return DUAL

    @property
    def cost(self) -> float:
        """The Gram term's weight in the objective."""
        return float(self.outline.costs[self.gram.term.columns[0]])

    @property
    def has_margin(self) -> bool:
        """Whether each point has only its own class's side. Otherwise f is fitted to y."""
        return self.classify and bool(np.all(self.sides.sign == self.y[self.sides.point]))

    def implied(self, x: Vector, multipliers: Vector) -> Implied:
        """Return the f and the edge that make the free α stationary."""
        dual_coef = self.cost * self.gram.curvature(x) * self.gram.dual_coef(x, len(self.y))
        intercept = -sum(multipliers[total.number] * total.signed for total in self.totals)
        price = sum(multipliers[total.number] * total.unsigned for total in self.totals)
        if self.has_margin:
            return Implied(dual_coef, intercept, self.gain + price)
        return Implied(
            dual_coef / self.gain, intercept / self.gain, (self.charge - price) / self.gain
        )

    def model(self, reading: Reading, optimum: Optimum) -> tuple[Model, Certificate]:
        """Return f, by the KKT conditions. A classifier's margins are put at ±1."""
        (x, multipliers, certificate, *_), X = optimum, reading.features
        multipliers = np.nan_to_num(multipliers)
        if np.any(
            np.abs(multipliers[self.foreign]) > TOLERANCE * np.abs(multipliers).max(initial=0)
        ):
            raise Unreadable(NO_ONE_MARGIN)
        dual_coef, beta0, edge = self.implied(x, multipliers)
        dual_coef = without_noise(dual_coef, np.abs(dual_coef).max())
        if reading.kind == DETECTOR:
            return self._of_one_class(reading, x, dual_coef, beta0 - edge, certificate)
        radius, off = 0.0, 0.0
        if not self.own_terms:
            if self.gain == 0:
                _require_hulls_apart(dual_coef, X)
            ranges = self._ranges_of_f(x, X @ (dual_coef @ X) + beta0, edge)
            beta0, edge, radius, off = self._centred(multipliers, ranges, beta0, edge)

        # With some other term on each point, as the entropy is, nothing marks out a margin.
        has_edge = set(self.own_terms) <= {"square", "sum_squares"}
        if self.has_margin and has_edge and not edge > 0:
            raise Unreadable(
                "its multipliers give the margin no width, as they do when β = 0 is best"
            )
        unit = edge if self.has_margin and has_edge else 1.0
        dual_coef, beta0 = dual_coef / unit, beta0 / unit
        doubt = certificate.reason or small_difference(certificate, reading, dual_coef, beta0)
        if not doubt and off > OFF_THE_MARGIN * (unit if self.classify else np.ptp(self.y)):
            if self.own_rows:
                raise Unreadable(NO_ONE_MARGIN)
            doubt = "the margin is too thin, beside the data, to be told from rounding"

        plane = Hyperplane(dual_coef @ X, np.zeros(X.shape[1]), beta0)
        shown = None if not has_edge else 1.0 if self.classify else edge
        return model_of(
            reading, plane, dual_coef, shown, replace(certificate, reason=doubt), radius / unit
        )

    def coefficients(self, x: Vector) -> tuple[Vector, Vector | None]:
        """Return each point's variable, with the sign that it has in f."""
        gram = self.gram
        signed = np.bincount(gram.point, np.sign(gram.weight) * x[gram.column], len(self.y))
        return signed.astype(float), None

    def on_its_scale(self, x: Vector, model: Model) -> str:
        """Say so, if the problem's own variable is not the fit's α but a multiple of it."""
        with np.errstate(all="ignore"):
            multiple = np.abs(self.coefficients(x)[0]).sum() / np.abs(model.dual_coef).sum()
        if not 0 < multiple < np.inf or np.isclose(multiple, 1):
            return ""
        return f"the dual's own variable is {multiple:.6g} times fit.alpha"

    def place(
        self, reading: Reading, proposal: Proposal, length: float
    ) -> tuple[Vector, list[cp.Constraint]]:
        """Put a candidate's α into x."""
        if proposal.dual_coef is None:
            raise InputError(
                "The variables of a dual are α, which β alone does not give. Pass alpha=, or an "
                "estimator with dual_coef_ that was fitted to the same rows, in the same order. Or "
                "evaluate β in the primal."
            )
        gram, x = self.gram, np.full(self.outline.size, np.nan)
        entries = proposal.dual_coef[gram.point] * np.sign(gram.weight)
        has_two = np.bincount(gram.point)[gram.point] > 1  # as α and α* are
        x[gram.column] = np.where(has_two, np.maximum(entries, 0), entries)
        if proposal.is_on_the_usual_scale:
            x[gram.column] *= self._variable_per_alpha(x) / np.abs(gram.weight)
        return x, []

    def candidate(self, reading: Reading, proposal: Proposal, x: Vector, length: float) -> Model:
        """Return the f that a candidate's α stands for."""
        assert proposal.dual_coef is not None
        if reading.kind == DETECTOR:
            return self._candidate_of_one_class(reading, x, proposal.beta0)
        if proposal.is_on_the_usual_scale and not any(
            total.unsigned for total in self.totals if not self.classify
        ):
            dual_coef, beta0 = proposal.dual_coef, proposal.beta0
            edge = 1.0 if self.classify else self.charge / self.gain
        else:
            assert reading.kernel is not None
            dual_coef, beta0, edge = self._best_edges(x, reading.kernel, proposal.beta0)
        assert beta0 is not None
        f, length = candidate_function(reading, None, dual_coef, beta0)
        return Model(f, beta0, length, dual_coef, edge)

    def implied_multipliers(self, reading: Reading, x: Vector, model: Model) -> Vector:
        """Return the multiplier of Σαy = 0, which is a multiple of β₀."""
        multipliers = np.full(self.outline.height, np.nan)
        if len(self.totals) == 1 and self.totals[0].signed and not self.totals[0].unsigned:
            balance = self.totals[0]
            multipliers[balance.number] = -model.beta0 * (self.gain or np.nan) / balance.signed
        return multipliers

    def in_the_primal(
        self, reading: Reading, beta0: float | None, beta: Vector
    ) -> tuple[float, float]:
        """Return the primal's objective, with the dual's sign, and its worst relative breach.

        The dual that minimises k‖Σuᵢxᵢ‖² − gain · Σyᵢuᵢ + charge · Σs has minus the optimum of

            gain² ‖β‖² / 4k + Σ bound · [gain · sign · (y − f) − charge]₊.

        For `svc_dual` that is ½‖β‖² + C Σ[1 − yf]₊. An infinite bound makes its hinge a constraint.
        """
        if reading.kernel is None or not reading.kernel.is_linear:
            raise InputError("Under a kernel there is no β. Pass each iterate's alpha instead.")
        if not self._is_the_usual_dual():
            raise InputError(
                "This dual has other terms or constraints than svc_dual and svr_dual, so its "
                "primal is not known. Pass each iterate's alpha, or draw the pairs on the primal."
            )
        if beta0 and not self.totals:
            raise InputError(NO_INTERCEPT)
        sides, g = self.sides, reading.X @ beta
        kinks = (self.y - g)[sides.point] - sides.sign * self.charge / self.gain
        if beta0 is None:
            beta0 = best_intercept(kinks, sides.sign, sides.most) if self.totals else 0.0
        slack, is_hard = np.maximum(sides.sign * (kinks - beta0), 0), np.isinf(sides.most)

        penalty = self.gain**2 * (beta @ beta) / (4 * self.cost * self.gram.scale)
        loss = self.gain * (sides.most[~is_hard] @ slack[~is_hard])
        objective = self.outline.sense * (self.outline.objective.constant[0] - penalty - loss)
        size = np.max(np.abs(self.y) + np.abs(reading.X) @ np.abs(beta)) + abs(beta0)
        return float(objective), relative(slack[is_hard], size)

    def slopes_in_cvxpy(self, chosen: slice) -> cp.Expression:
        """Return the variables of some of the points."""
        is_chosen = np.isin(self.gram.point, np.arange(len(self.y))[chosen])
        return self.outline.expression(Affine.of_columns(self.gram.column[is_chosen]))

    @property
    def intercept_sign(self) -> int:
        """1 if a constraint's multiplier gives f an intercept, and otherwise 0."""
        is_detector = kind_of(self.y, self.classify) == DETECTOR
        return int(is_detector or any(total.signed for total in self.totals))

    @property
    def has_free_level(self) -> bool:
        """Whether the margin's level comes from a multiplier, as ρ does."""
        return self.gain == 0

    @property
    def allows_no_slack(self) -> bool:
        """Whether α has no upper bound of any kind."""
        is_plain = self.has_margin and not (self.own_terms or self.own_rows or self.foreign)
        has_total = self.gain != 0 and any(total.unsigned for total in self.totals)
        return is_plain and not has_total and bool(np.isinf(self.sides.most).all())

    @property
    def has_only_hinges(self) -> bool:
        """Whether no α has a curved term of its own."""
        return not (self.own_terms or self.gram.has_diagonal)

    def _role(self, rows: Rows) -> Role:
        is_on_alpha = np.isin(rows.affine.entries()[1], self.gram.column).all()
        if rows.is_bound and not rows.is_equality and is_on_alpha:
            return Role.UPPER if rows.affine.constant.any() else Role.LOWER
        totals = [total for total in self.totals if total.number == rows.first]
        return Role.BALANCE if any(total.is_balance for total in totals) else Role.OTHER

    def _is_the_usual_dual(self) -> bool:
        """Say whether it has a square, bounds from 0, and at most the balance that gives β₀."""
        has_more = self.own_terms or self.own_rows or self.foreign or self.sides.least.any()
        is_balance = [total.is_balance for total in self.totals]
        return (
            self.gain > 0 and self.gram.term.kind != "length" and not has_more and all(is_balance)
        )

    def _of_one_class(
        self, reading: Reading, x: Vector, dual_coef: Vector, beta0: float, certificate: Certificate
    ) -> tuple[Model, Certificate]:
        """Return the model whose f is 0 at the free support vectors."""
        if not self.has_margin or not set(self.own_terms) <= {"square", "sum_squares"}:
            raise Unreadable(NO_ONE_MARGIN)
        X, radius = reading.features, 0.0
        cancel = np.abs(dual_coef @ X) <= ROUNDING * len(dual_coef) * (
            np.abs(dual_coef) @ np.abs(X)
        )
        if cancel.all() and not self.on_length:
            nothing = np.zeros(reading.X.shape[1])  # The terms of β cancel, but for rounding.
            return Model(Hyperplane(nothing, nothing, 0.0), 0.0, 0.0, dual_coef, 0.0), certificate
        g = X @ (dual_coef @ X) - self.on_length * np.sum(X**2, axis=1)
        if not self.own_terms and any(total.is_equality for total in self.totals):
            low, high = self._ranges_of_f(x, g + beta0, 0.0)[0]
            beta0 += _middle(low, high)
            radius = (high - low) / 2 if TOLERANCE * np.abs(g).max() < high - low < np.inf else 0.0
        plane = Hyperplane(dual_coef @ X, np.zeros(X.shape[1]), beta0)
        # g itself is rightly flat where every point is on the boundary, so judge by the points.
        apart = np.sum((X - X[0]) ** 2, axis=1) * np.abs(dual_coef).sum()
        doubt = certificate.reason or beside_larger_terms(certificate, apart, beta0)
        certificate = replace(certificate, reason=doubt)
        if not self.on_length:
            return model_of(reading, plane, dual_coef, 0.0, certificate, radius)
        return self._ball(reading, dual_coef, beta0), certificate

    def _ball(self, reading: Reading, dual_coef: Vector, beta0: float) -> Model:
        """Return the square of the radius less ‖x − centre‖²: f over the gain on each length."""
        kernel = reading.kernel
        assert kernel is not None
        dual_coef, beta0 = dual_coef / self.on_length, beta0 / self.on_length
        if kernel.is_linear:
            centre = dual_coef @ reading.X / 2
            f: Function = Distance(centre, beta0 + float(centre @ centre), 2)
        else:
            f = KernelBall(kernel_sum(kernel, dual_coef, beta0))
        return Model(f, np.nan, np.nan, dual_coef / 2, 0.0)

    def _candidate_of_one_class(self, reading: Reading, x: Vector, beta0: float | None) -> Model:
        """Return a detector's f. The best β₀ leaves as much weight outside as α has in all."""
        assert reading.kernel is not None
        if self.on_length and beta0 is not None:
            raise InputError(FOR_A_BALL)
        dual_coef, g = self._without_intercept(x, reading.kernel)
        g = g - self.on_length * reading.kernel.lengths[self.sides.point] ** 2
        if beta0 is None and self.totals:
            total = self.gram.dual_coef(x, len(self.y)).sum()
            beta0 = -weighted_quantile(g, self.sides.most, total)
        beta0 = -1.0 if beta0 is None else beta0  # With no total, the level is fixed at 1.
        if self.on_length:
            return self._ball(reading, dual_coef, beta0)
        f, length = candidate_function(reading, None, dual_coef, beta0)
        return Model(f, beta0, length, dual_coef, 0.0)

    def _ranges_of_f(self, x: Vector, f: Vector, edge: float) -> list[tuple[float, float]]:
        """Return the range by which f may rise on the upward sides, and fall on the others.

        A side with α > 0 may not go outside the margin, and one below its bound may not go inside.
        """
        sides = self.sides
        size = sides.sign * self.gram.dual_coef(x, len(f))[sides.point]
        noise = TOLERANCE * np.abs(size).max()
        is_spare, is_loaded = size < sides.most - noise, size > sides.least + noise
        asked = edge if self.has_margin else sides.sign * self.y[sides.point] - edge
        short = asked - sides.sign * f[sides.point]
        return [
            (short[own & is_spare].max(initial=-np.inf), short[own & is_loaded].min(initial=np.inf))
            for own in (sides.sign > 0, sides.sign < 0)
        ]

    def _centred(
        self, multipliers: Vector, ranges: list[tuple[float, float]], beta0: float, edge: float
    ) -> tuple[float, float, float, float]:
        """Return the intercept and the edge, in the middle of what is optimal, as libsvm has them.

        The intercept's radius comes next, and then how far the worst point is from where it should
        be.
        """
        (low_up, high_up), (low_down, high_down) = ranges
        off = max(0.0, low_up, -high_up, low_down, -high_down)
        free = [
            [t.signed, t.unsigned] for t in self.totals if t.is_equality or multipliers[t.number]
        ]
        width = 0.0
        if len(free) > 1 and np.linalg.matrix_rank(free) == 2:  # Each edge can move by itself.
            up, down = _middle(low_up, high_up), _middle(low_down, high_down)
            beta0 += (up - down) / 2
            edge += -(up + down) / 2 if self.has_margin else (up + down) / 2
            width = min(high_up - low_up, high_down - low_down)
        elif free and not any(unsigned for _, unsigned in free):
            low, high = max(low_up, -high_down), min(high_up, -low_down)
            beta0, width = beta0 + _middle(low, high), high - low
        is_a_range = TOLERANCE * max(abs(edge), abs(beta0)) < width < np.inf
        return float(beta0), float(edge), float(width / 2) if is_a_range else 0.0, float(off)

    def _variable_per_alpha(self, x: Vector) -> float:
        """Return the size of a side in this dual, for each unit of the usual α."""
        size = np.abs(x[self.gram.column]).sum()
        for total in self.totals:
            if self.gain == 0 and total.constant and total.unsigned and size:
                is_one_class = self.y.min() > 0  # Then Σαy and Σα are the same sum.
                return -total.constant / ((total.unsigned + is_one_class * total.signed) * size)
        return self.gain / (2 * self.cost * self.gram.scale)

    def _without_intercept(self, x: Vector, kernel: TrainedKernel) -> tuple[Vector, Vector]:
        """Return a candidate's dual coefficients, and its f less β₀ on each side."""
        sides, gain = self.sides, self.gain or 1.0
        dual_coef = self.cost * self.gram.curvature(x) * self.gram.dual_coef(x, len(self.y)) / gain
        if not self.own_terms:
            return dual_coef, kernel.times(dual_coef)[sides.point]
        if others := set(self.own_terms) - {"abs", *SQUARES}:
            raise InputError(
                f"With its {min(others)} term, this dual's α does not give a candidate's f. "
                "Evaluate β in the primal instead."
            )
        # A ridge on α moves each point's edge by that point's own slack.
        gradient = self.outline.gradient_of_the_squares(x)
        return dual_coef, sides.sign * sides.coefficients(gradient) / gain

    def _best_edges(
        self, x: Vector, kernel: TrainedKernel, beta0: float | None
    ) -> tuple[Vector, float, float]:
        """Return a candidate's dual coefficients, and the intercept and the edge that suit them.

        They are those that make the primal's loss least. At the optimum they are the fit's own.
        """
        sides, (dual_coef, g) = self.sides, self._without_intercept(x, kernel)
        aim = 0.0 if self.has_margin else self.y[sides.point]
        edge = 1.0 if self.has_margin else self.charge / self.gain

        if any(total.unsigned for total in self.totals):
            # Each edge goes where as much weight can lie inside it as its side has in all.
            size = np.maximum(sides.sign * self.gram.dual_coef(x, len(self.y))[sides.point], 0)
            up, down = (
                weighted_quantile(
                    (sign * (g - aim))[chosen], sides.most[chosen], size[chosen].sum()
                )
                for sign, chosen in ((1, sides.sign > 0), (-1, sides.sign < 0))
            )
            best, edge = (down - up) / 2, (up + down) / 2 if self.has_margin else -(up + down) / 2
        elif self.totals:
            kinks = aim - g + sides.sign * (edge if self.has_margin else -edge)
            best = best_intercept(kinks, sides.sign, sides.most)
        elif beta0:
            raise InputError(NO_INTERCEPT)
        else:
            best = 0.0

        unit = edge if self.has_margin and edge > 0 else 1.0
        edge = float(edge > 0 or not self.has_margin) if self.classify else max(edge, 0.0)
        return dual_coef / unit, float(best / unit) if beta0 is None else beta0, edge


def _require_hulls_apart(dual_coef: Vector, X: Matrix) -> None:
    if (
        not np.linalg.norm(dual_coef @ X)
        > TOLERANCE * np.ptp(X, axis=0).max() * np.abs(dual_coef).sum()
    ):
        raise NotSeparableError(
            "These hulls overlap, so the optimum is beta = 0. Shrink them, with a tighter cap on "
            "each point's weight. In closest_hulls, that is v.a <= 0.1."
        )


def _middle(low: float, high: float) -> float:
    ends = [end for end in (low, high) if np.isfinite(end)]
    return float(np.mean(ends)) if ends else 0.0


# Reading it.


def read_dual(outline: Outline, kernel: TrainedKernel, y: Vector, classify: bool) -> Dual | None:
    """Return the reading, or None if no term of the objective is uᵀKu."""
    objection = None
    for term in outline.curves:
        if len(term.columns) != 1 or not outline.costs[term.columns[0]] > 0:
            continue
        for gram in gram_terms(term, kernel, y if classify else None):
            for each in gram, replace(gram, weight=-gram.weight):
                try:
                    return _with_constraints(_with_objective(outline, each, kernel, y, classify))
                except Unreadable as error:
                    objection = objection or error
    if objection:
        raise objection
    return None


def _sides(outline: Outline, gram: GramTerm) -> Sides:
    size_column = np.full(outline.size, -1)
    for term in outline.curves:
        if term.kind == "abs" and (np.abs(term.arguments[0].weights) == 1).all():
            size_column[term.arguments[0].columns[:, 0]] = term.columns
    low, high = outline.box
    cap = np.append(high, np.inf)[size_column[gram.column]]
    low, high = np.maximum(low[gram.column], -cap), np.minimum(high[gram.column], cap)
    entry = np.concatenate([np.flatnonzero(high > 0), np.flatnonzero(low < 0)])
    direction = np.where(np.arange(len(entry)) < np.count_nonzero(high > 0), 1.0, -1.0)
    size = np.abs(gram.weight[entry])
    return Sides(
        column=gram.column[entry],
        size_column=size_column[gram.column[entry]],
        weight=direction * size,
        point=gram.point[entry],
        sign=direction * np.sign(gram.weight[entry]),
        least=np.maximum(np.where(direction > 0, low[entry], -high[entry]), 0) * size,
        most=np.where(direction > 0, high[entry], -low[entry]) * size,
    )


def _with_objective(
    outline: Outline, gram: GramTerm, kernel: TrainedKernel, y: Vector, classify: bool
) -> Dual:
    if len(np.unique(gram.column)) < len(gram.column):
        raise Unreadable("one of its variables belongs to several points")
    sides = _sides(outline, gram)
    cost, aim = sides.coefficients(outline.costs), sides.sign * y[sides.point]
    if len(cost) == 0:
        raise Unreadable("its bounds leave every α at 0")

    on_length = 0.0
    if classify and (aim > 0).all():
        gain, charge = common_value(-cost), 0.0
        if gain is None and (y > 0).all() and gram.term.kind != "length":
            squares = np.sum(kernel.X**2, axis=1) if gram.is_linear else kernel.lengths**2
            longest = squares[sides.point].argmax()
            on_length = float(-cost[longest] / (squares[sides.point][longest] or np.inf))
            is_a_ball = on_length > 0 and are_close(-cost, on_length * squares[sides.point])
            gain = 0.0 if is_a_ball else None
    elif classify and (aim < 0).all():
        gain = charge = None
    else:
        # The objective is −gain · aim + charge. The two ends of y show the gain best.
        low, high = aim.argmin(), aim.argmax()
        spread = aim[high] - aim[low]
        gain = (cost[low] - cost[high]) / spread if spread else outline.costs[gram.term.columns[0]]
        gain = common_value(np.array([gain if spread else gain * 2 * gram.scale]), gain)
        charge = common_value(cost + gain * aim, np.abs(gain * aim)) if gain and gain > 0 else None
    if gain is None or charge is None or gain < 0:
        raise Unreadable("its linear term does not give the points of a class one margin")

    own_terms = ["square"] if gram.has_diagonal else []
    for term in outline.curves:
        is_size = term.kind == "abs" and np.isin(term.columns, sides.size_column).all()
        if term is not gram.term and not is_size:
            if any(each.blocks or each.columns.shape[1] > 2 for each in term.arguments):
                raise Unreadable("it has a second term that ties the points together")
            if not np.isin(term.arguments[0].columns, gram.column).all() and any(
                gram_terms(term, kernel, y if classify else None)
            ):
                raise Unreadable(TWO_CANDIDATES)
            own_terms.append(term.kind)
    return Dual(
        outline,
        y,
        classify,
        gram,
        sides,
        gain,
        charge,
        own_terms=tuple(own_terms),
        on_length=on_length,
    )


def _with_constraints(dual: Dual) -> Dual:
    """Sort the rows that are no bounds into totals, a point's own, and the rest."""
    outline, sides = dual.outline, dual.sides
    owner = np.full(outline.size + 1, -1)
    owner[dual.gram.column] = dual.gram.point
    owner[sides.size_column] = sides.point
    most = sides.most.copy()

    for rows in outline.rows:
        # The total of a class of one point looks like a bound.
        if rows.affine.is_numbers or (rows.is_bound and not _fixes_one_entry(rows)):
            continue
        (row, column, _), height = rows.affine.entries(), rows.affine.height
        if (owner[column] < 0).any():
            raise Unreadable("a constraint ties α to other variables")
        first = np.zeros(height, np.intp)
        first[row] = owner[column]
        is_own = np.all(owner[column] == first[row])
        totals = [
            _total(
                rows, k, sides, rows.affine.gradient(1.0 * (np.arange(height) == k), outline.size)
            )
            for k in range(1 if is_own else height)
        ]
        if is_own and not (height == 1 and totals[0]):
            dual.own_rows.append(rows)
            # As in α + α* ≤ C. Each side alone can go as far as the row allows.
            limit = np.zeros(outline.size)
            limit[column] = rows.affine.constant[row]
            use = -sides.coefficients(rows.affine.gradient(1.0, outline.size))
            most[use > 0] = np.minimum(most[use > 0], limit[sides.column][use > 0] / use[use > 0])
        else:
            dual.totals.extend(filter(None, totals))
            dual.foreign.extend(rows.first + k for k, total in enumerate(totals) if not total)
    return replace(dual, sides=sides._replace(most=most))


def _fixes_one_entry(rows: Rows) -> bool:
    return rows.is_equality and rows.affine.height == 1 and bool(rows.affine.constant[0])


def _total(rows: Rows, k: int, sides: Sides, coefficients: Vector) -> Total | None:
    """Read row k as a total, if the upward sides share a coefficient, and so do the rest."""
    values = sides.coefficients(coefficients)
    up, down = (common_value(_or_zero(values[sides.sign == sign])) for sign in (1, -1))
    if up is None or down is None:
        return None
    constant = float(rows.affine.constant[k])
    return Total(rows.first + k, rows.is_equality, constant, (up - down) / 2, (up + down) / 2)


def _or_zero(values: Vector) -> Vector:
    return values if len(values) else np.zeros(1)
