"""The range of budgets that a hyperplane can meet, found quickly enough to follow a drag."""

from __future__ import annotations

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp

from svmforms.explore.points import Points
from svmforms.inputs.dataset import Scaling


def budget_range(points: Points, known_separable: bool = False) -> tuple[float, float]:
    """Return the least total slack of any hyperplane, and that of the best constant."""
    highest = 2.0 * min(np.sum(points.positive), np.sum(~points.positive))
    return 0.0 if known_separable else _least_slack(points), float(highest)


def _least_slack(points: Points) -> float:
    """Solve the dual: max Σα, subject to 0 ≤ α ≤ 1, Σαy = 0 and Σαyx = 0."""
    y = np.where(points.positive, 1.0, -1.0)
    # No change of units alters the answer, and the solver's tolerances suit these.
    X = Scaling.of(points.values).apply(points.values)
    balance = LinearConstraint(np.vstack([y, y * X.T]), 0, 0)
    # With no integer variables this is a linear program, and starts sooner than linprog does.
    lowest = -milp(-np.ones(len(y)), constraints=balance, bounds=Bounds(0, 1)).fun
    # Any α but 0 can be scaled until an entry is 1, so the answer is 0 or at least 2.
    return float(lowest) if lowest > 1 else 0.0
