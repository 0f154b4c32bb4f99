"""Fields that several requests and answers share."""

from typing import Any

from marshmallow import Schema, ValidationError, fields, validate

from schemas.api.described_fields import text
from schemas.option_fields import IdField

MAX_PAGE_SIZE = 500
DAY_SECONDS = 86_400


class LimitingId(IdField):
    """An id that narrows a grant. A blank one is refused, as taking it for absent would grant everything."""

    def _deserialize(self, value: Any, attr: Any, data: Any, **kwargs: Any) -> Any:
        given = super()._deserialize(value, attr, data, **kwargs)
        if given is None:
            raise ValidationError("Must not be blank.")
        return given


def about(description: str) -> dict[str, Any]:
    return {"description": description}


def moment(description: str) -> fields.DateTime:
    return fields.DateTime(metadata=about(description))


def id_filter(description: str) -> IdField:
    return IdField(metadata=about(description))


def bounded(low: int, high: int, description: str, **options: Any) -> fields.Integer:
    return fields.Integer(validate=validate.Range(low, high), metadata=about(description), **options)


class AnswerSchema(Schema):
    """Describes each field as always present and never null, but for those named here."""

    NULLABLE: tuple[str, ...] = ()
    OPTIONAL: tuple[str, ...] = ()

    def on_bind_field(self, field_name: str, field_obj: fields.Field) -> None:
        field_obj.allow_none = field_name in self.NULLABLE
        field_obj.required = field_name not in self.OPTIONAL


class PageQuerySchema(Schema):
    limit = bounded(1, MAX_PAGE_SIZE, "The most entries to return.", load_default=50)


class PageSchema(AnswerSchema):
    NULLABLE = ("next",)

    next = text("The path of the next page; null on the last.")
