"""Report fields on how well the rubric works."""

from typing import Annotated, TypedDict

from schemas.report.estimate import Estimate


class ScoreCountJson(TypedDict):
    score: Annotated[float, "A score on the criterion's scale."]
    count: Annotated[int, "How many peer ratings gave it."]


class CriterionQualityFields(TypedDict):
    difficulty: Annotated[
        Estimate | None, "The points that the average submission falls short of the top score."
    ]
    reliability: Annotated[Estimate | None, "From 0 to 1: how well the reviews received separate students."]
    agreement: Annotated[
        Estimate | None, "From 0 to 1: the correlation between two reviewers of the same work."
    ]
    correlations: Annotated[
        dict[str, Estimate | None] | None, "The correlation of proficiency with each other criterion."
    ]
    grade_weight: Annotated[Estimate | None, "Points of the instructor's grade per point of this criterion."]
    distribution: Annotated[
        list[ScoreCountJson], "How often each score was given; at most 21 evenly spaced bins."
    ]
    unused_levels: Annotated[
        list[float] | None, "Whole scores that no peer gave; null on a scale of over 11 levels."
    ]
    ceiling_share: Annotated[float | None, "The share of peer ratings at the top score."]
    floor_share: Annotated[float | None, "The share of peer ratings at the bottom score."]
    reviews_needed: Annotated[Estimate | None, "Reviews per submission for a reliability of 0.8."]


class RubricQualityJson(TypedDict):
    reliability: Annotated[Estimate | None, "From 0 to 1: how well the total separates students."]
    reviews_needed: Annotated[
        Estimate | None, "Reviews per submission for a reliability of 0.8 in the total."
    ]
    reliability_with_more: Annotated[
        list[Estimate | None], "The same with one, two and three more reviews of each work."
    ]
    halo: Annotated[Estimate | None, "The average correlation between one review's errors on two criteria."]
