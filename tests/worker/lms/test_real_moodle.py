"""Pulls, backups and our fake, against the recorded output of a running Moodle."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from schemas.errors import InputError
from schemas.options import Options
from schemas.reading.exports import read_export
from schemas.review_set import HIDDEN
from service.pages.gradebook import gradebook_rows
from tests.schemas.reading_steps import findings, grades, refusal, scores
from tests.worker.lms.fake_moodle import SEPARATE, TOKEN, VISIBLE
from tests.worker.lms.pulls import site_of
from tests.worker.lms.recorded_moodle import (
    FOLDER,
    SITE,
    needs_recordings,
    recorded,
    replaying,
    true_workshop,
)
from worker.analysis.final_grades import with_final_grades
from worker.analysis.report import analyse
from worker.lms.moodle import MoodleCourse
from worker.lms.pulling import read_bundle
from worker.lms.site import SiteError

pytestmark = needs_recordings

SUBMISSIONS = "mod_workshop_get_submissions"
EACH_WORKSHOP = pytest.mark.parametrize("id", [1, 2, 3, 4, 7, 8, 9, 10])
EACH_ROUTE = pytest.mark.parametrize("route", ["pull", "backup"])


def pull(id, *recordings):
    course = MoodleCourse(replaying(*recordings), TOKEN, "2" if id < 7 else "3")
    workshop = next(each for each in course.assignments() if each["id"] == id)
    return read_bundle(course.complete(course.outline(workshop)), Options())


@cache
def in_file(name):
    return {int(each.assignment): each for each in read_export((FOLDER / name).read_bytes()).review_sets}


@cache
def by(route, id):
    if route == "pull":
        return pull(id, "closed", "edge")
    return in_file("course.mbz" if id < 7 else "edge-course.mbz")[id]


def students_assessments(id):
    return {
        (submission["author"], each["reviewer"]): each
        for submission in true_workshop(id)["submissions"]
        for each in submission["assessments"]
        if each["scores"] and each["weight"] and not each["staff"]
    }


def true_marks(id, with_overrides=True):
    workshop, percents = true_workshop(id), {}
    for submission in workshop["submissions"]:
        for each in submission["assessments"]:
            if each["staff"]:
                percents[submission["author"]] = each["percent"]
        if with_overrides and submission["override_percent"] is not None:
            percents[submission["author"]] = submission["override_percent"]
    return {author: percent * workshop["out_of"] / 100 for author, percent in percents.items()}


def assert_true_scores(review_set, id):
    names = [criterion.id for criterion in review_set.rubric]
    read = scores(review_set) | scores(review_set, "own")
    assert {pair: dict(zip(names, given, strict=True)) for pair, given in read.items()} == {
        pair: each["scores"] for pair, each in students_assessments(id).items()
    }


@EACH_WORKSHOP
@EACH_ROUTE
def test_every_students_score_is_read_and_no_teachers_among_them(route, id):
    assert_true_scores(by(route, id), id)


@pytest.mark.parametrize(
    ("name", "id"), [("bundle-essay.json", 1), ("course-anonymised.mbz", 3), ("activity-essay.mbz", 1)]
)
def test_other_files_hold_the_same_scores(name, id):
    review_set, truth = in_file(name)[id], students_assessments(id)
    read = scores(review_set) | scores(review_set, "own")
    assert {pair: read[pair] for pair in truth} == {
        pair: [each["scores"][criterion.id] for criterion in review_set.rubric]
        for pair, each in truth.items()
    }
    unknown = findings(review_set).get("roles_unknown")
    assert {reviewer for _, reviewer in read.keys() - truth} <= set(unknown.reviewers if unknown else ())


@pytest.mark.parametrize("phase", ["assessment", "evaluation"])
def test_earlier_phases_give_the_same_scores(phase):
    review_set = pull(1, phase)
    assert_true_scores(review_set, 1)
    assert ("overrides_hidden" in findings(review_set)) == (phase == "assessment")


@EACH_WORKSHOP
@EACH_ROUTE
def test_marks_overrides_and_moodles_own_grades_are_in_the_workshops_points(route, id):
    review_set, truth = by(route, id), true_workshop(id)
    is_hidden = (route, id) == ("pull", 9)
    assert ("overrides_hidden" in findings(review_set)) == is_hidden
    assert grades(review_set) == pytest.approx(true_marks(id, with_overrides=not is_hidden))
    overridden = {each["author"] for each in truth["submissions"] if each["override_percent"] is not None}
    assert set(review_set.overrides) == (set() if is_hidden else overridden)
    assert (review_set.out_of, review_set.instructor_scale.high) == (truth["out_of"], truth["out_of"])
    if id < 7:
        in_gradebook = {each["author"]: each["gradebook"] for each in truth["submissions"]}
        assert review_set.lms_grades == pytest.approx(in_gradebook, abs=1e-4)


@EACH_WORKSHOP
@EACH_ROUTE
def test_the_name_and_the_addresses_are_known(route, id):
    review_set, truth = by(route, id), true_workshop(id)
    page = f"{SITE}/mod/workshop/submission.php?cmid={truth['cmid']}"
    assert review_set.title == truth["name"]
    assert review_set.urls == {each["author"]: f"{page}&id={each['id']}" for each in truth["submissions"]}


@EACH_WORKSHOP
@EACH_ROUTE
def test_what_peerlens_does_otherwise_is_said(route, id):
    found = findings(by(route, id))
    heavy = tuple(author for (author, _), each in students_assessments(id).items() if each["weight"] > 1)
    assert (found["weights_not_used"].students if "weights_not_used" in found else ()) == heavy
    assert ("level_edited" in found, "criterion_added" in found) == ((route, id) == ("pull", 8), id == 10)
    assert not found.keys() & {"form_edited", "scores_lost", "roles_unknown"}


@pytest.mark.parametrize("id", [2, 3])
def test_a_non_editing_teachers_token_gives_no_report_on_their_group(id):
    with pytest.raises(SiteError, match="only some groups"):
        pull(id, "closed", "non-editing-teacher")


def test_workshops_and_backups_without_scores_say_why():
    for id, cause in ((5, "Comments strategy"), (6, "no submissions")):
        with pytest.raises(InputError, match=cause):
            pull(id, "closed")
    assert refusal((FOLDER / "course-by-teacher-no-users.mbz").read_bytes()).code == "no_user_data"


def replies_of(name, function):
    return [call for call in recorded(f"replies-{name}") if call["function"] == function]


def assert_same_submissions(moodle, call):
    ours, real = moodle.mod_workshop_get_submissions(call["arguments"]), call["reply"]
    assert (ours.keys(), ours["totalcount"]) == (real.keys(), real["totalcount"])
    assert [each["id"] for each in ours["submissions"]] == [each["id"] for each in real["submissions"]]


def test_our_fake_pages_as_moodle_does_and_230_submissions_take_three_calls(moodle):
    calls = replies_of("paging", SUBMISSIONS)
    known = {each["id"]: each for call in calls for each in call["reply"]["submissions"]}
    rest = [{"id": -n, "authorid": 1, "grade": None} for n in range(1, 231 - len(known))]
    moodle.workshops = {11: {"id": 11, "phase": 20}}
    moodle.submissions[11] = [*known.values(), *rest]
    for call in calls:
        assert_same_submissions(moodle, call)
    assert len(MoodleCourse(site_of(moodle), TOKEN, "5")._submissions(moodle.workshops[11])) == 230
    assert len(moodle.calls(SUBMISSIONS)) == 3


def test_our_fake_hides_groups_as_moodle_does(moodle):
    [users] = replies_of("closed", "core_enrol_get_enrolled_users")
    moodle.students, moodle.token_groups = [{"groups": []} | user for user in users["reply"]], [1]
    for call in replies_of("closed", SUBMISSIONS)[::3]:
        moodle.workshops[call["arguments"]["workshopid"]] = {"phase": 50}
        moodle.submissions[call["arguments"]["workshopid"]] = call["reply"]["submissions"]
    for call in replies_of("non-editing-teacher", SUBMISSIONS):
        moodle.group_mode = {2: SEPARATE, 3: VISIBLE}[call["arguments"]["workshopid"]]
        assert_same_submissions(moodle, call)


@pytest.mark.parametrize(("phase", "recording"), [(30, "assessment"), (40, "evaluation")])
def test_our_fake_sends_no_field_that_moodle_does_not(moodle, phase, recording):
    moodle.workshops[7]["phase"] = phase
    submission = moodle.submissions[7][0]["id"]
    for function, key, arguments in [
        ("mod_workshop_get_workshops_by_courses", "workshops", {"courseids[0]": "5"}),
        (SUBMISSIONS, "submissions", {"workshopid": 7}),
        ("mod_workshop_get_submission_assessments", "assessments", {"submissionid": submission}),
    ]:
        real = replies_of(recording, function)[0]["reply"]
        assert getattr(moodle, function)(arguments)[key][0].keys() <= real[key][0].keys()


@pytest.mark.parametrize("id", [1, 3])
def test_the_gradebook_holds_moodles_percentages(id, sampler):
    report, out_of = analyse(by("backup", id), sampler), true_workshop(id)["out_of"]
    rows = {row["id"]: row for row in gradebook_rows(report)}
    assert {author: rows[author]["grade"] for author in true_marks(id)} == pytest.approx(
        true_marks(id), abs=0.005
    )
    assert {row["out_of"] for row in rows.values()} == {out_of}
    percents = {row["id"]: row["grade"] for row in gradebook_rows(with_final_grades(report, out_of=100))}
    assert percents["12"] == 75


@pytest.mark.parametrize("id", [1, 2, 3])
def test_unanimous_peers_give_moodles_percentage_without_any_mark(id, sampler):
    review_set, truth = by("backup", id), students_assessments(id)
    first = {author: each for (author, _), each in reversed(truth.items())}
    given = [
        [first[review_set.authors[author]]["scores"][c.id] for c in review_set.rubric]
        for author in review_set.peer.author
    ]
    nobody = np.full(len(given), HIDDEN)  # so that no reviewer's leniency is corrected
    unanimous = replace(
        review_set,
        peer=replace(review_set.peer, scores=np.array(given, float), reviewer=nobody),
        instructor_grades=np.full(len(review_set.authors), np.nan),
        overrides=(),
    )
    rows = gradebook_rows(with_final_grades(analyse(unanimous, sampler), out_of=100))
    assert {row["id"]: row["grade"] for row in rows if row["id"] in first} == pytest.approx(
        {author: each["percent"] for author, each in first.items()}, abs=0.01
    )
