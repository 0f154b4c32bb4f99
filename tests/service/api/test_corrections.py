import json

import numpy as np
import pytest

from schemas.corrections import apply_corrections
from schemas.marks import mark_scale
from tests.service.tenants import class_csv
from worker.store.analyses import get_analysis, load_input
from worker.store.corrections import corrections_of, keep_mark_scale

URL = "/v1/courses/bio/assignments/hw1/corrections"
HARSH = {"excluded_reviews": [{"reviewer": "pupil-s02"}]}


@pytest.fixture
def first(tenant):
    return tenant.upload(course="bio", assignment="hw1", scale="1:7")


def to_be_fitted(store, analysis):
    with store.reading() as session:
        job = get_analysis(session, "school", analysis["id"])
        review_set, corrections = load_input(session, job), corrections_of(session, job)
    return apply_corrections(review_set, keep_mark_scale(store, job, review_set, corrections))


@pytest.mark.parametrize("is_marked_again", [False, True])
def test_marks_keep_the_scale_that_they_were_read_on(tenant, store, first, is_marked_again):
    top = mark_scale(to_be_fitted(store, first)).high
    tenant.call("POST", URL, 202, json={"instructor_grades": {"pupil-s01": top - 2}})
    to_be_fitted(store, tenant.upload(course="bio", assignment="hw1", scale="1:7", seed=2))
    assert tenant.get(URL)["instructor_scale"] is None
    wider = tenant.upload(course="bio", assignment="hw1", scale="0:10")
    if is_marked_again:  # before that export is fitted
        tenant.call("POST", URL, 202, json={"instructor_grades": {"pupil-s03": top - 1}})
    review_set = to_be_fitted(store, wider)
    assert (review_set.instructor_grades[0], mark_scale(review_set).high) == (top - 2, top)
    assert review_set.total_scale.high > top
    assert tenant.get(URL)["instructor_scale"].endswith(f":{top:g}")


def test_a_low_first_mark_does_not_fix_the_scale_of_later_ones(tenant, store, first):
    for marks in ({"pupil-s01": 10}, {"pupil-s02": 80, "pupil-s03": 65, "pupil-s04": 72, "pupil-s05": 90}):
        [refit] = tenant.call("POST", URL, 202, json={"instructor_grades": marks}).json["analyses"]
    assert mark_scale(to_be_fitted(store, refit)).high == 100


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
        ({"instructor_grades": {"pupil-s01": 150}, "instructor_scale": "0:100"}, "off_scale"),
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


def test_an_analysis_names_its_own_round(tenant, finish):
    drafts = [tenant.upload(course="bio", assignment="hw1", round=round) for round in "12"]
    finish()
    answer = tenant.call("POST", f"{drafts[0]['url']}/corrections", 202, json=HARSH).json
    assert (answer["analyses"][0]["round"], tenant.get(URL)["excluded_reviews"]) == ("1", [])
    finish()
    shown = tenant.get("/v1/courses/bio/assignments/hw1")
    assert [each["id"] for each in shown["rounds"]] == [answer["analyses"][0]["id"], shown["current"]["id"]]


def test_a_change_to_corrections_that_were_changed_meanwhile_is_refused(tenant, first):
    seen = {"If-Match": tenant.call("GET", URL, 200).headers["ETag"]}
    colleagues = tenant.call("POST", URL, 202, json={"instructor_grades": {"pupil-s01": 9}}, headers=seen)
    mine = {"instructor_grades": {"pupil-s01": 5}}
    assert tenant.call("POST", URL, 412, json=mine, headers=seen).json["code"] == "corrections_changed"
    assert tenant.get(URL)["instructor_grades"] == {"pupil-s01": 9}
    tenant.call("POST", URL, 202, json=mine, headers={"If-Match": colleagues.headers["ETag"]})


@pytest.mark.parametrize("joined_by", ["correction", "option"])
def test_joined_names_hold_for_later_exports_and_rounds(tenant, store, joined_by):
    mistyped, joined = class_csv().replace(b"pupil-s01", b"pupl-s01", 2), {"pupl-s01": "pupil-s01"}
    place = {"course": "bio", "assignment": "hw1"}
    if joined_by == "option":
        tenant.upload(mistyped, joined_names=json.dumps(joined), **place)
    else:
        tenant.upload(mistyped, **place)
        tenant.call("POST", URL, 202, json={"joined_names": joined})
    later = tenant.upload(mistyped, round="2", **place)
    assert "pupl-s01" not in to_be_fitted(store, later).authors
    tenant.call("POST", f"{URL}/undo", 202, json={"joined_names": ["pupl-s01"]})
    assert "pupl-s01" in to_be_fitted(store, later).authors


def test_an_override_is_undone_alone_or_with_its_mark(tenant, first):
    both = ["pupil-s01", "pupil-s02"]
    tenant.call("POST", URL, 202, json={"instructor_grades": dict.fromkeys(both, 9), "overrides": both})
    undo = {"instructor_grades": ["pupil-s01"], "overrides": ["pupil-s02"]}
    left = tenant.call("POST", f"{URL}/undo", 202, json=undo).json["corrections"]
    assert (left["instructor_grades"], left["overrides"]) == ({"pupil-s02": 9}, [])
