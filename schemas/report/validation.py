"""Checks a document against its marshmallow schema, a column at a time.

`Schema.validate` takes seconds on a large class, as it starts afresh for every row. Here each field sees
all of its values together, and each distinct one once.
"""

from collections.abc import Iterator, Sequence
from itertools import chain
from math import isfinite
from typing import Any

from marshmallow import Schema, ValidationError, fields

from schemas.report.estimate import EstimateField, is_estimate


def invalid_fields(schema: Schema, rows: Sequence[Any]) -> Iterator[str]:
    """The dotted names of the fields that any of `rows` gets wrong. No values: they are private."""
    for name in sorted(set().union(*rows)):
        if name not in schema.fields:
            yield name
            continue
        column = [row[name] for row in rows if name in row]
        yield from (f"{name}{inner}" for inner in _invalid(schema.fields[name], column))


def _invalid(field: fields.Field, column: list[Any]) -> Iterator[str]:
    values = [value for value in column if value is not None]
    kinds = set(map(type, values))
    if len(values) < len(column) and not field.allow_none:
        yield ""
    elif isinstance(field, fields.Nested) and kinds <= {dict}:
        yield from (f".{name}" for name in invalid_fields(field.schema, values))
    elif isinstance(field, fields.List) and kinds <= {list, tuple}:
        yield from _invalid(field.inner, list(chain.from_iterable(values)))
    elif isinstance(field, fields.Dict) and kinds <= {dict} and field.key_field and field.value_field:
        yield from _invalid(field.key_field, list(set().union(*values)))
        yield from _invalid(field.value_field, list(chain.from_iterable(map(dict.values, values))))
    elif isinstance(field, EstimateField):
        yield from [] if all(map(is_estimate, values)) else [""]
    elif isinstance(field, fields.Float) and kinds == {float} and not field.validators:
        yield from [] if all(map(isfinite, values)) else [""]
    else:
        # One type at a time, as 1, 1.0 and True would be one member of a set.
        distinct = set(values) if kinds in ({str}, {int}, {float}, {bool}) else values
        try:
            for value in distinct:
                field.deserialize(value)
        except ValidationError:
            yield ""
