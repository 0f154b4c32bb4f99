"""Each web process takes in one small and one large export at a time.

Threads cannot read faster than one, and they do harm: large exports multiply the memory in use, and
the thread that holds the database's write lock waits for Python's own lock after every statement.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import BoundedSemaphore, Lock

from flask import Flask, g, request

from service.web.problems import Problem

LARGE_EXPORT_BYTES = 1 << 20
MOST_LARGE_REQUESTS = 8  # in one process, waiting or being read: half of its threads
PATIENCE_SECONDS = 2  # so that one tenant's wait for the database holds up no other for long

_small, _large = Lock(), Lock()
_places = BoundedSemaphore(MOST_LARGE_REQUESTS)


def register_large_request_limit(app: Flask) -> None:
    """Or one sender's large exports, waiting for their turn, would hold every thread and fill the memory."""
    app.before_request(_take_place)
    app.teardown_request(_leave_place)


def _take_place() -> None:
    if (request.content_length or 0) <= LARGE_EXPORT_BYTES:
        return
    if not _places.acquire(blocking=False):
        raise Problem(
            429,
            "too_many_large_requests",
            "Too many large requests are being read just now.",
            fix="Wait 10 s, then send it again.",
            headers={"Retry-After": "10"},
        )
    g.has_place = True


def _leave_place(error: BaseException | None) -> None:
    if g.pop("has_place", False):
        _places.release()


@contextmanager
def upload_slot(export_bytes: int) -> Iterator[None]:
    lane, timeout = (_large, -1) if export_bytes > LARGE_EXPORT_BYTES else (_small, PATIENCE_SECONDS)
    acquired = lane.acquire(timeout=timeout)
    try:
        yield
    finally:
        if acquired:
            lane.release()
