"""Assignments, and which analysis holds the current report of each."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import and_, func, or_, select, update
from sqlalchemy.orm import aliased

from worker.store.analyses import lock_analysis
from worker.store.database import Session
from worker.store.errors import ConflictError, NotFoundError
from worker.store.tables import NOT_CONVERGED, SUCCEEDED, SUPERSEDED, UNFINISHED, Analysis, Assignment


@dataclass(frozen=True)
class AssignmentState:
    assignment: Assignment
    current: Analysis | None
    latest: Analysis  # differs from `current` while it waits, or if it failed or was held back


def find_assignment(session: Session, tenant_id: str, course: str | None, name: str) -> Assignment | None:
    query = select(Assignment).filter_by(tenant_id=tenant_id, course=course or "", assignment=name)
    return session.scalar(query)


def get_assignment(session: Session, tenant_id: str, course: str | None, name: str) -> Assignment:
    assignment = find_assignment(session, tenant_id, course, name)
    if assignment is None:
        raise NotFoundError("assignment")
    return assignment


def list_courses(
    session: Session, tenant_id: str, after: str | None = None, limit: int | None = None
) -> Sequence[str]:
    query = select(Assignment.course).where(
        Assignment.tenant_id == tenant_id, Assignment.course > (after or "")
    )
    return session.scalars(query.distinct().order_by(Assignment.course).limit(limit)).all()


def list_assignments(session: Session, tenant_id: str, course: str) -> list[AssignmentState]:
    """In the order in which they first arrived."""
    current, latest = aliased(Analysis), aliased(Analysis)
    last_number = select(func.max(Analysis.number)).where(Analysis.assignment_id == Assignment.id)
    rows = session.execute(
        select(Assignment, current, latest)
        .select_from(Assignment)
        .join(
            latest,
            and_(latest.assignment_id == Assignment.id, latest.number == last_number.scalar_subquery()),
        )
        .outerjoin(current, and_(current.assignment_id == Assignment.id, current.is_current))
        .where(Assignment.tenant_id == tenant_id, Assignment.course == course)
        .order_by(Assignment.created_at, Assignment.assignment)
    )
    return [AssignmentState(*row) for row in rows]


def current_analysis(session: Session, assignment_id: str) -> Analysis | None:
    query = select(Analysis).where(Analysis.assignment_id == assignment_id, Analysis.is_current)
    return session.scalar(query.order_by(Analysis.number.desc()).limit(1))


def standing_analysis(session: Session, assignment_id: str) -> Analysis | None:
    """The one whose export stands for the assignment: the newest that is current or on its way to be."""
    on_its_way = and_(Analysis.status.in_(UNFINISHED), Analysis.held.is_(None))
    query = select(Analysis).where(Analysis.assignment_id == assignment_id)
    query = query.where(or_(Analysis.is_current, on_its_way))
    return session.scalar(query.order_by(Analysis.number.desc()).limit(1))


def offer_as_current(session: Session, analysis: Analysis) -> None:
    """A new report becomes current, or its `held` says why not."""
    if analysis.assignment_id is None or analysis.held:
        return
    current = current_analysis(session, analysis.assignment_id)
    if current and current.number > analysis.number:
        analysis.held = SUPERSEDED
    elif current and current.converged and not analysis.converged:
        analysis.held = NOT_CONVERGED
    else:
        make_current(session, analysis)


def make_current(session: Session, analysis: Analysis) -> None:
    """Also how a person accepts a report that was held back, or returns to an earlier one."""
    analysis = lock_analysis(session, analysis)
    if analysis.assignment_id is None or analysis.status != SUCCEEDED:
        raise ConflictError(
            "Only a finished report of a named assignment can be current.",
            fix="Wait for the report, or send the export with an assignment id.",
            code="cannot_be_current",
        )
    session.execute(
        update(Analysis)
        .where(Analysis.assignment_id == analysis.assignment_id, Analysis.is_current)
        .values(is_current=False)
    )
    analysis.is_current, analysis.held = True, None
