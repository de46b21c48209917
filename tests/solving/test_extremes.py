"""Extreme units, parameters and data, held to the 150-digit oracle."""

import warnings
from dataclasses import replace

import exact
import extremes
import pytest
from bank import B

import svmforms as sf
from svmforms.solving.hinge import solve as hinge


def test_the_oracle_solves_a_case_worked_by_hand():
    with exact.digits():
        beta0, beta, slack = exact.solve(B[0], B[1].astype(float), cost=exact.ENDLESS)
        assert max(abs(beta0 + 1), *abs(2 * beta - 1), *slack) < 1e-40


def test_the_oracle_catches_a_certified_answer_to_another_problem(monkeypatch):
    honest = hinge.condition
    monkeypatch.setattr(hinge, "condition", lambda p: honest(replace(p, h=p.h * (1 + 1e-5))))
    case = extremes.Extreme("soft_margin", "cvxpy", "", B[0], B[1] * 1.0, False, 1.0, None)
    assert extremes.verdict(case) == "SILENTLY WRONG"


@pytest.mark.parametrize("seed", range(5 * len(extremes.KINDS)))
def test_an_extreme_problem_is_certified_or_rightly_refused(seed):
    case = extremes.draw(seed)
    # Such a cost can leave a kernel's f as a sum of terms so large that rounding spoils it.
    may_warn = "radial" in case.kind and float(case.C) > 1e8
    assert extremes.verdict(case) in (*extremes.GOOD, *["warned"] * may_warn), case.story


@pytest.mark.parametrize(
    "seed", [*range(len(extremes.KINDS)), 110, 384, 414, 548, 661, 680, 881, 1000]
)
def test_an_extreme_edited_problem_is_right_or_warns(seed):
    case = extremes.draw(seed, edited=True)
    assert extremes.verdict(case) in (*extremes.GOOD, "warned"), case.story


@pytest.mark.parametrize(("scale", "C"), [(1e8, 1), (1e8, 1e9), (1e5, 1e10)])
@pytest.mark.parametrize("data", [sf.datasets.separable(12), sf.datasets.overlapping(12)])
def test_an_edit_never_loses_a_faint_penalty_unnoticed(data, scale, C):
    form = sf.soft_margin(scale * data[0], data[1], C=C)
    with warnings.catch_warnings(action="ignore"):
        fit = form.subject_to(lambda v: [v.e <= 1000]).solve()
    assert not fit.certificate.ok or fit.beta == pytest.approx(form.solve().beta, rel=1e-6, abs=0)


def test_one_point_under_both_labels_costs_a_kernel_no_digits():
    X, y, kernel = [0, 0, 1, 2, 3], [-1, 1, 1, -1, 1], sf.kernels.rbf(1)
    mild, huge = (sf.svc_dual(X, y, C=C, kernel=kernel).solve() for C in (1e3, 1e10))
    assert huge.decision_function(X) == pytest.approx(mild.decision_function(X), abs=1e-10)


def test_a_kernel_sum_that_has_lost_its_digits_warns():
    X, y = [0, 1e-6, 1, 2, 3], [-1, 1, 1, -1, 1]
    with pytest.warns(sf.AccuracyWarning, match="the kernel's own f"):
        sf.svc_dual(X, y, C=1e11, kernel=sf.kernels.rbf(1)).solve()
