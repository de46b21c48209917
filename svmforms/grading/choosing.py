"""Choose a question's cases so that the seed never decides a mark."""

from __future__ import annotations

import numpy as np

from svmforms.grading.judging.faults import faults_of
from svmforms.grading.judging.gradients import at_points
from svmforms.grading.judging.readings import Reading, on_the_scale_of
from svmforms.grading.mistakes.drafts import SQUARE, Draft, Edit
from svmforms.grading.mistakes.edits import edits_of
from svmforms.grading.questions.assignment import Assignment
from svmforms.grading.questions.battery import MANY_SOLVES, Drawer, Trial
from svmforms.grading.questions.cases import PLANE

#: The mistakes that may leave the answer alone on all the cases of a draw, by chance.
SUBTLE = ("unsquared-norm", "wrong-penalty", "penalized-intercept")
#: A fault of this many tolerances still fails when a student's solver is off by one of them.
CLEARLY = 3
#: In an instructor's problem, one of those may be no mistake at all.
MOST_DRAWS = 8


def make_cases(assignment: Assignment, mode: str, seed: int) -> list[Trial]:
    """Return the cases for this seed."""
    rng = np.random.default_rng(seed)
    if assignment.returns == "gradient":
        return at_points(Drawer(assignment, mode, rng).trials(), rng)
    solves = 0
    for _ in range(MOST_DRAWS):
        drawer = Drawer(assignment, mode, rng, solves)
        trials, solves = drawer.trials(), drawer.solves
        is_final = trials[0].case.shape != PLANE or len(trials) == 1 or solves > MANY_SOLVES
        if is_final or _expose_the_subtle(trials, assignment):
            break
    return trials


def exposes(trial: Trial, edit: Edit) -> float:
    """Return by how many tolerances the optimum of a near miss fails on this case."""
    case, draft = trial.case, edit.of(Draft.of(trial.problem))
    point = draft.solve() if draft else None
    if point is None:
        return np.inf
    readings = on_the_scale_of(case.optimum.slope, [Reading(point, "")], case)
    return min(faults_of(each.point, trial).size for each in readings)


def _expose_the_subtle(trials: list[Trial], assignment: Assignment) -> bool:
    # The usual values are chosen so that the penalty's weight matters. An instructor's may not be.
    edits = edits_of(Draft.of(trials[0].problem))
    subtle = [e for e in edits if e.name in SUBTLE or (assignment.choices and e.part == SQUARE)]
    return all(any(exposes(trial, edit) > CLEARLY for trial in trials) for edit in subtle)
