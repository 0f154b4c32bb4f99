"""Reading a request's body whole, or not at all."""

import time
from contextlib import suppress
from socket import socket
from typing import BinaryIO

from flask import Flask, Response, request

from service.web.problems import Problem

STALL_SECONDS = 30
DRAIN_SECONDS = 5


def read_body() -> bytes:
    if (request.content_encoding or "identity").lower() != "identity":
        raise Problem(
            415, "compressed_body", "The body is compressed.", fix="Send it without a Content-Encoding."
        )
    body = request.get_data()
    if request.content_length is None:
        # Werkzeug cuts a chunked body at the limit in silence; only a further read raises its 413.
        request.stream.read(1)
    elif len(body) < request.content_length:
        raise Problem(
            400, "incomplete_body", "The body ended before its stated length.", fix="Send it again."
        )
    return body


def register_body_timeouts(app: Flask) -> None:
    app.before_request(_limit_stalls)
    app.after_request(_release_connection)


def _limit_stalls() -> None:
    """Gunicorn would let an upload that has stopped hold its thread for ever."""
    if connection := request.environ.get("gunicorn.socket"):
        connection.settimeout(STALL_SECONDS)


def _release_connection(response: Response) -> Response:
    if connection := request.environ.get("gunicorn.socket"):
        connection.settimeout(None)  # or it would also bound the download of a large report
        if response.status_code >= 400:
            body = request.environ["wsgi.input"]
            response.call_on_close(lambda: _drain(connection, body))
    return response


def _drain(connection: socket, body: BinaryIO) -> None:
    """After a refusal has gone out. Many clients read only once they have sent everything, and would
    otherwise see a broken connection in place of the 413 or the 429."""
    deadline = time.monotonic() + DRAIN_SECONDS
    connection.settimeout(DRAIN_SECONDS)
    with suppress(OSError):
        while body.read(1 << 16) and time.monotonic() < deadline:
            pass
