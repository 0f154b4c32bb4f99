"""What a reviewer's reviews say about them: their leniency, and whether they read at all.

A reviewer either reads (total = the work + leniency + noise), scores at random, or gives everything the
lowest score. Each review is compared with the plain totals of the same work's other reviews. There is no
second pass: it would let a work's own scores reach the judgement of its reviewers by way of other works.
"""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from scipy.sparse import csr_array
from scipy.special import log_ndtr, softmax

from schemas.review_set import HIDDEN, Floats, Indexes, ReviewSet
from worker.analysis.grades.class_model import ClassModel
from worker.analysis.grades.totals import divide, filled_share, of_others, review_totals, sample_totals


class Habit(IntEnum):
    READS = 0
    RANDOM = 1
    LOWEST = 2


_HABIT_PRIOR = np.array([0.89, 0.1, 0.01])
_LENIENCY_FREEDOM = 3  # of Student's t: a few reviewers are far harsher than the rest
_NEAR_LOWEST = 0.05  # of the scale. Not exactly 0, or a hundredth of a point could change a judgement
_MOST_CRITERIA_EVIDENCE = 3.0  # log odds, so that one review's criteria never settle the matter
_LEAST_CHANCE = 1e-6  # so that a work whose reviewers all score blindly still has weights
_GRID_POINTS = 61


@dataclass(frozen=True)
class Judgement:
    """One row for each reviewer, or for each review."""

    ratings: Floats  # [row], how many it rests on
    habits: Floats  # [row, habit], their probabilities
    leniency: Floats  # [row], in points of the total
    leniency_variance: Floats  # [row]
    weight: Floats  # [row], the probability of reading over the variance of such a review


@dataclass(frozen=True)
class _Evidence:
    """Log likelihoods. A half-filled rating's count for the share that was filled."""

    ratings: Floats  # [row]
    if_reads: Floats  # [row, leniency]
    if_not: Floats  # [row, habit - 1]


def judge_reviewers(review_set: ReviewSet, model: ClassModel) -> tuple[Judgement, Judgement]:
    """Each [review]'s reviewer from their other ratings alone, and each [reviewer] from all of theirs."""
    grid, log_prior = _leniency_prior(model, review_set.total_scale.span)
    reviewer, each = _evidence(review_set, model, grid)
    named = np.flatnonzero(reviewer != HIDDEN)
    wrote = csr_array(
        (np.ones(len(named)), (reviewer[named], named)), shape=(len(review_set.reviewers), len(reviewer))
    )
    whole = _Evidence(*(wrote @ column for column in vars(each).values()))
    reviews = len(review_set.peer)
    others = _Evidence(
        *(
            (wrote.T @ summed - (own.T * (reviewer != HIDDEN)).T)[:reviews]
            for summed, own in zip(vars(whole).values(), vars(each).values(), strict=True)
        )
    )
    lowest = review_set.total_scale.low - model.mean
    by_review, by_reviewer = (_judge(rows, model, grid, log_prior, lowest) for rows in (others, whole))
    _centre(review_set, by_review, by_reviewer)
    return by_review, by_reviewer


def _centre(review_set: ReviewSet, by_review: Judgement, by_reviewer: Judgement) -> None:
    """Counts leniency from the average reader's, as beside those who do not read everyone looks lenient.

    For each work, that average is the one that the class would have without the work's own reviews.
    """
    author, reviewer = review_set.peer.author, review_set.peer.reviewer
    sums, sums_without = [], []
    for power in (1, 0):
        whole, rest = (each.ratings * each.weight * each.leniency**power for each in (by_reviewer, by_review))
        lost = np.bincount(author, np.append(whole, 0)[reviewer] - rest)[author]
        sums.append(whole.sum())
        sums_without.append(whole.sum() - lost)
    for judgement, (leniency, weight) in ((by_reviewer, sums), (by_review, sums_without)):
        centre = np.nan_to_num(divide(np.asarray(leniency), np.asarray(weight)))
        judgement.leniency[:] -= np.where(judgement.ratings > 0, centre, 0)


def _leniency_prior(model: ClassModel, span: float) -> tuple[Floats, Floats]:
    """A grid that is finest near zero and reaches the whole scale, and each point's log probability."""
    sd = np.sqrt(model.leniency_variance)
    grid = sd * np.sinh(np.linspace(-1, 1, _GRID_POINTS) * np.arcsinh(span / sd))
    mass = np.gradient(grid) * (1 + (grid / sd) ** 2 / _LENIENCY_FREEDOM) ** (-(_LENIENCY_FREEDOM + 1) / 2)
    return grid, np.log(mass / mass.sum())


def _evidence(review_set: ReviewSet, model: ClassModel, grid: Floats) -> tuple[Indexes, _Evidence]:
    """The reviewer and the evidence of each peer review, and then of each rating of a sample text."""
    peer, scale, samples = review_set.peer, review_set.total_scale, sample_totals(review_set)
    total = review_totals(review_set, model.levels, np.ones(len(peer)))
    others = np.bincount(peer.author)[peer.author] - 1
    review_variance = model.noise_variance + model.leniency_variance
    expected_variance = 1 / (others / review_variance + 1 / model.work_variance)
    expected = model.mean + expected_variance / review_variance * of_others(peer.author, total - model.mean)
    # What the whole class adds to the staff's totals is nobody's own leniency.
    shared = np.sum(samples.total - samples.reference) / (len(samples.total) + 1)

    total = np.append(total, samples.total)
    expected = np.append(expected, samples.reference + shared)
    variance = model.noise_variance + np.append(expected_variance, np.zeros(len(samples.total)))
    filled = np.append(filled_share(review_set, peer.scores), samples.filled)[:, None]

    mean_above = _NEAR_LOWEST * scale.span
    if_lowest = -(total - scale.low) / mean_above - np.log(mean_above)
    # A reader also gives the lowest score, to work that deserves it.
    deserved = if_lowest + log_ndtr((scale.low - expected) / np.sqrt(variance))
    if_reads = np.logaddexp(
        _log_normal((total - expected)[:, None] - grid, variance[:, None]), deserved[:, None]
    )
    middle, spread = _random_scores(review_set)
    if_random = _log_normal(total - review_set.weights @ middle, review_set.weights**2 @ spread)
    if_random[: len(peer)] += _criteria_evidence(review_set, model)
    evidence = _Evidence(
        np.ceil(filled[:, 0] - 1e-9), filled * if_reads, filled * np.c_[if_random, if_lowest]
    )
    return np.append(peer.reviewer, samples.reviewer), evidence


def _judge(
    evidence: _Evidence, model: ClassModel, grid: Floats, log_prior: Floats, lowest: float
) -> Judgement:
    """`lowest` is the leniency of giving everything the lowest score. Random scores have none to correct."""
    joint = evidence.if_reads + log_prior
    peak = joint.max(axis=1)
    mass, first, second = (np.exp(joint - peak[:, None]) @ np.vander(grid, 3, increasing=True)).T
    habits = softmax(np.c_[peak + np.log(mass), evidence.if_not] + np.log(_HABIT_PRIOR), axis=1)
    reads, random, gives_lowest = habits.T
    mean, square = first / mass, second / mass
    leniency = np.where(evidence.ratings > 0, reads * mean + gives_lowest * lowest, 0)
    variance = reads * square + random * model.leniency_variance + gives_lowest * lowest**2 - leniency**2
    weight = np.maximum(reads, _LEAST_CHANCE) / (model.noise_variance + square - mean**2)
    return Judgement(evidence.ratings, habits, leniency, np.maximum(variance, 0), weight)


def _log_normal(gap: Floats, variance: Floats) -> Floats:
    return np.asarray(gap**2 / (-2 * variance) - np.log(2 * np.pi * variance) / 2)


def _random_scores(review_set: ReviewSet) -> tuple[Floats, Floats]:
    """The mean and variance [criterion] of scores picked blindly, as on a scale of five points."""
    return (review_set.lows + review_set.highs) / 2, (review_set.highs - review_set.lows) ** 2 / 8


def _criteria_evidence(review_set: ReviewSet, model: ClassModel) -> Floats:
    """[review]: the log odds that its scores, given their total, were picked blindly; 0 if one is blank."""
    used = model.varying & (review_set.weights > 0)
    if used.sum() < 2:
        return np.zeros(len(review_set.peer))
    scores, weights = review_set.peer.scores[:, used], review_set.weights[used]

    def given_total(mean: Floats, covariance: Floats) -> Floats:
        gaps = scores - mean
        distance = np.sum(gaps @ np.linalg.inv(covariance) * gaps, axis=1)
        of_scores = -(distance + np.linalg.slogdet(covariance)[1]) / 2
        return np.asarray(of_scores - _log_normal(gaps @ weights, weights @ covariance @ weights))

    middle, spread = _random_scores(review_set)
    odds = given_total(middle[used], np.diag(spread[used]))
    odds -= given_total(model.levels[used], model.score_covariance[np.ix_(used, used)])
    return np.nan_to_num(odds).clip(-_MOST_CRITERIA_EVIDENCE, _MOST_CRITERIA_EVIDENCE)
