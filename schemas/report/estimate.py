"""The estimate: a mean with its interval."""

from collections.abc import Mapping
from math import isfinite
from typing import Any, TypedDict

from marshmallow import ValidationError, fields

INTERVAL_LEVEL = 0.9


class Estimate(TypedDict):
    mean: float
    low: float
    high: float


class EstimateField(fields.Field):
    """An estimate or null. One field, not a nested schema: a large report holds half a million."""

    def __init__(self, description: str = "") -> None:
        number = {"type": "number"}
        super().__init__(
            allow_none=True,
            metadata={
                "description": description,
                "type": "object",
                "properties": {"mean": number, "low": number, "high": number},
            },
        )

    def _deserialize(self, value: Any, attr: str | None, data: Mapping[str, Any] | None, **_: Any) -> Any:
        if not isinstance(value, dict) or value.keys() != {"mean", "low", "high"}:
            raise ValidationError("An estimate has exactly a mean, a low and a high.")
        if not (isfinite(value["high"] - value["low"]) and value["low"] <= value["mean"] <= value["high"]):
            raise ValidationError("An estimate's mean lies inside a finite interval.")
        return value
