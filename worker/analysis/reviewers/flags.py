"""Reasons to look at a reviewer's ratings of others. None rests on one review."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from scipy.special import bdtrc, ndtri

from schemas.review_set import HIDDEN, Floats, Indexes, Mask, ReviewSet
from worker.analysis.grades.consensus import Consensus
from worker.analysis.grades.judging import Habit
from worker.analysis.grades.reading import SHARP_GAP
from worker.analysis.grades.totals import by_reviewer, divide, extremes

FEWEST_FOR_ONE_SCORE = 3  # reviews
MATERIAL = 0.1  # of the scale: less is not worth the instructor's time, however certain
_FAR_SDS = 2.0  # of the class's gaps between a review and the others of the same work
_FAR_RATE, _FAR_CHANCE = 0.04, 0.02  # a reviewer has too many far reviews if that rate seldom gives as many
_SAME_SCORE_CHANCE = 0.003
_FAVOUR_CHANCE = 0.002  # for each reviewer, over all their possible partners


@dataclass(frozen=True)
class Flag:
    reviewer: int
    code: str
    message: str
    size: float  # as a share of the scale, or of the ranking
    partner: int | None = None


def rating_flags(review_set: ReviewSet, consensus: Consensus) -> list[Flag]:
    """Nobody is called erratic whose scores never vary."""
    gaps = consensus.totals - consensus.without
    if np.isnan(gaps).all():
        return []
    reviewer, count = review_set.peer.reviewer, len(review_set.reviewers)
    compared = by_reviewer(reviewer, ~np.isnan(gaps), count)
    sizes = divide(by_reviewer(reviewer, np.nan_to_num(np.abs(gaps)), count), compared)
    sizes = np.nan_to_num(sizes) / review_set.total_scale.span
    same = _same_score(review_set, consensus, sizes)
    explained = {(flag.reviewer, "erratic") for flag in same}
    apart = _apart(review_set, consensus, gaps, compared, sizes)
    return [
        *same,
        *(flag for flag in apart if (flag.reviewer, flag.code) not in explained),
        *_favours(review_set, consensus),
    ]


def one_score(review_set: ReviewSet) -> tuple[Mask, Floats]:
    """[reviewer]: whether their reviews, three or more, all give the same scores; and how many they gave."""
    peer, count = review_set.peer, len(review_set.reviewers)
    lowest, highest = extremes(peer.reviewer - HIDDEN, peer.scores[:, review_set.weights > 0], count + 1)
    done = by_reviewer(peer.reviewer, np.ones(len(peer)), count)
    return ~(lowest < highest)[1:].any(axis=1) & (done >= FEWEST_FOR_ONE_SCORE), done


def _same_score(review_set: ReviewSet, consensus: Consensus, sizes: Floats) -> list[Flag]:
    """Only where the works differed, and so many alike are rare given how often others give those scores."""
    peer, count = review_set.peer, len(review_set.reviewers)
    constant, done = one_score(review_set)
    worst, best = extremes(peer.reviewer - HIDDEN, consensus.without, count + 1)
    differed = (best - worst)[1:] >= MATERIAL / 2 * review_set.total_scale.span
    kind = np.unique(np.nan_to_num(peer.scores, nan=np.inf), axis=0, return_inverse=True)[1].ravel()
    varied = ~np.append(constant, False)[peer.reviewer]
    commonest = np.zeros(count + 1)
    np.maximum.at(commonest, peer.reviewer, np.bincount(kind, varied)[kind])
    chance = ((commonest[:count] + 1) / (varied.sum() + 1)) ** np.maximum(done - 1, 0)
    return [
        Flag(
            int(reviewer),
            "same_score",
            f"Gave the same scores in all {done[reviewer]:.0f} reviews.",
            float(sizes[reviewer]),
        )
        for reviewer in np.flatnonzero(constant & differed & (chance < _SAME_SCORE_CHANCE))
    ]


def _apart(
    review_set: ReviewSet, consensus: Consensus, gaps: Floats, compared: Floats, sizes: Floats
) -> list[Flag]:
    """Those behind several sharp disagreements, and those whose habit shows with any one review left out."""
    reviewer, count = review_set.peer.reviewer, len(review_set.reviewers)
    far = max(SHARP_GAP * review_set.total_scale.span, _FAR_SDS * np.nanstd(gaps))
    below, above = (by_reviewer(reviewer, side * gaps >= far, count) for side in (-1, 1))
    several = (below + above > 1) & (bdtrc(below + above - 1, compared.astype(int), _FAR_RATE) < _FAR_CHANCE)
    habits = extremes(reviewer - HIDDEN, consensus.by_review.habits, count + 1)[0][1:] > 0.5
    mean_gaps = divide(by_reviewer(reviewer, np.nan_to_num(gaps), count), compared)
    least, most = (end[1:] for end in extremes(reviewer - HIDDEN, gaps, count + 1))
    both_ways = (below * above > 0) | (habits[:, Habit.RANDOM] & (least * most < 0))
    flags = []
    for each in np.flatnonzero(
        (several | habits[:, Habit.RANDOM] | habits[:, Habit.LOWEST]) & (compared > 1)
    ):
        of, gap = f"{compared[each]:.0f} submissions", mean_gaps[each]
        if several[each] and not both_ways[each]:
            code, side = ("lenient", "above") if above[each] else ("harsh", "below")
            message = f"Scored far {side} the other reviewers on {below[each] + above[each]:.0f} of {of}"
            message += f"; their average gap is {gap:+.1f} points."
        elif habits[each, Habit.LOWEST]:
            code, message = "harsh", f"Gave all {of} about the lowest score."
        else:
            code, points = "erratic", sizes[each] * review_set.total_scale.span
            message = f"Scored {of} as if at random: on average {points:.1f} points from the other reviewers."
        flags.append(Flag(int(each), code, message, float(sizes[each])))
    return flags


def _favours(review_set: ReviewSet, consensus: Consensus) -> list[Flag]:
    """Two who each scored the other's work, or team, well above what their other ratings predict."""
    peer, count = review_set.peer, len(review_set.reviewers)
    if not count:
        return []
    home = np.append(_own_work(review_set), HIDDEN)[peer.reviewer]
    reviews = np.flatnonzero((home != HIDDEN) & ~np.isnan(consensus.without))
    excess = (consensus.totals + consensus.corrections - consensus.without)[reviews]
    variance = consensus.model.noise_variance + consensus.by_review.leniency_variance[reviews]
    surprise = excess / np.sqrt(variance * (1 + 1 / (np.bincount(peer.author)[peer.author[reviews]] - 1)))

    authors = len(review_set.authors)
    way, way_back = (
        home[reviews] * authors + peer.author[reviews],
        peer.author[reviews] * authors + home[reviews],
    )
    ways = np.sort(way)
    returned = np.searchsorted(ways, way_back, "right") - np.searchsorted(ways, way_back)
    partners = by_reviewer(peer.reviewer[reviews], returned.astype(float), count)[peer.reviewer[reviews]]
    favoured = surprise > -ndtri(np.sqrt(_FAVOUR_CHANCE / np.maximum(partners, 1)))
    favoured &= (returned > 0) & (excess >= MATERIAL * review_set.total_scale.span)
    by_way = defaultdict(list)
    for index in np.flatnonzero(favoured):
        by_way[way[index]].append(index)
    return [
        Flag(
            int(peer.reviewer[reviews[given]]),
            "mutual_favour",
            f"Gave a classmate {excess[given]:.1f} points more than expected, "
            f"and got {excess[received]:.1f} more than expected from them.",
            float(excess[given] / review_set.total_scale.span),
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
