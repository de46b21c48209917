"""What a model does. That outranks its numbers, whatever they are called."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares

from svmforms.grading.questions.cases import PLANE, PLANES, Case, Point, is_finite
from svmforms.grading.submitted.answers import Answer, probes
from svmforms.inputs.arrays import Matrix, Vector
from svmforms.inputs.targets import DETECTOR, REGRESSOR

#: Within this share of its size, a model's f is linear. It may use float32.
LINEAR = 1e-4
#: Two f are the same if their difference varies by less than this share of their own spread.
SAME_F = 0.02
#: Where intercepts are fitted to a model's classes, a move costs this much beside a row's deficit.
COST_OF_A_MOVE = 1e-3
#: The deficit of a row whose label is no class at all, which would otherwise be infinite.
MOST_DEFICIT = 1e3


@dataclass(frozen=True, eq=False)
class Behaviour:
    """A model's f on the probes, or its classes on some rows, or both."""

    case: Case
    name: str  # of the method
    values: np.ndarray | None
    rows: Matrix  # the probes, and then any pairs that lie just either side of its boundary
    labels: Vector  # ±1, or the number of the class

    @classmethod
    def of(cls, answer: Answer, case: Case) -> Behaviour | None:
        """Return what the answer's model does. None if it has no model that could be tried."""
        shape, p = case.f(case.optimum, probes(case.X)).shape, case.X.shape[1]
        values, table = (
            [each for each in pieces if len(each.values) and is_finite(each.values)]
            for pieces in (answer.behaviour, answer.labelled if case.kind != REGRESSOR else [])
        )
        values = [each for each in values if len(each.values) == np.prod(shape)]
        table = [each for each in table if len(each.values) % (p + 1) == 0]
        if not values and not table:
            return None
        both = table[0].values.reshape(-1, p + 1) if table else np.zeros((0, p + 1))
        labels = both[:, -1] if case.shape == PLANES else np.where(both[:, -1] > 0, 1.0, -1.0)
        if case.kind == DETECTOR and set(both[:, -1]) == {0, 1}:  # Either may mark the outliers.
            labels *= np.sign(labels @ np.sign(case.f(case.optimum, both[:, :-1]))) or 1.0
        f = values[0].values.reshape(shape) if values else None
        return cls(case, (values or table)[0].name, f, both[:, :-1], labels)

    @property
    def is_telling(self) -> bool:
        """Whether it shows where f is 0. A model that gives one class everywhere does not."""
        return self.values is not None or len(set(self.labels)) > 1

    def predicts(self, point: Point) -> bool:
        """Say whether its classes are those of this f."""
        if not len(self.labels):
            return True
        lead = self._leads(self.case.f(point, self.rows))
        spread = self.case.f(point, self.case.X).std(axis=0).max()
        return bool(lead.min() > -SAME_F / 2 * spread)

    def completed(self, slope: Vector) -> Point | None:
        """Return this slope with the intercept that the model acts on, if there is one."""
        case = self.case
        assert case.optimum.intercept is not None
        if self.values is not None:
            g = case.without_intercept(slope, probes(case.X))
            u, v = g - g.mean(axis=0), self.values - self.values.mean(axis=0)
            # A classifier's method may give f on another scale, as the distance is.
            scale = 1.0 if case.kind == REGRESSOR else np.sum(u * v) / (np.sum(u * u) or 1.0)
            if not (scale > 0 and np.ptp(v - scale * u) <= SAME_F * v.std()):
                return None
            intercept = np.atleast_1d((self.values / scale - g).mean(axis=0))
        elif case.shape == PLANES:
            intercept = self._intercepts_near(Point(slope, case.optimum.intercept))
        else:  # Each row of one class bounds the intercept from below, and each of the other above.
            limits = -case.without_intercept(slope, self.rows)
            low = limits[self.labels > 0].max(initial=-np.inf)
            high = limits[self.labels < 0].min(initial=np.inf)
            middle = np.array([(low + high) / 2])
            intercept = middle if low > high else case.optimum.intercept.clip(low, high)
        return Point(slope, intercept) if self.predicts(Point(slope, intercept)) else None

    def _intercepts_near(self, point: Point) -> Vector:
        """Move each class's intercept until the classes are the model's. Many may be optimal."""
        assert point.intercept is not None
        if self.predicts(point):
            return point.intercept

        def deficits(move: Vector) -> Vector:
            leads = self._leads(self.case.f(point, self.rows) + move)
            return np.r_[leads.clip(-MOST_DEFICIT, 0), COST_OF_A_MOVE * move]

        return point.intercept + least_squares(deficits, 0 * point.intercept).x

    def _leads(self, f: np.ndarray) -> Vector:
        """Return, for each row, a number that is below 0 if f gives it another class."""
        if f.ndim == 1:
            return self.labels * f
        own = np.where(self.labels[:, None] == np.arange(f.shape[1]), f, -np.inf)
        return own.max(axis=1) - f.max(axis=1)

    def plane(self) -> Point | None:
        """Return the β and β₀ that its values show, if they are linear in x."""
        case, (n, _) = self.case, self.case.X.shape
        if self.values is None or case.has_alpha:
            return None
        f = self.values.reshape(len(self.values), -1)
        intercept, slope = f[n], f[n + 1 :] - f[n]
        error = np.abs(case.X @ slope + intercept - f[:n]).max()
        return Point(slope.ravel(), intercept) if error <= LINEAR * np.abs(f).max() else None

    def without_numbers(self) -> Point | None:
        """Return an f that does what the model does: its flat boundary, or else the optimum's."""
        case = self.case
        if not self.is_telling:
            return case.optimum if self.predicts(case.optimum) else None
        edge = self.rows[len(probes(case.X)) :]
        if case.shape != PLANE or not len(edge):
            return self.completed(case.optimum.slope)
        # Classes do not show the length of β, so it gets the optimum's.
        centred = edge - edge.mean(axis=0)
        slope = np.linalg.eigh(centred.T @ centred)[1][:, 0] * case.length(case.optimum.slope)
        return self.completed(slope) or self.completed(-slope)

    def fault(self) -> str:
        """Say how a model falls short, where no numbers explain what it does."""
        case = self.case
        if not case.has_alpha and self.is_telling and case.shape != PLANES:
            return f"Its model's {self.name} is not linear in x. Which kernel does it use?"
        return (
            f"Its model's {self.name} is not the optimal one, and it has no "
            f"{'α' if case.has_alpha else 'β'} that would show why."
        )
