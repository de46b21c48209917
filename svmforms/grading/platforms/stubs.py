"""The unfinished code that a student completes."""

from __future__ import annotations

import ast

from svmforms.grading.classroom.calls import Interface, names_in, parsed
from svmforms.grading.classroom.homework import ByHandQuestion, FunctionQuestion, WrittenQuestion

UNWRITTEN = "raise NotImplementedError"


def source_of(question: FunctionQuestion | WrittenQuestion) -> str:
    """Return a question's stub."""
    if isinstance(question, ByHandQuestion):
        parts = "".join(f'    "{part}": ...,\n' for part in question.parts)
        return f"{question.variable} = {{\n{parts}}}"
    if isinstance(question, WrittenQuestion):
        return f"{question.variable} = ..."
    if question.interface is not None:
        names = question.interface.written
        return "\n\n\n".join(_as_called(name, question.interface) for name in names)
    arguments = next(iter(question.assignment.signatures.values()))
    if not is_a_class(question):
        return _function(question.function, arguments)
    data = [name for name in arguments if name in ("X", "y")]
    return _class(question.function, {"__init__": arguments[len(data) :], "fit": data})


def is_a_class(question: FunctionQuestion) -> bool:
    """Say whether its name is a class's, as SVM is. The grader would take a function as well."""
    return question.function[0].isupper() and question.assignment.returns != "gradient"


def _as_called(name: str, interface: Interface) -> str:
    """Write a function or a class that takes what the call gives it."""
    calls = [each for each in ast.walk(parsed(interface.call)) if isinstance(each, ast.Call)]
    own = [each for each in calls if isinstance(each.func, ast.Name) and each.func.id == name]
    made = _parameters(own[0], interface) if own else ["*arguments"]
    methods = {
        each.func.attr: _parameters(each, interface)
        for each in calls
        if isinstance(each.func, ast.Attribute) and each.func.value in own
    }
    if methods or name[0].isupper():
        return _class(name, {"__init__": made} | methods)
    return _function(name, made)


def _parameters(call: ast.Call, interface: Interface) -> list[str]:
    """Name an argument after its value, if that is X, or X in another shape."""
    keywords = [each.arg or "**options" for each in call.keywords]
    names: list[str] = []
    for k, argument in enumerate(call.args, start=1):
        used = [name for name in names_in(argument) if name in interface.arguments]
        # 1 / C is no C.
        is_plain = len(used) == 1 and not any(isinstance(n, ast.BinOp) for n in ast.walk(argument))
        is_free = is_plain and used[0] not in (*names, *keywords)
        names.append(used[0] if is_free else f"argument{k}")
    return names + keywords


def _function(name: str, arguments: list[str], indent: str = "") -> str:
    return f"{indent}def {name}({', '.join(arguments)}):\n{indent}    {UNWRITTEN}"


def _class(name: str, methods: dict[str, list[str]]) -> str:
    written = (_function(each, ["self", *methods[each]], "    ") for each in methods)
    return f"class {name}:\n" + "\n\n".join(written)
