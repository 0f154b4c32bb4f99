"""Reading a request's body whole, or not at all."""

from flask import request

from service.web.problems import Problem


def read_body() -> bytes:
    body = request.get_data()
    if request.content_length is None:
        # Werkzeug cuts a chunked body at the limit in silence; only a further read raises its 413.
        request.stream.read(1)
    elif len(body) < request.content_length:
        raise Problem(
            400, "incomplete_body", "The body ended before its stated length.", fix="Send it again."
        )
    return body
