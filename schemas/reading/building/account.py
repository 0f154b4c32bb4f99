"""The account of how an export was understood (schemas.report.account), from what was built of it."""

from dataclasses import replace

import numpy as np

from schemas.review_set import HIDDEN, Indexes, Rankings, Reviews, ReviewSet


def _count(rankings: Rankings) -> int:
    return int(rankings.ranking.max(initial=-1)) + 1


def with_counts(review_set: ReviewSet) -> ReviewSet:
    peer, rankings = review_set.peer, review_set.rankings
    counts = {
        "authors": len(review_set.authors),
        "reviewers": len(review_set.reviewers),
        "criteria": len(review_set.rubric),
        "peer_reviews": len(peer),
        "anonymous_reviews": int((peer.reviewer == HIDDEN).sum()),
        "self_reviews": len(review_set.own) + int(rankings.is_self.sum()),
        "rankings": _count(rankings),
        "calibration_ratings": len(review_set.calibrations.reviewer),
        "instructor_grades": int((~np.isnan(review_set.instructor_grades)).sum()),
        "instructor_rankings": _count(review_set.instructor_rankings),
    }
    return replace(review_set, account=review_set.account | {"counts": counts})


def reviews_done(peer: Reviews, rankings: Rankings, reviewers: int) -> Indexes:
    """[reviewer]: peer reviews and rankings given."""
    by = np.concatenate([peer.reviewer, rankings.reviewer[np.diff(rankings.ranking, prepend=-1) > 0]])
    return np.bincount(by[by != HIDDEN], minlength=reviewers)
