"""Rosters that outlast the export they came with: an assignment's, and a course's."""

import gzip
import json
from collections.abc import Sequence

from sqlalchemy import delete, select

from schemas.review_set import Person
from worker.store.assignments import find_assignment, standing_analysis
from worker.store.database import Session, Store
from worker.store.tables import Analysis, CourseRoster, StoredInput
from worker.store.tenants import lock_tenant

Roster = tuple[Person, ...]


def dump_roster(roster: Sequence[Person]) -> bytes | None:
    entries = [
        {name: value for name, value in vars(person).items() if value is not None} for person in roster
    ]
    return gzip.compress(json.dumps(entries).encode(), compresslevel=1, mtime=0) if roster else None


def load_roster(content: bytes | None) -> Roster:
    return tuple(Person(**entry) for entry in json.loads(gzip.decompress(content))) if content else ()


def roster_sent_with(session: Session, analysis: Analysis) -> Roster:
    return load_roster(session.scalar(select(StoredInput.roster).filter_by(analysis_id=analysis.id)))


def assignment_roster(session: Session, tenant_id: str, course: str | None, name: str | None) -> Roster:
    assignment = find_assignment(session, tenant_id, course, name) if name else None
    standing = assignment and standing_analysis(session, assignment.id)
    return roster_sent_with(session, standing) if standing else ()


def course_roster(session: Session, tenant_id: str, course: str | None) -> Roster:
    query = select(CourseRoster.roster).filter_by(tenant_id=tenant_id, course=course or "")
    return load_roster(session.scalar(query))


def set_course_roster(store: Store, tenant_id: str, course: str, roster: Sequence[Person]) -> None:
    """For the course's assignments that have none of their own. Call it outside any transaction."""
    content = dump_roster(roster)
    with store.writing() as session:
        lock_tenant(session, tenant_id)
        session.execute(delete(CourseRoster).filter_by(tenant_id=tenant_id, course=course))
        if content:
            session.add(CourseRoster(tenant_id=tenant_id, course=course, roster=content))
