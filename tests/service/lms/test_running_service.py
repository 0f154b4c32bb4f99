import threading

from tests.deployment import Deployment, export
from tests.service.lms.events import ACCOUNT, EventKeys, event
from tests.simulation.ratings import simulate_class
from tests.waiting import wait_until
from tests.worker.lms.fake_canvas import COURSE, TOKEN, FakeCanvas


def test_a_watched_course_is_reported_on_and_a_stalled_site_holds_up_no_fit(tmp_path):
    settings = {"allowed_hosts": "127.0.0.1", "pull_quiet_seconds": 0, "log_level": "DEBUG"}
    with (
        FakeCanvas() as canvas,
        EventKeys() as keys,
        Deployment(tmp_path, canvas_event_keys_url=keys.url, **settings) as service,
    ):
        tenant, answered = service.tenant, threading.Event()
        canvas.add_assignment(39)
        canvas.fail("/rubrics/", lambda: answered.wait(600) and None)
        site = {"system": "canvas", "site": canvas.url, "token": TOKEN, "root_account_uuid": ACCOUNT}
        connection = tenant.request("POST", "/v1/lms/connections", json=site).json()
        tenant.request(
            "POST", "/v1/lms/watches", json={"connection_id": connection["id"], "lms_course": COURSE}
        )

        def announced():
            return [call.json()["data"]["assignment"] for call in service.endpoint.received]

        wait_until(lambda: canvas.calls("/rubrics/"))
        tenant.send(export(simulate_class(8, reviews=3, criteria=2)))
        wait_until(lambda: announced() == ["hw1"], 600)
        answered.set()
        wait_until(lambda: announced() == ["hw1", "39"])

        canvas.assess(39, 101, 108, [1, 2])
        tenant.request("POST", connection["events_url"].removeprefix(service.url), data=event())
        wait_until(lambda: announced() == ["hw1", "39", "39"])
        first = tenant.current_report(COURSE, "39")["students"][0]
        assert (first["name"], first["review_count"]) == ("Student 1", 4)
        assert not [text for text in (TOKEN, "Student 1") if text in service.log.read_text()]
