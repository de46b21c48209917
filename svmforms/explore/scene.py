"""The explorer's state: the points, the sliders' values, and the fits that follow from them."""

from __future__ import annotations

import contextlib
import itertools
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from svmforms.errors import InputError, NotConvexError, TooLargeError
from svmforms.explore.budgets import budget_range
from svmforms.explore.frame import Frame
from svmforms.explore.panels import Panel, Result
from svmforms.explore.points import Points
from svmforms.explore.sliders import sliders_for
from svmforms.inputs import listing
from svmforms.inputs.arrays import Labels, Matrix, Vector
from svmforms.inputs.dataset import Dataset

if TYPE_CHECKING:
    import pandas as pd

MOST_POINTS = 2000


@dataclass(frozen=True, eq=False)
class _Solved:
    """A result, with what it was solved for."""

    points: Points
    settings: dict[str, float]
    result: Result


class Scene:
    """It solves only when asked, and then only the panels that a change has touched."""

    def __init__(self, data: Dataset, points: Points, panels: list[Panel]) -> None:
        assert data.classes is not None
        self.data, self.classes, self.panels = data, data.classes, panels
        self.sliders = sliders_for([panel.parameters for panel in panels])
        self.history: deque[Points] = deque(maxlen=200)
        self._start = points
        self._keys = itertools.count(len(points))
        self._solved: dict[int, _Solved] = {}
        self._range: tuple[Points, tuple[float, float]] | None = None
        self.points: Points
        self.values: dict[str, float]  # of the sliders
        self.frame: Frame
        self._begin()
        for position, panel in enumerate(panels):
            # A mistake in the call should show on the line that made it, not in a panel.
            with contextlib.suppress(NotConvexError, TooLargeError):
                panel.formulate(points, self.y, self.classes[1], self.settings(position))

    @property
    def X(self) -> Matrix | pd.DataFrame:
        """A copy of the current features, with their names if they came with any."""
        values, features = self.points.values.copy(), self.data.features
        if not features.named:
            return values
        import pandas as pd

        return pd.DataFrame(values, columns=features.names)

    @property
    def y(self) -> Labels | pd.Series:
        """A copy of the current labels, with their name if they or X came with one."""
        labels = self.classes[self.points.positive.astype(int)]
        if self.data.target_name == "y" and not self.data.features.named:
            return labels
        import pandas as pd

        return pd.Series(labels, name=self.data.target_name)

    @property
    def has_both_classes(self) -> bool:
        """Whether there is anything to separate."""
        return bool(self.points.positive.any() and not self.points.positive.all())

    def settings(self, position: int) -> dict[str, float]:
        """Return the values of one panel's sliders."""
        return {
            slider.parameter: self.values[name]
            for name, slider in self.sliders.items()
            if position in slider.panels
        }

    def results(self) -> list[Result]:
        """Return what each panel shows now."""
        return [self._result(position) for position in range(len(self.panels))]

    def budgets(self) -> tuple[float, float]:
        """Return the range of L for a line. It starts at 0 exactly when one separates."""
        if self._range is None or self._range[0] is not self.points:
            # The panels' solver finds margins too thin for the quick calculation to see.
            is_separable = any(result.separates for result in self.results())
            self._range = self.points, budget_range(self.points, is_separable)
        return self._range[1]

    def change(self, points: Points) -> None:
        """Show other points."""
        self.points, self.frame = points, self.frame.holding(points.values)

    def with_point(self, point: Vector, positive: bool) -> Points:
        """Return the points with one more."""
        if len(self.points) >= MOST_POINTS:
            raise InputError(f"The explorer holds at most {MOST_POINTS:,} points. Delete one.")
        return self.points.with_point(point, positive, next(self._keys))

    def slide(self, values: Mapping[str, object]) -> None:
        """Move sliders: all of them, or none if one value cannot be used."""
        for name in values.keys() - self.sliders.keys():
            remedy = (
                f"Choose from {listing(self.sliders)}."
                if self.sliders
                else "These panels have none."
            )
            raise InputError(f"There is no slider for {name}. {remedy}")
        self.values |= {name: self.sliders[name].check(name, values[name]) for name in values}

    def remember(self) -> None:
        """Keep the present points, for `undo` to come back to."""
        if not self.history or self.history[-1] is not self.points:
            self.history.append(self.points)

    def undo(self) -> None:
        """Go back to the points last remembered."""
        if self.history:
            self.change(self.history.pop())

    def reset(self) -> None:
        """Go back to the starting points and values."""
        self.remember()
        self._begin()

    def _begin(self) -> None:
        self.points = self._start
        self.values = {name: slider.start for name, slider in self.sliders.items()}
        self.frame = Frame.around(self.points.values, np.ones(2) * self.data.x_scaling.sd)

    def _result(self, position: int) -> Result:
        if not self.has_both_classes:
            return self._nothing_to_separate()
        settings, last = self.settings(position), self._solved.get(position)
        if last is None or last.points is not self.points or last.settings != settings:
            result = self.panels[position].result(self.points, self.y, self.classes[1], settings)
            last = self._solved[position] = _Solved(self.points, settings, result)
        return last.result

    def _nothing_to_separate(self) -> Result:
        if not len(self.points):
            return Result(headline="No points are left", detail="Add one of each class.")
        missing = self.classes[int(not self.points.positive[0])]
        remedy = f"Add a point with {self.data.target_name} = {missing}, or relabel one."
        return Result(headline="Only one class is left", detail=remedy)
