from datetime import timedelta

import pytest
from standardwebhooks import Webhook

from tests.servers import Endpoint
from tests.worker.school import School, review_set
from worker.store import credentials, deliveries, tenants
from worker.tasks.callbacks import CallbackSender


@pytest.fixture
def endpoint():
    with Endpoint() as server:
        yield server


@pytest.fixture
def school(store, endpoint):
    return School(store, callback_url=f"{endpoint.url}/hook")


def send_one(school):
    CallbackSender(school.store).work_once()
    return school.read(deliveries.list_deliveries, school.id)[0]


def test_a_callback_verifies_with_the_old_and_the_new_secret_and_names_no_student(school, endpoint):
    analysis = school.analysed()
    new_secret = school.write(credentials.rotate_webhook_secret, school.id, timedelta(hours=1))
    assert send_one(school).status == "delivered"

    (call,) = endpoint.received
    for secret in (school.secret, new_secret):
        payload = Webhook(secret).verify(call.body, call.headers)
        assert (payload["type"], payload["data"]["id"], payload["data"]["current"]) == (
            "report.ready",
            analysis.id,
            True,
        )
    assert payload["data"]["report_url"] == f"/v1/analyses/{analysis.id}/report"
    assert review_set().authors[0].encode() not in call.body


@pytest.mark.parametrize(("status", "retry_after"), [(302, "soon"), (503, "600")])
def test_a_refused_callback_is_sent_again_under_the_same_id(school, endpoint, status, retry_after):
    school.analysed()
    accept = endpoint.respond
    endpoint.respond = lambda handler: Endpoint.reply(handler, status, headers={"Retry-After": retry_after})
    refused = send_one(school)
    assert (refused.status, refused.response_status) == ("pending", status)
    assert (refused.due_at - refused.attempted_at >= timedelta(seconds=600)) == (retry_after == "600")

    endpoint.respond = accept
    school.backdate(refused, "due_at", seconds=1)
    assert send_one(school).status == "delivered"
    assert [call.headers["webhook-id"] for call in endpoint.received] == [refused.id] * 2


@pytest.mark.parametrize("enabled_by", ["replay", "operator"])
def test_gone_disables_the_address_until_someone_enables_it(school, endpoint, enabled_by):
    accept = endpoint.respond
    endpoint.respond = lambda handler: Endpoint.reply(handler, 410)
    school.analysed()
    assert send_one(school).status == "abandoned"
    endpoint.respond = accept
    school.analysed()
    unsent = send_one(school)
    assert (unsent.status, unsent.response_status, len(endpoint.received)) == ("abandoned", None, 1)

    if enabled_by == "replay":
        school.write(deliveries.replay_delivery, school.id, unsent.id)
    else:
        school.write(tenants.set_callback_url, school.id, f"{endpoint.url}/hook")
        school.analysed()
    assert send_one(school).status == "delivered"


def test_gone_from_the_old_address_leaves_a_new_one_enabled(school, endpoint):
    def move_then_refuse(handler):
        school.write(tenants.set_callback_url, school.id, f"{endpoint.url}/new")
        Endpoint.reply(handler, 410)

    endpoint.respond = move_then_refuse
    school.analysed()
    send_one(school)
    assert school.read(tenants.get_tenant, school.id).callback_disabled_at is None
