"""On seeded problems, the exact answer gets full marks, and an answer that is off gets none."""

import numpy as np
import pytest

import svmforms as sf
from svmforms.grading import check_answer

pytestmark = pytest.mark.fairness
SEEDS = [pytest.param(seed, marks=[pytest.mark.slow] * (seed < 28)) for seed in range(200)]


@pytest.mark.parametrize("seed", SEEDS)
def test_the_exact_answer_passes_however_it_is_written_and_a_wrong_one_does_not(seed):
    rng, is_hard = np.random.default_rng(seed), seed % 2 == 0
    X, y = sf.datasets.by_hand(4 + seed % 7, seed, separable=is_hard)
    form = sf.hard_margin(X, y) if is_hard else sf.soft_margin(X, y, C=1)
    exact = form.solve().exact()
    support = rng.permutation(exact.support)
    right = {part: getattr(exact, part) for part in ("beta0", "beta", "margin", "alpha", "slack")}
    right["line"] = [-3 * each / 7 for each in (exact.beta0, *exact.beta)]
    as_text = {part: str(each) for part, each in right.items()} | {"line": f"{exact.f} = 0"}
    numbers = {part: np.array(each, dtype=float).ravel() for part, each in right.items()}
    rounded = {part: [f"{x:#.3g}" for x in each] for part, each in numbers.items()}
    for answers, named in (right, support + 1), (as_text, X[support]), (rounded, str(support + 1)):
        report = check_answer(form, **answers, support=named)
        assert report.passed, report

    for part, each in numbers.items():  # One entry is off, by a twentieth of the largest.
        off = np.abs(each).max() / 20 or 0.05
        can_be_off = (
            np.flatnonzero(each) if np.count_nonzero(each) > 1 else np.flatnonzero(each == 0)
        )
        each[rng.choice(can_be_off if part == "line" else len(each))] += off
    report = check_answer(form, **numbers, support=support[1:] + 1)
    assert report.score == 0, report
    assert "missing-support-vector" in report.mistakes
