"""A report stored by an earlier release, in today's shape."""

from collections.abc import Mapping
from typing import Any, cast

from marshmallow import Schema, fields

from schemas.report.document import Report, ReportSchema

_WORK_ALONE = {"work": 100.0, "reviewing": 0.0, "completion": 0.0}


def upgrade_report(report: Mapping[str, Any]) -> Report:
    """Every number stays, as students may have seen it. What that release did not work out is null or empty.

    A report of today's comes back unchanged.
    """
    upgraded = _with_every_field(ReportSchema(), report)
    if upgraded["gradebook"] is None:
        upgraded["gradebook"] = {"out_of": None, "weights": dict(_WORK_ALONE)}
        for student in upgraded["students"]:
            for person in (student, *student["members"]):
                person["final_grade"] = student["grade"]
    return cast(Report, upgraded)


def _with_every_field(schema: Schema, entry: Mapping[str, Any]) -> dict[str, Any]:
    return {**entry} | {name: _filled(field, entry.get(name)) for name, field in schema.fields.items()}


def _filled(field: fields.Field, value: Any) -> Any:
    if isinstance(field, fields.List):
        return [_filled(field.inner, item) for item in value or ()]
    if isinstance(field, fields.Nested) and value is not None:
        return _with_every_field(field.schema, value)
    return value
