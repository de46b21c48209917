"""Recognise the common form in a problem, and translate its answer back.

The common form is a penalty plus hinges, which `hinge.program` states. A problem earns the exact
and fast routes by that structure alone. Its name, and the names in it, play no part.
"""

from __future__ import annotations

import contextlib
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from svmforms.errors import NotSeparableError, TooLargeError
from svmforms.inputs.arrays import MOST_OF_BOTH, ROUNDING, Indices, Matrix, Vector
from svmforms.inputs.gram import TrainedKernel
from svmforms.inputs.targets import CLASSIFIER, DETECTOR, MULTICLASSIFIER, kind_of
from svmforms.reading.affine import Unreadable, require
from svmforms.reading.comparisons import are_close, common_value
from svmforms.reading.dual import Dual, Total
from svmforms.reading.form import UNREAD, Reading, best_intercept, model_of
from svmforms.reading.outline import PLAIN_TERMS, Rows
from svmforms.reading.primal import Penalty, Primal, ball_of, penalty_of
from svmforms.results.certificate import Certificate
from svmforms.results.functions import Hyperplane
from svmforms.results.solution import Equivalents, Model
from svmforms.solving.hinge.program import HingeProgram
from svmforms.solving.hinge.solver import HingeSolution, Start


class Restored(NamedTuple):
    """An answer to the common form, in the terms of the problem's outline."""

    x: Vector  # NaN where it follows from the rest
    multipliers: Vector  # of the rows; 0 where it follows from the rest
    stretch: float = 1.0  # The problem's f is this multiple of the common form's.


@dataclass(frozen=True, eq=False, kw_only=True)
class Reduction:
    """The common form but for its features. It has a row for each point, or else two runs of them.

    In regression the first run asks for f ≥ y − ε, and the second for f ≤ y + ε.
    """

    form: Primal | Dual
    sign: Vector
    h: Vector
    c: Vector
    origin: float = 0.0
    q: Vector | float = 1.0
    w: Vector | float = 0.0
    budget: float | None = None
    #: What the α of each sign add up to, as in a ν-SVM; or 0, if the two need only be equal.
    total: float = 0.0
    #: The value of yf on the margin, or the tube's half-width. None if there is no single one.
    edge: float | None
    #: Whether some constraints have been left out, so that this is only a relaxation.
    is_relaxation: bool

    @property
    def needs_only_inner_products(self) -> bool:
        """Whether β is the sum of αᵢyᵢxᵢ, as under a plain ridge."""
        is_ridge = not np.any(self.w) and bool(np.all(self.q == 1))
        return is_ridge and self.budget is None and not self.has_constraints

    @property
    def has_constraints(self) -> bool:
        """Whether the program has rows besides the points'."""
        return False

    @property
    def has_rho(self) -> bool:
        """Whether the margin or the tube is a variable. With one class, the intercept is −ρ."""
        return bool(self.total) and self.sign.min() < 0

    @property
    def nu(self) -> float | None:
        """ν, if this is the ν-SVM: the total of α, over the total if each were at its bound."""
        cost = common_value(self.c) if self.has_rho and self.form.classify else None
        if not cost or self.h.any() or self.is_relaxation or not self.needs_only_inner_products:
            return None
        return common_value(np.array([2 * self.total / (len(self.c) * cost)]))

    def settled(self, solution: HingeSolution) -> tuple[Reduction, HingeSolution]:
        """Put ρ into the margin or the tube, and return the reduction and answer that result."""
        if not self.has_rho or self.edge is None:
            return self, solution
        rho, runs = solution.rho, solution.residual[: len(self.sign)].reshape(-1, len(self.form.y))
        if len(runs) == 2 and not runs.any(axis=0).all():  # A point on both edges leaves no tube.
            rho = self.edge
        edge = self.edge + rho if len(runs) == 1 else self.edge - rho
        return replace(self, total=0.0, h=self.h + rho, edge=edge), replace(solution, rho=rho)

    def program(self, features: Matrix) -> HingeProgram:
        """Return the common form on these features: X, or those of the kernel."""
        features, has_rho = np.asarray(features), bool(self.has_rho)
        (n, p), slopes = features.shape, slice(1, features.shape[1] + 1)
        A = np.empty((len(self.sign), p + 1 + has_rho))
        A[:, 0], A[:, p + 1 :] = self.sign, -1.0
        np.multiply(
            self.sign.reshape(-1, n, 1), features, out=A.reshape(-1, n, len(A.T))[..., slopes]
        )
        q, w, g = np.zeros((3, A.shape[1]))
        q[slopes], w[slopes] = self.q, self.w
        g[-1 if has_rho else 0] = -2 * self.total if has_rho else self.total
        return HingeProgram(A, self.h, self.c, q, w, self.budget, self.origin, 0, g, has_rho)

    def start(self, x: Vector, features: Matrix) -> Start:
        """Translate the answer that a solver has left in the problem. x has its variables."""
        raise NotImplementedError

    def restore(self, solution: HingeSolution) -> Restored:
        """Translate the common form's answer back."""
        raise NotImplementedError

    def fill_in(self, x: Vector) -> None:
        """Set what a candidate's x leaves open at its best, if that takes no solver."""

    def model(
        self,
        reading: Reading,
        solution: HingeSolution,
        x: Vector,
        stretch: float,
        certificate: Certificate,
    ) -> tuple[Model, Certificate]:
        """Return the f of an answer, given what `restore` has made of it."""
        plane, n = self._plane(solution, x, stretch), len(reading.y)
        dual_coef, radius = stretch * self.dual_coef(solution, n), stretch * solution.beta0_radius
        edge = None if self.edge is None else stretch * self.edge
        model, certificate = model_of(reading, plane, dual_coef, edge, certificate, radius)
        same, overshoot = self._equivalents(solution), self._overshoot(reading, solution)
        return replace(model, overshoot=overshoot, equivalents=same), certificate

    def dual_coef(self, solution: HingeSolution, n: int) -> Vector:
        """Return αᵢyᵢ for each of the n points; in regression, αᵢ − αᵢ*."""
        return (solution.alpha[: len(self.sign)] * self.sign).reshape(-1, n).sum(axis=0)

    def _plane(self, solution: HingeSolution, x: Vector, stretch: float) -> Hyperplane:
        return Hyperplane(solution.beta, solution.centre, solution.f_at_centre)

    def _overshoot(self, reading: Reading, solved: HingeSolution) -> Vector | None:
        """Return how far each point is past its edge, if the program's rows are those edges."""
        runs = solved.residual[: len(self.sign)].reshape(-1, len(reading.y))
        if self.edge is None or len(runs) != (1 if reading.classify else 2):
            return None
        return runs[0] / (self.edge or 1.0) if reading.kind == CLASSIFIER else runs.max(axis=0)

    def _equivalents(self, solved: HingeSolution) -> Equivalents | None:
        """Convert among L, C and λ, which all have their margins at f = ±1."""
        level, is_margin = self.edge, self.form.classify and len(self.sign) == len(self.form.y)
        is_margin = is_margin and self.sign.min() < 0
        if not (is_margin and level and solved.cost_interval):
            return None
        if np.asarray(self.q).min() != 1 or self.c.min() != self.c.max():
            return None
        low, high = solved.cost_interval
        C = solved.cost / level
        L, length = float(solved.slack.sum()) / level, float(np.linalg.norm(solved.beta)) / level
        same = Equivalents(L, C, (low / level, high / level), 1 / C)
        return with_nu(same, length, solved.sign, solved.residual)


def tube_targets(y: Vector, epsilon: float) -> tuple[Vector, float]:
    """Return h for the two runs of a regression, and the origin from which it is measured."""
    origin = float(np.partition(y, len(y) // 2)[len(y) // 2])
    return np.concatenate([y - origin, origin - y]) - epsilon, origin


def reduction_of(reading: Reading) -> Reduction:
    """Return a problem as a case of the common form. If it is none, `Unreadable` says why."""
    form = reading.form
    require(reading.kind != MULTICLASSIFIER, "it has an f for each class")
    require(form is not None and form.name != UNREAD, "it has no linear f that can be read")
    assert reading.outline is not None
    for term in reading.outline.curves:
        require(term.kind in PLAIN_TERMS, f"it has a {term.kind} term")
    if isinstance(form, Primal):
        return reduce_primal(form, reading.kernel)
    assert isinstance(form, Dual)
    if reading.kind == DETECTOR:
        return reduce_nu_dual(form)
    if np.isfinite(form.sides.most).all() and any(total.unsigned for total in form.totals):
        # If this fails, it may still be a box dual with one more constraint.
        with contextlib.suppress(Unreadable):
            return reduce_nu_dual(form)
    return reduce_dual(form)


def reduce(reading: Reading) -> Reduction | None:
    """Return a problem as a case of the common form, or None if it is none."""
    with contextlib.suppress(Unreadable):
        return reduction_of(reading)
    return None


# The primals that are the common form: a penalty plus hinges, under linear constraints.
#
# Two more are so by a theorem. Under a hard margin or a budget, ‖β‖ has the same minimiser as
# ‖β‖². And the widest margin M with ‖β‖ ≤ R is that minimiser again, stretched to the length R.

NO_HINGE = "its loss is not a hinge with one cost or one budget"


@dataclass(frozen=True, eq=False, kw_only=True)
class PrimalReduction(Reduction):
    """Row k of the common form is the comparison `order[k]`."""

    form: Primal
    order: Indices
    penalty: Penalty
    constraints: Constraints
    #: Where M is in x, and the value of yf on the margin for each unit of it.
    margin: tuple[int, float] | None
    #: Where ρ or ε is in x, if it has a price, and what each unit of it adds to every row's target.
    level: tuple[int, float] | None = None

    @property
    def has_constraints(self) -> bool:
        """Whether the program has rows besides the points'."""
        return len(self.constraints.h) > 0

    def program(self, features: Matrix) -> HingeProgram:
        """Return the common form, with the constraints on β₀ and β."""
        A, h = self.constraints.A, self.constraints.h
        if self.penalty.is_absent:
            A = _without_a_penalty(features, self.form, A, h)
        return super().program(features).with_constraints(A, h)

    def start(self, x: Vector, features: Matrix) -> Start:
        """Take the solver's β₀ and β, with the margins where the common form has them."""
        form = self.form
        if self.margin and np.isnan(x[self.margin[0]]):  # M is a hidden minimum.
            x = form.outline.completed(x)
        stretch = x[self.margin[0]] * self.margin[1] if self.margin else 1.0
        slopes = form.slopes.at(x) / stretch
        beta = slopes if form.signs is None else (form.signs * slopes) @ features
        price = 1.0
        if self.constraints.budget_row is not None:
            price = (
                form.outline.multipliers()[self.constraints.budget_row] * self.constraints.per_slack
            )
            price /= self._multiplier_per_alpha(float(np.linalg.norm(beta)) or np.nan)
        rho = x[self.level[0]] * self.level[1] if self.level else 0.0
        return Start(form.intercept.at(x)[0] / stretch, beta, price, rho)

    def settled(self, solution: HingeSolution) -> tuple[Reduction, HingeSolution]:
        """Put ρ into the margin or the tube. In a tube of no width, a point keeps only one α."""
        reduction, solution = super().settled(solution)
        alpha, n = solution.alpha.copy(), len(self.form.y)
        if self.level and len(self.sign) == 2 * n:
            alpha[: 2 * n] -= np.tile(np.minimum(alpha[:n], alpha[n : 2 * n]), 2)
        radius = max(solution.beta0_radius, solution.radius_with_rho)
        return reduction, replace(solution, alpha=alpha, beta0_radius=radius)

    def restore(self, solution: HingeSolution) -> Restored:
        """Put the answer into the problem's own variables, and α into its multipliers."""
        form, order, m = self.form, self.order, len(self.order)
        length = float(np.linalg.norm(solution.beta))
        stretch = self.penalty.radius / length if self.margin else 1.0
        x = np.full(form.outline.size, np.nan)
        if form.signs is None:
            slopes = solution.beta
        else:
            slopes = form.signs * self.dual_coef(solution, len(form.y))
            x[self.penalty.gram_column] = self.penalty.gram_scale * length**2
        x[form.slopes.columns[:, 0]] = stretch * slopes / form.slopes.weights[:, 0]
        beta0 = stretch * solution.beta0 - form.intercept.constant
        x[form.intercept.columns] = beta0 / form.intercept.weights
        self.constraints.pin(x, solution.residual[m:])
        if self.margin:
            x[self.margin[0]] = stretch / self.margin[1]
        if self.level:
            x[self.level[0]] = solution.rho / self.level[1]
        size = np.abs(form.comparisons.scale)[order]
        if not np.isinf(self.c[0]):
            slack = stretch * solution.slack[:m] * size / form.slack_weight[order]
            x[form.slack] = np.bincount(form.slack[order], slack, len(x))[form.slack]

        worth, multipliers = self._multiplier_per_alpha(length), np.zeros(form.outline.height)
        multipliers[form.comparisons.number[order]] = worth * solution.alpha[:m] / size
        self.constraints.put(multipliers, worth * solution.alpha[m:], worth * solution.cost)
        if self.margin:
            self.penalty.put_for_the_ball(multipliers, self._gain * stretch)
        return Restored(x, multipliers, stretch)

    def fill_in(self, x: Vector) -> None:
        """Write the best β₀ into x, unless a constraint limits it, and then the least slack."""
        form, slack, scale = self.form, self.form.slack, self.form.comparisons.scale
        if self.is_relaxation or self.margin or self.total:
            return

        def shortfall() -> Vector:
            rows = [each.affine.at(np.nan_to_num(x)) for each in form.outline.rows]
            return -np.concatenate(rows)[form.comparisons.number]

        if np.isnan(x[form.intercept.columns]).any():
            if self.constraints.A[:, 0].any():
                return
            weights = self.c[np.argsort(self.order)]  # Under a budget, the least total is best.
            best = best_intercept(shortfall() / scale, form.side, weights)
            x[form.intercept.columns] = best / form.intercept.weights
        if (slack >= 0).all():
            x[slack] = 0.0
            np.maximum.at(x, slack, shortfall() / form.slack_weight)

    def _plane(self, solution: HingeSolution, x: Vector, stretch: float) -> Hyperplane:
        """Return f. What a constraint holds at a number is exactly that number."""
        if self.form.signs is not None:
            return super()._plane(solution, x, stretch)
        beta = self.form.slopes.at(x) + 0.0
        tight = self.constraints.A[solution.residual[len(self.order) :] == 0]
        if any(row[0] and not row[1:].any() for row in tight):
            return Hyperplane(beta, np.zeros(len(beta)), float(self.form.intercept.at(x)[0]))
        return Hyperplane(beta, solution.centre, stretch * solution.f_at_centre)

    @property
    def _gain(self) -> float:
        """How much the objective improves for each unit of the margin."""
        assert self.margin is not None
        return -self.form.outline.costs[self.margin[0]] / self.margin[1]

    def _multiplier_per_alpha(self, length: float) -> float:
        """Return the problem's multiplier for each unit of α, at this ‖β‖ of the common form."""
        if self.margin:
            return self._gain / length**2
        return self.penalty.on_length / length if self.penalty.on_length else self.penalty.unit


def reduce_primal(form: Primal, kernel: TrainedKernel | None) -> PrimalReduction:
    """Recognise the common form in a primal."""
    outline, found, n = form.outline, form.comparisons, len(form.y)
    is_plain = form.slopes.is_one_entry and form.intercept.columns.size <= 1
    require(is_plain, "β or β₀ is made of several variables")
    require(not form.slopes.constant.any(), "β has a constant part")
    require(found.is_limit.all() and (form.slack_weight > 0).all(), NO_HINGE)
    variable, order, terms = variable_margin(form), _in_runs(form), form.costly_terms
    margin, level = (None, variable) if terms else (variable, None)
    is_widest = form.classify and not (kernel or form.compared.constant.any())
    require(not margin or is_widest, "its margin is a variable, and it has no penalty")
    slacks = form.slack[form.slack >= 0]
    is_alone = not outline.costs[slacks].any()
    penalty = ball_of(form) if margin else penalty_of(form, kernel, terms, is_alone)
    widening = variable and (variable[0], variable[1] * (1 if len(order) == n else -1))
    constraints = constraints_of(form, widening, penalty.ball_row)

    # Nothing may be left in the objective that has not been accounted for.
    unread = outline.costs.copy()
    unread[penalty.columns] = unread[slacks] = 0.0
    if margin:
        require(unread[margin[0]] * margin[1] < 0, "its objective does not widen the margin")
        unread[margin[0]] = 0.0
    total, is_one_class = 0.0, kind_of(form.y, form.classify) == DETECTOR
    if level and not is_one_class:
        total, unread[level[0]] = -unread[level[0]] / level[1] / 2, 0.0
    elif is_one_class and form.intercept.is_one_entry:
        column = form.intercept.columns[0, 0]
        total, unread[column] = unread[column] / form.intercept.weights[0, 0], 0.0
    if level or is_one_class:
        require(total > 0 and penalty.is_ridge, "it does not weigh a ridge against its margin")
    require(not unread.any(), "its objective has a linear term besides the slack")

    c = costs_of_slack(form, constraints.budget is not None)[order]
    is_priced = constraints.budget is None and not np.isinf(c[0])
    if is_priced:
        require(not (margin or penalty.on_length), "it weighs the slack against a norm or a margin")
    else:
        require(not total, "its margin has a price, and its slack has none")
        require(penalty.is_ridge, "it limits the slack, and its penalty is not a ridge")

    edge = 1.0 if margin else form.edge(np.zeros(outline.size))
    h, origin = (np.ones(n) if margin else form.compared.constant[order]), 0.0
    if not form.classify and edge is not None and len(order) == 2 * n:
        h, origin = tube_targets(form.y, edge)
    has_margins = form.classify and len(order) == n and (h > 0).all()
    require(not level or edge is not None, "its points have margins of their own")
    require(is_priced or has_margins, "it limits the slack, and has no margin between two classes")
    return PrimalReduction(
        sign=form.side[order],
        h=h,
        c=c / penalty.unit if is_priced else c,
        origin=origin,
        q=penalty.q,
        w=penalty.w,
        budget=constraints.budget,
        total=total / penalty.unit,
        edge=edge,
        is_relaxation=constraints.leaves_some_out,
        form=form,
        order=order,
        penalty=penalty,
        constraints=constraints,
        margin=margin,
        level=level,
    )


def _without_a_penalty(X: Matrix, form: Primal, A: Matrix, h: Vector) -> Matrix:
    """Return the constraints' coefficients, less any that is only the rounding in a mean of X.

    The perceptron's are the difference of two means. With nothing to hold β back, a coefficient
    of 1e-17 on a constant feature would let a β of 1e17 meet that constraint for free.
    """
    if X.shape[1] > MOST_OF_BOTH:
        raise TooLargeError(
            f"With no penalty, a problem such as the perceptron takes at most {MOST_OF_BOTH:,} "
            "features. Use fewer, or add a penalty."
        )
    if not (form.classify and len(h)):
        return A
    between = X[form.y > 0].mean(axis=0) - X[form.y < 0].mean(axis=0)
    is_noise = np.abs(between) <= ROUNDING * np.abs(X).mean(axis=0)
    is_dropped = np.append(False, is_noise) & (np.abs(A) <= np.append(0.0, 2 * np.abs(between)))
    A = np.where(is_dropped, 0.0, A)
    if is_noise.all() and (h[~A.any(axis=1)] > 0).any():
        raise NotSeparableError(
            "The two classes have the same mean, so no hyperplane does better than another by "
            "the perceptron's criterion. Add features that tell them apart, with basis=."
        )
    return A


def variable_margin(form: Primal) -> tuple[int, float] | None:
    """Return M's place and coefficient, if every point is held to a multiple of a variable M."""
    compared = form.compared
    if compared.is_numbers:
        return None
    multiple = common_value(compared.weights[:, 0])
    require(
        compared.is_one_entry and multiple, "it compares f with more than a number and a margin"
    )
    assert multiple is not None
    return int(compared.columns[0, 0]), multiple


def _in_runs(form: Primal) -> Indices:
    """Order the comparisons by point: in one run, or in a run for each side."""
    point, n = form.comparisons.point, len(form.y)
    place = point if len(point) == n else point + n * (form.side < 0)
    is_even = len(point) in (n, 2 * n) and np.bincount(place, minlength=len(point)).all()
    require(is_even, "its points do not have one hinge each, or two")
    order = np.empty(len(point), np.intp)
    order[place] = np.arange(len(point))
    return order


def costs_of_slack(form: Primal, has_budget: bool) -> Vector:
    """Return what each comparison pays for a unit by which f falls short, under a hinge."""
    slack, outline = form.slack, form.outline
    if (slack < 0).all():
        return np.full(len(slack), np.inf)
    require((slack >= 0).all(), "only some of its points have slack")
    floor, count = outline.box[0][slack], np.bincount(slack)[slack]
    if not ((count == 1) & (floor == 0)).all():
        # One slack may serve both edges of a tube, as only one of them can be crossed.
        width = -np.bincount(slack, form.compared.constant)[slack]
        is_pair = (count == 2) & (np.bincount(slack, form.side)[slack] == 0)
        is_tube = is_pair & np.where(floor == 0, width >= 0, (floor < 0) & (width == 0))
        owner = np.zeros(outline.size, np.intp)
        owner[slack] = form.comparisons.point
        require(is_tube.all() and (owner[slack] == form.comparisons.point).all(), NO_HINGE)
    costs = outline.costs[slack] * np.abs(form.comparisons.scale) / form.slack_weight
    require((costs >= 0).all() and costs.any() != has_budget, NO_HINGE)
    return np.ones(len(slack)) if has_budget else costs


# Read a primal's other constraints: linear ones on β₀ and β, and a budget for the slack.

#: Each constraint is a full row of the common form, and together they may take this much room.
MOST_ENTRIES = 10_000_000

#: Stands for an infinite bound, which would turn the arithmetic into NaN.
FARTHEST = 1e150


@dataclass(eq=False)
class Constraints:
    """Aθ ≥ h, where θ is (β₀, β). An equation is two such rows."""

    A: Matrix
    h: Vector = field(default_factory=lambda: np.zeros(0))
    #: For each row: its number in the outline or −1, and −1 if it is an equation's second row.
    origins: list[tuple[int, float]] = field(default_factory=list)
    #: For each row that bounds one entry of x: its position here, that entry, and the bound.
    bounds: list[tuple[int, int, float]] = field(default_factory=list)
    budget: float | None = None
    budget_row: int | None = None
    per_slack: float = 1.0  # how much of the budget's row a unit of slack takes
    leaves_some_out: bool = False

    def add(self, A: Matrix, h: Vector, numbers: list[int], is_equality: bool) -> None:
        """Ask for Aθ ≥ h, or for Aθ = h."""
        for direction in (1.0, -1.0) if is_equality else (1.0,):
            self.A, self.h = np.vstack([self.A, direction * A]), np.append(self.h, direction * h)
            self.origins += [(number, direction) for number in numbers]

    def pin(self, x: Vector, residual: Vector) -> None:
        """Put an entry that has reached its bound exactly there."""
        for position, column, limit in self.bounds:
            if residual[position] == 0:
                x[column] = limit

    def put(self, multipliers: Vector, alpha: Vector, price: float) -> None:
        """Set the multipliers of the outline's rows."""
        for (number, direction), value in zip(self.origins, alpha, strict=True):
            if number >= 0:
                multipliers[number] += direction * value
        if self.budget_row is not None:
            multipliers[self.budget_row] = price / self.per_slack


def constraints_of(form: Primal, margin: tuple[int, float] | None, ball: int | None) -> Constraints:
    """Sort out every row that is no comparison. `ball` is the row of ‖β‖ ≤ R, if it is in use."""
    p, offset = form.slopes.height, form.intercept.constant
    found = Constraints(np.zeros((0, p + 1)))
    if form.intercept.is_numbers:
        require(form.signs is None and not (margin and offset.any()), "its intercept is fixed")
        found.add(np.eye(1, p + 1), offset, [-1], is_equality=True)
    bounding = _further_bounds(form, margin, ball)
    place, multiple = _places_in_theta(form)
    for rows in [*form.other_rows, *bounding]:
        row, column, weight = rows.affine.entries()
        height, constant = rows.affine.height, rows.affine.constant
        is_on_theta = (place[column] >= 0).all() and form.signs is None
        # Stretching β to the ball's length leaves only a homogeneous constraint as it was.
        scales = not (margin and (constant.any() or offset.any()))
        if is_on_theta and scales and (len(found.h) + 2 * height) * p <= MOST_ENTRIES:
            if rows in bounding:
                limits = -constant / weight + 0.0
                found.bounds += zip(len(found.h) + row, column, limits, strict=True)
            A = np.zeros((height, p + 1))
            np.add.at(A, (row, place[column]), weight * multiple[column])
            numbers = list(range(rows.first, rows.first + height))
            found.add(
                A, np.maximum(A[:, 0] * offset - constant, -FARTHEST), numbers, rows.is_equality
            )
        elif found.budget is not None or not _read_budget(found, form, rows, margin):
            found.leaves_some_out = True
    return found


def _further_bounds(form: Primal, margin: tuple[int, float] | None, ball: int | None) -> list[Rows]:
    """List the bounds, but for those that the common form has already.

    A bound at 0 on a slack is part of its hinge, and one on M holds by itself.
    """
    outline, bounds = form.outline, form.outline.bounds
    is_floor = (bounds.limit * np.sign(bounds.weight) <= 0) & ~bounds.is_equality
    is_harmless = np.zeros(outline.size + 1)
    is_harmless[form.slack] = 1.0
    if margin:
        is_harmless[margin[0]] = margin[1]
    is_settled = is_floor & (is_harmless[bounds.column] * bounds.weight > 0)
    if ball is not None:
        is_settled |= bounds.row == ball
    is_open = np.zeros(outline.height + 1, bool)
    is_open[bounds.row[~is_settled]] = True
    is_open[form.comparisons.number] = False
    return [rows for rows in outline.rows if rows.is_bound and is_open[rows.numbers].any()]


def _places_in_theta(form: Primal) -> tuple[Indices, Vector]:
    """Return each entry of x's place in θ, or −1, and what multiple it is of what is there."""
    place, multiple = np.full(form.outline.size, -1), np.zeros(form.outline.size)
    place[form.slopes.columns[:, 0]] = np.arange(1, form.slopes.height + 1)
    multiple[form.slopes.columns[:, 0]] = 1 / form.slopes.weights[:, 0]
    place[form.intercept.columns], multiple[form.intercept.columns] = 0, 1 / form.intercept.weights
    return place, multiple


def _read_budget(
    found: Constraints, form: Primal, rows: Rows, margin: tuple[int, float] | None
) -> bool:
    """Take these rows as the budget, if they are one row that says Σ slack ≤ L, or ≤ L·M."""
    outline, slack = form.outline, form.slack
    if (
        rows.affine.height > 1
        or rows.is_equality
        or (slack < 0).any()
        or outline.costs[slack].any()
    ):
        return False
    coefficients, allowed = rows.affine.gradient(1.0, outline.size), rows.affine.constant[0]
    per_slack = common_value(
        -coefficients[slack] * np.abs(form.comparisons.scale) / form.slack_weight
    )
    coefficients[slack] = 0.0
    if margin:
        if allowed:
            return False
        allowed, coefficients[margin[0]] = coefficients[margin[0]] / margin[1], 0.0
    if per_slack is None or per_slack <= 0 or coefficients.any():
        return False
    found.budget, found.budget_row, found.per_slack = allowed / per_slack, rows.first, per_slack
    return True


# The duals that are the common form seen from the other side: its multipliers are their α.
#
# A *box dual* has bounds on α, and Σαy = 0. It is the dual of the soft margin, or of the tube.
# The *hulls* have α ≥ 0, the same total in each class, and only ‖Σαyx‖ to minimise. Their answer
# is a multiple of the hard margin's α. A *ν dual* is a box dual whose α have a fixed total as well.

NOT_SQUARED = "its objective is not that of the usual dual"
UNEVEN_TOTALS = "it does not fix one total of α for each class"
NOT_NU = "it is not the ν-SVM"


@dataclass(frozen=True, eq=False, kw_only=True)
class DualReduction(Reduction):
    """Side k of the dual is row `rows[k]` of the common form."""

    form: Dual
    rows: Indices
    totals: list[Total]
    #: The size of a side's coefficient, for each unit of α. None for the hulls.
    per_alpha: float | None
    mass: float = 0.0  # the hulls' Σ of those sizes

    def start(self, x: Vector, features: Matrix) -> Start:
        """Build β from the solver's α, and take β₀ from its multipliers."""
        outline = self.form.outline
        dual_coef, intercept, edge = self.form.implied(outline.completed(x), outline.multipliers())
        if self.total:
            rho = edge if self.form.has_margin else (self.edge or 0.0) - edge
            return Start(intercept - (0.0 if self.has_rho else rho), dual_coef @ features, rho=rho)
        unit = edge if self.form.has_margin else 1.0
        return Start(np.divide(intercept, unit), dual_coef @ features / unit)

    def settled(self, solution: HingeSolution) -> tuple[Reduction, HingeSolution]:
        """Put ρ into the margin or the tube. Two classes then have their margins at ±1."""
        plain, solution = super().settled(solution)
        if not (self.has_rho and self.form.has_margin and self.per_alpha):
            return plain, solution
        unit, per_alpha = solution.rho, self.per_alpha * solution.rho
        scaled = replace(self, total=0.0, h=plain.h / unit, c=self.c / unit, per_alpha=per_alpha)
        return replace(scaled, edge=1.0), solution.over(unit)

    def restore(self, solution: HingeSolution) -> Restored:
        """Put α into the variables, and β₀ into the multipliers of the totals."""
        form, sides, alpha = self.form, self.form.sides, solution.alpha[self.rows]
        per_alpha = self.per_alpha or self.mass / alpha.sum()
        size = np.where(alpha == self.c[self.rows], sides.most, alpha * per_alpha)
        x = np.full(form.outline.size, np.nan)
        x[form.gram.column] = 0.0
        np.add.at(x, sides.column, size / sides.weight)
        # From α it would be a small difference of large numbers.
        x[form.gram.term.columns] = form.gram.value(per_alpha * np.linalg.norm(solution.beta))

        # The free α are stationary when the totals' multipliers supply β₀ and the margin.
        unit = form.cost * form.gram.curvature(x) * per_alpha
        parts = np.array([[total.signed, total.unsigned] for total in self.totals]).T
        edge = self.edge or 0.0
        price = unit * edge - form.gain if form.has_margin else form.charge - unit * edge
        wanted = [-unit * solution.beta0, price]
        if self.sign.min() > 0:  # With one class, the two sums are one.
            parts, wanted = parts.sum(axis=0, keepdims=True), [sum(wanted)]
        multipliers = np.zeros(form.outline.height)
        count = len(self.totals)
        numbers = [total.number for total in self.totals]
        multipliers[numbers] = np.linalg.solve(parts[:count], wanted[:count])
        return Restored(x, multipliers)


def reduce_dual(form: Dual) -> DualReduction:
    """Recognise a box dual, or the hulls."""
    n, (rows, sign, most) = len(form.y), _as_rows(form)
    is_hard = bool(np.isinf(most).any()) or form.gain == 0
    require(form.has_margin or not is_hard, "its tube allows no slack")
    # A limit on Σ(α + α*) sets the tube's width, so the problem without it is of no use.
    require(form.has_margin or not any(t.unsigned for t in form.totals), "it limits the total of α")

    equations = [total for total in form.totals if total.is_equality]
    if form.gain == 0:
        totals, per_alpha, mass = equations[:2], None, _mass_of_the_hulls(equations[:2])
    else:
        totals = [each for each in equations if each.unsigned == each.constant == 0][:1]
        require(totals, "it lacks the constraint Σαy = 0")
        require(form.gram.term.kind != "length", NOT_SQUARED)
        per_alpha, mass = form.gain / (2 * form.cost * form.gram.scale), 0.0

    edge = 1.0 if form.has_margin else form.charge / form.gain
    require(edge >= 0, "its tube has a width below 0")
    h, origin = (np.ones(n), 0.0) if form.has_margin else tube_targets(form.y, edge)
    return DualReduction(
        sign=sign,
        h=h,
        c=np.full(n, np.inf) if is_hard or per_alpha is None else most / per_alpha,
        origin=origin,
        edge=1.0 if form.classify else edge,
        is_relaxation=leaves_out(form, totals, is_hard),
        form=form,
        rows=rows,
        totals=totals,
        per_alpha=per_alpha,
        mass=mass,
    )


def reduce_nu_dual(form: Dual) -> DualReduction:
    """Recognise a box dual with a total. Any limit on that total is taken to be reached."""
    rows, sign, most = _as_rows(form)
    require(np.isfinite(most).all(), "its α have no upper bound")
    require(form.gram.term.kind != "length" and not form.on_length, NOT_SQUARED)
    require(form.gain == 0 if form.has_margin else not form.classify, NOT_NU)
    require(not leaves_out(form, form.totals, is_hard=False), NOT_NU)
    if sign.min() > 0:
        require(len(form.totals) == 1 and form.totals[0].unsigned, UNEVEN_TOTALS)
        total = -form.totals[0].constant / (form.totals[0].signed + form.totals[0].unsigned)
    else:
        total = _mass_of_the_hulls(form.totals) / 2
    require(total > 0, UNEVEN_TOTALS)

    per_alpha = (form.gain or 1.0) / (2 * form.cost * form.gram.scale)
    edge = 0.0 if form.has_margin else form.charge / form.gain
    h, origin = (0 * most, 0.0) if form.has_margin else tube_targets(form.y, edge)
    return DualReduction(
        sign=sign,
        h=h,
        c=most / per_alpha,
        total=total / per_alpha,
        origin=origin,
        edge=edge,
        is_relaxation=False,
        form=form,
        rows=rows,
        totals=form.totals,
        per_alpha=per_alpha,
    )


def _as_rows(form: Dual) -> tuple[Indices, Vector, Vector]:
    """Return each side's row in the common form, and each row's sign and greatest coefficient."""
    sides, n = form.sides, len(form.y)
    rows = sides.point if form.has_margin else sides.point + n * (sides.sign < 0)
    sign = form.y if form.has_margin else np.repeat([1.0, -1.0], n)
    require(not form.own_terms, "each α has a curved term of its own")
    require(np.bincount(rows).max() == 1, "a point has two α on one side")
    most = np.zeros(len(sign))
    most[rows] = sides.most
    return rows, sign, most


def _mass_of_the_hulls(totals: list[Total]) -> float:
    """Return Σs, if two equations give both classes the same total."""
    require(len(totals) == 2, UNEVEN_TOTALS)
    matrix = np.array([[total.signed, total.unsigned] for total in totals])
    require(np.linalg.matrix_rank(matrix) == 2, UNEVEN_TOTALS)
    difference, mass = np.linalg.solve(matrix, [-total.constant for total in totals])
    require(mass > 0 and are_close(mass + difference, mass), UNEVEN_TOTALS)
    return float(mass)


def leaves_out(form: Dual, totals: list[Total], is_hard: bool) -> bool:
    """Say whether a dual has a constraint besides its box and these totals."""
    outline, column = form.outline, form.gram.column
    low, high = outline.box
    # The lone point of a class is fixed by its total, which is no further bound.
    is_fixed = np.zeros(outline.size, bool)
    for total in totals:
        is_fixed[outline.bounds.column[outline.bounds.row == total.number]] = True
    is_capped = np.isfinite(form.sides.most) & ~is_fixed[form.sides.column]
    others = np.ones(outline.size, bool)
    others[column] = False
    return bool(
        form.foreign
        or form.own_rows
        or len(form.totals) > len(totals)
        or (is_hard and (is_capped.any() or len(is_capped) < len(form.y)))
        or np.any(((low > 0) | (high < 0))[column] & ~is_fixed[column])
        or np.isfinite([low[others], high[others]]).any()
    )


# The ν that gives a soft margin.


#: The soft margin at the equivalent cost is the same answer if it differs by only this share.
SAME_SLACK = 1e-6


def with_nu(same: Equivalents, length: float, y: Vector, residual: Vector) -> Equivalents:
    """Add the ν that singles out a soft margin, given its ‖β‖ and 1 − yf.

    At the cost C, νn = Σα/C = ‖β‖²/C + L, and each class carries half of that. A point inside the
    margin carries 1, and one on it up to 1. Unless those on the margin are left with more than
    nothing and less than all, the ν-SVM can move that class's edge for free, and β₀ with it.
    """
    inside, on_or_inside = (
        np.array([np.sum(rows & (y > 0)), np.sum(rows & (y < 0))])
        for rows in (residual > 0, residual >= 0)
    )
    low, high = same.C_interval
    for C in same.C, min((low + high) / 2, 2 * low) or same.C:
        half = (length**2 / C + same.L) / 2
        noise = SAME_SLACK * max(half, 1.0)
        is_above_the_least = length**2 / C > noise  # The least ν may be as high as L/n.
        if is_above_the_least and inside.max() + noise < half < on_or_inside.min() - noise:
            return replace(same, nu=2 * half / len(y))
    half = round(half) if abs(half - round(half)) <= noise else half
    return replace(same, nu=None, shared_nu=2 * half / len(y))
