"""Holding a job while it runs."""

import logging
import os
import threading
import time
from contextvars import copy_context
from typing import Self

from sqlalchemy.exc import SQLAlchemyError

from worker.process.shutdown import Shutdown
from worker.store.database import Store
from worker.store.jobs import renew_lease
from worker.store.leases import LeaseLostError
from worker.store.tables import Analysis

log = logging.getLogger(__name__)

_RENEW_SECONDS = 0.5
_LEAST_SILENCE_SECONDS = 600


class InterruptedJobError(Exception):
    """The worker is stopping, and the job did not finish in the time allowed."""


class Lease:
    """Renews from a thread, so that neither a compile nor a long NumPy step can let the lease run out."""

    def __init__(self, store: Store, job: Analysis, shutdown: Shutdown) -> None:
        self._store = store
        self._job = job
        self._shutdown = shutdown
        self._stage = job.stage
        self._heard_at = time.monotonic()
        self._lost = False
        self._ended = threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=copy_context().run, args=[self._keep], daemon=True).start()
        return self

    def __exit__(self, *error: object) -> None:
        self._ended.set()

    def progress(self, stage: str) -> None:
        self._stage, self._heard_at = stage, time.monotonic()
        if self._lost:
            raise LeaseLostError
        if self._shutdown.overdue():
            raise InterruptedJobError

    def _keep(self) -> None:
        patience = max(self._store.settings.fit_deadline_seconds, _LEAST_SILENCE_SECONDS)
        while not self._ended.wait(_RENEW_SECONDS):
            if time.monotonic() - self._heard_at > patience:
                # The deadline stops only what reports progress. The supervisor replaces this process.
                log.critical("The job is stuck outside the fit")
                os._exit(1)
            try:
                with self._store.writing() as session:
                    renew_lease(session, self._job, self._stage)
            except LeaseLostError:
                self._lost = True
            except SQLAlchemyError as error:
                log.warning("Could not renew the lease", extra={"error": type(error).__name__})
