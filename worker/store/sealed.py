"""The encrypted values of all tables, taken together."""

from collections.abc import Iterator
from typing import Any

from cryptography.fernet import InvalidToken
from sqlalchemy import Column, select, update

from worker.settings import SettingsError
from worker.store.columns import Sealed
from worker.store.database import Session
from worker.store.schema import all_tables


def check_key(session: Session) -> None:
    """At start, as a process with the wrong key would fail only later, request by request."""
    try:
        for _, sealed in _sealed_values(session):
            session.vault.unseal(sealed)
    except InvalidToken as error:
        raise SettingsError(
            "The database's secrets were encrypted with another key. "
            "Give every process the same PEERLENS_SECRET_KEY, or the same secret.key in PEERLENS_DATA_DIR."
        ) from error


def reseal(session: Session) -> int:
    """Encrypts every secret with the first key, after which the others can be dropped."""
    values = list(_sealed_values(session))
    for column, sealed in values:
        fresh = session.vault.seal(session.vault.unseal(sealed))
        session.execute(update(column.table).where(column == sealed).values({column: fresh}))
    session.has_erased = True
    return len(values)


def _sealed_values(session: Session) -> Iterator[tuple[Column[Any], str]]:
    for table in all_tables().sorted_tables:
        for column in table.columns:
            if isinstance(column.type, Sealed):
                for sealed in session.scalars(select(column).where(column.is_not(None))).all():
                    yield column, sealed
