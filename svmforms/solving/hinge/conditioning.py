"""Restate a program in units where its numbers are near 1, and translate the answer back.

It stays the same problem: when a column is divided by s, its qⱼ is divided by s² and its wⱼ
by s. Every factor is a power of two, so the divisions are exact.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.linalg.blas import dger

from svmforms.inputs.arrays import Matrix, Unsigned, Vector
from svmforms.solving.hinge.program import HingeProgram


@dataclass(frozen=True)
class Units:
    """What one unit of the conditioned program is in the original one."""

    centre: Vector  # of the features
    level: float  # the fitted value from which the intercept is measured
    residual: float
    theta: Vector
    cost: float
    row: Vector  # by which each row has been divided, beyond `residual`: 1 but for a constraint

    def of(self, beta0: float, beta: Vector) -> Vector:
        """Return the conditioned θ that has this intercept and these slopes."""
        return np.concatenate([[beta0 + self.centre @ beta - self.level], beta]) / self.theta


#: A constraint's cost, beside the loss's and the penalty's. No multiplier of data in double
#: precision comes near it, so the constraint is met exactly.
ENDLESS = 1e40


def condition(program: HingeProgram) -> tuple[HingeProgram, Units]:
    """Return the conditioned program, and the way back. A disposable program's A is used up."""
    sign, losses = program.sign, program.losses
    # A median is one of the data, so subtracting it from its neighbours loses no digit.
    some = program.A[losses][:: 1 + len(sign) // 2000]
    centre = _median(some[:, 1:] * some[:, :1])
    # A − sign · centreᵀ, in one pass.
    A = dger(-1.0, np.append(0.0, centre), sign, a=program.A.T, overwrite_a=program.is_disposable).T
    # As C falls, f tends to the best constant, and only their tiny difference holds the answer.
    level = _best_constant(program)
    h = program.h - sign * level

    residual = float(_typical_size(np.abs(h[losses]).sum() / losses.stop))
    column = _typical_size(np.ones(losses.stop) @ Unsigned(A[losses]) / losses.stop)
    if (column != 1).any():
        A /= column
    q, w = program.q * residual / column**2, program.w / column
    has_cost = not program.hard and program.budget is None
    cost = float(_power_of_two(program.c[losses].max() if has_cost else q[1:].min()))
    c, row = program.c / (cost if has_cost else 1.0), np.ones(len(h))
    if program.constraints:
        rest = slice(losses.stop, None)
        row[rest] = _typical_size(np.abs(A[rest]).max(axis=1))
        A[rest] /= row[rest, None]
        # A limit on slack is met at a cost of up to ENDLESS itself.
        beyond = ENDLESS if has_cost else ENDLESS**2
        c[rest] = beyond * max(1.0, q.max() / cost, w.max() / cost)
    budget = None if program.budget is None else program.budget / residual
    conditioned = HingeProgram(
        A, h / row / residual, c, q / cost, w / cost, budget, constraints=program.constraints
    )
    units = Units(centre, program.origin + level, residual, residual / column, cost, row)
    return conditioned, units


def _best_constant(program: HingeProgram) -> float:
    """Return the intercept that is best when β = 0: a weighted quantile of the rows' kinks."""
    sign, weight = program.sign[program.losses], program.c[program.losses]
    kinks = program.h[program.losses] * sign
    if weight.min() == weight.max():  # Then there is no need to sort them.
        position = max(int(np.count_nonzero(sign > 0)) - 1, 0)
        kinks.partition(position)
        return float(kinks[position])
    order = kinks.argsort()
    position = int(weight[order].cumsum().searchsorted(weight[sign > 0].sum()))
    return float(kinks[order[min(position, len(order) - 1)]])


def _median(columns: Matrix) -> Vector:
    middle = len(columns) // 2
    return np.partition(columns, middle, axis=0)[middle]


def _typical_size(mean: Vector) -> Vector:
    """Return a power of two near a mean size, or 1 where all the entries are 0."""
    return _power_of_two(np.where(mean > 0, mean, 1.0))


def _power_of_two(size: Vector | float) -> Vector:
    return np.exp2(np.rint(np.log2(size)))
