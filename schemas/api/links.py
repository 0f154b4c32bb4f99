"""Expiring links to one page."""

from marshmallow import Schema

from schemas.api.common_fields import DAY_SECONDS, AnswerSchema, LimitingId, about, bounded, moment
from schemas.api.described_fields import many, text


class LinkRequestSchema(Schema):
    student = LimitingId(metadata=about("Whose own page to open. Left out, it opens the instructor's page."))
    expires_in_seconds = bounded(1, 90 * DAY_SECONDS, "How long it works.", load_default=7 * DAY_SECONDS)


class ListedLinkSchema(AnswerSchema):
    NULLABLE = ("student",)

    id = text("The link's id, for revoking it.")
    student = text("Whose page it opens; null for the instructor's.")
    expires_at = moment("When it stops working.")


class LinkSchema(ListedLinkSchema):
    url = text("Opens the page with no other credential. It cannot be shown again.")


class LinkListSchema(AnswerSchema):
    links = many(ListedLinkSchema, "The links that work now, oldest first.")
