from dataclasses import replace

from tests.service.isolation.world import COURSE, keyed
from tests.service.lms.events import ACCOUNT, EventKeys, event
from tests.service.tenants import bearer

CONNECTIONS, WATCHES = "/v1/lms/connections", "/v1/lms/watches"
CONNECTION, WATCH = f"{CONNECTIONS}/<opaque:connection_id>", f"{WATCHES}/<opaque:watch_id>"
SITE = {"system": "canvas", "site": "http://127.0.0.1:1", "token": "the-lms-token"}  # no worker runs


def watched(world):
    connection = world.owner.call("POST", CONNECTIONS, 201, json=SITE | {"root_account_uuid": ACCOUNT}).json
    given = {"connection_id": connection["id"], "lms_course": "2", "course": COURSE}
    ids = {
        "connection_id": connection["id"],
        "watch_id": world.owner.call("POST", WATCHES, 201, json=given).json["id"],
    }
    world.secrets |= {SITE["token"], ACCOUNT, *ids.values()}
    return ids


def watch_course(world):
    with world.protecting():
        given = {"connection_id": watched(world)["connection_id"], "lms_course": "3"}
    for token in (*world.not_keys, world.read_only_key, world.neighbour_key, world.twin.api_key):
        world.refuse(headers=bearer(token), json=given)
    assert world.request(headers=world.owner.headers, json=given).status_code == 201


def live_event(world):
    with world.protecting():
        world.ids |= watched(world)
    with EventKeys() as keys:
        world.store.settings = replace(world.store.settings, canvas_event_keys_url=keys.url)
        for body in ("{}", event("stranger"), event(root_account_uuid="the-twins")):
            world.refuse([401], data=body, headers=world.owner.headers)
        assert world.request(data=event()).status_code == 204


CASES = {
    f"POST {CONNECTIONS}": keyed(admin=True, prepare=watched, json=SITE),
    f"GET {CONNECTIONS}": keyed(admin=True, prepare=watched),
    f"PATCH {CONNECTION}": keyed(admin=True, prepare=watched, json={"token": "another"}),
    f"DELETE {CONNECTION}": keyed(admin=True, prepare=watched),
    f"POST {CONNECTION}/events": live_event,
    f"POST {WATCHES}": watch_course,
    f"GET {WATCHES}": keyed(prepare=watched),
    f"GET {WATCH}": keyed(prepare=watched),
    f"POST {WATCH}/pull": keyed(prepare=watched),
    f"DELETE {WATCH}": keyed(admin=True, prepare=watched),
}
