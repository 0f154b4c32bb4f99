"""Events, and what has been collected of them. `schemas.events`, which names rows, validates an event."""

from marshmallow import Schema, fields

from schemas.api.analyses import AnalysisSchema
from schemas.api.common_fields import AnswerSchema, about, moment
from schemas.api.described_fields import boolean, choice, integer, many, one, text, texts
from schemas.api.exports import ReviewRowSchema
from schemas.events import EVENT_TYPES
from schemas.option_fields import IdField
from schemas.options import OptionsSchema
from schemas.report.dry_run import RefusalSchema


class EventDataSchema(OptionsSchema):
    course = IdField(required=True, metadata=about("The course's id."))
    assignment = IdField(required=True, metadata=about("The assignment's id."))
    reviews = many(ReviewRowSchema, "For review.submitted: every row of one review or more.")
    author = text("For review.withdrawn, with `reviewer`: whose work was reviewed.")
    reviewer = text("For review.withdrawn, with `author`: who reviewed it.")
    review = text("For review.withdrawn, in place of those two: the review's id.")
    due_at = fields.DateTime(allow_none=True, metadata=about("When the assignment closes; null for never."))


class EventSchema(Schema):
    type = choice(EVENT_TYPES, "What happened.")
    type.required = True
    timestamp = moment("When it happened. Of two events about one thing, the later stands.")
    data = fields.Nested(EventDataSchema, required=True, metadata=about("Where, and what."))


class CollectionSummarySchema(AnswerSchema):
    NULLABLE: tuple[str, ...] = ("due_at", "next_report_at")

    course = text("The course's id.")
    assignment = text("The assignment's id.")
    closed = boolean("Whether it was closed, or is past `due_at`.")
    due_at = moment("When it closes by itself.")
    last_event_at = moment("When the last event arrived.")
    next_report_at = moment("When a report will next be made, if one is waiting.")
    url = text("The path of what has been collected.")


class CollectionSchema(CollectionSummarySchema):
    NULLABLE = (*CollectionSummarySchema.NULLABLE, "analysis", "refusal")
    OPTIONAL = ("reviews",)

    review_count = integer("The reviews that stand, of any role; each place in a ranking is one.")
    author_count = integer("The authors that they name.")
    reviewer_count = integer("The reviewers that they name.")
    rounds = texts("The rounds that they name.")
    options = fields.Dict(fields.String(), metadata=about("The options that events have set."))
    analysis = one(AnalysisSchema, "The last one made of them.")
    refusal = one(RefusalSchema, "Why the last try gave no analysis.")
    reviews = fields.List(
        fields.Dict(fields.String()),
        metadata=about("Their rows, as an export would hold them, if asked for."),
    )


class CollectionQuerySchema(Schema):
    reviews = fields.Boolean(load_default=False, metadata=about("Whether to list every row."))


class CollectionListSchema(AnswerSchema):
    collections = many(CollectionSummarySchema, "In the order of their first events.")
