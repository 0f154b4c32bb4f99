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
    """One field, not a nested schema: a large report holds half a million."""

    def _deserialize(self, value: Any, attr: str | None, data: Mapping[str, Any] | None, **_: Any) -> Any:
        if not is_estimate(value):
            raise ValidationError(
                "An estimate has exactly a mean, inside a finite interval from low to high."
            )
        return value


def is_estimate(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and value.keys() == {"mean", "low", "high"}
        and isfinite(value["high"] - value["low"])
        and value["low"] <= value["mean"] <= value["high"]
    )
