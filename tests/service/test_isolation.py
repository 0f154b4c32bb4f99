"""No tenant, key, link or LTI role reads or changes another's data, by any route."""

from importlib import import_module
from pathlib import Path

import pytest

from service.api import analyses
from tests.service.isolation import api_cases
from tests.service.isolation.world import METRICS_TOKEN, World
from worker.store.tables import Analysis

CASES = dict(api_cases.CASES)
for path in Path(__file__).parent.glob("*/isolation_cases.py"):
    CASES |= import_module(f"tests.service.{path.parent.name}.isolation_cases").CASES


@pytest.fixture
def setting_overrides():
    return {"metrics_token": METRICS_TOKEN, "allowed_hosts": ("127.0.0.1",), "public_url": "http://localhost"}


def test_every_route_has_a_case(app):
    routes = {
        f"{method} {rule.rule}" for rule in app.url_map.iter_rules() for method in rule.methods - {"HEAD"}
    }
    assert routes == set(CASES)


@pytest.mark.parametrize("route", CASES)
def test_a_route_keeps_everyone_to_their_own(app, finish, route):
    CASES[route](World(app, finish, route))


@pytest.mark.parametrize("method", ["GET", "DELETE"])
def test_a_view_that_forgets_the_tenant_is_caught(app, finish, monkeypatch, method):
    route = f"{method} {api_cases.ANALYSIS}"
    world = World(app, finish, route)
    monkeypatch.setattr(
        analyses, "get_analysis", lambda session, _, analysis_id: session.get(Analysis, analysis_id)
    )
    with pytest.raises(AssertionError):
        CASES[route](world)
