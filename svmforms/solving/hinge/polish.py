"""Turn a rough θ into the exact one, by an active-set method.

Split the rows into outside, on and inside the margin, and head for the best point of that
split. If a row stops the way, it joins the margin. If a row on the margin has a multiplier out
of bounds, it leaves. Every step is downhill, so a poor start costs only time.

A lasso term wⱼ|θⱼ| is one more kink, with residual −θⱼ and a multiplier in [−wⱼ, wⱼ].
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from svmforms.inputs.arrays import ROUNDING, Indices, Vector
from svmforms.results.certificate import TINY
from svmforms.solving.hinge.face import Face, pivots
from svmforms.solving.hinge.line_search import LineSearch
from svmforms.solving.hinge.program import HingeProgram

#: A solver's answer is on a kink when it is this close to it, relatively.
NEAR = 1e-6

#: And this close, it is as exactly on it as rounding allows.
ON_IT = 1e-13

#: A penalty this small beside the cost is near to vanishing in the multipliers' rounding.
FAINT = 1e-8


@dataclass(frozen=True)
class Polished:
    """Where the polish ended."""

    theta: Vector
    alpha: Vector
    face: Face
    converged: bool


def polish(program: HingeProgram, theta: Vector) -> Polished:
    """Minimise a program that has finite costs and no budget, starting from θ."""
    strength = max(program.q.max(), program.w.max()) / program.c[program.losses].max()
    if 0 < strength < FAINT and (program.residual(theta) > NEAR).any():
        # Among the hyperplanes of least slack, let a penalty that can still be felt choose.
        c = program.c.copy()
        c[program.losses] *= strength / FAINT
        theta = _descend(replace(program, c=c), theta).theta
    return _descend(program, theta)


def _descend(program: HingeProgram, theta: Vector) -> Polished:
    m, d = program.A.shape
    jump = np.concatenate([program.c, 2 * program.w])  # in the slope, at each kink
    side = _kinks_near(program, theta)
    face = Face(program, side)
    if not face.ray().any():
        # A good start has the right split already, and then there is no way to go.
        target = face.minimiser(theta)
        if not jump[np.sign(program.kink_residuals(target)) != side].any():
            multipliers = face.multipliers(target)
            if _worst_breach(face, *multipliers) is None:
                return _finish(face, target, multipliers, converged=True)

    theta = face.point(theta[face.other])
    guess, side = side, np.abs(side) * _sides(program.kink_residuals(theta))
    if jump[side != guess].any():
        face = Face(program, side)
    search = LineSearch(program, jump)

    for _ in range(500 + 50 * min(m, d)):
        ray = face.ray()
        is_ray = bool(ray.any())
        target = theta if is_ray else face.minimiser(theta)
        other = ray if is_ray else (target - theta)[face.other]
        move, step = search.advance(face, theta, side, other, is_ray)
        if step is not None:
            face = Face(program, side)
            theta = face.point((theta + step * move)[face.other])
            continue

        theta, multipliers = target, face.multipliers(target)
        worst = _worst_breach(face, *multipliers)
        if worst is None:
            return _finish(face, theta, multipliers, converged=True)
        kink, wanted = worst
        side[kink] = wanted
        search.release(kink)
        face = Face(program, side)
    return _finish(face, theta, face.multipliers(theta), converged=False)


def _worst_breach(face: Face, value: Vector, error: Vector) -> tuple[int, int] | None:
    """Return the kink whose multiplier is farthest out of bounds, and the side that it asks for."""
    program = face.program
    lasso = program.w[face.pinned]
    low = np.concatenate([np.zeros(len(face.on)), -lasso])
    high = np.concatenate([program.c[face.on], lasso])
    breach = np.maximum(value - high, low - value)
    if not (breach > error).any():
        return None
    worst = np.argmax(np.where(breach > error, breach, 0))
    kinks = np.concatenate([face.on, len(program.h) + face.pinned])
    return kinks[worst], 1 if value[worst] > high[worst] else -1


def _sides(residual: Vector) -> Indices:
    """Return 1 where a residual is above 0, and otherwise −1."""
    return 2 * (residual > 0) - 1


def _kinks_near(program: HingeProgram, theta: Vector) -> Indices:
    """Guess the split, putting on the margin only rows that are clearly independent."""
    m = len(program.h)
    residual = program.kink_residuals(theta)
    side = _sides(residual)
    size = program.residuals(theta).size
    pinned = (program.w > 0) & (np.abs(theta) <= NEAR * min(size.max(), 1))
    side[m:][pinned] = 0
    distance = np.abs(residual[:m]) / np.minimum(np.maximum(size, TINY), 1)
    near = ((distance <= NEAR) & (program.c > 0)).nonzero()[0]
    if len(near):
        # Among many rows some come near by chance. A wide gap parts them from those truly on it.
        ladder = np.array([*sorted(np.maximum(distance[near], ON_IT).tolist()), 10 * NEAR])
        near = near[distance[near] <= ladder[(ladder[1:] / ladder[:-1]).argmax()]]
        columns = program.A[near][:, ~pinned].T
        order, heights = pivots(columns)
        rank = np.count_nonzero(heights > NEAR * heights[0])
        side[near[order[:rank]]] = 0
    return side


def _finish(
    face: Face, theta: Vector, multipliers: tuple[Vector, Vector], converged: bool
) -> Polished:
    """Put multipliers that are at a bound exactly there, and lasso zeros exactly at zero."""
    program = face.program
    value, error = (part[: len(face.on)] for part in multipliers)
    cost = program.c[face.on]
    alpha = face.alpha.copy()
    alpha[face.on] = np.where(value <= error, 0.0, np.where(value >= cost - error, cost, value))
    if program.w.any():
        negligible = np.abs(theta) <= ROUNDING * np.abs(theta).max()
        theta = np.where((program.w > 0) & negligible, 0.0, theta)
    return Polished(theta, alpha, face, converged)
