"""Any convex problem, solved as it stands and certified from its own constraints."""

from svmforms.solving.general.solve import GeneralSolution, NoSolution

__all__ = ["GeneralSolution", "NoSolution"]
