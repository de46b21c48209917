"""Grade an answer by its mathematics: whether it is feasible, and whether it is optimal."""

from svmforms.grading.by_hand.marking import check_answer
from svmforms.grading.checking import check, check_public
from svmforms.grading.report import Report

__all__ = ["Report", "check", "check_answer", "check_public"]
