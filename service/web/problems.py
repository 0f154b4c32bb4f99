"""Every error leaves as an RFC 9457 problem document."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from http import HTTPStatus
from typing import Any

from flask import Flask, Response, g, jsonify, request
from marshmallow import ValidationError
from sqlalchemy.exc import OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError
from werkzeug.exceptions import HTTPException

from schemas.errors import InputError, LimitError
from worker.store.errors import ConflictError, NotFoundError

PROBLEM_TYPE = "application/problem+json"
MAX_ERRORS_LISTED = 20
INPUT_STATUSES = {NotFoundError: 404, ConflictError: 409, LimitError: 413}

log = logging.getLogger(__name__)


class Problem(Exception):  # noqa: N818 (the RFC's word)
    """A refusal. `members` are further fields of the document."""

    def __init__(
        self,
        status: int,
        code: str,
        detail: str,
        *,
        fix: str,
        headers: Mapping[str, str] | None = None,
        **members: Any,
    ) -> None:
        super().__init__(detail)
        self.status = status
        self.code = code
        self.detail = detail
        self.fix = fix
        self.headers = dict(headers or {})
        self.members = members

    def response(self) -> Response:
        response = jsonify(
            type="about:blank",
            title=HTTPStatus(self.status).phrase,
            status=self.status,
            code=self.code,
            detail=self.detail,
            fix=self.fix,
            **self.members,
            request_id=g.request_id,
        )
        response.status_code = self.status
        response.mimetype = PROBLEM_TYPE
        response.headers.update(self.headers)
        return response


def input_problem(error: InputError) -> Problem:
    status = next((status for kind, status in INPUT_STATUSES.items() if isinstance(error, kind)), 422)
    members: dict[str, Any] = {"row": error.row, "column": error.column}
    if error.question:
        members |= {"question": asdict(error.question), "columns": list(map(asdict, error.columns))}
    return Problem(status, error.code, str(error), fix=error.fix, **members)


def validation_problem(error: ValidationError) -> Problem:
    errors = [{"field": field, "detail": detail} for field, detail in flattened(error.messages)]
    return Problem(
        422,
        "invalid_request",
        ": ".join(filter(None, errors[0].values())),
        fix="Correct the fields listed under `errors`; /docs describes each.",
        errors=errors[:MAX_ERRORS_LISTED],
    )


def flattened(messages: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    """Marshmallow's nested messages as (dotted field, sentence)."""
    if isinstance(messages, Mapping):
        for key, inner in messages.items():
            yield from flattened(inner, path if key == "_schema" else (*path, str(key)))
    elif isinstance(messages, list):
        for inner in messages:
            yield from flattened(inner, path)
    else:
        yield ".".join(path), str(messages)


def http_problem(error: HTTPException) -> Problem:
    status = HTTPStatus(error.code or 500)
    detail, fix = error.description or status.description, "See /docs for the calls and what they take."
    if status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
        detail = f"The request is larger than {request.max_content_length:,} bytes, or has too many parts."
        fix = "Send less at a time, such as one assignment per request."
    elif status == HTTPStatus.INTERNAL_SERVER_ERROR:
        detail, fix = "The service failed.", "Give the `request_id` to whoever runs it."
    headers = {name: value for name, value in error.get_headers() if name != "Content-Type"}
    code = "too_large" if status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE else status.name.lower()
    return Problem(status, code, detail, fix=fix, headers=headers)


def storage_problem(error: Exception) -> Problem:
    log.error("The database is unavailable", extra={"error": type(error).__name__})
    return Problem(
        503,
        "storage_unavailable",
        "The database cannot be reached or written just now.",
        fix="Send the request again shortly, with the same webhook id or Idempotency-Key.",
        headers={"Retry-After": "5"},
    )


def register_problems(app: Flask) -> None:
    app.register_error_handler(Problem, Problem.response)
    app.register_error_handler(InputError, lambda error: input_problem(error).response())
    app.register_error_handler(ValidationError, lambda error: validation_problem(error).response())
    app.register_error_handler(HTTPException, lambda error: http_problem(error).response())
    for unavailable in (OperationalError, PoolTimeoutError):
        app.register_error_handler(unavailable, lambda error: storage_problem(error).response())
