import shutil
from contextlib import closing

import pytest

from schemas.reading.exports import read_export
from service.app import create_app
from tests.service.tenants import NEVER_REQUESTED, Tenant, class_csv, finish_jobs
from worker.analysis.report import analyse
from worker.process.connections import open_store
from worker.settings import Settings


@pytest.fixture(scope="session")
def migrated_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("migrated")
    open_store(Settings(data_dir=folder)).close()
    return folder


@pytest.fixture
def setting_overrides():
    """Override or parametrize it to change the app's settings."""
    return {}


@pytest.fixture
def app(migrated_folder, tmp_path, setting_overrides):
    folder = shutil.copytree(migrated_folder, tmp_path / "data")
    app = create_app(
        Settings(data_dir=folder, **{"canvas_event_keys_url": NEVER_REQUESTED} | setting_overrides)
    )
    with closing(app.extensions["store"]):
        yield app


@pytest.fixture
def store(app):
    return app.extensions["store"]


@pytest.fixture
def client(app):
    return app.test_client()


@pytest.fixture
def tenant(app):
    return Tenant(app, "school")


@pytest.fixture
def other_tenant(app):
    return Tenant(app, "college")


@pytest.fixture(scope="session")
def class_report(sampler):
    [review_set] = read_export(class_csv()).review_sets
    return analyse(review_set, sampler)


@pytest.fixture
def finish(store, class_report):
    """Call it to give every queued analysis of a `class_csv` its report."""
    return lambda: finish_jobs(store, class_report)
