import pytest

from tests.worker.lms.fake_moodle import COURSE, TEACHER, TOKEN, error
from tests.worker.lms.pulls import review_sets, scores_in, site_of
from worker.lms import moodle as client
from worker.lms.site import SiteError

FORM = "mod_workshop_get_assessment_form_definition"
SUBMISSIONS = "mod_workshop_get_submissions"


def pull(moodle, token=TOKEN, course=COURSE):
    return review_sets(client.MoodleCourse(site_of(moodle), token, course))


def held_by(moodle):
    authors = {each["id"]: each["authorid"] for each in moodle.submissions[7]}
    return {
        (str(authors[each["submissionid"]]), str(each["reviewerid"])): moodle.scores[id]
        for id, each in moodle.assessments.items()
    }


def test_every_page_and_every_form_is_read_once(moodle, monkeypatch):
    monkeypatch.setattr(client, "PAGE_SIZE", 3)
    assert scores_in(pull(moodle)["7"]) == held_by(moodle)
    assert (len(moodle.calls(SUBMISSIONS)), len(moodle.calls(FORM))) == (3, 24)
    assert not any(TOKEN in seen.url for seen in moodle.seen)


def test_undone_self_and_teachers_assessments_arrive_as_such(moodle):
    peers = held_by(moodle)
    moodle.assess(7, 11, 18, None)
    moodle.assess(7, 11, 11, [10, 10])
    moodle.assess(7, 11, TEACHER, [6, 6])
    pulled = pull(moodle)["7"]
    assert (scores_in(pulled), scores_in(pulled, "own")) == (peers, {("11", "11"): [10, 10]})
    assert pulled.instructor_grades[0] == 0.6 * pulled.total_scale.high
    assert pulled.reviews_assigned[pulled.reviewers.index("18")] == 4


def test_in_group_mode_every_group_is_read_or_the_pull_fails(moodle):
    moodle.split_into_groups()
    moodle.visible_groups = [1, 2]
    assert scores_in(pull(moodle)["7"]) == held_by(moodle)
    moodle.visible_groups = [1]
    with pytest.raises(SiteError, match="only some groups"):
        pull(moodle)


@pytest.mark.parametrize(
    ("marker", "reply", "cause"),
    [
        (FORM, error("nopermissions"), f"may not call {FORM}"),
        (FORM, error("accessexception"), f"lacks {FORM}"),
        (
            FORM,
            error("invalidresponse") | {"message": TOKEN, "debuginfo": TOKEN},
            r"error \(invalidresponse\)",
        ),
        (FORM, error(TOKEN), r"with an error\.$"),
        (FORM, "<?xml version='1.0'?><RESPONSE/>", "not what this LMS should send"),
        (SUBMISSIONS, {"submissions": [], "totalcount": 8}, "changed while"),
        ("server.php", ("Not found", 404), "No Moodle with REST"),
    ],
)
def test_an_error_is_named_though_it_comes_with_http_200(moodle, marker, reply, cause):
    moodle.fail(marker, reply)
    with pytest.raises(SiteError, match=cause) as raised:
        pull(moodle)
    assert TOKEN not in str(raised.value)


def test_a_wrong_token_and_a_wrong_course_are_told_apart(moodle):
    with pytest.raises(SiteError, match="refused the token"):
        pull(moodle, token="expired")
    with pytest.raises(SiteError, match="course does not exist"):
        pull(moodle, course="6")
