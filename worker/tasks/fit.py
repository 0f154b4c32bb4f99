"""The fit task: takes due jobs one by one, and brings each to a report or a stated failure."""

import logging
import math
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import partial
from importlib import import_module
from typing import TypeVar

from sqlalchemy.exc import OperationalError

from schemas.corrections import apply_corrections
from schemas.errors import InputError
from stan_models.runtime.errors import CompileError, DeadlineError, FitError
from stan_models.runtime.fit_process import FitProcess
from stan_models.runtime.sampler import COMPILING
from worker.process.lease import InterruptedJobError, Lease
from worker.process.logs import logging_ids
from worker.process.shutdown import Shutdown
from worker.store import jobs
from worker.store.analyses import load_input
from worker.store.corrections import corrections_of, keep_mark_scale
from worker.store.database import FITS, Session, Store
from worker.store.leases import LeaseLostError
from worker.store.tables import Analysis

log = logging.getLogger(__name__)

T = TypeVar("T")
Ending = Callable[[Session, Analysis], None]

_DATABASE_PATIENCE_SECONDS = 300
OVERRUN_SECONDS = 20
BURST_WAIT_SECONDS = 15
_SECONDS_TO_SEE_A_BURST = 0.1  # its first job wakes the worker before the others are stored
_SECONDS_BETWEEN_BURST_WAITS = 60  # so that an endless flood cannot hold the fits up


class OverrunError(Exception):
    """A job in the queue for quick fits has turned out slow, and another is waiting."""


class Fitter:
    concurrency = 1

    def __init__(self, store: Store, queue: str, shutdown: Shutdown) -> None:
        self._store = store
        self._queue = queue
        self._shutdown = shutdown
        self._process = FitProcess()
        self._burst_wait_began = -math.inf

    def rest(self) -> None:
        """Large classes are rare and slow, so their queue frees its memory instead of staying warm."""
        if self._queue == FITS and not self._shutdown.begun:
            self._process.start()
            import_module("worker.analysis.report")
        else:
            self._process.close()

    def close(self) -> None:
        self._process.close()

    def has_work(self, session: Session) -> bool:
        return jobs.has_due_job(session, self._queue)

    def work_once(self) -> None:
        self._let_a_burst_pass()
        if self._shutdown.begun:
            return
        with self._store.writing() as session:
            job = jobs.claim_job(session, self._queue)
        if job is not None:
            with logging_ids(job_id=job.id, request_id=job.request_id, tenant_id=job.tenant_id):
                self.run(job)

    def _let_a_burst_pass(self) -> None:
        """A fit would take half of the cores from the web processes, while senders wait for their answers."""
        time.sleep(_SECONDS_TO_SEE_A_BURST)
        while not self._shutdown.begun:
            with self._store.reading() as session:
                if not jobs.in_a_burst(session):
                    return
            if time.monotonic() - self._burst_wait_began > _SECONDS_BETWEEN_BURST_WAITS:
                self._burst_wait_began = time.monotonic()
            if time.monotonic() - self._burst_wait_began > BURST_WAIT_SECONDS:
                return
            time.sleep(0.25)

    def run(self, job: Analysis) -> None:
        log.info("Job started", extra={"attempt": job.attempts, "model": job.model})
        try:
            with Lease(self._store, job, self._shutdown) as lease:
                ending = self._attempt(job, lease)
                self._patiently(self._store.writing, lambda session: ending(session, job))
        except LeaseLostError:
            log.info("Job dropped: it was cancelled, erased or taken over")
        else:
            log.info("Job ended")

    def _attempt(self, job: Analysis, lease: Lease) -> Ending:
        try:
            return partial(jobs.complete_job, outcome=self._fit(job, lease))
        except LeaseLostError:
            raise
        except InterruptedJobError:
            log.info("Job handed back")
            return jobs.release_job
        except OverrunError:
            log.info("Job moved to the large queue")
            return jobs.move_to_large_queue
        except Exception as error:
            end, code, message = _judge(error)
            log.exception("Job failed", extra={"code": code, "attempt": job.attempts})
            return partial(end, code=code, message=message)

    def _fit(self, job: Analysis, lease: Lease) -> jobs.Outcome:
        from worker.analysis.report import analyse

        review_set, corrections = self._patiently(
            self._store.reading,
            lambda session: (load_input(session, job), corrections_of(session, job)),
        )
        corrections = keep_mark_scale(self._store, job, review_set, corrections)
        deadline = self._store.settings.fit_deadline_seconds
        started = time.monotonic()
        with self._process.job(deadline_seconds=deadline, progress=self._watch(lease)) as sampler:
            report = analyse(apply_corrections(review_set, corrections), sampler)
        log.info("Job analysed", extra={"seconds": round(time.monotonic() - started, 3)})
        return jobs.Outcome.of(report)

    def _watch(self, lease: Lease) -> Callable[[str], None]:
        """The job's progress callback, which stops it by raising."""
        started = time.monotonic()

        def progress(stage: str) -> None:
            nonlocal started
            lease.progress(stage)
            if stage == COMPILING:  # the next job would wait for the compiler too
                started = time.monotonic()
            elif self._queue == FITS and time.monotonic() - started > OVERRUN_SECONDS:
                with suppress(OperationalError), self._store.reading() as session:
                    if self.has_work(session):
                        raise OverrunError

        return progress

    def _patiently(
        self, transaction: Callable[[], AbstractContextManager[Session]], step: Callable[[Session], T]
    ) -> T:
        """Outlasts a restart of the database or a full disk, which are no fault of the job."""
        give_up_at = time.monotonic() + _DATABASE_PATIENCE_SECONDS
        while True:
            try:
                with transaction() as session:
                    return step(session)
            except OperationalError:
                if self._shutdown.overdue() or time.monotonic() > give_up_at:
                    raise
                log.warning("Waiting for the database")
                time.sleep(1)


def _judge(error: Exception) -> tuple[Callable[..., None], str, str]:
    """Whether to try again, and the cause to state."""
    match error:
        case InputError():
            return jobs.fail_job, error.code, str(error)
        case DeadlineError():
            return jobs.fail_job, "deadline", str(error)
        case CompileError():
            return jobs.fail_job, "cannot_compile", str(error)
        case FitError():
            return jobs.retry_job, "fit_failed", str(error)
        case OSError() | MemoryError() | OperationalError():
            return jobs.retry_job, "out_of_resources", "The worker lacked memory, disk space or its database."
    return jobs.fail_job, "internal_error", "Peerlens met a fault of its own. The worker's log has the place."
