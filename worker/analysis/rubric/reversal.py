"""Criteria that run against the rest, as when 1 means best on one and worst on the others."""

from collections.abc import Iterator

import numpy as np

from schemas.findings import Finding
from schemas.review_set import Mask, ReviewSet
from worker.analysis.ratings.posterior import RatingPosterior
from worker.analysis.rubric.wording import SURE, ids_of, labels_of

OPPOSED_CORRELATION = -0.4


def reversal_findings(review_set: ReviewSet, posterior: RatingPosterior, known: Mask) -> Iterator[Finding]:
    counted = np.flatnonzero(known & (review_set.weights > 0))
    if len(counted) < 2:
        return
    covariance = posterior.proficiency_covariance[:, counted[:, None], counted]
    sd = np.sqrt(covariance.diagonal(axis1=1, axis2=2))
    correlation = covariance / (sd[:, :, None] * sd[:, None])
    # The leading eigenvector's signs split the criteria into two camps. The larger is taken to be right.
    side = np.linalg.eigh(correlation.mean(axis=0))[1][:, -1] > 0
    majority = side == side[0] if 2 * np.sum(side == side[0]) >= len(side) else side != side[0]
    with_majority = correlation[:, :, majority].mean(axis=2)  # [draw, criterion]
    mean = with_majority.mean(axis=0)
    opposed = ~majority & (mean < OPPOSED_CORRELATION) & ((with_majority < 0).mean(axis=0) >= SURE)
    if not opposed.any():
        return
    named, others = (np.isin(np.arange(len(known)), counted[camp]) for camp in (opposed, majority))
    yield Finding(
        "reversed_criterion",
        "action",
        f"Work that scores high on {labels_of(review_set, others)} scores low on "
        f"{labels_of(review_set, named)} (correlation {mean[opposed].mean():.2f}), which was perhaps scored "
        "the other way round.",
        "If a low score is good there, the totals are wrong: turn those scores round, or give it no weight.",
        criteria=ids_of(review_set, named),
    )
