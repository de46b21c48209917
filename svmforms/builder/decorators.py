"""Turn a function that returns a cvxpy problem into a builder."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, overload

import cvxpy as cp

from svmforms.builder.declarations import Declarations
from svmforms.builder.definition import BY_LOSS, Definition, definition_of
from svmforms.builder.duals.definition import DualDefinition
from svmforms.builder.duals.origin import Origin
from svmforms.builder.formulation import Formulation
from svmforms.errors import InputError
from svmforms.inputs.arrays import Matrix, Vector
from svmforms.inputs.targets import DETECTOR, MULTICLASSIFIER

Function = Callable[..., cp.Problem]
Builder = Callable[..., Formulation]
DeclaredF = Callable[[Any, Matrix], Vector]
Edge = Callable[[Any], float] | float


@overload
def classifier(function: Function, /) -> Builder: ...
@overload
def classifier(
    *,
    statement: str | None = None,
    why: str | None = None,
    relaxes: Sequence[str] = (),
    f: DeclaredF | None = None,
    margin: Edge | None = None,
) -> Callable[[Function], Builder]: ...
def classifier(
    function: Function | None = None,
    /,
    *,
    statement: str | None = None,
    why: str | None = None,
    relaxes: Sequence[str] = (),
    f: DeclaredF | None = None,
    margin: Edge | None = None,
) -> Any:
    """Make a classification builder from a function that returns a cvxpy problem.

    The function gets a float matrix X, labels y of ±1, and its own parameters. Its problem may be
    a primal or a dual, in any notation: f and the margin are read from its expressions. A
    parameter named ``kernel`` arrives with a method ``gram(X)``.

    Parameters
    ----------
    function : callable
        ``function(X, y, **parameters)``.
    statement : str, optional
        The problem in LaTeX, as the rows of an ``aligned`` block, if it is stated in another way
        than it is solved.
    why : str, optional
        A sentence on why the problem as solved agrees with the statement.
    relaxes : list of str, optional
        The labels of inequalities that stand for equations of the statement. An answer at which
        one is not tight is not certified.
    f : callable, optional
        Declares f, where it cannot be read: ``f(v, X)`` gives its value on any rows X. The
        attributes of v are the variables' values, the parameters, and the training X and y.
    margin : float or callable, optional
        Declares the value of yf on the margin, where that cannot be read: a number, or
        ``margin(v)``.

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
    decorate = _decorator("classifier", statement, why, _checked(f, margin, relaxes))
    return decorate if function is None else decorate(function)


@overload
def regressor(function: Function, /) -> Builder: ...
@overload
def regressor(
    *,
    statement: str | None = None,
    why: str | None = None,
    relaxes: Sequence[str] = (),
    f: DeclaredF | None = None,
    tube: Edge | None = None,
) -> Callable[[Function], Builder]: ...
def regressor(
    function: Function | None = None,
    /,
    *,
    statement: str | None = None,
    why: str | None = None,
    relaxes: Sequence[str] = (),
    f: DeclaredF | None = None,
    tube: Edge | None = None,
) -> Any:
    """Make a regression builder from a function that returns a cvxpy problem.

    It works as `classifier` does, but y is numeric and ``standardize`` scales y too. The
    tube is whatever the problem compares |y − f| with.

    Parameters
    ----------
    function : callable
        ``function(X, y, **parameters)``.
    statement, why, relaxes, f : optional
        As in `classifier`.
    tube : float or callable, optional
        Declares the tube's half-width, where that cannot be read: a number, or ``tube(v)``.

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
    decorate = _decorator("regressor", statement, why, _checked(f, tube, relaxes))
    return decorate if function is None else decorate(function)


def detector(
    function: Function | None = None,
    /,
    *,
    statement: str | None = None,
    why: str | None = None,
    relaxes: Sequence[str] = (),
    f: DeclaredF | None = None,
) -> Any:
    """Make a builder for a problem with no y, whose f is below 0 at an outlier.

    The problem may part the points from the origin, as `one_class` and its dual do, or keep them
    within a ball. f is read as the room that a point's constraint has, before any slack.

    Parameters
    ----------
    function : callable
        ``function(X, **parameters)``.
    statement, why, relaxes, f : optional
        As in `classifier`.

    Returns
    -------
    callable
        Takes the user's X and the function's parameters, and returns a `Formulation`.

    Examples
    --------
    >>> @sf.detector
    ... def smallest_ball(X):
    ...     centre, radius = cp.Variable(X.shape[1]), cp.Variable()
    ...     return cp.Problem(cp.Minimize(radius), [cp.norm(x - centre) <= radius for x in X])
    >>> smallest_ball([[0, 0], [4, 0], [1, 1], [2, 1]]).solve().predict([[2, 1.9], [2, 2.1]])
    array([ 1, -1])
    """
    decorate = _decorator(DETECTOR, statement, why, _checked(f, None if f is None else 0, relaxes))
    return decorate if function is None else decorate(function)


def multiclassifier(
    function: Function | None = None,
    /,
    *,
    statement: str | None = None,
    why: str | None = None,
    relaxes: Sequence[str] = (),
    f: DeclaredF | None = None,
    margin: Edge | None = None,
) -> Any:
    """Make a builder for one problem that gives each of many classes its own f.

    The function gets y as whole numbers: 0 for the first class in sort order, 1 for the next, and
    so on. Its coefficients may be a matrix, either way round, or a vector for each class.

    Parameters
    ----------
    function : callable
        ``function(X, y, **parameters)``.
    statement, why, relaxes : optional
        As in `classifier`.
    f : callable, optional
        Declares f, where it cannot be read: ``f(v, X)`` gives a column for each class.
    margin : float or callable, optional
        Declares by how much the own class's f is asked to beat the others.

    Returns
    -------
    callable
        Takes the user's X and y and the function's parameters, and returns a `Formulation`.

    Examples
    --------
    >>> @sf.multiclassifier
    ... def weston_watkins(X, y, *, C):
    ...     own = np.eye(y.max() + 1)[y]
    ...     W, b = cp.Variable((X.shape[1], own.shape[1])), cp.Variable((1, own.shape[1]))
    ...     f = X @ W + b
    ...     lead = cp.sum(cp.multiply(own, f), axis=1, keepdims=True) - f
    ...     loss = cp.sum(cp.pos(1 - own - lead))
    ...     return cp.Problem(cp.Minimize(cp.sum_squares(W) / 2 + C * loss))
    >>> weston_watkins([0, 2, 4], ["a", "b", "c"], C=10).solve().predict([2.5]).tolist()
    ['b']
    """
    decorate = _decorator(MULTICLASSIFIER, statement, why, _checked(f, margin, relaxes))
    return decorate if function is None else decorate(function)


def dual_of(builder: Builder) -> Builder:
    """Make a builder whose problem is the derived dual of another's.

    It goes wherever a builder does, so a homework can ask for the dual of any primal.

    Parameters
    ----------
    builder : callable
        A built-in builder, or your own.

    Returns
    -------
    callable
        Takes what `builder` takes, and returns ``builder(...).dual()``.

    Examples
    --------
    >>> dual = sf.dual_of(sf.soft_margin)
    >>> dual([0, 1, 3], [-1, 1, 1], C=5).solve().variables["alpha"]
    array([2., 2., 0.])
    """
    definition = DualDefinition.of(Origin(definition_of(builder)))

    def build(*args: Any, **kwargs: Any) -> Formulation:
        return builder(*args, **kwargs).dual()

    build.__name__ = definition.name
    build.__doc__ = f"The derived dual of {builder.__name__}, which takes the same arguments."
    vars(build).update(__signature__=inspect.signature(builder), definition=definition)
    return build


def by_loss(*, statement: str, why: str) -> Callable[[Function], Builder]:
    """Make a builder that classifies or regresses according to its ``loss``."""
    return _decorator(BY_LOSS, statement, why, Declarations())


def _checked(f: DeclaredF | None, edge: Edge | None, relaxes: Sequence[str]) -> Declarations:
    if not (f is None or callable(f)):
        raise InputError("f must be a function, as in f=lambda v, X: v.b + X @ v.w.")
    return Declarations(f, edge, (relaxes,) if isinstance(relaxes, str) else tuple(relaxes))


def _decorator(
    kind: str, statement: str | None, why: str | None, declared: Declarations
) -> Callable[[Function], Builder]:
    def decorate(function: Function) -> Builder:
        if not callable(function):
            raise InputError(
                f"@sf.{kind} goes on a function. Pass LaTeX by name, as statement=...."
            )
        return builder_of(Definition(function, kind, statement, why, declared))

    return decorate


def builder_of(definition: Definition) -> Builder:
    """Return the function that users call."""

    @functools.wraps(definition.function)
    def build(*args: Any, **kwargs: Any) -> Formulation:
        declared = definition.declared.as_they_are_now()
        called = (
            definition
            if declared is definition.declared
            else replace(definition, declared=declared)
        )
        return Formulation(called, definition.task(args, kwargs))

    signature = definition.signature.replace(return_annotation=Formulation)
    vars(build).update(__signature__=signature, definition=definition)
    return build
