"""The range of one variable over all the optimal answers."""

from __future__ import annotations

import numpy as np
import scipy.sparse as sp
from scipy.optimize import linprog

from svmforms.arrays import Indices, Vector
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
    aim = (np.arange(len(x)) == column).astype(float)
    moves = []
    for sense in (1, -1):
        result = linprog(
            sense * aim, program.A[~tight], room, unchanged, np.zeros(unchanged.shape[0]), bounds
        )
        if not result.success:
            return None
        moves.append(result.x)
    return moves if moves[1][column] - moves[0][column] > 1e-9 * np.abs(x).max() else None
