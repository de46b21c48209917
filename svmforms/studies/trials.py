"""Score settings on one fold of a cross-validation."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from svmforms.builder.decorators import Builder
from svmforms.builder.formulation import Formulation
from svmforms.errors import InputError, SVMFormsError
from svmforms.inputs import Features, weights
from svmforms.inputs.arrays import Labels, Mask, Vector
from svmforms.inputs.parameters import is_number
from svmforms.results.certificate import TOLERANCE
from svmforms.results.fit import Fit
from svmforms.solving.backend import FASTEST, Backend
from svmforms.studies import cost_grid
from svmforms.studies.multiclass import MulticlassFit, MulticlassFormulation, one_vs_one, votes

Call = dict[str, Any]

#: The most settings that are solved at once, which bounds the memory.
MOST_AT_ONCE = 64


class Score(NamedTuple):
    """How one setting did on one fold."""

    value: float  # NaN where there is no solution
    trouble: str  # why there is none, or why it is not certified


class Batch(NamedTuple):
    """Settings that are solved at once, since they differ only in the cost of slack."""

    positions: list[int]
    multiples: Vector  # of the first one's cost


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

    def batches(self, calls: list[Call]) -> list[Batch]:
        """Group the settings that differ only in cost, and can go at once."""
        name = _most_varied(calls)
        alike: dict[Any, list[int]] = {}
        for k, call in enumerate(calls):
            others = tuple(id(value) for key, value in call.items() if key != name)
            is_finite = is_number(call.get(name)) and call[name] < np.inf
            alike.setdefault(others if is_finite else k, []).append(k)
        batches = []
        for group in alike.values():
            for start in range(0, len(group), MOST_AT_ONCE):
                some = group[start : start + MOST_AT_ONCE]
                multiples = (
                    self._multiples([calls[k] for k in some], name) if len(some) > 1 else None
                )
                if multiples is None:
                    batches += [Batch([k], np.ones(1)) for k in some]
                else:
                    batches.append(Batch(some, multiples))
        return batches

    def score(self, calls: list[Call], multiples: Vector, held_out: Mask) -> list[Score]:
        """Score a batch. Any setting that it leaves uncertified is solved on its own."""
        if len(calls) == 1:
            return [self._score_one(calls[0], held_out)]
        predicted, settled = self._predict_along_costs(calls[0], multiples, held_out)
        values = self._measure(predicted, held_out).tolist()
        return [
            Score(value, "") if is_settled else self._score_one(call, held_out)
            for call, value, is_settled in zip(calls, values, settled, strict=True)
        ]

    def _multiples(self, calls: list[Call], name: str) -> Vector | None:
        """Read each setting's problem, on all the rows or on the first pair of classes."""
        rows = np.arange(len(self.target))
        if self.many_classes:
            rows = np.flatnonzero(np.isin(self.target, np.unique(self.target)[:2]))
        features, target = self.features.take(rows), self.target[rows]

        def pose(k: int) -> Formulation:
            call = weights.for_rows(calls[k], self.features, rows)
            return _parts(self.formulate(features, target, call))[0]

        try:
            values = np.array([call[name] for call in calls], float)
            return cost_grid.multiples_of_the_cost(pose, name, values)
        except SVMFormsError:  # Each fold will report it.
            return None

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

    def _predict_along_costs(
        self, call: Call, multiples: Vector, held_out: Mask
    ) -> tuple[Labels, Mask]:
        form, X = self._without(held_out, call), self.features.values[held_out]
        each = [cost_grid.along_costs(part, multiples, X) for part in _parts(form)]
        f = np.stack([f for f, _ in each], axis=-1)
        settled = np.all([certified for _, certified in each], axis=0)
        data = form.task.data if isinstance(form, Formulation) else form.data
        if data.classes is None:
            return data.y_scaling.undo(f[..., 0]), settled
        # On the boundary itself rounding picks the class, so let it pick as for a single fit.
        settled &= (np.abs(f) > TOLERANCE).all(axis=(1, 2))
        if self.many_classes:
            return data.classes[votes(f, len(data.classes)).argmax(axis=-1)], settled
        return data.classes[1 * (f[..., 0] > 0)], settled

    def _measure(self, predicted: Labels, held_out: Mask) -> Any:
        true = self.target[held_out]
        return np.mean(predicted == true if self.classify else (predicted - true) ** 2, axis=-1)


def _most_varied(calls: list[Call]) -> str:
    """Name the number that may be a cost: C or lam if it varies, or else the most varied."""

    def variety(name: str) -> tuple[bool, int]:
        values = {call[name] for call in calls if is_number(call[name])}
        return len(values) > 1 and name in ("C", "lam"), len(values)

    return max(calls[0], key=variety)


def _parts(form: Formulation | MulticlassFormulation) -> tuple[Formulation, ...]:
    return (form,) if isinstance(form, Formulation) else form.formulations


def _solve_quietly(
    form: Formulation | MulticlassFormulation,
) -> tuple[Fit | MulticlassFit, tuple[Fit, ...]]:
    """Return the fit and its parts. A worker's warning would be lost, so give none."""
    backend = Backend(method=FASTEST)
    if isinstance(form, Formulation):
        fit = form.solve_quietly(backend)
        return fit, (fit,)
    many = form.solve_each(lambda each: each.solve_quietly(backend))
    return many, many.fits
