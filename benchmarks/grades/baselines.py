"""What other systems make of the same reviews, written from their published descriptions."""

import numpy as np

from schemas.review_set import HIDDEN, ReviewSet
from worker.analysis.participation import peer_means

_VANCOUVER_EPSILON = 1e-4
_VANCOUVER_ROUNDS = 20
_MOODLE_FORGIVENESS = 5  # its default


def complete_totals(review_set: ReviewSet):
    """The author, reviewer and total of each fully scored review. Each hidden reviewer is a new one."""
    peer = review_set.peer
    total = np.where(review_set.weights > 0, peer.scores, 0) @ review_set.weights
    reviewer = np.where(
        peer.reviewer == HIDDEN, len(review_set.reviewers) + np.arange(len(peer)), peer.reviewer
    )
    complete = ~np.isnan(total)
    return peer.author[complete], reviewer[complete], total[complete]


def _medians(author, values, count):
    groups = (values[(author == index) & ~np.isnan(values)] for index in range(count))
    return np.array([np.median(group) if len(group) else np.nan for group in groups])


def median_total(review_set: ReviewSet):
    author, _, total = complete_totals(review_set)
    return _medians(author, total, len(review_set.authors))


def criterion_medians(review_set: ReviewSet):
    """[criterion, author]"""
    peer = review_set.peer
    return np.array([_medians(peer.author, scores, len(review_set.authors)) for scores in peer.scores.T])


def open_edx(review_set: ReviewSet):
    """The sum of each criterion's median, rounded up."""
    return review_set.weights @ np.ceil(criterion_medians(review_set))


def vancouver(review_set: ReviewSet, *, debias=False, leave_one_out=False):
    """De Alfaro and Shavlovsky's iterated inverse-variance mean, with its reference code's two switches."""
    author, reviewer, total = complete_totals(review_set)

    def sums(group, values, without_own):
        whole = np.bincount(group, values)[group]
        return whole - values * (without_own & (np.bincount(group)[group] > 1))

    def average(group, weights, values, without_own=leave_one_out):
        return sums(group, weights * values, without_own) / sums(group, weights, without_own)

    variance, bias = np.ones(len(total)), np.zeros(len(total))
    for _ in range(_VANCOUVER_ROUNDS):
        weights = 1 / (_VANCOUVER_EPSILON + variance)
        worth = average(author, weights, total - bias)
        estimate_variance = (
            sums(author, weights**2 * variance, leave_one_out) / sums(author, weights, leave_one_out) ** 2
        )
        weights = 1 / (_VANCOUVER_EPSILON + np.maximum(estimate_variance, 0))
        gap = total - worth
        if debias:
            bias = average(reviewer, weights, gap)
        variance = np.maximum(average(reviewer, weights, gap**2) - bias**2, 0)
    grades = np.full(len(review_set.authors), np.nan)
    grades[author] = average(author, 1 / (_VANCOUVER_EPSILON + variance), total - bias, without_own=False)
    return grades


def pg1(review_set: ReviewSet, sweeps=400):
    """Piech et al. (2013): total ~ N(worth + bias, 1 / reliability). Posterior means, by Gibbs sampling.

    The paper leaves the priors to its user. On standardised totals, worth and bias are N(0, 1) and N(0, 1/2),
    and reliability is Gamma(2, 1).
    """
    author, reviewer, total = complete_totals(review_set)
    authors, rng = len(review_set.authors), np.random.default_rng(0)
    scores = (total - total.mean()) / total.std()
    done = np.bincount(reviewer)
    bias, reliability, means = np.zeros(len(done)), np.ones(len(done)), []
    for _ in range(sweeps):
        precision = 1 + np.bincount(author, reliability[reviewer], authors)
        means.append(
            np.bincount(author, reliability[reviewer] * (scores - bias[reviewer]), authors) / precision
        )
        gaps = scores - rng.normal(means[-1], precision**-0.5)[author]
        precision = 2 + done * reliability
        bias = rng.normal(reliability * np.bincount(reviewer, gaps) / precision, precision**-0.5)
        reliability = rng.gamma(
            2 + done / 2, 1 / (1 + np.bincount(reviewer, (gaps - bias[reviewer]) ** 2) / 2)
        )
    grades = total.mean() + total.std() * np.mean(means[sweeps // 5 :], axis=0)
    scale = review_set.total_scale
    return np.where(np.bincount(author, minlength=authors) > 0, grades.clip(scale.low, scale.high), np.nan)


def moodle_assessment_grades(review_set: ReviewSet):
    """[review], from 0 to 100: Workshop's comparison with the best assessment. NaN if half-filled."""
    peer = review_set.peer
    percents = 100 * (peer.scores - review_set.lows) / (review_set.highs - review_set.lows)
    complete, grades = ~np.isnan(percents).any(axis=1), np.full(len(peer), np.nan)
    for author in np.unique(peer.author[complete]):
        reviews = complete & (peer.author == author)
        scores = percents[reviews]
        unit = _MOODLE_FORGIVENESS * np.maximum(scores.var(axis=0), 0.01)
        from_mean = (np.abs(scores - scores.mean(axis=0)) ** 3 / unit).mean(axis=1).round(4)
        best = scores[from_mean == from_mean.min()]
        grades[reviews] = 100 - (np.abs(scores[:, None] - best) ** 3 / unit).mean(axis=2).min(axis=1)
    return grades.clip(0, 100)


def baseline_grades(review_set: ReviewSet) -> dict:
    """Each method's grades [author]. Where a rule has nothing to go on, the mean stands in."""
    mean = peer_means(review_set)
    others = {
        "median": median_total(review_set),
        "median by criterion": review_set.weights @ criterion_medians(review_set),
        "Open edX": open_edx(review_set),
        "PG1": pg1(review_set),
    }
    for debias in (False, True):
        for leave_one_out in (False, True):
            name = "Vancouver" + " debiased" * debias + " leave-one-out" * leave_one_out
            others[name] = vancouver(review_set, debias=debias, leave_one_out=leave_one_out)
    return {"mean": mean} | {
        name: np.where(np.isnan(grades), mean, grades) for name, grades in others.items()
    }
