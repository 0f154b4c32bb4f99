"""What peers think each work is worth: the corrected, weighted mean of its reviews' totals."""

from dataclasses import dataclass

import numpy as np

from schemas.review_set import Floats, ReviewSet
from worker.analysis.grades.class_model import ClassModel
from worker.analysis.grades.judging import Judgement, judge_reviewers
from worker.analysis.grades.totals import divide, extremes, filled_share, of_others, review_totals

PULL = 0.15  # less than the posterior mean's, which draws everyone further in than instructors do
MOST_WEIGHT_RATIO = 3
_CLASS_NOISE_WORTH = 2  # reviews: how far the class's noise outweighs one work's own disagreement


@dataclass(frozen=True)
class Consensus:
    """In points of the total. An author whom nobody reviewed has NaN."""

    model: ClassModel
    by_review: Judgement  # [review], of its reviewer from their other reviews
    by_reviewer: Judgement  # [reviewer], from all of their reviews
    totals: Floats  # [review], with blanks filled in
    corrections: Floats  # [review]
    shares: Floats  # [review]; each author's add up to 1
    without: Floats  # [review], the work's mean after the pull, had this review not come; NaN if it is alone
    weighted_mean: Floats  # [author]
    after_pull: Floats  # [author]
    worth: Floats  # [author], the grade before calibration
    noise_variance: Floats  # [author], the class's, moved towards the disagreement among these reviews
    variance: Floats  # [author], of the worth


def find_consensus(review_set: ReviewSet, model: ClassModel) -> Consensus:
    """From peers' ratings of submissions and sample texts; never self-ratings or the instructor's marks."""
    author, count, scale = review_set.peer.author, len(review_set.authors), review_set.total_scale
    received = np.bincount(author, minlength=count)

    def summed(values: Floats) -> Floats:
        return np.where(received > 0, np.bincount(author, values, count), np.nan)

    def pulled(means: Floats) -> Floats:
        return means + PULL * (model.mean - means)

    by_review, by_reviewer = judge_reviewers(review_set, model)
    heaviest = extremes(author, by_review.weight, count)[1]
    weights = np.maximum(by_review.weight / heaviest[author], 1 / MOST_WEIGHT_RATIO)
    shares = weights / summed(weights)[author]
    totals = review_totals(review_set, model.levels, shares)
    corrected = totals - by_review.leniency * filled_share(review_set, review_set.peer.scores)
    corrected = corrected.clip(np.minimum(totals, scale.low), np.maximum(totals, scale.high))
    mean = summed(shares * corrected)
    lowest, highest = extremes(author, totals, count)
    worth = pulled(mean).clip(lowest, np.maximum(highest, mean)).clip(scale.low, scale.high)

    squares = received * summed(shares * (corrected - mean[author]) ** 2)
    noise = (_CLASS_NOISE_WORTH * model.noise_variance + squares) / (_CLASS_NOISE_WORTH + received - 1)
    precision = summed(by_review.weight) * model.noise_variance / noise
    return Consensus(
        model,
        by_review,
        by_reviewer,
        totals,
        corrected - totals,
        shares,
        pulled(divide(of_others(author, shares * corrected), of_others(author, shares))),
        mean,
        pulled(mean),
        worth,
        noise,
        1 / (precision + 1 / model.work_variance),
    )
