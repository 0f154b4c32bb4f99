"""Goldin and Ashley's three regressions of the instructor's grade on peer ratings."""
