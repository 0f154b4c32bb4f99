"""The RFC 9457 problem document: the body of every error."""

from schemas.api.common_fields import AnswerSchema
from schemas.api.described_fields import integer, many, one, text
from schemas.report.dry_run import ColumnRoleSchema
from schemas.report.questions import QuestionSchema


class FieldErrorSchema(AnswerSchema):
    field = text("The field at fault, with dots between its levels.")
    detail = text("What is wrong with it.")


class ProblemSchema(AnswerSchema):
    NULLABLE = ("row", "column")
    OPTIONAL = ("row", "column", "question", "columns", "errors")

    type = text("Always `about:blank`; `code` tells problems apart.")
    title = text("The name of the HTTP status.")
    status = integer("The HTTP status.")
    code = text("A stable name for programs.")
    detail = text("What went wrong.")
    fix = text("What to do about it.")
    row = integer("The export's row at fault.")
    column = text("The export's column at fault.")
    question = one(QuestionSchema, "What must be settled first, if the refusal asks.")
    columns = many(ColumnRoleSchema, "With a question: how far each column of the file was understood.")
    errors = many(FieldErrorSchema, "For a request that fails validation, the first faults.")
    request_id = text("Finds the request in the service's log.")
