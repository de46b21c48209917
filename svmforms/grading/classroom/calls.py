"""A question's `call`: the instructor's expression, which says how the student's code is used."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import cvxpy as cp
import numpy as np

from svmforms.errors import InputError
from svmforms.grading.submitted.calling import outcome
from svmforms.inputs.wording import listing

#: These mean what the instructor meant, whatever a student has imported or overwritten.
PROVIDED = vars(builtins) | {"np": np, "cp": cp}
#: An error in the call is reported as in a student's own file, under this name.
PLACE = "<submission, the call>"


def parsed(call: str) -> ast.expr:
    """Return the expression's tree. It may run over several lines."""
    try:
        return ast.parse(f"({call}\n)", mode="eval").body
    except (SyntaxError, ValueError) as error:
        raise InputError(
            f"call is not one Python expression ({error.args[0]}). Write it as in "
            'call = "SVM(reg=1 / C).fit(X, y)".'
        ) from None


def names_in(tree: ast.AST) -> list[str]:
    """Return the names that an expression reads, and does not define itself."""
    nodes = list(ast.walk(tree))
    names = [each for each in nodes if isinstance(each, ast.Name)]
    own = {each.id for each in names if isinstance(each.ctx, ast.Store)}
    own |= {each.arg for each in nodes if isinstance(each, ast.arg)}
    return list(dict.fromkeys(each.id for each in names if each.id not in own))


@dataclass(frozen=True)
class Interface:
    """How a course uses what its students write."""

    call: str
    function: str  # the name that the question asks for
    arguments: Sequence[str]  # the names that the grader gives values
    #: Whether a model is the answer. If so, ``SVM(C).train(X, y)`` gives the model, even though
    #: its method returns nothing, or only the losses.
    fits: bool = True

    def check(self) -> None:
        """Raise if no answer could be right under this call."""
        tree, given = parsed(self.call), ", ".join(self.arguments)
        used = names_in(tree)
        if missing := [name for name in (self.function, *self.arguments) if name not in used]:
            raise InputError(
                f"call does not use {listing(missing)}, so no answer could be right. It must use "
                f"{self.function}, and give it {given}."
            )
        # What students write is called, or handed on as a kernel is. In a sum, a name is a slip.
        whole = [
            part
            for node in ast.walk(tree)
            if isinstance(node, ast.Call)
            for part in (node.func, *node.args, *(each.value for each in node.keywords))
        ]
        helpers = {each.id for each in whole if isinstance(each, ast.Name)}
        if unknown := [name for name in self.written[1:] if name not in helpers]:
            raise InputError(
                f"call uses {listing(unknown)}, which has no value. It may use {given}, np, cp, "
                "and the functions and classes that students write."
            )

    @property
    def written(self) -> list[str]:
        """The names that a student defines, with the question's own first."""
        known = self.function, *self.arguments, *PROVIDED
        return [self.function, *(n for n in names_in(parsed(self.call)) if n not in known)]

    def among(self, names: Mapping[str, Any]) -> Callable[..., object] | None:
        """Return the call as a function of `arguments`, unless `function` is not in `names`."""
        if not callable(own := names.get(self.function)):
            return None

        def result(model: object, returned: object) -> object:
            is_a_model = returned is None or (isinstance(own, type) and isinstance(model, own))
            return outcome(model, returned) if is_a_model else returned

        tree = parsed(self.call)
        source = ast.unparse(tree)
        if self.fits and isinstance(tree, ast.Call) and isinstance(tree.func, ast.Attribute):
            model, tree.func.value = ast.unparse(tree.func.value), ast.Name("_model")
            source = f"_result(_model := ({model}), {ast.unparse(tree)})"
        code = compile(f"lambda {', '.join(self.arguments)}: ({source})", PLACE, "eval")
        return eval(code, {**names, **PROVIDED, self.function: own, "_result": result})

    def rehearse(self, values: Mapping[str, Any]) -> None:
        """Evaluate each part of the call that needs nothing of a student's, such as ``1 / C``."""
        known = PROVIDED | dict(values)
        known.pop(self.function, None)
        waiting: list[Any] = [parsed(self.call)]
        while waiting:
            node = waiting.pop()
            is_a_value = isinstance(node, ast.expr) and not isinstance(node, ast.Starred)
            if not is_a_value or any(name not in known for name in names_in(node)):
                waiting += ast.iter_child_nodes(node)
                continue
            try:
                eval(compile(ast.Expression(node), PLACE, "eval"), known)
            except Exception as error:  # The instructor's code may fail in any way.
                raise InputError(
                    f"in call, {ast.unparse(node)} raised {type(error).__name__}: {error}. "
                    "X and y are numpy arrays. Correct it."
                ) from None
