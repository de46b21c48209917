"""Answers with one mistake each, written with slack variables as students write them."""

from functools import partial

import cvxpy as cp
import numpy as np
from scipy.spatial.distance import cdist

import svmforms as sf


def primal(formulation, mistake, as_problem, X, y, *parameters):
    n, p = X.shape
    w, b = cp.Variable(p), 0 if mistake == "no-intercept" else cp.Variable()
    e = cp.Variable(() if mistake == "shared-slack" else n)
    first, *rest = parameters or [None]
    epsilon, weight = (first, rest[0]) if formulation == "svr" else (None, first)
    if mistake == "parameter-ignored":
        weight = 29.0 if "budget" in formulation else 1.0
    if mistake == "parameter-inverted":
        weight = 1 / weight
    y = (y > 0).astype(float) if mistake == "zero-one-labels" else y
    f = X @ w + b
    margins = (
        cp.multiply(y[:, None], cp.reshape(f, (1, n), order="C"))
        if mistake == "broadcast-labels"
        else cp.multiply(y, f)
    )
    if mistake == "broadcast-labels":
        e = cp.Variable((n, n))

    v = cp.hstack([w, b]) if mistake == "penalized-intercept" else w
    ridge = cp.sum_squares(v) * (1 if mistake == "missing-half" else 0.5)
    ridge = {"unsquared-norm": cp.norm(v) / 2, "wrong-penalty": cp.norm1(v)}.get(mistake, ridge)
    lasso = cp.sum_squares(v) if mistake == "wrong-penalty" else cp.norm1(v)
    total = {"mean-slack": cp.mean(e), "squared-hinge": cp.sum_squares(e)}.get(mistake, cp.sum(e))
    target = 0 if mistake == "zero-margin" else 1
    constraints = [margins >= target - e]
    if mistake != "negative-slack":
        constraints.append(e >= 0)
    if formulation == "svr":
        constraints[0] = cp.abs(y - f) <= epsilon * (0.5 if mistake == "tube-width" else 1) + e
    if formulation.endswith("_margin") and formulation != "soft_margin":
        objective, constraints = ridge, [margins >= target]
    elif "budget" in formulation:
        objective, constraints = ridge, [*constraints, total <= weight]
    elif formulation == "soft_margin":
        objective = ridge + weight * total
    else:
        r = rest[0] if formulation == "hinge_elastic_net" else float(formulation == "hinge_lasso")
        lasso = cp.norm1(v) if formulation == "hinge_elastic_net" else lasso
        objective = total + weight * (r * lasso + (1 - r) * ridge)
    problem = cp.Problem(cp.Minimize(objective), constraints)
    if as_problem:
        return problem
    problem.solve()
    beta0 = getattr(b, "value", 0.0)
    if mistake.startswith("flipped"):
        return w.value * (-1 if mistake == "flipped-sign" else 1), -beta0
    return w.value, beta0


def svc(mistake, X, y, C, gamma):
    C = {"mean-slack": C / len(y), "parameter-inverted": 1 / C, "parameter-ignored": 1}.get(
        mistake, C
    )
    K = np.exp(
        -cdist(X, X, "sqeuclidean") * (0.5 / gamma**2 if mistake == "gamma-as-sigma" else gamma)
    )
    y = (y > 0).astype(float) if mistake == "zero-one-labels" else y
    a = cp.Variable(len(y), nonneg=True)
    Q = K if mistake == "missing-label-product" else np.outer(y, y) * K
    objective = cp.sum(a) - cp.quad_form(a, cp.psd_wrap(Q)) * (
        1 if mistake == "missing-half" else 0.5
    )
    constraints = [a <= C] if mistake != "missing-upper-bound" else []
    if mistake != "missing-equality":
        constraints.append(y @ a == 0)
    cp.Problem(cp.Maximize(objective), constraints).solve(solver=cp.CLARABEL)
    if mistake == "intercept-from-bound-vectors":
        return a.value, np.mean((y - K @ (a.value * y))[a.value > 1e-4])
    return a.value


def svr_dual(mistake, X, y, C, epsilon, kernel):
    a = cp.Variable(len(y))
    epsilon *= 2 if mistake == "tube-width" else 1
    half = 1 if mistake == "missing-half" else 0.5
    objective = y @ a - epsilon * cp.norm1(a) - half * cp.quad_form(a, cp.psd_wrap(kernel(X, X)))
    constraints = [cp.abs(a) <= C]
    if mistake != "missing-equality":
        constraints.append(cp.sum(a) == 0)
    return cp.Problem(cp.Maximize(objective), constraints)


def the_lectures_own_form(X, y):
    w, b, M = cp.Variable(X.shape[1]), cp.Variable(), cp.Variable()
    return cp.Problem(cp.Maximize(M), [cp.multiply(y, X @ w + b) >= M, cp.norm(w) == 1])


def on_the_notebooks_data(X, y, C):
    return primal("soft_margin", "", False, *sf.datasets.overlapping(), C)


EVERYWHERE = "no-intercept penalized-intercept flipped-sign flipped-intercept wrong-penalty"
WITH_A_WEIGHT = (
    f"{EVERYWHERE} mean-slack squared-hinge parameter-ignored parameter-inverted shared-slack"
)
WITH_A_RIDGE = f"{WITH_A_WEIGHT} missing-half unsquared-norm"
LABELS = "zero-margin zero-one-labels broadcast-labels"
PRIMAL_MISTAKES = {
    "soft_margin": f"{WITH_A_RIDGE} {LABELS} negative-slack",
    "hinge_ridge": f"{WITH_A_RIDGE} {LABELS}",
    "hinge_lasso": f"{WITH_A_WEIGHT} {LABELS}",
    "hinge_elastic_net": WITH_A_RIDGE,
    "svr": f"{WITH_A_RIDGE} tube-width",
    "hard_margin": f"{EVERYWHERE} {LABELS}",
    "max_margin": EVERYWHERE,
    "slack_budget": f"{EVERYWHERE} squared-hinge parameter-ignored",
    "max_margin_budget": f"{EVERYWHERE} squared-hinge parameter-ignored",
}
SVC_MISTAKES = (
    "missing-upper-bound missing-equality missing-label-product missing-half mean-slack "
    "gamma-as-sigma "
    "parameter-inverted parameter-ignored zero-one-labels intercept-from-bound-vectors"
)

#: The formulation, the mistake, and a function that makes it. Some return a problem.
WRONG = [
    *(
        (
            name,
            mistake,
            partial(
                primal, name, mistake, mistake in ("broadcast-labels", "no-intercept", "mean-slack")
            ),
        )
        for name, mistakes in PRIMAL_MISTAKES.items()
        for mistake in mistakes.split()
    ),
    *(("svc_dual", mistake, partial(svc, mistake)) for mistake in SVC_MISTAKES.split()),
    *(
        ("svr_dual", mistake, partial(svr_dual, mistake))
        for mistake in ("tube-width", "missing-half", "missing-equality")
    ),
    ("max_margin", "not-convex", the_lectures_own_form),
    ("soft_margin", "data-ignored", on_the_notebooks_data),
    ("soft_margin", "data-ignored", lambda X, y, C: ([1.87, 1.28], -0.09)),
    ("soft_margin", "not-finite", lambda X, y, C: (X[0] * np.nan, 0.0)),
    ("soft_margin", "not-finite", lambda X, y, C: None),
    ("soft_margin", "raised", lambda X, y, C: X[1000]),
    ("soft_margin", "missing-function", None),
    ("soft_margin", "forbidden-import", lambda X, y, C: sf.soft_margin(X, y, C=C).solve()),
]
