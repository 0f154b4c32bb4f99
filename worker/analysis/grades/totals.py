"""Each rating as one total, and sums of such values by work or by reviewer."""

from dataclasses import dataclass

import numpy as np

from schemas.review_set import HIDDEN, Floats, Indexes, Mask, ReviewSet


@dataclass(frozen=True)
class SampleTotals:
    """Ratings of sample texts, scaled up from the criteria that both the reviewer and the staff scored."""

    reviewer: Indexes  # [rating], into ReviewSet.reviewers
    total: Floats  # [rating]
    reference: Floats  # [rating], the staff's
    filled: Floats  # [rating], the share of the total's range that both scored


def of_others(group: Indexes, values: Floats) -> Floats:
    """[row]: the sum of `values` over the other rows of its group."""
    return np.asarray(np.bincount(group, values)[group] - values)


def by_reviewer(reviewer: Indexes, values: Floats | Mask, count: int) -> Floats:
    """[reviewer]: the sums of `values`, without those of hidden reviewers."""
    return np.bincount(reviewer - HIDDEN, values, count + 1)[1:].astype(float)


def divide(sums: Floats | Indexes, counts: Floats | Indexes) -> Floats:
    """NaN where there is nothing to divide by."""
    return np.asarray(sums / np.where(counts > 0, counts, np.nan))


def extremes(group: Indexes, values: Floats, count: int) -> tuple[Floats, Floats]:
    """[group]: the lowest and the highest of `values`; NaN for a group without any."""
    lowest, highest = np.full((2, count, *values.shape[1:]), np.nan)
    np.fmin.at(lowest, group, values)
    np.fmax.at(highest, group, values)
    return lowest, highest


def filled_share(review_set: ReviewSet, scores: Floats) -> Floats:
    """[rating]: the share of the total's range that was really scored."""
    points = review_set.weights * (review_set.highs - review_set.lows)
    return np.asarray(1 - np.isnan(scores) @ points / points.sum())


def moved(scores: Floats, change: Floats, lows: Floats, highs: Floats, weights: Floats) -> Floats:
    """`scores` [row, criterion] with their total changed by `change` [row].

    Every criterion goes the same share of the way to its end of the scale, so none passes it.
    """
    room = np.where(change[:, None] > 0, highs, lows) - scores
    share = np.nan_to_num(divide(np.abs(change), np.abs((room * weights).sum(axis=1))))
    return np.asarray(scores + np.minimum(share, 1)[:, None] * room)


def review_totals(review_set: ReviewSet, levels: Floats, trust: Floats) -> Floats:
    """[review]. A blank takes the mean of the work's other scores there, weighted by `trust` [review].

    Where it has none, it lies as far from the class's `levels` as the work does on its other criteria.
    """
    peer, weights = review_set.peer, review_set.weights
    given = ~np.isnan(peer.scores)
    if given.all():
        return np.asarray(peer.scores @ weights)
    sums, counts = np.zeros((2, len(review_set.authors), len(weights)))
    np.add.at(sums, peer.author, np.nan_to_num(peer.scores) * trust[:, None])
    np.add.at(counts, peer.author, given * trust[:, None])
    means, scored = divide(sums, counts), (counts > 0) * weights
    lows, highs = review_set.lows, review_set.highs
    usual = np.broadcast_to(levels.clip(lows, highs), means.shape)
    guesses = moved(usual, np.nansum((means - usual) * scored, axis=1), lows, highs, scored)
    return np.asarray(
        np.where(given, peer.scores, np.where(counts > 0, means, guesses)[peer.author]) @ weights
    )


def sample_totals(review_set: ReviewSet) -> SampleTotals:
    samples = review_set.calibrations
    gaps = samples.scores - samples.reference
    filled = filled_share(review_set, gaps)
    usable = (filled > 1e-9) & (samples.reviewer != HIDDEN)

    def total(scores: Floats) -> Floats:
        points = np.where(np.isnan(gaps), 0, scores - review_set.lows) @ review_set.weights
        return np.asarray(review_set.total_scale.low + points[usable] / filled[usable])

    return SampleTotals(
        samples.reviewer[usable], total(samples.scores), total(samples.reference), filled[usable]
    )
