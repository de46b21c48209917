"""Score settings on one fold of a cross-validation."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from svmforms.builder.decorators import Builder
from svmforms.builder.definition import definition_of
from svmforms.builder.formulation import Formulation
from svmforms.errors import InputError, SVMFormsError
from svmforms.inputs import Features, weights
from svmforms.inputs.arrays import Labels, Mask
from svmforms.inputs.parameters import is_number
from svmforms.results.fit import Fit
from svmforms.routes import cost_grid
from svmforms.solving.backend import FASTEST, Backend
from svmforms.studies.multiclass import MulticlassFit, MulticlassFormulation, one_vs_one, votes

Call = dict[str, Any]

#: The most settings that are solved at once, which bounds the memory.
MOST_AT_ONCE = 64


class Score(NamedTuple):
    """How one setting did on one fold."""

    value: float  # NaN where there is no solution
    trouble: str  # why there is none, or why it is not certified


@dataclass(frozen=True)
class Trial:
    """All that a worker needs, besides the settings and the fold."""

    builder: Builder
    features: Features
    target: Labels
    classify: bool
    many_classes: bool

    def formulate(self, X: Any, y: Any, call: Call) -> Formulation | MulticlassFormulation:
        """Pose the problem, or one for each pair of classes."""
        if self.many_classes:
            return one_vs_one(self.builder, X, y, **call)
        return self.builder(X, y, **call)

    def batches(self, calls: list[Call]) -> list[list[int]]:
        """Group the positions of the settings that differ only in cost, and can go at once."""
        name, route = _cost_name(calls[0]), definition_of(self.builder).route
        alike: dict[Any, list[int]] = {}
        for k, call in enumerate(calls):
            others = tuple(id(value) for key, value in call.items() if key != name)
            has_cost = route is not None and is_number(call.get(name)) and call[name] < np.inf
            alike.setdefault(others if has_cost else k, []).append(k)
        batches = []
        for group in alike.values():
            size = MOST_AT_ONCE if len(group) > 1 and self._suits_a_grid(calls[group[0]]) else 1
            batches += [group[start : start + size] for start in range(0, len(group), size)]
        return batches

    def score(self, calls: list[Call], held_out: Mask) -> list[Score]:
        """Score a batch. Any setting that it leaves uncertified is solved on its own."""
        if len(calls) == 1:
            return [self._score_one(calls[0], held_out)]
        predicted, settled = self._predict_along_costs(calls, held_out)
        values = self._measure(predicted, held_out).tolist()
        return [
            Score(value, "") if is_settled else self._score_one(call, held_out)
            for call, value, is_settled in zip(calls, values, settled, strict=True)
        ]

    def _suits_a_grid(self, call: Call) -> bool:
        try:
            parts = _parts(self.formulate(self.features, self.target, call))
        except SVMFormsError:  # Each fold will report it.
            return False
        return all(cost_grid.suits(part.task, part.definition.route) for part in parts)

    def _without(self, held_out: Mask, call: Call) -> Formulation | MulticlassFormulation:
        rows = np.flatnonzero(~held_out)
        own = weights.for_rows(call, self.features, rows)
        return self.formulate(self.features.take(rows), self.target[rows], own)

    def _score_one(self, call: Call, held_out: Mask) -> Score:
        try:
            fit, parts = _solve_quietly(self._without(held_out, call))
        except InputError:
            raise
        except SVMFormsError as error:
            return Score(np.nan, str(error))
        value = self._measure(fit.predict(self.features.values[held_out]), held_out)
        return Score(float(value), max(part.certificate.reason for part in parts))

    def _predict_along_costs(self, calls: list[Call], held_out: Mask) -> tuple[Labels, Mask]:
        form, name = self._without(held_out, calls[0]), _cost_name(calls[0])
        values, X = np.array([call[name] for call in calls], float), self.features.values[held_out]
        each = [
            cost_grid.along_costs(part.task, part.definition.route, name, values, X)
            for part in _parts(form)
        ]
        f = np.stack([f for f, _ in each], axis=-1)
        settled = np.all([certified for _, certified in each], axis=0)
        data = form.task.data if isinstance(form, Formulation) else form.data
        if data.classes is None:
            return data.y_scaling.undo(f[..., 0]), settled
        # On the boundary itself rounding picks the class, so let it pick as for a single fit.
        settled &= (np.abs(f) > 1e-9).all(axis=(1, 2))
        if self.many_classes:
            return data.classes[votes(f, len(data.classes)).argmax(axis=-1)], settled
        return data.classes[1 * (f[..., 0] > 0)], settled

    def _measure(self, predicted: Labels, held_out: Mask) -> Any:
        true = self.target[held_out]
        return np.mean(predicted == true if self.classify else (predicted - true) ** 2, axis=-1)


def _cost_name(call: Call) -> str:
    return "C" if "C" in call else "lam"


def _parts(form: Formulation | MulticlassFormulation) -> tuple[Formulation, ...]:
    return (form,) if isinstance(form, Formulation) else form.formulations


def _solve_quietly(
    form: Formulation | MulticlassFormulation,
) -> tuple[Fit | MulticlassFit, tuple[Fit, ...]]:
    """Return the fit and its parts. A worker's warning would be lost, so give none."""
    backend = Backend(method=FASTEST)
    if isinstance(form, Formulation):
        fit = form._solve(backend)
        return fit, (fit,)
    many = form._solve_each(lambda each: each._solve(backend))
    return many, many.fits
