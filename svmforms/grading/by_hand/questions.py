"""The questions of an exam, each with its answer and its working, in LaTeX.

Each function draws one problem, or returns None if the draw is not like the other papers'. Only
whole numbers and exact answers decide that, so a seed gives the same problems on every computer.
"""

from __future__ import annotations

import itertools
import math
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import cvxpy as cp
import numpy as np

from svmforms import kernels
from svmforms.builder.decorators import classifier
from svmforms.builder.formulation import Formulation
from svmforms.datasets.tidy import by_hand, pick, shuffled, tidy_support
from svmforms.formulations.soft_margin import soft_margin
from svmforms.formulations.svc_dual import svc_dual
from svmforms.inputs.arrays import Indices, Matrix, Vector
from svmforms.inputs.wording import and_joined
from svmforms.results.exact import Exact, written_out

KINDS = ("line", "remove", "move", "slack", "xor")

STILL_OPTIMAL = r"So every KKT condition still holds, with the same $\beta_0$ and $\beta$."


@dataclass(frozen=True)
class Problem:
    """Some points, and the questions on them. Only `setting` and `asks` go on a paper."""

    X: Indices
    y: Indices
    setting: str
    asks: dict[str, str]  # for each kind of question
    answers: dict[str, str]
    form: Formulation
    exact: Exact
    #: For a kind of question that leads to a second problem, that problem.
    sequels: dict[str, Formulation] = field(default_factory=dict)


@classifier
def widest_margin(X: Matrix, y: Vector) -> cp.Problem:
    """State the hard margin with a half, so that its multipliers give β = Σαᵢyᵢxᵢ."""
    beta0, beta = cp.Variable(name="beta0"), cp.Variable(X.shape[1], name="beta")
    margin = (cp.multiply(y, beta0 + X @ beta) >= 1).set_label("margin")
    return cp.Problem(cp.Minimize(0.5 * cp.sum_squares(beta)), [margin])


def separable(rng: random.Random) -> Problem | None:
    """Ask for the hard margin, for the points that can go, and what two moves do."""
    X, y = _points(rng, is_separable=True)
    support = tidy_support(X, y) or ()
    if len(support) != 3:
        return None
    form = widest_margin(X, y)
    exact = form.solve().exact()
    if 0 in (exact.beta or ()):  # A line along the squares would make this paper easier.
        return None
    others = [i for i in range(len(y)) if i not in support]
    moves: dict[bool, tuple[int, Indices]] = {}  # one that changes the answer, and one that doesn't
    for i, *place in shuffled(rng, list(itertools.product(range(len(y)), range(7), range(7)))):
        moved = X.copy()
        moved[i] = place
        changes = i in support or bool(y[i] * _f(exact, place) < 1)
        is_new = place not in X.tolist() and i not in [point for point, _ in moves.values()]
        # A support vector that slides along the margin would change α, and leave the line.
        is_clear = is_new and y[i] * _f(exact, place) != 1
        if changes not in moves and is_clear and tidy_support(moved, y):
            moves[changes] = i, moved
    if len(moves) < 2:
        return None

    sequel = widest_margin(moves[True][1], y)
    asked, told = [], []
    for changes in shuffled(rng, [True, False]):
        i, moved = moves[changes]
        asked.append(f"Point {i + 1} moves to ${_vector(moved[i])}$.")
        yf = y[i] * _f(exact, moved[i])
        there = f"Under the old $f$, point {i + 1} now has $y f(x) = {_tex(yf)}$"
        if changes:
            why = "which is below 1" if yf < 1 else "so a support vector has left the margin"
            told.append(
                f"Yes. {there}, {why}. The new classifier has {_summary(sequel.solve().exact())}"
            )
        else:
            told.append(rf"No. {there}, which is above 1, and its $\alpha$ is 0. {STILL_OPTIMAL}")
    setting = rf"""The hard margin classifier $f(x) = \beta_0 + x^\top\beta$ minimises
$\frac12 \|\beta\|^2$ subject to $y_i f(x_i) \ge 1$ for each of these {len(y)} points. The
multiplier of point $i$'s constraint is $\alpha_i$."""
    asks = {
        "line": r"""Draw the line $f(x) = 0$, and circle the support vectors. Find $\beta_0$,
$\beta$ and every $\alpha_i$. Find the margin, which is the distance from the line to the nearest
point.""",
        "remove": "Which points could be removed, one at a time, without changing the line? Why?",
        "move": "Start from the table each time. Does the line change? If so, find the new line "
        "and its margin. If not, say why." + _lettered(asked),
    }
    answers = {
        "line": _summary(exact),
        "remove": rf"""Points {_numbered(others)}. Each has $\alpha_i = 0$. {STILL_OPTIMAL} Points
{_numbered(support)} have $\alpha_i > 0$, and no other $\alpha$ is optimal. Without any one of
them the margin is wider, and the line moves.""",
        "move": _lettered(told),
    }
    return Problem(X, y, setting, asks, answers, form, exact, {"move": sequel})


def overlapping(rng: random.Random) -> Problem | None:
    """Ask for each slack of a soft margin. By hand, one must be told how the points split."""
    X, y = _points(rng, is_separable=False)
    form = soft_margin(X, y, C=1)
    exact = form.solve().exact()
    assert exact.slack is not None
    inside = [i for i, slack in enumerate(exact.slack) if slack > 0]
    on_margin = [i for i in exact.support if i not in inside]
    if (len(on_margin), len(inside)) != (2, 2):
        return None
    setting = rf"""No line separates these {len(y)} points. The soft margin classifier
$f(x) = \beta_0 + x^\top\beta$ minimises $\frac12 \|\beta\|^2 + C \sum_i e_i$ subject to
$y_i f(x_i) \ge 1 - e_i$ and $e_i \ge 0$. Take $C = 1$."""
    ask = rf"""At the optimum, points {_numbered(on_margin)} lie on the margin, points
{_numbered(inside)} have slack, and the rest lie outside the margin. Find $\beta_0$ and $\beta$, and
draw the line $f(x) = 0$. Give each slack $e_i$. Which points are misclassified?"""
    wrong = [i for i in inside if exact.slack[i] > 1]
    answer = rf"""{_summary(exact)} The slacks are $e = {_vector(exact.slack)}$. A point is
misclassified if its slack is above 1, which is so for {_numbered(wrong, "point")}."""
    return Problem(X, y, setting, {"slack": ask}, {"slack": answer}, form, exact)


def crossed(rng: random.Random) -> Problem | None:
    """Ask for the classifier of XOR, on the corners of a rectangle, under a quadratic kernel."""
    a, b = pick(rng, [(1, 1), (1, 2), (2, 1), (2, 2), (1, 3), (3, 1)])
    X = np.array(shuffled(rng, [(a, b), (-a, b), (a, -b), (-a, -b)]))
    y, constant = pick(rng, (-1, 1)) * np.sign(X[:, 0] * X[:, 1]), pick(rng, (1, 2))
    new = [pick(rng, (-3, -2, -1, 1, 2, 3)) for _ in range(2)]
    if new in X.tolist():
        return None
    form = svc_dual(X, y, C=math.inf, kernel=kernels.polynomial(2, coef0=constant))
    exact = form.solve().exact()
    setting = rf"""Take the kernel $K(x, z) = ({constant} + x^\top z)^2$. The hard margin classifier
is $f(x) = \beta_0 + \sum_i \alpha_i y_i K(x, x_i)$, where $\alpha$ maximises
$\sum_i \alpha_i - \frac12 \sum_{{i,j}} \alpha_i \alpha_j y_i y_j K(x_i, x_j)$ subject to
$\alpha_i \ge 0$ and $\sum_i \alpha_i y_i = 0$."""
    ask = rf"""Write down the kernel matrix of the four points. Find every $\alpha_i$ and $\beta_0$,
and write $f$ as a polynomial in the two coordinates. Draw where $f(x) = 0$. Which class does
${_vector(new)}$ get?"""
    matrix = r" \\ ".join(" & ".join(map(str, row)) for row in (constant + X @ X.T) ** 2)
    value = _f(exact, new)
    answer = rf"""\[ K = \begin{{pmatrix}} {matrix} \end{{pmatrix}} \]
$\alpha = {_vector(exact.alpha)}$ and $\beta_0 = {_tex(exact.beta0)}$. In $\sum_i y_i K(x, x_i)$
every term cancels but ${2 * y @ X.prod(axis=1)} x_1 x_2$. So $f(x) = {_tex(exact.f)}$, which is 0
on the two axes. At ${_vector(new)}$ it is ${_tex(value)}$, so that point gets the class
${"+" if value > 0 else "-"}1$."""
    return Problem(X, y, setting, {"xor": ask}, {"xor": answer}, form, exact)


#: The kinds of question that each function's problem serves.
DRAWS = {separable: KINDS[:3], overlapping: ("slack",), crossed: ("xor",)}


def _points(rng: random.Random, is_separable: bool) -> tuple[Indices, Indices]:
    X, y = by_hand(6, pick(rng, range(10**9)), is_separable)
    return X.astype(int), y


def _f(exact: Exact, place: Sequence[int] | Indices) -> Any:
    return exact.f.subs({"x1": int(place[0]), "x2": int(place[1])})


def _summary(exact: Exact) -> str:
    assert exact.beta is not None
    assert exact.margin is not None
    line = _tex(exact.f.as_content_primitive()[1])
    return rf"""$\beta_0 = {_tex(exact.beta0)}$ and $\beta = {_vector(exact.beta)}$, so the line
is \mbox{{${line} = 0$}}. The margin is $1 / \|\beta\| = {_tex(exact.margin)}$, or
{float(exact.margin):#.3g}. The support vectors are {_numbered(exact.support, "point")}, and
$\alpha = {_vector(exact.alpha)}$."""


def _tex(value: Any) -> str:
    import sympy

    return written_out(sympy.S.One * value, sympy.latex)


def _vector(values: Iterable[Any]) -> str:
    return rf"\left({', '.join(map(_tex, values))}\right)"


def _numbered(rows: Sequence[int], noun: str = "") -> str:
    numbers = [str(row + 1) for row in rows]
    if len(numbers) == 1:
        return f"{noun} {numbers[0]}"
    return f"{noun and noun + 's'} {and_joined(numbers)}".strip()


def _lettered(items: Sequence[str]) -> str:
    return "\n\\begin{enumerate}\n\\item " + "\n\\item ".join(items) + "\n\\end{enumerate}"
