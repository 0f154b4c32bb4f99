"""Storing a review set as a job."""

import json
from dataclasses import dataclass

import numpy as np
from sqlalchemy import bindparam, case, func, select

from schemas.review_set import ReviewSet
from schemas.review_set_codec import dump_review_set
from worker.process.logs import log_context
from worker.store.analyses import load_input
from worker.store.assignments import find_assignment, standing_analysis
from worker.store.columns import new_id
from worker.store.database import FITS, LARGE_FITS, Session
from worker.store.tables import QUEUED, SMALLER_CLASS, Analysis, Assignment, StoredInput
from worker.store.tenants import lock_tenant

LARGE_CLASS_SCORES = 20_000  # about 1,000 students with 4 reviews of 5 criteria
LARGE_CLASS_STUDENTS = 1_000
# An export that keeps less than this of the standing one is probably partial, or another section's.
LEAST_SHARE_OF_STUDENTS = 0.7
LEAST_SHARE_OF_REVIEWS = 0.5

# The turn after the course's last waiting job, or the one being served if it has none waiting.
_LAST_OF_COURSE = func.max(case((Analysis.course.is_not_distinct_from(bindparam("course")), Analysis.turn)))
_NEXT_TURN = select(func.coalesce(_LAST_OF_COURSE + 1, func.min(Analysis.turn), 0)).where(
    Analysis.status == QUEUED,
    Analysis.large == bindparam("large"),
    Analysis.tenant_id == bindparam("tenant_id"),
)


@dataclass(frozen=True)
class PackedReviews:
    """A review set packed for storage. Packing takes time, so it is done before the transaction."""

    review_set: ReviewSet
    content: bytes
    people: str
    reviewed: frozenset[str]
    review_count: int
    large: bool


def pack(review_set: ReviewSet) -> PackedReviews:
    peer, rankings = review_set.peer, review_set.rankings
    reviewed = _reviewed(review_set)
    return PackedReviews(
        review_set=review_set,
        content=dump_review_set(review_set),
        people=json.dumps(sorted(people_in(review_set))),
        reviewed=reviewed,
        review_count=len(peer) + len(rankings),
        large=peer.scores.size + len(rankings) > LARGE_CLASS_SCORES or len(reviewed) > LARGE_CLASS_STUDENTS,
    )


def people_in(review_set: ReviewSet) -> set[str]:
    named = {name for finding in review_set.findings for name in (*finding.students, *finding.reviewers)}
    listed = {person.id for person in review_set.roster}
    return {*review_set.authors, *review_set.reviewers, *review_set.lms_grades, *named, *listed}


def submit(
    session: Session, tenant_id: str, packed: PackedReviews, *, source: str, replace: bool = False
) -> Analysis:
    """Queues an analysis. `source` says how it came: api, webhook, lms, lti or correction."""
    tenant = lock_tenant(session, tenant_id)
    review_set = packed.review_set
    assignment_id = held = None
    if review_set.assignment:
        assignment = find_assignment(session, tenant_id, review_set.course, review_set.assignment)
        if assignment is None:
            assignment = _add_assignment(session, tenant_id, review_set.course, review_set.assignment)
        elif not replace and _has_lost_much(session, assignment, packed):
            held = SMALLER_CLASS
        assignment_id = assignment.id
    place = {"tenant_id": tenant_id, "course": review_set.course, "large": packed.large}
    turn = session.scalar(_NEXT_TURN, place)
    tenant.analysis_count += 1
    analysis = Analysis(
        id=new_id("an"),
        tenant_id=tenant_id,
        number=tenant.analysis_count,
        assignment_id=assignment_id,
        course=review_set.course,
        assignment=review_set.assignment,
        model=review_set.model,
        source=source,
        request_id=log_context.get().get("request_id"),
        student_count=len(review_set.authors),
        review_count=packed.review_count,
        large=packed.large,
        turn=turn,
        held=held,
    )
    session.add(analysis)
    session.flush()
    session.add(StoredInput(analysis_id=analysis.id, people=packed.people, content=packed.content))
    session.queues_to_wake.add(queue_of(analysis))
    return analysis


def queue_of(analysis: Analysis) -> str:
    return LARGE_FITS if analysis.large else FITS


def _add_assignment(session: Session, tenant_id: str, course: str | None, name: str) -> Assignment:
    assignment = Assignment(id=new_id("as"), tenant_id=tenant_id, course=course or "", assignment=name)
    session.add(assignment)
    session.flush()
    return assignment


def _has_lost_much(session: Session, assignment: Assignment, packed: PackedReviews) -> bool:
    standing = standing_analysis(session, assignment.id)
    if standing is None:
        return False
    before = _reviewed(load_input(session, standing))
    return (
        len(before & packed.reviewed) < LEAST_SHARE_OF_STUDENTS * len(before)
        or packed.review_count < LEAST_SHARE_OF_REVIEWS * standing.review_count
    )


def _reviewed(review_set: ReviewSet) -> frozenset[str]:
    authors = np.union1d(review_set.peer.author, review_set.rankings.author)
    return frozenset(review_set.authors[author] for author in authors)
