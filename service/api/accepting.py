"""What the calls that take exports and events share: repeats, and the 202 answer."""

import json
from collections.abc import Mapping
from hashlib import sha256
from typing import Any

from flask import Response, jsonify, request
from marshmallow import ValidationError

from schemas.limits import MAX_ID_LENGTH
from service.web.access import caller
from worker.store.receipts import RequestKey

IDEMPOTENCY_KEY = {
    "in": "header",
    "name": "Idempotency-Key",
    "schema": {"type": "string", "maxLength": MAX_ID_LENGTH},
    "description": "Repeating the request with it gives the first answer again, and fits nothing.",
}


def idempotency_key(content: bytes, options: Mapping[str, str | bytes]) -> RequestKey | None:
    key = request.headers.get("Idempotency-Key")
    if key and len(key) > MAX_ID_LENGTH:
        raise ValidationError({"Idempotency-Key": f"Must be at most {MAX_ID_LENGTH} characters."})
    # Keyed by course too, so that one course's key never replays the answer that another got.
    return RequestKey(json.dumps([caller().course, key]), fingerprint(content, options)) if key else None


def fingerprint(content: bytes, options: Mapping[str, str | bytes]) -> str:
    return sha256(sha256(content).digest() + ascii(sorted(options.items())).encode()).hexdigest()


def accepted(answer: dict[str, Any]) -> Response:
    response = jsonify(answer)
    response.status_code = 202
    if len(answer["analyses"]) == 1:
        response.location = answer["analyses"][0]["url"]
    return response
