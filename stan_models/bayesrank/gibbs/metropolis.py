"""Metropolis steps, for the few unknowns whose conditional cannot be drawn from directly.

A guided walk (Gustafson 1998, doi:10.1023/A:1008880707168) keeps its direction, the sign of its step,
until a proposal is refused. That crosses a posterior in about half the steps of a random walk.
"""

import math

from numpy.random import Generator

from stan_models.bayesrank.gibbs.compiled import compiled
from stan_models.runtime.sampler import Array

_TARGET_ACCEPTANCE = 0.55


@compiled
def stride(rng: Generator, step: Array, move: int) -> float:
    return float(step[move] * (0.5 + rng.random()))


@compiled
def accepts(rng: Generator, log_ratio: float, step: Array, move: int, tuning: float) -> bool:
    """While `tuning` is above zero, this also tunes the length of the move's step."""
    accepted = log_ratio > -rng.standard_exponential()
    step[move] *= (1.0 if accepted else -1.0) * math.exp(tuning * (accepted - _TARGET_ACCEPTANCE))
    return accepted
