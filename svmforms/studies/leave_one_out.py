"""What is special about folds of one row.

Most of them need no fit, since a point beyond the margin has no say in f. And one row is too few
for most scores, so the predictions are gathered first, and scored together.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from svmforms.builder.formulation import Formulation
from svmforms.errors import InputError, SVMFormsError
from svmforms.kernels import Unfitted
from svmforms.solving.backend import FASTEST, Backend
from svmforms.solving.reduction import reduce
from svmforms.studies.folds import Split
from svmforms.studies.scoring import HeldOut, Scorer
from svmforms.studies.trials import Call, Score, Trial


def has_one_row_each(splits: Sequence[Split]) -> bool:
    """Say whether every fold holds out a single row."""
    return all(len(split.test) == 1 for split in splits)


def scores_with_no_fit(
    trial: Trial, call: Call, splits: Sequence[Split], scorer: Scorer
) -> dict[int, Score]:
    """Score the folds whose fit is that of all the rows, by their positions.

    Near the optimum, a point beyond its margin adds nothing to the objective. So if there is only
    one optimum, it is still the only one without that point. That needs a problem whose other
    numbers stay the same, which is known only of a built-in one with no preparation of its own.
    """
    if _is_prepared_on_its_rows(call) or trial.many_classes or scorer.takes_the_fit:
        return {}
    try:
        form = trial.formulate(trial.features, trial.target, call)
        assert isinstance(form, Formulation)
        if not (form.definition.is_repeatable(form.task) and _is_a_ridge_and_hinges(form)):
            return {}
        fit = form.solve_quietly(Backend(method=FASTEST))
    except SVMFormsError:  # The folds will report it.
        return {}
    if not fit.certificate.ok or np.ptp(fit.beta0_interval):
        return {}
    return {
        k: trial.scored(fit, split, scorer)
        for k, split in enumerate(splits)
        if len(split.train) == len(trial.target) - 1 and fit.overshoot[split.test[0]] < 0
    }


def _is_prepared_on_its_rows(call: Call) -> bool:
    is_recoded = call.get("standardize") or call.get("basis") is not None
    is_fitted = isinstance(call.get("kernel"), Unfitted) or call.get("indefinite") == "clip"
    return bool(is_recoded or is_fitted or isinstance(call.get("weights"), str))


def _is_a_ridge_and_hinges(form: Formulation) -> bool:
    found = reduce(form.reading(FASTEST))
    if found is None or found.is_relaxation or found.total or found.budget is not None:
        return False
    return bool(np.all(found.q))


def pooled_score(
    trial: Trial, splits: Sequence[Split], folds: Sequence[Score], scorer: Scorer
) -> float:
    """Return one setting's score on all the held-out rows together."""
    rows = np.concatenate([split.test for split in splits])
    predicted = np.concatenate([fold.predicted for fold in folds])

    def ranking(_: int) -> tuple[np.ndarray, np.ndarray]:
        classes = np.unique(trial.target[rows])
        if any(fold.ranks.shape[1] != len(classes) for fold in folds):
            raise InputError("A class has only one row, so it has no ROC curve. Use accuracy.")
        return classes, np.vstack([fold.ranks for fold in folds])

    return float(scorer(HeldOut(*trial.rows(rows), predicted[None], ranking))[0])
