import csv
import io
import re

import pytest
from sqlalchemy import select, update

from tests.service.lti.fake_platform import CLAIM, INSTRUCTOR
from tests.service.tenants import finish_jobs
from tests.service.workspace.reader import words_of
from worker.lti.transfers import send_due_transfers
from worker.store.columns import now
from worker.store.lti_results import RETRY_SECONDS, Transfer
from worker.store.schema import all_tables
from worker.store.student_erasure import erase_student


def grades_by_user(report):
    return {
        f"user-{int(each['id'][-2:])}": pytest.approx(each["grade"]["mean"], abs=0.0051)
        for each in report["students"]
    }


def preview(teacher):
    return teacher.go("Essay", "Grades")


def send(teacher, **fields):
    preview(teacher).press("Send grades", fields)


def release(teacher, **fields):
    teacher.go("Essay", "Students' pages").press("Release pages", fields)


@pytest.fixture
def refit(tenant, store, class_report):
    """Call it for a newer current report, in which everyone has the grade 3.33."""

    def give_everyone_one_grade(**changes):
        tenant.upload(course="5", assignment="Essay")
        grade = {"mean": 3.33, "low": 3.0, "high": 4.0}
        students = [student | {"grade": grade, "final_grade": grade} for student in class_report["students"]]
        finish_jobs(store, class_report | {"students": students} | changes)

    return give_everyone_one_grade


def retry_now(store):
    with store.writing() as session:
        session.execute(update(Transfer).where(Transfer.due_at.is_not(None)).values(due_at=now()))
    send_due_transfers(store)


def test_a_preview_releases_and_sends_nothing(teacher, visit, platform, store):
    assert "Send grades for 12 students" in preview(teacher).words
    assert "Release pages to 12 students" in teacher.go("Essay", "Students' pages").words
    send_due_transfers(store)
    assert "No results have been released" in visit("user-1").launch().page()
    assert (platform.columns, platform.scores) == ([], {})


def test_a_student_sees_their_own_page_from_release_until_withdrawal(teacher, visit, platform):
    student = visit("user-3").launch()
    release(teacher)
    student.go("Essay")
    assert [number for number in range(1, 13) if f"pupil-s{number:02d}" in student.text] == [3]
    assert platform.columns == []
    teacher.press("Withdraw")
    student.open(student.url, expect=404)


def test_grades_reach_a_column_of_their_own(teacher, visit, platform, store, class_report):
    platform.columns.append({"id": f"{platform.url}/another", "label": "Quiz", "resourceId": "quiz"})
    table = preview(teacher).press("Download a spreadsheet").text
    send(teacher)
    send_due_transfers(store)
    assert platform.grades(1) == grades_by_user(class_report)
    assert list(platform.grades(1).values()) == [
        float(row["grade"]) for row in csv.DictReader(io.StringIO(table))
    ]
    assert (platform.columns[1]["label"], platform.columns[1]["scoreMaximum"]) == ("Essay (Peerlens)", 14)
    assert "12 of 12 grades" in preview(teacher).words
    assert "No results have been released" in visit("user-1").launch().page()


def test_an_outdated_preview_releases_and_sends_nothing(teacher, tenant, finish):
    forms = [
        preview(teacher).form("Send grades"),
        teacher.go("Essay", "Students' pages").form("Release pages"),
    ]
    tenant.upload(course="5", assignment="Essay")
    for _ in ("while the new report is made", "once it is current"):
        for form in forms:
            teacher.send(form, expect=409)
        finish()


def test_students_keep_what_was_released_until_the_next_release(teacher, visit, refit):
    release(teacher, grades="on")
    refit()
    student = visit("user-1").launch().go("Essay")
    assert ("3.33" in student.words, "newer report" in student.words) == (False, True)
    assert "Students see another report" in teacher.page()
    release(teacher)
    assert "3.33" in student.go("Essay").words


def test_a_grade_typed_in_the_lms_is_shown_and_replaced_only_on_request(teacher, platform, store):
    send(teacher)
    send_due_transfers(store)
    platform.type_mark("user-1", 1)
    assert "The LMS keeps 1 of 14" in preview(teacher).words
    for fields, is_kept in (({}, True), ({"overwrite": "on"}, False)):
        send(teacher, **fields)
        send_due_transfers(store)
        assert (platform.grades()["user-1"] == 1) == is_kept


@pytest.mark.parametrize("canvas", [True])
def test_staff_limited_to_a_section_see_and_send_only_its_grades(teacher, visit, platform, store):
    platform.enrol("user-2", lis_person_sourcedid="pupil-s02", canvas_section_ids="7")
    custom = {"canvas_section_restricted": "true", "canvas_section_ids": "7"}
    assistant = visit().launch(**{f"{CLAIM}/custom": custom}).go("Essay")
    assert re.findall(r"pupil-s\d+", assistant.words) == ["pupil-s02"]
    assistant.send(
        assistant.form("Send grades"), {"previewed": preview(teacher).form("Send grades")[1]["previewed"]}
    )
    send_due_transfers(store)
    assert list(platform.grades()) == ["user-2"]
    assert "pupil-s02" in assistant.go("Essay", "pupil-s02").words


def test_sending_again_updates_the_same_column(teacher, platform, store, refit):
    send(teacher)
    send_due_transfers(store)
    refit()
    send(teacher)
    send_due_transfers(store)
    assert (len(platform.columns), set(platform.grades().values())) == (1, {3.33})


def test_only_an_unaltered_preview_of_this_course_is_carried_out(teacher, visit, tenant, finish):
    tenant.upload(course="6", assignment="Essay")
    finish()
    neighbour = visit(course="6").launch()
    action, fields = preview(teacher).form("Send grades")
    for token in ("", "x" + fields["previewed"], preview(neighbour).form("Send grades")[1]["previewed"]):
        teacher.send((action, fields), {"previewed": token}, expect=409)


def test_whoever_cannot_be_matched_is_listed_and_gets_nothing(teacher, visit, platform, store):
    platform.enrol("user-1", name="Renumbered", lis_person_sourcedid="another")
    platform.enrol("twin", name="Twin", lis_person_sourcedid="pupil-s02")
    platform.enrol("user-3", lis_person_sourcedid="pupil-s03", status="Inactive")
    platform.enrol("user-4", lis_person_sourcedid="pupil-s04", roles=[INSTRUCTOR])
    listed = words_of(preview(teacher).text.partition('id="unmatched"')[2].partition('id="preview"')[0])
    assert all(
        name in listed for name in ("pupil-s01", "pupil-s02", "pupil-s03", "pupil-s04", "Renumbered", "Twin")
    )
    release(teacher)
    send(teacher)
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
    send(teacher)
    send_due_transfers(store)
    [score] = platform.scores.values()
    assert (score["userId"], score["scoreGiven"]) == ("opaque-a", grades_by_user(class_report)["user-1"])
    assert score["https://canvas.instructure.com/lti/submission"]["prioritize_non_tool_grade"]


def test_a_teams_members_share_its_grade_and_the_ungraded_get_none(
    teacher, platform, store, refit, class_report
):
    _, second, third, *_ = class_report["students"]
    members = [second | {"id": id} for id in ("pupil-s01", "pupil-s02")]
    unreviewed = third | {
        "grade": None,
        "final_grade": None,
        "grade_source": "none",
        "status": "not_reviewed",
    }
    refit(
        students=[second | {"id": "team", "members": members}, unreviewed],
        grading=class_report["grading"] | {"read_first": []},
    )
    assert "Not reviewed" in preview(teacher).words
    send(teacher)
    send_due_transfers(store)
    assert platform.grades() == dict.fromkeys(("user-1", "user-2"), grades_by_user(class_report)["user-2"])


def test_an_unconverged_fit_sends_no_grade(visit, tenant, store, class_report):
    tenant.upload(course="5", assignment="Essay")
    finish_jobs(store, class_report | {"fit": class_report["fit"] | {"converged": False}})
    words = preview(visit().launch()).words
    assert ("did not converge" in words, "Send grades" in words) == (True, False)


def test_a_refused_grade_is_shown_with_its_student(teacher, platform, store):
    send(teacher)
    del platform.members["user-2"]
    send_due_transfers(store)
    words = preview(teacher).words
    assert "11 of 12 grades" in words
    assert "pupil-s02 : The gradebook refused it" in words


def test_an_interrupted_transfer_goes_on_where_it_stopped(teacher, platform, store, class_report):
    platform.fail("/scores", None, times=4)
    platform.fail("/scores", ("", 401))
    send(teacher)
    send_due_transfers(store)
    assert "will try again" in preview(teacher).words
    retry_now(store)
    assert (platform.grades(), len(platform.columns)) == (grades_by_user(class_report), 1)


def test_a_transfer_that_keeps_failing_stops_and_says_why(teacher, platform, store):
    send(teacher)
    platform.fail("/token", ({"error": "invalid_scope"}, 400), times=100)
    for _ in range(len(RETRY_SECONDS) + 1):
        retry_now(store)
    words = preview(teacher).words
    assert "refused Peerlens the service 'lineitem'" in words
    assert "stopped trying" in words


def test_the_access_token_goes_only_to_the_platform(teacher, platform):
    elsewhere = {"Link": f'<http://localhost:{platform.port}/elsewhere>; rel="next"'}
    platform.fail("/members", ({"members": []}, 200, elsewhere))
    assert "another address" in preview(teacher).words
    assert platform.calls("/elsewhere") == []


def test_a_platform_without_a_roster_service_is_named_as_the_cause(visit, platform, tenant, finish):
    platform.offers_services = False
    tenant.upload(course="5", assignment="Essay")
    finish()
    teacher = visit().launch()
    assert "Names and Roles" in preview(teacher).words


def test_erasing_a_student_removes_them_and_ends_what_was_previewed(
    teacher, visit, tenant, store, class_report
):
    form = preview(teacher).form("Send grades")
    release(teacher)
    send(teacher)
    erase_student(store, tenant.name, "pupil-s01")
    finish_jobs(store, class_report | {"students": class_report["students"][1:]})
    with store.reading() as session:
        tables = [table for table in all_tables().sorted_tables if table.name.startswith("lti_")]
        assert "pupil-s01" not in repr([session.execute(select(table)).all() for table in tables])
    assert "No results have been released" in visit("user-2").launch().page()
    teacher.send(form, expect=409)
