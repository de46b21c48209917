"""The scripts and the styles in ``browser/``."""

from __future__ import annotations

from importlib.resources import files

#: The scripts that draw a panel, for the explorer and for a path's moving figure.
DRAWING = "elements.js", "marks.js", "multipliers.js", "controls.js", "panel.js"


def joined(*names: str) -> str:
    """Return these files as one text. Scripts then share one scope."""
    folder = files("svmforms.explore") / "browser"
    return "\n".join((folder / name).read_text(encoding="utf-8") for name in names)
