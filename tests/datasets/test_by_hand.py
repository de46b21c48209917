"""The problems for pencil and paper have one tidy optimum."""

from fractions import Fraction

import numpy as np
import pytest

import svmforms as sf


def assert_tidy(n, seed, separable):
    X, y = sf.datasets.by_hand(n, seed, separable)
    assert len(np.unique(X, axis=0)) == n
    assert np.isin(X, range(13)).all()
    fit = (sf.hard_margin(X, y) if separable else sf.soft_margin(X, y, C=1)).solve()
    for number in fit.beta0, *fit.beta, *fit.alpha, *fit.slack:
        assert float(Fraction(number).limit_denominator(25)) == pytest.approx(number, abs=1e-9)
    on_margin = fit.overshoot == 0
    assert np.linalg.matrix_rank(np.c_[np.ones(n), X][on_margin]) == on_margin.sum()
    assert fit.alpha[on_margin].all()
    assert np.ptp(fit.beta0_interval) == 0
    if not separable:
        with pytest.raises(sf.NotSeparableError):
            sf.hard_margin(X, y).solve()


@pytest.mark.parametrize("separable", [True, False])
def test_the_solver_finds_one_tidy_optimum(separable):
    assert_tidy(6, 0, separable)


@pytest.mark.slow
def test_it_does_so_at_every_size():
    for n in 2, 3, 4, 5, 7, 12, 25, 40:
        assert_tidy(n, n, True)
        assert_tidy(max(n, 4), n, False)


def test_a_seed_always_gives_the_same_points():
    X, y = sf.datasets.by_hand(5, seed=1, separable=False)
    assert np.c_[X, y].tolist() == [[1, 3, -1], [0, 2, 1], [1, 4, 1], [3, 4, -1], [1, 0, 1]]


@pytest.mark.parametrize("settings", [{"n": 1}, {"n": 41}, {"n": 3, "separable": False}])
def test_a_size_that_cannot_be_had_is_refused(settings):
    with pytest.raises(sf.InputError, match="n = "):
        sf.datasets.by_hand(**settings)
