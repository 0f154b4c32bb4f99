"""Report fields of the ranking models."""

from marshmallow import Schema

from schemas.report.estimate import EstimateField
from schemas.report.shorthand import (
    number,
)


class StudentRankingFields(Schema):
    chance_first = number("The probability of being the best.")
    chance_top_three = number("The probability of being among the best three.")


class RankerFields(Schema):
    noise = EstimateField("The spread of this ranker's errors, in standard deviations of the class.")


class RankingSchema(Schema):
    """What self ranks did to this class's ranking."""

    self_bias_slope = EstimateField("The change in self-bias per standard deviation of proficiency.")
