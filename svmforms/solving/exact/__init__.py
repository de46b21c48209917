"""The common form in rational arithmetic, which gives a fit's exact answer and proves it."""
