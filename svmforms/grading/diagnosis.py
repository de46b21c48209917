"""Name the mistake in a wrong answer, by finding the wrong problem that it solves."""

from __future__ import annotations

import numpy as np

from svmforms.grading.attempts import INTERCEPT, Attempt
from svmforms.grading.problems import Problem
from svmforms.grading.variants import wrong_problems

#: Answers this close, relatively, solve one problem: solvers repeat themselves to about 1e-8.
UNCHANGED = 1e-7
#: A mistake that fits this many cases does not do so by chance, even if it misses one more.
ENOUGH_CASES = 3


def diagnose(attempts: list[Attempt]) -> list[str]:
    """Return the mistakes that explain the answers, with the best match first."""
    if any(each.not_finite for each in attempts) or all(
        each.answer.status == "nothing" for each in attempts
    ):
        return ["not-finite"]
    if all(attempt.faults.size <= 1 for attempt in attempts):
        return _of_the_intercept(attempts)

    first = attempts[0]
    flips: dict[tuple[str, ...], float | None] = {(): 1.0}
    if not (first.assignment.is_dual and first.assignment.classify):
        flips[("flipped-sign",)] = -1.0
    if not first.assignment.is_dual:
        flips[("flipped-intercept",)] = None

    matches = []
    by_case = [[((), each.right), *wrong_problems(each.assignment, each.case)] for each in attempts]
    for variants in zip(*by_case, strict=True):
        names, problems = variants[0][0], [problem for _, problem in variants]
        matches += _matches(attempts, names, problems, flips)
        if matches and not names:  # The right problem, but for a sign. Nothing explains it better.
            break
    # A near match, or one that needs a flip, is named only where nothing fits better.
    matches.sort(key=lambda match: match[:3])
    mistakes = [name for match in matches if match[:2] == matches[0][:2] for name in match[3]]

    if ignores(attempts, "data"):
        mistakes.append("data-ignored")
    elif not first.is_flat and any(ignores(attempts, name) for name in first.case.arguments):
        # A mistake that drops a bound ignores the parameter as a side effect.
        explained = any(misses == 0 for misses, *_ in matches)
        mistakes.insert(len(mistakes) if explained else 0, "parameter-ignored")
    empty = [each.answer.status in ("empty", "nothing") for each in attempts]
    if all(empty) or (any(empty) and not mistakes):  # The problem may just be unsolved.
        mistakes.append("not-finite")
    return list(dict.fromkeys(mistakes))


def ignores(attempts: list[Attempt], what: str) -> bool:
    """Say whether the answer stayed the same when only this changed: a parameter, or "data"."""
    first = attempts[0].answer.arrays
    for attempt in attempts:
        other = attempt.answer.arrays
        if (
            attempt.case.changed == what
            and first
            and [len(v) for _, v in first] == [len(v) for _, v in other]
        ):
            pairs = zip(first, other, strict=True)
            return all(np.allclose(a, b, rtol=UNCHANGED, atol=0) for (_, a), (_, b) in pairs)
    return False


def _matches(
    attempts: list[Attempt],
    names: tuple[str, ...],
    problems: list[Problem],
    flips: dict[tuple[str, ...], float | None],
) -> list[tuple[int, int, float, tuple[str, ...]]]:
    """Return (misses, flips, misfit, names) for each flip under which this variant fits."""
    # One case may miss, since a wrong problem can be too ill-conditioned to solve twice alike.
    failures = sum(not each.passed for each in attempts)
    allowed = 1 if len(attempts) > ENOUGH_CASES and failures >= ENOUGH_CASES else 0
    misfits: dict[tuple[str, ...], list[float]] = {
        flipped: [] for flipped in flips if names or flipped
    }
    for attempt, problem in zip(attempts, problems, strict=True):
        optimum = problem.solve() if names else attempt.optimum
        for flipped in list(misfits):
            flip = flips[flipped] or np.r_[-1, np.ones(len(attempt.optimum) - 1)]
            misfits[flipped].append(attempt.misfit(problem, optimum, flip))
            if sum(not misfit <= 1 for misfit in misfits[flipped]) > allowed:
                del misfits[flipped]
        if not misfits:
            return []
    # An n × n expression in the student's problem tells broadcasting from its look-alikes.
    broadcasts = "broadcast-labels" in names
    doubt = 0.0 if broadcasts == attempts[0].answer.has_square else 1.0
    return [
        (
            sum(not m <= 1 for m in fits),
            len(flipped),
            round(doubt + np.mean([m for m in fits if m <= 1]), 3),
            names + flipped,
        )
        for flipped, fits in misfits.items()
    ]


def _of_the_intercept(attempts: list[Attempt]) -> list[str]:
    """Explain a wrong intercept that came with the right α."""
    if not all(attempt.intercepts for attempt in attempts):
        return []
    if not all(np.isfinite(attempt.intercepts).any() for attempt in attempts):
        return ["not-finite"]
    if all(any(each.is_optimal_intercept(-b) for b in each.intercepts) for each in attempts):
        return ["flipped-intercept"]
    return ["intercept-from-bound-vectors"] if all(map(_uses_bound_vectors, attempts)) else []


def _uses_bound_vectors(attempt: Attempt) -> bool:
    """Say whether the intercept is what all the support vectors give, or what any one does."""
    fit, case = attempt.case.optimum, attempt.case
    edge = np.sign(fit.alpha) * case.arguments.get("epsilon", 0)
    implied = (case.y - edge - fit.f(case.X) + fit.beta0)[fit.support]
    guesses = np.r_[implied, implied.mean(), np.median(implied)]
    return bool(np.abs(np.subtract.outer(attempt.intercepts, guesses)).min() <= INTERCEPT)
