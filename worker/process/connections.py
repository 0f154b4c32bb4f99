"""Opening the store as a process of the service does, and telling whether the service can work."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from alembic.util import CommandError
from sqlalchemy.exc import DBAPIError, SQLAlchemyError

from worker.process.broker import Waker, broker_is_up, celery_app
from worker.settings import Settings, SettingsError
from worker.store.database import Store
from worker.store.health import live_workers
from worker.store.schema import migrate
from worker.store.sealed import check_key


def connect(settings: Settings) -> Store:
    """A store that wakes workers after each commit. It opens no connection yet, so it may cross a fork."""
    if settings.redis_url is None:
        return Store(settings)
    return Store(settings, Waker(lambda: celery_app(settings)))


def open_store(settings: Settings) -> Store:
    """`connect`, with the database migrated and the key checked. Raises SettingsError."""
    with closing(connect(settings)) as store, database_faults_explained():
        migrate(store.engine)
        with store.reading() as session:
            check_key(session)
    return store


@contextmanager
def database_faults_explained() -> Iterator[None]:
    """For an operator at a terminal."""
    try:
        yield
    except DBAPIError as error:
        cause = str(error.orig).strip().partition("\n")[0]
        raise SettingsError(f"Cannot use the database: {cause}") from error
    except CommandError as error:
        raise SettingsError("The database was written by a newer Peerlens. Upgrade this one.") from error


def readiness(store: Store) -> dict[str, bool]:
    try:
        with store.reading() as session:
            database, workers = True, all(live_workers(session).values())
    except SQLAlchemyError:
        database = workers = False
    return {"database": database, "broker": broker_is_up(store.settings), "workers": workers}
