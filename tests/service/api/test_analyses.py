import csv
import io

import pytest

from tests.service.tenants import class_csv
from worker.store.database import FITS
from worker.store.jobs import claim_job, renew_lease


def test_status_follows_the_job(tenant, store):
    analysis = tenant.upload()
    assert analysis["progress"]["stage"] == "Waiting for a worker"
    with store.writing() as session:
        renew_lease(session, claim_job(session, FITS), "sampling")
    running = tenant.get(analysis["url"])
    assert (running["status"], running["progress"]["stage"], running["error"]) == (
        "running",
        "sampling",
        None,
    )
    assert tenant.call("GET", analysis["report_url"], 409).json["code"] == "report_not_ready"


def test_a_cancelled_analysis_states_why_it_has_no_report(tenant):
    analysis = tenant.upload()
    cancelled = tenant.call("POST", f"{analysis['url']}/cancel", 200).json
    assert (cancelled["status"], cancelled["error"]["code"], cancelled["progress"]) == (
        "failed",
        "cancelled",
        None,
    )
    assert tenant.call("GET", analysis["report_url"], 409).json["code"] == "analysis_failed"


def test_a_finished_analysis_has_its_report_and_cannot_be_cancelled(tenant, finish, class_report):
    analysis = tenant.upload()
    finish()
    tenant.call("POST", f"{analysis['url']}/cancel", 409)
    assert tenant.get(analysis["url"])["status"] == "succeeded"
    assert tenant.get(analysis["report_url"]) == class_report


@pytest.mark.parametrize(
    ("query", "accept", "media_type"),
    [
        ("", "", "application/json"),
        ("", "text/html, image/gif, */*; q=.2", "application/json"),
        ("", "text/html", "text/html"),
        ("", "text/csv", "text/csv"),
        ("?format=html", "application/json", "text/html"),
    ],
)
def test_the_format_comes_from_the_query_or_else_from_accept(tenant, finish, query, accept, media_type):
    analysis = tenant.upload()
    finish()
    assert (
        tenant.call("GET", analysis["report_url"] + query, 200, headers={"Accept": accept}).mimetype
        == media_type
    )


@pytest.mark.parametrize(("report_format", "name"), [("csv", "report.csv"), ("gradebook", "gradebook.csv")])
def test_tables_download_with_a_row_for_each_student(tenant, finish, report_format, name):
    analysis = tenant.upload()
    finish()
    response = tenant.call("GET", f"{analysis['report_url']}?format={report_format}", 200)
    assert name in response.headers["Content-Disposition"]
    assert len(list(csv.DictReader(io.StringIO(response.text)))) == 12


def test_a_student_has_a_page_and_a_stranger_has_none(tenant, finish):
    analysis = tenant.upload()
    finish()
    assert "pupil-s03" in tenant.call("GET", f"{analysis['url']}/students/pupil-s03/page", 200).text
    tenant.call("GET", f"{analysis['url']}/students/nobody/page", 404)


def test_paging_keeps_its_filter_and_is_not_shifted_by_new_analyses(tenant):
    wanted = [tenant.upload(course=course)["id"] for course in ["a/b &c", "other"] * 5][::2]
    page = tenant.get("/v1/analyses", course="a/b &c", limit=2)
    seen = page["analyses"]
    while page["next"]:
        tenant.upload(course="a/b &c")
        page = tenant.get(page["next"])
        seen += page["analyses"]
    assert [analysis["id"] for analysis in seen] == wanted[::-1]


def test_the_list_filters_by_status(tenant):
    first, _ = tenant.upload(), tenant.upload()
    tenant.call("POST", f"{first['url']}/cancel", 200)
    assert [found["id"] for found in tenant.get("/v1/analyses", status="failed")["analyses"]] == [first["id"]]


@pytest.mark.parametrize("query", ["limit=0", "limit=501", "status=done", "cursor=1e99", "cuorse=bio"])
def test_a_bad_query_is_refused_by_name(tenant, query):
    problem = tenant.call("GET", f"/v1/analyses?{query}", 422).json
    assert problem["errors"][0]["field"] == query.partition("=")[0]


def test_an_export_of_another_class_is_current_only_once_accepted(tenant, finish):
    tenant.upload(course="bio", assignment="hw1")
    other = tenant.upload(class_csv("other"), course="bio", assignment="hw1")
    finish()
    current = "/v1/courses/bio/assignments/hw1/report"
    assert (other["held"], tenant.get(current)["students"][0]["id"]) == ("smaller_class", "pupil-s01")
    assert tenant.call("POST", f"{other['url']}/make-current", 200).json["current"]
    assert tenant.get(current)["students"][0]["id"] == "other-s01"


def test_callbacks_are_listed_in_pages_and_replayed(tenant, finish):
    cancelled, finished = tenant.upload(), tenant.upload()
    tenant.call("POST", f"{cancelled['url']}/cancel", 200)
    finish()
    first = tenant.get("/v1/callbacks", limit=1)
    second = tenant.get(first["next"])
    listed = first["callbacks"] + second["callbacks"]
    assert [(each["event"], each["analysis_id"]) for each in listed] == [
        ("report.ready", finished["id"]),
        ("report.failed", cancelled["id"]),
    ]
    assert second["next"] is None
    replayed = tenant.call("POST", f"/v1/callbacks/{listed[0]['id']}/replay", 202).json
    assert (replayed["id"], replayed["status"]) == (listed[0]["id"], "pending")
    assert replayed["due_at"] > listed[0]["due_at"]
