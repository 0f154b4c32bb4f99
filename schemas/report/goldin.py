"""Report fields of Goldin and Ashley's models."""

from typing import Annotated, TypedDict

from schemas.report.estimate import Estimate


class SlopeJson(TypedDict):
    criterion: Annotated[str | None, "The criterion, or null for the mean of all ratings."]
    estimate: Annotated[Estimate | None, "Grade points per rating point, with the paper's 95% interval."]
    significant: Annotated[bool | None, "Whether that interval excludes zero."]


class StudentMeanJson(TypedDict):
    id: Annotated[str, "The author's id."]
    mean: Annotated[Estimate | None, "The mean rating that peers would give, over all criteria."]
    criteria: Annotated[dict[str, Estimate | None] | None, "The same by criterion, for model 5.2b."]


class GoldinModelJson(TypedDict):
    model: Annotated[str, "The model's name."]
    description: Annotated[str, "What it assumes, in a few words."]
    converged: Annotated[bool, "Whether its draws can be trusted."]
    intercept: Annotated[Estimate | None, "The grade of a student with average ratings, with a 95% interval."]
    slopes: Annotated[list[SlopeJson], "The instructor's grade regressed on the peers' ratings."]
    dic: Annotated[float, "The deviance information criterion; lower is better."]
    dic_ratings: Annotated[float, "The part of the DIC that comes from the peers' ratings."]
    dic_grades: Annotated[float, "The part that comes from the instructor's grades."]
    effective_parameters: Annotated[float, "The effective number of parameters in the DIC."]
    cross_validated_rmse: Annotated[
        float | None, "The error in predicting grades that the model did not see."
    ]
    students: Annotated[list[StudentMeanJson], "Each reviewed student's mean rating under this model."]


class GoldinJson(TypedDict):
    models: Annotated[list[GoldinModelJson], "The models fitted."]
    instructor_grades: Annotated[int | None, "The instructor's grades that the models used."]
    baseline_rmse: Annotated[float | None, "The error in predicting each grade by the mean of the others."]
    supported: Annotated[str | None, "The model that the data supports, when several were compared."]
    conclusion: Annotated[str, "What the fit means for the rubric, in a few sentences."]
