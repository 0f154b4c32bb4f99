"""Benchmarks of the ranking models."""
