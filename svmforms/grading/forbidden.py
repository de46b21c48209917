"""Notice when a student's function uses a built-in builder or a forbidden module.

Use is what counts, so a scratch cell that imports scikit-learn costs nothing. What a permitted
library does inside is its own affair: cvxpy may call scipy even where the student may not.
"""

from __future__ import annotations

import builtins
import contextlib
import sys
import sysconfig
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from types import FrameType, ModuleType

LIBRARY_FOLDERS = (sysconfig.get_path("stdlib"), str(Path(__file__).parents[1]), "<frozen")
OUR_SOLVERS = [
    f"svmforms.{name}"
    for name in (
        "solving",
        "estimators",
        "grading.example",
        "grading.cases",
        "grading.problems",
    )
]


@contextlib.contextmanager
def watching(modules: Sequence[str], builders: bool) -> Iterator[list[str]]:
    """Yield a list that fills with the names of the forbidden things that are used."""
    used: list[str] = []
    watched = [*modules, *OUR_SOLVERS] if builders else modules
    roots = tuple(f"{name}." for name in watched)
    real_import, previous = builtins.__import__, sys.getprofile()

    def note(module: object, caller: FrameType | None) -> None:
        if f"{module}.".startswith(roots) and caller is not None and _is_students(caller):
            used.append(next(root[:-1] for root in roots if f"{module}.".startswith(root)))

    def on_import(
        name: str,
        globals: Mapping[str, object] | None = None,
        locals: Mapping[str, object] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        for module in (name, *(f"{name}.{member}" for member in fromlist or ())):
            note(module, sys._getframe(1))
        return real_import(name, globals, locals, fromlist, level)

    def on_call(frame: FrameType, event: str, argument: object) -> None:
        if event == "c_call":
            note(getattr(argument, "__module__", None), frame)
        elif event == "call":
            module = frame.f_globals.get("__name__")
            if module == "svmforms.builder.decorators" and frame.f_code.co_name == "build":
                module = frame.f_locals["definition"].function.__module__
            if builders and str(module).startswith("svmforms.formulations."):
                used.append(f"svmforms' own {str(module).rpartition('.')[2]}")
            note(module, frame.f_back)

    builtins.__import__ = on_import
    sys.setprofile(on_call)
    try:
        yield used
    finally:
        sys.setprofile(previous)
        builtins.__import__ = real_import


def _is_students(frame: FrameType) -> bool:
    file = frame.f_code.co_filename
    return not (
        file.startswith(LIBRARY_FOLDERS) or "site-packages" in file or "dist-packages" in file
    )
