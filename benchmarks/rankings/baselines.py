"""The poster's other methods. Each takes ranks [ranker, author], NaN where missing, and scores the
authors so that higher is better.
"""

import numpy as np
from scipy.special import betainc

_TELEPORT = 0.15


def ranks_of(order: np.ndarray, *, self_ranks: bool) -> np.ndarray:
    """From whole rankings [ranker, place]. Without self ranks, the places close up."""
    ranks = 1.0 + np.argsort(order, axis=1)
    if not self_ranks:
        ranks -= ranks > ranks.diagonal()[:, None]
        np.fill_diagonal(ranks, np.nan)
    return ranks


def borda(ranks: np.ndarray) -> np.ndarray:
    return -np.nanmean(ranks, axis=0)


def median_rank(ranks: np.ndarray) -> np.ndarray:
    return -np.nanmedian(ranks, axis=0)


def markov_chain(ranks: np.ndarray) -> np.ndarray:
    """Where a walk settles that moves to another author as often as rankers prefer them."""
    count = ranks.shape[1]
    prefer = (ranks[:, None, :] < ranks[:, :, None]).sum(axis=0)
    moves = prefer / np.maximum(prefer + prefer.T, 1) / count
    moves += np.diag(1 - moves.sum(axis=1))
    settled = np.linalg.solve(np.eye(count) - (1 - _TELEPORT) * moves.T, np.full(count, _TELEPORT / count))
    return settled.round(12)


def robust_rank_aggregation(ranks: np.ndarray) -> np.ndarray:
    """Kolde's rho: the least likely order statistic of an author's ranks, if rankers chose at random."""
    shares = np.sort(ranks / np.nanmax(ranks, axis=1, keepdims=True), axis=0)
    position, given = np.arange(1, len(ranks) + 1)[:, None], (~np.isnan(ranks)).sum(axis=0)
    return -np.nanmin(betainc(position, np.maximum(given - position + 1, 1), shares), axis=0)


BASELINES = {
    "Borda": borda,
    "Median rank": median_rank,
    "Markov chain": markov_chain,
    "Robust rank aggregation": robust_rank_aggregation,
}
