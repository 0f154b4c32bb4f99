"""Leases: one worker at a time works on a row, and only that worker may store the result.

A claim writes a random token into the row's `lease`. Should the worker die, the lease's end passes and
another claims the row with a new token, so that the first one's late result is refused.
"""

from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from typing import Protocol, TypeVar

from sqlalchemy import Select

from worker.store.columns import new_id, now
from worker.store.database import Session, Store


class Leased(Protocol):
    id: str
    lease: str | None


Row = TypeVar("Row", bound=Leased)
Due = TypeVar("Due")


class LeaseLostError(Exception):
    """The work was cancelled, erased or given to another worker."""


def lease_end(seconds: float) -> datetime:
    return now() + timedelta(seconds=seconds)


def take_lease(row: Leased, seconds: float) -> datetime:
    """Returns the lease's end, for the column that makes the row due again."""
    row.lease = new_id("lease")
    return lease_end(seconds)


def lock_if_held(session: Session, claimed: Row) -> Row:
    """The row as it is now, locked. Raises LeaseLostError."""
    token = claimed.lease
    row = session.get(type(claimed), claimed.id, with_for_update={"key_share": True}, populate_existing=True)
    if row is None or row.lease != token:
        raise LeaseLostError
    return row


def claim_each_due(
    store: Store, next_due: Callable[[datetime], Select[Due]], claim: Callable[[Due, datetime], None]
) -> Iterator[Due]:
    """Due rows, one after another. `claim` takes the lease."""
    while True:
        with store.reading() as session:  # an idle service must not take SQLite's one write lock
            if session.scalar(next_due(now())) is None:
                return
        with store.writing() as session:
            row = session.scalar(next_due(now()).with_for_update(skip_locked=True))
            if row is None:
                return
            claim(row, now())
        yield row
