"""From what peers think a submission is worth to the instructor's mark.

    mark = centre + offset + slope * (worth - centre) + scatter * error

The slope and the scatter are weighed on a grid and the offset is integrated out, so no draws are needed, and
without any marks the answer is the prior. The slope is positive: a few marks never reverse the class's order.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from schemas.report.estimate import INTERVAL_LEVEL
from schemas.review_set import Floats, Scale
from worker.analysis.grades.intervals import NORMAL_REACH
from worker.analysis.grades.propagation import normalised


@dataclass(frozen=True)
class Expectation:
    """What is believed of an instructor before seeing their marks."""

    offset_sd: float  # as a share of the scale
    strictness: float  # how far a steeper slope means more points deducted, and not just a wider spread
    unit_sd: float  # of the log of a factor on slope and scatter both


SAME_SCALE = Expectation(offset_sd=0.04, strictness=0.6, unit_sd=0.0)
OWN_SCALE = Expectation(offset_sd=0.3, strictness=0.0, unit_sd=0.7)
_LOG_SLOPE_SD = 0.25
_LOG_SCATTER_SD = 0.55
_FREEDOM = 6  # Student's t on both logs, so that enough marks overrule the prior
_ORDINARY_SURPRISE = 2.5  # standard deviations
_LOG_SCATTER_GRID = np.linspace(-4, 2.5, 53)
_LOG_SLOPES, _LOG_SCATTERS = map(np.ravel, np.meshgrid(np.linspace(-3, 2, 126), _LOG_SCATTER_GRID))
_SLOPES, _SCATTERS = np.exp(_LOG_SLOPES), np.exp(_LOG_SCATTERS)


@dataclass(frozen=True)
class Calibration:
    mark: Floats  # [author], the expected mark, inside the scale; NaN without a worth
    sd: Floats  # [author], of the instructor's real mark about it
    offset: float
    design: Floats  # [author, 2]: 1, and worth less its mean
    covariance: Floats  # [2, 2], of offset and slope
    scatter_variance: Floats  # [author], the part of sd ** 2 that no number of marks removes


def calibrate(
    worth: Floats, variance: Floats, marks: Floats, scale: Scale, expectation: Expectation
) -> Calibration:
    """All are [author] and on `scale`. `variance` is that of the mark about the worth; `marks` may be NaN."""
    centre = float(np.nanmean(worth))
    design = np.column_stack([np.ones(len(worth)), worth - centre])
    known = ~np.isnan(worth + marks)
    x, y = worth[known] - centre, marks[known] - centre
    offset_means = expectation.strictness * (1 - _SLOPES) * (scale.high - centre)
    offset_precision = (expectation.offset_sd * scale.span) ** -2
    log_prior, line = _log_prior(expectation), np.array([0.0, 1.0])
    for _ in range(2):
        weights = _ordinary(y - design[known] @ line, variance[known]) / variance[known]
        offsets, precisions, log_likelihood = _fit_offsets(x, y, weights, offset_means, offset_precision)
        chances = normalised(np.exp(log_prior + log_likelihood - (log_prior + log_likelihood).max()))
        line = np.array([offsets, _SLOPES]) @ chances

    covariance = np.cov(offsets, _SLOPES, aweights=chances, ddof=0)
    covariance[0, 0] += chances @ (1 / precisions)
    scatter_variance = _interval_scatter(chances) ** 2 * variance
    sd = np.sqrt(scatter_variance + np.sum(design @ covariance * design, axis=1))
    # With no marks the worth stands, and is not moved by the skew of the slope's prior.
    mark = np.clip(centre + design @ line, scale.low, scale.high) if len(y) else worth
    return Calibration(mark, sd, float(line[0]), design, covariance, scatter_variance)


def _ordinary(gaps: Floats, variance: Floats) -> Floats:
    """[mark]: 1, or less for a mark far from the rest. A zero for copying must not lower the class."""
    if not len(gaps):
        return gaps
    surprise = np.abs(gaps - np.median(gaps)) / np.sqrt(variance)
    limit = _ORDINARY_SURPRISE * max(1, float(np.median(surprise)) / 0.6745)
    return np.asarray((limit / np.maximum(surprise, limit)) ** 2)


def _fit_offsets(
    x: Floats, y: Floats, weights: Floats, prior_means: Floats, prior_precision: float
) -> tuple[Floats, Floats, Floats]:
    """At each point of the grid: the offset's mean and precision, and the marks' log likelihood."""
    # Sums over the marks of the gaps left by each slope, at the offset's prior mean.
    gap = weights @ y - _SLOPES * (weights @ x) - prior_means * weights.sum()
    squares = weights @ y**2 - 2 * _SLOPES * (weights @ (x * y)) + _SLOPES**2 * (weights @ x**2)
    squares -= prior_means * (2 * gap + prior_means * weights.sum())
    precision = prior_precision + weights.sum() / _SCATTERS**2
    pull = gap / _SCATTERS**2 / precision
    deviance = squares / _SCATTERS**2 - pull**2 * precision + np.log(precision) + 2 * len(y) * _LOG_SCATTERS
    return prior_means + pull, precision, -deviance / 2


def _interval_scatter(chances: Floats) -> float:
    """The one scatter whose normal interval is the mixture's, whose variance would be too much."""
    ratios = np.exp(_LOG_SCATTER_GRID[:, None] - _LOG_SCATTER_GRID)
    held = (2 * ndtr(NORMAL_REACH * ratios) - 1) @ chances.reshape(len(ratios), -1).sum(axis=1)
    return float(np.exp(np.interp(INTERVAL_LEVEL, held, _LOG_SCATTER_GRID)))


def _log_prior(expectation: Expectation) -> Floats:
    logs = np.array([_LOG_SLOPES, _LOG_SCATTERS])
    covariance = np.diag([_LOG_SLOPE_SD**2, _LOG_SCATTER_SD**2]) + expectation.unit_sd**2
    distance = np.sum(np.linalg.inv(covariance) @ logs * logs, axis=0)
    return np.asarray(-(_FREEDOM + 2) / 2 * np.log1p(distance / _FREEDOM))
