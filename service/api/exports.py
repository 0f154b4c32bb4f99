"""Taking exports in: by webhook, by key, and as a dry run."""

import json
from collections.abc import Mapping
from hashlib import sha256
from typing import Any

from flask import Response, g, jsonify, request
from marshmallow import ValidationError

from schemas.api.analyses import AcceptedSchema
from schemas.api.exports import ExportBodySchema, UploadSchema
from schemas.limits import MAX_ID_LENGTH
from schemas.options import OPTION_NAMES, OptionsSchema
from schemas.report.dry_run import DryRunSchema
from service.web.access import caller, requires_key, requires_signature
from service.web.blueprint import Blueprint
from service.web.bodies import read_body
from service.web.signatures import SIGNATURE_HEADERS
from service.web.uploads import Receipt, read_upload, submit_export

blueprint = Blueprint("exports", __name__, description="Send peer reviews to be analysed.")

_ANY_FILE = {"schema": {"type": "string", "format": "binary"}}
_WHOLE_BODY = {
    "application/json": {"schema": ExportBodySchema},
    "text/csv": _ANY_FILE,
    "application/octet-stream": _ANY_FILE,
}
_UPLOAD = {"required": True, "content": _WHOLE_BODY | {"multipart/form-data": {"schema": UploadSchema}}}
_QUERY_OPTIONS = [
    {"in": "query", "name": name, "schema": {"type": "string"}, "description": field.metadata["description"]}
    for name, field in OptionsSchema().fields.items()
]
_IDEMPOTENCY_KEY = {
    "in": "header",
    "name": "Idempotency-Key",
    "schema": {"type": "string", "maxLength": MAX_ID_LENGTH},
    "description": "Repeating the request with it gives the first answer again, and fits nothing.",
}
_SIGNATURE = [
    {"in": "header", "name": name, "required": True, "schema": {"type": "string"}}
    for name in SIGNATURE_HEADERS
]


@blueprint.post("/v1/webhooks/<opaque:tenant>")
@requires_signature
@blueprint.doc(parameters=_SIGNATURE, requestBody={"required": True, "content": _WHOLE_BODY})
@blueprint.response(202, AcceptedSchema)
def receive_webhook(tenant: str) -> Response:
    """Analyse a signed export.

    Options come from a JSON body or the tenant's saved defaults, since the signature covers nothing else.
    A repeated `webhook-id` gets the first answer again.
    """
    content = read_body()
    receipt = Receipt(f"webhook {g.message_id}", _fingerprint(content, {}))
    answer = submit_export(caller(), content, {}, source="webhook", receipt=receipt)
    ignored = [name for name in OPTION_NAMES if name in request.args]
    return _accepted(answer | {"ignored_options": ignored} if ignored else answer)


@blueprint.post("/v1/analyses")
@requires_key(checks_course=True)
@blueprint.doc(parameters=[_IDEMPOTENCY_KEY, *_QUERY_OPTIONS], requestBody=_UPLOAD)
@blueprint.response(202, AcceptedSchema)
def create_analyses() -> Response:
    """Analyse an export.

    The body is the export itself, a JSON object with `reviews` or a base64 `file`, or a form with a `file`.
    """
    key = request.headers.get("Idempotency-Key")
    if key and len(key) > MAX_ID_LENGTH:
        raise ValidationError({"Idempotency-Key": f"Must be at most {MAX_ID_LENGTH} characters."})
    content, options = _upload()
    # Keyed by course too, so that one course's key never replays the answer that another got.
    receipt = Receipt(json.dumps([caller().course, key]), _fingerprint(content, options)) if key else None
    return _accepted(submit_export(caller(), content, options, source="api", receipt=receipt))


@blueprint.post("/v1/checks")
@requires_key(checks_course=True)
@blueprint.doc(parameters=_QUERY_OPTIONS, requestBody=_UPLOAD)
@blueprint.response(200, DryRunSchema)
def check_export() -> dict[str, Any]:
    """Show how an export is understood, without storing or fitting it.

    It takes what `POST /v1/analyses` takes.
    """
    return read_upload(caller(), *_upload()).account()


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


def _fingerprint(content: bytes, options: Mapping[str, str | bytes]) -> str:
    return sha256(sha256(content).digest() + ascii(sorted(options.items())).encode()).hexdigest()


def _accepted(answer: dict[str, Any]) -> Response:
    response = jsonify(answer)
    response.status_code = 202
    if len(answer["analyses"]) == 1:
        response.location = answer["analyses"][0]["url"]
    return response
