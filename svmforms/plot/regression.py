"""One regressor: its line, tube, support vectors and slack."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes

from svmforms.builder.formulation import Formulation
from svmforms.errors import InputError
from svmforms.plot import style
from svmforms.plot.points import draw_support, heading
from svmforms.plot.style import Entries, Look
from svmforms.results.fit import INSIDE_TUBE, ON_TUBE, OUTSIDE_TUBE, Fit, RegressorFit

LOOKS: dict[str, Look] = {
    INSIDE_TUBE: {"color": style.COLOURS[0], "marker": "o"},
    ON_TUBE: {"color": style.INK, "marker": "s"},
    OUTSIDE_TUBE: {"color": style.COLOURS[1], "marker": "^"},
}


def tube(fit: Fit | Formulation, *, ax: Axes | None = None, legend: bool = True) -> Axes:
    """Draw a regressor's fit, ε-tube, support vectors and slack, in the user's units.

    With more than one feature, y is drawn against the fitted value. That is the projection onto
    β, and it keeps every residual true.

    Parameters
    ----------
    fit : RegressorFit or Formulation
    ax : Axes, optional
        Where to draw. By default a new figure.
    legend : bool
        Whether to add the legend.

    Returns
    -------
    Axes

    Examples
    --------
    >>> X, y = sf.datasets.boston(features=["lstat"])
    >>> sf.plot.tube(sf.svr(X, y, epsilon=5, lam=1).solve()).get_ylabel()
    'medv'
    """
    regressor = style.solved(fit, RegressorFit)
    axes = style.new_axes(ax)
    entries = draw_tube(axes, regressor)
    if legend:
        style.panel_legend(axes, entries, beside=ax is None)
    return axes


def draw_tube(ax: Axes, fit: RegressorFit) -> Entries:
    """Draw one panel, and return the entries of its legend."""
    data = fit.data
    y, fitted = data.target, fit.predict(data.features.values)
    single = len(data.features.names) == 1
    x = data.features.values[:, 0] if single else fitted
    grid, curve = fitted_curve(fit, x) if single else (_span(x), _span(x))
    half = float(fit.epsilon * data.y_scaling.sd)

    entries: Entries = {}
    size, roles = 0.7 * style.point_size(len(y)), fit.roles
    for role, look in LOOKS.items():
        if role in roles:
            chosen = roles == role
            entries[role] = ax.scatter(
                x[chosen], y[chosen], s=size, linewidths=0, zorder=3, label=role, **look
            )
    entries |= draw_support(ax, np.column_stack([x, y]), fit.support, size=2.8)
    on_top: Look = {"zorder": 5}
    (entries["fit"],) = ax.plot(grid, curve, label="fit", **style.CENTRE_LINE | on_top)
    if half > 0:
        ax.fill_between(grid, curve - half, curve + half, color=style.BAND, linewidth=0, zorder=0)
        for edge in (curve - half, curve + half):
            (entries["tube, ±ε"],) = ax.plot(grid, edge, label="tube", **style.EDGE_LINE | on_top)
    outside = roles == OUTSIDE_TUBE
    if outside.any():
        edge = fitted + half * np.sign(y - fitted)
        faint: Look = {"linewidth": 0.9 if outside.sum() < style.CROWD else 0.5, "alpha": 0.7}
        entries["slack"] = ax.vlines(
            x[outside], edge[outside], y[outside], label="slack", **style.SLACK_LINE | faint
        )

    ax.set_xlim(grid[0], grid[-1])
    x_name = data.features.names[0] if single else f"fitted {data.target_name}"
    style.label(ax, x_name, data.target_name, heading(fit, f"tube ±{half:.4g}"))
    return entries


def fitted_curve(fit: RegressorFit, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a grid that covers the one feature x, and the fit on it."""
    try:
        with np.errstate(all="ignore"):
            return _span(x), fit.predict(_span(x)[:, None])
    except InputError:  # The user's basis, such as a logarithm, is not defined beyond the data.
        grid = np.linspace(x.min(), x.max(), 300)
        return grid, fit.predict(grid[:, None])


def _span(x: np.ndarray) -> np.ndarray:
    """Return a grid that covers x, with a little to spare."""
    spare = 0.04 * np.ptp(x) or 1.0
    return np.linspace(x.min() - spare, x.max() + spare, 300)
