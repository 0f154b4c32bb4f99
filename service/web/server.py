"""The web processes, on a socket that `peerlens serve` has opened: `python -m service.web.server DESCRIPTOR`.

Gunicorn forks and replaces them, and `http_server` speaks HTTP in each.
"""

import asyncio
import gc
import logging
import os
import resource
import shutil
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from flask import Flask
from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger
from gunicorn.workers.base import Worker
from tornado.iostream import IOStream

from service.web.http_server import Dispatcher
from worker.process.logs import configure_logging
from worker.process.shutdown import interrupt_when_orphaned
from worker.settings import Settings, load_settings

THREADS = 16
_SECONDS_PER_OPEN_REQUEST = 0.004
_TICK_SECONDS = 0.2


class _EventLoopWorker(Worker):  # type: ignore[misc]
    def run(self) -> None:
        asyncio.run(self._serve())

    async def _serve(self) -> None:
        dispatcher = Dispatcher(self.wsgi, ThreadPoolExecutor(THREADS))
        with self.sockets[0].dup() as listener:
            accepting = asyncio.create_task(_accept(listener, dispatcher))
            while self.alive and self.ppid == os.getppid() and not accepting.done():
                self.notify()
                await asyncio.sleep(_TICK_SECONDS)
            accepting.cancel()
        # Gunicorn kills the process if these outlast its graceful timeout.
        while dispatcher.answering or dispatcher.receiving:
            await asyncio.sleep(_TICK_SECONDS)


async def _accept(listener: socket.socket, dispatcher: Dispatcher) -> None:
    server, loop = dispatcher.http_server(), asyncio.get_running_loop()
    listener.setblocking(False)
    while True:
        # Let the least busy process win the race, or in a burst one queues nearly every client.
        await asyncio.sleep(min(len(dispatcher.answering), THREADS) * _SECONDS_PER_OPEN_REQUEST)
        try:
            connection, address = await loop.sock_accept(listener)
        except OSError:  # out of descriptors, until some connection reaches its deadline
            await asyncio.sleep(_TICK_SECONDS)
        else:
            server.handle_stream(IOStream(connection), address)


class _JsonLogger(Logger):  # type: ignore[misc]
    def setup(self, cfg: Any) -> None:
        self.error_log.propagate = True
        # Their warnings quote malformed requests, whose paths can hold students' ids and links' tokens.
        for log in (self.error_log, logging.getLogger("tornado")):
            log.setLevel(logging.ERROR)


class _Server(BaseApplication):  # type: ignore[misc]
    def __init__(self, settings: Settings, descriptor: str, scratch: Path) -> None:
        self._settings = settings
        self._options = {
            "bind": f"fd://{descriptor}",
            "workers": settings.web_processes,
            "worker_class": _EventLoopWorker,
            "preload_app": True,  # the rate limiter's memory is shared through the fork
            "timeout": 120,
            "graceful_timeout": int(settings.shutdown_seconds),
            "logger_class": _JsonLogger,
            "worker_tmp_dir": str(scratch),
            "umask": 0o077,
            "control_socket_disable": True,
            "when_ready": lambda server: interrupt_when_orphaned(),
            "on_exit": lambda server: shutil.rmtree(scratch, ignore_errors=True),
        }
        super().__init__()

    def load_config(self) -> None:
        # Earlier releases have no control socket to disable.
        for name in self._options.keys() & self.cfg.settings.keys():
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
    # The usual 1,024 descriptors would be used up by as many idle connections.
    _, most_descriptors = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_descriptors, most_descriptors))
    _Server(settings, descriptor, scratch).run()


if __name__ == "__main__":
    main(sys.argv[1])
