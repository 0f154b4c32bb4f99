"""Connections to an LMS, watched courses, and Canvas's Live Events."""

from typing import Any

from marshmallow import EXCLUDE, Schema, ValidationError, fields, validate

from schemas.api.described_fields import choice, many, text
from schemas.errors import InputError
from schemas.option_fields import IdField
from schemas.options import load_options

SYSTEMS = ("canvas", "moodle")
# The other options describe a file, and an LMS states its own roster.
PULL_OPTIONS = ("model", "seed", "scale", "rubric", "instructor_scale", "out_of", "weights")
TOKEN_PATTERN = r"[!-~]{1,4096}\Z"

# Canvas's global id is its shard times this, plus the local id that the REST API uses.
_IDS_PER_SHARD = 10**13
_NUMERIC_ID = r"[1-9][0-9]{0,18}\Z"


def about(description: str) -> dict[str, Any]:
    return {"metadata": {"description": description}}


def _token(**options: Any) -> fields.String:
    return fields.String(
        load_only=True,
        validate=validate.Regexp(TOKEN_PATTERN, error="Must be the token alone, with no spaces."),
        **about("A teacher's API token. It is stored encrypted and never shown again."),
        **options,
    )


class ConnectionChangeSchema(Schema):
    token = _token()
    root_account_uuid = IdField(allow_none=True, **about("Canvas: the account whose Live Events to accept."))


class ConnectionSchema(ConnectionChangeSchema):
    id = fields.String(dump_only=True)
    system = fields.String(required=True, validate=validate.OneOf(SYSTEMS))
    site = fields.String(required=True, validate=validate.Length(max=2000), **about("The site's address."))
    token = _token(required=True)
    events_url = fields.String(dump_only=True, allow_none=True, **about("Where Canvas should send events."))
    created_at = fields.DateTime(dump_only=True)


class ConnectionListSchema(Schema):
    connections = many(ConnectionSchema, "Oldest first.")


class PulledAssignmentSchema(Schema):
    id = text("The assignment's id, in the LMS and in Peerlens.")
    name = text("Its name in the LMS.")
    status = choice(
        ["pulled", "unusable", "failed", "gone"],
        "unusable: its reviews cannot be analysed; failed: it could not be read; gone: it is not listed.",
    )
    error_code = text("A stable name for the cause.")
    error = text("The cause, and what to do.")


def _check_pull_options(options: dict[str, Any]) -> None:
    if options.keys() - PULL_OPTIONS:
        raise ValidationError(f"A watch takes only {', '.join(PULL_OPTIONS)}.")
    try:
        load_options(options)
    except InputError as error:
        raise ValidationError(str(error)) from error


class WatchSchema(Schema):
    id = fields.String(dump_only=True)
    connection_id = fields.String(required=True)
    lms_course = IdField(
        required=True,
        validate=validate.Regexp(_NUMERIC_ID, error="Must be the number in the course's address."),
        **about("The course's number in the LMS."),
    )
    course = IdField(allow_none=True, **about("Its id in Peerlens; the same number by default."))
    options = fields.Dict(validate=_check_pull_options, **about(f"Any of {', '.join(PULL_OPTIONS)}."))
    pulled_at = fields.DateTime(dump_only=True, allow_none=True, **about("When the last pull ended."))
    due_at = fields.DateTime(dump_only=True, **about("When the next pull is due."))
    error_code = fields.String(dump_only=True, allow_none=True, **about("A stable name for `error`."))
    error = fields.String(dump_only=True, allow_none=True, **about("Why the last pull failed."))
    assignments = fields.List(fields.Nested(PulledAssignmentSchema), dump_only=True)


class WatchListSchema(Schema):
    watches = many(WatchSchema, "Oldest first.")


class PullSchema(Schema):
    refit = fields.Boolean(**about("Analyse every assignment again, even if its reviews are unchanged."))


class _LocalId(fields.String):
    def _deserialize(self, value: Any, attr: Any, data: Any, **kwargs: Any) -> Any:
        return str(int(validate.Regexp(_NUMERIC_ID)(str(value))) % _IDS_PER_SHARD)


class EventMetadataSchema(Schema):
    class Meta:
        unknown = EXCLUDE

    event_name = fields.String(required=True)
    root_account_uuid = fields.String(required=True)
    context_type = fields.String(load_default=None)
    context_id = _LocalId(load_default=None)
