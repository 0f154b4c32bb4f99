"""One log line and one measurement per request. Both name the route's pattern and never its path,
which can hold a student's id or a link's token."""

import logging
import re
import secrets
import time
from contextlib import ExitStack, suppress

from flask import Flask, Response, g, request

from service.web.metrics import REQUEST_SECONDS
from worker.process.logs import logging_ids

log = logging.getLogger(__name__)

_URL_ARGUMENT = re.compile(r"<(?:\w+:)?(\w+)>")
_REQUEST_ID = re.compile(r"[A-Za-z0-9_-]{8,64}")


def register_request_log(app: Flask) -> None:
    app.before_request(_begin)
    app.after_request(_record)
    app.teardown_request(_end)


def _begin() -> None:
    given = request.headers.get("X-Request-Id", "")
    g.request_id = given if _REQUEST_ID.fullmatch(given) else f"req_{secrets.token_hex(12)}"
    g.began_at = time.perf_counter()
    g.log_scope = ExitStack()
    g.log_scope.enter_context(logging_ids(request_id=g.request_id))


def _record(response: Response) -> Response:
    seconds = time.perf_counter() - g.began_at
    # A stranger chooses the method of an unmatched request, and labels must stay few.
    method, route = (
        (request.method, _URL_ARGUMENT.sub(r"{\1}", request.url_rule.rule))
        if request.url_rule
        else ("other", "unmatched")
    )
    with suppress(OSError):  # metrics are kept in a file, and a full disk must not turn an answer into a 500
        REQUEST_SECONDS.labels(method, route, response.status_code).observe(seconds)
    log.info(
        "Request answered",
        extra={
            "method": method,
            "route": route,
            "status": response.status_code,
            "milliseconds": round(1000 * seconds, 1),
            "tenant_id": g.caller.tenant.id if "caller" in g else None,
        },
    )
    response.headers["X-Request-Id"] = g.request_id
    return response


def _end(error: BaseException | None) -> None:
    if "log_scope" in g:
        g.log_scope.close()
