import pytest

from tests.worker.lms.fake_moodle import COURSE, SEPARATE, TEACHER, TOKEN, VISIBLE, error
from tests.worker.lms.pulls import review_sets, scores_in, site_of
from worker.lms import moodle as client
from worker.lms.site import SiteError

FORM = "mod_workshop_get_assessment_form_definition"
SUBMISSIONS = "mod_workshop_get_submissions"
GROUP_MODE = "core_group_get_activity_groupmode"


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
    assert pulled.instructor_grades[0] == 0.6 * 80
    assert pulled.reviews_assigned[pulled.reviewers.index("18")] == 4


@pytest.mark.parametrize("missing_functions", [(), (GROUP_MODE,)])
@pytest.mark.parametrize("mode", [0, SEPARATE, VISIBLE])
@pytest.mark.parametrize("token_groups", [None, [1], [1, 2]])
@pytest.mark.parametrize("twist", [None, "ungrouped", "separate course"])
def test_the_whole_class_is_read_or_the_pull_fails(moodle, missing_functions, mode, token_groups, twist):
    moodle.split_into_groups(mode)
    moodle.token_groups, moodle.missing_functions = token_groups, missing_functions
    moodle.course_is_separate = twist == "separate course" and mode == SEPARATE
    if twist == "ungrouped":
        moodle.students[-1]["groups"] = []
    sees_each_group = mode == VISIBLE and twist != "ungrouped" and not missing_functions
    if token_groups is None or not mode or sees_each_group:
        assert scores_in(pull(moodle)["7"]) == held_by(moodle)
    else:
        with pytest.raises(SiteError, match="only some groups"):
            pull(moodle)


def test_a_workshop_for_one_group_is_read_if_moodle_says_that_the_token_sees_all(moodle):
    moodle.split_into_groups()
    moodle.submissions[7] = moodle.submissions[7][::2]
    assert len(pull(moodle)["7"].peer) == 12
    moodle.missing_functions = (GROUP_MODE,)
    with pytest.raises(SiteError, match=GROUP_MODE):
        pull(moodle)


def test_a_students_token_gives_no_report_on_the_published_submissions(moodle):
    published = [{"id": each["id"], "authorid": each["authorid"]} for each in moodle.submissions[7][:4]]
    moodle.fail(SUBMISSIONS, {"submissions": published, "totalcount": 4})
    with pytest.raises(SiteError, match="course's teachers"):
        pull(moodle)


@pytest.mark.parametrize(
    ("marker", "reply", "cause"),
    [
        (FORM, error("nopermissions"), f"may not call {FORM}"),
        (FORM, error("accessexception"), f"webservice/rest:use, its service needs {FORM}"),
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
