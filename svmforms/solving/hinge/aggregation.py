"""Many rows, solved as a few: aggregation, after Park and Klabjan (2016).

The hinge is linear on each side of the margin. So rows that all lie on one side can be replaced
by their centroid, with their total cost, and the objective does not change. Solve on centroids,
split each cluster that straddles the margin, and repeat until none does.

The first clusters come from the answer on a sample: rows near its margin stand alone.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import scipy.sparse

from svmforms.inputs.arrays import Indices, Vector
from svmforms.results.certificate import TOLERANCE
from svmforms.solving.hinge.interior import Rough, interior_point
from svmforms.solving.hinge.program import HingeProgram

MOST_ROUNDS = 50

#: A sample's answer is only a guide, so it may also leave a few rows astray.
SAMPLE_TOLERANCE = 1e-5

#: A hard margin is tried as a soft one at this cost. The polish removes any slack that is left.
STEEP = 1e9

#: A constraint is tried at this multiple of all the points' costs together, and no farther off
#: than `FAR`, where the margin is 1.
STEEP_CONSTRAINT, FAR = 100.0, 1e6


def aggregate(program: HingeProgram, tolerance: float) -> Rough:
    """Return a rough answer for any program in the common form. Its α is of the rows alone."""
    if program.hard:
        return aggregate(program.at_cost(STEEP), tolerance)
    m, d = program.A.shape
    if program.constraints:
        program = _with_milder_constraints(program)
    if not program.c.all():  # A row with no cost has no say.
        rough = aggregate(program.take(np.flatnonzero(program.c)), tolerance)
        alpha, side = np.zeros(m), -np.ones(m)
        alpha[program.c > 0], side[program.c > 0] = rough.alpha, rough.side
        return replace(rough, alpha=alpha, side=side)

    # A sample misplaces the margin by about √(d/m), which puts about √(md) rows in doubt.
    doubtful = int(4 * np.sqrt(m * d))
    if m < max(3 * doubtful, 2000):
        rough = interior_point(program, tolerance)
        return replace(rough, alpha=rough.alpha[:m], side=rough.side[:m])
    residual = program.h - program.A @ _from_a_sample(program)
    cluster = 2 * (program.sign > 0) + (residual > 0)
    alone = np.argpartition(np.abs(residual), doubtful)[:doubtful]

    for _ in range(MOST_ROUNDS):
        alone = np.append(alone, np.arange(program.losses.stop, m))
        cluster[alone] = cluster.max() + 1 + np.arange(len(alone))
        solved = cluster = (np.cumsum(np.bincount(cluster) > 0) - 1)[cluster]  # with no gaps
        centroids = _centroids(program, cluster)
        rough = interior_point(centroids, tolerance)
        residual = program.h - program.A @ rough.theta
        inside = centroids.h > centroids.A @ rough.theta
        noise = max(100 * tolerance, TOLERANCE) * min(np.abs(rough.theta).max(), 1)
        wrong_side = np.where(inside, -1.0, 1.0)  # the sign of a residual that leaves its cluster
        alone = np.flatnonzero(wrong_side[cluster] * residual > noise)
        if len(alone) <= (doubtful // 20 if tolerance >= SAMPLE_TOLERANCE else 0):
            break
        cluster = cluster.copy()
        if len(alone) > doubtful // 20:  # The margin has moved, and other rows are now in doubt.
            cluster[alone] += len(inside)
            alone = np.argpartition(np.abs(residual), doubtful)[:doubtful]
    share = rough.alpha[: len(inside)] / centroids.c
    return replace(rough, alpha=share[solved] * program.c, side=rough.side[solved])


def _with_milder_constraints(program: HingeProgram) -> HingeProgram:
    """Give the constraints a cost that an interior point can bear. The polish makes them exact."""
    c, h, rest = program.c.copy(), program.h.copy(), slice(program.losses.stop, None)
    c[rest] = STEEP_CONSTRAINT * c[program.losses].sum()
    h[rest] = np.maximum(h[rest], -FAR)
    return replace(program, c=c, h=h)


def _from_a_sample(program: HingeProgram) -> Vector:
    """Return the θ of a quarter of the rows, each of which stands for four."""
    m = len(program.h)
    is_drawn = np.random.default_rng(0).random(m) < 0.25
    is_drawn[program.losses.stop :] = True
    sample = program.take(np.flatnonzero(is_drawn))
    if len(sample.h) > m / 2:  # It is mostly constraints, so a further sample would gain little.
        return interior_point(sample, SAMPLE_TOLERANCE).theta
    return aggregate(replace(sample, c=sample.c * (m / len(sample.c))), SAMPLE_TOLERANCE).theta


def _centroids(program: HingeProgram, cluster: Indices) -> HingeProgram:
    cost = np.bincount(cluster, program.c).astype(float)
    shares = (program.c / cost[cluster], cluster, np.arange(len(cluster) + 1))
    mean = scipy.sparse.csc_array(shares, shape=(len(cost), len(cluster)))
    return replace(program, A=mean @ program.A, h=mean @ program.h, c=cost)
