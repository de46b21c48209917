"""Turn a function that returns a cvxpy problem into a builder."""

from __future__ import annotations

import copy
import functools
import inspect
from collections.abc import Callable
from typing import Any, overload

import cvxpy as cp

from svmforms.dataset import prepare
from svmforms.errors import InputError
from svmforms.fitting import Task
from svmforms.formulation import Definition, Formulation

Function = Callable[..., cp.Problem]
Builder = Callable[..., Formulation]

KEYWORDS: dict[str, dict[str, Any]] = {
    "classifier": {"positive": None, "standardize": False},
    "regressor": {"standardize": False},
}


@overload
def classifier(function: Function, /) -> Builder: ...
@overload
def classifier(
    *, statement: str | None = None, why: str | None = None
) -> Callable[[Function], Builder]: ...
def classifier(
    function: Function | None = None, /, *, statement: str | None = None, why: str | None = None
) -> Any:
    """Make a classification builder from a function that returns a cvxpy problem.

    The function gets a float matrix X, labels y of ±1, and its own parameters. Its problem has
    variables named ``beta0`` and ``beta``. The margins are taken to lie at f = ±1, or at f = ±M
    if it has a variable named ``M``.

    Parameters
    ----------
    function : callable
        ``function(X, y, **parameters)``.
    statement : str, optional
        The problem in LaTeX, as the rows of an ``aligned`` block.
    why : str, optional
        A sentence on why the problem as solved agrees with the statement.

    Returns
    -------
    callable
        Takes the user's X and y and the function's parameters, and returns a `Formulation`.
        It also takes ``positive``, the label coded +1 (by default the later in sort order), and
        ``standardize``, to centre each feature and divide it by its standard deviation.

    Examples
    --------
    >>> @sf.classifier
    ... def squared_hinge(X, y, *, C):
    ...     beta0 = cp.Variable(name="beta0")
    ...     beta = cp.Variable(X.shape[1], name="beta")
    ...     loss = cp.sum_squares(cp.pos(1 - cp.multiply(y, beta0 + X @ beta)))
    ...     return cp.Problem(cp.Minimize(0.5 * cp.sum_squares(beta) + C * loss))
    >>> squared_hinge([-1, 1], ["no", "yes"], C=1).solve().beta
    array([0.8])
    """
    decorate = functools.partial(_builder, kind="classifier", statement=statement, why=why)
    return decorate if function is None else decorate(function)


@overload
def regressor(function: Function, /) -> Builder: ...
@overload
def regressor(
    *, statement: str | None = None, why: str | None = None
) -> Callable[[Function], Builder]: ...
def regressor(
    function: Function | None = None, /, *, statement: str | None = None, why: str | None = None
) -> Any:
    """Make a regression builder from a function that returns a cvxpy problem.

    It works as `classifier` does, but y is numeric and ``standardize`` scales y too. A
    parameter named ``epsilon`` is taken as the half-width of the tube.

    Parameters
    ----------
    function : callable
        ``function(X, y, **parameters)``, with variables named ``beta0`` and ``beta``.
    statement, why : str, optional
        As in `classifier`.

    Returns
    -------
    callable
        Takes the user's X and y and the function's parameters, and returns a `Formulation`.

    Examples
    --------
    >>> @sf.regressor
    ... def least_absolute(X, y):
    ...     beta0 = cp.Variable(name="beta0")
    ...     beta = cp.Variable(X.shape[1], name="beta")
    ...     return cp.Problem(cp.Minimize(cp.norm1(y - beta0 - X @ beta)))
    >>> least_absolute([0, 1, 2, 3, 4], [0, 2, 90, 6, 8]).solve().beta
    array([2.])
    """
    decorate = functools.partial(_builder, kind="regressor", statement=statement, why=why)
    return decorate if function is None else decorate(function)


def _builder(function: Function, kind: str, statement: str | None, why: str | None) -> Builder:
    if not callable(function):
        raise InputError(f"@sf.{kind} goes on a function. Pass LaTeX by name, as statement=....")
    definition = Definition(function, kind, statement, why)
    signature = _signature(function, kind)
    name = getattr(function, "__name__", kind)

    @functools.wraps(function)
    def build(*args: Any, **kwargs: Any) -> Formulation:
        X, y, parameters = _bind(name, signature, args, kwargs)
        keywords = {keyword: parameters.pop(keyword) for keyword in KEYWORDS[kind]}
        data = prepare(X, y, classify=kind == "classifier", **keywords)
        return Formulation(definition, Task(name, data, parameters))

    vars(build).update(__signature__=signature, definition=definition)
    return build


def _signature(function: Function, kind: str) -> inspect.Signature:
    """Return the function's signature with the decorator's keywords added."""
    own = list(inspect.signature(function).parameters.values())
    taken = [each.name for each in own if each.name in KEYWORDS[kind]]
    if len(own) < 2 or taken:
        raise InputError(
            f"A builder takes X, y and then its own parameters. The decorator adds "
            f"{' and '.join(KEYWORDS[kind])}, so give yours other names."
        )
    added = [
        inspect.Parameter(keyword, inspect.Parameter.KEYWORD_ONLY, default=default)
        for keyword, default in KEYWORDS[kind].items()
    ]
    parameters = sorted(own + added, key=lambda each: each.kind)
    return inspect.Signature(parameters, return_annotation=Formulation)


def _bind(
    name: str, signature: inspect.Signature, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[Any, Any, dict[str, Any]]:
    """Return X, y and the other arguments, each checked against the range in its annotation."""
    try:
        signature.bind_partial(*args, **kwargs)  # reports a misspelt name before a missing one
        bound = signature.bind(*args, **kwargs)
    except TypeError as error:
        wanted = [
            f"{each.name}=..."
            for each in list(signature.parameters.values())[2:]
            if each.default is each.empty
        ]
        raise InputError(
            f"{name}: {error}. Call it as {name}({', '.join(['X', 'y', *wanted])})."
        ) from None
    bound.apply_defaults()
    (_, X), (_, y), *rest = bound.arguments.items()
    parameters: dict[str, Any] = {}
    for key, value in rest:
        parameter = signature.parameters[key]
        if parameter.kind is parameter.VAR_KEYWORD:
            parameters |= value
            continue
        for rule in getattr(parameter.annotation, "__metadata__", ()):
            value = rule.check(key, value) if hasattr(rule, "check") else value
        parameters[key] = value if callable(value) else copy.copy(value)
    return X, y, parameters
