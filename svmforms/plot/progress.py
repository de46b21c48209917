"""How fast a student's own algorithm nears the optimum."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from svmforms.builder.evaluation import FEASIBLE, USAGE, Progress, progress_of
from svmforms.builder.formulation import Formulation
from svmforms.errors import AccuracyWarning, InputError
from svmforms.inputs.parameters import title
from svmforms.plot import style
from svmforms.plot.style import Entries, Look
from svmforms.results.certificate import TOLERANCE, Certificate

#: A gap beyond this counts as diverged. On the axis it would flatten every other line.
DIVERGED = 1e20

#: About this many markers tell a line from the others, without hiding it.
MARKS = 12

#: Crowded crosses would merge into a line, so they keep this share of the axes between them.
SPACING = 0.02


def convergence(
    form: Formulation,
    iterates: Mapping[str, Iterable[Any]] | Iterable[Any],
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw the relative gap of your own iterates from the certified optimum, on a log scale.

    The gaps are those of `Formulation.evaluate`. So on a primal, an α is judged by its
    β = Σαᵢyᵢxᵢ with the best β₀. On a dual it is judged by the dual's objective, and a pair
    (β₀, β) by the objective of that dual's primal, which has the same optimum.

    A gap within the optimum's own accuracy is drawn at that accuracy. An iterate that breaks a
    constraint is a cross, at the size of its gap or of its breach, whichever is larger. One that
    has diverged is a triangle at the top.

    Parameters
    ----------
    form : Formulation
        The problem that the algorithms solve.
    iterates : dict, or iterable
        For each algorithm's name, its iterates in order: a list, a generator or a 2-D array.
        Each is a pair ``(beta0, beta)`` or an α, on the scale of ``form.X``. A β₀ of None
        stands for the best one. In a joint problem each has a column for each class, as in
        `Formulation.evaluate`. One algorithm needs no dict.
    ax : Axes, optional
        Where to draw. By default a new figure.

    Returns
    -------
    Axes

    Warns
    -----
    AccuracyWarning
        If the optimum cannot be certified.
    UserWarning
        If an algorithm's iterates are all the same, as when one array is changed in place.

    Examples
    --------
    >>> form = sf.svc_dual([0, 2, 5], [-1, 1, 1], C=1)
    >>> pairs, alphas = [(0, [0]), (-0.5, [0.5])], [[0, 0, 0], [0.25, 0.25, 0]]
    >>> ax = sf.plot.convergence(form, {"primal": pairs, "dual": alphas})
    >>> [line.get_ydata().round(6).tolist() for line in ax.lines]
    [[5.0, 1.25], [1.0, 0.25]]
    """
    if not isinstance(form, Formulation):
        raise InputError(
            f"Got a {type(form).__name__} where one problem is needed. "
            "Pass it first, and unsolved, as in convergence(sf.soft_margin(X, y, C=1), iterates)."
        )
    named = iterates if isinstance(iterates, Mapping) else {"iterates": iterates}
    if not named:
        raise InputError(f'There is nothing to draw. Pass {{"name": iterates}}. {USAGE}')
    evaluator = form.evaluator()
    runs = {str(name): progress_of(evaluator, each, str(name)) for name, each in named.items()}
    proof, heading = evaluator.optimum.certificate, title(form.name, form.parameters)
    if not proof.ok:
        heading += "\nThe optimum is not certified"
        warnings.warn(
            f"The answer to {form.name} is not certified as optimal: {proof.reason}. The gaps "
            "are measured from it all the same, so do not rely on them.",
            AccuracyWarning,
            stacklevel=2,
        )

    axes, entries = style.new_axes(ax, (9.4, 5)), Entries()
    axes.set_yscale("log")
    for position, (name, run) in enumerate(runs.items()):
        if run.never_moves:
            warnings.warn(
                f"The iterates of {name!r} are all the same. If your loop changes one array in "
                "place, append a copy of it each time, such as alpha.copy() or beta.copy().",
                stacklevel=2,
            )
        entries |= _draw(axes, name, run, proof, position)
    floor = _accuracy(proof)
    if axes.get_ylim()[0] <= floor:
        words = f"within {floor:.0e} of the optimum" if proof.ok else "as good as the best found"
        entries[words] = axes.axhspan(floor / 10, floor, color=style.BAND, zorder=0)
        axes.set_ylim(floor / 10, max(axes.get_ylim()[1], 1.0), auto=None)
    axes.xaxis.set_major_locator(
        MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1)
    )
    style.label(axes, "iteration", "relative gap", heading)
    style.panel_legend(axes, entries, beside=ax is None)
    return axes


def _accuracy(proof: Certificate) -> float:
    """Return the least gap that can be told from 0."""
    return float(np.nanmax([TOLERANCE, proof.gap, proof.residual]).clip(max=1.0))


def _draw(ax: Axes, name: str, run: Progress, proof: Certificate, position: int) -> Entries:
    """Draw one algorithm. Its line passes through the feasible iterates alone."""
    steps, look = np.arange(1, len(run.gaps) + 1), style.series_look(position)
    has_diverged = ~(np.abs(run.gaps) <= DIVERGED)
    is_broken = (run.breaches > FEASIBLE) & ~has_diverged
    is_sound = ~(has_diverged | is_broken)
    # Only a breach, however small, can beat a certified optimum. Any other can really be beaten.
    gaps = np.maximum(np.abs(run.gaps) if proof.ok else run.gaps, _accuracy(proof))

    # An iterate with no sound neighbour has no line through it, so it needs a marker.
    is_alone = ~(np.r_[False, is_sound[:-1]] | np.r_[is_sound[1:], False])
    marked = is_alone | ((steps - 1) % (1 + len(steps) // MARKS) == 0)
    words = f"{name} (never moves)" if run.never_moves else name
    entries: Entries = {}
    (entries[words],) = ax.plot(
        steps, np.where(is_sound, gaps, np.nan), label=words, markersize=4, markevery=marked, **look
    )
    loose: Look = {"color": look["color"], "linestyle": "none", "markersize": 5}
    if np.count_nonzero(~is_sound) > style.CROWD:
        loose["markevery"] = SPACING
    if is_broken.any():
        words = f"{name}: {is_broken.sum():,} infeasible"
        heights = np.maximum(np.abs(run.gaps), run.breaches)[is_broken]
        (entries[words],) = ax.plot(steps[is_broken], heights, marker="x", label=words, **loose)
    if has_diverged.any():
        words = f"{name}: {has_diverged.sum():,} diverged"
        top = np.full(has_diverged.sum(), 0.98 - 0.025 * position)
        (entries[words],) = ax.plot(
            steps[has_diverged], top, marker="^", fillstyle="none", label=words,
            transform=ax.get_xaxis_transform(), **loose,
        )  # fmt: skip
    return entries
