"""The sampler's input, indexed for its loops, its priors and its output."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from stan_models.runtime.sampler import Array

Indexes = NDArray[np.intp]

# Without a floor, rankers who copy one another would get no noise at all, and all the weight.
NOISE_FLOOR = 0.1
PEER = -1  # the `bias` of a place that is not a self rank
NOISE_MEAN, NOISE_SD, BIAS_MEAN, BIAS_SLOPE, BIAS_SD = CLASS_LEVEL = range(5)


class Priors(NamedTuple):
    """Standard deviations of normal priors about zero; half-normal for the two `_sd`."""

    noise_mean: float
    noise_sd: float
    bias_mean: float
    bias_slope: float
    bias_sd: float


PRIORS = Priors(noise_mean=1.0, noise_sd=0.4, bias_mean=2.5, bias_slope=0.5, bias_sd=1.0)


class Design(NamedTuple):
    """Places run best first within each ranking. A level is a run of tied places, usually just one.

    Each `_start` array has one more entry than it has owners, so that owner k holds start[k]:start[k + 1].
    """

    author: Indexes  # [place]
    ranking: Indexes  # [place]
    level: Indexes  # [place]
    bias: Indexes  # [place]; which self-bias it carries, or PEER
    level_start: Indexes  # [level + 1], into places
    ranking_start: Indexes  # [ranking + 1], into levels
    ranker: Indexes  # [ranking]
    size: Indexes  # [ranking]
    by_author: Indexes  # [place], the places sorted by author
    author_start: Indexes  # [author + 1], into by_author
    group: Indexes  # [author]; no ranking holds authors of two groups
    self_places: Indexes  # [self rank]
    bias_ranker: Indexes  # [bias]; there is one self-bias for each ranker and work of their own
    bias_author: Indexes  # [bias]
    censored_place: Indexes  # [bias]; its only place, if that is alone at a ranking's top or bottom, or -1

    @property
    def rankers(self) -> int:
        return int(self.ranker.max()) + 1


class Draws(NamedTuple):
    """All are [chain, draw, quantity]."""

    class_level: Array  # indexed by NOISE_MEAN and the like
    proficiency: Array
    noise: Array  # of the first rankers, as many as were asked for
    self_bias: Array  # those rankers' biases


def arrange(
    ranking: Indexes, author: Indexes, ranker: Indexes, rank: Array, is_self: NDArray[np.bool_]
) -> Design:
    """All are [place], sorted by ranking and rank. Authors and rankers are numbered without gaps."""
    opens_ranking = np.diff(ranking, prepend=-1) != 0
    opens_level = opens_ranking | (np.diff(rank, prepend=0) != 0)
    ranking, level = np.cumsum(opens_ranking) - 1, np.cumsum(opens_level) - 1
    self_places = np.flatnonzero(is_self)
    authors = int(author.max()) + 1
    pairs, bias_of_self = np.unique((ranker * authors + author)[is_self], return_inverse=True)
    bias = np.full(len(author), PEER)
    bias[is_self] = bias_of_self

    at_an_end = (opens_ranking | np.roll(opens_ranking, -1)) & opens_level & np.roll(opens_level, -1)
    alone = (np.bincount(bias_of_self)[bias_of_self] == 1) & (
        np.bincount(ranking[is_self])[ranking[is_self]] == 1
    )
    censored_place = np.full(len(pairs), -1)
    censored_place[bias_of_self] = np.where(alone & at_an_end[is_self], self_places, -1)
    return Design(
        author=author,
        ranking=ranking,
        level=level,
        bias=bias,
        level_start=_starts(level),
        ranking_start=_starts(ranking[opens_level]),
        ranker=ranker[opens_ranking],
        size=np.bincount(ranking),
        by_author=np.argsort(author, kind="stable"),
        author_start=_starts(author),
        group=_groups(ranking, author),
        self_places=self_places,
        bias_ranker=pairs // authors,
        bias_author=pairs % authors,
        censored_place=censored_place,
    )


def _starts(owner: Indexes) -> Indexes:
    return np.concatenate([[0], np.cumsum(np.bincount(owner))])


def _groups(ranking: Indexes, author: Indexes) -> Indexes:
    linked = np.diff(ranking) == 0
    links = (author[:-1][linked], author[1:][linked])
    graph = coo_array((np.ones(linked.sum()), links), shape=(author.max() + 1,) * 2)
    return connected_components(graph, directed=False)[1].astype(np.intp)
