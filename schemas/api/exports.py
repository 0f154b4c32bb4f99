"""The bodies that carry an export. They describe it; the readers, which name rows, validate it."""

from marshmallow import Schema, fields

from schemas.api.common_fields import about
from schemas.api.described_fields import choice, number, text
from schemas.options import OptionsSchema


class ReviewRowSchema(Schema):
    author = fields.String(required=True, metadata=about("Whose work: a student or a team."))
    reviewer = text("Who judged it; empty where reviewers are hidden.")
    role = choice(
        ["peer", "self", "instructor", "calibration"], "By default peer, or self for one's own work."
    )
    criterion = text("Absent where there is only one.")
    score = number("The rating; null if assigned but not done.")
    rank = number("The place in the reviewer's ranking; 1 is best.")
    review = text("Groups the rows of one review where `reviewer` cannot.")
    round = text("The draft.")
    reference = number("On a calibration row, the staff's score.")
    helpfulness = number("The author's rating of this review.")
    course = text("The course's id.")
    assignment = text("The assignment's id.")


class ExportBodySchema(OptionsSchema):
    reviews = fields.List(
        fields.Nested(ReviewRowSchema), metadata=about("The table, one row per score or rank.")
    )
    file = fields.String(metadata=about("In place of `reviews`: any export, in base64."))


class UploadSchema(OptionsSchema):
    file = fields.String(required=True, metadata=about("Any export.") | {"format": "binary"})
