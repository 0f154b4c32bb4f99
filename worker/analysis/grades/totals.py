"""Each rating as one total."""

from dataclasses import dataclass

import numpy as np

from schemas.review_set import HIDDEN, Floats, Indexes, ReviewSet
from worker.analysis.ratings.posterior import RatingPosterior

FEWEST_FOR_ONE_SCORE = 3  # reviews


@dataclass(frozen=True)
class Totals:
    """Ratings of submissions, or of sample texts."""

    reviewer: Indexes  # [rating], into ReviewSet.reviewers, or HIDDEN
    total: Floats  # [rating], with blank criteria filled in
    filled: Floats  # [rating], the share of the total's range that was really scored


def filled_share(review_set: ReviewSet, scores: Floats) -> Floats:
    points = review_set.weights * (review_set.highs - review_set.lows)
    return np.asarray(~np.isnan(scores) @ points / points.sum() if points.any() else np.ones(len(scores)))


def unvarying_scores(review_set: ReviewSet) -> Floats:
    """[reviewer, criterion]: the scores of those who give every work the same, else NaN. HIDDEN has a row."""
    peer, rows = review_set.peer, len(review_set.reviewers) + 1
    lowest, highest = np.full((2, rows, peer.scores.shape[1]), np.nan)
    np.fmin.at(lowest, peer.reviewer, peer.scores)
    np.fmax.at(highest, peer.reviewer, peer.scores)
    done = np.bincount(peer.reviewer[peer.reviewer != HIDDEN], minlength=rows)
    lowest[(lowest < highest)[:, review_set.weights > 0].any(axis=1) | (done < FEWEST_FOR_ONE_SCORE)] = np.nan
    return np.asarray(lowest)


def complete_scores(review_set: ReviewSet, posterior: RatingPosterior, expected: Floats) -> Floats:
    """A blank takes the work's `expected` score [review, criterion], moved as the other scores are."""
    scores = review_set.peer.scores
    scored = ~np.isnan(scores) * review_set.weights
    share = scored @ posterior.loading
    excess = np.nansum(scored * (scores - expected), axis=1) / np.where(share > 0, share, np.inf)
    guess = np.clip(expected + excess[:, None] * posterior.loading, review_set.lows, review_set.highs)
    habitual = unvarying_scores(review_set)[review_set.peer.reviewer]  # or a blank would hide that habit
    return np.where(np.isnan(scores), np.where(np.isnan(habitual), guess, habitual), scores)


def sample_totals(review_set: ReviewSet) -> tuple[Totals, Floats]:
    """Ratings of sample texts and the staff's totals, both scaled up from the criteria that they share."""
    samples = review_set.calibrations
    gaps = samples.scores - samples.reference
    filled = filled_share(review_set, gaps)
    usable = (filled > 0) & (samples.reviewer != HIDDEN)

    def total(scores: Floats) -> Floats:
        points = np.where(np.isnan(gaps), 0, scores - review_set.lows) @ review_set.weights
        return np.asarray(review_set.total_scale.low + points[usable] / filled[usable])

    return Totals(samples.reviewer[usable], total(samples.scores), filled[usable]), total(samples.reference)


def shares_by_author(author: Indexes, weights: Floats) -> Floats:
    """[review]: `weights` that add up to 1 for each author; equal where they are all 0."""
    return np.asarray((weights + 1e-30) / np.bincount(author, weights + 1e-30)[author])
