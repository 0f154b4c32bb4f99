"""Whether the service can work."""

from schemas.api.common_fields import AnswerSchema
from schemas.api.described_fields import boolean, choice


class HealthSchema(AnswerSchema):
    status = choice(["ok", "unavailable"], "The verdict, which the HTTP status repeats.")


class ReadinessSchema(HealthSchema):
    database = boolean("Whether the database answers.")
    broker = boolean("Whether the broker answers.")
    workers = boolean("Whether every queue has a live worker.")
