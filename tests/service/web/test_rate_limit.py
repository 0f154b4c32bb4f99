import pytest

from service.web.rate_limit import RateLimiter
from tests.service.tenants import bearer
from worker.settings import Settings


def test_a_minutes_allowance_may_come_at_once_and_refills_evenly():
    clock = [1000.0]
    limiter = RateLimiter(lambda: clock[0])
    assert [limiter.wait_seconds("a", 6) for _ in range(8)] == [0] * 6 + [10, 10]
    clock[0] += 20
    assert [limiter.wait_seconds("a", 6) for _ in range(3)] == [0, 0, 10]


@pytest.mark.parametrize("setting_overrides", [{"requests_per_minute": 20}])
def test_callers_and_kinds_of_request_have_allowances_of_their_own(app, client, tenant, other_tenant):
    app.extensions["rate_limiter"] = RateLimiter(lambda: 0)
    forged = [client.post("/v1/webhooks/school").status_code for _ in range(3)]
    assert forged == [401, 401, 429]
    assert [tenant.webhook(b"").status_code for _ in range(3)] == [422, 422, 429]
    polls = [tenant.call("GET", "/v1/analyses") for _ in range(21)]
    assert [poll.status_code for poll in polls] == [200] * 20 + [429]
    assert (polls[-1].headers["Retry-After"], polls[-1].json["code"]) == ("3", "rate_limited")
    other_tenant.get("/v1/analyses")
    assert client.get("/healthz").status_code == 200


@pytest.mark.parametrize(
    ("setting_overrides", "second_status"),
    [({"requests_per_minute": 1}, 429), ({"requests_per_minute": 1, "trusted_proxies": 1}, 401)],
)
def test_a_forwarded_address_counts_only_behind_a_trusted_proxy(client, second_status):
    attempts = [
        client.get("/v1/keys", headers=bearer("wrong") | {"X-Forwarded-For": f"192.0.2.{n}"}) for n in (1, 2)
    ]
    assert [attempt.status_code for attempt in attempts] == [401, second_status]


def test_the_default_admits_a_deadline_burst_and_its_polling(app, tenant):
    assert Settings().requests_per_minute >= 500 * 60  # each of 500 analyses polled every second
    app.extensions["rate_limiter"] = RateLimiter(lambda: 0)
    assert {tenant.webhook(b"").status_code for _ in range(500)} == {422}
