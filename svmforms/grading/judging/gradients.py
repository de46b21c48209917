"""Judge a loss and its gradient, at points that the grader chooses.

At a random point the objective is smooth, and central differences give its gradient. At 0 and at
the optimum it often has a corner. There g is right if f(v) ≥ f(z) + gᵀ(v − z) for every v, so a
solver looks for a v that breaks this, and g is wrong only if one is found.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import cvxpy as cp
import numpy as np

from svmforms.errors import InputError
from svmforms.grading.mistakes.drafts import Draft, Edit
from svmforms.grading.mistakes.edits import edits_of
from svmforms.grading.questions import wording
from svmforms.grading.questions.battery import Trial
from svmforms.grading.questions.cases import is_finite
from svmforms.grading.questions.posed import TINY, Posed
from svmforms.grading.report import ITEMS, Report
from svmforms.grading.submitted.answers import Answer
from svmforms.grading.submitted.unpacking import in_order
from svmforms.inputs.arrays import Vector
from svmforms.reading.rewriting import summands
from svmforms.solving.backend import Backend

#: The relative error that is allowed. Single precision stays well below it.
ALLOWED = 1e-4
#: The step of a central difference, and how far from a corner the search for a v goes.
STEP, REACH = 1e-6, 0.1
#: A point is about this far from the optimum, and is drawn again if a corner is that near to it.
SPREAD, CLEAR = 0.4, 1e-4
MOST_DRAWS, MOST_READINGS = 20, 200


class Evaluation(NamedTuple):
    """An objective's value at a point, and its gradient there, flat."""

    objective: float
    gradient: Vector


def at_points(trials: list[Trial], rng: np.random.Generator) -> list[Trial]:
    """Give each case a random point, and add the corners of the first and the last.

    The cases that differ from the first in one thing share its point, to show what an error
    depends on.
    """
    shared = [trials[0], *(each for each in trials if each.case.changed)]
    groups = [shared, *([each] for each in trials[1:] if not each.case.changed)]
    smooth = [each for group in groups for each in _at_a_smooth_point(group, rng)]
    _require_that_each_term_shows(smooth)
    ends = [trials[0], *trials[1:][-1:]]
    return smooth + [_at(trial, k * _optimum(trial.problem)) for trial in ends for k in (0, 1)]


def own_gradient(problem: cp.Problem, at: Sequence[Any]) -> tuple[Any, ...]:
    """Return the objective at these values, and a subgradient for each variable.

    The multiplier of a constraint that holds a variable in place is minus a subgradient.
    """
    variables, sense = in_order(problem), 1 if isinstance(problem.objective, cp.Minimize) else -1
    held = [variable == value for variable, value in zip(variables, at, strict=True)]
    Backend().run(cp.Problem(problem.objective, held))
    gradients = [-sense * each.dual_value for each in held]
    return _value(problem.objective.expr, variables, _flat(at)), *gradients


def judge_gradients(name: str, trials: list[Trial], answers: list[Answer]) -> Report:
    """Return the report on a function that gave these objectives and gradients."""
    given = []
    for trial, answer in zip(trials, answers, strict=True):
        readings = list(itertools.islice(_readings(answer, trial), MOST_READINGS))
        if not readings:
            sizes = ", ".join(str(len(each.values)) for each in answer.pieces[:8]) or "none"
            fault = answer.message or (
                "Expected the objective and a gradient for each variable, but the sizes of the "
                f"arrays returned are: {sizes}."
            )
            return Report(name, (), [] if answer.status == "ok" else ["not-finite"], [fault])
        given.append(min(readings, key=partial(_misfit, trial)))
        if not is_finite(np.r_[given[-1]]):
            earned = () if trial.case.gradient else ITEMS[:1]
            return Report(
                name, earned, ["not-finite"], [f"{_place(trial)}: It is NaN or infinite."]
            )
    faults = [_fault(*pair) for pair in zip(trials, given, strict=True)]
    if not any(faults):
        return Report(name, ITEMS, [], [])
    if len({each.objective for each in given}) == 1:
        return Report(name, (), [], ["Its objective is the same at every point."])

    smooth = sum(bool(each.case.gradient) for each in trials)
    names, sentences, has_merit = _explained(trials[:smooth], given[:smooth])
    first = next(k for k, fault in enumerate(faults) if fault)
    count = f"It is right at {faults.count('')} of {len(faults)} points."
    evidence = [count, *filter(None, sentences), f"{_place(trials[first])}: {faults[first]}"]
    return Report(name, ITEMS[: 1 + has_merit], names, evidence)


def _readings(answer: Answer, trial: Trial) -> Iterator[Evaluation]:
    """Yield each way to take the arrays as the objective and the gradients, stacked or not."""
    sizes, arrays = [np.size(each) for each in trial.case.at], [p.values for p in answer.pieces]
    for wanted in [1, *sizes], [1, sum(sizes)], [1 + sum(sizes)]:
        choices = [[k for k, each in enumerate(arrays) if len(each) == size] for size in wanted]
        for chosen in itertools.islice(itertools.product(*choices), MOST_READINGS):
            if len(set(chosen)) == len(chosen):
                values = np.concatenate([arrays[k] for k in chosen])
                yield Evaluation(float(values[0]), values[1:])


def _misfit(trial: Trial, given: Evaluation) -> int:
    """Rank a reading. Unless another is right, the one in the order that was asked for counts."""
    return bool(_fault(trial, given)) + (not _agree(given.objective, trial.case.objective))


def _fault(trial: Trial, given: Evaluation) -> str:
    """Say what is wrong at one point, if anything is."""
    case, posed = trial
    if not _agree(given.objective, case.objective):
        return f"Its objective is {given.objective:.6g}, and should be {case.objective:.6g}."
    if case.gradient:
        if _agree(given.gradient, case.gradient):
            return ""
        k = int(np.argmax(np.abs(given.gradient - case.gradient)))
        own, right = given.gradient[k], case.gradient[k]
        return f"{_entry(trial, k)} is {own:.6g}, and should be {right:.6g}."
    if posed is None or _is_a_subgradient(given.gradient, trial):  # A public case cannot tell.
        return ""
    return "Its gradient is no subgradient there."


def _is_a_subgradient(gradient: Vector, trial: Trial) -> bool:
    if not is_finite(gradient):
        return False
    outline, variables, z = trial.problem.outline, _variables(trial.problem), _flat(trial.case.at)
    step = cp.hstack([cp.vec(each, order="C") for each in variables]) - z
    above = outline.sense * (_objective(trial.problem) - trial.case.objective - gradient @ step)
    search = cp.Problem(cp.Minimize(above), [cp.abs(step) <= REACH])
    if Backend().run(search) not in cp.settings.SOLUTION_PRESENT:
        return False  # Only a huge gradient defeats the solver in so small a box.
    size = abs(trial.case.objective) + abs(_objective(trial.problem).value)
    return bool(above.value >= -ALLOWED * size)


# Which term is wrong.


def _explained(trials: list[Trial], given: list[Evaluation]) -> tuple[list[str], list[str], bool]:
    """Return the mistakes, some sentences, and whether it is at least a similar problem's."""
    objectives, gradients = [each.objective for each in given], [each.gradient for each in given]
    is_right = all(map(_agree, objectives, (each.case.objective for each in trials)))
    has_gradient = all(map(_agree, gradients, (each.case.gradient for each in trials)))
    if is_right and has_gradient:
        return ["wrong-gradient"], ["It is wrong only where the objective has a corner."], True
    if trials[0].posed is None:
        return ["wrong-gradient"] * is_right, [], is_right or has_gradient
    if is_right:
        sentence, _ = _term_to_blame(trials, gradients, "gradient")
        return ["wrong-gradient"], ["Its objective is right.", sentence], True

    sentences = ["Its gradient is right." if has_gradient else ""]
    blame, is_a_factor = _term_to_blame(trials, objectives, "value")
    for edit in edits_of(Draft.of(trials[0].problem)):
        if all(map(_agree, objectives, (_edited(each, edit, _value) for each in trials))):
            name, sentence = edit.described(trials[0].problem)
            slopes = (_edited(each, edit, _gradient) for each in trials)
            is_its_own = has_gradient or all(map(_agree, gradients, slopes))
            names = [name] * bool(name) + ["wrong-gradient"] * (not is_its_own)
            sentence = sentence.replace("the optimum", "the objective")
            return names, [*sentences, sentence or blame], True
    return ["wrong-weight"] * is_a_factor, [*sentences, blame], has_gradient or is_a_factor


def _edited(trial: Trial, edit: Edit, measure: Callable[..., Any]) -> Any:
    """Return the value or the gradient of a near miss's objective. NaN if it has none."""
    posed, draft = trial.problem, Draft.of(trial.problem)
    changed = edit.of(draft)
    if changed is None or not changed.terms:
        return np.nan
    objective = _objective(posed) + posed.outline.sense * (changed.objective - draft.objective)
    return measure(objective, _variables(posed), _flat(trial.case.at))


def _term_to_blame(trials: list[Trial], given: list[Any], what: str) -> tuple[str, bool]:
    """Name the term whose value or gradient accounts for the error, and say if it is a factor."""
    measure, shared = _value, sum(bool(each.case.changed) for each in trials) + 1
    right: list[Any] = [each.case.objective for each in trials]
    if what == "gradient":
        measure, right = _gradient, [np.array(each.case.gradient) for each in trials]
    errors = [np.atleast_1d(own - true) for own, true in zip(given, right, strict=True)]
    terms: dict[str, list[Any]] = {}
    for k in range(len(summands(_objective(trials[0].problem)))):
        terms[f"The {what} of the term {wording.of_term(trials[0].problem, k)}"] = [
            np.atleast_1d(measure(_term(posed, k), _variables(posed), _flat(case.at)))
            for case, posed in trials
            if posed is not None
        ]

    for subject, parts in {**terms, f"The whole {what}": list(map(np.atleast_1d, right))}.items():
        own, fitting = np.concatenate(errors) + np.concatenate(parts), []
        for power, words in {0: "", -1: "/n", 1: " × n"}.items():  # n differs from case to case.
            pairs = zip(trials, parts, strict=True)
            column = np.concatenate([len(trial.case.y) ** power * part for trial, part in pairs])
            factor = own @ column / (column @ column or TINY)
            if len(own) > 1 and _agree(np.hstack(given) - own + factor * column, np.hstack(given)):
                fitting.append((abs(np.log(abs(factor) + TINY)), factor, words))
        if fitting:
            _, factor, words = min(fitting)
            if np.abs(own).max() <= ALLOWED * np.abs(np.concatenate(parts)).max():
                return f"{subject} is left out.", True
            times = f"{factor:.3g}{words}".removeprefix("1 × ")
            return f"{subject} is multiplied by {times}.", True

    # Otherwise the error is in a term that changes from case to case just when the error does.
    def changes(parts: list[Vector]) -> list[bool]:
        return [not _agree(right[0] + each - parts[0], right[0]) for each in parts[1:shared]]

    suspects = [subject for subject, parts in terms.items() if changes(parts) == changes(errors)]
    return f"{suspects[0]} is wrong." if len(suspects) == 1 else "", False


# Values and gradients at a point z, which has all the variables in the order they were made.


def _at_a_smooth_point(group: list[Trial], rng: np.random.Generator) -> list[Trial]:
    centre = _optimum(group[0].problem)
    for _ in range(MOST_DRAWS):
        z = centre + SPREAD * rng.normal(size=len(centre))
        places = [(_objective(each.problem), _variables(each.problem), z) for each in group]
        gradients = [_gradient(*each) for each in places]
        wider = (_gradient(*each, CLEAR) for each in places)
        if all(map(partial(_agree, share=ALLOWED / 10), wider, gradients)):
            return [_at(trial, z, g) for trial, g in zip(group, gradients, strict=True)]
    raise InputError("The objective has no gradient at points near its optimum. Leave returns out.")


def _require_that_each_term_shows(trials: list[Trial]) -> None:
    def shows(k: int, trial: Trial) -> bool:
        posed, whole = trial.problem, np.array(trial.case.gradient)
        part = _gradient(_term(posed, k), _variables(posed), _flat(trial.case.at))
        return not part.any() or not _agree(whole - part / 4, whole)

    for k in range(len(summands(_objective(trials[0].problem)))):
        if not any(shows(k, each) for each in trials):
            raise InputError(
                f"The term {wording.of_term(trials[0].problem, k)} is so small that a mistake in "
                "it would pass. Choose parameters that give it more weight."
            )


def _at(trial: Trial, z: Vector, gradient: Sequence[float] | Vector = ()) -> Trial:
    variables = _variables(trial.problem)
    objective = _value(_objective(trial.problem), variables, z)
    at = [np.asarray(each.value).tolist() for each in variables]
    case = replace(trial.case, objective=objective, at=at, gradient=list(map(float, gradient)))
    return Trial(case, trial.posed)


def _value(expression: cp.Expression, variables: list[cp.Variable], z: Vector) -> Any:
    parts = np.split(z, np.cumsum([each.size for each in variables])[:-1])
    for variable, part in zip(variables, parts, strict=True):
        variable.save_value(part.reshape(variable.shape))
    return float(np.sum(np.asarray(expression.value, float)))


def _gradient(
    expression: cp.Expression, variables: list[cp.Variable], z: Vector, step: float = STEP
) -> Any:
    value = partial(_value, expression, variables)
    return np.array([value(z + d) - value(z - d) for d in step * np.eye(len(z))]) / (2 * step)


def _objective(posed: Posed) -> Any:
    return posed.outline.problem.objective.expr


def _term(posed: Posed, position: int) -> cp.Expression:
    return summands(_objective(posed))[position].whole


def _variables(posed: Posed) -> list[cp.Variable]:
    return [posed.outline.variables[k] for k in posed.order]


def _optimum(posed: Posed) -> Vector:
    values = list(posed.fit.variables.values())
    return _flat([values[k] for k in posed.order])


def _flat(values: Sequence[Any]) -> Vector:
    return np.concatenate([np.ravel(each) for each in values])


def _agree(given: Any, right: Any, share: float = ALLOWED) -> bool:
    return bool(np.abs(np.subtract(given, right)).max() <= share * np.abs(right).max() + TINY)


def _entry(trial: Trial, k: int) -> str:
    """Name an entry of the gradient."""
    entries = [(j, at) for j, each in enumerate(trial.case.at) for at in np.ndindex(np.shape(each))]
    j, index = entries[k]
    name = f"variable {j + 1}" if trial.posed is None else _variables(trial.posed)[j].name()
    return f"Its gradient for {name}{list(index) or ''}"


def _place(trial: Trial) -> str:
    case = trial.case
    point = "the optimum" if _flat(case.at).any() else "0"
    return f"{case.setting}, at {'a random point' if case.gradient else point}"
