"""Estimates that come from a formula or a grid, not from draws."""

from statistics import NormalDist

import numpy as np

from schemas.report.estimate import INTERVAL_LEVEL, Estimate
from schemas.review_set import Floats
from worker.analysis.estimates import DECIMALS

NORMAL_REACH = NormalDist().inv_cdf((1 + INTERVAL_LEVEL) / 2)


def between(mean: Floats, low: Floats, high: Floats) -> list[Estimate | None]:
    """One estimate per entry, widened if need be to hold its mean; None where that is NaN."""
    rows = np.column_stack([mean, np.minimum(low, mean), np.maximum(high, mean)]).round(DECIMALS) + 0.0
    return [
        None if mean != mean else {"mean": mean, "low": low, "high": high}
        for mean, low, high in rows.tolist()
    ]


def normal_estimate(mean: float, sd: float) -> Estimate | None:
    return between(*(mean + NORMAL_REACH * sd * np.array([[0], [-1], [1]])))[0]


def grid_estimates(chances: Floats, values: Floats) -> list[Estimate | None]:
    """One estimate per row of `chances` [row, point], where the points have these `values` [point]."""
    order = np.argsort(values)
    cumulative = np.cumsum(chances[:, order], axis=1)
    # Each point stands for its neighbourhood, so its chance is spread from midpoint to midpoint.
    edges = np.concatenate(
        [values[order[:1]], (values[order[:-1]] + values[order[1:]]) / 2, values[order[-1:]]]
    )
    rows = np.arange(len(chances))

    def quantile(level: float) -> Floats:
        point = (cumulative < level).sum(axis=1)
        beyond = (cumulative[rows, point] - level) / chances[rows, order[point]]
        return np.asarray(edges[point + 1] - beyond * np.diff(edges)[point])

    return between(chances @ values, quantile((1 - INTERVAL_LEVEL) / 2), quantile((1 + INTERVAL_LEVEL) / 2))
