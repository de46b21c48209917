"""The pages of the API reference: every name in each public module's ``__all__``."""

from __future__ import annotations

import inspect
from collections import defaultdict
from importlib import import_module
from types import ModuleType

import svmforms as sf

#: The public modules that `svmforms.__all__` does not list as modules.
OTHER_MODULES = ["estimators", "explore", "cli"]

#: The top level has too many names for one page.
KINDS = ["builders", "functions", "classes", "errors"]

INDEX = """\
# API reference

Every public name, from its docstring. Each example runs by itself: the button in its corner copies
the code, without the prompts and the output.

```{{toctree}}
:maxdepth: 1

{pages}
```
"""


def public_modules() -> list[ModuleType]:
    """Return svmforms itself, and then each of its public modules."""
    listed = [name for name in sf.__all__ if inspect.ismodule(getattr(sf, name))]
    return [sf, *(import_module(f"svmforms.{name}") for name in listed + OTHER_MODULES)]


def public_classes() -> dict[str, str]:
    """Return the full name of each public class, by the short one that docstrings use."""
    return {
        name: f"{module.__name__}.{name}"
        for module in reversed(public_modules())
        for name in module.__all__
        if inspect.isclass(getattr(module, name))
    }


def web_pages() -> dict[str, bytes]:
    """Return the index, a page for each kind of top-level name, and one for each module."""
    by_kind = defaultdict(list)
    for name in sf.__all__:
        by_kind[_kind_of(getattr(sf, name))].append(name)

    pages = {kind: _page(kind.capitalize(), "svmforms", by_kind[kind]) for kind in KINDS}
    for module in public_modules()[1:]:
        name = module.__name__.removeprefix("svmforms.")
        own = [each for each in module.__all__ if each != name]  # `explore` is at the top level.
        pages[name] = _page(module.__name__, module.__name__, own)

    files = {f"reference/{name}.rst": text for name, text in pages.items()}
    files["reference/index.md"] = INDEX.format(pages="\n".join(pages))
    return {path: text.encode() for path, text in files.items()}


def _kind_of(thing: object) -> str:
    if inspect.ismodule(thing):
        return "modules"
    if inspect.isclass(thing):
        return "errors" if issubclass(thing, Exception) else "classes"
    return "builders" if hasattr(thing, "definition") else "functions"


def _page(title: str, module: str, names: list[str]) -> str:
    """Return reStructuredText, since that is what the docstrings are written in."""
    parts = [f"{title}\n{'=' * len(title)}"]
    if title == module:
        # `svmforms.explore` is a function too, and an address can lead to only one of them.
        shadowed = callable(getattr(sf, module.removeprefix("svmforms."), None))
        parts.append(f".. automodule:: {module}" + ("\n   :no-index:" if shadowed else ""))
    parts.append(f".. currentmodule:: {module}")
    parts.append(".. autosummary::\n   :nosignatures:\n\n   " + "\n   ".join(names))
    parts += [_entry(name, getattr(import_module(module), name)) for name in names]
    return "\n\n".join(parts) + "\n"


def _entry(name: str, thing: object) -> str:
    if not inspect.isclass(thing):
        return f".. autofunction:: {name}"
    # A public base has an entry of its own, and a foreign one has its own manual.
    public = [base for base in thing.__mro__[1:] if base.__name__ in sf.__all__]
    foreign = [base for base in thing.__mro__ if not base.__module__.startswith("svmforms")]
    passed_over = ", ".join(each.__name__ for base in public + foreign for each in base.__mro__)
    options = [":members:", f":inherited-members: {passed_over}"]
    if public:
        options.append(":show-inheritance:")
    # A user is handed most of these objects, and never calls their class.
    signature = "" if "\nParameters\n" in (inspect.getdoc(thing) or "") else "()"
    return "\n   ".join([f".. autoclass:: {name}{signature}", *options])
