"""A question, as a dry run, a refusal or a report carries it."""

from marshmallow import Schema, fields

from schemas.report.described_fields import many, text, texts


class ChoiceSchema(Schema):
    label = text("The answer, in a teacher's words.")
    options = fields.Dict(
        fields.String(),
        metadata={"description": "The options that choose it, to lay over those already sent."},
    )


class QuestionSchema(Schema):
    code = text("A stable name for programs.")
    choices = many(ChoiceSchema, "The likely answers, the likeliest first.")
    option = text("The option that takes a typed answer, where no choice fits.")
    words = texts("The answers that the score_words option must give a value.")
    text = text("The question, in a teacher's words.")
