"""A problem's solution by hand, as a teacher would set it out."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from svmforms.builder.by_hand import posing
from svmforms.builder.by_hand.answer import (
    Prover,
    least_value,
    number,
    obstacle_in,
    refusal,
    squared_length,
    stretch_of,
)
from svmforms.builder.by_hand.board import Board, substituted, total, written
from svmforms.builder.by_hand.working import Working, points
from svmforms.builder.run import Task
from svmforms.errors import InputError, TooLargeError
from svmforms.inputs.targets import CLASSIFIER, DETECTOR
from svmforms.reading.notation import Display
from svmforms.reading.notation.steps import Block, Formulas, Step, Verbatim, paged
from svmforms.reading.notation.symbols import customary
from svmforms.results.exact import Exact, written_out
from svmforms.results.fit import Fit
from svmforms.results.typesetting import listed
from svmforms.solving.exact.optimum import Optimum, meets_the_conditions
from svmforms.solving.exact.polyhedron import value_at
from svmforms.solving.exact.problem import ALPHA, BETA0, RHO, SLACK

MOST_POINTS, MOST_FEATURES, MOST_DIGITS = 30, 10, 20


@dataclass(frozen=True, repr=False)
class Worked:
    """The solution by hand, with the numbers put in. `Formulation.worked` makes one.

    It shows its mathematics in Jupyter and in a terminal. Its points are numbered from 1.

    Attributes
    ----------
    steps : tuple of Step
        Each can be shown by itself, as on a slide.
    """

    steps: tuple[Step, ...]

    def latex(self) -> str:
        r"""Return the LaTeX of every step, to go between ``\[`` and ``\]``.

        It ends that display and starts another between two steps, so that it can run over pages.

        Examples
        --------
        >>> print(sf.hard_margin([0, 2], [-1, 1]).worked().latex())
        \begin{array}{l}
        \textbf{1. The problem} \\
        ...
        """
        return "\n\\]\n\\[\n".join(step.latex() for step in self.steps)

    def __repr__(self) -> str:
        return "\n\n".join(map(repr, self.steps))

    def _repr_latex_(self) -> str:
        return "\n".join(step._repr_latex_() for step in self.steps)

    def _repr_markdown_(self) -> str:
        return "\n\n".join(step._repr_markdown_() for step in self.steps)


def require_a_small_problem(task: Task) -> None:
    """Refuse what nobody would work by hand, before any time goes into solving it."""
    n, p = task.data.X.shape
    if n > MOST_POINTS or p > MOST_FEATURES:
        raise TooLargeError(
            f"A worked solution takes at most {MOST_POINTS} points and {MOST_FEATURES} features, "
            f"and {task.name} has {n:,} and {p:,}. Use fewer, or form.solve().exact()."
        )
    if cause := obstacle_in(task):
        raise refusal(task.name, cause)


def worked_solution(fit: Fit, display: Display, is_derived: bool) -> Worked:
    """Return the steps that lead from a problem to this fit's exact answer."""
    assert isinstance(fit.prover, Prover)
    (problem, letters), optimum, exact = fit.prover.proved(fit)
    board = _with_the_least_slack(Board(problem, optimum.values, letters), fit.name)
    board = _in_the_authors_intercept(board)
    working = Working(board)
    stated: posing.Parts = [
        Verbatim(display.heading),
        Block(display.versions["As solved"]),
        *_coding(fit),
    ]
    sections: dict[str, posing.Parts] = {
        "The problem": [*stated, *posing.the_data(board)],
        "The primal, with the numbers put in": posing.the_primal(board, is_derived),
        "The dual, with the numbers put in": posing.the_dual(board),
        "The KKT conditions": posing.the_conditions(board),
        "The support vectors": working.the_support_vectors(),
        "The equations": working.the_equations(),
        "Solving them": working.the_solution(),
        "The check": working.the_check(least_value(problem, optimum)),
        "The answer": _the_answer(board, optimum, exact),
    }
    numbered = (
        paged(f"{k + 1}. {title}", parts) for k, (title, parts) in enumerate(sections.items())
    )
    return Worked(tuple(step for steps in numbered for step in steps))


def _with_the_least_slack(board: Board, name: str) -> Board:
    """Return the board with no slack to spare. Refuse one that the steps would not be true of."""
    problem, values = board.problem, dict(board.values)
    for key in values.keys() & {(SLACK, k) for k in range(len(problem.sign))}:
        values[key] = max(value_at(board.shortfall(key[1]), values), Fraction(0))
    numbers = [*values.values(), *(c for row in problem.rows.values() for c in row.values())]
    digits = max(len(str(max(abs(each.numerator), each.denominator))) for each in numbers)
    faults = {
        "a constraint makes a slack larger than its hinge": not meets_the_conditions(
            problem, values
        ),
        "its points have neither a margin nor a tube": not board.is_tube
        and problem.sign != problem.y,
        "only some of its multipliers have an upper bound": any(
            len({board.bound(k) is None for k in run}) > 1 for run in board.runs
        ),
        f"its fractions run to {digits} digits. Round the data and the parameters": digits
        > MOST_DIGITS,
    }
    for fault in filter(faults.get, faults):
        raise InputError(
            f"No worked solution is given for {name}, as {fault}. "
            "form.solve().exact() has its answer."
        )
    return Board(problem, values, board.letters)


def _in_the_authors_intercept(board: Board) -> Board:
    """If the author's f is w·x − b, make b the unknown, in the place of β₀."""
    problem, factor = board.problem, board.letters.intercept_factor
    if factor == 1:
        return board
    change = {BETA0: {BETA0: factor}}
    problem = replace(
        problem,
        intercept=substituted(problem.intercept, change),
        cost=substituted(problem.cost, change),
        rows={key: substituted(row, change) for key, row in problem.rows.items()},
    )
    return Board(problem, board.values | {BETA0: board.values[BETA0] / factor}, board.letters)


def _coding(fit: Fit) -> list[Verbatim]:
    """Say what x and y stand for, if they are not just what was typed."""
    data, words = fit.data, []
    if data.kind == CLASSIFIER and data.classes is not None and data.classes.tolist() != [-1, 1]:
        negative, positive = data.classes.tolist()
        words += [f"y is -1 for the class {negative!r}, and 1 for the class {positive!r}."]
    if data.expansion is not None or data.features.named:
        words += [f"The features are {', '.join(data.names)}."]
    return [Verbatim(" ".join(words))] if words else []


def _tex(value: Any) -> str:
    import sympy

    latex = written_out(value, sympy.latex).replace(r"\frac", r"\tfrac")
    return re.sub(r"(?<=\d) (?=\\sqrt)", "", latex)  # In plain text, 2√2 then needs no brackets.


def _the_answer(board: Board, optimum: Optimum, exact: Exact) -> posing.Parts:
    """State the answer on the scale of the stated problem, and say what about it is not unique."""
    import sympy

    problem, parts = board.problem, []
    beta0, beta, alpha = (board.letter(role) for role in ("beta0", "beta", "alpha"))
    stretch, norm = stretch_of(problem, optimum), rf"\|{beta}\|"
    length = stretch * sympy.sqrt(number(squared_length(problem, optimum)))
    edge = None if problem.edge is None else value_at(problem.edge, board.values)
    if stretch != 1:
        aim = "puts the margins at $f = 1$ and $f = -1$"
        aim = f"gives ${beta}$ the stated length" if problem.squared_radius else aim
        parts += [f"Multiplying $f$ and ${alpha}$ by ${_tex(stretch)}$ {aim}."]
    shift = (problem.kind == DETECTOR and edge) or Fraction(0)
    if shift:
        parts += [f"Taking ${written(shift)}$ from $f$ puts the boundary at $f = 0$."]
    intercept = board.terms(problem.intercept)
    intercept += [(-shift, "")] if shift else []
    if problem.kernel:
        weighted = rf"\sum_i {board.dual_coef('i')} K(x, x_i)"
        f = total([*intercept, (1, weighted)])
        parts += [f"Put the numbers into $f(x) = {f}$, and multiply out."]

    weights = board.dual_coef("").strip("()") if board.is_tube else alpha
    lines = {"function": f"f(x) = {_tex(exact.f)}"}
    b, low, high = (  # The author's own intercept, and its range.
        (each + number(shift)) / number(board.letters.intercept_factor)
        for each in (exact.beta0, *exact.beta0_interval)
    )
    if BETA0 in problem.intercept:
        so = rf"\text{{, so }} {beta0} = {_tex(b)}" * (total(intercept) != beta0)
        lines["intercept"] = f"{total(intercept)} = {_tex(exact.beta0)}{so}"
    if exact.beta is not None:
        lines["coefficients"] = f"{beta} = {listed(map(_tex, exact.beta))}"
    lines["multipliers"] = f"{weights} = {listed(map(_tex, exact.alpha))}"
    if exact.slack and any(exact.slack):
        share = r" \text{ of the margin}" * (problem.kind == CLASSIFIER and edge not in (0, 1))
        lines["slack"] = listed(map(_tex, exact.slack)) + share
    if exact.margin is not None and length:
        lines["length"] = f"{norm} = {_tex(length)}"
        level = exact.margin * length
        over = _tex(level) if level.is_Integer else f"({_tex(level)})"
        lines["margin"] = f"{over} / {norm} = " * (problem.squared_radius != 1) + _tex(exact.margin)
    if exact.epsilon is not None:
        lines["tube"] = rf"|y - f(x)| \le {_tex(exact.epsilon)}"
    lines["objective"] = rf"{_tex(exact.objective)}\text{{, in the stated problem}}"
    rows = [(rf"\text{{{caption}}}", line) for caption, line in lines.items()]

    words = [f"The support vectors are {points(exact.support)}."] if len(exact.support) > 1 else []
    if not length:
        words += [f"Since ${beta} = 0$, $f$ is a constant, and every point gets one prediction."]
    elif exact.margin and edge:
        words += [
            "The boundary is where $f(x) = 0$. The margin is the distance from it to either edge "
            f"of the band{', in the space of the features' * bool(problem.kernel)}, so that is "
            f"${_tex(2 * exact.margin)}$ wide."
        ]
    words += _the_authors_variables(board, stretch if problem.squared_radius else 1)
    if low != high:
        low, high = sorted([low, high])
        middle = " The middle is given." * (b == (low + high) / 2)
        words += [
            f"${beta0}$ is not unique: any value from ${_tex(low)}$ to ${_tex(high)}$ is "
            f"optimal.{middle}"
        ]
    if not exact.is_beta_unique:
        words += [f"${beta}$ is not unique: others have the same objective."]
    if not exact.is_margin_unique:
        words += [f"The {'tube' if board.is_tube else 'margin'}'s width is not unique."]
    if not exact.is_alpha_unique:
        words += [
            f"${alpha}$ is not unique: other multipliers meet the conditions with the same $f$."
        ]
    return [*parts, Formulas(rows), *filter(None, [" ".join(words)])]


def _the_authors_variables(board: Board, stretch: Any) -> list[str]:
    """Give the value of each variable of which the working has used a multiple."""
    keys = {"beta": board.problem.slopes, "rho": [RHO], "epsilon": [RHO]}
    for star, run in zip(["", "_star"], board.runs[::-1], strict=False):
        keys |= {role + star: [(role, k) for k in run] for role in (ALPHA, SLACK)}
    words = []
    for role, (factor, name) in board.letters.multiples.items():
        values = [_tex(stretch * number(board.values[key] / factor)) for key in keys[role]]
        value = values[0] if len(values) == 1 else listed(values)
        words += [f"In the stated problem, ${customary(name)} = {value}$."]
    return words
