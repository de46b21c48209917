"""Check what was passed to `Formulation.evaluate`, and put it in the builder's units."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse

from svmforms.errors import InputError, WithheldError
from svmforms.inputs import listing
from svmforms.inputs.arrays import Matrix, Vector, ranges
from svmforms.inputs.dataset import Dataset
from svmforms.inputs.targets import CLASSIFIER, DETECTOR, MULTICLASSIFIER
from svmforms.reading.ball import Ball
from svmforms.reading.form import FOR_A_BALL, NO_INTERCEPT, Proposal, Reading
from svmforms.reading.joint import Joint
from svmforms.results.fit import Fit
from svmforms.results.functions import Distance, Hyperplanes, KernelBall
from svmforms.results.joint import JointFit

#: An estimator's f is the one that its coefficients give, if they agree to this share. That
#: leaves room for one that works in single precision.
SAME_F = 1e-5

USAGE = "Pass beta0= and beta=, or alpha=, or a fitted estimator."


def from_numbers(optimum: Fit, reading: Reading, beta0: Any, beta: Any, alpha: Any) -> Proposal:
    """Check a student's own numbers."""
    if (beta is None) == (alpha is None):
        raise InputError(f"evaluate needs one of beta and alpha. {USAGE}")
    data = optimum.data
    (n, p), columns = data.X.shape, columns_of(data)
    if data.kind == MULTICLASSIFIER:
        intercepts = None if beta0 is None else _numbers("beta0", beta0, columns, "class")
        if alpha is None:
            return _of_many_classes(
                reading, intercepts, _table("beta", beta, p, columns, "feature")
            )
        dual_coef = _table("alpha", alpha, n, columns, "point")
        return _of_many_classes(reading, intercepts, reading.X.T @ dual_coef, dual_coef)
    intercept = None if beta0 is None else float(_numbers("beta0", beta0, 1, "fit")[0])
    if alpha is None:
        proposal = Proposal(intercept, beta=_numbers("beta", beta, p, "feature"))
    else:
        signs = 1.0 if data.classes is None else data.y
        proposal = Proposal(intercept, dual_coef=signs * _numbers("alpha", alpha, n, "point"))
    return _as_a_centre(proposal, optimum, reading) if isinstance(reading.form, Ball) else proposal


def columns_of(data: Dataset) -> int:
    """Count the functions f: one for each class in a joint problem, and otherwise one."""
    return int(data.y.max()) + 1 if data.kind == MULTICLASSIFIER else 1


def from_estimator(estimator: Any, optimum: Fit, reading: Reading) -> Proposal:
    """Read a fitted estimator, or another problem's fit, by what it does on the training rows."""
    data = optimum.data
    if isinstance(estimator, Fit):
        _require_the_same_data(estimator, data)
    if isinstance(reading.form, Ball):
        return _as_a_centre(_from_a_ball(estimator), optimum, reading)
    if _is_a_ball(optimum):
        return _from_a_ball(estimator)
    if data.kind == MULTICLASSIFIER:
        return _from_many_classes(estimator, optimum, reading)
    read = _from_a_fit if isinstance(estimator, Fit) else _from_one_function
    proposal = read(estimator, data, reading)
    return _on_the_scale_of(optimum, proposal) if data.kind == DETECTOR else proposal


def _from_one_function(estimator: Any, data: Dataset, reading: Reading) -> Proposal:
    function = _function_of(estimator, "decision_function" if reading.classify else "predict")
    is_raw = _takes_the_users_units(estimator, data)
    sign = _orientation(estimator, data) if data.kind == CLASSIFIER else 1.0
    rows = data.features.values if is_raw else data.X
    f = sign * _call(function, estimator, rows)
    if is_raw and not reading.classify:
        f = data.y_scaling.apply(f)

    dual_coef = None if is_raw and _is_recoded(data) else _dual_coef(estimator, rows)
    dual_coef = None if dual_coef is None else sign * dual_coef
    if reading.kernel is None or reading.kernel.is_linear:
        beta0, beta = _plane(f, data, sign * _call(function, estimator, _steps(rows)), rows, is_raw)
        _require_the_same(f, beta0 + data.X @ beta, "is not linear in the features")
        return Proposal(beta0, beta, dual_coef, is_on_the_usual_scale=True)
    if dual_coef is None:
        raise InputError(
            "Under a kernel, an estimator must have support_ and dual_coef_, as SVC has, and be "
            "fitted to form.X and form.y. Otherwise pass alpha= and beta0=."
        )
    g = reading.kernel.times(dual_coef)
    beta0 = float(np.mean(f - g))
    _require_the_same(f, beta0 + g, "has another kernel")
    return Proposal(beta0, None, dual_coef, is_on_the_usual_scale=True)


def _from_a_fit(fit: Fit, data: Dataset, reading: Reading) -> Proposal:
    """Take the answer to another formulation, with its margins put at ±1."""
    level = getattr(fit, "level", 1.0) or 1.0
    beta = fit.beta / level if hasattr(fit, "beta") else None
    dual_coef = fit.alpha * (1.0 if data.classes is None else data.y) / level
    known = None if np.isnan(dual_coef).any() else dual_coef
    if reading.kernel is not None and known is not None:
        g = reading.kernel.times(known)
    else:
        g = np.full(len(dual_coef), np.nan) if beta is None else data.X @ beta
    _require_the_same(fit.f(data.X) / level, fit.beta0 / level + g, "has another kind of f")
    return Proposal(fit.beta0 / level, beta, known, is_on_the_usual_scale=True)


def _from_many_classes(estimator: Any, optimum: Any, reading: Reading) -> Proposal:
    """Take a linear f for each class. Another problem's are scaled to this one's margin."""
    data = optimum.data
    if isinstance(estimator, JointFit) and isinstance(estimator.f, Hyperplanes):
        factor = getattr(optimum, "level", 1.0) / getattr(estimator, "level", 1.0)
        return _of_many_classes(reading, factor * estimator.f.beta0, factor * estimator.beta)
    function = _function_of(estimator, "decision_function")
    theirs, count = np.ravel(getattr(estimator, "classes_", [])).tolist(), columns_of(data)
    if theirs not in (data.classes.tolist(), list(range(count))):
        raise _other_classes(theirs, data.classes.tolist())
    is_raw = _takes_the_users_units(estimator, data)
    rows = data.features.values if is_raw else data.X
    f, on_steps = (_call(function, estimator, each, count) for each in (rows, _steps(rows)))
    planes = [_plane(f[:, k], data, on_steps[:, k], rows, is_raw) for k in range(count)]
    beta0, beta = (np.transpose(each) for each in zip(*planes, strict=True))
    _require_the_same(f, beta0 + data.X @ beta, "votes, or has no linear f for each class")
    return _of_many_classes(reading, beta0, beta)


def _of_many_classes(
    reading: Reading, beta0: Vector | None, beta: Matrix, dual_coef: Matrix | None = None
) -> Proposal:
    """Refuse intercepts that a joint problem has no variable for. Only their differences count."""
    form = reading.form
    assert isinstance(form, Joint)
    if beta0 is not None and form.intercepts is None:
        size = np.abs(beta0 + reading.X @ beta).max()
        if np.ptp(beta0 - form.offsets) > SAME_F * size:
            raise InputError(NO_INTERCEPT)
    return Proposal(beta0, beta.ravel(), dual_coef)


def _is_a_ball(fit: Any) -> bool:
    return isinstance(fit, Fit) and not fit.withheld and isinstance(fit.f, Distance | KernelBall)


def _as_a_centre(proposal: Proposal, optimum: Fit, reading: Reading) -> Proposal:
    """Take β for a ball's centre, or else the mean of the points with the weights α."""
    if not _is_a_ball(optimum):
        raise WithheldError(
            f"A candidate cannot be put into {optimum.name}, as its f cannot be read: "
            f"{reading.obstacle}."
        )
    centre, weights = proposal.beta, proposal.dual_coef
    if centre is None and weights is not None and weights.sum() > 0:
        centre = weights @ reading.X / weights.sum()
    if centre is None or proposal.beta0 is not None:
        raise InputError(FOR_A_BALL)
    return Proposal(None, dual_coef=weights, centre=centre, is_on_the_usual_scale=True)


def _from_a_ball(fit: Any) -> Proposal:
    if not _is_a_ball(fit):
        raise InputError(f"That {type(fit).__name__} is no ball. {FOR_A_BALL}")
    weights = None if np.isnan(fit.alpha).any() else fit.alpha / fit.alpha.sum()
    return Proposal(None, getattr(fit.f, "centre", None), weights, is_on_the_usual_scale=True)


def _on_the_scale_of(optimum: Fit, proposal: Proposal) -> Proposal:
    """Rescale a detector's f, which no margin fixes: scikit-learn's is νn times `one_class`'s.

    It gets the optimum's Σα, or the optimum's ‖β‖ where either has no α.
    """
    beta, dual_coef = proposal.beta, proposal.dual_coef
    if dual_coef is not None and not np.isnan(optimum.alpha).any():
        factor = optimum.alpha.sum() / (dual_coef.sum() or 1.0)
    else:
        factor = optimum.length / (float(np.linalg.norm(0 if beta is None else beta)) or 1.0)
    beta, dual_coef = (None if each is None else factor * each for each in (beta, dual_coef))
    return replace(proposal, beta0=factor * proposal.beta0, beta=beta, dual_coef=dual_coef)


def _require_the_same_data(fit: Fit, data: Dataset) -> None:
    if not (np.array_equal(fit.data.X, data.X) and np.array_equal(fit.data.y, data.y)):
        raise InputError(
            "That fit is on other data, or has other units or another positive class. "
            "Build both problems alike, or put them side by side with sf.compare."
        )


def _function_of(estimator: Any, name: str) -> Any:
    if not hasattr(estimator, name):
        raise InputError(
            f"A {type(estimator).__name__} is no fitted estimator of this kind. {USAGE}"
        )
    return getattr(estimator, name)


def _table(name: str, given: Any, rows: int, classes: int, each: str) -> Matrix:
    """Return a table with a column for each class. Unless it is square, it may be transposed."""
    values, shape = _numbers(name, given, rows * classes, f"{each} and class"), np.shape(given)
    if shape == (rows, classes) or rows == 1:
        return values.reshape(rows, classes)
    if shape != (classes, rows):
        raise InputError(
            f"{name} has the shape {shape}. Pass a table of {rows} by {classes}: a row for each "
            f"{each}, and a column for each class."
        )
    return values.reshape(shape).T


def _numbers(name: str, given: Any, size: int, each: str) -> Vector:
    try:
        values = np.array(given, dtype=float).ravel()
    except (TypeError, ValueError):
        raise InputError(
            f"{name} must be numbers. For a cvxpy variable, pass its .value."
        ) from None
    if len(values) != size:
        raise InputError(f"{name} has {len(values)} values. Pass {size}: one for each {each}.")
    if not np.isfinite(values).all():
        raise InputError(f"{name} has a value that is missing or infinite. Pass finite numbers.")
    return values


def _is_recoded(data: Dataset) -> bool:
    return data.standardized or data.expansion is not None


def _takes_the_users_units(estimator: Any, data: Dataset) -> bool:
    """Say whether it was fitted to the user's X, and not to form.X. Its support vectors tell."""
    if not _is_recoded(data) or hasattr(estimator, "feature_names_in_"):
        return True
    for is_raw, rows in (False, data.X), (True, data.features.values):
        if _dual_coef(estimator, rows) is not None:
            return is_raw
    raise InputError(
        "This problem is on standardised or expanded features, and nothing in the estimator "
        "shows whether it was fitted to those or to your own. Fit it to form.X and form.y, and "
        "pass beta0=model.intercept_ and beta=model.coef_."
    )


def _orientation(estimator: Any, data: Dataset) -> float:
    """Return −1 if the estimator's positive class is this problem's negative one."""
    assert data.classes is not None
    ours, theirs = data.classes.tolist(), np.ravel(getattr(estimator, "classes_", [])).tolist()
    if theirs == ours or theirs == ours[::-1]:
        if theirs != ours and theirs == [-1, 1]:
            return _whichever_fits(estimator, data)
        return 1.0 if theirs == ours else -1.0
    if theirs == [-1, 1]:  # It was fitted to form.y.
        return 1.0
    raise _other_classes(theirs, ours)


def _other_classes(theirs: list[Any], ours: list[Any]) -> InputError:
    return InputError(
        f"The estimator's classes are {listing(theirs) or 'unknown'}, and this problem's are "
        f"{listing(ours)}. Fit it to the same y first."
    )


def _whichever_fits(estimator: Any, data: Dataset) -> float:
    """Tell the user's labels of ±1 from form.y, which is their opposite, by the signs of α."""
    for rows in data.X, data.features.values:
        dual_coef = _dual_coef(estimator, rows)
        if dual_coef is not None:
            return 1.0 if np.all(dual_coef * data.y >= 0) else -1.0
    raise InputError(
        "With positive=-1, the estimator's labels could be yours or those of form.y. "
        "Pass beta0= and beta= instead."
    )


def _dual_coef(estimator: Any, rows: Matrix) -> Vector | None:
    """Return an estimator's α·y for each point, if its support vectors are among these rows."""
    if not all(hasattr(estimator, name) for name in ("support_", "support_vectors_", "dual_coef_")):
        return None
    support = np.asarray(estimator.support_)
    vectors, weights = (
        each.toarray() if scipy.sparse.issparse(each) else np.asarray(each)
        for each in (estimator.support_vectors_, estimator.dual_coef_)
    )
    if support.max(initial=0) >= len(rows) or vectors.shape != rows[support].shape:
        return None
    if not np.allclose(vectors, rows[support], rtol=SAME_F / 10, atol=0):
        return None
    return np.bincount(support, np.atleast_2d(weights)[0], len(rows)).astype(float)


def _call(function: Any, estimator: Any, rows: Matrix, classes: int = 0) -> Vector:
    """Return f on these rows, with a column for each of any classes."""
    table: Any = rows.copy()
    if hasattr(estimator, "feature_names_in_"):
        import pandas as pd

        table = pd.DataFrame(table, columns=estimator.feature_names_in_)
    try:
        f = np.asarray(function(table), dtype=float)
        if classes == 2 and f.ndim == 1:  # scikit-learn gives only the difference of two.
            return np.outer(f, [-0.5, 0.5])
        return f.reshape((len(rows), classes) if classes else len(rows))
    except (ValueError, AttributeError) as error:
        raise InputError(f"The estimator failed: {error} Fit it to the same data first.") from error


def _steps(rows: Matrix) -> Matrix:
    """Return the first row, and then that row moved along each feature in turn."""
    return np.vstack([rows[0], rows[0] + np.diag(ranges(rows))])


def _plane(
    f: Vector, data: Dataset, on_steps: Vector, rows: Matrix, is_raw: bool
) -> tuple[float, Vector]:
    """Return β₀ and β in the builder's units, from how f changes along each feature."""
    if is_raw and data.expansion is not None:
        raise InputError("This problem is on a basis. Fit the estimator to form.X and form.y.")
    beta = (on_steps[1:] - on_steps[0]) / (_steps(rows)[1:] - rows[0]).diagonal()
    if is_raw:
        beta = beta * data.x_scaling.sd / data.y_scaling.sd
    return float(np.mean(f - data.X @ beta)), beta


def _require_the_same(f: Vector, rebuilt: Vector, otherwise: str) -> None:
    if not np.abs(f - rebuilt).max() <= SAME_F * np.abs(f).max():
        raise InputError(f"The estimator {otherwise}, so it is no answer to this problem.")
