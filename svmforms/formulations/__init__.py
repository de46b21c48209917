"""The problems of the lectures, one to a file."""
