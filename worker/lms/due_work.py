"""Taking due rows one after another, each under a lease."""

from collections.abc import Callable, Iterator
from datetime import datetime
from typing import TypeVar

from sqlalchemy import Select

from worker.store.columns import now
from worker.store.database import Store

Row = TypeVar("Row")


def claimed(
    store: Store, next_due: Callable[[datetime], Select[Row]], lease: Callable[[Row, datetime], None]
) -> Iterator[Row]:
    while True:
        with store.reading() as session:  # an idle service must not take SQLite's one write lock
            if session.scalar(next_due(now())) is None:
                return
        with store.writing() as session:
            row = session.scalar(next_due(now()).with_for_update(skip_locked=True))
            if row is None:
                return
            lease(row, now())
        yield row
