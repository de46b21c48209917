"""Fits, certificates and tables."""
