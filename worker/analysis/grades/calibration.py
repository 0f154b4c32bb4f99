"""From what peers think a submission is worth to the instructor's mark.

    mark = centre + offset + slope * (worth - centre) + scatter * error

The slope and the scatter are weighed on a grid and the offset is integrated out, so no draws are needed, and
without any marks the answer is the prior. The slope is positive: a few marks never reverse the class's order.
"""

from dataclasses import dataclass

import numpy as np

from schemas.review_set import Floats, Scale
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
_LOG_SCATTER_SD = 0.4
_FREEDOM = 6  # Student's t on both logs, so that enough marks overrule the prior
_LOG_SLOPES, _LOG_SCATTERS = (
    grid.ravel() for grid in np.meshgrid(np.linspace(-3, 2, 126), np.linspace(-4, 2.5, 53))
)
_SLOPES, _SCATTERS = np.exp(_LOG_SLOPES), np.exp(_LOG_SCATTERS)


@dataclass(frozen=True)
class Calibration:
    mark: Floats  # [author], the expected mark, inside the scale; NaN without a worth
    sd: Floats  # [author], of the instructor's real mark about it
    offset: float
    offset_sd: float
    design: Floats  # [author, 2]: 1, and worth less its mean
    covariance: Floats  # [2, 2], of offset and slope
    scatter_variance: Floats  # [author], the part of sd ** 2 that no number of marks removes


def calibrate(
    worth: Floats, variance: Floats, marks: Floats, scale: Scale, expectation: Expectation
) -> Calibration:
    """All are [author] and on `scale`. `variance` is that of the mark about the worth; `marks` may be NaN."""
    centre = float(np.nanmean(worth))
    spread = worth - centre
    known = ~np.isnan(worth + marks)
    x, y, weights = spread[known], marks[known] - centre, 1 / variance[known]

    prior_mean = expectation.strictness * (1 - _SLOPES) * (scale.high - centre)
    prior_precision = (expectation.offset_sd * scale.span) ** -2
    # Sums over the marks of the gaps left by each slope, at the offset's prior mean.
    gap = weights @ y - _SLOPES * (weights @ x) - prior_mean * weights.sum()
    squares = weights @ y**2 - 2 * _SLOPES * (weights @ (x * y)) + _SLOPES**2 * (weights @ x**2)
    squares -= prior_mean * (2 * gap + prior_mean * weights.sum())
    precision = prior_precision + weights.sum() / _SCATTERS**2
    pull = gap / _SCATTERS**2 / precision
    log_chance = _log_prior(expectation) - len(y) * _LOG_SCATTERS
    log_chance -= (squares / _SCATTERS**2 - pull**2 * precision + np.log(precision)) / 2
    chances = normalised(np.exp(log_chance - log_chance.max()))

    lines = np.array([prior_mean + pull, _SLOPES])
    line = lines @ chances
    covariance = np.cov(lines, aweights=chances, ddof=0)
    covariance[0, 0] += chances @ (1 / precision)
    design = np.column_stack([np.ones(len(spread)), spread])
    scatter_variance = chances @ _SCATTERS**2 * variance
    sd = np.sqrt(scatter_variance + np.sum(design @ covariance * design, axis=1))
    # Marks that stand in for nothing leave the worth as it is, not moved by the prior's skew.
    mark = np.clip(centre + design @ line, scale.low, scale.high) if len(y) else worth
    offset_sd = float(np.sqrt(covariance[0, 0]))
    return Calibration(mark, sd, float(line[0]), offset_sd, design, covariance, scatter_variance)


def _log_prior(expectation: Expectation) -> Floats:
    logs = np.array([_LOG_SLOPES, _LOG_SCATTERS])
    covariance = np.diag([_LOG_SLOPE_SD**2, _LOG_SCATTER_SD**2]) + expectation.unit_sd**2
    distance = np.sum(np.linalg.inv(covariance) @ logs * logs, axis=0)
    return np.asarray(-(_FREEDOM + 2) / 2 * np.log1p(distance / _FREEDOM))
