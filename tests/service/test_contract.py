"""Schemathesis against the OpenAPI description: no 5xx, and every answer as described.

FUZZ_EXAMPLES=200 makes it a long run with a new seed, on both databases.
"""

import os
import socket
from contextlib import ExitStack
from datetime import timedelta
from urllib.parse import quote

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from tests.servers import PostgresServer
from tests.service.isolation.world import METRICS_TOKEN, World
from tests.service.tenants import bearer
from worker.process.connections import open_store
from worker.settings import Settings
from worker.store.columns import now
from worker.store.database import QUEUES
from worker.store.tables import Heartbeat

LONG_RUN = int(os.environ.get("FUZZ_EXAMPLES", 0))
CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]


@pytest.fixture(params=["sqlite", "postgresql"] if LONG_RUN else ["sqlite"])
def setting_overrides(request, tmp_path):
    with ExitStack() as stack:
        url = None
        if request.param == "postgresql":
            url = stack.enter_context(PostgresServer()).new_database()
            open_store(Settings(data_dir=tmp_path / "migrating", database_url=url)).close()
        yield {"metrics_token": METRICS_TOKEN, "database_url": url}


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    """Some routes call the URL that they are given. A generated one is never looked up or connected to."""

    def refuse(*_, **__):
        raise socket.gaierror("This test has no network.")

    for owner, name in ((socket, "getaddrinfo"), (socket.socket, "connect"), (socket.socket, "connect_ex")):
        monkeypatch.setattr(owner, name, refuse)


def test_generated_requests_get_described_answers(app, finish, store):
    world = World(app, finish, "GET /")
    with store.writing() as session:
        for queue in QUEUES:
            session.add(Heartbeat(id=queue, queue=queue, expires_at=now() + timedelta(days=1)))
    api = schemathesis.openapi.from_wsgi("/openapi.json", app)
    operations = [result.ok() for result in api.get_all_operations()]
    # Whatever takes data or credentials away comes last, and from the narrowest to the widest.
    operations.sort(key=lambda each: (each.method == "delete", "rotate" in each.path, -len(each.path)))
    for operation in operations:
        fuzz(world, operation)
    world.owner.get("/v1/tenant")  # the key worked throughout, so the answers were not all 401


def fuzz(world, operation):
    modes = [operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode]

    @settings(
        max_examples=LONG_RUN or 4,
        derandomize=not LONG_RUN,
        suppress_health_check=list(HealthCheck),
        phases=[Phase.generate],
    )
    @given(case=st.one_of(modes), names_real_things=st.sampled_from([True, True, False]))
    def answers_as_described(case, names_real_things):
        if names_real_things:
            known = world.ids.keys() & (case.path_parameters or {}).keys()
            case.path_parameters |= {name: quote(world.ids[name], safe="") for name in known}
        token = METRICS_TOKEN if operation.path == "/metrics" else world.owner.api_key
        case.call_and_validate(headers=bearer(token), checks=CHECKS)

    answers_as_described()
