"""Checks of Goldin and Ashley's models."""
