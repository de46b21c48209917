"""Read a builder's source code."""

from __future__ import annotations

import ast
import inspect
import textwrap
from collections.abc import Callable
from typing import Any


def ready_to_edit(function: Callable[..., Any], decorator: str) -> str | None:
    """Return a function's source as a student would write it: no docstring, no annotations."""
    found = _parse(function)
    if found is None:
        return None
    lines, definition = found
    for argument in ast.walk(definition.args):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    body = _body(definition)
    has_docstring = len(body) < len(definition.body)
    start = definition.body[0].end_lineno if has_docstring else body[0].lineno - 1
    arguments = ast.unparse(definition.args).replace("=kernels.", "=sf.kernels.")
    header = [f"@sf.{decorator}", f"def {definition.name}({arguments}):"]
    return "\n".join(header + lines[start:]) + "\n"


def _parse(function: Callable[..., Any]) -> tuple[list[str], ast.FunctionDef] | None:
    try:
        source = textwrap.dedent(inspect.getsource(function))
        definition = ast.parse(source).body[0]
    except (OSError, TypeError, SyntaxError):  # typed at a prompt that keeps no source
        return None
    return (source.splitlines(), definition) if isinstance(definition, ast.FunctionDef) else None


def _body(definition: ast.FunctionDef) -> list[ast.stmt]:
    return definition.body[1:] if ast.get_docstring(definition) else definition.body
