"""From collected events to an analysis: when the assignment closes, on request, and after late events."""

import json
import logging
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from hashlib import sha256
from typing import Any

from sqlalchemy import Select, func, select

from schemas import limits
from schemas.errors import InputError
from schemas.events import OPTION, REVIEW, WITHDRAWAL, Dated, Subject, standing_reviews
from schemas.options import Options, load_options
from schemas.reading.exports import Export, OptionsFor, Refusal, read_rows
from worker.store.assignments import newest_analysis
from worker.store.columns import now
from worker.store.database import Session, Store
from worker.store.deliveries import announce
from worker.store.errors import NotFoundError
from worker.store.events import is_closed
from worker.store.leases import claim_each_due
from worker.store.saved_options import read_over_saved
from worker.store.submissions import PackedReviews, add_analyses, ensure_assignments, submit
from worker.store.tables import CORRECTION, FAILED, Analysis, CollectedEntry, Collection
from worker.store.tenants import lock_tenant

log = logging.getLogger(__name__)

EVENTS = "events"  # the source of their analyses
MOST_COLLECTED_BYTES = 2 * limits.MAX_BODY_BYTES  # as JSON, which is wordier than a table
_RETRY = timedelta(minutes=2)  # should the worker die while it puts the reviews together


@dataclass(frozen=True)
class Collected:
    reviews: Sequence[Dated]
    options: dict[str, Any]


def load_collected(session: Session, collection: Collection) -> Collected:
    """Raises LimitError."""
    entry = CollectedEntry
    size = session.scalar(select(func.sum(func.length(entry.content))).filter_by(collection_id=collection.id))
    limits.enforce(
        size or 0, MOST_COLLECTED_BYTES, "bytes of collected reviews", "Erase it, and split the class."
    )
    subject = (entry.author, entry.reviewer, entry.review, entry.round)
    query = select(entry.kind, entry.content, entry.happened_at, entry.arrival, *subject)
    by_kind: dict[str, list[Any]] = defaultdict(list)
    for kind, content, happened_at, arrival, *ids in session.execute(
        query.filter_by(collection_id=collection.id)
    ):
        by_kind[kind].append(Dated(Subject(*ids), (happened_at, arrival), json.loads(content)))
    options = {name: value for option in by_kind[OPTION] for name, value in dict(option.rows).items()}
    reviews = standing_reviews(by_kind[REVIEW], by_kind[WITHDRAWAL])
    return Collected(reviews, {name: options[name] for name in sorted(options) if options[name] is not None})


def make_report(store: Store, collection: Collection, *, announce_refusal: bool = False) -> Analysis | None:
    """Queues the analysis of what has been collected, unless the last one was of just that.

    None if the reviews cannot be analysed; the collection's `refusal` then says why.
    """
    while True:
        with store.reading() as session:
            version = session.scalar(select(Collection.version).filter_by(id=collection.id)) or 0
        try:
            packed, replaces = _read(store, collection)
            digest, refusal = sha256(packed.stored["content"] + bytes([replaces])).hexdigest(), None
        except InputError as error:
            digest, refusal = None, Refusal(collection.course, collection.assignment, error).describe()
        with store.writing() as session:
            lock_tenant(session, collection.tenant_id)
            locked = session.get(Collection, collection.id)
            if locked is None:
                raise NotFoundError("assignment with events")
            if version < locked.reported_version:  # a later report, or an erasure, came between
                continue
            if version == locked.version:
                locked.report_at, locked.burst_at = None if is_closed(locked) else locked.due_at, None
            locked.reported_version, locked.refusal = version, refusal
            collection.refusal = refusal
            if refusal:
                if announce_refusal:
                    _fail(session, locked, refusal["code"])
                return None
            last = session.get(Analysis, locked.analysis_id) if locked.analysis_id else None
            if last is None or last.status == FAILED or digest != locked.reported_digest:
                replaces = replaces or _follows_own_report(session, last)
                last = submit(session, locked.tenant_id, packed, source=EVENTS, replace=replaces)
            locked.analysis_id, locked.reported_digest = last.id, digest
            return last


def _read(store: Store, collection: Collection) -> tuple[PackedReviews, bool]:
    """As the same rows and options would be read in one export."""
    with store.reading() as session:
        collected = load_collected(session, collection)
    rows = [row for review in collected.reviews for row in review.rows]
    if not rows:
        raise InputError(
            "No reviews have arrived.", fix="Send them as review.submitted.", code="no_peer_reviews"
        )
    place = {"course": collection.course, "assignment": collection.assignment}

    def read(defaults: Options, options_for: OptionsFor) -> Export:
        # These describe the tenant's files, and collected rows have the table's own headers.
        defaults = replace(defaults, columns={}, format=None)
        return read_rows(rows, load_options(collected.options | place, defaults), options_for=options_for)

    only_course = collection.course if collection.from_course_key else None
    upload = read_over_saved(store, collection.tenant_id, read, only_course=only_course)
    return upload.packed()[0], upload.export.options.replace


def _follows_own_report(session: Session, last: Analysis | None) -> bool:
    """Then whatever reviews are missing were withdrawn, which is no cause to hold the report back."""
    if last is None or last.assignment_id is None or last.held or last.status == FAILED:
        return False
    return newest_analysis(session, last.assignment_id, Analysis.source != CORRECTION) is last


def _fail(session: Session, collection: Collection, code: str) -> None:
    """A failed analysis without an input, so that the sender hears of it. It names no student."""
    [assignment] = ensure_assignments(
        session, collection.tenant_id, [(collection.course, collection.assignment)]
    )
    analysis = Analysis(
        assignment_id=assignment.id if assignment else None,
        course=collection.course,
        assignment=collection.assignment,
        model="none",
        source=EVENTS,
        student_count=0,
        review_count=0,
        large=False,
        status=FAILED,
        finished_at=now(),
        error_code=code,
        error="The collected reviews cannot be analysed. The collection's `refusal` says why.",
    )
    add_analyses(session, collection.tenant_id, [analysis])
    announce(session, analysis)


def make_due_reports(store: Store) -> None:
    for collection in claim_each_due(store, _next_due, _claim):
        with suppress(NotFoundError):  # erased meanwhile
            analysis = make_report(store, collection, announce_refusal=True)
            log.info(
                "Collected reviews read",
                extra={"tenant_id": collection.tenant_id, "job_id": analysis and analysis.id},
            )


def _next_due(moment: datetime) -> Select[Collection]:
    return select(Collection).where(Collection.report_at <= moment).order_by(Collection.report_at).limit(1)


def _claim(collection: Collection, moment: datetime) -> None:
    """No token is needed: of two workers that read the same reviews, only the first stores them."""
    collection.report_at, collection.burst_at = moment + _RETRY, None
