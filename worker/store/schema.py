"""Bringing a database to the current format."""

from contextlib import ExitStack, closing
from functools import cache
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

from alembic import command
from alembic.config import Config
from sqlalchemy import Engine, MetaData, func, select, text

from worker.store.columns import Base
from worker.store.database import lock_file

_HERE = Path(__file__).parent
_MIGRATION_LOCK = int.from_bytes(b"peerlens")


@cache
def all_tables() -> MetaData:
    for module in iter_modules([str(_HERE)]):
        import_module(f"{__package__}.{module.name}")
    return Base.metadata


def migrate(engine: Engine, revision: str = "head") -> None:
    """Processes that start together take turns, and all but the first find nothing to do."""
    with ExitStack() as held:
        if engine.dialect.name == "sqlite":
            held.enter_context(lock_file(engine))
            with closing(engine.raw_connection()) as raw:  # the journal cannot change within a transaction
                raw.cursor().execute("PRAGMA journal_mode=WAL").fetchall()
        connection = held.enter_context(engine.execution_options(writes=True).begin())
        if engine.dialect.name == "postgresql":
            # Rewriting one large report may outlast the usual limit.
            connection.execute(text("SET LOCAL idle_in_transaction_session_timeout = 0"))
            connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(_HERE / "migrations").replace("%", "%%"))
        command.upgrade(config, revision)
