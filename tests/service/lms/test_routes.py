from datetime import datetime, timedelta

import pytest
from sqlalchemy import update

from service.lms import key_sets
from tests.service.lms.events import ACCOUNT, EventKeys, event
from tests.service.lti.fake_platform import Platform
from tests.service.lti.visits import Visit, words_of
from tests.worker.lms.fake_canvas import COURSE, TOKEN, FakeCanvas
from worker.lms.watching import pull_due_watches
from worker.store.columns import now
from worker.store.lms import Connection, Watch

CONNECTIONS, WATCHES = "/v1/lms/connections", "/v1/lms/watches"


@pytest.fixture
def keys():
    with EventKeys() as site:
        yield site


@pytest.fixture
def setting_overrides(keys):
    return {"allowed_hosts": ("127.0.0.1",), "canvas_event_keys_url": keys.url}


@pytest.fixture
def canvas():
    with FakeCanvas() as site:
        site.add_assignment(39)
        yield site


def connect(tenant, site, expect=201, **changes):
    given = {"system": "canvas", "site": site, "token": TOKEN, "root_account_uuid": ACCOUNT}
    return tenant.call("POST", CONNECTIONS, expect, json=given | changes).json


def watch(tenant, connection, expect=201, **changes):
    given = {"connection_id": connection["id"], "lms_course": COURSE}
    return tenant.call("POST", WATCHES, expect, json=given | changes).json


@pytest.fixture
def deliver(tenant, client, canvas, store):
    """Posts an event for a course that is not due. It returns the status, and whether a pull is now near."""
    connection = connect(tenant, canvas.url)
    url = f"{WATCHES}/{watch(tenant, connection)['id']}"

    def post(body):
        with store.writing() as session:
            session.execute(update(Watch).values(due_at=now() + timedelta(days=2), burst_at=None))
        status = client.post(connection["events_url"], data=body).status_code
        return status, datetime.fromisoformat(tenant.get(url)["due_at"]) < now() + timedelta(days=1)

    return post


def test_a_watched_course_shows_its_assignments_and_their_causes(tenant, canvas, store):
    canvas.add_assignment(40, rubric=None)
    created = watch(tenant, connect(tenant, f"{canvas.url}/courses/2/assignments"), course="BIO 101")
    pull_due_watches(store)
    pulled, unusable = tenant.get(f"{WATCHES}/{created['id']}")["assignments"]
    assert pulled == {"id": "39", "name": "Essay 39", "status": "pulled", "error_code": None, "error": None}
    assert (unusable["status"], "rubric" in unusable["error"]) == ("unusable", True)
    [analysis] = tenant.get("/v1/analyses")["analyses"]
    assert (analysis["course"], analysis["assignment"]) == ("BIO 101", "39")


def test_an_instructor_sees_pulled_assignments_by_name_and_why_a_pull_failed(app, tenant, canvas, store):
    connection = connect(tenant, canvas.url)
    created = watch(tenant, connection)
    pull_due_watches(store)
    tenant.call("PATCH", f"{CONNECTIONS}/{connection['id']}", 200, json={"token": "expired"})
    tenant.call("POST", f"{WATCHES}/{created['id']}/pull", 202)
    pull_due_watches(store)
    with Platform() as platform:
        platform.install(tenant)
        Visit(app, platform).launch()
        [link] = tenant.get("/v1/lti/courses")["courses"]
        tenant.call("PATCH", f"/v1/lti/courses/{link['id']}", 200, json={"course": COURSE})
        words = words_of(Visit(app, platform).launch().page())
    assert "Essay 39" in words
    assert "Canvas refused the token" in words


def test_the_token_is_encrypted_and_never_returned(tenant, canvas, store):
    connection = connect(tenant, canvas.url)
    changed = tenant.call("PATCH", f"{CONNECTIONS}/{connection['id']}", 200, json={"token": TOKEN}).json
    refused = connect(tenant, canvas.url, 422, token=f"Bearer {TOKEN}")
    with store.reading() as session:
        sealed = session.query(Connection).one().token
    assert TOKEN not in sealed
    assert not [
        text
        for text in (TOKEN, sealed)
        if text in str([connection, changed, refused, tenant.get(CONNECTIONS)])
    ]


def test_a_token_cannot_be_pointed_at_another_site(tenant, canvas):
    connection = connect(tenant, canvas.url)
    tenant.call("PATCH", f"{CONNECTIONS}/{connection['id']}", 422, json={"site": "http://127.0.0.1:1"})


@pytest.mark.parametrize(
    ("system", "site", "code"),
    [
        ("canvas", "http://canvas.example.edu", "insecure_url"),
        ("moodle", "https://example.edu/moodle\n", "invalid_url"),
        ("canvas", "canvas.example.edu", "invalid_url"),
        ("canvas", "https://user:password@canvas.example.edu", "invalid_url"),
        ("moodle", "https://moodle.example.edu/course/view.php?id=5", "invalid_url"),
    ],
)
def test_an_unusable_address_is_refused(tenant, system, site, code):
    assert connect(tenant, site, 422, system=system)["code"] == code


def test_two_sites_courses_never_share_an_id(tenant, other_tenant, canvas):
    first, second = connect(tenant, canvas.url), connect(tenant, "http://127.0.0.1:1")
    watch(other_tenant, first, 404)
    watch(tenant, first)
    assert watch(tenant, first, 409)["code"] == "watch_exists"
    assert watch(tenant, second, 409)["code"] == "course_taken"
    watch(tenant, second, course="second:2")


@pytest.mark.parametrize(
    "changes", [{"lms_course": "../1"}, {"options": {"model": "x"}}, {"options": {"round": "1"}}]
)
def test_a_wrong_watch_is_refused(tenant, canvas, changes):
    watch(tenant, connect(tenant, canvas.url), 422, **changes)


def test_a_signed_event_brings_the_pull_forward(deliver, keys):
    for body in (event(), f'"{event()}"\n', event(context_id="2")):
        assert deliver(body) == (204, True)
    assert len(keys.seen) == 1


def test_an_event_about_something_else_is_taken_and_ignored(deliver):
    for changes in (
        {"context_id": "3"},
        {"context_type": "Account"},
        {"context_id": None},
        {"event_name": "logged_in"},
    ):
        assert deliver(event(**changes)) == (204, False)


def test_an_event_that_is_not_verified_is_refused(deliver):
    unsigned = f'{{"metadata": {{"event_name": "rubric_assessed", "root_account_uuid": "{ACCOUNT}"}}}}'
    forged = f"{event().rpartition('.')[0]}.{event(context_id='3').rpartition('.')[2]}"
    for body in (
        unsigned,
        forged,
        b"\xff",
        "",
        event("stranger"),
        event(root_account_uuid="another-customer"),
    ):
        assert deliver(body) == (401, False)


def test_a_new_key_is_fetched_but_not_for_every_unknown_one(deliver, keys, monkeypatch):
    monkeypatch.setattr(key_sets, "REFETCH_SECONDS", 3600)
    assert [deliver(event("stranger"))[0] for _ in range(3)] == [401] * 3
    assert len(keys.seen) == 1
    keys.names.append("stranger")
    monkeypatch.setattr(key_sets, "REFETCH_SECONDS", 0)
    assert deliver(event("stranger")) == (204, True)


def test_keys_that_cannot_be_had_are_no_verdict(deliver, keys):
    keys.fail("/jwks", ("Gateway timeout", 504))
    assert deliver(event()) == (503, False)
