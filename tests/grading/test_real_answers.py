"""Answers as students really write them."""

import numpy as np
import pytest
import real_answers as real
import right_answers as right
import wrong_answers as wrong

import svmforms as sf
from svmforms import grading

#: One seed for `make slow`, and the rest for `make fairness`.
SEEDS = [
    pytest.param(seed, marks=pytest.mark.fairness if seed else pytest.mark.slow)
    for seed in range(20)
]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("answer", real.REAL, ids=lambda answer: answer[1].__name__)
def test_each_gets_its_verdict(answer, seed):
    name, function, score, mistakes, options = answer
    report = grading.check(function, getattr(sf, name), seed, **options)
    assert (report.score, report.mistakes) == (score, mistakes), report


def test_a_report_says_what_is_right_and_what_was_read_as_what():
    report = grading.check(real.a_wild_intercept_with_a_fancy_name, sf.svc_dual)
    assert "Its α is right." in report.evidence
    assert report.evidence[-1] == "The grader read alpha as α, and bias_opt as β₀."
    primal = grading.check(real.a_primal_with_every_support_vectors_intercept, sf.soft_margin)
    assert "Its β is right." in primal.evidence


@pytest.mark.slow
def test_a_tolerance_admits_an_early_stop_and_no_other_problem():
    def patient(X, y, C):
        return real.descent(X, y, C, 1000)

    report = grading.check(patient, sf.soft_margin)
    assert report.mistakes == ["not-converged"]
    assert "At its best, the gap is" in report.evidence[1]
    assert grading.check(patient, sf.soft_margin, tolerance=0.05).passed
    doubled = grading.check(
        lambda *given: wrong.primal("soft_margin", "missing-half", False, *given),
        sf.soft_margin,
        tolerance=0.5,
    )
    assert (doubled.score, doubled.mistakes) == (0.4, ["missing-half"])


@pytest.mark.slow
def test_a_descent_on_another_problem_is_not_said_to_have_stopped_early():
    report = grading.check(lambda *given: real.descent(*given, 4000, ridge=2), sf.soft_margin)
    assert (report.score, report.mistakes) == (0.4, ["missing-half"])


def test_the_rubric_can_be_reweighted():
    def score(**rubric):
        return grading.check(real.an_intercept_that_was_never_set, sf.svc_dual, rubric=rubric).score

    assert score(answers=0, feasible=1, optimal=3, near=1 / 3) == 0.5
    assert score(near=0) == 0.4
    with pytest.raises(sf.InputError, match="optimal = 0"):
        score(optimal=0)


def test_a_forgotten_return_and_an_error_give_their_cause():
    def forgetful(X, y, C):
        right.an_unsolved_problem(X, y, C).solve()

    def careless(X, y, C):
        return np.ones(3) @ X

    assert "Does it end with return?" in grading.check(forgetful, sf.soft_margin).evidence[-1]
    (evidence,) = grading.check(careless, sf.soft_margin).evidence
    assert f"line {careless.__code__.co_firstlineno + 1}, in careless" in evidence


def test_the_case_that_is_shown_has_its_boundary_among_the_points():
    def without_bound(X, y, L):
        return wrong.primal("slack_budget", "negative-slack", True, X, y, L)

    report = grading.check(without_bound, sf.slack_budget)
    case = report._shown.case
    assert report.mistakes == ["negative-slack"]
    assert "no intercept" not in repr(report)
    assert 0.1 < np.mean(case.f(case.optimum, case.X) > 0) < 0.9
