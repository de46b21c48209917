"""Every builder, built in or written anywhere in these tests, gives its own function full marks."""

import ast
import functools
import inspect
import runpy
import warnings
from pathlib import Path

import cvxpy as cp
import mixtures
import numpy as np
import pytest

import svmforms as sf
from svmforms.grading.checking import check_assignment, own_function
from svmforms.grading.questions.assignment import Assignment
from svmforms.grading.questions.battery import example_of
from svmforms.grading.questions.samples import USUAL
from svmforms.grading.submitted.answers import Rules

TESTS = Path(__file__).parents[1]
DECORATORS = ("sf.classifier", "sf.regressor", "sf.detector", "sf.multiclassifier")
BUILT_IN = {
    name: each for name, each in vars(sf).items() if callable(each) and hasattr(each, "definition")
}


def builders_in_the_tests():
    for path in sorted(TESTS.glob("*/test_*.py")):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if any(
                ast.unparse(d).startswith(DECORATORS) for d in getattr(node, "decorator_list", [])
            ):
                yield pytest.param(path, node, id=f"{path.stem}.{node.name}")


@functools.cache
def names_in(path):
    return runpy.run_path(str(path))


def full_marks(assignment, seed=0):
    for mode in assignment.modes[:2]:
        rules = Rules(allow_builders=True, wants_problem=assignment.returns == "problem")
        report = check_assignment(own_function(assignment, mode), assignment, seed, rules, 60)
        assert report.score == 1, report


@sf.classifier
def by_the_representer_theorem(X, y, *, C):
    a, b, xi = cp.Variable(len(y), nonneg=True), cp.Variable(), cp.Variable(len(y), nonneg=True)
    f = X @ X.T @ cp.multiply(a, y) + b
    objective = cp.sum_squares(a) / 2 + C * cp.sum(xi)
    return cp.Problem(cp.Minimize(objective), [cp.multiply(y, f) >= 1 - xi])


@pytest.mark.slow
def test_a_builder_whose_f_weighs_the_points_passes_as_itself():
    full_marks(Assignment(by_the_representer_theorem.definition))


@pytest.mark.fairness
@pytest.mark.parametrize(("path", "node"), list(builders_in_the_tests()))
def test_a_builder_from_another_test(path, node):
    names = dict(names_in(path))
    try:
        exec(compile(ast.Module([node], []), str(path), "exec"), names)
        definition = names[node.name].definition
        declared = list(inspect.signature(definition.function).parameters.values())
        values = {
            each.name: [0.4, 0.8]
            for each in declared[len(definition.data_names) :]
            if each.default is each.empty and each.name not in (*USUAL, "kernel")
        }
        assignment = Assignment(definition, values=values)
        with warnings.catch_warnings(action="ignore"):
            example_of(assignment)
    except (NameError, TypeError, sf.InputError) as error:
        pytest.skip(f"It needs its own test's data or names: {error}")
    full_marks(assignment)


@pytest.mark.fairness
@pytest.mark.parametrize("seed", range(12))
def test_a_random_builder_on_its_own_data(seed):
    form, _ = mixtures.mixture(seed)
    options = {"data": (form.X, form.y), "features": form.X.shape[1]}
    full_marks(Assignment(form.definition, values={"lam": 0.7}, **options), seed)


@pytest.mark.fairness
@pytest.mark.parametrize("name", [name for name in BUILT_IN if not name.endswith("_dual")])
def test_a_derived_dual(name):
    full_marks(Assignment(sf.dual_of(BUILT_IN[name]).definition, returns="problem"))


@pytest.mark.fairness
@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((name, {"returns": "gradient"}) for name in ("hinge_lasso", "hinge_elastic_net", "svr")),
        ("penalized", {"returns": "gradient", "values": {"loss": "logistic"}}),
        ("hinge_ridge", {"returns": "gradient", "conventions": {"intercept": "minus"}}),
        ("hinge_ridge", {"returns": "gradient", "conventions": {"labels": "zero-one"}}),
        ("svc_dual", {"conventions": {"half": False, "loss": "mean"}}),
        ("svc_dual", {"conventions": {"alpha": "signed"}}),
        ("svc_dual", {"values": {"C": [np.inf]}, "features": 3}),
        *((name, {"features": p}) for name in ("crammer_singer", "svr") for p in (1, 3, 20)),
    ],
)
def test_a_built_in_problem_under_a_courses_options(name, options):
    full_marks(Assignment(BUILT_IN[name].definition, **options))
