import numpy as np
import pytest

from schemas.corrections import apply_corrections
from tests.service.tenants import class_csv
from worker.store.analyses import get_analysis, load_input
from worker.store.corrections import load_corrections

URL = "/v1/courses/bio/assignments/hw1/corrections"
HARSH = {"excluded_reviews": [{"reviewer": "pupil-s02"}]}


@pytest.fixture
def first(tenant):
    return tenant.upload(course="bio", assignment="hw1", scale="1:7")


def to_be_fitted(store, analysis):
    with store.reading() as session:
        job = get_analysis(session, "school", analysis["id"])
        return apply_corrections(load_input(session, job), load_corrections(session, job.assignment_id))


def test_corrections_add_up_and_survive_the_next_export(tenant, store, first):
    tenant.call("POST", URL, 202, json={"instructor_grades": {"pupil-s01": 80}, "instructor_scale": "0:100"})
    answer = tenant.call(
        "POST", f"{first['url']}/corrections", 202, json=HARSH | {"instructor_grades": {"pupil-s03": 55}}
    ).json
    assert (answer["analyses"][0]["status"], answer["analyses"][0]["source"]) == ("queued", "correction")
    assert answer["corrections"] == tenant.get(URL)
    review_set = to_be_fitted(store, tenant.upload(class_csv(seed=1), course="bio", assignment="hw1"))
    np.testing.assert_equal(review_set.instructor_grades[:3], [80, np.nan, 55])
    assert len(review_set.peer) == 12 * 4 - 4


def test_undoing_drops_only_what_is_named(tenant, store, first):
    tenant.call("POST", URL, 202, json=HARSH | {"instructor_grades": {"pupil-s01": 9, "pupil-s03": 5}})
    undo = HARSH | {"instructor_grades": ["pupil-s01"]}
    review_set = to_be_fitted(store, tenant.call("POST", f"{URL}/undo", 202, json=undo).json["analyses"][0])
    np.testing.assert_equal(review_set.instructor_grades[:3], [np.nan, np.nan, 5])
    assert len(review_set.peer) == 12 * 4
    tenant.call("POST", f"{URL}/undo", 404, json=undo)


@pytest.mark.parametrize(
    ("asked", "code"),
    [
        ({}, "invalid_request"),
        ({"grades": {"pupil-s01": 9}}, "invalid_request"),
        ({"instructor_grades": {"pupil-s01": "good"}}, "invalid_request"),
        ({"instructor_grades": {"nobody": 9}}, "unknown_student"),
        ({"instructor_grades": {"pupil-s01": 101}, "instructor_scale": "0:100"}, "off_scale"),
        ({"excluded_reviews": [{"reviewer": "nobody"}]}, "unknown_review"),
    ],
)
def test_a_bad_correction_changes_nothing(tenant, first, asked, code):
    before = tenant.get(URL)
    assert tenant.call("POST", URL, 422, json=asked).json["code"] == code
    assert tenant.get(URL) == before
    assert len(tenant.get("/v1/analyses")["analyses"]) == 1


def test_a_new_scale_must_hold_the_earlier_grades(tenant, first):
    tenant.call("POST", URL, 202, json={"instructor_grades": {"pupil-s01": 80}, "instructor_scale": "0:100"})
    assert tenant.call("POST", URL, 422, json={"instructor_scale": "0:10"}).json["code"] == "off_scale"


def test_corrections_of_students_who_left_do_not_block_new_ones(tenant, first):
    tenant.call("POST", URL, 202, json=HARSH | {"instructor_grades": {"pupil-s01": 9}})
    tenant.upload(class_csv("other"), course="bio", assignment="hw1", replace="true")
    tenant.call("POST", URL, 202, json={"instructor_grades": {"other-s01": 9}})


def test_an_assignment_without_a_course_is_corrected_through_its_analysis(tenant):
    tenant.call("POST", f"{tenant.upload(assignment='hw1')['url']}/corrections", 202, json=HARSH)
    assert (
        tenant.call("POST", f"{tenant.upload()['url']}/corrections", 409, json=HARSH).json["code"]
        == "no_assignment"
    )
