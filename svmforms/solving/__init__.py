"""From a problem to a certified answer.

`hinge` solves the common form that the built-in formulations share. `general` solves any other
convex problem as it stands. Neither knows a formulation by name.
"""
