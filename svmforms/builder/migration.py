"""Open a formulation that release 0.1 pickled."""

from __future__ import annotations

from typing import Any

import cvxpy as cp


def migrated(state: dict[str, Any]) -> dict[str, Any]:
    """Return today's state. That release kept an answer by name, or else in the problem."""
    problem, task, answer = state["_problem"], state["_task"], None
    if state["_answer"] is not None:
        by_name, certified = state["_answer"]
        layout = problem or task.build(sketch=True)
        values = [by_name.variables[each.name()] for each in layout.variables()]
        answer = values, [by_name.multipliers[c.label] for c in layout.constraints], certified
    elif problem is not None and problem.status in cp.settings.SOLUTION_PRESENT:
        values = [each.value for each in problem.variables()]
        answer = values, [c.dual_value for c in problem.constraints], problem.status == cp.OPTIMAL
    return {
        "definition": state["_definition"],
        "task": vars(task),
        "edited": problem if state["_edited"] else None,
        "added": state["_added"],
        "answer": answer,
    }
