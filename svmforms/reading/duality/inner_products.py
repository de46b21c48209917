"""Decide whether a primal sees the data only through inner products, as the kernel trick needs.

That is so when β meets the points only in xᵢᵀβ, and is otherwise seen only through its length.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import cvxpy as cp
import numpy as np
import scipy.sparse as sp

from svmforms.errors import InputError
from svmforms.inputs.arrays import Matrix, Vector
from svmforms.reading.comparisons import are_close, common_value
from svmforms.reading.duality.linear import Linear, diagonal_of
from svmforms.reading.duality.statement import Group, Statement
from svmforms.reading.duality.table import AT_LEAST
from svmforms.reading.notation.symbols import letters_in, with_letters

NAMES = {
    "norm1": "the 1-norm of {}, which looks at each feature by itself",
    "norm_inf": "the infinity-norm of {}, which looks at each feature by itself",
    "abs": "the size of single entries of {}",
}


class NoKernelForm(InputError):
    """The data appear other than through inner products. The message says where."""

    def __init__(self, where: str) -> None:
        super().__init__(
            "This problem has no kernel form, as the data appear other than through inner "
            f"products: {where}. The kernel trick needs β only in xᵀβ and in ‖β‖. Leave kernel= "
            "out, and use basis= for a curved boundary."
        )


def require_inner_products(statement: Statement) -> None:
    """Object unless β is seen only in xᵀβ and in its length."""
    if statement.slopes is None:
        raise NoKernelForm("no variable of it multiplies the rows of X, as β does in a primal")
    _require_only_f_and_length(statement, statement.slopes)


def require_the_same_numbers(statement: Statement, on_other_features: Statement) -> None:
    """Object unless two statements differ only in the rows of X that multiply β."""
    first, second = (_other_numbers(each) for each in (statement, on_other_features))
    if statement.slopes is None or first.shape != second.shape or not are_close(first, second):
        raise NoKernelForm("some of its other numbers are worked out from X")


def on_other_features(statement: Statement, X: Matrix) -> cp.Problem:
    """Write a primal again with these features, of any number. All else stays as it is."""
    beta, problem = statement.slopes, statement.outline.problem
    assert beta is not None
    symbols: dict[str, Any] = {
        name: cp.Variable(len(own) if len(own) > 1 else (), name=name)
        for name, own in statement.columns.items()
    }
    symbols[beta] = cp.Variable(X.shape[1], name=beta)

    def written(form: Linear, on_f: sp.csr_array | None = None) -> cp.Expression:
        has_numbers = form.constant.any() or not form.parts
        terms: list[cp.Expression] = [cp.Constant(form.constant)] if has_numbers else []
        for name, block in form.parts.items():
            if name != beta:
                terms.append(_product(block, symbols[name]))
            elif on_f is None:
                terms.append(block[0, 0] * symbols[beta])
            else:
                terms.append((on_f.T @ X) @ symbols[beta])
        return sum(terms[1:], terms[0])

    constraints = []
    labels = {rows.first: rows.constraint for rows in statement.outline.rows}
    for group in sorted(statement.groups, key=lambda group: group.is_constraint):
        rows = written(group.rows, group.on_f)
        if group.numbers is not None:
            label = getattr(labels.get(group.numbers[0]), "label", None)
            constraints.append(
                (rows >= 0 if group.kind == AT_LEAST else rows == 0).set_label(label)
            )
        elif beta in group.rows.parts and group.on_f is None and group.kind != "sum_squares":
            symbols[group.value] = cp.norm(rows)  # With one feature, it was any norm at all.
        else:
            symbols[group.value] = group.term_of(rows)
    objective = cp.sum(written(statement.objective.times(statement.outline.sense)))
    again = cp.Problem(type(problem.objective)(objective), constraints)
    return with_letters(again, letters_in(problem))


def _product(block: sp.csr_array, vector: cp.Expression) -> cp.Expression:
    """Write block @ vector, entry by entry if each row takes just one entry."""
    if vector.size == 1:
        return block.toarray()[:, 0] * cp.sum(vector)
    if (np.diff(block.indptr) == 1).all():
        return cp.multiply(block.data, vector[block.indices])
    return cp.Constant(block) @ vector


def in_the_kernels_space(statement: Statement, signs: Vector, X: Matrix) -> Statement | None:
    """Restate f = β₀ + Kα under αᵀKα as f = β₀ + xᵀβ under ‖β‖², where X stands for φ(X).

    Return None if α has any other use.
    """
    beta, groups, p = statement.slopes, [], X.shape[1]
    if beta is None or beta in statement.objective.parts:
        return None
    for group in statement.groups:
        if group.kind == "kernel_norm":
            diagonal = diagonal_of(group.rows.parts[beta]) if _is_alone(group, beta) else None
            if diagonal is None or common_value(diagonal * signs) not in (1.0, -1.0):
                return None
            groups.append(replace(group, kind="sum_squares", rows=Linear.named(beta, p)))
        elif group.on_f is not None:
            parts = group.rows.parts | {beta: sp.csr_array(group.on_f.T @ X)}
            groups.append(replace(group, rows=replace(group.rows, parts=parts)))
        elif beta in group.rows.parts:
            return None
        else:
            groups.append(group)
    if not any(group.kind == "kernel_norm" for group in statement.groups):
        return None
    return replace(statement, X=X, groups=groups, columns=statement.columns | {beta: np.arange(p)})


def _require_only_f_and_length(statement: Statement, beta: str) -> None:
    if beta in statement.objective.parts:
        raise NoKernelForm(f"its objective has a linear term in {beta}")
    uses = [g for g in statement.groups if beta in g.rows.parts and g.on_f is None]
    for group in uses:
        if group.is_constraint:
            raise NoKernelForm(f"a constraint on {beta} is about no point's f")
        if group.kind in NAMES:
            raise NoKernelForm("it has " + NAMES[group.kind].format(beta))
        diagonal = diagonal_of(group.rows.parts[beta]) if _is_alone(group, beta) else None
        if group.kind not in ("sum_squares", "length") or diagonal is None or np.ptp(diagonal):
            raise NoKernelForm(f"a term treats the entries of {beta} differently")
    if not uses:
        raise NoKernelForm(f"it has no ‖{beta}‖, which is what makes {beta} a sum of the points")


def _is_alone(group: Group, beta: str) -> bool:
    return list(group.rows.parts) == [beta] and not group.rows.constant.any()


def _other_numbers(statement: Statement) -> Vector:
    """Return every number in the problem, but for the rows of X that multiply β."""
    numbers = [np.zeros(0) if g.on_f is None else g.on_f.data for g in statement.groups]
    norms = (g.rows.parts for g in statement.groups if g.on_f is None)
    numbers += [parts[statement.slopes].data for parts in norms if statement.slopes in parts]
    for form in statement.objective, *(group.rows for group in statement.groups):
        numbers += [
            form.constant,
            *(b.data for b in form.without(statement.slopes or "").parts.values()),
        ]
    return np.concatenate([*numbers, [group.threshold for group in statement.groups]])
