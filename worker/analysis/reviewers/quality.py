"""How close each reviewer's totals come to the works' worth, and how well they follow it."""

import numpy as np

from schemas.report.estimate import Estimate
from schemas.review_set import Floats, ReviewSet, Scale
from worker.analysis.grades.calibration import SAME_SCALE
from worker.analysis.grades.consensus import PULL, Consensus
from worker.analysis.grades.intervals import NORMAL_HALF_WIDTH, between, normal_estimates
from worker.analysis.grades.marks import Grades
from worker.analysis.grades.totals import by_reviewer, divide, filled_share

# By plain distance, giving everything the class's average beats reading wherever peers are noisy.
_TIMID_MISS = 3
_CLASS_WORTH = 3  # reviews: how far the class's spreads outweigh one reviewer's own


def review_quality(review_set: ReviewSet, consensus: Consensus, grades: Grades) -> list[Estimate | None]:
    """The mean closeness of their reviews to the instructor's mark, or else to the work's other reviews."""
    author, reviewer, count = review_set.peer.author, review_set.peer.reviewer, len(review_set.reviewers)
    if not np.ptp(consensus.totals):  # nothing shows who follows the work
        return [None] * count
    marks, estimates, average = _targets(review_set, consensus, grades)
    to_mark, to_estimate = (
        _closeness(review_set, consensus.totals, each, average) for each in (marks, estimates)
    )
    # A zero or a far mark may be a penalty or the truth, so it can reward a review but costs none.
    in_use = grades.calibration.trust[author] > 0
    closeness = np.where(in_use, to_mark, np.fmax(to_mark, to_estimate))
    known = ~np.isnan(closeness)
    if not known.any():
        return [None] * count
    weight = filled_share(review_set, review_set.peer.scores) * known
    done, sums, squares = (
        by_reviewer(reviewer, weight * np.nan_to_num(closeness) ** power, count) for power in range(3)
    )
    mean = divide(sums, done)
    spread = (_CLASS_WORTH * closeness[known].var() + squares - sums * mean) / (_CLASS_WORTH + done - 1)
    return normal_estimates(mean, divide(np.maximum(spread, 0), done), Scale(0, 1))


def _targets(review_set: ReviewSet, consensus: Consensus, grades: Grades) -> tuple[Floats, Floats, float]:
    """In points of the total: each [review]'s mark and estimate without it, and the class's average."""
    view, line, scale = grades.view, grades.calibration, review_set.total_scale
    marks = np.where(np.isin(review_set.authors, review_set.overrides), np.nan, grades.marks)
    estimates = np.append(consensus.without, consensus.model.mean)
    if review_set.grade_curve:
        totals, shares = np.transpose(review_set.grade_curve)
        marks = scale.low + scale.span * np.interp((marks - view.scale.low) / view.scale.span, shares, totals)
    elif view.expectation is SAME_SCALE:
        estimates = line.intercept + line.slope * estimates
    else:
        marks = ((marks - line.intercept) / line.slope - view.intercept) / view.slope
    marks, estimates = marks.clip(scale.low, scale.high), estimates.clip(scale.low, scale.high)
    return marks[review_set.peer.author], estimates[:-1], float(estimates[-1])


def _closeness(review_set: ReviewSet, totals: Floats, targets: Floats, average: float) -> Floats:
    """[review]: 1 less the miss as a share of the scale. Its part towards the average counts more."""
    timid = np.abs(targets - totals.clip(np.minimum(targets, average), np.maximum(targets, average)))
    miss = np.abs(totals - targets) + (_TIMID_MISS - 1) * timid
    return np.asarray(np.maximum(1 - miss / review_set.total_scale.span, 0))


def consistency(review_set: ReviewSet, consensus: Consensus) -> list[Estimate | None]:
    """The squared correlation of their totals with the works' worth, with Fisher's interval.

    It is their correlation with the other reviews, less what the noise in those takes away.
    """
    peer, model, count = review_set.peer, consensus.model, len(review_set.reviewers)
    known = ~np.isnan(consensus.without)
    if not (known.any() and np.ptp(consensus.totals)):
        return [None] * count
    reviewer, own, others = peer.reviewer[known], consensus.totals[known], consensus.without[known]
    done = by_reviewer(reviewer, np.ones(len(own)), count)
    other_reviews = np.mean(np.bincount(peer.author)[peer.author][known] - 1)
    signal, noise = model.work_variance, model.noise_variance
    reliability = signal / (signal + noise / other_reviews)

    def products(first: Floats, second: Floats, usual: float) -> Floats:
        """[reviewer]: about their own means, with a few imaginary reviews that are like the class's."""
        sums = by_reviewer(reviewer, first, count) * by_reviewer(reviewer, second, count)
        return by_reviewer(reviewer, first * second, count) - divide(sums, done) + _CLASS_WORTH * usual

    others = others / (1 - PULL)
    correlation = products(own, others, signal) / np.sqrt(
        products(own, own, signal + noise) * products(others, others, signal / reliability)
    )
    half_width = NORMAL_HALF_WIDTH / np.sqrt(done + _CLASS_WORTH) * np.array([[0], [-1], [1]])
    ends = np.tanh(np.arctanh(correlation.clip(-0.999, 0.999)) + half_width)
    return between(*np.minimum(np.maximum(ends, 0) ** 2 / reliability, 1))
