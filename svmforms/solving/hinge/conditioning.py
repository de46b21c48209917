"""Restate a program in units where its numbers are near 1, and translate the answer back.

It stays the same problem: when a column is divided by s, its qⱼ is divided by s² and its wⱼ
by s. Every factor is a power of two, so the divisions are exact.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from svmforms.inputs.arrays import Matrix, Vector
from svmforms.solving.hinge.program import HingeProgram


@dataclass(frozen=True)
class Units:
    """What one unit of the conditioned program is in the original one."""

    centre: Vector  # of the features
    level: float  # the fitted value from which the intercept is measured
    residual: float
    theta: Vector
    cost: float


def condition(program: HingeProgram) -> tuple[HingeProgram, Units]:
    """Return the conditioned program, and the way back."""
    sign = program.A[:, 0]
    # A median is one of the data, so subtracting it from its neighbours loses no digit.
    some = program.A[:: 1 + len(sign) // 2000]
    centre = _median(some[:, 1:] * some[:, :1])
    A = np.outer(sign, np.append(0.0, centre))
    np.subtract(program.A, A, out=A)
    # As C falls, f tends to the best constant, and only their tiny difference holds the answer.
    level = _best_constant(program)
    h = program.h - sign * level

    residual = float(_typical_size(np.abs(h).mean()))
    column = _typical_size(replace(program, A=A).column_sizes(np.ones(len(h))) / len(h))
    A /= column
    q, w = program.q * residual / column**2, program.w / column
    has_cost = not program.hard and program.budget is None
    cost = float(_power_of_two(program.c.max() if has_cost else q[1:].min()))
    conditioned = HingeProgram(
        A,
        h / residual,
        program.c / cost if has_cost else program.c,
        q / cost,
        w / cost,
        None if program.budget is None else program.budget / residual,
    )
    return conditioned, Units(centre, program.origin + level, residual, residual / column, cost)


def _best_constant(program: HingeProgram) -> float:
    """Return the intercept that is best when β = 0: a weighted quantile of the rows' kinks."""
    sign = program.A[:, 0]
    weight = np.ones(len(sign)) if program.hard else program.c
    kinks = program.h * sign
    order = np.argsort(kinks)
    position = np.searchsorted(np.cumsum(weight[order]), weight[sign > 0].sum())
    return float(kinks[order[min(int(position), len(order) - 1)]])


def _median(columns: Matrix) -> Vector:
    middle = len(columns) // 2
    return np.partition(columns, middle, axis=0)[middle]


def _typical_size(mean: Vector) -> Vector:
    """Return a power of two near a mean size, or 1 where all the entries are 0."""
    return _power_of_two(np.where(mean > 0, mean, 1.0))


def _power_of_two(size: Vector | float) -> Vector:
    return np.exp2(np.round(np.log2(size)))
