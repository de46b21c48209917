"""Exact answers to the common form under a kernel, without its whole Gram matrix."""

from svmforms.solving.kernel.solve import solve_in_blocks

__all__ = ["solve_in_blocks"]
