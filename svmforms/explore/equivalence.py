"""Values of L, C, λ and ν that give one classifier: for linked sliders, and for typed numbers."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from svmforms.explore.panels import Panel, Result
from svmforms.explore.sliders import CONVERTIBLE, Slider, settings_of
from svmforms.results.solution import Equivalents

#: An equivalent is printed to this many digits under a panel, and to more in a title or a box.
PRINTED_DIGITS, MOST_PRINTED_DIGITS = 4, 6

#: A parameter and its equivalent that differ by less than this share differ only by rounding.
ROUNDING = 1e-9


def setting_in(same: Equivalents, parameter: str) -> float:
    """Return the L, C, λ or ν at which this classifier is optimal, even if others are too."""
    value = getattr(same, parameter)
    return float(same.shared_nu or 0.0) if value is None else float(value)


def unrounded(typed: float, exact_values: Iterable[float]) -> float:
    """Return the exact value of which this number is the printed form, or else the number."""
    digits = range(PRINTED_DIGITS, MOST_PRINTED_DIGITS + 1)
    for exact in exact_values:
        if any(float(f"{exact:.{count}g}") == typed for count in digits):
            return exact
    return typed


@dataclass(frozen=True)
class Link:
    """Works out where the other sliders go when one of them leads."""

    panels: list[Panel]
    sliders: dict[str, Slider]
    solve: Callable[[int, dict[str, float]], Result]  # one panel, at these settings

    @property
    def names(self) -> list[str]:
        """The sliders that can be linked."""
        return [name for name, slider in self.sliders.items() if slider.parameter in CONVERTIBLE]

    def followers(self, leader: str, values: Mapping[str, float]) -> dict[str, float]:
        """Return the other sliders' values. There are none if the leader has no equivalents."""
        sources = self.sources(leader, values)
        others = [name for name in self.names if name != leader] if sources else []
        return {name: self._follow(name, sources, values) for name in others}

    def sources(self, name: str, values: Mapping[str, float]) -> dict[int, Equivalents]:
        """Return the equivalents of each of a slider's panels that has any."""
        found = {k: self._equivalents(k, values) for k in self.sliders[name].panels}
        return {position: same for position, same in found.items() if same is not None}

    def _follow(
        self, name: str, sources: dict[int, Equivalents], values: Mapping[str, float]
    ) -> float:
        slider = self.sliders[name]
        # A kernel or a basis changes the conversion, so a panel follows one like itself if it can.
        pairs = [(source, own) for source in sources for own in slider.panels]
        source, own = max(pairs, key=lambda pair: self.are_alike(pair, values))
        value = setting_in(sources[source], slider.parameter)
        if slider.parameter in ("C", "lam") and (
            got := self._equivalents(own, {**values, name: value})
        ):
            # One's own builder may weigh its terms otherwise, as in ‖β‖² + CΣe with no ½.
            factor = value / getattr(got, slider.parameter)
            return value if math.isclose(factor, 1, rel_tol=ROUNDING) else value * factor
        return value

    def _equivalents(self, position: int, values: Mapping[str, float]) -> Equivalents | None:
        return self.solve(position, settings_of(self.sliders, position, values)).equivalents

    def are_alike(self, pair: tuple[int, int], values: Mapping[str, float]) -> bool:
        """Say whether two panels have the same kernel and basis."""
        one, other = (self.panels[k].space(settings_of(self.sliders, k, values)) for k in pair)
        return one == other
