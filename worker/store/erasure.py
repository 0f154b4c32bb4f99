"""Erasing data wholly, on request or when its retention period ends."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import ColumnElement, Table, delete, exists, false, or_, select, update

from schemas.corrections import CorrectionsSchema, without_student
from schemas.errors import InputError
from schemas.reading.building.model_requirements import require_fittable
from schemas.review_set import ReviewSet
from worker.store.analyses import load_input
from worker.store.assignments import standing_analysis
from worker.store.columns import now
from worker.store.corrections import load_corrections
from worker.store.database import Session
from worker.store.errors import NotFoundError
from worker.store.jobs import requeue
from worker.store.schema import all_tables
from worker.store.submissions import pack, people_in
from worker.store.tables import (
    FAILED,
    UNFINISHED,
    Analysis,
    ApiKey,
    Assignment,
    Heartbeat,
    PageLink,
    Receipt,
    StoredInput,
    StoredReport,
    Tenant,
    WebhookSecret,
)
from worker.store.tenants import lock_tenant

_BATCH = 200  # analyses erased in one transaction by retention, which others wait for


@dataclass(frozen=True)
class Erased:
    deleted: int
    refitted: list[Analysis]


def erase_tenant(session: Session, tenant_id: str) -> None:
    _begin(session, tenant_id)
    session.execute(delete(Tenant).filter_by(id=tenant_id))


def erase_course(session: Session, tenant_id: str, course: str) -> None:
    _begin(session, tenant_id)
    # A key outlives its course's data.
    tables = [table for table in _tables_with("course") if table.name != ApiKey.__tablename__]
    scope = {"tenant_id": tenant_id, "course": course}
    if not any(session.scalar(select(table.c.tenant_id).filter_by(**scope).limit(1)) for table in tables):
        raise NotFoundError("course")
    _erase_analyses(session, tenant_id, Analysis.course == course)
    for table in tables:
        session.execute(delete(table).filter_by(**scope))


def erase_assignment(session: Session, assignment: Assignment) -> None:
    _begin(session, assignment.tenant_id)
    _erase_analyses(session, assignment.tenant_id, Analysis.assignment_id == assignment.id)


def erase_analysis(session: Session, analysis: Analysis) -> None:
    """If it was current, its assignment has no current report until one is made so."""
    _begin(session, analysis.tenant_id)
    _erase_analyses(session, analysis.tenant_id, Analysis.id == analysis.id)


def erase_student(session: Session, tenant_id: str, student_id: str, course: str | None = None) -> Erased:
    """Every report that the student's reviews went into goes.

    Those still in use are fitted again without the student, under the same id. Earlier versions are deleted.
    """
    _begin(session, tenant_id)
    scope = {"tenant_id": tenant_id} if course is None else {"tenant_id": tenant_id, "course": course}
    mentions = StoredInput.people.contains(json.dumps(student_id), autoescape=True)
    candidates = session.scalars(select(Analysis).filter_by(**scope).join(StoredInput).where(mentions)).all()
    in_use = {analysis.id for analysis in candidates if _is_in_use(session, analysis)}
    aliases, doomed, refitted = {student_id}, [], []
    for analysis in candidates:
        review_set = load_input(session, analysis)
        if student_id not in people_in(review_set):  # SQLite's search ignores letter case
            continue
        aliases |= _aliases(review_set, student_id)
        if analysis.id in in_use and _refit_without(session, analysis, review_set, student_id):
            refitted.append(analysis)
        else:
            doomed.append(analysis.id)
    _erase_analyses(session, tenant_id, Analysis.id.in_(doomed))
    _erase_from_corrections(session, scope, student_id)
    if course is None:
        _erase_from_defaults(lock_tenant(session, tenant_id), student_id)
    _erase_rows_of_student(session, tenant_id, course, aliases)
    return Erased(len(doomed), refitted)


def erase_expired(session: Session, tenant_id: str) -> int:
    """One batch of the analyses older than the shorter of the tenant's and the service's periods."""
    tenant = lock_tenant(session, tenant_id)
    periods = [days for days in (tenant.retention_days, session.settings.retention_days) if days]
    if not periods:
        return 0
    old = select(Analysis.id).where(
        Analysis.tenant_id == tenant_id,
        Analysis.created_at < now() - timedelta(days=min(periods)),
        Analysis.finished_at.is_not(None),
    )
    if expired := session.scalars(old.limit(_BATCH)).all():
        _begin(session, tenant_id)
        _erase_analyses(session, tenant_id, Analysis.id.in_(expired))
    return len(expired)


def erase_lapsed(session: Session) -> None:
    for table in (PageLink, ApiKey, WebhookSecret, Heartbeat):
        session.execute(delete(table).where(table.expires_at < now()))
    session.has_erased = True


def _begin(session: Session, tenant_id: str) -> None:
    lock_tenant(session, tenant_id)
    session.has_erased = True


def _erase_analyses(session: Session, tenant_id: str, which: ColumnElement[bool]) -> None:
    """With the answers that name them, and the assignments that they leave empty."""
    keys = select(Analysis.receipt_key).where(Analysis.tenant_id == tenant_id, which)
    session.execute(delete(Receipt).where(Receipt.tenant_id == tenant_id, Receipt.key.in_(keys)))
    session.execute(delete(Analysis).where(Analysis.tenant_id == tenant_id, which))
    is_empty = ~exists().where(Analysis.assignment_id == Assignment.id)
    session.execute(delete(Assignment).where(Assignment.tenant_id == tenant_id, is_empty))


def _is_in_use(session: Session, analysis: Analysis) -> bool:
    if analysis.status in UNFINISHED or analysis.is_current:
        return True
    if analysis.status == FAILED:
        return False
    if analysis.assignment_id is None:
        return True
    # One that was held back may still be accepted, until a later export stands.
    standing = standing_analysis(session, analysis.assignment_id)
    return analysis.held is not None and (standing is None or standing.number < analysis.number)


def _refit_without(session: Session, analysis: Analysis, review_set: ReviewSet, student_id: str) -> bool:
    try:
        rest = pack(without_student(review_set, student_id))
        require_fittable(rest.review_set)
    except InputError:  # too little of the class is left
        return False
    session.execute(
        update(StoredInput)
        .filter_by(analysis_id=analysis.id)
        .values(people=rest.people, content=rest.content)
    )
    session.execute(delete(StoredReport).filter_by(analysis_id=analysis.id))
    analysis.student_count, analysis.review_count = len(rest.review_set.authors), rest.review_count
    analysis.is_current, analysis.converged, analysis.finished_at, analysis.attempts = False, None, None, 0
    requeue(session, analysis)
    return True


def _aliases(review_set: ReviewSet, student_id: str) -> set[str]:
    people = [person for person in review_set.roster if person.id == student_id]
    return {alias for person in people for alias in (person.email, person.lms_user_id) if alias}


def _erase_from_corrections(session: Session, scope: dict[str, str], student_id: str) -> None:
    corrected = select(Assignment).filter_by(**scope).where(Assignment.corrections.is_not(None))
    for assignment in session.scalars(corrected).all():
        corrections = load_corrections(session, assignment.id)
        assignment.corrections = CorrectionsSchema().dump(corrections.without_student(student_id))


def _erase_from_defaults(tenant: Tenant, student_id: str) -> None:
    if roster := tenant.defaults.get("roster"):
        rest = [person for person in roster if person["id"] != student_id]
        tenant.defaults = {**tenant.defaults, "roster": rest}


def _erase_rows_of_student(
    session: Session, tenant_id: str, course: str | None, aliases: Collection[str]
) -> None:
    for table in _tables_with("student_id"):
        rows = delete(table).where(table.c.tenant_id == tenant_id, table.c.student_id.in_(aliases))
        session.execute(rows if course is None else rows.where(_belongs_to(table, course)))


def _belongs_to(table: Table, course: str) -> ColumnElement[bool]:
    """By its own column, or through the rows that it hangs from."""
    if "course" in table.c:
        return table.c.course == course
    parents = [
        key.parent.in_(select(key.column).where(_belongs_to(key.column.table, course)))
        for key in table.foreign_keys
    ]
    return or_(false(), *parents)


def _tables_with(column: str) -> list[Table]:
    """Found by their columns, so that a new table cannot be forgotten."""
    return [table for table in all_tables().sorted_tables if "tenant_id" in table.c and column in table.c]
