"""The range of one variable, or one multiplier, over all the optimal answers."""

from __future__ import annotations

from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.optimize import linprog

from svmforms.inputs.arrays import Indices, Vector
from svmforms.solving.general.conic import ConicProgram


def free_moves(
    program: ConicProgram, x: Vector, z: Vector, column: int, fixed: Indices
) -> list[Vector] | None:
    """Return the moves of x that take one coordinate to its least and its greatest optimum.

    x stays optimal while Px is unchanged, every constraint holds, and those with a multiplier
    stay tight. That is a linear program. None means that the coordinate has no bounded room.
    """
    cones = program.cones
    tight = cones.is_zero | ~cones.is_linear | (z > 1e-13 * np.abs(z).max(initial=0))
    unchanged = sp.vstack([program.A[tight], program.P[program.P.diagonal() > 0]])
    room = np.maximum(program.b - program.A @ x, 0)[~tight]
    bounds = np.tile([-np.inf, np.inf], (len(x), 1))
    bounds[fixed] = 0.0
    limits = {"A_ub": program.A[~tight], "b_ub": room, "bounds": bounds}
    return _extremes(column, unchanged, limits, np.abs(x).max())


def free_multiplier_moves(
    program: ConicProgram, x: Vector, z: Vector, row: int
) -> list[Vector] | None:
    """Do the same for one multiplier.

    z stays optimal while Aᵀz is unchanged, and it stays at 0 or above on the tight constraints
    and at 0 on the others.
    """
    cones = program.cones
    tight = program.b - program.A @ x <= 1e-12 * np.abs(x).max()
    bounds = np.column_stack([np.where(cones.is_zero, -np.inf, -z), np.full(len(z), np.inf)])
    bounds[~cones.is_linear | ~(tight | cones.is_zero)] = 0.0
    return _extremes(row, program.A.T, {"bounds": bounds}, np.abs(z).max())


def _extremes(
    place: int, unchanged: sp.sparray, limits: dict[str, Any], size: float
) -> list[Vector] | None:
    rows, count = unchanged.shape
    aim = (np.arange(count) == place).astype(float)
    moves = []
    for sense in (1, -1):
        result = linprog(sense * aim, A_eq=unchanged, b_eq=np.zeros(rows), **limits)
        if not result.success:
            return None
        moves.append(result.x)
    return moves if moves[1][place] - moves[0][place] > 1e-9 * size else None
