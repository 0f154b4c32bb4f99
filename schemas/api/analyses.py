"""An analysis: one job, and how it ended."""

from marshmallow import fields

from schemas.api.common_fields import (
    AnswerSchema,
    PageQuerySchema,
    PageSchema,
    about,
    bounded,
    id_filter,
    moment,
)
from schemas.api.described_fields import boolean, choice, integer, many, number, one, text
from schemas.report.dry_run import RefusalSchema

STATUSES = ("queued", "running", "succeeded", "failed")


class ProgressSchema(AnswerSchema):
    stage = text("What is happening now.")
    seconds = number("How long it has waited, if queued, or has run.")


class FailureSchema(AnswerSchema):
    code = text("A stable name for programs, such as `cancelled`.")
    message = text("The cause.")


class AnalysisSchema(AnswerSchema):
    NULLABLE = (
        "course",
        "assignment",
        "round",
        "progress",
        "error",
        "converged",
        "held",
        "started_at",
        "finished_at",
    )

    id = text("The analysis's id.")
    course = text("The course's id; null if the export named none.")
    assignment = text("The assignment's id; null if the export named none.")
    round = text("The draft; null if the export named none.")
    status = choice(STATUSES, "`succeeded` and `failed` are final.")
    progress = one(ProgressSchema, "While it is queued or running.")
    error = one(FailureSchema, "Why it failed.")
    model = text("The model to fit.")
    source = text("What started it: api, webhook, events, correction, lms, lti or workspace.")
    student_count = integer("The authors in the export.")
    review_count = integer("Its peer reviews, or places in rankings.")
    converged = boolean("Whether the report's draws can be trusted.")
    current = boolean("Whether this is the assignment's current report.")
    held = text("Why it does not become current: smaller_class, not_converged, superseded or dismissed.")
    attempts = integer("How often a worker has started it.")
    created_at = moment("When it was accepted.")
    started_at = moment("When its latest attempt began.")
    finished_at = moment("When it ended.")
    url = text("The path of this status.")
    report_url = text("The path of the report, which answers once it has succeeded.")


class AnalysisQuerySchema(PageQuerySchema):
    course = id_filter("Only this course's.")
    assignment = id_filter("Only this assignment's.")
    status = choice(STATUSES, "Only those in this state.")
    cursor = bounded(1, 2**31 - 1, "Where the page starts, as `next` gives it.")


class AnalysisPageSchema(PageSchema):
    analyses = many(AnalysisSchema, "Newest first.")


class AcceptedSchema(AnswerSchema):
    OPTIONAL = ("ignored_options", "collection_url")

    analyses = many(AnalysisSchema, "One for each assignment in the export.")
    refused = many(RefusalSchema, "Assignments of the export that cannot be analysed.")
    collection_url = text("For an event: the path of what its assignment has collected.")
    ignored_options = fields.List(
        fields.String(), metadata=about("Options in a webhook's query string, which no signature covers.")
    )
