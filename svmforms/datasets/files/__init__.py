"""Read the user's own file: from bytes to cells, to a table under its header, to X and y."""
