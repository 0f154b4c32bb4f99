"""Report fields of Goldin and Ashley's models."""

from marshmallow import Schema

from schemas.report.described_fields import boolean, estimates_by_id, integer, many, number, text
from schemas.report.estimate import EstimateField


class SlopeSchema(Schema):
    criterion = text("The criterion, or null for the mean of all ratings.")
    estimate = EstimateField("Grade points per rating point, with the paper's 95% interval.")
    significant = boolean("Whether that interval excludes zero.")


class StudentMeanSchema(Schema):
    id = text("The author's id.")
    mean = EstimateField("The mean rating that peers would give, over all criteria.")
    criteria = estimates_by_id("The same by criterion, for model 5.2b.")


class GoldinModelSchema(Schema):
    model = text("The model's name.")
    description = text("What it assumes, in a few words.")
    converged = boolean("Whether its draws can be trusted.")
    intercept = EstimateField("The grade of a student with average ratings, with a 95% interval.")
    slopes = many(SlopeSchema, "The instructor's grade regressed on the peers' ratings.")
    dic = number("The deviance information criterion; lower is better.")
    dic_ratings = number("The part of the DIC that comes from the peers' ratings.")
    dic_grades = number("The part that comes from the instructor's grades.")
    effective_parameters = number("The effective number of parameters in the DIC.")
    cross_validated_rmse = number("The error in predicting grades that the model did not see.")
    students = many(StudentMeanSchema, "Each reviewed student's mean rating under this model.")


class GoldinSchema(Schema):
    models = many(GoldinModelSchema, "The models fitted.")
    instructor_grades = integer("The instructor's grades that the models used.")
    baseline_rmse = number("The error in predicting each grade by the mean of the others.")
    supported = text("The model that the data supports, when several were compared.")
    conclusion = text("What the fit means for the rubric, in a few sentences.")
