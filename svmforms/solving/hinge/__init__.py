"""Exact answers to the common form: condition, run a solver, polish, certify."""

from svmforms.solving.hinge.program import HingeProgram, margin_program, tube_program
from svmforms.solving.hinge.solve import HingeSolution, solve_hinge

__all__ = ["HingeProgram", "HingeSolution", "margin_program", "solve_hinge", "tube_program"]
