"""Report fields on how well the rubric works."""

from marshmallow import Schema, fields

from schemas.report.described_fields import estimates_by_id, integer, many, number
from schemas.report.estimate import EstimateField


class ScoreCountSchema(Schema):
    score = number("A score on the criterion's scale.")
    count = integer("How many peer ratings gave it.")


class CriterionQualityFields(Schema):
    difficulty = EstimateField("The points that the average submission falls short of the top score.")
    reliability = EstimateField("From 0 to 1: how well the reviews received separate students.")
    agreement = EstimateField("From 0 to 1: the correlation between two reviewers of the same work.")
    correlations = estimates_by_id("The correlation of proficiency with each other criterion.")
    grade_weight = EstimateField("Points of the instructor's grade per point of this criterion.")
    distribution = many(ScoreCountSchema, "How often each score was given; at most 21 evenly spaced bins.")
    unused_levels = fields.List(
        fields.Float(),
        allow_none=True,
        metadata={"description": "Whole scores that no peer gave; null on a scale of over 11 levels."},
    )
    ceiling_share = number("The share of peer ratings at the top score.")
    floor_share = number("The share of peer ratings at the bottom score.")
    reviews_needed = EstimateField("Reviews per submission for a reliability of 0.8.")


class RubricQualitySchema(Schema):
    reliability = EstimateField("From 0 to 1: how well the total separates students.")
    reviews_needed = EstimateField("Reviews per submission for a reliability of 0.8 in the total.")
    reliability_with_more = fields.List(
        EstimateField(),
        metadata={"description": "The same with one, two and three more reviews of each work."},
    )
    halo = EstimateField("The average correlation between one review's errors on two criteria.")
