"""Tuning, and three classes, on the wine data."""

from __future__ import annotations

from matplotlib.figure import Figure

from svmforms import bases, kernels, plot
from svmforms.formulations.soft_margin import soft_margin
from svmforms.formulations.svc_dual import svc_dual
from svmforms.gallery.examples import three_wines, tuned_cost
from svmforms.gallery.slide import slide
from svmforms.studies.multiclass import one_vs_one


def two_class_tuning() -> Figure:
    """Choosing C for two cultivars.

    Five-fold cross-validation, repeated ten times, with standardising inside each fold.
    """
    return _tuning((1, 2), "Two cultivars")


def three_class_tuning() -> Figure:
    """Choosing C for three cultivars.

    The same cross-validation, with the classes taken one against one.
    """
    return _tuning((1, 2, 3), "Three cultivars")


def three_classes() -> Figure:
    """Three cultivars, by vote.

    Each pair of classes has its own hyperplane, at the C that cross-validation chose.
    """
    tuned = tuned_cost((1, 2, 3))
    return slide(plot.boundary(tuned.fit), f"Hyperplanes, with C = {tuned.best['C']:.3g}")


def spline_basis() -> Figure:
    """Three cultivars, with splines.

    Each feature becomes four natural cubic splines. A hyperplane among those eight is a curve
    here.
    """
    basis = bases.natural_spline(df=4)
    form = one_vs_one(soft_margin, *three_wines(), C=0.2, basis=basis, standardize=True)
    return slide(plot.boundary(form), "Natural splines, with df = 4 and C = 0.2")


def wine_radial_kernel() -> Figure:
    """Three cultivars, with a radial kernel.

    Far from every support vector only the intercepts are left, and one class takes it all.
    """
    form = one_vs_one(svc_dual, *three_wines(), C=0.2, kernel=kernels.rbf(1), standardize=True)
    return slide(plot.boundary(form), "A radial kernel, with γ = 1 and C = 0.2")


def _tuning(classes: tuple[int, ...], name: str) -> Figure:
    tuned = tuned_cost(classes)
    ax = plot.cross_validation(tuned)
    ax.set_xlabel("cost, C")
    return slide(ax, f"{name}: the best C is {tuned.best['C']:.3g}")
