"""A question, as a dry run, a refusal or a report carries it."""

from typing import Annotated, Any, TypedDict

from schemas.report.typed_schemas import schema_of


class ChoiceJson(TypedDict):
    label: Annotated[str, "The answer, in a teacher's words."]
    options: Annotated[dict[str, Any], "The options that choose it, to lay over those already sent."]


class QuestionJson(TypedDict):
    code: Annotated[str, "A stable name for programs."]
    choices: Annotated[list[ChoiceJson], "The likely answers, the likeliest first."]
    option: Annotated[str | None, "The option that takes a typed answer, where no choice fits."]
    words: Annotated[list[str], "The answers that the score_words option must give a value."]
    text: Annotated[str, "The question, in a teacher's words."]


QuestionSchema = schema_of(QuestionJson)
