"""The notebook that students fill in. It holds no builder of the instructor's, and no answer."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from svmforms.builder.definition import BY_LOSS
from svmforms.builder.formulation import Formulation
from svmforms.builder.showing import display_of
from svmforms.grading.classroom.homework import (
    Automatic,
    ByHandQuestion,
    ChoiceQuestion,
    FunctionQuestion,
    Homework,
    NumberQuestion,
    Question,
)
from svmforms.grading.judging.attempts import WANTED
from svmforms.grading.platforms.bundles import NAME
from svmforms.grading.platforms.checks import public_check, public_of, sources_of
from svmforms.grading.platforms.stubs import is_a_class, source_of
from svmforms.grading.questions import cases as shapes
from svmforms.grading.questions.assignment import Assignment
from svmforms.grading.questions.battery import example_of
from svmforms.inputs.targets import CLASSIFIER, DETECTOR, MULTICLASSIFIER, REGRESSOR
from svmforms.reading.notation import aligned

Cell = dict[str, Any]

IMPORTS = """import cvxpy as cp
import numpy as np

import svmforms as sf
from svmforms import grading
from svmforms.grading.platforms import checks"""
INSTALL = f"""# If svmforms is missing, this installs it. Keep {NAME}
# beside this notebook. In Colab, drag it into the Files panel.
import importlib.metadata
import importlib.util
import sys

if importlib.util.find_spec("svmforms") is None:
    %pip install --quiet ./{NAME}
{{others}}importlib.invalidate_caches()

# pip replaces a package on disk, but not one that Python has already loaded.
for package in ("cvxpy", "matplotlib", "numpy", "pandas", "scipy"):
    loaded = getattr(sys.modules.get(package), "__version__", None)
    if loaded and loaded.split("+")[0] != importlib.metadata.version(package).split("+")[0]:
        raise ImportError(
            f"Restart the kernel, since {{{{package}}}} has been upgraded. In Colab, choose "
            "Runtime, then Restart session. Then run this notebook again from the top."
        )"""
INTRODUCTION = (
    "Complete each answer, and keep its name. Run the check under it as often as you like."
)
ABOUT_CODE = (
    "Your code gets a matrix X with a row for each point. The final grading uses other data."
)
ABOUT_THE_FORM = "The check says whether your answer can be read, and not whether it is right."
WRITE_HERE = "*Write your answer here.*"


def cell(kind: str, source: str, **metadata: Any) -> Cell:
    """Make a "code" or "markdown" cell."""
    extra: dict[str, Any] = {"execution_count": None, "outputs": []} if kind == "code" else {}
    return {
        "cell_type": kind,
        "metadata": metadata,
        "source": source.splitlines(keepends=True),
    } | extra


def stub(question: Question, **metadata: Any) -> Cell:
    """Return the cell that a student completes."""
    if isinstance(question, Automatic):
        return cell("code", source_of(question), **metadata)
    return cell("markdown", WRITE_HERE, **metadata)


def _cases_cell(number: int, question: Question) -> list[Cell]:
    """Return a folded cell with the question's public cases, if its check needs any."""
    if not (isinstance(question, FunctionQuestion) and (public := public_of(question))):
        return []
    comment = f"# The public cases of question {number}. Run this cell."
    source = f'{comment}\nCASES_{number} = "{public.pack()}"'
    return [cell("code", source, jupyter={"source_hidden": True}, cellView="form")]


def plain_cells(number: int, question: Question) -> list[Cell]:
    """Return a question's stub, and a check that the student can run."""
    if not isinstance(question, Automatic):
        return [stub(question)]
    check = cell("code", public_check(question, cases=f"CASES_{number}"))
    return [stub(question), *_cases_cell(number, question), check]


def notebook(
    homework: Homework,
    cells_for: Callable[[int, Question], list[Cell]] = plain_cells,
    setup: str = IMPORTS,
    installs: str = "",
) -> str:
    """Return a notebook's JSON. `installs` are lines that install what `setup` needs."""
    has_code = any(isinstance(each, FunctionQuestion) for each in homework.questions)
    introduction = f"{INTRODUCTION} {ABOUT_CODE}" if has_code else INTRODUCTION
    cells = [cell("markdown", f"# {_as_text(homework.title)}\n\n{introduction}")]
    cells += [cell("code", INSTALL.format(others=installs)), cell("code", setup)]
    for number, question in enumerate(homework.questions, start=1):
        heading = f"## {number}. {_as_text(question.name)} ({_counted(question.points, 'point')})"
        parts = filter(None, [heading, question.prompt, *instructions_for(question)])
        cells += [cell("markdown", "\n\n".join(parts)), *cells_for(number, question)]
    return as_json(cells)


def supplied(homework: Homework) -> dict[str, bytes]:
    """Return the files that a student's code may open."""
    return {
        name: content for name, content in sources_of(homework).items() if name in homework.supplied
    }


def as_json(cells: list[Cell]) -> str:
    """Return a notebook of these cells."""
    content = {
        "nbformat": 4,
        "nbformat_minor": 5,
        "metadata": {
            "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}
        },
        "cells": [each | {"id": f"cell-{k}"} for k, each in enumerate(cells)],
    }
    return json.dumps(content, indent=1) + "\n"


def _counted(number: float, noun: str) -> str:
    return f"{number:g} {noun}{'s' * (number != 1)}"


def _as_text(name: str) -> str:
    """Keep a name from being read as Markdown, HTML or mathematics."""
    text = re.sub(r"[\\`*_\[\]<>&#~|]", lambda match: f"&#{ord(match[0])};", " ".join(name.split()))
    return text.replace("$", '<span class="tex2jax_ignore mathjax_ignore">&#36;</span>')


# What a handout says under a question's prompt: the problem, and what to return.

CONVENTIONS = {
    ("half", False): "In this course the squared norm has no ½ in front of it.",
    ("loss", "mean"): "In this course the loss is averaged over the points, not summed.",
    ("intercept", "minus"): "In this course the intercept is subtracted.",
    ("scale", "any"): "Any positive multiple of the hyperplane is right.",
    ("alpha", "signed"): "Return each α multiplied by its label.",
    ("alpha", "unsigned"): "Return each α without its label.",
}
TARGETS = {
    CLASSIFIER: "The labels in `y` are −1 and 1.",
    "zero-one": "The labels in `y` are 0 and 1. In the mathematics, they are −1 and 1.",
    REGRESSOR: "",
    DETECTOR: "",
    MULTICLASSIFIER: "The classes in `y` are 0, 1, 2 and so on.",
}
LAST_ARGUMENT = {
    "function": "`kernel(A, B)` returns K for every row of A and row of B.",
    "gamma": "K is the radial kernel with this `gamma`.",
    "linear": "K is the inner product.",
}
#: What each part by hand is. No example here may be a possible answer, or hint at its size.
BY_HAND = {
    "line": "the boundary, as an equation in quotes in {names}; or as a list of β₀ and then β, at "
    "any scale",
    "beta0": "the intercept β₀",
    "beta": "a list of the coefficients β",
    "margin": "the distance from the boundary to either edge of the margin",
    "support": "a list of the support vectors, by their numbers or their coordinates, in any order",
    "alpha": "a list with each point's α, the multiplier of its margin constraint",
    "slack": "a list with each point's slack",
}
AS_TEXT = "A number may be text in quotes, with `/`, `^` and `sqrt`."


def instructions_for(question: Question) -> list[str]:
    """Return some paragraphs of Markdown."""
    if isinstance(question, NumberQuestion):
        count, share = len(question.answer), f"{100 * question.tolerance:g}%"
        wanted = "the number" if count == 1 else f"a list of the {count} numbers"
        task = f"Set `{question.variable}` to {wanted}, to within {share}."
        return [f"{task} {AS_TEXT} {ABOUT_THE_FORM}"]
    if isinstance(question, ChoiceQuestion):
        return [f"Set `{question.variable}` to your letter, in quotes. {ABOUT_THE_FORM}"]
    if isinstance(question, ByHandQuestion):
        return _by_hand(question)
    return _for_code(question) if isinstance(question, FunctionQuestion) else []


def _by_hand(question: ByHandQuestion) -> list[str]:
    form, names = question.form, question.form.task.data.names
    rows = [["point", *names, "y"], ["--:"] * (len(names) + 2)]
    for k, (x, y) in enumerate(zip(form.X, form.y, strict=True), start=1):
        rows.append([f"{each:.15g}".replace("-", "−") for each in (k, *x, y)])
    settings = ", ".join(
        f"`{name} = {f'{value:.15g}' if isinstance(value, float) else value}`"
        for name, value in form.task.parameters.items()
    )
    parts = [f"- `{part}`: {BY_HAND[part]}" for part in question.parts]
    return [
        *[f"$$\n{_statement(form)}\n$$"] * question.shows_statement,
        f"Solve it by hand on these points{settings and f', with {settings}'}.",
        "\n".join(f"| {' | '.join(row)} |" for row in rows),
        f"Fill in `{question.variable}`. Each part has an equal share of the points.",
        "\n".join(parts).format(names=", ".join(f"`{name}`" for name in names)),
        f"{AS_TEXT} A decimal needs three figures. {ABOUT_THE_FORM}",
    ]


def _for_code(question: FunctionQuestion) -> list[str]:
    assignment = question.assignment
    case = example_of(assignment).case
    sentences = ["Derive the dual of this problem."] * (question.stated is not assignment)
    sentences.append(TARGETS["zero-one" if case.zero_one else case.kind])
    if assignment.features:
        sentences.append(f"`X` has {_counted(assignment.features, 'column')}.")
    departures = question.stated.departures | assignment.departures
    sentences += [CONVENTIONS.get(pair, "") for pair in departures.items()]
    if "kernel" in assignment.original.parameter_names and case.has_alpha:
        sentences.append(LAST_ARGUMENT[assignment.modes[0]])
    sentences.append(_what_to_return(question, case))
    if assignment.tolerance:
        sentences.append(
            f"An objective within {100 * assignment.tolerance:g}% of the best will do."
        )
    if question.forbidden_imports:
        names = ", ".join(f"`{name}`" for name in question.forbidden_imports)
        sentences.append(f"Do not use {names}.")
    statement = [f"$$\n{mathematics_of(question.stated)}\n$$"] if question.shows_statement else []
    paragraphs = [*statement, " ".join(filter(None, sentences))]
    if question.interface is not None:
        paragraphs += [
            "Your code is called like this:",
            f"```python\n{question.interface.call}\n```",
        ]
    return paragraphs


def _what_to_return(question: FunctionQuestion, case: shapes.Case) -> str:
    assignment = question.assignment
    if assignment.returns == "gradient":
        names = " and for ".join(f"`{name}`" for name in assignment.variables)
        return (
            f"Return the objective, and then its gradient for {names}. At a corner, any "
            "subgradient will do."
        )
    if assignment.returns:
        return "Return the cvxpy problem."
    wanted = WANTED[case.shape]
    if case.shape == shapes.PLANE and (case.kind == DETECTOR or not case.intercept_sign):
        wanted = "β and ρ" if case.kind == DETECTOR else "β"
    if is_a_class(question):
        return f"Keep the answer in the model's attributes: {wanted}."
    return f"Return the cvxpy problem, or {wanted}."


def mathematics_of(assignment: Assignment) -> str:
    """Return the problem that is graded."""
    return _statement(example_of(assignment).problem.formulation)


def _statement(form: Formulation) -> str:
    """Return a problem as LaTeX. A built-in one is as the lecture states it."""
    definition = form.definition
    if definition.statement and definition.is_built_in and definition.kind != BY_LOSS:
        return aligned(definition.statement)
    return display_of(replace(definition, statement=None, why=None), form.task, form.run).latex()
