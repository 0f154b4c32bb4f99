import pytest

from tests.worker.school import School


@pytest.fixture
def school(store):
    return School(store)


@pytest.fixture
def other(store):
    return School(store, "other")
