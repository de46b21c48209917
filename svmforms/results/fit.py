"""What solving a formulation returns."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from svmforms.errors import InputError, WithheldError
from svmforms.inputs import read_new_features, read_response
from svmforms.inputs.arrays import Indices, Labels, Mask, Matrix, Vector, read_only
from svmforms.inputs.dataset import Dataset
from svmforms.inputs.parameters import title
from svmforms.inputs.weights import resolve
from svmforms.results.certificate import Certificate
from svmforms.results.confusion import Confusable
from svmforms.results.exact import Exact
from svmforms.results.functions import Function, Hyperplane
from svmforms.results.kkt import NOT_KEPT, Audit, StoredAudit, as_table
from svmforms.results.pickles import public_names
from svmforms.results.scores import r_squared
from svmforms.results.solution import Equivalents, Raw
from svmforms.results.tables import shown_literally
from svmforms.results.typesetting import (
    NEW_ROW,
    WIDTH,
    as_text,
    decimal,
    paragraph,
    rows_of,
    spaced,
)

if TYPE_CHECKING:
    import pandas as pd

ON, INSIDE, MISCLASSIFIED, OUTSIDE = "on margin", "inside margin", "misclassified", "outside margin"
ON_TUBE, INSIDE_TUBE, OUTSIDE_TUBE = "on tube", "inside tube", "outside tube"

#: Passed for a member that could not be read. The fit then has no such member.
WITHHELD: Any = object()


#: A solver's objective is worth a line of the summary once it is this far off, relatively.
NOTICEABLE = 1e-4

#: The summary names no more coefficients than this.
MOST_SHOWN = 15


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
    variables : dict
        The value of each of the problem's variables, by name.
    multipliers : dict
        The multiplier of each constraint, by its label or else its position, as cvxpy has it.
    raw : Raw or None
        What the solver returned, before the polish. None for the structured method.
    route : str
        Which solver and which polish ran, and why each faster one did not.
    detour : str
        Empty, unless the answer is not the solver's own, polished. Then it says why.
    withheld : str
        Empty, unless f or the margin could not be read from the problem. Then it says how to
        declare them, and so does the error from any member that needs them.
    """

    name: str
    beta0: float
    beta0_interval: tuple[float, float]
    objective: float
    alpha: Vector
    support: Indices
    certificate: Certificate
    method: str

    variables: Mapping[str, Any]
    multipliers: Mapping[str | int, Any]
    raw: Raw | None
    detour: str
    withheld: str

    given: Mapping[str, Any]  # the parameters
    data: Dataset
    f: Function  # on rows in the builder's units
    #: How far each row is past its margin, or past the tube's edge: exactly 0 on it.
    overshoot: Vector
    length: float = np.nan  # of β, in the kernel's space if there is one
    audit: Audit = NOT_KEPT  # what `kkt` asks
    route: str = "It was not recorded."
    scales: str = ""  # how the problem's own α differs from `alpha`, if it does
    prover: Callable[[Fit], Exact] | None = None  # what `exact` asks

    #: What to say if β = 0.
    FLAT = "the optimum is beta = 0, so f is a constant, and every point gets the same prediction"

    def __post_init__(self) -> None:
        state = vars(self)
        for name in [name for name, value in state.items() if value is WITHHELD]:
            del state[name]
        beta = getattr(state.get("f"), "beta", None)
        for value in beta, *state.values(), *self.variables.values(), *self.multipliers.values():
            if isinstance(value, np.ndarray):
                read_only(value)

    def __getstate__(self) -> dict[str, Any]:
        # The problem can be large, or beyond pickle. Its table of conditions is neither.
        try:
            stored = StoredAudit(tuple(self.audit(self.variables, self.multipliers)))
        except Exception as error:  # No fit is lost for want of its table: `kkt` will say why.
            stored = StoredAudit(obstacle=str(error) or repr(error))
        return vars(self) | {"audit": stored}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "variables" not in state:  # It is from release 0.1, which kept none of these.
            state = public_names(state, "data", "f", "overshoot", "level")
            state["given"] = state.pop("_parameters")
            state |= {"variables": {}, "multipliers": {}, "raw": None, "detour": "", "withheld": ""}
        vars(self).update(state)
        self.__post_init__()  # Arrays come out of a pickle unlocked.

    if not TYPE_CHECKING:  # A type checker would otherwise accept any name.

        def __getattr__(self, name):
            if name in self.__dataclass_fields__ and vars(self).get("withheld"):
                raise WithheldError(self.withheld)
            return object.__getattribute__(self, name)

    @property
    def beta(self) -> Vector:
        """The coefficients. A kernel other than the linear one has none."""
        if not isinstance(self.f, Hyperplane):
            raise AttributeError("A kernel fit has no beta. Its coefficients are alpha.")
        return self.f.beta

    @property
    def parameters(self) -> dict[str, Any]:
        """The formulation's parameters, by name."""
        return dict(self.given)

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

    def kkt(self) -> pd.DataFrame:
        """Check each KKT condition, from the shown problem, `variables` and `multipliers`.

        At a kink, as in a hinge or a lasso, stationarity takes the best subgradient.

        Returns
        -------
        DataFrame
            With the columns ``condition``; ``constraint``, which for stationarity is a variable;
            ``residual``, relative to the terms in the condition; and ``holds``, which is whether
            that is at most 1e-9. Where a candidate lacks a multiplier the residual is NaN, and the
            row holds only if the candidate is optimal. If every condition holds and yet the answer
            is not certified, a last row gives the certificate's reason.

        Examples
        --------
        >>> sf.hard_margin([0, 2], [-1, 1]).solve().kkt().drop(columns="residual")
                         condition constraint  holds
        0             stationarity       beta   True
        1             stationarity      beta0   True
        2       primal feasibility     margin   True
        3         dual feasibility     margin   True
        4  complementary slackness     margin   True
        """
        return as_table(self.audit(self.variables, self.multipliers), self.certificate)

    def exact(self) -> Exact:
        """Return the optimum in fractions and surds, proved in rational arithmetic.

        That is possible for hinges under a ridge or a lasso, with any linear constraints, and for
        their duals, under the linear and polynomial kernels. A number such as 0.1 is read as 1/10.

        Returns
        -------
        Exact

        Raises
        ------
        InputError
            If there is no such answer, as with a radial kernel or standardised data.
        TooLargeError
            Beyond 200 points, or 60 features.

        Examples
        --------
        >>> exact = sf.hard_margin([[0, 0], [1, 2]], [-1, 1]).solve().exact()
        >>> exact.f, exact.alpha, exact.margin
        (2*x1/5 + 4*x2/5 - 1, (2/5, 2/5), sqrt(5)/2)
        """
        if self.prover is None:
            raise InputError(
                "This fit has too little of its problem to find the exact answer. It is a "
                "candidate, or was saved by an earlier release. Call exact() on form.solve()."
            )
        return self.prover(self)

    def predict(self, X: Any) -> np.ndarray:
        """Predict y for new rows."""
        raise NotImplementedError

    def latex(self) -> str:
        r"""Return the LaTeX of f and of the summary, for lecture notes, with no dollar signs.

        Examples
        --------
        >>> print(sf.hard_margin([0, 4], [-1, 1]).solve().latex())
        \begin{array}{l}
        \text{Fit of hard}\_\text{margin} \\
        ...
        f(x) & = -1 + 0.5 \, x_{1}
        ...
        """
        lines, f = self._lines(), vars(self).get("f")
        blocks = [NEW_ROW.join(paragraph(self._heading()))]
        if isinstance(f, Hyperplane):
            names = [_as_a_symbol(name) for name in self.data.names]
            blocks += [rows_of([("f(x)", f"= {_as_a_sum(self.beta0, f.beta, names)}")])]
            del lines["beta"]
            if self.beta0_interval[0] == self.beta0_interval[1]:
                del lines["beta0"]
        rows = [
            f"{'' if k else as_text(label)} & {line}"
            for label, text in lines.items()
            for k, line in enumerate(paragraph(text, 0.7 * WIDTH))
        ]
        return spaced([*blocks, f"\\begin{{array}}{{ll}}\n{NEW_ROW.join(rows)}\n\\end{{array}}"])

    def __repr__(self) -> str:
        body = "".join(f"\n  {label:<16} {text}" for label, text in self._lines().items())
        return self._heading() + body

    def _heading(self) -> str:
        scale = ", on standardised data" if self.data.standardized else ""
        return f"Fit of {title(self.name, self.parameters)}{scale}"

    def _lines(self) -> dict[str, str]:
        lines = self._about_f() if hasattr(self, "f") else {}
        lines |= {"objective": f"{self.objective:.6g}", **self._verdict()}
        if self.scales:
            lines["scales differ"] = self.scales
        raw = self.raw
        if raw is not None and (self.detour or not _is_near(raw.objective, self.objective)):
            lines["solver"] = (
                f"{raw.solver} said {raw.status!r}, with objective {raw.objective:.6g}"
            )
        notes = [self.detour, self.FLAT if self.is_flat and self.certificate.ok else ""]
        if isinstance(self, Confusable) and hasattr(self, "f") and not notes[1]:
            notes.append(self.only_class())
        if any(notes):
            lines["note"] = "; ".join(filter(None, notes))
        if self.withheld:
            lines["withheld"] = self.withheld
        return lines

    def _about_f(self) -> dict[str, str]:
        lines = self._coefficients() | self._summary()
        if hasattr(self, "overshoot"):
            lines["total slack"] = f"{self.slack[self.data.counted].sum():.6g}"
        if hasattr(self, "support"):
            lines["support vectors"] = f"{len(self.support)} of {len(self.alpha)}"
        return lines

    def _coefficients(self) -> dict[str, str]:
        low, high = self.beta0_interval
        interval = f"  (any value in [{low:.6g}, {high:.6g}] is optimal)" if low < high else ""
        lines = {} if np.isnan(self.beta0) else {"beta0": f"{self.beta0:.6g}{interval}"}
        if hasattr(self, "beta"):
            named = zip(self.data.names, self.beta, strict=True)
            shown = [f"{name} {value:.6g}" for name, value in named]
            lines["beta"] = ", ".join(
                shown if len(shown) <= MOST_SHOWN else [*shown[:MOST_SHOWN], "..."]
            )
        return lines

    def _verdict(self) -> dict[str, str]:
        proof = self.certificate
        if proof.ok:
            return {"certified": f"yes (gap {proof.gap:.0e}, KKT residual {proof.residual:.0e})"}
        return {"certified": f"NO: {proof.reason}"}

    @property
    def is_flat(self) -> bool:
        """Whether β = 0, so that f is the same at every point."""
        return vars(self).get("length") == 0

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
        The L, C, λ and ν that give this classifier. None where no such conversion is known, as
        with a lasso term or a further constraint.
    """

    margin: float
    equivalents: Equivalents | None

    #: The margins lie at f = ±level: what the problem compares yf with, such as 1 or M.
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
        cases = [self.overshoot == 0, self._is_wrong(), self.overshoot > 0]
        return np.select(cases, [ON, MISCLASSIFIED, INSIDE], OUTSIDE)

    @property
    def training_errors(self) -> int:
        """How many training rows are misclassified."""
        on_margin = self.overshoot == 0 if hasattr(self, "overshoot") else np.False_
        return int(np.sum((self._is_wrong() & ~on_margin)[self.data.counted]))

    def ranks(self, X: Any) -> Matrix:
        """Return −f and f, which rank the rows for each class. This is for svmforms' own use."""
        return np.outer(self._evaluate(X), [-1, 1])

    def _is_wrong(self) -> Mask:
        return (self.f(self.data.X) > 0) != (self.data.y > 0)

    def _summary(self) -> dict[str, str]:
        lines = {"classes": f"{self.classes[0]!r} is -1, {self.classes[1]!r} is +1"}
        if hasattr(self, "margin"):
            lines["margin"] = f"{self.margin:.6g}"
        same = vars(self).get("equivalents")
        if same is not None and same.nu is None:
            lines["equivalent nu"] = (
                f"none: at nu = {same.shared_nu:.6g} this classifier is only one of many optima"
            )
        return lines | {"training errors": str(self.training_errors)}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RegressorFit(Fit):
    """A solved regression problem. It has all that a `Fit` has.

    Attributes
    ----------
    epsilon : float
        The half-width of the tube that the problem states. It is 0 for a loss with no tube.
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

    def score(self, X: Any, y: Any, weights: Any = None) -> float:
        """Return R²: the share of the variance of y that the predictions explain.

        Parameters
        ----------
        X, y : array-like
            Test data.
        weights : array-like, optional
            Of these rows.

        Returns
        -------
        float

        Examples
        --------
        >>> sf.svr([0, 1, 2], [1, 3, 5], epsilon=0, lam=0.1).solve().score([0, 1], [0, 4])
        0.75
        """
        features = read_new_features(X, self.data.features)
        true = read_response(y, features)
        counts = np.ones(len(true)) if weights is None else resolve(weights, features)
        return r_squared(true, self.predict(features.values), counts)

    @property
    def roles(self) -> Labels:
        """Whether each training row is inside, on or outside the tube."""
        cases = [self.overshoot > 0, self.overshoot == 0]
        return np.select(cases, [OUTSIDE_TUBE, ON_TUBE], INSIDE_TUBE)


def _is_near(value: float, exact: float) -> bool:
    return abs(value - exact) <= NOTICEABLE * abs(exact) or abs(value) + abs(exact) < NOTICEABLE**2


def _as_a_symbol(name: str) -> str:
    """Write x1 as mathematics, and any other feature's name as the words that it is."""
    if re.fullmatch(r"(x\d+(\^\d+)?\*?)+", name):
        return re.sub(r"(\^?)(\d+)", lambda m: f"{m[1] or '_'}{{{m[2]}}}", name).replace("*", " ")
    return " ".join(paragraph(name, WIDTH / 2))


def _as_a_sum(beta0: float, beta: Vector, names: list[str]) -> str:
    terms = [(beta0, ""), *((b, rf" \, {name}") for b, name in zip(beta, names, strict=True) if b)]
    signed = [f"{'-' if c < 0 else '+'} {decimal(abs(c))}{name}" for c, name in terms]
    text = " ".join(signed[: MOST_SHOWN + 1] + [r"+ \dots"] * (len(signed) > MOST_SHOWN + 1))
    return text[0].strip("+") + text[2:]
