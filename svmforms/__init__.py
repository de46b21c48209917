"""Support vector machines as literal cvxpy problems: read, solve, edit and compare them."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

from svmforms import datasets
from svmforms.certificate import Certificate
from svmforms.comparison import Comparison, compare
from svmforms.decorators import classifier, regressor
from svmforms.errors import (
    AccuracyWarning,
    BudgetError,
    InputError,
    NotConvexError,
    NotSeparableError,
    SVMFormsError,
    TooLargeError,
)
from svmforms.fit import ClassifierFit, Equivalents, Fit, RegressorFit
from svmforms.formulation import Formulation
from svmforms.formulations.hard_margin import hard_margin
from svmforms.formulations.hinge_elastic_net import hinge_elastic_net
from svmforms.formulations.hinge_lasso import hinge_lasso
from svmforms.formulations.hinge_ridge import hinge_ridge
from svmforms.formulations.max_margin import max_margin
from svmforms.formulations.max_margin_budget import max_margin_budget
from svmforms.formulations.slack_budget import slack_budget
from svmforms.formulations.soft_margin import soft_margin
from svmforms.formulations.svr import svr

if _TYPE_CHECKING:
    from svmforms import plot

__version__ = "0.1.0"

__all__ = [
    "AccuracyWarning",
    "BudgetError",
    "Certificate",
    "ClassifierFit",
    "Comparison",
    "Equivalents",
    "Fit",
    "Formulation",
    "InputError",
    "NotConvexError",
    "NotSeparableError",
    "RegressorFit",
    "SVMFormsError",
    "TooLargeError",
    "classifier",
    "compare",
    "datasets",
    "hard_margin",
    "hinge_elastic_net",
    "hinge_lasso",
    "hinge_ridge",
    "max_margin",
    "max_margin_budget",
    "plot",
    "regressor",
    "slack_budget",
    "soft_margin",
    "svr",
]


def __getattr__(name: str) -> object:
    # matplotlib is slow to load, so sf.plot waits until it is used.
    if name == "plot":
        return _import_module("svmforms.plot")
    raise AttributeError(f"module 'svmforms' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
