"""Turn the user's X and y into arrays, or say what is wrong with them."""

from svmforms.inputs.features import (
    Features,
    column_names,
    matching_columns,
    read_features,
    read_new_features,
    row_index,
)
from svmforms.inputs.targets import (
    one_per_row,
    read_labels,
    read_response,
    require_same_index,
    response_name,
    two_classes,
)
from svmforms.inputs.wording import listing

__all__ = [
    "Features",
    "column_names",
    "listing",
    "matching_columns",
    "one_per_row",
    "read_features",
    "read_labels",
    "read_new_features",
    "read_response",
    "require_same_index",
    "response_name",
    "row_index",
    "two_classes",
]
