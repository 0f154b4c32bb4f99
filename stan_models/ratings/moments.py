"""Quick estimates of the variances. They only tell the sampler where to look."""

import numpy as np

from stan_models.ratings.conditional import Variances
from stan_models.ratings.design import Design, multiply
from stan_models.runtime.sampler import Array

_PRIOR_WEIGHT = 4.0  # observations' worth of a plain guess, which decides when the data cannot
_SMALLEST_SHARE = 0.03  # of the scores' variance, that any part is taken to have in any direction


def at_least(covariance: Array, floor: Array) -> Array:
    """The covariance, raised to `floor` in the directions where it is smaller."""
    root = np.linalg.cholesky(floor)
    whitener = np.linalg.inv(root)
    values, vectors = np.linalg.eigh(whitener @ covariance @ whitener.T)
    vectors = root @ vectors
    return np.asarray((vectors * values.clip(min=1)[..., None, :]) @ vectors.mT)


def overall_covariance(design: Design, scores: Array) -> Array:
    """Of standardised scores [review, criterion] with blanks at 0, pair by pair.

    Pulled towards independence, so that few reviews of many criteria leave no direction without spread.
    """
    filled = design.observed.astype(float)
    guess, weight = np.eye(design.criteria), design.criteria / 2
    pairwise = (scores.T @ scores + weight * guess) / (filled.T @ filled + weight)
    return at_least(pairwise, guess * weight / (design.reviews + weight))


def estimate_variances(design: Design, scores: Array, overall: Array) -> Variances:
    """From standardised scores [review, criterion] with blanks at 0, and their covariance."""
    filled = design.observed.astype(float)

    def cross_products(values: Array) -> Array:
        """Summed over pairs of different reviews of one author."""
        sums = multiply(design.by_author, values) / np.sqrt(design.received.clip(min=1))[:, None]
        return np.asarray(sums.T @ sums - (values / design.received[design.author, None]).T @ values)

    shared = (cross_products(scores) + _PRIOR_WEIGHT * 0.4 * overall) / (
        cross_products(filled) + _PRIOR_WEIGHT
    )
    leniency = _leniency_variance(design, scores.sum(axis=1) / filled.sum(axis=1), float(overall.mean()))
    floor = _SMALLEST_SHARE * overall
    return Variances(
        at_least(shared, floor)[None],
        at_least(overall - shared - leniency * (design.reviewers > 0), floor)[None],
        np.array([leniency]),
    )


def _leniency_variance(design: Design, mean_score: Array, overall: float) -> float:
    """The covariance of one reviewer's departures from the other reviews of the same work."""
    received = design.received[design.author]
    departure = mean_score - multiply(design.by_author, mean_score)[design.author] / received

    def cross_products(values: Array) -> float:
        return float(
            (multiply(design.by_reviewer, values) ** 2 - multiply(design.by_reviewer, values**2)).sum()
        )

    guess = 0.15 * overall
    variance = (cross_products(departure) + _PRIOR_WEIGHT * guess) / (
        cross_products(1 - 1 / received) + _PRIOR_WEIGHT
    )
    least = overall * min(0.1, 0.5 / np.sqrt(design.reviews))  # about the estimate's standard error
    return float(np.clip(variance, least, overall))


def plausible_variances(design: Design, centre: Variances, rng: np.random.Generator, count: int) -> Variances:
    """Variances scattered about the centre roughly as the posterior is."""
    authors = int(np.count_nonzero(design.received))
    reviewers = max(design.reviewers, 1)
    proficiency, error, leniency = centre.proficiency[0], centre.error[0], centre.leniency[0]
    of_mean = proficiency + error * authors / design.reviews

    def sampling_error(covariance: Array, freedom: float) -> Array:
        root = np.linalg.cholesky(covariance)
        noise = rng.standard_normal((count, *covariance.shape))
        return np.asarray(root @ (noise + noise.mT) @ root.T / np.sqrt(2 * (freedom + _PRIOR_WEIGHT)))

    noise_ratio = error.mean() * reviewers / design.reviews / leniency
    leniency_spread = min(1.0, (1 + noise_ratio) * np.sqrt(2 / reviewers))
    return Variances(
        at_least(proficiency + sampling_error(of_mean, authors), 0.3 * proficiency),
        at_least(error + sampling_error(error, design.reviews - authors), 0.3 * error),
        leniency * np.exp(leniency_spread * rng.standard_normal(count)),
    )
