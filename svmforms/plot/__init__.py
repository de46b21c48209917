"""Pictures of fits.

Each function returns its Axes or Figure, never calls ``show``, and leaves matplotlib's settings
alone. Where a fit is wanted, a formulation will do, and is solved.
"""

from svmforms.plot.classification import boundary
from svmforms.plot.curves import cross_validation, losses, path
from svmforms.plot.geometry import hulls
from svmforms.plot.regression import tube
from svmforms.plot.several import coefficients, overlay, side_by_side

__all__ = [
    "boundary",
    "coefficients",
    "cross_validation",
    "hulls",
    "losses",
    "overlay",
    "path",
    "side_by_side",
    "tube",
]
