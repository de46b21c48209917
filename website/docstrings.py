"""A Sphinx extension that suits autodoc to our docstrings, which are written for ``help``."""

from __future__ import annotations

import inspect
import re
from typing import Any

import svmforms
from website.copying import whole_example

ABSOLUTE_VALUE = re.compile(r"\|([^|`]+)\|")

#: Members that have no underscore only because another package of svmforms needs them.
PLUMBING = {
    "FLAT", "frame", "is_flat", "is_straight", "labelled", "leeway", "only_class", "overshoot",
    "ranks", "reading", "roles", "solve_each", "solve_quietly", "solve_with", "yardstick",
}  # fmt: skip


def setup(app: Any) -> None:
    """Register the rules with the Sphinx application."""
    app.connect("autodoc-process-docstring", _keep_bars, priority=0)  # before numpydoc
    app.connect("autodoc-process-docstring", _complete_example, priority=1)
    app.connect("autodoc-skip-member", _is_left_out)


def _keep_bars(app: Any, what: str, name: str, obj: object, options: Any, lines: list[str]) -> None:
    """Keep |y − f| an absolute value, where reStructuredText would look for a substitution."""
    prose = lines.index("Examples") if "Examples" in lines else len(lines)
    lines[:prose] = [ABSOLUTE_VALUE.sub(r"\\|\1\\|", line) for line in lines[:prose]]


def _complete_example(
    app: Any, what: str, name: str, obj: Any, options: Any, lines: list[str]
) -> None:
    """Make the example one block that runs by itself."""
    owner = getattr(obj, "fget", None) or getattr(obj, "func", obj)  # A property has no module.
    module = inspect.getmodule(owner) or svmforms
    lines[:] = whole_example("\n".join(lines), module.__name__).split("\n")


def _is_left_out(app: Any, what: str, name: str, obj: object, skip: bool, options: Any) -> bool:
    """Leave out our plumbing too, and the methods that scikit-learn adds to a class."""
    is_foreign = inspect.isfunction(obj) and not obj.__module__.startswith("svmforms")
    return skip or is_foreign or name in PLUMBING
