"""Everything that svmforms raises or warns."""

from __future__ import annotations

from typing import Any


class SVMFormsError(ValueError):
    """The root of every error that svmforms raises."""


class InputError(SVMFormsError):
    """The data or a parameter cannot be used as given."""


class WithheldError(InputError, AttributeError):
    """A fit was asked for something that could not be read from its problem."""


class NotSeparableError(SVMFormsError):
    """A hard margin was asked of classes that no hyperplane separates."""


class BudgetError(SVMFormsError):
    """The slack budget L lies outside the range ``lowest <= L < highest``.

    Attributes
    ----------
    lowest : float
        The least total slack of any hyperplane.
    highest : float
        The total slack of the best constant classifier, which needs no hyperplane.
    """

    def __init__(self, message: str, lowest: float, highest: float) -> None:
        super().__init__(message)
        self.lowest = lowest
        self.highest = highest

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.lowest, self.highest)


class NotConvexError(SVMFormsError):
    """The problem is not convex, or is not written so that cvxpy can tell."""


class TooLargeError(SVMFormsError):
    """The problem would not fit in memory."""


class AccuracyWarning(UserWarning):
    """A fit could not be certified as optimal."""
