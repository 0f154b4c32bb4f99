"""From what peers think a submission is worth to the instructor's mark.

    mark = centre + offset + slope * (worth - centre) + scatter * error

The slope and the scatter are weighed on a grid and the offset is integrated out, so no draws are needed, and
without any marks the worth stands. The slope is positive: a few marks never reverse the class's order.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, softmax

from schemas.report.estimate import INTERVAL_LEVEL
from schemas.review_set import Floats, Scale
from worker.analysis.grades.intervals import NORMAL_HALF_WIDTH


@dataclass(frozen=True)
class Expectation:
    """What is believed of an instructor before seeing their marks."""

    offset_sd: float  # as a share of the scale
    unit_sd: float  # of the log of a factor on slope and scatter both


SAME_SCALE = Expectation(offset_sd=0.06, unit_sd=0.0)
OWN_SCALE = Expectation(offset_sd=0.15, unit_sd=0.7)
_LOG_SLOPE_SD = 0.15
_LOG_SCATTER_SD = 0.55
_FREEDOM = 6  # Student's t on both logs, so that enough marks overrule the prior
_LOG_SCATTER_GRID = np.linspace(-4, 2.5, 53)
_LOG_SLOPES, _LOG_SCATTERS = map(np.ravel, np.meshgrid(np.linspace(-2.4, 2.4, 121), _LOG_SCATTER_GRID))
_SLOPES, _SCATTERS = np.exp(_LOG_SLOPES), np.exp(_LOG_SCATTERS)

_FEWEST_TO_AGREE = 3  # one or two marks far from the peers may well be penalties
_FAR_DEVIATIONS = 6  # median absolute ones, among the marks' gaps: four standard deviations
NEAR_SHARE, _FAR_SHARE = 1 / 5, 1 / 3  # of the scale: the least and the most that this distance can be
_FAR_SDS = 2.0  # where peers are so noisy that this is more
_FADING = 0.25  # of that distance, over which a mark's weight falls to nothing


@dataclass(frozen=True)
class Calibration:
    intercept: float
    slope: float
    offset: float  # at the class's mean
    trust: Floats  # [author], how far their mark counted, from 0 to 1
    mark: Floats  # [author], the expected mark, inside the scale; NaN without a worth
    design: Floats  # [author, 2]: 1, and worth less its mean
    covariance: Floats  # [2, 2], of offset and slope
    scatter_variance: Floats  # [author], of the mark about the line, which no number of marks removes

    @property
    def variance(self) -> Floats:
        """[author]: of the instructor's real mark about the expected one."""
        return np.asarray(self.scatter_variance + np.sum(self.design @ self.covariance * self.design, axis=1))


def ordinary_marks(gaps: Floats, variance: Floats, span: float) -> Floats:
    """[author]: 1 for a mark whose gap from the peers is like the other marks', falling to 0 for a far one.

    Far marks are dropped and the rest judged again, so the result is as if those had never been given.
    """
    trust = np.where(np.isnan(gaps), 0.0, 1.0)
    while len(kept := np.flatnonzero(trust)):
        usual, usual_distance = 0.0, 0.0
        if len(kept) >= _FEWEST_TO_AGREE:
            # The peers count as one more mark, and break a tie.
            usual = np.median(np.append(gaps[kept], np.zeros(1 + len(kept) % 2)))
            usual_distance = _FAR_DEVIATIONS * np.median(np.abs(gaps[kept] - usual))
        far = _far(variance[kept], np.clip(usual_distance, NEAR_SHARE * span, _FAR_SHARE * span))
        trust[kept] = np.clip((1 - np.abs(gaps[kept] - usual) / far) / _FADING, 0, 1)
        if trust[kept].all():
            break
    return trust


def _far(variance: Floats, distance: float) -> Floats:
    return np.maximum(distance, _FAR_SDS * np.sqrt(variance))


def calibrate(
    worth: Floats, variance: Floats, marks: Floats, scale: Scale, expectation: Expectation
) -> Calibration:
    """All are [author] and on `scale`. `variance` is that of the mark about the worth; `marks` may be NaN."""
    centre, log_prior = float(np.nanmean(worth)), _log_prior(expectation)
    offset_precision = (expectation.offset_sd * scale.span) ** -2

    def posterior(marks: Floats, trust: Floats) -> tuple[Floats, Floats, Floats]:
        """At each point of the grid: its probability, and the offset's mean and precision."""
        used = trust > 0
        x, y, weights = worth[used] - centre, marks[used] - centre, trust[used] / variance[used]
        gap = weights @ y - _SLOPES * (weights @ x)
        squares = weights @ y**2 - 2 * _SLOPES * (weights @ (x * y)) + _SLOPES**2 * (weights @ x**2)
        precision = offset_precision + weights.sum() / _SCATTERS**2
        offsets = gap / _SCATTERS**2 / precision
        deviance = squares / _SCATTERS**2 - offsets**2 * precision + np.log(precision)
        return softmax(log_prior - deviance / 2 - trust.sum() * _LOG_SCATTERS), offsets, precision

    trust = ordinary_marks(marks - worth, variance, scale.span)
    probabilities, offsets, _ = posterior(marks, trust)
    # Counted from the prior's own mean, which the grid's ends move, so that no marks change nothing.
    slope = float(np.exp((probabilities - softmax(log_prior)) @ _LOG_SLOPES))
    offset = float(probabilities @ offsets)
    line = centre + offset + slope * (worth - centre)

    # A far mark may be a true one, so it widens the intervals, as one that is just far would.
    far = _far(variance, _FAR_SHARE * scale.span)
    probabilities, offsets, precision = posterior(
        marks.clip(line - far, line + far), 1.0 - np.isnan(marks + worth)
    )
    covariance = np.cov(offsets, _SLOPES, aweights=probabilities, ddof=0)
    covariance[0, 0] += probabilities @ (1 / precision)
    return Calibration(
        centre + offset - slope * centre,
        slope,
        offset,
        trust,
        line.clip(scale.low, scale.high),
        np.column_stack([np.ones(len(worth)), worth - centre]),
        covariance,
        _interval_scatter(probabilities) ** 2 * variance,
    )


def _interval_scatter(probabilities: Floats) -> float:
    """The one scatter whose normal interval is the mixture's, whose variance would be too much."""
    ratios = np.exp(_LOG_SCATTER_GRID[:, None] - _LOG_SCATTER_GRID)
    held = (2 * ndtr(NORMAL_HALF_WIDTH * ratios) - 1) @ probabilities.reshape(len(ratios), -1).sum(axis=1)
    return float(np.exp(np.interp(INTERVAL_LEVEL, held, _LOG_SCATTER_GRID)))


def _log_prior(expectation: Expectation) -> Floats:
    logs = np.array([_LOG_SLOPES, _LOG_SCATTERS])
    covariance = np.diag([_LOG_SLOPE_SD**2, _LOG_SCATTER_SD**2]) + expectation.unit_sd**2
    distance = np.sum(np.linalg.inv(covariance) @ logs * logs, axis=0)
    return np.asarray(-(_FREEDOM + 2) / 2 * np.log1p(distance / _FREEDOM))
