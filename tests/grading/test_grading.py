"""Checking one answer."""

import sys
import warnings
from functools import partial

import cvxpy as cp
import numpy as np
import pytest
import right_answers as right
import wrong_answers as wrong
from IPython.core.formatters import HTMLFormatter
from sklearn.svm import SVC

import svmforms as sf
from svmforms import grading
from svmforms.grading import checking
from svmforms.grading.choosing import exposes, make_cases
from svmforms.grading.mistakes.drafts import Draft
from svmforms.grading.mistakes.edits import edits_of
from svmforms.grading.questions.assignment import Assignment
from svmforms.grading.questions.battery import Drawer

#: Each mistake once, on the first formulation that has it. `make fairness` runs them all.
FIRST_OF_EACH = {mistake: (name, function) for name, mistake, function in reversed(wrong.WRONG)}
#: One seed for `make test`, and the rest for `make fairness`.
SEEDS = [0, *(pytest.param(seed, marks=pytest.mark.fairness) for seed in range(1, 12))]
DRAWN = {}


def cases_drawn_once(assignment, mode, seed):
    """Drawing a question's cases takes longer than judging a right answer to them."""
    question = repr(assignment), mode, seed
    if question not in DRAWN:
        DRAWN[question] = make_cases(assignment, mode, seed)
    return DRAWN[question]


@pytest.fixture(autouse=True)
def _share_the_cases(monkeypatch):
    monkeypatch.setattr(checking, "make_cases", cases_drawn_once)


@pytest.mark.parametrize(("name", "function"), right.RIGHT)
def test_a_right_answer_gets_full_marks(name, function):
    report = grading.check(function, getattr(sf, name), seed=100)
    assert (report.passed, report.score, report.mistakes) == (True, 1.0, []), report
    report.assert_passed()


@pytest.mark.parametrize("mistake", FIRST_OF_EACH)
def test_a_mistake_is_named_first(mistake):
    name, function = FIRST_OF_EACH[mistake]
    report = grading.check(function, getattr(sf, name), seed=100)
    assert report.mistakes[0] == mistake
    is_near = mistake in ("flipped-intercept", "intercept-from-bound-vectors")
    assert report.score == 0.7 if is_near else report.score <= 0.4
    with pytest.raises(AssertionError, match=mistake):
        report.assert_passed()


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", [*wrong.PRIMAL_MISTAKES, "svc_dual", "svr_dual"])
@pytest.mark.slow
def test_every_named_near_miss_changes_the_answer(name, seed):
    assignment = Assignment(getattr(sf, name).definition)
    trials = cases_drawn_once(assignment, assignment.modes[0], seed)
    for edit in edits_of(Draft.of(trials[0].posed)):
        # A problem may have a constraint that never binds, or no square to undo.
        if edit.name not in ("", "missing-constraint"):
            assert any(exposes(trial, edit) > 2 for trial in trials), edit.described(
                trials[0].posed
            )


def test_two_mistakes_at_once_are_both_named():
    def both(X, y, C):
        w, b = wrong.primal("soft_margin", "missing-half", False, X, y, C)
        return w, -b

    assert grading.check(both, sf.soft_margin).mistakes == ["missing-half", "flipped-intercept"]


@pytest.mark.parametrize(
    ("function", "builder", "score", "evidence"),
    [
        (
            lambda X, y, C: right.an_unsolved_problem(X, y, 1.1 * C),
            sf.soft_margin,
            0.4,
            "gap of|differs",
        ),
        (
            lambda X, y: [0.9 * v for v in right.half_the_squared_norm(X, y)],
            sf.hard_margin,
            0.2,
            "needs at least 1",
        ),
        (
            lambda X, y, L: right.a_budget_on_the_hinge(X, y, 1.05 * L),
            sf.slack_budget,
            0.2,
            "but the budget is",
        ),
        (lambda X, y, C: right.dual(X @ X.T, y, 1.1 * C)[0], sf.svc_dual, 0.2, "above its bound"),
        (lambda X, y, C: C * X[:17, 0], sf.soft_margin, 0, "sizes of the arrays returned are: 17"),
        (lambda X, y, C: "done", sf.soft_margin, 0, "Expected β and β₀"),
    ],
)
def test_a_mistake_on_no_list_fails_with_its_evidence(function, builder, score, evidence):
    report = grading.check(function, builder)
    assert (report.mistakes, report.score) == ([], score)
    with pytest.raises(AssertionError, match=evidence):
        report.assert_passed()


def test_a_soft_margin_is_no_hard_margin():
    assert not grading.check(
        lambda X, y: right.an_unsolved_problem(X, y, 10), sf.hard_margin
    ).passed


def test_a_wrong_result_beside_a_right_problem_is_wrong():
    def sloppy(X, y, C):
        problem, w, b, _ = right.soft(X, y, C)
        problem.solve()
        return problem, w.value, -b.value

    assert grading.check(sloppy, sf.soft_margin).mistakes == ["flipped-intercept"]


def test_any_optimal_intercept_is_right_where_it_is_not_unique(monkeypatch):
    X, y = np.array([[0.0, 0], [1, 0], [3, 0]]), np.array([-1.0, -1, 1])
    case = Drawer(Assignment(sf.soft_margin.definition), "linear", None).solved(X, y, {"C": 0.1})
    monkeypatch.setattr(checking, "make_cases", lambda *_: [case])
    verdicts = [
        grading.check(lambda *_, b=b: ([0.2, 0], b), sf.soft_margin).passed
        for b in (-1.25, -1.2, -1, -0.95)
    ]
    assert verdicts == [False, True, True, False]


@pytest.mark.parametrize(
    ("name", "mistake", "conventions", "textbook"),
    [
        ("soft_margin", "missing-half", {"half": False}, "extra-half"),
        ("hinge_elastic_net", "missing-half", {"half": False}, "extra-half"),
        ("svr", "mean-slack", {"loss": "mean"}, "summed-slack"),
        ("hinge_lasso", "mean-slack", {"loss": "mean"}, "summed-slack"),
        ("hard_margin", "flipped-intercept", {"intercept": "minus"}, "flipped-intercept"),
    ],
)
@pytest.mark.slow
def test_a_declared_convention_is_the_right_one(name, mistake, conventions, textbook):
    check = partial(grading.check, builder=getattr(sf, name), conventions=conventions)
    assert check(partial(wrong.primal, name, mistake, False)).passed
    assert check(partial(wrong.primal, name, "", False)).mistakes[0] == textbook


def test_scale_and_the_sign_of_alpha_can_be_declared():
    def tripled(X, y):
        return [3 * value for value in right.half_the_squared_norm(X, y)]

    assert not grading.check(tripled, sf.hard_margin).passed
    assert grading.check(tripled, sf.hard_margin, conventions={"scale": "any"}).passed
    assert not grading.check(
        right.signed_alpha_from_gamma, sf.svc_dual, conventions={"alpha": "unsigned"}
    ).passed
    assert grading.check(right.alpha_with_no_kernel, sf.svc_dual, kernel="function").mistakes == [
        "raised"
    ]


def test_what_a_student_prints_or_warns_goes_nowhere(capfd):
    def noisy(X, y, C):
        print("oops", file=sys.stderr)
        warnings.warn("careful", RuntimeWarning, stacklevel=1)
        return right.solved_variables_and_chatter(X, y, C=C)

    assert grading.check(noisy, sf.soft_margin).passed
    assert capfd.readouterr() == ("", "")


def test_a_function_that_hangs_asks_or_exits_costs_only_its_marks():
    def endless(X, y, C):
        while True:
            try:  # noqa: SIM105
                np.linalg.norm(X)
            except Exception:
                pass

    assert grading.check(endless, sf.soft_margin, timeout=0.2).mistakes == ["timed-out"]
    for function in (lambda *_: input()), (lambda *_: sys.exit()):
        assert grading.check(function, sf.soft_margin).mistakes == ["raised"]


def test_only_the_students_own_use_of_a_module_is_forbidden():
    check = partial(grading.check, builder=sf.soft_margin, forbidden_imports=["sklearn", "scipy"])
    assert check(lambda X, y, C: SVC(kernel="linear", C=C).fit(X, y)).mistakes == [
        "forbidden-import"
    ]
    assert check(lambda X, y, C: __import__("sklearn.svm")).mistakes == ["forbidden-import"]
    assert check(right.w_then_b_by_cvxpys_default_solver).passed
    assert check(lambda X, y, C: sf.soft_margin.__wrapped__(X, y, C=C)).mistakes == [
        "forbidden-import"
    ]
    assert check(lambda X, y, C: sf.soft_margin(X, y, C=C).solve(), allow_builders=True).passed


def test_a_students_own_builder_can_be_checked():
    @sf.classifier
    def mine(X, y, *, C):
        beta0, beta = cp.Variable(name="beta0"), cp.Variable(X.shape[1], name="beta")
        return cp.Problem(
            cp.Minimize(cp.sum_squares(beta) / 2 + C * right.hinge(X, y, beta, beta0))
        )

    assert grading.check(mine, sf.soft_margin).passed


@pytest.mark.parametrize("mistake", ["missing-half", "zero-margin", "tube-width", "gamma-as-sigma"])
@pytest.mark.slow
def test_a_wrong_answer_is_drawn_beside_the_optimum(mistake):
    name, function = FIRST_OF_EACH[mistake]
    report = grading.check(function, getattr(sf, name))
    assert [ax.get_title() for ax in report.figure().axes] == ["Your answer", "The optimum"]
    assert "data:image/png" in report.html()


def test_jupyter_shows_a_report_as_html():
    report = grading.check(right.half_the_squared_norm, sf.hard_margin)
    assert HTMLFormatter()(report) == report.html()


def test_the_legend_names_the_classes_as_whole_numbers():
    (legend,) = grading.check(lambda X, y: (X[0], 1.0), sf.hard_margin).figure().legends
    assert [text.get_text() for text in legend.get_texts()][:2] == ["y = -1", "y = 1"]


@pytest.mark.parametrize(
    ("builder", "options", "message"),
    [
        (sf.nu_svc, {"parameters": {"mu": [0.5]}}, "has no 'mu'. Choose from 'nu'"),
        (sf.nu_svc, {"parameters": {"nu": [7]}}, "no answer on the grader's data"),
        (sf.soft_margin, {"tolerance": 2}, "tolerance"),
        (sf.soft_margin, {"returns": "dual"}, "Choose from 'problem'"),
        (sf.soft_margin, {"conventions": {"halve": False}}, "Choose from 'half'"),
        (sf.soft_margin, {"conventions": {"half": 0}}, "Choose from True, False"),
        (sf.hard_margin, {"conventions": {"loss": "mean"}}, "does not apply"),
        (sf.soft_margin, {"seed": -1}, "seed"),
    ],
)
def test_a_bad_question_is_explained(builder, options, message):
    with pytest.raises(sf.InputError, match=message):
        grading.check(print, builder, **options)


@pytest.mark.slow
@pytest.mark.parametrize("seed", [5, 6])
def test_of_two_near_misses_with_one_optimum_the_likelier_is_named_first(seed):
    def shared(X, y, lam):
        return wrong.primal("hinge_lasso", "shared-slack", False, X, y, lam)

    assert grading.check(shared, sf.hinge_lasso, seed).mistakes[0] == "shared-slack"
