"""The rating model's estimates for students, criteria and reviewers, and what it could not tell."""

import numpy as np

from schemas.findings import Finding
from schemas.review_set import HIDDEN, ReviewSet, Scale
from worker.analysis.estimates import estimates
from worker.analysis.parts import ReportPart
from worker.analysis.ratings.fit import CONSTANT, criterion_sources, leniency_can_be_told
from worker.analysis.ratings.posterior import RatingPosterior


def people_part(review_set: ReviewSet, posterior: RatingPosterior) -> ReportPart:
    peer = review_set.peer
    reviewed = np.isin(np.arange(len(review_set.authors)), peer.author)
    ids = [criterion.id for criterion in review_set.rubric]
    scales = [Scale(criterion.low, criterion.high) for criterion in review_set.rubric]
    by_criterion = [
        estimates(posterior.criteria[:, :, index], reviewed, within=scale)
        for index, scale in enumerate(scales)
    ]
    class_means = [
        estimates(posterior.level[:, [index]], within=scale)[0] for index, scale in enumerate(scales)
    ]
    has_leniency = np.isin(np.arange(len(review_set.reviewers)), peer.reviewer) & posterior.leniency_sd.any()
    return ReportPart(
        students={"criteria": [dict(zip(ids, row, strict=True)) for row in zip(*by_criterion, strict=True)]},
        criteria={"class_mean": class_means},
        reviewers={"leniency": estimates(posterior.leniency, has_leniency)},
        findings=[*_criteria_left_out(review_set), *_leniency_unknown(review_set)],
    )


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
