"""Exact draws of a standard normal within bounds, after Robert (1995), doi:10.1007/BF00143942."""

import math

from numpy.random import Generator

from stan_models.bayesrank.gibbs.compiled import compiled, inlined


@inlined
def normal_above(rng: Generator, low: float) -> float:
    if low < 0.2:
        while True:
            draw = rng.standard_normal()
            if draw > low:
                return draw
    scale = 0.5 * (math.sqrt(low * low + 4.0) - low)
    while True:
        excess = rng.standard_exponential()
        if 0.5 * (scale * (excess - 1.0)) ** 2 < rng.standard_exponential():
            return low + scale * excess


@compiled
def normal_between(rng: Generator, low: float, high: float) -> float:
    sign = 1.0
    if high < -low:
        sign, low, high = -1.0, -high, -low
    peak = max(low, 0.0)
    narrow = (high - low) * (1.0 + peak) < 2.0
    while True:
        if narrow:
            draw = low + (high - low) * rng.random()
            if 0.5 * (draw * draw - peak * peak) < rng.standard_exponential():
                return sign * draw
        else:
            draw = normal_above(rng, low)
            if draw < high:
                return sign * draw


@inlined
def reflect_above(rng: Generator, now: float, low: float) -> float:
    """Not a fresh draw, but the mirror image of `now` within a random slice (Neal 2003, section 6)."""
    half_width = math.sqrt(now * now + 2.0 * rng.standard_exponential())
    return max(low, -half_width) + half_width - now
