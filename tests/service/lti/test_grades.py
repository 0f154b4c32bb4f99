"""From a stored report to the column, without the screens."""

import csv
import io

import pytest
from sqlalchemy import select

from service.lti.grades import match_report, preview_grades, send_grades
from service.pages.gradebook import gradebook_csv
from tests.service.lti.test_gradebook import course  # noqa: F401
from tests.service.tenants import finish_jobs
from worker.analysis.final_grades import with_final_grades
from worker.lti.transfers import send_due_transfers
from worker.store.analyses import load_report
from worker.store.errors import ConflictError
from worker.store.lti_results import Mark
from worker.store.tables import Analysis


class Published:
    def __init__(self, store, launched, visible=None):
        self.store, self.course = store, launched
        with store.reading() as session:
            self.analysis = session.scalar(select(Analysis).filter_by(is_current=True))
            self.report = load_report(session, self.analysis)
        self.matching = match_report(store, launched, self.report, visible)

    def preview(self):
        return preview_grades(self.store, self.course, self.analysis, self.report, self.matching)

    def send(self):
        student_ids = {learner.user_id: person.id for person, learner in self.matching.pairs}
        with self.store.writing() as session:
            send_grades(session, self.course, self.analysis, self.report, student_ids)
        send_due_transfers(self.store)


@pytest.fixture
def publish(store, course, tenant, class_report):  # noqa: F811
    def with_report(report=class_report, visible=None):
        tenant.upload(course="5", assignment="Essay")
        finish_jobs(store, report)
        return Published(store, course, visible)

    return with_report


def test_the_column_holds_the_gradebook_files_grades_under_the_reports_title(publish, platform, class_report):
    report = with_final_grades(class_report | {"title": "Owls"}, {"work": 50, "completion": 50}, out_of=80)
    rows = csv.DictReader(io.StringIO(gradebook_csv(report).decode("utf-8-sig")))
    in_file = {row["id"]: float(row["grade"]) for row in rows}
    published = publish(report)
    assert (published.preview().grades, platform.columns) == (in_file, [])
    published.send()
    assert platform.grades() == {f"user-{int(id[-2:])}": grade for id, grade in in_file.items()}
    assert (platform.columns[0]["label"], platform.columns[0]["scoreMaximum"]) == ("Owls (Peerlens)", 80)
    platform.type_mark("user-2", 1)
    preview = published.preview()
    assert (preview.typed, preview.column_out_of, preview.obstacle) == ({"pupil-s02": Mark(1, 80)}, 80, None)


def assert_stopped(published, platform, cause):
    assert cause in published.preview().obstacle
    with pytest.raises(ConflictError, match=cause):
        published.send()
    assert platform.columns == []


def test_only_the_current_report_is_sent_and_not_while_another_is_made(publish, platform, tenant, finish):
    published = publish()
    tenant.upload(course="5", assignment="Essay")
    assert_stopped(published, platform, "newer report")
    finish()
    assert_stopped(published, platform, "current report")


def test_nothing_is_sent_while_a_question_is_open(publish, platform, class_report):
    question = {
        "code": "scale",
        "text": "Out of what?",
        "choices": [],
        "option": "instructor_scale",
        "words": [],
    }
    assert_stopped(publish(class_report | {"questions": [question]}), platform, "Out of what")


def test_limited_staff_learn_nothing_of_other_students(publish, platform):
    platform.enrol("user-2", lis_person_sourcedid="another")
    platform.enrol("user-3", lis_person_sourcedid="a third")
    published = publish(visible=frozenset({"user-1", "user-2"}))
    assert list(published.preview().grades) == ["pupil-s01"]
    assert (published.matching.unmatched, [each.user_id for each in published.matching.absent]) == (
        (),
        ["user-2"],
    )
