import pytest


@pytest.fixture
def analyses(tenant, finish):
    made = [tenant.upload(course=course, assignment=name) for course, name in ("a1", "a2", "b1")]
    finish()
    return made


def statuses(tenant, analyses):
    return [tenant.call("GET", analysis["report_url"]).status_code for analysis in analyses]


def test_an_analysis_an_assignment_and_a_course_are_erased_alone(tenant, analyses):
    tenant.call("DELETE", "/v1/courses/a/assignments/1", 204)
    assert statuses(tenant, analyses) == [404, 200, 200]
    tenant.call("DELETE", "/v1/courses/a", 204)
    assert statuses(tenant, analyses) == [404, 404, 200]
    tenant.call("DELETE", analyses[2]["url"], 204)
    assert tenant.get("/v1/courses")["courses"] == tenant.get("/v1/callbacks")["callbacks"] == []


@pytest.mark.parametrize(
    "path",
    [
        "/v1/courses/c",
        "/v1/students/%20",
        "/v1/courses/a?assignment=1",
        "/v1/students/pupil-s01?course=a",
        "/v1/courses/a/assignments/",
        "/v1/courses/a/students/",
    ],
)
def test_a_wrong_or_missing_id_erases_nothing_and_says_so(tenant, analyses, path):
    assert tenant.call("DELETE", path).status_code in (404, 405, 422)
    assert statuses(tenant, analyses) == [200, 200, 200]


@pytest.mark.parametrize(
    ("scope", "expected"), [("/v1/courses/a", [409, 409, 200]), ("/v1", [409, 409, 409])]
)
def test_erasing_a_student_withdraws_their_reports_at_once(tenant, analyses, scope, expected):
    refits = tenant.call("DELETE", f"{scope}/students/pupil-s01", 200).json["analyses"]
    assert [(refit["status"], refit["student_count"]) for refit in refits] == [
        ("queued", 11)
    ] * expected.count(409)
    assert statuses(tenant, analyses) == expected


def test_a_tenant_is_erased_only_on_confirmation(tenant, analyses):
    tenant.call("DELETE", "/v1/tenant", 422)
    tenant.call("DELETE", "/v1/tenant?confirm=school", 204)
    assert statuses(tenant, analyses) == [401, 401, 401]
