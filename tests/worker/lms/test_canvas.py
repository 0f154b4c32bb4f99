import pytest

from tests.worker.lms.fake_canvas import COURSE, TEACHER, THROTTLED_403, THROTTLED_429, TOKEN
from tests.worker.lms.local_site import LocalSite
from tests.worker.lms.pulls import review_sets, scores_in, site_of
from worker.lms.canvas import CanvasCourse
from worker.lms.site import RecordError, SiteError
from worker.settings import Settings


def pull(canvas, token=TOKEN, course=COURSE, **site):
    return review_sets(CanvasCourse(site_of(canvas, **site), token, course))


def held_by(canvas, assignment):
    authors = {each["id"]: each["user_id"] for each in canvas.submissions[assignment]}
    return {
        (str(authors[each["artifact_id"]]), str(each["assessor_id"])): [
            item.get("points") for item in each["data"]
        ]
        for each in canvas.assessments
        if each["artifact_id"] in authors and each["assessment_type"] == "peer_review"
    }


def test_every_page_is_read_and_a_shared_rubric_is_split_and_fetched_once(canvas):
    for id in range(40, 46):
        canvas.add_assignment(id, peer_reviews=id == 45)
    pulled = pull(canvas)
    assert {id: scores_in(each) for id, each in pulled.items()} == {
        str(id): held_by(canvas, id) for id in (39, 45)
    }
    assert len(scores_in(pulled["39"])) == 36
    assert len(canvas.calls("/rubrics/")) == 1
    assert (pulled["39"].roster[-1].lms_user_id, pulled["39"].roster[-1].email) == (
        "112",
        "student12@example.edu",
    )


def test_a_token_that_may_not_list_the_students_still_gets_their_reviews(canvas):
    canvas.fail("/users", ({"status": "unauthorized"}, 401))
    assert scores_in(pull(canvas)["39"]) == held_by(canvas, 39)


def test_a_groups_review_counts_once(canvas):
    canvas.add_assignment(40, team_size=3)
    teams = pull(canvas)["40"]
    assert (len(held_by(canvas, 40)), len(teams.authors), len(teams.peer)) == (36, 4, 12)


def test_groups_that_handed_in_on_paper_are_fetched_or_else_told_by_their_reviews(canvas):
    canvas.add_assignment(40, team_size=3)
    online = pull(canvas)["40"]
    assert canvas.calls("/groups") == []
    canvas.on_paper = True
    on_paper = pull(canvas)["40"]
    assert (scores_in(on_paper), on_paper.roster) == (scores_in(online), online.roster)
    canvas.fail("/groups", ({"status": "unauthorized"}, 401))
    assert list(scores_in(pull(canvas)["40"]).values()) == list(scores_in(online).values())


def test_a_pull_names_the_assignment_and_links_to_each_submission(canvas):
    pulled = pull(canvas)["39"]
    assert pulled.title == "Essay 39"
    assert pulled.urls["103"] == f"{canvas.url}/courses/2/assignments/39/submissions/103"


def test_blanks_self_assessments_and_the_teachers_marks_arrive_as_such(canvas):
    canvas.assess(39, 101, 102, [4, None])
    canvas.assess(39, 101, 101, [5, 5], "self_assessment")
    canvas.assess(39, 101, TEACHER, [3, 4], "grading")
    pulled = pull(canvas)["39"]
    assert scores_in(pulled)["101", "102"] == [4, None]
    assert (scores_in(pulled, "own"), pulled.instructor_grades[0]) == ({("101", "101"): [5, 5]}, 7)


def test_throttling_and_a_short_outage_are_waited_out(canvas):
    for reply in (THROTTLED_403, THROTTLED_429, ("", 429, {"Retry-After": "30"}), ("", 502)):
        canvas.fail("page=bookmark:2", reply)
    waits = []
    assert scores_in(pull(canvas, waits=waits)["39"]) == held_by(canvas, 39)
    assert waits == [1, 2, 30, 1]


@pytest.mark.parametrize(
    ("marker", "reply", "code", "one_assignment"),
    [
        ("/submissions", THROTTLED_403, "throttled", False),
        ("/submissions", ("", 503), "site_error", False),
        ("/submissions", ("", 500), "site_error", True),
        ("/submissions", ({"status": "unauthorized"}, 401), "forbidden", True),
        ("/rubrics", ({"status": "unauthorized"}, 403), "forbidden", True),
        ("/rubrics", ({"message": "Rubric not found"}, 404), "not_found", True),
        ("/rubrics", [], "unexpected_reply", True),
        ("/submissions", "<html>Sign in</html>", "unexpected_reply", True),
        ("/submissions", {"errors": [TOKEN]}, "unexpected_reply", True),
        ("/submissions", ([], 200, {"Link": '<?page=same>; rel="next"'}), "endless_pages", True),
    ],
)
def test_a_lasting_fault_is_named(canvas, marker, reply, code, one_assignment):
    canvas.fail(marker, reply, times=50)
    with pytest.raises(SiteError) as raised:
        pull(canvas)
    assert (raised.value.code, isinstance(raised.value, RecordError)) == (code, one_assignment)
    assert TOKEN not in str(raised.value)


def test_a_wrong_token_a_wrong_course_and_a_scoped_key_are_told_apart(canvas):
    with pytest.raises(SiteError, match="refused the token"):
        pull(canvas, token="expired")
    with pytest.raises(SiteError, match="cannot find the course"):
        pull(canvas, course="3")
    canvas.drops_includes = True
    with pytest.raises(SiteError, match="Allow include parameters"):
        pull(canvas)


@pytest.mark.parametrize(
    "reply",
    [
        lambda own, other: ([], 200, {"Link": f'<{other}/api>; rel="next"'}),
        lambda own, other: ([], 200, {"Link": f'<{other.removeprefix("http:")}/api>; rel="next"'}),
        lambda own, other: ([], 200, {"Link": f'<{other}\\@{own.removeprefix("http://")}/api>; rel="next"'}),
        lambda own, other: ("", 302, {"Location": f"{other}/api"}),
    ],
)
def test_the_token_goes_nowhere_else(canvas, reply):
    with LocalSite() as other:
        canvas.fail("/submissions", reply(canvas.url, other.url))
        with pytest.raises(SiteError, match=r"another address|redirects"):
            pull(canvas)
    assert other.seen == []
    assert not any(TOKEN in seen.url for seen in canvas.seen)


def test_a_private_address_needs_the_operators_leave(canvas):
    with pytest.raises(SiteError, match="PEERLENS_ALLOWED_HOSTS"):
        pull(canvas, settings=Settings())
    assert canvas.seen == []
