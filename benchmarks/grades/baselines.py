"""What other systems make of the same reviews, written from their published descriptions."""

import numpy as np

from schemas.review_set import HIDDEN, ReviewSet
from worker.analysis.participation import peer_means

_VANCOUVER_EPSILON = 1e-4
_VANCOUVER_ROUNDS = 20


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


def baseline_grades(review_set: ReviewSet) -> dict:
    """Each method's grades [author]. Where a rule has nothing to go on, the mean stands in."""
    mean = peer_means(review_set)
    others = {
        "median": median_total(review_set),
        "median by criterion": review_set.weights @ criterion_medians(review_set),
        "Open edX": open_edx(review_set),
    }
    for debias in (False, True):
        for leave_one_out in (False, True):
            name = "Vancouver" + " debiased" * debias + " leave-one-out" * leave_one_out
            others[name] = vancouver(review_set, debias=debias, leave_one_out=leave_one_out)
    return {"mean": mean} | {
        name: np.where(np.isnan(grades), mean, grades) for name, grades in others.items()
    }
