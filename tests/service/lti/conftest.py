from functools import partial

import pytest

from tests.service.lti.fake_platform import Platform
from tests.service.lti.visits import Visit


@pytest.fixture
def setting_overrides():
    return {"allowed_hosts": ("127.0.0.1",)}


@pytest.fixture
def canvas():
    """Parametrize it with True for a platform that behaves as Canvas."""
    return False


@pytest.fixture
def bare_platform(canvas):
    with Platform(canvas) as platform:
        yield platform


@pytest.fixture
def platform(bare_platform, tenant):
    """Installed, with a teacher and the students of `class_csv`, whose student numbers are their ids."""
    for number in range(1, 13):
        details = {"name": f"Student {number}", "email": f"student{number}@example.edu"}
        bare_platform.enrol(f"user-{number}", lis_person_sourcedid=f"pupil-s{number:02d}", **details)
    bare_platform.install(tenant)
    return bare_platform


@pytest.fixture
def visit(app, platform):
    return partial(Visit, app, platform)


@pytest.fixture
def teacher(visit, tenant, finish):
    """In a course with one analysed assignment."""
    tenant.upload(course="5", assignment="Essay")
    finish()
    return visit().launch()
