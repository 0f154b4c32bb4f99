"""Canvas's Live Events. They carry no scores, so one only brings the next pull forward."""

from typing import Any

import jwt
from flask import request
from marshmallow import ValidationError

from schemas.api.lms import EventMetadataSchema
from service.lms.key_sets import KeySetError, verified_claims
from service.web.access import open_route
from service.web.blueprint import Blueprint
from service.web.bodies import read_body
from service.web.context import settings, store
from service.web.problems import Problem
from worker.store.columns import now
from worker.store.lms import Connection, is_watched, note_event

MAX_EVENT_BYTES = 1 << 20
REVIEW_EVENTS = ("rubric_assessed", "assignment_updated")

blueprint = Blueprint("Canvas Live Events", __name__)


@blueprint.post("/v1/lms/connections/<opaque:connection_id>/events")
@open_route
@blueprint.response(204)
def receive_live_event(connection_id: str) -> None:
    """Take a signed Live Event. The body is the JWT that Canvas sends."""
    with store().reading() as session:
        connection = session.get(Connection, connection_id)
    if connection is None or connection.system != "canvas" or not connection.root_account_uuid:
        raise _unverified()
    event = _verified_metadata()
    # Every Canvas customer's events are signed with the same keys.
    if event["root_account_uuid"] != connection.root_account_uuid:
        raise _unverified()
    if event["event_name"] not in REVIEW_EVENTS or event["context_type"] != "Course":
        return
    with store().reading() as session:  # an account sends events for all its courses
        if not is_watched(session, connection.id, event["context_id"]):
            return
    with store().writing() as session:
        note_event(session, connection.id, event["context_id"], now())


def _verified_metadata() -> dict[str, Any]:
    request.max_content_length = MAX_EVENT_BYTES
    token = read_body().decode(errors="replace").strip().strip('"')
    keys_url = settings().canvas_event_keys_url
    try:
        claims = verified_claims(
            settings(), token, keys_url, named_by_operator=True, options={"verify_aud": False}
        )
        metadata: dict[str, Any] = EventMetadataSchema().load(claims.get("metadata", {}))
    except (jwt.PyJWTError, ValidationError) as error:
        raise _unverified() from error
    except KeySetError as error:
        detail = f"Canvas's public keys could not be fetched. {error}"
        raise Problem(503, "keys_unavailable", detail, fix="Send the event again shortly.") from error
    return metadata


def _unverified() -> Problem:
    return Problem(
        401,
        "unauthorized",
        "This is not a signed event of the connection's Canvas account.",
        fix="Turn on Sign Payload in Canvas, and give the connection its `root_account_uuid`.",
        headers={"WWW-Authenticate": "Signature"},
    )
