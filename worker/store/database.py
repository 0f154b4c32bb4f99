"""Connections and transactions."""

import fcntl
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, orm
from sqlalchemy.exc import OperationalError

from worker.settings import Settings, SettingsError
from worker.store.tables import Tenant
from worker.store.vault import Vault, open_vault

# Large classes have a queue of their own, so that a ten-minute fit keeps no seminar waiting.
FITS, LARGE_FITS, BACKGROUND = QUEUES = ("fits", "large-fits", "chores")

_BUSY_SECONDS = 30
_CHECKPOINT_TRIES = 25
_COPY_LOG_EVERY_SECONDS = 0.2
_SQLITE_SETTINGS = {
    "foreign_keys": "ON",
    "secure_delete": "ON",
    "synchronous": "FULL",
    "journal_size_limit": 64 << 20,
    "wal_autocheckpoint": 12_000,  # pages; only writes that never pause get that far
}


class Session(orm.Session):
    """A transaction, with what the store's functions need beside it."""

    def __init__(self, engine: Engine, settings: Settings, vault: Vault) -> None:
        super().__init__(engine, expire_on_commit=False)
        self.settings = settings
        self.vault = vault
        self.queues_to_wake: set[str] = set()
        self.locked_tenants: dict[str, Tenant] = {}
        self.has_erased = False


class Store:
    """One for each process. Rows stay readable after their transaction has ended."""

    def __init__(self, settings: Settings, wake: Callable[[str], None] = lambda queue: None) -> None:
        self.settings = settings
        try:
            settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.vault = open_vault(settings)
            self.engine = open_engine(settings.database)
        except OSError as error:
            raise SettingsError(
                f"Cannot use {error.filename}: {error.strerror}. Check PEERLENS_DATA_DIR."
            ) from error
        # On PostgreSQL each statement has its own snapshot anyway, so a reader's transaction only costs time.
        alone = {} if self.engine.dialect.name == "sqlite" else {"isolation_level": "AUTOCOMMIT"}
        self._reader = self.engine.execution_options(**alone)
        self._writer = self.engine.execution_options(writes=True)
        self._wake = wake
        self._thread_turn = threading.Lock()
        self._copy_log_at = 0.0

    @contextmanager
    def reading(self) -> Iterator[Session]:
        with Session(self._reader, self.settings, self.vault) as session:
            yield session

    @contextmanager
    def writing(self) -> Iterator[Session]:
        """Commits, then wakes workers. SQLite has one writer at a time: keep it short and never nest it."""
        with (
            self._turn_to_write(),
            Session(self._writer, self.settings, self.vault) as session,
            session.begin(),
        ):
            yield session
        for queue in session.queues_to_wake:
            self._wake(queue)
        if session.has_erased:
            self._empty_log()
        elif time.monotonic() > self._copy_log_at:
            self._copy_log()

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _turn_to_write(self) -> Iterator[None]:
        """SQLite's writers sleep and try again, so in a burst some lose for seconds. These queue."""
        if self.engine.dialect.name != "sqlite":
            yield
            return
        # The file's lock takes no timeout, so only one thread of a process waits for it.
        if not self._thread_turn.acquire(timeout=_BUSY_SECONDS):
            raise OperationalError(None, None, TimeoutError("database is locked"))
        try:
            with lock_file(self.engine):
                yield
        finally:
            self._thread_turn.release()

    def _copy_log(self) -> None:
        """Into the database, which stops no writer. Left to SQLite, it would happen during one's turn."""
        if self.engine.dialect.name == "sqlite":
            self._copy_log_at = time.monotonic() + _COPY_LOG_EVERY_SECONDS
            with suppress(sqlite3.OperationalError), closing(self.engine.raw_connection()) as connection:
                connection.cursor().execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()

    def _empty_log(self) -> None:
        """SQLite overwrites deleted rows in the database, but its write-ahead log holds copies.

        Writers wait while this waits for readers, so it tries in short turns, and gives way to a long
        reader such as a backup. The next run of retention then empties the log.
        """
        if self.engine.dialect.name != "sqlite":
            return
        path = str(self.engine.url.database)
        with suppress(sqlite3.OperationalError), closing(sqlite3.connect(path, timeout=0.03)) as connection:
            for _ in range(_CHECKPOINT_TRIES):
                self._copy_log()
                with self._turn_to_write():
                    busy, *_ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
                if not busy:
                    return
                time.sleep(0.1)


@contextmanager
def lock_file(sqlite: Engine) -> Iterator[None]:
    """Waits without polling, which `filelock` cannot."""
    descriptor = os.open(f"{sqlite.url.database}.lock", os.O_CREAT | os.O_RDWR, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def open_engine(url: URL) -> Engine:
    # Parameters are students' data, and would otherwise be quoted in errors.
    options: dict[str, Any] = {"hide_parameters": True, "pool_size": 5, "max_overflow": 15}
    if url.drivername != "sqlite":
        # A frozen process or a vanished host must not hold its locks, or keep us waiting, for ever.
        limits = {"connect_timeout": 5, "tcp_user_timeout": 30_000, "keepalives_idle": 10}
        engine = create_engine(url, pool_pre_ping=True, connect_args=limits, **options)
        event.listen(engine, "connect", _prepare_postgresql)
        return engine
    # SQLite gives its log the permissions of the database.
    path = Path(str(url.database))
    if not path.exists():
        path.touch(mode=0o600)
    engine = create_engine(url, connect_args={"timeout": _BUSY_SECONDS, "isolation_level": None}, **options)
    event.listen(engine, "connect", _prepare_sqlite)
    event.listen(engine, "begin", _begin_sqlite)
    return engine


def _prepare_postgresql(connection: Any, record: object) -> None:
    connection.execute("SET idle_in_transaction_session_timeout = '30s'")
    # A plan made for any status would scan every finished analysis in search of a queued one.
    connection.execute("SET plan_cache_mode = force_custom_plan")
    connection.commit()


def _prepare_sqlite(connection: Any, record: object) -> None:
    for name, value in _SQLITE_SETTINGS.items():
        connection.execute(f"PRAGMA {name}={value}")


def _begin_sqlite(connection: Connection) -> None:
    # A transaction that reads first and asks for the write lock later fails at once instead of waiting.
    writes = connection.get_execution_options().get("writes")
    connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")
