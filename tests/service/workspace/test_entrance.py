import pytest
from sqlalchemy import update

from tests.service.tenants import class_csv
from tests.service.workspace.reader import Reader
from worker.store.columns import now
from worker.store.erasure import erase_lapsed
from worker.store.sign_in import InstructorInvitation


def test_the_front_page_says_how_to_get_in(app):
    assert "peerlens open" in Reader(app).open("/").words


@pytest.mark.parametrize("name", ["Writing 101", "..", "a/b %2F?", "<b>Łódź</b>"])
def test_a_course_of_any_name_can_be_added_and_opened(app, tenant, name):
    reader = Reader(app).accept(tenant.name, None)
    reader.press("Add the course", {"name": name})
    assert reader.go(name).words.startswith(f"{name} · Peerlens")
    assert "<b>" not in reader.text


def test_an_export_that_named_no_course_is_listed_too(app, tenant, finish):
    tenant.upload(assignment="Stray")
    finish()
    assert "pupil-s12" in Reader(app).accept(tenant.name, None).go("without a course", "Stray").text


def test_a_second_invitation_adds_a_course_and_leaves_open_forms_working(newcomer, tenant):
    form = newcomer.upload(class_csv()).form("Analyse")
    newcomer.accept(tenant.name, "Biology").accept(tenant.name, "5")
    newcomer.send(form)
    assert "5 Biology" in newcomer.open("/").words


def test_a_session_outlasts_the_link_that_began_it(app, newcomer, store):
    with store.writing() as session:
        session.execute(update(InstructorInvitation).values(opens_until=now()))
    erase_lapsed(store)
    assert "expired" in Reader(app).open(f"/invitations/{newcomer.token}", 404).words
    assert "Add an assignment" in newcomer.open().words


@pytest.mark.parametrize(("scheme", "is_secure"), [("https", True), ("http", False)])
def test_the_cookie_is_kept_from_scripts_and_other_sites(app, newcomer, scheme, is_secure):
    reply = app.test_client().get(f"/invitations/{newcomer.token}", base_url=f"{scheme}://localhost")
    cookie = reply.headers["Set-Cookie"]
    assert "HttpOnly" in cookie
    assert "SameSite=Lax" in cookie
    assert ("Secure" in cookie, cookie.startswith("__Host-")) == (is_secure, is_secure)


def test_no_site_may_frame_an_invited_instructors_pages(newcomer):
    for url in ("/", newcomer.home):
        assert newcomer.client.get(url).headers["Content-Security-Policy"].endswith("frame-ancestors 'none'")


@pytest.mark.parametrize("key", ["x", "é", "W10", "WzEsMl0", "bnVsbA"])
def test_a_damaged_address_signs_nobody_in(newcomer, key):
    assert "not signed in" in newcomer.open(f"/courses/{key}", 401).words
