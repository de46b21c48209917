"""What cross-validation measures on the held-out rows."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from svmforms.errors import InputError
from svmforms.inputs.arrays import Labels, Matrix, Vector
from svmforms.inputs.losses import require_name
from svmforms.results import scores

FOR_CLASSES, FOR_NUMBERS = ("accuracy", "balanced_accuracy", "roc_auc"), ("mse", "mae")
IN_WORDS = {
    "balanced_accuracy": "balanced accuracy",
    "roc_auc": "area under the ROC curve",
    "mse": "mean squared error",
    "mae": "mean absolute error",
}


class HeldOut(NamedTuple):
    """Some rows, and what each of several fits makes of them."""

    X: Matrix
    true: Labels
    weights: Vector
    predicted: Labels  # a row for each fit
    #: For each fit: its classes, and a column for each that ranks the rows. Few scores need it.
    ranking: Callable[[int], tuple[Labels, Matrix]]
    fit: Any = None  # where there is only one


@dataclass(frozen=True)
class Scorer:
    """A score with a name."""

    name: str
    sign: int  # 1 where more is better, −1 for a loss, and 0 until a fit has shown which
    function: Callable[..., float] | None = None  # the user's own
    takes_the_fit: bool = False
    is_pooled: bool = False  # whether the folds' predictions are scored together

    @classmethod
    def of(cls, scoring: Any, target: Labels, classify: bool) -> Scorer:
        """Check the user's choice."""
        if not callable(scoring):
            names = FOR_CLASSES if classify else FOR_NUMBERS
            require_name("scoring", scoring or names[0], names)
            return cls(scoring or names[0], 1 if classify else -1)
        name = getattr(scoring, "__name__", "score").replace("<lambda>", "score")
        declared = inspect.signature(scoring).parameters.values()
        count = sum(p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD for p in declared)
        if count == 3:
            return cls(name, 0, scoring, takes_the_fit=True)
        if count != 2:
            raise InputError("scoring must take (y_true, y_predicted), or (fit, X, y). Change it.")
        # To find out which way is better, let it score the right answers and the worst ones.
        ordered = np.sort(target)
        perfect, poor = scoring(ordered, ordered), scoring(ordered, ordered[::-1])
        if not (perfect > poor or perfect < poor):
            raise InputError(f"{name} scores right and wrong predictions alike. Choose another.")
        return cls(name, 1 if perfect > poor else -1, scoring)

    @property
    def needs_ranks(self) -> bool:
        """Whether the predicted classes are not enough."""
        return self.function is None and self.name == "roc_auc"

    def on_single_rows(self, weights: Vector) -> Scorer:
        """Return the scorer for folds of one row. Only a plain mean can be taken fold by fold."""
        is_a_mean = self.function is None and self.name in ("accuracy", "mse", "mae")
        is_plain = is_a_mean and not np.ptp(weights[weights > 0])
        return replace(self, is_pooled=not (is_plain or self.takes_the_fit))

    def sign_on(self, held: HeldOut, classify: bool) -> int:
        """Find out which way a function of a fit is better; or return 0, if this fit cannot show.

        The fit cannot be made better or worse, so y is: it is moved toward the predictions, and
        away from them.
        """
        true, predicted = held.true, held.predicted[0]
        if classify:
            classes, codes = np.unique(true, return_inverse=True)
            # The last row of each class stays, since a score may need every class.
            moves = np.zeros(len(true), bool)
            for k in range(len(classes)):
                moves[np.flatnonzero(codes == k)[:-1]] = True
            near = np.where(moves, predicted, true)
            far = np.where(moves & (predicted == true), classes[codes - 1], true)
        else:
            near, far = (true + predicted) / 2, np.sort(true)[::-1][predicted.argsort().argsort()]
        good, poor = (float(self(held._replace(true=y))[0]) for y in (near, far))
        return 0 if math.isclose(good, poor) else 1 if good > poor else -1

    def __call__(self, held: HeldOut) -> Vector:
        """Return the score of each fit."""
        if self.function is not None:
            return self._own(self.function, held)
        if self.needs_ranks:
            return np.array([_area(held, *held.ranking(k)) for k in range(len(held.predicted))])
        return getattr(scores, self.name)(held.true, held.predicted, held.weights)

    def _own(self, function: Callable[..., float], held: HeldOut) -> Vector:
        weighted = {"sample_weight": held.weights} if np.ptp(held.weights) else {}
        if weighted and "sample_weight" not in inspect.signature(function).parameters:
            raise InputError(f"The rows have weights. Give {self.name} an argument sample_weight.")
        if self.takes_the_fit:
            X = np.asarray(held.X)
            values = np.array([function(held.fit, X, held.true, **weighted)], float)
        else:
            values = np.array([function(held.true, p, **weighted) for p in held.predicted], float)
        if not np.isfinite(values).all():
            raise InputError(f"{self.name} gave no finite number on one fold. Use fewer folds.")
        return values


def _area(held: HeldOut, classes: Labels, ranks: Matrix) -> float:
    """Return the mean area of each class against the rest. With two, the areas are equal."""
    pairs = zip(classes, ranks.T, strict=True)
    curves = [scores.roc_curve(held.true == label, f, held.weights) for label, f in pairs]
    return float(np.mean([scores.area_under(each) for each in curves]))
