"""How well the rubric works: each criterion's quality, and what the instructor could change."""

import numpy as np

from schemas.review_set import Floats, ReviewSet
from worker.analysis.estimates import estimates
from worker.analysis.parts import ReportPart, merge
from worker.analysis.ratings.posterior import RatingPosterior
from worker.analysis.rubric.grade_weights import grade_weight_draws, grade_weights_part
from worker.analysis.rubric.overlap import correlations_part, halo_draws, halo_findings
from worker.analysis.rubric.reliability import measure_reliability, reliability_findings
from worker.analysis.rubric.reversal import reversal_findings
from worker.analysis.rubric.scale_use import crowded_criteria, difficulty_part, scale_use_part

__all__ = ["rubric_part", "scale_use_part"]


def rubric_part(
    review_set: ReviewSet, posterior: RatingPosterior, slopes: Floats | None = None
) -> ReportPart:
    """`slopes` [draw, criterion] are the grade weights, where Goldin and Ashley's 5.2b has fitted them."""
    quality = measure_reliability(review_set, posterior)
    halo = halo_draws(posterior, quality.known[:-1])
    # The last column of each measure is the total's.
    *reliability, total_reliability = estimates(quality.reliability, quality.known)
    *reviews_needed, total_reviews_needed = estimates(quality.reviews_needed, quality.known)
    explained = ~posterior.fitted | np.logical_or(*crowded_criteria(review_set))
    own = ReportPart(
        criteria={
            "reliability": reliability,
            "agreement": estimates(quality.agreement, quality.known)[:-1],
            "reviews_needed": reviews_needed,
        },
        sections={
            "rubric_quality": {
                "reliability": total_reliability,
                "reviews_needed": total_reviews_needed,
                "reliability_with_more": estimates(quality.with_more) if quality.known[-1] else [],
                "halo": estimates(halo[:, None])[0],
            }
        },
        findings=[
            *reliability_findings(review_set, quality, explained),
            *reversal_findings(review_set, posterior, quality.known[:-1]),
            *halo_findings(review_set, halo),
        ],
    )
    return merge(
        own,
        difficulty_part(review_set, posterior),
        scale_use_part(review_set),
        correlations_part(review_set, posterior, quality.known[:-1]),
        grade_weights_part(
            review_set, grade_weight_draws(review_set, posterior) if slopes is None else slopes
        ),
    )
