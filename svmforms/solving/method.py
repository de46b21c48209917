"""Which method finds the first, rough answer: cvxpy, or the structured solver."""

from __future__ import annotations

from svmforms.errors import InputError, TooLargeError
from svmforms.inputs.blocks import BlockKernel
from svmforms.inputs.gram import TrainedKernel
from svmforms.reading.read import Reading
from svmforms.solving.backend import CVXPY, STRUCTURED

#: Up to these sizes a fit is lecture-sized, and cvxpy takes well under a second.
LECTURE_ROWS, LECTURE_ENTRIES, LECTURE_KERNEL_ROWS = 1_000, 50_000, 600

#: cvxpy needs about 250 bytes for each entry of X.
MOST_ENTRIES_IN_CVXPY = 10_000_000

#: A kernel with more features than this is quicker as a kernel.
FEW_FEATURES = 300


def choose(reading: Reading, asked: str, has_structure: bool) -> str:
    """Return the method that will run, given the one that was asked for."""
    (n, p), kernel = reading.X.shape, reading.kernel
    if not has_structure:
        if asked == STRUCTURED:
            raise InputError(
                "method='structured' is for a penalty plus a loss that is made of hinges, under "
                "linear constraints, and for the duals of those. This problem is none of them "
                "as it stands. Leave method= out."
            )
        return CVXPY
    if kernel is not None and kernel.local:
        return STRUCTURED  # cvxpy takes no problem that is not convex.
    if asked == "auto":
        is_small = n <= (LECTURE_ROWS if kernel is None else LECTURE_KERNEL_ROWS)
        return CVXPY if is_small and n * p <= LECTURE_ENTRIES else STRUCTURED
    return CVXPY if asked == CVXPY else STRUCTURED


def for_many_rows(kernel: TrainedKernel) -> TrainedKernel:
    """Return the kernel as the structured method wants it: in blocks, where that is quicker."""
    is_large = len(kernel.X) > LECTURE_KERNEL_ROWS
    is_quicker = is_large and kernel.is_valid and kernel.feature_count > FEW_FEATURES
    return BlockKernel(kernel) if is_quicker else kernel


def require_room_in_cvxpy(reading: Reading) -> None:
    """Refuse data that would take cvxpy gigabytes."""
    if reading.X.size > MOST_ENTRIES_IN_CVXPY:
        raise TooLargeError(
            f"The features have {reading.X.size:,} entries, and the limit for a problem in cvxpy "
            f"is {MOST_ENTRIES_IN_CVXPY:,}. Use a sample of the rows, or a problem of hinges with "
            "method='structured'."
        )
