"""The ways from a formulation to a fit: a reduction if it is built in, or else as it stands."""
