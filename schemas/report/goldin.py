"""Report fields of Goldin and Ashley's models."""

from marshmallow import Schema

from schemas.report.estimate import EstimateField
from schemas.report.shorthand import (
    boolean,
    many,
    number,
    text,
)


class SlopeSchema(Schema):
    criterion = text("The criterion, or null for the mean of all ratings.")
    estimate = EstimateField("Grade points per rating point, with the paper's 95% interval.")
    significant = boolean("Whether that interval excludes zero.")


class GoldinModelSchema(Schema):
    model = text("The model's name.")
    slopes = many(SlopeSchema, "The instructor's grade regressed on the peers' ratings.")
    dic = number("The deviance information criterion; lower is better.")
    effective_parameters = number("The effective number of parameters in the DIC.")
    cross_validated_rmse = number("The error in predicting grades that the model did not see.")


class GoldinSchema(Schema):
    models = many(GoldinModelSchema, "The models fitted.")
    supported = text("The model that the data supports, when several were compared.")
    conclusion = text("What that means for the rubric.")
