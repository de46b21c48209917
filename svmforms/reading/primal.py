"""The primal form: a problem whose variables include β, with its slack, margin and penalty."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import cvxpy as cp
import numpy as np

from svmforms.errors import InputError, NotSeparableError
from svmforms.inputs.arrays import ROUNDING, Indices, Mask, Matrix, Vector
from svmforms.inputs.gram import TrainedKernel
from svmforms.inputs.targets import CLASSIFIER, DETECTOR, kind_of
from svmforms.reading import atoms
from svmforms.reading.affine import TWO_CANDIDATES, Affine, Unreadable, added, require
from svmforms.reading.comparisons import (
    OTHER_THAN_Y,
    UNCLEAR,
    Comparisons,
    Points,
    Traced,
    are_even,
    common_value,
    constant_part,
    guesses,
)
from svmforms.reading.form import (
    KERNEL_PRIMAL,
    NO_INTERCEPT,
    PRIMAL,
    Form,
    Optimum,
    Proposal,
    Reading,
    Role,
    candidate_function,
    model_of,
)
from svmforms.reading.gram_terms import gram_terms
from svmforms.reading.outline import SQUARES, Outline, Rows, Term
from svmforms.results.certificate import TOLERANCE, Certificate
from svmforms.results.functions import Hyperplane
from svmforms.results.solution import Model

#: Losses that treat every point alike, and have no margin or tube of their own.
PLAIN_LOSSES = ("logistic", "exp", "square", "power", "huber", "sum_squares", "length", "norm")


@dataclass(frozen=True, eq=False)
class Primal(Form):
    """f = intercept + rows @ slopes, where the rows are those of X or of a Gram matrix.

    Comparison k says that side[k] · f ≥ compared[k] − its slack, at its point.
    """

    slopes: Affine  # a row for each coefficient, with any constant, as in w0 + w
    intercept: Affine  # one row, with any constant, and with no entry of x if β₀ is fixed
    comparisons: Comparisons  # with their scale as the multiple of f
    compared: Affine
    slack: Indices  # where each comparison's slack is in x, or −1
    slack_weight: Vector  # its coefficient in the row; NaN if the row has two
    signs: Vector | None = None  # With a kernel, f = β₀ + Σ signsᵢ slopesᵢ K(x, xᵢ).

    @property
    def name(self) -> str:
        """Which form this is."""
        return PRIMAL if self.signs is None else KERNEL_PRIMAL

    def model(self, reading: Reading, optimum: Optimum) -> tuple[Model, Certificate]:
        """Return f, which the variables hold."""
        x, _, certificate, dual_coef, plane, radius = optimum
        if plane is None:
            beta = self.slopes.at(x)
            if self.signs is not None:
                dual_coef = self.signs * beta
                beta = dual_coef @ reading.features
            plane = Hyperplane(beta, np.zeros(len(beta)), float(self.intercept.at(x)[0]))
        assert dual_coef is not None
        edge = self._edge_at_the_optimum(x, plane, reading.features)
        return model_of(reading, plane, dual_coef, edge, certificate, radius)

    def coefficients(self, x: Vector) -> tuple[Vector, Vector | None]:
        """Return β, or the weights of a kernel's rows, and β₀."""
        return self.slopes.at(x) * (1.0 if self.signs is None else self.signs), self.intercept.at(x)

    def place(
        self, reading: Reading, proposal: Proposal, length: float
    ) -> tuple[Vector, list[cp.Constraint]]:
        """Put a candidate's β₀ and β into x. A sum of variables gets an equation instead."""
        beta0, fixed = proposal.beta0, self.intercept.constant[0]
        slopes, factor = self._slopes_of(reading, proposal, length)
        level = self._level_within_f(reading, np.zeros(self.outline.size))
        fixed -= level
        if self.intercept.is_numbers and beta0 is not None and not np.isclose(beta0, fixed, atol=0):
            raise InputError(f"This problem fixes β₀ at {fixed:.6g}." if fixed else NO_INTERCEPT)
        known = [(self.slopes, factor * slopes)]
        if beta0 is not None and not self.intercept.is_numbers:
            known.append((self.intercept, factor * np.ravel(beta0) + level))
        x, equations = np.full(self.outline.size, np.nan), []
        for part, values in known:
            if part.is_one_entry:
                x[part.columns[:, 0]] = (values - part.constant) / part.weights[:, 0]
            else:
                equations.append(self.outline.expression(part) == values)
        return x, equations

    def candidate(self, reading: Reading, proposal: Proposal, x: Vector, length: float) -> Model:
        """Return the candidate's f, on this problem's scale."""
        slopes, factor = self._slopes_of(reading, proposal, length)
        level, edge, given = self._level_within_f(reading, x), self.edge(x), proposal.dual_coef
        beta0 = float(self.intercept.at(x)[0]) - level
        dual_coef = np.full(len(self.y), np.nan) if given is None else factor * given
        beta = factor * slopes if self.signs is None else None
        f, length = candidate_function(reading, beta, dual_coef, beta0)
        return Model(f, beta0, length, dual_coef, None if edge is None else max(edge - level, 0.0))

    def _level_within_f(self, reading: Reading, x: Vector) -> float:
        """Return the level that a detector compares xᵀβ with, which its f subtracts; or else 0."""
        return (self.edge(x) or 0.0) if reading.kind == DETECTOR else 0.0

    def implied_multipliers(self, reading: Reading, x: Vector, model: Model) -> Vector:
        """Return the multipliers of the margins, which are a multiple of α."""
        outline, found = self.outline, self.comparisons
        multipliers = np.full(outline.height, np.nan)
        own = self.multiplier_per_alpha(reading.kernel) * model.dual_coef[found.point] / found.scale
        if np.isnan(own).any():
            return multipliers
        has_two = np.bincount(found.point)[found.point] > 1  # as the two edges of a tube are
        own = np.where(has_two, np.maximum(own, 0), own)
        # The slack of |y − f| has no bound to take the rest of its cost, so its two rows share
        # that.
        is_shared = (np.bincount(self.slack + 1)[self.slack + 1] == 2) & (self.slack >= 0)
        shares = has_two & is_shared & np.isinf(outline.box[0][self.slack])
        cost = np.nan if self.other_rows else outline.costs + outline.gradient_of_the_squares(x)
        rest = cost - np.bincount(self.slack + 1, own * self.slack_weight, outline.size + 1)[1:]
        multipliers[found.number] = np.where(
            shares, own + rest[self.slack] / (2 * self.slack_weight), own
        )
        return multipliers

    def multiplier_per_alpha(self, kernel: TrainedKernel | None) -> float:
        """Return λ, if the penalty is λ/2 ‖β‖². Only then is β = Σαᵢyᵢxᵢ a KKT condition."""
        found = self.comparisons
        has_one_a_side = np.bincount(2 * found.point + (self.side > 0)).max() == 1
        is_plain = has_one_a_side and found.is_limit.all() and not self.has_linear_part
        return (self.ridge(kernel, self._terms_on_the_slopes) or np.nan) if is_plain else np.nan

    def ridge(self, kernel: TrainedKernel | None, terms: list[Term] | None = None) -> float:
        """Return λ, if these terms, or else the objective's on β alone, are λ/2 ‖β‖²; or 0."""
        if terms is None:
            terms = [t for t in self._terms_on_the_slopes if t in self.costly_terms]
            terms = [t for t in terms if t.arguments[0].is_one_entry]
        try:
            penalty = penalty_of(self, kernel, terms)
        except Unreadable:
            return 0.0
        return penalty.unit if penalty.is_ridge and np.all(penalty.q == 1) else 0.0

    def slopes_in_cvxpy(self, chosen: slice) -> cp.Expression:
        """Return some entries of β, or of a kernel's α."""
        return self.outline.expression(self.slopes)[chosen]

    @property
    def intercept_in_cvxpy(self) -> cp.Expression | None:
        """β₀, unless it is fixed."""
        return None if self.intercept.is_numbers else self.outline.expression(self.intercept)

    @property
    def intercept_sign(self) -> int:
        """The sign of the intercept's variable in f."""
        return int(np.sign(self.intercept.weights.flat[:1].sum()))

    @property
    def has_free_level(self) -> bool:
        """Whether yf is compared with a variable, and with no number."""
        is_free = not (self.compared.is_numbers or self.compared.constant.any())
        return is_free and kind_of(self.y, self.classify) == CLASSIFIER

    @property
    def is_geometric(self) -> bool:
        """Whether it has margins, and either no slack or a budget for it."""
        is_rationed = Role.BUDGET in self.roles and not self.outline.costs[self.slack].any()
        has_margins = (
            kind_of(self.y, self.classify) == CLASSIFIER and self.comparisons.is_limit.all()
        )
        return bool(has_margins and (is_rationed or (self.slack < 0).all()))

    @property
    def allows_no_slack(self) -> bool:
        """Whether it is a hard margin at a fixed level."""
        is_hard = self.comparisons.is_limit.all() and (self.slack < 0).all()
        return bool(is_hard) and self.compared.is_numbers

    @property
    def has_only_hinges(self) -> bool:
        """Whether the loss is not smooth, and there is no lasso."""
        has_lasso = any(term.kind == "abs" for term in self.outline.curves)
        return not has_lasso and (not self.is_smooth or bool((self.slack < 0).all()))

    @property
    def slack_columns(self) -> Indices:
        """Where the points' slacks are in x."""
        return self.slack[self.slack >= 0]

    @cached_property
    def costly_terms(self) -> list[Term]:
        """The curved terms that are in the objective."""
        return [term for term in self.outline.curves if self.outline.costs[term.columns].any()]

    @cached_property
    def side(self) -> Vector:
        """+1 where a comparison pushes f up, and −1 where it pushes f down."""
        return np.sign(self.comparisons.scale)

    @cached_property
    def is_smooth(self) -> bool:
        """Whether the loss has no corner, because every slack goes into a curved term."""
        curved = [a.columns for term in self.outline.curves for a in term.arguments]
        slack = self.slack[self.comparisons.is_limit]
        return bool(np.isin(slack, np.concatenate([[], *map(np.ravel, curved)])).all())

    @cached_property
    def has_linear_part(self) -> bool:
        """Whether the objective has β or β₀ in it directly, as Σ yᵢfᵢ puts them there."""
        costs = self.outline.costs
        if kind_of(self.y, self.classify) == DETECTOR:  # It always has −ρ.
            return bool(costs[self.slopes.columns].any())
        return bool(costs[self.slopes.columns].any() or costs[self.intercept.columns].any())

    def edge(self, x: Vector) -> float | None:
        """Return the value of yf on the margin, or the tube's half-width, if there is one."""
        limits, compared = self.comparisons.is_limit, self.compared.at(x)
        y = self.y[self.comparisons.point]
        if not limits.any():
            if not all(self._is_a_plain_loss(k) for k in np.unique(self.comparisons.use)):
                return None
            # A smooth loss that compares yf with no number, as the logistic does, takes 1.
            return (common_value(compared * self.side * y) or 1.0) if self.classify else 0.0
        if not (self.slack_weight[limits] > 0).all() or self._has_slack_of_slack():
            return None
        if not self.classify:
            return common_value((self.side * y - compared)[limits], np.abs(y[limits]))
        pushes = self.side == y
        level = common_value(compared[limits & pushes])
        holds_back = limits & ~pushes & (self.slack >= 0)
        if level is not None and holds_back.any() and self._costs_anything(self.slack[holds_back]):
            top = common_value(-compared[holds_back])  # It is a tube round the label.
            return (
                None
                if top is None or top < level
                else common_value(np.array([(level + top) / 2]), top)
            )
        return level if level is None else self._within_a_rounded_corner(level)

    @property
    def _margin_rows(self) -> Indices:
        return self.comparisons.number

    @property
    def _terms_on_the_slopes(self) -> list[Term]:
        place = range(self.slopes.columns.min(), self.slopes.columns.max() + 1)
        return [t for t in self.outline.curves if any(a.mentions(place) for a in t.arguments)]

    def _slopes_of(
        self, reading: Reading, proposal: Proposal, length: float
    ) -> tuple[Vector, float]:
        """Return a candidate's coefficients, and the factor that takes them to this scale."""
        dual_coef = proposal.dual_coef
        if self.signs is None and proposal.beta is not None:
            slopes = proposal.beta
        elif dual_coef is None:
            raise InputError(
                "In this problem f is β₀ + Kα, and β does not give α. Pass alpha= instead."
            )
        elif self.signs is None:
            slopes = self.slopes.constant + dual_coef @ reading.X
        else:
            slopes = dual_coef * self.signs
        if not (proposal.is_on_the_usual_scale and reading.kind == CLASSIFIER):
            return slopes, 1.0
        if self.has_free_level and self.signs is None and slopes.any():
            return slopes, length / float(np.linalg.norm(slopes))
        level = self.edge(np.zeros(self.outline.size)) if self.compared.is_numbers else None
        return slopes, level or 1.0

    def _edge_at_the_optimum(self, x: Vector, plane: Hyperplane, X: Matrix) -> float | None:
        """Return the margin or the tube. A margin that is a variable must not be 0."""
        edge = self.edge(x)
        if edge is None or self.compared.is_numbers or not self.classify:
            return None if edge is None or edge < 0 else edge
        if self.compared.constant.any():
            return edge if edge > 0 else None
        spread = np.ptp(plane(X))
        # The solver gives such a problem a β that is 0 but for rounding, in the units of X or of f.
        if edge > TOLERANCE * max(spread, min(np.ptp(X, axis=0).max(), 1.0)) and spread > 0:
            return edge
        raise NotSeparableError(
            "The largest margin is M = 0, as it is where the optimum is beta = 0: no hyperplane "
            "that meets these constraints separates the classes. Allow more slack, or loosen a "
            "constraint."
        )

    def _costs_anything(self, slack: Indices) -> bool:
        """Say whether these slacks matter. Times a mask of the other class, a hinge does not."""
        arguments = [each for term in self.outline.curves for each in term.arguments]
        weight = np.abs(self.outline.costs) + np.isfinite(self.outline.box[1])
        for affine in *arguments, *(rows.affine for rows in self.other_rows):
            weight += affine.magnitudes().gradient(1.0, self.outline.size)
        return bool(weight[slack].any())

    def _is_a_plain_loss(self, use: int) -> bool:
        """Say whether f is in an equation, or in a loss whose value no constraint looks into.

        In (y − f)² ≤ 1, or in a cone, what f is really compared with lies further out.
        """
        source = self.comparisons.sources[use]
        if isinstance(source, Rows):
            return True
        if source.kind not in PLAIN_LOSSES:
            return False
        if len(source.columns) == 1 < source.arguments[0].height:  # It is a total already.
            return True
        place = range(source.columns[0], source.columns[-1] + 1)
        mentions = [rows.affine for rows in self.outline.rows if rows.affine.mentions(place)]
        return all(rows.height == 1 and len(rows.entries()[0]) >= len(self.y) for rows in mentions)

    def _within_a_rounded_corner(self, level: float) -> float:
        """Huber's function rounds the hinge over a range of yf. Take 1, if the range has it."""
        for term in self.outline.curves:
            if term.kind == "huber" and self.slack[0] in term.arguments[0].columns:
                per_unit = abs(self.comparisons.scale[0] * term.arguments[0].weights.max())
                width = atoms.huber_threshold(term.node) * self.slack_weight[0] / per_unit
                return 1.0 if level - width < 1 < level else level
        return level

    def _has_slack_of_slack(self) -> bool:
        """Say whether a slack is compared in its turn, as t is in |y − f| ≤ t ≤ ε + e."""
        is_slack = np.zeros(self.outline.size + 1, bool)
        is_slack[self.slack] = True
        for rows in self.other_rows:
            row, column, _ = rows.affine.entries()
            is_other = ~np.isin(rows.first + row, self.comparisons.number)
            row, column = row[is_other], column[is_other]
            count = np.bincount(row, minlength=rows.affine.height)
            slacks = np.bincount(row, is_slack[column], rows.affine.height)
            if np.any((slacks == 1) & (count > 1) & ((count > 2) | (rows.affine.constant != 0))):
                return True
        return False

    @cached_property
    def other_rows(self) -> list[Rows]:
        """The rows that are neither comparisons nor bounds."""
        is_compared = np.zeros(self.outline.height + 1, bool)
        is_compared[self.comparisons.number] = True
        return [
            rows
            for rows in self.outline.rows
            if not (rows.is_bound or is_compared[rows.numbers].all() or rows.affine.is_numbers)
        ]


# Reading it.


def read_primal(outline: Outline, points: Points) -> Primal | None:
    """Return the reading, or None if no variable multiplies the points' rows."""
    objection = None
    for place, found in guesses(outline, points):
        try:
            primal = _judged(_read(outline, points, place, found))
        except Unreadable as error:
            objection = objection or error
        else:
            _require_only_one_f(primal, points, found)
            return primal
    if objection:
        raise objection
    return None


def _read(outline: Outline, points: Points, place: range, everything: Comparisons) -> Primal:
    """Read f, given which variable multiplies the points' rows."""
    slopes, found = _all_the_slopes(outline, points, place, everything)
    is_loss = _are_losses(found, len(points.y))
    found, offset = found.take(is_loss), 0.0
    if not are_even(found, points):
        # The variables that all the rows share are those of f, and perhaps the margin.
        is_shared = np.bincount(found.entries[1], minlength=outline.size) == len(found.point)
        traced = Traced(outline, [place, *(range(k, k + 1) for k in np.flatnonzero(is_shared))])
        for other, again in guesses(traced.outline, points):
            if other == place and np.array_equal(again.scale, everything.scale):
                break
        else:
            raise Unreadable(UNCLEAR)
        offset, shift, numbers = constant_part(traced, again.take(is_loss), points)
        slopes = slopes._replace(constant=shift)
        found = replace(found, rest=found.rest._replace(constant=numbers))
    primal = _sorted_out(outline, points.y, points.classify, slopes, found)
    return replace(primal, intercept=primal.intercept._replace(constant=np.array([offset])))


def _require_only_one_f(primal: Primal, points: Points, found: Comparisons) -> None:
    """Object if other variables make a second f, as in a twin SVM, or with two quantiles."""
    is_used = np.zeros(primal.outline.size, bool)
    is_used[primal.slopes.columns] = is_used[found.entries[1]] = True
    for place, other in guesses(primal.outline, points, is_used):
        # In xᵢᵀβ ≤ t, with no loss, t is a bound and no second intercept.
        if not is_used[place.start] or other.entries[3].any() or not other.is_limit.all():
            raise Unreadable(TWO_CANDIDATES)


def _all_the_slopes(
    outline: Outline, points: Points, place: range, found: Comparisons
) -> tuple[Affine, Comparisons]:
    """Return β, which may be made of several variables, as in β⁺ − β⁻."""
    parts = [Affine.of_columns(np.arange(place.start, place.stop))]
    for other in outline.places:
        has_room = found.rest.columns.shape[1] >= len(other) == len(place) > 1
        if has_room and other != place and (split := found.multiple_of_x(other, points)):
            parts.append(Affine.of_columns(np.array(other)).times(split[0]))
            found = replace(found, rest=split[1])
    return added(parts), found


def _are_losses(found: Comparisons, n: int) -> Mask:
    """Where every point has a loss, a constraint on f with no slack is no part of that loss."""
    everything = np.ones(len(found.point), bool)
    if found.use[0] == found.use[-1]:
        return everything
    row, _, _, is_own = found.entries
    has_slack = np.bincount(found.use[row[is_own]], minlength=found.use[-1] + 1) > 0
    is_loss = has_slack[found.use] | (found.number < 0)
    return is_loss if np.bincount(found.point[is_loss], minlength=n).all() else everything


def _sorted_out(
    outline: Outline, y: Vector, classify: bool, slopes: Affine, found: Comparisons
) -> Primal:
    """Sort all else in the comparisons into the intercept, the margin and the slack."""
    m, size = len(found.scale), np.abs(found.scale)
    row, column, weight, is_own = found.entries
    slack, slack_weight = np.full(m, -1), np.ones(m)
    own, common = is_own.nonzero()[0], (~is_own).nonzero()[0]
    owners = row[own]
    slack[owners], slack_weight[owners] = column[own], weight[own]
    slack_weight[np.bincount(owners, minlength=m) > 1] = np.nan  # two slacks in one row

    intercept, compared = [Affine.of_numbers(0.0)], [Affine.of_numbers(-found.rest.constant / size)]
    row, column, weight = row[common], column[common], weight[common]
    shared = {
        entry: np.bincount(row, weight * (column == entry), m)
        for entry in np.bincount(column).nonzero()[0]
    }
    multiples = {entry: common_value(values / found.scale) for entry, values in shared.items()}
    has_intercept = any(multiple is not None for multiple in multiples.values())
    for entry, coefficient in shared.items():
        multiple, variable = multiples[entry], Affine.of_columns(np.array([entry]))
        if multiple is None:
            up, down = _on_each_side(coefficient / size, found.scale > 0)
            has_number = _has_number(found, y, classify)
            if (
                not is_own.any()
                and min(up, down) >= 0
                and has_number
                and (has_intercept or up == down)
            ):
                loosened = coefficient > 0  # as by the one e in yf ≥ 1 − e
                slack[loosened], slack_weight[loosened] = entry, coefficient[loosened]
                continue
            if up != down and not has_intercept:
                if has_number:
                    raise Unreadable("its classes have thresholds of their own, and no intercept")
                multiple = (up - down) / 2  # f is 0 halfway between the two sides' thresholds.
            margin = (multiple or 0.0) * np.sign(found.scale) - coefficient / size
            compared.append(Affine.of_columns(np.full(m, entry)).times(margin))
        if multiple is not None:
            intercept.append(variable.times(multiple))

    # A slack that is at least some number other than 0 has that number built into it.
    floors = outline.box[0][slack[slack >= 0]] if slack.max() >= 0 else np.zeros(0)
    if len(floors) and np.isfinite(floors[0]) and floors[0] and (floors == floors[0]).all():
        compared.append(Affine.of_numbers(-floors[0] * (slack >= 0) * slack_weight / size))
    found = replace(found)  # which lets go of its `entries`
    return Primal(
        outline, y, classify, slopes, added(intercept), found, added(compared), slack, slack_weight
    )


def _on_each_side(values: Vector, is_up: Mask) -> tuple[float, float]:
    """Return the one coefficient where f is pushed up, and the one where it is pushed down."""
    up, down = (common_value(values[side] if side.any() else values) for side in (is_up, ~is_up))
    if up is None or down is None:
        raise Unreadable("f has a part that is neither X @ β nor an intercept")
    return up, down


def _has_number(found: Comparisons, y: Vector, classify: bool) -> bool:
    """Say whether yf, or y − f, is compared with a number other than 0."""
    constant = found.rest.constant
    number = constant if classify else constant + found.scale * y[found.point]
    return bool(np.any(np.abs(number) > ROUNDING * np.abs(constant)))


def _judged(primal: Primal) -> Primal:
    """Turn f to face the positive class, and object if it is not being fitted to y."""
    found, numbers = primal.comparisons, primal.compared.constant
    limits, y = found.is_limit, primal.y[found.point]
    if not primal.classify:
        _require_aim_at_y(primal, primal.side * y - numbers, np.abs(y))
        return primal

    facing, has_limits = primal.side * y, limits.any()
    if (facing[limits] if has_limits else facing * numbers).max() < 0:
        if primal.has_linear_part:  # as in max(1, yf) − yf, which pushes the other way
            raise Unreadable("its constraints and its objective push f in opposite ways")
        turned = replace(found, scale=-found.scale)
        slopes, intercept = primal.slopes.times(-1.0), primal.intercept.times(-1.0)
        return _judged(replace(primal, slopes=slopes, intercept=intercept, comparisons=turned))
    if not has_limits:
        if common_value(numbers * facing) is None:
            raise Unreadable("f is not fitted to labels of -1 and +1")
        return primal

    pushes = limits & (facing > 0)
    if not pushes.all() and not np.isin(found.point[limits], found.point[pushes]).all():
        raise Unreadable("f is not pushed up on one class and down on the other")
    # Margins that differ could be a fixed intercept, or a threshold other than 0, in disguise.
    is_plain = primal.intercept.columns.size and (numbers[pushes] > 0).all()
    if not is_plain and common_value(numbers[pushes]) is None:
        raise Unreadable("the classes are not on either side of f = 0")
    return primal


def _require_aim_at_y(primal: Primal, gap: Vector, size: Vector) -> None:
    """Object unless f is fitted to y itself. `gap` is how far from y each comparison lies."""
    has_both_edges = primal.side.min() < primal.side.max()
    width = common_value(gap, size)
    if width == 0 or (width is not None and has_both_edges):
        return
    # An uneven tube is like a shifted y, but for y itself being among the problem's numbers.
    has_y = any(np.array_equal(vector, primal.y) for vector in primal.outline.vectors)
    if not (has_y and primal.comparisons.is_limit.all() and (gap >= -ROUNDING * size).all()):
        raise Unreadable(OTHER_THAN_Y)


# The penalty on β.

NO_PENALTY = "its penalty is no sum of a ridge and a lasso"
NOT_ON_BETA = "it has a curved term on something other than β, such as the loss"
NO_KERNEL_NORM = "αᵀKα is not its only curved term"


@dataclass(frozen=True, eq=False)
class Penalty:
    """unit · (½ Σ qⱼβⱼ² + Σ wⱼ|βⱼ|). A ridge alone has q = 1, which makes β = Σαᵢyᵢxᵢ."""

    columns: Indices  # of the terms that it accounts for
    q: Vector | float = 1.0
    w: Vector | float = 0.0
    unit: float = 1.0
    on_length: float = 0.0  # the weight of ‖β‖, where that is the whole objective
    # With a kernel, x[gram_column] is gram_scale · ‖β‖².
    gram_column: int = -1
    gram_scale: float = 0.0
    # Where there is no penalty, but a ball ‖β‖ ≤ radius:
    radius: float = np.inf
    ball_row: int | None = None
    per_radius: float = 0.0  # the rate at which that row falls as ‖β‖ grows, times the radius

    @property
    def is_absent(self) -> bool:
        """Whether nothing holds β back."""
        return not (np.count_nonzero(self.q) or np.count_nonzero(self.w))

    @property
    def is_ridge(self) -> bool:
        """Whether it is made of squares alone."""
        return not (self.is_absent or np.count_nonzero(self.w))

    def put_for_the_ball(self, multipliers: Vector, objective: float) -> None:
        """Set the ball's multiplier. The objective grows in proportion to the radius."""
        multipliers[self.ball_row] = objective / self.per_radius


def penalty_of(
    form: Primal, kernel: TrainedKernel | None, terms: list[Term], is_alone: bool = False
) -> Penalty:
    """Return the penalty that these terms add up to. It may be alone in the objective."""
    costs = form.outline.costs
    columns = np.concatenate([np.zeros(0, np.intp), *(term.columns for term in terms)])
    require((costs[columns] >= 0).all(), NO_PENALTY)
    if kernel is not None:
        require(len(terms) == 1, NO_KERNEL_NORM)
        scale = _multiple_of_the_kernels_norm(form, terms[0], kernel)
        unit = 2 * scale * costs[columns[0]]
        return Penalty(columns, unit=unit, gram_column=int(columns[0]), gram_scale=scale)
    if is_alone and len(terms) == 1 and _degree_in_the_length(terms[0]) == 1:
        return Penalty(columns, on_length=costs[columns[0]] * _multiple_of_beta(form, terms[0]))

    q, w = np.zeros((2, form.slopes.height))
    for term in terms:
        place, factor = _coefficients(form, term)
        weight = costs[term.columns]
        if term.kind == "quad_form":
            require(isinstance(term.matrix, np.ndarray), NO_PENALTY)
            is_diagonal = np.count_nonzero(term.matrix) == np.count_nonzero(term.matrix.diagonal())
            require(is_diagonal, "its penalty ties one coefficient to another")
            weight = weight * term.matrix.diagonal()
        if term.kind == "abs":
            w += np.bincount(place, weight * np.abs(factor), len(w))
        else:
            require(term.kind in SQUARES, NO_PENALTY)
            q += np.bincount(place, 2 * weight * factor**2, len(q))
    is_on_all = (q > 0).all() or (not q.any() and (w.all() or not w.any()))
    require(is_on_all, "its penalty leaves some coefficients out")
    unit = 1.0 if w.any() or not q.any() else float(q.max())
    return Penalty(columns, q / unit, w, unit)


def _coefficients(form: Primal, term: Term) -> tuple[Indices, Vector]:
    """Return j and a, if each row of the term's argument is a · βⱼ."""
    argument = term.arguments[0]
    require(argument.is_one_entry and not argument.constant.any(), NOT_ON_BETA)
    place = argument.columns[:, 0] - form.slopes.columns[0, 0]
    require(((place >= 0) & (place < form.slopes.height)).all(), NOT_ON_BETA)
    return place, argument.weights[:, 0]


def _degree_in_the_length(term: Term) -> int | None:
    """Return 1 for a length, and 2 for its square. With one feature, |β| is the length."""
    degrees = {"length": 1, "sum_squares": 2, "abs": 1, "square": 2}
    return degrees.get(term.kind) if len(term.columns) == 1 else None


def _multiple_of_beta(form: Primal, term: Term) -> float:
    place, factor = _coefficients(form, term)
    multiple = common_value(np.abs(factor))
    is_whole = np.array_equal(np.sort(place), np.arange(form.slopes.height))
    require(multiple and is_whole, "its norm is not that of β")
    assert multiple is not None
    return multiple


def ball_of(form: Primal) -> Penalty:
    """Find the constraint ‖β‖ ≤ R, or ‖β‖² ≤ R²."""
    row, column, weight, limit, _ = form.outline.bounds
    for term in form.outline.curves:
        degree = _degree_in_the_length(term)
        bounds = np.flatnonzero((column == term.columns.max(initial=-1)) & (weight < 0))
        if degree and len(bounds) and limit[bounds[0]] > 0:
            k = bounds[0]
            return Penalty(
                np.zeros(0, np.intp),
                radius=float(limit[k]) ** (1 / degree) / _multiple_of_beta(form, term),
                ball_row=int(row[k]),
                per_radius=-weight[k] * degree * limit[k],
            )
    raise Unreadable("its margin is a variable, and no constraint bounds ‖β‖")


def _multiple_of_the_kernels_norm(form: Primal, term: Term, kernel: TrainedKernel) -> float:
    """Return c, if the term is c‖β‖² in the kernel's space."""
    assert form.signs is not None
    require(term.kind == "quad_form", NO_KERNEL_NORM)
    for gram in gram_terms(term, kernel, form.y if form.classify else None):
        if np.array_equal(gram.column, form.slopes.columns[:, 0]) and not gram.has_diagonal:
            multiple = common_value(gram.weight * form.signs)
            if multiple:
                return gram.scale * multiple**2
    raise Unreadable(NO_KERNEL_NORM)
