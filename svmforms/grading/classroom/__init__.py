"""Grade a whole class: each submission in its own process, and the verdict outside it."""
