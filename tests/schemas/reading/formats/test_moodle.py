import json
import random
import re
from itertools import product

import pytest

from schemas.option_fields import RubricEntry
from schemas.reading.formats.moodle_grading import grading_of
from tests.schemas.reading_steps import bounds, export, findings, grades, read, refusal, scores
from tests.simulation.export_writers import backup, moodle_bundle, name_value_pairs, workshop_xml

REVIEWS = [("1", "2", [4, 5, 6]), ("2", "3", [1, 2, 3]), ("3", "1", [7, 7, 7]), ("1", "9", [2, 2, 2])]
WORKSHOP = "activities/workshop_9/workshop.xml"


def with_form(strategy, fields, *answers):
    bundle = moodle_bundle(REVIEWS[:3])
    bundle["workshop"]["strategy"] = strategy
    for form, current in zip(bundle["forms"].values(), answers, strict=True):
        form |= {"fields": name_value_pairs(fields), "current": name_value_pairs(current)}
        form["dimensionsinfo"] = [{"id": 2, "min": 1, "max": 3}]
    return read(json.dumps(bundle))


def test_a_rubrics_level_ids_become_points():
    fields = {"dimensionid__idx_0": 1}
    for level, (id_, points) in enumerate([(31, "0.00000"), (32, "2.00000"), (33, "5.00000")]):
        fields |= {f"levelid__idx_0__idy_{level}": id_, f"grade__idx_0__idy_{level}": points}
    review_set = with_form("rubric", fields, *({"chosenlevelid__idx_0": id_} for id_ in ("33", 31, 32)))
    assert (review_set.peer.scores.ravel().tolist(), bounds(review_set)) == ([5, 0, 2], [(0, 5)])


def test_a_failed_assertion_is_zero():
    review_set = with_form(
        "numerrors", {"dimensionid__idx_0": 1}, *({"grade__idx_0": n} for n in (-1, 1, -1))
    )
    assert review_set.peer.scores.ravel().tolist() == [0, 1, 0]


def test_totals_weigh_criteria_as_moodle_does():
    fields = {"dimensionid__idx_0": 1, "grade__idx_0": 10, "weight__idx_0": 1}
    fields |= {"dimensionid__idx_1": 2, "grade__idx_1": -4, "weight__idx_1": 3}
    review_set = with_form("accumulative", fields, *[{"grade__idx_0": 6, "grade__idx_1": 2}] * 3)
    total = review_set.total_scale
    share = (review_set.peer.scores[0] @ review_set.weights - total.low) / total.span
    assert share == pytest.approx((1 * 6 / 10 + 3 * (2 - 1) / (3 - 1)) / 4)


def test_teachers_overrides_exclusions_and_undone_reviews():
    bundle = moodle_bundle([*REVIEWS, ("2", "1", [1, 1, 1]), ("3", "2", [1, 1, 1])])
    bundle["assessments"][3]["grade"] = 30
    bundle["assessments"][4]["weight"] = 0
    bundle["assessments"][5]["grade"] = None
    bundle["submissions"] = [
        {"id": n, "authorid": n, "grade": 50, "gradeover": 100 if n == 2 else None} for n in (1, 2, 3)
    ]
    bundle["users"] = [
        {"id": 9, "roles": [{"shortname": "editingteacher"}]},
        {"id": 1, "fullname": "Ann", "roles": []},
    ]
    review_set = read(json.dumps(bundle))
    assert (len(review_set.peer), review_set.reviews_assigned.tolist()) == (3, [1, 2, 1])
    assert (grades(review_set), review_set.lms_grades) == (
        {"1": 24, "2": 80},
        {"1": 40, "2": 80, "3": 40},
    )
    assert (review_set.roster[0].name, "excluded_in_lms" in findings(review_set)) == ("Ann", True)


def test_several_teachers_assessments_are_one_mark_by_their_weights():
    bundle = moodle_bundle([*REVIEWS, ("1", "8", [7, 7, 7])])
    bundle["assessments"][3] |= {"weight": 3, "grade": 20}
    bundle["assessments"][4] |= {"weight": 1, "grade": 100}
    bundle["users"] = [{"id": id_, "roles": [{"shortname": "manager"}]} for id_ in (8, 9)]
    assert grades(read(json.dumps(bundle))) == {"1": 0.4 * 80}


@pytest.mark.parametrize(
    ("roles", "weight", "is_staff", "finding"),
    [
        (["tutor"], 1, True, None),
        (["pupil"], 4, False, "weights_not_used"),
        (["student", "forumhelper"], 1, False, None),
        (["student", "teacher"], 1, True, None),
        ([], 4, True, "staff_by_weight"),
        ([], 1, False, "roles_unknown"),
    ],
)
def test_a_reviewer_without_a_submission_is_told_by_role_or_else_weight(roles, weight, is_staff, finding):
    bundle = moodle_bundle(REVIEWS)
    bundle["assessments"][3]["weight"] = weight
    del bundle["submissions"][3]
    held = {1: ["pupil"], 9: roles}
    bundle["users"] = [{"id": id_, "roles": [{"shortname": each} for each in held[id_]]} for id_ in held]
    review_set = read(json.dumps(bundle))
    assert ("1" in grades(review_set), "9" in review_set.reviewers) == (is_staff, not is_staff)
    said = findings(review_set).keys() & {"weights_not_used", "staff_by_weight", "roles_unknown"}
    assert said == {finding} - {None}


@pytest.mark.parametrize("seed", range(20))
def test_errors_are_worth_what_the_map_says(seed):
    chance = random.Random(seed)
    weights = [chance.randint(1, 4) for _ in range(chance.randint(1, 5))]
    listed = sorted(chance.sample(range(1, 22), 6))
    error_map = dict(zip(listed, sorted(chance.choices(range(100), k=6), reverse=True), strict=True))
    form = [RubricEntry(str(n), None, 0, 1, weight) for n, weight in enumerate(weights)]
    for passes in product((0, 1), repeat=len(weights)):
        errors = sum(weight for weight, passed in zip(weights, passes, strict=True) if not passed)
        expected = [100, *(percent for least, percent in error_map.items() if least <= errors)][-1]
        given = {str(n): passed for n, passed in enumerate(passes)}
        assert grading_of("numerrors", form, error_map).percent(given) == pytest.approx(expected)


def test_a_lost_level_is_not_guessed_once_the_rubrics_range_has_changed():
    fields = {"dimensionid__idx_0": 1}
    for level, points in enumerate([0, 2, 8]):  # the top level was worth 4
        fields |= {f"levelid__idx_0__idy_{level}": 31 + level, f"grade__idx_0__idy_{level}": points}
    bundle = moodle_bundle([*REVIEWS[:3], ("1", "3", [0, 0, 0])])
    bundle["workshop"]["strategy"] = "rubric"
    for n, (level, percent) in enumerate([(31, 0), (32, 50), (32, 50), (None, 100)]):
        current = name_value_pairs({"chosenlevelid__idx_0": level})
        bundle["forms"][str(n)] = {"fields": name_value_pairs(fields), "current": current}
        bundle["assessments"][n]["grade"] = percent
    review_set = read(json.dumps(bundle))
    assert (len(review_set.peer), findings(review_set)["scores_lost"].students) == (3, ("1",))
    assert "2 assessments" in findings(review_set)["form_edited"].message


def test_hidden_authors_are_not_one_student():
    bundle = moodle_bundle(REVIEWS)
    bundle["submissions"] = [each | {"authorid": 0} for each in bundle["submissions"]]
    assert refusal(json.dumps(bundle)).code == "authors_hidden"


@pytest.mark.parametrize("as_zip", [False, True])
def test_a_course_backup_with_roles_examples_and_leftovers(as_zip):
    form = "workshopform_accumulative"
    grade = "<dimensionid>1</dimensionid><grade>{}</grade>"
    example = (
        f"<examplesubmission><referenceassessment><{form}_referencegrade>{grade.format(3)}</{form}_referencegrade>"
        "</referenceassessment><exampleassessment><reviewerid>2</reviewerid><weight>0</weight><grade>70</grade>"
        f"<{form}_examplegrade>{grade.format(5)}</{form}_examplegrade></exampleassessment></examplesubmission>"
    )
    leftover = f"<workshopform_rubric_grade>{grade.format(0)}</workshopform_rubric_grade></assessment>"
    xml = workshop_xml(REVIEWS).replace("<examplesubmissions>", f"<examplesubmissions>{example}")
    xml = re.sub(r"(<reviewerid>9</reviewerid><weight>1</weight><grade>)[\d.]+", r"\g<1>30", xml)
    members = {
        WORKSHOP: xml.replace("</assessment>", leftover),
        "activities/workshop_10/workshop.xml": workshop_xml([], workshop_id=6),
        "users.xml": '<users><user id="1"><firstname>Ann</firstname><lastname>Lee</lastname></user></users>',
        "roles.xml": '<roles><role id="3"><archetype>editingteacher</archetype></role></roles>',
        "course/roles.xml": "<roles><assignment><roleid>3</roleid><userid>9</userid></assignment></roles>",
    }
    read_in = export(backup(members, as_zip=as_zip))
    [review_set], [refused] = read_in.review_sets, read_in.refused
    assert scores(review_set) == {(author, reviewer): given for author, reviewer, given in REVIEWS[:3]}
    assert (grades(review_set), review_set.roster[0].name) == (
        {"1": 24},
        "Ann Lee",
    )
    assert (review_set.calibrations.scores[0, 0], review_set.calibrations.reference[0, 0]) == (5, 3)
    assert (refused.assignment, refused.error.code) == ("6", "no_peer_reviews")


@pytest.mark.parametrize(
    ("members", "code"),
    [
        ({}, "no_workshop"),
        (
            {
                WORKSHOP: "",
                "moodle_backup.xml": "<b><setting><name>users</name><value>0</value></setting></b>",
            },
            "no_user_data",
        ),
        ({WORKSHOP: workshop_xml(REVIEWS).replace(">accumulative<", ">comments<")}, "no_peer_reviews"),
        ({WORKSHOP: workshop_xml(REVIEWS)[:-40]}, "unreadable_file"),
        (
            {
                WORKSHOP: workshop_xml(REVIEWS).replace(
                    "<activity>", '<!DOCTYPE a [<!ENTITY e "e">]><activity>'
                )
            },
            "unreadable_file",
        ),
    ],
)
def test_a_backup_without_usable_reviews_says_why(members, code):
    assert refusal(backup(members)).code == code
