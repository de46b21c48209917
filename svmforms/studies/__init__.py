"""Work over many fits: comparisons, many classes, cross-validation and paths."""
