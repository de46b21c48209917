"""Support vector machines as literal cvxpy problems: read, solve, edit and compare them."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

from svmforms import bases, datasets, kernels
from svmforms.builder.by_hand.worked import Worked
from svmforms.builder.decorators import classifier, detector, dual_of, multiclassifier, regressor
from svmforms.builder.duals.derivation import Derivation
from svmforms.builder.formulation import Formulation
from svmforms.errors import (
    AccuracyWarning,
    BudgetError,
    InputError,
    NotConvexError,
    NotSeparableError,
    SVMFormsError,
    TooLargeError,
    WithheldError,
)
from svmforms.explore import explore
from svmforms.formulations.closest_hulls import closest_hulls
from svmforms.formulations.crammer_singer import crammer_singer
from svmforms.formulations.hard_margin import hard_margin
from svmforms.formulations.hinge_elastic_net import hinge_elastic_net
from svmforms.formulations.hinge_lasso import hinge_lasso
from svmforms.formulations.hinge_ridge import hinge_ridge
from svmforms.formulations.max_margin import max_margin
from svmforms.formulations.max_margin_budget import max_margin_budget
from svmforms.formulations.nu_svc import nu_svc
from svmforms.formulations.nu_svc_dual import nu_svc_dual
from svmforms.formulations.nu_svr import nu_svr
from svmforms.formulations.nu_svr_dual import nu_svr_dual
from svmforms.formulations.one_class import one_class
from svmforms.formulations.one_class_dual import one_class_dual
from svmforms.formulations.penalized import penalized
from svmforms.formulations.perceptron import perceptron
from svmforms.formulations.slack_budget import slack_budget
from svmforms.formulations.soft_margin import soft_margin
from svmforms.formulations.svc_dual import svc_dual
from svmforms.formulations.svr import svr
from svmforms.formulations.svr_dual import svr_dual
from svmforms.formulations.weighted_soft_margin import weighted_soft_margin
from svmforms.reading.notation.steps import Step
from svmforms.released import let_old_pickles_open as _let_old_pickles_open
from svmforms.results.candidate import Candidate
from svmforms.results.certificate import Certificate
from svmforms.results.detector import DetectorFit
from svmforms.results.exact import Exact
from svmforms.results.fit import ClassifierFit, Fit, RegressorFit
from svmforms.results.joint import JointFit
from svmforms.results.solution import Equivalents, Raw
from svmforms.studies.calibration import CalibratedFit, calibrate
from svmforms.studies.comparison import Comparison, compare
from svmforms.studies.multiclass import MulticlassFit, MulticlassFormulation, one_vs_all, one_vs_one
from svmforms.studies.paths import ParameterPath, path
from svmforms.studies.tuning import CrossValidation, cross_validate
from svmforms.studies.whole_path import WholePath, whole_path

if _TYPE_CHECKING:
    from svmforms import grading, plot

__version__ = "0.2.0"

_let_old_pickles_open()

__all__ = [
    "AccuracyWarning",
    "BudgetError",
    "CalibratedFit",
    "Candidate",
    "Certificate",
    "ClassifierFit",
    "Comparison",
    "CrossValidation",
    "Derivation",
    "DetectorFit",
    "Equivalents",
    "Exact",
    "Fit",
    "Formulation",
    "InputError",
    "JointFit",
    "MulticlassFit",
    "MulticlassFormulation",
    "NotConvexError",
    "NotSeparableError",
    "ParameterPath",
    "Raw",
    "RegressorFit",
    "SVMFormsError",
    "Step",
    "TooLargeError",
    "WholePath",
    "WithheldError",
    "Worked",
    "bases",
    "calibrate",
    "classifier",
    "closest_hulls",
    "compare",
    "crammer_singer",
    "cross_validate",
    "datasets",
    "detector",
    "dual_of",
    "explore",
    "grading",
    "hard_margin",
    "hinge_elastic_net",
    "hinge_lasso",
    "hinge_ridge",
    "kernels",
    "max_margin",
    "max_margin_budget",
    "multiclassifier",
    "nu_svc",
    "nu_svc_dual",
    "nu_svr",
    "nu_svr_dual",
    "one_class",
    "one_class_dual",
    "one_vs_all",
    "one_vs_one",
    "path",
    "penalized",
    "perceptron",
    "plot",
    "regressor",
    "slack_budget",
    "soft_margin",
    "svc_dual",
    "svr",
    "svr_dual",
    "weighted_soft_margin",
    "whole_path",
]


def __getattr__(name: str) -> object:
    # matplotlib and scikit-learn are slow to load, so these wait until they are used.
    if name in ("plot", "estimators", "grading"):
        return _import_module(f"svmforms.{name}")
    raise AttributeError(f"module 'svmforms' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
