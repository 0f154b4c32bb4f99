"""Undoing an instructor's corrections, and the answer to any change of them."""

from marshmallow import Schema, fields

from schemas.api.analyses import AnalysisSchema
from schemas.api.common_fields import AnswerSchema, about
from schemas.api.described_fields import many, one
from schemas.corrections import CorrectionsSchema, ExcludedReviewSchema
from schemas.option_fields import IdField


class UndoSchema(Schema):
    instructor_grades = fields.List(
        IdField(required=True), metadata=about("Authors whose added grade to drop.")
    )
    instructor_scale = fields.Boolean(metadata=about("Whether to drop the scale given with them."))
    excluded_reviews = many(ExcludedReviewSchema, "Reviews to count again, named as they were excluded.")
    overrides = fields.List(
        IdField(required=True), metadata=about("Authors whose grade is to calibrate again.")
    )
    joined_names = fields.List(IdField(required=True), metadata=about("Names, as typed, to part again."))


class RefitSchema(AnswerSchema):
    analyses = many(AnalysisSchema, "The refit, alone in a list like the answer to an export.")
    corrections = one(CorrectionsSchema, "All that now apply.")
