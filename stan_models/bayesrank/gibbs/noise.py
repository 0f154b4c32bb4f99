"""Each ranker's noise, how far it is pooled, and the scale of the whole class."""

import math

import numpy as np
from numpy.random import Generator

from stan_models.bayesrank.design import BIAS_MEAN, BIAS_SD, NOISE_MEAN, NOISE_SD, Priors
from stan_models.bayesrank.gibbs.compiled import compiled
from stan_models.bayesrank.gibbs.metropolis import accepts, stride
from stan_models.bayesrank.gibbs.noise_likelihood import approximate_posterior, log_likelihood, sharpness_of
from stan_models.bayesrank.gibbs.state import SCALE, State
from stan_models.runtime.sampler import Array


@compiled
def draw_rankers(rng: Generator, state: State, sums: Array, walks: int, overrelaxation: float) -> None:
    """One proposal from the approximate posterior, then random walks, which cope where it is poor."""
    mean, sd = state.class_level[NOISE_MEAN], state.class_level[NOISE_SD]
    for ranker in range(len(sums)):
        centre, spread = approximate_posterior(sums, ranker, mean, sd)
        likelihood = log_likelihood(sums, ranker, state.sharpness[ranker])
        for walk in range(walks + 1):
            before, scatter = state.log_noise[ranker], spread * rng.standard_normal()
            after, log_ratio = before + 2.4 * scatter, 0.0
            if walk == 0:
                after = centre + overrelaxation * (centre - before)
                after += math.sqrt(1.0 - overrelaxation**2) * scatter
                log_ratio = 0.5 * ((after - centre) ** 2 - (before - centre) ** 2) / (spread * spread)
            proposed = log_likelihood(sums, ranker, sharpness_of(after))
            log_ratio += 0.5 * ((before - mean) ** 2 - (after - mean) ** 2) / (sd * sd)
            if proposed - likelihood + log_ratio > -rng.standard_exponential():
                state.log_noise[ranker], likelihood = after, proposed


@compiled
def _pooling_density(sums: Array, deviation: Array, priors: Priors, mean: float, sd: float) -> float:
    if sd <= 0.0:
        return -math.inf
    total = -0.5 * ((mean / priors.noise_mean) ** 2 + (sd / priors.noise_sd) ** 2)
    for ranker in range(len(sums)):
        centre, spread = approximate_posterior(sums, ranker, mean, sd)
        log_noise = centre + spread * deviation[ranker]
        total += log_likelihood(sums, ranker, sharpness_of(log_noise))
        total += math.log(spread / sd) - 0.5 * ((log_noise - mean) / sd) ** 2
    return total


@compiled
def draw_pooling(
    rng: Generator, state: State, priors: Priors, sums: Array, repeats: int, tuning: float
) -> None:
    """Move the class's mean and spread, while each ranker keeps their place in their own posterior.

    Rankers of whom little is known follow the class, and the others stay: so there is no funnel either way.
    """
    class_level, deviation = state.class_level, np.empty(len(sums))
    for ranker in range(len(sums)):
        centre, spread = approximate_posterior(sums, ranker, class_level[NOISE_MEAN], class_level[NOISE_SD])
        deviation[ranker] = (state.log_noise[ranker] - centre) / spread
    density = _pooling_density(sums, deviation, priors, class_level[NOISE_MEAN], class_level[NOISE_SD])
    for _ in range(repeats):
        for move in range(NOISE_MEAN, NOISE_SD + 1):
            before = class_level[move]
            class_level[move] += stride(rng, state.step, move)
            proposed = _pooling_density(
                sums, deviation, priors, class_level[NOISE_MEAN], class_level[NOISE_SD]
            )
            if accepts(rng, proposed - density, state.step, move, tuning):
                density = proposed
            else:
                class_level[move] = before
    for ranker in range(len(sums)):
        centre, spread = approximate_posterior(sums, ranker, class_level[NOISE_MEAN], class_level[NOISE_SD])
        state.log_noise[ranker] = centre + spread * deviation[ranker]
    state.usual_noise[0] += min(1.0, tuning) * (class_level[NOISE_MEAN] - state.usual_noise[0])


@compiled
def _scale_density(state: State, priors: Priors, sums: Array, log_scale: float) -> float:
    class_level, scale = state.class_level, math.exp(log_scale)
    squares = (class_level[BIAS_MEAN] / priors.bias_mean) ** 2 + (class_level[BIAS_SD] / priors.bias_sd) ** 2
    for proficiency in state.proficiency:
        squares += proficiency * proficiency
    total = (len(state.proficiency) + 2) * log_scale - 0.5 * scale * scale * squares
    total -= 0.5 * ((class_level[NOISE_MEAN] + log_scale) / priors.noise_mean) ** 2
    for ranker in range(len(sums)):
        total += log_likelihood(sums, ranker, scale * sharpness_of(state.log_noise[ranker] + log_scale))
    return float(total)


@compiled
def draw_scale(
    rng: Generator, state: State, priors: Priors, sums: Array, repeats: int, tuning: float
) -> float:
    """Scale all proficiencies, biases and noises by one factor, which the ranks hardly notice. Returns it."""
    log_scale = 0.0
    density = _scale_density(state, priors, sums, log_scale)
    for _ in range(repeats):
        after = log_scale + stride(rng, state.step, SCALE)
        proposed = _scale_density(state, priors, sums, after)
        if accepts(rng, proposed - density, state.step, SCALE, tuning):
            log_scale, density = after, proposed

    scale = math.exp(log_scale)
    for ranker in range(len(sums)):
        state.log_noise[ranker] += log_scale
    for author in range(len(state.proficiency)):
        state.proficiency[author] *= scale
    for bias in range(len(state.own_bias)):
        state.own_bias[bias] *= scale
    state.class_level[NOISE_MEAN] += log_scale
    state.class_level[BIAS_MEAN] *= scale
    state.class_level[BIAS_SD] *= scale
    return scale
