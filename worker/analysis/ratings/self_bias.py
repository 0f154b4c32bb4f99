"""Self-bias in the report. Self-ratings are read here and nowhere else, so they never move a result."""

import numpy as np

from schemas.findings import Finding
from schemas.report.estimate import Estimate
from schemas.review_set import HIDDEN, Floats, Indexes, ReviewSet
from stan_models.ratings.self_bias import SelfRatings, sample_self_bias
from worker.analysis.draws import Draws
from worker.analysis.estimates import estimate, estimates
from worker.analysis.parts import ReportPart
from worker.analysis.ratings.fit import score_step
from worker.analysis.ratings.posterior import RatingPosterior

_RANDOM_STREAM = 101
_PILED_UP_SHARE = 0.5
_AUTHORS_FOR_UNCERTAINTY = 200


def self_bias_part(
    review_set: ReviewSet, posterior: RatingPosterior, worth: Floats
) -> tuple[ReportPart, Floats]:
    """The part, and draws [draw, reviewer] on a scale without ends: NaN without a usable self-rating.

    No self-bias carries a work's `worth` [author], its proficiency in the report, past an end of the scale.
    """
    own = review_set.own
    draws = np.full((len(posterior.total), len(review_set.reviewers)), np.nan, dtype=np.float32)
    counted = (posterior.loading > 0) & (review_set.weights > 0)
    reviewed = np.isin(own.author, review_set.peer.author)
    usable = np.flatnonzero(
        reviewed & (own.reviewer != HIDDEN) & ~np.isnan(own.scores[:, counted]).all(axis=1)
    )
    if not len(usable):
        why = [_cannot_be_told(review_set, bool(counted.any()))] if len(own) else []
        return ReportPart(reviewers={"self_bias": [None] * len(review_set.reviewers)}, findings=why), draws

    ratings = _self_ratings(review_set, posterior, usable, np.flatnonzero(counted))
    rng = np.random.default_rng([review_set.seed, _RANDOM_STREAM])
    sampled = sample_self_bias(ratings, len(draws), rng)
    draws[:, own.reviewer[usable]] = sampled.unbounded
    gained = np.full_like(draws, np.nan)
    scale, standing = review_set.total_scale, worth[own.author[usable]]
    gained[:, own.reviewer[usable]] = sampled.gained.clip(scale.low - standing, scale.high - standing)
    overall = estimate(sampled.class_mean)
    part = ReportPart(
        reviewers={"self_bias": estimates(gained)},
        sections={"self_bias": overall},
        findings=_class_findings(overall, ratings),
        draws={"self_bias": Draws(gained, ("reviewer",)), "class_self_bias": Draws(sampled.class_mean)},
    )
    return part, draws


def _self_ratings(
    review_set: ReviewSet, posterior: RatingPosterior, usable: Indexes, criteria: Indexes
) -> SelfRatings:
    author, reviewer = review_set.own.author[usable], review_set.own.reviewer[usable]
    weights = review_set.weights
    totals = posterior.total[:, author] + posterior.leniency[:, reviewer]
    leniency = posterior.leniency.mean(axis=0, dtype=float)[reviewer]
    means = posterior.criteria.mean(axis=0, dtype=float)
    some = author[:: max(1, len(author) // _AUTHORS_FOR_UNCERTAINTY)]
    departures = (posterior.criteria[:, some] - means[some]).reshape(-1, len(weights))[:, criteria]
    error = posterior.error_covariance.mean(axis=0)
    total_variance = weights @ (error + posterior.proficiency_covariance.mean(axis=0)) @ weights
    return SelfRatings(
        scores=review_set.own.scores[usable][:, criteria],
        expected=(means[author] + np.outer(leniency, posterior.loading))[:, criteria],
        uncertainty=totals.var(axis=0, dtype=float),
        shared_uncertainty=float(totals.mean(axis=1, dtype=float).var()),
        proficiency_uncertainty=departures.T @ departures / len(departures),
        error_covariance=error[np.ix_(criteria, criteria)],
        spread=float(np.sqrt(total_variance + np.mean(posterior.leniency_sd**2))),
        loading=posterior.loading[criteria],
        weights=weights[criteria],
        low=review_set.lows[criteria],
        high=review_set.highs[criteria],
        step=np.array([score_step(review_set.peer.scores[:, index]) for index in criteria]),
    )


def _cannot_be_told(review_set: ReviewSet, scores_vary: bool) -> Finding:
    if not scores_vary:
        reason, action = "the peers' scores do not vary", "Compare the self-ratings with the peers' by eye."
    elif (review_set.own.reviewer == HIDDEN).all():
        reason, action = "the export hides who rated", "Export the reviews with reviewer ids."
    else:
        reason, action = "no self-rated work has peer ratings to compare with", "Have peers review that work."
    return Finding("self_bias_unknown", "info", f"Self-bias cannot be told, as {reason}.", action)


def _class_findings(overall: Estimate | None, ratings: SelfRatings) -> list[Finding]:
    findings = []
    at_top = float(np.mean((ratings.scores >= ratings.high)[~np.isnan(ratings.scores)]))
    if overall is not None and (overall["low"] > 0 or overall["high"] < 0):
        side = "above" if overall["mean"] > 0 else "below"
        gap = f"{abs(overall['mean']):,.1f}" if abs(overall["mean"]) >= 1 else f"{abs(overall['mean']):.2g}"
        message = f"On average, students rate their own work {gap} points {side} their peers' view."
        action = "Nothing to correct: self-ratings do not count towards proficiency or grades."
        findings.append(Finding("class_self_bias", "info", message, action))
    if at_top >= _PILED_UP_SHARE:
        message = (
            f"{at_top:.0%} of self-ratings are the top score, so a student's self-bias mostly shows how much "
            "room the scale had left."
        )
        action = "Ask students to justify their self-rating, or to rank their work among others."
        findings.append(Finding("self_ratings_at_ceiling", "info", message, action))
    return findings
