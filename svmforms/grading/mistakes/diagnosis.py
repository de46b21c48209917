"""Name the mistake in a wrong answer. Where the evidence does not single one out, name none."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from svmforms.grading.judging import merit
from svmforms.grading.judging.attempts import INTERCEPT, Attempt
from svmforms.grading.judging.faults import faults_of
from svmforms.grading.judging.readings import ABSENT
from svmforms.grading.mistakes import matching
from svmforms.grading.mistakes.matching import Match, Matcher
from svmforms.grading.questions.cases import DUAL, PLANE, Point
from svmforms.grading.submitted import answers
from svmforms.inputs.arrays import Vector
from svmforms.inputs.targets import CLASSIFIER, REGRESSOR

#: Answers this close, relatively, solve one problem: solvers repeat themselves to about 1e-8.
UNCHANGED = 1e-7
#: Intercepts this close, beside their size and a margin of 1, are the same. The second is for a
#: descent's.
SAME_INTERCEPT, ROUGH_INTERCEPT = 0.03, 0.07
#: A factor on a parameter that is nearer to 1 than this could have many causes, and gets no name.
SLIGHT_FACTOR = 1.25
#: A descent whose gap is this many times smaller in a near miss is not on its way to the optimum.
#: At the second, it is on its way to that near miss.
BETTER, MUCH_BETTER = 3, 6


class Diagnosis(NamedTuple):
    """What explains a wrong answer."""

    names: list[str]
    sentences: tuple[str, ...] = ()
    has_merit: bool = False  # whether it is the answer to a problem that is like the right one
    is_near: bool = False  # whether its only fault is its intercept, or that it stopped early


def diagnose(attempts: list[Attempt]) -> Diagnosis:
    """Return the mistakes that explain the answers, with the best match first."""
    failed = [each for each in attempts if not each.passed]
    if all(each.answer.status == "nothing" or each.not_finite for each in attempts):
        return Diagnosis(["not-finite"])
    if all(each.has_right_slope for each in attempts):
        right = "Its α is right." if attempts[0].case.shape == DUAL else "Its β is right."
        if any(answers.BROKEN_MODEL in each.answer.clues for each in failed) or all(
            not each.side_fault.is_in_the_intercept and each.faults.size <= 1 for each in failed
        ):
            return Diagnosis([], (right,), has_merit=True)
        return Diagnosis(mistakes_in_the_intercept(failed), (right,), True, is_near=True)
    if _ignores(attempts, "data"):
        return _unless_a_near_miss_fits(attempts, Diagnosis(["data-ignored"]))

    ignored = [name for name in attempts[0].case.arguments if _ignores(attempts, name)]
    if ignored and not attempts[0].is_flat:
        sentence = f"Its answer stays the same when {ignored[0]} changes."
        return _unless_a_near_miss_fits(attempts, Diagnosis(["parameter-ignored"], (sentence,)))
    found = _by_near_misses(attempts) if attempts[0].trial.posed else None
    names, sentences, has_merit, is_near = found or Diagnosis([])
    if not names and any(answers.THEN_RAISED in each.answer.clues for each in attempts):
        names = ["raised"]
    elif not names and any(
        each.not_finite or each.answer.status in ("empty", "nothing") for each in attempts
    ):
        names = ["not-finite"]
    return Diagnosis(names, sentences, has_merit, is_near)


def exact_mistake(attempts: list[Attempt]) -> Diagnosis | None:
    """Return the listed mistake that gives just these answers, if there is one."""
    failed = [each for each in attempts if not each.passed]
    if not failed or attempts[0].trial.posed is None:
        return None
    if all(each.has_right_slope for each in attempts):
        found = diagnose(attempts)
        return None if found.names in ([], ["wrong-intercept"]) else found
    exact = [each for each in Matcher(attempts).singles if each.is_exact]
    return _named(exact, attempts) if exact else None


def _ignores(attempts: list[Attempt], what: str) -> bool:
    """Say whether the answer stayed the same when only this changed: a parameter, or "data"."""
    first = attempts[0]
    others = [each for each in attempts if each.case.changed == what]
    if not others or first.best is None or (what == "data" and first.is_flat and _solves(first)):
        return False
    # A solver that fails hands back its start, whatever it was given.
    has_moved = first.is_flat and not all(each.is_flat for each in attempts)
    if has_moved or answers.GAVE_UP in first.answer.clues:
        return False
    before = np.abs(first.point.slope / first.best.factor)
    return all(
        any(np.allclose(before, np.abs(r.point.slope), UNCHANGED, 0) for r in each.readings)
        for each in others
    )


def _solves(attempt: Attempt) -> bool:
    return answers.SOLVED in attempt.answer.clues


def _unless_a_near_miss_fits(attempts: list[Attempt], ignoring: Diagnosis) -> Diagnosis:
    """An answer may stay the same for another reason, as when a bound is dropped."""
    can_compare = attempts[0].trial.posed is not None and not attempts[0].is_flat
    singles = Matcher(attempts).singles if can_compare else []
    if exact := [each for each in singles if each.is_exact and not each.misses]:
        return _named(exact, attempts)
    return ignoring


def _clues_on_every_case(attempts: list[Attempt]) -> frozenset[str]:
    return frozenset.intersection(*(each.answer.clues for each in attempts))


def _by_near_misses(attempts: list[Attempt]) -> Diagnosis | None:
    clues = _clues_on_every_case(attempts)
    if answers.BROADCAST in clues:
        return Diagnosis(["broadcast-labels"])
    matcher = Matcher(attempts)
    if all(each.best is None or each.is_flat for each in attempts):
        return _with_nothing_to_compare(matcher, clues)
    exact = [each for each in matcher.singles if each.is_exact]
    if any(not each.misses for each in exact):
        return _named(exact, attempts)
    is_a_descent = merit.may_stop_early(attempts) and all(each.best for each in attempts)
    if not exact and is_a_descent and (found := _of_a_descent(matcher, attempts)) is not None:
        # Many slips in a descent weaken the penalty much as the loss of its square does.
        return Diagnosis([], has_merit=True) if "unsquared-norm" in found.names else found
    if pairs := matcher.pairs():
        return _named(exact + pairs, attempts)
    if attempts[0].best and (scaled := matcher.scaled_parameter()):
        name, factor = scaled
        mistake, name = ("kernel-width", "gamma") if name == "kernel" else ("wrong-weight", name)
        names = [] if 1 / SLIGHT_FACTOR < factor < SLIGHT_FACTOR else [mistake]
        return Diagnosis(
            names, (f"It is the optimum for {factor:.3g} times the given {name}.",), True
        )
    return _named(exact, attempts) if exact else None


def _of_a_descent(matcher: Matcher, attempts: list[Attempt]) -> Diagnosis | None:
    """Say which problem a method that iterates is heading for, if the answers show that."""
    is_slow = merit.is_on_its_way(attempts)
    rough = [each for each in matcher.singles if _is_rough_match(each)]
    rough = [each for each in rough if not (is_slow and _may_only_be_slow(each))]
    most = max((each.gain for each in rough), default=0.0)
    if most >= matching.MUCH_NEARER:  # Near misses with one optimum differ by a solver's error.
        return _named([each for each in rough if each.gain >= 0.99 * most], attempts)
    posed = attempts[0].trial.problem
    rivals = [
        (gain, edit)
        for gain, edit in matcher.by_gaps()
        if not _may_only_be_slow(next(matcher.compared((edit,), reach=np.inf)))
    ]
    is_unexplained = all(edit.part == "intercept" for each in rough for edit in each.edits)
    # Stopping early acts like a stronger penalty, so a short β needs more evidence against it.
    enough = MUCH_BETTER if merit.falls_short(attempts) else BETTER
    if not is_unexplained or (rivals and rivals[0][0] >= enough):
        best = rivals[0][0] if rivals else 0.0
        names = [edit.described(posed)[0] for gain, edit in rivals if gain > best / 2]
        is_clear = best >= MUCH_BETTER and set(names) <= {names[0], "wrong-weight"}
        return Diagnosis(names[:1], has_merit=True) if is_clear and names[0] else None
    if is_slow:
        gap = min(abs(each.faults.excess / (each.case.objective or 1.0)) for each in attempts)
        sentence = f"It stops short of the optimum. At its best, the gap is {gap:.2%}."
        return Diagnosis(["not-converged"], (sentence,), True, is_near=True)
    if attempts[0].case.shape == PLANE and merit.is_on_its_way(attempts, sign=-1):
        return Diagnosis(["flipped-intercept", "not-converged"], (), True)
    return None


def _may_only_be_slow(match: Match) -> bool:
    """A descent is slowest to find the intercept, so a sound one looks as if it were penalised."""
    if not any(edit.part == "intercept" for edit in match.edits):
        return False
    own, best = _intercepts(match)
    return not np.abs(own - best).sum() <= ROUGH_INTERCEPT * np.abs(best).sum()


def _is_rough_match(match: Match) -> bool:
    is_within_reach = all(each.distance <= matching.ROUGH_LEEWAY for each in match.comparisons)
    is_telling = any(each.is_telling for each in match.comparisons)
    return is_within_reach and is_telling and match.gain >= matching.NEARER


def _with_nothing_to_compare(matcher: Matcher, clues: frozenset[str]) -> Diagnosis | None:
    """Many mistakes leave no solution, or β = 0. Name one only on a further sign of it."""
    for edit in matcher.edits:
        if edit.clue in clues and any(not each.misses for each in matcher.compared((edit,))):
            return Diagnosis([edit.name])
    case = matcher.attempts[0].case
    is_flat = all(each.is_flat for each in matcher.attempts)
    if is_flat and answers.ZERO_WILL_DO in clues and (case.shape, case.kind) == (PLANE, CLASSIFIER):
        return Diagnosis(["zero-margin"])
    return None


def _named(matches: list[Match], attempts: list[Attempt]) -> Diagnosis:
    """Name the best of these matches, and any of another name that fits as well."""
    posed = attempts[0].trial.problem
    best = min(each.rank for each in matches)
    matches = [each for each in matches if each.rank == best]
    clues = _clues_on_every_case(attempts)
    with_a_sign = [each for each in matches if any(edit.clue in clues for edit in each.edits)]
    tied = [
        (match, [edit.described(posed) for edit in match.edits]) for match in with_a_sign or matches
    ]
    # To double one of two terms is to halve the other, so the general name comes last.
    match, described = min(tied, key=lambda pair: [n for n, _ in pair[1]].count("wrong-weight"))
    names = [name for name, _ in described]
    sentences = tuple(sentence for _, sentence in described if sentence)
    if "no-intercept" in names and _has_an_intercept(match, attempts):
        names[names.index("no-intercept")] = "missing-equality"
        sentences += ("Its β is that of a problem with no intercept, and its β₀ was added later.",)
    names += ["flipped-sign"] if match.sign < 0 else []
    if (flip := _sign_of_the_intercept(match)) and flip != 1:
        names.append("flipped-intercept")
    if len(match.edits) == 1:
        general = ("wrong-weight", described[0][0])
        names += [name for _, words in tied for name, _ in words if name not in general]
    return Diagnosis([name for name in dict.fromkeys(names) if name], sentences, True)


def _intercepts(match: Match) -> tuple[np.ndarray, np.ndarray]:
    pairs = [
        (each.answer.intercept[0], each.optimum.intercept[0])
        for each in match.comparisons
        if each.is_telling and each.answer and each.optimum
        if each.answer.intercept is not None and each.optimum.intercept is not None
    ]
    own, best = np.reshape(pairs, (-1, 2)).T
    return own, best


def _has_an_intercept(match: Match, attempts: list[Attempt]) -> bool:
    is_given = all(each.best and each.best.intercept_from != ABSENT for each in attempts)
    return is_given and bool(np.any(np.abs(_intercepts(match)[0]) > SAME_INTERCEPT))


def _sign_of_the_intercept(match: Match) -> int | None:
    """Return 1 if the answer has the near miss's intercept, and −1 if it has minus that."""
    own, best = _intercepts(match)
    for sign in 1, -1:
        are_same = np.isclose(own, sign * best, SAME_INTERCEPT, SAME_INTERCEPT)
        if are_same.sum() > len(own) / 2:
            return sign
    return None


# Name how an intercept went wrong, where the slope is right.

#: A recipe is worked out from the answer's own β, so it gives the answer's β₀ this nearly.
BY_RECIPE = 2e-3


def mistakes_in_the_intercept(failed: list[Attempt]) -> list[str]:
    """Return the name of the recipe that gives these intercepts, or else the general one."""
    failed = [each for each in failed if each.point.intercept is not None]
    if not failed:
        return ["wrong-intercept"]
    if not all(np.isfinite(each.beta0).all() for each in failed):
        return ["wrong-intercept", "not-finite"]
    if sum(map(_is_flipped, failed)) > len(failed) / 2:  # A solver may be loose on the others.
        return ["flipped-intercept"]
    case = failed[0].case
    if case.shape in (PLANE, DUAL) and case.kind in (CLASSIFIER, REGRESSOR) and case.intercept_sign:
        recipes: dict[str, Callable[[Attempt], Vector]] = {
            "intercept-from-all-points": _from_all_points,
            "intercept-from-bound-vectors": _from_bound_vectors,
        }
        for name, recipe in recipes.items():
            errors = [np.abs(recipe(a) - a.beta0).min(initial=np.inf) for a in failed]
            # On a case or two, a solver's noise may pass the student's test for a support vector.
            if sum(error <= BY_RECIPE * case.level for error in errors) > len(failed) / 2:
                return [name]
    return ["wrong-intercept"]


def _is_flipped(attempt: Attempt) -> bool:
    case, turned = attempt.case, -attempt.beta0
    if case.shape == DUAL:
        return bool(abs(turned[0] - case.intercept) <= case.room + 2 * INTERCEPT)
    point = Point(attempt.point.slope, turned)
    return (
        bool(case.intercept_sign) and faults_of(point, attempt.trial, attempt.tolerance).size <= 1
    )


def _implied(attempt: Attempt) -> Vector:
    """Return the intercept that would put each point on its margin, or on the tube's centre."""
    case = attempt.case
    level = case.level if case.kind == CLASSIFIER else 1.0
    return level * case.y - case.without_intercept(attempt.point.slope, case.X)


def _from_all_points(attempt: Attempt) -> Vector:
    implied = _implied(attempt)
    return np.array([implied.mean(), np.median(implied)])


def _from_bound_vectors(attempt: Attempt) -> Vector:
    """Return what all the support vectors give, and what the first, the last or a largest does."""
    case, posed = attempt.trial
    alpha = vars(posed.fit).get("alpha") if posed else None
    alpha = case.optimum.slope if case.shape == DUAL else alpha
    if alpha is None or np.isnan(alpha).any() or not alpha.any():
        return np.zeros(0)
    guesses: list[float] = []
    for epsilon in {case.arguments.get("epsilon", 0.0), 0.0}:
        implied = _implied(attempt) - np.sign(alpha) * epsilon
        support, largest = implied[alpha != 0], implied[np.abs(alpha) == np.abs(alpha).max()]
        guesses += [support.mean(), np.median(support), support[0], support[-1]]
        guesses += list(largest) if case.shape == DUAL else []
    return np.array(guesses)
