"""Exact answers to the common form: condition, start, polish, certify."""

from svmforms.solving.hinge.program import HingeProgram, hard_margin_program
from svmforms.solving.hinge.solve import HingeSolution, Start, solve_hinge

__all__ = ["HingeProgram", "HingeSolution", "Start", "hard_margin_program", "solve_hinge"]
