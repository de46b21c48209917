"""The range of one variable over all the optimal answers."""

from __future__ import annotations

from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.optimize import linprog

from svmforms.inputs.arrays import Indices, Vector
from svmforms.results.certificate import TOLERANCE
from svmforms.solving.general.conic import ConicProgram

#: Beside the largest multiplier, one this small is what rounding leaves of 0.
NO_MULTIPLIER = 1e-13


def free_moves(
    program: ConicProgram, x: Vector, z: Vector, column: int, fixed: Indices
) -> list[Vector] | None:
    """Return the moves of x that take one coordinate to its least and its greatest optimum.

    x stays optimal while Px is unchanged, every constraint holds, and those with a multiplier
    stay tight. That is a linear program. None means that the coordinate has no bounded room.
    """
    cones = program.cones
    tight = cones.is_zero | ~cones.is_linear | (z > NO_MULTIPLIER * np.abs(z).max(initial=0))
    unchanged = sp.vstack([program.A[tight], program.P[program.P.diagonal() > 0]])
    room = np.maximum(program.b - program.A @ x, 0)[~tight]
    bounds = np.tile([-np.inf, np.inf], (len(x), 1))
    bounds[fixed] = 0.0
    limits = {"A_ub": program.A[~tight], "b_ub": room, "bounds": bounds}
    return _extremes(column, unchanged, limits, np.abs(x).max())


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
    return moves if moves[1][place] - moves[0][place] > TOLERANCE * size else None
