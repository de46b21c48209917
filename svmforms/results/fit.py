"""What solving a formulation returns."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

import numpy as np

from svmforms.inputs import read_new_features
from svmforms.inputs.arrays import Indices, Labels, Vector, read_only
from svmforms.inputs.dataset import Dataset
from svmforms.inputs.parameters import title
from svmforms.results.certificate import Certificate
from svmforms.results.confusion import Confusable
from svmforms.results.functions import Function, Hyperplane
from svmforms.results.tables import shown_literally

if TYPE_CHECKING:
    import pandas as pd

ON, INSIDE, MISCLASSIFIED, OUTSIDE = "on margin", "inside margin", "misclassified", "outside margin"
ON_TUBE, INSIDE_TUBE, OUTSIDE_TUBE = "on tube", "inside tube", "outside tube"


@dataclass(frozen=True)
class Equivalents:
    """The settings at which the other formulations give the same classifier.

    Attributes
    ----------
    L : float
        The budget, for `slack_budget` and `max_margin_budget`.
    C : float
        A cost, for `soft_margin`.
    C_interval : tuple of float
        The least and the greatest such cost. Often many costs give one classifier.
    lam : float
        1 / C, for `hinge_ridge`.
    """

    L: float
    C: float
    C_interval: tuple[float, float]
    lam: float


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Fit:
    """A solved formulation. It never changes.

    With ``standardize=True`` every number here is on the standardised scale, while `predict`
    takes and returns the user's units.

    Attributes
    ----------
    beta0 : float
        The intercept: the midpoint of `beta0_interval`.
    beta0_interval : tuple of float
        Every intercept that is optimal with this β. Usually its ends are equal.
    objective : float
        The optimal value of the problem as it is stated.
    alpha : ndarray
        The multiplier of each row. Where the penalty is ‖β‖², β = Σαᵢyᵢxᵢ for a classifier and
        β = Σαᵢxᵢ for a regressor.
    support : ndarray
        The positions, from 0, of the rows whose α is not zero.
    certificate : Certificate
        The evidence that this is the optimum.
    method : str
        What solved it.
    name : str
        The formulation's name.
    """

    name: str
    beta0: float
    beta0_interval: tuple[float, float]
    objective: float
    alpha: Vector
    support: Indices
    certificate: Certificate
    method: str

    _parameters: Mapping[str, Any]
    data: Dataset
    f: Function
    #: How far each row is past its margin, or past the tube's edge: exactly 0 on it.
    overshoot: Vector

    def __post_init__(self) -> None:
        for value in [
            getattr(self.f, "beta", None),
            *(getattr(self, field.name) for field in fields(self)),
        ]:
            if isinstance(value, np.ndarray):
                read_only(value)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.__post_init__()  # Arrays come out of a pickle unlocked.

    @property
    def beta(self) -> Vector:
        """The coefficients. A kernel other than the linear one has none."""
        if not isinstance(self.f, Hyperplane):
            raise AttributeError("A kernel fit has no beta. Its coefficients are alpha.")
        return self.f.beta

    @property
    def parameters(self) -> dict[str, Any]:
        """The formulation's parameters, by name."""
        return dict(self._parameters)

    @property
    def slack(self) -> Vector:
        """The least slack of each row: max(0, 1 − yf), or max(0, |y − f| − ε) in regression."""
        return read_only(np.maximum(self.overshoot, 0))

    @property
    def points(self) -> pd.DataFrame:
        """A table of the training rows, with the columns y, f, slack, alpha and role."""
        import pandas as pd

        columns = {
            "y": self.data.target,
            "f": self.f(self.data.X),
            "slack": self.slack,
            "alpha": self.alpha,
            "role": self.roles,
        }
        return shown_literally(pd.DataFrame(columns, index=self.data.features.index))

    def predict(self, X: Any) -> np.ndarray:
        """Predict y for new rows."""
        raise NotImplementedError

    def __repr__(self) -> str:
        low, high = self.beta0_interval
        interval = f"  (any value in [{low:.6g}, {high:.6g}] is optimal)" if low < high else ""
        named = zip(self.data.names, getattr(self, "beta", ()), strict=False)
        shown = [f"{name} {value:.6g}" for name, value in named]
        proof = self.certificate
        lines = {
            "beta0": f"{self.beta0:.6g}{interval}",
            **({"beta": ", ".join(shown[:15]) + ", ..." * (len(shown) > 15)} if shown else {}),
            **self._summary(),
            "total slack": f"{self.slack.sum():.6g}",
            "support vectors": f"{len(self.support)} of {len(self.alpha)}",
            "objective": f"{self.objective:.6g}",
            "certified": f"yes (gap {proof.gap:.0e}, KKT residual {proof.residual:.0e})"
            if proof.ok
            else f"NO: {proof.reason}",
        }
        scale = ", on standardised data" if self.data.standardized else ""
        body = "".join(f"\n  {label:<16} {text}" for label, text in lines.items())
        return f"Fit of {title(self.name, self.parameters)}{scale}{body}"

    @property
    def is_straight(self) -> bool:
        """Whether f is linear in the user's own features."""
        return hasattr(self, "beta") and self.data.expansion is None

    def _evaluate(self, X: Any) -> Vector:
        return self.f(self.data.transform(read_new_features(X, self.data.features).values))

    @property
    def roles(self) -> Labels:
        """Where each training row lies, in the words of the ``role`` column of `points`."""
        raise NotImplementedError

    def _summary(self) -> dict[str, str]:
        return {}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ClassifierFit(Fit, Confusable):
    """A solved classification problem. It has all that a `Fit` has.

    Attributes
    ----------
    margin : float
        The half-width M of the margin, in the space of the basis or the kernel if there is one.
        Infinite when β = 0.
    equivalents : Equivalents or None
        The L, C and λ that give this classifier. None where no such conversion is known: with
        a lasso term, or for an edited problem.
    """

    margin: float
    equivalents: Equivalents | None

    #: The margins lie at f = ±level: 1, or M for a unit-norm fit, or 0 for the perceptron.
    level: float

    @property
    def classes(self) -> tuple[Any, Any]:
        """The labels coded −1 and +1, in that order."""
        assert self.data.classes is not None
        negative, positive = self.data.classes.tolist()
        return negative, positive

    def decision_function(self, X: Any) -> Vector:
        """Evaluate f on new rows.

        Parameters
        ----------
        X : array-like or DataFrame
            Rows in the user's units. A DataFrame's columns are matched by name.

        Returns
        -------
        ndarray
            f(x), which is positive on the side of ``classes[1]``.

        Examples
        --------
        >>> fit = sf.hard_margin([0, 2], ["no", "yes"]).solve()
        >>> fit.decision_function([0, 1, 4])
        array([-1.,  0.,  3.])
        """
        return self._evaluate(X)

    def predict(self, X: Any) -> Labels:
        """Classify new rows.

        Parameters
        ----------
        X : array-like or DataFrame
            Rows in the user's units. A DataFrame's columns are matched by name.

        Returns
        -------
        ndarray
            The user's own labels. A point with f = 0 gets ``classes[0]``.

        Examples
        --------
        >>> sf.hard_margin([0, 2], ["no", "yes"]).solve().predict([0.5, 1.5]).tolist()
        ['no', 'yes']
        """
        assert self.data.classes is not None
        return self.data.classes[(self._evaluate(X) > 0).astype(int)]

    @property
    def roles(self) -> Labels:
        """Whether each training row is outside, on or inside the margin, or misclassified."""
        wrong = (self.f(self.data.X) > 0) != (self.data.y > 0)
        cases = [self.overshoot == 0, wrong, self.overshoot > 0]
        return np.select(cases, [ON, MISCLASSIFIED, INSIDE], OUTSIDE)

    def _summary(self) -> dict[str, str]:
        return {
            "classes": f"{self.classes[0]!r} is -1, {self.classes[1]!r} is +1",
            "margin": f"{self.margin:.6g}",
            "training errors": str(np.sum(self.roles == MISCLASSIFIED)),
        }


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RegressorFit(Fit):
    """A solved regression problem. It has all that a `Fit` has.

    Attributes
    ----------
    epsilon : float
        The half-width of the tube. It is 0 for a formulation with no parameter of that name.
    """

    epsilon: float

    def predict(self, X: Any) -> Vector:
        """Predict y for new rows.

        Parameters
        ----------
        X : array-like or DataFrame
            Rows in the user's units. A DataFrame's columns are matched by name.

        Returns
        -------
        ndarray
            Predictions in the user's units.

        Examples
        --------
        >>> sf.svr([0, 1, 2], [1, 3, 5], epsilon=0, lam=0.1).solve().predict([10])
        array([21.])
        """
        return self.data.y_scaling.undo(self._evaluate(X))

    @property
    def roles(self) -> Labels:
        """Whether each training row is inside, on or outside the tube."""
        cases = [self.overshoot > 0, self.overshoot == 0]
        return np.select(cases, [OUTSIDE_TUBE, ON_TUBE], INSIDE_TUBE)
