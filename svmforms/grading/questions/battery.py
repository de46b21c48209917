"""The cases of one question: fair to every right answer, and telling on a wrong one.

The first case is repeated with each parameter changed, and then with other data, to show what an
answer ignores. The rest have more features, and in the last no classes overlap.
"""

from __future__ import annotations

import itertools
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from svmforms import kernels
from svmforms.errors import InputError
from svmforms.formulations.hard_margin import hard_margin
from svmforms.grading.questions import cases as shapes
from svmforms.grading.questions.assignment import (
    WITH_BOUND,
    WITH_HALF,
    WITH_TOTAL,
    Assignment,
    equivalent_values,
)
from svmforms.grading.questions.cases import DUAL, PLANE, VARIABLES, Case, Point
from svmforms.grading.questions.posed import Posed
from svmforms.grading.questions.samples import Recipe, draw_data, draw_values
from svmforms.inputs.arrays import Matrix, Vector
from svmforms.inputs.targets import CLASSIFIER, DETECTOR, MULTICLASSIFIER
from svmforms.reading.form import Role
from svmforms.solving.backend import FASTEST, Backend

#: Points in a case. A dual has a variable for each, and its Gram matrix is often built by a loop.
PRIMAL_ROWS, DUAL_ROWS = 50, 30
#: With fewer points than this for each feature, the classes would be apart by chance.
ROWS_PER_FEATURE = 6
#: Draws for each case, in each of three stages: it must be telling, then only fair, and then it
#: need only have an answer. The built-in problems seldom need ten.
DRAWS = 40
#: A question that has taken this many solves has few cases that suit, so it gets shorter stages.
MANY_SOLVES, FEW_DRAWS = 150, 6

#: With features beyond this, solvers at their defaults may miss the optimum by too much.
LARGEST_FEATURE = 100
UNSCALED = (
    f"The question's data have features above {LARGEST_FEATURE}, on which right answers with the "
    "usual solvers may lose marks. Standardise them, as with standardize = true in data."
)


class Trial(NamedTuple):
    """A case, with the problem that it poses. A public case comes without."""

    case: Case
    posed: Posed | None

    @property
    def problem(self) -> Posed:
        """The problem, where the case is known not to be a public one."""
        assert self.posed is not None
        return self.posed


class NoCase(InputError):
    """The problem has no answer on these data."""


def example_of(assignment: Assignment, mode: str | None = None) -> Trial:
    """Return one case, to see what the question is like."""
    drawer = Drawer(assignment, mode or assignment.modes[0], np.random.default_rng(0))
    try:
        return drawer.probe[0]
    except NoCase:
        if assignment.data is None:
            raise
        return drawer.on_the_instructors_data()


@dataclass
class Drawer:
    """Draws data and parameters until they suit."""

    assignment: Assignment
    mode: str
    rng: np.random.Generator
    solves: int = 0

    def trials(self) -> list[Trial]:
        """Return the cases of one question, with any on the instructor's data last."""
        if self.assignment.data is None:
            return self.simulated()
        try:
            trials = self.simulated()
        except NoCase:  # The builder may be for the instructor's columns alone.
            trials = []
        return [*trials, self.on_the_instructors_data()]

    @cached_property
    def probe(self) -> tuple[Trial, bool]:
        """Any one case, and whether the classes had to be apart."""
        cause = None
        for majority, hard in itertools.product((1, 0), (False, False, False, True)):
            recipe = self._recipe(PRIMAL_ROWS, hard)._replace(majority=majority)
            X, y = draw_data(recipe, self.rng)
            if not hard and recipe.kind in (CLASSIFIER, MULTICLASSIFIER):
                X[0] = X[y == y[y != y[0]][0]].mean(axis=0)  # They must not be apart by chance.
            values = self.values(len(y), 0)
            try:
                trial = self.solved(X, y, values)
                if not hard and {"kernel", "gamma"} & values.keys():
                    self._require_a_bound(X, y, values)
            except NoCase as error:
                cause = cause or error
            else:
                _require_that_conventions_apply(self.assignment, trial)
                return trial, hard
        raise NoCase(
            f"{self.assignment.formulation} has no answer on the grader's data: {cause} Choose "
            "other parameters, or give the question data of your own."
        )

    def simulated(self) -> list[Trial]:
        """Return all the cases on made-up data."""
        (example, hard), kind = self.probe, self.assignment.kind
        is_dual = example.case.shape in (shapes.DUAL, shapes.EXPANSION)
        base = self._recipe(DUAL_ROWS if is_dual else PRIMAL_ROWS, hard)
        n, features = base.n, self.assignment.features
        values: dict[str, Any] = {}

        def first(recipe: Recipe) -> list[Trial]:
            values.update(self.values(n, 0))
            trial = self._drawn(recipe, values)
            X, y = trial.case.X, trial.case.y
            others = [self.solved(X, y, values | new, name) for name, new in self._changes(n)]
            return [trial, *others]

        def other(recipe: Recipe) -> list[Trial]:
            is_alike = recipe._replace(majority=base.majority) == base
            given = values if recipe.n == n else self.values(recipe.n, 2 if recipe.apart else 0)
            return [self._drawn(recipe, given, "data" if is_alike else None)]

        trials = self._best_of(first, base._replace(majority=-1), is_first=True)
        if not trials:
            raise NoCase(f"{self.assignment.formulation} seldom has an answer. Change parameters.")
        if example.case.shape == shapes.DUAL and kind != DETECTOR:
            trials += self._mirrored(trials[0].case, values)
        # Some mistakes part ways only with more features, or in other units. For a hard margin
        # those are small, which a soft margin with an ordinary C gives up on.
        # A descent crawls where the classes are apart, so a question that allows one has none such.
        apart = hard or not self.assignment.tolerance
        recipes = [base, base._replace(n=n - 7, p=features or 4, apart=apart)]
        if hard or not is_dual:
            recipes.insert(1, base._replace(p=features or 5, unit=SMALL_UNIT if hard else 2.0))
        trials += [trial for each in recipes for trial in self._best_of(other, each)]
        if kind != DETECTOR and all(map(_allows_a_positive_intercept, trials)):
            trials += self._mirrored(trials[0].case, values)
        return trials

    def on_the_instructors_data(self) -> Trial:
        """Return the case on the instructor's data."""
        assert self.assignment.data is not None
        X, y = self.assignment.data
        try:
            trial = self.solved(X, y, self.values(len(X), 0))
        except NoCase as error:
            raise InputError(f"On the question's data: {error}") from None
        _require_that_conventions_apply(self.assignment, trial)
        if np.abs(trial.case.X).max() > LARGEST_FEATURE:
            warnings.warn(UNSCALED, stacklevel=1)
        return trial

    def values(self, n: int, which: int) -> dict[str, Any]:
        """Return the instructor's values, or else the usual ones: the first, second or last."""
        assignment = self.assignment
        names = assignment.parameters(self.mode)
        drawn = draw_values(names, assignment.kind, n, which, self.rng)
        is_lasso = "lasso" in (assignment.formulation[6:], assignment.fixed.get("penalty"))
        r = drawn.get("l1_ratio", float(is_lasso))
        drawn = equivalent_values(drawn, assignment.departures, n, r)
        drawn |= {name: value for name, value in assignment.fixed.items() if name in names}
        given = {
            name: each[-1 if which == 2 else min(which, len(each) - 1)]
            for name, each in assignment.choices.items()
        }
        return {name: (drawn | given)[name] for name in names}

    def solved(self, X: Any, y: Any, values: dict[str, Any], changed: str | None = None) -> Trial:
        """Solve the problem on these data."""
        assignment, ours = self.assignment, self.assignment.for_the_builder(self.mode, values)
        self.solves += 1
        if assignment.kind == CLASSIFIER and _is_whole(y):
            y = y.astype(int)  # so that a picture's legend says y = -1, and not y = -1.0
        try:
            formulation = assignment.formulate(X, y, ours)
            fit = formulation.solve_quietly(Backend(method=FASTEST))
        except Exception as error:  # An instructor's builder may refuse these data in any way.
            raise NoCase(f"{str(error).rstrip('.')}.") from error
        if not fit.certificate.ok:
            raise NoCase(f"Its answer is not certified, as {fit.certificate.reason}.")
        posed = Posed(formulation, fit)
        if fit.is_flat or not posed.optimum.slope.any():
            raise NoCase("Its optimum is β = 0, which any answer could find.")
        return Trial(_case_of(assignment, posed, values, changed), posed)

    def _recipe(self, rows: int, hard: bool) -> Recipe:
        p = self.assignment.features or 2
        return Recipe(self.assignment.kind, max(rows, ROWS_PER_FEATURE * p), p, hard=hard)

    def _changes(self, n: int) -> Iterator[tuple[str, dict[str, Any]]]:
        """Yield each further value of each parameter."""
        for name, value in self.values(n, 1).items():
            if name not in self.assignment.fixed:
                for each in self.assignment.choices.get(name, [None, value])[1:]:
                    yield name, {name: each}

    def _drawn(self, recipe: Recipe, values: dict[str, Any], changed: str | None = None) -> Trial:
        X, y = draw_data(recipe, self.rng)
        if recipe.hard and recipe.kind == CLASSIFIER:
            X = cleared(X, y)
        return self.solved(X, y, values, changed)

    def _mirrored(self, case: Case, values: dict[str, Any]) -> list[Trial]:
        """Turn y round, and so the intercept. That also tells it from a dual's other numbers."""
        try:
            return [self.solved(case.X, -case.y, values, "sign")]
        except NoCase:
            return []

    def _best_of(
        self, draw: Callable[[Recipe], list[Trial]], recipe: Recipe, is_first: bool = False
    ) -> list[Trial]:
        """Draw until the cases suit, and ask less of them as the draws run out."""
        stage = DRAWS if self.solves < MANY_SOLVES else FEW_DRAWS
        for turn in range(2 * stage + DRAWS):
            is_strict, is_last = is_first and turn < stage, turn >= 2 * stage
            try:  # Even classes allow a wider range of ν.
                trials = draw(recipe._replace(majority=0) if is_last and turn % 2 else recipe)
            except NoCase:
                continue
            first, *others = trials
            moved = [differ(first.case, each.case) for each in others]
            shows_mistakes = not is_first or (all(moved) and is_telling(first.case, first.problem))
            if is_last or (
                (shows_mistakes or not is_strict)
                and all(is_fair(t.case, t.problem) for t in trials)
            ):
                # A parameter that leaves the optimum alone may be ignored with no blame.
                return [first] + [
                    each if has_moved else Trial(replace(each.case, changed=None), each.posed)
                    for each, has_moved in zip(others, moved, strict=True)
                ]
        return []

    def _require_a_bound(self, X: Matrix, y: Vector, values: dict[str, Any]) -> None:
        """Raise if a flat f has no answer. A radial kernel parts any points, but with huge α."""
        linear = replace(self, mode="function")
        rest = {name: value for name, value in values.items() if name != "gamma"}
        linear.solved(X, y, rest | {"kernel": kernels.linear()})


def _is_whole(y: Any) -> bool:
    return isinstance(y, np.ndarray) and y.dtype.kind == "f" and bool(np.all(y % 1 == 0))


def _case_of(
    assignment: Assignment, posed: Posed, values: dict[str, Any], changed: str | None
) -> Case:
    fit, form, optimum = posed.fit, posed.form, posed.optimum
    known: dict[str, Any] = {"intercept_sign": form.intercept_sign}
    if posed.shape == shapes.DUAL:
        optimum = Point(optimum.slope, np.array([fit.beta0]))
        known["intercept_sign"] *= -1 if assignment["intercept"] == "minus" else 1
        known["stretch"] = float(np.abs(fit.alpha).sum() / np.abs(optimum.slope).sum())
    if posed.shape == shapes.VARIABLES:
        known = {"sizes": tuple(each.size for each in form.answer_variables)}
    elif posed.shape != shapes.PLANES and "beta0_interval" in vars(fit):
        low, high = fit.beta0_interval
        known["room"] = (high - low) / 2
    if posed.shape in (PLANE, shapes.PLANES, shapes.EXPANSION):
        constant = posed.point_of([0 * each for each in fit.variables.values()])
        known["constant"] = (
            [np.asarray(e).tolist() for e in constant] if np.any(np.r_[constant]) else ()
        )

    if assignment["scale"] == "any" or (posed.form.is_geometric and posed.form.has_free_level):
        scale = shapes.ANY
    elif posed.form.is_geometric:
        scale = shapes.OR_UNIT
    else:
        scale = shapes.OR_USUAL if posed.form.has_free_level else shapes.OWN
    X, y = posed.formulation.X, posed.formulation.y
    case = Case(
        X, y, dict(values), changed, assignment.kind, posed.shape, optimum, fit.objective,
        level=posed.level, scale=scale, alpha=str(assignment["alpha"]),
        zero_one=assignment["labels"] == "zero-one", **known,
    )  # fmt: skip
    # Where the answer is just the variables, the restricted problem may have many optima.
    is_restricted = assignment.returns == "problem" and posed.shape != VARIABLES
    restricted = posed.restricted() if is_restricted else None
    least = shapes.LEAST_LENGTH * case.length(optimum.slope)
    is_telling = restricted is not None and case.length(restricted) > least
    return replace(case, restricted=restricted) if is_telling else case


def _require_that_conventions_apply(assignment: Assignment, trial: Trial) -> None:
    case, posed, name = trial.case, trial.problem, assignment.formulation
    is_ours, is_dual = assignment.original.is_built_in, case.shape == shapes.DUAL
    has_ridge = assignment.fixed.get("penalty") != "lasso"
    applies = {
        "half": is_ours and name in WITH_HALF + WITH_BOUND and has_ridge,
        "loss": is_ours and name in WITH_TOTAL + WITH_BOUND,
        "intercept": (is_ours or is_dual) and case.intercept_sign and case.kind != DETECTOR,
        "scale": not is_dual and (posed.form.is_geometric or posed.form.has_free_level),
        "alpha": is_dual and case.kind == CLASSIFIER,
        "labels": case.kind == CLASSIFIER,
    }
    for convention in assignment.departures:
        if not applies[convention]:
            is_written = not is_ours and convention in ("half", "loss", "intercept")
            advice = "Write it in the builder instead." if is_written else "Leave it out."
            raise InputError(f"conventions: {convention} does not apply to {name}. {advice}")
    if assignment.kernel and not (is_dual or "kernel" in assignment.original.parameter_names):
        raise InputError(f"kernel does not apply to {name}. Leave it out.")


# Whether a case is one on which a right answer is sure to pass, and a wrong one to show.

#: Under a budget, an f that varies by fewer margins than this is lost in a solver's tolerance.
LEAST_SPREAD = 0.15
#: Between these shares of the largest α, any usual threshold finds an α to be off its bounds.
CLEAR_OF_ZERO, CLEAR_OF_BOUND = 0.02, 0.9
#: With ‖β‖ or |β₀| below these, on a margin of 1, a mistake in it would hardly move f.
LEAST_SLOPE, LEAST_INTERCEPT = 0.2, 0.5
#: A changed parameter must move f by this share of its spread: four times what the grader allows.
LEAST_CHANGE = 0.04

#: In these units a hard margin's largest α is over 10, and still small enough for `CLEARANCE`.
SMALL_UNIT = 0.1
#: An interior-point solver leaves each α that should be 0 at about its own tolerance, divided by
#: the point's distance from the margin. This many margins away, that is below the usual 1e-5.
CLEARANCE = 1.0


def cleared(X: Matrix, y: Vector) -> Matrix:
    """Move each point that is no support vector well away from the hard margin, which stays put."""
    fit = hard_margin(X, y).solve_quietly(Backend(method=FASTEST))
    away = np.where(fit.alpha == 0, CLEARANCE * y, 0.0)
    return X + np.outer(away, fit.beta / (fit.beta @ fit.beta))


def _allows_a_positive_intercept(trial: Trial) -> bool:
    """Say whether a primal with the further constraint β₀ ≥ 0 would pass this case."""
    case = trial.case
    if case.shape != PLANE or not case.intercept_sign:
        return False
    return trial.problem.fit.beta0 > -LEAST_INTERCEPT * case.level


def is_fair(case: Case, posed: Posed) -> bool:
    """Say whether a right answer can be expected to find this optimum.

    Many find β₀ from an α that lies clearly between its bounds. A budget near the top of its
    range leaves a β so small that a solver's default tolerance swallows it.
    """
    if not _has_corners(posed):
        return True
    fit = posed.fit
    if Role.BUDGET in posed.form.roles and np.std(fit.f(case.X)) < LEAST_SPREAD * case.level:
        return False
    share = np.abs(fit.alpha[fit.overshoot == 0]) / np.abs(fit.alpha).max()
    is_bounded = fit.slack.any()
    if not len(share) or share.min() <= CLEAR_OF_ZERO:
        return False
    return bool(share.min() < CLEAR_OF_BOUND or not is_bounded)


def is_telling(case: Case, posed: Posed) -> bool:
    """Say whether a mistake in the slope, the intercept or the objective would show."""
    fit = posed.fit
    if case.shape not in (PLANE, DUAL) or not hasattr(fit, "beta") or case.kind == DETECTOR:
        return True
    has_margin = vars(fit).get("level") != 0
    if has_margin and np.linalg.norm(fit.beta) < LEAST_SLOPE * case.level:
        return False
    if case.intercept_sign and abs(fit.beta0) < LEAST_INTERCEPT * case.level:
        return False
    if not (_has_corners(posed) or Role.MARGIN in posed.form.roles):
        return True
    # With a point on the margin for each unknown, they alone fix f, whatever the objective is.
    unknowns = np.count_nonzero(fit.beta) + abs(case.intercept_sign) + posed.form.has_free_level
    return "overshoot" not in vars(fit) or bool(np.sum(fit.overshoot == 0) < unknowns)


def differ(first: Case, other: Case) -> bool:
    """Say whether two cases on the same rows have clearly different answers."""
    if first.shape == VARIABLES:
        u, v = other.optimum.slope, first.optimum.slope
        return len(u) != len(v) or first.distance(u, v) > LEAST_CHANGE
    f, g = (each.f(each.optimum, each.X) / each.level for each in (first, other))
    return bool(np.sqrt(np.mean((f - g) ** 2)) > LEAST_CHANGE * np.std(f))


def _has_corners(posed: Posed) -> bool:
    """Say whether it is hinges under a ridge, so that the free α give the intercept."""
    form, fit = posed.form, posed.fit
    if "overshoot" not in vars(fit) or np.isnan(fit.alpha).any():
        return False
    has_a_ridge = posed.shape == shapes.DUAL or (posed.is_unique and fit.overshoot.any())
    return bool(form.has_only_hinges and has_a_ridge)
