"""A review set as bytes for the store: versioned, compressed JSON, the same for the same reviews."""

import base64
import json
import zlib
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from schemas.findings import Finding
from schemas.questions import Choice, Question
from schemas.review_set import (
    Calibrations,
    Criterion,
    GradeWeights,
    Person,
    Rankings,
    Reviews,
    ReviewSet,
    Scale,
)

VERSION = 1

_CLASSES = {
    kind.__name__: kind
    for kind in (
        Calibrations,
        Choice,
        Criterion,
        Finding,
        GradeWeights,
        Person,
        Question,
        Rankings,
        Reviews,
        ReviewSet,
        Scale,
    )
}
_STORED_TYPES = {"f": "<f8", "i": "<i4", "b": "|b1"}
_LOADED_TYPES = {"f": np.float64, "i": np.intp, "b": np.bool_}


def dump_review_set(review_set: ReviewSet) -> bytes:
    document = {"version": VERSION, "review_set": _encode(review_set)}
    return zlib.compress(json.dumps(document, sort_keys=True, separators=(",", ":")).encode(), 1)


def load_review_set(content: bytes) -> ReviewSet:
    document = json.loads(zlib.decompress(content))
    if document["version"] != VERSION:
        raise ValueError(f"This review set has version {document['version']}; only {VERSION} can be read.")
    review_set: ReviewSet = _decode(document["review_set"])
    return review_set


def _encode(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        # NaN has many bit patterns; store one.
        plain = np.where(np.isnan(value), np.nan, value) if value.dtype.kind == "f" else value
        data = base64.b64encode(plain.astype(_STORED_TYPES[value.dtype.kind]).tobytes()).decode()
        return {"is": "array", "kind": value.dtype.kind, "shape": value.shape, "data": data}
    if is_dataclass(value):
        return {"is": type(value).__name__} | {f.name: _encode(getattr(value, f.name)) for f in fields(value)}
    if isinstance(value, tuple):
        return [item if isinstance(item, str) else _encode(item) for item in value]
    return {"is": "json", "data": value} if isinstance(value, dict) else value


def _decode(value: Any) -> Any:
    match value:
        case list():
            return tuple(item if isinstance(item, str) else _decode(item) for item in value)
        case {"is": "array", "kind": kind, "shape": shape, "data": data}:
            stored = np.frombuffer(base64.b64decode(data), _STORED_TYPES[kind])
            return stored.astype(_LOADED_TYPES[kind]).reshape(shape)
        case {"is": "json", "data": data}:
            return data
        case {"is": name, **held}:
            return _CLASSES[name](**{str(key): _decode(item) for key, item in held.items()})
    return value
