"""The isolation case of each route of the API itself."""

from tests.service.isolation.world import (
    ASSIGNMENT,
    CLASSMATE,
    COURSE,
    METRICS_TOKEN,
    NEIGHBOURING_COURSE,
    PREFIX,
    STUDENT,
    keyed,
    public,
)
from tests.service.tenants import bearer, class_csv, signed


def webhook(world):
    body = class_csv("sender")
    world.refuse([401], data=body)
    world.refuse([401], data=body, headers=world.owner.headers)
    world.refuse([401], data=body, headers=signed(world.twin.webhook_secret, body))
    assert (
        world.request(data=body, headers=signed(world.owner.webhook_secret, body, "id-1")).status_code == 202
    )
    # The same id and body from another tenant are its own message, not a repeat of the owner's.
    theirs = world.twin.webhook(body, "id-1").json["analyses"][0]
    world.twin.get(theirs["url"])
    world.owner.call("GET", theirs["url"], 404)


def upload(world):
    into_protected = {
        "data": class_csv("sender"),
        "query_string": {"course": COURSE, "assignment": ASSIGNMENT},
    }
    world.refuse([403], headers=bearer(world.neighbour_key), **into_protected)
    keyed(data=class_csv("sender"), query_string={"assignment": ASSIGNMENT, "replace": "true"})(world)


def review_event(course):
    rows = [{"author": STUDENT, "reviewer": CLASSMATE, "score": 3}]
    return {"type": "review.submitted", "data": {"course": course, "assignment": ASSIGNMENT, "reviews": rows}}


def collect(world):
    world.owner.call("POST", "/v1/events", 202, json=review_event(COURSE))


def event(world):
    with world.protecting():
        collect(world)
    withdrawal = {"course": COURSE, "assignment": ASSIGNMENT, "author": STUDENT, "reviewer": CLASSMATE}
    body = {"type": "review.withdrawn", "data": withdrawal}
    world.refuse([403], headers=bearer(world.neighbour_key), json=body)
    assert world.attempt(headers=world.twin.headers, json=body).status_code == 202
    keyed(json=review_event(NEIGHBOURING_COURSE))(world)


def listing(world):
    world.refuse(headers=bearer(world.neighbour_key), query_string={"course": COURSE})
    keyed()(world)


def callback_listing(world):
    for token in (world.neighbour_key, world.twin.api_key):
        found = world.attempt(headers=bearer(token), query_string={"analysis_id": world.ids["analysis_id"]})
        assert found.json["callbacks"] == []
    keyed()(world)


def queue_another(world):
    return {"analysis_id": world.owner.upload(class_csv(PREFIX), course=COURSE, assignment=ASSIGNMENT)["id"]}


def revoke_link(world):
    """Also through an analysis that the caller does own."""
    for token in (world.neighbour_key, world.twin.api_key):
        [own] = world.client.get("/v1/analyses", headers=bearer(token)).json["analyses"]
        world.refuse(path=world.path(analysis_id=own["id"]), headers=bearer(token))
    keyed()(world)


def open_link(world):
    for token in (
        world.ids["analysis_id"],
        world.ids["link_id"],
        world.owner.api_key,
        world.ids["token"][:-1],
    ):
        world.refuse([404], path=world.path(token=token))
    page = world.request(query_string={"student": CLASSMATE, "format": "json"}).text
    assert STUDENT in page
    assert page.count(PREFIX) == page.count(STUDENT)


def erase_tenant(world):
    world.refuse([422], headers=world.twin.headers, query_string={"confirm": world.owner.name})
    assert world.attempt(headers=world.twin.headers, query_string={"confirm": "twin"}).status_code == 204
    for token in (*world.not_keys, world.neighbour_key, world.read_only_key):
        world.refuse(headers=bearer(token), query_string={"confirm": world.owner.name})
    assert world.request(headers=world.owner.headers, query_string={"confirm": "owner"}).status_code == 204


def metrics(world):
    for token in ("", world.owner.api_key):
        world.refuse([401], headers=bearer(token))
    shown = world.attempt(headers=bearer(METRICS_TOKEN))
    assert shown.status_code == 200
    assert not [name for name in (COURSE, ASSIGNMENT, world.owner.name) if name in shown.text]


ANALYSIS = "/v1/analyses/<opaque:analysis_id>"
OF_COURSE = "/v1/courses/<opaque:course>"
OF_ASSIGNMENT = f"{OF_COURSE}/assignments/<opaque:assignment>"

CASES = {
    "GET /openapi.json": public(),
    "GET /docs": public(),
    "GET /healthz": public(),
    "GET /readyz": public(503),  # no worker runs
    "GET /metrics": metrics,
    "POST /v1/webhooks/<opaque:tenant>": webhook,
    "POST /v1/analyses": upload,
    "POST /v1/checks": upload,
    "POST /v1/events": event,
    f"GET {OF_COURSE}/collections": keyed(prepare=collect, ignores_unknown_ids=True),
    f"GET {OF_ASSIGNMENT}/collection": keyed(prepare=collect, query_string={"reviews": "true"}),
    f"POST {OF_ASSIGNMENT}/collection/report": keyed(prepare=collect),
    f"GET {ANALYSIS}/page": keyed(),
    "GET /v1/analyses": listing,
    f"GET {ANALYSIS}": keyed(),
    f"DELETE {ANALYSIS}": keyed(),
    f"GET {ANALYSIS}/report": keyed(),
    f"GET {ANALYSIS}/students/<opaque:student>/page": keyed(),
    f"POST {ANALYSIS}/cancel": keyed(prepare=queue_another),
    f"POST {ANALYSIS}/make-current": keyed(),
    f"POST {ANALYSIS}/dismiss": keyed(),
    f"POST {ANALYSIS}/links": keyed(),
    f"DELETE {ANALYSIS}/links/<opaque:link_id>": revoke_link,
    "GET /pages/<opaque:token>": open_link,
    "GET /v1/courses": keyed(),
    "GET /v1/courses/<opaque_path:course>/assignments": keyed(),
    "GET /v1/courses/<opaque_path:course>/assignments/<opaque_path:assignment>/report": keyed(),
    f"GET {OF_COURSE}/gradebook": keyed(),
    f"GET {OF_COURSE}/overview": keyed(),
    f"DELETE {OF_COURSE}": keyed(),
    f"GET {OF_ASSIGNMENT}": keyed(),
    f"PATCH {OF_ASSIGNMENT}": keyed(json={"title": "Essay"}),
    f"DELETE {OF_ASSIGNMENT}": keyed(),
    f"DELETE {OF_COURSE}/students/<opaque:student>": keyed(ignores_unknown_ids=True),
    "DELETE /v1/students/<opaque:student>": keyed(admin=True, ignores_unknown_ids=True),
    "GET /v1/callbacks": callback_listing,
    "POST /v1/callbacks/<opaque:callback_id>/replay": keyed(),
    "GET /v1/keys": keyed(admin=True),
    "POST /v1/keys": keyed(admin=True),
    "POST /v1/keys/<opaque:key_id>/rotate": keyed(admin=True),
    "DELETE /v1/keys/<opaque:key_id>": keyed(admin=True),
    "POST /v1/webhook-secret/rotate": keyed(admin=True),
    "GET /v1/tenant": keyed(admin=True),
    "PUT /v1/tenant/defaults": keyed(admin=True, json={"scale": "1:5"}),
    "PUT /v1/tenant/retention": keyed(admin=True, json={"days": 1}),
    "DELETE /v1/tenant": erase_tenant,
}
for parent in (ANALYSIS, OF_ASSIGNMENT):
    CASES |= {
        f"GET {parent}/gradebook": keyed(),
        f"GET {parent}/corrections": keyed(),
        f"POST {parent}/corrections": keyed(json={"instructor_scale": "0:20"}),
        f"POST {parent}/corrections/undo": keyed(json={"instructor_scale": True}),
    }
