"""Plain statistics of ranks. SciPy has some, but its stats module is too slow to import."""

import numpy as np

from schemas.review_set import Floats, Indexes


def midranks(values: Floats) -> Floats:
    """1 for the smallest; equal values share the mean of their places."""
    _, index, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(counts) - (counts - 1) / 2)[index])


def spearman(first: Floats, second: Floats) -> float:
    """Over the entries that both have; NaN if either puts them all level."""
    both = ~np.isnan(first + second)
    if not both.any() or np.ptp(first[both]) == 0 or np.ptp(second[both]) == 0:
        return np.nan
    return float(np.corrcoef(midranks(first[both]), midranks(second[both]))[0, 1])


def win_rates(ranking: Indexes, author: Indexes, rank: Floats, authors: int) -> Floats:
    """[author]: the share of comparisons won, a tie being half. For whole rankings this is Borda's count."""
    sizes = np.bincount(ranking)
    place = midranks(ranking * (len(rank) + 1) + midranks(rank)) - (np.cumsum(sizes) - sizes)[ranking]
    wins = np.bincount(author, sizes[ranking] - place, authors)
    comparisons = np.bincount(author, sizes[ranking] - 1, authors)
    return wins / np.where(comparisons > 0, comparisons, np.nan)
