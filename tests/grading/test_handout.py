"""The mathematics in the notebook that students fill in."""

import pytest
from bank import example

from svmforms.grading.assignment import DUALS, PRIMALS, Assignment
from svmforms.grading.platforms.notebook import mathematics_of


@pytest.mark.parametrize("name", PRIMALS + DUALS)
def test_a_question_states_the_problem_as_its_formulation_does(name):
    mathematics = mathematics_of(Assignment(name))
    assert mathematics.startswith("\\begin{aligned}\n\\m")
    assert mathematics in example(name).latex()
