"""Turn a function that returns a cvxpy problem into a builder."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, overload

import cvxpy as cp

from svmforms.builder.definition import BY_LOSS, Definition
from svmforms.builder.formulation import Formulation
from svmforms.errors import InputError

Function = Callable[..., cp.Problem]
Builder = Callable[..., Formulation]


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
    if it has a variable named ``M``. A dual has a parameter named ``kernel`` and a variable named
    ``alpha`` instead.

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
        It also takes ``positive``, the label coded +1 (by default the later in sort order);
        ``basis``, one of `svmforms.bases` or a function that expands X; and ``standardize``,
        to then centre each feature and divide it by its standard deviation.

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


def by_loss(*, statement: str, why: str) -> Callable[[Function], Builder]:
    """Make a builder that classifies or regresses according to its ``loss``."""
    return functools.partial(_builder, kind=BY_LOSS, statement=statement, why=why)


def _builder(function: Function, kind: str, statement: str | None, why: str | None) -> Builder:
    if not callable(function):
        raise InputError(f"@sf.{kind} goes on a function. Pass LaTeX by name, as statement=....")
    definition = Definition(function, kind, statement, why)

    @functools.wraps(function)
    def build(*args: Any, **kwargs: Any) -> Formulation:
        return Formulation(definition, definition.task(args, kwargs))

    if build.__module__.startswith("svmforms.formulations."):
        function.__qualname__ += ".__wrapped__"  # where pickle can find it, now the name is taken
    signature = definition.signature.replace(return_annotation=Formulation)
    vars(build).update(__signature__=signature, definition=definition)
    return build
