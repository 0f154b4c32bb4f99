"""JSON from outside, parsed only once it is known to be within the limits."""

import json
from typing import Any

import numpy as np

from schemas import limits
from schemas.errors import InputError

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))


def parse_json(text: str) -> Any:
    limits.enforce(text.count("{") + text.count("["), limits.MAX_RATINGS, "JSON objects and lists")
    limits.enforce(text.count(","), limits.MAX_CELLS, "JSON values")
    limits.enforce(_depth(text), limits.MAX_NESTING, "levels of nesting", "Send a flat list of reviews.")
    try:
        return json.loads(text)
    except ValueError as error:
        raise InputError(
            f"The JSON is malformed or cut short: {error}.",
            fix="Correct it there, or export it again.",
            code="malformed_json",
        ) from error


def _depth(text: str) -> int:
    unescaped = text.encode(errors="replace").replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(unescaped.translate(None, _NOT_STRUCTURE).replace(b'""', b""), np.uint8)
    is_quote = marks == ord('"')
    brackets = marks[~(np.logical_xor.accumulate(is_quote) | is_quote)]
    opens = (brackets == ord("[")) | (brackets == ord("{"))
    return int(np.cumsum(2 * opens.astype(np.int8) - 1, dtype=np.int32).max(initial=0))
