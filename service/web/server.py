"""Gunicorn on a socket that `peerlens serve` has opened: `python -m service.web.server DESCRIPTOR`."""

import gc
import logging
import os
import shutil
import sys
import time
from pathlib import Path
from typing import Any

from flask import Flask
from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger
from gunicorn.workers.gthread import ThreadWorker

from worker.process.logs import configure_logging
from worker.process.shutdown import interrupt_when_orphaned
from worker.settings import Settings, load_settings

THREADS = 16
_SECONDS_PER_OPEN_REQUEST = 0.0007


class _FairWorker(ThreadWorker):  # type: ignore[misc]
    def accept(self, listener: Any) -> None:
        """Let the least busy process win the race, or in a burst one queues nearly every client."""
        open_requests = self.nr_conns - len(self.keepalived_conns)
        time.sleep(min(open_requests, THREADS) * _SECONDS_PER_OPEN_REQUEST)
        super().accept(listener)


class _JsonLogger(Logger):  # type: ignore[misc]
    def setup(self, cfg: Any) -> None:
        self.error_log.propagate = True
        # Its warnings quote malformed requests, whose paths can hold students' ids and links' tokens.
        self.error_log.setLevel(logging.ERROR)


class _Server(BaseApplication):  # type: ignore[misc]
    def __init__(self, settings: Settings, descriptor: str, scratch: Path) -> None:
        self._settings = settings
        self._options = {
            "bind": f"fd://{descriptor}",
            "workers": settings.web_processes,
            "worker_class": _FairWorker,
            "threads": THREADS,
            "preload_app": True,  # the rate limiter's memory is shared through the fork
            "timeout": 120,
            "graceful_timeout": int(settings.shutdown_seconds),
            "limit_request_line": 8190,
            "logger_class": _JsonLogger,
            "worker_tmp_dir": str(scratch),
            "umask": 0o077,
            "control_socket_disable": True,
            "when_ready": lambda server: interrupt_when_orphaned(),
            "on_exit": lambda server: shutil.rmtree(scratch, ignore_errors=True),
        }
        super().__init__()

    def load_config(self) -> None:
        for name in (
            self._options.keys() & self.cfg.settings.keys()
        ):  # earlier releases have no control socket
            self.cfg.set(name, self._options[name])

    def load(self) -> Flask:
        from service.app import create_app  # once its metrics have their folder

        app = create_app(self._settings)
        gc.freeze()  # or a full collection walks, and copies, all of it in the middle of some request
        return app


def main(descriptor: str) -> None:
    settings = load_settings()
    configure_logging(settings.log_level)
    scratch = Path(os.environ["PROMETHEUS_MULTIPROC_DIR"])
    scratch.mkdir(mode=0o700, exist_ok=True)
    _Server(settings, descriptor, scratch).run()


if __name__ == "__main__":
    main(sys.argv[1])
