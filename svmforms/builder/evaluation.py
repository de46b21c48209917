"""Measure a candidate: put it into the problem, and set the other variables at their best."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from svmforms.builder import proposals
from svmforms.builder.fitting import Namer, members_of
from svmforms.builder.run import Task
from svmforms.errors import InputError, SVMFormsError, WithheldError
from svmforms.inputs.arrays import Vector
from svmforms.inputs.gram_matrix import GramProducts
from svmforms.inputs.targets import CLASSIFIER, DETECTOR, MULTICLASSIFIER, REGRESSOR
from svmforms.reading.dual import Dual
from svmforms.reading.form import Form, Proposal, Reading
from svmforms.reading.outline import Outline
from svmforms.results.candidate import (
    Candidate,
    ClassifierCandidate,
    DetectorCandidate,
    JointCandidate,
    RegressorCandidate,
)
from svmforms.results.certificate import TOLERANCE, Certificate
from svmforms.results.fit import Fit
from svmforms.results.solution import Solution
from svmforms.solving.candidates import (
    breaches,
    minimize_over_free_variables,
    violation,
    with_the_bounds,
)
from svmforms.solving.reduction import Reduction, reduce

#: A solver's own answer meets its constraints this well, so a candidate need do no better.
FEASIBLE = 1e-6

CANDIDATES: dict[str, type[Candidate]] = {
    CLASSIFIER: ClassifierCandidate,
    REGRESSOR: RegressorCandidate,
    DETECTOR: DetectorCandidate,
    MULTICLASSIFIER: JointCandidate,
}


@dataclass(frozen=True)
class Evaluator:
    """A problem that may be written to, with its optimum."""

    task: Task
    reading: Reading
    optimum: Fit
    namer: Namer | None = None

    def __post_init__(self) -> None:
        if self.reading.form is None:
            raise WithheldError(
                f"A candidate cannot be put into {self.task.name}, as its f cannot be read: "
                f"{self.reading.obstacle}."
            )

    def measure(
        self, estimator: Any = None, *, beta0: Any = None, beta: Any = None, alpha: Any = None
    ) -> Candidate:
        """Return the candidate that an estimator, or else these numbers, stand for."""
        if estimator is None:
            proposal = proposals.from_numbers(self.optimum, self.reading, beta0, beta, alpha)
        else:
            proposal = proposals.from_estimator(estimator, self.optimum, self.reading)
        return self._candidate(proposal)

    @cached_property
    def outline(self) -> Outline:
        """The problem's outline."""
        assert self.reading.outline is not None
        return self.reading.outline

    @cached_property
    def form(self) -> Form:
        """Where f is in the problem."""
        assert self.reading.form is not None
        return self.reading.form

    def place(self, proposal: Proposal) -> Vector:
        """Return the x of a candidate, with the variables that it leaves open at their best."""
        x, equations = self.form.place(self.reading, proposal, self.optimum.length)
        if self._reduction is not None:
            self._reduction.fill_in(x)
        return minimize_over_free_variables(self.outline, x, equations)

    def objective(self, x: Vector) -> float:
        """Return the objective as the problem states it."""
        return self.outline.sense * float(self.outline.objective.at(x)[0])

    def gap(self, objective: float) -> float:
        """Return how much worse than the optimum this is, as a share of the optimum."""
        best = self.optimum.objective
        return self.outline.sense * (objective - best) / (abs(best) or 1.0)

    @cached_property
    def _reduction(self) -> Reduction | None:
        return reduce(self.reading)

    def _candidate(self, proposal: Proposal) -> Candidate:
        task, reading, form, x = self.task, self.reading, self.form, self.place(proposal)
        model = form.candidate(reading, proposal, x, self.optimum.length)
        objective, residual = self.objective(x), violation(self.outline, x)
        gap = self.gap(objective)
        breach = max((error for error, _ in breaches(self.outline, x)), default=0.0)
        reason = _fault(gap, residual, breach) or self.optimum.certificate.reason
        certificate = Certificate(gap, residual, reason)
        of_rows = with_the_bounds(self.outline, x, form.implied_multipliers(reading, x, model))
        values, duals = self.outline.values(x), self.outline.duals(of_rows)
        solution = Solution(
            values, duals, objective, certificate, "candidate", model, multipliers=of_rows
        )
        named = replace(task, name=f"{task.name} (candidate)")
        members = members_of(named, reading.problem, solution, self.namer)
        has_rows = {rows.constraint.id for rows in self.outline.rows if rows.constraint is not None}
        pairs = zip(reading.problem.constraints, members["multipliers"].items(), strict=True)
        members["multipliers"] = {
            label: value
            for constraint, (label, value) in pairs
            if constraint.id in has_rows and not np.isnan(value).any()  # A cone has no rows.
        }
        if task.data.kind == CLASSIFIER and model.length > 0 and form.allows_no_slack:
            members["margin"] = max(0.0, float(np.min(form.y * model.f(reading.X)))) / model.length
        if proposal.dual_coef is not None and not proposal.is_on_the_usual_scale:
            members["scales"] = self._scales()
        kind = CANDIDATES[task.data.kind]
        return kind(**members, feasible=residual <= FEASIBLE, gap=gap, breach=breach)

    def _scales(self) -> str:
        """Say how alpha= was taken, if this problem has α on two scales."""
        if scales := self.optimum.scales:
            return f"alpha= was taken as the dual's variable. At the optimum, {scales}"
        multiple = self.form.multiplier_per_alpha(self.reading.kernel)
        if np.isnan(multiple) or np.isclose(multiple, 1):
            return ""
        return (
            "alpha= was taken on the scale of fit.alpha. This problem's own multipliers, which "
            f"are its dual's variable, are {multiple:.6g} times that"
        )


def _fault(gap: float, residual: float, breach: float) -> str:
    """Say why a candidate is not the optimum, if it is not."""
    if residual > TOLERANCE:
        return f"this candidate breaks a constraint by {breach:.3g}"
    if not abs(gap) <= TOLERANCE:
        return f"this candidate's objective is {gap:.1e} from the optimum, relatively"
    return ""


# Measure each iterate of somebody's own algorithm against the optimum.

#: An iterate with a number beyond this has diverged. Its square would soon overflow.
HUGE = 1e100

USAGE = "Each iterate is a pair (beta0, beta), or an alpha with a number for each point."


@dataclass(frozen=True, eq=False)
class Progress:
    """The relative gap of each iterate, and its worst breach. Both are NaN if it has diverged."""

    gaps: Vector
    breaches: Vector
    #: Whether there are several iterates, and all have the same α or the same β.
    never_moves: bool


def progress_of(evaluator: Evaluator, iterates: Any, name: str) -> Progress:
    """Measure each iterate as it comes, so that a generator may yield one array again and again."""
    if hasattr(iterates, "to_numpy"):  # A loop over a DataFrame gives the names of its columns.
        iterates = iterates.to_numpy()
    if not isinstance(iterates, Iterable):
        raise InputError(
            f"{name!r} is a {type(iterates).__name__}. Pass a list of iterates. {USAGE}"
        )
    evaluator = _with_running_products(evaluator)
    measures = []
    distinct: set[bytes] = set()
    for position, iterate in enumerate(iterates):
        try:
            proposal = _read(evaluator, iterate)
            measures.append((np.nan, np.nan) if proposal is None else _measure(evaluator, proposal))
        except SVMFormsError as error:
            error.args = (f"The iterate at position {position} of {name!r}: {error}",)
            raise
        if proposal is not None and len(distinct) < 2:
            given = proposal.beta, proposal.dual_coef, proposal.centre
            distinct.add(next(each for each in given if each is not None).tobytes())
    if not measures:
        raise InputError(
            f"{name!r} has no iterates. Append one at each step. If it is a generator that has "
            "been used already, call its function again."
        )
    gaps, breaches = np.transpose(measures)
    never_moves = len(distinct) == 1 < len(gaps) and not np.isnan(gaps).any()
    return Progress(gaps, breaches, never_moves)


def _read(evaluator: Evaluator, iterate: Any) -> Proposal | None:
    """Tell a pair from an α, and check it. Return None if it has diverged."""
    data = evaluator.task.data
    (n, p), columns = data.X.shape, proposals.columns_of(data)
    beta0 = beta = alpha = None
    if _is_a_pair(iterate, n, p):
        beta0, beta = iterate
        is_swapped = (_size(beta0), _size(beta)) == (p * columns, columns)
        if is_swapped and np.ndim(beta0) > np.ndim(beta):
            raise InputError("It looks like (beta, beta0). Put the intercept first: (beta0, beta).")
    elif _size(iterate) == n * columns:
        alpha = iterate
    else:
        raise InputError(
            f"Its size is {_size(iterate)}, and there are {n} points. {USAGE} Pass a list of "
            "those, with 0 for beta0 if your algorithm has none."
        )
    if any(_has_diverged(part) for part in (beta0, beta, alpha) if part is not None):
        return None
    return proposals.from_numbers(evaluator.optimum, evaluator.reading, beta0, beta, alpha)


def _is_a_pair(iterate: Any, n: int, p: int) -> bool:
    if not isinstance(iterate, tuple | list) or len(iterate) != 2:
        return False
    # Two plain numbers could also be the α of two points, or a β with no intercept.
    is_plain = all(np.isscalar(part) for part in iterate)
    return not is_plain or (p == 1 and (n != 2 or isinstance(iterate, tuple)))


def _size(given: Any) -> int:
    try:
        return int(np.size(given))
    except ValueError:  # Its parts differ in shape, as in (beta0, beta, loss).
        return len(given)


def _has_diverged(numbers: Any) -> bool:
    try:
        return not (np.abs(np.asarray(numbers, dtype=float)) < HUGE).all()
    except (TypeError, ValueError):
        return False  # They are no numbers, which `from_numbers` will explain.


def _measure(evaluator: Evaluator, proposal: Proposal) -> tuple[float, float]:
    form = evaluator.reading.form
    if isinstance(form, Dual) and proposal.beta is not None:
        objective, breach = form.in_the_primal(evaluator.reading, proposal.beta0, proposal.beta)
        return -evaluator.gap(objective), breach  # A primal nears the optimum from the other side.
    x = evaluator.place(proposal)
    return evaluator.gap(evaluator.objective(x)), violation(evaluator.outline, x)


class _RunningProduct:
    """A Gram matrix that is never built, and that remembers its last product.

    A step of SMO changes two entries of α, so the next product needs only two columns.
    """

    def __init__(self, matrix: GramProducts) -> None:
        self.matrix = matrix
        self.vector = self.product = np.zeros(matrix.size)

    def __matmul__(self, vector: Vector) -> Vector:
        change = vector - self.vector
        is_quicker = np.count_nonzero(change) < np.count_nonzero(vector)
        # After a much larger vector, the difference would have lost its digits.
        if is_quicker and np.abs(change).max() <= np.abs(vector).max():
            self.product = self.product + self.matrix @ change
        else:
            self.product = self.matrix @ vector
        self.vector = vector
        return self.product


def _with_running_products(evaluator: Evaluator) -> Evaluator:
    terms = [
        replace(term, matrix=_RunningProduct(term.matrix))
        if isinstance(term.matrix, GramProducts)
        else term
        for term in evaluator.outline.terms
    ]
    outline = replace(evaluator.outline, terms=terms)
    return replace(evaluator, reading=replace(evaluator.reading, outline=outline))
