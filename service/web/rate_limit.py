"""A limit on each caller's requests, shared by the web processes that one `peerlens serve` forks."""

import mmap
import time
from collections.abc import Callable

SLOTS = 1 << 18
WINDOW_SECONDS = 60.0


class RateLimiter:
    """The generic cell rate algorithm: a minute's allowance may come at once, and refills evenly.

    A caller's whole state is one time, kept in shared memory at the hash of its name, so counting
    needs neither a database write nor a broker. Without a lock, a race lets one more request pass.
    """

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._refilled_at = memoryview(mmap.mmap(-1, 8 * SLOTS)).cast("d")

    def wait_seconds(self, caller: str, per_minute: float) -> float:
        """Count a request and return 0, or return how long the caller must wait."""
        slot, now = hash(caller) % SLOTS, self._clock()
        refilled_at = max(self._refilled_at[slot], now) + WINDOW_SECONDS / per_minute
        excess = round(refilled_at - now - WINDOW_SECONDS, 6)
        if excess > 0:
            return excess
        self._refilled_at[slot] = refilled_at
        return 0.0
