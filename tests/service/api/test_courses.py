from urllib.parse import quote

import pytest

from tests.service.tenants import bearer, class_csv

IDS = [
    "course-v1:MITx+6.002x+2026",
    "MIT/6.002x/Fall 2026",
    "物理 Ⅱ",
    "100%2F?#",
    "a//b/",
    "assignments",
    "report",
    "007",
]


def path_of(course, assignment, safe=""):
    return f"/v1/courses/{quote(course, safe)}/assignments/{quote(assignment, safe)}/report"


@pytest.mark.parametrize("opaque", IDS)
def test_any_id_works_in_the_urls(tenant, finish, opaque):
    tenant.upload(course=opaque, assignment=opaque)
    finish()
    [course] = tenant.get("/v1/courses")["courses"]
    [entry] = tenant.get(course["assignments_url"])["assignments"]
    for path in (entry["report_url"], path_of(opaque, opaque), path_of(opaque, opaque, safe="/+:")):
        report = tenant.get(path)
        assert (report["course"], report["assignment"]) == (opaque, opaque)


def test_ids_that_spell_the_same_path_stay_apart(tenant, finish):
    pairs = [("a/assignments/b", "c"), ("a", "b/assignments/c"), ("a", "hw1"), ("b", "hw1")]
    for course, assignment in pairs:
        tenant.upload(course=course, assignment=assignment)
    finish()
    reports = [tenant.get(path_of(*pair)) for pair in pairs]
    assert [(report["course"], report["assignment"]) for report in reports] == pairs


def test_the_current_report_stays_until_a_corrected_export_has_its_own(tenant, finish):
    first = tenant.upload(course="bio", assignment="hw1")
    tenant.call("GET", path_of("bio", "hw1"), 409)
    finish()
    second = tenant.upload(class_csv(seed=1), course="bio", assignment="hw1", replace=True)
    [entry] = tenant.get("/v1/courses/bio/assignments")["assignments"]
    assert (entry["current"]["id"], entry["latest"]["id"]) == (first["id"], second["id"])
    finish()
    [entry] = tenant.get("/v1/courses/bio/assignments")["assignments"]
    assert entry["current"]["id"] == second["id"]
    assert tenant.get(first["report_url"])["students"]


def test_courses_come_in_pages_and_a_course_key_sees_its_own(tenant):
    for course in "cab":
        tenant.upload(course=course, assignment="hw1")
    first = tenant.get("/v1/courses", limit=2)
    assert [entry["course"] for entry in first["courses"] + tenant.get(first["next"])["courses"]] == list(
        "abc"
    )
    limited = bearer(tenant.issue_key(course="b")["api_key"])
    assert [
        entry["course"] for entry in tenant.call("GET", "/v1/courses", headers=limited).json["courses"]
    ] == ["b"]
    tenant.call("GET", "/v1/courses/b/assignments", 200, headers=limited)


def test_the_overview_follows_students_across_assignments(tenant, finish):
    for assignment in ("hw1", "hw2"):
        tenant.upload(course="bio", assignment=assignment)
    tenant.call("GET", "/v1/courses/bio/overview", 409)
    finish()
    overview = tenant.get("/v1/courses/bio/overview")
    assert [entry["assignment"] for entry in overview["assignments"]] == ["hw1", "hw2"]
    assert len(overview["students"]) == len(overview["reviewers"]) == 12
    tenant.call("GET", "/v1/courses/chemistry/overview", 404)


def test_an_assignment_shows_what_is_pending_or_held_and_can_be_renamed(tenant, finish):
    path = "/v1/courses/bio/assignments/hw1"
    first = tenant.upload(course="bio", assignment="hw1")
    assert tenant.get(path)["pending"]["id"] == first["id"]
    other_reviews = tenant.upload(class_csv(seed=1), course="bio", assignment="hw1")
    finish()
    shown = tenant.call("PATCH", path, 200, json={"title": "Cells"}).json
    assert (shown["title"], shown["pending"], shown["current"]["id"]) == ("Cells", None, first["id"])
    assert shown["held"]["id"] == other_reviews["id"]
    assert tenant.call("POST", f"{other_reviews['url']}/dismiss", 200).json["held"] == "dismissed"
    assert tenant.get(path)["held"] is None


@pytest.mark.parametrize("form", ["gradebook", "canvas", "moodle"])
def test_a_gradebooks_own_path_gives_what_the_format_does(tenant, finish, form):
    url = tenant.upload(course="bio", assignment="hw1")["url"]
    finish()
    expected = tenant.call("GET", f"{url}/report?format={form}", 200).data
    for parent in (url, "/v1/courses/bio/assignments/hw1"):
        assert tenant.call("GET", f"{parent}/gradebook?format={form}", 200).data == expected
    assert tenant.call("GET", f"/v1/courses/bio/gradebook?format={form}", 200).mimetype == "text/csv"
