"""Sending the grades that an instructor has confirmed."""

import json
import logging

from worker.lms.due_work import claimed
from worker.lms.site import SiteError
from worker.lti.services import CourseServices
from worker.process.logs import logging_ids
from worker.store.database import Store
from worker.store.lti import LtiCourse, forget_expired
from worker.store.lti_results import (
    WAITING,
    Transfer,
    due_transfer,
    finish_transfer,
    lease_transfer,
    record_score,
    scores_of,
)
from worker.store.tables import Assignment
from worker.store.vault import digest

log = logging.getLogger(__name__)


def send_due_transfers(store: Store) -> None:
    for transfer in claimed(store, due_transfer, lease_transfer):
        with logging_ids(transfer_id=transfer.id):
            error = None
            try:
                _send(store, transfer)
            except SiteError as failure:
                error = str(failure)
            except Exception:
                log.exception("Transfer crashed")
                error = "The transfer failed in Peerlens. Its log has the details."
            with store.writing() as session:
                finish_transfer(session, transfer, error)


def forget_expired_visits(store: Store) -> None:
    with store.writing() as session:
        forget_expired(session)


def _send(store: Store, transfer: Transfer) -> None:
    with store.reading() as session:
        course = session.get_one(LtiCourse, transfer.lti_course_id)
        assignment = session.get_one(Assignment, transfer.assignment_id)
        waiting = [score for score in scores_of(session, transfer) if score.status == WAITING]
    services = CourseServices(store, course)
    # From the names, so that an assignment that is erased and sent again keeps its column.
    resource_id = f"peerlens-{digest(json.dumps([assignment.course, assignment.assignment]))[:24]}"
    column_url = services.column(resource_id, transfer.label, transfer.out_of)
    for score in waiting:
        refusal = services.post_score(column_url, score.user_id, score.grade, transfer.out_of)
        with store.writing() as session:
            if not record_score(session, transfer, score, refusal):
                return
