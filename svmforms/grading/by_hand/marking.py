"""Mark each part of an answer by hand against all the optima, and name the slip in a wrong one."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from svmforms.builder.formulation import Formulation
from svmforms.builder.optima import Optima, optima_of
from svmforms.errors import InputError
from svmforms.grading.by_hand.parts import HOW_TO_WRITE, LETTERS, Point, read_part
from svmforms.grading.by_hand.text import Numbers, joined
from svmforms.grading.report import ITEMS, Report
from svmforms.inputs.arrays import Mask, Vector
from svmforms.inputs.losses import require_name

PARTS = ("line", "beta0", "beta", "margin", "support", "alpha", "slack")

#: An answer that is exact may still differ from the solver's by this share.
SOLVER_ERROR = 1e-6
#: A line that comes nearer to a point than this share of the margin is visibly out of place.
NEAR_ENOUGH = 0.95

HINTS = {
    "width-for-margin": "The margin reaches from the line to one edge of the band.",
    "norm-for-margin": "A longer β makes the band narrower. How does the margin depend on ‖β‖?",
    "not-the-widest": "Can you turn or shift your line away from its nearest points?",
    "does-not-separate": "Put each point into your equation, and look at the signs.",
    "wrong-intercept": "Which points lie exactly on the margin, and what is y f(x) there?",
    "flipped-intercept": "β₀ is the constant in f. If f = w·x − b, that is −b.",
    "flipped-sign": "Which class should f be positive on?",
    "wrong-scale": "What must y f(x) be on the margin? That fixes the scale.",
    "missing-support-vector": "Would the answer stay the same with only the points that you name?",
    "extra-support-vector": "What does complementary slackness say of a point outside the margin?",
    "negative-alpha": "What sign must the multiplier of an inequality have?",
    "missing-equality": "The intercept leaves a condition on α. Which?",
    "missing-upper-bound": "Where does the cost of slack enter the dual?",
    "too-few-figures": "Give a fraction or a surd, or keep three figures.",
    "unreadable": "Write each part as numbers, and a line as an equation.",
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
    unreadable: tuple[str, ...] = ()  # the parts that could not be read

    @property
    def score(self) -> float:
        """The share of the parts that are right."""
        return round(sum(self.parts.values()) / len(self.parts), 9)

    @property
    def hint(self) -> str:
        """Where to look. Empty if it passed."""
        if self.mistakes[:1] == ["unreadable"]:
            return " ".join(HOW_TO_WRITE[part] for part in self.unreadable)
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
    **others: Any,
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
        The constant in f and its coefficients, on the problem's own scale. Under f = w·x − b,
        `beta0` is −b.
    margin : optional
        The distance from the line to either edge of the band.
    support : sequence or str, optional
        The support vectors in any order, by their numbers from 1 or by their coordinates. A point
        on the margin may be left out if some optimal α does without it.
    alpha, slack : sequence, dict or str, optional
        A number for each point, or a dict from a point's number to its value if that is not 0.
        α may be that of the fit, or the problem's own multipliers, or either times y.
    **others
        Refused. The parts keep these names, whatever letters the problem has.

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
    if others:
        raise InputError(
            f"{', '.join(others)}: there is no such part. Whatever the problem's letters, give "
            f"f's coefficients as beta and its constant as beta0. The parts: {', '.join(PARTS)}."
        )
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
    unreadable = tuple(part for part, each in faults.items() if "unreadable" in each)
    return PartsReport(form.name, earned, mistakes, evidence, parts=parts, unreadable=unreadable)


class _Marker:
    """A method for each part, which returns its faults. None of them gives the answer away."""

    def __init__(self, optima: Optima, answers: Mapping[str, object]) -> None:
        self.optima, self.fit, self.answers = optima, optima.fit, answers
        self.X, self.y = np.asarray(self.fit.data.X), self.fit.data.y
        # Is the optimum simply the widest band between the classes?
        self.is_widest = self.fit.equivalents is not None and not self.fit.slack.any()
        # A problem with f = w·x − b has its own name for −β₀.
        self.subtracted = ""
        for name, value in self.fit.variables.items():
            is_intercept = re.fullmatch(LETTERS["beta0"], name) and np.size(value) == 1
            if is_intercept and value * self.fit.beta0 < 0:
                self.subtracted = name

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
            answer, judge = self._read(part), getattr(self, part)
            faults = judge(answer)
        except InputError as error:
            return {"unreadable": str(error)}
        if faults and part != "support" and not judge(answer.to_two_figures()):
            return {"too-few-figures": "A decimal in it has fewer than three figures."}
        return faults

    def line(self, line: Numbers) -> Faults:
        if not line.values[1:].any():
            return {"": "It is no line, since it has no x in it."}
        for sign in 1, -1:
            # Far from the origin, three figures can miss the whole band.
            is_clear = self._clearance(sign * line.values) > 0
            if is_clear and self.optima.planes.meets(*line.box(sign), any_scale=True):
                return {}
        if self.is_widest:
            return self._as_a_separator(line.values)
        slope = Numbers(line.values[1:], line.leeway[1:])
        if any(self.optima.slopes.meets(*slope.box(sign), any_scale=True) for sign in (1, -1)):
            return {"wrong-intercept": "It has the right direction, and is in the wrong place."}
        return WRONG

    def beta(self, beta: Numbers) -> Faults:
        slopes = self.optima.slopes
        if any(slopes.meets(*beta.box(1 / scale)) for scale in self.optima.f_scales):
            return {}
        if slopes.meets(*beta.box(-1)):
            return {"flipped-sign": "It points the wrong way."}
        if slopes.meets(*beta.box(), any_scale=True):
            return {"wrong-scale": "It has the right direction, and the wrong length."}
        return WRONG

    def beta0(self, beta0: Numbers) -> Faults:
        planes = self.optima.planes
        low, high = np.outer([-np.inf, np.inf], np.ones(len(planes.known)))
        if "beta" in self.answers and not self.faults_in("beta"):  # The two must go together.
            low[1:], high[1:] = self._read("beta").box()
        for sign, faults in (1, {}), (-1, {"flipped-intercept": "It has the wrong sign."}):
            low[:1], high[:1] = beta0.box(sign)
            if any(planes.meets(low / scale, high / scale) for scale in self.optima.f_scales):
                return faults
        if self.is_widest and "beta" in self.answers:
            with suppress(InputError):  # If β cannot be read, its own part says so.
                line = joined([beta0, self._read("beta")])
                if not any(planes.meets(*line.box(sign), any_scale=True) for sign in (1, -1)):
                    return self._as_a_separator(line.values)
        return WRONG

    def margin(self, margin: Numbers) -> Faults:
        (low,), (high,) = margin.box()
        low, high = low * (1 - SOLVER_ERROR), high * (1 + SOLVER_ERROR)
        if self.optima.has_margin(low, high):
            return {}
        if self.optima.has_margin(low / 2, high / 2):
            return {"width-for-margin": "It is the width of the whole band."}
        return {"norm-for-margin": "It is ‖β‖."} if low <= self.fit.length <= high else WRONG

    def support(self, points: list[Point]) -> Faults:
        is_named = np.zeros(len(self.y), bool)
        for point in points:
            is_named |= self._rows(point)
        faults = {}
        if not self.optima.alphas.meets(np.zeros(len(self.y)), np.where(is_named, np.inf, 0)):
            faults["missing-support-vector"] = "It leaves out a point that the optimum rests on."
        if (is_named & (self.fit.overshoot < 0)).any():
            faults["extra-support-vector"] = "It names a point that is outside the margin."
        return faults

    def alpha(self, alpha: Numbers) -> Faults:
        optima = self.optima
        if (alpha.values < 0).any() and (alpha.values * self.y >= 0).all():
            alpha = Numbers(alpha.values * self.y, alpha.leeway)
        boxes = [alpha.box(1 / scale) for scale in optima.alpha_scales]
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

    def slack(self, slack: Numbers) -> Faults:
        return {} if self.optima.has_slack(*slack.box()) else WRONG

    def _read(self, part: str) -> Any:
        """Return the points of a support, or all the numbers of another part, in order."""
        (n, p), features = self.X.shape, self.fit.data.names
        answer = read_part(part, self.answers[part], features, self.subtracted)
        if not isinstance(answer, Numbers):
            return answer if part == "support" else self._for_each_point(answer, part == "alpha")
        if part in ("alpha", "slack"):
            return _counted(answer, n, "the points need")
        if part == "line":
            line = _counted(answer, p + 1, "β₀ and β have")
            clearance = max(self._clearance(sign * line.values) for sign in (1, -1))
            return line if clearance >= NEAR_ENOUGH * self.fit.margin else line.to_all_figures()
        return _counted(answer, p, "β has") if part == "beta" else answer

    def _sides(self, line: Vector) -> Vector:
        """Return each point's distance from a line, which is positive on its own class's side."""
        line = line / (np.abs(line).max() or 1)
        return self.y * (line[0] + self.X @ line[1:]) / np.hypot.reduce(line[1:], initial=1e-200)

    def _clearance(self, line: Vector) -> float:
        """Return the least such distance among the points that have no slack at the optimum."""
        return float(self._sides(line)[self.fit.slack == 0].min(initial=np.inf))

    def _as_a_separator(self, line: Vector) -> Faults:
        nearest = max(self._sides(line).min(), self._sides(-line).min())
        if nearest <= SOLVER_ERROR * self.fit.margin:
            return {"does-not-separate": "It does not have one class on each side."}
        return {
            "not-the-widest": f"It separates the classes with a margin of {nearest:.3g}, "
            "and another line has a wider one."
        }

    def _rows(self, point: Point) -> Mask:
        """Find a point by its number, or its copies by their coordinates, or all the points."""
        (number, place), n = point, len(self.y)
        if number is not None and number not in range(1, n + 1):
            raise InputError(f"There is no point {number:g}. They run from 1 to {n}.")
        is_named = np.ones(n, bool) if number is None else np.arange(1, n + 1) == number
        if place is None:
            return is_named
        rows = np.asarray(self.fit.data.features.values)
        distance = np.abs(rows - _counted(place, rows.shape[1], "a point has").values)
        is_named &= (distance <= place.leeway + SOLVER_ERROR * np.abs(rows)).all(axis=1)
        if not is_named.any():
            who = "No point is" if number is None else f"Point {number:g} is not"
            raise InputError(f"{who} at ({', '.join(f'{each:g}' for each in place.values)}).")
        total = np.where(is_named, distance.sum(axis=1), np.inf)
        return total == total.min()

    def _for_each_point(self, named: list[Any], is_total: bool) -> Numbers:
        """Fill in the zeros. Copies of a point have the same slack, and share a total of α."""
        numbers, is_given = Numbers(*np.zeros((2, len(self.y)))), np.zeros(len(self.y), bool)
        for point, (value, leeway) in named:
            rows = self._rows(point)
            if is_given[rows].any():
                raise InputError(f"It names point {(is_given & rows).argmax() + 1} twice.")
            are_copies = point.place is not None
            if are_copies and len(set(self.y[rows])) > 1:
                raise InputError("Points of both classes are in one place. Use their numbers.")
            costs = self.optima.costs[rows]
            weights = costs if 0 < costs.sum() < np.inf else np.ones(len(costs))
            share = weights / weights.sum() if is_total and are_copies else 1
            numbers.values[rows], numbers.leeway[rows] = share * value, share * leeway
            is_given |= rows
        return numbers


def _counted(numbers: Numbers, count: int, owner: str) -> Numbers:
    if len(numbers.values) != count:
        raise InputError(f"It has {len(numbers.values)} number(s), and {owner} {count}.")
    return numbers
