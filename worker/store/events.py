"""Collecting an assignment's events. Each costs the same however many came before."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Insert, bindparam, insert, select
from sqlalchemy.dialects import postgresql, sqlite

from schemas.events import CLOSED, Entry, Event, option_entry
from worker.store.columns import new_id, now
from worker.store.database import Session, Store
from worker.store.errors import NotFoundError
from worker.store.receipts import RequestKey
from worker.store.tables import CollectedEntry, Collection, EventReceipt
from worker.store.tenants import hold_tenant
from worker.store.vault import digest

LONGEST_BURST = 10  # late events that never pause get their refit after this many quiet periods
_ENTRIES_AT_ONCE = 100

_FIND = select(Collection).filter_by(
    **{name: bindparam(name) for name in ("tenant_id", "course", "assignment")}
)
_FINGERPRINT = select(EventReceipt.fingerprint).filter_by(
    tenant_id=bindparam("tenant_id"), key=bindparam("key")
)
_KEEP_RECEIPT = insert(EventReceipt)


def _unless_older(dialect: Any) -> Insert:
    table = CollectedEntry.__table__
    adding = dialect.insert(table)
    upsert: Insert = adding.on_conflict_do_update(
        index_elements=list(table.primary_key),
        set_={
            column.name: adding.excluded[column.name] for column in table.columns if not column.primary_key
        },
        where=table.c.happened_at <= adding.excluded.happened_at,
    )
    return upsert


_KEEP_ENTRY = {"sqlite": _unless_older(sqlite), "postgresql": _unless_older(postgresql)}


@dataclass(frozen=True)
class Recorded:
    collection: Collection
    closes: bool  # so that its report is to be made at once


def find_collection(session: Session, tenant_id: str, course: str, assignment: str) -> Collection | None:
    return session.scalar(_FIND, {"tenant_id": tenant_id, "course": course, "assignment": assignment})


def get_collection(session: Session, tenant_id: str, course: str, assignment: str) -> Collection:
    collection = find_collection(session, tenant_id, course, assignment)
    if collection is None:
        raise NotFoundError("assignment with events")
    return collection


def collected_option(session: Session, collection: Collection, name: str) -> Any:
    query = select(CollectedEntry.content).filter_by(collection_id=collection.id, key=option_entry(name).key)
    return json.loads(session.scalar(query) or "{}").get(name)


def list_collections(session: Session, tenant_id: str, course: str) -> Sequence[Collection]:
    query = select(Collection).filter_by(tenant_id=tenant_id, course=course)
    return session.scalars(query.order_by(Collection.created_at)).all()


def is_closed(collection: Collection) -> bool:
    """A due date that was set after the closing opens it again until then."""
    closed_at, due_set_at = collection.closed_at, collection.due_set_at
    if collection.due_at is None or due_set_at is None:
        return closed_at is not None
    return collection.due_at <= now() or (closed_at is not None and closed_at >= due_set_at)


def record_event(
    store: Store, tenant_id: str, event: Event, receipt: RequestKey | None, *, from_course_key: bool = False
) -> Recorded:
    """Call it outside any transaction. A large event takes several, and can be sent again if cut short."""
    happened_at, arrival = event.happened_at or now(), None
    rows = [_row(entry, happened_at) for entry in event.entries]
    key = receipt and {"tenant_id": tenant_id, "key": digest(receipt.key)}
    while True:
        batch, rows = rows[:_ENTRIES_AT_ONCE], rows[_ENTRIES_AT_ONCE:]
        with store.writing() as session:
            hold_tenant(session, tenant_id)
            connection = session.connection()
            first_request = key and connection.scalar(_FINGERPRINT, key)
            if receipt and first_request:
                receipt.require_same(first_request)
                collection = get_collection(session, tenant_id, event.course, event.assignment)
                return Recorded(collection, closes=event.type == CLOSED and is_closed(collection))
            collection = _collection_for(session, tenant_id, event)
            collection.version += 1
            collection.from_course_key |= from_course_key
            collection.last_event_at = now()
            arrival = arrival or collection.version
            if batch:
                place = {"collection_id": collection.id, "arrival": arrival}
                connection.execute(_KEEP_ENTRY[connection.dialect.name], [row | place for row in batch])
            if rows:
                continue
            if receipt and key:
                kept = key | {"collection_id": collection.id, "fingerprint": receipt.fingerprint}
                connection.execute(_KEEP_RECEIPT, kept)
            closes = _keep_dates(collection, event, happened_at)
            _schedule_report(collection, timedelta(seconds=store.settings.pull_quiet_seconds))
            return Recorded(collection, closes=closes)


def _row(entry: Entry, happened_at: datetime) -> dict[str, Any]:
    described = {"key": entry.key, "kind": entry.kind, "content": json.dumps(entry.content)}
    return described | entry.subject._asdict() | {"happened_at": happened_at}


def _collection_for(session: Session, tenant_id: str, event: Event) -> Collection:
    collection = find_collection(session, tenant_id, event.course, event.assignment)
    if collection is None:
        collection = Collection(
            id=new_id("col"), tenant_id=tenant_id, course=event.course, assignment=event.assignment
        )
        session.add(collection)
        session.flush()
    return collection


def _keep_dates(collection: Collection, event: Event, happened_at: datetime) -> bool:
    """Whether the event closes the assignment."""
    was_closed = is_closed(collection)
    if event.sets_due_at and happened_at >= (collection.due_set_at or happened_at):
        collection.due_at, collection.due_set_at = event.due_at, happened_at
    if event.type == CLOSED:
        collection.closed_at = max(happened_at, collection.closed_at or happened_at)
    return is_closed(collection) and (event.type == CLOSED or not was_closed)


def _schedule_report(collection: Collection, quiet: timedelta) -> None:
    if not is_closed(collection):
        collection.report_at, collection.burst_at = collection.due_at, None
    elif collection.report_at is None or collection.report_at > now():
        collection.burst_at = collection.burst_at or now()
        collection.report_at = min(now() + quiet, collection.burst_at + LONGEST_BURST * quiet)
