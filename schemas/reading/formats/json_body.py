"""A JSON body: `reviews` or a base64 `file`, with options beside them."""

import base64
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from itertools import chain, repeat
from typing import Any

from schemas import limits
from schemas.errors import InputError
from schemas.options import OPTION_NAMES
from schemas.reading.cells import NESTED, as_text, quoted
from schemas.reading.grid import Grid


def unwrap(document: Any) -> dict[str, Any]:
    """The object that holds the export: a bare list is `reviews`, and an event keeps it under `data`."""
    if isinstance(document, list):
        return {"reviews": document}
    body: dict[str, Any] = document
    is_event = isinstance(body.get("data"), dict) and not {"reviews", "file"} & body.keys()
    return body["data"] if is_event else body


def body_options(body: Mapping[str, Any]) -> dict[str, Any]:
    """Other keys are the sender's own business, unless one looks like a misspelt option."""
    limits.enforce(len(body), limits.MAX_COLUMNS, "keys in the body")
    for key in body.keys() - {*OPTION_NAMES, "reviews", "file"}:
        for meant in get_close_matches(key[:40].lower(), OPTION_NAMES, 1, cutoff=0.8):
            raise InputError(
                f"{quoted(key)} is not an option.", fix=f"Call it '{meant}'.", code="invalid_value"
            )
    return {name: body[name] for name in OPTION_NAMES if name in body}


def embedded_file(body: Mapping[str, Any]) -> bytes:
    if body.get("reviews") is not None:
        raise InputError("The body has both `reviews` and `file`.", fix="Send one.", code="malformed_json")
    try:
        return base64.b64decode("".join(str.split(body["file"])), validate=True)
    except (ValueError, TypeError) as error:
        raise InputError(
            "`file` is not base64 text.", fix="Encode the export's bytes as base64.", code="malformed_json"
        ) from error


def records_grid(records: Any) -> Grid:
    """A list of objects as a grid whose header is their keys."""
    if not isinstance(records, Sequence) or isinstance(records, str):
        raise InputError(
            "The JSON has no list of `reviews` and no base64 `file`.",
            fix='Send {"reviews": [{"author": ..., "reviewer": ..., "score": ...}]}.',
            code="malformed_json",
        )
    limits.enforce(len(records), limits.MAX_RATINGS, "ratings")
    if not set(map(type, records)) <= {dict}:
        row = next(row for row, record in enumerate(records, 1) if type(record) is not dict)
        fix = "Give each review as an object with an author and a score or rank."
        raise InputError("This review is not an object.", fix=fix, code="malformed_json", row=row)
    keys = list(dict.fromkeys(chain.from_iterable(records)))
    limits.enforce(len(keys), limits.MAX_COLUMNS, "columns")
    limits.enforce(len(keys) * len(records), limits.MAX_CELLS, "cells")
    columns = [_texts(list(map(dict.get, records, repeat(key)))) for key in keys]
    return Grid.of(chain([keys], zip(*columns, strict=True)), first_row=0)


def _texts(values: list[Any]) -> Iterable[str]:
    kinds = set(map(type, values))
    if kinds == {str}:
        return values
    # Each distinct value is converted once. That would mistake true for 1, and a list cannot be a key.
    if kinds.isdisjoint((bool, dict, list)):
        return map({value: as_text(value) for value in set(values)}.__getitem__, values)
    return (NESTED if isinstance(value, dict | list) else as_text(value) for value in values)
