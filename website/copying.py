"""Make an example run when it is copied into a fresh Python.

Docstrings and the manual leave out the imports, which doctest supplies. Here they are put back.
"""

from __future__ import annotations

import ast
import builtins
import doctest
import inspect
import re
import textwrap
from collections.abc import Iterator, Mapping
from importlib import import_module

from website.reference import public_modules

#: What conftest.py gives every example, in the order that the lines are written.
USUAL = {
    "cp": "import cvxpy as cp",
    "np": "import numpy as np",
    "sf": "import svmforms as sf",
    "grading": "from svmforms import grading",
}
FIRST_PROMPT = re.compile(r"^(?=>>> )", re.MULTILINE)


def whole_example(docstring: str, module: str) -> str:
    """Return the docstring with its examples as one block, since a button copies only one.

    The words between them become comments. `module` is where doctest finds any other name.
    """
    earlier, heading, examples = docstring.rpartition("Examples\n--------\n")
    parts = doctest.DocTestParser().parse(examples)
    if len(parts) == 1:
        return docstring
    before, *middle, after = parts
    lines = [f">>> {line}" for line in _imports(examples, vars(import_module(module)))]
    for part in middle:
        lines += _comment(part) if isinstance(part, str) else _as_typed(part)
    block = textwrap.indent("\n".join(lines), "   ")
    return f"{earlier}{heading}{before}\n.. code-block:: pycon\n\n{block}\n\n{after}"


def with_imports(page: str) -> str:
    """Return a page of the manual, with the imports of all its examples in the first one."""
    lines = "".join(f">>> {line}\n" for line in _imports(page, {}))
    return FIRST_PROMPT.sub(lines, page, count=1)


def _imports(text: str, names: Mapping[str, object]) -> list[str]:
    """Return a line for each name that the examples use and never define."""
    code = "".join(example.source for example in doctest.DocTestParser().get_examples(text))
    used: set[str] = set()
    defined = set(vars(builtins))
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Name):
            (used if isinstance(node.ctx, ast.Load) else defined).add(node.id)
        elif isinstance(node, ast.alias):
            defined.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            defined.add(node.name)
    missing = used - defined
    others = sorted(missing & names.keys() - USUAL.keys())
    usual = [line for name, line in USUAL.items() if name in missing]
    return usual + [_import(name, names) for name in others]


def _import(name: str, names: Mapping[str, object]) -> str:
    thing = names[name]
    if inspect.ismodule(thing):
        return f"import {thing.__name__}" + ("" if thing.__name__ == name else f" as {name}")
    public = [each.__name__ for each in public_modules() if getattr(each, name, None) is thing]
    return f"from {public[0] if public else names['__name__']} import {name}"


def _comment(words: str) -> list[str]:
    words = " ".join(words.replace("`", "").split())
    return [f">>> # {line}" for line in textwrap.wrap(words, 80)]


def _as_typed(example: doctest.Example) -> Iterator[str]:
    """Yield the lines of one statement as the interpreter takes them, and then its output."""
    source, output = example.source, example.want
    if example.exc_msg:  # The error is the point, but it would end the reader's script.
        source = f"try:\n{textwrap.indent(source, '    ')}except Exception as error:\n"
        source, output = f"{source}    print(error)\n", example.exc_msg.partition(": ")[2]
    first, *rest = source.splitlines()
    yield f">>> {first}"
    yield from (f"... {line}" for line in rest if line.strip())
    if any(hasattr(statement, "body") for statement in ast.parse(source).body):
        yield "..."  # At the prompt, only an empty line ends a def or a loop.
    yield from output.replace(doctest.BLANKLINE_MARKER, "").splitlines()
