"""The second stage: how far self-ratings lie above what peers lead one to expect.

    self-rating = expected + loading * (self_bias[reviewer] + halo) + error[criterion]

A score at either end of the scale is censored. Given a person's shift (self-bias plus halo) the criteria are
independent, so every integral is one-dimensional and the posterior is computed on grids: nothing to converge.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri

from stan_models.runtime.sampler import Array

_SHIFTS = 161
_CLASS_GRID = 21
_ZOOMS = 4
_ANGLES = (np.arange(64) + 0.5) * np.pi / 128  # self-bias's sd is sin(angle) of the shift's
# How much noisier self-ratings are than peers' shows in how one review's criteria differ.
_ERROR_SCALES = np.exp(np.linspace(-0.6, 0.6, 13))
_ERROR_SCALE_LOG_SD = 0.25
_RATINGS_FOR_SCALE = 500
# One self-rating cannot tell halo from self-bias, so the halo is taken to grow with that scale.
_HALO_LOG_SD = 0.12
_NORMAL_QUANTILES = ndtri((np.arange(101) + 0.5) / 101)


@dataclass(frozen=True)
class SelfRatings:
    scores: Array  # [rating, criterion]; NaN where blank
    expected: Array  # [rating, criterion], the peers' view plus the rater's own leniency
    uncertainty: Array  # [rating], the posterior variance of that expectation's total
    shared_uncertainty: float  # the posterior variance of the mean of those totals
    proficiency_uncertainty: Array  # [criterion, criterion], an author's typical posterior covariance
    error_covariance: Array  # [criterion, criterion], of the peers
    spread: float  # standard deviation of the peers' totals
    loading: Array  # [criterion]
    weights: Array  # [criterion]; weights @ loading is 1
    low: Array  # [criterion]
    high: Array  # [criterion]
    step: Array  # [criterion]


def sample_self_bias(ratings: SelfRatings, draws: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """The class's mean self-bias [draw] and each rating's [draw, rating], in points of the total."""
    expected, stretch = _beyond_the_scale(ratings)
    spread = ratings.spread * float(ratings.weights @ (ratings.loading * stretch))
    gaps = np.nansum((ratings.scores - expected) * ratings.weights, axis=1)
    shifts = np.linspace(gaps.min() - 4 * spread, gaps.max() + 4 * spread, _SHIFTS)
    some = slice(None, None, -(-len(gaps) // _RATINGS_FOR_SCALE))

    def with_error_scale(scale: float, rows: slice) -> tuple[Array, Array, float]:
        own_variance, halo_sd = _split_errors(ratings, stretch, scale)
        return *_likelihood(ratings, rows, expected, own_variance, shifts), halo_sd

    def best_error_scale() -> float:
        likelihood, _, halo_sd = with_error_scale(1.0, some)
        typical = _class_posterior(likelihood, shifts, spread, halo_sd, 1, rng)[2]
        log_posterior = -((np.log(_ERROR_SCALES) / _ERROR_SCALE_LOG_SD) ** 2) / 2
        for index, scale in enumerate(_ERROR_SCALES):
            likelihood, log_peak, _ = with_error_scale(scale, some)
            log_posterior[index] += np.sum(np.log(likelihood @ typical) + log_peak)
        return float(np.average(_ERROR_SCALES, weights=np.exp(log_posterior - log_posterior.max())))

    error_scale = best_error_scale() if len(ratings.weights) > 1 else 1.0
    likelihood, _, halo_sd = with_error_scale(error_scale, slice(None))
    mean, sd, typical = _class_posterior(likelihood, shifts, spread, halo_sd, draws, rng)
    angle_prior = _spread_prior(sd, spread, halo_sd).cumsum(axis=1)
    angle = _ANGLES[(angle_prior < rng.random((draws, 1)) * angle_prior[:, -1:]).sum(axis=1)]
    share, leftover = np.sin(angle) ** 2, sd * np.sin(angle) * np.cos(angle)
    # Errors that all expectations share do not average out over the class.
    unaveraged = max(0.0, ratings.shared_uncertainty - ratings.uncertainty.mean() / len(gaps))
    common = rng.normal(0, np.sqrt(unaveraged), draws)

    cell_tops = shifts + (shifts[1] - shifts[0]) / 2
    people = np.empty((len(gaps), draws), dtype=np.float32)
    for person, cumulative in zip(people, (likelihood * typical).cumsum(axis=1), strict=True):
        shift = np.interp(rng.random(draws) * cumulative[-1], cumulative, cell_tops)
        person[:] = mean + common + share * (shift - mean) + leftover * rng.standard_normal(draws)
    return mean + common, people.T


def _beyond_the_scale(ratings: SelfRatings) -> tuple[Array, Array]:
    """The expected scores, and how much wider errors would be [criterion], on a scale without ends.

    Peers are held back by the ends too. Lifting them for self-ratings alone would invent a self-bias.
    """
    expected, stretch = np.empty_like(ratings.expected), np.ones(len(ratings.low))
    for index, variance in enumerate(np.diag(ratings.error_covariance)):
        low, high, observed = ratings.low[index], ratings.high[index], ratings.expected[:, index]
        for _ in range(6):
            sd = stretch[index] * np.sqrt(variance)
            latent = np.linspace(low - 1.5 * sd, high + 1.5 * sd, 200)
            given = (latent[:, None] + sd * _NORMAL_QUANTILES).clip(low, high)
            expected[:, index] = np.interp(observed, given.mean(axis=1), latent)
            seen = np.interp(expected[:, index], latent, given.var(axis=1)).mean()
            stretch[index] = np.clip(stretch[index] * np.sqrt(variance / seen), 1, 3)
    return expected, stretch


def _split_errors(ratings: SelfRatings, stretch: Array, scale: float) -> tuple[Array, float]:
    """Variances of each criterion's own error [rating, criterion], and the sd of the error they share."""
    weights, count = ratings.weights, len(ratings.weights)
    stretched = np.outer(stretch, stretch)
    error = scale**2 * ratings.error_covariance * stretched
    covariance = error + ratings.proficiency_uncertainty * stretched
    contrasts = np.eye(count) - np.outer(ratings.loading, 1 / ratings.loading) / count
    own = (
        np.diag(contrasts @ covariance @ contrasts.T) * count / (count - 1)
        if count > 1
        else covariance[0] / 2
    )
    uncertainty = ratings.uncertainty * float(weights @ (ratings.loading * stretch)) ** 2
    least = np.quantile(uncertainty, 0.2)
    total = float(weights @ error @ weights + least)
    # An expectation that rests on fewer reviews gets its extra variance as if it were error.
    extra = np.outer((uncertainty - least).clip(min=0), ratings.loading**2)
    halo_variance = max(total - float(weights**2 @ own), 0.05 * total)
    return own + extra / np.sum((weights * ratings.loading) ** 2), float(np.sqrt(halo_variance))


def _likelihood(
    ratings: SelfRatings, rows: slice, expected: Array, own_variance: Array, shifts: Array
) -> tuple[Array, Array]:
    """The likelihood [rating, shift] with each row scaled to a peak of 1, and the peaks' logarithms."""
    log_likelihood = np.zeros((len(expected[rows]), len(shifts)))
    for index, scores in enumerate(ratings.scores[rows].T):
        loading, half_step = ratings.loading[index], ratings.step[index] / 2
        # No narrower than the grid can resolve.
        sd = np.sqrt(own_variance[rows, index, None]).clip(min=loading * (shifts[1] - shifts[0]))
        excess = (expected[rows, index, None] + loading * shifts - scores[:, None]) / sd
        top, bottom = scores >= ratings.high[index], scores <= ratings.low[index]
        inside = ~(top | bottom | np.isnan(scores))
        log_likelihood[inside] -= excess[inside] ** 2 / 2 + np.log(sd[inside])
        log_likelihood[top] += log_ndtr(excess[top] + half_step / sd[top])
        log_likelihood[bottom] += log_ndtr(half_step / sd[bottom] - excess[bottom])
    log_peak = log_likelihood.max(axis=1)
    return np.exp(log_likelihood - log_peak[:, None]), log_peak


def _spread_prior(sd: Array, spread: float, halo_sd: float) -> Array:
    """Prior density [sd, angle] of the shift's sd: gamma for self-bias's part, lognormal for the halo's."""
    bias, halo = np.outer(sd, np.sin(_ANGLES)) / spread, np.outer(sd, np.cos(_ANGLES))
    log_halo = -((np.log(halo / halo_sd) / _HALO_LOG_SD) ** 2) / 2 - np.log(halo)
    return np.asarray(bias * np.exp(log_halo - 2 * bias) * sd[:, None] + 1e-300)


def _class_posterior(
    likelihood: Array, shifts: Array, spread: float, halo_sd: float, draws: int, rng: np.random.Generator
) -> tuple[Array, Array, Array]:
    """Draws of the shifts' mean and sd, and the distribution [shift] of a new person's shift."""
    edges = np.concatenate([[-np.inf], (shifts[1:] + shifts[:-1]) / 2, [np.inf]])
    bounds = np.array([[shifts[0], shifts[-1]], np.log([halo_sd / 4, shifts[-1] - shifts[0]])])
    for _ in range(_ZOOMS):
        means, log_sds = (np.linspace(low, high, _CLASS_GRID) for low, high in bounds)
        sds = np.exp(log_sds)
        cells = np.diff(ndtr((edges - means[:, None, None]) / sds[:, None])).reshape(-1, len(shifts))
        log_posterior = np.log(likelihood @ cells.T + 1e-300).sum(axis=0).reshape(len(means), len(sds))
        log_posterior += np.log(_spread_prior(sds, spread, halo_sd).sum(axis=1) * sds)
        log_posterior -= (means[:, None] / (1.5 * spread)) ** 2 / 2
        log_posterior -= log_posterior.max()
        steps = np.array([means[1] - means[0], log_sds[1] - log_sds[0]])
        rows, columns = np.nonzero(log_posterior > -9)
        bounds = np.array([means[[rows.min(), rows.max()]], log_sds[[columns.min(), columns.max()]]])
        bounds += np.outer(steps, [-1, 1])
    posterior = np.exp(log_posterior).ravel() / np.exp(log_posterior).sum()
    rows, columns = np.divmod(rng.choice(len(posterior), draws, p=posterior), len(sds))
    jitter = rng.uniform(-0.5, 0.5, (2, draws)) * steps[:, None]
    return means[rows] + jitter[0], np.exp(log_sds[columns] + jitter[1]), posterior @ cells + 1e-300
