import pytest

from tests.worker.school import School
from worker.store import deliveries
from worker.store.columns import now
from worker.store.deliveries import Attempt
from worker.store.errors import NotFoundError
from worker.store.leases import LeaseLostError

REFUSED = Attempt(500, "The endpoint answered 500.")


def try_once(school, attempt):
    claimed = school.write(deliveries.claim_delivery)
    school.write(deliveries.record_attempt, claimed, attempt)
    return school.read(deliveries.get_delivery, school.id, claimed.id)


def test_a_callback_is_retried_with_growing_waits_for_over_a_day(school):
    school.analysed()
    waits = []
    while (delivery := try_once(school, REFUSED)).status == "pending":
        waits.append((delivery.due_at - delivery.attempted_at).total_seconds())
        school.backdate(delivery, "due_at", seconds=1)
    assert waits[-1] > waits[len(waits) // 2] > waits[0]
    assert sum(waits) > 3 * 86_400
    assert (delivery.status, delivery.response_status) == ("abandoned", 500)


@pytest.mark.parametrize(("asked", "hours"), [(7200, 2), (1e30, 24)])
def test_retry_after_is_honoured_up_to_a_day(school, asked, hours):
    school.analysed()
    delivery = try_once(school, Attempt(429, "Slow down.", asked))
    assert round((delivery.due_at - now()).total_seconds() / 3600) == hours
    assert not school.read(deliveries.has_due_delivery)


def test_gone_ends_the_retries_and_a_replay_starts_them_again(school, other):
    school.analysed()
    delivery = try_once(school, Attempt(410, "Gone.", is_last=True))
    assert delivery.status == "abandoned"
    with pytest.raises(NotFoundError):
        other.write(deliveries.replay_delivery, other.id, delivery.id)
    school.write(deliveries.replay_delivery, school.id, delivery.id)
    replayed = try_once(school, Attempt(204))
    assert (replayed.id, replayed.status) == (delivery.id, "delivered")


def test_a_callback_whose_sender_died_is_sent_again(school):
    school.analysed()
    stale = school.write(deliveries.claim_delivery)
    assert school.write(deliveries.claim_delivery) is None
    school.backdate(stale, "due_at", seconds=1)
    assert try_once(school, Attempt(200)).status == "delivered"
    with pytest.raises(LeaseLostError):
        school.write(deliveries.record_attempt, stale, REFUSED)
    assert school.read(deliveries.get_delivery, school.id, stale.id).status == "delivered"


def test_one_tenants_hanging_endpoint_leaves_senders_for_the_others(school, other):
    for tenant in [school] * (deliveries.IN_FLIGHT_PER_TENANT + 2) + [other]:
        tenant.analysed()
    claimed = [delivery.tenant_id for delivery in iter(lambda: school.write(deliveries.claim_delivery), None)]
    assert claimed == ["school"] * deliveries.IN_FLIGHT_PER_TENANT + ["other"]


def test_a_tenant_without_an_address_gets_no_callbacks(store):
    quiet = School(store, callback_url=None)
    quiet.analysed()
    assert quiet.read(deliveries.list_deliveries, quiet.id) == []


def test_callbacks_are_listed_by_page_and_by_course(school, other):
    made = [school.analysed(course=course).id for course in ("a", "b", "a")]
    other.analysed(course="a")

    def listed(**filters):
        return school.read(deliveries.list_deliveries, school.id, **filters)

    assert [delivery.analysis_id for delivery in listed(course="a")] == [made[2], made[0]]
    assert [delivery.analysis_id for delivery in listed(before=listed(limit=1)[0].id)] == [made[1], made[0]]
