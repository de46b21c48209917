"""The notebook that students fill in. It is made from the homework file, which holds no answer."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from typing import Any

from svmforms.builder.definition import definition_of
from svmforms.grading.assignment import Assignment
from svmforms.grading.classroom.homework import Homework, Question
from svmforms.reading.notation import aligned

Cell = dict[str, Any]

IMPORTS = (
    "import cvxpy as cp\nimport numpy as np\n\nimport svmforms as sf\nfrom svmforms import grading"
)
CONVENTIONS = {
    ("half", False): "In this course the squared norm has no ½ in front of it.",
    ("loss", "mean"): "In this course the loss is averaged over the points, not summed.",
    ("intercept", "minus"): "In this course the intercept is subtracted.",
    ("scale", "any"): "Any positive multiple of the hyperplane is right.",
    ("alpha", "signed"): "Return each α multiplied by its label.",
    ("alpha", "unsigned"): "Return each α without its label.",
}
LAST_ARGUMENT = {
    "function": "`kernel(A, B)` returns K for every row of A and row of B.",
    "gamma": "K is the radial kernel with this `gamma`.",
    "linear": "K is the inner product.",
}


def cell(kind: str, source: str, **metadata: Any) -> Cell:
    """Make a "code" or "markdown" cell."""
    extra: dict[str, Any] = {"execution_count": None, "outputs": []} if kind == "code" else {}
    return {
        "cell_type": kind,
        "metadata": metadata,
        "source": source.splitlines(keepends=True),
    } | extra


def stub(question: Question, body: str = "raise NotImplementedError") -> str:
    """Return the function that a student completes."""
    assignment = question.assignment
    arguments = ", ".join(["X", "y", *assignment.parameters(assignment.modes[0])])
    return f"def {question.function}({arguments}):\n    {body}"


def check_call(question: Question, seed: int, function: str | None = None) -> str:
    """Return the code that checks a question."""
    assignment = question.assignment
    options = {
        "seed": seed,
        "conventions": dict(assignment.conventions),
        "kernel": assignment.kernel,
        "forbidden_imports": list(question.forbidden_imports),
        "timeout": question.timeout,
    }
    keywords = "".join(f", {name}={value!r}" for name, value in options.items() if value)
    return f"grading.check({function or question.function}, sf.{assignment.formulation}{keywords})"


def plain_cells(number: int, question: Question) -> list[Cell]:
    """Return a question's stub, and a check that the student can run."""
    return [cell("code", stub(question)), cell("code", check_call(question, 0))]


def notebook(
    homework: Homework,
    cells_for: Callable[[int, Question], list[Cell]] = plain_cells,
    setup: str = IMPORTS,
) -> str:
    """Return a notebook's JSON."""
    introduction = (
        f"# {_as_text(homework.title)}\n\nComplete each function, and keep its name. It gets a "
        "matrix X with a row for each point, and y: labels of ±1, or numbers in regression. Run "
        "the check under it as often as you like. The final grading uses other data."
    )
    cells = [cell("markdown", introduction), cell("code", setup)]
    for number, question in enumerate(homework.questions, start=1):
        cells += [cell("markdown", _prompt(number, question)), *cells_for(number, question)]
    content = {
        "nbformat": 4,
        "nbformat_minor": 5,
        "metadata": {
            "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}
        },
        "cells": [each | {"id": f"cell-{k}"} for k, each in enumerate(cells)],
    }
    return json.dumps(content, indent=1) + "\n"


def _prompt(number: int, question: Question) -> str:
    assignment = question.assignment
    statement = mathematics_of(assignment)
    sentences = [
        CONVENTIONS[pair] for pair in assignment.conventions.items() if pair in CONVENTIONS
    ]
    if assignment.is_dual:
        sentences.append(LAST_ARGUMENT[assignment.modes[0]])
    sentences.append(f"Return the cvxpy problem, or {'α' if assignment.is_dual else 'β and β₀'}.")
    if question.forbidden_imports:
        sentences.append(
            f"Do not use {', '.join(f'`{name}`' for name in question.forbidden_imports)}."
        )
    heading = f"## {number}. {_as_text(question.name)} ({question.points:g} points)"
    return "\n\n".join(
        filter(None, [heading, question.prompt, f"$$\n{statement}\n$$", " ".join(sentences)])
    )


def mathematics_of(assignment: Assignment) -> str:
    """Return the problem as the lecture states it."""
    statement = definition_of(assignment.builder).statement
    if statement:
        return aligned(statement)
    # The LaTeX is in symbols, so any data and any allowed values give the same.
    parameters = dict.fromkeys(assignment.parameters("linear"), 0.5)
    return assignment.builder([[0, 1], [1, 0], [2, 2]], [-1, -1, 1], **parameters).latex()


def _as_text(name: str) -> str:
    """Keep a name from being read as Markdown, HTML or mathematics."""
    text = re.sub(r"[\\`*_\[\]<>&#~|]", lambda match: f"&#{ord(match[0])};", " ".join(name.split()))
    return text.replace("$", '<span class="tex2jax_ignore mathjax_ignore">&#36;</span>')
