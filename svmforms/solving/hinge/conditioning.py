"""Restate a program in units where its numbers are near 1, and translate the answer back.

It stays the same problem: when a column is divided by s, its qⱼ is divided by s² and its wⱼ
by s. Every factor is a power of two, so the divisions are exact.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from svmforms.arrays import Matrix, Vector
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
    centre = _median(program.A[:, 1:] * sign[:, None])
    A = program.A - np.outer(sign, np.r_[0.0, centre])
    # As C falls, f tends to the best constant, and only their tiny difference holds the answer.
    level = _best_constant(program)
    h = program.h - sign * level

    sizes = _typical_size(np.column_stack([h, A]))
    residual, column = float(sizes[0]), sizes[1:]
    q, w = program.q * residual / column**2, program.w / column
    has_cost = not program.hard and program.budget is None
    cost = float(_power_of_two(program.c.max() if has_cost else q[1:].min()))
    conditioned = HingeProgram(
        A / column,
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


def _typical_size(columns: Matrix) -> Vector:
    """Return the mean size of each column's entries, or 1 for a column of zeros."""
    size = np.abs(columns).mean(axis=0)
    return _power_of_two(np.where(size > 0, size, 1.0))


def _power_of_two(size: Vector | float) -> Vector:
    return np.exp2(np.round(np.log2(size)))
