"""From a fit to its exact answer: what the fit keeps for that, and the way back to its scale."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from svmforms import kernels
from svmforms.bases import monomials
from svmforms.builder.by_hand.board import total
from svmforms.builder.by_hand.letters import Letters, letters_of
from svmforms.builder.definition import Definition
from svmforms.builder.duals.definition import DualDefinition
from svmforms.builder.run import Run, Task
from svmforms.errors import InputError, SVMFormsError, TooLargeError, WithheldError
from svmforms.inputs.dataset import Dataset
from svmforms.inputs.parameters import title
from svmforms.inputs.targets import CLASSIFIER, DETECTOR, REGRESSOR
from svmforms.reading.affine import Unreadable, require
from svmforms.reading.form import Reading
from svmforms.reading.notation.symbols import customary, letters_in
from svmforms.results.exact import Exact
from svmforms.results.fit import Fit
from svmforms.solving.exact.optimum import Optimum, optimum_of
from svmforms.solving.exact.polyhedron import End, value_at
from svmforms.solving.exact.problem import (
    BETA0,
    RHO,
    RationalProblem,
    rational_problem,
    with_its_bounds,
)
from svmforms.solving.reduction import reduction_of

MOST_POINTS, MOST_FEATURES = 200, 60

TOO_LARGE = (
    f"it is too large. The limit is {MOST_POINTS} points and {MOST_FEATURES} features, and each "
    "monomial of a polynomial kernel counts as a feature"
)
OWN_KERNEL = "your own or a precomputed one, whose values are known only as floats"
WHICH_HAVE_ONE = "Exact answers are for hinges under a ridge or a lasso, and for their duals"

#: An exact answer is the fit's if they agree to this share.
AGREE = 1e-6


class Stated(NamedTuple):
    """A problem in fractions, with its letters. It holds nothing of cvxpy's or of sympy's."""

    problem: RationalProblem
    letters: Letters


@dataclass(eq=False)
class Prover:
    """What a fit keeps in order to find its exact answer, once it is asked to."""

    #: The problem in fractions, or what will put it in them, or the reason that nothing can.
    kept: Stated | Callable[[], Stated] | str

    @classmethod
    def of(
        cls, definition: Definition, task: Task, run: Run, added: int, reading: Reading
    ) -> Prover:
        """Keep the problem, unless it is plain already that it has no exact answer."""
        return cls(obstacle_in(task) or partial(_stated, definition, task, run, added, reading))

    def stated(self) -> Stated | str:
        """Return the problem in fractions, or else why it cannot be put in them."""
        if callable(self.kept):
            try:
                self.kept = self.kept()
            except Unreadable as error:
                self.kept = str(error)
        return self.kept

    def __getstate__(self) -> dict[str, Any]:
        try:
            return {"kept": self.stated()}
        except Exception as error:  # No fit is lost for want of its exact answer.
            return {"kept": str(error) or repr(error)}

    def __call__(self, fit: Fit) -> Exact:
        """Return the exact answer."""
        return self.proved(fit)[2]

    def proved(self, fit: Fit) -> tuple[Stated, Optimum, Exact]:
        """Return the problem in fractions, its optimum, and that on the fit's scale."""
        stated = self.stated()
        try:
            if isinstance(stated, str):
                raise Unreadable(stated)
            if not hasattr(fit, "f"):
                raise WithheldError(fit.withheld)
            optimum = optimum_of(stated.problem, fit)
            exact = _on_the_fits_scale(stated, optimum, fit)
            _require_agreement(stated.problem, optimum, exact, fit)
        except Unreadable as error:
            raise refusal(fit.name, str(error)) from None
        return stated, optimum, exact


def refusal(name: str, cause: str) -> SVMFormsError:
    """Return the error for a problem that gets no exact answer."""
    kind = TooLargeError if cause == TOO_LARGE else InputError
    return kind(f"No exact answer is given for {name}, as {cause}.")


def obstacle_in(task: Task) -> str:
    """Say why the data or the kernel rule out an exact answer, if they do."""
    (n, p), kernel = task.data.X.shape, task.kernel and task.kernel.function
    if task.data.standardized:
        return (
            "its data are standardised, which divides them by a square root. Leave standardize= out"
        )
    if isinstance(kernel, kernels.Polynomial):
        if kernel.coef0 < 0:
            return "its kernel's coef0 is below 0, so it is no inner product. Choose coef0 >= 0"
        p = math.comb(p + kernel.degree - (kernel.coef0 == 0), kernel.degree)
    elif kernel is not None and not isinstance(kernel, kernels.Linear):
        known = f"{kernel}, whose values are irrational"
        return (
            f"its kernel is {known if isinstance(kernel, kernels.BuiltIn) else OWN_KERNEL}. "
            "Use sf.kernels.linear() or sf.kernels.polynomial(degree)"
        )
    return TOO_LARGE if n > MOST_POINTS or p > MOST_FEATURES else ""


def _stated(definition: Definition, task: Task, run: Run, added: int, reading: Reading) -> Stated:
    kernel = reading.kernel
    if isinstance(definition, DualDefinition) and not added:  # Its fit has the primal's f.
        assert run.primal is not None
        origin, X = definition.function.origin, np.asarray(task.data.X)
        reading = origin.reading(run.primal.problem, X, task.data.y, task.arguments)
        kernel = task.kernel if origin.with_the_trick else reading.kernel
    try:
        reduction = with_its_bounds(reduction_of(reading))
    except Unreadable as error:
        raise Unreadable(f"{error}. {WHICH_HAVE_ONE}") from None
    renamed = letters_in(reading.problem)
    parameters = [renamed.get(name, name) for name in task.parameters]
    problem = rational_problem(reading, reduction, kernel and kernel.function)
    return Stated(problem, letters_of(reduction, renamed, parameters))


def number(value: End) -> Any:
    """Return a fraction, or an infinity, as sympy's."""
    import sympy

    return sympy.Rational(value) if isinstance(value, Fraction) else sympy.sympify(value)


def squared_length(problem: RationalProblem, optimum: Optimum) -> Fraction:
    """Return ‖β‖², in the kernel's space if there is one."""
    pairs = zip(problem.slopes, problem.weights, strict=True)
    return sum((optimum.values[key] ** 2 / weight for key, weight in pairs), Fraction(0))


def stretch_of(problem: RationalProblem, optimum: Optimum) -> Any:
    """Return the multiple that the fit's f is of the program's."""
    import sympy

    if problem.squared_radius:
        return sympy.sqrt(number(problem.squared_radius / squared_length(problem, optimum)))
    if problem.is_dual and problem.kind == CLASSIFIER and RHO in optimum.values:
        return number(1 / optimum.values[RHO])
    return sympy.Integer(1)


def least_value(problem: RationalProblem, optimum: Optimum) -> Fraction:
    """Return the program's own optimum."""
    pairs = zip(problem.slopes, problem.q, strict=True)
    ridge = sum(q * optimum.values[key] ** 2 for key, q in pairs) / Fraction(2)
    return ridge + value_at(problem.cost, optimum.values)


def _on_the_fits_scale(stated: Stated, optimum: Optimum, fit: Fit) -> Exact:
    import sympy

    problem, values = stated.problem, optimum.values
    kind, y, points = problem.kind, problem.y, range(len(problem.y))
    stretch, length = stretch_of(problem, optimum), sympy.sqrt(squared_length(problem, optimum))
    edge = None if problem.edge is None else value_at(problem.edge, values)
    shift = (edge or 0) if kind == DETECTOR else 0  # Its boundary is where its rows are tight.
    f = [value_at(problem.f(i), values) - shift for i in points]
    slack = margin = None
    is_margin_unique = optimum.is_rho_unique
    if edge is not None:
        if kind == CLASSIFIER:
            past = [(edge - y[i] * f[i]) / (edge or 1) for i in points]
            reach = edge or max(Fraction(0), -max(past))
            margin = number(reach) / length if length else sympy.oo
            # ‖β‖ varies along any line of optima. With no edge, the nearest point moves with β₀.
            can_slide = not edge and reach and length and len(set(optimum.beta0_range)) > 1
            is_margin_unique &= optimum.is_beta_unique and not can_slide
        else:
            past = [abs(y[i] - f[i]) - edge if kind == REGRESSOR else -f[i] for i in points]
        slack = tuple(number(max(each, Fraction(0))) for each in past)

    constant, factor, power, root = map(sympy.Rational, problem.objective)
    measure = length**power if power else number(least_value(problem, optimum))
    beta = tuple(stretch * number(values[key]) for key in problem.slopes)
    beta0 = stretch * number(value_at(problem.intercept, values) - shift)
    low, high = (stretch * number(end - shift) for end in optimum.beta0_range)
    columns = _columns(fit.data)
    features = [math.prod(map(pow, columns, each)) for each in problem.powers]
    signs = y if kind == CLASSIFIER else [Fraction(1)] * len(y)
    alpha = [signs[i] * value_at(problem.dual_coef(i), values) for i in points]
    return Exact(
        f=beta0 + sympy.Add(*(b * feature for b, feature in zip(beta, features, strict=True))),
        beta0=beta0,
        beta0_interval=(low, high),
        beta=None if problem.kernel else beta,
        alpha=tuple(stretch * number(each) for each in alpha),
        support=tuple(i for i in points if alpha[i]),
        slack=slack,
        objective=constant + factor * sympy.sqrt(root) * measure,
        margin=margin,
        epsilon=number(edge) if kind == REGRESSOR and edge is not None else None,
        is_alpha_unique=optimum.is_alpha_unique,
        is_beta_unique=optimum.is_beta_unique,
        is_margin_unique=is_margin_unique,
        _title=title(fit.name, fit.parameters),
        _letters=_labels(stated, shift),
    )


def _labels(stated: Stated, shift: Fraction | int) -> dict[str, tuple[str, str]]:
    """Return the text and the LaTeX of the answer's letters. The intercept of w·x − b is −b."""
    (problem, letters), labels = stated, {}
    for role in ["beta", "alpha", "epsilon"] + ["beta0"] * bool(problem.intercept or shift):
        name = letters.wanted[role]
        labels[role] = name, customary(name)
    if BETA0 in problem.intercept:
        factor, (name, latex) = letters.intercept_factor, labels["beta0"]
        text, latex = (total([(factor, each), (-shift, "")]) for each in (name, latex))
        labels["beta0"] = re.sub(r"\\tfrac\{(\d+)\}\{(\d+)\}", r"\1/\2", text), latex
    return labels


def _columns(data: Dataset) -> list[Any]:
    """Return each column that the builder saw, in the symbols of the user's features."""
    import sympy

    x = sympy.symbols(f"x1:{len(data.features.names) + 1}")
    if data.expansion is None:
        return list(x)
    apply = data.expansion.apply
    if isinstance(apply, partial) and apply.func is monomials:
        return [math.prod(map(pow, x, row)) for row in apply.keywords["powers"].tolist()]
    return list(sympy.symbols(f"h1:{len(data.names) + 1}"))


def _require_agreement(problem: RationalProblem, optimum: Optimum, exact: Exact, fit: Fit) -> None:
    """Refuse an answer that is not to the problem that was solved, or not on the fit's scale."""
    theirs, stretch = fit.f(np.asarray(fit.data.X)), float(stretch_of(problem, optimum))
    level = getattr(fit, "level", getattr(fit, "epsilon", None))
    size = max(np.abs(theirs).max(), np.abs(fit.data.y).max() * (problem.kind == REGRESSOR))
    size = size + (level or 0.0) or 1.0
    errors = [abs(float(exact.objective) - fit.objective) / (abs(fit.objective) + AGREE * size**2)]
    if optimum.is_beta_unique and optimum.is_rho_unique:
        f = [value_at(problem.f(i), optimum.values) for i in range(len(theirs))]
        moves = theirs - [stretch * float(each - f[0]) for each in f]
        low, high = map(float, exact.beta0_interval)
        beyond = max(low - fit.beta0, fit.beta0 - high, 0) / (size + abs(fit.beta0))
        errors += [np.ptp(moves) / size, beyond]
    if optimum.is_rho_unique and level is not None:
        edge = np.inf if problem.edge is None else value_at(problem.edge, optimum.values)
        errors.append(abs(stretch * float(edge) - level) / size)
    require(
        all(error <= AGREE for error in errors),
        "the optimum in fractions is not the fit's. That happens if the builder declares an f or "
        "a margin of its own, or if the fit is not certified",
    )
