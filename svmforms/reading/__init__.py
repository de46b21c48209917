"""From a cvxpy problem to its f, its margin, its terms and its LaTeX."""
