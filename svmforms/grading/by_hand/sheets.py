"""Set out exam papers and their solutions. Each is one file, and needs only a basic LaTeX."""

from __future__ import annotations

import itertools
import random
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from svmforms.builder.formulation import Formulation
from svmforms.errors import InputError
from svmforms.grading.by_hand.questions import DRAWS, Problem
from svmforms.inputs.arrays import Indices
from svmforms.inputs.parameters import whole_number
from svmforms.results.exact import Exact
from svmforms.results.typesetting import for_pdflatex, paragraph

#: There are 768 different questions on XOR, and the last few would take long to draw.
MOST_VARIANTS = 500

#: A figure has this many squares each way.
SQUARES = 8

#: The numbers of three steps of a worked solution.
THE_CONDITIONS, THE_GUESS, THE_CHECK = 4, 5, 8

# The text block fits both A4 and US letter.
PREAMBLE = r"""\documentclass[11pt]{article}
\usepackage[left=2.5cm, top=2cm, textwidth=16cm, textheight=23cm]{geometry}
\usepackage{amsmath, color}
\setlength{\parindent}{0pt}
\setlength{\parskip}{1ex}
\setlength{\unitlength}{9mm}
\setlength{\emergencystretch}{4em}
\renewcommand{\arraystretch}{1.15}
\raggedbottom
\pagestyle{myheadings}
\begin{document}"""


def exam_files(
    variants: int, seed: int, kinds: Collection[str], title: str
) -> Iterator[tuple[str, str]]:
    """Yield the name and the text of each paper and each solution.

    Each problem has a random stream of its own. So a paper's points do not depend on how many
    papers there are, nor on which other questions are asked.
    """
    if whole_number("--variants", variants, 1) > MOST_VARIANTS:
        raise InputError(f"{variants} papers are too many. Choose at most {MOST_VARIANTS}.")
    whole_number("--seed", seed, 0)
    streams = [
        _different(draw, random.Random(f"{seed} {served[0]}"))
        for draw, served in DRAWS.items()
        if set(served) & set(kinds)
    ]
    lines = [f"${for_pdflatex(line)}$" for line in paragraph(title, room=300) if line]
    heading = "{\\Large " + "\\\\\n".join(lines) + "\\par}"
    for number in range(1, variants + 1):
        problems = [next(stream) for stream in streams]
        name = (
            r"Name: \rule{9cm}{0.4pt}\par Show your working. Fractions and square roots may stay."
        )
        paper = _document(f"Paper {number}", [heading, name], problems, kinds, is_solved=False)
        yield f"papers/paper-{number:02d}.tex", paper
        key = _document(f"Solutions to paper {number}", [heading], problems, kinds, is_solved=True)
        yield f"solutions/solution-{number:02d}.tex", f"% The seed is {seed}.\n{key}"


def _different(
    draw: Callable[[random.Random], Problem | None], rng: random.Random
) -> Iterator[Problem]:
    """Yield problems, of which none is an earlier one with its points in another order."""
    seen = set()
    while True:
        if problem := draw(rng):
            points = frozenset(zip(*problem.X.T, problem.y, strict=True))
            key = points, problem.setting, problem.asks.get("xor")
            if key not in seen:
                seen.add(key)
                yield problem


def _document(
    name: str, top: list[str], problems: list[Problem], kinds: Collection[str], is_solved: bool
) -> str:
    blocks, numbers = [PREAMBLE, rf"\markright{{{name}}}", *top], itertools.count(1)
    for letter, problem in zip("ABC", problems, strict=False):
        asked = {kind: next(numbers) for kind in problem.asks if kind in kinds}
        figure = _figure(problem.X, problem.y, problem.exact if is_solved else None)
        blocks += [rf"\section*{{Part {letter}}}", problem.setting, _beside(problem, figure)]
        for kind, number in asked.items():
            answer = rf"\par\textbf{{Answer.}} {problem.answers[kind]}" if is_solved else ""
            item = rf"\item[\textbf{{{number}.}}] {problem.asks[kind]}{answer}"
            blocks.append(f"\\begin{{enumerate}}\n{item}\n\\end{{enumerate}}")
        if is_solved:
            blocks += _working(f"part {letter}", problem.form, THE_CONDITIONS)
            for kind, form in problem.sequels.items():
                if kind in asked:
                    blocks += _working(f"question {asked[kind]}, after the move", form, THE_GUESS)
        blocks.append(r"\clearpage")
    return "\n\n".join([*blocks, r"\end{document}"]) + "\n"


def _working(name: str, form: Formulation, first: int) -> list[str]:
    """Set out the steps up to the check. The page has the problem and the answer already."""
    blocks = [rf"\subsection*{{Working for {name}}}"]
    for step in form.worked().steps:
        number, _, title = step.title.partition(". ")
        if first <= int(number) <= THE_CHECK:
            blocks.append(rf"{{\small $\displaystyle {replace(step, title=title).latex()}$\par}}")
    return blocks


def _beside(problem: Problem, figure: str) -> str:
    """Put the table of the points beside their figure."""
    rows = "".join(
        f"{number} & $({u}, {v})$ & ${label:+d}$ \\\\\n"
        for number, ((u, v), label) in enumerate(zip(problem.X, problem.y, strict=True), 1)
    )
    return rf"""\begin{{minipage}}{{6cm}}\centering
\begin{{tabular}}{{ccc}}
Point $i$ & $(x_{{i1}}, x_{{i2}})$ & $y_i$ \\ \hline
{rows}\end{{tabular}}\par\bigskip
Filled points have $y = +1$,\\ and hollow ones $y = -1$.
\end{{minipage}}\hfill
\begin{{minipage}}{{9.5cm}}
{figure}
\end{{minipage}}"""


def _figure(X: Indices, y: Indices, exact: Exact | None) -> str:
    """Draw the points on squared paper, and the answer if it is given.

    The frame is the same on every paper, so that it says nothing about the line.
    """
    low = -SQUARES // 2 if X.min() < 0 else -1
    high = low + SQUARES
    marks = [
        rf"\begin{{picture}}({SQUARES + 2},{SQUARES + 1.5})({low - 1},{low - 0.8})",
        r"\color[gray]{0.7}",
        rf"\multiput({low},{low})(1,0){{{SQUARES + 1}}}{{\line(0,1){{{SQUARES}}}}}",
        rf"\multiput({low},{low})(0,1){{{SQUARES + 1}}}{{\line(1,0){{{SQUARES}}}}}",
        r"\color{black}",
        rf"\put({low},0){{\vector(1,0){{{SQUARES + 0.4}}}}}\put({high + 0.5},-0.1){{$x_1$}}",
        rf"\put(0,{low}){{\vector(0,1){{{SQUARES + 0.4}}}}}\put(0.15,{high + 0.25}){{$x_2$}}",
    ]
    for k in range(low, high + 1):
        tick = rf"{{\makebox(0,0){{\scriptsize ${k}$}}}}"
        marks.append(rf"\put({k},{low - 0.35}){tick}\put({low - 0.4},{k}){tick}")
    if exact is not None:
        marks += [rf"\put({u},{v}){{\circle{{0.55}}}}" for u, v in X[list(exact.support)]]
        lines = [((0, 1, 0), 0), ((0, 0, 1), 0)]  # XOR's boundary is the two axes.
        if exact.beta is not None:
            lines = [((exact.beta0 + level, *exact.beta), level) for level in (-1, 0, 1)]
        marks += [_line(line, low, high, is_dotted=level != 0) for line, level in lines]
    for number, ((u, v), label) in enumerate(zip(X, y, strict=True), 1):
        disc = r"\circle*{0.28}" if label > 0 else r"\color{white}\circle*{0.28}"
        marks.append(rf"\put({u},{v}){{{disc}}}\put({u},{v}){{\thicklines\circle{{0.28}}}}")
        marks.append(rf"\put({u + 0.22:.2f},{v + 0.22:.2f}){{\small {number}}}")
    return "\n".join([*marks, r"\end{picture}"])


def _line(line: Sequence[object], low: int, high: int, is_dotted: bool) -> str:
    """Draw where b + w₁x₁ + w₂x₂ = 0 in the frame. LaTeX's own lines have few slopes."""
    b, w1, w2 = np.array(line, dtype=object)
    ends = [(edge, -(b + w1 * edge) / w2) for edge in (low, high) if w2]
    ends += [(-(b + w2 * edge) / w1, edge) for edge in (low, high) if w1]
    start, *_, stop = sorted(end for end in ends if low <= min(end) and max(end) <= high)
    places = np.array([start, np.add(start, stop) / 2, stop], dtype=float)
    curve = "".join(f"({u:.3f},{v:.3f})" for u, v in places)
    return rf"{{\linethickness{{1pt}}\qbezier{'[60]' if is_dotted else ''}{curve}}}"
