"""How an export was understood: the answer to a dry run, and part of every report."""

from marshmallow import Schema, fields

from schemas.report.described_fields import integer, many, one, text, texts


class CountsSchema(Schema):
    authors = integer("Students or teams, reviewed or not.")
    reviewers = integer("Identified student reviewers.")
    criteria = integer("Criteria that peers scored.")
    peer_reviews = integer("Peer reviews with at least one usable score.")
    anonymous_reviews = integer("Those of them whose reviewer is hidden.")
    self_reviews = integer("Self-ratings or self ranks.")
    rankings = integer("Students' rankings.")
    calibration_ratings = integer("Ratings of sample texts.")
    instructor_grades = integer("Authors with an instructor's grade.")
    instructor_rankings = integer("Instructors' rankings.")


class SetAsideSchema(Schema):
    code = text("The code of the finding that says whom it concerns.")
    reason = text("Why.")
    count = integer("How many scores or ranks.")
    rows = fields.List(fields.Integer(), metadata={"description": "Their rows in the file: the first 200."})


class AccountSchema(Schema):
    format = text("The reader that was used.")
    columns = fields.Dict(
        fields.String(), texts(""), metadata={"description": "The file's headers, by what they were read as."}
    )
    ignored_columns = texts("The file's headers that were not read.")
    counts = one(CountsSchema, "What was read.")
    set_aside = many(SetAsideSchema, "What was left out.")
