"""The problems that a builder gives as one parameter varies, and what that parameter does in them.

Its name says nothing, since a builder may use C/n, 1/λ or any other function of it. So the builder
is run at several values, and each problem is read and held to the first, number by number.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import brentq

from svmforms.builder.formulation import Formulation
from svmforms.errors import InputError
from svmforms.inputs.arrays import Mask, Vector
from svmforms.reading.affine import Unreadable
from svmforms.reading.form import Reading
from svmforms.solving.backend import FASTEST
from svmforms.solving.reduction import PrimalReduction, Reduction, reduction_of

#: Two problems have the same number if it differs by this share.
SAME_NUMBER = 1e-12

#: Where in the range a builder is tried. Multiples of the golden ratio fall on no round number.
PROBES = np.sort(np.arange(1, 17) * 0.6180339887498949 % 1)

NOT_ONE_TERM = "{} does more than weight one term or set the budget"


class Setting(NamedTuple):
    """What a value of the parameter comes to."""

    position: float  # the budget, or else the multiple of the weights that vary
    unit: float  # the penalty's own weight, by which every weight and α has been divided


class Terms(NamedTuple):
    """The numbers of a problem in the common form."""

    fixed: list[Any]  # those that the parameter may not touch
    weights: Vector  # c, w and the total of α, over `unit`
    unit: float
    budget: float | None


@dataclass(frozen=True, eq=False)
class Family:
    """A formulation, and a parameter that only weights a term of it or sets its budget.

    The setting is `at_high` times (value / high) ** `powers`, unless `powers` is None.
    """

    form: Formulation  # at the low end
    parameter: str
    low: float
    high: float
    terms: Terms  # at the low end
    varies: Mask  # among the weights
    at_high: Setting
    powers: Vector | None = None

    @classmethod
    def of(cls, form: Formulation, parameter: str, low: float, high: float) -> Family:
        """Find out what the parameter does, or refuse it."""
        terms = _terms(form)
        family = cls(form, parameter, low, high, terms, np.zeros(0, bool), Setting(1.0, 1.0))
        if parameter not in form.task.arguments:
            raise refusal(form, f"{parameter} changes the shape of the loss")
        last = family._compared(family.posed(high))
        varies = ~np.isclose(last.weights, terms.weights, SAME_NUMBER, 0)
        if not terms.weights[varies].all() or not last.weights[varies].all():
            raise refusal(form, "one of its terms vanishes at an end of the range")
        family = replace(family, varies=varies)
        family = replace(family, at_high=family._setting(last))

        values = family._probes()
        settings = np.array([family.read(family.posed(value)) for value in values])
        steps = np.diff(settings[:, 0]) / settings[:, 0].max()
        if np.abs(steps).max() <= SAME_NUMBER:
            raise refusal(form, f"{parameter} does not change its answer")
        if not ((steps > 0).all() or (steps < 0).all()):
            raise refusal(form, f"what {parameter} sets does not keep rising, or keep falling")
        if low < 0:
            return family
        middle = len(values) // 2
        powers = np.log(settings[middle] / settings[-1]) / math.log(values[middle] / high)
        lawful = replace(family, powers=powers.round(9) + 0.0)
        with np.errstate(divide="ignore"):
            expected = [lawful.setting(value) for value in values]
        return lawful if np.allclose(expected, settings, SAME_NUMBER, 0) else family

    def posed(self, value: float) -> Formulation:
        """Run the builder at this value, on the same data and with the same kernel."""
        task, new = self.form.task, {self.parameter: float(value)}
        task = replace(task, parameters=task.parameters | new, arguments=task.arguments | new)
        return Formulation(self.form.definition, task)

    def read(self, form: Formulation) -> Setting:
        """Return the setting that a problem really has."""
        return self._setting(self._compared(form))

    def setting(self, value: float) -> Setting:
        """Return the setting at this value."""
        if self.powers is None:
            return self.read(self.posed(value))
        return Setting(*(np.array(self.at_high) * (value / self.high) ** self.powers).tolist())

    def values_at(self, positions: Vector) -> tuple[Family, Vector]:
        """Return the family, and the parameter's value at each of these positions.

        An author's own builder is run at every one. If it breaks the power law, the law is dropped.
        """
        if self.powers is not None:
            values = self.high * (positions / self.at_high.position) ** (1 / self.powers[0])
            is_ours = self.form.definition.is_repeatable(self.form.task)
            if is_ours or all(map(self._is_at, values, positions)):
                return self, values

        def miss(value: float, position: float) -> float:
            return self.read(self.posed(value)).position - position

        probes, values = self._probes(), np.zeros(len(positions))
        known = np.array([miss(value, 0.0) for value in probes])
        for k, position in enumerate(positions):
            before = np.argmax((known > position) != (known[0] > position)) - 1
            low, high = probes[before : before + 2]
            values[k] = brentq(miss, low, high, (position,), xtol=1e-15 * (high - low))
            if not self._is_at(values[k], position):
                raise refusal(self.form, f"it jumps at {self.parameter} = {values[k]:.6g}")
        return replace(self, powers=None), values

    def _is_at(self, value: float, position: float) -> bool:
        return math.isclose(self.read(self.posed(value)).position, position, rel_tol=1e-10)

    def _probes(self) -> Vector:
        """Return the ends of the range, and some values between. A built-in needs only one."""
        is_ours = self.form.definition.is_repeatable(self.form.task)
        low, high, shares = self.low, self.high, PROBES[:1] if is_ours else PROBES
        inner = low * (high / low) ** shares if low > 0 else low + (high - low) * shares
        return np.array([low, *inner, high])

    def _compared(self, form: Formulation) -> Terms:
        terms = _terms(form)
        is_alike = (terms.budget is None) == (self.terms.budget is None)
        is_alike &= terms.weights.shape == self.terms.weights.shape
        if not (is_alike and _are_the_same(terms.fixed, self.terms.fixed)):
            raise refusal(form, NOT_ONE_TERM.format(self.parameter))
        return terms

    def _setting(self, terms: Terms) -> Setting:
        first, varies = self.terms.weights, self.varies
        multiple = terms.weights[varies][0] / first[varies][0] if varies.any() else 1.0
        expected = np.where(varies, multiple, 1.0) * first
        if not np.allclose(terms.weights, expected, SAME_NUMBER, 0):
            raise refusal(self.form, NOT_ONE_TERM.format(self.parameter))
        if first[-1] and not (varies[:-1][first[:-1] > 0] == varies[-1]).all():
            raise refusal(self.form, f"{self.parameter} acts as ν does, and is no C, λ or L")
        return Setting(multiple if terms.budget is None else terms.budget, terms.unit)


def refusal(form: Formulation, reason: str) -> InputError:
    """Make the error for a problem whose whole path cannot be followed."""
    return InputError(
        f"The whole path of {form.name} cannot be followed, as {reason}. It needs a ridge or a "
        "lasso plus hinges, in which the parameter only weights a term or sets the budget. "
        "sf.path solves any problem on a grid of values."
    )


def common_form(form: Formulation) -> tuple[Reading, Reduction]:
    """Return the problem as it is read and in the common form, or refuse it."""
    reading = form.reading(FASTEST)
    try:
        found = reduction_of(reading)
    except Unreadable as error:
        raise refusal(form, str(error)) from None
    if found.is_relaxation:
        raise refusal(form, "it has a constraint besides linear ones on β₀ and β")
    if reading.kernel is not None and reading.kernel.local:
        raise refusal(form, "its kernel is indefinite, so it is not convex")
    if found.total and found.form.classify:
        raise refusal(form, "ν sets its margin, and it has no C, λ or L")
    if not (np.any(found.q) or np.any(found.w)):
        raise refusal(form, "it has no penalty")
    return reading, found


def _terms(form: Formulation) -> Terms:
    reading, found = common_form(form)
    q, w = np.atleast_1d(found.q), np.atleast_1d(found.w)
    unit = float(q.max() or w[0])
    fixed = [found.sign, found.h, q / unit, found.origin, float(reading.kernel is None)]
    if isinstance(found, PrimalReduction):
        fixed += [found.constraints.A, found.constraints.h]
    return Terms(fixed, np.concatenate([found.c, w, [found.total]]) / unit, unit, found.budget)


def _are_the_same(first: list[Any], second: list[Any]) -> bool:
    return list(map(np.shape, first)) == list(map(np.shape, second)) and all(
        np.allclose(one, other, SAME_NUMBER, 0) for one, other in zip(first, second, strict=True)
    )
