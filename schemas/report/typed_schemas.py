"""Marshmallow schemas made from the report's types, so that a field is declared once.

A field is written `name: Annotated[type, "description"]` in a TypedDict. mypy checks the code against the
type; the schema checks the finished report, and describes it in the API and in the docs.
"""

from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

from marshmallow import Schema, fields, validate

from schemas.report.estimate import Estimate, EstimateField

_PLAIN: dict[Any, type[fields.Field]] = {str: fields.String, float: fields.Float, bool: fields.Boolean}


@cache
def schema_of(typed_dict: type) -> type[Schema]:
    declared = {name: _field(hint) for name, hint in get_type_hints(typed_dict, include_extras=True).items()}
    name = f"{typed_dict.__name__.removesuffix('Json')}Schema"
    return type(name, (Schema,), {"__doc__": typed_dict.__doc__, **declared})


def _field(hint: Any) -> fields.Field:
    options: dict[str, Any] = {}
    if get_origin(hint) is Annotated:
        hint, description = get_args(hint)
        options["metadata"] = {"description": description}
    if get_origin(hint) in (Union, UnionType):
        [hint] = set(get_args(hint)) - {NoneType}
        options["allow_none"] = True
    return _field_of_kind(hint, options)


def _field_of_kind(hint: Any, options: dict[str, Any]) -> fields.Field:
    origin, arguments = get_origin(hint), get_args(hint)
    if hint is Estimate:
        return EstimateField(**options)
    if is_typeddict(hint):
        return fields.Nested(schema_of(hint), **options)
    if origin is Literal:
        return fields.String(validate=validate.OneOf(arguments), **options)
    if origin is list:
        return fields.List(_field(arguments[0]), **options)
    if origin is dict:
        return fields.Dict(fields.String(), None if arguments[1] is Any else _field(arguments[1]), **options)
    if hint is int:
        return fields.Integer(strict=True, **options)
    return _PLAIN[hint](**options)
