"""How a report or a course's overview is asked for."""

from marshmallow import Schema

from schemas.api.described_fields import choice
from schemas.options import OptionsSchema

_GRADES_FOR_AN_LMS = {"canvas": "text/csv", "moodle": "text/csv"}
COURSE_FORMATS = {"json": "application/json", "html": "text/html", "csv": "text/csv"} | _GRADES_FOR_AN_LMS
REPORT_FORMATS = COURSE_FORMATS | {"gradebook": "text/csv"}


class GradebookQuerySchema(Schema):
    """Either replaces, for this answer alone, what was given with the export."""

    out_of = OptionsSchema().fields["out_of"]
    weights = OptionsSchema().fields["weights"]


class ReportQuerySchema(GradebookQuerySchema):
    format = choice(
        REPORT_FORMATS,
        "JSON, the instructor's page, every number as CSV, the gradebook, or a file for an LMS to import.",
    )


class OverviewQuerySchema(GradebookQuerySchema):
    format = choice(
        COURSE_FORMATS, "JSON, the course's page, the term gradebook, or that for an LMS to import."
    )
