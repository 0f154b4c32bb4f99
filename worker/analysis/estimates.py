"""From posterior draws to the report's estimates."""

import numpy as np

from schemas.report.estimate import INTERVAL_LEVEL, Estimate
from schemas.review_set import Floats, Mask, Scale

DECIMALS = 4
_BLOCK = 2048  # quantities summarised at a time, to bound memory in a large class


def estimates(
    draws: Floats, known: Mask | None = None, level: float = INTERVAL_LEVEL, within: Scale | None = None
) -> list[Estimate | None]:
    """One estimate per column of `draws` [draw, quantity]; None where not `known`, or NaN."""
    tail = (1 - level) / 2
    positions = np.array([tail, 1 - tail]) * (len(draws) - 1)
    below, share = positions.astype(int), positions % 1
    summary = np.empty((draws.shape[1], 3))
    for start in range(0, draws.shape[1], _BLOCK):
        # A full vectorised sort is several times faster than np.quantile's partition.
        block = np.sort(np.ascontiguousarray(draws[:, start : start + _BLOCK].T), axis=1)
        above = np.minimum(below + 1, len(draws) - 1)
        summary[start : start + _BLOCK, 0] = block.mean(axis=1, dtype=float)
        summary[start : start + _BLOCK, 1:] = block[:, below] * (1 - share) + block[:, above] * share
    # Draws piled on a bound can leave the mean outside the quantiles.
    summary[:, 1], summary[:, 2] = summary.min(axis=1), summary.max(axis=1)
    if within is not None:
        summary = summary.clip(within.low, within.high)
    usable = np.asarray(np.isfinite(summary).all(axis=1) & (True if known is None else known))
    return [
        {"mean": mean, "low": low, "high": high} if use else None
        for (mean, low, high), use in zip((summary.round(DECIMALS) + 0.0).tolist(), usable, strict=True)
    ]


def estimate(draws: Floats, level: float = INTERVAL_LEVEL, within: Scale | None = None) -> Estimate | None:
    """The estimate of one quantity from its `draws` [draw]."""
    return estimates(draws[:, None], level=level, within=within)[0]


def numbers(values: Floats) -> list[float | None]:
    """Plain JSON numbers; None for NaN."""
    return [None if value != value else value for value in values.astype(float).round(DECIMALS).tolist()]


def rank_draws(proficiency: Floats, known: Mask) -> Floats:
    """Each draw's places [draw, author] among the `known` authors; 1 is best, NaN for the others."""
    columns = np.flatnonzero(known)
    places = np.arange(1, len(columns) + 1, dtype=np.float32)
    ranks = np.full(proficiency.shape, np.nan, dtype=np.float32)
    for row, draw in zip(ranks, proficiency, strict=True):
        row[columns[np.argsort(-draw[columns])]] = places
    return ranks
