"""The builder's problem on one case, with an answer measured in it as `form.evaluate` does."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import cvxpy as cp
import numpy as np

from svmforms.builder.evaluation import Evaluator
from svmforms.builder.formulation import Formulation
from svmforms.errors import InputError
from svmforms.grading.questions.cases import DUAL, EXPANSION, PLANE, PLANES, VARIABLES, Point
from svmforms.grading.submitted.unpacking import HELD_FEATURES, HELD_POINTS
from svmforms.inputs.arrays import Vector
from svmforms.inputs.targets import DETECTOR
from svmforms.reading import form as forms
from svmforms.reading.form import Form, Proposal, Reading, Role
from svmforms.reading.outline import Outline, Rows
from svmforms.reading.rewriting import spelt_out
from svmforms.results.fit import Fit
from svmforms.solving.backend import Backend

#: A sum gathers the errors of all its terms, so it gets this many times the tolerance of one.
SUM_ALLOWANCE = 3
#: Stands in for a divisor of 0. It is far below any solver's tolerance.
TINY = 1e-12
#: With one of these in the problem, a β that differs from ours is a worse one.
STRICTLY_CONVEX = ("sum_squares", "quad_form", "square", "length")


SHAPES = {
    forms.PRIMAL: PLANE,
    forms.KERNEL_PRIMAL: EXPANSION,
    forms.DUAL: DUAL,
    forms.JOINT: PLANES,
    forms.UNREAD: VARIABLES,
}


class Breach(NamedTuple):
    """How an answer breaks a constraint."""

    share: float  # of the margin, or else of the constraint's largest term
    amount: float
    position: int  # of the constraint
    constant: float  # in the row that is broken most


class Measure(NamedTuple):
    """An answer in the problem, with the variables that it leaves open at their best."""

    objective: float
    excess: float  # how much worse than the optimum that is
    breach: Breach


class _DerivedDual(Form):
    """A dual with no f. Its answer is α, since its other variables depend on who derives it."""

    @cached_property
    def answer_variables(self) -> list[cp.Variable]:
        """The multipliers of the points."""
        per_point = [each for each in self.outline.variables if each.size % len(self.y) == 0]
        return per_point or self.outline.variables


@dataclass(frozen=True, eq=False)
class Posed:
    """A formulation with its exact answer."""

    formulation: Formulation
    fit: Fit

    @cached_property
    def reading(self) -> Reading:
        """The reading of a copy of the problem, in which every constraint is written out."""
        reading = self.formulation.task.read(spelt_out(self.formulation.problem))
        if reading.outline is None:
            raise InputError(f"{self.fit.name} cannot be graded, as {reading.obstacle}.")
        return reading

    @cached_property
    def outline(self) -> Outline:
        """The problem's outline."""
        assert self.reading.outline is not None
        return self.reading.outline

    @cached_property
    def form(self) -> Form:
        """Where f is in the problem."""
        unread = Form if self.formulation.run.primal is None else _DerivedDual
        return self.reading.form or unread(self.outline, self.reading.y, self.reading.classify)

    @property
    def shape(self) -> str:
        """What an answer consists of."""
        return SHAPES[self.form.name]

    @cached_property
    def level(self) -> float:
        """The value of yf on the margin, or 1 if there is none."""
        return float(vars(self.fit).get("level") or 1.0)

    @property
    def is_unique(self) -> bool:
        """Whether there is only one optimal β."""
        return self.shape != VARIABLES and any(
            term.kind in STRICTLY_CONVEX for term in self.outline.curves
        )

    @cached_property
    def price(self) -> float:
        """What the objective charges for each margin by which one point falls short."""
        costs = self.outline.costs[self.outline.costs > 0]
        is_priced = self.shape != DUAL and len(costs) >= len(self.reading.y)
        return float(np.median(costs)) * self.level if is_priced else 0.0

    @cached_property
    def optimum(self) -> Point:
        """The exact answer."""
        return self.point_of(list(self.fit.variables.values()))

    @cached_property
    def order(self) -> list[int]:
        """The places of the variables, in the order in which the builder made them."""
        return np.argsort([each.id for each in self.formulation.problem.variables()]).tolist()

    def point_of(self, values: list[Any]) -> Point:
        """Return the answer that these values of the variables stand for."""
        slope, intercept = self.form.coefficients(np.nan_to_num(self.outline.point(values)))
        if intercept is not None and self.reading.kind == DETECTOR and self.shape == PLANE:
            # Its f also subtracts any fixed level that the points are compared with.
            stated = np.asarray(self.form.coefficients(self._at_the_optimum)[1])
            intercept = intercept + self.fit.beta0 - stated
        return Point(slope, intercept)

    def optimum_of(self, problem: cp.Problem) -> Point | None:
        """Solve another problem on the same variables. None if it has no solution."""
        if Backend().run(problem) not in cp.settings.SOLUTION_PRESENT:
            return None
        used = {each.id for each in problem.variables()}
        variables = self.outline.variables
        return self.point_of([v.value if v.id in used else np.zeros(v.shape) for v in variables])

    def restricted(self) -> Vector | None:
        """Return the optimal slope with some entries held at 0, as a student's problem is tried."""
        outline, which = (
            self.outline,
            HELD_POINTS if self.shape in (DUAL, EXPANSION) else HELD_FEATURES,
        )
        constraints = [*outline.problem.constraints, self.form.slopes_in_cvxpy(which) == 0]
        point = self.optimum_of(cp.Problem(outline.problem.objective, constraints))
        return None if point is None else point.slope

    def measure(self, point: Point) -> Measure:
        """Put an answer into the problem."""
        x, outline = self._place(point), self.outline
        objective = outline.sense * float(outline.objective.at(x)[0])
        positions = {each.id: k for k, each in enumerate(outline.problem.constraints)}
        breaches = [
            self._breach(rows, positions[rows.constraint.id], x)
            for rows in outline.rows
            if rows.constraint is not None
        ]
        for term in outline.curves:
            if isinstance(term.node, cp.Constraint):  # a cone
                amount = float(np.max(term.node.violation()))
                size = max(np.abs(each.at(x)).max() for each in term.arguments)
                breaches.append(Breach(amount / (size or 1.0), amount, positions[term.node.id], 0))
        worst = max(breaches, default=Breach(0.0, 0.0, 0, 0.0))
        return Measure(objective, outline.sense * (objective - self.fit.objective), worst)

    @cached_property
    def _evaluator(self) -> Evaluator:
        return Evaluator(self.formulation.task, replace(self.reading, form=self.form), self.fit)

    def _place(self, point: Point) -> Vector:
        if self.shape in (DUAL, EXPANSION):
            return self._evaluator.place(Proposal(point.intercept, dual_coef=point.slope))
        return self._evaluator.place(Proposal(point.intercept, beta=point.slope))

    def _breach(self, rows: Rows, position: int, x: Vector) -> Breach:
        values = rows.affine.at(x)
        errors = np.abs(values) if rows.is_equality else np.maximum(-values, 0)
        if self.form.roles[position] in (Role.MARGIN, Role.SLACK):
            size = self.level
        else:
            size = self._largest_term(rows) * (SUM_ALLOWANCE if rows.is_equality else 1)
        worst = int(errors.argmax())
        constant = float(rows.affine.constant[worst])
        return Breach(errors[worst] / size, float(errors[worst]), position, constant)

    def _largest_term(self, rows: Rows) -> float:
        """Return the largest term that these rows have at the optimum, or their variables do."""
        x, (_, column, weight) = self._at_the_optimum, rows.affine.entries()
        largest = np.abs(np.r_[weight * x[column], rows.affine.constant]).max()
        if largest > TINY:
            return float(largest)
        return float(np.abs(weight).max(initial=1.0) * np.abs(self.optimum.slope).max()) or 1.0

    @cached_property
    def _at_the_optimum(self) -> Vector:
        return self.outline.at(list(self.fit.variables.values()))
