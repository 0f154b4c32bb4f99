"""The rating model's estimates for students, criteria and reviewers, and what it could not tell."""

import numpy as np

from schemas.findings import Finding
from schemas.review_set import HIDDEN, Floats, ReviewSet, Scale
from worker.analysis.draws import Draws
from worker.analysis.estimates import estimates
from worker.analysis.grades.consensus import Consensus
from worker.analysis.grades.intervals import normal_estimates
from worker.analysis.grades.totals import moved
from worker.analysis.parts import ReportPart
from worker.analysis.ratings.fit import CONSTANT, criterion_sources, leniency_can_be_told
from worker.analysis.ratings.posterior import RatingPosterior


def class_part(review_set: ReviewSet, posterior: RatingPosterior, consensus: Consensus) -> ReportPart:
    """The class's level on each criterion, and each reviewer's leniency as the grades judged it."""
    class_means = [
        estimates(posterior.level[:, [index]], within=Scale(criterion.low, criterion.high))[0]
        for index, criterion in enumerate(review_set.rubric)
    ]
    judged = consensus.by_reviewer
    told = posterior.leniency_sd.any() or (len(review_set.calibrations.reviewer) and posterior.fitted.any())
    leniency = np.where((judged.ratings > 0) & bool(told), judged.leniency, np.nan)
    return ReportPart(
        criteria={"class_mean": class_means},
        reviewers={"leniency": normal_estimates(leniency, judged.leniency_variance)},
        findings=[*_criteria_left_out(review_set), *_leniency_unknown(review_set)],
    )


def centre_on_grades(review_set: ReviewSet, posterior: RatingPosterior, consensus: Consensus) -> ReportPart:
    """Proficiency and its criteria, about the grade before calibration, so that no total contradicts it.

    It moves the posterior's own draws, which are too large to copy. Whatever needs them unmoved comes first.
    """
    means = posterior.criteria.mean(axis=0, dtype=float)
    constant = criterion_sources(review_set.peer.scores) == CONSTANT
    counted = ~constant & (review_set.weights > 0)
    inside = np.where(constant, means, means.clip(review_set.lows, review_set.highs))
    lows, highs = (np.where(counted, end, inside) for end in (review_set.lows, review_set.highs))
    centres = moved(inside, consensus.worth - inside @ review_set.weights, lows, highs, review_set.weights)
    centres[np.isnan(consensus.worth)] = np.nan
    variances = _centre(posterior.criteria, means, centres)
    by_criterion = [
        normal_estimates(centres[:, index], variances[:, index], Scale(criterion.low, criterion.high))
        for index, criterion in enumerate(review_set.rubric)
    ]
    ids = [criterion.id for criterion in review_set.rubric]
    variance = _centre(posterior.total, posterior.total.mean(axis=0, dtype=float), consensus.worth)
    judged = consensus.by_reviewer
    _centre(posterior.leniency, posterior.leniency.mean(axis=0), judged.leniency, judged.leniency_variance)
    pairs = ("criterion", "other_criterion")
    return ReportPart(
        students={
            "proficiency": normal_estimates(consensus.worth, variance, review_set.total_scale),
            "criteria": [dict(zip(ids, row, strict=True)) for row in zip(*by_criterion, strict=True)],
        },
        draws={
            "criterion_proficiency": Draws(posterior.criteria, ("student", "criterion")),
            "leniency": Draws(posterior.leniency, ("reviewer",)),
            "level": Draws(posterior.level, ("criterion",)),
            "proficiency_covariance": Draws(posterior.proficiency_covariance, pairs),
            "error_covariance": Draws(posterior.error_covariance, pairs),
            "leniency_sd": Draws(posterior.leniency_sd),
        },
    )


def _centre(draws: Floats, means: Floats, centres: Floats, variance: Floats | None = None) -> Floats:
    """Moves `draws` [draw, ...] to `centres` where those are known, and returns their new variance.

    Unless given, that is their mean square about the centre, so intervals hold the truth as often as before.
    """
    centres = np.where(np.isnan(centres), means, centres)
    draws -= means.astype(draws.dtype)
    own = np.einsum("d...,d...->...", draws, draws).astype(float) / len(draws)
    variance = own + (centres - means) ** 2 if variance is None else variance
    draws *= np.sqrt(variance / np.where(own > 0, own, np.inf)).astype(draws.dtype)
    draws += centres.astype(draws.dtype)
    return variance


def _criteria_left_out(review_set: ReviewSet) -> list[Finding]:
    sources = criterion_sources(review_set.peer.scores)
    rubric = review_set.rubric
    if (sources == CONSTANT).all():
        message = (
            "Every peer gave the same scores, so students cannot be ranked and reviewers cannot be compared."
        )
        action = "Grade the work another way, and check that the export holds the real scores."
        return [Finding("no_variation", "action", message, action)]
    findings = []
    if constant := tuple(rubric[index].id for index in np.flatnonzero(sources == CONSTANT)):
        message = "A criterion on which every peer gave the same score counts in totals but separates nobody."
        action = "Make it more demanding, or turn it into a checklist item."
        findings.append(Finding("constant_criterion", "warning", message, action, criteria=constant))
    for original in np.flatnonzero(np.bincount(sources[sources != CONSTANT]) > 1):
        copies = tuple(rubric[index].id for index in np.flatnonzero(sources == original))
        message = "These criteria have the same score in every review, so they were fitted as one."
        action = "Check that the export did not repeat a column; if not, merge them."
        findings.append(Finding("copied_criterion", "warning", message, action, criteria=copies))
    return findings


def _leniency_unknown(review_set: ReviewSet) -> list[Finding]:
    if leniency_can_be_told(review_set):
        return []
    if (review_set.peer.reviewer == HIDDEN).all():
        reason, action = "the export hides who wrote each review", "Export the reviews with reviewer ids."
    else:
        reason, action = "nobody reviewed more than one submission", "Give each reviewer three or more."
    message = f"Harsh and lenient reviewers cannot be told or corrected for, as {reason}."
    return [Finding("leniency_unknown", "info", message, action)]
