"""Keeps the processes of `peerlens serve` and `peerlens worker` running, and stops them together."""

import logging
import os
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from worker.process.shutdown import Shutdown
from worker.settings import Settings
from worker.store.database import QUEUES

log = logging.getLogger(__name__)

_TICK_SECONDS = 0.1
_LEAST_SECONDS_BETWEEN_STARTS = 2
_SECONDS_BEFORE_KILL = 8


@dataclass
class Child:
    arguments: Sequence[str]  # a module, and its arguments
    environment: Mapping[str, str] = field(default_factory=dict)
    descriptors: Sequence[int] = ()
    _process: subprocess.Popen[bytes] | None = None
    _next_start: float = 0

    def is_running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def keep_running(self) -> None:
        if self.is_running() or time.monotonic() < self._next_start:
            return
        if self._process is not None:
            log.error("A process died", extra={"child": self.arguments, "status": self._process.returncode})
            self.close()
        self._next_start = time.monotonic() + _LEAST_SECONDS_BETWEEN_STARTS
        self._process = subprocess.Popen(
            # -P, or a folder named `worker` in the operator's directory would be imported.
            [sys.executable, "-P", "-m", *self.arguments],
            stdin=subprocess.PIPE,
            pass_fds=self.descriptors,
            env={"OPENBLAS_NUM_THREADS": "1", **os.environ, **self.environment},
            umask=0o077,
        )

    def send(self, number: int) -> None:
        if self._process is not None:
            self._process.send_signal(number)

    def close(self) -> None:
        if self._process is not None:
            with self._process:
                self._process.kill()


def worker_children(environment: Mapping[str, str]) -> list[Child]:
    return [Child(["worker.process.main", queue], environment) for queue in QUEUES]


def supervise(settings: Settings, children: Sequence[Child]) -> None:
    shutdown = Shutdown()
    shutdown.listen(settings.shutdown_seconds)
    try:
        while not shutdown.begun:
            for child in children:
                child.keep_running()
            time.sleep(_TICK_SECONDS)
        log.info("Stopping")
        for child in children:
            child.send(signal.SIGINT if shutdown.overdue() else signal.SIGTERM)
        while any(child.is_running() for child in children) and not shutdown.overdue(_SECONDS_BEFORE_KILL):
            time.sleep(_TICK_SECONDS)
    finally:
        for child in children:
            child.close()
