import time
from urllib.parse import parse_qsl, urlsplit

import jwt
import pytest
from sqlalchemy import update

from tests.service.lti.fake_platform import CLAIM, CLIENT_ID, INSTRUCTOR, LEARNER, VOCABULARY, Platform, sign
from tests.service.lti.visits import Visit
from tests.service.workspace.reader import words_of
from worker.lti.transfers import forget_expired_visits
from worker.store import lti
from worker.store.columns import now


def assert_refused(reply, code, status=401):
    assert (reply.status_code, "Set-Cookie" in reply.headers) == (status, False)
    assert f'data-code="{code}"' in reply.text


def test_an_instructor_lands_on_the_courses_assignments(teacher):
    assert "Essay" in words_of(teacher.page())


def test_a_login_may_be_posted(client, platform):
    url = urlsplit(platform.login_url("teacher", "5"))
    first = client.post(url.path, data=dict(parse_qsl(url.query)))
    query = dict(parse_qsl(urlsplit(client.get(first.location).location).query))
    assert (query["login_hint"], query["lti_message_hint"]) == ("teacher", "5")


def test_a_launch_works_once(visit):
    person = visit()
    form = person.begin()
    assert person.finish(form).status_code == 303
    assert_refused(person.finish(form), "replayed")


def test_a_launch_works_only_in_the_browser_and_with_the_state_that_began_it(visit):
    person, other = visit(), visit()
    form = person.begin()
    assert_refused(other.finish(form), "other_browser")
    other.begin()
    assert_refused(other.finish(form), "other_browser")
    assert_refused(person.finish(form | {"state": person.begin()["state"]}), "other_browser")
    assert person.finish(form).status_code == 303


@pytest.mark.parametrize(
    ("changes", "code"),
    [
        (lambda now: {"exp": now - 60}, "expired"),
        (lambda now: {"iat": now - 5 * 3600, "exp": now + 3600}, "expired"),
        (lambda now: {"iat": now + 600}, "not_verified"),
        (lambda now: {"exp": None}, "not_verified"),
        (lambda now: {"aud": "another-tool"}, "misaddressed"),
        (lambda now: {"aud": "another-tool", "azp": None}, "unknown_platform"),
        (lambda now: {"aud": [CLIENT_ID, "another-tool"], "azp": "another-tool"}, "unknown_platform"),
        (lambda now: {"aud": [CLIENT_ID, "another-tool"], "azp": None}, "unknown_platform"),
        (lambda now: {"iss": "https://other.example"}, "unknown_platform"),
        (lambda now: {f"{CLAIM}/deployment_id": "other"}, "unknown_deployment"),
        (lambda now: {f"{CLAIM}/target_link_uri": "https://other.example/launch"}, "misaddressed"),
        (lambda now: {f"{CLAIM}/message_type": "LtiDeepLinkingRequest"}, "incomplete_launch"),
        (lambda now: {f"{CLAIM}/version": "1.1"}, "incomplete_launch"),
        (lambda now: {f"{CLAIM}/context": None}, "incomplete_launch"),
        (lambda now: {"sub": None}, "incomplete_launch"),
        (lambda now: {"nonce": "another"}, "other_browser"),
    ],
)
def test_a_launch_with_a_wrong_claim_is_refused(visit, changes, code):
    person = visit()
    assert_refused(person.finish(person.begin(**changes(int(time.time())))), code)


def test_an_audience_list_and_a_slightly_fast_clock_are_fine(visit):
    visit().launch(aud=[CLIENT_ID], azp=None, iat=int(time.time()) + 10)


def test_a_launch_needs_the_platforms_own_signature(visit):
    person = visit()
    form = person.begin()
    claims = jwt.decode(form["id_token"], options={"verify_signature": False})
    header = {"kid": jwt.get_unverified_header(form["id_token"])["kid"]}
    for token in (
        sign(claims, "stranger"),
        sign(claims, "stranger", header["kid"]),
        jwt.encode(claims, None, "none", header),
        jwt.encode(claims, jwt.PyJWK({"kty": "oct", "k": "k" * 44}), "HS256", header),
        "not a token",
    ):
        assert_refused(person.finish(form | {"id_token": token}), "not_verified")
    assert_refused(
        person.finish({"launch_url": form["launch_url"], "error": "login_required"}), "not_signed_in"
    )


def test_a_launch_for_one_tenant_is_refused_by_another(visit, other_tenant):
    person = visit()
    form = person.begin()
    elsewhere = other_tenant.get("/v1/lti/tool")["launch_url"]
    assert_refused(person.finish(form | {"launch_url": elsewhere}), "unknown_platform")


def test_only_course_roles_count(visit):
    staff = [f"{VOCABULARY}/institution/person#Instructor", f"{VOCABULARY}/system/person#Administrator"]
    assert "Add an assignment" not in visit().launch(**{f"{CLAIM}/roles": [LEARNER, *staff]}).page()
    assert "Add an assignment" in visit().launch(**{f"{CLAIM}/roles": [INSTRUCTOR]}).page()
    for roles in (staff, [], [f"{VOCABULARY}/membership#Mentor"]):
        person = visit()
        assert_refused(person.finish(person.begin(**{f"{CLAIM}/roles": roles})), "no_course_role", 403)


def test_a_students_launch_ends_the_instructors_session_in_that_browser(teacher):
    teacher.user = "user-1"
    assert "Add an assignment" not in teacher.launch().page()


def test_a_visit_expires_and_is_forgotten(teacher, store):
    with store.writing() as session:
        session.execute(update(lti.Visit).values(expires_at=now()))
    teacher.page(expect=401)
    forget_expired_visits(store)
    with store.reading() as session:
        assert session.query(lti.Visit).count() == 0


def test_deleting_a_platform_ends_its_visits(teacher, tenant):
    [platform] = tenant.get("/v1/lti/platforms")["platforms"]
    tenant.call("DELETE", f"/v1/lti/platforms/{platform['id']}", 204)
    teacher.page(expect=401)


def test_only_the_lms_may_frame_a_course_page(visit, platform):
    presentation = {"return_url": "https://learn.example.edu/courses/5;script-src *"}
    person = visit().launch(**{f"{CLAIM}/launch_presentation": presentation})
    policy = person.client.get(person.home).headers["Content-Security-Policy"]
    assert policy.endswith(f"frame-ancestors {platform.url} https://learn.example.edu")


@pytest.mark.parametrize("canvas", [True])
def test_a_canvas_course_is_named_by_canvas_and_not_by_a_custom_field(visit, tenant):
    tenant.upload(course="2", assignment="Ours")
    tenant.upload(course="3", assignment="Theirs")
    page = visit(course="2").launch(**{f"{CLAIM}/custom": {"canvas_course_id": "3"}}).page()
    assert ("Ours" in page, "Theirs" in page) == (True, False)


def test_another_sites_course_with_the_same_id_is_another_course(app, teacher, tenant):
    with Platform() as other:
        other.install(tenant)
        assert "Essay" not in Visit(app, other).launch().page()


@pytest.mark.parametrize(("same_site", "shared"), [(True, True), (False, False)])
def test_a_launch_opens_a_watched_course_only_from_its_own_site(visit, platform, tenant, same_site, shared):
    site = platform.url if same_site else "http://127.0.0.1:1"
    connection = {"system": "moodle", "site": site, "token": "t"}
    connection_id = tenant.call("POST", "/v1/lms/connections", 201, json=connection).json["id"]
    tenant.call("POST", "/v1/lms/watches", 201, json={"connection_id": connection_id, "lms_course": "5"})
    tenant.upload(course="5", assignment="Pulled")
    assert ("Pulled" in visit().launch().page()) == shared


def test_an_administrator_can_link_a_launched_course_to_another(teacher, tenant):
    tenant.upload(course="BIO 101", assignment="Lab report")
    [course] = tenant.get("/v1/lti/courses")["courses"]
    tenant.call("PATCH", f"/v1/lti/courses/{course['id']}", 200, json={"course": "BIO 101"})
    teacher.page(expect=401)
    page = teacher.launch().page()
    assert ("Lab report" in page, "Essay" in page) == (True, False)
