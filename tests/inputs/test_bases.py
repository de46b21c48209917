"""Basis expansions."""

import numpy as np
import pandas as pd
import pytest
from bank import DATA, B
from numpy.testing import assert_allclose

import svmforms as sf


def test_the_natural_spline_has_the_columns_of_rs_ns():
    X, _ = sf.datasets.wine(features=["Proline", "Alcohol"])
    assert_allclose(
        sf.bases.natural_spline(4)(X), pd.read_csv(DATA / "wine_ns_basis.csv"), atol=1e-13
    )


@pytest.mark.parametrize("df", [1, 2, 6])
def test_a_spline_keeps_its_training_knots_and_is_straight_beyond_them(df):
    X, y = sf.datasets.noisy_curve()
    fit = sf.svr(
        X, y, epsilon=0.1, lam=0.01, basis=sf.bases.natural_spline(df), standardize=True
    ).solve()
    assert len(fit.beta) == df
    assert_allclose(fit.predict(X[:3]), fit.predict(X)[:3])
    for beyond in X.max() + np.arange(4), X.min() - np.arange(4):
        assert_allclose(np.diff(fit.predict(beyond), 2), 0, atol=1e-12)


def test_a_feature_with_few_values_gets_few_spline_columns():
    X, _ = sf.datasets.boston(["chas", "lstat"])
    assert sf.bases.natural_spline(4)(X.assign(flat=3)).shape == (506, 1 + 4 + 1)


def test_a_basis_is_applied_before_standardising_and_names_its_columns():
    X, y = sf.datasets.wine([1, 2], ["Proline", "Alcohol"])
    a, b = X.to_numpy().T
    by_hand = np.column_stack([a, b, a * a, a * b, b * b])
    fit = sf.soft_margin(X, y, C=1, basis=sf.bases.polynomial(2), standardize=True).solve()
    flat = sf.soft_margin(by_hand, y, C=1, standardize=True).solve()
    assert_allclose(fit.decision_function(X), flat.decision_function(by_hand), atol=1e-12)
    assert {"beta[Proline^2]", "beta[Proline*Alcohol]"} <= set(sf.compare(fit).table)


def test_any_function_is_a_basis():
    X, y = sf.datasets.xor()
    fit = sf.hard_margin(X, y, basis=lambda X: X[:, 0] * X[:, 1]).solve()
    assert fit.predict([[2, 2], [2, -2]]).tolist() == [1, -1]


@pytest.mark.parametrize(
    ("basis", "message"),
    [
        (lambda X: X - X.mean(axis=0), "when other rows change"),
        (lambda X: [X[:, 0], X[:, 1] ** 2], "2 rows for 4 points"),
        (lambda X: X * np.nan, "missing value"),
        ("polynomial", "sf.bases.polynomial"),
        (sf.bases.polynomial, "sf.bases.polynomial"),
    ],
)
def test_a_bad_basis_is_explained(basis, message):
    with pytest.raises(sf.InputError, match=message):
        sf.hard_margin(*B, basis=basis)


def test_a_huge_expansion_is_refused():
    with pytest.raises(sf.TooLargeError, match="kernel"):
        sf.bases.polynomial(10)(np.ones((2, 50)))
