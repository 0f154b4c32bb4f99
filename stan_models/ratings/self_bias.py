"""The second stage: how far self-ratings lie above what peers lead one to expect.

    self-rating = expected + loading * (self_bias[reviewer] + halo) + error[criterion]

A score at either end of the scale is censored. Given a person's shift (self-bias plus halo) the criteria are
independent, so every integral is one-dimensional and the posterior is computed on grids: nothing to converge.
The shift lives on a scale without ends. What is reported is the points that it gains on the real one.
"""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri

from stan_models.runtime.effort import CHAINS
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
_MEAN_PRIOR_SPREADS = 1.5  # the sd of the normal prior on the class mean
_NEGLIGIBLE_LOG_DENSITY = -9
_NEVER_ZERO = 1e-300  # so that logarithms stay finite
_GAIN_GRID = 121
_BLOCK = 512  # ratings at a time, to bound memory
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


@dataclass(frozen=True)
class SelfBiasDraws:
    """In points of the total."""

    class_mean: Array  # [draw], gained on the real scale
    gained: Array  # [draw, rating], the same for each rater
    # [draw, rating], on a scale without ends. Raters compare fairly only by this: weak work has more to gain.
    unbounded: Array


def sample_self_bias(ratings: SelfRatings, draws: int, rng: np.random.Generator) -> SelfBiasDraws:
    expected, stretch = _beyond_the_scale(ratings)
    spread = ratings.spread * float(ratings.weights @ (ratings.loading * stretch))
    gaps = np.nansum((ratings.scores - expected) * ratings.weights, axis=1)
    shifts = np.linspace(gaps.min() - 4 * spread, gaps.max() + 4 * spread, _SHIFTS)
    some = slice(None, None, math.ceil(len(gaps) / _RATINGS_FOR_SCALE))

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
    angle_cdf = _spread_prior(sd, spread, halo_sd).cumsum(axis=1)
    angle = _ANGLES[(angle_cdf < rng.random((draws, 1)) * angle_cdf[:, -1:]).sum(axis=1)]
    bias_sd = sd * np.sin(angle)
    # The regression of self-bias on the shift, of which it is one of two independent normal parts.
    slope, residual_sd = np.sin(angle) ** 2, bias_sd * np.cos(angle)
    # Errors that all expectations share do not average out over the class.
    unaveraged = max(0.0, ratings.shared_uncertainty - ratings.uncertainty.mean() / len(gaps))
    common = rng.normal(0, np.sqrt(unaveraged), draws)

    grid = np.linspace(min(shifts[0], -4 * spread), max(shifts[-1], 4 * spread), _GAIN_GRID)
    unbounded, gained = np.empty((2, len(gaps), draws), dtype=np.float32)

    def draw_block(rows: slice, rng: np.random.Generator) -> Array:
        """Fills in those rows, and returns the sum of their curves."""
        shift = _draw_shifts(likelihood[rows] * typical, shifts, draws, rng)
        noise = rng.standard_normal((2, *shift.shape), dtype=np.float32)
        bias = unbounded[rows] = mean + common + slope * (shift - mean) + residual_sd * noise[0]
        curves = _expected_totals(ratings, expected[rows], stretch, grid)
        # How much room is left below the top depends on where the work really stands.
        standing = noise[1] * np.sqrt(ratings.uncertainty[rows, None])
        gained[rows] = _on_curves(curves, grid, standing + bias) - _on_curves(curves, grid, standing)
        return np.asarray(curves.sum(axis=0))

    blocks = [slice(start, start + _BLOCK) for start in range(0, len(gaps), _BLOCK)]
    with ThreadPoolExecutor(CHAINS) as threads:
        class_curve = np.sum(list(threads.map(draw_block, blocks, rng.spawn(len(blocks)))), axis=0) / len(
            gaps
        )
    rated_by_self = np.interp(mean[:, None] + np.outer(bias_sd, _NORMAL_QUANTILES), grid, class_curve)
    rated_by_peers = np.interp(-common, grid, class_curve)
    return SelfBiasDraws(rated_by_self.mean(axis=1) - rated_by_peers, gained.T, unbounded.T)


def _draw_shifts(density: Array, shifts: Array, draws: int, rng: np.random.Generator) -> Array:
    """[rating, draw], by inverting each row of `density` [rating, shift] at even steps, then shuffling."""
    cell_tops, steps = shifts + (shifts[1] - shifts[0]) / 2, (np.arange(draws) + 0.5) / draws
    quantiles = np.array([np.interp(steps * cdf[-1], cdf, cell_tops) for cdf in density.cumsum(axis=1)])
    return rng.permuted(quantiles, axis=1)


def _expected_totals(ratings: SelfRatings, expected: Array, stretch: Array, grid: Array) -> Array:
    """[rating, grid]: the average total on the real scale, were the rating shifted by so much."""
    totals = np.zeros((len(expected), len(grid)))
    for index, sd in enumerate(stretch * np.sqrt(np.diag(ratings.error_covariance))):
        low, high = ratings.low[index], ratings.high[index]
        latent = np.linspace(low - 3 * sd, high + 3 * sd, 200)
        given = (latent[:, None] + sd * _NORMAL_QUANTILES).clip(low, high).mean(axis=1)
        shifted = expected[:, index, None] + ratings.loading[index] * grid
        totals += ratings.weights[index] * np.interp(shifted, latent, given)
    return totals


def _on_curves(curves: Array, grid: Array, points: Array) -> Array:
    """np.interp for each row of `points` on its own row of `curves`, over an even grid."""
    position = ((points - grid[0]) / (grid[1] - grid[0])).clip(0, len(grid) - 1)
    cell = np.minimum(position.astype(np.intp), len(grid) - 2)
    in_flat_curves = cell + len(grid) * np.arange(len(curves))[:, None]
    below, above = curves.take(in_flat_curves), curves.take(in_flat_curves + 1)
    return np.asarray(below + (position - cell) * (above - below))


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
    """The prior density [sd, angle], up to a constant.

    The prior is stated on the shift's two parts. Its sd and the angle are their polar coordinates.
    """
    bias, halo = np.outer(sd, np.sin(_ANGLES)), np.outer(sd, np.cos(_ANGLES))
    gamma_on_bias = bias / spread * np.exp(-2 * bias / spread)  # bias / spread ~ Gamma(2, 2)
    lognormal_on_halo = np.exp(-((np.log(halo / halo_sd) / _HALO_LOG_SD) ** 2) / 2) / halo
    polar_jacobian = sd[:, None]
    return np.asarray(gamma_on_bias * lognormal_on_halo * polar_jacobian + _NEVER_ZERO)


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
        log_posterior = np.log(likelihood @ cells.T + _NEVER_ZERO).sum(axis=0).reshape(len(means), len(sds))
        log_posterior += np.log(_spread_prior(sds, spread, halo_sd).sum(axis=1))  # the angle summed out
        log_posterior += log_sds  # the Jacobian, as the grid is even in log(sd)
        log_posterior -= (means[:, None] / (_MEAN_PRIOR_SPREADS * spread)) ** 2 / 2
        log_posterior -= log_posterior.max()
        steps = np.array([means[1] - means[0], log_sds[1] - log_sds[0]])
        rows, columns = np.nonzero(log_posterior > _NEGLIGIBLE_LOG_DENSITY)
        bounds = np.array([means[[rows.min(), rows.max()]], log_sds[[columns.min(), columns.max()]]])
        bounds += np.outer(steps, [-1, 1])
    posterior = np.exp(log_posterior).ravel() / np.exp(log_posterior).sum()
    rows, columns = np.divmod(rng.choice(len(posterior), draws, p=posterior), len(sds))
    jitter = rng.uniform(-0.5, 0.5, (2, draws)) * steps[:, None]
    return means[rows] + jitter[0], np.exp(log_sds[columns] + jitter[1]), posterior @ cells + _NEVER_ZERO
