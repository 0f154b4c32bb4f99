import subprocess
import sys
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from worker.process.connections import open_store
from worker.settings import SettingsError
from worker.store.schema import all_tables

START_ON_SIGNAL = """
import sys
from worker.process.connections import open_store
from worker.settings import load_settings
print(flush=True)
sys.stdin.read()
print(open_store(load_settings()).vault.signing_key("test").hex())
"""


def test_the_migrations_make_the_tables_that_the_code_uses(store):
    with store.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), all_tables()) == []


def test_processes_that_start_together_all_succeed_and_agree_on_the_key(blank_settings):
    environment = {
        "PEERLENS_DATA_DIR": str(blank_settings.data_dir),
        "PEERLENS_DATABASE_URL": blank_settings.database_url or "",
    }
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    processes = [
        subprocess.Popen([sys.executable, "-c", START_ON_SIGNAL], env=environment, **pipes) for _ in range(3)
    ]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.close()
    keys = set()
    for process in processes:
        with process:
            keys.add(process.stdout.read())
    assert [process.returncode for process in processes] == [0] * 3
    assert len(keys) == 1


def test_a_database_from_a_later_version_is_refused(blank_settings):
    with closing(open_store(blank_settings)) as store, store.writing() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(SettingsError, match="newer Peerlens"):
        open_store(blank_settings)


def test_files_are_private_to_their_owner(school):
    school.analysed()
    folder = school.store.settings.data_dir
    assert [path.name for path in (folder, *folder.iterdir()) if path.stat().st_mode & 0o077] == []
