"""From a problem's reading to a certified answer. Nothing here knows a formulation by name.

`solve` has the steps. `reductions` recognises the common form, which `hinge` and `kernel` solve.
`general` solves any other convex problem as it stands.
"""
