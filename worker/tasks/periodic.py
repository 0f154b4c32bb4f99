"""Work that recurs. Each runs in a thread of its own in every worker, so it must claim what it works on."""

from collections.abc import Callable
from dataclasses import dataclass

from worker.lms.watching import pull_due_watches
from worker.lti.transfers import forget_expired_visits, send_due_transfers
from worker.store.database import Store
from worker.store.event_reports import make_due_reports
from worker.tasks.upkeep import apply_retention, recover_lost_jobs


@dataclass(frozen=True)
class PeriodicTask:
    run: Callable[[Store], None]
    every_seconds: float  # the pause between two runs


PERIODIC_TASKS = [
    PeriodicTask(recover_lost_jobs, every_seconds=1),
    PeriodicTask(apply_retention, every_seconds=600),
    PeriodicTask(make_due_reports, every_seconds=1),
    # Several of each, so that one slow site keeps nobody else waiting.
    *[PeriodicTask(pull_due_watches, every_seconds=1)] * 4,
    *[PeriodicTask(send_due_transfers, every_seconds=1)] * 2,
    PeriodicTask(forget_expired_visits, every_seconds=600),
]
