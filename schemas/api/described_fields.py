"""Described fields, one line each: the API's schemas double as its description."""

from collections.abc import Iterable

from marshmallow import Schema, fields, validate


def text(description: str) -> fields.String:
    return fields.String(allow_none=True, metadata={"description": description})


def choice(choices: Iterable[str], description: str) -> fields.String:
    return fields.String(validate=validate.OneOf(list(choices)), metadata={"description": description})


def texts(description: str) -> fields.List:
    return fields.List(fields.String(), metadata={"description": description})


def number(description: str) -> fields.Float:
    return fields.Float(allow_none=True, metadata={"description": description})


def integer(description: str) -> fields.Integer:
    return fields.Integer(allow_none=True, strict=True, metadata={"description": description})


def boolean(description: str) -> fields.Boolean:
    return fields.Boolean(allow_none=True, metadata={"description": description})


def one(schema: type[Schema], description: str) -> fields.Nested:
    return fields.Nested(schema, allow_none=True, metadata={"description": description})


def many(schema: type[Schema], description: str) -> fields.List:
    return fields.List(fields.Nested(schema), metadata={"description": description})
