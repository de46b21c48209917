"""What a problem means. Its *form* says where f is among its variables.

There is a class for each form: `Primal`, `Dual`, `Joint` and `Ball`. Each turns a solver's answer
into f, puts somebody's own f into the problem, and names what its constraints do. Their base,
`Form`, is for a problem in which no f can be found.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple

import cvxpy as cp
import numpy as np

from svmforms.inputs.arrays import ROUNDING, Indices, Matrix, Vector
from svmforms.inputs.blocks import BlockKernel
from svmforms.inputs.gram import TrainedKernel, evaluate
from svmforms.inputs.targets import DETECTOR, kind_of
from svmforms.reading.affine import Affine, Unreadable
from svmforms.reading.outline import Outline, Rows
from svmforms.results.certificate import TOLERANCE, Certificate, judge, relative
from svmforms.results.functions import Function, Hyperplane, KernelSum, MappedHyperplane
from svmforms.results.solution import Model

NO_INTERCEPT = "This problem has no intercept. Leave beta0= out, or fit without one."
FOR_A_BALL = (
    "A ball has no β₀, and its radius is set at its best. Pass its centre as beta=, or weights "
    "that add up to 1 as alpha=."
)

#: The names of the forms. A kernel's primal has f = β₀ + Kα.
PRIMAL, KERNEL_PRIMAL, DUAL, JOINT, UNREAD = "primal", "kernel primal", "dual", "joint", "unread"

#: The most that is ever put down to rounding in a kernel's f, where the margin is about 1.
FORGIVABLE_IN_A_KERNEL = 1e-7

#: Beside the largest dual coefficient, one this small is what rounding leaves of 0.
NEGLIGIBLE_COEF = 1e-12


#: Two values of β agree if they differ by this share, which a solver's own accuracy allows.
SAME_BETA = 1e-6

#: A part of f that is this small beside the rest has only about nine digits left.
FAINT = 1e-7


#: A part of f must be this many times the residual, so that it too has eight digits.
CLEAR_OF_THE_RESIDUAL = 1e8


class Role(StrEnum):
    """What a constraint does."""

    MARGIN = "margin"  # yf ≥ 1 − e, or an edge of a tube
    SLACK = "slack"  # e ≥ 0
    BUDGET = "budget"  # Σe ≤ L
    LOWER = "lower"  # α ≥ 0
    UPPER = "upper"  # α ≤ C
    BALANCE = "balance"  # Σαy = 0
    DEFINITION = "definition"  # u = Xᵀa, which only gives a name
    OTHER = "other"


@dataclass(frozen=True, eq=False)
class Reading:
    """What could be read from a problem."""

    problem: cp.Problem
    X: Matrix
    y: Vector
    classify: bool
    outline: Outline | None = None  # of the problem, word for word
    form: Form | None = None
    kernel: TrainedKernel | None = None  # the one in f, which is None for f = β₀ + xᵀβ
    obstacle: str = ""  # why there is no form

    @cached_property
    def kind(self) -> str:
        """The kind of problem."""
        return kind_of(self.y, self.classify)

    @property
    def features(self) -> Matrix:
        """The features in which f is linear: a kernel's, if there is one."""
        return self.X if self.kernel is None else self.kernel.features


class Optimum(NamedTuple):
    """A solver's answer, on the outline."""

    x: Vector
    multipliers: Vector  # of the rows
    certificate: Certificate
    #: A solver of a primal also knows these, and to more digits than x would give them.
    dual_coef: Vector | None = None
    plane: Hyperplane | None = None
    beta0_radius: float = 0.0


@dataclass(frozen=True)
class Proposal:
    """A candidate's f: by its slopes, by its dual coefficients, or by both."""

    beta0: Any  # a number, one for each class, or None for the best one
    beta: Vector | None = None  # row by row, if there are many classes
    dual_coef: Vector | None = None  # αᵢyᵢ for a classifier, and αᵢ for a regressor
    #: Whether it has its margins at f = ±1, whatever the scale of the problem's own variables.
    is_on_the_usual_scale: bool = False
    centre: Vector | None = None  # of a ball


@dataclass(frozen=True, eq=False)
class Form:
    """A problem with no f. Its answer is simply the values of its variables, but for the slack."""

    outline: Outline
    y: Vector
    classify: bool

    @property
    def name(self) -> str:
        """Which form this is."""
        return UNREAD

    # From a solver's answer to f.

    def model(self, reading: Reading, optimum: Optimum) -> tuple[Model, Certificate]:
        """Return f, and the certificate with any doubt about f. Raise `Unreadable` for no f."""
        raise Unreadable(reading.obstacle)

    def coefficients(self, x: Vector) -> tuple[Vector, Vector | None]:
        """Return β or the dual coefficients, and β₀ if it is a variable."""
        return x[self._answer_columns], None

    def on_its_scale(self, x: Vector, model: Model) -> str:
        """Say so, if the problem's own variable is not the fit's α but a multiple of it."""
        return ""

    # From somebody's own f to the problem's variables.

    def place(
        self, reading: Reading, proposal: Proposal, length: float
    ) -> tuple[Vector, list[cp.Constraint]]:
        """Return the x of a candidate, with NaN where it is open, and any equations that x needs.

        `length` is ‖β‖ at the optimum, which sets the scale where the margin is a variable.
        """
        x = np.full(self.outline.size, np.nan)
        x[self._answer_columns] = proposal.beta
        return x, []

    def candidate(self, reading: Reading, proposal: Proposal, x: Vector, length: float) -> Model:
        """Return the f of a candidate that has been placed at x."""
        raise Unreadable(reading.obstacle)

    def implied_multipliers(self, reading: Reading, x: Vector, model: Model) -> Vector:
        """Return the rows' multipliers that a candidate's α and β₀ stand for, and NaN elsewhere."""
        return np.full(self.outline.height, np.nan)

    def multiplier_per_alpha(self, kernel: TrainedKernel | None) -> float:
        """Return the multiplier of a point's margin for each unit of α, or NaN if there is none."""
        return np.nan

    # What its variables and its constraints do.

    @cached_property
    def answer_variables(self) -> list[cp.Variable]:
        """All the variables but the slacks, with the longest first."""
        variables = sorted(self.outline.variables, key=lambda each: -each.size)
        others = [each for each in variables if each.size != len(self.y)]
        return others if any(each.size > 1 for each in others) else variables

    def slopes_in_cvxpy(self, chosen: slice) -> cp.Expression:
        """Return some of the first `coefficients`, in terms of the problem's variables."""
        return self.outline.expression(Affine.of_columns(self._answer_columns))[chosen]

    @property
    def intercept_in_cvxpy(self) -> cp.Expression | None:
        """β₀, if it is one variable."""
        return None

    @property
    def intercept_sign(self) -> int:
        """1 if f adds its intercept, −1 if it subtracts it, and 0 if it has none."""
        return 0

    @property
    def has_free_level(self) -> bool:
        """Whether the margin's level is a variable, as M and ρ are."""
        return False

    @property
    def is_geometric(self) -> bool:
        """Whether it seeks the widest margin, with no price on slack."""
        return False

    @property
    def allows_no_slack(self) -> bool:
        """Whether every point must reach a margin that is a fixed number."""
        return False

    @property
    def has_only_hinges(self) -> bool:
        """Whether the loss has a corner at the margin, and the penalty has none."""
        return False

    @property
    def slack_columns(self) -> Indices:
        """Where the points' slacks are in x."""
        return np.zeros(0, np.intp)

    @cached_property
    def roles(self) -> list[Role]:
        """What each of the problem's constraints does."""
        found = {
            rows.constraint.id: Role.DEFINITION if rows.defines else self._role(rows)
            for rows in reversed(self.outline.rows)
            if rows.constraint is not None
        }
        return [found.get(each.id, Role.OTHER) for each in self.outline.problem.constraints]

    @property
    def _margin_rows(self) -> Indices:
        return np.zeros(0, np.intp)

    def _role(self, rows: Rows) -> Role:
        if np.isin(np.arange(rows.first, rows.numbers.stop), self._margin_rows).any():
            return Role.MARGIN
        is_slack = np.isin(rows.affine.entries()[1], self.slack_columns)
        if rows.is_bound and is_slack.all() and not rows.affine.constant.any():
            return Role.SLACK
        return Role.BUDGET if rows.affine.height == 1 < is_slack.sum() else Role.OTHER

    @property
    def _answer_columns(self) -> Indices:
        pairs = zip(self.outline.variables, self.outline.places, strict=True)
        places = {variable.id: place for variable, place in pairs}
        return np.concatenate([places[each.id] for each in self.answer_variables])


# What the forms share, in making f.


def model_of(
    reading: Reading,
    plane: Hyperplane,
    dual_coef: Vector,
    edge: float | None,
    certificate: Certificate,
    beta0_radius: float = 0.0,
) -> tuple[Model, Certificate]:
    """Return the model, and the certificate as it stands once f has been held to the kernel."""
    kernel = reading.kernel
    if reading.kind == DETECTOR and edge:  # Its boundary is where its points' rows are tight.
        plane, edge = replace(plane, f_at_centre=plane.f_at_centre - edge), 0.0
    f = _function(kernel, plane, dual_coef)
    if isinstance(f, KernelSum) and not isinstance(kernel, BlockKernel) and certificate.ok:
        checked = _against_the_kernel(reading, plane, dual_coef, f, certificate)
        if not checked.ok:
            f = _merged(reading, plane, dual_coef, f)
            checked = _against_the_kernel(reading, plane, dual_coef, f, certificate)
        certificate = checked
    # An indefinite kernel measures no distances.
    length = np.nan if kernel and kernel.local else float(np.linalg.norm(plane.beta))
    return Model(f, plane.beta0, length, dual_coef, edge, beta0_radius), certificate


def _function(kernel: TrainedKernel | None, plane: Hyperplane, dual_coef: Vector) -> Function:
    if kernel is None or kernel.is_linear:
        return plane
    if kernel.feature_map:
        return MappedHyperplane(kernel.feature_map, plane)
    return kernel_sum(kernel, dual_coef, plane.beta0)


def kernel_sum(kernel: TrainedKernel, dual_coef: Vector, beta0: float) -> KernelSum:
    """Return f = β₀ + Σ dual_coefᵢ K(x, xᵢ)."""
    # New points get the projection that clipping gave the training rows.
    weights = kernel.spectrum.without_negative_part(dual_coef) if kernel.clipped else dual_coef
    return KernelSum(kernel.function, kernel.X[weights != 0], weights[weights != 0], beta0)


def _merged(reading: Reading, plane: Hyperplane, dual_coef: Vector, f: KernelSum) -> KernelSum:
    """Return f with one weight for each distinct point.

    Under a huge cost, copies of a point with opposite labels have huge α that nearly cancel.
    Their sum has lost its last digits, which the values of f give back.
    """
    points, copies = np.unique(f.points, axis=0, return_inverse=True)
    if len(points) == len(f.points):
        return f
    f = replace(f, points=points, weights=np.bincount(copies.ravel(), f.weights).astype(float))
    missing = plane(reading.features) - f(reading.X)
    change = np.linalg.lstsq(evaluate(f.kernel, reading.X, points), missing, rcond=TOLERANCE)[0]
    is_rounding = np.abs(change).max() <= ROUNDING * np.abs(dual_coef).sum()
    return replace(f, weights=f.weights + change) if is_rounding else f


def _against_the_kernel(
    reading: Reading, plane: Hyperplane, dual_coef: Vector, f: Function, certificate: Certificate
) -> Certificate:
    """Carry a certificate for features that stand in for the kernel over to the kernel itself."""
    unit = 1.0 if reading.classify else np.ptp(reading.y) or 1.0
    error = np.abs(f(reading.X) - plane(reading.features))
    # Each entry of K carries an error in proportion to the lengths of its two points.
    length = np.linalg.norm(reading.features, axis=1)
    rounding = ROUNDING * np.linalg.norm(length * dual_coef) * length * len(length)
    error[error <= np.minimum(rounding, FORGIVABLE_IN_A_KERNEL * unit)] = 0.0
    breaches = {
        "a KKT condition": certificate.residual,
        "the kernel's own f": relative(error, unit),
    }
    return judge(certificate.gap, breaches)


def candidate_function(
    reading: Reading, beta: Vector | None, dual_coef: Vector, beta0: float
) -> tuple[Function, float]:
    """Return f, and the length of β."""
    kernel = reading.kernel
    if kernel is not None and not kernel.is_linear:
        squared = float(dual_coef @ kernel.times(dual_coef))
        return kernel_sum(kernel, dual_coef, beta0), np.nan if kernel.local else max(
            squared, 0
        ) ** 0.5
    beta = dual_coef @ reading.X if beta is None else beta
    return Hyperplane(beta, np.zeros(len(beta)), beta0), float(np.linalg.norm(beta))


def without_noise(dual_coef: Vector, largest: float) -> Vector:
    """Put an exact zero where a coefficient is zero but for rounding."""
    return np.where(np.abs(dual_coef) <= NEGLIGIBLE_COEF * largest, 0.0, dual_coef)


def scaled_to_span(dual_coef: Vector, X: Matrix, beta: Vector) -> Vector:
    """Scale α so that β = Σαᵢyᵢxᵢ. Under ‖β‖², however weighted, one factor does it."""
    spanned = np.where(beta != 0, dual_coef @ X, 0.0)  # A pinned coefficient has a multiplier too.
    if not spanned @ beta > 0:
        return dual_coef
    scale = beta @ beta / (spanned @ beta)
    is_spanned = np.linalg.norm(scale * spanned - beta) <= SAME_BETA * np.linalg.norm(beta)
    return scale * dual_coef if is_spanned else dual_coef


def beside_larger_terms(certificate: Certificate, varying: Vector, beside: float) -> str:
    """Object if the residual could hide xᵀβ beside terms of this size."""
    least = max(CLEAR_OF_THE_RESIDUAL * certificate.residual, FAINT) * abs(beside)
    if 0 < np.ptp(varying) < least:
        return "beta has too little effect, beside the other terms, to be told from rounding"
    return ""


def small_difference(
    certificate: Certificate, reading: Reading, dual_coef: Vector, beta0: float
) -> str:
    """Object if f is a small difference of large terms. Where β = 0 it rightly is one."""
    X, unit = reading.features, 1.0 if reading.classify else float(np.ptp(reading.y))
    beta, sizes = dual_coef @ X, np.abs(dual_coef) @ np.abs(X)
    terms = float(np.max(np.abs(X) @ sizes))
    if np.all(np.abs(beta) <= ROUNDING * sizes) and terms < unit / FAINT:
        return ""
    # The terms have both signs, so their errors mostly cancel.
    return beside_larger_terms(certificate, X @ beta, max(terms / 100, abs(beta0), unit))


def best_intercept(kinks: Vector, sign: Vector, weights: Vector) -> float:
    """Return the β₀ that makes Σ weight · [sign · (kink − β₀)]₊ least; in a tie, the midpoint.

    Infinite weights make a hard margin, which is broken least halfway between its two sides.
    """
    if np.isfinite(weights).all():
        return weighted_quantile(kinks, weights, weights[sign > 0].sum())
    return float(kinks[sign > 0].max() + kinks[sign < 0].min()) / 2


def weighted_quantile(values: Vector, weights: Vector, wanted: float) -> float:
    """Return the value below which the weights add up to this much; in a tie, the midpoint."""
    order = np.argsort(values)
    totals, noise = np.cumsum(weights[order]), ROUNDING * len(values) * wanted
    ends = np.searchsorted(totals, [wanted - noise, wanted + noise]).clip(max=len(values) - 1)
    return float(values[order[ends]].mean())


def stated_multipliers(outline: Outline, optimum: Optimum) -> Vector:
    """Return each row's multiplier, with NaN for a row that is in none of the constraints."""
    multipliers = np.full(outline.height, np.nan)
    for rows in outline.rows:
        if rows.constraint is not None:
            multipliers[rows.numbers] = optimum.multipliers[rows.numbers]
    return without_noise(multipliers, np.abs(np.nan_to_num(multipliers)).max(initial=0))
