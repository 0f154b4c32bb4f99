"""The base of every table, and column types that behave alike on SQLite and PostgreSQL."""

import secrets
from datetime import UTC, datetime
from typing import Annotated, Any, ClassVar

from sqlalchemy import (
    JSON,
    ColumnElement,
    DateTime,
    Dialect,
    ForeignKey,
    LargeBinary,
    MetaData,
    Text,
    TypeDecorator,
    bindparam,
)
from sqlalchemy.orm import DeclarativeBase, InstrumentedAttribute, mapped_column


def now() -> datetime:
    return datetime.now(UTC)


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(12)}"


def matching(*filters: tuple[InstrumentedAttribute[Any], str | None]) -> list[ColumnElement[bool]]:
    """Conditions for the filters that have a value. List the narrowest first: only its index is used.

    SQLite would otherwise be as ready to walk every succeeded analysis as one course's.
    """
    given = [(column, value) for column, value in filters if value is not None]
    return [(column.concat("") if place else column) == value for place, (column, value) in enumerate(given)]


class Moment(TypeDecorator[datetime]):
    """Stored as UTC without a zone, as SQLite has none."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


# The time at which a statement runs, so that one that is polled need be built only once.
NOW = bindparam("now", callable_=now, type_=Moment)


class AnyText(TypeDecorator[str]):
    """Takes the NULs and lone surrogates that a request can carry and the drivers refuse."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.encode(errors="backslashreplace").decode().replace("\0", "\ufffd")


class Sealed(TypeDecorator[str]):
    """Marks a column of `Vault.seal` values, so that a change of key finds them all."""

    impl = Text
    cache_ok = True


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map: ClassVar = {
        str: AnyText,
        bytes: LargeBinary,
        datetime: Moment,
        dict[str, Any]: JSON(none_as_null=True),
    }


Key = Annotated[str, mapped_column(primary_key=True)]
Created = Annotated[datetime, mapped_column(default=now)]
TenantId = Annotated[str, mapped_column(ForeignKey("tenants.id", ondelete="CASCADE"))]
AssignmentId = Annotated[str, mapped_column(ForeignKey("assignments.id", ondelete="CASCADE"))]
AnalysisId = Annotated[str, mapped_column(ForeignKey("analyses.id", ondelete="CASCADE"))]
