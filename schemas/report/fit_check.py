"""Report fields on whether the rating model describes the class."""

from marshmallow import Schema

from schemas.report.described_fields import boolean, many, number, text
from schemas.report.estimate import EstimateField


class ShareSchema(Schema):
    label = text("The score, or the gap in points.")
    observed = number("Its share in this class.")
    expected = EstimateField("Its share in classes simulated from the fit.")


class FitCheckSchema(Schema):
    describes_class = boolean("Whether this class looks like those simulated from the fit.")
    scores = many(ShareSchema, "The peers' scores, from the bottom of the scale to the top.")
    disagreement = many(ShareSchema, "The gaps between two totals for the same work, smallest first.")
