"""What a ranker's latent scores say of their noise.

Held still, the scores would all but fix the noise, though the ranks leave it open. So when the noise
changes, they are stretched in step with the length that the new noise makes likeliest.
"""

import math

import numpy as np

from stan_models.bayesrank.design import NOISE_FLOOR, Design
from stan_models.bayesrank.gibbs.compiled import compiled
from stan_models.bayesrank.gibbs.state import State, expected_scores
from stan_models.runtime.sampler import Array

# The columns of `sums` [ranker, column]. Latent and expected scores are centred within each ranking.
_FREEDOM = 0  # places less rankings
_LENGTH = 1  # of the vector of latent scores
_ALIGNMENT = 2  # the projection of the expected scores on that vector
_SIGNAL = 3  # the expected scores' sum of squares
_STRETCH = 4  # the length, as a multiple of the likeliest
_PRECISION = 5  # of a normal approximation to the likelihood of the log noise
_PULL = 6  # its precision times its mean


@compiled
def sharpness_of(log_noise: float) -> float:
    return 1.0 / (NOISE_FLOOR + math.exp(log_noise))


@compiled
def _likeliest_length(freedom: float, aligned: float) -> float:
    return 0.5 * (aligned + math.sqrt(aligned * aligned + 4.0 * freedom))


@compiled
def _length(sums: Array, ranker: int, sharpness: float) -> float:
    aligned = sharpness * sums[ranker, _ALIGNMENT]
    return float(sums[ranker, _STRETCH] * _likeliest_length(sums[ranker, _FREEDOM], aligned))


@compiled
def log_likelihood(sums: Array, ranker: int, sharpness: float) -> float:
    """Of the stretched scores. The logarithm is the stretch's Jacobian."""
    length = _length(sums, ranker, sharpness)
    squared_error = length * (length - 2.0 * sharpness * sums[ranker, _ALIGNMENT])
    squared_error += sharpness * sharpness * sums[ranker, _SIGNAL]
    return float(sums[ranker, _FREEDOM] * math.log(length) - 0.5 * squared_error)


@compiled
def approximate_posterior(sums: Array, ranker: int, mean: float, sd: float) -> tuple[float, float]:
    """The centre and spread of the ranker's log noise, given the class's. It guides proposals only."""
    variance = sd * sd / (1.0 + sd * sd * sums[ranker, _PRECISION])
    return mean + variance * (sums[ranker, _PULL] - sums[ranker, _PRECISION] * mean), math.sqrt(variance)


@compiled
def summarise(design: Design, state: State) -> Array:
    expected, sums = expected_scores(design, state), np.zeros((len(state.log_noise), _PULL + 1))
    start = 0
    for ranking in range(len(design.size)):
        ranker, size = design.ranker[ranking], design.size[ranking]
        mean_latent = mean_expected = 0.0
        for place in range(start, start + size):
            mean_latent += state.latent[place] / size
            mean_expected += expected[place] / size
        for place in range(start, start + size):
            latent, signal = state.latent[place] - mean_latent, expected[place] - mean_expected
            sums[ranker, _LENGTH] += latent * latent
            sums[ranker, _ALIGNMENT] += latent * signal
            sums[ranker, _SIGNAL] += signal * signal
        sums[ranker, _FREEDOM] += size - 1
        start += size

    usual = sharpness_of(state.usual_noise[0])
    rate = 1.0 - NOISE_FLOOR * usual  # at which the log sharpness falls with the log noise
    for ranker in range(len(sums)):
        freedom, length = sums[ranker, _FREEDOM], math.sqrt(sums[ranker, _LENGTH])
        alignment = sums[ranker, _ALIGNMENT] / length
        stretch = length / _likeliest_length(freedom, state.sharpness[ranker] * alignment)
        sums[ranker, _LENGTH], sums[ranker, _ALIGNMENT], sums[ranker, _STRETCH] = length, alignment, stretch

        # The approximation has the likelihood's gradient and expected curvature at the usual noise.
        aligned, signal = usual * alignment, usual * usual * sums[ranker, _SIGNAL]
        likeliest = _likeliest_length(freedom, aligned)
        length = stretch * likeliest
        through_length = (freedom + length * (aligned - length)) / (2.0 * likeliest - aligned)
        gradient = rate * (signal - aligned * (length + through_length))
        sums[ranker, _PRECISION] = rate * rate * signal / (1.0 + 0.5 * signal / freedom)
        sums[ranker, _PULL] = gradient + sums[ranker, _PRECISION] * state.usual_noise[0]
    return sums


@compiled
def stretch_latent_scores(design: Design, state: State, sums: Array, scale: float) -> None:
    """Catch up with new noises, and with expected scores that have grown by `scale`."""
    factor = np.empty(len(sums))
    for ranker in range(len(sums)):
        state.sharpness[ranker] = sharpness_of(state.log_noise[ranker])
        factor[ranker] = _length(sums, ranker, scale * state.sharpness[ranker]) / sums[ranker, _LENGTH]
    for place in range(len(design.author)):
        state.latent[place] *= factor[design.ranker[design.ranking[place]]]
