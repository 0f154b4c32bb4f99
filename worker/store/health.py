"""Workers' heartbeats, and the figures behind readiness and metrics."""

from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import delete, func, select

from worker.store.columns import now
from worker.store.database import QUEUES, Session
from worker.store.tables import DELIVERY_STATUSES, QUEUED, STATUSES, Analysis, Delivery, Heartbeat

RECENT = timedelta(minutes=10)


@dataclass(frozen=True)
class Figures:
    analyses: dict[str, int]  # by status
    callbacks: dict[str, int]  # by status
    workers: dict[str, int]  # by queue
    oldest_queued_seconds: float
    recent_wait_seconds: float  # means over the reports of the last ten minutes
    recent_run_seconds: float


def beat(session: Session, worker_id: str, queue: str) -> None:
    until = now() + timedelta(seconds=session.settings.lease_seconds)
    session.merge(Heartbeat(id=worker_id, queue=queue, expires_at=until))


def stop_beating(session: Session, worker_id: str) -> None:
    session.execute(delete(Heartbeat).filter_by(id=worker_id))


def live_workers(session: Session) -> dict[str, int]:
    query = select(Heartbeat.queue, func.count()).where(Heartbeat.expires_at > now())
    return dict.fromkeys(QUEUES, 0) | dict(session.execute(query.group_by(Heartbeat.queue)).all())


def figures(session: Session) -> Figures:
    oldest = session.scalar(select(func.min(Analysis.created_at)).filter_by(status=QUEUED))
    times = select(Analysis.created_at, Analysis.started_at, Analysis.finished_at)
    recent = session.execute(
        times.where(Analysis.finished_at > now() - RECENT, Analysis.converged.is_not(None))
    ).all()
    waits = [(row.started_at - row.created_at).total_seconds() for row in recent]
    runs = [(row.finished_at - row.started_at).total_seconds() for row in recent]
    return Figures(
        analyses=dict.fromkeys(STATUSES, 0) | _count_by_status(session, Analysis),
        callbacks=dict.fromkeys(DELIVERY_STATUSES, 0) | _count_by_status(session, Delivery),
        workers=live_workers(session),
        oldest_queued_seconds=(now() - oldest).total_seconds() if oldest else 0,
        recent_wait_seconds=sum(waits) / max(len(recent), 1),
        recent_run_seconds=sum(runs) / max(len(recent), 1),
    )


def _count_by_status(session: Session, table: type[Analysis | Delivery]) -> dict[str, int]:
    return dict(session.execute(select(table.status, func.count()).group_by(table.status)).all())
