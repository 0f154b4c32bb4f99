"""A backup is a SQLite file, whichever database it came from, so restoring also moves between the two."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, insert, select, text
from sqlalchemy.exc import DatabaseError

from schemas.errors import InputError
from worker.store.database import Session, Store, open_engine
from worker.store.errors import ConflictError
from worker.store.schema import all_tables, migrate
from worker.store.sealed import check_key
from worker.store.tables import Heartbeat, Tenant

_ROWS_AT_ONCE = 100


def back_up(store: Store, path: Path) -> None:
    """One consistent snapshot, taken while the service runs. The file appears only when it is whole."""
    if path.exists():
        raise ConflictError(f"{path} exists already.", fix="Name a new file.", code="file_exists")
    with store.reading() as session:
        # A nightly job without the service's settings would otherwise save a new, empty database for years.
        if not _has_tenant(session):
            raise ConflictError(
                "The database is empty.",
                fix="Give this command the service's PEERLENS_DATABASE_URL or PEERLENS_DATA_DIR.",
                code="database_empty",
            )
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".peerlens-") as scratch:
        partial = Path(scratch, "backup.db")
        with _opened(partial) as backup, store.engine.connect() as source:
            migrate(backup)
            if source.dialect.name == "postgresql":
                source.execution_options(isolation_level="REPEATABLE READ")
            with backup.begin() as target:
                _copy(source, target)
        partial.rename(path)


def restore(store: Store, path: Path) -> None:
    """All or nothing. A backup of an earlier format is migrated on a copy."""
    with tempfile.TemporaryDirectory(dir=store.settings.data_dir) as scratch:
        copy = Path(shutil.copyfile(path, Path(scratch, "backup.db")))
        with _opened(copy) as backup:
            _check_is_backup(backup)
            migrate(backup)
            with backup.connect() as source, store.writing() as session:
                if _has_tenant(session):
                    raise ConflictError(
                        "The database is not empty.", fix="Restore into a new one.", code="database_not_empty"
                    )
                _copy(source, session.connection())
                check_key(session)


def _has_tenant(session: Session) -> bool:
    return session.scalar(select(Tenant.id).limit(1)) is not None


@contextmanager
def _opened(path: Path) -> Iterator[Engine]:
    engine = open_engine(URL.create("sqlite", database=str(path)))
    try:
        yield engine
    finally:
        engine.dispose()


def _check_is_backup(backup: Engine) -> None:
    try:
        with backup.connect() as connection:
            version = connection.scalar(text("SELECT version_num FROM alembic_version"))
            whole = version and connection.scalar(text("PRAGMA quick_check")) == "ok"
    except DatabaseError:
        whole = False
    if not whole:
        raise InputError(
            "The file is damaged, or is not a backup.",
            fix="Use a file that `peerlens backup` wrote.",
            code="not_a_backup",
        )


def _copy(source: Connection, target: Connection) -> None:
    for table in all_tables().sorted_tables:
        if table.name != Heartbeat.__tablename__:
            rows = source.execute(select(table), execution_options={"yield_per": _ROWS_AT_ONCE})
            for batch in rows.mappings().partitions():
                target.execute(insert(table), [dict(row) for row in batch])
