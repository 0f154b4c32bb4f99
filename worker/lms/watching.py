"""Pulling watched courses, and queueing an analysis for each assignment whose reviews have changed."""

import json
import logging
import time
from dataclasses import replace
from functools import partial
from hashlib import sha256

from schemas.errors import InputError
from schemas.options import load_options
from schemas.review_set import ReviewSet
from schemas.review_set_codec import dump_review_set
from worker.lms.pulling import COURSES, LmsCourse, read_bundle
from worker.lms.site import Record, RecordError, Site, SiteError
from worker.process.logs import logging_ids
from worker.store.database import Store
from worker.store.leases import LeaseLostError, claim_each_due
from worker.store.lms import (
    Connection,
    Watch,
    due_watch,
    finish_pull,
    lease_watch,
    renew_watch,
)
from worker.store.submissions import PackedReviews, pack, submit
from worker.store.tenants import lock_tenant

RENEWAL_SECONDS = 30

log = logging.getLogger(__name__)


def pull_due_watches(store: Store) -> None:
    lease = partial(lease_watch, interval_seconds=store.settings.pull_interval_seconds)
    for watch in claim_each_due(store, due_watch, lease):
        with logging_ids(watch_id=watch.id, tenant_id=watch.tenant_id):
            try:
                _Pull(store, watch).run()
            except LeaseLostError:
                log.info("Pull abandoned")


class _Pull:
    def __init__(self, store: Store, watch: Watch) -> None:
        self._store = store
        self._watch = watch
        self._renewed_at = time.monotonic()

    def run(self) -> None:
        code = message = None
        try:
            self._pull_course()
        except SiteError as error:
            code, message = error.code, str(error)
        except LeaseLostError:
            raise
        except Exception:
            log.exception("Pull crashed")
            code, message = "internal_error", "The pull failed in Peerlens. Its log has the details."
        log.info("Pull finished", extra={"error_code": code})
        with self._store.writing() as session:
            finish_pull(session, self._watch, code, message)

    def _pull_course(self) -> None:
        with self._store.reading() as session:
            connection = session.get(Connection, self._watch.connection_id)
        if connection is None:
            raise LeaseLostError
        site = Site(connection.site, self._store.settings, before_request=self._keep_lease)
        token = self._store.vault.unseal(connection.token)
        course = COURSES[connection.system](site, token, self._watch.lms_course)
        listed = {str(assignment["id"]): assignment for assignment in course.assignments()}
        for id, assignment in listed.items():
            self._pull_assignment(course, id, assignment)
        for id in self._watch.assignments.keys() - listed.keys():
            message = "The assignment is gone from the LMS, or no longer has peer review. Its report is kept."
            self._record(id, _outcome("gone", "not_found", message))

    def _pull_assignment(self, course: LmsCourse, id: str, assignment: Record) -> None:
        known = self._watch.assignments.get(id, {})
        entry: Record = {"name": str(assignment.get("name") or id)}
        packed = None
        try:
            outline = course.outline(assignment)
            entry["replies_digest"] = sha256(json.dumps(outline, sort_keys=True).encode()).hexdigest()
            if entry["replies_digest"] == known.get("replies_digest"):
                return
            review_set = read_bundle(course.complete(outline), load_options(self._watch.options))
            entry |= _outcome("pulled") | {"reviews_digest": _reviews_digest(review_set)}
            if entry["reviews_digest"] != known.get("reviews_digest"):
                packed = pack(replace(review_set, course=self._watch.course))
        except RecordError as error:
            entry |= _outcome("failed", error.code, str(error))
        except InputError as error:
            entry |= _outcome("unusable", error.code, str(error))
        self._record(id, entry, packed)

    def _record(self, id: str, entry: Record, packed: PackedReviews | None = None) -> None:
        """In one transaction, so that a crash neither loses a change nor queues it twice."""
        with self._store.writing() as session:
            lock_tenant(session, self._watch.tenant_id)
            watch = renew_watch(session, self._watch)
            if packed:
                submit(session, watch.tenant_id, packed, source="lms")
            watch.assignments = watch.assignments | {id: watch.assignments.get(id, {}) | entry}

    def _keep_lease(self) -> None:
        if time.monotonic() - self._renewed_at > RENEWAL_SECONDS:
            with self._store.writing() as session:
                renew_watch(session, self._watch)
            self._renewed_at = time.monotonic()


def _outcome(status: str, code: str | None = None, message: str | None = None) -> Record:
    outcome: Record = {"status": status, "error_code": code, "error": message}
    # After a failure the same replies as before must be read again, to clear it.
    return outcome | {"replies_digest": None} if status in ("failed", "gone") else outcome


def _reviews_digest(review_set: ReviewSet) -> str:
    """Row numbers and the account of reading shift with other assignments that share the rubric."""
    findings = tuple(replace(finding, rows=()) for finding in review_set.findings)
    return sha256(dump_review_set(replace(review_set, findings=findings, account={}))).hexdigest()
