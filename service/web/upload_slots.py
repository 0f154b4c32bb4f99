"""Each web process takes in one small and one large export at a time.

Threads cannot read faster than one, and they do harm: large exports multiply the memory in use, and
the thread that holds the database's write lock waits for Python's own lock after every statement.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import BoundedSemaphore, Lock

from service.web.problems import Problem

LARGE_EXPORT_BYTES = 1 << 20
MOST_LARGE_REQUESTS = 8  # in one process, waiting or being read: half of its threads
PATIENCE_SECONDS = 2  # so that one tenant's wait for the database holds up no other for long

_small, _large = Lock(), Lock()
_places = BoundedSemaphore(MOST_LARGE_REQUESTS)


def too_many_large_requests() -> Problem:
    return Problem(
        429,
        "too_many_large_requests",
        "Too many large requests are being read just now.",
        fix="Wait 10 s, then send it again.",
        headers={"Retry-After": "10"},
    )


@contextmanager
def upload_slot(export_bytes: int) -> Iterator[None]:
    """For an export that has arrived whole, from a sender whose credentials have been checked."""
    with ExitStack() as held:
        if export_bytes > LARGE_EXPORT_BYTES:
            # Or one sender's large exports, all waiting, would hold every thread.
            if not _places.acquire(blocking=False):
                raise too_many_large_requests()
            held.callback(_places.release)
            held.enter_context(_large)
        elif _small.acquire(timeout=PATIENCE_SECONDS):
            held.callback(_small.release)
        yield
