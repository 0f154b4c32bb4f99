from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import func, select

from tests.worker.school import School
from worker.store import erasure, lti, lti_results
from worker.store.errors import ConflictError
from worker.store.leases import LeaseLostError, claim_each_due
from worker.store.lms_courses import launched_course, relink_course
from worker.store.schema import all_tables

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
        (lambda session, school: erasure.erase_student(session, school.id, "s001"), [1, 1, 0, 1]),
        (lambda session, school: erasure.erase_analysis(session, school.analysis), [1, 1, 0, 0]),
        (lambda session, school: relink_course(session, session.merge(school.course), "other"), [1, 1, 0, 0]),
        (lambda session, school: erasure.erase_course(session, school.id, "biology"), [1, 0, 0, 0]),
        (lambda session, school: erasure.erase_tenant(session, school.id), [0, 0, 0, 0]),
    ],
)
def test_rows_go_with_what_they_concern(school, remove, left):
    school.write(remove, school)
    assert school.counts("platforms", "courses", "releases", "scores") == left
