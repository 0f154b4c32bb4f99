from contextlib import closing

import pytest
from sqlalchemy import delete

from tests.servers import PostgresServer
from worker.process.connections import open_store
from worker.settings import Settings
from worker.store.schema import all_tables


@pytest.fixture(scope="session")
def postgres():
    with PostgresServer() as server:
        yield server


@pytest.fixture(scope="session")
def shared_database(postgres):
    return postgres.new_database()


@pytest.fixture(params=["sqlite", "postgresql"])
def store(request, tmp_path):
    """An empty store, on each database in turn."""
    url = request.getfixturevalue("shared_database") if request.param == "postgresql" else None
    with closing(open_store(Settings(data_dir=tmp_path / "data", database_url=url))) as opened:
        yield opened
        with opened.writing() as session:
            for table in reversed(all_tables().sorted_tables):
                session.execute(delete(table))


@pytest.fixture(params=["sqlite", "postgresql"])
def blank_settings(request, tmp_path):
    """Settings for a database that has no tables yet."""
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgresql" else None
    return Settings(data_dir=tmp_path / "blank", database_url=url, secret_key=("k" * 32,))
