import csv
import io

import pytest
from sqlalchemy import select, update

from tests.service.lti.fake_platform import INSTRUCTOR
from tests.service.lti.visits import fields_of, link_to, words_of
from tests.service.tenants import finish_jobs
from worker.lti.transfers import send_due_transfers
from worker.store.columns import now
from worker.store.erasure import erase_student
from worker.store.lti_results import RETRY_SECONDS, Transfer
from worker.store.schema import all_tables


def grades_by_user(report):
    return {f"user-{int(each['id'][-2:])}": round(each["grade"]["mean"], 2) for each in report["students"]}


def own_page(student):
    return student.page(link_to(student.page(), "Essay"))


@pytest.fixture
def refit(tenant, store, class_report):
    """Call it for a newer current report, in which everyone has the grade 3.33."""

    def give_everyone_one_grade(**changes):
        tenant.upload(course="5", assignment="Essay")
        grade = {"mean": 3.33, "low": 3.0, "high": 4.0}
        students = [student | {"grade": grade, "proficiency": grade} for student in class_report["students"]]
        finish_jobs(store, class_report | {"students": students} | changes)

    return give_everyone_one_grade


def retry_now(store):
    with store.writing() as session:
        session.execute(update(Transfer).where(Transfer.due_at.is_not(None)).values(due_at=now()))
    send_due_transfers(store)


def test_a_preview_releases_and_sends_nothing(teacher, visit, platform, store):
    assert "Send grades for 12 students" in words_of(teacher.preview())
    send_due_transfers(store)
    assert "No results have been released" in visit("user-1").launch().page()
    assert (platform.columns, platform.scores) == ([], {})


def test_a_student_sees_their_own_page_from_release_until_withdrawal(teacher, visit, platform):
    student = visit("user-3").launch()
    teacher.confirm("release")
    url = link_to(student.page(), "Essay")
    assert [number for number in range(1, 13) if f"pupil-s{number:02d}" in student.page(url)] == [3]
    assert platform.columns == []
    teacher.post(f"{teacher.assignment_url()}/withdrawal")
    student.page(url, expect=404)


def test_grades_reach_a_column_of_their_own(teacher, visit, platform, store, class_report):
    platform.columns.append({"id": f"{platform.url}/another", "label": "Quiz", "resourceId": "quiz"})
    table = teacher.page(link_to(teacher.page(link_to(teacher.page(), "Essay")), "Grades as CSV"))
    teacher.confirm("transfer")
    send_due_transfers(store)
    assert platform.grades(1) == grades_by_user(class_report)
    assert list(platform.grades(1).values()) == [
        float(row["grade"]) for row in csv.DictReader(io.StringIO(table))
    ]
    assert (platform.columns[1]["label"], platform.columns[1]["scoreMaximum"]) == ("Essay (Peerlens)", 14)
    assert "12 of 12 grades" in words_of(teacher.page(teacher.assignment_url()))
    assert "No results have been released" in visit("user-1").launch().page()


def test_what_was_previewed_is_what_is_released_and_sent(
    teacher, visit, platform, store, refit, class_report
):
    preview = teacher.preview()
    previewed_page = teacher.page(link_to(preview, "<bdi>pupil-s01</bdi>"))
    refit()
    platform.enrol("latecomer", lis_person_sourcedid="pupil-s02")
    teacher.confirm("release", preview)
    teacher.confirm("transfer", preview)
    refit()
    send_due_transfers(store)
    assert platform.grades() == grades_by_user(class_report)
    student = visit("user-1").launch()
    assert words_of(own_page(student)).endswith(words_of(previewed_page)[-500:])
    assert "3.3" not in words_of(own_page(student))
    assert "Students see another report" in teacher.page()

    teacher.confirm("release")
    assert "3.3" in words_of(own_page(student))


def test_sending_again_updates_the_same_column(teacher, platform, store, refit):
    teacher.confirm("transfer")
    send_due_transfers(store)
    refit()
    teacher.confirm("transfer")
    send_due_transfers(store)
    assert (len(platform.columns), set(platform.grades().values())) == (1, {3.33})


def test_only_an_unaltered_preview_of_this_course_is_carried_out(teacher, visit):
    fields = fields_of(teacher.preview())
    for action in ("release", "transfer"):
        teacher.post(f"{teacher.home}/{action}", expect=409)
        teacher.post(f"{teacher.home}/{action}", {"previewed": "x" + fields["previewed"]}, expect=409)
        neighbour = visit(course="6").launch()
        neighbour.post(f"{neighbour.home}/{action}", {"previewed": fields["previewed"]}, expect=409)


def test_whoever_cannot_be_matched_is_listed_and_gets_nothing(teacher, visit, platform, store):
    platform.enrol("user-1", name="Renumbered", lis_person_sourcedid="another")
    platform.enrol("twin", name="Twin", lis_person_sourcedid="pupil-s02")
    platform.enrol("user-3", lis_person_sourcedid="pupil-s03", status="Inactive")
    platform.enrol("user-4", lis_person_sourcedid="pupil-s04", roles=[INSTRUCTOR])
    preview = teacher.preview()
    listed = words_of(preview.partition('id="unmatched"')[2].partition('id="matched"')[0])
    assert all(
        name in listed for name in ("pupil-s01", "pupil-s02", "pupil-s03", "pupil-s04", "Renumbered", "Twin")
    )
    teacher.confirm("release", preview)
    teacher.confirm("transfer", preview)
    send_due_transfers(store)
    assert set(platform.grades()) == {f"user-{number}" for number in range(5, 13)}
    for user in ("user-1", "user-2", "twin"):
        assert "No results have been released" in visit(user).launch().page()


@pytest.mark.parametrize("canvas", [True])
def test_canvas_users_are_matched_by_their_api_ids_and_teachers_marks_are_protected(
    teacher, platform, store, refit, class_report
):
    platform.members = {"teacher": platform.members["teacher"]}
    platform.enrol("opaque-a", canvas_user_id=301)
    platform.enrol("opaque-b", canvas_user_id="$Canvas.user.id")
    first, *others = class_report["students"]
    refit(students=[first | {"lms_user_id": "301"}, *others])
    teacher.confirm("transfer")
    send_due_transfers(store)
    [score] = platform.scores.values()
    assert (score["userId"], score["scoreGiven"]) == ("opaque-a", round(first["grade"]["mean"], 2))
    assert score["https://canvas.instructure.com/lti/submission"] == {"prioritize_non_tool_grade": True}


def test_a_teams_members_share_its_grade_and_the_ungraded_get_none(
    teacher, platform, store, refit, class_report
):
    _, second, third, *_ = class_report["students"]
    members = [
        {"id": id, "name": None, "email": None, "lms_user_id": None} for id in ("pupil-s01", "pupil-s02")
    ]
    unreviewed = third | {"grade": None, "grade_source": "none", "status": "not_reviewed"}
    refit(students=[second | {"id": "team", "members": members}, unreviewed])
    assert "Not reviewed" in teacher.preview()
    teacher.confirm("transfer")
    send_due_transfers(store)
    assert platform.grades() == dict.fromkeys(("user-1", "user-2"), round(second["grade"]["mean"], 2))


def test_an_unconverged_fit_sends_no_grade(visit, tenant, store, class_report):
    tenant.upload(course="5", assignment="Essay")
    finish_jobs(store, class_report | {"fit": class_report["fit"] | {"converged": False}})
    assert "no grade to send" in visit().launch().confirm("transfer", expect=409).text


def test_one_refused_score_is_shown_and_stops_no_other(teacher, platform, store):
    teacher.confirm("transfer")
    del platform.members["user-2"]
    platform.fail("/scores", ("", 500), times=3)
    send_due_transfers(store)
    words = words_of(teacher.page(teacher.assignment_url()))
    assert "10 of 12 grades" in words
    assert "pupil-s01 : The site answered with HTTP 500" in words
    assert "pupil-s02 : The gradebook refused it" in words


def test_an_interrupted_transfer_goes_on_where_it_stopped(teacher, platform, store, class_report):
    platform.fail("/scores", None, times=4)
    platform.fail("/scores", ("", 401))
    teacher.confirm("transfer")
    send_due_transfers(store)
    assert "4 of 12 grades" in words_of(teacher.page(teacher.assignment_url()))
    retry_now(store)
    assert (platform.grades(), len(platform.columns)) == (grades_by_user(class_report), 1)
    assert len(platform.calls("/scores")) == 13


def test_a_transfer_that_keeps_failing_stops_and_says_why(teacher, platform, store):
    teacher.confirm("transfer")
    platform.fail("/token", ({"error": "invalid_scope"}, 400), times=100)
    for _ in range(len(RETRY_SECONDS) + 1):
        retry_now(store)
    words = words_of(teacher.page(teacher.assignment_url()))
    assert "refused Peerlens the service 'lineitem'" in words
    assert "stopped trying" in words


def test_the_access_token_goes_only_to_the_platform(teacher, platform):
    elsewhere = {"Link": f'<http://localhost:{platform.port}/elsewhere>; rel="next"'}
    platform.fail("/members", ({"members": []}, 200, elsewhere))
    url = link_to(teacher.page(teacher.assignment_url()), "Preview release and grades")
    assert "another address" in teacher.page(url, expect=502)
    assert platform.calls("/elsewhere") == []


def test_a_platform_without_a_roster_service_is_named_as_the_cause(visit, platform, tenant, finish):
    platform.offers_services = False
    tenant.upload(course="5", assignment="Essay")
    finish()
    teacher = visit().launch()
    url = link_to(teacher.page(teacher.assignment_url()), "Preview release and grades")
    assert "Names and Roles" in teacher.page(url, expect=502)


def test_erasing_a_student_removes_them_and_ends_what_was_previewed(
    teacher, visit, tenant, store, class_report
):
    preview = teacher.preview()
    teacher.confirm("release", preview)
    teacher.confirm("transfer", preview)
    with store.writing() as session:
        erase_student(session, tenant.name, "pupil-s01")
    finish_jobs(store, class_report | {"students": class_report["students"][1:]})
    with store.reading() as session:
        tables = [table for table in all_tables().sorted_tables if table.name.startswith("lti_")]
        assert "pupil-s01" not in repr([session.execute(select(table)).all() for table in tables])
    assert "No results have been released" in visit("user-2").launch().page()
    teacher.confirm("release", preview, expect=409)
