"""Erasing data wholly, on request or when its retention period ends.

Much data goes in many short transactions, as SQLite has one writer at a time. An erasure that is cut
short can simply be asked for again.
"""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from sqlalchemy import ColumnElement, Table, and_, delete, exists, func, select, tuple_

from worker.store.columns import Base, now
from worker.store.database import Session, Store
from worker.store.errors import NotFoundError
from worker.store.schema import all_tables
from worker.store.tables import (
    Analysis,
    ApiKey,
    Assignment,
    Collection,
    CourseRoster,
    Receipt,
    RoundCorrections,
    StoredInput,
    StoredReport,
    Tenant,
)
from worker.store.tenants import get_tenant, lock_tenant

_ROWS_AT_ONCE = 250
_STUDENTS_AT_ONCE = 5_000
_LEAST_STUDENTS = 50  # what the smallest analysis costs to erase, in students
_PAUSE_SECONDS = 0.005  # in which a waiting writer takes its turn
_GO_WITH_THEIR_ANALYSIS = (StoredInput.__tablename__, StoredReport.__tablename__)


def erase(store: Store, tenant_id: str, course: str | None = None, assignment: str | None = None) -> None:
    """The tenant, a course, or one assignment of a course. Call it outside any transaction."""
    named = {"tenant_id": tenant_id, "course": course, "assignment": assignment}
    scope = {column: value for column, value in named.items() if value is not None}
    # A key outlives its course's data.
    tables = [table for table in tables_with(*scope) if table.name != ApiKey.__tablename__]
    with store.reading() as session:
        get_tenant(session, tenant_id)
        found = (session.scalar(select(table.c.tenant_id).filter_by(**scope).limit(1)) for table in tables)
        if course is not None and not any(found):
            raise NotFoundError("course" if assignment is None else "assignment")
    # Collections first, or one could bring a new report about meanwhile.
    first = [table_of(kind) for kind in (Collection, Assignment, Analysis)]
    for table in dict.fromkeys([*first, *tables]):
        delete_in_steps(store, tenant_id, table, within(table, scope))
    with last_step(store, tenant_id) as session:
        if course is None:
            session.execute(delete(Tenant).filter_by(id=tenant_id))
            return
        _delete_analyses(session, tenant_id, session.scalars(select(Analysis.id).filter_by(**scope)).all())
        for table in tables:
            session.execute(delete(table).filter_by(**scope))


def erase_analyses(store: Store, tenant_id: str, which: ColumnElement[bool]) -> int:
    """If one was current, its assignment has no current report until another is made so."""
    doomed = select(Analysis.assignment_id).filter_by(tenant_id=tenant_id).where(which)
    spared = (
        select(Analysis.assignment_id)
        .filter_by(tenant_id=tenant_id)
        .where(~which, Analysis.assignment_id.is_not(None))
    )
    emptied = and_(Assignment.id.in_(doomed), Assignment.id.not_in(spared))
    delete_dependents(store, tenant_id, table_of(Assignment), emptied, but=table_of(Analysis))
    return _erase_where(store, tenant_id, Analysis, which)


def erase_expired(store: Store, tenant: Tenant) -> int:
    """Analyses and collections older than the shorter of the tenant's and the service's periods."""
    periods = [days for days in (tenant.retention_days, store.settings.retention_days) if days]
    if not periods:
        return 0
    since = now() - timedelta(days=min(periods))
    old = and_(Analysis.created_at < since, Analysis.finished_at.is_not(None))
    count = _erase_where(store, tenant.id, Collection, Collection.last_event_at < since)
    count += erase_analyses(store, tenant.id, old)
    # What a course keeps for its next export goes with its last assignment, unless it expires by itself.
    courses = select(Assignment.course).filter_by(tenant_id=tenant.id)
    for table in tables_with("course"):
        if table is table_of(CourseRoster) or (
            table.info.get("holds_students") and "expires_at" not in table.c
        ):
            left_behind = and_(table.c.tenant_id == tenant.id, table.c.course.not_in(courses))
            count += delete_in_steps(store, tenant.id, table, left_behind)
    return count


def erase_lapsed(store: Store) -> None:
    for table in all_tables().sorted_tables:
        if "expires_at" in table.c:
            delete_in_steps(store, None, table, table.c.expires_at < now())
    with store.writing() as session:
        session.has_erased = True


def _erase_where(
    store: Store, tenant_id: str, kind: type[Analysis | Collection], which: ColumnElement[bool]
) -> int:
    table = table_of(kind)
    count = delete_in_steps(store, tenant_id, table, and_(kind.tenant_id == tenant_id, which))
    if count:
        with last_step(store, tenant_id):
            pass
    return count


def delete_in_steps(store: Store, tenant_id: str | None, table: Table, which: ColumnElement[bool]) -> int:
    """What hangs from the rows goes first, so that no one cascade is large. Returns the rows' number."""
    columns = [*table.primary_key, *([table.c.student_count] if table.name == Analysis.__tablename__ else [])]
    with store.reading() as session:
        rows = session.execute(select(*columns).where(which).order_by(*table.primary_key)).all()
    if not rows:
        return 0
    delete_dependents(store, tenant_id, table, which)
    if table.name == Analysis.__tablename__ and tenant_id:
        for ids in _few_students_each(rows):
            with step(store, tenant_id) as session:
                _delete_analyses(session, tenant_id, ids)
    elif table.name not in _GO_WITH_THEIR_ANALYSIS:
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            with step(store, tenant_id) as session:
                session.execute(
                    delete(table).where(which, _among(table, rows[start : start + _ROWS_AT_ONCE]))
                )
    return len(rows)


def delete_dependents(
    store: Store, tenant_id: str | None, table: Table, which: ColumnElement[bool], but: Table | None = None
) -> None:
    # Analyses come last, as the last of them takes its assignment along.
    for child in sorted(all_tables().sorted_tables, key=lambda each: each is table_of(Analysis)):
        for key in child.foreign_keys:
            if key.column.table is table and key.ondelete == "CASCADE" and child is not but:
                delete_in_steps(store, tenant_id, child, key.parent.in_(select(key.column).where(which)))


def _among(table: Table, keys: Sequence[Sequence[Any]]) -> ColumnElement[bool]:
    """Column by column too, as SQLite uses no index for a list of pairs."""
    by_column = zip(table.primary_key, zip(*keys, strict=True), strict=True)
    each = [column.in_(set(values)) for column, values in by_column]
    return and_(*each, tuple_(*table.primary_key).in_(keys))


def _few_students_each(analyses: Sequence[Sequence[Any]]) -> Iterator[list[str]]:
    batch: list[str] = []
    students = 0
    for analysis_id, student_count in analyses:
        if batch and students + student_count > _STUDENTS_AT_ONCE:
            yield batch
            batch, students = [], 0
        batch.append(analysis_id)
        students += max(student_count, _LEAST_STUDENTS)
    yield batch


def _delete_analyses(session: Session, tenant_id: str, ids: Sequence[str]) -> None:
    """With the answers that name them, and the rounds and assignments that they leave empty."""
    doomed = Analysis.id.in_(ids)
    assignment_ids = session.scalars(select(Analysis.assignment_id).where(doomed).distinct()).all()
    keys = select(Analysis.receipt_key).where(doomed)
    session.execute(delete(Receipt).where(Receipt.tenant_id == tenant_id, Receipt.key.in_(keys)))
    session.execute(delete(Analysis).where(doomed))
    in_round = exists().where(
        Analysis.assignment_id == RoundCorrections.assignment_id,
        func.coalesce(Analysis.round, "") == RoundCorrections.round,
    )
    session.execute(
        delete(RoundCorrections).where(RoundCorrections.assignment_id.in_(assignment_ids), ~in_round)
    )
    is_empty = ~exists().where(Analysis.assignment_id == Assignment.id)
    session.execute(delete(Assignment).where(Assignment.id.in_(assignment_ids), is_empty))


@contextmanager
def step(store: Store, tenant_id: str | None) -> Iterator[Session]:
    with store.writing() as session:
        if tenant_id:
            lock_tenant(session, tenant_id)
        yield session
    time.sleep(_PAUSE_SECONDS)


@contextmanager
def last_step(store: Store, tenant_id: str) -> Iterator[Session]:
    """After it, no copy of what was erased stays in SQLite's log."""
    with step(store, tenant_id) as session:
        session.has_erased = True
        yield session


def table_of(kind: type[Base]) -> Table:
    return all_tables().tables[kind.__tablename__]


def within(table: Table, scope: Mapping[str, str]) -> ColumnElement[bool]:
    return and_(*(table.c[column] == value for column, value in scope.items()))


def tables_with(*columns: str) -> list[Table]:
    """Found by their columns, so that a new table cannot be forgotten."""
    return [table for table in all_tables().sorted_tables if {"tenant_id", *columns} <= set(table.c.keys())]
