import socket

import pytest

from worker.process.connections import open_store
from worker.settings import Settings, SettingsError, load_settings


def test_nothing_configured_means_sqlite_and_no_private_hosts():
    settings = load_settings({"PEERLENS_REDIS_URL": " ", "PEERLENS_CACHE_DIR": "/cache", "HOME": "/home/x"})
    assert settings == Settings()
    assert (settings.database.drivername, settings.allowed_hosts) == ("sqlite", ())


def test_values_are_read_as_operators_write_them():
    settings = load_settings(
        {
            "PEERLENS_DATABASE_URL": "postgres://me:p%40ss@db.example/peerlens",
            "PEERLENS_ALLOWED_HOSTS": "lms.example, 10.0.0.5:8443,[fd00::1],",
            "PEERLENS_PUBLIC_URL": "https://peerlens.example/",
            "PEERLENS_LOG_LEVEL": "debug",
        }
    )
    assert (settings.database.drivername, settings.database.password) == ("postgresql+psycopg", "p@ss")
    assert settings.allowed_hosts == ("lms.example", "10.0.0.5:8443", "[fd00::1]")
    assert (settings.public_url, settings.log_level) == ("https://peerlens.example", "DEBUG")
    assert "p%40ss" not in repr(settings)


def test_every_bad_setting_is_named_and_no_value_is_shown():
    bad = {
        "PEERLENS_DATABASE_URL": "mysql://me:hunter2@db.example/x",
        "PEERLENS_REDIS_URL": "redis://:hunter2@cache.example:port",
        "PEERLENS_SECRET_KEY": "hunter2",
        "PEERLENS_ALLOWED_HOSTS": "https://lms.example/",
        "PEERLENS_RETENTION_DAYS": "0",
        "PEERLENS_LEASE_SECONDS": "nan",
        "PEERLENS_CA_BUNDLE": "/no/such/file",
        "PEERLENS_DATABSE_URL": "postgresql://db.example/x",
    }
    with pytest.raises(SettingsError) as refusal:
        load_settings(bad)
    assert {line.partition(":")[0] for line in str(refusal.value).splitlines()} == set(bad)
    assert "hunter2" not in str(refusal.value)


def test_an_unusable_folder_or_database_is_named_at_start(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(SettingsError, match="PEERLENS_DATA_DIR"):
        open_store(Settings(data_dir=tmp_path / "file" / "data"))
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"postgresql://me:hunter2@127.0.0.1:{deaf.getsockname()[1]}/x"
        with pytest.raises(SettingsError, match="Cannot use the database") as refusal:
            open_store(Settings(data_dir=tmp_path, database_url=url))
    assert "hunter2" not in str(refusal.value)
