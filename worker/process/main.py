"""One Celery worker for one queue, with its sweep: `python -m worker.process.main QUEUE`."""

import logging
import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Protocol

from sqlalchemy.exc import SQLAlchemyError

from worker.process.broker import WAKE, Waker, celery_app
from worker.process.logs import configure_logging
from worker.process.shutdown import Shutdown, interrupt_when_orphaned
from worker.settings import Settings, SettingsError, load_settings
from worker.store import health
from worker.store.columns import new_id
from worker.store.database import BACKGROUND, Session, Store
from worker.store.sealed import check_key
from worker.tasks.callbacks import CallbackSender
from worker.tasks.fit import Fitter

log = logging.getLogger("worker.process.main")

# Without Redis no message from the web process arrives, so the sweep is what a new job waits for.
_SWEEP_SECONDS_ALONE, _SWEEP_SECONDS_WITH_REDIS = 0.05, 1.0
_SECONDS_TO_HAND_BACK = 3


class Work(Protocol):
    concurrency: int

    def has_work(self, session: Session) -> bool: ...
    def work_once(self) -> None: ...
    def rest(self) -> None: ...
    def close(self) -> None: ...


class Worker:
    def __init__(self, settings: Settings, queue: str) -> None:
        self._id = new_id("worker")
        self._queue = queue
        self._app = celery_app(settings)
        self._wake = Waker(lambda: self._app)
        self._store = Store(settings, self._wake) if settings.redis_url else Store(settings)
        self._shutdown = Shutdown()
        self._busy_threads: set[int] = set()
        self._work: Work = (
            CallbackSender(self._store) if queue == BACKGROUND else Fitter(self._store, queue, self._shutdown)
        )

    def run(self) -> None:
        settings = self._store.settings
        self._shutdown.listen(settings.shutdown_seconds)
        interrupt_when_orphaned()
        self._work.rest()
        consumer = self._start_celery()
        self._repeat(self._beat, settings.lease_seconds / 4)
        self._repeat(self._sweep, _SWEEP_SECONDS_WITH_REDIS if settings.redis_url else _SWEEP_SECONDS_ALONE)
        if self._queue == BACKGROUND:
            from worker.tasks.periodic import PERIODIC_TASKS

            for task in PERIODIC_TASKS:
                self._repeat(partial(task.run, self._store), task.every_seconds)
        log.info("Worker started", extra={"queue": self._queue})
        while consumer.is_alive() and not self._shutdown.begun:
            time.sleep(0.1)
        self._stop()

    def _start_celery(self) -> threading.Thread:
        def wake() -> None:
            self._drain()

        self._app.task(name=WAKE)(wake)
        # The solo pool takes no message while it fits, which leaves the message to an idle worker.
        solo = self._work.concurrency == 1
        controller = self._app.WorkController(
            hostname=self._id,
            queues=[self._queue],
            pool_cls="solo" if solo else "threads",
            concurrency=self._work.concurrency,
            prefetch_multiplier=1 if solo else 0,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        )
        consumer = threading.Thread(target=controller.start, daemon=True)
        consumer.start()
        return consumer

    def _drain(self) -> None:
        self._busy_threads.add(threading.get_ident())
        try:
            while not self._shutdown.begun and self._has_work():
                self._work.work_once()
            self._work.rest()
        except Exception:
            log.exception("Work broke off; the sweep will resume it")
            time.sleep(1)
        finally:
            self._busy_threads.discard(threading.get_ident())

    def _has_work(self) -> bool:
        with self._store.reading() as session:
            return self._work.has_work(session)

    def _sweep(self) -> None:
        if len(self._busy_threads) < self._work.concurrency and self._has_work():
            self._wake(self._queue)

    def _beat(self) -> None:
        try:
            # Again and again, as a worker that started on an empty database had nothing to try its key on.
            with self._store.reading() as session:
                check_key(session)
        except SettingsError as error:
            log.critical(str(error))
            return
        with self._store.writing() as session:
            health.beat(session, self._id, self._queue)

    def _repeat(self, step: Callable[[], None], pause_seconds: float) -> None:
        def loop() -> None:
            while not self._shutdown.begun:
                try:
                    step()
                except Exception:
                    log.exception("A recurring step failed; it will be tried again")
                    time.sleep(1)
                time.sleep(pause_seconds)

        threading.Thread(target=loop, daemon=True).start()

    def _stop(self) -> None:
        self._shutdown.begin(self._store.settings.shutdown_seconds)
        while self._busy_threads and not self._shutdown.overdue(_SECONDS_TO_HAND_BACK):
            time.sleep(0.05)
        self._work.close()
        with suppress(SQLAlchemyError), self._store.writing() as session:
            health.stop_beating(session, self._id)
        log.info("Worker stopped", extra={"queue": self._queue})


def main(queue: str) -> None:
    settings = load_settings()
    configure_logging(settings.log_level)
    Worker(settings, queue).run()
    # Celery would wait for its broker, which may be down, and its messages hold nothing worth saving.
    os._exit(0)


if __name__ == "__main__":
    main(sys.argv[1])
