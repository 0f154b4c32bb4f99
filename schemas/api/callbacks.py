"""Callbacks, and their log."""

from marshmallow import fields

from schemas.api.analyses import FailureSchema
from schemas.api.common_fields import AnswerSchema, PageQuerySchema, PageSchema, about, id_filter, moment
from schemas.api.described_fields import boolean, choice, integer, many, one, text

STATUSES = ("pending", "delivered", "abandoned")


class EndedSchema(AnswerSchema):
    NULLABLE: tuple[str, ...] = ("course", "assignment", "round")
    OPTIONAL = ("round",)

    id = text("The analysis's id.")
    tenant = text("The tenant's id.")
    course = text("The course's id; null if the export named none.")
    assignment = text("The assignment's id; null if the export named none.")
    round = text("The draft; null if the export named none.")
    url = text("The address of its status.")


class ReadyAnalysisSchema(EndedSchema):
    NULLABLE = (*EndedSchema.NULLABLE, "held")

    status = choice(["succeeded"], "How it ended.")
    report_url = text("The address of its report.")
    converged = boolean("Whether the report's draws can be trusted.")
    current = boolean("Whether this is the assignment's current report.")
    held = text("Why it did not become current.")


class FailedAnalysisSchema(EndedSchema):
    status = choice(["failed"], "How it ended.")
    error = one(FailureSchema, "Why it failed.")


class ReportReadySchema(AnswerSchema):
    """An analysis has succeeded."""

    type = choice(["report.ready"], "What happened.")
    timestamp = moment("When it happened.")
    data = one(ReadyAnalysisSchema, "The analysis.")


class ReportFailedSchema(AnswerSchema):
    """An analysis has failed."""

    type = choice(["report.failed"], "What happened.")
    timestamp = moment("When it happened.")
    data = one(FailedAnalysisSchema, "The analysis.")


NOTICES = {"report.ready": ReportReadySchema, "report.failed": ReportFailedSchema}


class CallbackSchema(AnswerSchema):
    NULLABLE = ("response_status", "error", "attempted_at", "due_at")

    id = text("The `webhook-id` of every attempt.")
    analysis_id = text("The analysis that it announces.")
    event = choice(NOTICES, "What it announces.")
    status = choice(STATUSES, "`abandoned` follows the last retry, a 410 answer, or a disabled address.")
    attempts = integer("Attempts since it was made or replayed.")
    response_status = integer("The receiver's last HTTP status.")
    error = text("Why the last attempt failed.")
    created_at = moment("When it was made.")
    attempted_at = moment("When the last attempt began.")
    due_at = moment("When the next attempt is due.")
    payload = fields.Dict(metadata=about("The body that is sent."))


class CallbackQuerySchema(PageQuerySchema):
    analysis_id = id_filter("Only this analysis's.")
    status = choice(STATUSES, "Only those in this state.")
    cursor = id_filter("Where the page starts, as `next` gives it.")


class CallbackPageSchema(PageSchema):
    callbacks = many(CallbackSchema, "Newest first.")
