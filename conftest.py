"""Set-up shared by the tests, the docstrings' examples and the manual's."""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Threads only slow problems this small.

import cvxpy as cp
import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pytest
from hypothesis import settings

import svmforms as sf
from svmforms import grading

matplotlib.use("Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    """Ignore a warning that comes and goes by chance, from inside cvxpy 1.8."""
    if cp.__version__.startswith("1.8."):  # It finds a sum's shape by adding up np.empty.
        ignored = "ignore:(invalid value|overflow) encountered in reduce:RuntimeWarning"
        config.addinivalue_line("filterwarnings", ignored)


@pytest.fixture(autouse=True)
def _examples(doctest_namespace):
    doctest_namespace.update(sf=sf, cp=cp, np=np, grading=grading)
    yield
    plt.close("all")
