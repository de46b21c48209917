"""Score settings on one fold of a cross-validation."""

from __future__ import annotations

import itertools
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from svmforms.builder.decorators import Builder
from svmforms.builder.definition import definition_of
from svmforms.builder.formulation import Formulation
from svmforms.errors import InputError, SVMFormsError
from svmforms.inputs import Features, read_features, read_labels, read_response, weights
from svmforms.inputs.arrays import Indices, Labels, Mask, Matrix, Vector
from svmforms.inputs.dataset import Dataset
from svmforms.inputs.parameters import is_number
from svmforms.inputs.targets import CLASSIFIER, DETECTOR, REGRESSOR, require_classes
from svmforms.kernels import Precomputed
from svmforms.reading.comparisons import are_close
from svmforms.results.certificate import TOLERANCE
from svmforms.results.confusion import Confusable
from svmforms.results.fit import Fit
from svmforms.solving.backend import FASTEST, Backend
from svmforms.studies.cost_grid import CostGrid, priced
from svmforms.studies.folds import Split
from svmforms.studies.given_rows import on_some_rows, require_the_given_rows
from svmforms.studies.multiclass import (
    MulticlassFit,
    MulticlassFormulation,
    graded_votes,
    pairs_of_classes,
    votes,
)
from svmforms.studies.scoring import HeldOut, Scorer

Call = dict[str, Any]

#: The most settings that are solved at once, which bounds the memory.
MOST_AT_ONCE = 64


class Score(NamedTuple):
    """How one setting did on one fold."""

    value: float  # NaN where there is no solution
    trouble: str  # why there is none, or why it is not certified
    is_one_class: bool = False  # whether every held-out row was given the same class
    #: Where the folds are scored together: the predictions, and how the rows rank for each class.
    predicted: Any = None
    ranks: Any = None


@dataclass(frozen=True)
class Trial:
    """All that a worker needs, besides the settings and the fold."""

    builder: Builder
    features: Features
    target: Labels
    classify: bool
    many_classes: bool
    weights: Vector  # by which the rows are scored
    #: For each two-class problem, the latest dual coefficient of every row. A fold starts there.
    latest: dict[int, Vector] = field(default_factory=dict)

    @classmethod
    def of(cls, builder: Builder, X: Any, y: Any, calls: list[Call]) -> tuple[Trial, list[Call]]:
        """Check the data and every setting before any work is done, and make them ready."""
        definition = definition_of(builder)
        kinds = {definition.kind_for(y, parameters) for parameters in calls}
        if len(kinds) > 1:
            raise InputError(
                "The grid mixes classification and regression, which share no score. "
                'Keep to one kind, or pass task="classification".'
            )
        kind, features = kinds.pop(), read_features(X)
        if kind == DETECTOR:
            raise InputError(
                f"{builder.__name__} learns no y, so held-out rows give it no score. "
                "Follow its parameters with sf.path."
            )
        if kind == REGRESSOR:
            target, is_many = read_response(y, features), False
        else:
            target, distinct = read_labels(y, features)
            require_classes(distinct)
            is_many = kind == CLASSIFIER and len(distinct) > 2
        # Settings with different weights could not be compared by them.
        given = calls[0].get("weights")
        is_shared = all(call.get("weights") is given for call in calls)
        counts = definition.row_weights(given, features, y, kind) if is_shared else None
        counts = np.ones(len(target)) if counts is None else counts
        if any(isinstance(call.get("kernel"), Precomputed) for call in calls):
            whole = {"kernel": Precomputed().on(features.values)}  # A fold has only some rows.
            calls = [c | whole if isinstance(c["kernel"], Precomputed) else c for c in calls]
        return cls(builder, features, target, kind != REGRESSOR, is_many, counts), calls

    def formulate(self, X: Any, y: Any, call: Call) -> Formulation | MulticlassFormulation:
        """Pose the problem, or one for each pair of classes."""
        if self.many_classes:
            return pairs_of_classes(self.builder, X, y, call)
        return on_some_rows(self.builder, X, y, **call)

    def check_builder(self, calls: list[Call], split: Split) -> None:
        """Refuse a builder that ignores its data, going by the first setting that has a problem."""
        for call in calls:
            try:
                form = self._trained_on(split.train, call)
            except SVMFormsError:  # The fold will report it.
                continue
            require_the_given_rows(_parts(form)[0])
            return

    def costs(self, calls: list[Call], split: Split) -> list[float | None]:
        """Return the cost of slack at each setting of a batch, over the first's, where it is known.

        One's own builder may do anything with a parameter. In a built-in one, a cost that is in
        proportion to it, or to its inverse, at the two ends is so between them, and in every fold.
        """
        unknown: list[float | None] = [None] * len(calls)
        if len(calls) == 1 or not definition_of(self.builder).is_built_in:
            return unknown
        name = _most_varied(calls)
        values = np.array([call[name] for call in calls], float)
        try:
            first, last = (self._trained_on(split.train, call) for call in calls[:2])
        except SVMFormsError:  # The fold will report it.
            return unknown
        is_repeatable = all(part.definition.is_repeatable(part.task) for part in _parts(first))
        if not (is_repeatable and 0 < values[0] < values[1] and (grids := _grids(first))):
            return unknown
        found = [grid.multiple(part) for grid, part in zip(grids, _parts(last), strict=True)]
        for multiples in values / values[0], values[0] / values:
            if None not in found and are_close(np.array(found), multiples[1]):
                return list(multiples)
        return unknown

    def score(
        self, calls: list[Call], costs: list[float | None], split: Split, scorer: Scorer
    ) -> list[Score]:
        """Build the problem of each setting in a batch, unless its cost is known, and score it.

        Those that differ from the first only in the cost of slack are solved at once. Any that this
        leaves uncertified is then taken by itself.
        """
        scores: dict[int, Score] = {}
        multiples: dict[int, list[Any]] = {}  # of the first cost, in each pair of classes
        grids: list[CostGrid] = []
        data = None  # Every setting in a batch has the same basis and scaling.
        for k, call in enumerate(calls):
            if grids and (cost := costs[k]) and costs[0]:
                multiples[k] = [cost / costs[0]] * len(grids)
                continue
            try:
                form = self._trained_on(split.train, call, data)
                if k == 0 and not scorer.takes_the_fit:
                    grids = _grids(form)
                data = data or (form.task.data if isinstance(form, Formulation) else form.data)
                pairs = zip(grids, _parts(form), strict=False)
                found = [grid.multiple(part) if k else 1.0 for grid, part in pairs]
                if found and None not in found:
                    multiples[k] = found
                else:
                    scores[k] = self.scored(solve_quietly(form), split, scorer)
            except InputError:
                raise
            except SVMFormsError as error:
                scores[k] = Score(np.nan, str(error))
        if multiples:
            assert data is not None
            held, settled = self._along_costs(grids, np.array([*multiples.values()]), data, split)
            rows = zip(multiples, self._scores(held, scorer), settled, strict=True)
            scores |= {k: score for k, score, is_certified in rows if is_certified}
        return [scores.get(k) or self._alone(call, split, scorer) for k, call in enumerate(calls)]

    def sign_of(self, scorer: Scorer, calls: list[Call], split: Split) -> int:
        """Return the sign of a function of a fit, by the first setting that shows it; or else 0."""
        for call in calls:
            try:
                fit = solve_quietly(self._trained_on(split.train, call))
            except SVMFormsError:  # The table has a note of it.
                continue
            held = self._held_out(fit, np.concatenate(split))
            if sign := scorer.sign_on(held, self.classify):
                return sign
        return 0

    def held_out_f(self, call: Call, split: Split) -> Vector:
        """Return f on the held-out rows, from a two-class fit on the others."""
        fit: Any = self._trained_on(split.train, call).solve()
        return fit.decision_function(self.features.values[split.test])

    def scored(self, fit: Fit | MulticlassFit, split: Split, scorer: Scorer) -> Score:
        """Return a fit's score on the held-out rows."""
        (score,) = self._scores(self._held_out(fit, split.test), scorer)
        parts = fit.fits if isinstance(fit, MulticlassFit) else (fit,)
        return score._replace(trouble=max(part.certificate.reason for part in parts))

    def rows(self, rows: Indices) -> tuple[Matrix, Labels, Vector]:
        """Return the features, the target and the weights of some rows."""
        return self.features.values[rows], self.target[rows], self.weights[rows]

    def _alone(self, call: Call, split: Split, scorer: Scorer) -> Score:
        try:
            return self.scored(solve_quietly(self._trained_on(split.train, call)), split, scorer)
        except InputError:
            raise
        except SVMFormsError as error:
            return Score(np.nan, str(error))

    def _trained_on(
        self, rows: Indices, call: Call, ready: Dataset | None = None
    ) -> Formulation | MulticlassFormulation:
        own = weights.for_rows(call, self.features, rows)
        return self.formulate(ready or self.features.take(rows), self.target[rows], own)

    def _held_out(self, fit: Fit | MulticlassFit, rows: Indices) -> HeldOut:
        def ranking(_: int) -> tuple[Labels, Matrix]:
            assert isinstance(fit, Confusable)
            return np.array(fit.classes, self.target.dtype), fit.ranks(X)

        X, true, counts = self.rows(rows)
        return HeldOut(X, true, counts, fit.predict(X)[None], ranking, fit)

    def _along_costs(
        self, grids: list[CostGrid], multiples: Matrix, data: Dataset, split: Split
    ) -> tuple[HeldOut, Mask]:
        X, true, counts = self.rows(split.test)
        each, place = [], np.unique(self.target[split.train], return_inverse=True)[1]
        pairs = itertools.combinations(range(place.max() + 1), 2) if self.many_classes else [()]
        for k, (grid, pair) in enumerate(zip(grids, pairs, strict=True)):
            rows = split.train[np.isin(place, pair)] if pair else split.train
            known = self.latest.setdefault(k, np.zeros(len(self.target)))
            start = known[rows]
            each.append(grid.solve(multiples[:, k], X, start))
            known[rows] = start
        f = np.stack([f for f, _ in each], axis=-1)
        settled = np.all([certified for _, certified in each], axis=0)

        def ranking(k: int) -> tuple[Labels, Matrix]:
            assert data.classes is not None
            ranks = graded_votes(f[k], len(data.classes)) if self.many_classes else f[k] * [-1, 1]
            return data.classes, ranks

        if data.classes is None:
            predicted = data.y_scaling.undo(f[..., 0])
        else:
            # On the boundary itself rounding picks the class, so let it pick as for a single fit.
            settled &= (np.abs(f) > TOLERANCE).all(axis=(1, 2))
            is_many, count = self.many_classes, len(data.classes)
            predicted = data.classes[votes(f, count).argmax(-1) if is_many else 1 * (f[..., 0] > 0)]
        return HeldOut(X, true, counts, predicted, ranking), settled

    def _scores(self, held: HeldOut, scorer: Scorer) -> list[Score]:
        if scorer.is_pooled:
            return [
                Score(0.0, "", False, each, held.ranking(k)[1] if scorer.needs_ranks else None)
                for k, each in enumerate(held.predicted)
            ]
        is_constant = np.all(held.predicted == held.predicted[:, :1], axis=1)
        is_one_class = is_constant & self.classify & (held.true != held.true[0]).any()
        return list(map(Score, scorer(held).tolist(), itertools.repeat(""), is_one_class.tolist()))


def batches(calls: list[Call]) -> list[list[int]]:
    """Group the positions of the settings that differ in just one number, which may be a cost."""
    name = _most_varied(calls)
    alike: dict[Any, list[int]] = {}
    for k, call in enumerate(calls):
        others = tuple(id(value) for key, value in call.items() if key != name)
        is_finite = is_number(call.get(name)) and call[name] < np.inf
        alike.setdefault(others if is_finite else k, []).append(k)
    found = []
    for group in alike.values():
        ordered = sorted(group, key=lambda k: calls[k].get(name, 0))
        for start in range(0, len(group), MOST_AT_ONCE):
            least, *rest = ordered[start : start + MOST_AT_ONCE]
            found.append([least, *reversed(rest)])  # With the ends first, few need be read.
    return found


def _grids(form: Formulation | MulticlassFormulation) -> list[CostGrid]:
    """Return a grid for each of the two-class problems, or none if one has no place in a grid."""
    pairs = [(part, priced(part)) for part in _parts(form)]
    grids = [CostGrid(part, first) for part, first in pairs if first is not None]
    return grids if len(grids) == len(pairs) else []


def _most_varied(calls: list[Call]) -> str:
    """Name the number that may be a cost: C or lam if it varies, or else the most varied."""

    def variety(name: str) -> tuple[bool, int]:
        values = {call[name] for call in calls if is_number(call[name])}
        return len(values) > 1 and name in ("C", "lam"), len(values)

    return max(calls[0], key=variety, default="")


def _parts(form: Formulation | MulticlassFormulation) -> tuple[Formulation, ...]:
    return (form,) if isinstance(form, Formulation) else form.formulations


def solve_quietly(form: Formulation | MulticlassFormulation) -> Fit | MulticlassFit:
    """Return the fit. A worker's warning would be lost, so give none."""
    backend = Backend(method=FASTEST)
    if isinstance(form, Formulation):
        return form.solve_quietly(backend)
    return form.solve_each(lambda each: each.solve_quietly(backend))
