"""The simulated data follow the distributions that they claim."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import stats

import svmforms as sf


def test_the_shell_is_a_normal_cloud_conditioned_on_its_length():
    X, y = sf.datasets.shell(4000)
    squared_length, law = np.sum(X**2, axis=1), stats.chi2(4)
    within_shell = (law.cdf(squared_length[y > 0]) - law.cdf(9)) / (law.cdf(16) - law.cdf(9))
    assert within_shell.min() >= 0
    assert within_shell.max() <= 1
    assert stats.kstest(within_shell, "uniform").pvalue > 0.01
    assert stats.kstest(squared_length[y < 0], law.cdf).pvalue > 0.01


@pytest.mark.parametrize("n", [2, 3, 200])
def test_noise_features_leave_the_shell_as_it_was(n):
    (plain, y), (noisy, same) = sf.datasets.shell(n), sf.datasets.shell(n, noise_features=6)
    assert noisy.shape == (n, 10)
    assert_array_equal(noisy[:, :4], plain)
    assert_array_equal(y, same)
    assert np.sum(y < 0) == n // 2


def test_another_seed_draws_new_points_from_the_same_clusters():
    def centres(seed):
        return np.unique(np.column_stack(sf.datasets.clusters(noise=0, seed=seed)), axis=0)

    assert_array_equal(centres(0), centres(1))
    assert not np.array_equal(sf.datasets.clusters(seed=0)[0], sf.datasets.clusters(seed=1)[0])


def test_a_negative_number_of_noise_features_is_refused():
    with pytest.raises(sf.InputError, match="noise_features"):
        sf.datasets.shell(noise_features=-1)
