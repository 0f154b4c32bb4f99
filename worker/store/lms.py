"""Connections to Canvas and Moodle sites, the courses watched on them, and when each is pulled."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ForeignKey, Select, UniqueConstraint, and_, func, or_, select
from sqlalchemy.orm import Mapped, aliased, mapped_column

from worker.store.columns import Base, Created, Key, Sealed, TenantId, new_id, now
from worker.store.database import Session
from worker.store.errors import NotFoundError
from worker.store.leases import lease_end, lock_if_held, take_lease

# Longer than one request to a site may take; a pull renews it between requests.
LEASE_SECONDS = 300
# A burst of events that never pauses is cut off after this many quiet periods.
LONGEST_BURST = 10
FIRST_RETRY_SECONDS = 60
# So that one tenant's slow sites cannot occupy every thread.
PULLS_PER_TENANT = 2


class Connection(Base):
    __tablename__ = "lms_connections"

    id: Mapped[Key]
    tenant_id: Mapped[TenantId] = mapped_column(index=True)
    system: Mapped[str]
    site: Mapped[str]  # never changes, so the token cannot be pointed at another server
    token: Mapped[str] = mapped_column(Sealed)
    root_account_uuid: Mapped[str | None]
    created_at: Mapped[Created]


class Watch(Base):
    __tablename__ = "lms_watches"
    __table_args__ = (
        UniqueConstraint("tenant_id", "course"),
        UniqueConstraint("connection_id", "lms_course"),
    )

    id: Mapped[Key]
    tenant_id: Mapped[TenantId]
    connection_id: Mapped[str] = mapped_column(ForeignKey("lms_connections.id", ondelete="CASCADE"))
    lms_course: Mapped[str]
    course: Mapped[str]  # its id in Peerlens
    options: Mapped[dict[str, Any]]
    created_at: Mapped[Created]

    due_at: Mapped[datetime] = mapped_column(default=now, index=True)
    burst_at: Mapped[datetime | None]  # the first event or request since the last pull began
    lease: Mapped[str | None]
    lease_ends_at: Mapped[datetime | None]

    pulled_at: Mapped[datetime | None]
    failures: Mapped[int] = mapped_column(default=0)  # in a row
    error_code: Mapped[str | None]
    error: Mapped[str | None]
    # By assignment id: its name, its last outcome and two digests. Nothing about students, and it outlives
    # an erased assignment so that the next pull does not bring it straight back.
    assignments: Mapped[dict[str, Any]] = mapped_column(default=dict)


def add_connection(
    session: Session, tenant_id: str, system: str, site: str, token: str, root_account_uuid: str | None = None
) -> Connection:
    connection = Connection(
        id=new_id("lms"),
        tenant_id=tenant_id,
        system=system,
        site=site,
        token=session.vault.seal(token),
        root_account_uuid=root_account_uuid,
    )
    session.add(connection)
    session.flush()
    return connection


def get_connection(session: Session, tenant_id: str, connection_id: str) -> Connection:
    connection = session.scalar(select(Connection).filter_by(id=connection_id, tenant_id=tenant_id))
    if connection is None:
        raise NotFoundError("connection")
    return connection


def list_connections(session: Session, tenant_id: str) -> Sequence[Connection]:
    query = select(Connection).filter_by(tenant_id=tenant_id)
    return session.scalars(query.order_by(Connection.created_at)).all()


def replace_token(session: Session, connection: Connection, token: str) -> None:
    """Courses that were failing are tried again at once."""
    connection.token = session.vault.seal(token)
    for watch in session.scalars(
        select(Watch).filter_by(connection_id=connection.id).where(Watch.failures > 0)
    ):
        watch.due_at = now()


def get_watch(session: Session, tenant_id: str, watch_id: str) -> Watch:
    watch = session.scalar(select(Watch).filter_by(id=watch_id, tenant_id=tenant_id))
    if watch is None:
        raise NotFoundError("watch")
    return watch


def find_watch(session: Session, tenant_id: str, course: str) -> Watch | None:
    return session.scalar(select(Watch).filter_by(tenant_id=tenant_id, course=course))


def list_watches(session: Session, tenant_id: str) -> Sequence[Watch]:
    return session.scalars(select(Watch).filter_by(tenant_id=tenant_id).order_by(Watch.created_at)).all()


def pull_now(session: Session, watch: Watch, *, refit: bool = False) -> None:
    session.refresh(watch, with_for_update=True)
    watch.due_at = watch.burst_at = now()
    if refit:
        # Without its lease, a pull under way cannot write its digests back.
        watch.lease = watch.lease_ends_at = None
        watch.assignments = {
            id: entry | {"replies_digest": None, "reviews_digest": None}
            for id, entry in watch.assignments.items()
        }


def is_watched(session: Session, connection_id: str, lms_course: str) -> bool:
    query = select(Watch.id).filter_by(connection_id=connection_id, lms_course=lms_course)
    return session.scalar(query) is not None


def note_event(session: Session, connection_id: str, lms_course: str, moment: datetime) -> None:
    """Schedules a pull for when the course's events have paused."""
    query = select(Watch).filter_by(connection_id=connection_id, lms_course=lms_course)
    watch = session.scalar(query.with_for_update())
    if watch is None:
        return
    watch.burst_at = watch.burst_at or moment
    if watch.due_at > moment:
        quiet = timedelta(seconds=session.settings.pull_quiet_seconds)
        watch.due_at = min(moment + quiet, watch.burst_at + LONGEST_BURST * quiet)


def due_watch(moment: datetime) -> Select[Watch]:
    """One pull at a time for each connection, as sites throttle by token. Routine pulls come last."""
    pulling = aliased(Watch)
    under_way = pulling.lease_ends_at > moment
    busy_tenants = select(pulling.tenant_id).where(under_way).group_by(pulling.tenant_id)
    query = select(Watch).where(
        or_(and_(Watch.lease.is_(None), Watch.due_at <= moment), Watch.lease_ends_at <= moment),
        Watch.connection_id.not_in(select(pulling.connection_id).where(under_way)),
        Watch.tenant_id.not_in(busy_tenants.having(func.count() >= PULLS_PER_TENANT)),
    )
    return query.order_by(Watch.burst_at.is_(None), Watch.due_at).limit(1)


def lease_watch(watch: Watch, moment: datetime, interval_seconds: float) -> None:
    watch.lease_ends_at, watch.burst_at = take_lease(watch, LEASE_SECONDS), None
    # Set now, not at the end, so that an event during the pull brings about another.
    watch.due_at = moment + timedelta(seconds=interval_seconds)


def renew_watch(session: Session, claimed: Watch) -> Watch:
    """The row, locked. Raises LeaseLostError."""
    watch = lock_if_held(session, claimed)
    watch.lease_ends_at = lease_end(LEASE_SECONDS)
    return watch


def finish_pull(session: Session, claimed: Watch, error_code: str | None, error: str | None) -> None:
    watch = renew_watch(session, claimed)
    watch.lease = watch.lease_ends_at = None
    watch.pulled_at, watch.error_code, watch.error = now(), error_code, error
    watch.failures = watch.failures + 1 if error_code else 0
    if error_code:
        retry = timedelta(seconds=FIRST_RETRY_SECONDS * 2 ** min(watch.failures - 1, 20))
        watch.due_at = min(watch.due_at, now() + retry)
