"""Benchmarks, and the simulated classes that they share with the tests."""
