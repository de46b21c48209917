"""Time a 200-point solve against the same problem written by hand in cvxpy.

Run it with ``make bench``. Both sides start from the arrays and use Clarabel. Ours also checks
the input, polishes and certifies.
"""

import statistics
import time

import cvxpy as cp
import numpy as np

import svmforms as sf

REPEATS = 60


def median_times(*jobs):
    """Take the jobs in turn, so that a busy moment slows all alike."""
    times = [[] for _ in jobs]
    for _ in range(REPEATS):
        for job, record in zip(jobs, times, strict=True):
            start = time.perf_counter()
            job()
            record.append(time.perf_counter() - start)
    return [statistics.median(record) for record in times]


def report(builder, data, **parameters):
    X, y = data[0], data[1].astype(float)
    by_hand = builder.__wrapped__  # the bare function, which is plain cvxpy
    peer, ours = median_times(
        lambda: by_hand(X, y, **parameters).solve(solver=cp.CLARABEL),
        lambda: builder(X, y, **parameters).solve(),
    )
    times = f"{1e3 * peer:10.1f} {1e3 * ours:11.1f} {ours / peer:6.2f}"
    print(f"{builder.__name__:<18} {X.shape[1]:>2} {times}")


def widened(data, p):
    X, y = data
    return np.column_stack([X, np.random.default_rng(1).normal(size=(len(y), p - X.shape[1]))]), y


if __name__ == "__main__":
    print(f"{'formulation':<18} {'p':>2} {'cvxpy, ms':>10} {'ours, ms':>11} {'ratio':>6}")
    for p in (2, 13):
        apart = widened(sf.datasets.separable(200), p)
        mixed = widened(sf.datasets.overlapping(200), p)
        L = sf.soft_margin(*mixed, C=0.1).solve().equivalents.L + 1
        report(sf.max_margin, apart)
        report(sf.hard_margin, apart)
        report(sf.max_margin_budget, mixed, L=L)
        report(sf.slack_budget, mixed, L=L)
        report(sf.soft_margin, mixed, C=1)
        report(sf.hinge_ridge, mixed, lam=1)
        report(sf.hinge_lasso, mixed, lam=1)
        report(sf.hinge_elastic_net, mixed, lam=1, l1_ratio=0.5)
        report(sf.svr, widened(sf.datasets.noisy_curve(200), p), epsilon=0.1, lam=1)
