"""Celery messages carry nothing: they only wake a worker, which asks the database what to do."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from celery import Celery
from kombu.exceptions import OperationalError
from redis import RedisError

from worker.settings import Settings

log = logging.getLogger(__name__)

WAKE = "peerlens.wake"
_TIMEOUT_SECONDS = 2
_PAUSE_SECONDS = 0.1  # so that the jobs of a burst share messages


def celery_app(settings: Settings) -> Celery:
    """Without Redis each worker's broker is its own memory, which its sweep fills from the database."""
    app = Celery("peerlens", set_as_current=False, fixups=[])
    redis_options = {
        "global_keyprefix": "peerlens:",
        "socket_connect_timeout": _TIMEOUT_SECONDS,
        "socket_timeout": 5 * _TIMEOUT_SECONDS,
        "socket_keepalive": True,
    }
    app.conf.update(
        broker_url=settings.redis_url or "memory://localhost",
        broker_transport_options=redis_options if settings.redis_url else {"polling_interval": 0.02},
        broker_use_ssl={"ssl_cert_reqs": "required"} if _uses_tls(settings) else None,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        task_publish_retry=False,
        task_ignore_result=True,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        worker_cancel_long_running_tasks_on_connection_loss=False,
    )
    return app


def _uses_tls(settings: Settings) -> bool:
    return (settings.redis_url or "").startswith("rediss:")


class Waker:
    """Sends from a thread, so that a slow or dead broker delays no request. The sweep makes up for losses."""

    def __init__(self, make_app: Callable[[], Celery]) -> None:
        self._make_app = make_app
        self._app: Celery | None = None
        self._lock = threading.Lock()
        self._waiting: set[str] = set()
        self._sending = False

    def __call__(self, queue: str) -> None:
        with self._lock:
            self._waiting.add(queue)
            if not self._sending:
                self._sending = True
                threading.Thread(target=self._send_all, daemon=True).start()

    def _send_all(self) -> None:
        while queue := self._next():
            try:
                self._app = self._app or self._make_app()
                self._app.send_task(WAKE, queue=queue, ignore_result=True)
            except Exception as error:
                log.warning("Could not wake a worker", extra={"queue": queue, "error": type(error).__name__})
            time.sleep(_PAUSE_SECONDS)

    def _next(self) -> str | None:
        with self._lock:
            self._sending = bool(self._waiting)
            return self._waiting.pop() if self._waiting else None


def broker_is_up(settings: Settings) -> bool:
    if settings.redis_url is None:
        return True
    # Through Celery's own connection, as redis-py reads the URL's TLS options differently.
    connection = celery_app(settings).connection_for_write(
        transport_options={"socket_timeout": _TIMEOUT_SECONDS}
    )
    with suppress(RedisError, OperationalError), connection:
        connection.ensure_connection(max_retries=0)
        return True
    return False
