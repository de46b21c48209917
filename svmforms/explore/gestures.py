"""Carry out what the user did in the browser."""

from __future__ import annotations

from typing import Any

import numpy as np

from svmforms.explore.scene import Scene


def perform(scene: Scene, gesture: dict[str, Any]) -> None:
    """Change the scene. A gesture names a point by its key, and a position by its place."""
    row = scene.points.row_of(gesture.get("key", -1))
    match gesture:
        case {"kind": "slide", "name": name, "value": value}:
            scene.slide({name: value})
        case {"kind": "undo"}:
            scene.undo()
        case {"kind": "reset"}:
            scene.reset()
        case {"kind": "add", "place": place, "side": side}:
            more = scene.with_point(scene.frame.values(np.array(place)), bool(side))
            scene.remember()
            scene.change(more)
        case _ if row is None:
            pass  # The point was deleted while this gesture was on its way.
        case {"kind": "grab"}:
            scene.remember()  # once, so that a whole drag is undone in one step
        case {"kind": "move", "place": place}:
            scene.change(scene.points.moved(row, scene.frame.values(np.array(place))))
        case {"kind": "relabel"}:
            scene.remember()
            scene.change(scene.points.relabelled(row))
        case {"kind": "delete"}:
            scene.remember()
            scene.change(scene.points.without(row))
