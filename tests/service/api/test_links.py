from datetime import timedelta

import pytest

from worker.store import links
from worker.store.columns import now


@pytest.fixture
def analysis(tenant, finish):
    queued = tenant.upload()
    tenant.call("POST", f"{queued['url']}/links", 409)
    finish()
    return queued


def test_a_link_opens_the_instructors_page_until_it_expires(client, tenant, analysis, monkeypatch):
    link = tenant.call("POST", f"{analysis['url']}/links", 201, json={"expires_in_seconds": 60}).json
    page = client.get(link["url"])
    assert page.text == tenant.call("GET", f"{analysis['report_url']}?format=html").text
    assert (page.headers["Referrer-Policy"], page.headers["Cache-Control"]) == ("no-referrer", "no-store")
    monkeypatch.setattr(links, "now", lambda: now() + timedelta(seconds=61))
    expired = client.get(link["url"])
    assert (expired.status_code, expired.mimetype) == (404, "text/html")


def test_a_revoked_link_stops_working(client, tenant, analysis):
    link = tenant.call("POST", f"{analysis['url']}/links", 201, json={"student": "pupil-s01"}).json
    assert client.get(link["url"]).status_code == 200
    tenant.call("DELETE", f"{analysis['url']}/links/{link['id']}", 204)
    assert client.get(link["url"]).status_code == 404


@pytest.mark.parametrize(
    "asked", [{"student": ""}, {"student": " "}, {"student": None}, {"student_id": "pupil-s01"}]
)
def test_a_slip_in_naming_the_student_never_yields_the_instructors_page(tenant, analysis, asked):
    tenant.call("POST", f"{analysis['url']}/links", 422, json=asked)


def test_a_student_named_in_the_query_or_a_form_is_not_overlooked(tenant, analysis):
    tenant.call("POST", f"{analysis['url']}/links?student=pupil-s01", 422)
    tenant.call("POST", f"{analysis['url']}/links", 422, data={"student": "pupil-s01"})


def test_no_link_is_issued_for_a_student_who_is_not_there(tenant, analysis):
    tenant.call("POST", f"{analysis['url']}/links", 404, json={"student": "nobody"})


@pytest.mark.parametrize("setting_overrides", [{"public_url": "https://reviews.example"}])
def test_links_use_the_public_address(tenant, analysis):
    assert (
        tenant.call("POST", f"{analysis['url']}/links")
        .json["url"]
        .startswith("https://reviews.example/pages/")
    )
