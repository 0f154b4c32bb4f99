from io import BytesIO
from urllib.parse import urlencode

from tests.service.isolation.world import (
    ASSIGNMENT,
    CLASSMATE,
    COURSE,
    NEIGHBOURING_COURSE,
    PREFIX,
    STUDENT,
    keyed,
    public,
)
from tests.service.lti.fake_platform import CLAIM, REGISTRATION_TOKEN, TEACHER, Platform
from tests.service.lti.visits import Visit, fields_of
from tests.service.tenants import class_csv
from worker.store.vault import digest

TOOL, PAGES = "/lti/<opaque:tenant>", "/lti/courses/<opaque:link>"
ASSIGNMENT_PAGE, ANALYSIS_PAGE = (
    f"{PAGES}/assignments/<opaque:assignment_id>",
    f"{PAGES}/analyses/<opaque:analysis_id>",
)
REGISTRATION = {"issuer": "http://127.0.0.1:1", "client_id": "1", "deployment_ids": ["1"]}
REGISTRATION |= dict.fromkeys(("auth_url", "token_url", "keys_url"), "http://127.0.0.1:1/never-requested")


def launched(world, platform, user=TEACHER, course=COURSE):
    visit = Visit(world.app, platform, user, course).launch()
    visit.cookie = visit.client.get_cookie(f"__Host-peerlens-{visit.link}").value
    visit.form_token = digest(f"form {visit.cookie}")  # a student can work it out too
    return visit


def installed(world):
    with Platform() as platform:
        ids = {"platform_id": platform.install(world.owner)["id"], "link_id": launched(world, platform).link}
    world.secrets |= set(ids.values())
    return ids


def in_course(*, students=False, query=None, data=dict):
    """Outsiders try with their own session, at the protected course's address and at their own course's."""

    def case(world):
        with Platform() as platform, Platform() as twins:
            platform.enrol("student", lis_person_sourcedid=STUDENT)
            platform.enrol("unmatched")
            platform.install(world.owner)
            twins.install(world.twin)
            with world.protecting():
                teacher, student = launched(world, platform), launched(world, platform, "student")
                preview = teacher.preview()
                teacher.confirm("release", preview)
            world.ids |= {"link": teacher.link, "assignment_id": teacher.assignment_url().rpartition("/")[2]}

            def as_sent_by(visit, **fields):
                form = {"form_token": visit.form_token, "previewed": fields_of(preview)["previewed"]}
                body = {"data": form | data() | fields} if world.method == "POST" else {}
                return {"client": visit.client, "query_string": query, **body}

            world.refuse([401], headers=world.owner.headers)
            for outsider in (launched(world, platform, course=NEIGHBOURING_COURSE), launched(world, twins)):
                outsider.client.set_cookie(f"__Host-peerlens-{teacher.link}", outsider.cookie)
                world.refuse([401], **as_sent_by(outsider))
                world.attempt(world.path(link=outsider.link), **as_sent_by(outsider))
            if students:
                world.attempt(**as_sent_by(launched(world, platform, "unmatched")))
                own = world.request(**as_sent_by(student))
                assert (own.status_code, CLASSMATE in own.text, world.ids["analysis_id"] in own.text) == (
                    200,
                    False,
                    False,
                )
                return
            world.refuse([403], **as_sent_by(student))
            if world.method == "POST":
                for token in ("", student.form_token):
                    world.refuse([403], **as_sent_by(teacher, form_token=token))
            assert world.request(**as_sent_by(teacher)).status_code in (200, 303)

    return case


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


def export():
    return {"file": (BytesIO(class_csv("sender")), "export.csv"), "assignment": ASSIGNMENT}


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
    f"GET {PAGES}": in_course(students=True),
    f"GET {PAGES}/results/<opaque:assignment_id>": in_course(students=True),
    f"POST {PAGES}/uploads": in_course(data=export),
    f"POST {PAGES}/release": in_course(),
    f"POST {PAGES}/transfer": in_course(),
    f"GET {ASSIGNMENT_PAGE}": in_course(),
    f"POST {ASSIGNMENT_PAGE}/corrections": in_course(data=lambda: {f"grade:{PREFIX}-s03": "5"}),
    f"POST {ASSIGNMENT_PAGE}/withdrawal": in_course(),
    f"GET {ANALYSIS_PAGE}": in_course(),
    f"GET {ANALYSIS_PAGE}/student": in_course(query={"id": CLASSMATE}),
    f"GET {ANALYSIS_PAGE}/preview": in_course(),
    f"POST {ANALYSIS_PAGE}/acceptance": in_course(),
}
