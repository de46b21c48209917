"""The common form under a kernel that has no features: a large one, or an indefinite one."""

from svmforms.solving.kernel.local import stationary_point
from svmforms.solving.kernel.solve import solve_in_blocks

__all__ = ["solve_in_blocks", "stationary_point"]
