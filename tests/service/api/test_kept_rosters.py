import json

import pytest

from schemas.review_set import Person
from tests.service.tenants import bearer, class_csv
from worker.store.analyses import get_analysis, load_input
from worker.store.rosters import set_course_roster

PLACE = {"course": "bio", "assignment": "hw1"}


def roster(name):
    return [{"id": f"pupil-s{number:02d}", "name": f"{name} {number}"} for number in range(1, 13)]


@pytest.fixture
def first_name(tenant, store):
    def after_upload(content=None, **options):
        analysis = tenant.upload(content, **options)
        with store.reading() as session:
            people = load_input(session, get_analysis(session, "school", analysis["id"])).roster
        return people[0].name if people else None

    return after_upload


def test_an_export_without_a_roster_keeps_its_assignments_until_another_comes(tenant, first_name):
    tenant.upload(roster=json.dumps(roster("Ada")), **PLACE)
    tenant.call("POST", "/v1/courses/bio/assignments/hw1/corrections", 202, json={"instructor_scale": "0:9"})
    assert [first_name(**PLACE), first_name(round="2", **PLACE)] == ["Ada 1", "Ada 1"]
    assert first_name(course="bio", assignment="hw2") is None
    assert [first_name(roster=json.dumps(roster("Ben")), **PLACE), first_name(**PLACE)] == ["Ben 1", "Ben 1"]
    assert [first_name(roster="[]", **PLACE), first_name(**PLACE)] == [None, None]


def test_it_is_kept_where_only_the_file_names_the_assignment(tenant, first_name):
    tenant.upload(roster=json.dumps(roster("Ada")), **PLACE)
    header, *rows = class_csv().decode().splitlines()
    assert (
        first_name("\n".join([f"course,assignment,{header}", *(f"bio,hw1,{row}" for row in rows)])) == "Ada 1"
    )


def test_a_courses_or_tenants_roster_is_read_afresh_each_time(tenant, store, first_name):
    for name in ("Ada", "Ben"):
        tenant.call("PUT", "/v1/tenant/defaults", 200, json={"roster": roster(name)})
        assert first_name(**PLACE) == f"{name} 1"
    for name in ("Cy", "Dee"):
        set_course_roster(store, "school", "bio", [Person(**entry) for entry in roster(name)])
        assert first_name(**PLACE) == f"{name} 1"


def test_a_key_learns_nothing_of_another_courses_roster(tenant):
    tenant.upload(roster=json.dumps(roster("Ada")), **PLACE)
    limited = bearer(tenant.issue_key(course="physics")["api_key"])
    refusal = tenant.call("POST", "/v1/checks", 403, limited, data=class_csv(), query_string=PLACE)
    assert "Ada" not in refusal.text
