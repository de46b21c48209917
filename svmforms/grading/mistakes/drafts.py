"""A problem in parts that can be changed: the terms of its objective, and its constraints."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import cvxpy as cp
import numpy as np

from svmforms.errors import SVMFormsError
from svmforms.grading.questions.cases import DUAL, PLANE, PLANES, Point
from svmforms.grading.questions.posed import Posed
from svmforms.reading import atoms
from svmforms.reading.form import Role
from svmforms.reading.rewriting import Rule, rewritten, spelt_out, summands

#: What a term is: ‖β‖² or a dual's αᵀQα; ‖β‖₁; ‖β‖; a total over the points; or anything else.
SQUARE, LASSO, LENGTH, LOSS, OTHER = "square", "lasso", "length", "loss", "other"
PENALTIES = (SQUARE, LASSO, LENGTH)


class Term(NamedTuple):
    """A term of the objective that is minimised."""

    weight: float
    node: Any
    role: str


class Limit(NamedTuple):
    """A constraint, with its role and its place in the problem as it is stated."""

    constraint: cp.Constraint
    role: Role
    position: int


@dataclass(frozen=True)
class Draft:
    """A problem on the variables of a posed one."""

    posed: Posed
    terms: tuple[Term, ...]
    limits: tuple[Limit, ...]

    @classmethod
    def of(cls, posed: Posed, problem: cp.Problem | None = None) -> Draft:
        """Take the posed problem apart, or another that its builder made."""
        outline = posed.outline
        problem = outline.problem if problem is None else spelt_out(problem, outline.variables)
        terms = [
            Term(outline.sense * weight, node, _role(node, posed))
            for weight, node, _ in summands(problem.objective.args[0])
        ]
        pairs = zip(problem.constraints, posed.form.roles, strict=False)
        limits = [Limit(*pair, position) for position, pair in enumerate(pairs)]
        draft = cls(posed, tuple(terms), tuple(limits))
        return (
            draft._at_level_one()
            if posed.form.is_geometric and posed.form.has_free_level
            else draft
        )

    @property
    def n(self) -> int:
        """The number of points."""
        return len(self.posed.reading.y)

    @property
    def beta(self) -> cp.Expression | None:
        """β, where f is linear."""
        is_linear = self.posed.shape in (PLANE, PLANES)
        return self.posed.form.slopes_in_cvxpy(slice(None)) if is_linear else None

    @property
    def beta0(self) -> cp.Expression | None:
        """β₀, in a primal that has one."""
        return self.posed.form.intercept_in_cvxpy

    def weight(self, role: str) -> float:
        """Return the weight on all the terms of one role."""
        return sum(term.weight for term in self.terms if term.role == role)

    def with_terms(self, change: Callable[[int, Term], Term]) -> Draft:
        """Change each term, given its position."""
        return replace(self, terms=tuple(change(*pair) for pair in enumerate(self.terms)))

    def rewritten(self, rule: Rule, *among: str) -> Draft:
        """Apply a rule within the terms and the constraints that have these roles."""
        terms = [
            term._replace(node=rewritten(term.node, rule)) if term.role in among else term
            for term in self.terms
        ]
        limits = [
            each._replace(constraint=rewritten(each.constraint, rule))
            if each.role in among
            else each
            for each in self.limits
        ]
        return replace(self, terms=tuple(terms), limits=tuple(limits))

    @property
    def objective(self) -> cp.Expression:
        """What is minimised, without any constant."""
        return cp.sum([cp.sum(weight * node) for weight, node, _ in self.terms if weight])

    def solve(self) -> Point | None:
        """Return its optimum, or None if it has none."""
        problem = cp.Problem(cp.Minimize(self.objective), [each.constraint for each in self.limits])
        try:
            return self.posed.optimum_of(problem)
        except SVMFormsError:  # The change has made it non-convex.
            return None

    def gap_at(self, point: Point) -> float:
        """Return how much worse than its optimum a hyperplane is, relatively."""
        held: list[Any] = [self.beta == point.slope]
        held += [] if self.beta0 is None else [self.beta0 == point.intercept]
        limits = (*self.limits, *(Limit(each, Role.OTHER, -1) for each in held))
        best, own = (
            float(self.objective.value) if each.solve() else np.nan  # type: ignore[arg-type]
            for each in (self, replace(self, limits=limits))
        )
        return float(np.nan_to_num((own - best) / (abs(best) or 1.0), nan=np.inf))

    def _at_level_one(self) -> Draft:
        """Turn "maximise M with ‖β‖ ≤ 1" into "minimise ‖β‖² with M = 1", which has a penalty."""
        levels = {each.id for term in self.terms for each in term.node.variables()}
        if len(levels) != 1 or self.beta is None:
            return self
        limits = [each for each in self.limits if each.constraint.expr.is_affine()]
        draft = Draft(self.posed, (Term(1.0, cp.sum_squares(self.beta), SQUARE),), tuple(limits))

        def one(node: Any) -> cp.Expression | None:
            return cp.Constant(1.0) if isinstance(node, cp.Variable) and node.id in levels else None

        return draft.rewritten(one, Role.MARGIN, Role.BUDGET, Role.OTHER)


@dataclass(frozen=True)
class Edit:
    """A change to a problem."""

    name: str  # of the mistake, or empty if it has none
    apply: Callable[[Draft], Draft]
    part: str = ""  # Two edits make a pair only if each has a part, and those differ.
    #: Gives the name and a sentence. Wording takes time, so it waits until the edit matches.
    describe: Callable[[Posed], tuple[str, str]] | None = None
    clue: str = ""  # a sign of it, which decides where the answers alone do not

    def of(self, draft: Draft | None) -> Draft | None:
        """Return the changed problem, or None if it cannot be changed in this way."""
        try:
            return draft and self.apply(draft)
        except Exception:  # An instructor's builder may refuse a change in any way.
            return None

    def described(self, posed: Posed) -> tuple[str, str]:
        """Return the mistake's name, and a sentence on it if the name does not say all."""
        return self.describe(posed) if self.describe else (self.name, "")


def _role(node: Any, posed: Posed) -> str:
    n = len(posed.reading.y)
    kinds = {atoms.kind(each) for each in atoms.nodes_within(node) if each.variables()}
    is_square = bool(kinds & {"sum_squares", "quad_form", "power"})
    if posed.shape == DUAL or "quad_form" in kinds:
        return SQUARE if is_square else OTHER
    if any(each.size >= n and each.variables() for each in atoms.nodes_within(node)):
        return LOSS
    if all(np.prod(each.shape) == 1 for each in node.variables()):
        return OTHER
    if is_square:
        return SQUARE
    return LASSO if kinds & {"norm1", "abs"} else LENGTH if "norm" in kinds else OTHER
