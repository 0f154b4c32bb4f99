"""How an export was understood: the answer to a dry run, and part of every report."""

from marshmallow import Schema

from schemas.report.shorthand import (
    text,
)


class AccountSchema(Schema):
    format = text("The reader that was used.")
