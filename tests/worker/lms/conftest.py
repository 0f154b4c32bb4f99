import pytest

from tests.worker.lms.fake_canvas import FakeCanvas
from tests.worker.lms.fake_moodle import FakeMoodle


@pytest.fixture
def canvas():
    with FakeCanvas() as site:
        site.add_assignment(39)
        yield site


@pytest.fixture
def moodle():
    with FakeMoodle() as site:
        site.add_workshop(7)
        yield site
