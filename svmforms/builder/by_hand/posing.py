"""The first half of a worked solution: the primal and the dual in numbers, and their conditions."""

from __future__ import annotations

import itertools
from fractions import Fraction

from svmforms.builder.by_hand.board import SLOPE, Board, total, written
from svmforms.inputs.targets import DETECTOR
from svmforms.reading.notation.steps import Formulas, Part, Table
from svmforms.reading.notation.symbols import customary
from svmforms.solving.exact.polyhedron import ONE, Key, Linear, combined
from svmforms.solving.exact.problem import ALPHA, BETA0, GAMMA, RHO, SIZE, SLACK

Parts = list[Part | str]
Rows = list[tuple[str, str]]

#: With more points than this, a kernel's double sum is left as a formula.
MOST_WRITTEN_OUT = 6

#: An objective with more characters of LaTeX than this has a row for each square.
LONGEST_ROW = 1500


def the_data(board: Board) -> Parts:
    """List the points, and any kernel's values."""
    problem, numbers = board.problem, [str(i + 1) for i in range(board.n)]
    columns = list(zip(*problem.X, strict=True))
    names = ["x_i"] if len(columns) == 1 else [f"x_{{i{j + 1}}}" for j in range(len(columns))]
    rows = [[name, *map(written, column)] for name, column in zip(names, columns, strict=True)]
    rows += [] if problem.kind == DETECTOR else [["y_i", *map(written, problem.y)]]
    parts: Parts = ["The points are:", Table([["i", *numbers], *rows])]
    if problem.kernel:
        degree, gamma, r = problem.kernel
        inside = total([(gamma, r"x_i^\top x_j"), (r, "")])
        gram = [[i, *map(written, row)] for i, row in zip(numbers, board.gram, strict=True)]
        parts += [f"The kernel's values $K_{{ij}} = ({inside})^{{{degree}}}$ are:"]
        parts += [Table([["K_{ij}", *numbers], *gram])]
    return parts


def the_primal(board: Board, is_derived: bool) -> Parts:
    """Write the program with its numbers, and say how it is the problem that was stated."""
    problem, beta = board.problem, board.letter("beta")
    x = f"{board.letter('phi')}(x)" if problem.kernel else "x"
    f = total([*board.terms(problem.intercept), (1, rf"{x}^\top {beta}")])
    where = f", where ${x}$ holds the kernel's features" if problem.kernel else ""
    words = [f"Write $f(x) = {f}$" + where + "."]
    for role, (factor, name) in board.letters.multiples.items():
        words += [f"Here ${board.letter(role)} = {total([(factor, customary(name))])}$."]
    words += _how_it_is_the_stated_problem(board, is_derived)

    penalty = [(Fraction(1, 2), rf"\|{beta}\|^2")]
    if not problem.kernel:
        names = [board.name(key) for key in problem.slopes]
        penalty = [(q / 2, _squared(name)) for q, name in zip(problem.q, names, strict=True)]
        penalty += [(board.lasso(j), f"|{name}|") for j, name in enumerate(names)]
    linear, losses = {key: c for key, c in problem.cost.items() if key[0] != SIZE}, []
    for run in board.runs:
        if len({linear.get((SLACK, k)) for k in run}) == 1:
            costs = [linear.pop((SLACK, k), Fraction(0)) for k in run]
            losses += [(costs[0], rf"\sum_i {board.of_row('e', run[0], 'i')}")]
    rows = [(board.name((ALPHA, k)), _row(board, k)) for k in range(len(problem.sign))]
    rows += [
        (board.of_row("mu", run[0], "i"), rf"{board.of_row('e', run[0], 'i')} \ge 0")
        for run in board.runs
        if board.bound(run[0]) is not None
    ]
    rows += [(board.name(key), board.constraint(key)) for key in board.constraints]
    lines = [rf"({multiplier}) \quad {row}" for multiplier, row in rows]
    objective = total(penalty + board.terms(linear) + losses)
    words += ["Each constraint has its multiplier before it:"]
    return [" ".join(words), _program("minimize", [objective], lines)]


def _row(board: Board, k: int) -> str:
    """Write a point's constraint."""
    problem, i, sign = board.problem, k % board.n, board.problem.sign[k]
    if problem.kernel:
        f, is_one_term = f"f({', '.join(map(written, problem.X[i]))})", True
    else:
        f, is_one_term = board.linear(problem.f(i)), list(problem.f(i).values()) == [1]
    right = combined((1, problem.target(k)), (-(board.bound(k) is not None), {(SLACK, k): 1}))
    if sign < 0 and not board.is_tube:
        return ("{-}" + (f if is_one_term else f"({f})")) + rf" \ge {board.linear(right)}"
    relation = r"\ge" if sign > 0 else r"\le"
    return f"{f} {relation} {board.linear(combined((sign, right)))}"


def _how_it_is_the_stated_problem(board: Board, is_derived: bool) -> list[str]:
    problem, norm = board.problem, rf"\|{board.letter('beta')}\|"
    constant, factor, power, _ = problem.objective
    words = ["The stated problem is a dual, and has the $f$ of its primal."] * is_derived
    if problem.is_dual and power:
        which = "soft" if RHO in board.levels else "hard"
        return [
            "The closest points of the two hulls are averages of the points. Their weights are a "
            f"multiple of the multipliers of this {which} margin, so solve that."
        ]
    if problem.is_dual:
        is_same = (constant, factor) == (0, 1) and not board.letters.multiples
        words = [
            f"The stated problem is the dual of the one below{'' if is_same else ', rescaled'}."
        ]
        if RHO in board.levels and not board.is_tube:
            words += [f"Its limit on the total of ${board.letter('alpha')}$ is met exactly."]
        return words
    if problem.squared_radius:
        words += [
            "A multiple of $f$ has the same boundary. So put the margins at $f = 1$ and $f = -1$, "
            f"and leave ${norm}$ free until the end. The widest margin then has the least ${norm}$."
        ]
    elif power:
        words += [f"The least ${norm}$ is also the least ${norm}^2 / 2$."]
    elif (constant, factor) != (0, 1):
        shift = f", plus ${written(constant)}$" if constant else ""
        whose = "That primal's" if is_derived else "The stated"
        words += [
            f"{whose} objective is ${written(factor)}$ times the one below{shift}, so the two have "
            "the same answer. Only the scale of the multipliers can differ."
        ]
    if board.bound(0) is not None:
        slacks = " or ".join([f"${board.of_row('e', run[0], 'i')}$" for run in board.runs])
        words += [f"A point's slack, {slacks}, is how far it falls short."]
    return words


def the_dual(board: Board) -> Parts:
    """Write the dual with its numbers."""
    problem, rows, squares = board.problem, [], []
    objective = board.terms(linear_part_of_the_dual(board))
    if problem.kernel:
        objective += [(Fraction(-1, 2), _double_sum(board))]
    for key, q in zip([] if problem.kernel else problem.slopes, problem.q, strict=False):
        pull, w = board.linear(board.pull(key)), written(board.lasso(key[1]))
        if q:
            inside = f"({pull})" if w == "0" else rf"\max(0, |{pull}| - {w})"
            squares += [(-1 / (2 * q), f"{inside}^2")] if board.pull(key) else []
        else:
            rows += [f"{pull} = 0" if w == "0" else rf"|{pull}| \le {w}"]
    rows += [board.relation(board.balance(key)) for key in board.levels]
    for run in board.runs:
        bounds = [board.bound(k) for k in run]
        is_common = all(bound == bounds[0] for bound in bounds)
        for k, bound in zip(run[:1] if is_common else run, bounds, strict=False):
            alpha = board.of_row("alpha", k, "i" if is_common else None)
            most = bound is not None and board.linear(bound)
            rows += [rf"0 \le {alpha} \le {most}" if most else rf"{alpha} \ge 0"]
    rows += [rf"{board.name(key)} \ge 0" for key in _inequalities(board)]
    words = (
        "The Lagrangian is the objective, less each multiplier times the room in its constraint. "
        "Its least value, as a function of the multipliers, gives the dual:"
    )
    lines = [total(objective + squares)]
    if len(lines[0]) > LONGEST_ROW:  # A page can end between two rows only.
        lines = [total(objective), *(f"{{}} {total([s])}" for s in squares)]
    return [words, _program("maximize", lines, rows)]


def linear_part_of_the_dual(board: Board) -> Linear:
    """Return the terms of the Lagrangian that have no primal variable in them."""
    return combined((-1, board.balance(ONE)))


def _double_sum(board: Board) -> str:
    if board.is_tube or board.n > MOST_WRITTEN_OUT:
        return rf"\sum_i \sum_j {board.dual_coef('i')} {board.dual_coef('j')} K_{{ij}}"
    terms, sign = [], board.problem.sign
    for i, j in itertools.combinations_with_replacement(range(board.n), 2):
        a, b = board.name((ALPHA, i)), board.name((ALPHA, j))
        entry = sign[i] * sign[j] * board.gram[i][j]
        terms += [(entry, _squared(a)) if i == j else (2 * entry, f"{a} {b}")]
    return f"({total(terms)})"


def the_conditions(board: Board) -> Parts:
    """Write the KKT conditions as formulas."""
    problem, notes = board.problem, list[str]()
    stationarity = _stationarity_in_beta(board)
    for key in board.levels:
        is_signed = key == BETA0
        each = [board.of_row("alpha", run[0], "i") for run in board.runs]
        unsigned = f"({' + '.join(each)})" if board.is_tube else each[0]
        factor = (problem.intercept if is_signed else problem.rows[ALPHA, 0])[key]
        rest = {m: -c / factor for m, c in board.balance(key).items() if m[0] != ALPHA}
        summand = board.dual_coef("i") if is_signed else unsigned
        stationarity += [rf"\sum_i {summand} = {board.linear(rest)}"]
    primal, dual, slackness = [], [], []
    for run in board.runs:
        alpha, mu, e = (board.of_row(role, run[0], "i") for role in ("alpha", "mu", "e"))
        room, has_slack = _room(board, run, notes), board.bound(run[0]) is not None
        room += f" + {e}" * has_slack
        primal += [rf"{room} \ge 0" + rf", \quad {e} \ge 0" * has_slack]
        dual += [rf"{alpha} \ge 0" + rf", \quad {mu} \ge 0" * has_slack]
        slackness += [f"{alpha} ({room}) = 0" + rf", \quad {mu} {e} = 0" * has_slack]
        if has_slack:
            stationarity += [f"{alpha} + {mu} = {upper_bound(board, run, notes)}"]
    primal += [board.constraint(key) for key in board.constraints]
    for key in _inequalities(board):
        dual += [rf"{board.name(key)} \ge 0"]
        room = board.linear(problem.rows[key])
        room = room if list(problem.rows[key].values()) == [1] else f"({room})"
        slackness += [f"{board.name(key)} {room} = 0"]
    if board.has_lasso:
        s, beta = board.letter(SLOPE, "j"), board.letter("beta", "j")
        notes += [
            f"The slope ${s}$ of $|{beta}|$ is the sign of ${beta}$, or anything from $-1$ to $1$ "
            f"where ${beta} = 0$."
        ]
    if problem.kernel:
        weighted = rf"\sum_j {board.dual_coef('j')} K_{{ij}}"
        f = total([*board.terms(problem.intercept), (1, weighted)])
        notes += [f"By the first line, $f(x_i) = {f}$."]
    groups = {"stationarity": stationarity, "feasibility": primal + dual, "slackness": slackness}
    rows = [row for caption, lines in groups.items() for row in captioned(caption, lines)]
    words = "The problem is convex, so an answer is optimal exactly when these hold, for every $i$:"
    return [words, Formulas(rows), *filter(None, [" ".join(dict.fromkeys(notes))])]


def _stationarity_in_beta(board: Board) -> list[str]:
    problem, weight = board.problem, board.dual_coef("i")
    extra = [{m: c for m, c in board.pull(k).items() if m[0] == GAMMA} for k in problem.slopes]
    is_plain = set(problem.q) == {1} and not any(extra) and not board.has_lasso
    if problem.kernel or is_plain:
        x = f"{board.letter('phi')}(x_i)" if problem.kernel else "x_i"
        return [rf"{board.letter('beta')} = \sum_i {weight} {x}"]
    lines = []
    for (j, key), others in zip(enumerate(problem.slopes), extra, strict=True):
        x = f"x_{{i{j + 1}}}" if len(extra) > 1 else "x_i"
        right = total([(1, rf"\sum_i {weight} {x}"), *board.terms(others)])
        lines += [f"{board.linear(slope_of_the_penalty(board, key))} = {right}"]
    return lines


def slope_of_the_penalty(board: Board, key: Key) -> Linear:
    """Return the penalty's derivative in one coefficient."""
    return combined((1, {key: board.problem.q[key[1]], (SLOPE, key[1]): board.lasso(key[1])}))


def _room(board: Board, run: range, notes: list[str]) -> str:
    """Write by how much point i meets its constraint, before any slack."""
    problem, sign = board.problem, board.problem.sign[run[0]]
    terms = [(Fraction(1), "f(x_i)" if problem.kind == DETECTOR else "y_i f(x_i)")]
    gaps = [combined((-1, board.problem.target(k))) for k in run]
    if board.is_tube:
        terms = [(Fraction(1), "f(x_i) - y_i" if sign > 0 else "y_i - f(x_i)")]
        gaps = [combined((1, g), (sign, {ONE: y})) for g, y in zip(gaps, problem.y, strict=True)]
    if all(gap == gaps[0] for gap in gaps):
        return total(terms + board.terms(gaps[0]))
    h = board.letter("h", "i") + "^*" * (board.is_tube and sign > 0)
    notes += [f"The number ${h}$ is the one that makes this point $i$'s constraint in the primal."]
    return total([*terms, (1 if board.is_tube else -1, h)])


def upper_bound(board: Board, run: range, notes: list[str]) -> str:
    """Write the most that point i's α can be."""
    bounds = [board.bound(k) or {} for k in run]
    if all(bound == bounds[0] for bound in bounds):
        return board.linear(bounds[0])
    c = board.letter("c", "i") + "^*" * (board.is_tube and run[0] == 0)
    notes += [f"The dual has the upper bound ${c}$ on ${board.of_row('alpha', run[0], 'i')}$."]
    return c


def _inequalities(board: Board) -> list[Key]:
    return [key for key in board.constraints if key not in board.problem.equations]


def _squared(name: str) -> str:
    return f"({name})^2" if "^" in name else f"{name}^2"


def _program(sense: str, objective: list[str], constraints: list[str]) -> Formulas:
    return Formulas([*captioned(sense, objective), *captioned("subject to", constraints)])


def captioned(caption: str, lines: list[str]) -> Rows:
    """Put a caption before the first of some lines."""
    return [("" if k else rf"\text{{{caption}}}", line) for k, line in enumerate(lines)]
