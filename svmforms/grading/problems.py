"""The right problem and its near misses, in one form each for primals and duals.

A mistake is a problem with one field changed. It is solved like any other, and an answer has made
that mistake if it is optimal there.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import cvxpy as cp
import numpy as np

from svmforms.inputs.arrays import Matrix, Vector
from svmforms.solving.backend import Backend

# libsvm stops when its KKT conditions hold to 1e-3, and these leave room for that.
VIOLATION = 3e-3  # of a constraint
GAP = 1e-3  # in the objective, relatively; five times that under a constraint on slack
DISTANCE = 1e-2  # of a unique β, relatively
HAIR = 5e-4  # of slack, at each point that should be on the margin
#: A sum gathers the errors of all the α, so it gets this many times the tolerance of one.
SUM_ALLOWANCE = 3
#: Where the optimal α give β = 0, this share of ‖α‖² stands in for ‖β‖².
LEAST_SHARE = 1e-6
#: Stands in for a divisor of 0. It is far below any solver's tolerance.
TINY = 1e-12


class Faults(NamedTuple):
    """How an answer falls short. Each sentence is empty if there is nothing to say."""

    infeasible: str
    suboptimal: str
    size: float  # the worst fault, as a multiple of its tolerance


@dataclass(frozen=True)
class Primal:
    """Minimise a penalty plus cost · loss, or subject to loss ≤ limit. An answer is (β₀, β)."""

    X: Matrix
    y: Vector
    ridge: float = 0.0  # on ‖β‖²
    lasso: float = 0.0  # on ‖β‖₁
    length: float = 0.0  # on ‖β‖
    cost: float = 1.0
    limit: float | None = None
    slack: str = "sum"  # or "squared", "shared" by all points, or "negative" allowed
    epsilon: float | None = None  # in regression
    margin: float = 1.0
    intercept: str = "free"  # or "penalized" or "absent"
    broadcast: bool = False  # every label meets every point

    def solve(self) -> Vector | str:
        """Return the optimum, or the solver's status if there is none."""
        theta = cp.Variable(self.X.shape[1] + 1)
        objective, loss = self._terms(theta)
        constraints = [] if self.limit is None else [loss <= self.limit]
        constraints += [theta[0] == 0] if self.intercept == "absent" else []
        status = Backend().run(cp.Problem(cp.Minimize(objective), constraints))
        return status if theta.value is None else np.asarray(theta.value)

    def distance(self, theta: Vector, optimum: Vector, scale: Vector) -> float:
        """Return how far β is from the optimum's, relatively. `scale` stands in if that is 0."""
        size = np.maximum(np.linalg.norm(optimum[1:]), 0.05 * np.linalg.norm(scale[1:]))
        return float(np.linalg.norm((theta - optimum)[1:]) / size)

    def faults(self, theta: Vector, optimum: Vector, scale: Vector) -> Faults:
        """Judge an answer against the optimum."""
        (value, loss), (best, _) = (
            [_number(term) for term in self._terms(cp.Constant(point))]
            for point in (theta, optimum)
        )
        excess = 0.0 if self.limit is None else (loss - self.limit) / max(self.limit, 1)
        excess = max(excess, abs(theta[0]) if self.intercept == "absent" else 0)
        if self.limit:
            broken = (
                f"The points need a total slack of {loss:.5g}, but the budget is {self.limit:.5g}."
            )
        else:
            broken = f"One point has y f(x) = {self.margin - loss:.4g}, but each needs at least 1."
        # libsvm leaves up to p + 1 points a hair inside the margin, which a high cost magnifies.
        hair = self.cost * len(theta) * HAIR if self.ridge and self.limit is None else 0.0
        gap = (value - best - hair) / max(
            abs(best), 0.01 * float(scale[1:] @ scale[1:]) * (self.ridge or self.lasso or 1)
        )
        # With no ridge term, an answer far from our β can be just as good.
        distance = self.distance(theta, optimum, scale) if self.ridge else 0.0
        return _faults(
            excess, broken, gap / (1 if self.limit is None else 5), value, best, distance
        )

    def _terms(self, theta: cp.Expression) -> tuple[cp.Expression, cp.Expression]:
        """Return the objective, with the least slack that θ allows, and that total slack."""
        f = theta[0] + self.X @ theta[1:]
        if self.epsilon is not None:
            short = cp.abs(self.y - f) - self.epsilon
        elif self.broadcast:
            short = cp.hstack([self.margin - f, self.margin + f])
        else:
            short = self.margin - cp.multiply(self.y, f)
        if self.slack == "shared":
            # Bounding the positive part by 0 would leave a solver no interior to move in.
            loss = cp.max(short) if self.limit == 0 else cp.pos(cp.max(short))
        else:
            each = short if self.slack == "negative" else cp.pos(short)
            counts = np.repeat([np.sum(self.y > 0), np.sum(self.y < 0)], len(self.y))
            each = cp.square(each) if self.slack == "squared" else each
            loss = counts @ each if self.broadcast else cp.sum(each)
        beta = theta if self.intercept == "penalized" else theta[1:]
        terms = [(self.ridge, cp.sum_squares), (self.lasso, cp.norm1), (self.length, cp.norm2)]
        penalty = cp.sum([weight * term(beta) for weight, term in terms if weight])
        return (penalty + self.cost * loss if self.limit is None else penalty), loss


@dataclass(frozen=True)
class Dual:
    """The textbook dual. An answer is α, which in regression is the signed α* − α."""

    K: Matrix
    y: Vector
    C: float
    epsilon: float | None = None  # in regression
    half: float = 0.5
    balanced: bool = True
    label_product: bool = True

    def solve(self) -> Vector | str:
        """Return the optimum, or the solver's status if there is none."""
        alpha = cp.Variable(len(self.y))
        size = alpha if self.epsilon is None else cp.abs(alpha)
        constraints = [alpha >= 0] if self.epsilon is None else []
        constraints += [size <= self.C] if self.C < np.inf else []
        constraints += [self._signs @ alpha == 0] if self.balanced else []
        status = Backend().run(cp.Problem(cp.Maximize(self._objective(alpha)), constraints))
        return status if alpha.value is None else np.asarray(alpha.value)

    def distance(self, alpha: Vector, optimum: Vector, scale: Vector) -> float:
        """Return how far β is from the optimum's, relatively. α itself need not be unique."""
        size = np.maximum(optimum @ self._Q @ optimum, LEAST_SHARE * optimum @ optimum + TINY)
        return float(np.sqrt(abs((alpha - optimum) @ self._Q @ (alpha - optimum)) / size))

    def faults(self, alpha: Vector, optimum: Vector, scale: Vector) -> Faults:
        """Judge an answer against the optimum."""
        unit = self.C if self.C < np.inf else max(np.abs(optimum).max(), TINY)
        total = self._signs @ alpha
        largest, least = np.abs(alpha).max(), alpha.min()
        below_zero = -least if self.epsilon is None else 0.0
        imbalance = abs(total) / SUM_ALLOWANCE if self.balanced else 0.0
        breaches = {
            f"One α has size {largest:.4g}, above its bound {self.C:.4g}.": largest - self.C,
            f"One α is {least:.4g}, below 0.": below_zero,
            f"The signed α sum to {total:.4g}, not to 0.": imbalance,
        }
        broken = max(breaches, key=lambda sentence: breaches[sentence])
        value, best = (_number(self._objective(cp.Constant(point))) for point in (alpha, optimum))
        gap = (best - value) / max(abs(best), TINY)
        return _faults(
            breaches[broken] / unit, broken, gap, value, best, self.distance(alpha, optimum, scale)
        )

    @property
    def _signs(self) -> Vector:
        return self.y if self.epsilon is None else np.ones(len(self.y))

    @property
    def _Q(self) -> Matrix:
        return np.outer(self._signs, self._signs) * self.K if self.label_product else self.K

    def _objective(self, alpha: cp.Expression) -> cp.Expression:
        gain = (
            cp.sum(alpha)
            if self.epsilon is None
            else self.y @ alpha - self.epsilon * cp.norm1(alpha)
        )
        return gain - self.half * cp.quad_form(alpha, self._Q, assume_PSD=True)


#: The right problem for a case, or a near miss.
Problem = Primal | Dual


def _number(constant: cp.Expression) -> float:
    return float(np.asarray(constant.value))


def _faults(
    excess: float, broken: str, gap: float, value: float, best: float, distance: float
) -> Faults:
    suboptimal = ""
    if gap > GAP:
        suboptimal = (
            f"Its objective is {value:.5g} and the optimum is {best:.5g}: a gap of "
            f"{abs(value - best) / max(abs(best), TINY):.2%}."
        )
    elif distance > DISTANCE:
        suboptimal = f"Its β differs from the one optimal β by {distance:.1%}."
    size = max(excess / VIOLATION, gap / GAP, distance / DISTANCE)
    return Faults(broken if excess > VIOLATION else "", suboptimal, float(size))
