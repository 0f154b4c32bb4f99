"""The store's own recurring work."""

import logging
from contextlib import suppress

from worker.store import erasure, jobs
from worker.store.database import Store
from worker.store.errors import NotFoundError
from worker.store.leases import LeaseLostError
from worker.store.tenants import list_tenants

log = logging.getLogger(__name__)


def recover_lost_jobs(store: Store) -> None:
    with store.reading() as session:
        expired = jobs.expired_jobs(session)
    for job in expired:
        with suppress(LeaseLostError), store.writing() as session:
            jobs.recover_job(session, job)
            log.warning("A lease ran out", extra={"job_id": job.id, "attempt": job.attempts})


def apply_retention(store: Store) -> None:
    with store.reading() as session:
        tenants = list_tenants(session)
    for tenant in tenants:
        with suppress(NotFoundError):
            if count := erasure.erase_expired(store, tenant):
                log.info("Erased expired data", extra={"tenant_id": tenant.id, "count": count})
    erasure.erase_lapsed(store)  # last, as it also empties SQLite's log
