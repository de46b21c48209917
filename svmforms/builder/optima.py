"""Every optimum of a classifier that has the common form, and not only the one in its fit.

Once one optimal pair (θ, α) is known, the KKT conditions are linear in each of the two. So the
optimal θ fill a polytope, as do the optimal α, and a linear program says whether one lies in a box.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import cvxpy as cp
import numpy as np
from scipy.optimize import linprog

from svmforms.builder.formulation import Formulation
from svmforms.errors import InputError
from svmforms.inputs.arrays import Matrix, Vector
from svmforms.reading.affine import Unreadable, require
from svmforms.reading.primal import Primal
from svmforms.results.certificate import TOLERANCE
from svmforms.results.fit import ClassifierFit
from svmforms.solving.hinge.program import HingeProgram
from svmforms.solving.hinge.solver import HingeSolution, solve_hinge
from svmforms.solving.reduction import Reduction, reduction_of


@dataclass(frozen=True, eq=False)
class Polytope:
    """The vectors known + image @ d, for every step d with limits @ d ≤ room."""

    known: Vector
    image: Matrix
    limits: Matrix
    room: Vector

    def meets(self, low: Vector, high: Vector, *, any_scale: bool = False) -> bool:
        """Say whether it has a vector in this box, or in a multiple of it by any s > 0."""
        size = np.abs(self.known).max() or 1.0
        if any_scale:
            unit = max(np.abs(low).max(), np.abs(high).max()) / size
            if not unit:
                return False
            low, high = low / unit, high / unit
        # The unknowns are d and s. linprog meets each row to 1e-7, so each is divided by its size.
        # A 0 has none, and is met to a millionth of the largest entry, as a solver would meet it.
        entries = np.abs(self.known)[:, None]
        sizes = np.where(entries <= TOLERANCE * size, 10 * size, np.maximum(entries, size / 1000))
        rows = np.vstack(
            [
                np.column_stack([-self.image, low, -self.known]) / sizes,
                np.column_stack([self.image, -high, self.known]) / sizes,
                np.column_stack([self.limits, np.zeros(len(self.room)), -self.room]),
            ]
        )
        rows = rows[~np.isneginf(rows).any(axis=1)]  # These are the open sides of the box.
        bounds = [(None, None)] * self.image.shape[1] + [(0.01, None) if any_scale else (1, 1)]
        return linprog(np.zeros(len(bounds)), rows[:, :-1], -rows[:, -1], bounds=bounds).success

    def least_length(self) -> float:
        """Return the length of its shortest vector."""
        step = cp.Variable(self.image.shape[1])
        length = cp.norm(self.known + self.image @ step) / np.linalg.norm(self.known)
        problem = cp.Problem(cp.Minimize(length), [self.limits @ step <= self.room])
        return float(problem.solve(cp.CLARABEL) * np.linalg.norm(self.known))

    def reaches(self, length: float) -> bool:
        """Say whether it has a vector this long, by branch and bound.

        Between a and b, x² is at most (a + b)x − ab. So a linear program bounds a box's lengths.
        """
        sides = [
            [self._furthest(sign * row) for row in np.eye(len(self.known))] for sign in (-1, 1)
        ]
        if np.isnan(sides).any():  # It is unbounded.
            return True
        boxes = [(np.diag(sides[0]), np.diag(sides[1]))]
        while boxes:
            low, high = boxes.pop()
            rows = np.vstack([self.limits, self.image, -self.image])
            room = np.r_[self.room, high - self.known, self.known - low]
            x = replace(self, limits=rows, room=room)._furthest(low + high)
            gaps = (x - low) * (high - x)
            if x @ x >= length**2 * (1 - 1e-6):
                return True
            if x @ x + gaps.sum() >= length**2:
                is_cut = np.arange(len(x)) == gaps.argmax()
                boxes += [(low, np.where(is_cut, x, high)), (np.where(is_cut, x, low), high)]
        return False

    def _furthest(self, direction: Vector) -> Vector:
        cost = -direction @ self.image
        best = linprog(cost / (abs(cost).max() or 1), self.limits, self.room, bounds=(None, None))
        return self.known + self.image @ best.x if best.success else np.nan * self.known


@dataclass(frozen=True, eq=False)
class Optima:
    """All the optima of a problem, on the scale of its fit."""

    fit: ClassifierFit
    planes: Polytope  # β₀, and then β unless there is a kernel
    slacks: Polytope  # and then the margin's level, all as shares of the fit's level
    alphas: Polytope
    costs: Vector  # the most that each α can be
    # The multiples of the fit's numbers that are right: those of the fit, of the stated problem,
    # and of the common form, in which a worked solution is found.
    f_scales: set[float]
    alpha_scales: set[float]
    slack_scales: set[float]
    is_balanced: bool  # whether Σαy = 0, as it is if nothing constrains β₀

    @property
    def slopes(self) -> Polytope:
        """Every optimal β."""
        return replace(self.planes, known=self.planes.known[1:], image=self.planes.image[1:])

    def has_margin(self, low: float, high: float) -> bool:
        """Say whether an optimum has a margin in this range. A lasso or a ν may leave a choice."""
        margin, slopes = self.fit.margin, self.slopes
        if low <= margin <= high or low <= 0:
            return bool(low <= margin <= high)
        if slopes.image.any():
            if low > margin:
                return slopes.least_length() <= self.fit.level / low
            return slopes.reaches(self.fit.level / high)
        levels = replace(self.slacks, known=self.slacks.known[-1:], image=self.slacks.image[-1:])
        return levels.meets(np.array([low / margin]), np.array([high / margin]))

    def has_slack(self, low: Vector, high: Vector) -> bool:
        """Say whether an optimum's slacks are in this box, as shares of its margin or as in f."""
        return self.slacks.meets(np.r_[low, 1], np.r_[high, 1], any_scale=True) or any(
            self.slacks.meets(np.r_[low / scale, -np.inf], np.r_[high / scale, np.inf])
            for scale in self.slack_scales
        )


def optima_of(form: Formulation) -> Optima:
    """Solve a problem of two classes, and describe all its optima."""
    reading, fit = form.reading(), form.solve()
    try:
        require(isinstance(fit, ClassifierFit), "it is no classifier of two classes")
        reduction = reduction_of(reading)
        require(not reduction.is_relaxation, "it has a constraint that is not linear in β₀ and β")
        require(len(reduction.sign) == len(form.y) and getattr(fit, "level", 0), "it has no margin")
        require(fit.certificate.ok, "its optimum could not be certified")
    except Unreadable as obstacle:
        raise InputError(
            f"Answers by hand cannot be marked for {form.name}, since {obstacle}. They can for a "
            "hard margin, or for a penalty plus hinges. Use form.evaluate to measure others."
        ) from None
    assert isinstance(fit, ClassifierFit)
    assert reduction.edge is not None
    program = reduction.program(form.X if hasattr(fit, "beta") else reading.features)
    solved, n = solve_hinge(program), len(form.y)
    level = reduction.edge + solved.rho
    stretch = fit.level / level  # from the common form's f to the fit's
    beta0 = solved.beta0 if abs(solved.beta0) > TOLERANCE * level else 0.0  # The rest is rounding.
    theta = np.r_[beta0, solved.beta, [solved.rho] * program.has_rho]
    caps = program.c if program.budget is None else program.at_cost(solved.cost).c

    steps, limits, room = _moves_of_theta(program, solved, theta, caps)
    shown = slice(1 + len(solved.beta) * hasattr(fit, "beta"))
    planes = Polytope(stretch * theta[shown], stretch * steps[shown], limits, room)
    pays = solved.alpha >= caps * (1 - TOLERANCE)
    slack_steps = np.vstack([-(pays[:, None] * program.A @ steps)[:n], program.has_rho * steps[-1]])
    slacks = Polytope(np.r_[solved.slack[:n], level] / level, slack_steps / level, limits, room)
    steps, limits, room = _moves_of_alpha(program, solved, theta, caps)
    alphas = Polytope(stretch * solved.alpha[:n], stretch * steps[:n], limits, room)
    costs = stretch * caps[:n] if program.budget is None else np.full(n, np.inf)
    own_scale = _own_total(reduction, solved) / (alphas.known.sum() or 1.0)
    f_scales = {1.0} if isinstance(reduction.form, Primal) else {1.0, 1 / stretch}
    scales = f_scales, {1.0, own_scale or 1.0, 1 / stretch}, {fit.level, level}
    return Optima(fit, planes, slacks, alphas, costs, *scales, not program.A[n:, 0].any())


def _moves_of_theta(
    program: HingeProgram, solved: HingeSolution, theta: Vector, caps: Vector
) -> tuple[Matrix, Matrix, Vector]:
    """Return how θ can move, as a `Polytope` has it, while α stays optimal with it."""
    A, alpha, residual = program.A, solved.alpha, solved.residual
    sizes = np.abs(A).max(axis=0)
    steps = np.diag(1 / np.where(sizes > 0, sizes, 1))[:, program.q == 0]  # A ridge fixes the rest.
    # A row with α > 0 stays on or inside the margin, and one with α below its cost on or outside.
    is_active, is_below = alpha > TOLERANCE * alpha.max(), alpha < caps * (1 - TOLERANCE)
    # Under a lasso, a θⱼ can be positive only where Σαᵢaᵢⱼ = wⱼ, and negative only where it is −wⱼ.
    unit, pull, reach = np.eye(len(theta)), alpha @ A, program.w * (1 - TOLERANCE)
    no_plus, no_minus = (reach > 0) & (pull < reach), (reach > 0) & (pull > -reach)
    limits = np.vstack([A[is_active], -A[is_below], unit[no_plus], -unit[no_minus]]) @ steps
    room = np.r_[residual[is_active], -residual[is_below], -theta[no_plus], theta[no_minus]]
    return steps, *_normalized(limits, room)


def _moves_of_alpha(
    program: HingeProgram, solved: HingeSolution, theta: Vector, caps: Vector
) -> tuple[Matrix, Matrix, Vector]:
    """Return how α can move. Only rows on the margin have a choice, and a budget of its price."""
    A, alpha, is_on = program.A, solved.alpha, solved.residual == 0
    size = alpha.max() or 1.0
    repriced = size * (np.isfinite(caps) & (program.budget is not None))
    steps = np.column_stack([size * np.eye(len(alpha))[:, is_on], repriced * (solved.residual > 0)])
    cap_steps = np.column_stack([np.zeros((len(alpha), is_on.sum())), repriced])
    # Σαᵢaᵢⱼ must stay as it is, except that it may range over ±wⱼ where a lasso holds θⱼ at 0.
    pull, is_held = alpha @ A, (program.w > 0) & (theta == 0)
    up, down = is_held * (program.w - pull), is_held * (program.w + pull)
    limits = np.vstack([A.T @ steps, -A.T @ steps, -steps, steps - cap_steps])
    noise = TOLERANCE * np.abs(A.T) @ np.abs(steps)
    limits[: 2 * len(theta)] *= np.abs(limits[: 2 * len(theta)]) > np.vstack([noise, noise])
    return steps, *_normalized(limits, np.r_[up, down, alpha, caps - alpha])


def _normalized(limits: Matrix, room: Vector) -> tuple[Matrix, Vector]:
    sizes = np.abs(limits).max(axis=1)
    kept = sizes > 0
    return limits[kept] / sizes[kept, None], np.maximum(room[kept], 0) / sizes[kept]


def _own_total(reduction: Reduction, solved: HingeSolution) -> float:
    """Return the total of a primal's multipliers of its margins, or of a dual's variables."""
    reduction, solved = reduction.settled(solved)
    x, multipliers, _ = reduction.restore(solved)
    form = reduction.form
    own = (
        multipliers[form.comparisons.number]
        if isinstance(form, Primal)
        else form.coefficients(x)[0]
    )
    return float(np.abs(own).sum())
