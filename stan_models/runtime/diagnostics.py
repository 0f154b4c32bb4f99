"""R-hat and effective sample size for many quantities at once.

The rank-normalised forms of Vehtari et al. (2021), doi:10.1214/20-BA1221. ArviZ gives the same numbers,
but one quantity at a time and after a second of imports. Draws are [chain, draw, quantity].
"""

import numpy as np
from scipy.special import ndtri

from stan_models.runtime.sampler import Array


def _split(draws: Array) -> Array:
    """[quantity, half-chain, draw]"""
    half = draws.shape[1] // 2
    return np.ascontiguousarray(np.concatenate([draws[:, :half], draws[:, -half:]]).transpose(2, 0, 1))


def _normal_scores(draws: Array) -> Array:
    flat = draws.reshape(len(draws), -1)
    count = flat.shape[1]
    order = flat.argsort(axis=1)
    ordered = np.take_along_axis(flat, order, axis=1)
    # Ties, as from a rejected proposal, share the middle of their first and last places.
    places = np.arange(count)
    starts = np.diff(ordered, axis=1, prepend=-np.inf) > 0
    first = np.maximum.accumulate(np.where(starts, places, 0), axis=1)
    last = np.minimum.accumulate(np.where(np.roll(starts, -1, axis=1), places, count)[:, ::-1], axis=1)
    table = ndtri((np.arange(2 * count - 1) / 2 + 5 / 8) / (count + 1 / 4))
    scores = np.empty(flat.shape)
    np.put_along_axis(scores, order, table[first + last[:, ::-1]], axis=1)
    return scores.reshape(draws.shape)


def _variances(scores: Array) -> tuple[Array, Array]:
    """Within chains, and of all draws together."""
    length = scores.shape[2]
    within = scores.var(axis=2, ddof=1).mean(axis=1)
    return within, within * (length - 1) / length + scores.mean(axis=2).var(axis=1, ddof=1)


def rhat(draws: Array) -> Array:
    """The larger of the bulk and the tail R-hat."""
    split = _split(draws)
    folded = np.abs(split - np.median(split, axis=(1, 2), keepdims=True))
    variances = [_variances(_normal_scores(each)) for each in (split, folded)]
    with np.errstate(divide="ignore", invalid="ignore"):  # stuck chains: R-hat is rightly infinite
        return np.asarray(np.sqrt(np.fmax(*(overall / within for within, overall in variances))))


def bulk_ess(draws: Array) -> Array:
    scores = _normal_scores(_split(draws))
    _, chains, length = scores.shape
    within, overall = _variances(scores)
    spectrum = np.abs(np.fft.rfft(scores - scores.mean(axis=2, keepdims=True), 2 * length)) ** 2
    autocovariance = np.fft.irfft(spectrum.mean(axis=1))[:, :length] / length
    correlation = 1 - (within[:, None] - autocovariance) / overall[:, None]
    correlation[:, 0] = 1
    # Geyer's initial monotone sequence, over sums of neighbouring lags.
    even = correlation[:, : length - 2 : 2]
    pairs = even + correlation[:, 1 : length - 1 : 2]
    pairs[:, -1] = -1
    end = (pairs <= 0).argmax(axis=1)
    kept = np.minimum.accumulate(pairs, axis=1).clip(min=0)
    time = -1 + 2 * kept.sum(axis=1) + even[np.arange(len(end)), end].clip(min=0)
    return np.asarray(chains * length / np.maximum(time, 1 / np.log10(chains * length)))
