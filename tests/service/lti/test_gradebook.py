"""Sending grades and limiting assistants, against the platform and without the screens."""

from functools import partial

import pytest
from sqlalchemy import select, update

from schemas.api.lti import CLAIM, RESULT_SCOPE, LaunchSchema
from service.lti.roles import launch_role, visible_learners
from tests.service.lti.fake_platform import INSTRUCTOR, VOCABULARY
from tests.worker.lms import fake_moodle
from worker.lms import site
from worker.lms.site import SiteError
from worker.lti.gradebook import ColumnPreview, preview_column
from worker.lti.transfers import send_due_transfers
from worker.store import lti_results
from worker.store.columns import now
from worker.store.errors import ConflictError
from worker.store.lms import add_connection
from worker.store.lms_courses import add_watch, host_of, launched_course
from worker.store.lti import Platform
from worker.store.lti_results import BLANK, Mark, Score, Transfer
from worker.store.tables import Analysis, Assignment

on_both = pytest.mark.parametrize("canvas", [False, True])


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr("worker.lti.services.Site", partial(site.Site, wait=lambda seconds: None))


@pytest.fixture
def course(platform, store):
    with store.writing() as session:
        course = launched_course(session, session.scalar(select(Platform)), "5", host_of(platform.url), "5")
        services = f"{platform.url}{platform.services}/5"
        course.members_url, course.line_items_url = f"{services}/members", f"{services}/line_items?type_id=1"
    return course


class Sender:
    def __init__(self, store, course, platform):
        self.store, self.course, self.platform = store, course, platform

    def send(self, grades, out_of=10, **choices):
        self.platform.scores.clear()  # as if a second had passed
        scores = [Score(user_id=f"user-{n}", student_id=f"s{n}", grade=grade) for n, grade in grades.items()]
        with self.store.writing() as session:
            analysis = session.scalar(select(Analysis))
            lti_results.queue_transfer(session, self.course, analysis, "Essay", out_of, scores, **choices)
        return self.retry()

    def retry(self):
        with self.store.writing() as session:
            session.execute(update(Transfer).where(Transfer.due_at.is_not(None)).values(due_at=now()))
        send_due_transfers(self.store)
        with self.store.reading() as session:
            self.transfer = session.scalar(select(Transfer))
            self.scores = lti_results.scores_of(session, self.transfer)
        return [score.status for score in self.scores]

    def preview(self):
        with self.store.reading() as session:
            assignment = session.scalar(select(Assignment))
        return preview_column(self.store, self.course, assignment)

    def cells(self):
        return [points for _, points in sorted(self.platform.grades().items())]


@pytest.fixture
def sender(store, course, platform, tenant, finish):
    tenant.upload(course="5", assignment="Essay")
    finish()
    return Sender(store, course, platform)


@on_both
def test_later_sendings_update_our_grades_and_keep_typed_ones(sender, platform):
    assert sender.preview() == ColumnPreview(None, {}, True)
    assert sender.send({1: 5, 2: 6, 3: 0}) == ["sent"] * 3
    platform.type_mark("user-2", 9)
    platform.type_mark("user-4", 0)
    assert sender.preview() == ColumnPreview(10, {"user-2": Mark(9, 10), "user-4": Mark(0, 10)}, True)
    for grade in (7, 8):
        assert sender.send(dict.fromkeys((1, 2, 3, 4), grade)) == ["sent", "kept", "sent", "kept"]
        assert sender.cells() == [grade, 9, grade, 0]
    assert "9 of 10" in sender.scores[1].error
    assert sender.send({2: 1, 4: 2}, overwrite=True) == ["sent"] * 2
    assert sender.send({1: 3, 2: 3}) == ["sent"] * 2
    assert sender.cells() == [3, 3, 8, 2]


def test_a_teacher_who_restores_an_older_grade_of_ours_is_obeyed(sender, platform):
    sender.send({1: 5})
    sender.send({1: 6})
    platform.type_mark("user-1", 5)
    assert (sender.send({1: 7}), sender.cells()) == (["kept"], [5])


@on_both
def test_a_new_maximum_changes_no_percentage_of_a_mark_that_stays(sender, platform, canvas):
    sender.send({1: 9, 2: 8, 3: 6})
    platform.type_mark("user-2", 4)  # out of 20, it has the points that we sent
    platform.type_mark("user-4", 7)
    assert sender.send({1: 18, 2: 16}, out_of=20) == ["sent", "kept"]
    assert ([column["scoreMaximum"] for column in platform.columns], sender.cells()) == (
        [20],
        [18, 8, 12, 14],
    )
    assert "8 of 20" in sender.scores[1].error
    assert len(platform.scores) == (4 if canvas else 1)
    assert sender.send(dict.fromkeys((1, 2, 3, 4), 1), out_of=20) == ["sent", "kept", "sent", "kept"]


@on_both
def test_a_grade_that_a_teacher_cleared_or_excused_stays_so(sender, platform):
    sender.send({1: 5, 2: 6})
    platform.clear_mark("user-2")
    assert sender.preview().typed == {"user-2": BLANK}
    for grade in (7, 8):
        assert (sender.send({1: grade, 2: grade}), sender.cells()) == (["sent", "kept"], [grade])
    assert (sender.send({2: 3}, overwrite=True), sender.cells()) == (["sent"], [8, 3])


def test_an_emptied_or_deleted_column_is_filled_again(sender, platform):
    sender.send({1: 5, 2: 6})
    platform.clear_mark("user-1")
    platform.clear_mark("user-2")
    assert sender.send({1: 5, 2: 6}) == ["sent"] * 2
    for held in (platform.columns, platform.cells, platform.results):
        held.clear()
    sender.send({1: 7}, whole_class=False)
    assert (sender.send({1: 7, 2: 8}), sender.cells()) == (["sent"] * 2, [7, 8])


def test_a_bonus_that_moodle_cuts_to_the_maximum_is_named_and_still_ours(sender):
    assert (sender.send({1: 10.5}), sender.transfer.due_at) == (["sent"], None)
    assert "10.5 of 10 as 10 of 10" in sender.scores[0].error
    assert (sender.send({1: 9}), sender.cells()) == (["sent"], [9])


def test_a_maximum_that_cannot_be_changed_stops_the_sending(sender, platform):
    sender.send({1: 9})
    platform.fail("/line_items/0?", ("", 403))
    assert (sender.send({1: 16}, out_of=20), sender.cells()) == (["waiting"], [9])
    assert "Set it to 20" in sender.transfer.error


def test_an_assistant_neither_changes_the_maximum_nor_cuts_a_sending_short(sender, platform):
    sender.send({1: 9})
    assert (sender.send({1: 16}, out_of=20, whole_class=False), sender.cells()) == (["waiting"], [9])
    assert (sender.transfer.due_at, "must send first" in sender.transfer.error) == (None, True)
    platform.locked = {"user-1"}
    sender.send({1: 7})
    with pytest.raises(ConflictError):
        sender.send({1: 8}, whole_class=False)


def test_a_locked_grade_is_named_stops_no_other_and_is_tried_again(sender, platform):
    platform.locked = {"user-1", "user-2"}
    assert sender.send({1: 5, 2: 6, 3: 7}) == ["waiting", "waiting", "sent"]
    assert "locked" in sender.scores[0].error
    assert len(platform.calls("/scores")) == 3 + 1 + 1
    platform.locked = set()
    assert (sender.retry(), sender.cells(), sender.transfer.due_at) == (["sent"] * 3, [5, 6, 7], None)


@on_both
def test_a_grade_that_is_accepted_and_not_shown_is_not_called_sent(sender, platform):
    sender.send({1: 5})
    platform.fail("/scores", {})
    assert sender.send({1: 6}) == ["waiting"]
    assert "shows 5 of 10" in sender.scores[0].error
    assert (sender.retry(), sender.cells()) == (["sent"], [6])


def test_a_grade_whose_answer_was_lost_is_still_ours(sender, platform):
    sender.send({1: 5})
    platform.fail("/scores", lambda: platform.type_mark("user-1", 6) or ("", 401))
    assert sender.send({1: 6}) == ["waiting"]
    assert (sender.send({1: 7}), sender.cells()) == (["sent"], [7])


@pytest.mark.parametrize("canvas", [True])
def test_an_unpublished_assignment_is_named_and_waited_for(sender, platform):
    platform.unpublished = True
    assert sender.send({1: 5, 2: 6}) == ["waiting"] * 2
    assert "Publish it" in sender.transfer.error
    platform.unpublished = False
    assert sender.retry() == ["sent"] * 2


@pytest.mark.parametrize("canvas", [True])
def test_a_column_that_may_not_be_read_is_overwritten_only_when_asked(sender, platform):
    platform.refused_scopes = [RESULT_SCOPE]
    assert sender.send({1: 5}) == ["posted"]
    assert not sender.preview().readable
    assert (sender.send({1: 6}), sender.cells()) == (["waiting"], [5])
    assert "result.readonly" in sender.transfer.error
    assert (sender.send({1: 6}, overwrite=True), sender.cells()) == (["posted"], [6])


def test_retries_end_when_another_report_becomes_current(sender, platform, tenant, finish):
    platform.locked = {"user-1"}
    sender.send({1: 5})
    platform.locked = set()
    tenant.upload(course="5", assignment="Essay")
    finish()
    assert (sender.retry(), sender.cells(), sender.transfer.due_at) == (["waiting"], [], None)
    assert "Another report" in sender.transfer.error


def test_keys_that_moodle_cannot_fetch_are_named(sender, platform):
    platform.fail("/token", ("", 404))
    sender.send({1: 5})
    assert "blocked hosts" in sender.transfer.error


def claims_of(user, *roles, **custom):
    claims = {
        "version": "1.3.0",
        "message_type": "LtiResourceLinkRequest",
        "deployment_id": "1",
        "target_link_uri": "",
        "context": {"id": "5"},
        "roles": list(roles),
        "custom": custom or [],
    }
    return LaunchSchema().load({"sub": user, "nonce": ""} | {f"{CLAIM}/{k}": v for k, v in claims.items()})


@pytest.mark.parametrize(
    ("role", "expected"),
    [
        (f"{VOCABULARY}/membership/Instructor#TeachingAssistant", "staff"),
        (f"{VOCABULARY}/institution/person#Staff,{INSTRUCTOR}", "staff"),
        (f"{VOCABULARY}/institution/person#Instructor, {VOCABULARY}/membership#Learner", "learner"),
        ("urn:lti:role:ims/lis/TeachingAssistant", "staff"),
        ("urn:lti:instrole:ims/lis/Instructor", None),
        (f"{VOCABULARY}/membership/Learner#Instructor", None),
        (f"{VOCABULARY}/membership#Mentor", None),
    ],
)
def test_only_roles_in_the_course_count(role, expected):
    assert launch_role(claims_of("someone", role)) == expected


def test_a_non_editing_teacher_sees_their_own_groups_where_those_are_known(store, course, platform):
    for user in ("11", "12", "13", "14"):
        platform.enrol(user)
    assistant = partial(visible_learners, store, course, claims_of("11", INSTRUCTOR))
    assert visible_learners(store, course, claims_of("teacher", INSTRUCTOR)) is None
    assert assistant() == set()
    with fake_moodle.FakeMoodle() as moodle:
        with store.writing() as session:
            connection = add_connection(session, course.tenant_id, "moodle", moodle.url, fake_moodle.TOKEN)
            add_watch(session, connection, "5", "5", {})
        assert assistant() == set()  # another site's course 5
        course.host = host_of(moodle.url)
        assert assistant() >= {"12", "13", "14"}
        moodle.split_into_groups()
        assert assistant() == {"13"}
    platform.fail("/members", ("", 403))
    with pytest.raises(SiteError):
        assistant()


@pytest.mark.parametrize("canvas", [True])
@pytest.mark.parametrize(
    ("restricted", "expected"),
    [(True, {"a"}), ("true", {"a"}), ("false", None), ("$Canvas.course.sectionRestricted", None)],
)
def test_canvas_staff_limited_to_a_section_see_that_section(store, course, platform, restricted, expected):
    platform.enrol("a", canvas_section_ids="4,7")
    platform.enrol("b", canvas_section_ids="47")
    claims = claims_of("ta", INSTRUCTOR, canvas_section_restricted=restricted, canvas_section_ids="7")
    assert visible_learners(store, course, claims) == expected
