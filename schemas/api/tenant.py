"""A tenant's keys, secret and settings."""

from marshmallow import Schema, fields

from schemas.api.common_fields import DAY_SECONDS, AnswerSchema, LimitingId, about, bounded, moment
from schemas.api.described_fields import boolean, integer, many, one, text
from schemas.option_fields import IdField
from schemas.options import OptionsSchema


class KeyRequestSchema(Schema):
    label = IdField(metadata=about("A note on who holds it."))
    read_only = fields.Boolean(load_default=False, metadata=about("Whether it can only read."))
    course = LimitingId(metadata=about("The only course it may touch. Left out, it may touch all."))


class KeySchema(AnswerSchema):
    NULLABLE = ("label", "course", "expires_at")

    id = text("The key's id, which is no secret.")
    label = text("A note on who holds it.")
    read_only = boolean("Whether it can only read.")
    course = text("The only course it may touch; null for all.")
    created_at = moment("When it was issued.")
    expires_at = moment("When it stops working, once it has been rotated.")


class IssuedKeySchema(KeySchema):
    api_key = text("The key itself. It cannot be shown again.")


class KeyListSchema(AnswerSchema):
    keys = many(KeySchema, "The keys that work now.")


class RotationSchema(Schema):
    grace_seconds = bounded(0, 30 * DAY_SECONDS, "How long the old one goes on working.", load_default=0)


class WebhookSecretSchema(AnswerSchema):
    webhook_secret = text("The new secret. It cannot be shown again.")


class TenantSchema(AnswerSchema):
    NULLABLE = ("retention_days", "callback_disabled_at")

    tenant = text("The tenant's id, as in the webhook's URL.")
    name = text("Its name for people.")
    has_callback_url = boolean("Whether the operator has registered an address for callbacks.")
    callback_disabled_at = moment("When that address answered 410, if it is still disabled.")
    retention_days = integer("How long it keeps analyses, unless the service's own period is shorter.")
    defaults = one(OptionsSchema, "The options of every export that does not give its own.")
    created_at = moment("When it was made.")


class RetentionSchema(Schema):
    days = bounded(
        1,
        36_500,
        "How long to keep analyses; null for as long as the service does.",
        required=True,
        allow_none=True,
        strict=True,
    )


class TenantErasureSchema(Schema):
    confirm = fields.String(required=True, metadata=about("The tenant's id, as this cannot be undone."))
