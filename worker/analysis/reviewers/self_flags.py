"""Students who overrate their own work. Most do a little, so the measure is the class's habit."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri

from schemas.report.estimate import Estimate
from schemas.review_set import HIDDEN, Floats, Mask, ReviewSet
from worker.analysis.grades.intervals import NORMAL_HALF_WIDTH
from worker.analysis.grades.totals import by_reviewer, divide
from worker.analysis.participation import places_in_rankings, reviews_received
from worker.analysis.reviewers.flags import MATERIAL, Flag

_CODE = "inflated_self_assessment"
_SURPRISE = 2.7  # standard deviations of the class
_FEWEST_PEERS = 2
_RANK_GAP = 0.5  # of a ranking's length, beyond the class's usual gap
_RANK_SURPRISE = 2.0  # less than for ratings, as nobody can place themselves above first


def inflated_self_ratings(
    review_set: ReviewSet, draws: Floats, self_bias: Sequence[Estimate | None]
) -> list[Flag]:
    """`draws` [draw, reviewer] are on a scale without ends, where weak students have no extra room.

    Sizes come from the reported `self_bias`, in points that the scale allows.
    """
    points = np.array([each["mean"] if each else np.nan for each in self_bias])
    if np.isnan(points).all():
        return []
    own, span = review_set.own, review_set.total_scale.span
    peers = by_reviewer(own.reviewer, reviews_received(review_set)[own.author].astype(float), len(points))
    bias, typical = draws.mean(axis=0, dtype=float), np.nanmedian(points)
    inflated = _beyond_the_class(bias, _SURPRISE, MATERIAL * span / 4) & (peers >= _FEWEST_PEERS)
    inflated &= (points >= MATERIAL * span) & (bias > NORMAL_HALF_WIDTH * draws.std(axis=0))
    return [
        Flag(
            int(reviewer),
            _CODE,
            f"Rated their own work about {points[reviewer]:.1f} points above the peers' view of it, "
            f"where {typical:.1f} is typical of the class.",
            float(points[reviewer] / span),
        )
        for reviewer in np.flatnonzero(inflated)
    ]


def inflated_self_ranks(review_set: ReviewSet) -> list[Flag]:
    rankings, count = review_set.rankings, len(review_set.authors)
    place, length = places_in_rankings(rankings)
    depth, by_peer = (place - 1) / (length - 1), ~rankings.is_self  # 0 is first and 1 last
    peers = reviews_received(review_set)
    peers_depth = divide(np.bincount(rankings.author[by_peer], depth[by_peer], count), peers)[rankings.author]
    own = np.flatnonzero(
        rankings.is_self & (rankings.reviewer != HIDDEN) & (peers[rankings.author] >= _FEWEST_PEERS)
    )
    if not len(own):
        return []
    gaps = peers_depth - depth
    flags = {}
    for each in sorted(
        own[_beyond_the_class(gaps[own], _RANK_SURPRISE, _RANK_GAP)], key=lambda each: gaps[each]
    ):
        message = (
            f"Ranked their own work {place[each]:g} of {length[each]}, where peers' ranks put it at about "
            f"{1 + peers_depth[each] * (length[each] - 1):.0f}."
        )
        reviewer = int(rankings.reviewer[each])
        flags[reviewer] = Flag(reviewer, _CODE, message, float(gaps[each]))
    return list(flags.values())


def _beyond_the_class(values: Floats, sds: float, least: float) -> Mask:
    lower, typical, upper = np.nanquantile(values, [0.1, 0.5, 0.9])
    return np.asarray(values - typical > max(sds * (upper - lower) / (2 * ndtri(0.9)), least))
