"""Courses and their assignments."""

from marshmallow import Schema

from schemas.api.analyses import AnalysisSchema
from schemas.api.common_fields import AnswerSchema, PageQuerySchema, PageSchema, about, id_filter
from schemas.api.described_fields import integer, many, one, text
from schemas.option_fields import IdField


class CourseSchema(AnswerSchema):
    course = text("The course's id.")
    assignments_url = text("The path of its assignments.")


class CourseQuerySchema(PageQuerySchema):
    cursor = id_filter("Where the page starts, as `next` gives it.")


class CoursePageSchema(PageSchema):
    courses = many(CourseSchema, "In the order of their ids.")


class AssignmentSchema(AnswerSchema):
    NULLABLE: tuple[str, ...] = ("title", "current")

    course = text("The course's id.")
    assignment = text("The assignment's id.")
    title = text("Its name for people, where its id is not one.")
    report_url = text("The path of its current report.")
    current = one(AnalysisSchema, "The analysis behind that report; null until one has succeeded.")
    latest = one(AnalysisSchema, "The newest analysis, which may be waiting, failed or held back.")


class AssignmentDetailSchema(AssignmentSchema):
    NULLABLE = (*AssignmentSchema.NULLABLE, "pending", "held")

    pending = one(
        AnalysisSchema, "An unfinished analysis that is to become current: wait for it before grading."
    )
    held = one(AnalysisSchema, "One that is held back until it is made current or dismissed.")
    rounds = many(AnalysisSchema, "The analysis behind each round's report, the earliest round first.")


class RenamingSchema(Schema):
    title = IdField(required=True, allow_none=True, metadata=about("Its name for people. Its id stays."))


class AssignmentListSchema(AnswerSchema):
    assignments = many(AssignmentSchema, "In the order in which they first arrived.")


class ErasureSchema(AnswerSchema):
    deleted = integer("Earlier analyses that held the student, now deleted.")
    analyses = many(AnalysisSchema, "Those still in use, queued again without the student.")
    collected = integer("Their reviews and withdrawals that came as events, now deleted.")
