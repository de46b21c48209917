"""A fit's two sides, boundary, margins and slack, as the outlines of SVG paths."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from itertools import pairwise
from typing import cast

import numpy as np
from contourpy import contour_generator

from svmforms.errors import InputError
from svmforms.explore.frame import Frame
from svmforms.inputs.arrays import Indices, Matrix, Vector
from svmforms.results.fit import ClassifierFit

#: The side of the grid on which a curved f is evaluated.
STEPS = 72


def shapes_of(fit: ClassifierFit, frame: Frame) -> dict[str, str]:
    """Return the outline of each part of the picture, in places."""
    u, v, f = _on_grid(fit, frame)
    contours = contour_generator(u, v, f, line_type="Separate", fill_type="OuterOffset")

    def lines(level: float) -> list[Matrix]:
        return cast("list[Matrix]", contours.lines(level))  # the form that "Separate" asks for

    def region(low: float, high: float) -> str:
        pieces = cast("tuple[list[Matrix], list[Indices]]", contours.filled(low, high))
        return _outline(
            corners[start:end]
            for corners, starts in zip(*pieces, strict=True)
            for start, end in pairwise(starts.tolist())
        )

    shapes = {"negative": region(-np.inf, 0), "positive": region(0, np.inf)}
    if fit.margin == np.inf:
        return shapes
    shapes["boundary"] = _outline(lines(0))
    if level := fit.level:
        shapes["margins"] = _outline(lines(-level) + lines(level))
        shapes["band"] = region(-level, level)
    if fit.is_straight:
        shapes["slack"] = _outline(_slack_segments(fit, frame))
    return shapes


def _on_grid(fit: ClassifierFit, frame: Frame) -> tuple[Matrix, Matrix, Matrix]:
    def over(low: Vector | float, high: Vector | float) -> tuple[Matrix, Matrix, Matrix]:
        # Contours interpolate linearly, so four corners give a straight line exactly.
        places = low + (high - low) * _unit_grid(2 if fit.is_straight else STEPS)
        with np.errstate(all="ignore"):
            f = fit.decision_function(frame.values(places.reshape(-1, 2)))
        return places[..., 0], places[..., 1], f.reshape(places.shape[:2])

    try:
        return over(0.0, 1.0)
    except InputError:  # The user's basis, such as a logarithm, is not defined out to the frame.
        places = frame.places(fit.data.features.values)
        return over(places.min(axis=0), places.max(axis=0))


@cache
def _unit_grid(steps: int) -> Matrix:
    """Return a square table of places, which covers a panel."""
    return np.dstack(np.meshgrid(*[np.linspace(0, 1, steps)] * 2))


def _slack_segments(fit: ClassifierFit, frame: Frame) -> Matrix:
    """Join each point that has slack to its own margin, by the shortest way."""
    data, slack = fit.data, fit.slack
    chosen = slack > 0
    slope = fit.beta / data.x_scaling.sd * frame.size
    shortfall = (slack * data.y * (fit.level or 1))[chosen]
    start = frame.places(data.features.values[chosen])
    # A browser drops a line that ends far outside the picture, and 2 is beyond any corner.
    length = np.clip(shortfall / np.hypot(*slope), -2, 2)
    return np.stack([start, start + np.outer(length, slope / np.hypot(*slope))], axis=1)


def _outline(lines: Iterable[Matrix]) -> str:
    # One format for a whole line is twice as quick as one for each point.
    forms = (("M" + " ".join(["%.4f,%.4f"] * len(line)), line.ravel().tolist()) for line in lines)
    return "".join(form % tuple(numbers) for form, numbers in forms)
