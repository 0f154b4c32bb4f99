import json

import pytest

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
    assert (grades(review_set), review_set.lms_grades) == ({"1": 6, "2": 21}, {"1": 40, "2": 80, "3": 40})
    assert (review_set.roster[0].name, "excluded_in_lms" in findings(review_set)) == ("Ann", True)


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
    assert (grades(review_set), review_set.roster[0].name) == ({"1": 6}, "Ann Lee")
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
