"""Somebody's own answer to a formulation, measured against the optimum."""

from __future__ import annotations

import math
from dataclasses import dataclass

from svmforms.results.detector import DetectorFit
from svmforms.results.fit import ClassifierFit, Fit, RegressorFit
from svmforms.results.joint import JointFit


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Candidate(Fit):
    """What `Formulation.evaluate` returns. It has all that a `Fit` has.

    Its `multipliers` are only those that its α settles, so β₀ and β alone give none.

    Attributes
    ----------
    objective : float
        The problem's objective at the candidate, with the other variables at their best.
    feasible : bool
        Whether it meets every constraint, to a millionth of that constraint's size.
    breach : float
        By how much it breaks the worst constraint, in that constraint's own units.
    gap : float
        How much worse its objective is than the optimum, as a share of the optimum; or the plain
        difference, if the optimum is 0. Only a candidate that breaks a constraint can be below 0.
    """

    feasible: bool
    gap: float
    breach: float = float("nan")  # in one that was stored by release 0.1

    def _verdict(self) -> dict[str, str]:
        broken = f"NO: a constraint is off by {self.breach:.3g}"
        if math.isnan(self.breach):
            broken = f"NO: a constraint is off by {self.certificate.residual:.1e}"
        return {"gap": f"{self.gap:.3g}", "feasible": "yes" if self.feasible else broken}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ClassifierCandidate(Candidate, ClassifierFit):
    """A candidate for a classification problem.

    Where the problem allows no slack, `margin` is the distance to the nearest point, or 0 if one
    is misclassified.
    """


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RegressorCandidate(Candidate, RegressorFit):
    """A candidate for a regression problem."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class DetectorCandidate(Candidate, DetectorFit):
    """A candidate for a problem with no y."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class JointCandidate(Candidate, JointFit):
    """A candidate for a joint problem of many classes."""
