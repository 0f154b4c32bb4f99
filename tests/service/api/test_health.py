import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.service.tenants import bearer
from worker.store.database import QUEUES
from worker.store.health import beat

TOKEN = "a-token-for-the-monitor"


def scrape(client):
    families = text_string_to_metric_families(client.get("/metrics", headers=bearer(TOKEN)).text)
    return {
        (sample.name, *sample.labels.values()): sample.value
        for family in families
        for sample in family.samples
    }


def test_readiness_waits_for_workers_and_health_does_not(client, store):
    assert client.get("/healthz").status_code == 200
    unready = client.get("/readyz")
    assert (unready.status_code, unready.json["database"], unready.json["workers"]) == (503, True, False)
    with store.writing() as session:
        for queue in QUEUES:
            beat(session, queue, queue)
    assert client.get("/readyz").status_code == 200


@pytest.mark.parametrize("setting_overrides", [{"metrics_token": TOKEN}])
def test_a_lost_database_gives_503_and_shows_in_the_metrics(client, tenant, store):
    store.close()
    store.settings.data_dir.rename(store.settings.data_dir.with_name("unmounted"))
    for response in (client.get("/healthz"), tenant.webhook(b"x")):
        assert (response.status_code, response.headers["Retry-After"]) == (503, "5")
    assert scrape(client)["peerlens_up", "database"] == 0


def test_metrics_are_closed_when_no_token_is_set(client):
    assert {
        client.get("/metrics", headers=headers).status_code for headers in ({}, bearer(""), bearer("None"))
    } == {401}


@pytest.mark.parametrize("setting_overrides", [{"metrics_token": TOKEN}])
def test_metrics_count_requests_by_pattern_and_analyses_by_status(client, tenant):
    posts = ("peerlens_http_request_seconds_count", "POST", "/v1/webhooks/{tenant}", "422")
    before = scrape(client).get(posts, 0)
    tenant.webhook(b"")
    tenant.upload()
    after = scrape(client)
    assert (after[posts] - before, after["peerlens_analyses", "queued"]) == (1, 1)
