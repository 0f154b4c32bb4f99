import json
from pathlib import Path

import pytest

from tests.schemas.reading_steps import findings, grades, read, refusal, scores
from tests.simulation.export_writers import canvas_bundle

CASES = Path(__file__).parents[3] / "cases" / "systems"
REVIEWS = [("1", "2", [4, 5, 6]), ("2", "3", [1, 2, 3]), ("3", "1", [7, 7, 7])]
EXPECTED = {(author, reviewer): given for author, reviewer, given in REVIEWS}


@pytest.fixture
def bundle():
    return canvas_bundle(REVIEWS)


def add(bundle, **changes):
    assessments = bundle["rubric"]["assessments"]
    assessments.append(json.loads(json.dumps(assessments[0])) | {"id": 100 + len(assessments)} | changes)
    return assessments[-1]


def test_leaves_out_other_assignments_provisional_grades_and_departed_students(bundle):
    add(bundle, rubric_association_id=41, assessor_id=3)
    add(bundle, artifact_type="ModeratedGrading::ProvisionalGrade", assessment_type="provisional_grade")
    add(bundle, artifact_id=999)
    review_set = read(json.dumps(bundle))
    assert (review_set.course, review_set.assignment, scores(review_set)) == ("2", "5", EXPECTED)
    assert "1 assessment" in findings(review_set)["unknown_submission"].message


def test_blank_points_are_missing_and_invalid_ones_set_aside(bundle):
    first, second, _ = add(bundle, assessor_id=3)["data"]
    del first["points"]
    second["points"] = 70
    review_set = read(json.dumps(bundle))
    assert (scores(review_set)["1", "3"], findings(review_set)["off_scale"].reviewers) == (
        [None, None, 6],
        ("3",),
    )


def test_a_groups_copies_count_once(bundle):
    bundle["submissions"].append({"id": 94, "user_id": 4})
    for submission in bundle["submissions"][::3]:
        submission["group"] = {"id": 8, "name": "Owls"}
    add(bundle, artifact_id=94)
    review_set = read(json.dumps(bundle))
    assert (review_set.authors, len(review_set.peer), review_set.findings) == (("2", "3", "group-8"), 3, ())
    assert [person.id for person in review_set.roster if person.team == "group-8"] == ["1", "4"]


def test_roles_completion_and_canvass_own_grade(bundle):
    add(bundle, assessment_type="grading", assessor_id=50)
    add(bundle, assessment_type="self_assessment", assessor_id=1)
    bundle["assignment"]["rubric"][2]["ignore_for_scoring"] = True
    bundle["submissions"][0] |= {"score": 12.5, "user": {"name": "Ann"}}
    bundle["submissions"].append({"id": 94, "user_id": 4, "submitted_at": None})
    bundle["peer_reviews"] = [{"asset_id": 91, "assessor_id": 2}, {"asset_id": 91, "assessor_id": 3}]
    review_set = read(json.dumps(bundle), assignment="Essay")
    assert (grades(review_set), review_set.lms_grades, len(review_set.own)) == ({"1": 9}, {"1": 12.5}, 1)
    assert (review_set.assignment, review_set.reviews_assigned.tolist()) == ("Essay", [1, 1, 2])
    assert (review_set.roster[0].name, review_set.roster[3].submitted) == ("Ann", False)


@pytest.mark.parametrize(
    ("rubric", "code"),
    [
        (None, "no_rubric"),
        ({"id": 1}, "malformed_export"),
        ({"assessments": []}, "no_peer_reviews"),
        ([1], "malformed_export"),
    ],
)
def test_an_empty_result_is_explained(bundle, rubric, code):
    assert refusal(json.dumps(bundle | {"rubric": rubric})).code == code


def case(name):
    return json.loads((CASES / f"canvas-{name}.json").read_text())


def test_group_work_on_paper_gives_the_same_groups_and_reviews_as_online():
    def by_members(review_set):
        members = {
            team: {each.id for each in review_set.roster if each.team == team} for team in review_set.authors
        }
        return {(frozenset(members[team]), by): given for (team, by), given in scores(review_set).items()}

    online, on_paper = (read(json.dumps(case(f"group-{name}"))) for name in ("online", "on-paper"))
    assert (len(on_paper.authors), len(on_paper.peer)) == (8, 48)
    assert by_members(on_paper).keys() == by_members(online).keys()


def test_groups_are_not_guessed_from_equal_scores_alone():
    bundle = case("group-on-paper")
    assert refusal(json.dumps(bundle | {"peer_reviews": []})).code == "groups_unknown"
    bundle["peer_reviews"].append(bundle["peer_reviews"][0] | {"asset_id": "1004"})
    assert refusal(json.dumps(bundle)).code == "groups_unknown"


def test_a_little_extra_credit_counts():
    bundle = case("extra-credit")
    given = [item["points"] for each in bundle["rubric"]["assessments"] for item in each["data"]]
    assert max(given) > 5
    assert sorted(read(json.dumps(bundle)).peer.scores.ravel()) == sorted(given)
    bundle["rubric"]["assessments"][0]["data"][0]["points"] = 50
    assert findings(read(json.dumps(bundle)))["off_scale"].reviewers == ("0",)


def test_reviews_without_points_are_counted_in_the_refusal():
    assert (
        "24 peer reviews, with comments but no points" in refusal(json.dumps(case("comments-only"))).problem
    )


def test_a_review_that_is_no_longer_assigned_is_named():
    finding = findings(read(json.dumps(case("unassigned-review"))))["review_unassigned"]
    assert (finding.students, finding.reviewers) == (("71",), ("70",))


def test_the_test_student_is_no_missing_submission(bundle):
    bundle["submissions"] += [{"id": 94, "user_id": 4}, {"id": 95, "user_id": 5}]
    bundle["users"] = [{"id": id_} for id_ in (1, 2, 4)]
    assert [person.id for person in read(json.dumps(bundle)).roster] == ["1", "2", "3", "4"]


def test_excused_work_that_gets_a_grade_is_named(bundle):
    bundle["submissions"][1]["excused"] = True
    bundle["submissions"].append({"id": 94, "user_id": 4, "excused": True})
    assert findings(read(json.dumps(bundle)))["excused_in_lms"].students == ("2",)
