"""The steps from a kernel problem with many rows to its certified answer."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from svmforms.errors import NotSeparableError
from svmforms.inputs.arrays import Indices, Vector
from svmforms.inputs.blocks import BlockKernel
from svmforms.results.certificate import TOLERANCE
from svmforms.solving.hinge import HingeProgram, HingeSolution, solve_hinge
from svmforms.solving.hinge.aggregation import aggregate
from svmforms.solving.hinge.conditioning import condition
from svmforms.solving.hinge.interior import TIGHTEST
from svmforms.solving.hinge.kkt import FORGIVABLE_IN_A_KERNEL, certify
from svmforms.solving.hinge.ties import intercept_range
from svmforms.solving.kernel.working_set import Multipliers

MOST_ROUNDS, MOST_POLISHED = 500, 3_000

#: β is all but 0 when f varies by no more than this share of the targets' range.
FLAT = 1e-4

#: The interior point cannot tell a residual, or an α, from 0 when it is this small beside the rest.
NEAR = 1e-7

#: Σαy is 0, but for rounding, when it is this small beside Σα.
BALANCED = 1e-12


def solve_in_blocks(sketch: HingeProgram, kernel: BlockKernel) -> HingeSolution:
    """Start from the program on the kernel's rough features, and finish on the kernel itself."""
    state = Multipliers(sketch, kernel)
    if not sketch.hard and (start := _roughly(sketch)):
        state.move(np.arange(len(sketch.h)), *start)

    polishes, rows = 0, np.zeros(0, dtype=np.intp)
    for _ in range(MOST_ROUNDS):
        violation, spread = state.violation, np.ptp(state.g)
        is_wrong = violation > np.maximum(TOLERANCE * spread, state.rounding)
        if len(rows) == 0 or np.delete(is_wrong, rows).any():
            # A round costs the cube of its size, so many small ones beat a few large ones.
            most = max(400, len(kernel.X) // 20, int(state.free.sum()))
            rows = state.working_set(min(100 + 3 * int(is_wrong.sum()) // 2, most))
            solved = _roughly(state.subproblem(rows))
        else:
            rows, solved, polishes = _rows_to_polish(state), None, polishes + 1
            if len(rows) == 0:
                break
        alpha, intercept = solved or _exactly(state.subproblem(rows))
        state.move(rows, alpha[: len(rows)], intercept)
        if polishes == 3 or _is_finished(state, is_polished=solved is None):
            break
    n = len(kernel.X)
    pulls = (state.sign * state.alpha).reshape(-1, n).sum(axis=0)
    kernel.original.known_product = pulls, state.g[:n]
    return _certified(state)


def _rows_to_polish(state: Multipliers) -> Indices:
    """Return the rows near the margin, or none if the polish could not help.

    Where β is all but 0, the pull of rows that are held still would drown it in rounding. Then
    the polish needs every row.
    """
    spread = np.ptp(state.g)
    if spread > FLAT * np.ptp(state.program.h * state.sign):
        return state.working_set(10 + int(np.sum(state.violation[~state.free] > -NEAR * spread)))
    return np.arange(len(state.g) if len(state.g) <= MOST_POLISHED else 0)


def _is_finished(state: Multipliers, is_polished: bool) -> bool:
    """Say whether the KKT conditions hold. Only the polish can tell a tiny α from 0."""
    alpha, pulls = state.alpha, state.sign * state.alpha
    from_bound = np.minimum(alpha, state.program.c - alpha)[state.free]
    return bool(
        np.all(state.violation <= state.rounding)
        and abs(pulls.sum()) <= BALANCED * alpha.sum()
        and (is_polished or np.all(from_bound > NEAR * alpha.max()))
    )


def _roughly(program: HingeProgram) -> tuple[Vector, float] | None:
    """Return α, with exact bounds, and the intercept, by the interior-point method alone.

    It cannot say that there is no hard margin, so it returns None if it fails to find one.
    """
    conditioned, units = condition(program)
    rough = aggregate(conditioned, TIGHTEST)
    if program.hard and (rough.side > 0).any():
        return None
    alpha = np.minimum(rough.alpha * units.cost, program.c)
    theta = rough.theta * units.theta
    intercept = units.level - program.origin + theta[0] - units.centre @ theta[1:]
    return np.select([rough.side < 0, rough.side > 0], [0.0, program.c], alpha), float(intercept)


def _exactly(program: HingeProgram) -> tuple[Vector, float]:
    try:
        solution = solve_hinge(program)
    except NotSeparableError:  # Its range of budgets would be that of the working set alone.
        raise NotSeparableError(
            "No hyperplane in the kernel's space separates the two classes by more than rounding, "
            "so there is no hard margin. Allow slack: choose a finite C."
        ) from None
    return solution.alpha, solution.beta0


def _certified(state: Multipliers) -> HingeSolution:
    """Certify as a problem with one feature: each point's position along β, which is g/‖β‖."""
    program, sign, alpha = state.program, state.sign, state.alpha
    length = float(np.sqrt(np.maximum(sign * alpha @ state.g, 0)))
    A = np.column_stack([sign, sign * state.g / (length or 1.0)])
    along = replace(program, A=A, q=np.array([0.0, 1.0]), w=np.zeros(2))
    theta = np.array([state.intercept, length])

    unit = np.abs(program.h).mean()
    on_margin = np.abs(state.residual) <= np.minimum(state.rounding, FORGIVABLE_IN_A_KERNEL * unit)
    rounded = along.with_targets(program.h - on_margin * state.residual)
    down, up = map(float, intercept_range(rounded, theta, alpha))
    theta[0] += (down + up) / 2
    certificate = certify(along, theta, alpha)
    if not certificate.ok:
        certificate = certify(rounded, theta, alpha)

    residual = rounded.residual(theta)
    costs = (float(program.c[0]),) * 2 if (residual > 0).any() else (float(alpha.max()), np.inf)
    return HingeSolution(
        beta=theta[1:],
        centre=np.zeros(1),
        f_at_centre=program.origin + theta[0],
        beta0_room=(up - down) / 2,
        sign=sign,
        alpha=alpha,
        residual=residual,
        cost=costs[0] if program.hard else float(program.c[0]),
        cost_interval=(costs[0], costs[1]),
        certificate=certificate,
    )
