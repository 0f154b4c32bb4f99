"""Storing a review set as a job."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import bindparam, case, func, insert, literal, select

from schemas.review_set import Person, ReviewSet
from schemas.review_set_codec import dump_review_set
from worker.process.logs import log_context
from worker.store.assignments import find_assignment, standing_analysis
from worker.store.columns import new_id
from worker.store.coverage import Coverage
from worker.store.database import FITS, LARGE_FITS, Session
from worker.store.job_cost import is_large
from worker.store.rosters import dump_roster
from worker.store.tables import CORRECTION, QUEUED, SMALLER_CLASS, Analysis, Assignment, StoredInput
from worker.store.tenants import lock_tenant

# The turn after the course's last waiting job, or the one being served if it has none waiting.
_LAST_OF_COURSE = func.max(case((Analysis.course.is_not_distinct_from(bindparam("course")), Analysis.turn)))
_NEXT_TURN = select(func.coalesce(_LAST_OF_COURSE + 1, func.min(Analysis.turn), 0)).where(
    Analysis.status == QUEUED,
    Analysis.large == bindparam("large"),
    Analysis.tenant_id == bindparam("tenant_id"),
)
_SAME_IN_A_REFIT = (
    "assignment_id",
    "course",
    "assignment",
    "round",
    "model",
    "student_count",
    "review_count",
    "large",
)


@dataclass(frozen=True)
class PackedReviews:
    """A review set packed for storage. Packing takes time, so it is done before the transaction."""

    review_set: ReviewSet
    coverage: Coverage
    stored: dict[str, Any]  # the columns of a StoredInput
    large: bool
    joined_names: Mapping[str, str]

    @property
    def counts(self) -> dict[str, int]:
        return {"student_count": len(self.review_set.authors), "review_count": len(self.coverage.reviews)}


def pack(
    review_set: ReviewSet, roster: Sequence[Person] = (), joined_names: Mapping[str, str] | None = None
) -> PackedReviews:
    """`roster` and `joined_names` are those that came with the export, which the next one inherits."""
    coverage = Coverage.of(review_set)
    stored = {
        "people": json.dumps(sorted(people_in(review_set) | {person.id for person in roster})),
        "content": dump_review_set(review_set),
        "coverage": coverage.dump(),
        "roster": dump_roster(roster),
    }
    return PackedReviews(review_set, coverage, stored, is_large(review_set), joined_names or {})


def people_in(review_set: ReviewSet) -> set[str]:
    named = {name for finding in review_set.findings for name in (*finding.students, *finding.reviewers)}
    listed = {person.id for person in review_set.roster}
    return {
        *review_set.authors,
        *review_set.reviewers,
        *review_set.lms_grades,
        *review_set.held_marks,
        *named,
        *listed,
    }


def submit(
    session: Session, tenant_id: str, packed: PackedReviews, *, source: str, replace: bool = False
) -> Analysis:
    """Queues an analysis. `source` says how it came: api, webhook, events, lms or workspace."""
    lock_tenant(session, tenant_id)
    review_set = packed.review_set
    assignment_id = held = None
    if review_set.assignment:
        assignment = ensure_assignment(session, tenant_id, review_set.course, review_set.assignment)
        assignment.title = assignment.title or review_set.title
        if packed.joined_names:
            assignment.joined_names = {**(assignment.joined_names or {}), **packed.joined_names}
            assignment.corrections_version += 1
        if not replace and _has_lost_much(session, assignment, packed):
            held = SMALLER_CLASS
        else:
            assignment.round = review_set.round
        assignment_id = assignment.id
    analysis = add_analysis(
        session,
        tenant_id,
        assignment_id=assignment_id,
        course=review_set.course,
        assignment=review_set.assignment,
        round=review_set.round,
        model=review_set.model,
        source=source,
        large=packed.large,
        held=held,
        **packed.counts,
    )
    session.add(StoredInput(analysis_id=analysis.id, **packed.stored))
    return analysis


def submit_again(session: Session, original: Analysis) -> Analysis:
    """Queues the same input, to be fitted with the corrections as they are when its turn comes."""
    same = {name: getattr(original, name) for name in _SAME_IN_A_REFIT}
    analysis = add_analysis(session, original.tenant_id, source=CORRECTION, **same)
    copied = [column for column in StoredInput.__table__.columns if column.name != "analysis_id"]
    rows = select(literal(analysis.id), *copied).where(StoredInput.analysis_id == original.id)
    session.execute(
        insert(StoredInput).from_select(["analysis_id", *(column.name for column in copied)], rows)
    )
    return analysis


def add_analysis(session: Session, tenant_id: str, **columns: Any) -> Analysis:
    tenant = lock_tenant(session, tenant_id)
    place = {"tenant_id": tenant_id, "course": columns["course"], "large": columns["large"]}
    turn = session.scalar(_NEXT_TURN, place)
    tenant.analysis_count += 1
    analysis = Analysis(
        id=new_id("an"),
        tenant_id=tenant_id,
        number=tenant.analysis_count,
        request_id=log_context.get().get("request_id"),
        turn=turn,
        **columns,
    )
    session.add(analysis)
    session.flush()
    session.queues_to_wake.add(queue_of(analysis))
    return analysis


def queue_of(analysis: Analysis) -> str:
    return LARGE_FITS if analysis.large else FITS


def ensure_assignment(session: Session, tenant_id: str, course: str | None, name: str) -> Assignment:
    lock_tenant(session, tenant_id)
    assignment = find_assignment(session, tenant_id, course, name)
    if assignment is None:
        assignment = Assignment(id=new_id("as"), tenant_id=tenant_id, course=course or "", assignment=name)
        session.add(assignment)
        session.flush()
    return assignment


def _has_lost_much(session: Session, assignment: Assignment, packed: PackedReviews) -> bool:
    same_round = standing_analysis(session, assignment.id, packed.review_set.round)
    standing = same_round or standing_analysis(session, assignment.id)
    before = standing and session.scalar(select(StoredInput.coverage).filter_by(analysis_id=standing.id))
    if not before:
        return False
    return packed.coverage.loses_much_of(Coverage.load(before), same_round=same_round is not None)
