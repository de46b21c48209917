"""The derivation of a dual, ready to be shown."""

from __future__ import annotations

import sys
from dataclasses import dataclass, replace
from typing import Any

import cvxpy as cp
import numpy as np

from svmforms.builder.duals.definition import DualFunction
from svmforms.builder.duals.origin import Origin
from svmforms.builder.rebuilding import Recipe
from svmforms.builder.renaming import in_words
from svmforms.builder.run import Run, Task
from svmforms.builder.showing import as_typed, heading
from svmforms.inputs.arrays import Matrix, Vector
from svmforms.reading.duality.steps import steps_of
from svmforms.reading.form import Reading
from svmforms.reading.notation import Display, Sheet, sheet_latex
from svmforms.reading.notation.steps import Block, Note, Step
from svmforms.reading.notation.symbols import letters_in


@dataclass(frozen=True, repr=False)
class Derivation:
    """The steps from a primal to its dual. `Formulation.lagrangian` makes one.

    It shows its mathematics in Jupyter and in a terminal.
    """

    _display: Display

    @property
    def steps(self) -> tuple[Step, ...]:
        """Each step, which can be shown by itself, as on a slide. The last has any notes."""
        *steps, (title, end) = self._display.versions.items()
        notes = [Note(self._display.why)] if self._display.why else []
        last = Step(title, (Block(end), *notes))
        return (*(Step(caption, (Block(block),)) for caption, block in steps), last)

    def latex(self) -> str:
        r"""Return the LaTeX of every step, with no dollar signs.

        Examples
        --------
        >>> r"\mathcal{L}" in sf.hard_margin([0, 2], [-1, 1]).lagrangian().latex()
        True
        """
        return self._display.latex()

    def __repr__(self) -> str:
        return self._display.text(getattr(sys.stdout, "encoding", None))

    def _repr_latex_(self) -> str:
        return f"$$\n{self.latex()}\n$$"

    def _repr_markdown_(self) -> str:
        return self._display.markdown()


def derivation_of(origin: Origin, primal: Run, task: Task) -> Derivation:
    """Return the steps from a primal to its dual."""
    task = replace(task, data=replace(task.data, X=np.asarray(task.data.X)))  # with any zeros
    dual = DualFunction(origin, spelt_out=True)

    def steps(problem: cp.Problem, X: Matrix, y: Vector, arguments: dict[str, Any]) -> Sheet:
        posed = origin.posed(problem, X, y, arguments, to_show=True)
        # Only a kernel's features are restated for the steps.
        end = dual.written(
            posed if posed.kernel is None else origin.posed(problem, X, y, arguments), X
        )
        return steps_of(posed.statement, posed.kernel is not None, end)

    recipe = Recipe(origin.definition.function, origin.run, steps)
    sections, end, notes = as_typed(recipe, task, primal, sheet_latex)
    reading = origin.reading(primal.problem, task.data.X, task.data.y, task.arguments)
    notes = [in_words(note, letters_in(primal.problem)) for note in notes]
    why = " ".join([*notes, *_on_the_scale_of_alpha(reading)]) or None
    title = f"The dual of {heading(task, primal)}"
    return Derivation(Display(title, sections | {"The dual problem": end}, why))


def _on_the_scale_of_alpha(reading: Reading) -> list[str]:
    """Say so, if the multipliers of the points are not the fit's α but a multiple of it."""
    multiple = reading.form.multiplier_per_alpha(reading.kernel) if reading.form else np.nan
    if np.isnan(multiple) or np.isclose(multiple, 1):
        return []
    return [
        f"The points' multipliers here are {multiple:.6g} times fit.alpha, whose scale differs."
    ]
