"""The decorators that make builders, and the `Formulation` that a builder returns."""
