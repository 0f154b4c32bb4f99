"""The log of callbacks."""

from marshmallow import fields

from schemas.api.common_fields import AnswerSchema, PageQuerySchema, PageSchema, about, id_filter, moment
from schemas.report.described_fields import choice, integer, many, text

STATUSES = ("pending", "delivered", "abandoned")


class CallbackSchema(AnswerSchema):
    NULLABLE = ("response_status", "error", "attempted_at", "due_at")

    id = text("The `webhook-id` of every attempt.")
    analysis_id = text("The analysis that it announces.")
    event = choice(["report.ready", "report.failed"], "What it announces.")
    status = choice(STATUSES, "`abandoned` follows the last retry, or a 410 answer.")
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
