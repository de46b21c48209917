"""The order of the formulations, and an example of each that draws well."""

from __future__ import annotations

from typing import Any

import svmforms as sf

APART, MIXED, CURVE = "separable()", "overlapping(40, distance=3, seed=4)", "noisy_curve(40)"

#: Each builder's data, as a call in `sf.datasets`, and its parameters. A page shows this as code.
SECTIONS = {
    "Separable classes": {
        "perceptron": (APART, ""),
        "max_margin": (APART, ""),
        "hard_margin": (APART, ""),
        "closest_hulls": (APART, ""),
    },
    "Soft margins": {
        "max_margin_budget": (MIXED, "L=6"),
        "slack_budget": (MIXED, "L=6"),
        "soft_margin": (MIXED, "C=1"),
        "weighted_soft_margin": (MIXED, "C=1, weights={1: 10}"),
    },
    "Loss plus penalty": {
        "hinge_ridge": (MIXED, "lam=10"),
        "hinge_lasso": (MIXED, "lam=10"),
        "hinge_elastic_net": (MIXED, "lam=10, l1_ratio=0.5"),
        "svr": (CURVE, "epsilon=0.5, lam=1"),
        "penalized": (MIXED, 'loss="squared_hinge", lam=1'),
    },
    "Duals": {
        "svc_dual": ("xor(60)", "C=10, kernel=sf.kernels.rbf(0.5)"),
        "svr_dual": (CURVE, "C=10, epsilon=0.25, kernel=sf.kernels.rbf(0.5)"),
    },
    "A share of the points": {
        "nu_svc": (MIXED, "nu=0.33"),
        "nu_svc_dual": ("rings(60)", "nu=0.25, kernel=sf.kernels.rbf(0.5)"),
        "nu_svr": (CURVE, "nu=0.33, C=1"),
        "nu_svr_dual": (CURVE, "nu=0.33, C=10, kernel=sf.kernels.rbf(0.5)"),
    },
    "One class, and many": {
        "one_class": ('wine(classes=[1], features=["Flav", "Color"])', "nu=0.1"),
        "one_class_dual": ("overlapping(60, distance=4)", "nu=0.2, kernel=sf.kernels.rbf(0.15)"),
        "crammer_singer": ('wine(features=["Flav", "Color"])', "C=1, standardize=True"),
    },
}
EXAMPLES = {name: example for section in SECTIONS.values() for name, example in section.items()}

#: What a reader may know each problem by. A search for one of these finds its page first.
ALSO_CALLED = {
    "perceptron": ["perceptron criterion"],
    "max_margin": ["maximal margin classifier", "maximum margin"],
    "hard_margin": ["hard-margin SVM"],
    "closest_hulls": ["nearest points of the convex hulls"],
    "max_margin_budget": ["support vector classifier"],
    "soft_margin": ["soft-margin SVM", "C-SVM", "C-SVC", "linear SVM"],
    "weighted_soft_margin": ["weighted SVM", "cost-sensitive SVM"],
    "hinge_ridge": ["ridge SVM", "L2", "L2 SVM", "L2 penalty", "L2 norm", "2-norm SVM"],
    "hinge_lasso": [
        "lasso SVM",
        "L1",
        "L1 SVM",
        "L1 penalty",
        "L1 norm",
        "1-norm SVM",
        "sparse SVM",
    ],
    "hinge_elastic_net": ["elastic-net SVM", "doubly regularised SVM"],
    "svr": ["ε-SVR", "epsilon-SVR"],
    "svc_dual": ["kernel SVM", "dual SVM"],
    "svr_dual": ["kernel SVR"],
    "nu_svc": ["ν-SVM", "nu-SVM", "nu-SVC"],
    "nu_svr": ["ν-SVR", "nu-SVR"],
    "one_class": ["one-class SVM"],
    "crammer_singer": ["multiclass SVM", "Crammer-Singer SVM"],
}

#: The primal of each builder that is a dual already.
PRIMALS = {
    "svc_dual": "soft_margin",
    "svr_dual": "svr",
    "nu_svc_dual": "nu_svc",
    "nu_svr_dual": "nu_svr",
    "one_class_dual": "one_class",
}


def code_of(name: str) -> str:
    """Return the lines that build a builder's example, as ``form``."""
    data, parameters = EXAMPLES[name]
    given = "X" if name.startswith("one_class") else "X, y"
    arguments = f"{given}, {parameters}" if parameters else given
    return f"X, y = sf.datasets.{data}\nform = sf.{name}({arguments})"


def example(name: str) -> sf.Formulation:
    """Run those lines, so that what a page shows is what made its picture."""
    names: dict[str, Any] = {"sf": sf}
    exec(code_of(name), names)
    return names["form"]
