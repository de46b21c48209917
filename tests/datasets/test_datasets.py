"""The data that ship with the package."""

import numpy as np
import pytest
from sklearn.datasets import load_wine

import svmforms as sf


def test_wine_is_the_uci_data():
    X, y = sf.datasets.wine()
    assert np.array_equal(y - 1, load_wine().target)
    np.testing.assert_allclose(X, load_wine().data, atol=1e-5)


@pytest.mark.parametrize(
    "choice", [{"classes": [1, 4]}, {"features": ["proline"]}, {"features": []}]
)
def test_an_unknown_choice_lists_the_real_ones(choice):
    with pytest.raises(sf.InputError, match="Choose from"):
        sf.datasets.wine(**choice)


@pytest.mark.parametrize(
    "name", ["separable", "overlapping", "one_outlier", "rings", "xor", "noisy_curve"]
)
def test_the_seed_decides_the_data(name):
    first, again, other = (getattr(sf.datasets, name)(31, seed=seed)[0] for seed in (1, 1, 2))
    assert len(first) == 31
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("seed", range(10))
def test_the_generators_are_what_their_names_say(seed):
    X, y = sf.datasets.one_outlier(seed=seed)
    assert sf.hard_margin(X, y).solve().margin < sf.hard_margin(X[:-1], y[:-1]).solve().margin / 2
    for generate in sf.datasets.overlapping, sf.datasets.rings, sf.datasets.xor:
        with pytest.raises(sf.NotSeparableError):
            sf.hard_margin(*generate(seed=seed)).solve()
