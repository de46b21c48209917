"""Describe a scene for the browser, which draws it and does no mathematics."""

from __future__ import annotations

import math
from functools import cache, lru_cache
from typing import Any

import numpy as np
from matplotlib.markers import MarkerStyle

from svmforms.explore import words
from svmforms.explore.frame import Frame
from svmforms.explore.panels import Result, explain
from svmforms.explore.scene import Scene
from svmforms.explore.shapes import shapes_of
from svmforms.explore.sliders import Slider
from svmforms.inputs.arrays import Mask, Matrix
from svmforms.inputs.dataset import Dataset
from svmforms.kernels import Linear, Rbf
from svmforms.plot.palette import class_looks, class_order
from svmforms.plot.style import point_size
from svmforms.results.fit import ClassifierFit

# A drag changes neither of these, and each takes a good part of a millisecond.
_ticks = lru_cache(maxsize=16)(Frame.ticks)
_stops = lru_cache(maxsize=64)(Slider.stops)


def picture_of(scene: Scene) -> dict[str, Any]:
    """Return all that the browser shows, as plain JSON data."""
    points = scene.points
    with class_order(scene.order):
        picture = data_picture(scene.data, scene.frame, points.values, points.positive)
    return picture | {
        "keys": points.keys.tolist(),
        "sliders": [_slider(scene, name, slider) for name, slider in scene.sliders.items()],
        "link": {"caption": words.link_caption(scene), "on": scene.leader is not None},
        "panels": [_panel(scene, *each) for each in enumerate(scene.results())],
        "status": words.status_of(scene),
        "canUndo": bool(scene.history.earlier),
        "canRedo": bool(scene.history.later),
    }


def data_picture(data: Dataset, frame: Frame, values: Matrix, positive: Mask) -> dict[str, Any]:
    """Return the axes, and these points with the names and the looks of their classes."""
    assert data.classes is not None
    looks = class_looks(data.classes)
    return {
        "classes": [f"{data.target_name} = {label}" for label in data.classes.tolist()],
        "colours": [colour for colour, _ in looks],
        "markers": [_corners(marker) for _, marker in looks],
        "radius": point_size(len(values) or 1) ** 0.5 * 0.6,
        "axes": [
            {"name": name, "ticks": _ticks(frame, k), "low": frame.corner[k], "size": frame.size[k]}
            for k, name in enumerate(data.features.names)
        ],
        "places": frame.places(values).round(5).tolist(),
        "sides": positive.astype(int).tolist(),
    }


@cache
def _corners(marker: str) -> list[list[float]]:
    """Return a marker's corners, about its centre and with the area of a unit circle.

    A circle has none.
    """
    if marker == "o":
        return []
    corners = MarkerStyle(marker).get_path().transformed(MarkerStyle(marker).get_transform())
    x, y = np.asarray(corners.vertices)[:-1].T
    area = abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2
    centred = np.column_stack([x - x.mean(), y - y.mean()])
    return (centred * np.sqrt(np.pi / area)).round(3).tolist()


def _slider(scene: Scene, name: str, slider: Slider) -> dict[str, Any]:
    is_budget = slider.parameter == "L" and scene.sample.has_both_classes
    return {
        "name": name,
        "label": slider.symbol,
        "panels": slider.panels,
        "value": float(scene.values[name]),
        "stops": _stops(slider, scene.budgets()[1] if is_budget else 0),
        "usable": _usable(scene, slider),
    }


def _usable(scene: Scene, slider: Slider) -> list[float] | None:
    """Return the range of L or ν, if it is known. A panel gives its own when a value leaves it."""
    panels = [scene.panels[k] for k in slider.panels]
    if not (slider.parameter == "L" or slider.is_nu) or not scene.sample.has_both_classes:
        return None
    kernels = {type(panel.parameters.get("kernel") or Linear()) for panel in panels}
    if any(panel.design.basis is not None for panel in panels) or kernels - {Linear, Rbf}:
        return None
    lowest, highest = np.divide(scene.budgets(), len(scene.points) if slider.is_nu else 1).tolist()
    return [lowest if Linear in kernels else 0.0, highest]  # A radial kernel parts any points.


def _panel(scene: Scene, position: int, result: Result) -> dict[str, Any]:
    panel: dict[str, Any] = {
        "title": words.title_of(scene, position),
        "headline": result.headline,
        "detail": result.detail,
        "showsMultipliers": position in scene.with_multipliers,
        "shapes": {},
        "fit": None,
    }
    if (fit := result.fit) is None:
        return panel
    try:
        notes = words.notes_on(scene, position, fit, result.lender)
        return panel | {"shapes": shapes_of(fit, scene.frame), "fit": _fit(fit, notes)}
    except Exception as error:  # The user's kernel or basis may fail away from the points.
        return panel | {"headline": "Cannot be drawn", "detail": explain(error, {})[1]}


def _fit(fit: ClassifierFit, notes: list[str]) -> dict[str, Any]:
    return {
        "summary": words.summary_of(fit),
        "notes": notes,
        "straight": fit.is_straight,
        "roles": fit.roles.tolist(),
        "support": fit.support.tolist(),
        "f": _numbers(fit.f(fit.data.X)),
        "slack": _numbers(fit.slack),
        "alpha": _numbers(fit.alpha),
    }


def _numbers(values: np.ndarray) -> list[float | None]:
    """List the numbers. JSON has no NaN, which is the α of a row that cannot be read."""
    return [value if math.isfinite(value) else None for value in values.tolist()]
