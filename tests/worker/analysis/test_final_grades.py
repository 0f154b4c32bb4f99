import pytest
from hypothesis import given
from hypothesis import strategies as st

from schemas.corrections import Corrections, ExcludedReview, apply_corrections, without_student
from schemas.options import load_options
from schemas.reading.exports import read_rows
from schemas.review_set_codec import dump_review_set, load_review_set
from tests.simulation.term import around, report, student
from worker.analysis.final_grades import with_final_grades
from worker.analysis.participation import participation_part

WEIGHTS = {"work": 60, "reviewing": 30, "completion": 10}


def reviewer(id_, done=4, assigned=4, quality=0.5, helpfulness=None):
    counts = {"reviews_done": done, "reviews_assigned": assigned}
    return {
        "id": id_,
        "review_quality": quality and around(quality, 0.1),
        "helpfulness": helpfulness,
    } | counts


def finals(reviewers, weights=WEIGHTS, students=None):
    students = students or [student(each, 8) for each in ("ann", "bo", "cy")]
    graded = with_final_grades(report(students, reviewers), weights)["students"]
    people = [person for each in graded for person in (each, *each["members"])]
    return {each["id"]: each["final_grade"] and each["final_grade"]["mean"] for each in people}


def test_the_default_is_the_work_alone():
    assert finals([reviewer("ann", done=0)], None) == {"ann": 8, "bo": 8, "cy": 8}


def test_the_parts_add_up_as_by_hand_and_a_review_not_done_earns_nothing():
    found = finals([reviewer("ann", quality=0.9), reviewer("bo", done=2, quality=0.9)])
    assert found == pytest.approx({"ann": 4.8 + 2.7 + 1, "bo": 4.8 + 1.35 + 0.5, "cy": 4.8})


def test_helpfulness_counts_as_much_as_quality_and_an_unrated_reviewer_gets_the_usual():
    found = finals(
        [reviewer("ann", helpfulness=5), reviewer("bo", helpfulness=3), reviewer("cy")], {"reviewing": 1}
    )
    assert found == pytest.approx({"ann": 7.5, "bo": 5.5, "cy": 5.5})


def test_where_an_export_lists_only_reviews_done_the_usual_number_is_expected():
    reviewers = [reviewer("ann"), reviewer("bo"), reviewer("cy", done=1, assigned=1)]
    assert finals(reviewers, {"completion": 1}) == {"ann": 10, "bo": 10, "cy": 2.5}


def test_members_share_the_work_but_not_their_reviewing():
    found = finals([reviewer("ann", quality=1)], students=[student("team", 5, ["ann", "bo"])])
    assert found == pytest.approx({"team": 5, "ann": 7, "bo": 3})


def test_a_team_whose_members_are_unknown_is_not_given_zero_for_their_reviewing():
    assert finals([reviewer("ann")], students=[student("team", 5)]) == {"team": None}


def test_work_without_a_grade_has_no_final_grade_rather_than_a_low_one():
    assert finals([reviewer("ann")], students=[student("ann", None)]) == {"ann": None}


@given(st.integers(0, 3), st.floats(0.1, 0.9), st.tuples(*[st.integers(1, 100)] * 3))
def test_one_more_review_never_lowers_a_final_grade_or_takes_it_off_the_scale(done, quality, parts):
    weights = dict(zip(WEIGHTS, parts, strict=True))
    found = finals(
        [reviewer("ann", done, quality=quality), reviewer("bo", done + 1, quality=quality)], weights
    )
    assert 0 <= found["ann"] < found["bo"] <= 10


@pytest.mark.parametrize(
    "edit",
    [
        lambda class_: apply_corrections(class_, Corrections(excluded_reviews=(ExcludedReview("s1", "s0"),))),
        lambda class_: apply_corrections(class_, Corrections(excluded_reviews=(ExcludedReview(None, "s0"),))),
        lambda class_: load_review_set(dump_review_set(without_student(class_, "s1"))),
    ],
)
@pytest.mark.parametrize("lists_blanks", [False, True])
def test_a_review_that_was_excluded_or_erased_still_counts_as_done(edit, lists_blanks):
    rows = [
        {"author": f"s{(n + step) % 8}", "reviewer": f"s{n}", "score": (n + step) % 5 + 1}
        for n in range(8)
        for step in (1, 2, 3, 4)
    ]
    rows = [*rows[:-1], rows[-1] | {"score": None}] if lists_blanks else rows[:-1]
    edited = edit(read_rows(rows, load_options({})).review_sets[0])
    columns = participation_part(edited).reviewers
    reviewers = [dict(zip(columns, each, strict=True)) for each in zip(*columns.values(), strict=True)]
    found = finals(reviewers, {"completion": 1}, [student(each, 8) for each in edited.authors])
    assert found == dict.fromkeys(edited.authors, 10) | {"s7": 7.5}
