"""Reading a request's body whole, or not at all."""

from flask import request

from service.web.problems import Problem


def read_body() -> bytes:
    if (request.content_encoding or "identity").lower() != "identity":
        raise Problem(
            415, "compressed_body", "The body is compressed.", fix="Send it without a Content-Encoding."
        )
    body = request.get_data()
    if request.content_length is None:
        # Werkzeug cuts a chunked body at the limit in silence; only a further read raises its 413.
        request.stream.read(1)
    return body
