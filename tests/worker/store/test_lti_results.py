from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import func, select, true

from tests.worker.school import School
from worker.store import erasure, lti, lti_results
from worker.store.errors import ConflictError
from worker.store.leases import LeaseLostError, claim_each_due
from worker.store.lms_courses import launched_course, relink_course
from worker.store.schema import all_tables
from worker.store.student_erasure import erase_student

URLS = dict.fromkeys(("issuer", "auth_url", "token_url", "keys_url"), "http://127.0.0.1:1")


class Published(School):
    def __init__(self, store):
        super().__init__(store)
        platform = self.write(lti.add_platform, self.id, client_id="1", deployment_ids=["1"], **URLS)
        self.course = self.write(launched_course, platform, "biology", "lms", "biology")
        self.analysis = self.analysed()
        self.write(lti_results.release, self.course, self.analysis, {"u1": "s001", "u2": "s002"})
        self.queue()

    def queue(self):
        scores = [lti_results.Score(user_id=f"u{n}", student_id=f"s00{n}", grade=n) for n in (1, 2)]
        self.write(lti_results.queue_transfer, self.course, self.analysis, "hw1", 7, scores)

    def begin_visit(self, nonce):
        return self.write(lti.begin_visit, self.course, nonce, teaches=True, frame_ancestors="'none'")

    def counts(self, *names):
        tables = all_tables().tables
        with self.store.reading() as session:
            return [session.scalar(select(func.count()).select_from(tables[f"lti_{name}"])) for name in names]


@pytest.fixture
def school(store):
    return Published(store)


def test_of_simultaneous_launches_with_one_nonce_one_succeeds(school):
    with ThreadPoolExecutor(4) as browsers:
        assert sum(token is not None for token in browsers.map(school.begin_visit, ["nonce"] * 4)) == 1


def test_a_transfer_has_one_sender_and_is_replaced_only_between_attempts(school, store):
    school.queue()
    [transfer] = claim_each_due(store, lti_results.due_transfer, lti_results.lease_transfer)
    with pytest.raises(ConflictError):
        school.queue()
    school.write(lti_results.finish_transfer, transfer, "It failed.")
    school.queue()
    assert school.counts("transfers", "scores") == [1, 2]
    with pytest.raises(LeaseLostError):
        school.write(lti_results.record_scores, transfer, ["u1"], lti_results.SENT)


@pytest.mark.parametrize(
    ("remove", "left"),
    [
        (lambda school: erase_student(school.store, school.id, "s001"), [1, 1, 0, 1]),
        (lambda school: erasure.erase_analyses(school.store, school.id, true()), [1, 1, 0, 0]),
        (
            lambda school: school.write(lambda s: relink_course(s, s.merge(school.course), "other")),
            [1, 1, 0, 0],
        ),
        (lambda school: erasure.erase(school.store, school.id, "biology"), [1, 0, 0, 0]),
        (lambda school: erasure.erase(school.store, school.id), [0, 0, 0, 0]),
    ],
)
def test_rows_go_with_what_they_concern(school, remove, left):
    remove(school)
    assert school.counts("platforms", "courses", "releases", "scores") == left


def test_an_erased_student_leaves_no_remembered_mark(school, store):
    [transfer] = claim_each_due(store, lti_results.due_transfer, lti_results.lease_transfer)
    marks = {user: [lti_results.Mark(1, 7)] for user in ("u1", "u2")}
    school.write(lti_results.remember_marks, transfer, marks)
    erase_student(store, school.id, "s001")
    school.write(lti_results.remember_marks, transfer, marks)
    assert list(school.read(lti_results.sent_marks, school.course.id, school.analysis.assignment_id)) == [
        "u2"
    ]
