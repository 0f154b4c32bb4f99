"""How a process of the service learns that it must stop."""

import math
import os
import signal
import threading
import time


class Shutdown:
    """SIGTERM leaves running work some time to finish. SIGINT leaves none."""

    def __init__(self) -> None:
        self._deadline = math.inf

    def listen(self, grace_seconds: float) -> None:
        signal.signal(signal.SIGTERM, lambda *_: self.begin(grace_seconds))
        signal.signal(signal.SIGINT, lambda *_: self.begin(0))

    def begin(self, grace_seconds: float) -> None:
        self._deadline = min(self._deadline, time.monotonic() + grace_seconds)

    @property
    def begun(self) -> bool:
        return self._deadline < math.inf

    def overdue(self, by_seconds: float = 0) -> bool:
        return time.monotonic() >= self._deadline + by_seconds


def interrupt_when_orphaned() -> None:
    """The supervisor holds our standard input open, so its end means that the supervisor was killed."""

    def watch() -> None:
        os.read(0, 1)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=watch, daemon=True).start()
