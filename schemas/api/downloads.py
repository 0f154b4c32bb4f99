"""How a gradebook is asked for at its own path."""

from marshmallow import fields, validate

from schemas.api.common_fields import about
from schemas.api.reports import GradebookQuerySchema


class DownloadQuerySchema(GradebookQuerySchema):
    format = fields.String(
        load_default="gradebook",
        validate=validate.OneOf(["gradebook", "canvas", "moodle"]),
        metadata=about("Peerlens's own columns, or a file that Canvas or Moodle imports as it is."),
    )
