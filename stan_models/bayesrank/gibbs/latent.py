"""The latent scores, given everything else and the order that the ranker chose."""

import math

import numpy as np
from numpy.random import Generator

from stan_models.bayesrank.design import Design
from stan_models.bayesrank.gibbs.compiled import compiled, inlined
from stan_models.bayesrank.gibbs.state import State, errors
from stan_models.bayesrank.gibbs.truncated_normal import normal_above, normal_between, reflect_above
from stan_models.runtime.sampler import Array


@inlined
def extremes(latent: Array, start: int, stop: int) -> tuple[float, float]:
    lowest = highest = latent[start]
    for place in range(start + 1, stop):
        lowest, highest = min(lowest, latent[place]), max(highest, latent[place])
    return lowest, highest


@compiled
def draw_latent_scores(rng: Generator, design: Design, state: State, overrelax: bool) -> None:
    """Draw each gap between neighbouring levels, and then the ranking's shift.

    Widening a gap lifts all the places above it. With the shift integrated out, the lift is normal with
    precision above * below / size, cut off where the gap closes. Gaps are nearly independent, unlike the
    scores themselves, so one pass gives an almost fresh draw however long the ranking is.
    """
    latent, top, bottom, level_start = state.latent, state.top, state.bottom, design.level_start
    error, totals = errors(design, state)
    lift = np.zeros(len(top))
    for level in range(len(top)):
        bottom[level], top[level] = extremes(latent, level_start[level], level_start[level + 1])

    for ranking in range(len(design.size)):
        first, last = design.ranking_start[ranking], design.ranking_start[ranking + 1] - 1
        size, total, total_above = design.size[ranking], totals[ranking], 0.0
        for level in range(first, last):
            for place in range(level_start[level], level_start[level + 1]):
                total_above += error[place]
            above = level_start[level + 1] - level_start[first]
            share = above / size
            root_precision = math.sqrt(above * (1.0 - share))
            pull = (share * total - total_above) / root_precision
            closed = (top[level + 1] - bottom[level]) * root_precision
            low = closed - pull
            drawn = reflect_above(rng, -pull, low) if overrelax else normal_above(rng, low)
            lift[level] = (pull + drawn) / root_precision
            total += above * lift[level]
            total_above += above * lift[level]

        shift = (rng.standard_normal() * math.sqrt(size) - total) / size
        for level in range(last, first - 1, -1):
            shift += lift[level]
            top[level] += shift
            bottom[level] += shift
            for place in range(level_start[level], level_start[level + 1]):
                latent[place] += shift


@compiled
def draw_tied_scores(rng: Generator, design: Design, state: State) -> None:
    """Tied places are in no order among themselves: each lies anywhere between the neighbouring levels."""
    if len(state.top) == len(state.latent):
        return
    error, _ = errors(design, state)
    for ranking in range(len(design.size)):
        first, last = design.ranking_start[ranking], design.ranking_start[ranking + 1] - 1
        for level in range(first, last + 1):
            start, stop = design.level_start[level], design.level_start[level + 1]
            if stop - start == 1:
                continue
            ceiling = state.bottom[level - 1] if level > first else math.inf
            floor = state.top[level + 1] if level < last else -math.inf
            for place in range(start, stop):
                mean = state.latent[place] - error[place]
                state.latent[place] = mean + normal_between(rng, floor - mean, ceiling - mean)
            state.bottom[level], state.top[level] = extremes(state.latent, start, stop)
