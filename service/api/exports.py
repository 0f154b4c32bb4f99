"""Taking exports in: by webhook, by key, and as a dry run."""

from typing import Any

from flask import Response, g, request
from marshmallow import ValidationError

from schemas.api.analyses import AcceptedSchema
from schemas.api.events import EventSchema
from schemas.api.exports import ExportBodySchema, UploadSchema
from schemas.options import OPTION_NAMES, OptionsSchema
from schemas.report.dry_run import DryRunSchema
from service.api.accepting import IDEMPOTENCY_KEY, accepted, fingerprint, idempotency_key
from service.api.events import take_event
from service.api.examples import EVENT_EXAMPLES, EXPORT_EXAMPLES
from service.api.openapi import SIGNATURE
from service.web.access import caller, requires_key, requires_signature
from service.web.blueprint import Blueprint
from service.web.bodies import read_body
from service.web.event_requests import carries_event
from service.web.uploads import check_upload, submit_export
from worker.store.receipts import RequestKey

blueprint = Blueprint("exports", __name__, description="Send peer reviews to be analysed.")

_ANY_FILE = {"schema": {"type": "string", "format": "binary"}}
_WHOLE_BODY = {
    "application/json": {"schema": ExportBodySchema, "examples": EXPORT_EXAMPLES},
    "text/csv": _ANY_FILE,
    "application/octet-stream": _ANY_FILE,
}
_UPLOAD = {"required": True, "content": _WHOLE_BODY | {"multipart/form-data": {"schema": UploadSchema}}}
_QUERY_OPTIONS = [
    {"in": "query", "name": name, "schema": {"type": "string"}, "description": field.metadata["description"]}
    for name, field in OptionsSchema().fields.items()
]
_SIGNED_JSON = {
    "schema": {"anyOf": [ExportBodySchema, EventSchema]},
    "examples": EXPORT_EXAMPLES | EVENT_EXAMPLES,
}
_SIGNED = {"required": True, "content": _WHOLE_BODY | {"application/json": _SIGNED_JSON}}


@blueprint.post("/v1/webhooks/<opaque:tenant>")
@requires_signature
@blueprint.doc(parameters=SIGNATURE, requestBody=_SIGNED)
@blueprint.response(202, AcceptedSchema)
def receive_webhook(tenant: str) -> Response:
    """Analyse a signed export, or collect a signed event as `POST /v1/events` does.

    Options come from a JSON body or the tenant's saved defaults, since the signature covers nothing else.
    A repeated `webhook-id` gets the first answer again.
    """
    content = read_body()
    request_key = RequestKey(f"webhook {g.message_id}", fingerprint(content, {}))
    if carries_event():
        answer = take_event(content, request_key)
    else:
        answer = submit_export(caller(), content, {}, source="webhook", request_key=request_key)
    ignored = [name for name in OPTION_NAMES if name in request.args]
    return accepted(answer | {"ignored_options": ignored} if ignored else answer)


@blueprint.post("/v1/analyses")
@requires_key(checks_course=True)
@blueprint.doc(parameters=[IDEMPOTENCY_KEY, *_QUERY_OPTIONS], requestBody=_UPLOAD)
@blueprint.response(202, AcceptedSchema)
def create_analyses() -> Response:
    """Analyse an export.

    The body is the export itself, a JSON object with `reviews` or a base64 `file`, or a form with a `file`.
    """
    content, options = _upload()
    request_key = idempotency_key(content, options)
    return accepted(submit_export(caller(), content, options, source="api", request_key=request_key))


@blueprint.post("/v1/checks")
@requires_key(checks_course=True)
@blueprint.doc(parameters=_QUERY_OPTIONS, requestBody=_UPLOAD)
@blueprint.response(200, DryRunSchema)
def check_export() -> dict[str, Any]:
    """Show how an export is understood, without storing or fitting it.

    It takes what `POST /v1/analyses` takes. A file that leaves a `question` open gets 200 with it.
    """
    return check_upload(caller(), *_upload())


def _upload() -> tuple[bytes, dict[str, str | bytes]]:
    """The export and its options. Any body but a multipart one is the export, whatever its label."""
    given: list[tuple[str, str | bytes]] = list(request.args.items(multi=True))
    if request.mimetype != "multipart/form-data":
        return read_body(), _each_once(given)
    given += request.form.items(multi=True)
    # A browser sends a file input left empty as a part with no file name.
    given += [(name, part.read()) for name, part in request.files.items(multi=True) if part.filename]
    options = _each_once(given)
    content = options.pop("file", None)
    if content is None:
        raise ValidationError({"file": "Attach the export as the form field named `file`."})
    return content.encode() if isinstance(content, str) else content, options


def _each_once(given: list[tuple[str, str | bytes]]) -> dict[str, str | bytes]:
    values: dict[str, str | bytes] = {}
    for name, value in given:
        if values.setdefault(name, value) != value:
            raise ValidationError({name: "Given twice, with different values."})
    return values
