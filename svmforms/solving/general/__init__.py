"""Any convex problem, solved as it stands and certified from its own constraints."""

from svmforms.solving.general.as_it_stands import solve_as_it_stands
from svmforms.solving.general.solve import NoSolution

__all__ = ["NoSolution", "solve_as_it_stands"]
