"""An analysis as a job: claimed under a lease, and finished only by the attempt that still holds it."""

import gzip
import json
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import and_, exists, select

from schemas.report.document import Report
from worker.store.analyses import lock_analysis
from worker.store.assignments import offer_as_current
from worker.store.columns import NOW, now
from worker.store.database import FITS, LARGE_FITS, Session
from worker.store.deliveries import announce
from worker.store.errors import ConflictError, NotFoundError
from worker.store.leases import LeaseLostError, lease_end, lock_if_held, take_lease
from worker.store.submissions import queue_of
from worker.store.tables import FAILED, QUEUED, RUNNING, SUCCEEDED, UNFINISHED, Analysis, StoredReport, Tenant
from worker.store.tenants import lock_tenant

MAX_ATTEMPTS = 4
RETRY_SECONDS = 2
BURST_JOBS, BURST_WINDOW = 2, timedelta(seconds=0.3)  # more jobs than that, in that time

_DUE = {
    queue: and_(Analysis.status == QUEUED, Analysis.large == (queue == LARGE_FITS), Analysis.due_at <= NOW)
    for queue in (FITS, LARGE_FITS)
}
_ANY_DUE = {queue: select(exists().where(due)) for queue, due in _DUE.items()}


@dataclass(frozen=True)
class Outcome:
    """A report packed for storage. Packing takes time, so it is done before the transaction."""

    content: bytes
    converged: bool

    @classmethod
    def of(cls, report: Report) -> "Outcome":
        text = json.dumps(report, separators=(",", ":"), allow_nan=False)
        return cls(gzip.compress(text.encode(), compresslevel=3), report["fit"]["converged"])


def has_due_job(session: Session, queue: str) -> bool:
    return session.scalars(_ANY_DUE[queue]).one()


def in_a_burst(session: Session) -> bool:
    """Whether jobs are arriving far faster than they can be fitted."""
    just_queued = Analysis.status == QUEUED, Analysis.created_at > now() - BURST_WINDOW
    return session.scalar(select(Analysis.id).where(*just_queued).offset(BURST_JOBS).limit(1)) is not None


def claim_job(session: Session, queue: str) -> Analysis | None:
    """Tenants take turns, and within each so do its courses."""
    waiting = select(Tenant.id).where(exists().where(_DUE[queue], Analysis.tenant_id == Tenant.id))
    while tenant_id := session.scalar(waiting.order_by(Tenant.served_at).limit(1)):
        try:
            tenant = lock_tenant(session, tenant_id)
        except NotFoundError:
            continue
        due = select(Analysis).where(_DUE[queue], Analysis.tenant_id == tenant_id)
        job = session.scalar(due.order_by(Analysis.turn, Analysis.number).limit(1))
        if job is None:  # another worker was quicker; taking a second tenant's lock could deadlock
            return None
        tenant.served_at = job.started_at = now()
        job.status, job.stage = RUNNING, "starting"
        job.due_at = take_lease(job, session.settings.lease_seconds)
        job.attempts += 1
        return job
    return None


def renew_lease(session: Session, claimed: Analysis, stage: str | None) -> None:
    job = lock_if_held(session, claimed)
    job.due_at, job.stage = lease_end(session.settings.lease_seconds), stage


def complete_job(session: Session, claimed: Analysis, outcome: Outcome) -> None:
    job = _still_held(session, claimed)
    session.add(StoredReport(analysis_id=job.id, content=outcome.content))
    _end(job, SUCCEEDED)
    job.converged = outcome.converged
    offer_as_current(session, job)
    announce(session, job)


def fail_job(session: Session, claimed: Analysis, code: str, message: str) -> None:
    _fail(session, _still_held(session, claimed), code, message)


def retry_job(session: Session, claimed: Analysis, code: str, message: str) -> None:
    """After a fault that may pass. The last attempt's fault becomes the stated cause."""
    job = _still_held(session, claimed)
    _retry(session, job, code, message, RETRY_SECONDS * job.attempts)


def release_job(session: Session, claimed: Analysis) -> None:
    """At shutdown, which costs the job no attempt."""
    job = _still_held(session, claimed)
    job.attempts -= 1
    requeue(session, job)


def move_to_large_queue(session: Session, claimed: Analysis) -> None:
    """For a job that has taken far longer than expected. It costs no attempt either."""
    job = _still_held(session, claimed)
    job.large, job.attempts = True, job.attempts - 1
    requeue(session, job)


def expired_jobs(session: Session) -> list[Analysis]:
    return list(session.scalars(select(Analysis).where(Analysis.status == RUNNING, Analysis.due_at < now())))


def recover_job(session: Session, expired: Analysis) -> None:
    job = _still_held(session, expired)
    if job.due_at < now():
        message = "Its worker died each time it was tried, perhaps for lack of memory."
        _retry(session, job, "worker_lost", message, 0)


def cancel_job(session: Session, analysis: Analysis) -> None:
    """It ends as failed, with the code `cancelled`. A running fit stops when its worker next renews."""
    job = lock_analysis(session, analysis)
    if job.status in UNFINISHED:
        _fail(session, job, "cancelled", "It was cancelled.")
    elif job.error_code != "cancelled":
        raise ConflictError("The analysis has finished.", fix="Erase it instead.", code="already_finished")


def requeue(session: Session, job: Analysis, delay_seconds: float = 0) -> None:
    job.status, job.stage, job.lease, job.started_at = QUEUED, None, None, None
    job.due_at = now() + timedelta(seconds=delay_seconds)
    session.queues_to_wake.add(queue_of(job))


def _still_held(session: Session, claimed: Analysis) -> Analysis:
    try:
        lock_tenant(session, claimed.tenant_id)  # always before its rows, or two writers could deadlock
    except NotFoundError as error:
        raise LeaseLostError from error
    return lock_if_held(session, claimed)


def _retry(session: Session, job: Analysis, code: str, message: str, delay_seconds: float) -> None:
    if job.attempts < MAX_ATTEMPTS:
        requeue(session, job, delay_seconds)
    else:
        _fail(session, job, code, message)


def _fail(session: Session, job: Analysis, code: str, message: str) -> None:
    _end(job, FAILED)
    job.error_code, job.error = code, message
    announce(session, job)


def _end(job: Analysis, status: str) -> None:
    job.status, job.stage, job.lease, job.finished_at = status, None, None, now()
