"""Pencil and paper: a fit's exact answer, and a problem's worked solution."""
