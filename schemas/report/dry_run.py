"""The answer to a dry run: how each assignment of a file was understood, without fitting."""

from marshmallow import Schema

from schemas.report.account import AccountSchema
from schemas.report.described_fields import integer, many, one, text, texts
from schemas.report.document import FindingSchema, RubricEntrySchema, ScaleSchema
from schemas.report.questions import QuestionSchema


class ColumnRoleSchema(Schema):
    header = text("As the file has it.")
    name = text("What the columns option calls it: the header, or a position such as #3.")
    role = text("What it was read as: a key of the columns option, or null if it is not read.")
    values = texts("Its first few different cells, shortened.")


class UnderstoodSchema(Schema):
    course = text("The course's id.")
    assignment = text("The assignment's id.")
    round = text("The draft that would be analysed.")
    model = text("The model that would be fitted.")
    rubric = many(RubricEntrySchema, "The rubric that would be used.")
    instructor_scale = one(ScaleSchema, "The scale of the instructor's grades; null for the rubric's total.")
    input = one(AccountSchema, "The account that its report would carry.")
    findings = many(FindingSchema, "What reading noticed.")
    questions = many(QuestionSchema, "What does not stop the analysis, but must be settled for a gradebook.")


class RefusalSchema(Schema):
    course = text("The course's id.")
    assignment = text("The assignment's id.")
    code = text("A stable name for programs.")
    problem = text("Why it cannot be analysed.")
    fix = text("What to do.")
    file = text("The file at fault, where it is not plain.")
    sheet = text("The sheet at fault, in a workbook of several.")
    row = integer("The row at fault, if one is.")
    column = text("The column at fault, if one is.")
    question = one(QuestionSchema, "What must be settled first, if the refusal asks.")


class DryRunSchema(Schema):
    assignments = many(UnderstoodSchema, "The assignments that can be analysed.")
    refused = many(RefusalSchema, "Those that cannot.")
    question = one(QuestionSchema, "The first question that a refusal or an assignment asks, if any does.")
    columns = many(ColumnRoleSchema, "Each column of a table, form or matrix, in the file's order.")
