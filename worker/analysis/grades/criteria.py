"""What a review's criteria say that its total does not."""

import numpy as np
from scipy.special import gammaln

from schemas.review_set import Floats, ReviewSet
from worker.analysis.ratings.posterior import RatingPosterior

_PROFILE_FREEDOM = 8  # heavy tails: careful reviewers also give an odd score now and then
_PROFILE_LIMIT = 3.0  # so one review's criteria never settle the matter alone
_EMPHASIS = (0.25, 2.0)  # times the rubric's weight: every criterion still counts, and none takes over


def emphasis_changes(
    review_set: ReviewSet, posterior: RatingPosterior, scores: Floats, shares: Floats
) -> Floats:
    """[author]: the change in worth from trusting the criteria on which reviewers agree more than the others.

    That is the rubric total's regression on the mean scores, less its regression on their total alone.
    `scores` [review, criterion] has no blanks, and the `shares` [review] of each author add up to 1.
    """
    used, author = review_set.weights > 0, review_set.peer.author
    weights, counts = review_set.weights[used], np.bincount(author, minlength=len(review_set.authors))
    between = posterior.proficiency_covariance.mean(axis=0)[np.ix_(used, used)]
    changes = np.zeros(len(counts))
    if (posterior.fitted & used).sum() < 2:
        return changes
    means = np.column_stack([np.bincount(author, shares * column, len(counts)) for column in scores.T[used]])
    means -= means[counts > 0].mean(axis=0)
    for count in np.unique(counts[counts > 0]):
        observed = between + _review_covariance(posterior)[np.ix_(used, used)] / count
        plain = weights * (weights @ between @ weights) / (weights @ observed @ weights)
        best = np.linalg.pinv(observed, rcond=1e-9, hermitian=True) @ between @ weights
        changes[counts == count] = means[counts == count] @ (
            np.clip(best, *np.outer(_EMPHASIS, plain)) - plain
        )
    return changes


def random_scores(review_set: ReviewSet) -> tuple[Floats, Floats]:
    """The mean and variance [criterion] of scores picked blindly, as on a scale of five points."""
    return (review_set.lows + review_set.highs) / 2, (review_set.highs - review_set.lows) ** 2 / 8


def scatter_evidence(review_set: ReviewSet, posterior: RatingPosterior, expected: Floats) -> Floats:
    """[review]: the log odds that its criteria, given its total, were picked blindly."""
    used = posterior.fitted & (review_set.weights > 0)
    scores, weights = review_set.peer.scores[:, used], review_set.weights[used]
    complete = ~np.isnan(scores).any(axis=1)
    evidence = np.zeros(len(scores))
    contrasts = int(used.sum()) - 1
    if contrasts < 1 or not complete.any():
        return evidence
    middle, variance = (values[used] for values in random_scores(review_set))
    distance, volume = _given_total(scores[complete] - middle, np.diag(variance), weights)
    blind = -(distance + volume + contrasts * np.log(2 * np.pi)) / 2

    residuals = (scores - expected[:, used])[complete]
    distance, volume = _given_total(residuals, _review_covariance(posterior)[np.ix_(used, used)], weights)
    # Blind reviews inflate the fitted errors; the median review is still a careful one.
    scale = np.clip(np.median(distance) / max(contrasts - 2 / 3, 0.45), 0.3, 1)
    freedom = _PROFILE_FREEDOM
    careful = (
        gammaln((freedom + contrasts) / 2)
        - gammaln(freedom / 2)
        - (volume + contrasts * np.log(np.pi * freedom * scale)) / 2
        - (freedom + contrasts) / 2 * np.log1p(distance / (scale * freedom))
    )
    evidence[complete] = np.clip(blind - careful, -_PROFILE_LIMIT, _PROFILE_LIMIT)
    return evidence


def _given_total(residuals: Floats, covariance: Floats, weights: Floats) -> tuple[Floats, float]:
    """Squared Mahalanobis distances [review] and the log determinant, conditional on the weighted total."""
    total_variance = weights @ covariance @ weights
    distance = np.sum(residuals @ np.linalg.inv(covariance) * residuals, axis=1)
    volume = np.linalg.slogdet(covariance)[1] - np.log(total_variance)
    return np.maximum(distance - (residuals @ weights) ** 2 / total_variance, 0), float(volume)


def _review_covariance(posterior: RatingPosterior) -> Floats:
    """[criterion, criterion]: of one review about the work, its reviewer's leniency included."""
    leniency = np.mean(posterior.leniency_sd**2) * np.outer(posterior.loading, posterior.loading)
    return np.asarray(posterior.error_covariance.mean(axis=0) + leniency)
