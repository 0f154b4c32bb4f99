import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from schemas.errors import InputError
from tests.worker.store.contents import rows_by_table
from worker.process.connections import open_store
from worker.settings import SettingsError
from worker.store import backup, credentials
from worker.store.vault import KEY_FILE


@pytest.fixture
def saved(school, tmp_path):
    school.analysed()
    school.submit(assignment="waiting")
    backup.back_up(school.store, tmp_path / "backup.db")
    return tmp_path / "backup.db"


def test_a_backup_of_either_database_restores_into_either(school, saved, blank_settings):
    key = (school.store.settings.data_dir / KEY_FILE).read_text()
    with closing(open_store(blank_settings)) as with_another_key:
        with pytest.raises(SettingsError, match="another key"):
            backup.restore(with_another_key, saved)
        assert rows_by_table(with_another_key)["tenants"] == []

    with closing(open_store(replace(blank_settings, secret_key=(key,)))) as restored:
        backup.restore(restored, saved)
        assert rows_by_table(restored) == rows_by_table(school.store)
        with restored.reading() as session:
            assert credentials.webhook_secrets(session, school.id) == [school.secret]
    assert saved.stat().st_mode & 0o077 == 0


def test_a_backup_is_one_moment_even_if_work_arrives_meanwhile(school, tmp_path, monkeypatch):
    school.analysed()
    insert = backup.insert
    monkeypatch.setattr(
        backup, "insert", lambda table: school.submit(assignment=table.name) and insert(table)
    )
    backup.back_up(school.store, tmp_path / "backup.db")
    with closing(sqlite3.connect(tmp_path / "backup.db")) as copy:
        assert copy.execute("SELECT count(*) FROM analyses").fetchone() == (1,)


def test_nothing_is_overwritten(school, saved):
    with pytest.raises(InputError, match="exists already"):
        backup.back_up(school.store, saved)
    with pytest.raises(InputError, match="not empty"):
        backup.restore(school.store, saved)


def test_a_backup_of_the_wrong_and_so_empty_database_does_not_look_done(store, tmp_path):
    with pytest.raises(InputError, match="PEERLENS_DATA_DIR"):
        backup.back_up(store, tmp_path / "backup.db")
    assert not (tmp_path / "backup.db").exists()


def test_a_damaged_backup_is_refused(school, saved):
    whole = saved.read_bytes()
    for content in (b"", b"author,score\n", whole[: len(whole) // 2]):
        saved.write_bytes(content)
        with pytest.raises(InputError, match="damaged"):
            backup.restore(school.store, saved)
