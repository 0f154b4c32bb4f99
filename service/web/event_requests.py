"""Telling a request that carries an event from one that carries an export."""

from flask import g, request

from schemas.events import is_event
from service.web.bodies import read_body


def carries_event() -> bool:
    """A webhook's body is looked at only once its signature has been checked."""
    if "message_id" in g and "is_event" not in g:
        g.is_event = is_event(read_body())
    return request.endpoint == "events.receive_event" or g.get("is_event", False)
