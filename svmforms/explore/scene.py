"""The explorer's state: the points, the sliders' values, and the fits that follow from them."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Mapping

import numpy as np

from svmforms.errors import InputError, NotConvexError, TooLargeError
from svmforms.explore.budgets import kept_usable
from svmforms.explore.equivalence import Link, setting_in, unrounded
from svmforms.explore.frame import Frame
from svmforms.explore.history import History, Moment
from svmforms.explore.panels import Panel, Result
from svmforms.explore.points import Points
from svmforms.explore.sample import Sample
from svmforms.explore.sliders import settings_of, sliders_for
from svmforms.explore.ties import matched
from svmforms.inputs import listing
from svmforms.inputs.arrays import Vector
from svmforms.inputs.dataset import Dataset
from svmforms.plot.palette import order_of
from svmforms.studies.given_rows import require_the_given_rows

MOST_POINTS = 2000


class Scene:
    """It solves only when asked, and then only the panels that a change has touched."""

    #: The sliders of L and ν that nobody has set. They move aside before they run out.
    left_to_us: set[str]
    _last_moved: list[str]
    _settled_for: Sample | None  # the points that the moving sliders have been set for

    def __init__(self, data: Dataset, points: Points, panels: list[Panel]) -> None:
        assert data.classes is not None
        self.data, self.classes, self.panels = data, data.classes, panels
        self.order = order_of(self.classes)  # of their looks, which then never change
        self.sliders = sliders_for([panel.parameters for panel in panels])
        self.history = History()
        self.with_multipliers: set[int] = set()  # the panels that write α beside the points
        self.leader: str | None = None  # the slider that the others follow, while they are linked
        self.link = Link(panels, self.sliders, lambda *where: self.sample.result(*where))
        self.sample = self._start = Sample(data, points, panels)
        self.frame = self._home = Frame.around(points.values, np.ones(2) * data.x_scaling.sd)
        self._keys = itertools.count(len(points))
        self._start_sliders()
        for position in range(len(panels)):
            # A mistake in the call should show on the line that made it, not in a panel.
            with contextlib.suppress(NotConvexError, TooLargeError):
                settings = settings_of(self.sliders, position, self._values)
                require_the_given_rows(self.sample.formulation(position, settings))

    @property
    def points(self) -> Points:
        """The points on show."""
        return self.sample.points

    @property
    def values(self) -> dict[str, float]:
        """The value of each slider, including those that move by themselves."""
        if self._settled_for is not self.sample and self.sample.has_both_classes:
            self._values |= {name: self._default(name) for name in self.left_to_us}
            if self.leader is not None:
                self._set(self.link.followers(self.leader, self._values))
            self._settled_for = self.sample
        return self._values

    def settings(self, position: int) -> dict[str, float]:
        """Return the values of one panel's sliders."""
        return settings_of(self.sliders, position, self.values)

    def results(self) -> list[Result]:
        """Return what each panel shows now."""
        results = [self.sample.result(k, self.settings(k)) for k in range(len(self.panels))]
        leading = self.sliders[self.leader].panels if self.leader else ()
        models = [k for k in leading if results[k].fit] or range(len(results))

        def shown(position: int) -> Result:
            nu = self.settings(position).get("nu")
            if nu is None or position in leading:
                return results[position]
            alike = (k for k in models if self.link.are_alike((position, k), self.values))
            return matched(results[position], nu, {k: results[k] for k in alike})

        return [shown(position) for position in range(len(results))]

    def budgets(self) -> tuple[float, float]:
        """Return the range of L for a line. It starts at 0 exactly when one separates."""
        return self.sample.budgets(self.results())

    def drag(self, points: Points) -> None:
        """Show other points on the same axes, as part of an edit that is under way."""
        self._show(Moment(points, self.frame.holding(points.values)))

    def edit(self, points: Points) -> None:
        """Show other points, as one step to undo. The starting axes come back if they can."""
        self.remember()
        frame = self._home if self._home.holds(points.values) else self.frame
        self._show(Moment(points, frame.holding(points.values)))

    def with_point(self, point: Vector, positive: bool) -> Points:
        """Return the points with one more."""
        if len(self.points) >= MOST_POINTS:
            raise InputError(f"The explorer holds at most {MOST_POINTS:,} points. Delete one.")
        return self.points.with_point(point, positive, next(self._keys))

    def remember(self) -> None:
        """Keep the present points and axes, for `undo` to come back to."""
        self.history.remember(Moment(self.points, self.frame))

    def undo(self) -> None:
        """Go back to the points and axes last remembered."""
        self._show(self.history.back(Moment(self.points, self.frame)))

    def redo(self) -> None:
        """Take back the last `undo`."""
        self._show(self.history.forward(Moment(self.points, self.frame)))

    def reset(self) -> None:
        """Go back to the starting points and values."""
        if self.points is not self._start.points:
            self.edit(self._start.points)
        was_linked, self.leader = self.leader is not None, None
        self._start_sliders()
        self.set_linked(was_linked)

    def slide(self, values: Mapping[str, object], *, typed: bool = False) -> None:
        """Move sliders: all of them, or none if one value cannot be used.

        A typed number that the explorer has printed stands for the exact value behind it.
        """
        for name in values.keys() - self.sliders.keys():
            remedy = (
                f"Choose from {listing(self.sliders)}."
                if self.sliders
                else "These panels have none."
            )
            raise InputError(f"There is no slider for {name}. {remedy}")
        checked = {name: self.sliders[name].check(name, values[name]) for name in values}
        leaders = [name for name in self.link.names if name in checked]
        if self.leader is not None and len(leaders) > 1:
            raise InputError(
                f"{listing(leaders)} are linked, so one decides the rest. Give only one, or call "
                "link(False) first."
            )
        if typed:
            checked |= {name: unrounded(checked[name], self._printed(name)) for name in leaders}
        self._set(checked)
        self._last_moved = leaders[-1:] or self._last_moved
        if self.leader is not None and leaders:
            self.leader = leaders[0]

    def set_linked(self, is_linked: bool) -> None:
        """Have L, C, λ and ν follow the one that was last moved, or else C; or set them free."""
        names = self.link.names
        if is_linked and len(names) < 2:
            raise InputError(
                "There is nothing to link: that takes two sliders among L, C, lam and nu. Choose "
                "panels that have them, as in sf.explore(X, y, sf.slack_budget, sf.soft_margin)."
            )
        values, choices = self.values, self._last_moved + sorted(names, key=lambda n: n != "C")
        able = (name for name in choices if self.link.sources(name, values))
        self.leader = next(able, choices[0]) if is_linked else None
        self._settled_for = None

    def _show(self, moment: Moment) -> None:
        if moment.points is not self.points:
            self.sample = self.sample.followed_by(moment.points)
        self.frame = moment.frame

    def _start_sliders(self) -> None:
        self._values = {name: slider.start for name, slider in self.sliders.items()}
        self._settled_for, self._last_moved = None, []
        self.left_to_us = {
            name
            for name, slider in self.sliders.items()
            if all(slider.parameter in self.panels[k].left_to_us for k in slider.panels)
        }

    def _set(self, values: Mapping[str, float]) -> None:
        self._values |= values
        self.left_to_us -= values.keys()
        self._settled_for = None

    def _default(self, name: str) -> float:
        slider = self.sliders[name]
        if self.points is self._start.points:
            return slider.start
        first, now = (
            np.divide(sample.rough_budgets, len(sample.points) if slider.is_nu else 1).tolist()
            for sample in (self._start, self.sample)
        )
        return kept_usable(slider.start, first, now)

    def _printed(self, name: str) -> list[float]:
        """Return the exact values that are on the screen for this slider, other than its own."""
        slider = self.sliders[name]
        others = (each for k, each in enumerate(self.results()) if k not in slider.panels)
        known = [each.equivalents for each in others if each.equivalents]
        exact = [setting_in(same, slider.parameter) for same in known]
        has_least = slider.parameter == "L" and self.sample.has_both_classes
        return [*exact, self.budgets()[0]] if has_least else exact
