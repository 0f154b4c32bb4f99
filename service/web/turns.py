"""Each web process takes in one small and one large export at a time.

Threads cannot read faster than one, and they do harm: large exports multiply the memory in use, and
the thread that holds the database's write lock waits for Python's own lock after every statement.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

LARGE_EXPORT_BYTES = 1 << 20
PATIENCE_SECONDS = 2  # so that one tenant's wait for the database holds up no other for long

_small, _large = Lock(), Lock()


@contextmanager
def taking_turn(export_bytes: int) -> Iterator[None]:
    lane, timeout = (_large, -1) if export_bytes > LARGE_EXPORT_BYTES else (_small, PATIENCE_SECONDS)
    has_turn = lane.acquire(timeout=timeout)
    try:
        yield
    finally:
        if has_turn:
            lane.release()
