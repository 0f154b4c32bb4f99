"""Estimates that come from a formula, not from draws."""

from statistics import NormalDist

import numpy as np

from schemas.report.estimate import INTERVAL_LEVEL, Estimate
from schemas.review_set import Floats, Scale
from worker.analysis.estimates import DECIMALS

NORMAL_HALF_WIDTH = NormalDist().inv_cdf((1 + INTERVAL_LEVEL) / 2)


def between(mean: Floats, low: Floats, high: Floats) -> list[Estimate | None]:
    """One estimate per entry, widened if need be to hold its mean; None where that is NaN."""
    rows = np.column_stack([mean, np.minimum(low, mean), np.maximum(high, mean)]).round(DECIMALS) + 0.0
    return [
        None if mean != mean else {"mean": mean, "low": low, "high": high}
        for mean, low, high in rows.tolist()
    ]


def normal_estimates(mean: Floats, variance: Floats, within: Scale | None = None) -> list[Estimate | None]:
    ends = mean + NORMAL_HALF_WIDTH * np.sqrt(variance) * np.array([[0], [-1], [1]])
    return between(*(ends if within is None else ends.clip(within.low, within.high)))
