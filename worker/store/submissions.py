"""Storing a review set as a job."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import bindparam, func, insert, literal, select

from schemas.review_set import Person, ReviewSet
from schemas.review_set_codec import dump_review_set
from worker.process.logs import log_context
from worker.store.assignments import analyses_in_use, last_of_round, standing_among
from worker.store.columns import new_id
from worker.store.coverage import Coverage
from worker.store.database import FITS, LARGE_FITS, Session
from worker.store.job_cost import is_large
from worker.store.rosters import dump_roster
from worker.store.tables import CORRECTION, QUEUED, SMALLER_CLASS, Analysis, Assignment, StoredInput
from worker.store.tenants import lock_tenant

_TURNS = (
    select(Analysis.large, Analysis.course, func.min(Analysis.turn), func.max(Analysis.turn))
    .filter_by(status=QUEUED, tenant_id=bindparam("tenant_id"))
    .group_by(Analysis.large, Analysis.course)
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
    return submit_all(session, tenant_id, [packed], source=source, replace=replace)[0]


def submit_all(
    session: Session, tenant_id: str, exported: Sequence[PackedReviews], *, source: str, replace: bool = False
) -> list[Analysis]:
    """An export's different assignments, in as few statements as one: other writers are waiting."""
    places = [(packed.review_set.course, packed.review_set.assignment) for packed in exported]
    assignments = ensure_assignments(session, tenant_id, places)
    in_use = analyses_in_use(session, [each.id for each in assignments if each and not replace])
    of_those = StoredInput.analysis_id.in_([analysis.id for each in in_use.values() for analysis in each])
    coverages = dict(
        session.execute(select(StoredInput.analysis_id, StoredInput.coverage).where(of_those)).all()
    )
    analyses = []
    for packed, assignment in zip(exported, assignments, strict=True):
        named = {
            name: getattr(packed.review_set, name) for name in ("course", "assignment", "round", "model")
        }
        analysis = Analysis(source=source, large=packed.large, **named, **packed.counts)
        if assignment:
            analysis.assignment_id = assignment.id
            _keep_names(assignment, packed)
            if _has_lost_much(packed, in_use[assignment.id], assignment.round, coverages):
                analysis.held = SMALLER_CLASS
            else:
                assignment.round = analysis.round
        analyses.append(analysis)
    add_analyses(session, tenant_id, analyses)
    inputs = [
        {"analysis_id": analysis.id, **packed.stored}
        for analysis, packed in zip(analyses, exported, strict=True)
    ]
    session.connection().execute(insert(StoredInput), inputs)
    return analyses


def submit_again(session: Session, original: Analysis) -> Analysis:
    """Queues the same input, to be fitted with the corrections as they are when its turn comes."""
    analysis = Analysis(source=CORRECTION, **{name: getattr(original, name) for name in _SAME_IN_A_REFIT})
    add_analyses(session, original.tenant_id, [analysis])
    copied = [column for column in StoredInput.__table__.columns if column.name != "analysis_id"]
    rows = select(literal(analysis.id), *copied).where(StoredInput.analysis_id == original.id)
    session.execute(
        insert(StoredInput).from_select(["analysis_id", *(column.name for column in copied)], rows)
    )
    return analysis


def add_analyses(session: Session, tenant_id: str, analyses: Sequence[Analysis]) -> None:
    """Each takes the turn after its course's last waiting job, or else the one being served."""
    tenant = lock_tenant(session, tenant_id)
    served: dict[bool, int] = {}
    following = {}
    for large, course, first, last in session.execute(_TURNS, {"tenant_id": tenant_id}):
        served[large], following[large, course] = min(first, served.get(large, first)), last + 1
    for analysis in analyses:
        tenant.analysis_count += 1
        analysis.id, analysis.tenant_id, analysis.number = new_id("an"), tenant_id, tenant.analysis_count
        analysis.request_id = log_context.get().get("request_id")
        analysis.turn = following.get((analysis.large, analysis.course), served.get(analysis.large, 0))
        following[analysis.large, analysis.course] = analysis.turn + 1
        session.queues_to_wake.add(queue_of(analysis))
    session.add_all(analyses)
    session.flush()


def queue_of(analysis: Analysis) -> str:
    return LARGE_FITS if analysis.large else FITS


def ensure_assignments(
    session: Session, tenant_id: str, places: Sequence[tuple[str | None, str | None]]
) -> list[Assignment | None]:
    """One for each course and name, or None where there is no name."""
    lock_tenant(session, tenant_id)
    named = [(course or "", name) for course, name in places if name]
    courses, names = {course for course, _ in named}, {name for _, name in named}
    query = (
        select(Assignment)
        .filter_by(tenant_id=tenant_id)
        .where(Assignment.course.in_(courses), Assignment.assignment.in_(names))
    )
    known = {
        (each.course, each.assignment): each
        for each in session.scalars(query, execution_options={"populate_existing": True})
    }
    for course, name in (place for place in named if place not in known):
        known[course, name] = Assignment(id=new_id("as"), tenant_id=tenant_id, course=course, assignment=name)
        session.add(known[course, name])
    session.flush()
    return [known[course or "", name] if name else None for course, name in places]


def _keep_names(assignment: Assignment, packed: PackedReviews) -> None:
    assignment.title = assignment.title or packed.review_set.title
    if packed.joined_names:
        assignment.joined_names = {**(assignment.joined_names or {}), **packed.joined_names}
        assignment.corrections_version += 1


def _has_lost_much(
    packed: PackedReviews,
    in_use: Sequence[Analysis],
    awaited_round: str | None,
    coverages: Mapping[str, bytes | None],
) -> bool:
    same_round = last_of_round(in_use, packed.review_set.round)
    standing = same_round or standing_among(in_use, awaited_round)
    before = coverages.get(standing.id) if standing else None
    return bool(before and packed.coverage.loses_much_of(Coverage.load(before), same_round=bool(same_round)))
