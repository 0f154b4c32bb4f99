"""Reasons to look at a reviewer's work. Together they mark under 2% of honest reviewers."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from schemas.review_set import HIDDEN, Floats, Indexes, Mask, ReviewSet
from worker.analysis.grades.consensus import Consensus
from worker.analysis.grades.habits import Habit
from worker.analysis.grades.intervals import NORMAL_REACH
from worker.analysis.grades.totals import unvarying_scores

_LENIENCY_SURPRISE = 2.7  # standard deviations of the class
_SELF_BIAS_SURPRISE = 2.7
_MATERIAL = 0.1  # of the scale: less is not worth the instructor's time, however certain
_SAME_SCORE_CHANCE = 0.003
_ERRATIC_CHANCE = 0.5
_FAVOUR_CHANCE = 0.002  # for each reviewer, over all their possible partners


@dataclass(frozen=True)
class Flag:
    reviewer: int
    code: str
    message: str
    partner: int | None = None


def find_flags(review_set: ReviewSet, consensus: Consensus, self_bias_draws: Floats) -> list[Flag]:
    """Nobody is called erratic whose scores a steady habit explains."""
    steady = _same_score(review_set) + _leniency(review_set, consensus)
    explained = {flag.reviewer for flag in steady}
    erratic = [flag for flag in _erratic(consensus) if flag.reviewer not in explained]
    return [*steady, *erratic, *_self_bias(review_set, self_bias_draws), *_favours(review_set, consensus)]


def by_reviewer(reviewer: Indexes, values: Floats | Mask, count: int) -> Floats:
    """[reviewer]: the sums of `values`, without those of hidden reviewers."""
    return np.bincount(reviewer - HIDDEN, values, count + 1)[1:].astype(float)


def one_score(review_set: ReviewSet) -> tuple[Mask, Floats]:
    """[reviewer]: whether their reviews, three or more, all give the same scores; and how many they gave."""
    peer = review_set.peer
    done = by_reviewer(peer.reviewer, np.ones(len(peer)), len(review_set.reviewers))
    return np.asarray(~np.isnan(unvarying_scores(review_set)[:HIDDEN]).all(axis=1)), done


def _same_score(review_set: ReviewSet) -> list[Flag]:
    """Only where so many alike would be rare, given how often other reviewers give those very scores."""
    peer, count = review_set.peer, len(review_set.reviewers)
    constant, done = one_score(review_set)
    kind = np.unique(np.nan_to_num(peer.scores, nan=np.inf), axis=0, return_inverse=True)[1].ravel()
    varied = ~np.append(constant, False)[peer.reviewer]
    commonest = np.zeros(count + 1)
    np.maximum.at(commonest, peer.reviewer, np.bincount(kind, varied)[kind])
    chance = ((commonest[:count] + 1) / (varied.sum() + 1)) ** np.maximum(done - 1, 0)
    return [
        Flag(int(reviewer), "same_score", f"Gave the same scores in all {done[reviewer]:.0f} reviews.")
        for reviewer in np.flatnonzero(constant & (chance < _SAME_SCORE_CHANCE))
    ]


def _leniency(review_set: ReviewSet, consensus: Consensus) -> list[Flag]:
    """Beyond the class's ordinary spread, and on the same side in nearly every review."""
    ratings, traits, count = consensus.ratings, consensus.traits, len(review_set.reviewers)
    residual = ratings.residual - ratings.residual.mean()
    weight = ratings.filled / (traits.noise_sd**2 + ratings.doubt)
    precision = by_reviewer(ratings.reviewer, weight, count) + 1e-30
    gap = by_reviewer(ratings.reviewer, weight * residual, count) / precision
    done, above = (by_reviewer(ratings.reviewer, x, count) for x in (ratings.filled > 0, residual > 0))
    unusual = np.abs(gap) > _LENIENCY_SURPRISE * np.sqrt(traits.leniency_variance + 1 / precision)
    unusual &= (done >= 2) & (np.where(gap > 0, above, done - above) > 0.8 * done)
    unusual &= np.abs(gap) >= _MATERIAL * review_set.total_scale.span
    return [
        Flag(
            int(reviewer),
            "lenient" if gap[reviewer] > 0 else "harsh",
            f"Scored {abs(gap[reviewer]):.1f} points {'above' if gap[reviewer] > 0 else 'below'} other "
            f"reviewers of the same work, on average over {done[reviewer]:.0f} ratings.",
        )
        for reviewer in np.flatnonzero(unusual)
    ]


def _erratic(consensus: Consensus) -> list[Flag]:
    ratings, count = consensus.ratings, len(consensus.style_chances)
    chance = consensus.style_chances @ (consensus.styles.habit >= Habit.RANDOM_TOTAL)
    done = by_reviewer(ratings.reviewer, ratings.filled > 0, count)
    message = "Their {:.0f} ratings look more like random scores than like other reviewers' of the same work."
    return [
        Flag(int(reviewer), "erratic", message.format(done[reviewer]))
        for reviewer in np.flatnonzero((chance > _ERRATIC_CHANCE) & (done >= 2))
    ]


def _self_bias(review_set: ReviewSet, draws: Floats) -> list[Flag]:
    """Most students flatter themselves a little, so the measure is the class's own habit."""
    bias = draws.mean(axis=0, dtype=float)
    known = ~np.isnan(bias)
    if not known.any():
        return []
    lower, typical, upper = np.quantile(bias[known], [0.1, 0.5, 0.9])
    spread = (upper - lower) / (2 * ndtri(0.9))
    material = _MATERIAL * review_set.total_scale.span
    inflated = bias - typical > max(_SELF_BIAS_SURPRISE * spread, material / 4)
    inflated &= (bias >= material) & (bias > NORMAL_REACH * draws.std(axis=0))
    return [
        Flag(
            int(reviewer),
            "inflated_self_assessment",
            f"Rated their own work about {bias[reviewer]:.1f} points above the peers' view of it, "
            f"where {typical:.1f} is typical of the class.",
        )
        for reviewer in np.flatnonzero(inflated)
    ]


def _favours(review_set: ReviewSet, consensus: Consensus) -> list[Flag]:
    """Two who each scored the other's work, or team, well above what their other ratings predict."""
    peer, ratings, traits = review_set.peer, consensus.ratings, consensus.traits
    count = len(review_set.reviewers)
    if not count or not traits.leniency_sd:
        return []
    residual = ratings.residual - ratings.residual.mean()
    variance = traits.noise_sd**2 + ratings.doubt
    weight = ratings.filled / variance
    precision = (
        by_reviewer(ratings.reviewer, weight, count)[ratings.reviewer] - weight + 1 / traits.leniency_variance
    )
    others = by_reviewer(ratings.reviewer, weight * residual, count)[ratings.reviewer] - weight * residual
    home = np.append(_own_work(review_set), HIDDEN)[peer.reviewer]
    reviews = np.flatnonzero(home != HIDDEN)
    excess = residual[reviews] - others[reviews] / precision[reviews]
    surprise = excess / np.sqrt(variance[reviews] + 1 / precision[reviews])

    authors = len(review_set.authors)
    way, way_back = (
        home[reviews] * authors + peer.author[reviews],
        peer.author[reviews] * authors + home[reviews],
    )
    ways = np.sort(way)
    returned = np.searchsorted(ways, way_back, "right") - np.searchsorted(ways, way_back)
    partners = by_reviewer(peer.reviewer[reviews], returned.astype(float), count)[peer.reviewer[reviews]]
    favoured = surprise > -ndtri(np.sqrt(_FAVOUR_CHANCE / np.maximum(partners, 1)))
    favoured &= (returned > 0) & (excess >= _MATERIAL * review_set.total_scale.span)
    by_way = defaultdict(list)
    for index in np.flatnonzero(favoured):
        by_way[way[index]].append(index)
    return [
        Flag(
            int(peer.reviewer[reviews[given]]),
            "mutual_favour",
            f"Gave a classmate {excess[given]:.1f} points more than expected, "
            f"and got {excess[received]:.1f} more than expected from them.",
            int(peer.reviewer[reviews[received]]),
        )
        for given in np.flatnonzero(favoured)
        for received in by_way[way_back[given]][:1]
        if received != given
    ]


def _own_work(review_set: ReviewSet) -> Indexes:
    """[reviewer]: the author that they are, or whose team they are in; HIDDEN if unknown."""
    authors = {author: index for index, author in enumerate(review_set.authors)}
    teams = {person.id: person.team or "" for person in review_set.roster}
    home = np.array(
        [authors.get(id_, authors.get(teams.get(id_, ""), HIDDEN)) for id_ in review_set.reviewers]
    )
    known = review_set.own.reviewer != HIDDEN
    home[review_set.own.reviewer[known]] = review_set.own.author[known]
    return home
