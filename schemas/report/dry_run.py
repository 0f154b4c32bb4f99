"""The answer to a dry run: how each assignment of a file was understood, without fitting."""

from typing import Annotated, TypedDict

from schemas.report.account import AccountJson
from schemas.report.document import FindingJson, RubricEntryJson, ScaleJson
from schemas.report.questions import QuestionJson
from schemas.report.typed_schemas import schema_of


class ColumnRoleJson(TypedDict):
    header: Annotated[str, "As the file has it."]
    name: Annotated[str, "What the columns option calls it: the header, or a position such as #3."]
    role: Annotated[
        str | None, "What it was read as: a key of the columns option, or null if it is not read."
    ]
    values: Annotated[list[str], "Its first few different cells, shortened."]


class UnderstoodJson(TypedDict):
    course: Annotated[str | None, "The course's id."]
    assignment: Annotated[str | None, "The assignment's id."]
    round: Annotated[str | None, "The draft that would be analysed."]
    model: Annotated[str, "The model that would be fitted."]
    rubric: Annotated[list[RubricEntryJson], "The rubric that would be used."]
    instructor_scale: Annotated[
        ScaleJson | None, "The scale of the instructor's grades; null for the rubric's total."
    ]
    input: Annotated[AccountJson, "The account that its report would carry."]
    findings: Annotated[list[FindingJson], "What reading noticed."]
    questions: Annotated[
        list[QuestionJson], "What does not stop the analysis, but must be settled for a gradebook."
    ]


class RefusalJson(TypedDict):
    course: Annotated[str | None, "The course's id."]
    assignment: Annotated[str | None, "The assignment's id."]
    code: Annotated[str, "A stable name for programs."]
    problem: Annotated[str, "Why it cannot be analysed."]
    fix: Annotated[str | None, "What to do."]
    file: Annotated[str | None, "The file at fault, where it is not plain."]
    sheet: Annotated[str | None, "The sheet at fault, in a workbook of several."]
    row: Annotated[int | None, "The row at fault, if one is."]
    column: Annotated[str | None, "The column at fault, if one is."]
    question: Annotated[QuestionJson | None, "What must be settled first, if the refusal asks."]


class DryRunJson(TypedDict):
    assignments: Annotated[list[UnderstoodJson], "The assignments that can be analysed."]
    refused: Annotated[list[RefusalJson], "Those that cannot."]
    question: Annotated[
        QuestionJson | None, "The first question that a refusal or an assignment asks, if any does."
    ]
    columns: Annotated[list[ColumnRoleJson], "Each column of a table, form or matrix, in the file's order."]


ColumnRoleSchema = schema_of(ColumnRoleJson)
RefusalSchema = schema_of(RefusalJson)
DryRunSchema = schema_of(DryRunJson)
