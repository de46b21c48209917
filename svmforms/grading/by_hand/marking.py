"""Mark each part of an answer by hand against all the optima, and name the slip in a wrong one."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from svmforms.builder.formulation import Formulation
from svmforms.builder.optima import Optima, optima_of
from svmforms.errors import InputError
from svmforms.grading.by_hand.text import Numbers, items_of, read_line, read_numbers, read_one
from svmforms.grading.report import ITEMS, Report
from svmforms.inputs.arrays import Mask, Vector
from svmforms.inputs.losses import require_name

PARTS = ("line", "beta0", "beta", "margin", "support", "alpha", "slack")

#: An answer that is exact may still differ from the solver's by this share.
SOLVER_ERROR = 1e-6

HINTS = {
    "width-for-margin": "The margin reaches from the line to one edge of the band.",
    "norm-for-margin": "A longer β makes the band narrower. How does the margin depend on ‖β‖?",
    "not-the-widest": "Can you turn or shift your line away from its nearest points?",
    "does-not-separate": "Put each point into your equation, and look at the signs.",
    "wrong-intercept": "Which points lie exactly on the margin, and what is y f(x) there?",
    "flipped-intercept": "Is the intercept added or subtracted?",
    "flipped-sign": "Which class should f be positive on?",
    "wrong-scale": "What must y f(x) be on the margin? That fixes the scale.",
    "missing-support-vector": "Would the answer stay the same with only the points that you name?",
    "extra-support-vector": "What does complementary slackness say of a point outside the margin?",
    "negative-alpha": "What sign must the multiplier of an inequality have?",
    "missing-equality": "The intercept leaves a condition on α. Which?",
    "missing-upper-bound": "Where does the cost of slack enter the dual?",
    "unreadable": 'Write a number as 0.354 or "sqrt(2)/4", and a line as "x2 = x1 - 1/2".',
    "not-attempted": "Give an answer to every part.",
}
UNLISTED = "Put your answer into each KKT condition in turn, and keep three figures."

#: What is wrong with one part: each mistake's name, or "" if it has none, with a sentence.
Faults = dict[str, str]
WRONG: Faults = {"": ""}


@dataclass(frozen=True, repr=False)
class PartsReport(Report):
    """A `Report` on an answer by hand. `parts` says which were right, and each counts the same."""

    parts: dict[str, bool] = field(default_factory=dict)

    @property
    def score(self) -> float:
        """The share of the parts that are right."""
        return round(sum(self.parts.values()) / len(self.parts), 9)

    @property
    def hint(self) -> str:
        """Where to look. Empty if it passed."""
        return "" if self.passed else HINTS[self.mistakes[0]] if self.mistakes else UNLISTED


def check_answer(
    form: Formulation,
    *,
    line: Any = None,
    beta0: Any = None,
    beta: Any = None,
    margin: Any = None,
    support: Any = None,
    alpha: Any = None,
    slack: Any = None,
) -> PartsReport:
    """Mark an answer that was worked out by hand. Give any of its parts.

    Where there are many optima, any of them is right. A number may be text, with ``/``, ``^``,
    ``sqrt`` and ``√``, or a decimal to three figures. Text is parsed, and never run.

    Parameters
    ----------
    form : Formulation
        A problem of two classes: a hard margin, or a penalty plus hinges, or the dual of one.
    line : sequence or str, optional
        (β₀, β₁, …) at any scale, or an equation such as ``"x2 = x1 - 1/2"``.
    beta0, beta : optional
        The intercept and the coefficients, on the problem's own scale.
    margin : optional
        The distance from the line to either edge of the band.
    support : sequence or str, optional
        The support vectors in any order, by their numbers from 1 or by their coordinates. A point
        on the margin may be left out if some optimal α does without it.
    alpha, slack : sequence, dict or str, optional
        A number for each point, or a dict from a point's number to its value if that is not 0.
        α may be that of the fit, or the problem's own multipliers, or either times y.

    Returns
    -------
    Report
        Its ``parts`` say which were right, and its ``score`` is their share.

    Examples
    --------
    >>> form = sf.hard_margin([[0, 0], [2, 2], [3, 4]], [-1, 1, 1])
    >>> grading.check_answer(form, line="x2 = 2 - x1", margin="√2", support=[2, 1]).passed
    True
    >>> report = grading.check_answer(form, line=[-2, 1, 1], margin=2.83)
    >>> report.parts, report.score, report.mistakes
    ({'line': True, 'margin': False}, 0.5, ['width-for-margin'])
    """
    answers = zip(PARTS, (line, beta0, beta, margin, support, alpha, slack), strict=True)
    return mark(form, {part: given for part, given in answers if given is not None})


def mark(form: Formulation, answers: Mapping[str, object]) -> PartsReport:
    """Mark every part that is named. One that is None or ``...`` has not been attempted."""
    if not isinstance(form, Formulation):
        raise InputError("check_answer needs a formulation first, such as sf.hard_margin(X, y).")
    if not answers:
        raise InputError(f"There is nothing to mark. Give any of: {', '.join(PARTS)}.")
    marker = _Marker(optima_of(form), answers)
    faults = {part: marker.faults_in(part) for part in answers}
    mistakes = list(dict.fromkeys(name for each in faults.values() for name in each if name))
    evidence = [
        " ".join([f"{part}: {'wrong' if each else 'right'}.", *each.values()]).strip()
        for part, each in faults.items()
    ]
    parts = {part: not each for part, each in faults.items()}
    earned = ITEMS if all(parts.values()) else ()
    return PartsReport(form.name, earned, mistakes, evidence, parts=parts)


class _Marker:
    """A method for each part, which returns its faults. None of them gives the answer away."""

    def __init__(self, optima: Optima, answers: Mapping[str, object]) -> None:
        self.optima, self.fit, self.answers = optima, optima.fit, answers
        self.X, self.y = np.asarray(self.fit.data.X), self.fit.data.y
        # Is the optimum simply the widest band between the classes?
        self.is_widest = self.fit.equivalents is not None and not self.fit.slack.any()

    def faults_in(self, part: str) -> Faults:
        require_name("part", part, PARTS)
        if part in ("line", "beta") and not hasattr(self.fit, "beta"):
            raise InputError(f"Under this kernel there is no {part}. Ask for alpha and beta0.")
        if part in ("line", "margin") and self.fit.is_flat:
            raise InputError(f"The optimum is beta = 0, so there is no {part} to ask for.")
        given = self.answers[part]
        if given is None or given is ... or (isinstance(given, str) and not given.strip()):
            return {"not-attempted": "It has no answer."}
        try:
            return getattr(self, part)(given)
        except InputError as error:
            return {"unreadable": str(error)}

    def line(self, given: object) -> Faults:
        line = _counted(read_line(given, self.fit.data.names), self.X.shape[1] + 1, "β₀ and β have")
        if not line.values[1:].any():
            return {"": "It is no line, since it has no x in it."}
        for sign in 1, -1:
            if self.optima.planes.meets(*line.box(sign), any_scale=True):
                # Far from the origin, three figures can miss the whole band.
                is_clear = self._sides(sign * line.values)[self.fit.slack == 0].min(initial=1) > 0
                return {} if is_clear else {"": "It passes through the points. Keep more figures."}
        if self.is_widest:
            return self._as_a_separator(line.values)
        slope = Numbers(line.values[1:], line.leeway[1:])
        if any(self.optima.slopes.meets(*slope.box(sign), any_scale=True) for sign in (1, -1)):
            return {"wrong-intercept": "It has the right direction, and is in the wrong place."}
        return WRONG

    def beta(self, given: object) -> Faults:
        beta, slopes = _counted(read_numbers(given), self.X.shape[1], "β has"), self.optima.slopes
        if slopes.meets(*beta.box()):
            return {}
        if slopes.meets(*beta.box(-1)):
            return {"flipped-sign": "It points the wrong way."}
        if slopes.meets(*beta.box(), any_scale=True):
            return {"wrong-scale": "It has the right direction, and the wrong length."}
        return WRONG

    def beta0(self, given: object) -> Faults:
        beta0, planes = read_one(given), self.optima.planes
        low, high = np.outer([-np.inf, np.inf], np.ones(len(planes.known)))
        if "beta" in self.answers and not self.faults_in("beta"):  # The two must go together.
            low[1:], high[1:] = read_numbers(self.answers["beta"]).box()
        for sign, faults in (1, {}), (-1, {"flipped-intercept": "It has the wrong sign."}):
            low[:1], high[:1] = beta0.box(sign)
            if planes.meets(low, high):
                return faults
        if self.is_widest and "beta" in self.answers:
            with suppress(InputError):  # If β cannot be read, its own part says so.
                beta = _counted(read_numbers(self.answers["beta"]), self.X.shape[1], "β has")
                line = Numbers(*np.hstack([beta0, beta]))
                if not any(planes.meets(*line.box(sign), any_scale=True) for sign in (1, -1)):
                    return self._as_a_separator(line.values)
        return WRONG

    def margin(self, given: object) -> Faults:
        (value,), (leeway,) = read_one(given)
        margin = self.fit.margin

        def equals(number: float) -> bool:
            return bool(abs(value - number) <= leeway + SOLVER_ERROR * number)

        if equals(margin):
            return {}
        if equals(2 * margin):
            return {"width-for-margin": "It is the width of the whole band."}
        return {"norm-for-margin": "It is ‖β‖."} if equals(self.fit.length) else WRONG

    def support(self, given: object) -> Faults:
        is_named = np.zeros(len(self.y), bool)
        for item in items_of(given):
            is_named |= self._points(item)
        faults = {}
        if not self.optima.alphas.meets(np.zeros(len(self.y)), np.where(is_named, np.inf, 0)):
            faults["missing-support-vector"] = "It leaves out a point that the optimum rests on."
        if (is_named & (self.fit.overshoot < 0)).any():
            faults["extra-support-vector"] = "It names a point that is outside the margin."
        return faults

    def alpha(self, given: object) -> Faults:
        optima, alpha = self.optima, self._for_each_point(given)
        if (alpha.values < 0).any() and (alpha.values * self.y >= 0).all():
            alpha = Numbers(alpha.values * self.y, alpha.leeway)
        boxes = [alpha.box(), alpha.box(1 / optima.own_scale)]
        if any(optima.alphas.meets(*box) for box in boxes):
            return {}
        if optima.alphas.meets(*alpha.box(), any_scale=True):
            return {"wrong-scale": "It is a multiple of a right answer."}
        noise = SOLVER_ERROR * np.abs(alpha.values).max()
        faults = {}
        if (alpha.values < -noise).any():
            faults["negative-alpha"] = "It has a negative entry."
        if optima.is_balanced and abs(alpha.values @ self.y) > alpha.leeway.sum() + noise:
            faults["missing-equality"] = f"Σαᵢyᵢ is {alpha.values @ self.y:.3g}, and should be 0."
        if all((low > optima.costs + noise).any() for low, _ in boxes):
            faults["missing-upper-bound"] = "It has an entry above the cost of slack."
        if (alpha.values[self.fit.overshoot < 0] > noise).any():
            faults["extra-support-vector"] = "It is not 0 at a point that is outside the margin."
        return faults or WRONG

    def slack(self, given: object) -> Faults:
        return {} if self.optima.slacks.meets(*self._for_each_point(given).box()) else WRONG

    def _sides(self, line: Vector) -> Vector:
        """Return each point's distance from a line, which is positive on its own class's side."""
        line = line / np.abs(line).max()
        return self.y * (line[0] + self.X @ line[1:]) / np.hypot.reduce(line[1:], initial=1e-200)

    def _as_a_separator(self, line: Vector) -> Faults:
        nearest = max(self._sides(line).min(), self._sides(-line).min())
        if nearest <= SOLVER_ERROR * self.fit.margin:
            return {"does-not-separate": "It does not have one class on each side."}
        return {
            "not-the-widest": f"It separates the classes with a margin of {nearest:.3g}, "
            "and another line has a wider one."
        }

    def _points(self, item: object) -> Mask:
        """Find a point by its number, or every copy of it by its coordinates."""
        place, n = read_numbers(item), len(self.y)
        rows = np.asarray(self.fit.data.features.values)
        is_bracketed = isinstance(item, list | tuple | np.ndarray) or str(item).startswith("(")
        if len(place.values) == 1 and not (is_bracketed and rows.shape[1] == 1):
            if place.values[0] not in range(1, n + 1):
                raise InputError(f"There is no point {place.values[0]:g}. They run from 1 to {n}.")
            return np.arange(1, n + 1) == place.values[0]
        distance = np.abs(rows - _counted(place, rows.shape[1], "a point has").values)
        is_near = (distance <= place.leeway + SOLVER_ERROR * np.abs(rows)).all(axis=1)
        if not is_near.any():
            raise InputError(f"No point is at ({', '.join(f'{each:g}' for each in place.values)}).")
        total = np.where(is_near, distance.sum(axis=1), np.inf)
        return total == total.min()

    def _for_each_point(self, given: object) -> Numbers:
        if not isinstance(given, Mapping):
            return _counted(read_numbers(given), len(self.y), "the points need")
        numbers = Numbers(*np.zeros((2, len(self.y))))
        for point, value in given.items():
            rows = self._points(point)
            numbers.values[rows], numbers.leeway[rows] = read_one(value)
        return numbers


def _counted(numbers: Numbers, count: int, owner: str) -> Numbers:
    if len(numbers.values) != count:
        raise InputError(f"It has {len(numbers.values)} number(s), and {owner} {count}.")
    return numbers
