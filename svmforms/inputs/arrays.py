"""Names for the kinds of array that pass between modules."""

from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import sparray, spmatrix

Matrix = NDArray[np.float64]
Vector = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
Labels = NDArray[Any]

#: X as a user may give it: nested lists, an array, a DataFrame or a sparse matrix.
TableLike: TypeAlias = ArrayLike | sparray | spmatrix

AnyArray = TypeVar("AnyArray", bound=NDArray[Any])


def read_only(array: AnyArray) -> AnyArray:
    """Lock an array, so that nobody changes a result by accident."""
    array.setflags(write=False)
    return array
