"""Any builder as a scikit-learn estimator. This needs the ``sklearn`` extra."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from svmforms.inputs.arrays import TableLike
from svmforms.results.fit import ClassifierFit, Fit

try:
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.utils import Tags
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError("svmforms.estimators needs scikit-learn 1.6 or later. Install it.") from error

from svmforms.builder.decorators import Builder
from svmforms.builder.definition import BY_LOSS, definition_of
from svmforms.errors import InputError
from svmforms.formulations.soft_margin import soft_margin
from svmforms.formulations.svr import svr
from svmforms.inputs import (
    Features,
    column_names,
    matching_columns,
    read_features,
    require_same_index,
    row_index,
)
from svmforms.inputs.arrays import Labels, Matrix, Vector
from svmforms.inputs.losses import require_name
from svmforms.studies.multiclass import MulticlassFit, one_vs_all, one_vs_one

__all__ = ["SVMClassifier", "SVMRegressor"]

#: For parameters that a builder requires and the user has not set, as in scikit-learn.
DEFAULTS = {"C": 1.0, "lam": 1.0, "epsilon": 0.1, "l1_ratio": 0.5}
SCHEMES = {"one_vs_one": one_vs_one, "one_vs_all": one_vs_all}


class _SameRows:
    """Scores only a y that belongs to X."""

    def score(self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the accuracy of a classifier, or the R² of a regressor."""
        require_same_index(row_index(X), y)
        return super().score(X, y, sample_weight)  # type: ignore[misc]


class _Estimator(BaseEstimator):
    """Treats the builder's parameters as the estimator's own."""

    builder: Builder
    fit_: Fit | MulticlassFit
    _params: dict[str, Any]

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the estimator's parameters, and those set for its builder."""
        return super().get_params(deep) | self._params

    def set_params(self, **params: object) -> Self:
        """Set parameters of the estimator or of its builder."""
        own = {name: params.pop(name) for name in super().get_params(deep=False) if name in params}
        super().set_params(**own)
        for name in params.keys() - self._params.keys():
            if name not in list(definition_of(self.builder).signature.parameters)[2:]:
                raise InputError(
                    f"{self.builder.__name__} has no parameter {name!r}. Check its name."
                )
        self._params = self._params | params
        return self

    def __getattr__(self, name: str) -> Any:
        if name in vars(self).get("_params", {}):
            return self._params[name]
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def __setattr__(self, name: str, value: object) -> None:
        if name in vars(self).get("_params", {}):
            self.set_params(**{name: value})
        else:
            super().__setattr__(name, value)

    def _arguments(self, classify: bool) -> dict[str, Any]:
        definition = definition_of(self.builder)
        declared = definition.signature.parameters
        required = [name for name, each in declared.items() if each.default is each.empty]
        arguments = {name: DEFAULTS[name] for name in required if name in DEFAULTS} | self._params
        if definition.kind == BY_LOSS:
            arguments.setdefault("task", "classification" if classify else "regression")
        if definition.classifies(None, arguments) != classify:
            other = "SVMRegressor" if classify else "SVMClassifier"
            raise InputError(f"{definition.name} does not suit {type(self).__name__}. Use {other}.")
        return arguments

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _training_data(self, X: TableLike, y: ArrayLike, **checks: bool) -> tuple[Features, Labels]:
        """Run scikit-learn's checks, which would pair rows by position and lose the names."""
        require_same_index(row_index(X), y)
        rows, target = validate_data(self, X, y, accept_sparse="csr", **checks)
        return read_features(rows if column_names(X) is None else X), target

    def _new_rows(self, X: TableLike) -> Matrix:
        check_is_fitted(self)
        X = matching_columns(X, self.fit_.data.features)
        return validate_data(self, X, reset=False, accept_sparse="csr")


class SVMClassifier(_SameRows, ClassifierMixin, _Estimator):
    """A scikit-learn classifier that fits any classification builder.

    Parameters
    ----------
    builder : callable
        By default `soft_margin`.
    multiclass : {"one_vs_one", "one_vs_all"}
        How to handle more than two classes.
    **params
        The builder's parameters, which a grid search can set. ``C`` and ``lam`` default to 1.

    Attributes
    ----------
    fit_ : ClassifierFit or MulticlassFit
    classes_, support_ : ndarray

    Examples
    --------
    >>> X, y = sf.datasets.rings()
    >>> SVMClassifier(sf.svc_dual, C=10, kernel=sf.kernels.rbf(1)).fit(X, y).score(X, y)
    1.0
    """

    def __init__(
        self, builder: Builder = soft_margin, *, multiclass: str = "one_vs_one", **params: object
    ) -> None:
        self.builder = builder
        self.multiclass = multiclass
        self._params = params

    def fit(self, X: TableLike, y: ArrayLike) -> Self:
        """Solve the builder's problem on these data."""
        require_name("multiclass", self.multiclass, tuple(SCHEMES))
        arguments = self._arguments(classify=True)
        features, target = self._training_data(X, y)
        check_classification_targets(target)
        self.classes_ = np.unique(target)
        if len(self.classes_) > 2:
            self.fit_ = SCHEMES[self.multiclass](
                self.builder, features, target, **arguments
            ).solve()
        else:
            self.fit_ = self.builder(features, target, **arguments).solve()
        self.support_ = self.fit_.support
        return self

    def decision_function(self, X: TableLike) -> Matrix:
        """Return f, positive toward ``classes_[1]``; with more classes, a score for each."""
        rows = self._new_rows(X)
        if isinstance(self.fit_, MulticlassFit):
            return self.fit_.scores(rows)
        assert isinstance(self.fit_, ClassifierFit)
        f = self.fit_.decision_function(rows)
        return f if self.fit_.classes[1] == self.classes_[1] else -f

    def predict(self, X: TableLike) -> Labels:
        """Classify new rows."""
        rows = self._new_rows(X)
        return self.fit_.predict(rows)


class SVMRegressor(_SameRows, RegressorMixin, _Estimator):
    """A scikit-learn regressor that fits any regression builder.

    Parameters
    ----------
    builder : callable
        By default `svr`.
    **params
        The builder's parameters, which a grid search can set. ``C`` and ``lam`` default to 1,
        and ``epsilon`` to 0.1.

    Attributes
    ----------
    fit_ : RegressorFit
    support_ : ndarray

    Examples
    --------
    >>> SVMRegressor(epsilon=0, lam=0.1).fit([[0], [1], [2]], [1, 3, 5]).predict([[10]])
    array([21.])
    """

    def __init__(self, builder: Builder = svr, **params: object) -> None:
        self.builder = builder
        self._params = params

    def fit(self, X: TableLike, y: ArrayLike) -> Self:
        """Solve the builder's problem on these data."""
        arguments = self._arguments(classify=False)
        features, target = self._training_data(X, y, y_numeric=True)
        self.fit_ = self.builder(features, target, **arguments).solve()
        self.support_ = self.fit_.support
        return self

    def predict(self, X: TableLike) -> Vector:
        """Predict y for new rows."""
        rows = self._new_rows(X)
        return self.fit_.predict(rows)
