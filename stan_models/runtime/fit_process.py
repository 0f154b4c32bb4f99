"""Supervises the one process that runs Stan and Numba.

PyStan cannot be interrupted, cannot start inside a Celery child, and stays broken once a chain dies.
So it runs in a process group of its own, which is kept warm between jobs and killed whole on any fault.
Only the standard library is imported here, so that a command can start the process before its own imports.
"""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from stan_models.runtime.errors import CrashError, FitError

if TYPE_CHECKING:
    from stan_models.runtime.sampler import Progress, Sampler

DEFAULT_DEADLINE_SECONDS = 3600.0
_POLL_SECONDS = 0.25
_CRASHED = "The fit process died, perhaps for lack of memory."


def _interpreter() -> str:
    """One spelling of this interpreter's path, which is part of httpstan's cache key."""
    versioned = Path(sys.executable).with_name("python{}.{}".format(*sys.version_info))
    return str(versioned) if versioned.exists() else sys.executable


class _Child:
    def __init__(self) -> None:
        self.scratch = tempfile.mkdtemp(prefix="peerlens-fit-")
        ours, theirs = socket.socketpair()
        with theirs:
            self.process = subprocess.Popen(
                [_interpreter(), "-m", "stan_models.runtime.fit_main", str(theirs.fileno())],
                stdin=subprocess.PIPE,  # never written: its closing tells the child that we are gone
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                cwd=self.scratch,
                env=os.environ | self._environment(),
                start_new_session=True,
            )
        self.connection = Connection(ours.detach())

    def _environment(self) -> dict[str, str]:
        environment = {"TMPDIR": self.scratch, "OPENBLAS_NUM_THREADS": "1"}
        if cache := os.environ.get("PEERLENS_CACHE_DIR"):
            environment["PEERLENS_CACHE_DIR"] = str(Path(cache).absolute())
        return environment

    def alive(self) -> bool:
        return self.process.poll() is None

    def kill(self) -> None:
        with self.process, self.connection, contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        shutil.rmtree(self.scratch, ignore_errors=True)


class FitProcess:
    """Serves one job at a time."""

    def __init__(self) -> None:
        self._child: _Child | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self) -> None:
        """Launch the process if it is not running. Returns at once."""
        self._running()

    def close(self) -> None:
        child, self._child = self._child, None
        if child is not None:
            child.kill()

    @contextlib.contextmanager
    def job(
        self, *, deadline_seconds: float = DEFAULT_DEADLINE_SECONDS, progress: "Progress | None" = None
    ) -> Iterator["Sampler"]:
        """A sampler whose fits share one deadline. If `progress` raises, the running fit is killed."""
        from stan_models.runtime.sampler import Sampler

        yield Sampler(self.call, deadline_seconds, progress)

    def call(self, target: str, arguments: dict[str, Any], while_waiting: Callable[[], None]) -> Any:
        """Run "module:function" in the process. Any exception, `while_waiting`'s too, kills it."""
        child = self._running()
        try:
            succeeded, answer, trace = self._exchange(child, (target, arguments), while_waiting)
            if not succeeded:
                raise answer from FitError(trace)
        except BaseException:
            self.close()
            raise
        return answer

    def _running(self) -> _Child:
        if self._child is None or not self._child.alive():
            self.close()
            self._child = _Child()
        return self._child

    @staticmethod
    def _exchange(child: _Child, request: object, while_waiting: Callable[[], None]) -> Any:
        try:
            child.connection.send(request)
            while not child.connection.poll(_POLL_SECONDS):
                if not child.alive():
                    raise CrashError(_CRASHED)
                while_waiting()
            return child.connection.recv()
        except (EOFError, ConnectionError) as error:
            raise CrashError(_CRASHED) from error
