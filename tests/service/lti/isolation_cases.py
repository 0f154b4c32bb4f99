from urllib.parse import urlencode

from tests.service.isolation.world import (
    ASSIGNMENT,
    COURSE,
    keyed,
    public,
)
from tests.service.lti.fake_platform import CLAIM, REGISTRATION_TOKEN, TEACHER, Platform
from tests.service.lti.visits import Visit

TOOL = "/lti/<opaque:tenant>"
REGISTRATION = {"issuer": "http://127.0.0.1:1", "client_id": "1", "deployment_ids": ["1"]}
REGISTRATION |= dict.fromkeys(("auth_url", "token_url", "keys_url"), "http://127.0.0.1:1/never-requested")


def launched(world, platform, user=TEACHER, course=COURSE):
    return Visit(world.app, platform, user, course).launch()


def installed(world):
    with Platform() as platform:
        ids = {"platform_id": platform.install(world.owner)["id"], "link_id": launched(world, platform).key}
    world.secrets |= set(ids.values())
    return ids


def launch(world):
    """The twin's platform signs for the same course id, at the owner's address and at its own."""
    with Platform() as platform, Platform() as twins:
        platform.install(world.owner)
        twins.install(world.twin)
        visit = Visit(world.app, twins, course=COURSE)
        for changes in (
            {"iss": platform.url},
            {f"{CLAIM}/target_link_uri": f"http://localhost{world.path()}"},
        ):
            world.refuse([401], client=visit.client, data=visit.begin(**changes))
        assert ASSIGNMENT in world.attempt(visit.launch().home, visit.client, method="GET").text
        assert ASSIGNMENT in launched(world, platform).page()


def login(world):
    with Platform() as platform:
        platform.install(world.owner)
        world.refuse([401], path=world.path(tenant=world.twin.name), query_string={"iss": platform.url})
        world.refuse([303], query_string={"iss": platform.url})


def register(world):
    with Platform() as platform:
        query = {
            "openid_configuration": f"{platform.url}/openid-configuration",
            "registration_token": REGISTRATION_TOKEN,
        }
        theirs, own = (
            tenant.call("POST", "/v1/lti/invitations", 201).json["registration_url"].partition("?")[2]
            for tenant in (world.twin, world.owner)
        )
        world.refuse([403], query_string=f"{theirs}&{urlencode(query)}")
        assert world.request(query_string=f"{own}&{urlencode(query)}").status_code == 200


def keys(world):
    world.request()  # makes the key
    public()(world)


CASES = {
    "GET /v1/lti/tool": keyed(admin=True),
    "POST /v1/lti/invitations": keyed(admin=True),
    "POST /v1/lti/platforms": keyed(admin=True, json=REGISTRATION),
    "GET /v1/lti/platforms": keyed(admin=True, prepare=installed),
    "PATCH /v1/lti/platforms/<opaque:platform_id>": keyed(
        admin=True, prepare=installed, json={"deployment_ids": ["2"]}
    ),
    "DELETE /v1/lti/platforms/<opaque:platform_id>": keyed(admin=True, prepare=installed),
    "GET /v1/lti/courses": keyed(admin=True, prepare=installed),
    "PATCH /v1/lti/courses/<opaque:link_id>": keyed(
        admin=True, prepare=installed, json={"course": "another"}
    ),
    f"GET {TOOL}/keys": keys,
    f"GET {TOOL}/register": register,
    f"GET {TOOL}/login": login,
    f"POST {TOOL}/login": login,
    f"POST {TOOL}/launch": launch,
}
