"""The near misses of a problem: each is the problem with one thing changed, as a mistake would."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import cvxpy as cp
import numpy as np
from scipy.spatial.distance import cdist

from svmforms import kernels
from svmforms.grading.mistakes.drafts import (
    LASSO,
    LENGTH,
    LOSS,
    PENALTIES,
    SQUARE,
    Draft,
    Edit,
    Limit,
    Term,
)
from svmforms.grading.questions import wording
from svmforms.grading.questions.cases import DUAL, PLANE
from svmforms.grading.questions.posed import Posed
from svmforms.grading.submitted import answers
from svmforms.inputs.gram import TrainedKernel
from svmforms.inputs.parameters import is_number
from svmforms.inputs.targets import CLASSIFIER
from svmforms.reading import atoms
from svmforms.reading.form import Role

SQUARED = "sqeuclidean"
STANDARDISED = "", "It is the optimum when the features are standardised, which was not asked for."

#: Slips in exp(−γ‖x − z‖²): what takes the place of γ, and of the squared distance.
KERNEL_SLIPS: list[tuple[str, Callable[[float], float], str]] = [
    ("gamma-as-sigma", lambda gamma: 1 / (2 * gamma**2), SQUARED),
    ("gamma-as-sigma", lambda gamma: 1 / gamma**2, SQUARED),
    ("gamma-as-sigma", lambda gamma: 1 / (2 * gamma), SQUARED),
    ("gamma-as-sigma", lambda gamma: 1 / gamma, SQUARED),
    ("kernel-width", lambda gamma: gamma / 2, SQUARED),
    ("kernel-width", lambda gamma: 2 * gamma, SQUARED),
    ("kernel-width", lambda gamma: gamma**2, SQUARED),
    ("unsquared-distance", lambda gamma: gamma, "euclidean"),
    ("unsquared-distance", lambda gamma: gamma, "cityblock"),
]


def edits_of(draft: Draft) -> list[Edit]:
    """Return the near misses, with the likelier of two that have one effect first."""
    kinds = [of_weights, of_penalties, of_losses, of_intercept, of_limits]
    kinds += [of_extra_limits, _of_arguments]
    return [edit for kind in kinds for edit in kind(draft)]


def with_argument(draft: Draft, name: str, change: Callable[[Any], Any]) -> Draft:
    """Call the builder again, with y or one of its parameters changed."""
    task = draft.posed.formulation.task
    given = {"y": task.data.y.copy()} | task.arguments
    given[name] = change(given[name])
    return Draft.of(draft.posed, task.function(task.data.X.copy(), given.pop("y"), **given))


def numeric_parameters(posed: Posed, with_gamma: bool = False) -> list[str]:
    """Return the names of the builder's parameters that can be scaled. A kernel is, by its γ."""
    arguments = posed.formulation.task.arguments
    names = [name for name, value in arguments.items() if is_number(value) and 0 < value < 1e300]
    return [*names, "kernel"] if with_gamma and _gamma_of(arguments.get("kernel")) else names


def scaled(factor: float, value: Any) -> Any:
    """Multiply a number, or the γ of a radial kernel."""
    if is_number(value):
        return factor * value
    return _radial(lambda gamma: factor * gamma, SQUARED, value)


def _gamma_of(kernel: Any) -> float | None:
    function = getattr(kernel, "function", None)
    return function.gamma if isinstance(function, kernels.Rbf) else None


def _radial(of_gamma: Callable[[float], float], metric: str, kernel: TrainedKernel) -> Any:
    if not (gamma := _gamma_of(kernel)):
        return kernel
    if metric == SQUARED:
        return TrainedKernel(kernels.rbf(of_gamma(gamma)), kernel.X)
    return TrainedKernel(lambda A, B: np.exp(-of_gamma(gamma) * cdist(A, B, metric)), kernel.X)


def _standardised(kernel: TrainedKernel) -> Any:
    spread = np.std(kernel.X, axis=0)
    unit = np.where(spread > 0, spread, 1.0)
    return TrainedKernel(lambda A, B: kernel.function(A / unit, B / unit), kernel.X)


def _of_arguments(draft: Draft) -> Iterator[Edit]:
    def edit(name: str, argument: str, change: Callable[[Any], Any], clue: str = "") -> Edit:
        return Edit(name, partial(with_argument, name=argument, change=change), clue=clue)

    posed = draft.posed
    for name in numeric_parameters(posed):
        if name == "epsilon":
            yield edit("tube-width", name, lambda value: value / 2)
            yield edit("tube-width", name, lambda value: value * 2)
        elif name not in ("nu", "l1_ratio", "L"):
            yield edit("parameter-inverted", name, lambda value: 1 / value)
    if posed.reading.kind == CLASSIFIER:
        yield edit("zero-one-labels", "y", lambda y: (y + 1) / 2, answers.ZERO_ONE)
    if posed.formulation.task.kernel is not None:
        for name, of_gamma, metric in KERNEL_SLIPS:
            yield edit(name, "kernel", partial(_radial, of_gamma, metric))
        yield replace(edit("", "kernel", _standardised), describe=lambda _: STANDARDISED)


# Near misses in the objective: another weight, another penalty or another loss.

#: Factors on a term, with None for n, and how to say that an answer has them.
WEIGHTS = {
    (2, 0): "counts twice",
    (0.5, 0): "counts for half",
    (1, -1): "is divided by n",
    (1, 1): "is multiplied by n",
    (0, 0): "is left out",
}


def of_weights(draft: Draft) -> Iterator[Edit]:
    """Scale each term, or leave it out."""

    def weighted(position: int, factor: float, power: int, draft: Draft) -> Draft:
        k = factor * draft.n**power
        return draft.with_terms(
            lambda at, t: t._replace(weight=k * t.weight) if at == position else t
        )

    if len(draft.terms) < 2:
        return
    usual: list[Edit] = []
    others: list[Edit] = []
    for position, term in enumerate(draft.terms):
        for (factor, power), words in WEIGHTS.items():
            is_usual = term.role == (LOSS if power else SQUARE) and factor != 0
            describe = partial(_weight_described, position, term.role, factor, power, words)
            apply = partial(weighted, position, factor, power)
            # Of two terms, to scale one is to scale the other, so few need be paired.
            is_paired = is_usual or (len(draft.terms) > 2 and not power)
            edit = Edit("wrong-weight", apply, term.role if is_paired else "", describe)
            (usual if is_usual else others).append(edit)
    yield from usual + others


def _weight_described(
    position: int, role: str, factor: float, power: int, words: str, posed: Posed
) -> tuple[str, str]:
    text = wording.of_term(posed, position)
    has_half, has_mean = re.search(r"½|/ ?2\b", text), re.search(r"/ ?\(?\w?\s?n\b|mean", text)
    if role == SQUARE and not power and factor == (2 if has_half else 0.5):
        return "missing-half" if has_half else "extra-half", ""
    if role == LOSS and power == (1 if has_mean else -1):
        return "summed-slack" if has_mean else "mean-slack", ""
    return "wrong-weight", f"It is the optimum when the term {text} {words}."


def of_penalties(draft: Draft) -> Iterator[Edit]:
    """Put another norm in the penalty's place, with or without the ½ that a square has."""

    def penalized(weights: Callable[[float, float], tuple[float, ...]], draft: Draft) -> Draft:
        rest = draft.weight(LASSO) + draft.weight(LENGTH)
        beta = cp.vec(draft.beta, order="C")
        return _with_penalties(draft, beta, weights(draft.weight(SQUARE), rest))

    def edit(name: str, weights: Callable[[float, float], tuple[float, ...]]) -> Edit:
        return Edit(name, partial(penalized, weights), SQUARE)

    def standardised(draft: Draft) -> Draft:
        beta = cp.multiply(draft.posed.formulation.X.std(axis=0), draft.beta)
        return _with_penalties(draft, beta, [draft.weight(role) for role in PENALTIES])

    if draft.beta is None:
        return
    has_square, has_lasso, has_length = (draft.weight(role) > 0 for role in PENALTIES)
    if has_square and len(draft.terms) > 1:
        yield edit("unsquared-norm", lambda square, rest: (0, rest, square))
        yield edit("unsquared-norm", lambda square, rest: (0, rest, 2 * square))
    if has_square or has_length:
        yield edit("wrong-penalty", lambda square, rest: (0, rest + 2 * square, 0))
        yield edit("wrong-penalty", lambda square, rest: (0, rest / 2 + square, 0))
    if has_lasso or has_length:
        yield edit("wrong-penalty", lambda square, rest: (rest / 2 + square, 0, 0))
        yield edit("wrong-penalty", lambda square, rest: (rest + 2 * square, 0, 0))
    if has_lasso and has_square:
        yield edit("wrong-penalty", lambda square, rest: (rest / 2, 2 * square, 0))
    elif has_lasso:
        yield edit("wrong-penalty", lambda square, rest: (0, 0, rest))
    if (has_square or has_lasso or has_length) and draft.posed.shape == PLANE:
        yield Edit("", standardised, describe=lambda _: STANDARDISED)


def _with_penalties(draft: Draft, beta: Any, weights: Sequence[float]) -> Draft:
    norms = cp.sum_squares(beta), cp.norm1(beta), cp.norm2(beta)
    new = map(Term, weights, norms, PENALTIES)
    return replace(draft, terms=(*(t for t in draft.terms if t.role not in PENALTIES), *new))


def of_losses(draft: Draft) -> Iterator[Edit]:
    """Change how the points' slacks add up, whether in the objective or in a budget."""

    def totalled(combine: Callable[[Any, Any], Any], draft: Draft) -> Draft:
        def rule(node: Any) -> Any:
            each = [part for part in node.args if part.size >= draft.n and part.variables()]
            is_total = atoms.kind(node) in ("sum", "matmul") and each and node.size == 1
            return combine(node, each[0]) if is_total else None

        return draft.rewritten(rule, LOSS, Role.BUDGET)

    def squared(share: float, total: Any, each: Any) -> Any:
        return share * total.copy([cp.square(e) if e is each else e for e in total.args])

    def unsquared(node: Any) -> Any:
        if atoms.kind(node) == "sum_squares":
            return cp.sum(cp.pos(node.args[0]))
        return cp.pos(node.args[0]) if atoms.kind(node) == "power" else None

    def without_corner(node: Any) -> Any:
        return node.args[0] if atoms.kind(node) == "maximum" else None

    def logistic(draft: Draft) -> Draft:
        def softened(total: Any, each: Any) -> Any:
            short = each if (inner := without_corner(each)) is None else inner
            return total.copy([cp.logistic(short - 1) if e is each else e for e in total.args])

        limits = tuple(each for each in draft.limits if each.role != Role.SLACK)
        return totalled(softened, replace(draft, limits=limits))

    has_budget = any(each.role == Role.BUDGET for each in draft.limits)
    if not (draft.weight(LOSS) or has_budget):
        return
    for share in 1, 0.5:
        yield Edit("squared-hinge", partial(totalled, partial(squared, share)), LOSS)
    yield Edit("shared-slack", partial(totalled, lambda total, each: cp.max(each)))
    yield Edit("shared-slack", partial(totalled, lambda total, each: each.size * cp.max(each)))
    if has_budget:
        yield Edit("mean-slack", partial(totalled, lambda total, each: total / each.size))
        yield Edit("summed-slack", partial(totalled, lambda total, each: total * each.size))
    if not any(each.role == Role.SLACK for each in draft.limits):
        refunded = lambda draft: draft.rewritten(without_corner, LOSS)  # noqa: E731
        yield Edit("negative-slack", refunded, clue=answers.FREE_SLACK)
    words = "", "It is the optimum when the loss is not squared."
    yield Edit("", lambda draft: draft.rewritten(unsquared, LOSS), describe=lambda posed: words)
    if draft.posed.reading.kind == CLASSIFIER and not has_budget:
        other = "", "It is the optimum of logistic regression, which has another loss."
        yield Edit("", logistic, describe=lambda posed: other)


# Near misses in the constraints and the intercept.

#: The name for dropping all the constraints of a role.
DROPPED = {
    Role.SLACK: "negative-slack",
    Role.UPPER: "missing-upper-bound",
    Role.BALANCE: "missing-equality",
    Role.LOWER: "missing-constraint",
}
#: A loop may make a constraint for each point. Only the first so many are dropped singly.
MOST_DROPPED = 20


def of_intercept(draft: Draft) -> Iterator[Edit]:
    """Take the intercept away or add one, and penalise it or spare it."""

    def penalized(draft: Draft) -> Draft:
        def rule(node: Any) -> Any:
            is_beta = node.variables() and node.is_affine() and node.size > 1
            return cp.hstack([cp.vec(node, order="C"), draft.beta0]) if is_beta else None

        return draft.rewritten(rule, *PENALTIES)

    def spared(draft: Draft) -> Draft:
        def rule(node: Any) -> Any:
            is_stacked = (
                isinstance(node, cp.Variable) and node.size == draft.posed.reading.X.shape[1] + 1
            )
            return draft.beta if is_stacked else None

        return draft.rewritten(rule, *PENALTIES)

    def absent(draft: Draft) -> Draft:
        limit = Limit(cp.constraints.Zero(draft.beta0), Role.OTHER, -1)
        return replace(draft, limits=(*draft.limits, limit))

    def added(draft: Draft) -> Draft:
        def rule(node: Any) -> Any:
            is_f = atoms.kind(node) == "matmul" and node.size == draft.n and node.variables()
            return node + beta0 if is_f else None

        beta0 = cp.Variable()
        return draft.rewritten(rule, LOSS, Role.MARGIN)

    if draft.beta0 is not None:
        yield Edit("no-intercept", absent, "intercept", clue=answers.NO_SCALAR)
        if draft.beta is not None:
            yield Edit("penalized-intercept", penalized, "intercept")
            free = "wrong-penalty", "It is the optimum when the intercept is not penalised."
            yield Edit("", spared, describe=lambda posed: free)
    elif draft.beta is not None:
        words = "wrong-intercept", "It is the optimum with an intercept, but the problem has none."
        yield Edit("wrong-intercept", added, "intercept", lambda posed: words)


def of_limits(draft: Draft) -> Iterator[Edit]:
    """Drop each constraint, and change a dual's bound and its labels."""

    def without(positions: list[int], draft: Draft) -> Draft:
        return replace(
            draft, limits=tuple(each for each in draft.limits if each.position not in positions)
        )

    def described(name: str, position: int, posed: Posed) -> tuple[str, str]:
        return (
            name,
            f"It is the optimum without the constraint {wording.of_constraint(posed, position)}.",
        )

    def stretched(role: str, factor: Callable[[Draft], Any], draft: Draft) -> Draft:
        def rule(node: Any) -> Any:
            is_alpha = isinstance(node, cp.Variable) and node.size == draft.n
            return cp.multiply(factor(draft), node) if is_alpha else None

        return draft.rewritten(rule, role)

    first = {each.role: each.position for each in reversed(draft.limits)}
    for role, name in DROPPED.items():
        if role in first:
            drop = partial(without, [each.position for each in draft.limits if each.role == role])
            clue = answers.FREE_SLACK if role == Role.SLACK else ""
            yield Edit(name, drop, role, partial(described, name, first[role]), clue)
    for _, role, position in draft.limits:
        has_kin = sum(each.role == role for each in draft.limits) > 1
        if role != Role.DEFINITION and (role not in DROPPED or has_kin) and position < MOST_DROPPED:
            drop = partial(without, [position])
            describe = partial(described, "missing-constraint", position)
            clue = answers.NO_TOTAL if role == Role.BUDGET else ""
            yield Edit("missing-constraint", drop, f"constraint {position}", describe, clue)
    if Role.UPPER in first:  # A mean loss in the primal makes the bound on α into C/n.
        yield Edit("mean-slack", partial(stretched, Role.UPPER, lambda d: d.n), Role.UPPER)
        yield Edit("summed-slack", partial(stretched, Role.UPPER, lambda d: 1 / d.n), Role.UPPER)
    if draft.posed.shape == DUAL and draft.posed.reading.kind == CLASSIFIER:
        unlabelled = partial(stretched, SQUARE, lambda draft: draft.posed.reading.y)
        yield Edit("missing-label-product", unlabelled, "labels")


def of_extra_limits(draft: Draft) -> Iterator[Edit]:
    """Add a constraint that the problem does not have."""

    def edit(words: str, constraints: Callable[[Any], list[cp.Constraint]]) -> Edit:
        def added(draft: Draft) -> Draft:
            limits = (Limit(each, Role.OTHER, -1) for each in constraints(draft))
            return replace(draft, limits=(*draft.limits, *limits))

        sentence = f"It is the optimum with one more constraint: {words}."
        return Edit("extra-constraint", added, describe=lambda _: ("extra-constraint", sentence))

    def losses(draft: Draft) -> list[Any]:
        totals = (term.node for term in draft.terms if term.role == LOSS)
        return [each for total in totals for each in total.args if each.variables()]

    if draft.beta is not None:
        if losses(draft):
            yield edit("no point has any loss", lambda draft: [e <= 0 for e in losses(draft)])
            cap = edit("no point's loss is over 1", lambda draft: [e <= 1 for e in losses(draft)])
            yield replace(cap, clue=answers.CAPPED_SLACK)
        yield edit("β ≥ 0", lambda draft: [draft.beta >= 0])
        if not draft.posed.form.is_geometric:  # The least ‖β‖ meets this, or no β does.
            yield edit("‖β‖ ≤ 1", lambda draft: [cp.sum_squares(draft.beta) <= 1])
    if draft.beta0 is not None:
        yield edit("β₀ ≥ 0", lambda draft: [draft.beta0 >= 0])
