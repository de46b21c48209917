"""Choose parameters by cross-validation."""

from __future__ import annotations

import itertools
import warnings
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from svmforms.builder.decorators import Builder
from svmforms.errors import AccuracyWarning, InputError, SVMFormsError
from svmforms.inputs.parameters import describe
from svmforms.results.confusion import Confusable
from svmforms.results.fit import Fit
from svmforms.results.tables import Tabulated, shown_literally
from svmforms.studies import grids
from svmforms.studies.folds import Split, folds_in_a_repeat, splits_of
from svmforms.studies.leave_one_out import has_one_row_each, pooled_score, scores_with_no_fit
from svmforms.studies.multiclass import MulticlassFit
from svmforms.studies.scoring import Scorer
from svmforms.studies.trials import Call, Score, Trial, batches

if TYPE_CHECKING:
    import pandas as pd

#: Scores this close, relatively, are a tie, so that rounding breaks none.
TIE = 1e-12

ONE_CLASS = (
    "The best setting predicts one class for every row. With uneven classes, accuracy rewards "
    'that. Try scoring="balanced_accuracy" or "roc_auc", or weights="balanced".'
)


@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation(Tabulated):
    """The result of `cross_validate`.

    Attributes
    ----------
    best : dict
        The first setting with the best mean score.
    table : DataFrame
        A row for each setting: its parameters, its mean score under the name of that score,
        the ``standard error`` of one repeat's mean, and a ``note`` on any fold with no solution.
    fit : ClassifierFit, RegressorFit, JointFit or MulticlassFit
        The best setting, refitted on all the rows.
    """

    best: dict[str, Any]
    table: pd.DataFrame
    fit: Fit | MulticlassFit
    best_row: int
    notes: tuple[str, ...]

    @property
    def score(self) -> float:
        """The best setting's score, such as its accuracy."""
        return float(self.table.iloc[self.best_row, len(self.best)])


def cross_validate(
    builder: Builder,
    X: Any,
    y: Any,
    grid: dict[str, Any] | None = None,
    folds: Any = 5,
    repeats: int = 1,
    seed: int = 0,
    n_jobs: int | None = None,
    *,
    scoring: Any = None,
    progress: bool = True,
    **params: Any,
) -> CrossValidation:
    """Score every setting of a grid by repeated, stratified k-fold cross-validation.

    Any ``standardize`` and ``basis`` are fitted inside each training fold. More than two
    classes go one against one, unless the problem is a joint one. A setting with no solution in
    some fold is marked, and cannot win.

    Parameters
    ----------
    builder : callable
        Any builder, such as `soft_margin`.
    X, y : array-like
        The data.
    grid : dict, optional
        The values to try for each parameter, such as ``{"C": [0.1, 1], "kernel": [...]}``.
        Without it, the one setting in `params` is scored.
    folds : int, "leave-one-out", array-like, splitter or list
        The number of folds; a fold for each row; the fold that holds out each row, with a column
        for each repeat; a scikit-learn splitter; or pairs of the positions to train on and to
        score. Where each fold has one row, the predictions are scored together.
    repeats : int
        How many times to deal the folds.
    seed : int
        The same seed deals the same folds.
    n_jobs : int, optional
        The number of joblib workers; -1 for one on each core.
    scoring : str or callable, optional
        "accuracy" (the default), "balanced_accuracy" or "roc_auc"; in regression, "mse" (the
        default) or "mae". Or a function of ``(y_true, y_predicted)`` or of ``(fit, X, y)``. It
        may be a score or a loss: right and wrong predictions show which. If it takes no notice of
        y, as ``fit.margin`` does not, the highest wins.
    progress : bool
        Whether a run of more than two seconds shows a progress bar.
    **params
        The builder's other parameters. Any ``weights`` weigh the rows in the score too.

    Returns
    -------
    CrossValidation

    Examples
    --------
    >>> X, y = sf.datasets.rings()
    >>> kernels = [sf.kernels.linear(), sf.kernels.rbf(1)]
    >>> sf.cross_validate(sf.svc_dual, X, y, grid={"kernel": kernels}, C=1).best
    {'kernel': rbf(gamma=1)}
    >>> X, y = [1, 2, 3, 6, 7, 8], [0, 0, 1, 0, 1, 1]
    >>> result = sf.cross_validate(sf.soft_margin, X, y, folds="leave-one-out", C=1)
    >>> round(result.score, 3)
    0.667
    """
    settings = [{}] if grid is None else grids.settings(grid, params)
    trial, calls = Trial.of(builder, X, y, [params | setting for setting in settings])
    scorer = Scorer.of(scoring, trial.target, trial.classify)
    if scorer.name in (*settings[0], "note"):
        raise InputError(f"The table has a column {scorer.name!r} already. Rename the function.")
    data = trial.features, trial.target, trial.classify, trial.weights
    splits = splits_of(folds, repeats, seed, *data)
    if n_jobs is not None and not (isinstance(n_jobs, int | np.integer) and n_jobs):
        raise InputError(f"n_jobs = {n_jobs!r} cannot be used. Choose a number of workers, or -1.")

    trial.check_builder(calls, splits[0])
    scorer = scorer.on_single_rows(trial.weights) if has_one_row_each(splits) else scorer
    by_setting = _score_all(trial, calls, splits, scorer, n_jobs, progress)
    flat = [score for scores in by_setting for score in scores]
    table = _tabulate(settings, by_setting, scorer.name, folds_in_a_repeat(splits))
    if scorer.is_pooled:
        for k in np.flatnonzero(table[scorer.name].notna()):
            table.loc[k, scorer.name] = pooled_score(trial, splits, by_setting[k], scorer)
        table["standard error"] = np.nan

    sign = scorer.sign or trial.sign_of(scorer, calls, splits[0])
    row, fit = _refit_best(trial, X, y, calls, table, replace(scorer, sign=sign or 1))
    doubtful = [score.trouble for score in flat if score.trouble and not np.isnan(score.value)]
    if doubtful:
        message = (
            f"{len(doubtful)} of {len(flat)} fits are not certified. In the first, {doubtful[0]}."
        )
        warnings.warn(message, AccuracyWarning, stacklevel=2)
    notes = [f"Best: {describe(settings[row])}, in row {row}."] if grid else []
    if not sign:
        notes.append(f"{scorer.name} rates right and wrong predictions alike. The highest has won.")
    if np.ptp(trial.weights[trial.weights > 0]):
        notes.append("In the scores, each row counts as often as its weight says.")
    is_refit_flat = isinstance(fit, Confusable) and fit.only_class()
    if is_refit_flat or all(score.is_one_class for score in by_setting[row]):
        notes.append(ONE_CLASS if scorer.name == "accuracy" else ONE_CLASS.partition(" With")[0])
    notes += [f"Row {k}: {note}" for k, note in enumerate(table["note"]) if note]
    return CrossValidation(settings[row], table, fit, row, tuple(notes))


def _score_all(
    trial: Trial,
    calls: list[Call],
    splits: list[Split],
    scorer: Scorer,
    n_jobs: int | None,
    progress: bool,
) -> list[list[Score]]:
    """Return the score of each setting on each fold."""
    import joblib

    known: list[dict[int, Score]] = [{} for _ in calls]
    if has_one_row_each(splits):
        known = [scores_with_no_fit(trial, call, splits, scorer) for call in calls]
    costs, groups = dict[int, float | None](), batches(calls)
    for batch in groups:
        costs.update(zip(batch, trial.costs([calls[k] for k in batch], splits[0]), strict=True))
    work = [
        (wanted, fold)
        for batch in groups
        for fold in range(len(splits))
        if (wanted := [k for k in batch if fold not in known[k]])
    ]
    jobs = (
        joblib.delayed(trial.score)(
            [calls[k] for k in batch], [costs[k] for k in batch], splits[fold], scorer
        )
        for batch, fold in work
    )
    results = itertools.chain.from_iterable(joblib.Parallel(n_jobs, return_as="generator")(jobs))
    order = [(k, fold) for batch, fold in work for k in batch]
    counted = grids.with_progress(results, len(order), progress)
    for (k, fold), score in zip(order, counted, strict=True):
        known[k][fold] = score
    return [[scores[fold] for fold in range(len(splits))] for scores in known]


def _tabulate(
    settings: list[dict[str, Any]], scores: list[list[Score]], measure: str, k: float
) -> pd.DataFrame:
    import pandas as pd

    rows = []
    for setting, folds in zip(settings, scores, strict=True):
        values = np.array([fold.value for fold in folds])
        failed = [fold.trouble for fold in folds if np.isnan(fold.value)]
        troubled = failed or [fold.trouble for fold in folds if fold.trouble]
        verdict = "No solution" if failed else "Not certified"
        summary = {
            measure: values.mean(),
            "standard error": values.std(ddof=1) / np.sqrt(k) if len(values) > 1 else np.nan,
            "note": f"{verdict} in {len(troubled)} of {len(folds)} folds: {troubled[0]}"
            if troubled
            else "",
        }
        rows.append(grids.as_cells(setting) | summary)
    return shown_literally(pd.DataFrame(rows))


def _refit_best(
    trial: Trial, X: Any, y: Any, calls: list[dict[str, Any]], table: pd.DataFrame, scorer: Scorer
) -> tuple[int, Fit | MulticlassFit]:
    """Refit the best setting that all the rows allow. A budget can suit every fold, yet not all."""
    loss = np.array(-scorer.sign * table[scorer.name])
    while not np.isnan(loss).all():
        least = np.nanmin(loss)
        row = int(np.argmax(loss <= least + TIE * abs(least)))
        try:
            return row, trial.formulate(X, y, calls[row]).solve()
        except SVMFormsError as error:
            table.loc[row, "note"] = f"No solution on all the rows: {error}"
            loss[row] = np.nan
    raise SVMFormsError(
        f"No setting in the grid can be used. Widen it. The first: {table['note'][0]}"
        if table.columns[0] != scorer.name
        else table["note"][0]
    )
